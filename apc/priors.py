"""Priors for a slope, one for each kind of knowledge (Fosse's section 8.6.1).

Each function returns a frozen SciPy distribution in outcome units per year, to pass to
`Posterior.with_slope_priors`. `apc.bayes.Shape` does the same for the nonlinear parts.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats

from apc.core.fit import as_identified
from apc.core.groups import contrast_weights
from apc.core.identified import Identified
from apc.core.layout import slope_weights
from apc.tables.lexis import LexisTable

# An elicited median's position in its range. SciPy's Pearson type III is unreliable with almost no
# skew, and needs the most skew to put a median this near an end.
SYMMETRIC, END, MOST_SKEW = 1e-4, 0.01, 6


def from_proxy(proxy: pd.Series, coefficient: float, se: float, unexplained: float) -> Any:
    """Proxy or mechanism: the effect is a multiple of something measured, plus a remainder.

    Parameters
    ----------
    proxy
        The mechanism's value at each of the table's levels in the dimension, indexed by level.
    coefficient, se
        Its effect on the outcome, from other evidence, and the standard error of that.
    unexplained
        The standard deviation of the slope that does not pass through the mechanism.

    Returns
    -------
    frozen SciPy distribution
        Normal.

    Examples
    --------
    >>> schooling = pd.Series([10.0, 11.0, 12.0], index=[1940, 1950, 1960])
    >>> prior = apc.priors.from_proxy(schooling, coefficient=0.2, se=0.05, unexplained=0.001)
    >>> round(float(prior.mean()), 3)
    0.02
    """
    if len(proxy) < 2 or not np.isfinite(proxy).all():
        raise ValueError("The proxy needs a finite value at every level.")
    if isinstance(proxy.index, pd.RangeIndex) and proxy.index[0] == 0 and proxy.index.name is None:
        raise ValueError("Index the proxy by its levels in years, so that its trend is per year.")
    trend = stats.linregress(proxy.index.to_numpy(float), proxy).slope
    spread = np.hypot(se * trend, unexplained)
    return stats.norm(coefficient * trend, _positive(spread, "se or unexplained"))


def near_zero(scale: float) -> Any:
    """Variable selection: a Laplace prior at zero, with 95% of its mass within three scales.

    Returns
    -------
    frozen SciPy distribution
        Laplace.

    Examples
    --------
    >>> round(float(apc.priors.near_zero(0.001).ppf(0.975)), 3)
    0.003
    """
    return stats.laplace(0, _positive(scale, "scale"))


class Equality(NamedTuple):
    """What a prior from `from_equality` states, kept as that prior's ``equality``."""

    dimension: str
    first: float
    second: float
    within: float


def from_equality(
    data: LexisTable | Identified, dimension: str, first: float, second: float, within: float = 0.0
) -> Any:
    """Smoothing: two groups of `dimension` have about the same effect.

    Their difference is normal about zero with standard deviation `within`, and
    `Posterior.with_slope_priors` holds every draw to that. The distribution returned is the one
    that this implies for the slope: it is centred on the slope of `Fit.equate`, and its spread
    also has the sampling error of the nonlinear part.

    Returns
    -------
    frozen SciPy distribution
        Normal.

    Examples
    --------
    >>> fit = apc.fit(apc.datasets.party_strength())
    >>> prior = apc.priors.from_equality(fit, "age", 60, 65)
    >>> bool(np.isclose(prior.mean(), fit.equate("age", 60, 65).slopes["age"]))
    True
    """
    if not 0 <= within < np.inf:
        raise ValueError(f"within must be zero or a positive number, not {within}.")
    if np.ndim(first) or np.ndim(second):
        raise ValueError(f"An equality is of two single groups, not {first} and {second}.")
    fit = as_identified(data)
    equal = fit.solve(contrast_weights(fit.table, dimension, first, second))
    slope = equal.map(slope_weights(fit.table, dimension))
    prior = stats.norm(slope.mean[0], np.hypot(slope.se[0], within / (second - first)))
    prior.equality = Equality(dimension, first, second, within)
    return prior


def between(lower: float, upper: float) -> Any:
    """Bounding: uniform between two limits.

    Returns
    -------
    frozen SciPy distribution
        Uniform.

    Examples
    --------
    >>> apc.priors.between(0.0, 0.01).median().item()
    0.005
    """
    return stats.uniform(lower, _positive(upper - lower, "upper minus lower"))


def beyond(limit: float, mean: float, shape: float = 1.0) -> Any:
    """Bounding on one side: a gamma prior that starts at `limit` and has the given mean.

    The mean may lie above or below the limit. With the default shape of 1, values become less
    likely the farther they are from the limit.

    Returns
    -------
    frozen SciPy distribution
        Gamma, mirrored if the mean is below the limit.

    Examples
    --------
    >>> bool(apc.priors.beyond(0.0, mean=-0.005).cdf(0.0) == 1)
    True
    """
    distance = _positive(abs(mean - limit), "the distance from limit to mean")
    if mean > limit:
        return stats.gamma(_positive(shape, "shape"), limit, distance / shape)
    return _MirroredGamma(b=0.0, name="mirrored gamma")(
        _positive(shape, "shape"), limit, distance / shape
    )


def elicited(chosen: float, lower: float, upper: float) -> Any:
    """The prior whose median is the chosen slope and whose central 95% is the given range.

    It is normal if the range is symmetric, and otherwise a shifted gamma (Pearson type III).
    `apc.plot.candidates` draws the curves to choose from.

    Returns
    -------
    frozen SciPy distribution
        Normal or Pearson type III.

    Examples
    --------
    >>> apc.priors.elicited(0.006, 0.004, 0.010).ppf([0.025, 0.5, 0.975]).round(6).tolist()
    [0.004, 0.006, 0.01]
    """
    if not -np.inf < lower < chosen < upper < np.inf:
        raise ValueError(f"The chosen slope {chosen} must lie inside ({lower}, {upper}).")
    position = (chosen - lower) / (upper - lower)
    if abs(position - 0.5) < SYMMETRIC:
        return stats.norm(chosen, (upper - lower) / (2 * stats.norm.ppf(0.975)))
    if not END <= position <= 1 - END:
        raise ValueError("The chosen slope is at the very end of its range: use priors.beyond.")

    def mismatch(skew: float) -> float:
        low, median, high = stats.pearson3.ppf([0.025, 0.5, 0.975], skew)
        return (median - low) / (high - low) - position

    skew = optimize.brentq(mismatch, -MOST_SKEW, MOST_SKEW)
    low, high = stats.pearson3.ppf([0.025, 0.975], skew)
    scale = (upper - lower) / (high - low)
    return stats.pearson3(skew, lower - scale * low, scale)


class _MirroredGamma(stats.rv_continuous):
    def _logpdf(self, x: np.ndarray, shape: float) -> np.ndarray:
        return stats.gamma.logpdf(-x, shape)

    def _pdf(self, x: np.ndarray, shape: float) -> np.ndarray:
        return stats.gamma.pdf(-x, shape)

    def _cdf(self, x: np.ndarray, shape: float) -> np.ndarray:
        return stats.gamma.sf(-x, shape)

    def _ppf(self, q: np.ndarray, shape: float) -> np.ndarray:
        return -stats.gamma.isf(q, shape)


def _positive(value: float, name: str) -> float:
    if not 0 < value < np.inf:
        raise ValueError(f"{name.capitalize()} must be a positive number, not {value}.")
    return value
