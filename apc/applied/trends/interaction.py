"""Luo and Hodges's APC-I: cohorts as a pattern in the interaction of age and period."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from apc.applied.trends.drifts import group_slopes
from apc.core.empty import at_limits
from apc.core.estimate import Estimate, whitening
from apc.core.fit import Fit, as_table, fit
from apc.core.layout import polynomials
from apc.core.likelihood import observed_rows
from apc.core.noise.sampling import SurveySampling
from apc.core.regression import Regression, Solution
from apc.core.submodels import f_test
from apc.core.terms import Term, Terms
from apc.errors import DataError, choose
from apc.tables.display import Display, Displayed
from apc.tables.lexis import LexisTable
from apc.tables.result import titled

MAX_CELLS = 5_000
# The priors on each interaction and each main effect, used only if some cell has no events.
_WEAK_SD, _MAIN_SD = 2.0, 100.0


@dataclass(frozen=True, eq=False, repr=False)
class Interaction(Displayed):
    """Main effects of age and period, and what is left along each diagonal: `apc.interaction`.

    These are not `Effects`. A steady trend across cohorts goes wholly into the two main effects,
    so nothing here says whether there is one.

    Attributes
    ----------
    cells : Estimate
        Each cell's own value on the scale of the effects.

    Examples
    --------
    >>> result = apc.interaction(apc.datasets.party_strength())
    >>> result.deviations.loc[1950, ["estimate", "se"]].round(3).tolist()
    [-0.053, 0.013]
    """

    table: LexisTable
    cells: Estimate
    notes: tuple[str, ...]

    @property
    def terms(self) -> pd.Series:
        """Each cell's interaction, which is its value less the mean and the two main effects."""
        values = self._without_main_effects(self.cells.mean[None])[0]
        return pd.Series(values, self.table.index, name="interaction")

    @cached_property
    def test(self) -> pd.Series:
        """The Wald test that there is no interaction at all, of cohorts or of any other kind."""
        steps = (sparse.csr_array(np.diff(np.eye(n), axis=0)) for n in self._shape)
        contrasts = self.cells.map(sparse.kron(*steps, "csr"))
        # As `Estimate.wald`, which is too slow for thousands of cells.
        z = whitening(contrasts.covariance) @ contrasts.mean
        statistic, df = z @ z, len(z)
        result = {"df": df} | f_test(self.table, statistic, df, self.cells.df)
        return titled(pd.Series(result, name="no interaction"), "Test of no interaction", self)

    @property
    def deviations(self) -> pd.DataFrame:
        """Each cohort's mean interaction."""
        return self._by_cohort(self._means("cohort"), "Mean interaction")

    @property
    def slopes(self) -> pd.DataFrame:
        """How each cohort's interaction changes as it ages, per year; NaN if it is seen once."""
        slopes = group_slopes(self.table, "cohort", along="age")
        return self._by_cohort(slopes, "Slope of the interaction")

    @property
    def linear_contrasts(self) -> pd.DataFrame:
        """The `slopes` as contrasts of length one, which is how R's ``APCI`` reports them."""
        slopes = group_slopes(self.table, "cohort", along="age")
        contrasts = slopes / np.linalg.norm(slopes, axis=1, keepdims=True)
        return self._by_cohort(contrasts, "Linear contrast of the interaction")

    def main_effects(self, dimension: str) -> pd.DataFrame:
        """The mean of each ``"age"`` or ``"period"``, less the mean of all the cells.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper, by level.
        """
        means = self._means(choose(dimension, ("age", "period"), "dimension"))
        weights = means - 1 / len(self.table.cells)
        index = pd.Index(self.table.levels(dimension), name=dimension)
        return titled(self.cells.map(weights).to_frame(index), f"Main effects of {dimension}", self)

    def plot(self, axes: Any = None, **options: Any) -> Any:
        """The main effects and the cohort deviations. See `apc.plot.interaction`.

        Returns
        -------
        Any
            What `apc.plot.interaction` returns.
        """
        from apc import plot

        return plot.interaction(self, axes=axes, **options)

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.table.ages), len(self.table.periods)

    def _without_main_effects(self, rows: np.ndarray) -> np.ndarray:
        """Rows with a value for each cell, less their means by age and by period."""
        grids = rows.reshape(-1, *self._shape)
        for axis in (1, 2):
            grids = grids - grids.mean(axis=axis, keepdims=True)
        return grids.reshape(rows.shape)

    def _means(self, dimension: str) -> np.ndarray:
        """For each group, the weights on the cells that give its mean."""
        members = self.table.levels(dimension)[:, None] == self.table.cell_levels(dimension)
        return members / members.sum(axis=1, keepdims=True)

    def _by_cohort(self, weights: np.ndarray, title: str) -> pd.DataFrame:
        cohorts = pd.Index(self.table.cohorts, name="cohort")
        frame = self.cells.map(self._without_main_effects(weights)).to_frame(cohorts)
        return titled(frame, f"{title} along each cohort", self)

    def _display(self) -> Display:
        df, ratio, p_value = self.test
        p = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
        lines = [
            f"Age-by-period interaction: F = {ratio:.3g} on {df:.0f} df, {p}.",
            f"Each cohort's deviation, in {self.table.scale}, and its slope per year. Any steady "
            "trend across cohorts is in the age and period main effects.",
        ]
        both = pd.concat([x[["estimate", "se"]] for x in (self.deviations, self.slopes)], axis=1)
        both.columns = ["deviation", "deviation_se", "slope", "slope_se"]
        return lines, both, self.table.notes + self.notes


