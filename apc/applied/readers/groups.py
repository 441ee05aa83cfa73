"""A file's age and period labels: totals, unknown ages, codes, dates and two-digit years."""

import re
from statistics import mode

import numpy as np
import pandas as pd

from apc.applied.readers.labels import TOTAL, bare, is_date, is_label, read_label, remarks
from apc.applied.readers.records import AGE, EARLIER, PERIOD, Records, listed
from apc.errors import DataError
from apc.tables import columns
from apc.tables.axes import Width, Window, checked_widths, inside
from apc.tables.labels import Span
from apc.tables.result import Advice

_UNKNOWN = re.compile(r"(age )?(unk(nown)?|not (stated|known)|ns|unspecified|missing)( age| \d+)?")
_INFANTS = re.compile(r".*\b(days?|weeks?|months?|neonatal)")
_CI5_AGES = {code: f"{5 * code - 5}-{5 * code - 1}" for code in range(1, 18)}
_CI5_AGES |= {18: "85+", 19: "Unknown"}
_HIGHEST_CODE = 22  # five-year groups up to 100+, and one for unknown ages


def keep_groups(
    records: Records, windows: dict[str, Window | None], width: Width | None, century: int | None
) -> None:
    """Keep the records of one age group and one period inside the windows, with Spans as labels."""
    for column in windows:
        _drop_non_groups(records, column)
    spans = {}
    for column, window in windows.items():
        labels = records.frame[column].unique()
        found = {label: span for label in labels if (span := read_label(label))}
        spans[column] = found = _add_century(records, found, century) if column == PERIOD else found
        outside = [x for x in labels if not _asked_for(x, found.get(x), window, column.strip())]
        _drop(records, column, outside, f"Groups outside{column}s={window}")
    widths = (None, None) if width is None else checked_widths(width)
    for (column, found), wanted in zip(spans.items(), widths, strict=True):
        _refuse_unread(records, column, found)
        if column == PERIOD:
            _refuse_remarks(records, found)
        _settle_overlaps(records, column, found, wanted)
        # "<1" and "0" are one group, so that two files can be matched by their labels.
        found = {x: Span(s.lower, None) if s.width == 1 else s for x, s in found.items()}
        records.frame = records.frame.assign(**{column: records.frame[column].map(found.get)})


def _drop_non_groups(records: Records, column: str) -> None:
    """Leave out totals, unknown ages or dates, and the days and months of a first year of life."""
    labels = records.frame[column].unique()
    groups = {label: read_label(label) for label in labels if is_label(label)}
    kinds = {"Totals": TOTAL, "Unknown groups": _UNKNOWN}
    if column == AGE and any(span and span.lower == 0 for span in groups.values()):
        kinds["Parts of a group"] = _INFANTS
    for kind, pattern in kinds.items():
        such = [x for x in labels if pattern.fullmatch(bare(x))]
        # Where every year is headed "Total 2000" and so on, the total is over something else.
        _drop(records, column, [x for x in such if x not in groups or groups.keys() - such], kind)


def decode_ages(records: Records, age_codes: bool | None) -> None:
    """Small consecutive numbers may be children's ages, or codes for the five-year groups."""
    labels = list(filter(is_label, records.frame[AGE].unique()))
    if age_codes is False or not all(re.fullmatch(r"\d+(\.0)?", x) for x in labels):
        return
    codes = {label: int(float(label)) for label in labels}
    numbers = sorted(codes.values())
    if 1 not in np.diff(numbers) or numbers[-1] > _HIGHEST_CODE:
        return
    if not (age_codes and set(numbers) <= set(_CI5_AGES)):
        raise DataError(
            f"The ages run from {numbers[0]} to {numbers[-1]}, and could be codes for age groups. "
            "For CI5plus's, from 1 for 0-4 to 18 for 85+ and 19 for unknown, pass age_codes=True. "
            "For years of age, pass age_codes=False. Replace any other codes with labels."
        )
    groups = {label: _CI5_AGES[code] for label, code in codes.items()}
    records.frame = records.frame.replace({AGE: groups})
    records.notes.append(Advice("Ages were read as CI5plus's codes, from 1 for 0–4 to 18 for 85+."))


def _asked_for(label: str, span: Span | None, window: Window | None, dimension: str) -> bool:
    """A label that cannot be read was not asked for if no number in it lies in the window."""
    years = [span.lower] if span else list(map(float, re.findall(r"\d+", label)))
    if not span and (not label or window is None or (dimension == "period" and is_date(label))):
        return True
    return bool(inside(np.array(years), window, dimension).any())


