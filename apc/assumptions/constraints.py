"""Statements about the sign, size or shape of the effects, for `apc.bounds`."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from apc.core.groups import (
    Groups,
    as_window,
    contrast_weights,
    contrasted,
    covered,
    labels,
    movement,
    years,
)
from apc.core.layout import embed, line_weights, polynomials
from apc.errors import DataError, IdentificationError, choose
from apc.tables.axes import DIMENSIONS, Window
from apc.tables.lexis import LexisTable


class Inequality(NamedTuple):
    """``weights @ stacked vector >= limit``, and any words that place it in its constraint."""

    weights: np.ndarray
    limit: float
    part: str = ""


@dataclass(frozen=True, repr=False)
class Constraint:
    """An assumption for `apc.bounds`: some linear inequalities, with a description.

    Make one with `apc.slope_range`, `apc.contrast_range`, `apc.increasing`, `apc.decreasing`,
    `apc.peak` or `apc.trough`. A range of years covers the groups that start within it.

    Examples
    --------
    >>> apc.slope_range("period", at_most=0)
    <the period slope is at most 0>
    """

    statement: str  # with {} in the place of each of the groups
    inequalities: Callable[[LexisTable], list[Inequality]]
    dimension: str
    groups: tuple[Groups, ...] = ()

    def __post_init__(self) -> None:
        choose(self.dimension, DIMENSIONS, "dimension")
        for each in self.groups:
            as_window(each)

    def describe(self, table: LexisTable) -> str:
        """The constraint as it applies to a table, with the groups that it covers there."""
        return self.statement.format(*(labels(table, self.dimension, x) for x in self.groups))

    def __repr__(self) -> str:
        return f"<{self.statement.format(*(years(each, ' to ') for each in self.groups))}>"


def slope_range(
    dimension: str,
    at_least: float | None = None,
    at_most: float | None = None,
    *,
    between: Window | None = None,
) -> Constraint:
    """A limit on the sign or size of one slope, in the units of the effects per year.

    With `between`, the slope is that of the least-squares line through those groups alone.

    Returns
    -------
    Constraint
        For `apc.bounds`.

    Examples
    --------
    >>> apc.slope_range("age", 0, 0.01)
    <the age slope is at least 0 and at most 0.01>
    >>> apc.slope_range("period", 0, 0, between=(2003, 2012))
    <the period slope from 2003 to 2012 is 0>
    """

    def slope(table: LexisTable) -> np.ndarray:
        kept = covered(table, dimension, between, least=2)
        return embed(table, dimension, line_weights(table.levels(dimension), kept))

    where, groups = _within(between)
    words, inequalities = _limited(slope, at_least, at_most)
    return Constraint(f"the {dimension} slope{where} is {words}", inequalities, dimension, groups)


def contrast_range(
    dimension: str,
    first: Groups,
    second: Groups,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Constraint:
    """A limit on the second group's effect minus the first's, in the units of the effects.

    Either may be a range of years, such as a generation, which stands for the mean effect of its
    groups. For rates the difference is the log of a ratio.

    Returns
    -------
    Constraint
        For `apc.bounds`.

    Examples
    --------
    >>> apc.contrast_range("cohort", (1946, 1964), (1965, 1980), at_most=0)
    <the mean cohort effect of 1965 to 1980 minus that of 1946 to 1964 is at most 0>
    """

    def difference(table: LexisTable) -> np.ndarray:
        weights = contrast_weights(table, dimension, first, second)
        movement(table, weights, f"The {contrasted(table, dimension, first, second)}")
        return weights

    words, inequalities = _limited(difference, at_least, at_most)
    statement = f"the mean {dimension} effect of {{}} minus that of {{}} is {words}"
    return Constraint(statement, inequalities, dimension, (second, first))


def increasing(
    dimension: str, between: Window | None = None, degree: int | None = None
) -> Constraint:
    """The effect never falls from one group to the next.

    Parameters
    ----------
    between
        The first and last level that the statement covers; by default all.
    degree
        Apply it to the polynomial of this degree that best fits those groups (2 is a line plus a
        quadratic), rather than to every step of the curve.

    Returns
    -------
    Constraint
        For `apc.bounds`.

    Examples
    --------
    >>> apc.increasing("age", between=(20, 60), degree=2)
    <the age effect (to degree 2) never falls from 20 to 60>
    """
    return _monotone(dimension, between, degree, 1)


def decreasing(
    dimension: str, between: Window | None = None, degree: int | None = None
) -> Constraint:
    """The effect never rises from one group to the next. The options are those of `increasing`.

    Returns
    -------
    Constraint
        For `apc.bounds`.

    Examples
    --------
    >>> apc.decreasing("cohort")
    <the cohort effect never rises>
    """
    return _monotone(dimension, between, degree, -1)


def peak(dimension: str, between: Groups, *, over: Window | None = None) -> Constraint:
    """The effect rises to a peak somewhere in a range of groups, and then falls.

    It never falls until the first of those groups, and never rises from the last. Nothing is
    assumed of the steps between them.

    Parameters
    ----------
    between
        The first and last level at which the peak may lie, or its one level.
    over
        The first and last level of the curve that has this shape; by default all.

    Returns
    -------
    Constraint
        For `apc.bounds`.

    Examples
    --------
    >>> apc.peak("age", between=(50, 64))
    <the age effect rises to a peak at 50 to 64 and then falls>
    """
    return _turning(dimension, between, over, 1, "rises to a peak at {} and then falls")


def trough(dimension: str, between: Groups, *, over: Window | None = None) -> Constraint:
    """The effect falls to a trough in a range of groups, and then rises. See `peak`.

    Returns
    -------
    Constraint
        For `apc.bounds`.

    Examples
    --------
    >>> apc.trough("age", between=(40, 54), over=(25, 69))
    <the age effect from 25 to 69 falls to a trough at 40 to 54 and then rises>
    """
    return _turning(dimension, between, over, -1, "falls to a trough at {} and then rises")


def _within(window: Window | None) -> tuple[str, tuple[Groups, ...]]:
    return ("", ()) if window is None else (" from {}", (window,))


def _limited(
    quantity: Callable[[LexisTable], np.ndarray], at_least: float | None, at_most: float | None
) -> tuple[str, Callable[[LexisTable], list[Inequality]]]:
    """The words and the inequalities that hold a quantity within limits."""
    low, high = -np.inf if at_least is None else at_least, np.inf if at_most is None else at_most
    given = [side for side in [("least", 1, low), ("most", -1, high)] if np.isfinite(side[-1])]
    if not (given and low <= high):
        raise IdentificationError(
            f"Give a number as at_least=, at_most= or both in order, not {at_least} and {at_most}."
        )

    def inequalities(table: LexisTable) -> list[Inequality]:
        return [Inequality(sign * quantity(table), sign * limit) for _, sign, limit in given]

    words = " and ".join(f"at {word} {limit:.4g}" for word, _, limit in given)
    return f"{at_least:.4g}" if at_least == at_most else words, inequalities


def _monotone(dimension: str, between: Window | None, degree: int | None, sign: int) -> Constraint:
    if degree is not None and not (isinstance(degree, Integral) and degree >= 1):
        raise ValueError(f"degree must be a whole number, at least 1, not {degree!r}.")

    def inequalities(table: LexisTable) -> list[Inequality]:
        kept = covered(table, dimension, between, least=2)
        return _stretches(table, dimension, np.flatnonzero(kept), sign, degree)

    where, groups = _within(between)
    smooth = "" if degree is None else f" (to degree {degree})"
    statement = f"the {dimension} effect{smooth} never {'falls' if sign > 0 else 'rises'}{where}"
    return Constraint(statement, inequalities, dimension, groups)


def _turning(
    dimension: str, between: Groups, over: Window | None, sign: int, shape: str
) -> Constraint:
    def inequalities(table: LexisTable) -> list[Inequality]:
        whole = np.flatnonzero(covered(table, dimension, over, least=2))
        turn = np.flatnonzero(covered(table, dimension, between))
        if not set(turn) < set(whole):
            raise DataError(
                f"between={between} must lie within the curve, which runs over {dimension} "
                f"{labels(table, dimension, over or (-np.inf, np.inf))}, and leave some of it out."
            )
        before = _stretches(table, dimension, whole[whole <= turn[0]], sign)
        return before + _stretches(table, dimension, whole[whole >= turn[-1]], -sign)

    where, groups = _within(over)
    statement = f"the {dimension} effect{where} {shape}"
    return Constraint(statement, inequalities, dimension, (*groups, between))


def _stretches(
    table: LexisTable, dimension: str, places: np.ndarray, sign: int, degree: int | None = None
) -> list[Inequality]:
    """A slope of one sign over every stretch of 1, 2, 4, ... steps among these groups, and all.

    The single steps imply the rest. The longer stretches are there because they are less noisy,
    so that the interval stays useful when the groups are narrow.
    """
    levels, steps = table.levels(dimension)[places], len(places) - 1
    names = [table.group_label(dimension, level) for level in levels]
    basis = polynomials(levels)[:, : None if degree is None else degree + 1]
    effects = np.eye(table.indicators.shape[1])[table.block(dimension)][places]
    curve, found = basis @ basis.T @ effects, {}  # a row of weights for each point of the curve
    for length in sorted({min(2**power, steps) for power in range(steps.bit_length() + 1)} - {0}):
        for start in range(steps - length + 1):
            stretch, change = slice(start, start + length + 1), "fall" if sign > 0 else "rise"
            weights = sign * line_weights(levels[stretch]) @ curve[stretch]
            part = f" (for no {change} from {names[start]} to {names[start + length]})"
            # A polynomial has the same slope over many stretches, and each should count once.
            found[(weights.round(9) + 0.0).tobytes()] = Inequality(weights, 0.0, part)
    return list(found.values())
