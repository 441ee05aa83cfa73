import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import nutpie
import pandas as pd
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from threadpoolctl import threadpool_limits

import apc
from apc.bayes import Shape

DIMENSIONS = ("age", "period", "cohort")
sample = partial(apc.bayes.sample, chains=2)


def everywhere(shape):
    return dict.fromkeys(DIMENSIONS, shape)


def test_normal_priors_give_the_conjugate_posterior(tables, assert_same_distribution):
    fit = apc.fit(tables["gss"], errors="classical")
    post = sample(fit.table, errors="classical", **everywhere(Shape(99, 0.02)), seed=1)
    information = np.linalg.inv(fit.estimate.covariance)
    covariance = np.linalg.inv(information + np.diag([0] * 3 + [0.02**-2] * 35))
    mean = covariance @ information @ fit.estimate.mean
    assert_same_distribution(post.estimate.draws, mean, np.sqrt(np.diag(covariance)))


def test_with_few_cells_wide_priors_give_students_t():
    # A uniform prior on σ costs one degree of freedom.
    layout = apc.known_effects(0.02, ages=(20, 84), periods=(1975, 2014))
    cells = apc.simulate_rates(layout, 0.1, seed=1).to_frame()
    edge = cells["age"].isin([20, 80]) | cells["period"].isin([1975, 2010]) | (cells["age"] == 50)
    fit = apc.fit(
        apc.LexisTable.from_rates(cells[edge | (cells["period"] == 1980)]), errors="classical"
    )
    post = sample(fit.table, errors="classical", **everywhere(Shape(99, 1e3)), seed=1)
    df = fit.df_resid - 1
    sigma = post.idata.posterior["sigma"].to_numpy().ravel()
    assert stats.kstest(fit.deviance / sigma**2, stats.chi2(df).cdf).statistic < 0.04
    expected = fit.theta["se"] * np.sqrt(fit.df_resid / (df - 2))
    assert_allclose(post.theta["se"], expected, rtol=0.07)


def test_the_defaults_keep_the_breast_tables_high_order_age_terms(tables):
    fit = apc.fit(tables["breast"], errors="classical")
    post = sample(fit.table, errors="classical", seed=1)
    real = fit.coefficients.query("abs(estimate) > 3 * se")
    assert "age^6" in real.index
    moved = (post.coefficients["estimate"] - real["estimate"]) / real["se"]
    assert moved.abs().max() < 0.5


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_defaults_follow_the_outcomes_scale(post, assert_same_distribution, unit):
    cells = post.table.cells
    cells = replace(cells, response=(cells.response + 50) * unit, within=cells.within * unit**2)
    scaled = sample(replace(post.table, cells=cells), errors="classical", seed=2)
    draws = scaled.estimate.draws[:, 1:] / unit
    assert_same_distribution(draws, post.estimate.mean[1:], post.estimate.se[1:])


def test_a_seed_repeats_the_draws_and_a_fit_brings_its_errors(post):
    again = apc.bayes.sample(apc.fit(post.table, errors="classical"), seed=1)
    assert_allclose(again.theta, post.theta, rtol=0)
    assert "classical" in again.method and "4 chains of 1,000 draws" in again.method


def test_a_seed_repeats_the_draws_whatever_the_number_of_threads(tables):
    def draws(threads):
        with threadpool_limits(threads):
            return sample(tables["gss"], seed=1).estimate.draws

    assert_allclose(draws(1), draws(2), rtol=0)


def test_a_summary_has_the_quantiles_of_its_level(post):
    expected = post.idata.posterior["theta2"].quantile([0.25, 0.75])
    assert_allclose(post.summary(level=0.5).loc["theta2", ["lower", "upper"]], expected)


def test_a_posterior_is_no_table_to_sample_from(post):
    with pytest.raises(TypeError, match="needs the data"):
        apc.bayes.rw2(post)


def test_a_short_run_is_an_error_even_when_quiet(tables):
    with pytest.raises(apc.ConvergenceError, match="ESS") as caught:
        sample(tables["gss"], draws=20, tune=20, quiet=True, seed=1)
    assert caught.value.idata.posterior.sizes["draw"] == 20


def test_divergences_are_an_error(tables):
    def cliff(model):
        pm.Potential("cliff", -1e4 * (pm.Normal("x") > 1))

    with pytest.raises(apc.ConvergenceError, match="diverged"):
        sample(tables["breast"], extend=cliff, draws=200, tune=50, seed=1)


