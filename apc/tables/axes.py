"""A table's two axes: its age groups and its periods, as read from a column of labels."""

import math
from dataclasses import dataclass
from itertools import compress, groupby, pairwise
from numbers import Real
from statistics import mode

import numpy as np
import pandas as pd

from apc.errors import DataError
from apc.tables.columns import refuse_rows
from apc.tables.labels import DECIMALS, Span, parse_label

type Window = tuple[float, float]
type Width = float | tuple[float, float]  # one for both axes, or that of the ages and the periods

DIMENSIONS = ("age", "period", "cohort")
MAX_YEARS = {"age": 150, "period": 500}
SLACK = 10.0**-DECIMALS  # years by which rounding may make a group seem to pass its end


@dataclass(frozen=True)
class Axis:
    """The age groups or the periods, in order. A row of data is in the one that holds its year."""

    dimension: str
    spans: list[Span]
    width: float  # of most of them

    @classmethod
    def even(cls, dimension: str, window: Window, width: float) -> "Axis":
        """The groups of one width that start in a window."""
        lowers = np.arange(window[0], window[1] + 1, width).tolist()
        return cls(dimension, [Span(lower, width) for lower in lowers], width)

    @property
    def lowers(self) -> np.ndarray:
        return np.array([span.lower for span in self.spans])

    @property
    def odd(self) -> list[Span]:
        """The closed groups of another width."""
        return [span for span in self.spans if span.width not in (self.width, math.inf)]

    @property
    def on_grid(self) -> bool:
        """Whether the groups have one width, apart from an open one, and lie whole widths apart."""
        steps = np.diff(self.lowers) / self.width
        return not self.odd and np.allclose(steps, steps.round())

    def place(self, years: np.ndarray) -> np.ndarray:
        """The position of the group that holds each year."""
        codes, distinct = pd.factorize(years)
        return np.searchsorted(self.lowers - SLACK, distinct)[codes] - 1

    def merged(self, width: float) -> "Axis":
        """Groups of this width, each of which some of the present ones fill exactly."""
        name, origin, spans = self.dimension, self.spans[0].lower, []
        for number, members in groupby(self.spans, lambda x: (x.lower + SLACK - origin) // width):
            group, parts = Span(origin + number * width, width), list(members)
            if group.end + SLACK < parts[-1].end < math.inf:
                raise DataError(
                    f"The {name} group {parts[-1]} does not fit into {width:g}-year groups that "
                    f"start at {origin:g}. Choose another width=, or other {name}s=."
                )
            covered = sum(min(part.end, group.end) - part.lower for part in parts)
            if not math.isclose(covered, width):
                raise DataError(incomplete(name, origin, group, covered))
            spans.append(Span(group.lower, math.inf) if parts[-1].width == math.inf else group)
        return Axis(name, spans, width)


def incomplete(dimension: str, origin: float, group: Span, covered: float) -> str:
    """That a group lacks some of its years, with a window of whole groups."""
    later = covered if dimension == "period" else 0  # the newest years matter most
    window = f"({origin + later:g}, {group.lower - 1 + later:g})" if group.lower > origin else ""
    return (
        f"The {dimension} group {group} is incomplete: it has {covered:g} of its {group.width:g} "
        f"years. Select whole groups with {dimension}s={window}."
    )


def read_spans(labels: pd.Series) -> tuple[list[Span], np.ndarray]:
    """A column's distinct labels, and which is each row's. Among ranges, a number is one year."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    parsed = [parse_label(label) for label in distinct]
    reason = "it needs a number of years, a range such as 20-24, or pd.cut(..., right=False)"
    refuse_rows(labels, np.array([span is None for span in parsed])[codes], reason)
    spans = list(filter(None, parsed))
    if any(span.width not in (None, math.inf) for span in spans):
        spans = [Span(span.lower, span.width or 1) for span in spans]
    return spans, codes


def read_axis(labels: pd.Series, dimension: str, window: Window | None) -> tuple[Axis, np.ndarray]:
    """The groups that start in the window, and the year in each row's label: NaN outside it."""
    spans, codes = read_spans(labels)
    years = np.array([span.lower for span in spans])
    kept = inside(years, window, dimension)
    check_extent(years[kept], dimension)
    lowers, widths = np.array(sorted({(x.lower, x.width or 0) for x in compress(spans, kept)})).T
    if dimension == "period" and np.isinf(widths[-1]):
        raise DataError(
            f"The period {lowers[-1]:g}+ is open-ended, so it has no length. "
            f"Leave it out with periods=({lowers[0]:g}, {lowers[-1] - 1:g})."
        )
    require_three(len(lowers), dimension)
    if not widths.all():  # bare numbers, whose spacing gives their width
        step = _even_step(lowers, dimension)
        widths[widths == 0] = step
        if (lowers % 1 == 0.5).all() and step % 2 == 1:  # mid-points
            lowers = lowers - step / 2
    elif np.allclose(widths[:-1], np.diff(lowers) + 1):  # 20-25, 25-30: the ends are exclusive
        widths = widths - 1
    groups = list(map(Span, lowers.tolist(), widths.round(DECIMALS).tolist()))
    for first, second in pairwise(groups):
        if first.end > second.lower + SLACK:
            raise DataError(f"The {dimension} groups {first} and {second} overlap.")
    usual = _commonest(widths)  # it may be under a year, until the groups are merged
    axis = Axis(dimension, groups, int(usual) if usual % 1 == 0 else usual)
    return axis, np.where(kept, years, np.nan)[codes]


def _even_step(lowers: np.ndarray, dimension: str) -> float:
    step = _commonest(np.diff(lowers))
    for before, after in pairwise(lowers):
        if abs(after - before - step) > SLACK:
            raise DataError(
                f"The {dimension} groups are uneven: {before:g} is followed by {after:g}, where "
                f"most are {step:g} years apart. Select the even ones with {dimension}s=. If a "
                "group is missing, add a row for it with an empty value. If they do differ in "
                "width, label each with its range, such as 1-4."
            )
    return step


def _commonest(years: np.ndarray) -> float:
    return mode(sorted(years.round(DECIMALS).tolist()))


def inside(values: np.ndarray, window: Window | None, dimension: str) -> np.ndarray:
    """Which values lie in a window of whole years, both ends included."""
    if window is None:
        return np.ones(len(values), dtype=bool)
    numeric = np.shape(window) == (2,) and all(isinstance(end, Real) for end in window)
    if not (numeric and window[0] <= window[1]):
        raise DataError(f"{dimension}s= takes the first and last year to keep, not {window!r}.")
    return (values >= window[0]) & (values < window[1] + 1)


def check_extent(values: np.ndarray, dimension: str) -> None:
    """Refuse years so far apart that one must be a typing error or a missing-value code."""
    if len(values) == 0:
        raise DataError(f"No rows are left to analyse. Check the data and {dimension}s=.")
    low, high, middle = values.min(), values.max(), values.mean()
    if dimension == "age" and not 0 <= low <= MAX_YEARS["period"]:
        cause = "which is negative" if low < 0 else "as if age and period were swapped"
        raise DataError(f"The ages start at {low:g}, {cause}. Correct them, or select with ages=.")
    if high - low > MAX_YEARS[dimension]:
        raise DataError(
            f"The {dimension}s run from {low:g} to {high:g}, past the limit of "
            f"{MAX_YEARS[dimension]} years. Is {low if middle - low > high - middle else high:g} "
            f"mistyped? Correct it, or leave it out with {dimension}s=."
        )


def require_three(count: int, dimension: str) -> None:
    if count < 3:
        raise DataError(f"Too few {dimension} groups: the model needs 3, and there are {count}.")


def checked_width(width: float) -> float:
    """The width, as an integer if it is whole, so that levels built from it are too."""
    if not (isinstance(width, int | float | np.number) and 1 <= width < math.inf):
        raise DataError(f"The width of a group must be at least one year, not {width!r}.")
    return int(width) if width % 1 == 0 else float(width)


def checked_widths(width: Width) -> tuple[float, float]:
    age, period = width if isinstance(width, tuple | list) and len(width) == 2 else (width, width)
    return checked_width(age), checked_width(period)
