"""Penalised splines, against mgcv and Epi, and against the plain fit."""

import numpy as np
import pandas as pd
import pytest

import apc
from apc.core.layout import null_direction


@pytest.fixture(scope="module")
def yearly():
    return apc.read_table(apc.datasets.path("testis_cancer"), ages=(15, 64))


@pytest.fixture(scope="module")
def lung():
    return apc.fit(apc.datasets.lung_cancer())


def test_single_years_agree_with_mgcv(yearly, reference):
    fit = apc.fit(yearly, smooth=True, errors="classical")
    theirs = reference("smooth", "testis_mgcv").set_index(["age", "period"])["log_rate"]
    assert np.sqrt(np.mean((fit.fitted - theirs) ** 2)) < 0.02
    assert fit.deviance == pytest.approx(2841.0, abs=3)
    assert len(yearly.cells) - fit.df_resid == pytest.approx(24.4, abs=1)


@pytest.mark.parametrize(("program", "tolerance"), [("mgcv", 0.01), ("epi", 0.04)])
def test_triangles_agree_with_r(lung, reference, program, tolerance):
    theirs = reference("smooth", "lung_triangles").sort_values(["mean_age", "mean_date"])
    cells = lung.table.to_frame()
    np.testing.assert_allclose(
        cells[["age", "period"]], theirs[["mean_age", "mean_date"]], atol=1e-4
    )
    gaps = lung.fitted.to_numpy() - theirs[program].to_numpy()
    assert np.sqrt(np.average(gaps**2, weights=cells["events"])) < tolerance


def test_the_drift_of_the_triangles_is_near_epis(lung):
    assert apc.net_drift(lung).to_frame()["estimate"].item() == pytest.approx(3.326, abs=0.1)


def test_smoothing_leaves_the_slope_open(lung):
    """Data that differ only along the solution line are the same, and so is a tilted plane."""
    table = lung.table
    assert np.abs(table.indicators @ null_direction(table)).max() < 1e-5
    for dimension, curve in lung.nonlinear.groupby("dimension"):
        assert np.polyfit(curve["level"], curve["estimate"], 1)[0] == pytest.approx(0, abs=1e-10)
        assert lung.effects(**{dimension: 0.02}).slopes[dimension] == pytest.approx(0.02)
    rows = pd.read_csv(apc.datasets.path("lung_cancer"))
    dates = rows["period"] + np.where(rows["cohort"] < rows["period"] - rows["age"], 5 / 3, 10 / 3)
    rows["person_years"] *= np.exp(-0.01 * (dates - 1970))
    steeper = apc.fit(apc.read_table(rows, cohort="cohort"))
    np.testing.assert_allclose(steeper.theta["estimate"] - lung.theta["estimate"], 0.01, atol=1e-5)
    np.testing.assert_allclose(steeper.nonlinear["estimate"], lung.nonlinear["estimate"], atol=1e-3)


def test_a_curve_gets_the_parameters_that_it_is_given(yearly):
    wanted = {"age": 6, "period": 1.5, "cohort": 30}
    fit = apc.fit(yearly, smooth=wanted, errors="classical")
    assert fit.smoothing.freedom == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("load", [apc.datasets.prostate_cancer, apc.datasets.liver_cancer])
def test_free_curves_give_the_plain_fit(load):
    table = load().select(ages=(45, 80))
    free = apc.fit(table, smooth=dict.fromkeys(["age", "period", "cohort"], False))
    pd.testing.assert_frame_equal(free.coefficients, apc.fit(table).coefficients, atol=1e-6)


def test_the_wartime_notch_is_flattened_unless_the_cohorts_are_left_free(tables):
    def depth(**options):
        curve = apc.fit(tables["testis"], errors="classical", **options).curve("cohort", 0)
        return curve[[1938, 1948]].mean() - curve[1943]

    assert depth(smooth=True) < 0.7 * depth()
    assert depth(smooth={"cohort": False}) == pytest.approx(depth(), rel=0.05)


def test_the_basis_grows_to_follow_infant_mortality():
    table = apc.datasets.danish_mortality(ages=(0, 69)).select(periods=(2000, 2012))
    fit, cells = apc.fit(table, smooth=True, errors="classical"), table.to_frame()
    expected = (np.exp(fit.fitted) * table.cells.weight).groupby("age").sum()
    assert expected[0] == pytest.approx(cells.query("age == 0")["events"].sum(), rel=0.02)