def test_selection_and_smoothing_priors_remove_only_what_they_name(tables):
    shapes = {"age": Shape.smooth(2, 1e-5), "period": Shape.near_zero(1e-5)}
    post = sample(tables["gss"], **shapes, seed=1)
    terms, held = post.coefficients["estimate"], post.idata.posterior["period_polynomial"]
    assert stats.kstest(np.ravel(held), stats.laplace(0, 1e-5).cdf).statistic < 0.02
    assert terms.filter(like="period").abs().max() < 1e-4
    assert terms.filter(like="age").drop("age^2").abs().max() < 1e-4
    assert min(abs(terms["age^2"]), terms.filter(like="cohort").abs().max()) > 0.02


def test_a_proxy_prior_learns_its_coefficient_from_the_bends():
    layout = {"ages": (20, 84), "periods": (1975, 2014)}
    proxy = apc.known_effects(cohort=lambda year: np.sin(year / 7), **layout)["cohort"]
    truth = apc.known_effects(cohort=0.5 * proxy.to_numpy(), **layout)
    table = apc.simulate_survey(truth, 20_000, seed=1)
    post = sample(table, cohort=Shape.from_proxy(proxy, 0.2, 0.3, 1e-4), seed=1)
    found, expected = (each.curve("cohort", 0) for each in (post, apc.fit(truth.table)))
    size = found @ expected / (expected @ expected)
    assert size == pytest.approx(1, abs=0.1)
    assert_allclose(found, size * expected, atol=1e-3)


def test_a_bound_on_the_quadratic_truncates_its_posterior(post, assert_same_distribution):
    mean, sd = post.coefficients.loc["age^2", ["estimate", "se"]]
    bounded = sample(
        post.table, errors="classical", age=Shape(terms={2: apc.priors.between(mean, 5)}), seed=1
    )
    draws = bounded.idata.posterior["age_polynomial"].sel(age_degree=2).to_numpy().ravel()
    assert draws.min() >= mean
    assert_same_distribution(draws, *np.sqrt(stats.halfnorm(0, sd).stats()) ** [2, 1] + [mean, 0])


def test_an_extension_updates_the_posterior(post, assert_same_distribution):
    mean, sd = post.theta.loc["theta1", ["estimate", "se"]]

    def second_study(model):
        pm.Normal("study", model["theta1"], sd, observed=mean + 2 * sd)

    extended = sample(post.table, errors="classical", extend=second_study, seed=1)
    assert "study" in extended.model.named_vars
    result = extended.with_slope_priors(age=stats.norm(0, 1), seed=1)
    assert "your own model" in result.summary().loc["theta1", "informed_by"]
    assert "changed by extend=" in repr(result.effects()) and "extend" not in repr(post)
    draws = extended.idata.posterior["theta1"].to_numpy().ravel()
    assert_same_distribution(draws, mean + sd, sd / np.sqrt(2))


def test_a_weighted_survey_keeps_its_design_based_errors(respondents, assert_same_distribution):
    design = {"weight": "wtssps", "strata": "vstrat", "psu": "vpsu", "periods": (1975, 2014)}
    fit = apc.fit(apc.LexisTable.from_individuals(respondents, outcome="strength", **design))
    post = sample(fit.table, **everywhere(Shape(99)), seed=1)
    wider = stats.t.ppf(0.975, fit.estimate.df) / 1.96  # to have the fit's own intervals
    assert_same_distribution(post.estimate.draws, fit.estimate.mean, wider * fit.estimate.se)


def test_overdispersed_counts_agree_with_quasi_poisson(tables):
    cells, rng = tables["testis"].to_frame(), np.random.default_rng(1)
    mean = 20 * cells["exposure"] * np.exp(apc.fit(tables["testis"]).fitted.to_numpy())
    fit = apc.fit(
        apc.LexisTable.from_counts(cells.assign(events=6 * rng.poisson(mean / 6))),
        errors="classical",
    )
    post = sample(fit.table, errors="classical", **everywhere(Shape(99)), seed=1)
    assert fit.dispersion > 4
    assert (abs(post.theta["estimate"] - fit.theta["estimate"]) < 0.25 * fit.theta["se"]).all()
    assert_allclose(post.theta["se"], fit.theta["se"], rtol=0.12)
    spread = (
        post.predictive(seed=1).var()
        / (fit.dispersion * mean * (1e5 / cells["exposure"]) ** 2).to_numpy()
    )
    assert 1.1 < spread.median() < 1.7  # the noise, plus 36 parameters' share of 100 cells


