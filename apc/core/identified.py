"""Everything that the data determine, shared by the classical fit and the posterior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from apc.core import layout
from apc.core.conclusions import by_level
from apc.core.effects import Effects
from apc.core.empty import empty_groups
from apc.core.estimate import Estimate
from apc.core.groups import contrast_weights, movement, years
from apc.core.layout import THETA, Block, identified_basis, slope_weights
from apc.errors import DataError, IdentificationError, choose
from apc.tables.axes import DIMENSIONS
from apc.tables.display import Displayed
from apc.tables.lexis import LexisTable
from apc.tables.result import titled

# Standard errors are rounding error below these shares: of the estimates, if the table fits
# exactly; and of the largest, in a standardised combination.
EXACT, SINGULAR = 1e-12, 1e-6

PARTS = {
    "theta": "Identified sums of slopes",
    "coefficients": "Identified coefficients",
    "nonlinear": "Nonlinear parts",
    "second_differences": "Second differences",
    "covariates": "Coefficients of the covariates",
}


@dataclass(frozen=True, eq=False, repr=False)
class Identified(Displayed):
    """The intercept, θ₁, θ₂ and the nonlinear parts: all but the one open slope.

    A `Fit`, a `Comparison`, a posterior and a regression fitted elsewhere are all of this kind.

    Examples
    --------
    >>> fit = apc.fit(apc.datasets.breast_cancer(), errors="classical")
    >>> fit.summary(level=0.9).loc["theta2", ["lower", "upper"]].round(3).tolist()
    [-0.018, -0.016]
    """

    table: LexisTable
    estimate: Estimate

    @property
    def notes(self) -> tuple[str, ...]:
        """The table's notes, and any on how it was fitted."""
        return self.table.notes

    @property
    def method(self) -> str:
        """How it was estimated and what its errors allow for, in a sentence or two."""
        return "Estimates with their covariance."

    @property
    def testable_shapes(self) -> dict[str, np.ndarray] | None:
        """If the curves are smooth, the shapes that each can be tested for; else None, for all.

        A shape is a column of that dimension's polynomial coefficients.
        """
        return None

    @property
    def empty_groups(self) -> dict[str, np.ndarray]:
        """By dimension, the levels that have an effect of their own but no events."""
        return empty_groups(self.table)

    def require_unsmoothed(self, method: str) -> None:
        """Refuse smooth curves, in the name of a method that starts from each group's effect."""
        self.table.require_grid(method)
        if self.testable_shapes is not None:
            raise DataError(
                f"{method} starts from a free effect for each group, and these curves are already "
                "smoothed. Pass the table instead."
            )

    @cached_property
    def stacked(self) -> Estimate:
        """The point of the solution line where the period slope is zero."""
        return self.estimate.map(identified_basis(self.table))

    @property
    def theta(self) -> pd.DataFrame:
        """θ₁ = age + period slope and θ₂ = cohort + period slope, per year."""
        return self.summary(of="theta")

    @property
    def theta_covariance(self) -> pd.DataFrame:
        """The covariance matrix of θ₁ and θ₂."""
        return pd.DataFrame(self.estimate[Block.theta].covariance, THETA, THETA)

    @property
    def theta_by_cells(self) -> pd.DataFrame:
        """θ₁ and θ₂ with each slope weighting its levels by their number of cells."""
        sums = self.stacked.map(layout.theta_weights(self.table, by_cells=True)).to_frame(THETA)
        return titled(sums, "Identified sums of slopes, weighted by cells", self)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The intercept, θ₁, θ₂ and the unit-norm polynomial terms ``age^2``, ``age^3``, ..."""
        return self.summary(of="coefficients")

    @property
    def nonlinear(self) -> pd.DataFrame:
        """Each dimension's departures from its own straight line."""
        return self.summary(of="nonlinear")

    @property
    def second_differences(self) -> pd.DataFrame:
        """Each effect minus twice the one before plus the one before that."""
        return self.summary(of="second_differences")

    def summary(self, level: float = 0.95, of: str | None = None) -> pd.DataFrame:
        """θ₁, θ₂ and any covariates, with standard errors and intervals at this level.

        Parameters
        ----------
        of
            Another table to give at this level: ``"theta"``, ``"coefficients"``, ``"nonlinear"``,
            ``"second_differences"`` or ``"covariates"``.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper.
        """
        if of is None:
            both = pd.concat([self._part(part, level) for part in ("theta", "covariates")])
            return titled(both, "Identified sums of slopes, and any covariates", self, level)
        return titled(self._part(choose(of, tuple(PARTS), "of"), level), PARTS[of], self, level)

    def _part(self, name: str, level: float) -> pd.DataFrame:
        table = self.table
        match name:
            case "theta":
                return self.estimate[Block.theta].to_frame(THETA, level)
            case "coefficients":
                return self.estimate.to_frame(layout.identified_names(table), level)
            case "nonlinear":
                basis = identified_basis(table)[Block.effects, Block.nonlinear]
                curves = self.estimate[Block.nonlinear].map(basis).to_frame(level=level)
                return by_level(table, curves, self.empty_groups)
            case "second_differences":
                n = len(self.stacked.mean) - 1
                weights = np.eye(n) - 2 * np.eye(n, k=-1) + np.eye(n, k=-2)
                every = self.stacked[Block.effects].map(weights).to_frame(level=level)
                even = np.concatenate([_ends_even_steps(table, d) for d in DIMENSIONS])
                return by_level(table, every, {})[even].reset_index(drop=True)
        estimate, names = self._others
        return estimate.to_frame(pd.Index(names, name="covariate", dtype=str), level)

    @property
    def fitted(self) -> pd.Series:
        """Each cell's fitted value on the scale of the effects; see `LexisTable.to_natural`."""
        values = layout.predictor_weights(self.table) @ self.stacked.mean
        return pd.Series(values, self.table.index, name="fitted")

    def curve(self, dimension: str, slope: float, degree: int | None = None) -> pd.Series:
        """One dimension's effects if its slope were `slope`, smoothed to a polynomial degree.

        Returns
        -------
        Series
            The effects, by level.
        """
        if degree is not None and degree < 1:
            raise ValueError(f"degree must be at least 1, not {degree}.")
        levels = self.table.levels(dimension)
        polynomials = layout.polynomials(levels)[:, 2 : None if degree is None else degree + 1]
        b = self.estimate.mean[layout.polynomial_block(self.table, dimension)]
        values = slope * (levels - levels.mean()) + polynomials @ b[: polynomials.shape[1]]
        return pd.Series(values, pd.Index(levels, name=dimension), name="effect")

    def solve(self, weights: np.ndarray, value: float = 0.0) -> Estimate:
        """The point of the solution line where ``weights @ stacked vector`` equals `value`.

        Returns
        -------
        Estimate
            The stacked vector: the intercept, then every age, period and cohort effect.
        """
        step = layout.null_direction(self.table) / movement(self.table, weights, "This contrast")
        return self.stacked.map(np.eye(len(step)) - np.outer(step, weights), step * value)

    def slopes_at(self, dimension: str, slope: float) -> pd.Series:
        """The three slopes that go with a given value of one of them.

        Returns
        -------
        Series
            The slopes per year, by dimension.
        """
        slopes = layout.slopes_on_line(self.estimate.mean[Block.theta], dimension, slope)
        return pd.Series(slopes, name="slope")

    def degrees_of_freedom(self, weights: np.ndarray) -> float:
        """Those of the errors, in a joint test of these rows of weights on the `coefficients`.

        Returns
        -------
        float
            The denominator's degrees of freedom for an F test; infinite if the errors are known.
        """
        return self.estimate.df

    def trends(self, by_cell: np.ndarray) -> Estimate:
        """Weighted sums of the fitted cells, as estimates of the same sums of the true ones.

        Returns
        -------
        Estimate
            With a value for each row of weights on the cells.
        """
        return self.stacked.map(by_cell @ self.table.indicators)

    def effects(
        self, *, age: float | None = None, period: float | None = None, cohort: float | None = None
    ) -> Effects:
        """The effects if exactly one of the three slopes has the given value per year.

        Returns
        -------
        Effects
            That point of the solution line, with errors that take the slope as known.
        """
        slopes = zip(DIMENSIONS, (age, period, cohort), strict=True)
        given = [(dimension, slope) for dimension, slope in slopes if slope is not None]
        if len(given) != 1:
            raise IdentificationError(
                "The data leave one slope open: give exactly one of age=, period= and cohort=."
            )
        ((dimension, slope),) = given
        if not np.isfinite(slope):
            raise IdentificationError(f"The {dimension} slope must be finite, not {slope}.")
        stacked = self.solve(slope_weights(self.table, dimension), slope)
        assumption = f"The {dimension} slope is {slope:.4g} per year."
        return self.assuming(stacked, assumption, f"{dimension} slope {slope:.3g}")

    def equate(self, dimension: str, first: float, second: float) -> Effects:
        """The effects if two groups of one dimension have the same effect.

        Returns
        -------
        Effects
            That point of the solution line, with errors that take the equality as true.
        """
        stacked = self.solve(contrast_weights(self.table, dimension, first, second))
        one, other = years(first), years(second)
        assumption = f"The {dimension} groups {one} and {other} have the same effect."
        return self.assuming(stacked, assumption, f"{dimension} {one} = {other}")

    def whitening(self) -> np.ndarray:
        """The matrix that turns the coefficients' errors into independent standard normals.

        Returns
        -------
        ndarray
            With a column for each coefficient, and a row for each that the data fix.
        """
        if self.estimate.se.max() <= EXACT * np.abs(self.estimate.mean).max():
            raise DataError(
                "The table fits exactly, so it has no noise. State it with dispersion=."
            )
        rows = self.estimate.whitening(SINGULAR)
        rank = len(self.estimate.mean) - self.table.sawteeth
        if len(rows) < rank:
            raise DataError(
                f"The survey has too few sampling units to give the covariance of {rank} "
                "parameters. Use wider groups, or check strata= and psu=."
            )
        return rows[:rank]

    def assuming(self, stacked: Estimate, assumption: str, name: str) -> Effects:
        """A point from `solve` as `Effects`, with this sentence and this name for legends."""
        return Effects(self.table, stacked, assumption, name, notes=self.notes, fit=self)

    @property
    def _others(self) -> tuple[Estimate, tuple[str, ...]]:
        """The model's other coefficients, such as those of covariates, and their names."""
        return Estimate.exact(np.empty(0)), ()

    @property
    def _heading(self) -> str:
        names = ", ".join(self.table.covariates)
        held = f", holding {names} fixed" if names else ""
        return f"Identified sums of slopes, in {self.table.scale} per year{held}:"


def _ends_even_steps(table: LexisTable, dimension: str) -> np.ndarray:
    """Which levels come after two equal steps, with no group missing between them."""
    gaps = np.diff(table.levels(dimension))
    step = table.step(dimension) if table.regular else gaps[1:]
    return np.r_[False, False, np.isclose(gaps[:-1], step) & np.isclose(gaps[1:], step)]
