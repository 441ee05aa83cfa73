"""The format of NCI's web tool: settings, then a row for each age with a pair for each period."""

import pandas as pd

from apc.applied.readers.headers import Header, nci_setting
from apc.applied.readers.records import AGE, PERIOD, Records, Sheet, skipped
from apc.applied.readers.values import holds_numbers, is_value
from apc.errors import DataError
from apc.tables.labels import span_label


def nci_records(sheet: Sheet, header: Header) -> Records:
    keys = "start year", "start age", "interval"
    used, (year, age, width) = zip(*(_setting(sheet, header, key) for key in keys), strict=True)
    below = {n: row for n, row in enumerate(sheet.rows, 1) if n > header.row and any(row)}
    size = max(i for row in below.values() for i, cell in enumerate(row, 1) if is_value(cell))
    size += size % 2
    data = [n for n, row in below.items() if holds_numbers(row[0], (row + [""] * size)[:size])]
    cells = []
    for i, number in enumerate(n for n in below if n <= max(data, default=n)):
        row = below[number]
        # Rows and columns have no labels, so a lost row or cell would shift all that follow it.
        if number not in data or len(row) < size or sum(map(bool, row)) % 2:
            raise DataError(f"Row {number} lacks a count or a population; NCI's format has pairs.")
        for j in range(size // 2):
            labels = span_label(age + i * width, width), span_label(year + j * width, width)
            cells.append((number, *labels, row[2 * j], row[2 * j + 1]))
    frame = pd.DataFrame(cells, columns=["row", AGE, PERIOD, "count", "population"])
    measures = {"events": "count", "exposure": "population"}
    return Records(frame.set_index("row"), measures, [*skipped(sheet, {*used, *data})], sheet)


def _setting(sheet: Sheet, header: Header, key: str) -> tuple[int, int]:
    """The number of the setting's row, and its value."""
    for number, row in enumerate(sheet.rows[: header.row], 1):
        if (value := nci_setting(row, key)) is not None:
            return number, value
    raise DataError(f"NCI's format needs a row '{key.title()}:' with a number, above the data.")
