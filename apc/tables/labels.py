"""Labels of age groups and periods, such as ``20-24``, ``85+`` and ``1980-84``."""

import math
import re
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np

DECIMALS = 6  # years are rounded to these, so that thirds and tenths compare as equal
MODAL_AGE_AT_DEATH, AGEING = 85, 0.11  # round figures for a rich country, not a published table


class Span(NamedTuple):
    """A group's lower bound and its width in years: None if unstated, infinite if open."""

    lower: float
    width: float | None

    @property
    def end(self) -> float:
        return self.lower + (self.width or 1)

    @property
    def mean(self) -> float:
        """The middle of the group or, for an open one, the mean age of those who have reached it.

        An open group's ages x ≥ a are weighted by survival under Gompertz's (1825) law,

            S(x) = exp(H(a) − H(x)),    H(x) = exp(b (x − M)),

        with the round parameters M = `MODAL_AGE_AT_DEATH` and b = `AGEING`.
        """
        if self.width != math.inf:
            return (self.lower + self.end) / 2
        x = self.lower + np.arange(0.05, 120, 0.1)
        H = np.exp(AGEING * (x - MODAL_AGE_AT_DEATH))
        # To half a year, so that its cohorts are among those of the other groups.
        return round(2 * np.average(x, weights=np.exp(H[0] - H))) / 2

    def __str__(self) -> str:
        return span_label(self.lower, self.width or 1)


_NUMBER = r"(\d+(?:\.[05]0*)?)"  # a whole year or a mid-point; 1961.65 is neither
_OPEN = r"\+|plus|(?:and|or|&) *(?:over|older|above|more|up)"
RANGE = r"(\d+)\s*(?:[-‐‑‒–—−_]|--|to)\s*(\d+)"
_UNITS = re.compile(r"\b(?:of age|ages?|aged|old)\b|(?<![a-z])(?:years?|yrs?|y)(?![a-z])")
_LONGEST_WRAP = 20  # 98-02 crosses a century, but 24-20 is a slip and not 97 years


@lru_cache(maxsize=4096, typed=True)
def parse_label(label: object) -> Span | None:
    """The span that a label stands for, or None if it is not a label of years."""
    if isinstance(label, Span):
        return label
    if isinstance(label, Real) and not isinstance(label, bool):
        return Span(float(label), None) if math.isfinite(label) else None
    text = _UNITS.sub("", str(label).lower()).strip(" _")
    if match := re.fullmatch(_NUMBER, text):
        return Span(float(match[1]), None)
    if match := re.fullmatch(rf"{_NUMBER}\s*(?:{_OPEN})|(?:≥|>=|ge)\s*{_NUMBER}", text):
        return Span(float(match[1] or match[2]), math.inf)
    if match := re.fullmatch(rf"(?:<|under|less than|lt)\s*{_NUMBER}", text):
        return Span(0.0, float(match[1]))
    if match := re.fullmatch(rf"\[{_NUMBER},\s*(\d+\.?\d*|inf)\)", text):  # from cut()
        width = float(match[2]) - float(match[1])
    elif match := re.fullmatch(RANGE, text):
        first, last = match.groups()
        width = int(last) - int(first) + 1
        if len(last) == 2 and (len(first) == 4 or width + 100 < _LONGEST_WRAP):
            width = (width - 1) % 100 + 1
    else:
        return None
    return Span(float(match[1]), float(width)) if width > 0 else None


def span_label(lower: float, width: float) -> str:
    """The label of a group: ``20–24``, or ``20`` for a single year."""
    if width == math.inf:
        return f"{lower:g}+"
    return f"{lower:g}" if width <= 1 else f"{lower:g}–{lower + width - 1:g}"
