"""Plots along the solution line."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from apc.assumptions.bounds import Bounds
from apc.assumptions.sensitivity import Sensitivity
from apc.core.effects import Effects
from apc.core.fit import as_identified
from apc.core.identified import Identified
from apc.plot.axes import one_panel, three_panels, with_margin, zero_line
from apc.plot.overlay import draw_result, next_look, register, results, set_view, show_legend
from apc.plot.style import COLOURS, GREY, look, plain, sentence
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable

_MARK_LAYER = 4


def solution_line(
    data: LexisTable | Identified,
    *estimates: Effects,
    bounds: Bounds | None = None,
    intervals: bool = True,
    period_slopes: tuple[float, float] | None = None,
    ax: Axes | None = None,
    label: str | None = None,
    color: Any = None,
) -> Axes:
    """Fosse and Winship's 2D-APC graph: every set of slopes that fits the data equally well.

    The period slope runs across, the age slope up the left and the cohort slope up the right.
    Dotted lines mark where each slope is zero. The cohort axis belongs to one line, so it is
    removed when another population's line is drawn on the same axes.

    Parameters
    ----------
    estimates
        Effects to mark at their period and age slopes.
    bounds
        Thicken the stretch that these bounds allow. An end with no limit is an arrowhead.
    intervals
        Draw each estimate's 95% interval for the period slope along the line.
    period_slopes
        The range to show; by default enough for the three zeros and all the marks.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> table = apc.datasets.breast_cancer()
    >>> ax = apc.plot.solution_line(table, apc.intrinsic(table), apc.nakamura(table))
    """
    fit, ax = as_identified(data), one_panel(ax, (6.4, 4.2))
    theta1, theta2 = fit.theta["estimate"]
    allowed = [] if bounds is None else list(bounds.slopes.loc["period", ["minimum", "maximum"]])
    slopes = [estimate.summary() for estimate in estimates]
    if period_slopes is None:
        columns = ["estimate", "lower", "upper"] if intervals else ["estimate"]
        marked = [each.loc["period", columns] for each in slopes]
        period_slopes = with_margin(np.hstack([0, theta1, theta2, allowed, *marked]), 0.2)
    heights = [theta1 - end for end in period_slopes]
    # A mark can lie off the line, if its model has moved θ.
    heights += with_margin([np.mean(heights), *(x.loc["age", "estimate"] for x in slopes)], 0.06)
    set_view(ax.xaxis, period_slopes)
    set_view(ax.yaxis, heights)

    overlaid = bool(results(ax))
    alone = not (overlaid or label) and color is None
    ink = COLOURS[-1] if alone else next_look(ax, color)["color"]
    register(ax, ax.axline((0, theta1), slope=-1, color=ink, lw=1.2), label or "solution line")
    if allowed:
        _draw_stretch(ax, theta1, allowed, COLOURS[5] if alone else ink)
    for estimate, summary in zip(estimates, slopes, strict=True):
        _draw_mark(ax, estimate.name, summary, intervals)
    if overlaid:
        for artist in [*ax.child_axes, *ax.findobj(lambda each: each.get_gid() == "cohort")]:
            artist.remove()
    else:
        _draw_slope_axes(ax, theta1, theta2, fit.table.scale)
    show_legend([ax], always=bool(label or estimates or allowed))
    return ax


def _draw_mark(ax: Axes, name: str, slopes: pd.DataFrame, interval: bool) -> None:
    style = look(sum(line.get_zorder() == _MARK_LAYER for line in ax.lines))
    age, period, _ = slopes["estimate"]
    if interval:
        reach = slopes.loc["period", ["lower", "upper"]].to_numpy()
        ax.plot(reach, age + period - reach, color=style["color"], lw=4, alpha=0.45)
    style |= {"linestyle": "", "label": plain(name), "zorder": _MARK_LAYER}
    ax.plot(period, age, ms=8, mec="white", mew=0.7, **style)


def _draw_stretch(ax: Axes, theta1: float, allowed: list[float], colour: Any) -> None:
    ends, is_open = np.array(ax.get_xlim()), np.isinf(allowed)
    stretch = np.where(is_open, with_margin(ends, -0.05), allowed)  # with room for an arrowhead
    style = {"color": colour, "alpha": 0.6}
    name = "within the bounds"
    ax.plot(stretch, theta1 - stretch, lw=8, solid_capstyle="butt", label=name, **style)
    for start, tip in zip(stretch[is_open], ends[is_open], strict=True):
        head = {"headwidth": 18, "headlength": 18, "width": 8, "lw": 0} | style
        ax.annotate("", (tip, theta1 - tip), (start, theta1 - start), arrowprops=head)


def _draw_slope_axes(ax: Axes, theta1: float, theta2: float, scale: str) -> None:
    low, high = ax.get_ylim()
    ax.axvline(0, color=GREY, ls=":", lw=0.9)
    for height, name in ((0.0, "age"), (theta1 - theta2, "cohort")):
        line = ax.axhline(height, color=GREY, ls=":", lw=0.9, gid=name)
        # The words go to the side that the solution line leaves free.
        side, align = (0.99, "right") if height > (low + high) / 2 else (0.01, "left")
        words = ax.text(side, height, f"{name} slope = 0", transform=line.get_transform(), gid=name)
        words.set(visible=low < height < high, color="#555555", fontsize=8, va="bottom", ha=align)
    ax.set(xlabel=plain(f"Period slope π ({scale} per year)"), ylabel="Age slope α (per year)")
    ax.locator_params(nbins=6)
    shift = theta2 - theta1
    both_ways: Any = (lambda age: age + shift, lambda cohort: cohort - shift)
    ax.secondary_yaxis("right", both_ways).set_ylabel("Cohort slope γ (per year)")


def sensitivity(
    result: Sensitivity,
    slopes: Any = None,
    *,
    bounds: Bounds | None = None,
    ax: Axes | None = None,
    label: str | None = None,
    color: Any = None,
) -> Axes:
    """A quantity against the assumed slope, with its interval and its tipping point.

    `bounds` shades the slopes that they allow, paler with sampling error. A side with no limit runs
    off the panel, where an arrow marks it.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = apc.plot.sensitivity(apc.sensitivity(apc.datasets.party_strength(), "cohort"))
    """
    if bounds is not None and slopes is None:
        marks = [0, *result.tipping_point[["lower", "upper"]], *bounds.slopes.loc[result.assumed]]
        slopes = with_margin(marks, 0.25)
    ax, curve = one_panel(ax), result.to_frame(slopes)
    if bounds is not None:
        _shade_slopes(ax, bounds.slopes.loc[result.assumed], *with_margin(curve.index))
    colour = draw_result(ax, curve, label or result.quantity, color, marker="")["color"]
    zero_line(ax)
    tip = result.tipping_point["estimate"]
    if marked := curve.index.min() <= tip <= curve.index.max():
        name = f"tipping point {tip:.3g}".replace("-", "−")
        ax.plot(tip, 0, "s", ms=7, color=colour, mec="white", label=name)
    show_legend([ax], always=bool(label or marked or bounds))
    ax.set_xlabel(f"Assumed {result.assumed} slope (per year)")
    ax.set_ylabel(sentence(f"{result.quantity}\n({result.scale})"))
    ax.locator_params(nbins=7)
    return ax


def _shade_slopes(ax: Axes, allowed: pd.Series, left: float, right: float) -> None:
    shown = allowed.clip(left, right)
    ax.axvspan(shown["minimum"], shown["maximum"], fc="0.84", zorder=-1, label="within the bounds")
    ax.axvspan(shown["lower"], shown["upper"], fc="0.93", zorder=-2, label="with sampling error")
    ax.set_xlim(left, right)
    arrow = {"arrowstyle": "-|>", "color": COLOURS[-1]}
    for side, tip, start, align in (("lower", 0.0, 0.07, "left"), ("upper", 1.0, 0.93, "right")):
        if np.isinf(allowed[side]):
            words = ax.annotate(
                "no limit", (tip, 0.06), (start, 0.06), ax.transAxes, arrowprops=arrow
            )
            words.set(ha=align, va="center", fontsize=9)


def slope_posteriors(
    draws: pd.DataFrame,
    priors: Mapping[str, Any],
    *,
    axes: Any = None,
    label: str | None = None,
    color: Any = None,
) -> np.ndarray:
    """Each slope's posterior, with its prior where it has one. `SlopePosterior.plot` calls this.

    Returns
    -------
    ndarray of Axes
        The panels of age, period and cohort.

    Examples
    --------
    >>> from scipy import stats
    >>> values = np.random.default_rng(1).normal(size=(500, 3))
    >>> draws = pd.DataFrame(values, columns=["age", "period", "cohort"])
    >>> axes = apc.plot.slope_posteriors(draws, {"age": stats.norm()})
    """
    axes = three_panels(axes)
    for ax, dimension in zip(axes, DIMENSIONS, strict=True):
        values, prior = draws[dimension], priors.get(dimension)
        # Heavy tails are cut, or the body of the posterior would be a single bar.
        body = with_margin(values.quantile([0.05, 0.95]), 0.5)
        counts, edges = np.histogram(values, 30, tuple(values.quantile([0.001, 0.999]).clip(*body)))
        density = counts / len(values) / np.diff(edges)
        colour, top = next_look(ax, color)["color"], density.max()
        set_view(ax.xaxis, with_margin(edges, 0.2))
        set_view(ax.yaxis, [0, 1.2 * top])
        bars = ax.stairs(density, edges, fill=True, color=colour, alpha=0.45)
        register(ax, bars, label or "posterior")
        if prior is not None:
            # Reach the prior's body too, if other priors have pulled the posterior away from it.
            shown = with_margin([*edges, np.clip(values.median(), *prior.ppf([0.25, 0.75]))], 0.2)
            quantiles = prior.ppf(np.linspace(0.01, 0.99, 99)).clip(*shown)
            grid = np.union1d(np.linspace(*shown, 400), quantiles)
            height = np.exp(prior.logpdf(grid))
            name = "prior" if bars.get_label() == "posterior" else f"prior, {bars.get_label()}"
            ax.plot(grid, height, "--", color=colour, label=name)
            set_view(ax.xaxis, shown)
            set_view(ax.yaxis, [1.2 * min(height.max(), 4 * top)])
        ax.set(xlabel=f"{dimension.capitalize()} slope (per year)", yticks=[])
        ax.locator_params(axis="x", nbins=3)
    axes[0].set_ylabel("Density")
    show_legend(axes, always=True)
    return axes
