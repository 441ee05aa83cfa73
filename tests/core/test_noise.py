"""The default errors where three effects miss a pattern, or respondents differ in variance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import apc
from apc import LexisTable

AGE, PERIOD = np.meshgrid(np.arange(30, 85, 5), np.arange(1975, 2015, 5), indexing="ij")
NO_COHORTS = -8 + 0.1 * (AGE - 55) + 0.02 * (PERIOD - 1995)


def counted(log_rate, rng, exposure=2e7):
    events = rng.poisson(exposure * np.exp(log_rate))
    cells = {"age": AGE.ravel(), "period": PERIOD.ravel(), "events": events.ravel()}
    return LexisTable.from_counts(pd.DataFrame(cells).assign(exposure=exposure))


def correlated(rng, by_age, by_period, sd=0.04):
    ages, periods = (
        np.linalg.cholesky(correlation ** np.abs(np.subtract.outer(range(size), range(size))))
        for size, correlation in zip(AGE.shape, (by_age, by_period), strict=True)
    )
    return sd * ages @ rng.normal(size=AGE.shape) @ periods.T


def holds_own_trends(fit, log_rate):
    own = 100 * np.expm1(np.polyfit(PERIOD[0], log_rate.T, 1)[0])
    found = apc.local_drifts(fit).to_frame()
    return found["lower"].le(own) & found["upper"].ge(own)


def finds_cohorts(fit):
    return cohort_test(fit) < 0.05


def cohort_test(fit):
    return apc.wald_tests(fit).loc["cohort deviations = 0", "p_value"]


def test_dropping_the_cohorts_is_the_same_test_as_that_of_their_deviations():
    fit = apc.fit(counted(NO_COHORTS, np.random.default_rng(0)))
    assert fit.submodels().loc["AP", "p_value"] == pytest.approx(cohort_test(fit))


def test_misfit_that_carries_over_between_neighbours():
    rng, found = np.random.default_rng(0), {"robust": [], "classical": []}
    for correlations in [(0.8, 0), (0.8, 0.5), (0.5, 0.8)] * 20:
        log_rate = NO_COHORTS + correlated(rng, *correlations)
        fit = apc.fit(counted(log_rate, rng))
        for errors, rows in found.items():
            each = apc.fit(fit, errors=errors)
            rows.append([holds_own_trends(each, log_rate).mean(), finds_cohorts(each)])
    (coverage, size), (classical_coverage, classical_size) = (np.mean(x, 0) for x in found.values())
    assert coverage >= 0.9 > classical_coverage
    assert size <= 0.12 < classical_size


def test_a_surface_that_is_largest_among_the_young_as_in_real_mortality():
    rng, held = np.random.default_rng(0), []
    for _ in range(30):
        size = 0.4 + 3 * np.exp(-(AGE - 30) / 15)
        log_rate = NO_COHORTS + size * correlated(rng, 0.7, 0.7)
        held.append(holds_own_trends(apc.fit(counted(log_rate, rng, 1e8)), log_rate))
    assert np.mean(held, axis=0)[:3].mean() >= 0.9


def test_ages_that_improve_at_different_speeds_are_covered_and_noted():
    speed = -0.008 - 0.012 * np.exp(-(((AGE - 60) / 15) ** 2))
    log_rate, rng = -5 + 0.085 * (AGE - 55) + speed * (PERIOD - 1995), np.random.default_rng(0)
    fits = [apc.fit(counted(log_rate, rng, 2e6)) for _ in range(40)]
    assert np.mean([holds_own_trends(fit, log_rate) for fit in fits], axis=0).min() >= 0.9
    assert all("a pattern that three effects miss" in repr(fit) for fit in fits)


def test_the_net_drift_covers_that_of_the_true_rates_when_ages_differ_in_speed():
    speed = -0.02 + 0.015 * np.sin(AGE / 8)
    log_rate, rng = -5 + 0.085 * (AGE - 55) + speed * (PERIOD - 1995), np.random.default_rng(0)
    true = apc.net_drift(counted(log_rate, rng, 1e13)).to_frame()["estimate"].item()
    fits = [apc.fit(counted(log_rate, rng, 2e6)) for _ in range(20)]
    found, classical = (
        pd.concat(apc.net_drift(fit, errors=errors).to_frame() for fit in fits)
        for errors in ("robust", "classical")
    )
    assert (found["lower"].le(true) & found["upper"].ge(true)).mean() >= 0.9
    assert (found.eval("upper - lower") / classical.eval("upper - lower")).median() < 2


def test_different_speeds_seldom_pass_for_cohorts_and_real_cohorts_are_still_found():
    rng = np.random.default_rng(0)
    speeds = -0.012 * np.exp(-(((AGE - 75) / 15) ** 2)) * (PERIOD - 1995)
    wave = 0.05 * np.sin((PERIOD - AGE) / 8)
    false, true = (
        np.mean([finds_cohorts(counted(NO_COHORTS + added, rng)) for _ in range(40)])
        for added in (speeds, wave)
    )
    assert false <= 0.15 and true >= 0.9


def test_a_pandemic_is_named_and_covered_and_can_be_left_out():
    rng = np.random.default_rng(0)
    log_rate = NO_COHORTS + 0.2 * (PERIOD == 2010) * (AGE - 30) / 50
    fits = [apc.fit(counted(log_rate, rng)) for _ in range(40)]
    assert np.mean([holds_own_trends(fit, log_rate) for fit in fits], axis=0).min() >= 0.9
    assert all(fit.noise.exceptional == (2010,) for fit in fits)
    assert "far more in 2010–14" in repr(fits[0])

    table = fits[0].table
    without = apc.fit(table, shocks=[2012])
    assert_allclose(without.coefficients, apc.fit(table.select(periods=(1975, 2005))).coefficients)
    assert without.notes == ("Left out of the fit as exceptional: 2010–14.",)


def test_one_population_in_six_is_found_nearly_as_often_as_by_a_poisson_test():
    rng, wave, found = np.random.default_rng(0), 0.06 * np.sin((PERIOD - AGE) / 8), []
    for _ in range(30):
        fits = [apc.fit(counted(NO_COHORTS + wave * (i == 0), rng, 5e5)) for i in range(6)]
        both = apc.compare(*fits), apc.compare(*(apc.fit(fit, dispersion=1) for fit in fits))
        found.append([each.tests["p_value"] < 0.05 for each in both])
    default, poisson = np.mean(found, axis=0)
    assert default[-1] >= 0.8 * poisson[-1] > 0.5
    assert default[3:5].mean() <= 0.1  # the curves of age and period, which they share


def test_faint_speeds_in_every_population_do_not_pass_for_different_cohort_curves():
    rng, found = np.random.default_rng(0), []
    for _ in range(30):
        walks = rng.normal(0, 0.0013, (6, len(np.unique(AGE)))).cumsum(axis=1)
        speeds = (walks - walks.mean(axis=1, keepdims=True))[:, (AGE - 30) // 5]
        log_rates = [NO_COHORTS + speed * (PERIOD - PERIOD.mean()) for speed in speeds]
        fits = [apc.fit(counted(log_rate, rng, 5e5)) for log_rate in log_rates]
        both = apc.compare(*fits), apc.compare(*(apc.fit(fit, dispersion=1) for fit in fits))
        found.append([each.tests.loc["nonlinear cohort", "p_value"] < 0.05 for each in both])
    default, poisson = np.mean(found, axis=0)
    assert default <= 0.15 < 0.4 < poisson


def test_each_population_against_the_rest_is_the_deleted_residual_of_a_meta_analysis():
    rng = np.random.default_rng(1)
    sizes = {2e6: 0, 1e6: 0, 5e5: 0.002, 2e5: 0}  # and the extra trend in each
    fits = [apc.fit(counted(NO_COHORTS + x * (PERIOD - 1995), rng, n)) for n, x in sizes.items()]
    result = apc.compare(*fits)
    # Each one's variance follows from those of its departures from their mean.
    departures = result.to_frame().xs("theta2", level="slope")
    centre = np.eye(4) - 1 / 4
    y, v = departures["estimate"].to_numpy(), np.linalg.solve(centre**2, departures["se"] ** 2)
    others = (1 - np.eye(4)) / v
    t = (y - others @ y / others.sum(axis=1)) / np.sqrt(v + 1 / others.sum(axis=1))
    single = stats.false_discovery_control(2 * stats.t.sf(abs(t), result.departures.df)).min()
    row = result.tests.loc["theta2"]
    assert row["p_single"] == pytest.approx(single, rel=1e-6)
    assert row["p_value"] == pytest.approx(
        stats.false_discovery_control([row["p_overall"], single]).min()
    )
    assert "Simes RJ (1986)" in " ".join(apc.Report(result).references)
    assert list(apc.compare(*fits, errors="classical").tests) == ["df", "F", "p_value"]


def test_a_plain_table_has_no_such_note_and_nearly_the_classical_local_drifts():
    rng = np.random.default_rng(1)
    fits = [apc.fit(counted(NO_COHORTS, rng)) for _ in range(40)]
    assert np.mean([bool(fit.notes) for fit in fits]) <= 0.05

    def widths(errors):
        frames = (apc.local_drifts(fit, errors=errors).to_frame() for fit in fits)
        return np.array([frame["upper"] - frame["lower"] for frame in frames])

    assert np.median(widths("robust") / widths("classical"), axis=0).max() < 1.15


def test_populations_with_the_same_effects_and_shared_misfit_are_not_told_apart():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(60):
        shared = rng.normal(NO_COHORTS, 0.05)
        pair = (counted(rng.normal(shared, 0.015), rng) for _ in range(2))
        rejected.append(apc.compare(*pair).tests["p_value"] < 0.05)
    assert np.mean(rejected) <= 0.1
    assert pd.DataFrame(rejected)[["nonlinear period", "nonlinear cohort"]].mean(axis=None) <= 0.1


def test_many_populations_are_told_apart_only_where_they_differ():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(25):
        shared = rng.normal(NO_COHORTS, 0.05)
        steeper = {"north": 0, "south": 0, "east": 0.005}
        tables = {
            name: counted(rng.normal(shared + extra * (AGE - 55), 0.015), rng)
            for name, extra in steeper.items()
        }
        result = apc.compare(tables)
        rejected.append(result.tests["p_value"] < 0.05)
    rates = pd.DataFrame(rejected).mean()
    assert rates["theta1"] == 1
    assert rates.drop(["theta1", "theta"]).mean() <= 0.1
    assert result.tests.loc["theta", "df"] == 4
    departures = result.to_frame().xs("theta1", level="slope")["estimate"]
    assert_allclose(departures, np.array([-1, -1, 2]) * 0.005 / 3, atol=0.001)


def respondents(rng, years, size):
    year = np.repeat(years, size)
    return pd.DataFrame({"age": rng.integers(20, 80, len(year)), "year": year, "one": 1.0})


@pytest.mark.parametrize("step", [5, 2])
def test_one_survey_in_each_period(step):
    rng, years, held = np.random.default_rng(0), np.arange(1980, 2020, step), []
    for _ in range(50):
        rows = respondents(rng, years, 200).assign(age=lambda rows: 20 + rows["age"] % 20)
        shift = np.repeat(rng.normal(0, 0.11, len(years)), 200)
        rows["outcome"] = rng.normal(0.01 * rows["age"] + 0.005 * rows["year"] + shift)
        fit = apc.fit(LexisTable.from_individuals(rows, width=step, periods=(1980, 2019)))
        thetas = [each.theta.loc["theta2"] for each in (fit, apc.fit(fit, errors="classical"))]
        held.append([theta["lower"] <= 0.005 <= theta["upper"] for theta in thetas])
    robust, classical = np.mean(held, axis=0)
    assert robust >= 0.9 > classical


def test_the_width_does_not_decide_the_error_of_a_surveys_trend():
    rows = apc.datasets.gss().query("1996 <= year <= 2018")
    window = {"outcome": "strength", "ages": (20, 79), "periods": (1996, 2019)}
    tables = (LexisTable.from_individuals(rows, width=width, **window) for width in (2, 4, 6))
    errors = [apc.fit(table).theta.loc["theta2", "se"] for table in tables]
    assert max(errors) / min(errors) < 1.1


def test_a_column_of_ones_as_weights_changes_no_error():
    rng = np.random.default_rng(0)
    rows = respondents(rng, np.arange(1980, 2020, 2), 1000)
    rows["outcome"] = 1 * (rng.random(len(rows)) < special.expit(-7.5 + 0.085 * rows["age"]))
    plain, weighted = (
        apc.fit(LexisTable.from_individuals(rows, periods=(1980, 2019), **options))
        for options in ({}, {"weight": "one"})
    )
    assert_allclose(plain.coefficients, weighted.coefficients, rtol=1e-3, atol=1e-7)
    # The old say yes far more often than the young, and so vary more.
    by_cohort = plain.second_differences.query("dimension == 'cohort'")["se"].to_numpy()
    assert by_cohort[1] > 3 * by_cohort[-2]


@pytest.mark.parametrize("options", [{}, {"weight": "w", "likelihood": "binomial"}])
def test_joint_tests_hold_their_size_for_a_rare_answer(options):
    rng, rejected = np.random.default_rng(0), []
    for _ in range(40):
        rows = respondents(rng, np.arange(1980, 2010, 2), 800)
        rows = rows.assign(w=rng.lognormal(0, 0.7, len(rows)), age=20 + rows["age"] % 40)
        rows["outcome"] = 1 * (rng.random(len(rows)) < 0.02)
        fit = apc.fit(LexisTable.from_individuals(rows, periods=(1980, 2009), **options))
        rejected.append([apc.interaction(fit).test["p_value"] < 0.05, finds_cohorts(fit)])
    assert np.mean(rejected, axis=0).max() <= 0.1
