"""The table as a regression on a list of terms, and its mode by Newton's method.

The *mode* is the most probable coefficients. With no priors it is the maximum likelihood estimate.

The design X is ``rows @ basis``: a sparse matrix that says which effects each observation has,
times a dense one from coefficients to effects. So a single-year table never needs X itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from apc.core.estimate import whitening
from apc.core.layout import predictor_weights
from apc.core.likelihood import (
    Derivatives,
    at_limits,
    derivatives,
    deviances,
    empty_groups,
    observed_rows,
)
from apc.core.scales import climb
from apc.core.solver import EXACT, Equations, Mode
from apc.core.terms import Term, Terms
from apc.errors import ConvergenceError, DataError
from apc.tables.cells import CellRows
from apc.tables.lexis import LexisTable
from apc.tables.survey import cross_products

TOLERANCE = (1e-7, 1e-3)  # the steps at which to stop: in the predictor, and in the log evidence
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


@dataclass(frozen=True, eq=False)
class Regression:
    """A table's observations and their design. Any covariates are the last term."""

    table: LexisTable
    terms: Terms
    data: CellRows
    rows: sparse.csr_array
    basis: Any
    prior_weights: Any = 1.0  # multiply each observation's log likelihood, as in R's glm
    tolerance: tuple[float, float] = TOLERANCE

    @classmethod
    def of(cls, table: LexisTable, terms: Sequence[Term], to_cells: Any = None) -> "Regression":
        """The regression on these terms. An observation is a cell, unless the data are finer.

        `to_cells` maps a column of a term's basis to the cells, if it is not a stacked vector.
        """
        data, effects = observed_rows(table), Terms(terms)
        to_cells = predictor_weights(table) if to_cells is None else to_cells
        if (people := table.respondents) is None:
            return cls(table, effects, data, to_cells[data.cell].tocsr(), effects.basis)
        # A respondent's row names her cell, which is shorter than naming its effects and dates.
        rows, basis = _in_cells(data.cell), to_cells @ effects.basis
        if not table.covariates:
            return cls(table, effects, data, rows, basis)
        values = people.covariates
        mean = people.weight @ values / people.weight.sum()
        spread = np.sqrt(values.power(2).mean(axis=0) - values.mean(axis=0) ** 2)
        # They are held at their means, which every cell takes off.
        centred = np.vstack([np.tile(-mean, (len(table.cells), 1)), np.eye(len(mean))])
        covariates = Term("covariates", centred, fallback=1 / spread)
        padded = Term("effects", sparse.eye_array(len(centred), len(table.cells)) @ basis)
        rows, basis = sparse.hstack([rows, values], "csr"), Terms([padded, covariates]).basis
        return cls(table, Terms([*terms, covariates]), data, rows, basis)

    @cached_property
    def effects(self) -> Terms:
        """The terms, apart from the covariates."""
        return Terms(term for term in self.terms if term.name != "covariates")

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

    def solve(self, df: float = np.inf) -> "Solution":
        """The mode or, if there is none, the mode under the terms' weak `fallback` priors.

        A smooth fit gives its residual `df`, to learn the dispersion too, as in `Equations`.
        """
        if not self.empty_groups and (solution := self._newton(self.terms, df, MOST_STEPS)):
            return solution
        weak = Terms(replace(term, sd=np.minimum(term.sd, term.fallback)) for term in self.terms)
        if self.table.outcome.discrete and (solution := self._newton(weak, df, MOST_WEAK_STEPS)):
            return solution
        raise ConvergenceError("The fit did not converge. Sparse counts may need wider groups.")

    def _newton(self, terms: Terms, df: float, steps: int) -> "Solution | None":
        """Solve the quadratic, move there, and repeat. None if that runs off to infinity.

        It starts from the data themselves. A normal likelihood is its own quadratic, so for any
        outcome but counts the first step is the last.
        """
        step_tolerance, evidence_tolerance = self.tolerance
        predictor = self.table.outcome.empirical(self.data.response, self.data.weight)
        b, log_scales = np.zeros(self.basis.shape[1]), None
        for _ in range(steps):
            equations = self.equations(predictor, b, df)
            try:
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

    @cached_property
    def empty_groups(self) -> dict[str, np.ndarray]:
        """The groups with no events, if the model gives each group a free effect."""
        if not self.table.outcome.discrete:
            return {}
        if any(each.all() for each in at_limits(self.table)):
            raise DataError("The table has no events on record, or nothing but events.")
        if not any(np.isfinite(term.fallback).any() for term in self.effects):
            return {}
        smooth = [term.name for term in self.terms if np.isfinite(term.sd).all()]
        return {d: levels for d, levels in empty_groups(self.table).items() if d not in smooth}

    @property
    def within_cells(self) -> float:
        """The sum of squares that is lost where cell means stand in for their respondents."""
        by_cell = not (self.table.outcome.discrete or self.table.covariates)
        return self.table.cells.within.sum() if by_cell else 0.0


