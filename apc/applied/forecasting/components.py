"""The default forecast's random curves, each written as a basis with normal coefficients.

A curve is a Gaussian process, given by its covariance k(s, t) between any two dates (Rasmussen and
Williams 2006). Dates are in years from the latest one in the table, where a walk or a trend is
zero, so that the age levels describe the present.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from apc.core.terms import Term
from apc.tables.lexis import LexisTable

type Covariance = Callable[[np.ndarray, np.ndarray], np.ndarray]

SPREAD = 0.4  # the prior standard deviation of log σ, about its typical value
WIDE_SPREAD = 1.0  # for blips and cohort steps, which differ far more from one cause to another
JUMP_SPREAD = 0.8  # of the log of one period's own size, so that a break or epidemic stands alone
LAST_JUMP_SPREAD = 1.6  # of the last step, which has no later years to set it apart from a trend
SHOCK_YEARS = 3  # a jump that has lasted longer than this is the new level
NEGLIGIBLE = 0.02  # a shape with less than this share of the variance is not worth a column
SHORTEST_GAP = 0.8  # of the gap wanted between knots, since they must fall on the table's dates


@dataclass(frozen=True, eq=False)
class Component:
    """A random curve f along one clock, in one independent copy for each shape across the ages.

    It is known through its values at some knots u. With k(u, u) = R Rᵀ by Cholesky, and independent
    standard normal b and e,

        f(t) = B b + Q e,   where   B = k(t, u) R⁻ᵀ   and   Q Qᵀ = k(t, t) − B Bᵀ.

    The table estimates b. For a random walk, each element of b is one step.
    """

    name: str
    sd: float  # the typical σ
    shapes: np.ndarray
    covariance: Covariance
    knots: np.ndarray
    scale_spread: float = SPREAD  # this and the next are as in `Term`
    own_spread: float | np.ndarray = 0.0
    clock: str = "period"

    def basis(self, dates: np.ndarray) -> np.ndarray:
        """B, with a row for each date."""
        k, u = self.covariance, self.knots
        return k(dates[:, None], u) @ np.linalg.inv(np.linalg.cholesky(k(u[:, None], u))).T

    def rest(self, dates: np.ndarray) -> np.ndarray:
        """Q: what the knots leave unknown at these dates, such as a walk's next steps."""
        B = self.basis(dates)
        return _shapes(self.covariance(dates[:, None], dates) - B @ B.T, NEGLIGIBLE)

    def term(self, table: LexisTable, unit: float) -> Term:
        """Its columns in the regression on the cells, with σ as a multiple of `unit`."""
        dates = table.cell_levels(self.clock) - table.levels(self.clock)[-1]
        by_age = self.shapes[table.positions("age")]
        basis = (by_age[:, :, None] * self.basis(dates)[:, None, :]).reshape(len(dates), -1)
        return Term(self.name, basis, unit * self.sd, self.scale_spread, own_spread=self.own_spread)


def components(table: LexisTable) -> list[Component]:
    """The model. The knots are closest near the present, which matters most to a forecast."""
    periods, cohorts = (x - x[-1] for x in (table.periods, table.cohorts))
    shared, own = np.ones((len(table.ages), 1)), np.eye(len(table.ages))
    smooth, width = age_shapes(table.ages, reach=15), table.step("period")
    # A change over a period that is longer than a shock may as well be a new trend.
    jumps = np.full(len(periods) - 1, JUMP_SPREAD)
    jumps[0] = LAST_JUMP_SPREAD if width <= SHOCK_YEARS else JUMP_SPREAD
    # The table cannot tell a blip in its last period from a step, so that is left to the steps.
    spikes = np.where(periods < 0, JUMP_SPREAD, 0)
    fine, coarse = knots(cohorts, max(table.widths)), knots(cohorts, 10)
    return [
        Component("period steps", 0.018, shared, random_walk, periods[-2::-1], SPREAD, jumps),
        Component("blips", 0.015 / width**0.5, shared, independent, periods, WIDE_SPREAD, spikes),
        Component("period trend", 0.017, shared, fading_trend(8), knots(periods, 2, growth=1.2)),
        Component("cohort steps", 0.02, shared, random_walk, fine, WIDE_SPREAD, clock="cohort"),
        Component("cohort trend", 0.005, shared, fading_trend(8), coarse, clock="cohort"),
        Component("speeds", 0.004, smooth, lasting_trend, periods[:1]),
        Component("surface steps", 0.012, smooth, random_walk, knots(periods, 1, growth=1.4)),
        Component("surface trend", 0.009, smooth, fading_trend(5), knots(periods, 4, growth=1.5)),
        Component("single ages", 0.005, own, random_walk, knots(periods, 5, growth=3)),
    ]


def independent(s: np.ndarray, t: np.ndarray) -> np.ndarray:
    """A value of its own at each date: k(s, t) = 1 if s = t, and otherwise 0."""
    return 1.0 * (s == t)


def random_walk(s: np.ndarray, t: np.ndarray) -> np.ndarray:
    """Steps with a variance of one a year: k(s, t) = (|s| + |t| − |s − t|) / 2."""
    return (abs(s) + abs(t) - abs(s - t)) / 2


def lasting_trend(s: np.ndarray, t: np.ndarray) -> np.ndarray:
    """A straight line whose slope has unit variance: k(s, t) = s t."""
    return s * t


def fading_trend(memory: float) -> Covariance:
    """A curve whose slopes have unit variance, and the correlation exp(−h / L) at h years apart.

    This is the integrated Ornstein–Uhlenbeck process (Taylor, Cumberland and Sy 1994). With L for
    the `memory`, its change over h years has the variance 2 g(h), and so

        k(s, t) = g(s) + g(t) − g(s − t),   where   g(h) = L (|h| + L (exp(−|h| / L) − 1)).
    """

    def g(h: np.ndarray) -> np.ndarray:
        return memory * (abs(h) + memory * np.expm1(-abs(h) / memory))

    return lambda s, t: g(s) + g(t) - g(s - t)


def knots(dates: np.ndarray, first: float, growth: float = 1.0) -> np.ndarray:
    """Some of the dates before zero, latest first, with gaps that start at `first` and grow."""
    chosen, gap = [0.0], first
    for date in np.unique(dates)[:0:-1]:
        if chosen[-1] - date > SHORTEST_GAP * gap:
            chosen.append(date)
            gap *= growth
    return np.array([*chosen[1:], dates.min()])


def age_shapes(ages: np.ndarray, reach: float) -> np.ndarray:
    """Columns for a smooth random curve across the ages, with mean zero over them.

    Before centring, ages h years apart have Matérn's correlation of order 3/2, (1 + d) exp(−d),
    where d = √3 h / `reach`. That is about a half when h is the reach.
    """
    d = 3**0.5 * abs(ages[:, None] - ages) / reach
    centring = np.eye(len(ages)) - 1 / len(ages)
    covariance = centring @ ((1 + d) * np.exp(-d)) @ centring
    return _shapes(covariance, NEGLIGIBLE * np.linalg.norm(covariance, 2))


def _shapes(covariance: np.ndarray, least: float) -> np.ndarray:
    """The principal components with more than the `least` variance, each times its SD."""
    variances, shapes = np.linalg.eigh(covariance)
    kept = variances > least
    return shapes[:, kept] * np.sqrt(variances[kept])
