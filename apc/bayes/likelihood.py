"""What the package's Bayesian models observe, and how noisy it is (Fosse's 8.31 and 8.37).

One log likelihood serves every outcome. An observation with dispersion φ contributes

    −deviance / 2φ − log(φ) / 2.

For a measurement that is the normal distribution with variance φ / weight. For a count it is the
Poisson or binomial when φ is 1, and otherwise has about φ times their variance: the double
exponential family of Efron (1986), which is the Bayesian counterpart of quasi-likelihood.

Under classical errors there is one φ = σ², which is sampled. Under the default errors the noise is
what `apc.fit` found, and the likelihood has that fit's peak and intervals.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import linalg, sparse, special

from apc.bayes.compiled import data
from apc.bayes.model import WIDE, PredictorMap
from apc.core.fit import Fit, as_identified, as_table, fit
from apc.core.identified import Identified
from apc.core.likelihood import observed_rows
from apc.core.outside import OutsideFit
from apc.core.regression import Regression
from apc.errors import DataError
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable
from apc.tables.outcome import Outcome
from apc.threads import one_thread

# The sampler's time grows with the square of the number of ages, periods and cohorts. This admits
# a century of single years of age, which takes some minutes.
MAX_GROUPS = 450
LARGEST_MEAN = 1e18  # of a Poisson count that NumPy can draw; a diffuse prior goes beyond it


@dataclass(frozen=True, eq=False)
class Observations:
    """A table's cells, or a fit's estimates. Each has a response, a weight and a dispersion φ."""

    fit: Identified  # the one without priors, which also sets the scales of the default priors
    outcome: Outcome
    to_eta: PredictorMap  # from the coefficients b to each observation's linear predictor η
    response: np.ndarray
    weight: np.ndarray
    phi: np.ndarray | float | None  # None if it is to be sampled
    # How many values each count could have, from response × weight up: 1 unless it is suppressed.
    possible: np.ndarray | None = None
    are_cells: bool = True

    def add_likelihood(self, eta: Any) -> None:
        """8.31, or its counterpart for counts, as the open model's observed variable ``y``."""
        weight = data("weight", self.weight.astype(float))
        if self.phi is None:
            phi = self._sampled_phi() * pt.ones_like(weight)
        else:
            phi = data("phi", self.phi * np.ones(len(self.weight)))
        if not self.outcome.discrete:
            pm.Normal("y", eta, pt.sqrt(phi / weight), observed=data("response", self.response))
            return
        events = data("events", (self.response * self.weight).round(6))
        is_poisson = self.outcome.likelihood == "poisson"
        logp = _poisson_logp if is_poisson else _binomial_logp
        if self.possible is not None:
            logp = _suppressed(logp, self.possible)
        pm.CustomDist(
            "y",
            eta,
            weight,
            phi,
            logp=logp,
            dist=_poisson_draws if is_poisson else _binomial_draws,
            observed=events,
            class_name=f"Dispersed{self.outcome.likelihood.title()}",
        )

    def _sampled_phi(self) -> Any:
        """8.37: σ is uniform, and for counts at least 1."""
        assert isinstance(self.fit, Fit)
        cells, outcome = self.fit.table.cells, self.outcome
        df, squares = cells.rows.sum() - len(cells), cells.within.sum()
        if not outcome.discrete and df > 1 and squares:
            # That prior, times the likelihood of the respondents' scatter within their cells.
            shape, rate = data("within_df", (df - 1) / 2), data("within_sum", squares / 2)
            variance = pm.InverseGamma("variance", shape, rate)
            pm.Deterministic("sigma", pt.sqrt(variance))
            return variance
        # The most that σ² could be is about the dispersion of a model with no effects at all.
        mean = np.average(self.response, weights=self.weight)
        most = np.mean(self.weight * (self.response - mean) ** 2) / outcome.variance(mean)
        lower = float(outcome.discrete)
        upper = WIDE * np.sqrt(max(most, self.fit.dispersion))
        sigma = pm.Uniform("sigma", data("sigma_lower", lower), data("sigma_upper", upper))
        pm.Data("sigma_starts", np.hypot([lower], self.fit.dispersion**0.5))
        return pm.Deterministic("dispersion", sigma**2) if outcome.discrete else sigma**2


def _poisson_logp(y: Any, eta: Any, exposure: Any, phi: Any) -> Any:
    saturated = pt.special.xlogy(y, y) - y - pt.gammaln(y + 1)
    half_deviance = pt.special.xlogy(y, y / exposure) - y + exposure * pt.exp(eta) - y * eta
    return saturated - pt.log(phi) / 2 - half_deviance / phi


def _binomial_logp(y: Any, eta: Any, n: Any, phi: Any) -> Any:
    peak = pt.special.xlogy(y, y / n) + pt.special.xlogy(n - y, 1 - y / n)
    saturated = peak + pt.gammaln(n + 1) - pt.gammaln(y + 1) - pt.gammaln(n - y + 1)
    half_deviance = peak + n * pt.softplus(eta) - y * eta
    return saturated - pt.log(phi) / 2 - half_deviance / phi


def _suppressed(logp: Any, possible: np.ndarray) -> Any:
    """A suppressed count has the total probability of the values that it could have."""
    hidden = possible > 1
    extra = np.arange(possible.max())[:, None]  # a row for each value, from the least up
    rows = data("suppressed", np.flatnonzero(hidden))
    above_least = data("above_least", np.minimum(extra, possible[hidden] - 1))
    ruled_out = data("ruled_out", np.where(extra < possible[hidden], 0, -np.inf))

    def total(y: Any, eta: Any, size: Any, phi: Any) -> Any:
        each = logp(y[rows] + above_least, eta[rows], size[rows], phi[rows])
        return logp(y, eta, size, phi)[rows].set(pt.logsumexp(each + ruled_out, axis=0))

    return total


