"""The groups that users name, such as a generation, as weights and in words."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from apc.core.layout import embed, intercept, null_direction
from apc.errors import DataError, IdentificationError, choose
from apc.tables.axes import DIMENSIONS, Window, inside
from apc.tables.lexis import LexisTable

type Groups = float | Window  # a level, or the first and last year in which the groups start
type Held = Mapping[str, Groups] | None  # where the other dimensions are held; None: at their means

SAME_YEAR = 1e-3  # so that a level can be named as it is printed
STILL = 1e-9  # a quantity that moves this slowly along the solution line moves by rounding alone


def as_window(groups: Groups) -> Window:
    """A pair of years as it is, or one level as a pair."""
    ends = np.atleast_1d(groups)
    if ends.shape not in [(1,), (2,)] or ends.dtype.kind not in "iuf" or not ends[0] <= ends[-1]:
        raise DataError(f"Give one year, or a first and a last year in that order, not {groups!r}.")
    return ends[0].item(), ends[-1].item()


def covered(table: LexisTable, dimension: str, groups: Groups | None, least: int = 1) -> np.ndarray:
    """Which of a dimension's levels are among the groups. None stands for them all."""
    kept = inside(table.starts(dimension), None if groups is None else as_window(groups), dimension)
    if kept.sum() < least:
        raise DataError(
            f"{groups} covers {kept.sum()} of the {dimension} groups, and must cover at least "
            f"{least}. {_naming(table, dimension)}"
        )
    return kept


def level_weights(table: LexisTable, dimension: str, level: float) -> np.ndarray:
    """The weights on the stacked vector that pick out one group.

    With no grid, a year names the group that holds it, or else a point between two levels.
    """
    levels = table.levels(dimension)
    if not table.regular and isinstance(level, Real):
        level, _ = table.holding(dimension, level) or (level, None)
        if levels[0] - SAME_YEAR <= level <= levels[-1] + SAME_YEAR:
            shares = [np.interp(level, levels, each) for each in np.eye(len(levels))]
            return embed(table, dimension, np.array(shares))
    if level not in levels.tolist():
        raise DataError(
            f"The table has no {dimension} group {level!r}. {_naming(table, dimension)}"
        )
    return embed(table, dimension, levels == level)


def mean_weights(table: LexisTable, dimension: str, groups: Groups) -> np.ndarray:
    """The weights on the stacked vector that give the groups' mean effect, each counting once."""
    if np.ndim(groups) == 0:
        return level_weights(table, dimension, np.asarray(groups).item())
    kept = covered(table, dimension, groups)
    return embed(table, dimension, kept / kept.sum())


def contrast_weights(
    table: LexisTable, dimension: str, first: Groups, second: Groups
) -> np.ndarray:
    """The weights on the stacked vector that give the second group's effect minus the first's.

    Either may be a range of years, as in `Effects.contrast`.

    Returns
    -------
    ndarray
        A weight for each entry of the stacked vector.
    """
    weights = mean_weights(table, dimension, second) - mean_weights(table, dimension, first)
    if not weights.any():
        raise DataError(f"Two different {dimension} groups are needed, not {years(first)} twice.")
    return weights


def prediction_weights(
    table: LexisTable, dimension: str, groups: Sequence[Groups], at: Held = None
) -> np.ndarray:
    """A row for each of the groups: the intercept, its effect, and those of the groups held."""
    if not isinstance(at, Mapping | None):
        raise TypeError(f'at= names the groups to hold, as in {{"age": 50}}, and cannot be {at!r}.')
    weights = intercept(table) + [mean_weights(table, dimension, each) for each in groups]
    others = tuple(other for other in DIMENSIONS if other != dimension)
    for other, held in (at or {}).items():
        weights += mean_weights(table, choose(other, others, "A key of at="), held)
    return weights


def movement(table: LexisTable, weights: np.ndarray, quantity: str) -> np.ndarray:
    """How far weighted sums of the effects move as the period slope rises by one.

    It refuses any that stand still, in the name of this quantity.
    """
    r = weights @ null_direction(table)
    if (np.abs(r) < STILL).any():
        raise IdentificationError(
            f"{quantity} is the same under every slope, since its two sets of groups have the "
            "same middle. So it says nothing about the slope: take it from Effects.contrast."
        )
    return r


def years(groups: Groups, joiner: str = "–") -> str:
    """The groups as they were asked for: ``1960`` or ``1946–1964``."""
    return joiner.join(dict.fromkeys(f"{end:g}" for end in as_window(groups)))


def labels(table: LexisTable, dimension: str, groups: Groups) -> str:
    """The groups as the table has them: ``20–24`` or ``20–24 to 60–64``."""
    if np.ndim(groups) == 0:
        return table.group_label(dimension, as_window(groups)[0])
    ends = table.levels(dimension)[covered(table, dimension, groups)][[0, -1]]
    return " to ".join(dict.fromkeys(table.group_label(dimension, end) for end in ends))


def contrasted(table: LexisTable, dimension: str, first: Groups, second: Groups) -> str:
    """Two groups as the table has them, as in ``cohort effect of 1945–50 minus 1925–30``."""
    earlier, later = (labels(table, dimension, groups) for groups in (first, second))
    return f"{dimension} effect of {later} minus {earlier}"


def _naming(table: LexisTable, dimension: str) -> str:
    """How a dimension's groups are named, as a sentence for an error."""
    extent = "from {:g} to {:g}".format(*table.levels(dimension)[[0, -1]])
    if not table.regular:
        return f"The cells' mean {dimension}s run {extent}."
    return (
        f"Groups are named by their lower bounds, {extent} in steps of {table.step(dimension):g}."
    )
