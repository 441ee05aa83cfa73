"""Plots of effects, their bounds, and candidate curves."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from apc.assumptions.bounds import Bounds
from apc.core.effects import Effects
from apc.core.fit import as_identified
from apc.core.groups import Held
from apc.core.identified import Identified
from apc.errors import IdentificationError
from apc.plot.axes import label_groups, one_panel, three_panels, with_margin, zero_line
from apc.plot.overlay import draw_curves, draw_result, results, set_view, show_legend
from apc.plot.style import GREY, plain, sentence
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable


def effects(
    *estimates: Effects,
    axes: Any = None,
    intervals: bool = True,
    sharey: bool = False,
    label: str | None = None,
    color: Any = None,
) -> np.ndarray:
    """Age, period and cohort effects in three panels, with any number of estimates overlaid.

    Parameters
    ----------
    estimates
        Their names make the legend; change one with `Effects.named`.
    intervals
        Shade 95% intervals, where an estimate has them.
    sharey
        Put the panels on one vertical scale.
    label, color
        The first estimate's name in the legend, and its colour.

    Returns
    -------
    ndarray of Axes
        The panels of age, period and cohort.

    Examples
    --------
    >>> table = apc.datasets.breast_cancer()
    >>> axes = apc.plot.effects(apc.intrinsic(table), apc.lasso_pca(table))
    """
    if not estimates or not all(isinstance(estimate, Effects) for estimate in estimates):
        raise IdentificationError(
            "Only Effects can be drawn. Assume a slope first, as in fit.effects(period=0.0)."
        )
    axes = three_panels(axes, sharey=sharey)
    always = label is not None
    for estimate in estimates:
        frame = estimate.to_frame().drop(columns=[] if intervals else ["lower", "upper"])
        draw_curves(axes, estimate.table, _split(frame), "Effect", label or estimate.name, color)
        label = color = None  # they are the first estimate's
    show_legend(axes, always)
    return axes


def nonlinear(
    data: LexisTable | Identified,
    *,
    axes: Any = None,
    sharey: bool = False,
    label: str | None = None,
    color: Any = None,
) -> np.ndarray:
    """The three curves' departures from their straight lines, which need no assumption.

    Returns
    -------
    ndarray of Axes
        The panels of age, period and cohort.

    Examples
    --------
    >>> table = apc.datasets.breast_cancer()
    >>> axes = apc.plot.nonlinear(table, label="ages 20–84")
    >>> axes = apc.plot.nonlinear(table.select(ages=(30, 84)), axes=axes, label="ages 30–84")
    """
    fit, axes = as_identified(data), three_panels(axes, sharey=sharey)
    name = label or fit.table.label
    draw_curves(axes, fit.table, _split(fit.nonlinear), "Nonlinear part", name, color)
    show_legend(axes, always=label is not None)
    return axes


def bounds(
    result: Bounds, *, axes: Any = None, label: str | None = None, color: Any = None
) -> np.ndarray:
    """The range of each effect, dark as estimated and pale with sampling error.

    The curves at the two ends of the range are drawn as lines. A side with no limit runs off the
    panel, where arrowheads mark it.

    Returns
    -------
    ndarray of Axes
        The panels of age, period and cohort.

    Examples
    --------
    >>> table = apc.datasets.breast_cancer()
    >>> axes = apc.plot.bounds(apc.bounds(table, apc.slope_range("period", -0.02, 0)))
    """
    axes, curves = three_panels(axes), _split(result.to_frame())
    is_first = not results(axes[0])
    shown = [_bring_into_view(ax, rows) for ax, rows in zip(axes, curves, strict=True)]
    colour = draw_curves(axes, result.table, shown, "Effect", label or "bounds", color)
    for end, dashes in (("minimum", "--"), ("maximum", "-.")):
        if np.isfinite(result.slopes.loc["age", end]):
            edge = result.effects("age", end)
            name = edge.name if is_first else None  # one key serves every result
            for ax, dimension in zip(axes, DIMENSIONS, strict=True):
                ax.plot(edge[dimension], dashes, color=colour, lw=1.3, label=name)
    for ax, rows in zip(axes, curves, strict=True):
        _mark_open_sides(ax, rows, colour)
    show_legend(axes, always=True)
    return axes


def _bring_into_view(ax: Axes, rows: pd.DataFrame) -> pd.DataFrame:
    """Set the view to the finite limits, with room for any open side, and return rows to draw."""
    limits = rows[["minimum", "maximum", "lower", "upper"]]
    share = 0.4 if np.isinf(limits).any(axis=None) else 0.05
    set_view(ax.yaxis, with_margin(np.append(limits, 0), share))
    # Matplotlib leaves out an infinite edge, so it is put far outside the view.
    return rows.assign(**limits.clip(*with_margin(ax.get_ylim(), 100)))


def _mark_open_sides(ax: Axes, rows: pd.DataFrame, colour: Any) -> None:
    style = {"color": colour, "ms": 4, "transform": ax.get_xaxis_transform(), "label": "no limit"}
    for side, height, arrow in (("lower", 0.02, "v"), ("upper", 0.98, "^")):
        levels = rows.index[np.isinf(rows[side])][:: 1 + len(rows) // 20]
        if len(levels):
            ax.plot(levels, np.full(len(levels), height), arrow, **style)


def candidates(
    data: LexisTable | Identified,
    slopes: Sequence[float],
    dimension: str = "age",
    *,
    degree: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One dimension's curve under several slopes, for someone to choose among (Fosse's Figure 8.7).

    Pass the chosen slope and a 95% range to `apc.priors.elicited`. `degree` smooths the curves.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = apc.plot.candidates(apc.datasets.party_strength(), [0, 0.005, 0.01])
    """
    fit, ax = as_identified(data), one_panel(ax)
    shades = plt.get_cmap("viridis")(np.linspace(0, 0.8, len(slopes)))
    for slope, shade in zip(sorted(slopes), shades, strict=True):
        curve = fit.curve(dimension, slope, degree)
        ax.plot(curve, color=shade, marker="o", markersize=3)
        end, text = (curve.index[-1], curve.iloc[-1]), f"{round(slope, 12):g}".replace("-", "−")
        ax.annotate(text, end, (6, 0), textcoords="offset points", va="center", fontsize=9)
    zero_line(ax)
    label_groups(ax, fit.table, dimension)
    ax.set_ylabel(plain(f"Effect ({fit.table.scale})"))
    ax.annotate("Slope\nper year", end, (6, 9), textcoords="offset points", fontsize=9, color=GREY)
    ax.margins(y=0.15)
    ax.set_xlim(right=curve.index[-1] + 0.12 * np.ptp(curve.index))
    return ax


