"""Several results in one figure: each takes the next colour, and a legend names them.

All that is remembered is a tag on the artists, so the axes can come from anywhere.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D

from apc.plot.axes import label_groups, with_margin, zero_line
from apc.plot.style import COLOURS, look, plain
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable

_RESULT, _LEGEND = "apc-result", "apc-legend"
_NO_EVENTS = "no events: rests on a prior"


def results(ax: Axes) -> list[Artist]:
    """One artist for each result that these axes already show."""
    return [artist for artist in ax.get_children() if (artist.get_gid() or "").startswith(_RESULT)]


def next_look(ax: Axes, color: Any = None) -> dict[str, Any]:
    """The look of the next result on these axes. Its colour is by default the least used."""
    used = [_colour(artist) for artist in results(ax)]
    least_used = min(COLOURS, key=lambda each: used.count(each.lower()))
    return look(len(used)) | {"color": least_used if color is None else color}


def _colour(artist: Any) -> str:
    return to_hex(artist.get_color() if isinstance(artist, Line2D) else artist.get_facecolor())


def register(ax: Axes, artist: Artist, label: str) -> None:
    """Let this artist stand for a result in the legend. A repeated label gets its number."""
    taken = [each.get_label() for each in results(ax)]
    label = plain(str(label))
    artist.set_label(f"{label} ({len(taken) + 1})" if label in taken else label)
    artist.set_gid(f"{_RESULT}-{len(taken)}")


def set_view(axis: Any, values: Any) -> None:
    """Set an axis to show these values, and still all of any result that is drawn already."""
    earlier = axis.get_view_interval() if results(axis.axes) else []
    axis.axes.set(**{f"{axis.axis_name}lim": with_margin([*values, *earlier])})


def draw_result(
    ax: Axes, frame: pd.DataFrame, label: str, color: Any = None, **style: Any
) -> dict[str, Any]:
    """Draw a frame against its index, and return the style that it was given.

    Estimates are a line, and bounds a dark band. Either has its interval, if the frame has one.
    """
    sizes = {"markersize": 3 if len(frame) <= 30 else 0, "linewidth": 1.3}
    style = sizes | next_look(ax, color) | style
    colour, is_line = style["color"], "estimate" in frame
    if is_line:
        register(ax, ax.plot(frame["estimate"], **style)[0], label)
    else:
        edges = frame["minimum"], frame["maximum"]
        register(ax, ax.fill_between(frame.index, *edges, color=colour, alpha=0.3, lw=0.5), label)
    if "lower" in frame:
        draw_interval(ax, frame, colour, None if is_line else "with sampling error")
    if "no_events" in frame and frame["no_events"].any():
        marked = frame[frame["no_events"]].filter(["estimate", "minimum", "maximum"])
        for _, values in marked.items():
            ax.plot(values, "o", color=colour, mfc="white", ms=5, label=_NO_EVENTS)
    return style


def draw_interval(ax: Axes, frame: pd.DataFrame, colour: Any, label: str | None = None) -> None:
    """A pale band from `lower` to `upper`, which for a single row is a bar."""
    if len(frame) == 1:
        ax.vlines(frame.index, frame["lower"], frame["upper"], colour, lw=5, alpha=0.3)
    else:
        ax.fill_between(
            frame.index, frame["lower"], frame["upper"], fc=colour, alpha=0.18, label=label
        )


def draw_curves(
    axes: np.ndarray, table: LexisTable, curves: list[Any], what: str, label: str, color: Any
) -> Any:
    """Draw the frames of age, period and cohort about zero, and return their colour."""
    if not results(axes[0]):
        axes[0].set_ylabel(plain(f"{what} ({table.scale})"))
    for ax, dimension, frame in zip(axes, DIMENSIONS, curves, strict=True):
        label_groups(ax, table, dimension, ticks=3 if dimension == "period" else 4)
        zero_line(ax)
        colour = draw_result(ax, frame, label, color)["color"]
    return colour


def show_legend(axes: Any, always: bool = False, side: str = "lower") -> None:
    """Name all that is labelled in these panels, once they hold two results or if `always`.

    The legend goes outside them, where it covers no data, unless the figure has other panels too.
    """
    entries = {str(each.get_label()): each for each in results(axes[0]) if each.get_label()}
    for ax in axes:  # the other keys come after the results
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if not (always or len(results(axes[0])) > 1 or _NO_EVENTS in entries):
        return
    figure = axes[0].figure
    if len(figure.axes) > len(axes):
        axes[-1].legend(list(entries.values()), list(entries))
        return
    for stale in [legend for legend in figure.legends if legend.get_gid() == _LEGEND]:
        stale.remove()
    fitting = max(1, int(13 * figure.bbox.width / figure.dpi / (np.mean([*map(len, entries)]) + 8)))
    columns = math.ceil(len(entries) / math.ceil(len(entries) / fitting))
    # Matplotlib fills a legend by column, and people read it by row.
    labels = [label for first in range(columns) for label in list(entries)[first::columns]]
    place = f"outside {side} center" if figure.get_constrained_layout() else f"{side} center"
    legend = figure.legend([entries[each] for each in labels], labels, loc=place, ncols=columns)
    legend.set_gid(_LEGEND)