@dataclass(frozen=True, eq=False)
class Solution:
    """A regression at its mode."""

    model: Regression
    mode: Mode
    predictor: np.ndarray  # of each observation

    @property
    def table(self) -> LexisTable:
        return self.model.table

    @property
    def fell_back(self) -> bool:
        """Whether it needed the weak priors."""
        return self.mode.terms is not self.model.terms

    @property
    def stacked_basis(self) -> np.ndarray:
        """Maps the coefficients, apart from the covariates', to the stacked vector."""
        return self.model.effects.basis

    @property
    def effects_size(self) -> int:
        """The number of those coefficients."""
        return self.stacked_basis.shape[1]

    @property
    def stacked(self) -> np.ndarray:
        return self.stacked_basis @ self.mode.coefficients[: self.effects_size]

    @cached_property
    def deviance(self) -> float:
        """For a Gaussian table, this is the residual sum of squares over all respondents."""
        each = deviances(self.table.outcome, self.model.data, self.predictor)
        return float(each.sum() + self.model.within_cells)

    @property
    def effective_parameters(self) -> np.ndarray:
        """As in `Mode`, but a coefficient that has only a weak prior counts as free."""
        return np.where(np.isinf(self.model.terms.sd), 1.0, self.mode.effective_parameters)

    @cached_property
    def by_row(self) -> Derivatives:
        """Each observation's score and information."""
        return self.model.derivatives(self.predictor)

    @cached_property
    def by_cell(self) -> Derivatives:
        """Each cell's score and information. Their ratio is its residual."""
        score, information = self.by_row
        cell = self.model.data.cell
        return Derivatives(np.bincount(cell, score), np.bincount(cell, information))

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

    @cached_property
    def outside_empty_groups(self) -> np.ndarray:
        """The cells outside the groups with no events."""
        kept = np.ones(len(self.table.cells), dtype=bool)
        for dimension, levels in self.model.empty_groups.items():
            kept &= ~np.isin(self.table.cell_levels(dimension), levels)
        return kept

    def dispersion(self, df: float) -> float:
        """φ = RSS / df; for counts, Pearson's statistic over df, and at least 1."""
        if not self.table.outcome.discrete:
            return self.deviance / df
        if self.table.covariates:  # one yes or no cannot vary more than its mean allows
            return 1.0
        score, information = self.by_cell
        return max(1.0, float((score**2 / information).sum()) / df)

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.fell_back:
            return ()
        table, groups = self.table, []
        for dimension, levels in self.model.empty_groups.items():
            names = ", ".join(table.group_label(dimension, level) for level in levels[:6])
            more = f" and {len(levels) - 6} more" if len(levels) > 6 else ""
            groups.append(f"{dimension} {names}{more}")
        cause = "Zero counts leave some effects with no finite estimate"
        if groups:
            or_all = ", or nothing else," if table.likelihood == "binomial" else ""
            cause = f"There are no events on record{or_all} in {'; '.join(groups)}"
        return (
            f"{cause}. All the data were kept, and a weak prior on each "
            "group's departure from its straight line keeps the estimates finite.",
        )