def _poisson_draws(eta: Any, exposure: Any, phi: Any, size: Any) -> Any:
    return phi * pm.Poisson.dist(pt.minimum(exposure * pt.exp(eta) / phi, LARGEST_MEAN), size=size)


def _binomial_draws(eta: Any, n: Any, phi: Any, size: Any) -> Any:
    trials = pt.maximum(pt.round(n / phi), 1)
    return n * pm.Binomial.dist(trials.astype("int64"), pt.sigmoid(eta), size=size) / trials


@one_thread()
def observe(
    source: LexisTable | Fit | OutsideFit, dispersion: float | None, errors: str | None
) -> Observations:
    """Fit the table without priors, and choose what the Bayesian model will observe.

    - `_estimates`: the fit's own estimates, if the cells do not hold all that it used. That is so
      of respondents under the default errors, survey designs, covariates and smoothing.
    - `_adjusted`: otherwise, under the default errors, the cells with the noise of the fit.
    - `_cells`: under classical errors, independent cells with one dispersion. This is Fosse's 8.31.
    """
    table = source.table if isinstance(source, OutsideFit) else as_table(source)
    if (groups := sum(len(table.levels(d)) for d in DIMENSIONS)) > MAX_GROUPS:
        raise DataError(
            f"A Bayesian model takes at most {MAX_GROUPS} ages, periods and cohorts together, and "
            f"this table has {groups}. Use wider groups, or fewer ages or years."
        )
    if isinstance(source, OutsideFit):
        return _estimates(as_identified(source, errors, dispersion))
    result = fit(source, dispersion, errors=errors)
    by_respondent = table.survey or table.covariates or (table.respondents and result.errors.robust)
    if by_respondent or result.smoothing:
        return _estimates(result)
    if result.errors.robust:
        return _adjusted(result)
    if np.isinf(result.errors.df):  # the dispersion was given
        return _cells(result, result.dispersion)
    result.whitening()  # refuses a table with no noise to estimate
    return _cells(result, None)


def _widening(result: Identified) -> float:
    """c = t / z, the ratio of 97.5% points that gives a normal curve the fit's 95% intervals."""
    return float(special.stdtrit(result.estimate.df, 0.975) / special.ndtri(0.975))


def _estimates(result: Identified) -> Observations:
    """The fit's estimates b̂, whose covariance is V, as normal measurements of b.

    The matrix W has WᵀW = V⁻¹, so it makes them independent: W b̂ ~ Normal(W b, c² I), where c is
    the `_widening`. So the response is W b̂, η is W b, every weight is 1, and φ is c².
    """
    W = result.whitening()
    n = len(W)
    to_eta = PredictorMap(rows=sparse.eye_array(n, format="coo"), basis=W, offset=np.zeros(n))
    response, phi = W @ result.estimate.mean, _widening(result) ** 2
    return Observations(result, Outcome(), to_eta, response, np.ones(n), phi, are_cells=False)


def _cells(result: Fit, phi: np.ndarray | float | None) -> Observations:
    """The cells as independent observations."""
    table, rows = result.table, observed_rows(result.table)
    to_eta, response, possible = PredictorMap.of_cells(table), rows.response, None
    if hidden := table.censored:
        to_eta = replace(to_eta, rows=to_eta.rows.tocsr()[rows.cell].tocoo())
        response = np.where(hidden.limit > 0, hidden.least / rows.weight, response)
        possible = np.maximum(hidden.limit - hidden.least, 1).astype(int)
    return Observations(result, table.outcome, to_eta, response, rows.weight, phi, possible)


def _adjusted(result: Fit) -> Observations:
    """The cells, each with the fit's variance, in a likelihood adjusted for what they share.

    Independent cells claim too much precision if neighbours share their misfit. So, as in Chandler
    and Bate (2007), their likelihood L is replaced by

        L(peak + C (b − estimate)),

    where `peak` is where L is highest, and the stretch C gives it the fit's covariance times c²,
    the square of the `_widening`. Unlike a normal curve, this keeps the skew of a small count. The
    stretch is folded into `to_eta`, so η here is not the fitted log rate.
    """
    table, errors, model = result.table, result.errors, result.solution.model
    rows, eta = model.data, result.solution.predictor
    result.whitening()  # refuses a table with no noise to estimate
    # A cell's φ is the variance that the fit found for it, times its information.
    phi = errors.noise.variance(table, eta, rows.weight) * rows.weight
    phi *= table.outcome.variance(table.outcome.mean(eta))
    if table.censored:  # a suppressed count is too small to show any misfit
        phi[table.censored.limit > 0] = 1
    independent = Regression(table, model.effects, prior_weights=1 / phi).solve()

    # Along each of these directions, the fit's variance is a multiple of the independent cells'.
    claimed = independent.inverse_information  # the covariance of b, if the cells were independent
    multiples, directions = linalg.eigh(errors.estimate.covariance, claimed)
    C = claimed @ directions / (multiples**0.5 * _widening(result)) @ directions.T
    offset = independent.mode.coefficients - C @ errors.estimate.mean

    cells = _cells(result, phi)
    basis = cells.to_eta.basis @ result.to_identified
    to_eta = PredictorMap(cells.to_eta.rows, basis @ C @ result.to_identified.T, basis @ offset)
    return replace(cells, to_eta=to_eta)
