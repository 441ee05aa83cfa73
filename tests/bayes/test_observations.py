"""The default models on data that misbehave, against a known truth or the classical fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import apc
from apc import LexisTable
from apc.bayes import Shape


def disease(**layout):
    return apc.known_effects(
        lambda age: 0.1 * age - 0.0006 * (age - 55) ** 2,
        lambda year: 0.01 * year + 0.03 * np.sin(year / 5),
        lambda born: 0.01 * born + 0.1 * np.sin(born / 12),
        intercept=-8,
        **{"ages": (30, 84), "periods": (1955, 2014)} | layout,
    )


def counts(truth, exposure, misfit=0.0):
    rng = np.random.default_rng(1)
    events = rng.poisson(exposure * np.exp(rng.normal(truth.fitted, misfit)))
    return truth.table.index.to_frame(index=False).assign(events=events, exposure=exposure)


def misses(post, truth):
    """Each cell's error in posterior standard deviations, with ages down."""
    return ((post.fitted - truth.fitted) / post.fitted_draws.std()).unstack()


def assert_calibrated_at_both_ends(post, truth):
    found = misses(post, truth)
    for ages in (found.iloc[:3], found.iloc[-3:]):
        assert 0.5 < np.sqrt((ages**2).mean(axis=None)) < 1.4


def test_misfit_in_large_counts_is_found_and_allowed_for():
    table = LexisTable.from_counts(counts(disease(), 2e7, misfit=0.03))
    post = apc.bayes.sample(table, chains=2, seed=1)
    assert post.noise.misfit**0.5 == pytest.approx(0.03, rel=0.2)
    assert "misfit that neighbouring cells may share" in repr(post)
    assert_calibrated_at_both_ends(post, disease())


def shared_misfit(seed):
    """Large counts, with misfit that neighbouring ages share and that lasts."""
    rng, truth = np.random.default_rng(seed), disease(periods=(1975, 2014))
    by_age, by_period = (linalg.cholesky(linalg.toeplitz(0.8 ** np.arange(n))) for n in (11, 8))
    log_rate = truth.fitted + 0.04 * (by_age.T @ rng.normal(size=(11, 8)) @ by_period).ravel()
    cells = counts(truth, 2e7).assign(events=rng.poisson(2e7 * np.exp(log_rate)))
    return LexisTable.from_counts(cells)


@pytest.mark.parametrize("kind", ["counts", "rates"])
def test_wide_priors_give_the_fits_own_intervals_when_misfit_is_shared(
    kind, assert_same_distribution
):
    table = shared_misfit(2)
    if kind == "rates":
        table = LexisTable.from_rates(table.to_frame().eval("rate = events / exposure"))
    fit, wide = apc.fit(table), dict.fromkeys(["age", "period", "cohort"], Shape(99, 1e3))
    post = apc.bayes.sample(apc.fit(table, 1), **wide, errors="robust", chains=2, seed=1)
    assert fit.noise.speed + fit.noise.surface > fit.noise.misfit / 3
    assert post.noise == fit.noise and post.notes == fit.notes
    wider = stats.t.ppf(0.975, fit.estimate.df) / 1.96
    assert_same_distribution(post.estimate.draws, fit.estimate.mean, wider * fit.estimate.se)
    for drift in (apc.net_drift, apc.local_drifts):
        ours, theirs = (drift(each).to_frame()[["lower", "upper"]] for each in (post, fit))
        width = theirs["upper"] - theirs["lower"]
        assert ((ours - theirs).abs().max(axis=1) < 0.08 * width).all()


def test_smoothing_does_not_hide_that_ages_improve_at_different_speeds():
    cells = counts(disease(periods=(1975, 2014)), 2e6)
    speed = -0.008 - 0.012 * np.exp(-(((cells["age"] - 60) / 15) ** 2))
    log_rate = -5 + 0.085 * (cells["age"] - 55) + speed * (cells["period"] - 2000)
    cells["events"] = np.random.default_rng(1).poisson(2e6 * np.exp(log_rate))
    post = apc.bayes.rw2(LexisTable.from_counts(cells), chains=2, seed=1)
    found, true = apc.local_drifts(post).to_frame(), 100 * np.expm1(speed[::8].to_numpy())
    assert ((found["lower"] < true) & (true < found["upper"])).sum() >= 10
    # Two scales are near zero here. Coordinates that misjudge them need hundreds of steps a draw.
    assert post.idata.sample_stats["n_steps"].mean() < 32


