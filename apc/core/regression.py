"""The table as a regression on a list of terms, and its mode by Newton's method.

The *mode* is the most probable coefficients. With no priors it is the maximum likelihood estimate.

The design X is ``rows @ basis``: a sparse matrix that says which effects each observation has,
times a dense one from coefficients to effects. So a single-year table never needs X itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from apc.core.empty import at_limits, empty_groups, weak_prior_note
from apc.core.estimate import whitening
from apc.core.layout import predictor_weights
from apc.core.likelihood import Derivatives, derivatives, deviances, observed_rows
from apc.core.scales import climb
from apc.core.solver import EXACT, Equations, Mode
from apc.core.terms import Term, Terms
from apc.errors import ConvergenceError, DataError
from apc.tables.lexis import LexisTable
from apc.tables.survey import cross_products

# The steps at which to stop: in the predictor, and in the log evidence (marginal likelihood).
TOLERANCE = (1e-7, 1e-3)
MOST_STEPS = 30  # a likelihood with a maximum needs fewer; one with none would go on for ever
MOST_WEAK_STEPS = 100  # under the weak priors there is a mode, though it may be far off
LONGEST_STEP = 3  # in a log rate or log odds, since a quadratic holds only nearby
SINGULAR = 1e-11  # the data do not fix a coefficient if others explain all but this share of it


def sums_by(group: np.ndarray, values: np.ndarray, size: int) -> sparse.csc_array:
    """The matrix that adds up rows by group, each times its value."""
    return sparse.csc_array((values, group, np.arange(len(group) + 1)), (size, len(group)))


def gram(rows: sparse.csr_array, weight: np.ndarray, basis: Any) -> np.ndarray:
    """X' diag(weight) X, where X is ``rows @ basis``."""
    product = basis.T @ (cross_products(rows, weight) @ basis)
    return product.toarray() if sparse.issparse(product) else product


def _in_cells(cell: np.ndarray) -> sparse.csr_array:
    """A row for each observation, with a one at its cell."""
    return sums_by(cell, np.ones(len(cell)), cell.max() + 1).T


