"""Placing rows of rates or counts in the cells of a table."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from apc.errors import DataError
from apc.tables.axes import Axis, Width, Window, checked_widths, read_axis
from apc.tables.cells import Cells
from apc.tables.columns import column, numbers, refuse_rows, require_frame
from apc.tables.labels import Span, parse_label
from apc.tables.result import Advice


class Grid:
    """A frame's rows inside the windows, each with its place in the table.

    Attributes
    ----------
    axes
        The table's age groups and its periods, which may be wider than the rows' own.
    form
        As in `LexisTable`.
    i, j
        Each row's position on those two axes.
    parts
        For each age group and for each period, how many of the rows' own groups fill it.
    upper
        Whether each row lies in the upper triangle of its square: the older, born earlier.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        names: tuple[str, str],
        cohort: str | None,
        width: Width | None,
        windows: tuple[Window | None, Window | None],
    ) -> None:
        require_frame(frame)
        frame = frame.dropna(how="all")
        ages, age = read_axis(column(frame, names[0]), "age", windows[0])
        periods, year = read_axis(column(frame, names[1]), "period", windows[1])
        self.notes: list[str] = [*_midpoints(ages, age), *_midpoints(periods, year)]
        kept = ~np.isnan(age + year)
        if outside := (~kept).sum():
            note = f"Rows outside the chosen ages and periods, left out: {outside:,}."
            self.notes.append(Advice(note))
        self.frame, self.names, age, year = frame[kept], names, age[kept], year[kept]

        # The rows' own groups, and the table's.
        own = ages, periods
        if width is not None:
            ages, periods = map(Axis.merged, own, checked_widths(width))
        checked_widths((ages.width, periods.width))
        self.axes, self.i, self.j = (ages, periods), ages.place(age), periods.place(year)
        self.parts = [np.bincount(a.place(b.lowers)) for a, b in zip(self.axes, own, strict=True)]
        self.form = "grid" if cohort is None else "triangles"
        if cohort is None and not (ages.on_grid and periods.on_grid):
            self.form = "bands"
            self.notes += [*_unevenness(ages), *_unevenness(periods)]

        # A square's cohort is its period minus its age, and its upper triangle's is earlier.
        square = periods.lowers[self.j] - ages.lowers[self.i]
        born = square if cohort is None else self._births(cohort, own, age, year)
        self.upper = born < square
        if (repeated := pd.MultiIndex.from_arrays([age, year, born]).duplicated()).any():
            raise DataError(
                f"The cell at {self.cell_name(repeated)} is repeated. If the rows are Lexis "
                "triangles, name their birth years with cohort=. If they are other parts of it, "
                "add up their counts. If they are populations, such as the sexes, apc.read_tables "
                "gives a table for each."
            )

    def _births(
        self, name: str, own: tuple[Axis, Axis], age: np.ndarray, year: np.ndarray
    ) -> np.ndarray:
        """Each row's first year of birth, checked to be that of one of its square's triangles."""
        for ages, periods in (own, self.axes):
            if odd := [x for x in ages.spans + periods.spans if x.width != ages.width]:
                raise DataError(
                    f"Lexis triangles are halves of squares, but the group {odd[0]} is not "
                    f"{ages.width:g} years wide. Leave it out with ages= or periods=, give both "
                    "one width=, or add up the triangles."
                )
        labels, side = column(self.frame, name), own[0].width
        born = np.array([span.lower if span else np.nan for span in map(parse_label, labels)])
        earlier = own[1].lowers[own[1].place(year)] - own[0].lowers[own[0].place(age)] - born
        reason = f"a triangle's first year of birth is its period minus its age, or {side:g} less"
        refuse_rows(labels, ~(np.isclose(earlier, 0) | np.isclose(earlier, side)), reason)
        return born

    @property
    def size(self) -> np.ndarray:
        """For each row, the number of rows that make up its cell."""
        return self.parts[0][self.i] * self.parts[1][self.j]

    def cell_name(self, rows: np.ndarray) -> str:
        """The labels of the first row marked True."""
        age, period = (column(self.frame, name)[rows].iloc[0] for name in self.names)
        return f"age {age}, period {period}"

    def refuse(self, bad: np.ndarray, name: str, reason: str) -> None:
        if bad.any():
            value = column(self.frame, name)[bad].iloc[0]
            raise DataError(f"Column {name!r} is {value} at {self.cell_name(bad)}: {reason}.")

    def measure(self, name: str, if_absent: str = "") -> np.ndarray:
        """A column of rates, events or exposure, with NaN where it is empty."""
        values = numbers(column(self.frame, name, if_absent))
        self.refuse((values < 0) | np.isinf(values), name, "it cannot be negative or infinite")
        return values

    def gather(self, values: np.ndarray, weights: np.ndarray, how: str) -> tuple[Cells, np.ndarray]:
        """Cells with the sum of their values over that of their weights, and each row's, or −1."""
        ages, periods = self.axes
        if (self.size > 1).any():
            apart = f" ages and {periods.width:g}-year period" * (ages.width != periods.width)
            self.notes.append(f"Finer groups were {how} into {ages.width:g}-year{apart} groups.")
        shape = len(ages.spans), 2, len(periods.spans)
        place = np.ravel_multi_index((self.i, self.upper, self.j), shape)
        # A sum of some of a cell's parts would be that of other ages or years.
        known = ~np.isnan(values + weights)
        whole = known & (np.bincount(place, known)[place] == self.size)
        if (broken := known & ~whole).any():
            i, _, j = np.unravel_index(place[broken].min(), shape)
            self.notes.append(
                f"Cells left out because a part of each is missing: {len(set(place[broken])):,}, "
                f"the first at age {ages.spans[i]}, period {periods.spans[j]}."
            )
        for axis, used in ((ages, set(self.i[whole])), (periods, set(self.j[whole]))):
            if lost := ", ".join(str(x) for k, x in enumerate(axis.spans) if k not in used):
                self.notes.append(f"Left out for having no usable cell: {axis.dimension} {lost}.")
        rows, cell = whole & (weights > 0), np.full(len(place), -1)
        occupied, cell[rows] = np.unique(place[rows], return_inverse=True)
        if unexposed := len(np.unique(place[whole])) - len(occupied):
            self.notes.append(f"Cells with no exposure, left out: {unexposed:,}.")

        i, upper, j = np.unravel_index(occupied, shape)
        age, period = ages.lowers[i], periods.lowers[j]
        if self.form != "grid":  # a triangle's centre is a sixth of a side from its square's
            older = np.where(upper, 1, -1) * ages.width / 6 * (self.form == "triangles")
            age = np.take([span.mean for span in ages.spans], i) + older
            period = np.take([span.mean for span in periods.spans], j) - older
        total, weight = (np.bincount(cell[rows], x[rows]) for x in (values, weights))
        return Cells.of_aggregates(age, period, total / weight, weight), cell


def _midpoints(axis: Axis, years: np.ndarray) -> Iterator[str]:
    name, first = axis.dimension, axis.spans[0]
    if np.nanmin(years) > first.lower:
        yield Advice(f"The {name}s were read as mid-points, so the first group is {first}.")


def _unevenness(axis: Axis) -> Iterator[str]:
    """Notes on what keeps an axis off a grid, which may be a mistyped label."""
    if odd := [*map(str, axis.odd)]:
        shown = ", ".join(odd[:6]) + ", …" * (len(odd) > 6)
        yield f"{axis.dimension.title()} groups of another width than the rest: {shown}."
    if gaps := [Span(a.end, b.lower - a.end) for a, b in pairwise(axis.spans) if b.lower > a.end]:
        yield f"No {axis.dimension} group covers {', '.join(map(str, gaps))}."
