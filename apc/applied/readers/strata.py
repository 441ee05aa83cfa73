"""Picking or adding up strata, such as the sexes, so that each cell has one record."""

from functools import partial, reduce

import numpy as np
import pandas as pd

from apc.applied.readers.headers import HEAD_ROWS, matches
from apc.applied.readers.labels import COHORT, TOTAL
from apc.applied.readers.records import AGE, CELL, LIMIT, Records, cell_name, listed
from apc.errors import DataError
from apc.tables.columns import named, several
from apc.tables.result import Advice

_HIDDEN = (["Show Zero Values: False"], ["Show Suppressed: False"])  # under CDC WONDER's exports
FEW_EVENTS = 20  # at an age with counts under this, an absent row may be one that was withheld
ROUNDED_TOTAL = 0.001  # the share by which rounding may part a total from its sum


def splits(records: Records, given: str) -> bool:
    """Whether a table has these strata. A population's column of measures, all alike, is none."""
    levels = [x for name in named(records.others, given) for x in records.frame[name].unique()]
    return matches(levels, "exposure", {}) != levels


def allow_lacking(tables: list[Records], asked: list[str]) -> None:
    """Of counts and their population, either may lack strata that the other has."""
    if [*tables[-1].measures] == ["exposure"]:
        present = [x for x in asked if any(splits(records, x) for records in tables)]
        for records in tables:
            records.lacking = [x for x in present if not splits(records, x)]
            records.notes += [f"It is not split by {x!r}." for x in records.lacking]


def stratum(records: Records, given: str) -> str:
    if found := named(records.others, given):
        return found[0]
    others = listed(records.others, 30) or "none"
    raise DataError(f"There is no column of strata {given!r}. The other columns are: {others}.")


def pick(records: Records) -> None:
    """Keep the levels in `where`."""
    for given in (x for x in records.where if x not in records.lacking):
        name, levels = stratum(records, given), [*map(str, several(records.where[given]))]
        # The rarest come first, since a mistyped level is rare.
        present = records.frame[name].value_counts(ascending=True).index.tolist()
        chosen = []
        for level in levels or [""]:
            if not (found := _same_level(present, level)):
                raise DataError(f"No row has {level!r} for {name!r}, only {listed(present, 20)}.")
            chosen += found
        others = [x for x in present if x not in chosen]
        records.frame = records.frame[~records.frame[name].isin(others)]
        left_out = f", and not {listed(others, 60)}" if others else ""
        records.notes.append(f"Only rows where {name!r} is {listed(levels)} were read{left_out}.")


def _same_level(present: list[str], level: str) -> list[str]:
    """The levels with this text in any case or, failing that, this number, as 1.0 is 1."""
    number, *numbers = pd.to_numeric([level, *present], errors="coerce")
    as_text = [x for x in present if x.casefold() == level.casefold()]
    return as_text or [x for x, its in zip(present, numbers, strict=True) if its == number]


def _columns(records: Records, given: object) -> list[str]:
    return [stratum(records, x) for x in several(given) if x not in records.lacking]


def add_up(records: Records, sum_over: object, same_population: object, absent: str | None) -> None:
    """Add up the strata in `sum_over`, and leave each cell's measures under their roles' names."""
    names = _columns(records, sum_over)
    shared = None if same_population is None else _columns(records, same_population)
    if not set(shared or []) <= set(names):
        raise DataError("same_population= can name only columns that are in sum_over=.")
    frame, measures = records.frame, [*records.measures.values()]
    unused = [x for x in records.others if x not in names and not named(records.where, x)]
    if unused := [x for x in unused if frame[x].any()]:
        records.notes.append(Advice(f"Columns not used: {listed(unused)}."))
    if names and "rate" in records.measures:
        raise DataError("Rates cannot be added up: sum_over= needs counts with exposure.")
    if names and LIMIT in frame:
        raise DataError(
            f"The count in row {frame[LIMIT].first_valid_index()} is withheld, so its strata "
            "cannot be added up. Pick one stratum, or the file's own totals, with where=."
        )
    for name in names:
        _refuse_total(frame, name, measures[0], records.where)
        if COHORT.match(name):  # triangles: each cell has two cohorts of its own
            frame[name] = frame.groupby([*CELL, *set(names) - {name}], sort=False).cumcount()
    frame = _fill_absent(records, names, absent)
    if strata := names and frame.groupby(names).ngroups:
        records.notes.append(f"{strata} strata of {listed(names)} were added up.")
    for position, name in enumerate(names):
        frame = _sum_over(frame, [*CELL, *names[position + 1 :]], name, measures, shared)
    if shared:
        records.notes.append(f"Exposure counts once over {listed(shared)}.")
    roles = {name: role for role, name in records.measures.items()}
    records.frame = frame.filter([*CELL, LIMIT, *roles]).rename(columns=roles)


