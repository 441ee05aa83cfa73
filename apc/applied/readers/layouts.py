"""From a long or wide layout to one record for each cell."""

import re

import pandas as pd

from apc.applied.readers.headers import (
    Columns,
    Header,
    find_column,
    find_header,
    matches,
    unknown_layout,
)
from apc.applied.readers.labels import (
    COHORT,
    TOTAL,
    are_years,
    is_label,
    read_label,
    refuse_cohorts,
)
from apc.applied.readers.nci import nci_records
from apc.applied.readers.records import AGE, PERIOD, VALUE, Records, Sheet, listed, naming, skipped
from apc.applied.readers.values import holds_numbers, is_value
from apc.errors import DataError


def to_records(sheet: Sheet, columns: Columns, roles: list[str]) -> Records:
    """A sheet's data. `roles` are the measures that it holds, if they are known."""
    with naming(sheet.name):
        if (header := find_header(sheet.rows, columns)) is None:
            raise unknown_layout(sheet.rows, "Found no header that names the ages and periods.")
        if header.layout == "nci":
            return nci_records(sheet, header)
        if header.layout == "wide":
            return _wide(sheet, header, columns, roles)
        return _long(sheet, header, columns, roles)


def _names(header: Header) -> list[str]:
    return [name or f"column {place}" for place, name in enumerate(header.names, 1)]


def _long(sheet: Sheet, header: Header, columns: Columns, roles: list[str]) -> Records:
    names = _names(header)
    age, period = (find_column(names, role, columns) for role in ("age", "period"))
    refuse_cohorts([str(period)])
    measures = _measures(names, columns, roles)
    names = [{age: AGE, period: PERIOD}.get(name, name) for name in names]
    frame, notes = _body(sheet, header, names, [AGE, PERIOD], [*measures.values()])
    for flags in (name for name in frame if name.lower() == "notes"):
        # CDC WONDER flags a total here, and leaves blank whatever it is a total over.
        blank = (frame == "") & ~frame.columns.isin(measures.values())
        frame = frame.mask(blank & (frame[[flags]] == "Total").to_numpy(), "Total")
        frame = frame.drop(columns=flags)
    return Records(frame, measures, notes, sheet)


def _measures(names: list[str], columns: Columns, known: list[str]) -> dict[str, str]:
    """The columns of the most informative measures that include all those the user named."""
    named = {role for role in ("events", "exposure", "rate") if columns[role]}
    choices = [["events", "exposure"], ["events", "rate"], ["rate"]]
    for roles in [known] if known else [c for c in choices if named <= set(c)]:
        found = {role: name for role in roles if (name := find_column(names, role, columns))}
        if len(set(found.values())) == len(roles):
            return found
    raise DataError(
        f"Cannot tell which of the columns {listed(names, 30)} hold the data. Name them with "
        "rate=, or with events= and exposure=. In a second file, rename the column to 'exposure' "
        "or 'rate'. For counts with no population pass exposure=False, and for a row for each "
        "respondent use LexisTable.from_individuals."
    )


def _wide(sheet: Sheet, header: Header, columns: Columns, roles: list[str]) -> Records:
    if len(roles) != 1 and (columns["events"] or columns["exposure"]):
        raise DataError("A wide table has one value a cell. Give exposure= its own file.")
    names = _names(header)
    # A header that only starts like a label is kept, so that a typing error is reported.
    places = [i for i, name in enumerate(names) if is_label(name) or (i and name[0].isdigit())]
    first, last = places[0], places[-1] + 1
    keys = names[:first] + names[last:]
    key = find_column(keys, "age", columns) or find_column(keys, "period", columns)
    key = key or _row_labels(sheet, header, names[:first])
    above = [cell for row in sheet.rows[: header.row - 1] for cell in row]
    corner = re.split(r" ?[\\/] ?", key)  # as in Age / Cohort
    refuse_cohorts([*corner, *filter(COHORT.fullmatch, above)])
    across = [f" {place}" for place in range(first, last)]
    frame, notes = _body(sheet, header, [*names[:first], *across, *names[last:]], [key], across)
    across = [name for name in across if header.names[int(name)] or frame[name].any()]
    labels = {name: header.names[int(name)] for name in across}
    spans = [read_label(label) for label in labels.values()]
    for (name, label), span in zip(labels.items(), spans, strict=True):
        if not label or (span and spans.count(span) > 1):
            cause = f"In row {header.row}, column {int(name) + 1} has no label of its own."
            raise unknown_layout(sheet.rows, cause)
    by_year = are_years(frame[key]) or matches([key], "period", columns)
    years_down = by_year and not are_years(labels.values())
    down, top = (PERIOD, AGE) if years_down else (AGE, PERIOD)
    kept = [name for name in frame if not name.startswith(" ")]
    frame = frame.melt(kept, across, top, VALUE, ignore_index=False).sort_index(kind="stable")
    frame[top] = frame[top].map(labels)
    measures = {roles[0] if roles else "rate": VALUE}
    caption = " ".join([sheet.name, sheet.tab, *above, *header.names])
    return Records(frame.rename(columns={key: down}), measures, notes, sheet, caption)


