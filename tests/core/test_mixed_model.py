"""The default errors' mixed model, against R's metafor and against its textbook formulas."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

import apc
from apc.core.noise import design, reml
from apc.errors import ConvergenceError, DataError


def test_it_matches_metafor(tables, reference):
    expected = reference("prostate", "mixed_model").set_index("quantity")
    fit = apc.fit(tables["prostate"])
    for part in ("cell", "tilt", "speed", "surface"):
        sd = expected.loc[f"sd {part}", "estimate"]
        assert getattr(fit.noise, part) ** 0.5 == pytest.approx(sd, rel=0.002, abs=1e-4)
    assert_allclose(fit.theta.loc["theta2", ["estimate", "se"]], expected.loc["theta2"], rtol=0.002)
    drifts = np.log1p(apc.local_drifts(fit).to_frame() / 100)
    drifts["se"] = (drifts["upper"] - drifts["lower"]) / np.ptp(fit.theta.iloc[1, 2:])
    drifts["se"] *= fit.theta.iloc[1]["se"]
    assert_allclose(drifts[["estimate", "se"]], expected.filter(like="drift", axis=0), rtol=0.002)


def with_every_misfit(ages, periods, surface=0.004):
    rng = np.random.default_rng(3)
    age, period = np.meshgrid(30.0 + np.arange(ages), 1980.0 + np.arange(periods), indexing="ij")
    misfit = surface * rng.normal(size=age.shape).cumsum(axis=0).cumsum(axis=1)
    misfit += 0.002 * rng.normal(size=(ages, 1)).cumsum(axis=0) * (period - period.mean())
    misfit += 0.003 * (age - age.mean()) * rng.normal(size=periods) + rng.normal(0, 0.01, age.shape)
    events = 2 * rng.poisson(1e3 * np.exp(0.25 * (age - 30) + misfit))
    cells = {"age": age.ravel(), "period": period.ravel(), "events": events.ravel()}
    return apc.LexisTable.from_counts(pd.DataFrame(cells).assign(exposure=1e7))


def kernels(age, period, V):
    def walk(x):
        levels, place = np.unique(x, return_inverse=True)
        centre = np.eye(len(levels)) - 1 / len(levels)
        covariance = -centre @ np.abs(np.subtract.outer(levels, levels)) @ centre
        return covariance[place][:, place] / covariance.diagonal().mean()

    def line(x):
        return np.outer(*[(x - x.mean()) / x.std()] * 2)

    tilt = line(age) * np.equal.outer(period, period)
    return np.array([V, np.eye(len(V)), tilt, walk(age) * line(period), walk(age) * walk(period)])


def test_the_variances_are_the_peak_of_the_restricted_likelihood_and_give_the_sandwich():
    fit = apc.fit(table := with_every_misfit(14, 12))
    cells, X, noise = table.to_frame(), apc.regressors(table).to_numpy(), fit.noise
    mean = table.cells.weight * np.exp(fit.fitted.to_numpy())
    z, V = fit.fitted.to_numpy() + cells["events"].to_numpy() / mean - 1, np.diag(1 / mean)
    period = table.cells.period
    K = kernels(table.cells.age, period, V)
    s = np.array([noise.dispersion - 1, noise.cell, noise.tilt, noise.speed, noise.surface])
    assert (s > 0).all()

    S, contrasts = V + np.tensordot(s, K, 1), linalg.null_space(X.T)
    P = contrasts @ np.linalg.inv(contrasts.T @ S @ contrasts) @ contrasts.T
    assert_allclose(K @ P @ z @ P @ z, np.trace(P @ K, axis1=1, axis2=2), rtol=0.01)

    for year in table.periods:  # a period with a large score keeps its own tilt
        own = K[2] * np.outer(period == year, period == year)
        S += noise.tilt * own * max(z @ P @ own @ P @ z / np.trace(P @ own) - 1, 0)
    M = np.linalg.solve(X.T * mean @ X, X.T * mean)
    assert_allclose(fit.coefficients["se"], np.sqrt(np.diag(M @ S @ M.T)), rtol=1e-5)


def test_the_short_waves_of_a_large_table_change_little(monkeypatch):
    table, found = with_every_misfit(20, 20, surface=0.01), []
    for waves in (design.EXACT_WAVES, 400):
        monkeypatch.setattr(design, "EXACT_WAVES", waves)
        fit = apc.fit(table)
        drifts = apc.local_drifts(fit).to_frame()
        found.append([*fit.theta["se"], *fit.nonlinear["se"], *drifts["upper"] - drifts["lower"]])
    assert_allclose(*found, rtol=0.1)
    assert not np.allclose(*found, rtol=1e-6)


def test_the_short_waves_still_count_where_counts_are_large_enough_to_show_them():
    rng, found = np.random.default_rng(0), []
    for _ in range(12):
        age, period = np.meshgrid(np.arange(30, 85, 5), np.arange(1980, 2015), indexing="ij")
        surface = 0.01 * rng.normal(size=age.shape).cumsum(axis=0).cumsum(axis=1)
        events = rng.poisson(1e6 * np.exp(surface))
        cells = {"age": age.ravel(), "period": period.ravel(), "events": events.ravel()}
        noise = apc.fit(apc.LexisTable.from_counts(pd.DataFrame(cells).assign(exposure=1e8))).noise
        found.append([noise.surface, noise.cell + (noise.dispersion - 1) / 1e6])
    # A centred walk of n unit steps has a mean variance of (n² − 1) / 6n.
    true = 0.01**2 * np.prod([(n**2 - 1) / (6 * n) for n in (11, 35)])
    surface, unshared = np.mean(found, axis=0) / true
    assert surface == pytest.approx(1, abs=0.1)
    assert unshared < 0.02  # the share of the waves that are not columns of the design


@pytest.mark.parametrize("smooth", [False, True])
def test_a_sparse_design_gives_what_the_dense_one_does(monkeypatch, smooth):
    table, found = with_every_misfit(20, 15, surface=0.01), []
    for few, kind in ((len(table.cells), design.Design), (0, design.LargeDesign)):
        monkeypatch.setattr(design, "FEW_CELLS", few)
        fit = apc.fit(table, smooth=smooth)
        assert type(fit.errors.mixed.design) is kind
        found.append(
            [*fit.estimate.se, fit.estimate.df, *apc.local_drifts(fit).to_frame()["upper"]]
        )
    assert_allclose(*found, rtol=1e-6)


def test_variances_that_look_alike_do_not_cost_their_sum_its_degrees_of_freedom():
    # Where all rates are much the same, a dispersion is hard to tell from the cells' own misfit.
    truth = apc.known_effects(
        lambda age: 0.05 * np.cos(age / 8), cohort=lambda x: 0.15 * np.cos(x / 10)
    )
    fits = [apc.fit(apc.simulate_rates(truth, 0.05, seed=seed)) for seed in range(40)]
    assert min(fit.estimate.df for fit in fits) > 5


def test_it_says_so_if_it_does_not_converge(tables, monkeypatch):
    monkeypatch.setattr(reml, "MOST_STEPS", 2)
    with pytest.raises(ConvergenceError, match='errors="classical"'):
        apc.fit(tables["breast"])


def test_draws_that_follow_the_fit_give_the_fits_own_trends(tables):
    fit, rng = apc.fit(tables["prostate"]), np.random.default_rng(0)
    cells, estimate = fit.table.cells, fit.estimate
    weights = (cells.age == fit.table.ages[:, None]) * (cells.period - cells.period.mean())
    widening = (estimate.quantile(0.975)[0] - estimate.mean[0]) / estimate.se[0] / 1.96
    errors = widening * rng.normal(size=(20_000, len(estimate.mean))) @ estimate.factor.T
    sampled = fit.trends(weights, apc.Estimate.from_draws(estimate.mean + errors))
    direct = fit.trends(weights)
    for p in (0.025, 0.975):
        assert_allclose((sampled.quantile(p) - direct.quantile(p)) / direct.se, 0, atol=0.08)


def test_the_summary_has_the_classical_error_beside_the_default(tables):
    fit, classical = (apc.fit(tables["prostate"], errors=each) for each in ("robust", "classical"))
    assert_allclose(fit.summary()["classical_se"], classical.theta["se"])
    assert "classical_se" in repr(fit)
    assert "classical_se" not in repr(classical)


def test_shocks_may_fall_inside_a_table_or_in_one_with_no_grid(tables):
    fit = apc.fit(tables["prostate"], shocks=[1952, 1850])
    assert 1950 not in fit.table.periods and len(fit.table.periods) == 6
    assert "The table has no data for the shocks in 1850." in fit.notes
    triangles = apc.datasets.lung_cancer()
    assert len(apc.fit(triangles, shocks=1960).table.periods) == len(triangles.periods) - 2


@pytest.mark.parametrize(
    ("shocks", "error", "message"),
    [
        (1850, DataError, "no data for the shocks in 1850"),
        (range(1935, 1960), DataError, "leaves fewer"),
        ("1950", ValueError, "takes years"),
    ],
)
def test_shocks_that_cannot_be_left_out_are_refused(tables, shocks, error, message):
    with pytest.raises(error, match=message):
        apc.fit(tables["prostate"], shocks=shocks)


def test_events_in_a_single_cell_show_no_trend():
    cells = pd.MultiIndex.from_product(
        [range(30, 60, 5), range(1980, 2005, 5)], names=["age", "period"]
    )
    cells = cells.to_frame(index=False).assign(exposure=10.0)
    cells["events"] = 3 * (cells.index == 12)
    with pytest.raises(DataError, match="too few groups"):
        apc.fit(apc.LexisTable.from_counts(cells))


def test_tables_with_different_holes_are_compared_alike_in_either_order_or_refused():
    first, second = with_every_misfit(8, 3), with_every_misfit(8, 3, surface=0.02)
    first = first.take(np.arange(24) != 9)
    pair = first, second.take(np.arange(24) != 16)
    assert_allclose(apc.compare(*pair).tests, apc.compare(*pair[::-1]).tests, rtol=1e-4)
    with pytest.raises(DataError, match="too few cells in common"):
        apc.compare(
            first, second.take(~np.isin(np.arange(24), [11, 13])), first.take(np.arange(23) != 9)
        )


def test_three_tables_with_different_holes_and_shared_misfit_are_compared_alike_in_any_order():
    rng = np.random.default_rng(8)
    age, period = np.meshgrid(np.arange(30, 80, 5), np.arange(1975, 2015, 5), indexing="ij")
    cells = pd.DataFrame({"age": age.ravel(), "period": period.ravel()})
    inner = np.flatnonzero((cells["period"] - cells["age"]).between(1910, 1970))
    for _ in range(8):
        rate, fits = np.exp(rng.normal(-12 + 0.08 * cells["age"], 0.08)), []
        for size in (1e7, 1e8, 1e6):
            rows = cells.assign(exposure=size, events=rng.poisson(size * rate))
            fits.append(apc.fit(apc.LexisTable.from_counts(rows.drop(rng.choice(inner, 8)))))
        first, *others = (apc.compare(*fits[k:], *fits[:k]).tests for k in range(3))
        for each in others:
            assert_allclose(each, first, rtol=1e-3)
