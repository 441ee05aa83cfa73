"""One result's rows, or those of many populations, as a table to print and as one to reuse."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from apc.applied.reporting.rounding import ENDS, NOISE, capital, fixed, places, rounded
from apc.applied.results import heading
from apc.applied.trends.frames import flat
from apc.applied.trends.many import TOGETHER, gather
from apc.tables.axes import DIMENSIONS
from apc.tables.result import Result

_GROUPS = (*DIMENSIONS, "dimension", "level")
_SMALLEST_P = 0.001
# The package's names for rows and columns, in a paper's words.
_ROWS = {
    "theta1": "age + period",
    "theta2": "cohort + period",
    "theta": "both sums",
    "walk": "random walks",
    "drift": "average change",
    "last": "latest change",
    "line": "least-squares lines",
}
_COLUMNS = {
    "p_value": "p",
    "p_overall": "p, all together",
    "p_single": "p, each alone",
    "df": "df",
    "chi_square": "χ²",
    "level": "Group",
    "crps": "CRPS",
    "se": "SE",
    "aic": "AIC",
    "df_resid": "Residual df",
    "df_vs_apc": "df of test",
}


def unrounded(frames: Mapping[Any, Result], by: list[str]) -> pd.DataFrame:
    """Every figure, with the groups' printed names and with what the numbers are."""
    full = {}
    for key, frame in frames.items():
        facts, rows, table = frame.about, flat(frame), frame.about.table
        for name, labels in _labels(frame).items():
            rows.insert(list(rows).index(name) + 1, f"{name}_label", labels)
        if facts.forecast_from and "period" in rows:
            rows["is_forecast"] = rows["period"] >= facts.forecast_from
        if table:
            words = {"outcome": table.label, "measure": heading(frame)}
            rows = rows.assign(**words, assumption=facts.assumption or "None.")
        full[key] = rows
    return _stacked(full, by)


def printed(frames: Mapping[Any, Result], by: list[str]) -> tuple[pd.DataFrame, int, list[str]]:
    """Rows of text, with an interval in its estimate's cell and a few groups side by side.

    With them come the number of columns that name the rows, and any note on what the cells hold.
    """
    rows, first = _stacked(frames, by), next(iter(frames.values()))
    index = [name or "quantity" for frame in frames.values() for name in frame.index.names]
    is_ours = first.about.assumption is not None

    def is_name(column: Any) -> bool:
        is_text = not pd.api.types.is_numeric_dtype(rows[column])
        is_group = column in _GROUPS and (is_ours or rows[column].dtype.kind == "i")
        return column in (*by, *index) or is_text or is_group

    names = list(takewhile(is_name, rows))
    rows = rows.iloc[_order(rows, names)] if by else rows
    labelled = _stacked({key: flat(x).assign(**_labels(x)) for key, x in frames.items()}, by)
    text = labelled.loc[rows.index, names].map(_name)
    if is_ours:
        text = text.replace({name: _ROWS for name in names if name not in by})
    if (by or first.about.title) and "quantity" in names and text["quantity"].nunique() == 1:
        text = text.drop(columns="quantity")  # the caption names it
    values = _cells(rows.drop(columns=names), interval_name(frames))
    table, notes = pd.concat([text, values], axis="columns"), []
    others = [name for name in text if name not in by[-1:]]
    few = by and others and text[by[-1]].nunique() <= TOGETHER
    if few and values.shape[1] == 1 and not text.duplicated().any():
        wide = table.pivot(index=others, columns=by[-1], values=values.columns[0])
        wide = wide.reindex(text[others].drop_duplicates().set_index(others).index)
        wide = wide[labelled[by[-1]].map(_name).unique()].fillna("")
        table = wide.rename_axis(columns=None).reset_index()
        notes = [f"Each cell: {values.columns[0]}."]
    names = [name for name in text if name in table]
    # A name is not repeated in the rows below it.
    repeated = (table[names] == table[names].shift()).cummin(axis="columns")
    outer = [name for name in names[:-1] if name in (*by, *index, *_GROUPS)]
    table[outer] = table[outer].mask(repeated, "")
    return table.rename(columns=lambda x: _COLUMNS.get(x) or capital(str(x))), len(names), notes


def interval_name(frames: Mapping[Any, Result]) -> str:
    levels = {frame.about.level for frame in frames.values()}
    level = levels.pop() if len(levels) == 1 else None
    return f"{100 * level:g}% interval" if level else "interval"


def _stacked(frames: Mapping[Any, pd.DataFrame], by: list[str]) -> pd.DataFrame:
    return gather(frames, by) if by else flat(*frames.values())


def _labels(frame: Result) -> dict[str, list[str]]:
    """The columns that hold groups, with each named as readers name it: 20–24, 85+."""
    rows, table = flat(frame), frame.about.table
    if table is None:
        return {}
    if {"dimension", "level"} <= set(rows):
        return {"level": list(map(table.group_label, rows["dimension"], rows["level"]))}
    present = [name for name in DIMENSIONS if name in rows.select_dtypes("number")]
    return {name: [table.group_label(name, level) for level in rows[name]] for name in present}


def _cells(values: pd.DataFrame, interval: str) -> pd.DataFrame:
    cells = {}
    if {"lower", "upper"} <= set(values) and {"estimate", "minimum"} & set(values):
        ends = rounded(values)
        ranges = ends["minimum"] + " to " + ends["maximum"]
        # A reference group or an assumed slope is exact, and has no interval.
        is_estimated = values["upper"] - values["lower"] > NOISE
        limits = (" (" + ends["lower"] + " to " + ends["upper"] + ")").where(is_estimated, "")
        kinds = [name for name, end in (("estimate",) * 2, ("range", "minimum")) if end in values]
        name = " or ".join(kinds) + (f" ({interval})" if is_estimated.any() else "")
        cells[name] = ends["estimate"].where(ends["minimum"] == "", ranges) + limits
        if "no_events" in values:
            cells[name] += np.where(values["no_events"].eq(True), "†", "")
        values = values.drop(columns=[*ENDS, "se", "classical_se", "no_events"], errors="ignore")
    return pd.DataFrame(cells | {name: _column(x) for name, x in values.items()}, values.index)


def _column(values: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return values.astype(object).fillna("").map(str)
    numbers = values.astype(float)
    if values.name in ("p_value", "p_overall", "p_single"):
        return numbers.map(lambda p: f"< {_SMALLEST_P}" if p < _SMALLEST_P else fixed(p, 3))
    finite = numbers[np.isfinite(numbers)]
    # A column that has been rounded already gains no figures.
    most = places(finite, 3)
    digits = next((n for n in range(most) if finite.round(n).equals(finite)), most)
    is_year = digits == 0 and finite.abs().max() < 10_000
    return numbers.map(lambda x: fixed(x, digits).replace(",", "" if is_year else ","))


def _name(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value)


def _order(rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Years in order, and everything else in the order in which it first came."""
    keys = [
        pd.factorize(rows[name], sort=name in _GROUPS and rows[name].dtype.kind in "if")[0]
        for name in reversed(names)
    ]
    return np.lexsort([np.arange(len(rows)), *keys])
