"""Plots that describe cohorts with no assumption about the slope."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from apc.applied.trends.interaction import Interaction
from apc.applied.trends.life_cycles import Careers, fluctuations, life_cycle, social_change
from apc.core.fit import as_identified
from apc.core.groups import level_weights
from apc.core.identified import Identified
from apc.plot.axes import label_groups, log_scale, one_panel, three_panels
from apc.plot.overlay import draw_curves, draw_result, show_legend
from apc.plot.style import sentence
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable


def interaction(
    result: Interaction, *, axes: Any = None, label: str | None = None, color: Any = None
) -> np.ndarray:
    """APC-I's main effects of age and period, and each cohort's deviation from them.

    Returns
    -------
    ndarray of Axes
        The three panels.

    Examples
    --------
    >>> axes = apc.plot.interaction(apc.interaction(apc.datasets.party_strength()))
    """
    axes, table = three_panels(axes), result.table
    frames = [result.main_effects("age"), result.main_effects("period"), result.deviations]
    draw_curves(axes, table, frames, "Main effect", label or table.label, color)
    axes[-1].set_ylabel("Deviation")
    show_legend(axes, always=label is not None)
    return axes


def life_cycles(
    data: LexisTable | Identified, *, axes: Any = None, label: str | None = None, color: Any = None
) -> np.ndarray:
    """The life-cycle curve, the fluctuations and the social-change curve, on the outcome's scale.

    Returns
    -------
    ndarray of Axes
        The three panels.

    Examples
    --------
    >>> axes = apc.plot.life_cycles(apc.datasets.party_strength())
    """
    fit, axes = as_identified(data), three_panels(axes, sharey=True)
    curves = life_cycle(fit), fluctuations(fit), social_change(fit)
    titles = "Life cycle", "Fluctuations", "Social change"
    for ax, dimension, curve, title in zip(axes, DIMENSIONS, curves, titles, strict=True):
        label_groups(ax, fit.table, dimension, ticks=4 if dimension == "cohort" else 3)
        draw_result(ax, curve.to_frame(), label or fit.table.label, color)
        ax.set_title(title)
        if fit.table.outcome.logarithmic:
            log_scale(ax)
    axes[0].set_ylabel(sentence(fit.table.label))
    show_legend(axes, always=label is not None)
    return axes


def careers(
    result: Careers, cohorts: Sequence[float] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Every cohort's career in grey, and a few in colour with their intervals.

    By default those are about five evenly spaced cohorts.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = apc.plot.careers(apc.cohort_careers(apc.datasets.party_strength()), [1920, 1950])
    """
    if not isinstance(result, Careers) or result.table is None:
        raise TypeError("This draws the result of apc.cohort_careers.")
    table, frame = result.table, result.to_frame()
    if cohorts is None:
        stride = -(-len(table.cohorts) // 6)
        cohorts = table.cohorts[stride - 1 : -1 : stride].tolist()
    for cohort in cohorts:
        level_weights(table, "cohort", cohort)  # refuses one that the table lacks
    ax = one_panel(ax)
    for cohort in table.cohorts:
        ax.plot(frame.loc[cohort, "estimate"], color="#CCCCCC", lw=0.7, zorder=0)
    for cohort in cohorts:
        draw_result(ax, frame.loc[cohort], f"born {table.group_label('cohort', cohort)}")
    label_groups(ax, table, "age")
    if table.outcome.logarithmic:
        log_scale(ax)
    ax.set_ylabel(sentence(table.label))
    show_legend([ax], always=len(cohorts) > 0)
    return ax
