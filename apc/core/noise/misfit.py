"""The mixed model once it is fitted: what it adds to the errors, and what it predicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from apc.core.noise.design import EXCESS, SPEED, SURFACE, TILT
from apc.core.noise.mixed import ABSORBED, Henderson, MixedModel
from apc.core.noise.reml import LogLikelihood, Variances, maximise
from apc.core.regression import gram

LEVEL = 0.05  # of the tests behind a fit's notes, and behind a smooth curve's bias


class Influence(NamedTuple):
    """How the cells move some estimates Mz, where M' is ``rows @ basis``."""

    rows: sparse.csr_array
    basis: np.ndarray
    ZM: np.ndarray  # Z'M': how the misfit that cells share moves them

    def of(self, weights: np.ndarray) -> "Influence":
        """That of ``weights @ estimates``."""
        return Influence(self.rows, self.basis @ weights.T, self.ZM @ weights.T)

    def covariance(self, d: np.ndarray, u_variance: np.ndarray) -> np.ndarray:
        """M (diag(d) + Z diag(u_variance) Z') M'."""
        return gram(self.rows, d, self.basis) + self.ZM.T * u_variance @ self.ZM


class Prediction(NamedTuple):
    """Weighted sums of the true cells, as the model predicts them."""

    mean: np.ndarray
    covariance: np.ndarray  # of their errors
    with_fit: np.ndarray  # the covariance of those with the errors of the ordinary estimates


@dataclass(frozen=True, eq=False)
class Misfit:
    """The five variances s, as found in the residuals of one or more models with one design."""

    members: np.ndarray  # as in `Design`
    variances: Variances
    # For each period, the squared tilt in its residuals over the variance that the model expects
    # of it: (Z'Pz)² / Z'PZ. It is about 1 in an ordinary period.
    tilt_ratios: np.ndarray

    @classmethod
    def of(cls, models: Sequence[MixedModel]) -> "Misfit":
        """Find s by REML, and then how far each period's tilt stands out.

        A fit has one model. A comparison has one for each difference between populations.
        """

        def pooled(s: np.ndarray) -> LogLikelihood:
            values, scores, informations = zip(*(m.likelihood(s) for m in models), strict=True)
            return LogLikelihood(sum(values), np.sum(scores, axis=0), np.sum(informations, axis=0))

        members = models[0].design.members
        found, tilts = maximise(pooled, len(members)), members[TILT]
        ratios = np.zeros(tilts.sum())
        if found.s[TILT]:
            solved = [Henderson(model, found.s, found.s @ members) for model in models]
            observed = np.sum([each.ZPz[tilts] ** 2 for each in solved], axis=0)
            expected = np.sum([each.ZPZ_diagonal[tilts] for each in solved], axis=0)
            np.divide(observed, expected, out=ratios, where=expected > ABSORBED * expected.max())
        return cls(members, found, ratios)

    @property
    def s(self) -> np.ndarray:
        return self.variances.s

    @cached_property
    def multiples(self) -> np.ndarray:
        """Row k says how many times sₖ goes into the variance of each column of Z.

        That is 1 in the columns of Zₖ, but each period's tilt gets its `tilt_ratios` entry if that
        is more. The rule is ours.
        """
        multiples = self.members.astype(float)
        multiples[TILT, self.members[TILT]] = self.tilt_ratios.clip(1)
        return multiples

    @property
    def u_variance(self) -> np.ndarray:
        """The variance of the coefficient on each column of Z."""
        return self.s @ self.multiples

    def covariance(self, M: Influence, D: np.ndarray) -> np.ndarray:
        """M (S − V) M': what the five variances add to the covariance of the estimates Mz."""
        return M.covariance(self.s @ D, self.u_variance)

    def gradient(self, M: Influence, D: np.ndarray) -> np.ndarray:
        """The derivative in each sₖ of the estimates' total variance, which is tr M Kₖ M'."""
        Mt = M.rows @ M.basis
        return D @ np.vecdot(Mt, Mt) + self.multiples @ np.vecdot(M.ZM, M.ZM)

    @property
    def exceptional(self) -> np.ndarray:
        """Which periods' tilts are outliers, by Lund's (1975) test for a regression: such a
        ratio over its m degrees of freedom is Beta(1/2, (m − 1)/2)."""
        periods = len(self.tilt_ratios)
        m = periods - 2  # a steady tilt is an age effect, and a growing one a cohort effect
        limit = m * special.betainccinv(1 / 2, (m - 1) / 2, LEVEL / periods) if m > 1 else np.inf
        return self.tilt_ratios > limit

    @property
    def is_smooth(self) -> bool:
        """Whether a one-sided Wald test finds a speed or a surface."""
        smooth = [k for k in (SPEED, SURFACE) if self.s[k] > 0]
        s, covariance = self.s[smooth], self.variances.covariance[smooth][:, smooth]
        return bool(s @ np.linalg.solve(covariance, s) > special.ndtri(LEVEL) ** 2)

    def bias(self, model: MixedModel, c: np.ndarray) -> float:
        """How far a smooth curve misses the group whose cells c picks out.

        A spline's intervals hold on average along it (Nychka 1988), and not where it rounds off a
        step. The miss shows in the group's mean residual d, whose variance is v. This is the root
        of d² − z²v if d is significant, and otherwise zero.
        """
        precision = c / (model.V + self.s @ model.D)
        weights = precision / precision.sum()
        d, v = weights @ model.residual, weights @ c / precision.sum()
        return float(np.sqrt(max(d**2 - special.ndtri(LEVEL / 2) ** 2 * v, 0)))

    def predict(self, model: MixedModel, c: np.ndarray, sized: bool) -> Prediction:
        """The best linear unbiased prediction Lz of c @ true cells, misfit included.

        A true cell is Xβ + Zu, and all of e but its sampling noise V. That is the share
        γ = 1 − V/R of e (Fay and Herriot 1979). With T = c(1 − γ)U, the errors have covariance

            T H T' + c γV c'.

        If the cells are not `sized`, V is unknown. All of e is then taken for noise, and γ = 0.

        The excess dispersion E = s₀K₀ is left in the prediction, in case it is real. It is also
        counted as error, in case it is not, which puts L E L' in place of (L − c) E (L − c)'.
        """
        U, solved = model.design, Henderson(model, self.s, self.u_variance)
        real, E = sized * self.s @ model.D, sized * self.s[EXCESS] * model.D[EXCESS]
        gamma = real * solved.w
        T = U.totals((c * (1 - gamma)).T).T
        TH = T @ solved.H
        L = c * gamma + U.times(TH.T).T * solved.w
        covariance = TH @ T.T + c * (real * (1 - gamma)) @ c.T
        covariance += L * E @ L.T - (L - c) * E @ (L - c).T
        mean = c @ (U.times(solved.b) + real * solved.Pz)
        return Prediction(mean, covariance, TH[:, U.X])
