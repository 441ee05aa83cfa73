"""Nakamura's Bayesian cohort model, with its variances chosen by ABIC."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from apc.core.averaging import averaged, refit
from apc.core.effects import Effects
from apc.core.fit import Fit, fit
from apc.core.layout import embed, intercept, walk_basis
from apc.core.likelihood import empirical_predictor, minus_two_log_likelihood, observations
from apc.core.scales import climb
from apc.core.terms import Term, Terms
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable
from apc.threads import one_thread

# The trend can go to any dimension, which gives ABIC several local minima. So the search starts
# from every mix of small and large steps, given here as log multiples of a typical step.
STARTS = np.array(list(product((-2.0, 1.0), repeat=len(DIMENSIONS))))
ROUGHLY = 1e-6  # in the log evidence: enough to rank the peaks, of which only the best is polished
RIVAL = 6  # a peak whose log evidence is further than this below the best has no weight
LEAST = -4  # nor, under a flat prior, has one at a scale of zero: look from this log scale instead
NONE = 0.001  # effective parameters that leave a dimension no effect


@dataclass(frozen=True, eq=False, repr=False)
class NakamuraEffects(Effects):
    """`Effects` from `apc.nakamura`.

    Attributes
    ----------
    variances : Series
        The variance of the steps between adjacent groups, by dimension.
    dispersion : float
        The residual variance; for counts and weighted surveys, that of `apc.fit`.
    abic : float
        The minimised criterion.
    method : str
        How the intervals were found.

    Examples
    --------
    >>> apc.nakamura(apc.datasets.breast_cancer()).variances.idxmax()
    'age'
    """

    variances: pd.Series
    dispersion: float
    abic: float
    method: str


@one_thread()
def nakamura(
    table: LexisTable | Fit, dispersion: float | None = None, *, errors: str | None = None
) -> NakamuraEffects:
    """Nakamura's estimator (Fosse's equations 8.38–8.40): adjacent effects differ little.

    The steps of each dimension are normal with mean zero and variance τ². Those three variances,
    the intercept μ and the residual variance σ² minimise

        ABIC = −2 log ∫ p(y | μ, effects, σ²) p(effects | τ²) d effects + 2 × their number.

    The result is exact for Gaussian tables. For counts and weighted surveys it uses the normal
    approximation of `apc.fit`, whose `dispersion` and `errors` it takes.

    ABIC's variances are only estimates, and can collapse to zero. So a standard error is the
    root mean squared distance from the estimate, averaged over all the variances that the data
    allow, with a flat prior on their square roots. This correction is ours.

    Returns
    -------
    NakamuraEffects
        The effects, with the three variances and the ABIC.

    Examples
    --------
    >>> effects = apc.nakamura(apc.datasets.breast_cancer())
    >>> bool(effects.slopes["age"] > 0.07)
    True
    """
    fitted = fit(table, dispersion, errors=errors)
    fitted.require_unsmoothed("Nakamura's method")
    table, classical = fitted.table, fitted.classical
    step = float(np.std(empirical_predictor(table))) / 10 or 1.0  # any will do for a flat table
    walks = (Term(d, embed(table, d, walk_basis(table, d)), step, np.inf) for d in DIMENSIONS)
    # As in equation 8.40, the intercept is maximised over, not integrated out. So it comes last.
    terms = Terms([*walks, Term("intercept", intercept(table)[:, None])])

    learns_noise = not (np.isinf(fitted.errors.df) or table.outcome.discrete or table.survey)
    df = observations(table) if learns_noise else np.inf
    mode = refit(classical, terms, classical.deviance / classical.dispersion, df, maximised=1)
    peaks = [climb(mode.at(start), ROUGHLY) for start in STARTS]
    best = climb(max(peaks, key=lambda peak: peak.log_evidence))

    rivals = [p.log_scales.clip(LEAST) for p in peaks if p.log_evidence > best.log_evidence - RIVAL]
    distinct = list({tuple((2 * each).round()): each for each in rivals}.values())
    for_errors = refit(fitted, terms, maximised=1)

    assumption = "Adjacent groups differ as little as possible, with variances chosen by ABIC"
    if flat := [d for d in DIMENSIONS if best.effective_parameters[terms.place(d)].sum() < NONE]:
        assumption += f", which takes the {' and '.join(flat)} effects to be zero"
    if table.outcome.discrete:
        constant = minus_two_log_likelihood(table, 0.0)
    else:
        constant = observations(table) * np.log(2 * np.pi * classical.dispersion)
    return NakamuraEffects(
        table,
        averaged(best.coefficients, for_errors, distinct, fitted.estimate.df),
        f"{assumption}.",
        "Nakamura",
        pd.Series(best.scales, name="variance") ** 2,
        classical.dispersion * best.dispersion,
        float(constant - 2 * best.log_evidence + 2 * (4 + learns_noise)),
        f"The intervals of Nakamura's estimator average over its three variances. {fitted.errors}",
        notes=fitted.notes,
    )
