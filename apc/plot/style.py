"""One colour-blind-safe look for every figure."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.ticker import Locator, MaxNLocator

from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable

# Okabe and Ito's palette without its yellow. Markers and dashes repeat what colour says.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", "--", "-.", ":")
GREY = "#777777"
AXIS_LABELS = {"age": "Age (years)", "period": "Period (year)", "cohort": "Cohort (birth year)"}


def use_style() -> None:
    """Give all later Matplotlib figures the book's colours, sizes and layout.

    Examples
    --------
    >>> apc.plot.use_style()
    """
    plt.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 10.5,
            "axes.formatter.useoffset": False,
            "figure.constrained_layout.use": True,
            "figure.dpi": 130,
            "figure.facecolor": "white",
            "figure.figsize": (6.4, 3.6),
            "font.size": 10,
            "legend.fontsize": 9,
            "legend.frameon": False,
            "lines.markersize": 4,
            "xtick.labelsize": 9,
            "ytick.labelsize": 9,
        }
    )


def plain(text: str) -> str:
    """A user's words, kept from being read as Matplotlib's maths."""
    return text.replace("$", r"\$")


def sentence(text: str) -> str:
    return plain(text[:1].upper() + text[1:])


def look(position: int) -> dict[str, Any]:
    """The colour and marker of the series at this position in a figure."""
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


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
    ax.xaxis.set_major_locator(
        MaxNLocator(ticks, integer=True, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3)
    )


def label_groups(ax: Axes, table: LexisTable, dimension: str, ticks: int = 7) -> None:
    """Put ticks on the groups and name them as readers do: 1973–77, 85+."""
    levels = table.levels(dimension)
    if ax.get_xlabel() == AXIS_LABELS[dimension] and ax.dataLim.width > np.ptp(levels):
        return  # a longer table has named this axis already
    label_years(ax, dimension, ticks)
    name_ticks(ax.xaxis, table, dimension, ticks)


def name_ticks(axis: Any, table: LexisTable, dimension: str, most: int) -> None:
    levels = table.levels(dimension).tolist()
    if not (table.regular or table.holding(dimension, levels[0])):
        return  # mean ages and dates are points on a scale of years, and not groups
    name_levels(axis, {level: table.group_label(dimension, level) for level in levels}, most)


def name_levels(axis: Any, names: dict[float, str], most: int, to_last: bool = False) -> None:
    """Name a few evenly spaced groups. Single years keep round ticks, and an open one its name.

    With `to_last` the ticks are counted back from the last group, whatever the groups are.
    """
    wide = [level for level, name in names.items() if name != f"{round(level, 1):g}"]
    if wide:
        axis.set_major_formatter(lambda level, _: names.get(level, f"{level:g}"))
    if to_last or any(not names[level].endswith("+") for level in wide):
        ticks = _NamedTicks(names, most, to_last or list(names.values())[-1].endswith("+"))
        axis.set_major_locator(ticks)
        axis.set_major_formatter(lambda level, _: ticks.shown.get(level, f"{level:g}"))


class _NamedTicks(Locator):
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


def zero_line(ax: Axes, level: float = 0.0) -> None:
    ax.axhline(level, color="#BBBBBB", linewidth=0.8, zorder=0)


def with_margin(values: Any, share: float = 0.0) -> tuple[float, float]:
    """The range of some values, widened on each side by a share of itself."""
    margin = share * (np.ptp(values) or 0.05)
    return np.min(values) - margin, np.max(values) + margin
