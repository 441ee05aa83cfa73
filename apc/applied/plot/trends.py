"""Plots of drifts, rate ratios and forecasts."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from apc.applied.forecasting.projection import Forecast
from apc.applied.results import as_result, heading
from apc.applied.trends.drifts import Summary
from apc.applied.trends.standardised import Weights
from apc.core.layout import level_weights
from apc.errors import DataError
from apc.plot.overlay import draw_result, next_look, register, results, show_legend
from apc.plot.style import label_groups, label_years, name_levels, one_panel, sentence, zero_line
from apc.plot.tables import plain_log_ticks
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
    name = label or (frame.about.table.label if frame.about.table else heading(frame))
    if frame.index.name is None:  # a single value, placed beside any others
        frame = frame.set_axis([len(results(ax))])
        used = draw_result(ax, frame, name, color, band=False, linestyle="none", markersize=5)
        ax.vlines(frame.index, frame["lower"], frame["upper"], color=used["color"])
        ax.set(xticks=[], xlim=(-1, len(results(ax))))
        _mark_no_change(ax, frame)
    else:
        if frame.about.table and not frame.about.forecast_from:
            label_groups(ax, frame.about.table, frame.index.name, ticks=6)
        else:
            label_curves(ax, [frame], most=6)
        draw_curve(ax, frame, name, **next_look(ax, color))
    if frame.about.no_change == 1:
        ax.set_yscale("log")
        plain_log_ticks(ax.yaxis)
    ax.set_ylabel(sentence(heading(frame).replace(", ", ",\n", 1)))
    show_legend([ax], always=label is not None)
    return ax


def label_curves(ax: Axes, curves: list[Result], most: int) -> None:
    """Ticks that name a few of the curves' groups, and among them a forecast's last period."""
    dimension = curves[0].index.name
    names = {
        level: curve.about.table.group_label(dimension, level)
        for curve in curves
        if curve.about.table
        for level in curve.index
    }
    label_years(ax, dimension, most)
    is_forecast = any(curve.about.forecast_from for curve in curves)
    name_levels(ax.xaxis, dict(sorted(names.items())), most, to_last=is_forecast)


def draw_curve(ax: Axes, frame: Result, label: str, **style: Any) -> None:
    """Estimates or bounds, with their interval. The periods of a forecast are shaded grey."""
    if np.isinf(frame.filter(["minimum", "maximum"])).any(axis=None):
        raise DataError("Bounds with an open side are drawn one at a time, by bounds.plot().")
    draw_result(ax, frame, label, **style)
    _mark_no_change(ax, frame)
    if (start := frame.about.forecast_from) is not None:
        past = frame.index[frame.index < start]
        edge = (past[-1] + start) / 2 if len(past) else start
        ax.axvspan(edge, frame.index[-1], color="0.93", linewidth=0, zorder=-1)


def _mark_no_change(ax: Axes, frame: Result) -> None:
    if (level := frame.about.no_change) is not None:
        zero_line(ax, level)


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
    if totals:
        counts = table.kind == "counts"
        series = {"forecast": result.totals(ages=ages, past=counts, per=per)}
        title = str(series["forecast"].columns.name)
    elif standard is not None:
        series = {"forecast": result.standardised(standard, ages=ages, past=True)}
        title = f"{table.label},\n{series['forecast'].columns.name}"
    else:
        series, title = _by_age(result, ages), table.label
    by_age = not totals and standard is None

    ax = one_panel(ax)
    for name, frame in series.items():
        if label is not None:
            name = f"{label}, {name}" if by_age else label
        _draw_series(ax, frame, result.periods[0], name, color)
    if table.outcome.logarithmic and by_age:
        ax.set_yscale("log")
        plain_log_ticks(ax.yaxis)
    label_years(ax, "period")
    names = {x: table.group_label("period", x) for x in np.r_[table.periods, result.periods]}
    name_levels(ax.xaxis, names, 6, to_last=True)
    ax.set_ylabel(sentence(title))
    show_legend([ax], always=by_age or label is not None)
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


def _draw_series(ax: Axes, frame: pd.DataFrame, start: float, name: str, color: Any) -> None:
    """The past as a solid line and the future as a dashed one, each with its intervals."""
    past, future = frame[frame.index < start], frame[frame.index >= start]
    style: dict[str, Any] = {"markersize": 4 if len(frame) <= 20 else 2.5, "linewidth": 1.2}
    style |= next_look(ax, color) | {"linestyle": "-"}
    register(ax, ax.plot(past["estimate"], **style)[0], name)
    joined = frame["estimate"].iloc[max(len(past) - 1, 0) :]
    dashed: dict[str, Any] = {
        "linestyle": "--",
        "mfc": "white",
        "markevery": slice(-len(future), None),
    }
    ax.plot(joined, **style | dashed)
    shade: dict[str, Any] = {"color": style["color"], "alpha": 0.25}
    ax.vlines(past.index, past["lower"], past["upper"], lw=1, **shade)
    if len(future) > 4:
        ax.fill_between(future.index, future["lower"], future["upper"], lw=0, **shade)
    else:
        ax.vlines(future.index, future["lower"], future["upper"], lw=5, **shade)
