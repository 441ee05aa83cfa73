"""The errors of the differences between several populations' fits.

Misfit that the populations share cancels in the differences between their cells. So the mixed
model is fitted to those differences, with one set of variances for them all, and that is each
population's own noise. The rest of the misfit in their tables is shared. It moves a difference
only as far as two fits weigh the cells differently, by (M₁ − M₂) S (M₁ − M₂)'.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from apc.core.estimate import Estimate, whitening
from apc.core.noise.design import CELL, EXCESS, SURFACE, design_of
from apc.core.noise.errors import Errors
from apc.core.noise.misfit import Influence, Misfit
from apc.core.noise.mixed import MixedModel
from apc.core.noise.sampling import SurveySampling
from apc.core.noise.shifts import Shifts
from apc.core.regression import sums_by
from apc.errors import DataError
from apc.tables.survey import SurveyDesign


@dataclass(frozen=True, eq=False)
class Joint:
    """Some fits' errors, and for each a map from its coefficients to the ones that are compared."""

    fits: Sequence[Errors]
    maps: Sequence[np.ndarray]

    @property
    def robust(self) -> bool:
        return all(fit.robust for fit in self.fits)

    @cached_property
    def surveyed(self) -> bool:
        """Whether they may have sampling units in common."""
        return all(fit.solution.table.survey for fit in self.fits)

    def covariance(self, j: int) -> np.ndarray:
        """What one population adds to the covariance of its difference from another."""
        fit, onto = self.fits[j], self.maps[j]
        if not self.robust:
            return onto @ fit.covariance @ onto.T
        sampling = onto @ (fit.sampling_covariance + fit.by_shifts(self._shifts[j])) @ onto.T
        own = self._misfit.covariance(fit.influence.of(onto), self._D[j])
        return sampling + own + self._shared(j)

    def uncertainty(self, weights: np.ndarray) -> float:
        """The variance of the estimate of what misfit and shifts add to the total variance of these
        weighted sums, over all the populations."""
        gradient, by_shifts = np.zeros(len(self._misfit.s)), 0.0
        for j, fit in enumerate(self.fits):
            own = weights @ self.maps[j]
            gradient += self._misfit.gradient(fit.influence.of(own), self._D[j])
            by_shifts += fit.shift_error(self._shifts[j], own)
        return self._misfit.variances.uncertainty(gradient) + by_shifts**2

    def between_units(self, weights: Sequence[np.ndarray]) -> np.ndarray:
        """For weights on each fit's coefficients, the covariance between different populations
        that comes from sampling the same units."""
        survey, totals = self._united([each.unit_scores for each in self._samples])
        moves = [fit.by_score @ w.T for fit, w in zip(self.fits, weights, strict=True)]
        within = np.kron(np.eye(len(moves)), np.ones((len(weights[0]),) * 2))
        return survey.variance(totals, linalg.block_diag(*moves)) * (1 - within)

    def trends(self, by_cell: np.ndarray, df: float) -> Estimate:
        """As `Fit.trends`, for the second of two populations minus the first."""
        (model,) = self._differences(np.array([[-1, 1]]) / 2**0.5)
        sized = all(fit.solution.table.outcome.sized for fit in self.fits)
        predicted = self._misfit.predict(model, 2**0.5 * by_cell, sized)
        on_effects = by_cell @ self.fits[0].solution.table.indicators
        weights = [fit.padded(on_effects @ fit.solution.stacked_basis) for fit in self.fits]
        covariance, difference = predicted.covariance, np.kron([-1, 1], np.eye(len(by_cell)))
        for fit, w, shifts in zip(self.fits, weights, self._shifts, strict=True):
            covariance = covariance + w @ fit.unmodelled(shifts) @ w.T
        if self.surveyed:
            covariance = covariance + difference @ self.between_units(weights) @ difference.T
        return Estimate.from_covariance(predicted.mean, covariance, df)

    # Each population's own noise.

    @cached_property
    def _contrasts(self) -> np.ndarray:
        """Helmert's, of each population with the larger ones, so a small one blurs no other."""
        sizes = [fit.solution.by_cell.information.sum() for fit in self.fits]
        rank = np.argsort(np.argsort(sizes)[::-1])
        return linalg.helmert(len(sizes))[:, rank]

    @cached_property
    def _misfit(self) -> Misfit:
        return Misfit.of(self._differences(self._contrasts))

    def _differences(self, contrasts: np.ndarray) -> list[MixedModel]:
        """For each contrast, the model of that weighted sum of the populations' working values.

        It is laid out on the first one's cells, of which it uses those that all of them have.
        """
        # The curves and priors are those of a fit with empty groups, or else of the least smooth.
        freest = max(
            self.fits,
            key=lambda fit: (fit.solution.fell_back, fit.solution.effective_parameters.sum()),
        )
        table, prior = self.fits[0].solution.table, freest.mixed.prior_precision
        U, basis = design_of(table, freest.solution.model.terms), freest.solution.stacked_basis

        common = self._aligned([D[CELL] for D in self._D]).prod(axis=0)
        if not common.all():
            information = U.gram(common)[U.X, U.X] + np.diag(prior)
            if len(whitening(information)) < len(prior):
                raise DataError(
                    "The tables have too few cells in common to show what misfit they share. Use "
                    'wider groups, or errors="classical".'
                )
        stacked = np.array([fit.solution.stacked for fit in self.fits])
        own = [
            fit.solution.table.indicators @ fit.solution.stacked + fit.mixed.residual
            for fit in self.fits
        ]
        # Any coefficients near the best will do, as the model goes on from there.
        b = np.linalg.solve(basis.T @ basis, (contrasts @ stacked @ basis).T).T
        residuals = common * (contrasts @ self._aligned(own) - b @ basis.T @ table.indicators.T)
        V = np.where(
            common, contrasts**2 @ self._aligned([f.mixed.known for f in self.fits]), np.inf
        )
        K0 = contrasts**2 @ self._aligned([D[EXCESS] for D in self._D])
        return [
            MixedModel(U, b[k], prior, residuals[k], V[k], U.diagonals(K0[k]))
            for k in range(len(b))
        ]

    @cached_property
    def _D(self) -> list[np.ndarray]:
        """K₀ is the R of each one's own fit, since some may be far noisier than others."""
        models = [(fit.mixed, fit.misfit.s) for fit in self.fits]
        return [model.design.diagonals(K0=model.V + s @ model.D) for model, s in models]

    @cached_property
    def _shifts(self) -> list[Shifts]:
        """Populations in the same surveys share their shifts, and others shift independently."""
        surveys = [fit.surveys for fit in self.fits if fit.surveys]
        if len(surveys) < len(self.fits) or len({tuple(each.years) for each in surveys}) > 1:
            return [fit.shifts for fit in self.fits]
        design, totals = self._united([each.totals for each in surveys])
        means, years = np.concatenate([each.means for each in surveys]), len(surveys[0].years)
        contrasts = [np.kron(weights[:, None], np.eye(years)) for weights in self._contrasts]
        series = [(means @ c, design.variance(totals, c)) for c in contrasts]
        return [Shifts.of(surveys[0].dates, series)] * len(surveys)

    @property
    def _samples(self) -> list[SurveySampling]:
        return [fit.sampling for fit in self.fits if isinstance(fit.sampling, SurveySampling)]

    def _united(self, totals: Sequence[sparse.csr_array]) -> tuple[SurveyDesign, sparse.csr_array]:
        """One design for all the populations, and their totals side by side on its units."""
        survey, places = SurveyDesign.union([each.survey for each in self._samples])
        moves = [sums_by(place, np.ones(len(place)), len(survey.stratum)) for place in places]
        return survey, sparse.hstack([m @ own for m, own in zip(moves, totals, strict=True)], "csr")

    # The misfit that they share.

    def _shared(self, j: int) -> np.ndarray | float:
        """What shared misfit adds to the difference between this fit and a typical one."""
        typical, cell, u_variance = self._shared_variances
        if j == typical:
            return 0.0
        own, other = (self.fits[k].influence.of(self.maps[k]) for k in (j, typical))
        rows = sparse.hstack([self._grids[j] @ own.rows, -self._grids[typical] @ other.rows], "csr")
        M = Influence(rows, np.vstack([own.basis, other.basis]), own.ZM - other.ZM)
        return M.covariance(np.full(rows.shape[0], cell), u_variance)

    @cached_property
    def _shared_variances(self) -> tuple[int, float, np.ndarray]:
        """The fit that weighs the cells most as the others do, and the variances they all share."""
        weights = self._on_grid([fit.solution.by_cell.information for fit in self.fits])
        weights /= weights.sum(axis=1, keepdims=True)
        typical = np.abs(weights - weights.mean(axis=0)).sum(axis=1).argmin()
        s = np.mean([fit.misfit.s for fit in self.fits], axis=0) - self._misfit.s
        cell = s[CELL] + s[SURFACE] * self.fits[0].mixed.design.left_out
        u = np.mean([fit.misfit.u_variance for fit in self.fits], axis=0) - self._misfit.u_variance
        return int(typical), max(float(cell), 0.0), u.clip(0)

    # Each population may lack a few cells.

    @cached_property
    def _grids(self) -> list[sparse.csc_array]:
        """For each, the matrix that puts its cells on the full grid of ages by periods."""
        tables = [fit.solution.table for fit in self.fits]
        ages, periods = len(tables[0].ages), len(tables[0].periods)
        places = [table.positions("age") * periods + table.positions("period") for table in tables]
        return [sums_by(place, np.ones(len(place)), ages * periods) for place in places]

    def _on_grid(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """A row for each population, which is zero where it lacks a cell."""
        return np.array([grid @ each for grid, each in zip(self._grids, values, strict=True)])

    def _aligned(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """The same, on the first one's cells."""
        return self._on_grid(values) @ self._grids[0]
