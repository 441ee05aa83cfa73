"""Smooth curves: a penalised spline for each clock's departure from its own straight line.

A cubic smoothing spline f minimises deviance + λ ∫ f″(x)² dx (Wahba 1978). That is the same as a
prior under which the curve is a line plus *waves* with independent heights, whose variance
falls as they get shorter. Every wave is orthogonal to the line, so no penalty falls on
a slope, and the open one stays open. Only the longest waves are fitted, as in Wood's (2003) thin
plate regression splines, and more are added while the data use most of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import scipy  # which loads scipy.optimize on first use
from scipy import linalg

from apc.core.estimate import ROUNDING
from apc.core.layout import Block, embed, polynomial_block, polynomials, settle
from apc.core.likelihood import empirical_predictor, observations
from apc.core.regression import Regression, Solution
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


@dataclass(frozen=True, eq=False)
class Smoothing:
    """How a fit's curves were smoothed.

    Attributes
    ----------
    freedom : dict
        Each curve's effective number of parameters, beyond its straight line.
    """

    freedom: dict[str, float]
    testable_shapes: dict[str, np.ndarray]  # see `Identified.testable_shapes`
    # The waves too short to fit keep their prior: this factor, on the identified coefficients.
    unfitted: np.ndarray

    def __str__(self) -> str:
        age, period, cohort = self.freedom.values()
        return (
            f"The curves are penalised splines, with {age:.1f} effective parameters for the bends "
            f"in age, {period:.1f} in period and {cohort:.1f} in cohort."
        )


@dataclass(frozen=True, eq=False)
class Spline:
    """One dimension's waves, longest first, and how many of them to fit."""

    dimension: str
    shapes: np.ndarray  # a column of polynomial coefficients for each wave
    sd: np.ndarray  # of each one's height, relative to the noise
    count: int
    target: float | None  # the effective parameters, unless the evidence is to decide

    @classmethod
    def of(cls, table: LexisTable, dimension: str, target: float | None) -> "Spline":
        levels = table.levels(dimension)
        if target is not None and not 0 < target < len(levels) - 2:
            raise DataError(
                f"With {len(levels)} levels, smooth= can give the {dimension} curve more than 0 "
                f"and fewer than {len(levels) - 2} effective parameters, and not {target:g}."
            )
        kinks = polynomials(levels)[:, 2:].T @ _kinks(levels, dimension)
        variances, shapes = np.linalg.eigh(kinks @ kinks.T)
        sd = np.sqrt(variances[::-1].clip(ROUNDING * variances[-1]))
        count = min(len(sd), max(FIRST_WAVES, int(2 * (target or 0))))
        # To begin with, the middle wave's prior is as precise as the data are.
        information = table.cells.weight
        if table.outcome.discrete:
            information = table.outcome.size(empirical_predictor(table), information)
        sd *= np.sqrt(len(levels) / information.sum()) / sd[count // 2]
        return cls(dimension, shapes[:, ::-1], sd, count, target)

    def term(self, table: LexisTable) -> Term:
        waves = polynomials(table.levels(self.dimension))[:, 2:] @ self.shapes[:, : self.count]
        scale_spread = SCALE_SPREAD if self.target is None else 0.0
        return Term(
            self.dimension, embed(table, self.dimension, waves), self.sd[: self.count], scale_spread
        )

    def revised(self, solution: Solution) -> "Spline":
        """With more waves, or a scale nearer its target; or itself, if it will do."""
        own, mode = solution.model.terms.place(self.dimension), solution.mode
        freedom, sd = solution.effective_parameters[own].sum(), self.fitted_sd(solution)
        if self.target is None:
            crowded = CROWDED * self.count < freedom and self.count < len(sd)
            return replace(self, sd=sd, count=min(len(sd), 3 * self.count)) if crowded else self
        if abs(freedom - self.target) < NEAR_TARGET:
            return self
        # In each of these directions, the data's precision is a multiple of the prior's.
        left = (mode.covariance / mode.dispersion)[np.ix_(own, own)] / np.outer(
            mode.sd[own], mode.sd[own]
        )
        ratios = (1 / linalg.eigvalsh(left).clip(ROUNDING) - 1).clip(ROUNDING)

        def excess(log_scale: float) -> float:
            return (ratios / (ratios + np.exp(-2 * log_scale))).sum() - self.target

        return replace(self, sd=sd * np.exp(scipy.optimize.brentq(excess, *EVERY_SCALE)))

    def fitted_sd(self, solution: Solution) -> np.ndarray:
        return (
            self.sd * solution.mode.sd[solution.model.terms.place(self.dimension)][0] / self.sd[0]
        )


def _kinks(levels: np.ndarray, dimension: str) -> np.ndarray:
    """A column for each independent change of slope that the prior allows between the levels."""
    gaps = np.diff(levels).repeat(2)
    # Two points in each gap, by Gauss's rule, stand exactly for all the points in it.
    places = levels[:-1].repeat(2) + gaps * np.resize(0.5 + np.array([-1, 1]) / 12**0.5, len(gaps))
    size = 1 / (places + YOUTH) if dimension == "age" else 1
    return (levels[:, None] - places).clip(0) * np.sqrt(gaps) * size


def smoothed(table: LexisTable, smooth: Smoothness) -> tuple[Solution, Smoothing]:
    """The penalised fit, with each curve's scale found by REML unless `smooth` sets it."""
    settings = _settings(table, smooth)
    splines = {
        d: Spline.of(table, d, None if setting is True else setting)
        for d, setting in settings.items()
        if setting is not False
    }
    plain = plain_terms(table)
    for _ in range(MOST_REVISIONS):
        terms = [splines[t.name].term(table) if t.name in splines else t for t in plain]
        model = Regression.of(table, terms)
        solution = replace(model, tolerance=TOLERANCE).solve(_noise_df(model))
        revised = {d: spline.revised(solution) for d, spline in splines.items()}
        if revised == splines:
            return solution, _smoothing(solution, splines)
        splines = revised
    raise ConvergenceError(f"The table cannot carry the curves that smooth={smooth} asks for.")


def _settings(table: LexisTable, smooth: Smoothness) -> dict[str, float | bool]:
    given = {} if smooth is True else smooth
    if not (isinstance(given, Mapping) and all(isinstance(x, Real) for x in given.values())):
        raise ValueError(
            f'smooth= takes True, False or a mapping such as {{"cohort": 20}}, not {smooth!r}.'
        )
    settings: dict[str, float | bool] = dict.fromkeys(DIMENSIONS, True)
    settings |= {choose(d, DIMENSIONS, "A key of smooth="): x for d, x in given.items()}
    if settings["cohort"] is False and not table.regular:
        raise DataError(
            "With no grid, cohorts are not groups that could each have an effect. To let their "
            'curve bend more, give it more parameters, as in smooth={"cohort": 20}.'
        )
    return settings


def _noise_df(model: Regression) -> float:
    """The noise is learnt with the scales, or a curve would chase the misfit of a large table."""
    table = model.table
    if table.outcome.discrete and table.covariates:  # one yes or no has no noise to learn
        return np.inf
    free = sum(term.size for term in model.terms if np.isinf(term.sd).all())
    return max(observations(table) - free, 1)


def _smoothing(solution: Solution, splines: Mapping[str, Spline]) -> Smoothing:
    table, model = solution.table, solution.model
    freedom, shapes, unfitted = {}, {}, [np.zeros((Block.nonlinear.start, 0))]
    for dimension in DIMENSIONS:
        own, block = model.terms.place(dimension), polynomial_block(table, dimension)
        freedom[dimension] = float(solution.effective_parameters[own].sum())
        if spline := splines.get(dimension):
            shapes[dimension] = spline.shapes[
                :, : max(1, (solution.effective_parameters[own] > RESOLVED).sum())
            ]
            heights = spline.fitted_sd(solution) * solution.mode.dispersion**0.5
            unfitted.append((spline.shapes * heights)[:, spline.count :])
        else:
            shapes[dimension] = np.eye(block.stop - block.start)
            unfitted.append(shapes[dimension][:, :0])
    return Smoothing(freedom, shapes, settle(table, linalg.block_diag(*unfitted)))
