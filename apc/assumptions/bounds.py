"""Bounds: the stretch of the solution line that a set of constraints allows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from apc.assumptions.conflict import ROUNDING, reconcile
from apc.assumptions.constraints import Constraint
from apc.core.conclusions import Conclusions
from apc.core.effects import Effects
from apc.core.estimate import Estimate, tails
from apc.core.fit import as_identified
from apc.core.groups import STILL, movement
from apc.core.identified import Identified
from apc.core.layout import Block, null_direction, slope_weights
from apc.errors import IdentificationError, choose
from apc.tables.display import Display, short
from apc.tables.lexis import LexisTable

COLUMNS = ["minimum", "maximum", "lower", "upper"]
POINTS = 2001  # at which a range is searched for the extremes of a curved function
_ENDLESS = 1e14  # the tangent of a right angle is finite in floating point, and larger than this


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Conclusions):
    """The range of every slope and effect under some constraints, from `apc.bounds`.

    Its tables have the estimated ``minimum`` and ``maximum``, and ``lower`` and ``upper``, an
    interval that covers the whole true range with probability at least `level`, if the fit's errors
    are right. Noise pulls the estimates inwards, so on a rough curve report the interval. A method
    that takes a `level` has that of `apc.bounds` by default.

    Attributes
    ----------
    assumption : str
        The constraints, in one sentence.
    conflict : str or None
        Set when the estimates break the constraints, though within sampling error. The minimum
        and maximum are then one point, that of the nearest curves that meet the constraints.
    move : ndarray
        The step from the estimates to those curves, in standard errors; zeros if there is none.

    Examples
    --------
    >>> bounds = apc.bounds(apc.datasets.breast_cancer(), apc.slope_range("period", -0.01, 0))
    >>> bounds.slopes.loc["age", ["minimum", "maximum"]].round(3).tolist()
    [0.08, 0.09]
    """

    table: LexisTable
    fit: Identified
    edges: Estimate  # the period slope at which each inequality holds with equality
    is_floor: np.ndarray
    move: np.ndarray
    assumption: str
    conflict: str | None
    level: float

    _title = "Bounds on the effects"

    @property
    def notes(self) -> tuple[str, ...]:
        """Those of the fit, and any conflict."""
        return (*self.fit.notes, self.conflict) if self.conflict else self.fit.notes

    @property
    def slopes(self) -> pd.DataFrame:
        """The range of the three slopes."""
        return self._slopes("Bounds on the slopes")

    def effects(self, dimension: str, end: str) -> Effects:
        """The effects where this dimension's slope is at its ``"minimum"`` or ``"maximum"``.

        Returns
        -------
        Effects
            That end of the range, with errors that take its slope as known.
        """
        weights = slope_weights(self.table, dimension)
        slope = self.slopes.loc[dimension, choose(end, ("minimum", "maximum"), "end")]
        if not np.isfinite(slope):
            raise IdentificationError(f"The constraints give the {dimension} slope no {end}.")
        value = f"The {dimension} slope is {short(slope)} per year"
        assumption = f"{value}, its {end} if t{self.assumption[1:]}"
        stacked = self._moved(self.fit.solve(weights, slope))
        name = f"{end} {dimension} slope"
        return Effects(self.table, stacked, assumption, name, notes=self.notes)

    def plot(self, axes: Any = None, **options: Any) -> Any:
        """Three panels with the range of each effect. See `apc.plot.bounds`.

        Returns
        -------
        Any
            What `apc.plot.bounds` returns.
        """
        from apc import plot

        return plot.bounds(self, axes=axes, **options)

    def _moved(self, estimate: Estimate) -> Estimate:
        """Some of the fit's estimates, at the nearest curves that meet the constraints."""
        return replace(estimate, mean=estimate.mean + estimate.factor @ self.move)

    def _rows(self, weights: np.ndarray, level: float) -> pd.DataFrame:
        """The range of some quantities. The greatest of each is minus the least of its negative."""
        minimum, lower = self._least(weights, level)
        maximum, upper = 0.0 - self._least(-weights, level)
        maximum = np.maximum(minimum, maximum)  # in case of rounding
        return pd.DataFrame(np.column_stack([minimum, maximum, lower, upper]), columns=COLUMNS)

    def _difference(self, pair: np.ndarray, level: float) -> pd.Series:
        table, gap, middle = self.table, pair[1] - pair[0], pair.mean(axis=0)
        # The middle of the two predictors is an identified anchor plus a multiple of their gap.
        multiple = middle @ null_direction(table) / movement(table, gap, "This contrast")
        ranges = self._rows(np.array([gap, middle, middle - multiple * gap]), level)
        found = pd.Series(np.nan, COLUMNS)
        for ends in (COLUMNS[:2], COLUMNS[2:]):
            gaps, middles, anchors = ranges[ends].to_numpy()
            # On a curved scale the extremes need not be at the ends, which may be infinite.
            gaps = np.tan(np.linspace(np.arctan(gaps[0]), np.arctan(gaps[1]), POINTS))
            middles = (anchors[:, None] + multiple * gaps).clip(*middles)
            with np.errstate(over="ignore", invalid="ignore"):
                values = table.to_natural(middles + gaps / 2) - table.to_natural(middles - gaps / 2)
            found[ends] = np.nanmin(values), np.nanmax(values)
        return found.mask(found.abs() > _ENDLESS, found * np.inf)

    def _least(self, weights: np.ndarray, level: float) -> np.ndarray:
        """The least value of some quantities, and its lower confidence limit.

        A quantity is q = q₀ + rπ along the solution line, so at edge j it is qⱼ = q₀ + r eⱼ. The
        edges that hold it up are the floors if r > 0, and the ceilings if r < 0. With m of them,

            minimum = max qⱼ,    lower = max (qⱼ − t se(qⱼ)),

        where t is Student's quantile at 1 − (1 − level) / 2m (Bonferroni). The arrays below have
        a row for each quantity and a column for each edge.
        """
        q0, e = self.fit.stacked.map(weights), self.edges
        r = (weights @ null_direction(self.table))[:, None]
        q = _sum(q0.mean[:, None], r * e.mean)
        nearest = _sum(self._moved(q0).mean[:, None], r * self._moved(e).mean)
        variance = _sum(q0.se[:, None] ** 2 + (r * e.se) ** 2, 2 * r * (q0.factor @ e.factor.T))
        se = np.sqrt(variance.clip(0))

        # Where r = 0 the data alone fix the quantity, and any one edge gives it.
        first = np.arange(len(e.mean)) == 0
        holds_up = np.where(np.abs(r) > STILL, self.is_floor == (r > 0), first)
        # A limit that was stated, and not estimated, has no error and does not count in m.
        is_estimated = se > STILL * np.abs(r) * self.fit.estimate[Block.theta].se.max()
        m = (holds_up & is_estimated).sum(axis=1, keepdims=True).clip(1)
        margin = special.stdtrit(e.df, 1 - tails(level)[0] / m) * se * is_estimated
        candidates = [nearest, q - margin, nearest - margin]
        minimum, *lowers = np.max(candidates, axis=-1, where=holds_up, initial=-np.inf)
        return np.array([minimum, np.minimum(*lowers)]) + 0.0

    def _display(self) -> Display:
        units = (
            f"Bounds on the slopes, in {self.table.scale} per year, with a "
            f"{100 * self.level:g}% interval:"
        )
        slopes = self.slopes.map(lambda value: "no limit" if np.isinf(value) else short(value))
        return [f"Assumption: {self.assumption}", units], slopes, self.notes


