"""From text to numbers: decimal marks, thousands separators and marks for missing cells."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from apc.applied.readers.records import LIMIT, Records, cell_name, listed, row_numbers
from apc.errors import DataError
from apc.tables.result import Advice

type Marks = list[str | float]

_MISSING = re.compile(
    r"[-–—.…:~^*†‡?/]*|: ?[a-z@]{1,4}|[xs]|n[./]?a\.?|nan|null|none|missing|suppressed|unreliable"
    r"|[<≤]=? ?\d+|confidential|not (applicable|available)|#n/a|#div/0!|\[[cxz]\]",
    re.IGNORECASE,
)
_DASH = re.compile(r"[-–—]+|none", re.IGNORECASE)
_WITHHELD = re.compile(r"suppressed|confidential|[xs^]|\*+|\[c\]|: ?@?c", re.IGNORECASE)
# Letters are a flag, unless they could be a multiple (12k) or a mistyped digit (1O).
_FLAG = re.compile(r"(?<=\d) ?([*†‡]+|[(\[][a-z ]+[)\]]|(?![km]|\B[oil])[a-z@]{1,3})$", re.I)
_FOOTNOTE = re.compile(r"#(?!n/a$|\S+[!?]$)|(sources?|notes?)\b", re.IGNORECASE)  # not #REF!
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)"
        rf"(\d*([{mark}]\d*)?(e[-+]?\d+)?|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+([{mark}]\d*)?)",
        re.IGNORECASE,
    )
    for mark, other in (".,", ",.")
}


def is_value(text: str) -> bool:
    return bool(text) and bool(readings(text) or _MISSING.fullmatch(text))


def holds_numbers(first: str, values: list[str]) -> bool:
    """Whether a row without good labels is a total or a mistake, rather than a footnote or rule."""
    found = list(filter(is_value, values))
    has_digits = any(map(str.isdigit, "".join(found)))
    return 2 * len(found) >= len(values) and has_digits and not _FOOTNOTE.match(first)


def decimal_mark(records: Records, whole: pd.DataFrame) -> str:
    """The decimal mark that the records show or, failing that, the whole file."""
    for frame in (records.frame, whole):
        shown: dict[str, str] = {}
        unclear: dict[str, tuple[object, str, dict[str, float]]] = {}
        cells = pd.concat(frame[name] for name in records.measures.values()).drop_duplicates()
        for row, text in cells.items():
            values = {} if text.isdecimal() or text in records.sheet.exact else readings(text)
            if len(values) == 1:
                shown.setdefault(next(iter(values)), f"{text!r} in row {row}")
            elif len(set(values.values())) > 1:
                unclear.setdefault("," if "," in text else ".", (row, text, values))
        if len(shown) > 1:
            raise DataError(f"Decimal marks are mixed: {shown['.']}, but {shown[',']}. Use one.")
        if shown or not unclear:
            return next(iter(shown), ".")
    # Between commas, "1,234" is a count and 1.234 a rate; the other way round is suspect.
    usual = "." if [*records.measures] == ["rate"] else ","
    if records.sheet.delimiter == "," and set(unclear) == {usual}:
        return "."
    row, text, values = next(iter(unclear.values()))
    raise DataError(
        f"Row {row} holds {text!r}, and no other value shows how to read it. Give decimal='.' for "
        f"{values['.']:g}, or decimal=',' for {values[',']:g}."
    )


def read_values(
    records: Records, decimal: str, missing: Marks, zero: Marks, suppressed_below: int | None
) -> None:
    """Turn the measures into numbers: NaN where missing, with a LIMIT where a count is withheld."""
    frame = records.frame = records.frame.copy()
    marks, flags, empty = [], [], np.zeros(len(frame), bool)
    for role, name in records.measures.items():
        numbers, limits = {}, {}
        # Among counts, a mark may stand for a small one, which is not simply missing.
        censor = role == "events" and suppressed_below != 0
        for row, text in frame[name].drop_duplicates().items():
            number = readings(text).get("." if text in records.sheet.exact else decimal)
            is_mark = number is None and _MISSING.fullmatch(text)
            if text in zero:
                numbers[text] = 0.0
                records.notes.append(f"Read as zero: {text!r}.")
            elif text in map(str, missing) or number in missing:
                marks.append(text)
            elif number is not None and number >= 0:
                numbers[text] = number
                flags += _FLAG.findall(text)
            elif is_mark and censor and (limit := _stated_limit(text) or suppressed_below):
                limits[text] = limit
            elif is_mark and not (censor and (_DASH.fullmatch(text) or _WITHHELD.fullmatch(text))):
                marks.append(text)
            else:
                cell = cell_name(frame[frame[name] == text].iloc[0])
                remedy = _remedy(text, decimal, missing, zero)
                raise DataError(f"Row {row} holds {listed([text])} at {cell}. {remedy}")
        if not numbers:
            raise DataError(f"Column {name.strip()!r} holds no numbers: {listed(frame[name])}.")
        if limits:
            frame[LIMIT] = frame[name].map(limits)
        empty |= ~frame[name].isin([*numbers, *limits]).to_numpy()
        frame[name] = frame[name].map(numbers)
    if marks:
        found = f"{listed(marks)} in {row_numbers(frame.index[empty])}"
        records.notes.append(Advice(f"Read as missing, not as zero: {found}."))
    if flags:
        records.notes.append(Advice(f"Numbers flagged {listed(flags)} were kept."))


def _remedy(text: str, decimal: str, missing: Marks, zero: Marks) -> str:
    as_missing = f"pass missing={[*missing, text]!r}."
    if decimal in readings(text):
        return f"It cannot be negative. For a code, {as_missing}"
    remedy = f"A number with decimal mark {decimal!r} belongs there: correct it."
    if _DASH.fullmatch(text):
        remedy = f"If it means no events, pass zero={[*zero, text]!r}."
    elif _WITHHELD.fullmatch(text):
        remedy = "Leaving out the small counts would bias the trends. "
        remedy += "If counts under 10, say, are withheld, pass suppressed_below=10."
    # A number is never to be thrown away.
    return remedy if re.search(r"\d", text) else f"{remedy} If nothing is known of it, {as_missing}"


def _stated_limit(text: str) -> int | None:
    """The number that a count such as <5 or ≤4 is under."""
    found = re.fullmatch(r"(<|<=|≤) ?(\d+)", text)
    return int(found[2]) + (found[1] != "<") if found else None


@lru_cache(maxsize=16384)
def readings(text: str) -> dict[str, float]:
    """The value of the text under each decimal mark that makes it a number."""
    if text.isdecimal():
        return dict.fromkeys(".,", float(text))
    text = _FLAG.sub("", text).replace("−", "-")
    return {
        mark: float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }
