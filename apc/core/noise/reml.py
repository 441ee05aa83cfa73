"""Variances by restricted maximum likelihood (REML), and the degrees of freedom that they give."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy  # which loads scipy.optimize on first use

from apc.core.estimate import whitening
from apc.errors import ConvergenceError

TOLERANCE = 1e-4  # a step that promises less than this in the log likelihood is the last
MOST_STEPS = 200  # ten are usually enough
# Two parts can look alike in the residuals, as the dispersion and the cells' misfit do when all
# cells are of one size. This share is added to the information's diagonal, so that they share.
RIDGE = 1e-6


class LogLikelihood(NamedTuple):
    """A log likelihood at some variances, with its score and information in them."""

    value: float
    score: np.ndarray
    information: np.ndarray


class Variances(NamedTuple):
    """The most likely variances s."""

    s: np.ndarray
    information: np.ndarray

    @property
    def covariance(self) -> np.ndarray:
        """Of the estimates: the inverse information, with any variance at zero taken as known."""
        found = np.ix_(self.s > 0, self.s > 0)
        covariance = np.zeros_like(self.information)
        covariance[found] = np.linalg.inv(_with_ridge(self.information[found]))
        return covariance

    def uncertainty(self, gradient: np.ndarray) -> float:
        """The variance of ``s @ gradient``, which is gradient' information⁻¹ gradient.

        Each sₖ gets any information that it lacks to have one degree of freedom, which is a
        variance of 2sₖ². Otherwise one just above zero would count for far more than one at zero.
        """
        found = self.s > 0
        lacking = 1 / (2 * self.s[found] ** 2) - 1 / self.covariance.diagonal()[found]
        information = _with_ridge(self.information[found][:, found]) + np.diag(lacking.clip(0))
        return float(gradient[found] @ np.linalg.solve(information, gradient[found]))


def maximise(likelihood: Callable[[np.ndarray], LogLikelihood], count: int) -> Variances:
    """The `count` variances s ≥ 0 with the greatest likelihood, by Fisher scoring from zero.

    With the information C'C, each step goes to the peak of the likelihood's quadratic,

        the t ≥ 0 that minimises ‖C t − (C s + C⁻ᵀ score)‖²,

    and is halved until the likelihood rises (Jennrich and Sampson 1976).
    """
    s = np.zeros(count)
    here = likelihood(s)
    for _ in range(MOST_STEPS):
        step = np.zeros(count)
        if (seen := here.information.diagonal() > 0).any():  # the residuals may not show a part
            C = np.linalg.cholesky(_with_ridge(here.information[seen][:, seen])).T
            target = C @ s[seen] + np.linalg.solve(C.T, here.score[seen])
            unit = C.diagonal()  # the variances can differ in size by many powers of ten
            t = scipy.optimize.nnls(C / unit, target)[0] / unit
            step[seen] = t - s[seen]
        while here.score @ step > TOLERANCE and (there := likelihood(s + step)).value <= here.value:
            step /= 2
        if here.score @ step <= TOLERANCE:
            return Variances(s + step, here.information)
        s, here = s + step, there
    raise ConvergenceError(
        'The variances of the default errors did not converge. errors="classical" needs none.'
    )


def satterthwaite(covariance: np.ndarray, uncertainty: Callable[[np.ndarray], float]) -> float:
    """The degrees of freedom 2v² / var(v) of an estimated variance v (Satterthwaite 1946).

    For several quantities, v is the total variance of their standardised, independent
    combinations. `uncertainty` gives var(v) from the weights of those combinations.
    """
    combinations = whitening(covariance)
    variance = uncertainty(combinations)
    return max(1.0, 2 * len(combinations) ** 2 / variance) if variance > 0 else np.inf


def _with_ridge(information: np.ndarray) -> np.ndarray:
    return information + RIDGE * np.diag(information.diagonal())