def _row_labels(sheet: Sheet, header: Header, lead: list[str]) -> str:
    """Of the columns before the data, the only one that could hold ages or periods."""
    below = sheet.rows[header.row :]
    labelled = {name for row in below for name, x in zip(lead, row, strict=False) if is_label(x)}
    found = [name for name in lead if name in labelled and not TOTAL.fullmatch(name)]
    if not found:
        raise unknown_layout(sheet.rows, "Found no column of ages or periods.")
    if len(found) > 1:
        role = "age" if are_years(header.names) else "period"
        raise DataError(
            f"Which of {listed(found)} holds the {role}? Say, as in {role}={found[0]!r}."
        )
    return found[0]


def _body(
    sheet: Sheet, header: Header, names: list[str], labels: list[str], values: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows of data below a header, and notes on the other rows."""
    label_places, value_places = ([names.index(name) for name in part] for part in (labels, values))
    data, headings, heading = {}, [], ""
    for number, row in enumerate(sheet.rows, 1):
        if not any(row) or row == header.names:
            continue
        cells = row[: len(names)] + [""] * (len(names) - len(row))
        if number > header.row and _heads_another(header, cells, label_places[0]):
            raise DataError(f"Row {number} starts another table. Put each in a file of its own.")
        own_labels, own_values = ([cells[i] for i in part] for part in (label_places, value_places))
        labelled = all(map(is_label, own_labels))
        if labelled and header.layout == "wide" and not any(map(is_value, own_values)):
            prose = re.search(r"[^\W\d]{6}", own_labels[0]) or any(" " in x for x in own_values)
            labelled = not prose and sum(map(bool, own_values)) != 1  # not a numbered footnote
        if number < header.row or not (labelled or holds_numbers(row[0], own_values)):
            heading = next(filter(None, row))
            continue
        if TOTAL.fullmatch(row[0]) and not any(own_labels):
            cells = ["Total" if i in label_places else cell for i, cell in enumerate(cells)]
        # A workbook's cells cannot slip sideways; in aligned text a blank cell makes them slip.
        too_long = sheet.delimiter and any(row[len(names) :])
        if too_long or (" " in sheet.delimiter and len(row) < len(names)):
            raise DataError(
                f"Row {number} has {len(row)} cells, and the header {len(names)}. Put quotes round "
                "a value that holds the separator, and write NA for a missing one."
            )
        data[number] = cells
        headings.append(heading)
    if not data:
        raise DataError(f"There are no rows of data below the header in row {header.row}.")
    names = [f"{name} ({i + 1})" if name in names[:i] else name for i, name in enumerate(names)]
    frame = pd.DataFrame(list(data.values()), list(data), names, dtype=object)
    # Tables stacked under headings, such as the sexes, are strata.
    if "section" not in frame and len(set(headings)) > 1:
        frame["section"] = headings
    return frame, [*skipped(sheet, {header.row, *data})]


def _heads_another(header: Header, cells: list[str], key: int) -> bool:
    """Whether a row heads another wide table, whose columns may be other years."""
    if header.layout != "wide" or cells[key] != header.names[key]:
        return False
    return sum(map(is_label, cells)) > 2 and are_years(cells) == are_years(header.names)