class Regression:
    """A table's observations and their design. An observation is a cell, unless the data are finer.

    Parameters
    ----------
    effects
        The terms. Any covariates of the table follow them, as one more.
    to_cells
        Maps a column of a term's basis to the cells, if it is not a stacked vector.
    prior_weights
        These multiply each observation's log likelihood, as in R's ``glm``. They are no prior.
    """

    def __init__(
        self,
        table: LexisTable,
        effects: Sequence[Term],
        to_cells: Any = None,
        prior_weights: Any = 1,
    ) -> None:
        self.table, self.data, self.prior_weights = table, observed_rows(table), prior_weights
        self.effects = self.terms = Terms(effects)
        self.empty_groups = self._empty_groups() if table.outcome.discrete else {}
        # The sum of squares that is lost where cell means stand in for their respondents.
        by_mean = not (table.outcome.discrete or table.covariates)
        self.within_cells = table.cells.within.sum() if by_mean else 0.0
        to_cells = predictor_weights(table) if to_cells is None else to_cells
        if table.respondents is None:
            self.rows, self.basis = to_cells[self.data.cell].tocsr(), self.effects.basis
        else:
            # A respondent's row names her cell, which is shorter than naming its effects and dates.
            self.rows, self.basis = _in_cells(self.data.cell), to_cells @ self.effects.basis
            if table.covariates:
                self._add_covariates(table.respondents.covariates)

    def _add_covariates(self, values: sparse.csr_array) -> None:
        """They are held at their means, which every cell takes off."""
        cells, mean = len(self.table.cells), self.data.weight @ values / self.data.weight.sum()
        spread = np.sqrt(values.power(2).mean(axis=0) - values.mean(axis=0) ** 2)
        centred = np.vstack([np.tile(-mean, (cells, 1)), np.eye(len(mean))])
        covariates = Term("covariates", centred, fallback=1 / spread)
        padded = Term("effects", sparse.eye_array(len(centred), cells) @ self.basis)
        self.rows = sparse.hstack([self.rows, values], "csr")
        self.basis, self.terms = Terms([padded, covariates]).basis, Terms([*self.terms, covariates])

    def _empty_groups(self) -> dict[str, np.ndarray]:
        """The groups with no events, if the model gives each group a free effect."""
        if any(each.all() for each in at_limits(self.table)):
            raise DataError("The table has no events on record, or nothing but events.")
        if not any(np.isfinite(term.fallback).any() for term in self.effects):
            return {}
        smooth = [term.name for term in self.effects if np.isfinite(term.sd).all()]
        return {d: levels for d, levels in empty_groups(self.table).items() if d not in smooth}

    def derivatives(self, predictor: np.ndarray) -> Derivatives:
        """Each observation's score and information."""
        score, information = derivatives(self.table.outcome, self.data, predictor)
        return Derivatives(self.prior_weights * score, self.prior_weights * information)

    def equations(self, predictor: np.ndarray, centre: np.ndarray, df: float) -> Equations:
        """The log likelihood's quadratic at a predictor η, about the coefficients b = centre.

        This is a step of iteratively reweighted least squares (Nelder and Wedderburn 1972): with W
        the information and z = η + score/W the working values, it has X'WX and X'W(z − Xb).
        """
        score, W = self.derivatives(predictor)
        z = predictor + score / W
        residual = z - self.rows @ (self.basis @ centre)
        XWX, XWr = gram(self.rows, W, self.basis), self.basis.T @ (self.rows.T @ (W * residual))
        # Counts vary at least as much as chance makes them, and an exact fit must not divide by 0.
        least = 1.0 if self.table.outcome.discrete else EXACT
        return Equations(XWX, XWr, centre, W @ residual**2 + self.within_cells, df, least)

    def solve(self, df: float = np.inf, tolerance: tuple[float, float] = TOLERANCE) -> "Solution":
        """The mode or, if there is none, the mode under the terms' weak `fallback` priors.

        A smooth fit gives its residual `df`, to learn the dispersion too, as in `Equations`.
        """
        if not self.empty_groups and (found := self._newton(self.terms, df, tolerance, MOST_STEPS)):
            return found
        if self.table.outcome.discrete:
            weak = Terms(replace(t, sd=np.minimum(t.sd, t.fallback)) for t in self.terms)
            if found := self._newton(weak, df, tolerance, MOST_WEAK_STEPS):
                return found
        raise ConvergenceError("The fit did not converge. Sparse counts may need wider groups.")

    def _newton(
        self, terms: Terms, df: float, tolerance: tuple[float, float], steps: int
    ) -> "Solution | None":
        """Solve the quadratic, move there, and repeat. None if that runs off to infinity.

        It starts from the data themselves. A normal likelihood is its own quadratic, so for any
        outcome but counts the first step is the last.
        """
        step_tolerance, evidence_tolerance = tolerance
        predictor = self.table.outcome.empirical(self.data.response, self.data.weight)
        b, log_scales = np.zeros(self.basis.shape[1]), None
        for _ in range(steps):
            equations = self.equations(predictor, b, df)
            try:  # with no scales to learn, `climb` returns the mode that it is given
                mode = climb(equations.solve(terms, log_scales), evidence_tolerance)
            except np.linalg.LinAlgError:
                return None
            # A Cholesky pivot, squared, is the information that earlier columns do not explain.
            if (np.diag(mode.root) ** 2 < SINGULAR * np.diag(equations.information)).any():
                return None
            b, log_scales = mode.coefficients, mode.log_scales
            change = self.rows @ (self.basis @ b) - predictor
            if not self.table.outcome.discrete or np.abs(change).max() < step_tolerance:
                return Solution(self, mode, predictor + change)
            predictor = predictor + change.clip(-LONGEST_STEP, LONGEST_STEP)
        return None


