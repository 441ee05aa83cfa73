"""Data that are not what they seem: codes among answers, and counts withheld or in thousands."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import special

from apc.errors import DataError
from apc.tables.cells import Cells
from apc.tables.grid import Grid
from apc.tables.labels import DECIMALS
from apc.tables.result import Advice

_LONG_CODE = re.compile(r"-?(9+[5-9]|([678])\2+)|-100")  # -98, 88, 997, 9999
SHORT_SCALE = 30  # above a scale that ends by here, even a single 99 is a code
WELL_USED = 20, 0.02  # a scale's last point has this many answers and this share; a tail has not
MOST_THOUSANDS = 100_000  # a typical cell has under a hundred million person-years
FEW_CELLS = 30  # a smaller table looks smooth by chance too often for a note
SMOOTH_VARIANCE, SMOOTH_P = 0.2, 0.01  # the share of Poisson's variance, and its p-value
SMALLEST_PRINTED = 3, 40  # where a source that withholds small counts is likely to start
CHANCE_GAPS = 2  # so few empty counts show no pattern


def check_codes(codes: list[int], name: str, missing: Collection[object] | None) -> list[str]:
    """Stop at likely codes, or only note them if the user has listed some and left these."""
    found = f"Column {name!r} holds {', '.join(map(str, codes))}, apart from its other values."
    if codes and missing is None:
        raise DataError(
            f"{found} If such values stand for no answer, pass missing={codes}. If they are real "
            "answers, pass missing=[]."
        )
    return [Advice(f"{found} These were kept as answers.")] if codes else []


def refuse_suppressed(grid: Grid, count: np.ndarray, at_risk: np.ndarray) -> None:
    """Stop if counts are empty only where they are smallest, since dropping them would bias."""
    empty, smallest = np.isnan(count) & (at_risk > 0), count[count > 0].min(initial=np.inf)
    if empty.sum() <= CHANCE_GAPS or not SMALLEST_PRINTED[0] <= smallest <= SMALLEST_PRINTED[1]:
        return
    least_at_age = pd.Series(count).groupby(grid.i).transform("min")
    if not (least_at_age[empty] > 2 * smallest).any():
        raise DataError(
            f"{empty.sum():,} counts are empty, the first at {grid.cell_name(empty)}, all at ages "
            f"with few events, and none is from 1 to {smallest - 1:g}. They look suppressed, and a "
            "fit without them would be biased. Give the source's limit, as in suppressed_below=10, "
            "or suppressed_below=0 if they are simply missing."
        )


def check_unit(cells: Cells) -> list[str]:
    """Counts in thousands have the right rates, but would get errors 30 times too wide."""
    if not too_smooth(cells):
        return []
    found = "The counts vary far less than chance allows, as if modelled or given in thousands."
    events = (cells.response * cells.weight).round(DECIMALS)
    thousandths = (events % 1).any() and (events == events.round(3)).all()
    if thousandths and np.median(cells.weight) < MOST_THOUSANDS:
        raise DataError(
            f"{found} If events and exposure are in thousands, pass counted_in=1000. If they are "
            "estimates of single events, pass counted_in=1."
        )
    if len(cells) < FEW_CELLS:
        return []
    return [Advice(f"{found} For thousands, pass counted_in=1000.")]


def likely_codes(answers: np.ndarray) -> list[int]:
    """The values that look like codes for a missing answer, and stand apart from the rest.

    A long tail, as of incomes or children, thins out; a scale stops, and its codes come after a
    gap. A code that adjoins the scale, such as 8 after 1 to 7, cannot be told from an answer.
    """
    values, counts = np.unique(answers, return_counts=True)
    long = np.isin(values, [x for x in values[values % 1 == 0] if _LONG_CODE.fullmatch(f"{x:.0f}")])
    if (~long).sum() < 2:
        return []
    reach = np.abs(values[~long]).max()
    codes = long & (np.abs(values) > 2 * reach) & ((counts > 1) | (reach <= SHORT_SCALE))

    # A few small negative numbers, unless the scale runs through zero or mirrors them.
    negatives, highest = values[~codes & (values < 0)], values[~codes][-1]
    is_scale = (-1 in values and 0 in values) or -highest in negatives or highest < 0
    if not is_scale and np.isin(negatives, np.arange(-9, 0)).all():
        codes |= values < 0

    # Digits from 6 to 9 after a gap, beyond a short scale whose last point is well used.
    rest = values[~codes]
    last = rest[np.argmax(np.diff(rest, append=np.inf) != 1)]
    beyond = ~codes & (values > last)
    number, share = WELL_USED
    well_used = counts[values == last][0] >= max(number, share * len(answers))
    if last > rest[0] and well_used and np.isin(values[beyond], (6, 7, 8, 9)).all():
        codes |= beyond
    return values[codes].astype(int).tolist()


def too_smooth(cells: Cells) -> bool:
    """Whether counts lie far closer to those before and after them than chance would allow.

    For three rates r in a row at one age, with exposures n and the weights w = (−½, 1, −½),

        z² = (Σ w r)² / (r̄ Σ w² / n)

    is about χ² on one degree of freedom if the counts are Poisson and their trend is straight.
    These are the pseudo-residuals of Gasser, Sroka and Jennen-Steinmetz (1986).
    """
    in_a_row = np.flatnonzero(cells.age[:-2] == cells.age[2:]) + np.arange(3)[:, None]
    r, n, w = cells.response[in_a_row], cells.weight[in_a_row], np.array([-0.5, 1, -0.5])
    variance = r.mean(axis=0) * (w**2 @ (1 / n))
    z2 = (w @ r)[variance > 0] ** 2 / variance[variance > 0]
    if len(z2) < 3:
        return False
    # Neighbouring comparisons share cells, so they count for about half as many.
    p_value = special.chdtr(len(z2) / 2, z2.sum() / 2)
    return bool(z2.mean() < SMOOTH_VARIANCE and p_value < SMOOTH_P)
