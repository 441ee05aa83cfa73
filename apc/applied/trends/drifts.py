"""The summaries that epidemiologists report, with the definitions of NCI's APC web tool."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from apc.core.estimate import Estimate
from apc.core.fit import Fit, as_identified
from apc.core.groups import level_weights
from apc.core.identified import Identified
from apc.core.layout import Block, embed, linear_effect, slope_weights
from apc.errors import DataError, choose
from apc.tables.display import Display, Displayed
from apc.tables.lexis import LexisTable
from apc.tables.result import titled
from apc.threads import one_thread

_OTHER = {"period": "cohort", "cohort": "period"}


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Displayed):
    """An identified quantity with its intervals, and what reading it takes for granted.

    If a row rests on a group with no events, and so on a prior, a column ``no_events`` marks it.

    Examples
    --------
    >>> list(apc.local_drifts(apc.datasets.testis_cancer()).to_frame().columns)
    ['estimate', 'lower', 'upper']
    """

    fit: Identified
    title: str
    assumption: str
    _frame: pd.DataFrame
    level: float
    no_change: float | None = None

    @property
    def table(self) -> LexisTable:
        return self.fit.table

    @property
    def notes(self) -> tuple[str, ...]:
        return self.fit.notes

    def to_frame(self) -> pd.DataFrame:
        """Estimate, lower and upper.

        Returns
        -------
        DataFrame
            A row for each quantity.
        """
        return titled(self._frame.copy(), self.title, self, self.level)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """The estimates and their intervals. See `apc.plot.summary`.

        Returns
        -------
        Any
            What `apc.plot.summary` returns.
        """
        from apc import plot

        return plot.summary(self, ax=ax, **options)

    def _display(self) -> Display:
        return [f"{self.title}.", f"Assumption: {self.assumption}"], self._frame, self.notes


@one_thread()
def net_drift(
    data: LexisTable | Identified,
    weighting: str = "cells",
    *,
    level: float = 0.95,
    errors: str | None = None,
) -> Summary:
    """The overall trend, 100(exp θ₂ − 1) per cent a year.

    Its errors are those of θ₂. Where ages change at different speeds, it is an average of them,
    and their spread widens the default interval; see `local_drifts`.

    Parameters
    ----------
    data
        A table, `Fit` or `Posterior` of rates or counts. A binomial table's drifts are in the odds.
    weighting
        ``"cells"`` weights each level by its cells, as NCI does; ``"equal"`` uses `Fit.theta`.
    level, errors
        The probability that the interval is to hold, and the errors of `apc.fit`.

    Returns
    -------
    Summary
        With one row.

    Examples
    --------
    >>> apc.net_drift(apc.datasets.testis_cancer()).to_frame()["estimate"].round(3).tolist()
    [2.684]
    """
    fit = _on_log_scale(data, errors)
    by_cells = choose(weighting, ("cells", "equal"), "weighting") == "cells"
    slope = fit.stacked.map(drift_weights(fit.table, by_cells))
    frame = _per_cent(slope.to_frame(["net drift"], level).drop(columns="se"))
    title = f"Net drift{_of_what(fit.table)}{'' if by_cells else ' with equal weights'}, % a year"
    assumption = "None about the slopes: this is the period and cohort trends added together."
    return Summary(fit, title, assumption, frame, level, no_change=0)


@one_thread()
def local_drifts(
    data: LexisTable | Identified, *, level: float = 0.95, errors: str | None = None
) -> Summary:
    """The trend of the rate within each age group, in per cent a year.

    By default it is the trend of that age's predicted rates, which include what three effects
    miss. Under ``errors="classical"`` it is that of the fitted rates, as in NCI's tool.

    Returns
    -------
    Summary
        With a row for each age. An age seen in only one period has no trend, and is NaN.

    Examples
    --------
    >>> drifts = apc.local_drifts(apc.datasets.prostate_cancer()).to_frame()
    >>> bool(drifts.loc[50, "estimate"] < drifts.loc[80, "estimate"])
    True
    """
    fit = _on_log_scale(data, errors)
    slopes = group_slopes(fit.table, "age", along="period")
    frame = by_group(fit, fit.trends(np.nan_to_num(slopes)), "age", level, _per_cent)
    frame.loc[np.isnan(slopes).any(axis=1), ["estimate", "lower", "upper"]] = np.nan
    title = f"Local drift{_of_what(fit.table)}, % a year"
    assumption = (
        "None about the slopes: each mixes the period trend with that of the cohorts passing "
        "through the age."
    )
    return Summary(fit, title, assumption, frame, level, no_change=0)


def longitudinal_age_curve(
    data: LexisTable | Identified,
    cohort: float | None = None,
    *,
    level: float = 0.95,
    errors: str | None = None,
) -> Summary:
    """Rates by age in one cohort, with the period deviations left out.

    The cohort is by default the one at the middle age in the middle period.

    Returns
    -------
    Summary
        With a row for each age, in the table's own units.

    Examples
    --------
    >>> curve = apc.longitudinal_age_curve(apc.datasets.testis_cancer()).to_frame()
    >>> int(curve["estimate"].idxmax())
    35
    """
    fit = _on_log_scale(data, errors)
    table = fit.table
    cohort = _middle(table, "cohort") if cohort is None else cohort
    weights = _each_level(table, "age") + level_weights(table, "cohort", cohort)
    weights[:, Block.intercept] = 1
    # In place of the period effects, their least-squares line through the cells.
    mean_period = table.cells.period.mean()
    weights += np.outer(table.ages + cohort - mean_period, slope_weights(table, "period", True))
    weights += embed(table, "period", table.indicators.mean(axis=0)[table.block("period")])
    curve = _with_bias(fit, weights, "cohort", cohort)
    frame = by_group(fit, curve, "age", level, table.to_natural, cohort=cohort)
    title = f"Longitudinal age curve of cohort {table.group_label('cohort', cohort)}, {table.label}"
    assumption = "It is the age effect only if the period slope is zero: its slope is θ₁."
    return Summary(fit, title, assumption, frame, level)


def rate_ratios(
    data: LexisTable | Identified,
    dimension: str,
    reference: float | None = None,
    *,
    level: float = 0.95,
    errors: str | None = None,
) -> Summary:
    """Period or cohort rate ratios (odds ratios, if binomial), each carrying the whole net drift.

    The reference is by default the middle period, or the cohort at its middle age. If a smooth
    curve misses the reference, as it does next to a step, the default intervals allow for that.

    Returns
    -------
    Summary
        With a row for each period or cohort.

    Examples
    --------
    >>> ratios = apc.rate_ratios(apc.datasets.prostate_cancer(), "period").to_frame()
    >>> float(ratios.loc[1950, "estimate"])
    1.0
    """
    fit = _on_log_scale(data, errors)
    table, other = fit.table, _OTHER[choose(dimension, tuple(_OTHER), "dimension")]
    reference = _middle(table, dimension) if reference is None else reference
    ratios = _with_bias(fit, ratio_weights(table, dimension, reference), dimension, reference)
    frame = by_group(fit, ratios, dimension, level, np.exp, **{dimension: reference})
    title = f"{table.outcome.ratio} ratio to {dimension} {table.group_label(dimension, reference)}"
    assumption = (
        f"The {other} slope is zero: all the drift is given to {dimension}, so period and cohort "
        "ratios cannot be read together."
    )
    return Summary(fit, title.capitalize(), assumption, frame, level, no_change=1)


def drift_weights(table: LexisTable, by_cells: bool = True) -> np.ndarray:
    """The weights on the stacked vector that give the net drift, before it is made per cent."""
    return slope_weights(table, "period", by_cells) + slope_weights(table, "cohort", by_cells)


def local_drift_weights(table: LexisTable) -> np.ndarray:
    """A row for each age. It is NaN for an age seen in only one period, which has no trend."""
    # The effects already refer to evenly spaced dates, wherever the respondents really fell.
    return group_slopes(table, "age", along="period") @ table.indicators


def group_slopes(table: LexisTable, dimension: str, along: str) -> np.ndarray:
    """For each group, the weights on the cells that give its least-squares slope along a clock."""
    x, members = table.cell_levels(along), table.indicators.T[table.block(dimension)].toarray()
    centred = members * (x - (members @ x / members.sum(axis=1))[:, None])
    spread = (centred**2).sum(axis=1, keepdims=True)
    return centred / np.where(spread > 0, spread, np.nan)


def ratio_weights(table: LexisTable, dimension: str, reference: float) -> np.ndarray:
    """A row for each period or cohort: its log ratio to the reference, with the whole drift."""
    contrasts = _each_level(table, dimension) - level_weights(table, dimension, reference)
    years = contrasts @ linear_effect(table, dimension)
    return contrasts + np.outer(years, slope_weights(table, _OTHER[dimension], by_cells=True))


def _each_level(table: LexisTable, dimension: str) -> np.ndarray:
    """A row of weights for each of a dimension's effects."""
    return embed(table, dimension, np.eye(len(table.levels(dimension)))).T


