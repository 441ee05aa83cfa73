"""Respondents' ages and dates as a survey states them, and the cells that they fall in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apc.errors import DataError
from apc.tables.axes import SLACK, Axis, Window, check_extent, checked_width, incomplete, read_axis
from apc.tables.cells import Cells
from apc.tables.columns import numbers
from apc.tables.labels import Span, parse_label

HALF_YEAR = 0.5  # surveys give whole years, so the mean of ages 20–24 is 22 and not 22.5


@dataclass(frozen=True, eq=False)
class Clock:
    """Each respondent's age, or each one's date."""

    dimension: str
    stated: np.ndarray  # a number of years, or the first year of a label
    labels: list[Span]  # a top code such as 80+, or surveys such as 1999-2000

    @classmethod
    def of_ages(cls, values: pd.Series, top_age: float | None) -> "Clock":
        """A label such as "89 and up" is a top code. Of several, the lowest holds for everyone."""
        if not (top_age is None or (np.isscalar(top_age) and top_age in range(1, 150))):
            raise DataError(f"top_age= takes a whole number of years, not {top_age!r}.")
        spans = {x: parse_label(x) for x in values.unique() if isinstance(x, str)}
        tops = {x: span.lower for x, span in spans.items() if span and span.width == np.inf}
        ages = numbers(values.map(lambda x: tops.get(x, x)) if tops else values)
        top = min([*tops.values(), top_age or np.inf])
        return cls("age", np.minimum(ages, top), [Span(top, np.inf)] if top < np.inf else [])

    @classmethod
    def of_dates(cls, values: pd.Series) -> "Clock":
        labels = [] if values.dtype.kind in "biuf" else map(parse_label, values.unique())
        if not any(span and span.width for span in labels):
            return cls("period", numbers(values), [])
        stated = np.full(len(values), np.nan)
        surveys, stated[values.notna()] = read_axis(values.dropna(), "period", None)
        return cls("period", stated, surveys.spans)

    @property
    def exact(self) -> np.ndarray:
        """The years as stated, or the mean of a label's."""
        years = self.stated.copy()
        for span in self.labels:
            years[self.stated == span.lower] = span.mean - HALF_YEAR
        return years

    def take(self, rows: np.ndarray) -> "Clock":
        return replace(self, stated=self.stated[rows])

    def groups(self, width: float, window: Window | None = None) -> Axis:
        """Labelled surveys stay as they are. Other years go in whole groups of this width."""
        name, years = self.dimension, self.stated
        labelled = [span for span in self.labels if span.lower in years]
        if name == "period" and labelled:
            return Axis(name, labelled, checked_width(labelled[0].width or 1))
        check_extent(years, name)
        first, last = np.floor([years.min(), years.max()]) if window is None else window
        if not np.isfinite([first, last]).all():
            raise DataError(f"{name}s= needs a first and a last year, not {window!r}.")
        over = (last + 1 - first) % width
        # Surveys taken every `width` years leave the last period no emptier than the others.
        if over and not labelled and ((years - first) % width >= over).any():
            short = Span(last + 1 - over, width)
            keep = f" Or keep a short last period, with periods=({first:g}, {short.end - 1:g})."
            raise DataError(incomplete(name, first, short, over) + keep * (name == "period"))
        first += (years.min() - first) // width * width
        axis = Axis.even(name, (float(first), years.max() - 1 + SLACK), width)
        if labelled:  # the group that holds a top code is open
            axis.spans[-1] = Span(axis.spans[-1].lower, np.inf)
        return axis

    def edge_notes(self, groups: Axis, strict: bool) -> Iterator[str]:
        """Note an end group that reaches past the data. If strict, refuse one that mostly does."""
        first, last = np.floor([np.nanmin(self.stated), np.nanmax(self.stated)])
        for span in (groups.spans[0], groups.spans[-1]):
            covered, width = min(last + 1, span.end) - max(first, span.lower), span.end - span.lower
            whole = span in self.labels or not covered < width < np.inf
            # Surveys that come once in each period cover every period alike.
            if whole or np.nanmax((self.stated - first) % width) < 1:
                continue
            name, part = f"The {self.dimension} group {span}", f"{covered:g} of its {width:g} years"
            if strict and covered < width / 2:
                raise DataError(
                    f"{name} is incomplete: the data run from {first:g} to {last:g}, which is "
                    f"{part}. Select whole groups with {self.dimension}s=."
                )
            yield f"{name} has data for only {part}."


def in_cells(
    y: np.ndarray,
    w: np.ndarray,
    clocks: tuple[Clock, Clock],
    axes: tuple[Axis, Axis],
    form: str,
    dated: bool,
) -> tuple[Cells, np.ndarray]:
    """The cells, and each respondent's. Unless they are dated, a group is one moment."""
    ages, periods = axes
    place = ages.place(clocks[0].stated) * len(periods.spans) + periods.place(clocks[1].stated)
    cell, occupied = pd.factorize(place, sort=True)
    levels = [axis.lowers for axis in axes]
    if form != "grid":  # means go to half a year, or every cell could be a cohort of its own
        means = [np.array([span.mean - HALF_YEAR for span in axis.spans]) for axis in axes]
        levels = [(np.round(2 * x) / 2).clip(low) for x, low in zip(means, levels, strict=True)]
    age, period = map(np.take, levels, np.divmod(occupied, len(periods.spans)))
    total, shift = np.bincount(cell, w), np.zeros((len(occupied), 2))
    if dated:
        mean_age, mean_date = (np.bincount(cell, w * clock.exact) / total for clock in clocks)
        shift = np.column_stack([mean_age - age, mean_date - mean_age - (period - age)])
        shift = (shift - shift.mean(axis=0)).round(9)  # equal shifts then give exact zeros
    mean = np.bincount(cell, w * y) / total
    within = np.bincount(cell, w * (y - mean[cell]) ** 2)
    return Cells(age, period, mean, total, np.bincount(cell), within, shift), cell