def predicted(
    result: Any,
    dimension: str,
    *,
    at: Held = None,
    ax: Axes | None = None,
    label: str | None = None,
    color: Any = None,
) -> Axes:
    """One dimension's predicted probabilities, rates or scores. See `Effects.predicted`.

    The result is `Effects`, `Bounds` or a posterior with slope priors. Bounds are dark as
    estimated and pale with sampling error, and must be closed on both sides.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> fit = apc.fit(apc.datasets.party_strength())
    >>> ax = apc.plot.predicted(fit.effects(period=0.0), "cohort")
    >>> ax = apc.plot.predicted(apc.bounds(fit, apc.slope_range("age", 0, 0.01)), "cohort", ax=ax)
    """
    if isinstance(result, LexisTable | Identified):
        raise IdentificationError(
            "Predictions need an assumption, as in fit.effects(period=0.0). For the curves that "
            "need none, use apc.plot.life_cycles."
        )
    if isinstance(result, Bounds) and np.isinf(result.slopes).any(axis=None):
        raise IdentificationError("These bounds have no limit on one side. Use bounds.plot().")
    frame, ax = result.predicted(dimension, at=at), one_panel(ax)
    name = "bounds" if isinstance(result, Bounds) else result.name
    label_groups(ax, result.table, dimension)
    draw_result(ax, frame, label or name, color)
    ax.set_ylabel(sentence(f"predicted {result.table.label}"))
    show_legend([ax], always=label is not None)
    return ax


def _split(frame: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows of age, of period and of cohort, each by level."""
    return [frame[frame["dimension"] == each].set_index("level") for each in DIMENSIONS]
