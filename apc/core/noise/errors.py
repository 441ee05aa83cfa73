"""From a table's noise to the errors of its coefficients.

The ordinary estimates are a weighted sum Mz of the cells' working values z. With X the design and
W each cell's information,

    M = (X'WX)⁻¹ X'W.

If z has covariance S, theirs is M S M'. Classical errors take S = φW⁻¹, which gives φ(X'WX)⁻¹. The
default errors take S from the model in `mixed`, and add any shifts of whole surveys.

Each property below is one piece of that sum, computed when first needed. Start at `covariance`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from apc.core.estimate import Estimate
from apc.core.layout import Block
from apc.core.noise.design import design_of
from apc.core.noise.misfit import Influence, Misfit
from apc.core.noise.mixed import MixedModel
from apc.core.noise.reml import satterthwaite
from apc.core.noise.sampling import Sampling, SurveySampling
from apc.core.noise.shifts import Shifts, Surveys
from apc.core.noise.summary import Noise
from apc.core.regression import Solution, gram
from apc.core.scales import scale_errors


@dataclass(frozen=True, eq=False)
class Errors:
    """A solution's errors. Classical ones have only sampling noise, with the given dispersion."""

    solution: Solution
    dispersion: float  # the classical φ
    df: float  # its degrees of freedom
    robust: bool  # the default errors, and not the classical ones

    def __str__(self) -> str:
        if self.robust:
            return self.noise.describe(self.solution.table)
        if self.solution.table.survey:
            return "The errors allow for the survey design."
        return f"Classical errors, with dispersion {self.dispersion:.4g}."

    @cached_property
    def estimate(self) -> Estimate:
        """The coefficients, with their covariance. Intervals take the lesser df of θ₁ and θ₂."""
        thetas = np.eye(len(self.covariance))[Block.theta]
        df = min(self.degrees_of_freedom(theta[None]) for theta in thetas)
        return Estimate.from_covariance(self.solution.mode.coefficients, self.covariance, df)

    @cached_property
    def covariance(self) -> np.ndarray:
        """M S M', as M V M' for the known noise plus M (S − V) M' for the five variances.

        For rates without counts V is only a small floor. Their sampling noise is s₀K₀, which is
        found with the misfit.
        """
        if not self.robust:
            return self.sampling_covariance
        misfit = self.misfit.covariance(self.influence, self.mixed.D)
        return self.sampling_covariance + misfit + self.by_shifts(self.shifts)

    def degrees_of_freedom(self, weights: np.ndarray) -> float:
        """Those of the estimated covariance of ``weights @ coefficients``.

        That is a function of the estimated s, so its own variance follows by the delta method.
        """
        if not self.robust:
            return self.sampling.df

        def uncertainty(combinations: np.ndarray) -> float:
            rows = combinations @ weights
            gradient = self.misfit.gradient(self.influence.of(rows), self.mixed.D)
            by_shifts = self.shift_error(self.shifts, rows)
            return self.misfit.variances.uncertainty(gradient) + by_shifts**2

        df = satterthwaite(weights @ self.covariance @ weights.T, uncertainty)
        return min(df, self.sampling.df)

    @cached_property
    def influence(self) -> Influence:
        """M, as M' = W X (X'WX)⁻¹."""
        solution, U = self.solution, self.mixed.design
        W = solution.outside_empty_groups * solution.by_cell.information
        rows = sparse.diags_array(W, format="csr") @ solution.cell_rows
        return Influence(rows, self.by_score, U.totals(rows)[U.Z] @ self.by_score)

    @cached_property
    def by_score(self) -> np.ndarray:
        """basis @ (X'WX)⁻¹, where X = rows @ basis. So M' is W @ rows times this."""
        return self.solution.model.basis @ self.solution.inverse_information

    @cached_property
    def sampling(self) -> Sampling:
        """The noise that is known before any misfit is measured: V = φ/W, with φ as below."""
        table, phi = self.solution.table, self.dispersion
        if self.robust and table.outcome.discrete:
            phi = 1.0  # any excess is the mixed model's s₀
        elif self.robust and not table.outcome.sized:
            # Rates without counts do not say what their sampling noise is, so the mixed model
            # finds nearly all of it. This small share only keeps any cell from seeming exact.
            phi = self.dispersion / self.df
        if table.survey or (table.respondents and self.robust):
            return SurveySampling.of(self.solution, phi, self.robust)
        return Sampling(self.solution, phi, self.df)

    @cached_property
    def sampling_covariance(self) -> np.ndarray:
        """M V M' = A var(X'Wz) A, with A = (X'WX)⁻¹. If V = φ/W, that is φA.

        A prior adds its precision to the middle term, and a learnt scale adds its own uncertainty.
        """
        mode, A = self.solution.mode, self.solution.inverse_information
        middle = self.sampling.score_covariance() + np.diag(mode.dispersion / mode.sd**2)
        return A @ middle @ A + scale_errors(mode)

    @cached_property
    def mixed(self) -> MixedModel:
        """The mixed model of the cells, before its variances are found."""
        solution, mode = self.solution, self.solution.mode
        effects = slice(solution.effects_size)  # any covariates are held at their estimates
        score, information = solution.by_cell
        U = design_of(solution.table, solution.model.terms)
        return MixedModel(
            U,
            coefficients=mode.coefficients[effects],
            prior_precision=mode.sd[effects] ** -2 / mode.dispersion,
            residual=score / information,
            known=self.sampling.cell_variances(),
            D=U.diagonals(K0=self.sampling.inverse_sizes()),
        )

    @cached_property
    def misfit(self) -> Misfit:
        """Its variances s, by REML."""
        return Misfit.of([self.mixed])

    @cached_property
    def noise(self) -> Noise:
        """All the variances, as a user sees them."""
        known = Noise.classical(self.solution.table, self.sampling.dispersion)
        if not self.robust:
            return known
        excess, cell, tilt, speed, surface = self.misfit.s.tolist()
        dispersion, cell = known.dispersion + excess, known.cell + cell
        periods = np.unique(self.solution.table.starts("period"))
        exceptional = tuple(periods[self.misfit.exceptional].tolist())
        return Noise(dispersion, cell, tilt, speed, surface, self.shifts.variance, exceptional)

    def unmodelled(self, shifts: Shifts) -> np.ndarray:
        """The coefficients' covariance that the mixed model of the cells does not know of: that of
        a survey's design and shifts, and of a spline's learnt scale."""
        M, mode, A = self.influence, self.solution.mode, self.solution.inverse_information
        by_prior = A * (mode.dispersion / mode.sd**2) @ A
        modelled = gram(M.rows, self.mixed.known, M.basis) + by_prior
        return self.sampling_covariance - modelled + self.by_shifts(shifts)

    def padded(self, weights: np.ndarray) -> np.ndarray:
        """Rows of weights on the coefficients of the effects, with zeros for any covariates'."""
        return np.hstack([weights, np.zeros((len(weights), len(self.solution.table.covariates)))])

    # The shifts of whole surveys. A table without respondents has none.

    @cached_property
    def surveys(self) -> Surveys | None:
        return Surveys.of(self.sampling) if isinstance(self.sampling, SurveySampling) else None

    @cached_property
    def shifts(self) -> Shifts:
        if not (surveys := self.surveys):
            return Shifts()
        V = surveys.design.variance(surveys.totals, np.eye(len(surveys.means)))
        return Shifts.of(surveys.dates, [(surveys.means, V)])

    def by_shifts(self, shifts: Shifts) -> np.ndarray:
        """The covariance that these shifts give the coefficients."""
        return shifts.variance * self._moves.T @ self._moves

    def shift_error(self, shifts: Shifts, weights: np.ndarray) -> float:
        """The standard error of what they add to the total variance of some weighted sums."""
        return shifts.uncertainty**0.5 * ((self._moves @ weights.T) ** 2).sum()

    @cached_property
    def _moves(self) -> np.ndarray:
        """How a unit shift moves the coefficients, in a row for each survey."""
        return self.surveys.scores @ self.by_score if self.surveys else self.by_score[:0]
