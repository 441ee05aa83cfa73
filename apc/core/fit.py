"""The classical fit of the identified part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from apc.core.estimate import Estimate
from apc.core.identified import Identified
from apc.core.layout import THETA, identified_basis, settled_basis
from apc.core.likelihood import observations
from apc.core.noise import Noise
from apc.core.noise.errors import Errors
from apc.core.regression import Regression, Solution
from apc.core.shocks import period_label, without_shocks
from apc.core.smoothing import Smoothing, Smoothness, smoothed
from apc.core.submodels import submodel_table
from apc.core.terms import plain_terms
from apc.errors import DataError, choose
from apc.tables.display import Display
from apc.tables.lexis import LexisTable
from apc.tables.result import Advice
from apc.threads import one_thread


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Identified):
    """What the data determine, from `apc.fit`. It has no effects until a slope is assumed.

    Attributes
    ----------
    estimate : Estimate
        The values of `coefficients` with their joint uncertainty, for quantities of your own.
    df_resid : int
        Observations minus identified parameters, or a smooth fit's effective number of them. For
        counts, an observation is a cell.
    smoothing : Smoothing or None
        If the curves are smooth, ``smoothing.freedom`` has each one's effective parameters.

    Examples
    --------
    >>> fit = apc.fit(apc.datasets.breast_cancer())
    >>> round(fit.deviance, 4), fit.df_resid
    (0.0986, 44)
    """

    errors: Errors
    # Maps the solution's coefficients, apart from the covariates', to the identified ones. It is
    # the identity matrix, unless the curves are smooth or the groups have unequal widths.
    to_identified: np.ndarray
    df_resid: float
    smoothing: Smoothing | None = None

    @property
    def deviance(self) -> float:
        """For a Gaussian table, the residual sum of squares over all rows."""
        return self.solution.deviance

    @property
    def dispersion(self) -> float:
        """The residual variance, or for counts the factor by which it exceeds the model's."""
        return self.errors.dispersion

    @property
    def testable_shapes(self) -> dict[str, np.ndarray] | None:
        return self.smoothing.testable_shapes if self.smoothing else None

    @property
    def empty_groups(self) -> dict[str, np.ndarray]:
        return self.solution.model.empty_groups

    @property
    def solution(self) -> Solution:
        """The regression at its maximum."""
        return self.errors.solution

    @property
    def noise(self) -> Noise | None:
        """The parts of the noise that the default errors allow for; None under classical errors."""
        return self.errors.noise if self.errors.robust else None

    @property
    def notes(self) -> tuple[str, ...]:
        """The table's notes, and any on how it was fitted."""
        notes = [*self.table.notes, *self.solution.notes]
        if self.noise and self.noise.exceptional:
            names = ", ".join(period_label(self.table, x) for x in self.noise.exceptional)
            notes += [
                f"Old and young moved apart far more in {names} than in other periods, which the "
                "errors allow for.",
                Advice("If you know of an exceptional event, name its years in shocks=."),
            ]
        if self.noise and self.errors.misfit.is_smooth:
            notes.append(
                Advice(
                    "The table has a pattern that three effects miss, as when ages change at "
                    "different speeds. The errors allow for it, but a smooth one can pass for a "
                    "cohort effect: look at the residuals."
                )
            )
        return tuple(notes)

    @property
    def method(self) -> str:
        curves = f"{self.smoothing} " if self.smoothing else ""
        return (
            f"{self.table.likelihood.capitalize()} fit: deviance {self.deviance:,.6g} on "
            f"{round(self.df_resid, 1):,} degrees of freedom. {curves}{self.errors}"
        )

    @property
    def covariates(self) -> pd.DataFrame:
        """Each covariate's coefficient, on the scale of the effects."""
        return self.summary(of="covariates")

    @property
    def residuals(self) -> pd.Series:
        """Each cell's observed minus fitted value; for counts, its Pearson residual."""
        score, information = self.solution.by_cell
        scale = np.sqrt(information) if self.table.outcome.discrete else information
        return pd.Series(score / scale, self.table.index, name="residual")

    @property
    def _others(self) -> tuple[Estimate, tuple[str, ...]]:
        return self.errors.estimate[self.solution.effects_size :], self.table.covariates

    def submodels(self) -> pd.DataFrame:
        """The 15 nested models, each with an F test against the full one.

        The tests are Wald's, with the fit's own errors; under classical errors they compare
        deviances. Dropping a dimension tests its nonlinear part only: no test can tell whether
        its slope is zero.

        Returns
        -------
        DataFrame
            A row for each model: its terms, residual df, deviance and AIC, and the test's df, F and
            p-value.
        """
        if self.smoothing:
            raise DataError("Smooth curves have no table of submodels. Use apc.wald_tests(fit).")
        by_deviance = self.noise is None and self.table.survey is None
        return submodel_table(self, self.dispersion if by_deviance else None)

    def degrees_of_freedom(self, weights: np.ndarray) -> float:
        if len(weights) == 1:  # so that the test agrees with the interval
            return self.estimate.df
        return self.errors.degrees_of_freedom(self.errors.padded(weights @ self.to_identified))

    def trends(self, by_cell: np.ndarray, given: Estimate | None = None) -> Estimate:
        """Weighted sums of the true cells, such as each age's trend.

        Under the default errors they are the mixed model's predictions, misfit included.

        Parameters
        ----------
        by_cell
            A row of weights on the cells for each sum.
        given
            A posterior's draws of the identified coefficients, if the sums are to follow those.

        Returns
        -------
        Estimate
            With a value for each row.
        """
        errors, on_effects = self.errors, by_cell @ self.table.indicators
        if not errors.robust:
            return (given or self.estimate).map(on_effects @ identified_basis(self.table))
        predicted = errors.misfit.predict(errors.mixed, by_cell, self.table.outcome.sized)
        weights = errors.padded(on_effects @ self.solution.stacked_basis)
        unmodelled, df = weights @ errors.unmodelled(errors.shifts), self.estimate.df
        mean, covariance = predicted.mean, predicted.covariance + unmodelled @ weights.T
        found = Estimate.from_covariance(mean, covariance, df)
        if given is None:
            return found
        with_fit = predicted.with_fit + unmodelled[:, : self.solution.effects_size]
        return self._conditional(found, with_fit @ self.to_identified.T, given.draws)

    def _conditional(self, sums: Estimate, C: np.ndarray, draws: np.ndarray) -> Estimate:
        """Draws of some sums, one for each draw β of the coefficients.

        If C is the covariance of their errors with those of the estimates b, then given β the sums
        are normal, with their mean moved by CΣ⁻¹(β − b) and their covariance less by CΣ⁻¹C'.
        """
        whiten = self.whitening()
        slopes = C @ whiten.T @ whiten
        rest = Estimate.from_covariance(sums.mean, sums.covariance - slopes @ C.T)
        scores = np.random.default_rng(0).standard_normal((len(draws), len(sums.mean)))
        scores -= scores.mean(axis=0)
        scores *= special.stdtrit(sums.df, 0.975) / special.ndtri(0.975)  # as wide as Student's t
        moved = (draws - self.estimate.mean) @ slopes.T
        return Estimate.from_draws(sums.mean + moved + scores @ rest.factor.T)

    def summary(self, level: float = 0.95, of: str | None = None) -> pd.DataFrame:
        """As `Identified.summary`, with ``classical_se`` beside the default errors.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper; and classical_se, unless `of` is given or the
            errors are classical already.
        """
        frame = super().summary(level, of)
        if of is None and self.errors.robust:
            return frame.assign(classical_se=self.classical.summary()["se"].to_numpy())
        return frame

    @cached_property
    def classical(self) -> "Fit":
        """The same estimates with classical errors."""
        return fit(self, errors="classical") if self.errors.robust else self

    def _display(self) -> Display:
        return [self.method, self._heading], self.summary().iloc[: len(THETA)], self.notes


