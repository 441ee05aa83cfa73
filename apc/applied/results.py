"""Any result as a `Result`, so that the plots of trends and the reports need know one kind only."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from apc.applied.forecasting.backtest import Backtest
from apc.applied.forecasting.projection import Forecast
from apc.applied.trends.compare import Comparison, Heterogeneity
from apc.applied.trends.drifts import Summary
from apc.applied.trends.frames import rows_of
from apc.applied.trends.interaction import Interaction
from apc.assumptions.bounds import Bounds
from apc.assumptions.hierarchical import HierarchicalEffects
from apc.assumptions.lasso import LassoEffects
from apc.assumptions.nakamura import NakamuraEffects
from apc.assumptions.sensitivity import Sensitivity
from apc.core.effects import Effects
from apc.core.identified import Identified
from apc.tables.axes import DIMENSIONS
from apc.tables.labels import Span
from apc.tables.lexis import LexisTable
from apc.tables.result import UNKNOWN, About, Result, ResultRow

NO_SLOPE = "None about the slopes."


def about(x: Any) -> About:
    """What a result is and what it rests on. Of anything else, nothing is known."""
    match x:
        case Result() | ResultRow() if x.about.source is not None:
            own = x.about
            return replace(about(own.source), kind="", title=own.title, level=own.level)
        case Result() | ResultRow():
            return x.about
        case LexisTable():
            return About("table", x, None, "", x.notes)
        case Comparison():
            return About("differences", x.table, x, NO_SLOPE, x.notes, method=x.method)
        case Identified():
            return About("identified parts", x.table, x, NO_SLOPE, x.notes)
        case Summary():
            kind = re.split(", | of | in | to | with", x.title)[0].lower()
            return About(kind, x.table, x.fit, x.assumption, x.notes, x.level, x.title, x.no_change)
        case Bounds():
            return About("bounds", x.table, x.fit, x.assumption, x.notes, x.level)
        case Sensitivity():
            return About("tipping point", x.table, x.fit, NO_SLOPE, x.notes, x.level)
        case LassoEffects() | NakamuraEffects() | HierarchicalEffects():
            return About("effects", x.table, x.fit, x.assumption, x.notes, method=x.method)
        case Effects():
            return About("effects", x.table, x.fit, x.assumption, x.notes)
        case Forecast():
            return About("forecast", x.table, None, x.assumption, x.notes, method=x.method)
        case Backtest():
            return About("back-test", x.table, None, "", x.notes)
        case Interaction():
            return About("interaction", x.table, None, "", x.notes)
        case Heterogeneity():
            return About("heterogeneity", None, None, NO_SLOPE, x.notes, method=x.method)
        case _ if is_bayesian(x):
            return About("posterior", x.table, x, x.assumption, x.notes)
    return UNKNOWN


def is_bayesian(result: Any) -> bool:
    """Importing `apc.bayes` is slow, and there is no posterior until someone else has done so."""
    bayes = sys.modules.get("apc.bayes")
    return bayes is not None and isinstance(result, bayes.Posterior | bayes.SlopePosterior)


def as_result(result: Any) -> Result:
    """The rows of a result, with its `about`."""
    frame = described(rows_of(result), result)
    if isinstance(result, ResultRow) and is_point(frame) and not isinstance(result.name, str):
        return frame.described(title=f"{frame.columns.name}, at {result.name}")  # a curve's row
    return frame


def described(rows: pd.DataFrame, result: Any, title: str = "") -> Result:
    """Some rows of a result, with its `about` and perhaps a title of their own."""
    frame = Result(rows)
    frame.about = replace(about(result), title=title) if title else about(result)
    return frame


def along(frame: Result, dimension: str) -> Result:
    """One dimension's curve, from a frame with the effects of all three."""
    curve = frame[frame["dimension"] == dimension].drop(columns="dimension")
    return curve.set_index("level").rename_axis(dimension).described(no_change=0)


def heading(frame: Result) -> str:
    """What a frame's numbers are."""
    name = frame.about.title or frame.columns.name
    if name is None and len(frame) == 1 and isinstance(frame.index[0], str):
        name = frame.index[0]
    return ", ".join(str(part) for part in (frame.about.outcome, name) if part)


def shared_heading(frames: Iterable[Result]) -> str:
    """As much of the headings as is true of all, when their ages or references differ."""
    pieces = [re.split(r"(?=, | to )", heading(frame)) for frame in frames]
    shared = takewhile(lambda same: len(set(same)) == 1, zip(*pieces, strict=False))
    return "".join(same[0] for same in shared) or "Estimate"


def is_point(frame: pd.DataFrame) -> bool:
    return len(frame) == 1 and _has_interval(frame)


def is_curve(frame: pd.DataFrame) -> bool:
    along = frame.index.name in DIMENSIONS and pd.api.types.is_numeric_dtype(frame.index)
    is_closed = _has_interval(frame) and not np.isinf(frame[["lower", "upper"]]).any(axis=None)
    return len(frame) > 1 and along and is_closed


def _has_interval(frame: pd.DataFrame) -> bool:
    return {"lower", "upper"} <= set(frame) and ("estimate" in frame or "minimum" in frame)


def group_names(table: LexisTable, dimension: str) -> list[str]:
    """The names of the age groups or periods. Two triangles are one group."""
    if table.form == "triangles":
        return list(dict.fromkeys(map(str, table.spans(dimension))))
    return [table.group_label(dimension, level) for level in table.levels(dimension)]


def window(table: LexisTable) -> str:
    """The ages and years that a table covers, as in ``ages 30–84 in 1978–2007``."""
    ages, periods = table.spans("age"), table.spans("period")
    years = Span(periods[0].lower, periods[-1].end - periods[0].lower)
    return f"ages {Span(ages[0].lower, ages[-1].end - ages[0].lower)} in {years}"


def odd_windows(results: Mapping[Any, Any]) -> tuple[str, dict[Any, str]]:
    """The commonest window of some results, and by key the others, whose trends are not alike."""
    windows = {key: window(table) for key, x in results.items() if (table := about(x).table)}
    usual = Counter(windows.values()).most_common(1)[0][0] if windows else ""
    return usual, {key: own for key, own in windows.items() if own != usual}
