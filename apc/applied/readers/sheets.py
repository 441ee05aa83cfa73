"""From a text file, a workbook or a DataFrame to rows of text."""

import csv
import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path

import pandas as pd

from apc.applied.readers.headers import HEAD_ROWS, Columns, find_header
from apc.applied.readers.labels import is_label, refuse_cohorts
from apc.applied.readers.records import Sheet, Source, listed, naming
from apc.applied.readers.values import is_value
from apc.errors import DataError
from apc.tables.columns import require_frame

MAX_BYTES = 50_000_000
MAX_CELLS = 5_000_000
_HEAD_CHARACTERS = 1_000_000  # enough for the rows in which a header is sought
# Two spaces come before one, as they let a label such as "20 to 24" stay whole.
_DELIMITERS = ("\t", ";", ",", "|", "  ", " ")
_FOR_PANDAS = (".dta", ".sav", ".sas7bdat", ".parquet", ".zip")


def load(source: Source, columns: Columns, sheet: str | None, encoding: str) -> Sheet:
    if not isinstance(source, str | PathLike):
        return _load_frame(source)
    with naming((path := Path(source).expanduser()).name):
        return replace(_load_file(path, columns, sheet, encoding), name=path.name)


def _load_file(path: Path, columns: Columns, sheet: str | None, encoding: str) -> Sheet:
    if path.suffix.lower() in _FOR_PANDAS:
        raise DataError(
            "Load this kind of file with pandas, keeping numbers and not their labels, as in "
            "pandas.read_stata(path, convert_categoricals=False). Then read_table takes a "
            "DataFrame of rates or counts, and LexisTable.from_individuals one of respondents."
        )
    _check_size(path.stat().st_size)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _load_workbook(path, columns, sheet)
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        _check_size(len(content := file.read(MAX_BYTES + 1)))
    # CDC WONDER's ".xls" is text, so a workbook is known by how it begins.
    if content.startswith((b"\xd0\xcf", b"PK\x03")) or sheet is not None:
        raise DataError("Only workbooks saved as .xlsx can be read, and only they have sheets.")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(
            f"This is not {encoding} text. Save it as CSV UTF-8, or give its encoding: Excel on "
            'Windows often writes encoding="cp1252", and for Unicode Text encoding="utf-16".'
        ) from None

    def fit(delimiter: str) -> tuple[int, int]:
        """The number of rows as long as the header; failing that, the number of values."""
        head = list(islice(_split(text[:_HEAD_CHARACTERS], delimiter, strict=False), HEAD_ROWS))
        if (header := find_header(head, columns)) is None:
            return 0, sum(is_value(cell) for row in head for cell in row)
        return 1 + sum(len(row) == len(header.names) > 1 for row in head[header.row :]), 0

    delimiter = max(_DELIMITERS, key=fit)
    return Sheet(list(_split(text, delimiter, strict=True)), delimiter)


def _split(text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    lines = text.split("\n")
    if " " in delimiter:
        gap = re.compile(rf"\s{{{len(delimiter)},}}|\t")
        lines, delimiter = [gap.sub("\t", line.strip()) for line in lines], "\t"
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    while (done := reader.line_num) < len(lines):
        try:
            yield [" ".join(cell.split()) for cell in next(reader)]
        except csv.Error:  # a stray quotation mark, which matters in data but not in a footnote
            for number, line in enumerate(lines[done : reader.line_num], done + 1):
                row = [cell.strip() for cell in line.replace('"', "").split(delimiter)]
                if strict and '"' in line and sum(is_label(x) or is_value(x) for x in row) > 2:
                    raise DataError(f"Row {number} has a stray quotation mark.") from None
                yield row


def _load_frame(frame: pd.DataFrame, header: bool = True) -> Sheet:
    """The rows that the frame would have as a CSV file."""
    require_frame(frame)
    if frame.size > MAX_CELLS:
        raise DataError(f"The DataFrame has over {MAX_CELLS:,} cells. Pass only what you need.")
    refuse_cohorts(map(str, frame.columns.names))
    frame = frame.rename(columns=lambda name: re.sub(r"^Unnamed: \d+.*", "", str(name)))
    labelled = any(frame.index.names) or any(map(is_label, map(str, frame.columns[:1])))
    if frame.select_dtypes("float").isna().any(axis=None):
        frame = frame.convert_dtypes()  # an empty cell turns whole numbers into floats
    exact = {str(x) for x in frame.to_numpy(object).flat if isinstance(x, float)}
    text = frame.to_csv(index=labelled and header, header=header)
    return Sheet(list(_split(text, ",", strict=True)), exact=exact)


def _load_workbook(path: Path, columns: Columns, name: str | None) -> Sheet:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()))
        book = pd.ExcelFile(io.BytesIO(path.read_bytes()), engine="openpyxl")
    except (zipfile.BadZipFile, KeyError):
        raise DataError("This is not an xlsx workbook. Open it and save it as one.") from None

    def read(title: str, most: int | None = None) -> Sheet:
        cells = pd.read_excel(book, title, header=None, nrows=most, dtype=object, na_filter=False)
        return _load_frame(cells, header=False)

    titles = [str(title) for title in book.sheet_names]
    tables = [] if name else [x for x in titles if find_header(read(x, HEAD_ROWS).rows, columns)]
    if len(tables) > 1:
        raise DataError(
            f"Sheets {listed(tables)} each hold a table. Pick one with sheet=. If it holds "
            "counts, name another with exposure_sheet= or rate_sheet=."
        )
    if (title := name or (tables or titles)[0]) not in titles:
        raise DataError(f"There is no sheet {title!r}. The sheets are {listed(titles, 30)}.")
    return replace(read(title), tab=title, tabs=len(titles))


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"It is past the limit of {MAX_BYTES / 1e6:g} MB. Export fewer strata, or load it with "
            "pandas and pass the rows that you need."
        )
