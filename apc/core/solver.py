"""Least squares with normal priors: the one solver, for every list of terms.

With a normal likelihood and normal priors, the most probable coefficients, the *mode*, solve
(information + prior precision) b = score. A likelihood that is not normal is replaced by its
quadratic near the mode, which is Laplace's approximation. The ordinary fit has no priors, and for
it `Equations.solve` solves the normal equations.

A *scale* multiplies the standard deviations of a term's prior. `scales` learns any from the data.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from apc.core.terms import Terms

EXACT = 1e-24  # a residual variance below this is rounding error


@dataclass(frozen=True, eq=False)
class Equations:
    """A log likelihood as a quadratic: its curvature, slope and deviance at some `centre`.

    Attributes
    ----------
    df
        If finite, the dispersion is learnt too, on these degrees of freedom, and scales the priors.
    least_dispersion
        What a learnt dispersion cannot fall below, such as 1 for counts.
    maximised
        How many coefficients, from the last, the evidence sets at their best. It integrates over
        the others, so with none it is the restricted likelihood of REML.
    """

    information: np.ndarray
    score: np.ndarray
    centre: np.ndarray
    deviance: float
    df: float = np.inf
    least_dispersion: float = EXACT
    maximised: int = 0

    def solve(self, terms: Terms, log_scales: np.ndarray | None = None) -> "Mode":
        """The mode at these scales, or at the typical ones.

        With the prior standard deviations σ, it is b = centre + C⁻¹(score − centre/σ²), where
        C = information + diag(σ⁻²). With no priors σ is infinite, and that is least squares.
        It minimises Q = deviance(b) + Σ b²/σ².
        """
        members, _ = terms.learnt  # the ordinary fit has none, and its `sd` is infinite
        log_scales = np.zeros(len(members)) if log_scales is None else log_scales
        sd = terms.sd * np.exp(log_scales @ members)
        root = np.linalg.cholesky(self.information + np.diag(sd**-2))
        # This is `linalg.cho_solve`, whose checks take longer than a small model's arithmetic.
        step = linalg.lapack.dpotrs(root.T, self.score - self.centre / sd**2)[0]
        b = self.centre + step
        Q = self.deviance + step @ (self.information @ step - 2 * self.score)
        return Mode(self, terms, log_scales, sd, b, root, Q + ((b / sd) ** 2).sum())


@dataclass(frozen=True, eq=False)
class Mode:
    """The most probable coefficients at given scales."""

    equations: Equations
    terms: Terms
    log_scales: np.ndarray  # of each learnt scale, relative to the typical `sd`
    sd: np.ndarray  # σ: of each coefficient's prior, over the root of the dispersion
    coefficients: np.ndarray  # b
    root: np.ndarray  # the lower Cholesky factor of the posterior precision C
    Q: float

    def at(self, log_scales: np.ndarray) -> "Mode":
        """The mode at other scales."""
        return self.equations.solve(self.terms, log_scales)

    @property
    def dispersion(self) -> float:
        """φ: the likelihood's variance, as a multiple of the one that it was given with.

        It is 1 in the ordinary fit, whose residual variance is `Solution.dispersion`.
        """
        df = self.equations.df
        return 1.0 if np.isinf(df) else max(self.Q / df, self.equations.least_dispersion)

    @cached_property
    def factor(self) -> np.ndarray:
        """The posterior covariance is this upper triangle times its transpose."""
        return self.dispersion**0.5 * linalg.lapack.dtrtri(self.root, lower=True)[0].T

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.factor @ self.factor.T

    @property
    def effective_parameters(self) -> np.ndarray:
        """The data's share in each coefficient: 1 − posterior / prior variance, or 1 if free."""
        return 1 - np.diag(self.covariance) / self.dispersion / self.sd**2

    @property
    def scales(self) -> dict[str, float]:
        """Each learnt term's prior standard deviation."""
        learnt = [term for term in self.terms if term.scale_spread]
        multiples = np.exp(self.log_scales) * self.dispersion**0.5
        return {t.name: float(t.sd * m) for t, m in zip(learnt, multiples, strict=False)}

    @cached_property
    def log_evidence(self) -> float:
        """The log likelihood with b integrated out, plus the scales' log prior. Up to a constant,
        the first is::

            −(Q/φ + df log φ + log|C| + Σ log σ²) / 2    (MacKay 1992).
        """
        data, phi, (_, precision) = self.equations, self.dispersion, self.terms.learnt
        lack_of_fit = self.Q if np.isinf(data.df) else self.Q / phi + data.df * np.log(phi)
        # Occam's factor, the last two terms: how much narrower the posterior is than the prior.
        pivots = self.root.diagonal()[: len(self.sd) - data.maximised]
        narrowing = np.log(pivots).sum() + np.log(self.sd[np.isfinite(self.sd)]).sum()
        return -lack_of_fit / 2 - narrowing - precision @ self.log_scales**2 / 2
