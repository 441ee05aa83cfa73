"""What the reading steps pass to each other."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike

import pandas as pd

from apc.errors import DataError
from apc.tables.result import Advice

# The text of a file's cells never has a space at either end, so these name no column of a file.
AGE, PERIOD, VALUE, LIMIT = " age", " period", " value", " limit"
EARLIER = " earlier"  # years by which an upper Lexis triangle's births precede period minus age
CELL = [AGE, PERIOD, EARLIER]

type Source = str | PathLike[str] | pd.DataFrame
type Rows = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    rows: Rows
    delimiter: str = ""
    exact: set[str] = field(default_factory=set)  # the cells that are stored as numbers
    tab: str = ""  # its name in a workbook
    tabs: int = 1  # the number of sheets there
    name: str = "The DataFrame (its header is row 1)"


@dataclass
class Records:
    """A file's data as text, indexed by the file's row numbers, and notes on what was left out."""

    frame: pd.DataFrame  # AGE, PERIOD, the measures, and any other columns
    measures: dict[str, str]  # the column of "events", "exposure" or "rate"
    notes: list[str]
    sheet: Sheet
    caption: str = ""  # in a wide table, all the words that could say what its values are
    where: dict[str, object] = field(default_factory=dict)  # the strata that were picked
    lacking: Collection[str] = ()  # strata that were asked for, and that only the other table has

    @property
    def others(self) -> list[str]:
        return [x for x in self.frame if x not in (*CELL, LIMIT, *self.measures.values())]


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {error}") from None


def listed(items: Iterable[object], most: int = 6) -> str:
    """The first few distinct items, for a message. Text is quoted, and cut if it is long."""
    distinct = list(dict.fromkeys(items))
    shown = ", ".join(
        repr(item if len(item) <= 70 else f"{item[:70]}…") if isinstance(item, str) else str(item)
        for item in distinct[:most]
    )
    return shown if len(distinct) <= most else f"{shown} and {len(distinct) - most:,} more"


def row_numbers(rows: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(rows))
    return f"row{'s' * (len(distinct) > 1)} {listed(distinct)}"


def skipped(sheet: Sheet, used: Collection[int]) -> Iterator[str]:
    """Notes on the other sheets, and on the rows whose numbers are not among those used."""
    rows = {number: row for number, row in enumerate(sheet.rows, 1) if number not in used}
    if sheet.tabs > 1:
        yield Advice(f"Of the {sheet.tabs} sheets, {sheet.tab!r} was read.")
    if text := [number for number, row in rows.items() if any(row)]:
        first = listed([" ".join(filter(None, rows[text[0]]))])
        yield Advice(f"Text skipped: {row_numbers(text)}. The first reads {first}.")
    if blank := [n for n in range(1, max(used)) if n in rows and not any(rows[n])]:
        yield Advice(f"Blank, and skipped: {row_numbers(blank)}.")


def cell_name(record: pd.Series) -> str:
    triangle = " (upper triangle)" if record[EARLIER] else ""
    return f"age {record[AGE]}, period {record[PERIOD]}{triangle}"
