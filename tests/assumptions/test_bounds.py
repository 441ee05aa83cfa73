from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import apc


def test_bounds_are_the_ends_of_a_brute_force_search(tables):
    fit = apc.fit(tables["homicide"])
    bounds = apc.bounds(
        fit, apc.decreasing("age", between=(25, 60)), apc.slope_range("period", at_most=0)
    )
    tried = [fit.effects(period=slope) for slope in np.arange(-0.12, 0.02, 0.0005)]
    allowed = [
        each for each in tried
        if each["age"].loc[25:].is_monotonic_decreasing and each.slopes["period"] <= 1e-9
    ]  # fmt: skip
    slopes = np.array([each.slopes for each in allowed])
    found = bounds.slopes[["minimum", "maximum"]].T
    assert_allclose(found, [slopes.min(axis=0), slopes.max(axis=0)], atol=0.0005)
    effects = np.array([each.to_frame()["estimate"] for each in allowed])
    found = bounds.to_frame()[["minimum", "maximum"]].T
    assert_allclose(found, [effects.min(axis=0), effects.max(axis=0)], atol=0.0005 * 33)


def test_the_smallest_slope_of_a_rising_quadratic(tables):
    fit = apc.fit(tables["gss"])
    age = apc.bounds(fit, apc.increasing("age", degree=2)).slopes.loc["age"]
    assert (age["minimum"], age["maximum"]) == (pytest.approx(0.00424, abs=5e-6), np.inf)
    assert np.diff(fit.curve("age", age["minimum"], degree=2)).min() == pytest.approx(0, abs=1e-12)


def test_a_size_limit_has_the_interval_of_that_constraint(tables):
    fit = apc.fit(tables["breast"])
    found = apc.bounds(fit, apc.slope_range("period", -0.01, 0)).slopes
    assert_allclose(found.loc["period"], [-0.01, 0, -0.01, 0], atol=1e-12)
    assert found.loc["age", "lower"] == pytest.approx(fit.theta.loc["theta1", "lower"])


def test_intervals_cover_a_truth_on_the_boundary_where_estimates_do_not():
    truth = apc.known_effects(age=0.0, period=0.01, cohort=-0.02)
    found = np.array(
        [
            apc.bounds(
                apc.simulate_rates(truth, 0.05, seed=seed),
                apc.increasing("age"),
                errors="classical",
            ).slopes.loc["age", ["minimum", "lower"]]
            for seed in range(200)
        ]
    )
    estimate_covers, interval_covers = (found <= 0).mean(axis=0)
    assert estimate_covers < 0.05
    assert interval_covers > 0.94


def test_an_empty_set_names_the_two_constraints(tables):
    constraints = [apc.slope_range(d, at_least=0) for d in ("period", "cohort", "age")]
    with pytest.raises(
        apc.IdentificationError, match=r"period slope is at least 0.*cohort slope is"
    ):
        apc.bounds(tables["breast"], *constraints)


def test_a_conflict_within_sampling_error_gives_the_nearest_point(tables):
    fit = apc.fit(tables["breast"])
    theta1, se = fit.theta.loc["theta1", ["estimate", "se"]]
    bounds = apc.bounds(fit, apc.slope_range("period", 0), apc.slope_range("age", theta1 + se))
    assert "within sampling error" in repr(bounds)
    assert f"p = {2 * stats.t.sf(1, fit.estimate.df):.2g}" in bounds.conflict
    for end in ("minimum", "maximum"):
        found = bounds.effects("age", end).slopes
        assert_allclose(found[["age", "period"]], [theta1 + se, 0], atol=1e-9)
        assert_allclose(bounds.slopes[end], found, atol=1e-9)
    # The interval is as wide as if the estimates had just met the constraints.
    reach = fit.theta.loc["theta1", "upper"] - theta1
    assert bounds.slopes.loc["period", "upper"] == pytest.approx(reach)


def test_shapes_on_different_dimensions_can_conflict(tables):
    shapes = apc.increasing("age"), apc.decreasing("period"), apc.decreasing("cohort")
    with pytest.raises(apc.IdentificationError, match="conflict"):
        apc.bounds(apc.fit(tables["breast"], errors="classical"), *shapes)


@pytest.mark.parametrize("assumed", ["age", "period", "cohort"])
def test_sensitivity_agrees_with_refitting_and_tips_at_zero(tables, assumed):
    fit = apc.fit(tables["gss"])
    curve = apc.sensitivity(fit, "cohort", (1930, 1970), assumed=assumed)
    expected = fit.effects(**{assumed: 0.003}).contrast("cohort", 1930, 1970)
    assert_allclose(curve.to_frame(0.003).iloc[0], expected)
    at = curve.to_frame(curve.tipping_point[["estimate", "lower"]])
    assert at["estimate"].iloc[0] == pytest.approx(0, abs=1e-12)
    assert at.iloc[1][["lower", "upper"]].abs().min() == pytest.approx(0, abs=1e-12)


