"""Groups with no events, whose effects have no finite estimate without a prior."""

import numpy as np

from apc.core.likelihood import observed_rows
from apc.tables.axes import DIMENSIONS
from apc.tables.cells import Censored
from apc.tables.lexis import LexisTable

MOST_NAMED = 6  # groups of one dimension, in a note


def at_limits(table: LexisTable) -> tuple[np.ndarray, np.ndarray]:
    """Which of the `observed_rows` have no events on record, and which have nothing but events."""
    rows, (low, high) = observed_rows(table), table.outcome.limits
    at_low = rows.response == low
    if isinstance(rows, Censored):
        at_low = at_low | ((rows.limit > 0) & (rows.least == 0))
    return at_low, rows.response == high


def empty_groups(table: LexisTable) -> dict[str, np.ndarray]:
    """By dimension, the levels whose data set only a ceiling (or a floor) on their effect."""
    cell, found = observed_rows(table).cell, {}
    above, below = (np.bincount(cell, ~extreme) > 0 for extreme in at_limits(table))
    for dimension in DIMENSIONS:
        levels = table.cell_levels(dimension)
        sound = np.intersect1d(levels[above], levels[below])
        if (empty := np.setdiff1d(levels, sound)).size:
            found[dimension] = empty
    return found


def weak_prior_note(table: LexisTable, empty: dict[str, np.ndarray]) -> str:
    """Says why a fit needed the weak priors."""
    groups = []
    for dimension, levels in empty.items():
        names = ", ".join(table.group_label(dimension, level) for level in levels[:MOST_NAMED])
        more = f" and {len(levels) - MOST_NAMED} more" if len(levels) > MOST_NAMED else ""
        groups.append(f"{dimension} {names}{more}")
    cause = "Zero counts leave some effects with no finite estimate"
    if groups:
        or_all = ", or nothing else," if table.likelihood == "binomial" else ""
        cause = f"There are no events on record{or_all} in {'; '.join(groups)}"
    return (
        f"{cause}. All the data were kept, and a weak prior on each "
        "group's departure from its straight line keeps the estimates finite."
    )
