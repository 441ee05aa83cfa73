"""Plots of the data in a Lexis table."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib import colors, ticker
from matplotlib.axes import Axes

from apc.core.fit import Fit, as_table
from apc.plot.axes import label_groups, label_years, log_scale, name_levels, one_panel
from apc.plot.style import AXIS_LABELS, sentence
from apc.tables.lexis import LexisTable

_CROWDED, _FEW_LINES = 200, 6


def heatmap(
    table: LexisTable | Fit,
    values: pd.Series | None = None,
    *,
    label: str | None = None,
    diverging: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The table as coloured cells, with the numbers written in where they fit.

    Age runs down and period across, so a cohort moves down and to the right.

    Parameters
    ----------
    values, label
        Something else to show, indexed by age and period, such as ``fit.residuals``.
    diverging
        Centre the colours on zero.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = apc.plot.heatmap(apc.datasets.breast_cancer())
    """
    table = as_table(table)
    grid = _full_grid(table, values)
    ax = one_panel(ax, (6.4, min(5.5, 1.5 + 0.26 * len(grid))))
    logarithmic = values is None and not diverging and _is_logarithmic(table)
    norm = colors.CenteredNorm() if diverging else colors.Normalize()
    if logarithmic:
        norm = colors.LogNorm(vmin=grid[grid > 0].min(axis=None))
    shown = grid.clip(lower=norm.vmin)  # a zero takes the lowest colour of a logarithmic scale
    image = ax.imshow(shown, "RdBu_r" if diverging else "viridis", norm, aspect="auto")
    _write_cells(ax, grid, image.to_rgba(shown.to_numpy()))
    across = min(8, _fit_across(ax, table.group_label("period", grid.columns[-1])))
    for axis, levels, most in ((ax.yaxis, grid.index, 20), (ax.xaxis, grid.columns, across)):
        # Counted from the last group, so that an open one is named.
        places = np.arange(len(levels))[:: -math.ceil(len(levels) / most)][::-1]
        names = [table.group_label(levels.name, level) for level in levels[places]]
        axis.set_ticks(places, names, fontsize=8.5)
    ax.set(xlabel=AXIS_LABELS["period"], ylabel=AXIS_LABELS["age"])
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, label=sentence(label or _name(table, values)))
    if logarithmic:
        log_scale(bar.ax)
    return ax


def surface(
    table: LexisTable | Fit,
    values: pd.Series | None = None,
    *,
    label: str | None = None,
    ax: Any = None,
) -> Any:
    """The table, or other values by age and period, as a surface on three-dimensional axes.

    Returns
    -------
    Axes3D
        The axes that were drawn on.

    Examples
    --------
    >>> ax = apc.plot.surface(apc.datasets.breast_cancer())
    """
    table = as_table(table)
    grid = _full_grid(table, values)
    if ax is None:
        ax = plt.figure(figsize=(6.4, 4.6), layout="constrained").add_subplot(projection="3d")
    period, age = np.meshgrid(grid.columns, grid.index)
    ax.plot_surface(period, age, grid.to_numpy(), cmap="viridis", edgecolor="white", linewidth=0.3)
    label_years(ax, "period", ticks=4)
    ax.set(ylabel=AXIS_LABELS["age"], zlabel=sentence(label or _name(table, values)))
    ax.view_init(elev=24, azim=-50)
    ax.set_box_aspect((1.1, 1.3, 0.8), zoom=0.9)
    return ax