def test_rates_from_few_events_are_noisier_than_the_rest():
    table = LexisTable.from_rates(counts(disease(), 8e5).eval("rate = events / exposure"))
    post = apc.bayes.sample(table, chains=2, seed=1)
    assert post.noise.dispersion == pytest.approx(1 / 8e5, rel=0.3)
    assert_calibrated_at_both_ends(post, disease())


def test_little_is_lost_when_the_counts_are_poisson():
    table = LexisTable.from_counts(counts(disease(), 1e6))
    found, plain = apc.bayes.sample(table, chains=2, seed=1), apc.fit(table, dispersion=1)
    assert 0.95 < (found.theta["se"] / plain.theta["se"]).max() < 1.15


def test_suppressed_counts_leave_no_bias():
    cells = counts(disease(), 1e5)
    cells["events"] = cells["events"].where(cells["events"] >= 10)
    table = LexisTable.from_counts(cells, suppressed_below=10)
    post = apc.bayes.rw2(table, chains=2, seed=1)
    assert cells["events"].isna().mean() > 0.25
    assert (abs(post.theta["estimate"] - disease().theta) < 3 * post.theta["se"]).all()
    assert abs(misses(post, disease())).max(axis=None) < 3.5
    assert "suppressed" in repr(post).lower()


def test_an_age_with_no_events_is_not_taken_to_have_no_risk():
    cells = counts(disease(periods=(1975, 2014)), 1e4)
    cells.loc[cells["age"] == 30, "events"] = 0
    post = apc.bayes.sample(LexisTable.from_counts(cells), chains=2, seed=1)
    expected = 1e4 * np.exp(post.fitted_draws[30]).sum(axis=1)
    # Seeing none rules out an expected count above 3.7, and says little about how far below it is.
    assert expected.quantile(0.025) > 0.005 and 1 < expected.quantile(0.975) < 3.7
    assert "no events on record" in repr(post)


@pytest.mark.parametrize("model", ["sample", "rw1", "rw2"])
def test_unequal_widths_settle_the_sawtooth_as_the_classical_fit_does(model):
    truth = disease(ages=(50, 74), periods=(2000, 2011), width=(5, 1))
    table = LexisTable.from_counts(counts(truth, 1e7))
    post = getattr(apc.bayes, model)(table, chains=2, seed=1)
    if model != "rw1":
        post = post.with_slope_priors(period=stats.norm(0.01, 1e-6), seed=1)
    effects = post.effects()
    classical = apc.fit(table).effects(period=effects.slopes["period"])
    assert_allclose(effects["period"], classical["period"], atol=0.025)
    # Left open, the sawtooth would be as uncertain as the prior allows.
    ours, theirs = (each.contrast("period", 2005, 2006)["se"] for each in (effects, classical))
    assert ours < 1.2 * theirs
    assert "sawtooth" in repr(effects)


def test_scatter_between_surveys_and_covariates_reach_the_posterior():
    rng, year = np.random.default_rng(1), np.repeat(np.arange(1980, 2020, 2), 1000)
    age, schooling = rng.integers(20, 60, len(year)), rng.normal(0.05 * (year - 2000))
    outcome = rng.normal(0.02 * year + schooling + rng.normal(0, 0.2, 20).repeat(1000))
    people = pd.DataFrame({"age": age, "year": year, "schooling": schooling, "outcome": outcome})
    table = LexisTable.from_individuals(people, periods=(1980, 2019), covariates="schooling")
    post, fit = apc.bayes.sample(table, chains=2, seed=1), apc.fit(table)
    assert (fit.theta["se"] > 3 * apc.fit(table, errors="classical").theta["se"]).all()
    assert (abs(post.theta - fit.theta).max(axis=1) < 0.4 * fit.theta["se"]).all()
    assert "holding schooling fixed" in repr(post)
    with pytest.raises(apc.DataError, match="no replicates"):
        post.predictive()


def test_a_regression_fitted_elsewhere_is_sampled_as_it_stands(tables):
    names = apc.regressors(tables["gss"]).columns
    covariance = pd.DataFrame(np.eye(len(names)) * 1e-4, names, names)
    estimates = pd.Series(0.05, names)
    fit = apc.from_regression(tables["gss"], estimates, covariance, scale="log odds")
    post = apc.bayes.rw2(fit, chains=2, seed=1)
    assert_allclose(post.theta[["estimate", "se"]], [[0.05, 0.01]] * 2, atol=0.001)
    with pytest.raises(ValueError, match="its errors already"):
        apc.bayes.sample(fit, errors="classical")
    with pytest.raises(apc.DataError, match="noise=False"):
        post.forecast()
