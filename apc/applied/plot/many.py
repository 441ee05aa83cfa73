"""Many populations in one figure: small multiples, and a forest plot."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from apc.applied.plot.trends import draw_curve
from apc.applied.results import (
    along,
    as_result,
    described,
    is_curve,
    is_point,
    odd_windows,
    shared_heading,
)
from apc.applied.trends.many import arrange, key_label
from apc.core.identified import Identified
from apc.errors import DataError, choose
from apc.plot.axes import label_groups, log_scale, one_panel, with_margin
from apc.plot.overlay import show_legend
from apc.plot.style import GREY, look, plain, sentence
from apc.tables.axes import DIMENSIONS
from apc.tables.result import Result

MOST_PANELS, MOST_ROWS = 48, 120


def panels(
    results: Mapping[Any, Any],
    dimension: str | None = None,
    *,
    columns: int | None = None,
    sharey: bool = True,
    log: bool | None = None,
) -> np.ndarray:
    """Small multiples: a panel for each population's curve, with its 95% interval.

    With keys such as ``(registry, sex)``, whose last part takes at most four values, each registry
    has a panel and each sex a colour. A figure holds at most 48 panels. A population whose
    ages or years are not those of the rest is labelled with its own.

    Parameters
    ----------
    results
        Curves by age, period or cohort: drifts, ratios, margins or standardised rates.
    dimension
        Which of the three to draw of effects, bounds, or the nonlinear parts of fits.
    columns, sharey
        The panels in a row, and whether they have one vertical scale.
    log
        By default the scale is logarithmic for ratios, and for positive values that differ
        twentyfold.

    Returns
    -------
    ndarray of Axes
        One for each panel.

    Examples
    --------
    >>> tables = {sex: apc.datasets.liver_cancer("Osaka", sex) for sex in ("female", "male")}
    >>> axes = apc.plot.panels(apc.for_each(tables, apc.standardised))
    """
    groups, series, scope = _arranged(results, MOST_PANELS, "panels")
    curves = {key: _curve(result, dimension) for key, result in results.items()}
    columns = columns or (len(groups) if len(groups) < 4 else 2 if len(groups) == 4 else 4)
    rows, width = math.ceil(len(groups) / columns), 7.2 / columns
    figure = plt.figure(figsize=(7.2, 0.9 + rows * min(2.4, 0.75 * width)), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=sharey).ravel()
    axes, longest = grid[: len(groups)], max(curves.values(), key=len)
    for ax in grid[len(groups) :]:
        ax.remove()
    everything = pd.concat(curves.values())
    if log is None:
        values = everything.filter(["estimate", "minimum"]).stack()
        spread = 0 < 20 * values.min() < values.max()
        log = spread if longest.about.no_change is None else longest.about.no_change == 1
    for ax, (title, members) in zip(axes, groups.items(), strict=True):
        for name, key in members.items():
            draw_curve(ax, curves[key], name, **look(series.index(name)) | {"marker": ""})
        lines = textwrap.fill(title, int(13 * width), replace_whitespace=False)
        ax.set_title(plain(lines), fontsize=9, loc="left")
        ax.tick_params(labelsize=8, labelbottom=ax in axes[-columns:])
        if log:
            log_scale(ax, sparse=columns > 2)
    # The panels share their ticks, which can name groups only if one curve has them all.
    table = longest.about.table if len(longest) == everything.index.nunique() else None
    label_groups(axes[0], table, longest.index.name, 5, longest.index)
    figure.supxlabel(axes[0].get_xlabel() + scope, fontsize=10)
    axes[0].set_xlabel("")
    title = textwrap.fill(shared_heading(curves.values()), int(11 * figure.get_figheight()))
    figure.supylabel(sentence(title), fontsize=10, multialignment="center")
    show_legend(axes, always=any(series), side="upper")
    return axes


def forest(results: Mapping[Any, Any], *, sort: bool = False, ax: Axes | None = None) -> Axes:
    """One estimate for each population or assumption, with its 95% interval.

    Keys are arranged and labelled as in `panels`, with a row for a panel, and there may be 120
    rows. Bounds are a thick bar, and an arrow marks a side with no limit.

    Parameters
    ----------
    results
        Single values: net drifts, contrasts, tipping points, or one row of any table.
    sort
        Put the largest at the top.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> tables = {sex: apc.datasets.liver_cancer("Osaka", sex) for sex in ("female", "male")}
    >>> ax = apc.plot.forest(apc.for_each(tables, apc.net_drift))
    """
    groups, series, scope = _arranged(results, MOST_ROWS, "rows")
    frames = {key: as_result(result) for key, result in results.items()}
    if faulty := [key for key, frame in frames.items() if not is_point(frame)]:
        raise DataError(
            f"A forest plot takes one estimate and its interval from each result, and "
            f"{key_label(faulty[0])} is not one. Pick a row, or draw curves with apc.plot.panels."
        )
    ends = ["estimate", "minimum", "maximum", "lower", "upper"]
    values = {key: x.reindex(columns=ends).iloc[0].astype(float) for key, x in frames.items()}
    edges = with_margin(list(values.values()), 0.1)  # at which an open side is cut
    shown, order = {key: row.clip(*edges) for key, row in values.items()}, list(groups)
    if sort:
        order.sort(key=lambda name: -np.nanmean([shown[key][:3] for key in groups[name].values()]))
    ax = one_panel(ax, (6.4, 1.1 + len(groups) * (0.16 + 0.07 * len(series))))
    for row, title in enumerate(order):
        if row % 2 == 0:
            ax.axhspan(row - 0.5, row + 0.5, color="0.96", zorder=-1, linewidth=0)
        for name, key in groups[title].items():
            position = series.index(name)
            height, style = row + (position + 0.5) / len(series) * 0.7 - 0.35, look(position)
            (estimate, minimum, maximum, lower, upper), colour = shown[key], style["color"]
            ax.plot([lower, upper], [height] * 2, color=colour, linewidth=1.2)
            bar = ax.plot([minimum, maximum], [height] * 2, "|-", color=colour, lw=5, ms=9)[0]
            bar.set(markeredgewidth=1.5, solid_capstyle="butt")
            ax.plot(estimate, height, style["marker"], color=colour, ms=4.5, label=plain(name))
            for side, end, arrow in (("lower", lower, "<"), ("upper", upper, ">")):
                if np.isinf(values[key][side]):
                    ax.plot(end, height, arrow, color=colour, markersize=9)
    no_change = next(iter(frames.values())).about.no_change
    if no_change is not None:
        ax.axvline(no_change, color=GREY, linewidth=0.8, zorder=0)
    ax.set_yticks(range(len(order)), map(plain, order))
    ax.set(ylim=(len(order) - 0.5, -0.5), xlabel=sentence(shared_heading(frames.values())) + scope)
    ax.tick_params(left=False)
    ax.spines["left"].set_visible(False)
    show_legend([ax], always=any(series), side="upper")
    return ax


def _arranged(results: Mapping[Any, Any], most: int, what: str) -> tuple[dict, list[str], str]:
    """As `arrange`, with any unusual window in its panel's name, and a line on the usual one."""
    (groups, series), (usual, odd) = arrange(results), odd_windows(results)
    if len(groups) > most:
        raise DataError(f"{len(groups)} {what} are past the limit of {most}. Draw fewer.")
    marked = {}
    for title, members in groups.items():
        own = [f"{name} {odd[key]}" for name, key in members.items() if key in odd]
        if own and len({odd.get(key) for key in members.values()}) == 1:  # it is true of them all
            own = [odd[next(iter(members.values()))]]
        marked[f"{title}\n({'; '.join(own)})" if own else title] = members
    return marked, series, f"\n({usual} unless stated)" if odd else ""


def _curve(result: Any, dimension: str | None) -> Result:
    frame = as_result(result)
    if isinstance(result, Identified):
        frame = described(result.nonlinear, result, f"Nonlinear part, {result.table.scale}")
    if "dimension" in frame:
        frame = along(frame, choose(str(dimension), DIMENSIONS, "dimension"))
        frame.columns.name = frame.about.table and f"Effect, {frame.about.table.scale}"
    if not is_curve(frame):
        raise DataError(
            "Panels take curves by age, period or cohort, with finite intervals. Give a forecast's "
            "standardised(past=True) or totals(past=True), and single values to apc.plot.forest."
        )
    return frame
