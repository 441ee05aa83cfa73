"""What the numbers measure: telling counts from rates, and giving counts their exposure."""

import re
from collections import Counter

import numpy as np

from apc.applied.readers.headers import matches
from apc.applied.readers.records import AGE, CELL, LIMIT, PERIOD, VALUE, Records, cell_name
from apc.applied.readers.values import readings
from apc.errors import DataError
from apc.tables.axes import read_axis
from apc.tables.columns import plain
from apc.tables.labels import Span
from apc.tables.result import Advice

PER = 100_000
LARGE_RATE = 1000  # rates are scaled to be short numbers, and few reach this
_RATES = re.compile(r"\b(rates?|mx|per (1 ?0\w*|cent|hundred|thousand|million))\b")
_COUNTS = re.compile(
    r"\b(numbers?|counts?|deaths|cases|events|pop|population|exposures?|person years)\b"
)
_PERSON_YEARS = re.compile(r"\b(person ?(years?|time)|py(rs?|ears)?|exposures?|y)\b")


def refuse_fractions(records: Records) -> None:
    """A wide table that is given an exposure may hold counts, or rates that would give them."""
    if records.measures == {"events": VALUE} and (records.frame[VALUE].dropna() % 1).any():
        raise DataError(
            "It holds fractions, which could be counts or rates. For rates, pass rate=True. For "
            "counts, pass counted_in=1, or counted_in=1000 if both tables are in thousands."
        )


def refuse_counts(records: Records, per: float | None, named: bool) -> None:
    """Counts read as rates would pass the growth of the population for a trend in risk."""
    frame, name = records.frame, records.measures["rate"]
    said = [plain(frame[x].iloc[0]) for x in records.others if frame[x].nunique() == 1]
    events = "" if name == VALUE else f"events={name!r} and no rate=, with "
    counts = f"For counts, give {events}their population as exposure=, or else exposure=False."
    if {"number", "numbers", "count", "counts"} & set(said):
        raise DataError(f"A column says these rows are counts. {counts} Or pick rates with where=.")
    if per or _RATES.search(plain([name, *said])):
        return
    caption = plain([records.caption, *said])
    confirm = f"per={PER}, or what they are per" if named else "rate=True"
    doubt = f"could be counts or rates. {counts} For rates, pass {confirm}."
    if not (frame[name].dropna() % 1).any():
        raise DataError(f"It holds whole numbers, which {doubt}")
    if name != VALUE or _RATES.search(caption):
        return
    if word := _COUNTS.search(caption):
        raise DataError(f"It speaks of {word[0]} and not of rates, so its values {doubt}")
    if frame[name].max() >= LARGE_RATE:
        raise DataError(f"Its values reach {frame[name].max():,.0f}, and {doubt}")
    note = f"The values were taken as rates. Nothing says what they are, so they {doubt}"
    records.notes.append(Advice(note))


def to_person_years(records: Records, mean_population: bool | None, per: float | None) -> None:
    """Beside the events of five years, a population may be the sum over them or their mean."""
    frame, name = records.frame, records.measures["exposure"]
    periods, starts = read_axis(frame[PERIOD], "period", None)
    years = np.array([span.width for span in periods.spans])[periods.place(starts)]
    if (years == 1).all() or mean_population is False:
        return
    if mean_population:
        frame[name] *= years
        records.notes.append("The exposure is the mean population times the years of each period.")
        return
    for rates in matches(records.others, "rate", {}) if "events" in records.measures else []:
        stated = frame[rates].map(lambda text: max(readings(text).values(), default=np.nan))
        base = (stated / (frame[records.measures["events"]] / (frame[name] * years))).median()
        # The stated rates are rounded, hence the tolerance.
        if np.isclose(base, [per] if per else [1, 1000, PER], rtol=0.1).any():
            raise DataError(
                f"The rates in {rates!r} show that {name!r} is one year's population, and not the "
                "person-years of a whole period. Pass mean_population=True. If it does hold "
                "person-years, pass mean_population=False."
            )
    if not _PERSON_YEARS.search(plain([name, records.caption])):
        records.notes.append(
            Advice(
                "The population was taken as person-years. If it is one year's, and the events "
                "are a whole period's, pass mean_population=True."
            )
        )