@pytest.mark.parametrize("model", ["sample", "rw2"])
def test_a_cohort_with_no_events_has_a_low_but_finite_rate(tables, model):
    cells = tables["testis"].to_frame()
    cells.loc[cells["cohort"] == 1883, "events"] = 0
    post = getattr(apc.bayes, model)(apc.LexisTable.from_counts(cells), chains=2, seed=1)
    usual = apc.fit(tables["testis"])
    assert usual.fitted[60, 1943] - 6 < post.fitted[60, 1943] < usual.fitted[60, 1943]
    assert post.theta.loc["theta1", "estimate"] == pytest.approx(usual.theta.iat[0, 0], abs=0.003)


@pytest.mark.parametrize("model", ["sample", "rw1", "rw2"])
def test_a_table_with_some_thirty_events_converges_on_its_total(tables, model):
    cells = tables["testis"].to_frame()
    events = np.random.default_rng(1).binomial(cells["events"].astype(int), 0.005)
    table = apc.LexisTable.from_counts(cells.assign(events=events))
    post = getattr(apc.bayes, model)(table, chains=2, seed=1)
    stacked = post.effects().stacked if model == "rw1" else post.stacked
    total = np.exp(stacked.draws @ table.indicators.T) @ table.cells.weight
    assert events.sum() < 40 and total.mean() == pytest.approx(events.sum(), rel=0.05)


def test_a_slope_prior_in_the_wrong_place_is_explained(tables):
    with pytest.raises(TypeError, match="with_slope_priors"):
        sample(tables["gss"], age=stats.norm(0, 1))


@pytest.fixture
def ctrl_c():
    """A process that was started in the background ignores the signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_is_not_held_up_by_the_compiler(tables, monkeypatch, ctrl_c):
    released = threading.Event()

    def interrupted(model):
        signal.raise_signal(signal.SIGINT)
        assert released.wait(60)

    monkeypatch.setattr(apc.bayes.sampling, "Compiled", interrupted)
    monkeypatch.setattr(apc.bayes.sampling, "_COMPILED", {})
    with pytest.raises(KeyboardInterrupt):
        sample(tables["gss"])
    released.set()


def test_ctrl_c_stops_the_sampler(tables, monkeypatch, ctrl_c):
    start, started = nutpie.sample, []

    def interrupted(*arguments, **options):
        started.append(start(*arguments, **options))
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        return started[0]

    monkeypatch.setattr(nutpie, "sample", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sample(tables["gss"], draws=300_000)
    assert started[0].is_finished


def test_one_compilation_serves_other_tables_and_is_announced_unless_quiet(
    tables, monkeypatch, capsys
):
    def last_draws(names, quiet):
        monkeypatch.setattr(apc.bayes.sampling, "_COMPILED", {})
        return [sample(tables[name], quiet=quiet, seed=1).estimate.draws for name in names][-1]

    fresh = last_draws(["homicide"], quiet=True)
    assert "Compiling" not in capsys.readouterr().out
    assert_allclose(last_draws(["breast", "homicide"], quiet=False), fresh, rtol=0)
    assert capsys.readouterr().out.count("Compiling") == 1
    (compiled,) = apc.bayes.sampling._COMPILED.values()
    assert len(compiled.function.vm.jit_fn.signatures) == 1


def test_nutpie_samples_a_function():
    def standard_normal(z):
        return -z @ z / 2, -z

    target = apc.bayes.sampling._for_nutpie(standard_normal, 3)
    idata = nutpie.sample(target, draws=1000, chains=2, cores=1, seed=1, progress_bar=False)
    assert stats.kstest(np.ravel(idata.posterior["z"]), stats.norm.cdf).statistic < 0.03


def test_it_imports_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    home = str(tmp_path / "file" / "home")  # not even root can make a folder inside a file
    environment = os.environ | {"HOME": home, "USERPROFILE": home, "PYTENSOR_FLAGS": ""}
    subprocess.run([sys.executable, "-c", "import apc.bayes"], env=environment, check=True)


@pytest.mark.parametrize("model", ["sample", "rw1", "rw2"])
def test_a_table_past_the_limit_is_refused(model):
    ages, years = np.meshgrid(np.arange(110), np.arange(1750, 2020))
    cells = pd.DataFrame({"age": ages.ravel(), "period": years.ravel(), "rate": 1.0})
    with pytest.raises(apc.DataError, match=r"at most 450 ages, .* has 759"):
        getattr(apc.bayes, model)(apc.LexisTable.from_rates(cells))


def test_a_simulated_surveys_replicates_have_the_noise_of_its_means():
    truth = apc.known_effects(age=0.01, ages=(20, 84), periods=(1975, 2014))
    table = apc.simulate_survey(truth, 250 * len(truth.fitted), seed=1)
    post = sample(table, chains=2, seed=1)
    noise = (post.predictive(seed=1) - post.fitted_draws).std()
    assert_allclose(noise, 250**-0.5, rtol=0.1)