def test_printed_bounds_name_their_groups_and_their_open_side():
    constraint = apc.increasing("age", between=(42, 99))
    printed = repr(apc.bounds(apc.datasets.breast_cancer(), constraint))
    assert "never falls from 45–49 to 80–84." in printed
    assert printed.count("no limit") == 6 and "inf" not in printed


@pytest.fixture(scope="module")
def happiness():
    rows, window = apc.datasets.gss(), {"ages": (20, 84), "periods": (1975, 2014)}
    return {
        width: apc.fit(
            apc.LexisTable.from_individuals(rows, outcome="happiness", width=width, **window)
        )
        for width in (1, 5)
    }


def test_a_flat_window_pins_the_slope_there_and_not_the_whole_curves(happiness):
    fit, window = happiness[1], (2003, 2011)
    twins = [shape("period", window, degree=1) for shape in (apc.increasing, apc.decreasing)]
    bounds = apc.bounds(fit, *twins)
    part = fit.effects(period=0)["period"].loc[2003:2011]
    expected = -np.polyfit(part.index, part, 1)[0]
    assert abs(expected) > 0.005
    assert_allclose(bounds.slopes.loc["period", ["minimum", "maximum"]], expected)
    stated = apc.bounds(fit, apc.slope_range("period", 0, 0, between=window))
    assert_allclose(stated.slopes, bounds.slopes)
    assert stated.assumption == "The period slope from 2004 to 2010 is 0."


@pytest.mark.parametrize("degree", [1, 2, 3, 12])
def test_a_smoothed_constraint_uses_only_the_groups_in_its_window(tables, degree):
    fit = apc.fit(tables["breast"])
    part = fit.curve("age", 0).loc[40:70]
    smooth = np.polynomial.Polynomial.fit(part.index, part, min(degree, 6))(part.index.to_numpy())
    found = apc.bounds(fit, apc.increasing("age", (40, 70), degree)).slopes.loc["age", "minimum"]
    assert found == pytest.approx(-np.diff(smooth).min() / 5)


@pytest.mark.parametrize(("turn", "sign"), [(apc.peak, 1), (apc.trough, -1)])
def test_a_turn_may_be_anywhere_in_its_window(turn, sign):
    truth = apc.known_effects(age=lambda a: -sign * 1e-3 * (a - 45) ** 2)
    fit = apc.fit(apc.simulate_rates(truth, 0.002, seed=1))
    ends = apc.bounds(fit, turn("age", between=(35, 54))).slopes.loc["age", ["minimum", "maximum"]]
    slopes = np.add.outer(ends.to_numpy(), [-1e-6, 1e-6]).ravel()
    places = [(sign * fit.curve("age", slope)).idxmax() for slope in slopes]
    assert places == [30, 35, 50, 55][::sign]


def test_a_peak_at_one_group_is_a_rise_and_a_fall(tables):
    fit = apc.fit(tables["homicide"])
    both = apc.increasing("age", (15, 20)), apc.decreasing("age", (20, 50))
    found = apc.bounds(fit, apc.peak("age", 20, over=(15, 50)))
    assert_allclose(found.to_frame().iloc[:, 2:], apc.bounds(fit, *both).to_frame().iloc[:, 2:])
    at_the_start = apc.bounds(fit, apc.peak("age", 15)).slopes
    assert_allclose(at_the_start, apc.bounds(fit, apc.decreasing("age")).slopes)


def test_one_generation_against_another(tables):
    fit, generations = apc.fit(tables["gss"]), ((1946, 1964), (1965, 1980))
    bounds = apc.bounds(fit, apc.contrast_range("cohort", *generations, -0.1, 0))
    for end, expected in [("minimum", -0.1), ("maximum", 0)]:
        curve = bounds.effects("cohort", end)["cohort"]
        gap = curve[[1965, 1970, 1975, 1980]].mean() - curve[[1950, 1955, 1960]].mean()
        assert gap == pytest.approx(expected, abs=1e-12)
    assert_allclose(bounds.contrast("cohort", *generations), [-0.1, 0, -0.1, 0], atol=1e-9)
    tip = apc.sensitivity(fit, "cohort", generations, assumed="cohort").tipping_point
    assert_allclose(tip[["estimate", "upper"]], bounds.slopes.loc["cohort", ["maximum", "upper"]])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: apc.peak("age", (20, 84)), "leave some of it out"),
        (lambda: apc.peak("age", (50, 64), over=(20, 54)), "within the curve"),
        (lambda: apc.peak("age", (51, 53)), "covers 0 of the age groups"),
        (lambda: apc.trough("age", (64, 50)), "in that order"),
        (lambda: apc.increasing("age", "young"), "in that order"),
        (lambda: apc.slope_range("period", 0, between=(2010, 2020)), "covers 1 of the period"),
        (lambda: apc.contrast_range("cohort", (1940, 1960), 1950, 0), "the same middle"),
        (lambda: apc.contrast_range("cohort", (1948, 1952), 1950, 0), "Two different"),
        (lambda: apc.contrast_range("cohort", 1940, 1950), "at_least="),
        (lambda: apc.slope_range("age", 0.02, 0.01), "in order, not 0.02 and 0.01"),
        (lambda: apc.slope_range("age", np.nan, 0.01), "Give a number"),
        (lambda: apc.slope_range("age", np.inf), "Give a number"),
    ],
)
def test_constraints_that_say_nothing_are_refused(tables, make, message):
    with pytest.raises((apc.DataError, apc.IdentificationError), match=message):
        apc.bounds(tables["gss"], make())


