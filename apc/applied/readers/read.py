"""`read_table`: from a file or a DataFrame to a Lexis table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from apc.applied.readers import groups, measures, strata, values
from apc.applied.readers.headers import HEAD_ROWS, matches
from apc.applied.readers.layouts import to_records
from apc.applied.readers.records import AGE, PERIOD, Records, Source, naming
from apc.applied.readers.sheets import load
from apc.errors import DataError
from apc.tables.axes import Width, Window
from apc.tables.columns import named, several
from apc.tables.lexis import LexisTable

type Marks = str | float | Collection[str | float]

_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".gz", ".zip", ".xls", ".xlsx", ".xlsm")


def read_table(
    path: Source,
    *,
    age: str | None = None,
    period: str | None = None,
    cohort: str | None = None,
    rate: Source | bool | None = None,
    events: str | None = None,
    exposure: Source | Literal[False] | None = None,
    mean_population: bool | None = None,
    where: Mapping[str, object] | None = None,
    sum_over: str | Sequence[str] = (),
    same_population: str | Sequence[str] | None = None,
    width: Width | None = None,
    ages: Window | None = None,
    periods: Window | None = None,
    age_codes: bool | None = None,
    century: int | None = None,
    decimal: str | None = None,
    missing: Marks = (),
    zero: Marks = (),
    absent: str | None = None,
    suppressed_below: int | None = None,
    counted_in: float | None = None,
    sheet: str | None = None,
    exposure_sheet: str | None = None,
    rate_sheet: str | None = None,
    encoding: str = "utf-8",
    likelihood: str = "poisson",
    per: float | None = None,
    label: str | None = None,
) -> LexisTable:
    """Read rates, or events with their exposure or rates, from text, xlsx or a DataFrame.

    The table may be long (a row for each cell), wide (ages down and periods across, or the
    reverse) or in the format of NCI's web tool. Titles, footnotes and totals are skipped, and
    the table's `notes` say so. Whatever has two readings is a `DataError` that names the row.

    Parameters
    ----------
    path
        A file of at most 50 MB, or a DataFrame laid out as such a file.
    age, period, events
        Column names, where they are not the usual ones. Counts are preferred to rates.
    cohort
        If the rows are Lexis triangles, the column with each one's first year of birth.
    exposure, rate
        A column name, or a second file or DataFrame with the same cells. Rates give the exposure
        from the events, or the events from the exposure. ``rate=True`` says that it holds rates,
        and ``exposure=False`` that it holds counts with no population.
    mean_population
        True if the exposure is a period's mean population, to be multiplied by its years. False
        confirms that it is person-years.
    where
        The strata to keep, as in ``{"sex": "Female"}``; a list keeps several.
    sum_over
        The column or columns of strata whose counts are added up.
    same_population
        Those of them, such as causes of death, that split one population's events, so that its
        exposure counts once. It is asked for if strata have the same exposure in every cell.
    width, ages, periods
        Merge finer groups to this width, and keep those that start in these ranges.
    age_codes
        True if the ages are CI5plus's codes, from 1 for 0–4 to 18 for 85+, and False if they are
        years. It is asked for if they are consecutive numbers, none above 22.
    century
        The century of the earliest period, such as 1900, if years have two digits.
    decimal
        ``"."`` or ``","``, if the file's numbers do not show which it is.
    missing, zero
        Marks of a missing cell, such as -99, and of no events, such as a dash.
    absent
        ``"zero"`` or ``"missing"``: what a count is if it has no row.
    suppressed_below
        Any other count that is not a number is known to be under this. ``<5`` needs no keyword.
    sheet, exposure_sheet, rate_sheet
        The workbook's sheets with the table and, if they stand apart, the exposure or rates.
    encoding
        That of a text file.
    counted_in, likelihood, per, label
        As in `LexisTable.from_counts`; only `label` applies to rates alone. Rates beside events
        or exposure are per `per`, by default 100,000.

    Returns
    -------
    LexisTable
        Of counts if the file gives them, and otherwise of rates.

    Examples
    --------
    >>> file = apc.datasets.path("testis_cancer")
    >>> table = apc.read_table(file, width=5, ages=(15, 64), periods=(1943, 1992))
    >>> table.likelihood, table.wide().shape
    ('poisson', (10, 10))
    """
    if decimal not in (None, ".", ",") or absent not in (None, "zero", "missing"):
        raise DataError("decimal= takes '.' or ',', and absent= takes 'zero' or 'missing'.")
    if isinstance(path, Opened):
        files = path
    else:
        sheets = {"sheet": sheet, "exposure_sheet": exposure_sheet, "rate_sheet": rate_sheet}
        files = open_files(
            path, age, period, events, exposure, rate, where, encoding=encoding, **sheets
        )
    if same_population and len(files) > 1:
        raise DataError("same_population= needs the events and the exposure in one table.")
    where, sum_over, marks = dict(where or {}), several(sum_over), several(missing)
    first, *others = tables = [replace(x, where=where, notes=[*x.notes]) for x in files]
    strata.allow_lacking(tables, [*where, *sum_over])

    # In each table, leave one number of each kind for each cell.
    for records in tables:
        whole = records.frame
        with naming(records.sheet.name):
            strata.pick(records)
            groups.decode_ages(records, age_codes)
            groups.keep_groups(records, {AGE: ages, PERIOD: periods}, width, century)
            groups.mark_triangles(records, cohort)
            mark = decimal or values.decimal_mark(records, whole)
            values.read_values(records, mark, marks, several(zero), suppressed_below)
            if counted_in is None:
                measures.refuse_fractions(records)
            is_rates = "rate" in records.measures and "events" not in records.measures
            if is_rates and records is first and rate is not True:
                measures.refuse_counts(records, per, named=rate is not None)
            if "exposure" in records.measures and likelihood == "poisson":
                measures.to_person_years(records, mean_population, per)
            strata.refuse_repeats(records, sum_over, events)
            strata.add_up(records, sum_over, same_population, absent)

    with naming(first.sheet.name):
        for records in others:
            measures.join(first, records)
        if "rate" in first.measures and len(first.measures) == 2:
            measures.use_rates(first, per)
        rows, cohort = groups.tidy(first.frame), cohort and "cohort"
        if "events" in rows:
            # Given no word of either kind, from_counts looks for unmarked suppression.
            unmarked = 0 if marks or suppressed_below == 0 else None
            table = LexisTable.from_counts(
                rows,
                exposure="exposure" if "exposure" in rows else False,
                cohort=cohort,
                likelihood=likelihood,
                width=width,
                suppressed_below="limit" if "limit" in rows else unmarked,
                counted_in=counted_in,
                per=measures.PER if per is None else per,
                label=label,
            )
        elif suppressed_below or likelihood != "poisson":
            raise DataError("It holds rates, and suppressed_below= or likelihood= needs counts.")
        else:
            table = LexisTable.from_rates(rows, cohort=cohort, width=width, label=label or "rate")
    return table.with_notes(*dict.fromkeys(first.notes))


class Opened(list[Records]):
    """A table and any second one, as text. `read_tables` hands `read_table` a stratum of them."""


def open_files(
    path: Source,
    age: str | None = None,
    period: str | None = None,
    events: str | None = None,
    exposure: Source | Literal[False] | None = None,
    rate: Source | bool | None = None,
    where: Mapping[str, object] | None = None,
    sheet: str | None = None,
    exposure_sheet: str | None = None,
    rate_sheet: str | None = None,
    encoding: str = "utf-8",
    **others: Any,
) -> Opened:
    """Find the data that these arguments of `read_table` name. Its others are for later steps."""
    columns, apart = {"age": age, "period": period, "events": events}, {}
    for role, given, tab in (("exposure", exposure, exposure_sheet), ("rate", rate, rate_sheet)):
        columns[role] = None
        if isinstance(given, str) and not given.lower().endswith(_FILE_ENDINGS):
            columns[role] = given
        elif not (given is None or isinstance(given, bool)):
            apart[role] = given, tab
        if tab is not None:
            apart.setdefault(role, (path, tab))
    # A column of strata may be called "population", and is then not the exposure.
    columns |= {f"strata {x}": x for x in where or {} if matches([x], "exposure", {})}
    has_rates = "rate" in apart or rate is True or columns["rate"]
    has_events = "rate" in apart or events
    if has_rates and has_events and ("exposure" in apart or columns["exposure"]):
        raise DataError("Beside the events, give the rates or the exposure, but not both.")
    if exposure is False and (has_rates or apart):
        raise DataError("exposure=False is for counts alone, with no rates and no second table.")
    roles = ["events"] if apart or exposure is False else []
    if has_rates and not has_events:
        roles = ["rate", "exposure"] if columns["exposure"] and not apart else ["rate"]
    files = Opened([to_records(load(path, columns, sheet, encoding), columns, roles)])
    for role, (source, tab) in apart.items():
        second = load(source, columns, tab, encoding)
        # The second table may share the first's column names, or have the usual ones.
        text = [cell for row in second.rows[:HEAD_ROWS] for cell in row]
        names = {"age": age, "period": period, role: events}
        own = columns | {x: name if named(text, name) else None for x, name in names.items()}
        own[role] = columns[role] or own[role]
        files.append(to_records(second, own, [role]))
    return files
