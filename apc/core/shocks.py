"""Leaving out the periods that hold years known to be exceptional."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from apc.errors import DataError
from apc.tables.lexis import LexisTable

LEAST_PERIODS = 3  # two have a line through them, and nothing more


def without_shocks(table: LexisTable, shocks: float | Sequence[float]) -> LexisTable:
    """The table without the periods that hold these years, and with notes that say so."""
    years = np.atleast_1d(shocks)
    if not years.size:
        return table
    if years.dtype.kind not in "iuf" or years.ndim > 1:
        raise ValueError(f"shocks= takes years, such as [2020, 2021], not {years.tolist()!r}.")
    starts, ends = np.array([(span.lower, span.end) for span in table.spans("period")]).T
    holds = (years[:, None] >= starts) & (years[:, None] < ends)
    shocked, absent = holds.any(axis=0), years[~holds.any(axis=1)]
    missing = f"The table has no data for the shocks in {', '.join(f'{x:g}' for x in absent)}."
    if not shocked.any():
        raise DataError(missing)
    if len(np.unique(starts[~shocked])) < LEAST_PERIODS:
        raise DataError("At least three periods are needed, and shocks= leaves fewer.")

    names = ", ".join(period_label(table, start) for start in np.unique(starts[shocked]))
    notes = [f"Left out of the fit as exceptional: {names}."] + [missing] * bool(absent.size)
    kept = table.take(~shocked[table.positions("period")])
    return replace(kept, remarks=table.remarks).with_notes(*notes)


def period_label(table: LexisTable, start: float) -> str:
    """The name of the period that starts in this year."""
    return table.group_label("period", table.periods[table.starts("period") == start][0])
