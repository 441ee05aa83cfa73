"""The one solver, against closed forms and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from apc.core.scales import climb
from apc.core.solver import Equations
from apc.core.terms import Term, Terms


@pytest.fixture(scope="module")
def grouped():
    """A line, and twelve groups of unequal sizes with effects of their own."""
    rng = np.random.default_rng(0)
    group = rng.integers(12, size=150)
    line, dummies = sm.add_constant(rng.normal(size=150)), np.eye(12)[group]
    response = line @ [1, 2] + rng.normal(0, 0.8, 12)[group] + rng.normal(size=150)
    return line, dummies, group, response


def mode_of(grouped, terms, **options):
    line, dummies, _, response = grouped
    X = np.hstack([dummies, line])
    equations = Equations(X.T @ X, X.T @ response, np.zeros(14), response @ response, **options)
    return equations.solve(Terms(terms))


def test_the_evidence_is_the_density_of_the_data_under_the_prior(grouped):
    line, dummies, _, response = grouped
    found, expected = [], []
    for sd in (0.1, 0.5, 3.0):
        terms = [Term("groups", np.eye(12), sd), Term("line", np.eye(2), 5.0)]
        found.append(mode_of(grouped, terms).log_evidence)
        covariance = np.eye(150) + 25 * line @ line.T + sd**2 * dummies @ dummies.T
        expected.append(stats.multivariate_normal(cov=covariance).logpdf(response))
    assert_allclose(np.diff(found), np.diff(expected))


@pytest.mark.parametrize("restricted", [True, False])
def test_learnt_scales_are_those_of_a_mixed_model(grouped, restricted):
    line, _, group, response = grouped
    terms = [Term("groups", np.eye(12), 1.0, scale_spread=np.inf), Term("line", np.eye(2))]
    mode = climb(mode_of(grouped, terms, df=150 - 2 * restricted, maximised=2 * (not restricted)))
    expected = sm.MixedLM(response, line, group).fit(reml=restricted)
    assert_allclose(mode.coefficients[-2:], expected.fe_params, rtol=1e-4)
    assert mode.dispersion == pytest.approx(expected.scale, rel=1e-3)
    assert mode.scales["groups"] ** 2 == pytest.approx(expected.cov_re.item(), rel=1e-3)
