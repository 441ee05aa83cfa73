"""Plots of drifts, rate ratios and forecasts."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from apc.applied.forecasting.projection import Forecast
from apc.applied.results import as_result, heading
from apc.applied.trends.drifts import Summary
from apc.applied.trends.standardised import Weights
from apc.core.groups import level_weights
from apc.errors import DataError
from apc.plot.axes import label_groups, log_scale, one_panel, zero_line
from apc.plot.overlay import draw_interval, draw_result, results, show_legend
from apc.plot.style import sentence
from apc.tables.result import Result


def summary(
    result: Summary | pd.DataFrame,
    *,
    ax: Axes | None = None,
    label: str | None = None,
    color: Any = None,
) -> Axes:
    """Drifts, ratios, a margin, standardised rates or any such curve, with its 95% intervals.

    Draw several on one `ax` to compare them; `label` names each in the legend.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = apc.plot.summary(apc.local_drifts(apc.datasets.prostate_cancer()))
    >>> ax = apc.plot.summary(apc.datasets.party_strength().margin("cohort"))
    """
    ax, frame = one_panel(ax), as_result(result)
    if np.isinf(frame.filter(["minimum", "maximum"])).any(axis=None):
        raise DataError("Bounds with an open side are drawn one at a time, by bounds.plot().")
    name = label or (frame.about.table.label if frame.about.table else heading(frame))
    if frame.index.name is None:  # a single value, placed beside any others
        draw_curve(ax, frame.set_axis([len(results(ax))]), name, color, linestyle="", markersize=5)
        ax.set(xticks=[], xlim=(-1, len(results(ax))))
    else:
        label_groups(ax, frame.about.table, frame.index.name, 6, frame.index)
        draw_curve(ax, frame, name, color)
    if frame.about.no_change == 1:
        log_scale(ax)
    ax.set_ylabel(sentence(heading(frame).replace(", ", ",\n", 1)))
    show_legend([ax], always=label is not None)
    return ax


def draw_curve(ax: Axes, frame: Result, label: str, color: Any, **style: Any) -> None:
    """Estimates or bounds, with their interval. The periods of a forecast are shaded grey."""
    draw_result(ax, frame, label, color, **style)
    if frame.about.no_change is not None:
        zero_line(ax, frame.about.no_change)
    if (start := frame.about.forecast_from) is not None:
        past = frame.index[frame.index < start]
        edge = (past[-1] + start) / 2 if len(past) else start
        ax.axvspan(edge, frame.index[-1], color="0.93", linewidth=0, zorder=-1)


def forecast(
    result: Forecast,
    ages: Any = None,
    *,
    totals: bool = False,
    per: float | None = None,
    standard: Weights | None = None,
    ax: Axes | None = None,
    label: str | None = None,
    color: Any = None,
) -> Axes:
    """The recorded past, and the forecast with its 95% intervals.

    Parameters
    ----------
    ages
        The age groups to draw; by default four spaced ones. With `totals` or `standard`, the
        first and last age to include; by default all.
    totals, standard
        Draw `Forecast.totals`, or `Forecast.standardised` with this standard.
    per
        For the totals of a table of rates, the exposure that they are per, such as 100,000.
    label, color
        For telling apart several forecasts on one `ax`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> future = apc.forecast(apc.datasets.testis_cancer())
    >>> ax = apc.plot.forecast(future, ages=[20, 40])
    >>> ax = apc.plot.forecast(future, standard="who")
    """
    table = result.table
    if totals and standard is not None:
        raise ValueError("Choose either totals=True or a standard.")
    if per is not None and not totals:
        raise ValueError("per= turns rates into totals, so it goes with totals=True.")
    ax, start = one_panel(ax), result.periods[0]
    if totals:
        frame = result.totals(ages=ages, past=table.kind == "counts", per=per)
        _draw_future(ax, frame, start, label or "forecast", color)
        title = frame.columns.name
    elif standard is not None:
        frame = result.standardised(standard, ages=ages, past=True)
        _draw_future(ax, frame, start, label or "forecast", color)
        title = f"{table.label},\n{frame.columns.name}"
    else:
        for name, frame in _by_age(result, ages).items():
            _draw_future(ax, frame, start, f"{label}, {name}" if label else name, color)
        title = table.label
        if table.outcome.logarithmic:
            log_scale(ax)
    label_groups(ax, table, "period", 6, frame.index)
    ax.set_ylabel(sentence(title))
    show_legend([ax], always=label is not None or (standard is None and not totals))
    return ax


def _by_age(result: Forecast, ages: Any) -> dict[str, pd.DataFrame]:
    table, future, series = result.table, result.to_frame().set_index("period"), {}
    if ages is None:
        ages = np.unique(np.quantile(table.ages, np.linspace(0, 1, 4), method="nearest"))
    for age in np.atleast_1d(ages).tolist():
        level_weights(table, "age", age)  # names the cause if there is no such group
        past = table.observed[age]
        past = past.where(past > 0) if table.outcome.logarithmic else past
        parts = [past.to_frame("estimate"), future[future["age"] == age]]
        series[f"age {table.group_label('age', age)}"] = pd.concat(parts)
    return series


def _draw_future(ax: Axes, frame: pd.DataFrame, start: float, name: str, color: Any) -> None:
    """The past as a solid line, and the future as a dashed one in a band that opens from it."""
    past, size = frame[frame.index < start], 4 if len(frame) <= 20 else 2.5
    style = draw_result(ax, past, name, color, linestyle="-", markersize=size)
    joined = frame.iloc[max(len(past) - 1, 0) :].dropna(subset="estimate")
    style |= {"linestyle": "--", "mfc": "white", "markevery": joined.index >= start}
    ax.plot(joined["estimate"], **style)
    exact = dict.fromkeys(["lower", "upper"], joined["estimate"])  # a record with no interval
    draw_interval(ax, joined.fillna(exact), style["color"])
