"""Labels of ages and periods as files dress them, with codes, words and footnote marks."""

import re
from collections.abc import Iterable
from functools import lru_cache

from apc.errors import DataError
from apc.tables.labels import RANGE, Span, parse_label

FIRST_YEAR = 1000  # a smaller number is no calendar year
TOTAL = re.compile(
    r"((grand|sub) ?)?totals?\b.*|all\b.*|both\b.*|sum|overall|combined|persons|males? and females?"
    r"|mean|average|crude\b.*|asr\b.*|age.(standardi[sz]ed|adjusted)\b.*",
    re.IGNORECASE,
)
COHORT = re.compile(
    r"(birth.?)?cohort|year.of.birth|birth.?year|(birth|(year.)?born|yob|generation)$", re.I
)
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"\d+[-/. ]+{_MONTH}([-/. ]+\d+)?|{_MONTH}[-/. ]+\d+|\d+([-/.]\d+){{2}}( [\d:]+)?", re.I
)
_LEAD_IN = re.compile(r"^\D*\bage\D*[,:]|^\D*[,:](?=.*\byear)|^\d+: ")  # "Age at death, ", "4044: "
# Other words may surround a range or a calendar year, unless they change what it means.
_AMONG_WORDS = re.compile(rf"((?:[^\W\d]|[ ,])*)({RANGE}|\d{{4}})((?:[^\W\d]| )*)")
_OTHER_MEANING = (
    r"\b(?:days?|weeks?|months?|not|except|excl\w*|before|after|since|until|to|pre|post|and|or"
    r"|per|plus|born|birth|cohort|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b"
)
_FOOTNOTE = re.compile(
    rf"(?<=\S) ?([*†‡¹²³⁴-⁹]+|[(\[](?!{_OTHER_MEANING})(\d|note \d+|[a-z ]+)[)\]])$"
)
_FOOTNOTE_NUMBER = re.compile(r"(\d years?|and over|under \d+|\d-\d+) \d$")
# These say how final a period's figures are, and not how much of it they cover.
_STATUS = {"provisional", "preliminary", "revised", "final", "estimated", "note"}


def bare(label: str) -> str:
    """A label in lower case, without its lead-in, brackets or footnote mark."""
    text = _LEAD_IN.sub("", label.lower()).strip()
    text = _FOOTNOTE_NUMBER.sub(r"\1", _FOOTNOTE.sub("", text))
    return text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text


@lru_cache(maxsize=4096)
def read_label(label: str) -> Span | None:
    """The span that a file's label stands for, or None if it is not a label of years."""
    # R writes 61-65 as X61.65, 85+ as X85. and 2020 as X2020.
    text = re.sub(r"^x(\d+)\.(?!5$)(\d+)$", r"\1-\2", bare(label))
    text = re.sub(r"^x(?=\d)", "", re.sub(r"^x(\d+)\.$", r"\1+", text))
    if span := parse_label(text):
        return span
    match = _AMONG_WORDS.fullmatch(text)
    if not match or re.search(_OTHER_MEANING, f"{match[1]} {match[5]}"):
        return None
    return parse_label(match[2])


def remarks(label: str) -> set[str]:
    """The words of a period's label that could change its meaning. Two letters are a flag."""
    return set(re.findall(r"[^\W\d_]{3,}|\+", label.lower())) - _STATUS


def is_date(label: str) -> bool:
    return bool(_DATE.fullmatch(label))


def is_label(cell: str) -> bool:
    """Dates count, so that the error can say what became of the label."""
    return read_label(cell) is not None or is_date(cell)


def are_years(cells: Iterable[str]) -> bool:
    """Whether the labels among these cells are calendar years, and not ages."""
    return min((x.lower for x in map(read_label, cells) if x), default=0) >= FIRST_YEAR


def refuse_cohorts(names: Iterable[str]) -> None:
    """Stop if what would be read as periods is named as years of birth."""
    if name := next(filter(COHORT.match, names), None):
        raise DataError(
            f"{name!r} holds years of birth, and a table must be laid out by age and period. Give "
            "it a row for each cell with pandas, and add a column 'period': year of birth plus age."
            " If the events are themselves births, rename it 'period'."
        )