def join(first: Records, second: Records) -> None:
    """Match the cells of a second table to the first's by their labels, whatever their order."""
    pairs = (first, second), (second, first)
    for column in (AGE, PERIOD):
        for one, other in pairs:
            _add_up_to(one, other, column)
    for one, other in pairs:
        sides = one.frame.merge(other.frame, how="left", on=CELL, indicator="side")
        if len(unmatched := sides[sides["side"] != "both"]):
            raise DataError(
                f"The table of {next(iter(other.measures))} has no cell at "
                f"{cell_name(unmatched.iloc[0])}, but the other has. If one covers more, select "
                "what they share with ages= and periods=. Otherwise give them the same labels."
            )
    (role,) = second.measures
    own = [note for note in second.notes if note not in first.notes]
    first.notes += [type(note)(f"{role.title()}: {note}") for note in own]  # Advice stays Advice
    first.frame = first.frame.merge(second.frame, on=CELL)
    first.measures = first.measures | second.measures


def _add_up_to(fine: Records, coarse: Records, column: str) -> None:
    """Sum the groups that exactly fill a wider one of the other table. Rates have no sum."""
    (role,), frame, holders = fine.measures, fine.frame, dict[Span, Span]()
    own = sorted(set(frame[column]), key=lambda span: span.lower)
    for group in set(coarse.frame[column]) - set(own):
        parts = [span for span in own if group.lower <= span.lower < group.end]
        if [*(x.lower for x in parts), group.end] == [group.lower, *(x.end for x in parts)]:
            holders |= dict.fromkeys(parts, group)
    if holders and role != "rate" and LIMIT not in frame:
        groups = frame.assign(**{column: [holders.get(x, x) for x in frame[column]]})
        sums = groups.groupby(CELL, sort=False)[role].agg(["sum", "count"]).reset_index()
        needed = sums[column].map(Counter(holders.get(x, x) for x in own).get)
        fine.frame = sums[CELL].assign(**{role: sums["sum"].where(sums["count"] == needed)})
        fine.notes.append(f"Finer{column} groups were summed to match the other table.")


def use_rates(records: Records, per: float | None) -> None:
    """From rates and either events or exposure, work out the third."""
    frame, column, base = records.frame, records.measures["rate"], per or PER
    stated = re.search(r"per (10*)\b", re.sub(r"[ ,.'](?=000)", "", column.lower()))
    if stated and int(stated[1]) != base:
        raise DataError(f"The rates are in {column!r}. Pass per={stated[1]}.")
    taken = f"with rates taken to be per {base:,.10g}."
    if "exposure" in frame:
        frame["events"] = (frame["rate"] * frame["exposure"] / base).round(6)
        # The errors rest on the size of the counts, so a wrong base would not be harmless.
        events = frame["events"].dropna()
        are_counts = (events % 1 == 0).all() and np.gcd.reduce(events.astype(int)) == 1
        if not (per or stated or are_counts):
            raise DataError(f"Say what the rates are per, as in per={PER}, to recover the counts.")
        records.notes.append(f"Events are rate times exposure, {taken}")
        return
    counted = frame.filter(["events", LIMIT]).notna().any(axis=1)
    if len(lost := frame[counted & ~((frame["events"] > 0) & (frame["rate"] > 0))]):
        raise DataError(
            f"The count or the rate at {cell_name(lost.iloc[0])} is zero or withheld, so they do "
            "not give its exposure, and leaving out such cells would bias the trends. Give the "
            "population with exposure= in place of the rates, or leave out whole age groups with "
            "ages=."
        )
    frame["exposure"] = base * frame["events"] / frame["rate"]
    records.notes.append(f"Exposure is events over rate, {taken}")