def rates(
    table: LexisTable | Fit,
    by: str = "age",
    lines: str | None = None,
    *,
    pool: int | None = None,
    key: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The observed values against one dimension, with a line for each level of another.

    Parameters
    ----------
    by
        The horizontal axis: ``"age"``, ``"period"`` or ``"cohort"``.
    lines
        What a line holds fixed; by default period if `by` is age, and otherwise age.
    pool
        How many neighbouring groups make one line, weighted by their exposure or respondents. By
        default a table of more than 200 cells is pooled into about six lines.
    key
        Draw the colour bar that names the lines.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = apc.plot.rates(apc.datasets.breast_cancer(), by="age", lines="cohort")
    """
    table = as_table(table)
    lines = lines or ("period" if by == "age" else "age")
    if lines == by:
        raise ValueError(f"by= and lines= must be different dimensions, not both {by!r}.")
    levels, crowded = table.levels(lines), len(table.cells) > _CROWDED
    if pool is None:
        pool = math.ceil(len(levels) / _FEW_LINES) if crowded else 1
    if not (isinstance(pool, int) and pool >= 1):
        raise ValueError(f"pool= must be a whole number of groups, not {pool!r}.")
    bands = [levels[first : first + pool] for first in range(0, len(levels), pool)]
    ax = one_panel(ax)
    label_groups(ax, table, by, ticks=4)
    palette = colors.ListedColormap(plt.get_cmap("viridis")(np.linspace(0, 0.9, 256)))
    scale = plt.cm.ScalarMappable(colors.Normalize(bands[0][0], bands[-1][0]), palette)
    style: dict[str, Any] = {"marker": "o", "markersize": 1.5 if crowded else 3, "linewidth": 1.2}
    for band in bands:
        ax.plot(_pooled(table, by, lines, band), color=scale.to_rgba(band[0]), **style)
    if _is_logarithmic(table):
        log_scale(ax, nonpositive="mask")
    ax.set_ylabel(sentence(table.label))
    if key:
        ticks = ticker.MaxNLocator(6, integer=True, steps=[1, 2, 5, 10])
        bar = ax.figure.colorbar(scale, ax=ax, label=AXIS_LABELS[lines], aspect=30, ticks=ticks)
        name_levels(bar.ax.yaxis, {band[0]: _band_name(table, lines, band) for band in bands}, 7)
    return ax


def _pooled(table: LexisTable, by: str, lines: str, band: np.ndarray) -> pd.Series:
    """One line's values, by its place on the horizontal axis."""
    # Cells are pooled at one age or one period, since a cohort has only some of a band's cells.
    along = by if by != "cohort" else "period" if lines == "age" else "age"
    weight = pd.Series(table.cells.weight * np.isin(table.cell_levels(lines), band), table.index)
    levels = pd.Series(table.levels(along))
    if len(band) > 1:  # the two triangles of a group make one point, or the line would zigzag
        levels = levels.groupby(table.starts(along)).transform("mean")
    points = levels.to_numpy()[table.positions(along)]
    if by == "cohort":
        points = points - band.mean() if lines == "age" else band.mean() - points
    curve = (weight * table.observed).groupby(points).sum() / weight.groupby(points).sum()
    return curve.dropna() if table.sawteeth or not table.regular else curve


def _band_name(table: LexisTable, dimension: str, band: np.ndarray) -> str:
    """1973–1982 for the groups 1973–77 and 1978–82."""
    first, last = (table.group_label(dimension, level) for level in band[[0, -1]])
    if len(band) == 1:
        return first
    start, (last_start, _, end) = first.partition("–")[0], last.partition("–")
    century = last_start[: max(0, len(last_start) - len(end))]
    return f"{start}+" if last.endswith("+") else f"{start}–{century}{end}"


def _is_logarithmic(table: LexisTable) -> bool:
    return table.outcome.logarithmic and bool((table.observed > 0).any())


def _name(table: LexisTable, values: pd.Series | None) -> str:
    return table.label if values is None else str(values.name or "value")


def _full_grid(table: LexisTable, values: pd.Series | None) -> pd.DataFrame:
    """Ages by periods, with empty rows and columns kept so that diagonals stay straight."""
    if values is not None and not values.index.isin(table.index).all():
        raise ValueError("The values are for other cells. For those of a fit, pass fit.table.")
    grid = (table.observed if values is None else values).unstack()
    if not table.regular:
        # The two triangles of a square share its row, and lie side by side in it.
        grid = grid.reindex(index=table.ages, columns=table.periods)
        rows = grid.groupby(table.starts("age")).mean()
        return rows.set_axis(grid.index[np.unique(table.starts("age"), return_index=True)[1]])
    for axis, dimension in enumerate(("age", "period")):
        levels, step = table.levels(dimension), table.step(dimension)
        grid = grid.reindex(np.arange(levels[0], levels[-1] + step / 2, step).round(6), axis=axis)
    return grid


def _fit_across(ax: Axes, text: str) -> int:
    """About how many such texts fit side by side, at 5 points a letter, beside a colour bar."""
    points = ax.bbox.width * 72 / ax.figure.dpi
    return max(1, int((points - 50) / (5 * len(text) + 3)))


def _write_cells(ax: Axes, grid: pd.DataFrame, fills: np.ndarray) -> None:
    """Write each value in its cell, if all fit, in an ink that shows on its fill."""
    largest = grid.abs().max(axis=None)
    decimals = int(np.clip(2 - np.floor(np.log10(largest or 1)), 1 if largest < 1000 else 0, 6))
    decimals = min(decimals, 2) if largest >= 0.1 else decimals
    if len(grid) > 20 or grid.shape[1] > _fit_across(ax, f"{-largest:.{decimals}f}"):
        return
    for row, column in np.argwhere(grid.notna()):
        text = f"{grid.iat[row, column]:z.{decimals}f}".replace("-", "−")
        ink = "black" if fills[row, column, :3] @ [0.3, 0.59, 0.11] > 0.5 else "white"
        ax.text(column, row, text, color=ink, ha="center", va="center", fontsize=8.5)