@one_thread()
def fit(
    table: LexisTable | Fit,
    dispersion: float | None = None,
    *,
    errors: str | None = None,
    smooth: Smoothness | None = None,
    shocks: float | Sequence[float] = (),
) -> Fit:
    """Fit everything that the data determine, by maximum likelihood.

    Each cell's log rate, log odds or mean is intercept + θ₁ age + θ₂ cohort + a curve in each of
    age, period and cohort, where no curve has a level or a slope of its own (Holford 1983).

    If a group has no events, the likelihood has no maximum. The fit then keeps all the data, adds
    a weak normal prior on each group's departure from its dimension's straight line (standard
    deviation 2 for ages, and 1 for periods and cohorts), and says so in its notes.

    Parameters
    ----------
    table
        The data, which also fix the likelihood. A `Fit` keeps its estimates and, unless you name
        others, its errors.
    dispersion
        A known dispersion, taken as the only noise; ``1`` gives plain Poisson or binomial errors.
    errors
        ``"robust"``, the default, takes them from a mixed model of sampling noise, of misfit that
        neighbouring cells may share, and of each survey's own shift; see `Noise`. ``"classical"``
        has one variance for all cells, as in the papers and in R: for counts a quasi-likelihood
        dispersion of at least 1, and for a weighted survey its design alone. The estimates are the
        same.
    smooth
        True gives each curve a penalised spline, as smooth as the data suggest, and counts
        respondents at their own ages and dates. It is the default for a table with no grid. A
        mapping sets some of the curves: ``{"cohort": 20}`` gives that one 20 effective parameters
        beyond its straight line, and ``{"period": False}`` leaves each period its own effect.
    shocks
        Years known to be exceptional, such as ``[2020, 2021]``. The periods that hold them are
        left out, whether they come at the end of the table or inside it.

    Returns
    -------
    Fit
        The intercept, θ₁, θ₂ and the nonlinear parts, with their errors.

    Examples
    --------
    >>> fit = apc.fit(apc.datasets.breast_cancer())
    >>> fit.theta["estimate"].round(5).to_dict()
    {'theta1': 0.08028, 'theta2': -0.01686}
    >>> smooth = apc.fit(apc.datasets.testis_cancer(), smooth={"cohort": 6})
    >>> round(smooth.smoothing.freedom["cohort"])
    6
    """
    if isinstance(table, Fit):
        if smooth is not None or np.size(shocks):
            raise ValueError("A Fit keeps its estimates. For smooth= or shocks=, pass the table.")
        if errors is None and dispersion is None:
            return table
        return _with_errors(table.solution, table.smoothing, dispersion, errors)

    table = without_shocks(as_table(table), shocks)
    if smooth is False or (smooth is None and table.regular):  # the ordinary fit, on a grid
        table.require_grid("A fit with smooth=False")
        solution, smoothing = Regression(table, plain_terms(table)).solve(), None
    else:
        solution, smoothing = smoothed(table.ungrouped(), True if smooth is None else smooth)
    return _with_errors(solution, smoothing, dispersion, errors)


