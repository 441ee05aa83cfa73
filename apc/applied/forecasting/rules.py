"""Rules that continue the fitted period and cohort effects as they stand.

Each continues a straight line as that same line, so it gives the same forecast at every point of
the solution line (Kuang, Nielsen and Nielsen 2008).
"""

import numpy as np

from apc.applied.forecasting.future import DRAWS, student_factors
from apc.core.fit import Fit
from apc.core.layout import Block, slope_weights
from apc.tables.lexis import LexisTable

RULES = {
    "drift": "their average change",
    "last": "their latest change",
    "line": "their least-squares lines",
}


def draw_effects(fit: Fit, rng: np.random.Generator) -> np.ndarray:
    """Stacked vectors, one to a row: the fit's estimate, and then draws with its errors."""
    estimate = fit.stacked
    errors = rng.normal(size=(DRAWS, estimate.factor.shape[1]))
    errors *= student_factors(estimate.df, DRAWS, rng)[:, None]
    return np.vstack([estimate.mean, estimate.mean + errors @ estimate.factor.T])


def continued(
    table: LexisTable,
    stacked: np.ndarray,
    periods: np.ndarray,
    rule: str,
    rng: np.random.Generator,
    since: float | None = None,
    tau: dict[str, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The predictor and drift of `Paths`: each row of effects, continued with errors like its past.

    A second-order random walk is the rule ``"last"``, with errors whose standard deviation τ is
    known in each row: next = 2 × last − the one before + N(0, τ²), as in Fosse's 8.42.
    """
    predictor = (stacked[:, Block.intercept] + stacked[:, table.block("age")]).T[:, None]
    slopes, clocks = {}, {"period": periods, "cohort": periods - table.ages[:, None]}
    for dimension, dates in clocks.items():
        # Time runs in steps of the dimension, from its latest level.
        levels, step = table.levels(dimension), table.step(dimension)
        time, effects = (levels - levels[-1]) / step, stacked[:, table.block(dimension)]
        needed, places = np.unique((dates - levels[-1]) / step, return_inverse=True)
        steps = np.arange(1, round(needed[-1]) + 1)
        used = levels >= (since if since is not None and dimension == "period" else -np.inf)
        slopes[dimension], level = _line(time[used], rule) @ effects[:, used].T
        ahead = level[:, None] + np.outer(slopes[dimension], steps)
        if tau:
            ahead += tau[dimension][:, None] * rng.normal(size=ahead.shape).cumsum(1).cumsum(1)
        else:
            misses = _misses(time[used], effects[0, used], steps, rule, rng)
            ahead[1:] += misses * student_factors(len(time[used]) - 2, DRAWS, rng)[:, None]
        # A cohort that fell between two surveys lies on the line between its neighbours.
        known = np.r_[time, steps]
        between = [np.interp(needed, known, unit) for unit in np.eye(len(known))]
        predictor = predictor + (np.hstack([effects, ahead]) @ between).T[places]
    cohort_slope = stacked @ slope_weights(table, "cohort", by_cells=True)
    return predictor, slopes["period"] / table.step("period") + cohort_slope


def _line(time: np.ndarray, rule: str) -> np.ndarray:
    """The weights on past effects that give the slope and latest level of the rule's line."""
    if rule == "line":
        return np.linalg.pinv(np.vander(time, 2))
    identity, origin = np.eye(len(time)), 0 if rule == "drift" else -2
    return np.array([(identity[-1] - identity[origin]) / -time[origin], identity[-1]])


def _misses(
    time: np.ndarray, effects: np.ndarray, steps: np.ndarray, rule: str, rng: np.random.Generator
) -> np.ndarray:
    """Draws of the rule's error at each step ahead, under the process for which it is best.

    With independent normal e, whose variance is estimated from the past effects f, these are

        last:   f(t) = 2 f(t − 1) − f(t − 2) + e(t)
        drift:  f(t) = f(t − 1) + slope + e(t)
        line:   f(t) = level + slope · t + e(t)

    and the draws include the errors in the estimated level and slope.
    """
    line, gaps = _line(time, rule), np.diff(time)
    changes, shocks = np.diff(effects) / gaps, rng.normal(size=(DRAWS, len(steps)))
    if rule == "last":
        return np.sqrt(np.mean(np.diff(changes) ** 2)) * shocks.cumsum(axis=1).cumsum(axis=1)
    if rule == "drift":
        squares = gaps @ (changes - line[0] @ effects) ** 2
        misses = (shocks + rng.normal(size=(DRAWS, 1)) / np.sqrt(-time[0])).cumsum(axis=1)
    else:
        squares = ((effects - np.vander(time, 2) @ line @ effects) ** 2).sum()
        misses = shocks + rng.normal(size=(DRAWS, len(time))) @ (np.vander(steps, 2) @ line).T
    return np.sqrt(squares / (len(time) - 2)) * misses
