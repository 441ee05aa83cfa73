"""Finding a table's header, and its columns by their usual names."""

import re
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from apc.applied.readers.labels import are_years, is_date, is_label, read_label
from apc.applied.readers.records import Rows, listed
from apc.applied.readers.values import is_value
from apc.errors import DataError
from apc.tables.axes import MAX_YEARS
from apc.tables.columns import named, plain

type Columns = dict[str, str | None]  # for each role, the name that the user gave

HEAD_ROWS = 200
_WIDEST_GROUP = 25  # neighbouring numbers further apart than this are data, not labels
_WANTED = """\
It needs a row for each cell, under one header such as
    Age | Year | Deaths | Population
or else a column for each period or age group, under one header such as
    Age | 1990-94 | 1995-99 | 2000-04
If it has such a shape under other names, give them with age= and period=. A period is a date of
the events, and not of birth. Otherwise reshape it with pandas: read_table also takes a DataFrame.\
"""
_USUAL = {
    "age": r"a|((single|five|ten) year )?ages?( ?(groups?|grp|gp|band|class|range|cat(egory)?))?"
    r"( name| (in )?years)?|age (at|recode) .*",
    "period": r"p|(calendar |time )?(periods?|years?|yr)|(year|period) of (death|diagnosis)",
    "rate": r"(?!.*\b(se|error|ci|lower|upper|log)\b)(.*\brates?\b.*|incidence|mortality|mx)",
    "events": r"d|((number|no|n) (of )?)?(events?|deaths?|cases?|counts?|arrests)",
    "exposure": r"y|exposures?|pop(ulation)?( size| at risk)?|person ?(years?|time)( at risk)?"
    r"|py(rs?|ears)?|trials",
}


class Header(NamedTuple):
    layout: str  # "long", "wide" or "nci"
    row: int  # counted from 1; the data follow it
    names: list[str]


def find_header(rows: Rows, columns: Columns) -> Header | None:
    """The first row that names an age and a period column, or that lists periods or ages."""
    filled = [(number, row) for number, row in enumerate(rows[:HEAD_ROWS], 1) if any(row)]
    after_settings, start = False, _likely_header(rows)
    for (number, row), (_, below) in pairwise(filled):
        after_settings |= nci_setting(row, "start age") is not None
        mostly_values = 2 * sum(map(is_value, below)) >= sum(map(bool, below))
        if after_settings and mostly_values and ":" not in below[0]:
            return Header("nci", number, [""] * len(below))
        if _lists_groups(row):
            return Header("wide", number, row)
        both = all(matches(row, role, columns) for role in ("age", "period"))
        if both and number > start and not _lists_groups(below):
            return Header("long", number, row)
    return None


def unknown_layout(rows: Rows, cause: str) -> DataError:
    """An error that shows the first rows as they were read, and the shapes that are wanted."""
    start = _likely_header(rows)
    filled = [(n, row) for n, row in enumerate(rows[start:HEAD_ROWS], start + 1) if any(row)]
    if len(filled) < 2:
        return DataError("There is no table at the top of the file.")
    shown = "".join(f"  {n:>3}: {' | '.join(row)[:90]}\n" for n, row in filled[:6])
    return DataError(f"{cause} The rows were read as\n{shown}{_WANTED}")


def _likely_header(rows: Rows) -> int:
    """The place of the first row above the data that is as long. A title split up seldom is."""
    head = enumerate(rows[:HEAD_ROWS])
    at = next((i for i, row in head if sum(x[:1].isdigit() for x in row) > 2), 0)
    return next((i for i in range(at) if len(rows[i]) == len(rows[at])), 0)


def nci_setting(row: list[str], key: str) -> int | None:
    found = re.match(rf"{key}(?: \(years\))? ?: ?(\d+)(?: |$)", " ".join(row).strip().lower())
    return int(found[1]) if found else None


def matches(names: list[str], role: str, columns: Columns) -> list[str]:
    """The names that could be this role's column."""
    if (given := columns.get(role)) is not None:
        return named(names, given)
    taken = [plain(name) for name in columns.values() if name]
    usual = re.compile(_USUAL[role])
    return [name for name in names if usual.fullmatch(plain(name)) and plain(name) not in taken]


def find_column(names: list[str], role: str, columns: Columns) -> str | None:
    found, given = matches(names, role, columns), columns.get(role)
    if len(found) > 1:
        raise DataError(
            f"{len(found)} columns could hold the {role}: {listed(found)}. Pick one with {role}=, "
            "or, in a second file, drop the others."
        )
    if given is not None and not found:
        raise DataError(f"There is no column {given!r}. The columns are {listed(names, 30)}.")
    return found[0] if found else None


def _lists_groups(row: list[str]) -> bool:
    """Whether a row holds a run of ages or of years. A row of data starts with a label."""
    bounds = sorted(span.lower for span in map(read_label, row) if span)
    if len(bounds) + sum(map(is_date, row)) < 3:
        return False
    if is_label(row[0]) and not matches(row, "age", {}):
        return False
    gaps = [later - earlier for earlier, later in pairwise(bounds)]
    ages_or_years = not bounds or bounds[-1] <= MAX_YEARS["age"] or are_years(row)
    return ages_or_years and median_low(gaps or [0]) <= _WIDEST_GROUP