def _with_bias(fit: Identified, weights: np.ndarray, dimension: str, reference: float) -> Estimate:
    """Sums that rest on one reference group. They all share a smooth curve's bias there."""
    found = fit.stacked.map(weights)
    if not (isinstance(fit, Fit) and fit.smoothing and fit.noise):
        return found
    cells = fit.table.indicators @ level_weights(fit.table, dimension, reference)
    bias = fit.errors.misfit.bias(fit.errors.mixed, cells)
    moved = weights.any(axis=1)  # the reference's ratio to itself is exact
    return replace(found, factor=np.column_stack([found.factor, bias * moved]))


def _on_log_scale(data: LexisTable | Identified, errors: str | None) -> Identified:
    fit = as_identified(data, errors)
    if fit.table.outcome.ratio is None:
        raise DataError("Drifts and ratios need rates or counts, not means. Use fit.theta.")
    return fit


def _of_what(table: LexisTable) -> str:
    return " in the odds" * (table.outcome.ratio == "odds")


def _middle(table: LexisTable, dimension: str) -> float:
    age, period = (levels[(len(levels) - 1) // 2] for levels in (table.ages, table.periods))
    levels, middle = table.levels(dimension), period if dimension == "period" else period - age
    return levels[np.abs(levels - middle).argmin()]


def _per_cent(slope: pd.DataFrame) -> pd.DataFrame:
    return 100 * np.expm1(slope)


def by_group(
    fit: Identified, values: Estimate, dimension: str, level: float, units: Callable, **held: float
) -> pd.DataFrame:
    """A value for each group and its interval, turned into `units` by an increasing function.

    A column marks any rows that rest on a group with no events: their own, or one that is `held`.
    """
    index, empty = pd.Index(fit.table.levels(dimension), name=dimension), fit.empty_groups
    frame = units(values.to_frame(index, level).drop(columns="se"))
    marks = index.isin(empty.get(dimension, ()))
    marks |= any(group in empty.get(d, ()) for d, group in held.items())
    return frame.assign(no_events=marks) if marks.any() else frame