def _fill_absent(records: Records, names: list[str], absent: str | None) -> pd.DataFrame:
    """Sources leave out the rows with few events, and a fit without those would be biased."""
    frame, events = records.frame, records.measures.get("events")
    axes = [frame[keys].drop_duplicates() for keys in (*([x] for x in CELL), names) if keys]
    if np.prod([len(axis) for axis in axes]) == len(frame) or not (events or names):
        return frame
    full = reduce(partial(pd.merge, how="cross"), axes)
    gaps = pd.concat([frame[full.columns], full]).drop_duplicates(keep=False)
    counts_only = [*records.measures] == ["events"]
    if absent == "missing" or (absent == "zero" and counts_only):
        records.notes.append(f"Absent rows, read as {absent}: {len(gaps):,}.")
        return pd.concat([frame, gaps.assign(**{events: 0} if events and absent == "zero" else {})])
    if any(row[:1] in _HIDDEN for row in records.sheet.rows[-HEAD_ROWS:]):
        cause = "The export hides rows with no events or few. Export it again with zero and "
        cause += "suppressed values shown, and pass suppressed_below=10."
    elif counts_only:
        cause = "If they had no events, pass absent='zero'; if nothing is known, absent='missing'."
    elif names or absent or 0 < frame.loc[frame[AGE].isin(gaps[AGE]), events].min() < FEW_EVENTS:
        cause = "If they had few events, leaving them out would bias the rates: add them, with "
        cause += "their exposure. If nothing is known of them, pass absent='missing'."
    else:
        return frame
    raise DataError(f"Rows are absent ({len(gaps):,}), as at {cell_name(gaps.iloc[0])}. {cause}")


def _sum_over(
    frame: pd.DataFrame, keys: list[str], name: str, measures: list[str], shared: list[str] | None
) -> pd.DataFrame:
    """Sum over one column. Causes of death, say, split the events but not the population."""
    groups = frame.groupby(keys, sort=False)
    sums = groups[measures].sum().where(groups[measures].count().eq(groups.size(), axis=0))
    if len(measures) == 2 and frame[name].nunique() > 1:
        same = (groups[measures[1]].nunique() <= 1).all()
        if same and shared is None:
            raise DataError(
                f"The strata of {name!r} have the same exposure in every cell. If they split the "
                f"events of one population, as causes do, pass same_population={name!r}. If they "
                "are separate populations, pass same_population=()."
            )
        if name in (shared or []):
            if not same:
                raise DataError(f"The strata of {name!r} differ in exposure: not one population.")
            sums[measures[1]] = groups[measures[1]].first()
    return sums.reset_index()


def refuse_repeats(records: Records, sum_over: list[str], events: str | None) -> None:
    """Stop if a cell has several records, and say which strata to pick or to add up."""
    frame, keys = records.frame, [*CELL, *_columns(records, sum_over)]
    if not (repeated := frame.duplicated(keys)).any():
        return
    same = frame[(frame[keys] == frame[repeated].iloc[0][keys]).all(axis=1)]
    message = f"Rows {same.index[0]} and {same.index[1]} both hold {cell_name(same.iloc[0])}."
    # A column of strata repeats its few levels; a column of numbers does not.
    strata: list[str] = []
    for name in records.others:
        told_apart = len(same.drop_duplicates([*keys, *strata]))
        divides = len(same.drop_duplicates([*keys, *strata, name])) > told_apart
        if divides and (frame[name].nunique() <= 2 * len(same) or COHORT.match(name)):
            strata.append(name)
    if not strata:
        raise DataError(
            f"{message} If they are parts of it, add them up with pandas. If they are of two "
            "tables, put each in a file of its own. If one is a slip, correct it."
        )
    if (blank := frame[strata[0]] == "").mean() > 0.5:
        raise DataError(f"{message} Fill in {strata[0]!r}, which is blank in row {blank.idxmax()}.")
    levels = "; ".join(f"{name!r} ({listed(same[name])})" for name in strata)
    advice = [f"{message} The rows are split by {levels}."]
    # Beside a column of events named "Males", the population that is wanted is theirs.
    theirs = {name: level for name in strata for level in named(same[name], events)}
    if last := {name: same[name].iloc[-1] for name in strata if not COHORT.match(name)}:
        advice.append(f"Pick a stratum, as in where={records.where | last | theirs}.")
    if triangles := list(filter(COHORT.match, strata)):
        advice.append(f"To keep Lexis triangles apart, pass cohort={triangles[0]!r}.")
    if not (
        theirs or "rate" in records.measures or any(map(TOTAL.fullmatch, same[strata].stack()))
    ):
        advice.append(f"To add up the counts, pass sum_over={sum_over + strata}.")
    raise DataError(" ".join(advice))


def _refuse_total(frame: pd.DataFrame, name: str, measure: str, where: dict[str, object]) -> None:
    """A total is the sum of the rest in every cell, or is named as one and is never the smaller."""
    cell = frame.groupby(CELL, sort=False).ngroup().to_numpy()
    by_level = frame.groupby([cell, name])[measure].sum(min_count=1).unstack()
    known = by_level.dropna()
    for level in by_level if by_level.shape[1] > 1 else []:
        advice = f"Read the totals with where={where | {name: level}!r} instead."
        adds_up = known.shape[1] > 2 and known[level].any()
        if not (adds_up and np.allclose(2 * known[level], known.sum(axis=1), rtol=ROUNDED_TOTAL)):
            exceeded = (by_level[level] < by_level.max(axis=1)).any()
            if named(where, name) or exceeded or not TOTAL.fullmatch(level):
                continue
            advice += f" If it is no total, list the parts: where={where | {name: [*by_level]}!r}."
        raise DataError(
            f"Row {(frame[name] == level).idxmax()} is a total over {name!r}, it seems, which a "
            f"sum would count twice. {advice}"
        )
