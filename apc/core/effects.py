"""Age, period and cohort effects, with the assumption that produced them."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from apc.core.conclusions import Conclusions
from apc.core.estimate import Estimate
from apc.core.layout import THETA, Block, predictor_weights, slope_weights, theta_weights
from apc.tables.axes import DIMENSIONS
from apc.tables.display import Display
from apc.tables.lexis import LexisTable

if TYPE_CHECKING:
    from apc.core.identified import Identified

SMALL_STEP = 1e-6  # in standard errors, for the delta method's numerical derivative


@dataclass(frozen=True, eq=False, repr=False)
class Effects(Conclusions):
    """One point on the solution line. Each dimension's effects sum to zero.

    Standard errors and intervals take the assumption as true. The intervals are 95%, unless a
    method is given another `level`. ``effects["age"]`` is one dimension's estimates as a Series.

    Attributes
    ----------
    stacked : Estimate
        The intercept, then the effect of every age, period and cohort.
    assumption : str
        What was assumed to choose this point, in one sentence.
    name : str
        A short name for legends.

    Examples
    --------
    >>> effects = apc.fit(apc.datasets.breast_cancer()).effects(period=0.0)
    >>> effects.assumption
    'The period slope is 0 per year.'
    >>> effects.slopes.round(4).abs().to_dict()
    {'age': 0.0803, 'period': 0.0, 'cohort': 0.0169}
    """

    table: LexisTable
    stacked: Estimate
    assumption: str
    name: str
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    fit: "Identified | None" = field(default=None, kw_only=True)  # whose errors these are, if any

    def __getitem__(self, dimension: str) -> pd.Series:
        levels = pd.Index(self.table.levels(dimension), name=dimension)
        return pd.Series(self.stacked.mean[self.table.block(dimension)], levels, name="effect")

    @property
    def intercept(self) -> float:
        """The constant that the effects are added to."""
        return self.stacked.mean[Block.intercept].item()

    @property
    def slopes(self) -> pd.Series:
        """The three slopes, in outcome units per year."""
        slopes = {d: slope_weights(self.table, d) @ self.stacked.mean for d in DIMENSIONS}
        return pd.Series(slopes, name="slope")

    @property
    def theta(self) -> pd.Series:
        """θ₁ (age plus period slope) and θ₂ (cohort plus period slope)."""
        return pd.Series(theta_weights(self.table) @ self.stacked.mean, THETA, name="theta")

    @property
    def fitted(self) -> pd.Series:
        """Each cell's intercept plus effects, on the scale of the effects."""
        values = predictor_weights(self.table) @ self.stacked.mean
        return pd.Series(values, self.table.index, name="fitted")

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """The three slopes with standard errors and intervals.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper, by dimension.
        """
        return self._slopes("Slopes", level)

    def named(self, name: str) -> Self:
        """A copy with another name for legends.

        Returns
        -------
        Effects
            The same estimates.
        """
        return replace(self, name=name)

    def plot(self, *others: "Effects", axes: Any = None, **options: Any) -> Any:
        """Three panels of these effects and any others. See `apc.plot.effects`.

        Returns
        -------
        Any
            What `apc.plot.effects` returns.
        """
        from apc import plot

        return plot.effects(self, *others, axes=axes, **options)

    def _rows(self, weights: np.ndarray, level: float) -> pd.DataFrame:
        return self.stacked.map(weights).to_frame(level=level)

    def _difference(self, pair: np.ndarray, level: float) -> pd.Series:
        """Draw by draw, or else by the delta method."""
        sums, natural = self.stacked.map(pair), self.table.to_natural
        step = np.sqrt(sums.factor.shape[1] - 1) if sums.sampled else SMALL_STEP
        centre = np.diff(natural(sums.mean))
        moved = np.diff(natural(sums.mean[:, None] + step * sums.factor), axis=0)
        return Estimate(centre, (moved - centre) / step, sums.df, sums.sampled).to_series("", level)

    def _display(self) -> Display:
        lines = [f"Assumption: {self.assumption}", f"Slopes, in {self.table.scale} per year:"]
        slopes = self.summary().dropna(axis="columns", how="all")
        return lines, slopes, self.table.notes + self.notes