def bounds(
    data: LexisTable | Identified,
    *constraints: Constraint,
    level: float = 0.95,
    errors: str | None = None,
) -> Bounds:
    """Bound the slopes and effects by constraints on their sign, size or shape.

    This is the bounding analysis of Fosse and Winship (2019). Along the solution line the effects
    are b₀ + πv, so an inequality wᵀb ≥ c cuts it at one period slope, its *edge*:

        e = (c − wᵀb₀) / wᵀv.

    The edge is a floor if wᵀv > 0, and otherwise a ceiling. The highest floor and the lowest
    ceiling bind. Because the tightest of many noisy limits is too tight, the intervals move each
    limit outwards by a Bonferroni multiple of its standard error before choosing.

    Noise can put a floor above a ceiling. The estimates then come from the nearest curves that
    meet the constraints, and the intervals take in those curves' intervals as well, so that they
    do not shrink as the data come closer to refuting the constraints.

    Parameters
    ----------
    data
        A table, a `Fit` or a `Posterior`.
    constraints
        Any number of `Constraint`, on any dimensions.
    level
        The least probability with which an interval covers the true range.
    errors
        For a table, as in `apc.fit`.

    Returns
    -------
    Bounds
        The range of every slope and effect.

    Raises
    ------
    IdentificationError
        If the data refute the constraints, with p below 0.01. It names the worst conflict.

    Examples
    --------
    >>> bounds = apc.bounds(apc.datasets.party_strength(), apc.increasing("age", degree=2))
    >>> round(float(bounds.slopes.loc["age", "minimum"]), 5)
    0.00424
    """
    if not constraints or not all(isinstance(each, Constraint) for each in constraints):
        raise IdentificationError(
            "Give one or more constraints, such as apc.slope_range, apc.increasing or apc.peak."
        )
    tails(level)
    fit = as_identified(data, errors)
    table, words = fit.table, [constraint.describe(fit.table) for constraint in constraints]
    rows = [
        (weights, limit, (text, part))
        for constraint, text in zip(constraints, words, strict=True)
        for weights, limit, part in constraint.inequalities(table)
    ]
    w, c, sources = zip(*rows, strict=True)
    r = np.array(w) @ null_direction(table)
    edges, is_floor = fit.stacked.map(-np.array(w) / r[:, None], c / r), r > 0
    move, conflict = reconcile(table, edges, is_floor, sources)
    sentence = ", and ".join(words)
    return Bounds(table, fit, edges, is_floor, move, f"T{sentence[1:]}.", conflict, level)


def _sum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Terms that cancel give exactly zero, so that a stated limit of zero keeps no stray sign."""
    total = first + second
    return np.where(np.abs(total) < ROUNDING * np.abs(first), 0.0, total)
