"""Yang and Land's hierarchical model: a regression on age, with random periods and cohorts."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from apc.core.averaging import averaged, refit
from apc.core.effects import Effects
from apc.core.fit import Fit, fit
from apc.core.layout import embed, intercept, polynomials
from apc.core.scales import climb
from apc.core.terms import Term, Terms
from apc.tables.lexis import LexisTable
from apc.threads import one_thread

RANDOM = ("period", "cohort")
# Either dimension can take the trend, so the search starts from every mix of small and large
# effects, given here as log multiples of their typical size.
STARTS = np.array(list(product((-2.0, 2.0), repeat=len(RANDOM))))
ROUGHLY = 0.01  # in the log evidence: near enough to a peak to start averaging from


@dataclass(frozen=True, eq=False, repr=False)
class HierarchicalEffects(Effects):
    """`Effects` from `apc.hierarchical`.

    Attributes
    ----------
    variances : Series
        The estimated variances of the period and the cohort effects.
    dispersion : float
        The residual variance, which includes whatever the age polynomial misses.
    method : str
        How the estimates and intervals were found.

    Examples
    --------
    >>> (apc.hierarchical(apc.datasets.party_strength()).variances ** 0.5).round(3).to_dict()
    {'period': 0.075, 'cohort': 0.031}
    """

    variances: pd.Series
    dispersion: float
    method: str


@one_thread()
def hierarchical(
    table: LexisTable | Fit, degree: int = 2, *, errors: str | None = None
) -> HierarchicalEffects:
    """The hierarchical APC model: period and cohort effects are independent normal draws.

    A cell is μ + polynomial(age) + u(period) + v(cohort) + noise, where u and v are normal about
    zero, each with a variance of its own (Yang and Land 2006).

    The estimates are those of restricted maximum likelihood (REML), exactly so for a Gaussian
    table, and otherwise through the normal approximation of `apc.fit`. The intervals are ours:
    they use that fit's errors, and average over the two variances under flat priors on
    their square roots. Like all intervals of `Effects`, they take the assumption as true.

    Parameters
    ----------
    degree
        The degree of the polynomial in age. One less than the number of age groups leaves it free.
    errors
        As in `apc.fit`. They decide the intervals, and not the estimates.

    Returns
    -------
    HierarchicalEffects
        The effects, with the variances of the periods and the cohorts.

    Examples
    --------
    >>> effects = apc.hierarchical(apc.datasets.party_strength())
    >>> effects.slopes.round(3).abs().to_dict()
    {'age': 0.01, 'period': 0.005, 'cohort': 0.0}
    """
    fitted = fit(table, errors=errors)
    fitted.require_unsmoothed("The hierarchical model")
    table, classical = fitted.table, fitted.classical
    if degree not in range(1, len(table.ages)):
        raise ValueError(
            f"With {len(table.ages)} age groups, degree must be a whole number from 1 to "
            f"{len(table.ages) - 1}, not {degree!r}."
        )
    typical = np.std(fitted.fitted) / 10 + np.median(fitted.stacked.se)
    curves = {d: embed(table, d, polynomials(table.levels(d))[:, 1:]) for d in ("age", *RANDOM)}
    fixed = Term("fixed", np.column_stack([intercept(table), curves["age"][:, : int(degree)]]))
    terms = Terms([fixed, *(Term(d, curves[d], typical, np.inf) for d in RANDOM)])

    # The noise is learnt again, with what the terms miss. A fit's own residuals, whitened, add one
    # to the sum of squares for each of their df.
    spare = len(fitted.estimate.mean) - table.sawteeth - fixed.size
    for_estimates, for_errors = (
        refit(each, terms, np.nan_to_num(each.estimate.df, posinf=0), each.estimate.df + spare)
        for each in (classical, fitted)
    )
    best = max((climb(for_estimates.at(start)) for start in STARTS), key=lambda m: m.log_evidence)
    peaks = [climb(for_errors.at(start), ROUGHLY).log_scales for start in STARTS]
    assumption = (
        f"The age effect is a polynomial of degree {degree}, and the period and cohort effects are "
        "independent draws with no trend."
    )
    return HierarchicalEffects(
        table,
        averaged(best.coefficients, for_errors, peaks, fitted.estimate.df),
        assumption,
        "hierarchical",
        pd.Series(best.scales, name="variance") ** 2,
        float(classical.dispersion * best.dispersion),
        "The hierarchical model was fitted by REML, and its intervals average over its two "
        f"variances. {fitted.errors}",
        notes=fitted.notes,
    )