class Solution:
    """A regression at its mode.

    Attributes
    ----------
    predictor
        Each observation's.
    fell_back
        Whether it needed the weak priors. If so, `notes` says why.
    stacked_basis, effects_size, stacked
        The first maps the first `effects_size` coefficients, which leave out the covariates', to
        the stacked vector.
    deviance
        For a Gaussian table, the residual sum of squares over all respondents.
    by_row, by_cell
        The score and information of each observation, and of each cell.
    outside_empty_groups
        Marks the cells that lie in no group without events.
    """

    def __init__(self, model: Regression, mode: Mode, predictor: np.ndarray) -> None:
        table, cell = model.table, model.data.cell
        self.model, self.table, self.mode, self.predictor = model, table, mode, predictor
        self.fell_back = mode.terms is not model.terms
        self.notes = (weak_prior_note(table, model.empty_groups),) if self.fell_back else ()
        self.stacked_basis, self.effects_size = model.effects.basis, model.effects.basis.shape[1]
        self.stacked = self.stacked_basis @ mode.coefficients[: self.effects_size]
        each = deviances(table.outcome, model.data, predictor)
        self.deviance = float(each.sum() + model.within_cells)
        self.by_row = score, information = model.derivatives(predictor)
        self.by_cell = Derivatives(np.bincount(cell, score), np.bincount(cell, information))
        self.outside_empty_groups = np.ones(len(table.cells), dtype=bool)
        for dimension, levels in model.empty_groups.items():
            self.outside_empty_groups &= ~np.isin(table.cell_levels(dimension), levels)

    @property
    def effective_parameters(self) -> np.ndarray:
        """As in `Mode`, but a coefficient that has only a weak prior counts as free."""
        return np.where(np.isinf(self.model.terms.sd), 1.0, self.mode.effective_parameters)

    @cached_property
    def by_respondent(self) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """Each respondent's row of the design, score and information."""
        people, outcome = self.table.respondents, self.table.outcome
        assert people is not None
        if self.model.data is people:
            return self.model.rows, *self.by_row
        return _in_cells(people.cell), *derivatives(outcome, people, self.predictor[people.cell])

    @cached_property
    def cell_rows(self) -> sparse.csr_array:
        """Each cell's mean of the model's `rows`, weighted by information."""
        cell, information = self.model.data.cell, self.by_cell.information
        means = sums_by(cell, self.by_row.information / information[cell], len(information))
        return sparse.csr_array(means @ self.model.rows)

    @cached_property
    def inverse_information(self) -> np.ndarray:
        """(X'WX)⁻¹, with any prior's precision. A group with no events adds nothing to W."""
        mode, model = self.mode, self.model
        if self.outside_empty_groups.all():
            return mode.covariance / mode.dispersion
        weight = self.by_row.information * self.outside_empty_groups[model.data.cell]
        information = gram(model.rows, weight, model.basis) + np.diag(mode.sd**-2)
        if len(whitening(information)) < len(information):
            raise DataError("The events lie in too few groups to show a trend. Use wider groups.")
        return linalg.cho_solve(linalg.cho_factor(information), np.eye(len(information)))

    @property
    def leverage(self) -> np.ndarray:
        """Each cell's share in its own fitted value: the diagonal of X(X'WX)⁻¹X'W."""
        rows, basis = self.cell_rows, self.model.basis
        middle = basis @ self.inverse_information @ basis.T
        return self.by_cell.information * rows.multiply(rows @ middle).sum(axis=1)

    def dispersion(self, df: float) -> float:
        """φ = RSS / df; for counts, Pearson's statistic over df, and at least 1."""
        if not self.table.outcome.discrete:
            return self.deviance / df
        if self.table.covariates:  # one yes or no cannot vary more than its mean allows
            return 1.0
        score, information = self.by_cell
        return max(1.0, float((score**2 / information).sum()) / df)
