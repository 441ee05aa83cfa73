"""Empty panels, and the ranges, scales and ticks of their axes."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from apc.plot.style import AXIS_LABELS
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable


def one_panel(ax: Axes | None, size: tuple[float, float] = (6.4, 3.6)) -> Axes:
    return ax if ax is not None else plt.subplots(figsize=size, layout="constrained")[1]


def three_panels(axes: Any, **options: Any) -> np.ndarray:
    if axes is None:
        figure = plt.figure(figsize=(7.6, 3.1), layout="constrained")
        # The gap keeps one panel's last label apart from the next one's first.
        axes = figure.subplots(1, 3, gridspec_kw={"wspace": 0.07}, **options)
    if len(axes) != len(DIMENSIONS):
        raise ValueError(f"Three axes are needed, not {len(axes)}.")
    return np.asarray(axes)


def label_years(ax: Axes, dimension: str, ticks: int = 7) -> None:
    ax.set_xlabel(AXIS_LABELS[dimension])
    years = ticker.MaxNLocator(ticks, integer=True, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3)
    ax.xaxis.set_major_locator(years)


def label_groups(
    ax: Axes, table: LexisTable | None, dimension: str, ticks: int = 7, levels: Any = None
) -> None:
    """Put ticks on a table's groups and name them as readers do: 1973–77, 85+.

    The `levels` are by default the table's. If they run on past it, as a forecast's do, the last
    has a tick. With no table, the ticks are round years.
    """
    if table is None:
        return label_years(ax, dimension, ticks)
    own = table.levels(dimension)
    levels = own if levels is None else np.sort(levels)
    if ax.get_xlabel() == AXIS_LABELS[dimension] and ax.dataLim.width > np.ptp(levels):
        return  # a longer curve has named this axis already
    label_years(ax, dimension, ticks)
    # Mean ages and dates are points on a scale of years, and not groups.
    if table.regular or table.holding(dimension, own[0]):
        names = {level: table.group_label(dimension, level) for level in levels}
        name_levels(ax.xaxis, names, ticks, to_last=levels[-1] > own[-1])


def name_levels(axis: Any, names: dict[float, str], most: int, to_last: bool = False) -> None:
    """Name a few evenly spaced groups. Single years keep round ticks, and an open one its name.

    With `to_last` the ticks are counted back from the last group, whatever the groups are.
    """
    ticks = _NamedTicks(names, most, to_last or names[max(names)].endswith("+"))
    axis.set_major_formatter(lambda level, _: ticks.shown.get(level, f"{level:g}"))
    if to_last or any(name.rstrip("+") != f"{round(x, 1):g}" for x, name in names.items()):
        axis.set_major_locator(ticks)


class _NamedTicks(ticker.Locator):
    """As many groups as have room for their names, which is known only when the figure is drawn."""

    def __init__(self, names: dict[float, str], most: int, to_last: bool) -> None:
        self.names, self.shown, self.most, self.to_last = names, names, most, to_last

    def __call__(self) -> list[float]:
        folded = {level: name.replace("–", "–\n") for level, name in self.names.items()}
        # Names take two lines only where that gives an axis a third tick.
        is_folded = len(self._fitting(self.names)) < 3 <= len(self._fitting(folded))
        self.shown = folded if is_folded else self.names
        return self._fitting(self.shown)

    def _fitting(self, names: dict[float, str]) -> list[float]:
        axis: Any = self.axis
        levels, stride = list(names), -(-len(names) // self.most)
        if axis.axis_name == "x" and len(levels) > 1:
            points = axis.axes.bbox.width * 72 / axis.figure.dpi
            step = points * np.diff(levels).min() / np.ptp(axis.get_view_interval())
            letters = max(len(line) for name in names.values() for line in name.splitlines())
            stride = max(stride, int(np.ceil((5.8 * letters + 5) / step)))
        return levels[(len(levels) - 1) % stride if self.to_last else 0 :: stride]


def log_scale(ax: Axes, sparse: bool = False, nonpositive: str = "clip") -> None:
    """Make the vertical axis logarithmic, and label it 1, 2, 5, 10 rather than in powers."""
    ax.set_yscale("log", nonpositive=nonpositive)
    low, high = ax.get_ylim()
    span = high / low
    # A short axis has room for fewer, but needs two at least.
    fine, coarse = ((1, 2, 5), (1, 3)) if sparse else ((1, 1.5, 2, 3, 5, 7), (1, 2, 5))
    steps = fine if span < 12 + 20 * sparse else coarse if span < 300 else (1,)
    even = ticker.MaxNLocator(3 if sparse else 6)
    ax.yaxis.set_major_locator(even if span < 3 else ticker.LogLocator(subs=steps, numticks=20))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_locator(ticker.NullLocator())


def zero_line(ax: Axes, level: float = 0.0) -> None:
    ax.axhline(level, color="#BBBBBB", linewidth=0.8, zorder=0)


def with_margin(values: Any, share: float = 0.0) -> tuple[float, float]:
    """The range of the finite values, widened on each side by a share of itself."""
    finite = np.ma.masked_invalid(np.asarray(values, dtype=float)).compressed()
    margin = share * (np.ptp(finite) or 0.05)
    return finite.min() - margin, finite.max() + margin
