"""The tables and figures that a paper takes from one result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

from apc import plot
from apc.applied.forecasting.backtest import Backtest
from apc.applied.forecasting.projection import Forecast
from apc.applied.reporting.answers import assumes_slope, effects_of, slopes_of, with_labels
from apc.applied.reporting.rounding import measures
from apc.applied.results import about, as_result, described, heading, is_curve, is_point, window
from apc.applied.trends.compare import Comparison, Heterogeneity
from apc.applied.trends.drifts import Summary
from apc.applied.trends.interaction import Interaction
from apc.applied.trends.many import key_label, lower
from apc.assumptions.bounds import Bounds
from apc.assumptions.sensitivity import Sensitivity
from apc.core.fit import Fit
from apc.core.identified import Identified
from apc.core.outside import OutsideFit
from apc.plot.axes import with_margin
from apc.plot.overlay import draw_result, show_legend
from apc.tables.lexis import LexisTable
from apc.tables.result import Result

# An assumed slope on a sensitivity curve: a thick line for its interval, and a dot in the middle.
_ASSUMED = {"marker": "o", "markersize": 7, "markevery": [1], "linestyle": "-", "linewidth": 3}


@dataclass(frozen=True)
class Exhibit:
    """A table, or a figure if it has a way to `draw`. Its frame's heading is its caption."""

    name: str
    frame: Result
    draw: Callable[..., Any] | None = None
    role: str = ""  # exhibits of different kinds of result go side by side if this is the same


def exhibits_of(result: Any, rivals: dict[str, Any], many: bool) -> Iterator[Exhibit]:
    """Any result gives its frame and its plot. `rivals` are those that assume its table's slope."""
    match result:
        case LexisTable():
            yield _size(result) if many else _data(result)
        case Identified():
            yield from _identified(result, many)
        case Heterogeneity():
            yield Exhibit("tests", result.tests)
            slopes = result.to_frame().rename(index=key_label, level="population")
            title = "Each population's sums of slopes per year, less their means"
            yield Exhibit("departures", described(slopes, result, title))
        case Sensitivity():
            yield from _sensitivity(with_labels(result), rivals)
        case Forecast():
            yield from _forecast(result)
        case Backtest():
            yield Exhibit("backtest", as_result(result.scores))
        case Interaction():
            yield Exhibit("interaction", as_result(result.deviations))
            yield Exhibit("interaction-slopes", as_result(result.slopes))
            yield Exhibit("interaction-test", as_result(result.test))
            title = "Main effects of age and period, and each cohort's mean interaction"
            yield Exhibit("interaction", described(result.deviations, result, title), result.plot)
        case _ if assumes_slope(result):
            yield from _effects(result)
        case _:
            frame = as_result(result)
            name = frame.about.kind or heading(frame).partition(",")[0] or "own"
            yield from _frame(name, frame, result.plot if isinstance(result, Summary) else None)


def _frame(name: str, frame: Result, draw: Any = None) -> Iterator[Exhibit]:
    yield Exhibit(name, frame)
    if draw or is_curve(frame) or is_point(frame):
        yield Exhibit(name, frame, draw or partial(plot.summary, frame))


def _data(table: LexisTable) -> Exhibit:
    def draw() -> Any:
        axes = plt.subplots(1, 2, figsize=(7.2, 3.4), sharey=True, layout="constrained")[1]
        plot.rates(table, "period", ax=axes[0], key=False)
        plot.rates(table, "cohort", ax=axes[1]).set_ylabel("")
        return axes

    title = f"Observed {table.label}, by period and by cohort, with lines for age groups"
    return Exhibit("data", described(pd.DataFrame(), table, title), draw)


def _size(table: LexisTable) -> Exhibit:
    row: dict[str, Any] = {"window": window(table)}
    if table.respondents:
        row["respondents"] = table.cells.rows.sum()
    elif table.kind == "counts":
        row["events"] = table.to_frame()["events"].sum()
    return Exhibit("populations", described(pd.DataFrame([row]), table, "The data"))


