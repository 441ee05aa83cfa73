"""A forecast, and the totals and standardised rates that are read from it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from apc.applied.trends.standardised import Weights, kept_ages, standard_weights, standardised
from apc.errors import DataError
from apc.tables.axes import Window
from apc.tables.display import Display, Displayed
from apc.tables.lexis import LexisTable
from apc.tables.margins import gamma_limits
from apc.tables.result import About, Result, titled

ENDS = np.array([0.025, 0.975])
COLUMNS = ["estimate", "lower", "upper"]


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Displayed):
    """Forecasts for every age in the coming periods, in the units of `LexisTable.observed`.

    Attributes
    ----------
    periods : numpy.ndarray
        The first year of each coming period.
    estimate : numpy.ndarray
        The forecasts, with ages down and periods across.
    exposure : numpy.ndarray or None
        The future populations in the same layout, if they were given.
    draws : numpy.ndarray
        Simulated futures, by draw, age and period. The cells of one draw go together, so any sum
        or ratio of them has the right uncertainty.
    method : str
        How the forecast was made, in words for a paper.

    Examples
    --------
    >>> list(apc.forecast(apc.datasets.breast_cancer()).to_frame().columns)
    ['age', 'period', 'cohort', 'estimate', 'lower', 'upper']
    """

    table: LexisTable
    assumption: str
    periods: np.ndarray
    estimate: np.ndarray
    draws: np.ndarray
    exposure: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    method: str = ""

    def to_frame(self) -> pd.DataFrame:
        """One row for each future cell, with its forecast and 95% interval.

        Returns
        -------
        DataFrame
            The columns age, period, cohort, estimate, lower and upper.
        """
        cells = pd.MultiIndex.from_product([self.table.ages, self.periods], names=["age", "period"])
        frame = cells.to_frame(index=False).assign(cohort=lambda df: df["period"] - df["age"])
        # One age at a time, since quantiles copy their draws.
        ends = np.hstack([np.quantile(x, ENDS, 0) for x in self.draws.swapaxes(0, 1)])
        frame[COLUMNS] = np.column_stack([self.estimate.ravel(), *ends])
        return titled(frame, "Forecasts by age and period", self)

    def totals(
        self,
        *,
        ages: Window | None = None,
        width: float | None = None,
        past: bool = False,
        per: float | None = None,
    ) -> pd.DataFrame:
        """The events in each period, with 95% intervals. The estimate is the sum of the cells'.

        Parameters
        ----------
        ages
            Count only the groups that start between these two ages, inclusive.
        width
            Add the periods up into runs of this many years, counted from the first future one.
        past
            Put the recorded periods first. One with a missing or suppressed cell has no value.
            Past counts come with the interval of their Poisson noise.
        per
            For a table of rates without counts, the exposure that they are per, such as 100,000.

        Returns
        -------
        pandas.DataFrame
            A row for each period, with the columns ``estimate``, ``lower`` and ``upper``.
        """
        table = self.table
        if self.exposure is None:
            raise DataError("Totals need future populations. Give the forecast exposure=.")
        if (table.kind == "rates") != (per is not None) or not (per is None or per > 0):
            raise DataError(
                "Rates without counts need per=, the exposure that they are per, such as "
                "per=100_000. Other tables know their own units."
            )
        if past and table.kind != "counts":
            raise DataError("Only a table of counts knows its past totals.")
        kept, span = kept_ages(table, ages)
        frame = self._sums(self.exposure * kept[:, None] / (per or table.per), width)
        if past:
            frame = pd.concat([self._past_totals(kept, width), frame])
        return self._headed(frame, f"total, {span}")

    def standardised(
        self, standard: Weights = "who", *, ages: Window | None = None, past: bool = False
    ) -> pd.DataFrame:
        """The age-standardised rate in each period, with 95% intervals.

        `standard` and `ages` are as in `apc.standardised`, and `past` puts its rows first.

        Returns
        -------
        pandas.DataFrame
            A row for each period, with the columns ``estimate``, ``lower`` and ``upper``.
        """
        weights, heading = standard_weights(self.table, standard, ages, self.exposure)
        # Without future populations, pooled ages keep their shares of the last period.
        frame = self._sums(weights[:, -1:] if self.exposure is None else weights)
        if past:
            frame = pd.concat([standardised(self.table, standard, ages=ages), frame])
        return self._headed(frame, heading)

    def plot(self, ages: Any = None, ax: Any = None, **options: Any) -> Any:
        """The past and the forecast: by age, in total or standardised. See `apc.plot.forecast`.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        from apc import plot

        return plot.forecast(self, ages, ax=ax, **options)

    def _sums(self, weights: np.ndarray, width: float | None = None) -> pd.DataFrame:
        """Weighted sums over the ages, of the estimates and within each simulated future."""
        weights = np.broadcast_to(weights, self.estimate.shape)
        run = periods_in_run(len(self.periods), self.table.step("period"), width)
        draws = np.einsum("dap,ap->dp", self.draws, weights)
        paths = np.vstack([(self.estimate * weights).sum(axis=0), draws])
        sums = paths.reshape(len(paths), -1, run).sum(axis=2)
        values = np.column_stack([sums[0], *np.quantile(sums[1:], ENDS, 0)])
        return pd.DataFrame(values, pd.Index(self.periods[::run], name="period"), COLUMNS)

    def _past_totals(self, kept: np.ndarray, width: float | None) -> pd.DataFrame:
        """The recorded events at these ages, in runs of years that end where the future begins."""
        table, step = self.table, self.table.step("period")
        events = (table.observed * table.cells.weight / table.per).unstack()[kept].sum(skipna=False)
        years = width or step
        run = self.periods[0] + (events.index - self.periods[0]) // years * years
        total = events.groupby(run).sum(min_count=round(years / step))
        frame = total.to_frame("estimate").reindex(columns=COLUMNS)
        if table.likelihood == "poisson":
            frame["lower"], frame["upper"] = gamma_limits(total.to_numpy(), total.to_numpy())
        return frame

    def _headed(self, frame: pd.DataFrame, heading: str) -> Result:
        """With what a report or a plot needs in order to tell the forecast from the record."""
        result, table = Result(frame.rename_axis(columns=heading)), self.table
        about = About("forecast", table, None, self.assumption, self.notes, method=self.method)
        result.about = replace(about, outcome=table.label, forecast_from=self.periods[0].item())
        return result

    def _display(self) -> Display:
        wide = pd.DataFrame(self.estimate, self.table.ages, self.periods)
        lines = [f"Forecast of {self.table.label}.", f"Assumption: {self.assumption}"]
        return lines, wide.rename_axis(index="age", columns="period"), self.table.notes + self.notes


def periods_in_run(horizon: int, step: float, width: float | None) -> int:
    """How many periods make a run of `width` years."""
    length = 1 if width is None else width / step
    if not (length >= 1 and length % 1 == 0 and horizon % length == 0):
        raise DataError(
            f"width={width!r} must hold whole periods of {step:g} years, and divide the "
            f"{step * horizon:g} years of the forecast."
        )
    return int(length)
