"""The default forecast, against a dense Gaussian calculation and known truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import apc
from apc.applied.forecasting import walk
from apc.applied.forecasting.components import fading_trend


def test_a_fading_trend_is_the_running_sum_of_correlated_changes():
    step = 0.05
    moments = np.arange(0, 30, step)
    changes = np.exp(-abs(moments[:, None] - moments) / 8) * step**2
    sums = changes.cumsum(axis=0).cumsum(axis=1)[99::100, 99::100]
    years = np.arange(5.0, 31, 5)
    assert_allclose(fading_trend(8)(years[:, None], years), sums, rtol=1e-3)


def test_it_agrees_with_kriging_the_cells_directly(tables, monkeypatch):
    """With the sizes held, the forecast is a normal regression on covariances written in full."""
    held = [
        replace(part, scale_spread=1e-4, own_spread=0) for part in walk.components(tables["breast"])
    ]
    monkeypatch.setattr(walk, "components", lambda table: held)
    monkeypatch.setattr(walk, "STUDENT_DF", 1e6)
    table, variance = tables["breast"], 0.03**2
    found = apc.forecast(apc.fit(table, dispersion=variance), 2).to_frame()
    cells, n = pd.concat([table.to_frame(), found]), len(table.cells)
    age, group = cells["age"].to_numpy(), np.searchsorted(table.ages, cells["age"])
    dates = {d: cells[d].to_numpy() - table.levels(d)[-1] for d in ("period", "cohort")}
    k = 1e4 * (1 + np.outer(age, age) / 2500) + 4 * np.equal.outer(age, age)
    k += walk.DRIFT**2 * np.outer(dates["period"], dates["period"]) + variance * np.eye(len(age))
    for part in held:
        date, shapes = dates[part.clock], part.shapes[group]
        k += part.sd**2 * (shapes @ shapes.T) * part.covariance(date[:, None], date)
    gain = np.linalg.solve(k[:n, :n], k[:n, n:]).T
    mean = gain @ cells["log_rate"].to_numpy()[:n]
    sd = np.sqrt(np.diag(k[n:, n:] - gain @ k[:n, n:]))
    # The knots stand in for the whole curves, which costs a small share of the forecast's error.
    assert np.abs((np.log(found["estimate"]) - mean) / sd).max() < 0.2
    assert_allclose(np.log(found["upper"] / found["lower"]), 2 * 1.96 * sd, rtol=0.1)


@pytest.mark.parametrize("kind", ["sparse counts", "misfit", "binomial", "rates", "survey"])
def test_intervals_cover_when_the_effects_are_random_walks(kind):
    rng, scores = np.random.default_rng(1), []
    for seed in range(12):
        period, cohort = (rng.normal(0, rng.exponential(0.07), n).cumsum() for n in (8, 13))
        truth = apc.known_effects(0.04, period + 0.05 * np.arange(8), cohort, ages=(40, 69))
        if kind == "misfit":
            rate = np.exp(truth.fitted + rng.normal(0, 0.05, len(truth.fitted)))
            rows = rate.rename("events").reset_index().assign(exposure=1e7)
            table = apc.LexisTable.from_counts(rows.assign(events=rng.poisson(1e5 * rate)))
        else:
            table = {
                "sparse counts": lambda t, s: apc.simulate_counts(t, 4, seed=s),
                "binomial": lambda t, s: apc.simulate_counts(t, 300, likelihood=kind, seed=s),
                "rates": lambda t, s: apc.simulate_rates(t, 0.05, seed=s),
                "survey": lambda t, s: apc.simulate_survey(t, 20_000, seed=s),
            }[kind](truth, seed)
        scores.append(apc.backtest(table).scores.loc["by age", "walk"])
    assert 0.89 < pd.DataFrame(scores)["coverage"].mean() < 0.999


def test_one_more_year_does_not_swing_the_forecast():
    rows = pd.read_csv(apc.datasets.path("testis_cancer"))
    rows.columns = ["age", "period", "events", "exposure"]
    tables = (
        apc.LexisTable.from_counts(rows, ages=(15, 64), periods=(1958, last))
        for last in (1979, 1980, 1981)
    )
    futures = [apc.forecast(each, 1995 - each.periods[-1], exposure=rows) for each in tables]
    cases = [future.totals().loc[1995, "estimate"] for future in futures]
    assert np.abs(np.diff(np.log(cases))).max() < 0.2  # the drift rule doubles, and then halves


def test_suppressed_counts_and_empty_ages_hardly_move_the_total():
    rows = apc.datasets.liver_cancer("Norway", "male", ages=(0, 85)).to_frame()
    rows["age"] = rows["age"].replace(85, "85+")
    rows.loc[rows["age"] == 5, "events"] = 0
    hidden = rows.assign(events=rows["events"].mask(rows["events"] < 5))
    full, censored = (
        apc.forecast(
            apc.LexisTable.from_counts(data, periods=(1968, 1997), **how), 5, exposure=rows
        )
        for data, how in [(rows, {}), (hidden, {"suppressed_below": 5})]
    )
    assert_allclose(censored.totals(width=5), full.totals(width=5), rtol=0.15)
    assert censored.totals(past=True).loc[:1997, "estimate"].isna().all()


def test_since_leaves_the_earlier_periods_out(tables):
    recent = tables["testis"].select(periods=(1968, 1992))
    assert_allclose(
        apc.forecast(tables["testis"], since=1968).estimate, apc.forecast(recent).estimate
    )
