"""The default forecast: levels that walk, and trends that change and fade.

At age a, in period p and cohort c = p − a, the predictor is

    η(a, p) = level(a) + drift · p + Σₘ σₘ Σⱼ sₘⱼ(a) fₘⱼ(p or c).

Each component m has a size σₘ, some shapes sₘⱼ across the ages, and for each shape an independent
random curve fₘⱼ along one clock. The sizes have log-normal priors and are learnt from the table.
The forecast is the same sum at later dates. This is a structural time series model (Harvey 1989);
the choice of components is ours, and BENCHMARKS.md says which data chose the constants.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from apc.applied.forecasting.components import SHOCK_YEARS, SPREAD, components
from apc.applied.forecasting.future import DRAWS, student_factors
from apc.applied.forecasting.suppressed import with_averaged_curvature
from apc.core.fit import Fit
from apc.core.likelihood import observed_rows
from apc.core.noise import Noise
from apc.core.regression import Regression
from apc.core.terms import WEAK_PRIOR, Term
from apc.tables.lexis import LexisTable
from apc.tables.result import Advice

# Sizes are in log rates or log odds; for a mean, in standard deviations of the outcome.
DRIFT = 0.015  # the prior standard deviation of the trend per year that all ages keep for ever
PASSING = 0.5  # the chance that a recent jump is undone
TOO_LARGE = 4  # prior standard deviations: one or two mortality series in a hundred go beyond
ROUGH = 0.1  # the share of a random walk's variance that lies beyond its six longest waves
LEAST_MISFIT = 0.002  # no real cell is known more exactly than this
TOLERANCE = (0.02, 0.1)  # a Newton step this small leaves an error far below the forecast's own
STUDENT_DF = 6  # of the futures, because the sizes are estimates and can change

TRENDLESS = ("period steps", "blips", "surface steps", "single ages")


def unit_of(table: LexisTable) -> float:
    """What the sizes are multiples of: 1 on a log scale, and otherwise the outcome's spread."""
    if table.outcome.scale is not None:
        return 1.0
    cells = table.cells
    mean = np.average(cells.response, weights=cells.weight)
    squares = cells.weight @ (cells.response - mean) ** 2 + cells.within.sum()
    return float(np.sqrt(squares / cells.weight.sum())) or 1.0


def level_basis(
    table: LexisTable, group: np.ndarray, age: np.ndarray, date: np.ndarray
) -> np.ndarray:
    """A constant, an age slope, the drift, and each age group's departure from that line."""
    line = [np.ones(len(age)), age - table.ages.mean(), date]
    return np.column_stack([*line, group[:, None] == table.ages])


