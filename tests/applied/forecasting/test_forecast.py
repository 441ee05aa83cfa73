import numpy as np
import pytest
from numpy.testing import assert_allclose

import apc


@pytest.mark.parametrize("name", ["breast", "prostate", "testis"])
@pytest.mark.parametrize(
    ("method", "rule", "skip"), [("I0", "line", 2), ("I1", "drift", 1), ("I2", "last", 0)]
)
def test_forecasts_match_r_apc(tables, reference, name, method, rule, skip):
    table, expected = tables[name], reference(name, "forecast").query("method == @method")
    found = apc.forecast(table, expected["period"].nunique(), rule=rule, since=table.periods[skip])
    both = expected.merge(found.to_frame(), on=["age", "period", "cohort"])
    assert len(both) == len(expected)
    assert_allclose(np.log(both["estimate"] / table.per), both["eta"], atol=1e-8)


@pytest.mark.parametrize("slope", [-0.3, 0.0, 0.05])
@pytest.mark.parametrize("rule", ["drift", "last", "line"])
def test_continuing_the_effects_of_any_slope_gives_the_same_forecast(tables, slope, rule):
    effects = apc.fit(tables["breast"]).effects(period=slope)

    def value(dimension, level):
        curve = effects[dimension]
        if level in curve.index:
            return curve[level]
        if rule == "line":
            return np.polyval(np.polyfit(curve.index, curve, 1), level)
        step = np.diff(curve).mean() if rule == "drift" else np.diff(curve)[-1]
        return curve.iloc[-1] + step * (level - curve.index[-1]) / 5

    for _, cell in apc.forecast(tables["breast"], 3, rule=rule).to_frame().iterrows():
        total = effects.intercept + sum(value(d, cell[d]) for d in ("age", "period", "cohort"))
        assert np.log(cell["estimate"]) == pytest.approx(total)


@pytest.mark.parametrize(("rule", "order"), [("line", 0), ("drift", 1), ("last", 2)])
def test_intervals_cover_when_the_rule_is_true(rule, order):
    rng, covered = np.random.default_rng(order), []
    for seed in range(30):
        period, cohort = (
            np.linalg.matrix_power(np.tri(size), order) @ rng.normal(0, 0.05, size)
            for size in (10, 19)
        )
        truth = apc.known_effects(0.03, period, cohort, periods=(1970, 2019))
        table = apc.simulate_rates(truth, 0.02, seed=seed)
        future = apc.forecast(table.select(periods=(1970, 2009)), 2, rule=rule).to_frame()
        actual = table.select(periods=(2005, 2019)).observed.drop(2005, level="period").to_numpy()
        covered.append((future["lower"] < actual) & (actual < future["upper"]))
    assert 0.9 < np.mean(covered) < 0.995


@pytest.mark.parametrize(
    "options",
    [{"horizon": 0}, {"horizon": 10**6}, {"since": 2000}, {"rule": "flat"}, {"damping": 8}],
)
def test_impossible_forecasts_are_refused(tables, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        apc.forecast(tables["breast"], **options)


def test_intervals_for_small_counts_reach_zero_and_cover():
    truth = apc.known_effects(age=0.08, intercept=np.log(12), ages=(20, 69), periods=(1950, 2019))
    covered, lowest = [], []
    for seed in range(20):
        table = apc.simulate_counts(truth, 1, seed=seed)
        future = apc.forecast(
            table.select(periods=(1950, 2014), cohorts=(1800, 1970)), 1, rule="line"
        )
        youngest = future.to_frame()[:2]
        actual = table.observed[:, 2015].to_numpy()[:2]
        covered += list((youngest["lower"] <= actual) & (actual <= youngest["upper"]))
        lowest.append(youngest["lower"].iloc[0])
    assert np.median(lowest) == 0
    assert np.mean(covered) > 0.9


def test_a_fit_made_elsewhere_is_refused_with_the_reason():
    table = apc.datasets.breast_cancer()
    own = apc.fit(table)
    outside = apc.from_regression(table, own.coefficients["estimate"], own.estimate.covariance)
    with pytest.raises(TypeError, match="no model for its cells"):
        apc.forecast(outside)