def interaction(table: LexisTable | Fit, *, errors: str | None = None) -> Interaction:
    """The age-period-cohort-interaction model (APC-I) of Luo and Hodges.

    Every cell gets a value of its own, with any covariates held fixed, so the table must be full,
    and have at most 5,000 cells. The errors are those of sampling: sandwich errors for respondents,
    and Poisson or binomial for counts. Rates alone have none, and take the noise that `apc.fit`
    finds, which makes the tests conservative.

    Parameters
    ----------
    errors
        For respondents, ``"classical"`` is the plain sandwich of R's ``APCI``. The default mends it
        where cells hold few of a rare answer, and allows for each survey's own shift.

    Returns
    -------
    Interaction
        The main effects, each cohort's deviation and slope, and the test of no interaction.

    Examples
    --------
    >>> apc.interaction(apc.datasets.party_strength()).test[["df", "F"]].round(1).tolist()
    [84.0, 1.6]
    """
    data, table = table, as_table(table)
    table.require_grid("The interaction model")
    if isinstance(data, Fit):
        data.require_unsmoothed("The interaction model")
    if (size := len(table.cells)) > MAX_CELLS:
        raise DataError(
            f"APC-I takes at most {MAX_CELLS:,} cells, not {size:,}. Use wider groups, with width=."
        )
    if missing := len(table.ages) * len(table.periods) - size:
        raise DataError(
            f"APC-I averages over whole rows and columns, and the table lacks {missing:,} of its "
            "cells. Use wider groups, with width=, or select a full block of ages and periods."
        )
    if not table.outcome.sized:
        result = fit(data, errors=errors)
        variance = result.errors.noise.variance(table, result.fitted.to_numpy(), 1)
        cells = Estimate(table.cells.response, np.diag(np.sqrt(variance)), result.df_resid)
        note = "Rates have no sampling errors, so the residuals of three effects stand in for them."
        return Interaction(table, cells, (note,))

    default = "classical" if isinstance(data, Fit) and not data.noise else "robust"
    robust = choose(errors or default, ("robust", "classical"), "errors") == "robust"
    terms = Terms(_terms(table))
    solution = Regression(table, terms, sparse.eye_array(size, format="csr")).solve()
    cells = _with_errors(solution, robust)[: len(terms.sd)].map(terms.basis)
    if robust and table.respondents:
        shifts = _shifts(fit(data, errors="robust"))
        cells = replace(cells, factor=np.hstack([cells.factor, shifts]))
    note = f"A weak prior (SD {_WEAK_SD:g}) keeps the terms of cells with no events finite."
    return Interaction(table, cells, (note,) if len(terms) > 1 or solution.fell_back else ())


def _terms(table: LexisTable) -> list[Term]:
    """A free value for each cell or, if one would be infinite, a weak prior on its interaction."""
    each, cell = sparse.eye_array(len(table.cells), format="csr"), observed_rows(table).cell
    if all(np.bincount(cell, ~extreme).all() for extreme in at_limits(table)):
        return [Term("cells", each)]
    ages, periods = (polynomials(table.levels(d)) for d in ("age", "period"))
    main = np.hstack([np.kron(ages, periods[:, :1]), np.kron(ages[:, :1], periods[:, 1:])])
    return [Term("main effects", main, _MAIN_SD), Term("cells", each, _WEAK_SD)]


def _with_errors(solution: Solution, robust: bool) -> Estimate:
    """The coefficients with their sampling errors. No residuals are left to show any misfit."""
    table, mode = solution.table, solution.mode
    if not table.respondents:
        return Estimate(mode.coefficients, mode.factor)
    if (spare := int(table.cells.rows.sum()) - len(table.cells) - len(table.covariates)) < 1:
        raise DataError("Each cell has one respondent, which gives no errors. Use wider groups.")
    dispersion = 1.0 if table.outcome.discrete else solution.dispersion(spare)
    sampling = SurveySampling.of(solution, dispersion, robust)
    score = sampling.score_covariance()
    covariance = mode.covariance @ (score + np.diag(mode.sd**-2)) @ mode.covariance
    return Estimate.from_covariance(mode.coefficients, covariance, sampling.df)


def _shifts(result: Fit) -> np.ndarray:
    """How the surveys' own shifts move the cells, with a column for each survey."""
    surveys, information = result.errors.surveys, result.solution.by_cell.information
    assert surveys and result.noise
    shares = surveys.scores[:, : len(information)].toarray() / information
    return result.noise.scatter**0.5 * shares.T
