"""Forecasts that need no assumption about the open slope."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from apc.applied.forecasting.future import Damping, Paths, coming_periods, simulate
from apc.applied.forecasting.projection import Forecast
from apc.applied.forecasting.rules import RULES, continued, draw_effects
from apc.applied.forecasting.walk import ForecastModel
from apc.core.fit import Fit, as_table, fit
from apc.core.noise import Noise
from apc.core.shocks import LEAST_PERIODS, without_shocks
from apc.errors import DataError, choose
from apc.tables.lexis import LexisTable
from apc.tables.result import Advice
from apc.threads import one_thread

if TYPE_CHECKING:
    from apc.bayes import WalkPosterior

MOMENT = 0.01  # years: short enough to measure a slope over
TOO_FAST = (
    "The table's trends are far larger than is usual in mortality or cancer, as when births move "
    "to later ages. In fertility, continuing such trends forecast worse than assuming no change.",
    Advice("By default they are not continued. Give damping= to continue them, and run backtest."),
)


@one_thread()
def forecast(
    data: LexisTable | Fit,
    horizon: int = 2,
    *,
    exposure: pd.DataFrame | None = None,
    shocks: float | Sequence[float] = (),
    rule: str = "walk",
    damping: Damping | None = None,
    since: float | None = None,
    noise: bool = True,
    seed: int | None = 0,
) -> Forecast:
    """Forecast every age group in the coming periods, with joint uncertainty.

    By default each age starts from its present level and follows its present trend, which fades
    towards a long-run speed of its own. Periods, cohorts and neighbouring ages each take random
    steps and change their trends, by amounts that are learnt from the table. A sudden jump is not
    read as a trend, and if it is recent, the intervals allow both that it lasts and that it passes.
    Trends far larger than those of mortality and cancer, as in fertility, are not continued: each
    age stays at its present level, with a note. Check the method on your own table with `backtest`.

    Parameters
    ----------
    data
        A table, or its `Fit`, which saves fitting it again.
    horizon
        How many periods ahead, up to 200 years.
    exposure
        Future populations, for `Forecast.totals`: the columns ``age``, ``period`` and
        ``exposure``, in the table's units. Finer groups are added up, and rows for other ages or
        years are not used. For counts of people in certain years, such as every fifth, name the
        last column ``population``: the years between are interpolated, with a note. In a table of
        single years either name does that. The populations are taken as known. Counts without a
        population need none.
    shocks
        Years known to be exceptional, such as ``[2020, 2021]``. The periods that hold them are
        left out of the fit, whether they come at the end of the table or inside it.
    rule
        ``"walk"``, or a rule that continues the fitted effects as they stand: ``"drift"`` at their
        average change, ``"last"`` at their latest change, ``"line"`` along their least-squares
        lines. Those three take the youngest cohort at face value, however few its events.
    damping
        The share of the present drift that is lost each year, or a range from which each simulated
        future takes its own. For ``"walk"`` this replaces the model's own fading, in the mean over
        ages, so 0 continues the present trend for ever. The other rules are undamped by default.
    since
        The first period to learn the trend from. ``"walk"`` leaves the earlier ones out altogether.
    noise
        Include the scatter of a recorded value about the model's: misfit and sampling noise.
        A survey's sample sizes, and exposures that are not given, stay at their latest values.
    seed
        For the intervals. The estimates do not depend on it.

    Returns
    -------
    Forecast
        The estimates and 2,000 simulated futures, with their totals and standardised rates.

    Examples
    --------
    >>> future = apc.forecast(apc.datasets.breast_cancer(), horizon=1).to_frame()
    >>> future["period"].unique().tolist(), len(future)
    ([2010], 13)
    """
    if not isinstance(data, Fit | LexisTable):
        raise TypeError(
            "apc.forecast needs a table, or its fit from apc.fit: another result has no model for "
            "its cells. An RW2 posterior has .forecast()."
        )
    table, rng = as_table(data), np.random.default_rng(seed)
    periods = coming_periods(table, horizon)
    if isinstance(data, Fit):
        data.require_unsmoothed("A forecast")
    if choose(rule, ("walk", *RULES), "rule") != "walk" and np.size(shocks):
        raise ValueError(f'shocks= needs the default rule, "walk", not {rule!r}.')
    ordinary = without_shocks(table, shocks)
    if since is not None and (ordinary.periods >= since).sum() < LEAST_PERIODS:
        raise DataError(f"A forecast needs three periods, and since={since} leaves fewer.")

    if rule == "walk":
        recent = ordinary if since is None else ordinary.take(ordinary.cells.period >= since)
        notes = tuple(note for note in ordinary.remarks if note not in table.remarks)
        paths = _walk(data, recent, periods, notes, damping is not None, rng)
    else:
        fitted = fit(data)
        predictor, drift = continued(table, draw_effects(fitted, rng), periods, rule, rng, since)
        assumption = f"The period and cohort effects continue with {RULES[rule]}."
        paths = Paths(table, periods, predictor, drift, _noise(fitted), assumption, fitted.notes)
    return simulate(paths, exposure, 0 if damping is None else damping, noise, rng)


def from_walks(
    post: "WalkPosterior",
    horizon: int,
    exposure: pd.DataFrame | None,
    damping: Damping,
    noise: bool,
    seed: int | None,
) -> Forecast:
    """See `WalkPosterior.forecast`. Its first path is the posterior mean, with no errors."""
    rng, periods = np.random.default_rng(seed), coming_periods(post.table, horizon)
    stacked, drawn = np.vstack([post.stacked.mean, post.stacked.draws]), post.idata["posterior"]
    tau = {d: np.append(0, drawn[f"{d}_scale"]) for d in ("period", "cohort")}
    predictor, drift = continued(post.table, stacked, periods, "last", rng, tau=tau)
    assumption = "The period and cohort effects continue as second-order random walks."
    paths = Paths(post.table, periods, predictor, drift, post.noise, assumption)
    return simulate(paths, exposure, damping, noise, rng)


def _walk(
    data: LexisTable | Fit,
    recent: LexisTable,
    periods: np.ndarray,
    notes: tuple[str, ...],
    damped: bool,
    rng: np.random.Generator,
) -> Paths:
    """The paths of the default model, which learns from the `recent` part of the data."""
    table = as_table(data)
    if (lost := np.setdiff1d(table.ages, recent.ages)).size:
        raise DataError(f"Age {lost[0]:g} has no data in the periods that are left to learn from.")
    fitted = fit(data if recent is table else recent)
    noise = _noise(data if isinstance(data, Fit) and not data.noise else fitted)
    model, trend = ForecastModel(fitted, noise), "trends change and fade"
    if model.trends_too_large:
        notes += TOO_FAST
        if not damped:
            model, trend = ForecastModel(fitted, noise, trends=False), "no trend is continued"
    if damped:
        predictor, drift = _straightened(model, table.periods[-1], periods, rng)
        trend = "the present drift continues"
    else:
        predictor, drift = model.paths(periods, rng), 0.0
    assumption, notes = f"Levels take random steps, and {trend}.", notes + model.shock_notes
    return Paths(table, periods, predictor, drift, model.noise, assumption, notes, model.method)


def _straightened(
    model: ForecastModel, now: float, periods: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The model's paths, with their mean over the ages made to keep its present slope; and that."""
    # Just after the last period, so that its own blip is no part of the slope.
    paths = model.paths(np.r_[now + MOMENT, now + 2 * MOMENT, periods], rng)
    start, next_moment, *later = paths[..., 0].mean(axis=0)
    drift = (next_moment - start) / MOMENT
    straightening = start + drift * (periods - now) - later
    return paths[:, 2:] + straightening[:, None], drift


def _noise(fitted: Fit) -> Noise:
    """All that three effects leave out. A period's shift is the mean of its surveys'."""
    table, noise = fitted.table, fitted.errors.noise
    if not table.respondents:
        return noise
    surveys = len(np.unique(table.respondents.year)) / len(table.periods)
    return replace(noise, scatter=noise.scatter / surveys)