def test_suppressed_counts_give_nearly_the_same_curves():
    rows = pd.read_csv(apc.datasets.path("lung_cancer"))
    whole = apc.fit(apc.read_table(rows, cohort="cohort"), errors="classical")
    rows["cases"] = rows["cases"].mask(rows["cases"] < 30)
    table = apc.read_table(rows, cohort="cohort", suppressed_below=30)
    assert table.observed.isna().sum() > 10
    theta = apc.fit(table, errors="classical").theta
    assert (np.abs(theta["estimate"] - whole.theta["estimate"]) < theta["se"]).all()


def test_a_group_with_no_events_rests_on_a_prior_only_if_its_curve_is_free(yearly):
    table = yearly.select(periods=(1943, 1992))
    smooth, free = (apc.fit(table, smooth={"cohort": x}, errors="classical") for x in (True, False))
    assert "no_events" not in apc.rate_ratios(smooth, "cohort").to_frame()
    assert apc.rate_ratios(free, "cohort").to_frame()["no_events"].any()


def test_a_plane_is_fitted_exactly():
    truth = apc.known_effects(age=0.03, cohort=-0.01)
    fit = apc.fit(truth.table, smooth=True, errors="classical")
    np.testing.assert_allclose(fit.theta["estimate"], [0.03, -0.01], atol=1e-9)


def test_respondents_count_at_their_own_ages_whatever_the_width(respondents):
    options = {"outcome": "strength", "weight": "wtssps", "covariates": "female"}
    rows = respondents.iloc[::5]
    grouped = apc.LexisTable.from_individuals(rows, **options)
    exact = apc.LexisTable.from_individuals(rows, width=None, **options)
    fit = apc.fit(grouped, smooth=True)
    pd.testing.assert_frame_equal(fit.summary(), apc.fit(exact).summary())
    assert fit.table.periods.tolist() == sorted(set(rows["year"]))
    plain = apc.fit(grouped).summary()
    assert (np.abs(fit.summary()["estimate"] - plain["estimate"]) < plain["se"]).all()


def test_surveys_in_even_years_show_no_sawtooth():
    rng = np.random.default_rng(1)
    age, year = rng.integers(20, 70, 30_000), 2 * rng.integers(995, 1008, 30_000)
    answer = np.sin(age / 12) + 0.02 * (year - age) + rng.normal(size=len(age))
    rows = pd.DataFrame({"age": age, "year": year, "outcome": answer})
    with pytest.raises(apc.DataError, match="width=None"):
        apc.LexisTable.from_individuals(rows, width=1)
    found = apc.fit(apc.LexisTable.from_individuals(rows, width=None)).effects(period=0)["age"]
    truth = np.sin(found.index / 12)
    assert np.abs(found - (truth - np.mean(truth))).max() < 0.08


def test_a_prior_can_be_laid_on_a_smooth_fit(lung):
    whiten = lung.whitening()
    design = whiten @ apc.design.identified_coefficients(lung.table)
    response = whiten @ lung.estimate.mean
    np.testing.assert_allclose(design @ lung.stacked.mean, response, atol=1e-4)
    spread = design @ lung.stacked.factor
    np.testing.assert_allclose(spread @ spread.T, np.eye(len(spread)), atol=1e-4)


def test_a_comparison_tests_the_shapes_that_either_fit_shows():
    tables = [apc.datasets.danish_mortality(x, ages=(50, 79)) for x in ("male", "female")]
    men, women = (apc.fit(table, smooth=True, errors="classical") for table in tables)
    both = apc.compare(men, women)
    np.testing.assert_allclose(both.theta["estimate"], (women.theta - men.theta)["estimate"])
    shapes = max(fit.testable_shapes["cohort"].shape[1] for fit in (men, women))
    assert both.tests.loc["nonlinear cohort", "df"] == shapes < len(tables[0].cohorts) - 2
    assert both.tests.loc["nonlinear cohort", "p_value"] < 1e-6
    with pytest.raises(apc.DataError, match="Only one of the two fits is smooth"):
        apc.compare(men, tables[1], errors="classical")


@pytest.mark.parametrize(
    ("smooth", "message"),
    [
        (5, "a mapping"),
        ({"cohort": "rough"}, "a mapping"),
        ({"year": 3}, "A key of smooth="),
        ({"age": 0}, "more than 0"),
        ({"age": 18}, "fewer than 18"),
        ({"cohort": False}, "give it more parameters"),
        (False, "needs a grid"),
    ],
)
def test_bad_settings_are_named(lung, smooth, message):
    with pytest.raises(ValueError, match=message):
        apc.fit(lung.table, smooth=smooth)


@pytest.mark.parametrize("method", [apc.nakamura, apc.hierarchical, apc.interaction])
def test_methods_with_priors_of_their_own_refuse_smooth_curves(tables, method):
    with pytest.raises(apc.DataError, match="already smoothed"):
        method(apc.fit(tables["prostate"], smooth=True))
