"""Future populations, summed into the cells of a forecast."""

import numpy as np
import pandas as pd

from apc.applied.trends.standardised import require_population
from apc.errors import DataError
from apc.tables.axes import read_spans
from apc.tables.labels import Span, span_label
from apc.tables.lexis import LexisTable

LARGEST_CHANGE = 3  # the factor between one period's population and the next that must be a mistake


def future_exposure(
    df: pd.DataFrame | None, table: LexisTable, periods: np.ndarray
) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """The exposure with ages down and periods across, and a note if any was interpolated."""
    if df is None:
        ones = np.ones((len(table.ages), len(periods)))
        return None if table.outcome.has_population else ones, ()
    require_population(table, "exposure=")
    columns = set(df.columns) if isinstance(df, pd.DataFrame) else set()
    if not ({"age", "period"} <= columns and {"exposure", "population"} & columns):
        raise DataError(
            "exposure= takes a DataFrame with the columns age, period and exposure (or "
            "population). Name them with df.rename(columns=...)."
        )
    step, (spans, _) = table.step("period"), read_spans(df["period"])
    dated = all(span.width in (None, 1) for span in spans)
    if "exposure" in columns and not (dated and step == 1):
        return _add_up(df, table, periods, step), ()
    if not dated:
        raise DataError("A population is counted in one year, so its period cannot be a range.")
    return _interpolated(df, table, periods, np.unique([span.lower for span in spans]))


def latest_sizes(table: LexisTable) -> np.ndarray:
    """Each age's latest exposure or sample size."""
    return table.cells.weight[np.searchsorted(table.cells.age, table.ages, side="right") - 1]


def _interpolated(
    df: pd.DataFrame, table: LexisTable, periods: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Person-years from the people in the `given` years. Before the first, the table's last serve.

    In a single year, the people at mid-year are also the person-years.
    """
    length = 1 if table.single_years else table.step("period")
    years = periods[:, None] + np.arange(length)
    first, last = years.min(), years.max()
    if not (given >= last).any():
        raise DataError(f"exposure= must reach {last:g}: populations are not extrapolated.")
    start, end = given[given <= first].max(initial=given[0]), given[given >= last].min()
    dates = given[(given >= start) & (given <= end)]
    people = _add_up(df, table, dates, 1)
    if start > first:
        if table.kind != "counts" or (table.cells.period == table.periods[-1]).sum() < len(people):
            raise DataError(f"exposure= must start by {first:g}, the first year to forecast.")
        dates = np.r_[table.periods[-1] + (length - 1) / 2, dates]
        people = np.column_stack([latest_sizes(table) / length, people])
    exposure = np.array([np.interp(years, dates, row).sum(axis=1) for row in people])
    filled = np.setdiff1d(years, given)
    note = (
        f"The populations of {len(filled)} of the {years.size} coming years were interpolated, "
        "along straight lines within each age group."
    )
    return exposure, (note,) if filled.size else ()


def _add_up(df: pd.DataFrame, table: LexisTable, periods: np.ndarray, width: float) -> np.ndarray:
    """The sums for the table's ages, in periods of this width. Rows outside them are not needed."""
    age, age_group = _place(df["age"], table.spans("age"))
    period, period_group = _place(df["period"], [Span(x, width) for x in periods])
    used = (age_group >= 0) & (period_group >= 0)
    people = pd.to_numeric(df.get("exposure", df.get("population")), errors="coerce").astype(float)
    people = people.set_axis(pd.MultiIndex.from_arrays([age, period]))[used]
    for lower, year in people.index[people.index.duplicated()]:
        raise DataError(
            f"exposure= has several rows for age {lower:g} in {year:g}. Select one population, or "
            "add them up."
        )
    every = people.reindex(pd.MultiIndex.from_product([np.unique(x[used]) for x in (age, period)]))
    for lower, year in every.index[~every.between(0, np.inf, inclusive="left")]:
        raise DataError(f"exposure= needs a number of zero or more for age {lower:g} in {year:g}.")
    sums = people.groupby([age_group[used], period_group[used]]).sum().unstack().to_numpy()
    for i, j in np.argwhere(sums == 0):
        raise DataError(f"exposure= has no one at age {table.ages[i]:g} in {periods[j]:g}.")
    years = 1 if table.single_years else table.step("period") / width
    jump = years * sums[:, 0].sum() / latest_sizes(table).sum()
    if table.kind == "counts" and not 1 / LARGEST_CHANGE < jump < LARGEST_CHANGE:
        raise DataError(
            f"The first period in exposure= has {jump:.3g} times the exposure of the table's last. "
            "Give it in the table's units: for person-years, those of the whole period. If it "
            "counts the people in certain years, name the column population."
        )
    return sums


def _place(labels: pd.Series, groups: list[Span]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's lower bound and the position of its group, or −1. Every group must be filled."""
    spans, codes = read_spans(labels)
    starts = np.array([span.lower for span in spans])
    # A bare number lasts until the next, unless single years are wanted.
    gaps, wanted = np.diff(np.unique(starts)), groups[0].width
    bare = gaps.min() if gaps.size and wanted != 1 else wanted
    lengths = np.array([span.width or bare for span in spans])
    position = np.full(len(starts), -1)
    for number, group in enumerate(groups):
        within = (starts >= group.lower) & (starts < group.end)
        filled = np.isinf(group.end) or np.isclose(lengths[within].sum(), group.end - group.lower)
        if group.lower not in starts or not filled:
            found = ", ".join(map(span_label, starts[within], lengths[within])) or "nothing"
            raise DataError(
                f"exposure= must cover the {labels.name} {group} exactly, as one group or in "
                f"parts. It has {found} there."
            )
        position[within] = number
    return starts[codes], position[codes]
