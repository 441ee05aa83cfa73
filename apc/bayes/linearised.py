"""Fosse's linearised Bayesian model, from a table to its draws."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pymc as pm

from apc.bayes.compiled import Reusable
from apc.bayes.description import Description
from apc.bayes.likelihood import Observations, observe
from apc.bayes.model import predictor
from apc.bayes.posterior import Posterior
from apc.bayes.sampling import Settings
from apc.bayes.shapes import Shape, in_words
from apc.core.fit import Fit
from apc.core.outside import OutsideFit
from apc.tables.lexis import LexisTable


def sample(
    table: LexisTable | Fit | OutsideFit,
    *,
    age: Shape | None = None,
    period: Shape | None = None,
    cohort: Shape | None = None,
    dispersion: float | None = None,
    errors: str | None = None,
    extend: Callable[[pm.Model], object] | None = None,
    seed: int | None = None,
    chains: int = 4,
    draws: int | None = None,
    tune: int | None = None,
    quiet: bool | None = None,
) -> Posterior:
    """Sample the identified part of the linearised Bayesian model (Fosse's 8.31–8.37).

    The model is `predictor` with a likelihood that suits the table. The intercept, θ₁ and θ₂ have
    diffuse priors. By default the noise is fixed at what `apc.fit` finds, and only
    ``errors="classical"`` samples Fosse's σ. A count with dispersion φ has the log likelihood
    −deviance / 2φ − log(φ) / 2, the Bayesian counterpart of quasi-likelihood. A suppressed count
    has the total probability of the values that it could have.

    Parameters
    ----------
    table
        A table with at most 450 ages, periods and cohorts together, or its `Fit`, which keeps its
        errors unless you name others. A result of `apc.from_regression` will do too.
    age, period, cohort
        A `Shape`: the prior on that dimension's nonlinear part.
    dispersion, errors
        As in `apc.fit`. By default the noise is what that fit finds, so that under wide priors the
        two have the same intervals. ``errors="classical"`` is Fosse's model, which samples one σ
        for all cells, and ``dispersion=1`` is the plain Poisson or binomial.
    extend
        A function called with the open PyMC model, to add variables or potentials. It can use
        ``model["theta1"]``, ``model["age_polynomial"]`` and the other names in `Posterior.idata`.
        An extended model is compiled each time, which takes some seconds.
    chains, draws, tune
        By default 1,000 draws a chain, and up to two longer, more careful runs if the checks
        fail. If you give `draws` or `tune`, there is one run.
    quiet
        Hide the progress bar and any notice of compiling; by default, only if the environment
        variable ``APC_QUIET`` is set.

    Returns
    -------
    Posterior

    Raises
    ------
    ConvergenceError
        If any R-hat is above 1.01, any effective sample size below 400, or any draw divergent.

    Examples
    --------
    >>> from scipy import stats
    >>> post = apc.bayes.sample(apc.datasets.party_strength(), seed=1)
    >>> effects = post.with_slope_priors(age=stats.norm(0.005, 0.001), seed=1).effects()
    >>> round(float(effects.slopes["cohort"]), 3)
    -0.005
    """
    observed = observe(table, dispersion, errors)
    given = {"age": age, "period": period, "cohort": cohort}
    shapes = {dimension: Shape() if shape is None else shape for dimension, shape in given.items()}
    priors = " ".join(in_words(observed.fit, d, shape) for d, shape in shapes.items())
    # The result keeps the recipe, so that it can build the model again with priors on the slopes.
    build_model = partial(_model, observed, shapes, extend)
    description = Description.of(observed, priors, build_model, changed=extend is not None)
    return Posterior._sample(description, Settings(chains, draws, tune, quiet), seed)


def _model(
    observed: Observations, shapes: Mapping[str, Any], extend: Any, slopes: Mapping[str, Any]
) -> pm.Model:
    """The PyMC model: priors on the coefficients, their predictor η, and a likelihood given η."""
    kind = pm.Model if extend else Reusable  # an extension may hold anything, so is not reused
    with kind(model=None) as model:  # model=None keeps it out of any model that the user has open
        eta = predictor(observed.fit, **shapes, slopes=slopes, rows=observed.to_eta)
        observed.add_likelihood(eta)
        if extend:
            extend(model)
    return model