def _with_errors(
    solution: Solution, smoothing: Smoothing | None, dispersion: float | None, kind: str | None
) -> Fit:
    """The fit, with the covariance of its identified coefficients. `Errors` does the work when
    its `estimate` is first asked for."""
    robust = choose(kind or "robust", ("robust", "classical"), "errors") == "robust"
    table = solution.table
    parameters = smoothing.parameters if smoothing else len(solution.mode.coefficients)
    df_resid = observations(table) - parameters
    if dispersion is None:
        if df_resid < 1:
            raise DataError(
                f"Too few cells: {len(table.cells)} for {parameters:.0f} parameters leave nothing "
                "to estimate the noise from. Add data, or state it with dispersion=."
            )
        errors = Errors(solution, solution.dispersion(df_resid), df_resid, robust)
    elif not 0 < dispersion < np.inf:
        raise ValueError(f"dispersion must be a positive number, not {dispersion!r}.")
    elif table.survey:
        raise ValueError("A weighted survey has design-based errors, so it takes no dispersion.")
    else:
        errors = Errors(solution, dispersion, np.inf, robust=False)

    to_identified = smoothing.to_identified if smoothing else settled_basis(table)
    estimate = errors.estimate[: solution.effects_size].map(to_identified)
    if smoothing:  # the waves that were too short to fit are uncertain too
        estimate = replace(estimate, factor=np.hstack([estimate.factor, smoothing.unfitted]))
    return Fit(table, estimate, errors, to_identified, df_resid, smoothing)


def as_table(data: LexisTable | Fit) -> LexisTable:
    """A table as it is, or that of a fit."""
    if not isinstance(data, LexisTable | Fit):
        raise TypeError(
            f"This needs the data, and cannot work from this {type(data).__name__}. Pass a "
            "LexisTable, as from apc.read_table or LexisTable.from_rates, or its fit from apc.fit."
        )
    return data.table if isinstance(data, Fit) else data


def as_identified(
    data: LexisTable | Identified, errors: str | None = None, dispersion: float | None = None
) -> Identified:
    """The fit of a table, or a result as it is. Only a table or a `Fit` can take other errors."""
    if isinstance(data, Fit) or not isinstance(data, Identified):
        return fit(data, dispersion, errors=errors)
    if errors is not None or dispersion is not None:
        raise ValueError(
            f"This {type(data).__name__} has its errors already, and takes no errors= or "
            "dispersion=. Give them where it is made."
        )
    return data
