"""Smooth curves: a penalised spline for each clock's departure from its own straight line.

A cubic smoothing spline f minimises deviance + λ ∫ f″(x)² dx (Wahba 1978). That is the same as a
prior under which the curve is a line plus *waves* with independent heights, whose variance
falls as they get shorter. Every wave is orthogonal to the line, so no penalty falls on
a slope, and the open one stays open. Only the longest waves are fitted, as in Wood's (2003) thin
plate regression splines, and more are added while the data use most of them.
"""

from collections.abc import Mapping
from numbers import Real

import numpy as np
import scipy  # which loads scipy.optimize on first use
from scipy import linalg

from apc.core.estimate import ROUNDING
from apc.core.layout import embed, identified_coefficients, polynomials
from apc.core.likelihood import empirical_information, observations
from apc.core.regression import Regression, Solution
from apc.core.solver import Mode
from apc.core.terms import Term, plain_terms
from apc.errors import ConvergenceError, DataError, choose
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable

type Smoothness = bool | Mapping[str, float | bool]

FIRST_WAVES = 20
CROWDED = 0.6  # a curve whose effective parameters pass this share of its waves gets more
RESOLVED = 0.25  # the data's share in a wave below which it is mostly its prior's
NEAR_TARGET = 0.01  # in effective parameters, which are reported to one decimal
EVERY_SCALE = (-40, 40)  # logs that outweigh any ratio of precisions, and so bracket any target
MOST_REVISIONS = 30  # of the waves and scales; a target that is not met by then is out of reach
# The spread of the log-normal prior on each curve's scale. The evidence alone often picks a scale
# of zero for a gentle curve, whose intervals would then have no width.
SCALE_SPREAD = 1.5
# Real age curves bend most in youth, where events are often too few to show it. So the prior's
# changes of slope are inverse to age plus this many years.
YOUTH = 5
# See `Regression`. After a Newton step this small, the error that is left is about its square.
TOLERANCE = (1e-5, 1e-3)


