"""Checked access to the columns of a user's data frame."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from apc.errors import DataError

_LABELLED = ". If it is from Stata or SPSS, load it with convert_categoricals=False"


def require_frame(frame: pd.DataFrame) -> None:
    if not isinstance(frame, pd.DataFrame):
        kind = f"{type(frame).__module__.partition('.')[0]} {type(frame).__name__}"
        kind = kind.removeprefix("builtins ")
        advice = " Convert it with .to_pandas()." if hasattr(frame, "to_pandas") else ""
        raise TypeError(f"A pandas DataFrame is needed, not a {kind}.{advice}")


def several(given: Any) -> list[Any]:
    """A keyword that takes one value or several, as a list."""
    return list(given) if pd.api.types.is_list_like(given) else [given]


def plain(name: object) -> str:
    """A name in lower case, with a space for any punctuation."""
    return " ".join(re.findall(r"[^\W_]+", str(name).lower()))


def named(names: Iterable[str], given: object) -> list[str]:
    """The names that equal the given one or, failing that, differ only in case and punctuation."""
    alike = [name for name in names if plain(name) == plain(given)]
    return [name for name in alike if name == given] or alike


def column(frame: pd.DataFrame, name: str, if_absent: str = "") -> pd.Series:
    """The one column with this name. If there is none, the error ends with `if_absent`."""
    require_frame(frame)
    if not (found := named(frame.columns, name)):
        raise DataError(f"There is no column {name!r}. The columns are {[*frame]}.{if_absent}")
    if len(found) > 1:
        raise DataError(f"There are {len(found)} columns named {name!r}. Keep one.")
    return frame[found[0]]


def numbers(values: pd.Series, advice: str = "") -> np.ndarray:
    """A column as floats, with NaN where a value is missing."""
    parsed = values
    if values.dtype.kind not in "biuf":
        parsed = pd.to_numeric(values.astype(object), errors="coerce")
        advice += _LABELLED if isinstance(values.dtype, pd.CategoricalDtype) else ""
        refuse_rows(values, parsed.isna() & values.notna(), f"a number belongs there{advice}")
    return parsed.to_numpy(dtype=float, na_value=np.nan)


def refuse_rows(values: pd.Series, bad: np.ndarray | pd.Series, reason: str) -> None:
    """Raise for the first row marked bad."""
    if bad.any():
        row, value = next(values[np.asarray(bad)].items())
        found = "is empty" if pd.isna(value) else f"holds {value!r}"
        raise DataError(f"Column {values.name!r} {found} in row {row}: {reason}.")
