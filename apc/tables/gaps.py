"""The check that a table's cells leave nothing open but the slope, and any sawtooth."""

import math
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from apc.errors import DataError
from apc.tables.axes import SLACK, require_three

if TYPE_CHECKING:
    from apc.tables.lexis import LexisTable

# Rounding leaves a zero eigenvalue below this share of the largest.
ZERO_EIGENVALUE = 1e-11


def refuse_gaps(table: "LexisTable") -> None:
    """Count the directions in which the effects can move without changing any cell.

    They are the null space of X, the indicators of age, period and cohort, and so the zero
    eigenvalues of XᵀX. Two only move constants between the dimensions, `sawteeth` more come from
    unequal widths, and one is the slope. Any other comes from gaps in the data.
    """
    require_three(len(table.ages), "age")
    require_three(len(table.periods), "period")
    if not table.regular:  # smooth curves need only a plane that the cells pin down
        places = np.column_stack([table.cells.age, table.cells.period])
        if np.linalg.matrix_rank(places - places[0], tol=SLACK) < 2:
            raise DataError("The cells lie on one line, so age cannot be told from period.")
        require_three(len(table.cohorts), "cohort")
        return
    X = table.indicators[:, 1:]
    eigenvalues = np.linalg.eigvalsh((X.T @ X).toarray())
    zeros = int((eigenvalues < ZERO_EIGENVALUE * eigenvalues[-1]).sum())
    if (left := zeros - 2 - table.sawteeth) > 1:
        smooth = " For smooth curves, pass width=None." if table.respondents else ""
        raise DataError(f"The cells leave {left} directions unidentified. {_cause(table)}{smooth}")


def _cause(table: "LexisTable") -> str:
    # With unequal widths, a cohort is seen again only after their least common multiple.
    (age, period), step = table.widths, table.step("cohort")
    years = step * math.lcm(round(age / step), round(period / step))
    for dimension, width in (("period", period), ("age", age)):
        if np.ptp(levels := table.levels(dimension)) < years:
            return (
                f"With {age:g}-year ages and {period:g}-year periods, the model needs at least "
                f"{years / width + 1:g} {dimension} groups in a row, and there are {len(levels)}: "
                "no cohort is seen twice. Add more of them."
            )
    ages = np.arange(table.ages[0], table.ages[-1] + SLACK, age)
    periods = np.arange(table.periods[0], table.periods[-1] + SLACK, period)
    empty = sorted(set(product(ages, periods)) - set(table.index))
    return (
        f"The ages run from {table.ages[0]:g} to {table.ages[-1]:g}, and the empty cells include "
        f"{', '.join(f'age {a:g} in period {p:g}' for a, p in empty[:4])}. Widen the groups with "
        "width=, or select a fuller part with ages= or periods=."
    )