class ForecastModel:
    """The model at its posterior mode, given the noise that three effects leave in the fit's table.

    The components describe part of that noise. What they leave over, the model's own `noise`, is
    the sampling noise, each cell's own misfit, and the part of the surface too rough for them.
    Without `trends` it has no drift and no cohorts, and each age stays where it is.
    """

    def __init__(self, fit: Fit, noise: Noise, trends: bool = True) -> None:
        self.table, self.trends = fit.table, trends
        table, cells, unit = fit.table, fit.table.cells, unit_of(fit.table)
        self.components = [each for each in components(table) if trends or each.name in TRENDLESS]
        # Respondents have their own mean age and date within a cell.
        age = cells.age + cells.shift[:, 0]
        date = cells.period - table.periods[-1] + cells.shift.sum(axis=1)
        sd = unit * np.r_[np.inf, np.inf, DRIFT, np.full(len(table.ages), WEAK_PRIOR["age"])]
        terms = [Term("levels", level_basis(table, cells.age, age, trends * date), sd)]
        terms += [component.term(table, unit) for component in self.components]

        left_over = noise.cell + ROUGH * noise.surface
        self.noise = Noise(noise.dispersion, max(left_over, (LEAST_MISFIT * unit) ** 2))
        # A cell's weight is the variance that its likelihood claims, over that of its noise.
        fitted = fit.fitted.to_numpy()
        claimed = 1 / (cells.weight * table.outcome.variance(table.outcome.mean(fitted)))
        weights = claimed / self.noise.variance(table, fitted, cells.weight)
        each = sparse.eye_array(len(cells), format="csr")
        regression = Regression(table, terms, each, weights[observed_rows(table).cell])
        solution = regression.solve(tolerance=TOLERANCE)
        self.mode = with_averaged_curvature(solution) if table.censored else solution.mode

    def paths(self, periods: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The predictor by age, period and path. The first path is the best guess.

        The others draw the coefficients from their posterior, and the curves' coming changes from
        their prior. Each simulated error is used twice, with both signs.
        """
        table, pairs = self.table, DRAWS // 2
        widening = student_factors(STUDENT_DF, pairs, rng)

        def errors(*shape: int) -> np.ndarray:
            drawn = widening * rng.standard_normal((*shape, pairs))
            return np.concatenate([np.zeros((*shape, 1)), drawn], axis=-1)

        coefficients = self.mode.factor @ errors(len(self.mode.sd))
        coefficients[:, 0] = self.mode.coefficients
        age = np.repeat(table.ages, len(periods))
        date = np.tile(periods - table.periods[-1], len(table.ages))
        levels = coefficients[self.mode.terms.place("levels")]
        total = level_basis(table, age, age, self.trends * date) @ levels
        total = total.reshape(len(table.ages), len(periods), -1)
        for component in self.components:
            own, copies = self.mode.terms.place(component.name), component.shapes.shape[1]
            dates = periods - table.levels(component.clock)[-1]
            if component.clock == "cohort":
                dates, cohort = np.unique(dates - table.ages[:, None], return_inverse=True)
            # Past jumps count towards the size of future steps.
            rest = np.sqrt(np.mean(self.mode.sd[own] ** 2)) * component.rest(dates)
            b = coefficients[own].reshape(copies, -1, pairs + 1)
            curves = component.basis(dates) @ b + rest @ errors(copies, rest.shape[1])
            if component.clock == "cohort":
                total += curves[0, cohort]
            else:
                total += np.tensordot(component.shapes, curves, 1)

        best, error = total[..., :1], total[..., 1:]
        paths = np.concatenate([np.zeros_like(best), error, -error], axis=-1)
        paths += best
        paths -= self.shock[-1] * np.r_[PASSING, rng.random(DRAWS) < PASSING]
        return paths

    @cached_property
    def shock(self) -> np.ndarray:
        """How far jumps have put each of the last few periods from their ordinary level.

        A jump is what heavy tails add to a period step b: b (1 − σ² / its own variance). The jumps
        add up to a level, whose median over twice the longest shock is the ordinary one. So a
        return to the old level ends a shock, and does not begin another.
        """
        own, periods = self.mode.terms.place("period steps"), self.table.periods
        share = (1 - (self.mode.scales["period steps"] / self.mode.sd[own]) ** 2).clip(0)
        # The walk runs back from the present.
        jumps = share * self.mode.coefficients[own] * np.sqrt(np.diff(periods))[::-1]
        longest = int(np.ceil(SHOCK_YEARS / self.table.step("period")))
        level = np.r_[0, jumps.cumsum()][2 * longest :: -1]
        return level - np.median(level)

    @property
    def shock_notes(self) -> tuple[str, ...]:
        """Names the periods of a shock that moves the forecast by more than an ordinary step."""
        table, shock = self.table, self.shock
        least = self.mode.scales["period steps"] * table.step("period") ** 0.5 / PASSING
        if abs(shock[-1]) < least:
            return ()
        length = np.argmin(np.sign(shock[-1]) * shock[::-1] >= least)
        periods = table.periods[-length:]
        years = ", ".join(f"{x:g}" for x in periods)
        return (
            f"All ages jumped in {table.group_label('period', periods[0])}, by about "
            f"{shock[-length]:+.2g} in {table.scale}, and had not returned by the end of the "
            "table. The intervals allow both that this lasts and that it passes.",
            Advice(f"If you know that it passes, give shocks=[{years}]."),
        )

    @property
    def method(self) -> str:
        """The model in words, for a paper."""
        curves = "period and age-by-period random walks"
        if self.trends:
            curves = (
                "a constant trend for each age, and period, cohort and age-by-period curves, each "
                "a random walk plus a trend that reverts to zero (an integrated "
                "Ornstein–Uhlenbeck process)"
            )
        return (
            f"The projection model had a level for each age, with {curves}. The curves' standard "
            "deviations had log-normal priors, and were set at their posterior mode."
        )

    @property
    def trends_too_large(self) -> bool:
        """Whether the trends' sizes are so far above their priors that the model is unsuitable.

        Each is z = log(σ / its typical value) / SPREAD, and their distance is √(Σ z²), over z > 0.
        """
        trends = [each for each in self.components if each.name.endswith("trend")]
        multiples = np.array([self.mode.scales[each.name] / each.sd for each in trends])
        z = np.log(multiples / unit_of(self.table)) / SPREAD
        return bool(np.linalg.norm(z.clip(0)) > TOO_LARGE)