def _refuse_unread(records: Records, column: str, spans: dict[str, Span]) -> None:
    for row, label in records.frame[column].drop_duplicates().items():
        if is_date(label):
            raise DataError(
                f"Row {row} has a date, {label!r}, for its{column}. Spreadsheets turn labels such "
                "as 5-9 and 2001-05 into dates: format the column as text, and type them again."
            )
        if not label:
            raise DataError(f"Row {row} has no{column}. Fill it in, under merged cells too.")
        if label not in spans:
            raise DataError(
                f"Row {row} has {label!r} for its{column}, where a number of years or a range such "
                "as 20-24 belongs. Correct it, in the file or with pandas: read_table also takes "
                "a DataFrame."
            )


def _refuse_remarks(records: Records, spans: dict[str, Span]) -> None:
    """Words that only some periods have, such as "partial", may mean that they are not whole."""
    labels = records.frame[PERIOD].drop_duplicates()
    shared = set.intersection(*map(remarks, labels))
    odd = labels.map(lambda label: remarks(label) != shared)
    if odd.any():
        rest = [spans[label].lower for label in labels[~odd]]
        at_an_end = rest and not min(rest) <= spans[labels[odd].iloc[0]].lower <= max(rest)
        window = f"({min(rest):g}, {max(rest):g})" if at_an_end else ""
        raise DataError(
            f"Row {odd.idxmax()} has {labels[odd].iloc[0]!r} for its period, with a remark that "
            "others lack. Part of a period would pass for a fall in the rates. Leave it out with "
            f"periods={window}. Correct it to a plain label if it is a whole period like the rest."
        )


def _add_century(records: Records, spans: dict[str, Span], century: int | None) -> dict[str, Span]:
    short = {label: span for label, span in spans.items() if span.lower < 100}
    if not short:
        return spans
    if century is None or century % 100:
        label = next(iter(short))
        raise DataError(
            f"The period {label!r}, for row {(records.frame[PERIOD] == label).idxmax()}, has no "
            "century. Give that of the earliest period, as in century=1900."
        )
    # On a circle of 100 years, the earliest period is the one after the widest gap.
    starts = np.unique([span.lower for span in short.values()])
    earliest = starts[np.diff(starts, prepend=starts[-1] - 100).argmax()]
    records.notes.append(Advice(f"Two-digit years were read as {century + earliest:g} and later."))
    return spans | {
        label: Span(century + earliest + (span.lower - earliest) % 100, span.width)
        for label, span in short.items()
    }


def _settle_overlaps(
    records: Records, column: str, spans: dict[str, Span], width: float | None
) -> None:
    """Of a wide group and its parts, keep the wide one if it fits the width, or else the parts."""
    bounds = {label: (span.lower, span.end) for label, span in spans.items()}
    kept = list(records.frame[column].unique())
    origin = min(bounds[label][0] for label in kept)
    width = width or mode(sorted(bounds[label][1] - bounds[label][0] for label in kept))
    totals, parts = [], []
    for label in kept:
        start, end = bounds[label]
        within = {x: b for x, b in bounds.items() if start <= b[0] < b[1] <= end}
        within = {x: b for x, b in within.items() if b != (start, end)}
        if (start - origin) % width + end - start <= width:
            parts += [x for x in within if x in kept]
        elif {start, end} <= {year for part in within.values() for year in part}:
            totals.append(label)
    _drop(records, column, totals, "Totals")
    _drop(records, column, parts, "Parts of a group")


def mark_triangles(records: Records, cohort: str | None) -> None:
    """Put `EARLIER` in place of the years of birth. Unlike them, it is the same in every square."""
    frame = records.frame = records.frame.assign(**{EARLIER: 0})
    if cohort:
        labels = frame.pop(columns.column(frame[records.others], cohort).name)
        spans = labels.map(read_label)
        columns.refuse_rows(labels, spans.isna(), "a year of birth belongs there")
        frame[EARLIER] = _lower(frame[PERIOD]) - _lower(frame[AGE]) - _lower(spans)


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """The records under plain names, with each one's first year of birth."""
    born = _lower(frame[PERIOD]) - _lower(frame[AGE]) - frame[EARLIER]
    return frame.assign(cohort=born).rename(columns=str.strip)


def _lower(spans: pd.Series) -> np.ndarray:
    return np.array([span.lower for span in spans])


def _drop(records: Records, column: str, labels: list[str], kind: str) -> None:
    if labels:
        records.frame = records.frame[~records.frame[column].isin(labels)]
        note = f"{kind} left out:{column} {listed(labels)}."
        records.notes.append(note if kind == "Unknown groups" else Advice(note))  # those are data
    if records.frame.empty:
        raise DataError(f"No rows are left. {records.notes[-1]}")
