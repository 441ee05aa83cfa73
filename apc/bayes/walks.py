"""Random-walk smoothing priors (Fosse's equations 8.41–8.43)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from scipy import linalg

from apc.bayes.compiled import Reusable
from apc.bayes.description import Description
from apc.bayes.likelihood import Observations, observe
from apc.bayes.model import coefficients
from apc.bayes.posterior import Posterior
from apc.bayes.sampling import Settings
from apc.bayes.shapes import cell_sd
from apc.bayes.slopes import SlopePosterior
from apc.core.fit import Fit
from apc.core.identified import Identified
from apc.core.layout import (
    Block,
    embed,
    identified_coefficients,
    polynomial_block,
    slope_weights,
    walk_basis,
)
from apc.errors import choose
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable
from apc.threads import one_thread

# The prior spread of one year's change in a trend of log rates or log odds: about 3 percentage
# points in a decade. A vaguer prior leaves a sparse table's forecast uncertain by a factor of 100.
TREND_CHANGE = 0.01
NO_TREND = 0.01  # steps of this share of the cells' SD are too small to make up a trend

type PrecisionPriors = Mapping[str, tuple[float, float]]


@dataclass(frozen=True, eq=False, repr=False)
class WalkPosterior(Posterior):
    """A `Posterior` from `apc.bayes.rw2`, which can also forecast.

    Its ``idata`` also has ``age_scale``, ``period_scale`` and ``cohort_scale``, the standard
    deviations of the second differences.

    Examples
    --------
    >>> post = apc.bayes.rw2(apc.datasets.testis_cancer(), seed=1)
    >>> post.forecast(horizon=1, seed=1).to_frame()["period"].unique().tolist()
    [1993]
    """

    def forecast(
        self,
        horizon: int = 2,
        *,
        exposure: pd.DataFrame | None = None,
        damping: Any = 0,
        noise: bool = True,
        seed: int | None = 0,
    ) -> Any:
        """Let the period and cohort walks run on. The options are those of `apc.forecast`.

        Returns
        -------
        Forecast
        """
        from apc.applied.forecasting.forecast import from_walks

        return from_walks(self, horizon, exposure, damping, noise, seed)


def rw2(
    table: LexisTable | Fit,
    *,
    precision_priors: PrecisionPriors | None = None,
    dispersion: float | None = None,
    errors: str | None = None,
    seed: int | None = None,
    **settings: Any,
) -> WalkPosterior:
    """Second-order random walks: each dimension's second differences are normal about zero.

    A straight line has no second differences, so the slope stays open. The result gives fitted
    values and forecasts as it is, and effects only through `with_slope_priors`.

    Parameters
    ----------
    precision_priors
        By dimension, the shape and rate of a gamma prior on the precision of the differences.
        By default their standard deviation is half-normal, scaled by that of the cells; but for
        the periods and cohorts of log rates or log odds, by 0.01 times the width to the power 1.5.
    table, dispersion, errors, seed, settings
        As in `apc.bayes.sample`: ``chains``, ``draws``, ``tune`` and ``quiet``.

    Returns
    -------
    WalkPosterior

    Examples
    --------
    >>> post = apc.bayes.rw2(apc.datasets.testis_cancer(), seed=1)
    >>> round(float(post.theta.loc["theta2", "estimate"]), 2)
    0.03
    """
    description = _walks(observe(table, dispersion, errors), 2, precision_priors or {})
    return WalkPosterior._sample(description, Settings(**settings), seed)


def rw1(
    table: LexisTable | Fit,
    *,
    precision_priors: PrecisionPriors | None = None,
    dispersion: float | None = None,
    errors: str | None = None,
    seed: int | None = None,
    **settings: Any,
) -> SlopePosterior:
    """First-order random walks: each dimension's steps are normal about zero.

    A trend is a run of steps in one direction, so this prior chooses the slope: it gives the
    trend to the dimensions whose curves are roughest. The options are those of `rw2`.

    Returns
    -------
    SlopePosterior

    Examples
    --------
    >>> effects = apc.bayes.rw1(apc.datasets.breast_cancer(), seed=1).effects()
    >>> bool(effects.slopes["age"] > 0.07)
    True
    """
    description = _walks(observe(table, dispersion, errors), 1, precision_priors or {})
    result = Posterior._sample(description, Settings(**settings), seed).own_slopes()
    assumption = "Each dimension is a random walk with no drift, so its slope is held near zero."
    return replace(result, assumption=assumption, name="RW1")


def _walks(observed: Observations, order: int, gammas: PrecisionPriors) -> Description:
    fit = observed.fit
    fit.require_unsmoothed("A random walk")
    for dimension, gamma in gammas.items():
        choose(dimension, DIMENSIONS, "A key of precision_priors")
        if not all(0 < each < np.inf for each in gamma):
            raise ValueError(f"The {dimension} precision's shape and rate must be positive.")
    scales = [
        "a gamma prior of shape {:g} and rate {:g} on its precision".format(*gammas[d])
        if d in gammas
        else f"a half-normal prior of scale {_half_normal_scale(fit, d, order):.3g} on its SD"
        for d in DIMENSIONS
    ]
    priors = "Each effect was a random walk of order {}. Age had {}; period {}; and cohort {}."
    build_model = partial(_model, observed, order, gammas)
    return Description.of(observed, priors.format(order, *scales), build_model)


def _model(
    observed: Observations, order: int, gammas: PrecisionPriors, slopes: Mapping[str, Any]
) -> pm.Model:
    """8.41 and 8.42: a dimension's differences of this order are independent, and N(0, τ²).

    So are its `_waves`, which are orthonormal combinations of them.
    """
    found = [_waves(observed.fit, dimension, order) for dimension in DIMENSIONS]
    terms, lines, h = (np.concatenate(each, axis=-1) for each in zip(*found, strict=True))
    clock = np.repeat(range(3), [len(each[-1]) for each in found])
    with Reusable(model=None) as model:
        tau = _scales(observed.fit, order, gammas)
        waves = _normal("waves", 0, tau[pm.Data("wave_clock", clock)], h)
        if order == 1:  # first-order walks carry the slopes; second-order ones say nothing of them
            slopes = _slopes(observed.fit, tau, pm.Data("wave_slopes", lines) @ waves)
        b = coefficients(observed.fit, pm.Data("wave_terms", terms) @ waves, slopes)
        observed.add_likelihood(observed.to_eta.times(b))
    return model


def _normal(name: str, mean: Any, sd: Any, h: np.ndarray | float) -> Any:
    """A variable with the prior N(mean, sd²), which the data measure with precision h.

    The prior has a share s = 1 / (1 + h sd²) in its posterior, so the sampler moves

        (variable − s × mean) / (√s × sd),

    whose posterior hardly depends on mean or sd. There is then no funnel as sd shrinks. This is
    partial non-centring (Papaspiliopoulos, Roberts and Sköld 2007).
    """
    s = 1 / (1 + pm.Data(f"{name}_precision", h) * sd**2)
    unit = pt.sqrt(s) * sd
    return s * mean + unit * pm.Normal(name, (1 - s) * mean / unit, 1 / pt.sqrt(s))


def _slopes(fit: Identified, tau: Any, m: Any) -> dict[str, Any]:
    """The slopes of first-order walks. Given the waves, they are independent, and N(m, v).

    The data see only θ, so we draw θ₁, then θ₂ given θ₁, and then π given both.
    """
    years = [np.ptp(fit.table.levels(d)) * fit.table.step(d) for d in DIMENSIONS]
    v = tau**2 / pm.Data("slope_divisor", np.array(years, float))  # of the mean step
    h = (fit.whitening()[:, Block.theta] ** 2).sum(axis=0)
    m1, m2, rho = m[0] + m[1], m[2] + m[1], v[1] / (v[0] + v[1])
    theta1 = _normal("theta1_raw", m1, pt.sqrt(v[0] + v[1]), h[0])
    theta2 = _normal("theta2_raw", m2 + rho * (theta1 - m1), pt.sqrt(v[2] + rho * v[0]), h[1])
    variance = 1 / (1 / v).sum()
    mean = m[1] + variance * ((theta1 - m1) / v[0] + (theta2 - m2) / v[2])
    pi = mean + pt.sqrt(variance) * pm.Normal("period_slope_raw")
    return {"age": theta1 - pi, "period": pi, "cohort": theta2 - pi}


def _scales(fit: Identified, order: int, gammas: PrecisionPriors) -> Any:
    """The three τ. Either kind of prior is a gamma distribution for τ² or for its inverse:

        τ ~ HalfNormal(s)  is  τ² ~ Gamma(1/2, 1 / 2s²),    and a precision is  τ⁻² ~ Gamma(a, b).

    So one compiled model serves for every choice of them.
    """
    s = {d: _half_normal_scale(fit, d, order) for d in DIMENSIONS}
    priors = [(-2, *gammas[d]) if d in gammas else (2, 1 / 2, 1 / (2 * s[d] ** 2)) for d in s]
    power, shape, rate = np.array(priors, float).T
    # Any dimension of first-order walks can do without a trend, and each choice may be a peak.
    shares = np.where(np.eye(4, 3), NO_TREND, 1) if order == 1 else np.ones((1, 3))
    pm.Data("scale_powers_starts", (shares * np.array([*s.values()])) ** power)
    powers = pm.Gamma("scale_powers", pm.Data("scale_shape", shape), pm.Data("scale_rate", rate))
    tau = pt.exp(pt.log(powers) / pm.Data("scale_power", power))
    for k, dimension in enumerate(DIMENSIONS):
        pm.Deterministic(f"{dimension}_scale", tau[k])
    return tau


def _half_normal_scale(fit: Identified, dimension: str, order: int) -> float:
    if order == 2 and dimension != "age" and fit.table.outcome.ratio:
        return TREND_CHANGE * fit.table.step(dimension) ** 1.5
    return cell_sd(fit)


@one_thread()
def _waves(fit: Identified, dimension: str, order: int) -> tuple[np.ndarray, ...]:
    """The combinations of a walk's differences that the data measure independently.

    Returns each one's polynomial terms and its three slopes, as columns, and the data's precision.
    """
    table, walk = fit.table, walk_basis(fit.table, dimension, order)
    if order == 1:  # the mean step is left to `_slopes`
        walk = walk @ linalg.helmert(walk.shape[1]).T
    curves, block = embed(table, dimension, walk), polynomial_block(table, dimension)
    slopes = np.array([slope_weights(table, d) for d in DIMENSIONS]) @ curves
    b = np.zeros((len(fit.estimate.mean), curves.shape[1]))
    # With unequal widths a cohort curve loses its sawtooth, by the rule of the classical fit.
    b[block] = identified_coefficients(table)[block] @ curves

    # The data's precision is what is left once the intercept and θ have adjusted.
    whiten = fit.whitening()
    plane, seen = whiten[:, : Block.theta.stop], whiten @ b
    seen -= plane @ np.linalg.lstsq(plane, seen)[0]
    h, combinations = np.linalg.eigh(seen.T @ seen)
    return b[Block.nonlinear] @ combinations, slopes @ combinations, h.clip(0)
