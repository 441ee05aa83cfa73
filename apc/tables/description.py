"""What a table says of itself: its notes, its summary and its printed heading."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from apc.tables.axes import DIMENSIONS
from apc.tables.labels import Span

if TYPE_CHECKING:
    from apc.tables.lexis import LexisTable


def notes(table: "LexisTable") -> tuple[str, ...]:
    notes = list(table.remarks)
    if table.censored and (limits := table.censored.limit).any():
        notes.append(
            f"Suppressed counts, each fitted as lying between {table.censored.least} and "
            f"{limits.max() - 1:g}: {(limits > 0).sum():,}."
        )
    people, top = table.respondents, table.spans("age")[-1]
    if top.width == np.inf and table.regular and not (people and people.clocks):
        closed = Span(top.lower, table.step("age"))
        notes.append(f"The open group {top} is placed as if it were {closed}.")
    if not (table.regular or people):
        notes.append("The cells form no grid, so each counts at its mean age and date.")
        if top.width == np.inf:
            notes.append(
                f"The open group {top} is placed at age {table.ages[-1]:g}, its mean under a "
                "Gompertz curve with round parameters."
            )
    if table.sawteeth:
        notes.append(
            "Ages and periods differ in width, so the data leave a sawtooth open as well. It "
            "is settled by making the cohort curve's second differences smallest. A cohort's "
            f"level is period minus age, so the last, {table.cohorts[-1]:g}, was born in "
            f"{table.group_label('cohort', table.cohorts[-1])}."
        )
    return tuple(notes)


def summary(table: "LexisTable") -> pd.Series:
    facts: dict[str, object] = {"outcome": table.label, "likelihood": table.likelihood}
    for dimension in DIMENSIONS:
        levels = table.levels(dimension)
        first, last = (table.group_label(dimension, level) for level in levels[[0, -1]])
        facts[f"{dimension} groups"] = f"{len(levels)}, from {first} to {last}"
    facts["cells"] = len(table.cells)
    facts["missing cells"] = _places(table) - len(table.cells)
    if table.kind == "individuals":
        facts["respondents"] = int(table.cells.rows.sum())
    facts |= {f"left out, {reason}": count for reason, count in table.left_out.items()}
    facts |= {f"note {number}": note for number, note in enumerate(table.notes, 1)}
    return pd.Series(facts, name="summary")


def heading(table: "LexisTable") -> list[str]:
    facts = summary(table)
    age, period = (f"{width:g} year{'s' * (width != 1)}" for width in table.widths)
    widths = f"each {age}" if age == period else f"{age} and {period}"
    size = (
        f"{len(table.ages)} age groups × {len(table.periods)} periods, "
        f"{widths} wide, {len(table.cohorts)} cohorts"
    )
    if not table.regular:
        cells = f"{len(table.cells):,} {'cells' if table.form == 'bands' else 'triangles'}"
        size = f"{cells} at {len(table.ages)} ages and {len(table.periods)} dates"
    counts = [
        f"{name[0].upper() + name[1:]}: {count:,}."
        for name, count in facts["missing cells":].items()
        if isinstance(count, int) and count
    ]
    lines = [f"Lexis table of {table.label}: {size}.", " ".join(counts)]
    return [line for line in lines if line]


def _places(table: "LexisTable") -> int:
    """How many cells the table would have if none were missing."""
    if not table.regular:
        ages, periods = (len(set(table.spans(d))) for d in ("age", "period"))
        return ages * periods * (2 if table.form == "triangles" else 1)
    ages, periods = (round(np.ptp(table.levels(d)) / table.step(d)) for d in ("age", "period"))
    return (ages + 1) * (periods + 1)
