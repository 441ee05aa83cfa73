"""One colour-blind-safe look for every figure."""

from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler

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
    """The colour, marker and dashes of the series at this position in a figure."""
    cycles = {"color": COLOURS, "marker": MARKERS, "linestyle": DASHES}
    return {name: cycle[position % len(cycle)] for name, cycle in cycles.items()}
