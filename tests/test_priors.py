import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate

from apc import priors


@given(st.floats(-5, 5), st.floats(1e-4, 3), st.floats(0.02, 0.98))
def test_an_elicited_prior_has_the_three_stated_quantiles(lower, width, position):
    stated = [lower, lower + position * width, lower + width]
    prior = priors.elicited(stated[1], stated[0], stated[2])
    assert_allclose(prior.ppf([0.025, 0.5, 0.975]), stated, atol=2e-4 * width)


@pytest.mark.parametrize("mean", [3.0, -1.0])
def test_a_one_sided_prior_has_its_limit_and_mean(mean):
    prior = priors.beyond(1.0, mean, shape=2)
    assert prior.ppf(0 if mean > 1 else 1) == 1
    assert integrate.quad(lambda x: x * prior.pdf(x), *prior.support())[0] == pytest.approx(mean)
    assert prior.cdf(prior.ppf(0.3)) == pytest.approx(0.3)


def test_a_proxy_gives_its_trend_times_its_coefficient():
    prior = priors.from_proxy(pd.Series([0, 1, 4], [1900, 1910, 1920]), 2, se=1.5, unexplained=0.4)
    assert (prior.mean(), prior.std()) == (pytest.approx(0.4), pytest.approx(0.5))


@pytest.mark.parametrize(
    "make",
    [
        lambda: priors.near_zero(0),
        lambda: priors.between(1, 1),
        lambda: priors.beyond(0, 0),
        lambda: priors.elicited(3, 0, 1),
    ],
)
def test_degenerate_priors_are_refused(make):
    with pytest.raises(ValueError, match="must"):
        make()


def test_an_equality_is_of_single_groups(tables):
    with pytest.raises(ValueError, match="two single groups"):
        priors.from_equality(tables["breast"], "age", (20, 30), 40)
