from itertools import product

import numpy as np
import pytensor
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, special, stats

import apc

DIMENSIONS = ("age", "period", "cohort")


@pytest.fixture(scope="module")
def as_in_bamp(tables):
    table = apc.LexisTable.from_counts(tables["testis"].to_frame(), likelihood="binomial")
    priors = {"age": (1, 0.5), "period": (1, 0.0005), "cohort": (1, 0.0005)}
    return apc.bayes.rw2(table, precision_priors=priors, dispersion=1, seed=1)


def test_rw2_matches_r_bamp(as_in_bamp, reference):
    expected = reference("testis", "rw2_posterior").set_index("variable")
    second = as_in_bamp.second_differences
    fitted = as_in_bamp.fitted_draws
    names = [
        f"dd_{d}_{level}" for d, level in zip(second["dimension"], second["level"], strict=True)
    ]
    expected = expected.loc[names + [f"eta_{age}_{period}" for age, period in fitted]]
    assert (
        abs(np.r_[second["estimate"], fitted.mean()] - expected["mean"]) < 0.3 * expected["sd"]
    ).all()
    assert_allclose(np.r_[second["se"], fitted.std()], expected["sd"], rtol=0.15)


def test_the_rw2_forecast_matches_r_bamp(as_in_bamp, reference):
    found = as_in_bamp.forecast(2, noise=False, seed=1).to_frame()[["lower", "estimate", "upper"]]
    expected = np.log(reference("testis", "rw2_forecast")[["q2.5", "q50", "q97.5"]].to_numpy())
    sd = np.ptp(expected, axis=1, keepdims=True) / 3.92
    assert (abs(np.log(found.to_numpy()) - expected) < 0.3 * sd).all()


@pytest.mark.parametrize("slope", [-0.2, 0.1])
def test_the_rw2_forecast_is_the_same_under_any_slope_prior(as_in_bamp, slope):
    effects = as_in_bamp.with_slope_priors(period=stats.norm(slope, 0.01), seed=1).effects()
    period, cohort = effects["period"], effects["cohort"]
    cohort[1978] = 2 * cohort[1973] - cohort[1968]
    ages = as_in_bamp.table.ages
    by_hand = effects.intercept + effects["age"] + 2 * period[1988] - period[1983]
    by_hand += cohort[1993 - ages].to_numpy()
    found = as_in_bamp.forecast(1, noise=False, seed=1).to_frame()["estimate"]
    assert_allclose(special.logit(found), by_hand, atol=0.015)


def test_rw2_has_no_effects_without_a_slope_prior(as_in_bamp):
    for unstated in (as_in_bamp.effects, as_in_bamp.with_slope_priors):
        with pytest.raises(apc.IdentificationError):
            unstated()


def test_rw1_matches_quadrature_over_its_three_scales(tables, assert_same_distribution):
    table, fit = tables["gss"], apc.fit(tables["gss"], errors="classical")
    z, weight = table.indicators.toarray(), table.cells.weight / fit.dispersion
    information, right = z.T * weight @ z, z.T @ (weight * table.cells.response)
    sizes = np.array([len(table.levels(d)) for d in DIMENSIONS])
    structures = [np.diff(np.eye(size)) @ np.diff(np.eye(size)).T for size in sizes]
    # Pinning each dimension's sum at zero removes the flat level and changes nothing else.
    sums = linalg.block_diag(0, *(np.full((size, size), 1e4) for size in sizes))
    slope, rows = apc.design.slope_weights(table, "period"), []
    penalties = [linalg.block_diag(0, *map(np.multiply, on, structures)) for on in np.eye(3)]
    grid = np.array(list(product(np.geomspace(5e-4, 0.5, 22), repeat=3)))
    for scales in np.split(grid, 22):
        precision = information + sums + np.tensordot(scales**-2, penalties, 1)
        mean, spread = np.linalg.solve(precision, np.c_[right, slope]).T
        log_weight = (right @ mean - np.linalg.slogdet(precision)[1]) / 2
        log_weight -= np.log(scales) @ (sizes - 2)
        log_weight -= np.square(scales).sum(axis=1) / (2 * np.var(table.cells.response))
        rows.append((log_weight, slope @ mean, slope @ spread))
    log_weight, means, variances = np.hstack(rows)
    share = special.softmax(log_weight)
    sd = np.sqrt(share @ (variances + means**2) - (share @ means) ** 2)
    assert_same_distribution(
        apc.bayes.rw1(table, errors="classical", seed=1).draws["period"], share @ means, sd
    )


def test_rw2_samples_a_short_table_whose_noise_could_be_of_either_kind(tables):
    short = tables["breast"].select(periods=(1980, 1990))
    post, fit = apc.bayes.rw2(short, chains=2, seed=1), apc.fit(short)
    assert (abs(post.theta - fit.theta)["estimate"] < 3 * fit.theta["se"]).all()


def test_rw1_samples_a_table_of_pure_noise():
    # All three scales then come close to zero, which squeezes the slopes.
    table = apc.simulate_rates(apc.known_effects(ages=(20, 84), periods=(1975, 2014)), 0.1, seed=1)
    slopes = apc.bayes.rw1(table, seed=1).summary()
    assert ((slopes["lower"] < 0) & (slopes["upper"] > 0)).all()


@pytest.mark.filterwarnings("error::UserWarning")
def test_nothing_is_warned_of_where_there_is_no_cpp_compiler(tables, monkeypatch):
    monkeypatch.setattr(apc.bayes.sampling, "_COMPILED", {})
    with pytensor.config.change_flags(cxx=""):
        assert apc.bayes.rw1(tables["breast"], chains=2, seed=1).effects().slopes["age"] > 0.07


@pytest.mark.parametrize("seed", [0, 3])
def test_rw1_does_not_settle_on_a_minor_peak(seed):
    # Ages with no steps and a trend in both other clocks fit too, but are far less likely.
    rng = np.random.default_rng(seed)
    truth = apc.known_effects(
        age=0.09,
        period=lambda year: -0.03 * year + rng.normal(0, 0.01, len(year)),
        intercept=-6,
        ages=(20, 84),
        periods=(1985, 2014),
    )
    slopes = apc.bayes.rw1(apc.simulate_counts(truth, 1e6, seed=seed), seed=1).effects().slopes
    assert slopes.to_numpy() == pytest.approx([0.09, -0.03, 0], abs=0.005)