def _identified(fit: Identified, many: bool) -> Iterator[Exhibit]:
    table, scale = fit.table, fit.table.scale
    of = ", second population minus first" if isinstance(fit, Comparison) else ""
    if isinstance(fit, Fit) and many:
        yield Exhibit("fits", described(pd.DataFrame([measures(fit)]), table, "Measures of fit"))
    elif isinstance(fit, Fit):
        yield _data(table)
        kind = "Pearson residuals" if table.outcome.discrete else f"Residuals ({scale})"
        frame = described(pd.DataFrame(), table, f"{kind} of the additive model for {table.label}")
        draw = partial(plot.heatmap, table, fit.residuals, diverging=True)
        yield Exhibit("residuals", frame, draw)
    title = f"Identified sums of slopes{of}, {scale} per year"
    yield Exhibit("identified", described(fit.theta.rename_axis("slopes"), fit, title))
    nonlinear = described(fit.nonlinear, fit, f"Nonlinear parts{of}, {scale}")
    yield from _frame("nonlinear", nonlinear, partial(plot.nonlinear, fit))
    if isinstance(fit, Comparison):
        yield Exhibit("tests", fit.tests)
    elif isinstance(fit, Fit | OutsideFit) and len(fit.covariates):
        yield Exhibit("covariates", described(fit.covariates, fit, f"Other coefficients, {scale}"))


def _effects(result: Any) -> Iterator[Exhibit]:
    effects, kind = effects_of(result), about(result).kind
    scale = (effects.fit or effects).table.scale
    names = ("bounds", "bounded-effects") if kind == "bounds" else ("slopes", "effects")
    how = {"bounds": ", bounded", "posterior": ", posterior estimates"}.get(kind, "")
    slopes = described(slopes_of(effects), result, f"Slopes, {scale} per year{how}")
    yield Exhibit(names[0], slopes, role="slopes")
    frame = described(effects.to_frame(), result, f"Effects, {scale}{how}")
    yield Exhibit(names[1], frame, role="effects")
    yield Exhibit("bounds" if kind == "bounds" else "effects", frame, effects.plot, role="effects")


def _sensitivity(curve: Sensitivity, rivals: dict[str, Any]) -> Iterator[Exhibit]:
    side = "below" if curve.rate > 0 else "above"
    title = f"The {curve.assumed} slope per year {side} which the {curve.quantity} is negative"
    yield Exhibit("tipping-point", described(curve.tipping_point.to_frame().T, curve, title))
    shaded = next((each for each in rivals.values() if isinstance(each, Bounds)), None)
    assumed = {name: slopes_of(each).loc[curve.assumed] for name, each in rivals.items()}
    points = {name: row for name, row in assumed.items() if "estimate" in row}

    def draw(**options: Any) -> Any:
        ends = pd.concat([curve.tipping_point, *assumed.values()]).drop("se")
        ax = curve.plot(with_margin([0, *ends], 0.2), bounds=shaded, **options)
        for name, row in points.items():
            line = curve.to_frame(row[["lower", "estimate", "upper"]])[["estimate"]]
            draw_result(ax, line, name, **_ASSUMED)
        show_legend([ax], always=True)
        return ax

    title = f"The {curve.quantity} against the assumed {curve.assumed} slope"
    if points:
        title += ". Dots and thick lines mark the slope in each analysis, and its interval"
    if shaded:
        title += f". The shaded slopes are those allowed if {lower(shaded.assumption).rstrip('.')}"
    yield Exhibit("sensitivity", described(curve.to_frame(), curve, title), draw)


def _forecast(future: Forecast) -> Iterator[Exhibit]:
    table = future.table
    cells = described(future.to_frame().drop(columns="cohort"), future, f"Forecast {table.label}")
    yield from _frame("forecast", cells, future.plot)
    if table.outcome.ratio == "rate":
        yield from _frame("forecast-standardised", future.standardised(past=True))
    if future.exposure is not None and table.kind == "counts":
        yield from _frame("forecast-totals", future.totals(past=True))
