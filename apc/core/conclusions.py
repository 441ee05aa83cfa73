"""The tables that any assumption gives, whether it leaves a point or a stretch of the line."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from apc.core.empty import empty_groups
from apc.core.groups import (
    Groups,
    Held,
    contrast_weights,
    contrasted,
    labels,
    prediction_weights,
    years,
)
from apc.core.layout import Block, slope_weights
from apc.tables.axes import DIMENSIONS
from apc.tables.display import Displayed
from apc.tables.lexis import LexisTable
from apc.tables.result import titled

if TYPE_CHECKING:
    from apc.core.identified import Identified


def by_level(table: LexisTable, rows: pd.DataFrame, empty: dict[str, np.ndarray]) -> pd.DataFrame:
    """A row for each age, period and cohort, with its name in front, and a mark if it is empty."""
    names = [(d, level) for d in DIMENSIONS for level in table.levels(d)]
    rows.insert(0, "level", [level for _, level in names])
    rows.insert(0, "dimension", [d for d, _ in names])
    return rows.assign(no_events=[x in empty.get(d, ()) for d, x in names]) if empty else rows


class Conclusions(Displayed):
    """What `Effects` and `Bounds` share. Each table is of weighted sums of the stacked vector.

    The two differ in what they say of a sum: an estimate with its error, or a range.
    """

    table: LexisTable
    fit: "Identified | None"
    level = 0.95  # of the intervals, unless a method is given another
    _title = "Effects"  # of `to_frame`

    @abstractmethod
    def _rows(self, weights: np.ndarray, level: float) -> pd.DataFrame:
        """The sums that these rows of weights give."""

    @abstractmethod
    def _difference(self, pair: np.ndarray, level: float) -> pd.Series:
        """The second sum minus the first, once each is in the outcome's own units."""

    def to_frame(self, level: float | None = None) -> pd.DataFrame:
        """Every effect, with its interval.

        If a group has no events, so that its effect rests on a prior, ``no_events`` marks it.

        Returns
        -------
        DataFrame
            A row for each age, period and cohort: its dimension and level, and the columns of
            `contrast`.
        """
        each = np.eye(self.table.indicators.shape[1])[Block.effects]
        empty = self.fit.empty_groups if self.fit else empty_groups(self.table)
        return by_level(self.table, self._frame(each, range(len(each)), self._title, level), empty)

    def contrast(
        self, dimension: str, first: Groups, second: Groups, level: float | None = None
    ) -> pd.Series:
        """The effect of the second group minus that of the first, with its interval.

        Either may be a range of years, such as ``(1946, 1964)``, which stands for the mean effect
        of the groups that start within it.

        Returns
        -------
        Series
            The entries estimate, se, lower and upper, on the scale of the effects. Bounds have
            minimum and maximum in place of the first two.
        """
        weights = contrast_weights(self.table, dimension, first, second)
        name = f"{dimension} {years(second)} − {years(first)}"
        title = contrasted(self.table, dimension, first, second)
        return self._frame(weights[None], [name], title, level).iloc[0]

    def predicted(
        self, dimension: str, *, at: Held = None, level: float | None = None
    ) -> pd.DataFrame:
        """Each group's probability, rate or score, with the other two effects held fixed.

        Like the effects, these depend on the assumption: they are not what any group was seen to
        have.

        Parameters
        ----------
        at
            The groups at which to hold the other effects, as in ``{"age": 50}``. An effect that
            is not named is held at its mean, which is zero.

        Returns
        -------
        DataFrame
            A row for each of the dimension's groups, with the columns of `contrast` but no se.

        Examples
        --------
        >>> fit = apc.fit(apc.datasets.breast_cancer())
        >>> rates = fit.effects(period=0.0).predicted("cohort", at={"age": 50})
        >>> rates.loc[[1930, 1950], "estimate"].round().tolist()
        [59.0, 39.0]
        >>> rates = apc.bounds(fit, apc.slope_range("period", -0.01, 0)).predicted("age")
        >>> rates.loc[80, ["minimum", "maximum"]].round().tolist()
        [88.0, 118.0]
        """
        table, index = self.table, pd.Index(self.table.levels(dimension), name=dimension)
        weights = prediction_weights(table, dimension, index.tolist(), at)
        held = ", ".join(f"{d} {labels(table, d, groups)}" for d, groups in (at or {}).items())
        heading = f"Predicted {table.label}" + (f" at {held}" if held else "")
        # The link is monotone, so the ends of an interval stay its ends.
        frame = self._frame(weights, index, "", level).drop(columns="se", errors="ignore")
        return table.to_natural(frame).rename_axis(columns=heading)

    def predicted_contrast(
        self,
        dimension: str,
        first: Groups,
        second: Groups,
        *,
        at: Held = None,
        level: float | None = None,
    ) -> pd.Series:
        """The second group's `predicted` value minus the first's, with its interval.

        It is in percentage points for a binomial outcome, and otherwise in the outcome's units.
        For effects, the interval comes from a posterior's draws, or else from the delta method.

        Returns
        -------
        Series
            The entries of `contrast`. Its name gives the units.

        Examples
        --------
        >>> effects = apc.fit(apc.datasets.breast_cancer()).effects(period=0.0)
        >>> effects.predicted_contrast("cohort", 1930, 1950, at={"age": 50}).name
        'cohort 1950 − 1930, in deaths per 100,000'
        """
        table, level = self.table, self.level if level is None else level
        difference = self._difference(
            prediction_weights(table, dimension, [first, second], at), level
        )
        binomial = table.likelihood == "binomial"
        scale, units = (100, "percentage points") if binomial else (1, table.label)
        name = f"{dimension} {years(second)} − {years(first)}, in {units}"
        return titled(scale * difference.rename(name), "", self, level)

    def _slopes(self, title: str, level: float | None = None) -> pd.DataFrame:
        weights = np.array([slope_weights(self.table, d) for d in DIMENSIONS])
        return self._frame(weights, pd.Index(DIMENSIONS, name="slope"), title, level)

    def _frame(self, weights: np.ndarray, index: Any, title: str, level: float | None) -> Any:
        level = self.level if level is None else level
        return titled(self._rows(weights, level).set_axis(index), title, self, level)