class Spline:
    """One dimension's waves, longest first, and how many of them to fit.

    Attributes
    ----------
    target
        The effective parameters, unless the evidence is to decide.
    shapes, waves
        A column for each wave: of polynomial coefficients, and as a stacked vector.
    sd
        Of each one's height, relative to the noise.
    """

    def __init__(self, table: LexisTable, dimension: str, target: float | None) -> None:
        levels = table.levels(dimension)
        if target is not None and not 0 < target < len(levels) - 2:
            raise DataError(
                f"With {len(levels)} levels, smooth= can give the {dimension} curve more than 0 "
                f"and fewer than {len(levels) - 2} effective parameters, and not {target:g}."
            )
        curves = polynomials(levels)[:, 2:]
        kinks = curves.T @ _kinks(levels, dimension)
        variances, shapes = np.linalg.eigh(kinks @ kinks.T)
        sd = np.sqrt(variances[::-1].clip(ROUNDING * variances[-1]))
        self.dimension, self.target, self.shapes = dimension, target, shapes[:, ::-1]
        self.waves = embed(table, dimension, curves @ self.shapes)
        self.count = min(len(sd), max(FIRST_WAVES, int(2 * (target or 0))))
        # To begin with, the middle wave's prior is as precise as the data are.
        self.sd = (
            sd / sd[self.count // 2] * np.sqrt(len(levels) / empirical_information(table).sum())
        )

    def term(self) -> Term:
        spread = SCALE_SPREAD if self.target is None else 0.0
        return Term(self.dimension, self.waves[:, : self.count], self.sd[: self.count], spread)

    def fitted_sd(self, mode: Mode) -> np.ndarray:
        """`sd`, times any scale that the fit learnt."""
        return self.sd * mode.sd[mode.terms.place(self.dimension)][0] / self.sd[0]

    def revise(self, mode: Mode) -> bool:
        """Take more waves, or a scale nearer the target. False if it will do as it is."""
        own = mode.terms.place(self.dimension)
        freedom = mode.effective_parameters[own].sum()
        if self.target is None:
            if crowded := CROWDED * self.count < freedom and self.count < len(self.sd):
                self.sd, self.count = self.fitted_sd(mode), min(len(self.sd), 3 * self.count)
            return crowded
        if abs(freedom - self.target) < NEAR_TARGET:
            return False
        # In each of these directions, the data's precision is a multiple of the prior's.
        factor = mode.factor[own] / mode.sd[own, None] / mode.dispersion**0.5
        ratios = (1 / linalg.eigvalsh(factor @ factor.T).clip(ROUNDING) - 1).clip(ROUNDING)

        def excess(log_scale: float) -> float:
            return (ratios / (ratios + np.exp(-2 * log_scale))).sum() - self.target

        self.sd = self.sd * np.exp(scipy.optimize.brentq(excess, *EVERY_SCALE))
        return True


def _kinks(levels: np.ndarray, dimension: str) -> np.ndarray:
    """A column for each independent change of slope that the prior allows between the levels."""
    gaps = np.diff(levels).repeat(2)
    # Two points in each gap, by Gauss's rule, stand exactly for all the points in it.
    places = levels[:-1].repeat(2) + gaps * np.resize(0.5 + np.array([-1, 1]) / 12**0.5, len(gaps))
    size = 1 / (places + YOUTH) if dimension == "age" else 1
    return (levels[:, None] - places).clip(0) * np.sqrt(gaps) * size


class Smoothing:
    """How a fit's curves were smoothed.

    Attributes
    ----------
    freedom : dict
        Each curve's effective number of parameters, beyond its straight line.
    """

    def __init__(self, solution: Solution, splines: Mapping[str, Spline]) -> None:
        table, mode, shares = solution.table, solution.mode, solution.effective_parameters
        self.parameters = float(shares.sum())
        self.freedom = {d: float(shares[mode.terms.place(d)].sum()) for d in DIMENSIONS}
        self.testable_shapes = {d: np.eye(len(table.levels(d)) - 2) for d in DIMENSIONS}
        unfitted = [solution.stacked_basis[:, :0]]
        for dimension, spline in splines.items():
            resolved = (shares[mode.terms.place(dimension)] > RESOLVED).sum()
            self.testable_shapes[dimension] = spline.shapes[:, : max(1, resolved)]
            heights = spline.fitted_sd(mode) * mode.dispersion**0.5
            unfitted.append((spline.waves * heights)[:, spline.count :])
        from_stacked = identified_coefficients(table)
        self.to_identified = from_stacked @ solution.stacked_basis
        # The waves too short to fit keep their prior: this factor, on the identified coefficients.
        self.unfitted = from_stacked @ np.hstack(unfitted)

    def __repr__(self) -> str:
        age, period, cohort = self.freedom.values()
        return (
            f"The curves are penalised splines, with {age:.1f} effective parameters for the bends "
            f"in age, {period:.1f} in period and {cohort:.1f} in cohort."
        )


def smoothed(table: LexisTable, smooth: Smoothness) -> tuple[Solution, Smoothing]:
    """The penalised fit, with each curve's scale found by REML unless `smooth` sets it."""
    splines, plain = _splines(table, smooth), plain_terms(table)
    # The noise is learnt with the scales, or a curve would chase the misfit of a large table. But
    # one yes or no has no noise to learn.
    free = sum(term.size for term in plain if term.name not in splines) + len(table.covariates)
    yes_or_no = table.outcome.discrete and table.covariates
    df = np.inf if yes_or_no else max(observations(table) - free, 1)
    for _ in range(MOST_REVISIONS):
        terms = [splines[term.name].term() if term.name in splines else term for term in plain]
        solution = Regression(table, terms).solve(df, TOLERANCE)
        revised = [spline.revise(solution.mode) for spline in splines.values()]
        if not any(revised):
            return solution, Smoothing(solution, splines)
    raise ConvergenceError(f"The table cannot carry the curves that smooth={smooth} asks for.")


def _splines(table: LexisTable, smooth: Smoothness) -> dict[str, Spline]:
    """One for each dimension that is to be smooth."""
    given = {} if smooth is True else smooth
    if not (isinstance(given, Mapping) and all(isinstance(x, Real) for x in given.values())):
        raise ValueError(
            f'smooth= takes True, False or a mapping such as {{"cohort": 20}}, not {smooth!r}.'
        )
    if given.get("cohort") is False and not table.regular:
        raise DataError(
            "With no grid, cohorts are not groups that could each have an effect. To let their "
            'curve bend more, give it more parameters, as in smooth={"cohort": 20}.'
        )
    wanted: dict[str, float | bool] = dict.fromkeys(DIMENSIONS, True)
    wanted |= {choose(d, DIMENSIONS, "A key of smooth="): x for d, x in given.items()}
    return {
        d: Spline(table, d, None if x is True else x) for d, x in wanted.items() if x is not False
    }
