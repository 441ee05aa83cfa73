"""The mixed model of a table's working values z, and its restricted likelihood.

    z = Xβ + Z₂u₂ + Z₃u₃ + Z₄u₄ + e,    S = var(z) = V + s₀K₀ + s₁K₁ + s₂K₂ + s₃K₃ + s₄K₄

V is the known sampling variance, and the five variances s are to be found. K₀ and K₁ are diagonal.
K₀ is one over each cell's size, so that for counts 1 + s₀ is the dispersion φ. K₁ = I is for each
cell's own misfit. With V they make R = var(e). The others are Kₖ = ZₖZₖ', for the tilt, speed and
surface of `design`, whose coefficients uₖ are independent with variance sₖ. In a large table the
surface's short waves join R, so in general Kₖ = diag(Dₖ) + ZₖZₖ'.

Restricted maximum likelihood (REML) maximises the likelihood of the residuals. On a first reading,
take `likelihood` as giving that and its derivatives in s, and skip the rest. All that it needs is
in P = S⁻¹ − S⁻¹X(X'S⁻¹X)⁻¹X'S⁻¹, which has a row for every cell, so is not formed. With U = [X Z],

    P = R⁻¹ − R⁻¹U H U'R⁻¹,    H = (U'R⁻¹U + Λ)⁻¹,

where the diagonal Λ is each coefficient's prior precision: 1/sₖ for the uₖ, and as a rule 0 for β.
So Pz is the weighted residual of a ridge regression of z on U (Henderson 1975).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from apc.core.noise.design import Design
from apc.core.noise.reml import LogLikelihood

# The equations divide by R, and would lose their digits if it were next to nothing. So V is at
# least this share of the residuals' variance, and at least the square of a rounding error.
LEAST_SHARE, ROUNDING = 1e-5, 1e-14
ABSORBED = 1e-9  # a part that leaves less than this share of itself in the residuals is not seen


@dataclass(frozen=True, eq=False)
class MixedModel:
    """The working values z = X @ `coefficients` + `residual`, and what is known of their noise."""

    design: Design
    coefficients: np.ndarray  # the ordinary estimates of β
    prior_precision: np.ndarray  # of β about zero: none, but for splines and empty groups
    residual: np.ndarray
    known: np.ndarray  # each cell's sampling variance, which is infinite if it has no data
    D: np.ndarray  # row k is the diagonal part of Kₖ: see `Design.diagonals`

    @cached_property
    def V(self) -> np.ndarray:
        """The `known` variances, kept clear of zero."""
        # The median passes over cells with so few events that their residuals are huge.
        least = LEAST_SHARE * np.median(self.residual[np.isfinite(self.known)] ** 2)
        return self.known.clip(max(least, ROUNDING**2))

    def likelihood(self, s: np.ndarray) -> LogLikelihood:
        """The restricted log likelihood −(log|S| + log|X'S⁻¹X| + z'Pz) / 2, and its derivatives.

            scoreₖ = (z'P Kₖ Pz − tr PKₖ) / 2

        The information tr(PKₖPKₗ) / 2 would need all of P. In its place is the average information
        z'P KₖPKₗ Pz / 2 (Gilmour, Thompson and Cullis 1995). That grows with the residuals, so each
        row and column is rescaled by the root of tr PKₖ / z'P Kₖ Pz, which is 1 at a peak.
        """
        U, ridge = self.design, Henderson(self, s, s @ self.design.members)
        w, Pz = ridge.w, ridge.Pz
        # Each Kₖ is diag(Dₖ) + ZₖZₖ', which gives the two terms of each line.
        u = np.hstack([np.zeros((len(s), U.X.stop)), U.members * ridge.ZPz])
        KPz = (self.D * Pz).T + U.times(u.T)
        trace_PK = self.D @ ridge.P_diagonal + U.members @ ridge.ZPZ_diagonal
        trace_wK = self.D @ w + U.members @ ridge.G.diagonal()[U.Z]
        zPKPz = Pz @ KPz

        # A part that X absorbs whole, as with too few periods, gets no information and stays at 0.
        seen = (trace_PK > ABSORBED * trace_wK) & (zPKPz > 0)
        scale = np.sqrt(np.divide(trace_PK, zPKPz, out=np.zeros(len(s)), where=seen))
        information = ridge.products(KPz * scale) / 2
        return LogLikelihood(ridge.log_likelihood, (zPKPz - trace_PK) / 2, information)


class Henderson:
    """The ridge regression of z on U, with R from s, and a prior variance for each column of Z.

    It goes on from the ordinary coefficients b₀, whose residuals are r:

        b = b₀ + H (U'R⁻¹r − Λb₀),    e = z − Ub,    Pz = R⁻¹e,    z'Pz = e'R⁻¹e + b'Λb.

    A column with no variance has u = 0. Only the others are `kept`, and H is zero outside them.
    """

    def __init__(self, model: MixedModel, s: np.ndarray, u_variance: np.ndarray) -> None:
        U = self.design = model.design
        self.w = 1 / (model.V + s @ model.D)  # the diagonal of R⁻¹
        self.G = U.gram(self.w)  # U'R⁻¹U
        random = u_variance > 0
        self.kept = np.concatenate([np.ones(U.X.stop, bool), random])
        of_u = np.divide(1, u_variance, out=np.zeros(len(random)), where=random)
        self.precision = np.concatenate([model.prior_precision, of_u])  # the diagonal of Λ
        b0 = np.concatenate([model.coefficients, np.zeros(len(random))])

        equations = self.G[self.kept][:, self.kept] + np.diag(self.precision[self.kept])
        root = linalg.cholesky(equations, check_finite=False)
        upper = linalg.lapack.dpotri(root)[0]  # the upper triangle of the inverse
        self.H = np.zeros_like(self.G)
        self.H[np.ix_(self.kept, self.kept)] = upper + np.triu(upper, 1).T

        change = self.H @ (U.totals(self.w * model.residual) - self.precision * b0)
        e = model.residual - U.times(change)
        self.b, self.Pz = b0 + change, self.w * e
        self.ZPz = U.totals(self.Pz)[U.Z]
        # log|S| + log|X'S⁻¹X| is log|H⁻¹| + log|R| + the logs of the u's variances.
        log_determinants = 2 * np.log(root.diagonal()).sum() - np.log(self.w[self.w > 0]).sum()
        log_determinants += np.log(u_variance[random]).sum()
        self.log_likelihood = -(log_determinants + self.w @ e**2 + self.precision @ self.b**2) / 2

    @property
    def P_diagonal(self) -> np.ndarray:
        """The variance of Pz: the diagonal of P = R⁻¹ − R⁻¹U H U'R⁻¹."""
        return self.w - self.w**2 * self.design.variances(self.H)

    @property
    def ZPZ_diagonal(self) -> np.ndarray:
        """The variance of Z'Pz. U'PU is G − GHG, which in the kept columns is Λ − ΛHΛ."""
        diagonal = self.precision - self.precision**2 * self.H.diagonal()
        G = self.G[~self.kept]
        diagonal[~self.kept] = self.G.diagonal()[~self.kept] - np.vecdot(G @ self.H, G)
        return diagonal[self.design.Z]

    def products(self, Y: np.ndarray) -> np.ndarray:
        """Y'PY: the sums of squares and products that the same regression leaves of Y's columns."""
        b = self.H @ self.design.totals(self.w[:, None] * Y)
        e = Y - self.design.times(b)
        return e.T * self.w @ e + b.T * self.precision @ b