def test_the_nearest_curve_is_the_constrained_least_squares_one(happiness):
    fit = happiness[5]
    bounds = apc.bounds(fit, apc.trough("age", (45, 54), over=(25, 69)))
    assert bounds.conflict
    curve = fit.stacked[fit.table.block("age")]
    values, signs = curve.mean[1:10], np.array([-1, -1, -1, -1, 0, 1, 1, 1])
    # Second differences are all that the data say about these groups' shape.
    curvature = np.diff(np.eye(9), 2, axis=0)
    precision = np.linalg.inv(curvature @ curve.covariance[1:10, 1:10] @ curvature.T)
    root = np.linalg.cholesky(precision).T
    allowed = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    design, response = root @ np.diff(np.eye(8), axis=0), root @ curvature @ values
    best = optimize.lsq_linear(design, response, allowed, method="bvls")
    found = bounds.effects("age", "minimum")["age"].loc[25:65]
    assert_allclose(np.diff(found), best.x, atol=1e-7)


def test_single_years_of_age_give_about_the_interval_of_five_year_groups(happiness):
    shape = apc.trough("age", (45, 54), over=(25, 69))
    widths = [np.ptp(apc.bounds(happiness[w], shape).slopes.loc["age"]) for w in (1, 5)]
    one_step = happiness[1].effects(period=0).contrast("age", 40, 41)
    assert widths[0] < 3 * widths[1]
    assert widths[0] < (one_step["upper"] - one_step["lower"]) / 3


def test_a_u_shape_over_all_ages_is_refuted_by_both_ends_of_the_curve(happiness):
    with pytest.raises(apc.IdentificationError, match=r"no rise from 20–24.*no fall from 6.*over="):
        apc.bounds(happiness[5], apc.trough("age", (45, 54)))


def simulated_intervals(age, runs, errors=None):
    """For the period slope, which is 0; and with no allowance for a conflict. None if refused."""
    truth, shape = apc.known_effects(age=age), apc.trough("age", (40, 49))
    for seed in range(runs):
        try:
            table = apc.simulate_survey(truth, 40_000, 0.65, seed=seed)
            bounds = apc.bounds(table, shape, errors=errors)
        except apc.IdentificationError:
            continue
        both = bounds, replace(bounds, move=0 * bounds.move)
        yield [each.slopes.loc["period", ["lower", "upper"]] for each in both]


@pytest.mark.parametrize("depth", [0, 1e-4])
def test_intervals_cover_the_whole_true_range_of_a_noisy_trough(depth):
    found = np.array(list(simulated_intervals(lambda a: depth * (a - 42.5) ** 2, 100)))[:, 0]
    end = 10 * depth  # the slope of the steps on either side of the window
    assert ((found[:, 0] <= -end) & (end <= found[:, 1])).sum() >= 94  # a refusal is a miss


def test_a_nearly_refuted_shape_does_not_look_precise():
    flat = np.array(list(simulated_intervals(0.0, 30, "classical")))
    arched = np.array(list(simulated_intervals(lambda a: -5e-5 * (a - 42.5) ** 2, 60, "classical")))
    usual, (ours, plain) = np.median(np.diff(flat[:, 0])), np.diff(arched)[..., 0].T
    assert plain.min() < 0.2 * usual
    assert ours.min() > 0.6 * usual


def test_level_and_errors(tables):
    table, none = tables["breast"], apc.slope_range("period", 0, 0)
    fit = apc.fit(table, errors="classical")
    expected = fit.effects(period=0).summary(0.8)[["lower", "upper"]]
    found = apc.bounds(table, none, level=0.8, errors="classical").slopes
    assert_allclose(found[["lower", "upper"]], expected, atol=1e-12)
    curve = apc.sensitivity(table, "age", assumed="period", level=0.8, errors="classical")
    assert_allclose(curve.to_frame(0).iloc[0, 2:], expected.loc["age"])
    assert_allclose(curve.tipping_point[["lower", "upper"]], expected.loc["age"])
    refitted = apc.bounds(apc.fit(table), none, level=0.8, errors="classical").slopes
    assert_allclose(refitted, found, atol=1e-12)
    with pytest.raises(ValueError, match="has its errors already"):
        apc.bounds(apc.compare(table, table, errors="classical"), none, errors="robust")
    with pytest.raises(ValueError, match="level"):
        apc.bounds(fit, none, level=95)


def test_a_table_of_bounds_takes_another_level(tables):
    fit, rising = apc.fit(tables["gss"]), apc.increasing("age", degree=2)
    usual, narrow = apc.bounds(fit, rising), apc.bounds(fit, rising, level=0.8)
    assert_allclose(usual.predicted("age", level=0.8), narrow.predicted("age"))
    assert usual.to_frame(0.8).about.level == narrow.to_frame().about.level == 0.8
