"""Where each parameter lives, and the one direction in which the data are silent.

A *dimension* is one of the three clocks, and its *levels* are its groups' labels in years. Two
vectors describe a solution. The *stacked vector* is the intercept followed by the effect of every
age, period and cohort. The *identified coefficients*, the book's ξ, are the intercept, θ₁, θ₂ and
each dimension's polynomial terms from degree 2. A basis maps coefficients to the stacked vector,
and weights map the stacked vector to a quantity such as a slope.

If ages and periods are grouped in unequal widths, the data are also silent on some repeating
patterns, the *sawteeth*, which `settle` decides by a rule. With equal widths there are none.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import linalg, sparse

from apc.core.likelihood import empirical_information
from apc.errors import choose
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable

# How far each slope moves when the period slope rises by one.
DIRECTION = {"age": -1.0, "period": 1.0, "cohort": -1.0}
THETA = ["theta1", "theta2"]


class Block:
    """Named parts of the two vectors. `LexisTable.block` and `polynomial_block` go by dimension."""

    intercept = slice(0, 1)  # of both
    effects = slice(1, None)  # of the stacked vector
    theta = slice(1, 3)  # of the identified coefficients
    nonlinear = slice(3, None)


def polynomials(levels: np.ndarray) -> np.ndarray:
    """Orthonormal polynomials on the levels: column d has degree d.

    Returns
    -------
    ndarray
        A square matrix, with a row for each level.

    Examples
    --------
    >>> apc.design.polynomials([20, 25, 30])[:, 2].round(3).tolist()
    [0.408, -0.816, 0.408]
    """
    x = np.asarray(levels, dtype=float)
    return _polynomials(tuple(x - x.mean())).copy()


@lru_cache(maxsize=32)  # every fit, bound and plot of a table asks for the same three
def _polynomials(centred: tuple[float, ...]) -> np.ndarray:
    x = np.array(centred)
    basis = np.empty((len(x), len(x)), order="F")
    basis[:, 0] = len(x) ** -0.5
    # Each degree is x times the last, never a power of x, which would lose all precision.
    for degree in range(1, len(x)):
        lower, vector = basis[:, :degree], x * basis[:, degree - 1]
        for _ in range(2):  # the second pass removes the rounding error of the first
            vector -= lower @ (lower.T @ vector)
        basis[:, degree] = vector / np.sqrt(vector @ vector)
    return basis


def identified_basis(table: LexisTable) -> np.ndarray:
    """Maps (intercept, θ₁, θ₂, polynomial terms) to the stacked vector with no period slope."""
    curves = [embed(table, d, polynomials(table.levels(d))[:, 2:]) for d in DIMENSIONS]
    plane = [intercept(table), linear_effect(table, "age"), linear_effect(table, "cohort")]
    return np.column_stack([*plane, *curves])


def identified_coefficients(table: LexisTable) -> np.ndarray:
    """Maps a stacked vector whose effects sum to zero to its identified coefficients.

    Returns
    -------
    ndarray
        A row for each coefficient, and a column for each entry of the stacked vector.
    """
    rows = identified_basis(table).T
    rows[Block.intercept] -= null_direction(table)[Block.intercept] * slope_weights(table, "period")
    rows[Block.theta] = theta_weights(table)
    return settle(table, rows)


def predictor_weights(table: LexisTable) -> sparse.csr_array:
    """Maps the stacked vector to each cell's predictor, at the real dates of its respondents.

    Without respondents it is `table.indicators`: ones at a cell's intercept and three groups.
    """
    if not table.cells.shift.any():
        return table.indicators
    return sparse.csr_array(table.indicators.toarray() + table.cells.shift @ theta_weights(table))


def settle(table: LexisTable, coefficients: np.ndarray) -> np.ndarray:
    """Coefficients, or columns of them, with the sawtooth of unequal widths settled.

    Of all the solutions with the same fitted values, this is the one whose cohort curve has the
    smallest second differences, each weighted by its precision. A line has none, so the slope
    stays open.
    """
    if not table.sawteeth:
        return coefficients
    sawteeth, rule = _sawtooth_rule(table)
    return coefficients - sawteeth @ linalg.solve(rule @ sawteeth, rule @ coefficients)


def settled_basis(table: LexisTable) -> np.ndarray:
    """Columns that span the coefficients which `settle` leaves as they are: the identity matrix,
    unless the table has sawteeth."""
    cohort = polynomial_block(table, "cohort")
    if not table.sawteeth:
        return np.eye(cohort.stop)
    rule = _sawtooth_rule(table)[1]
    return linalg.block_diag(np.eye(cohort.start), linalg.null_space(rule[:, cohort]))


@lru_cache(maxsize=4)
def _sawtooth_rule(table: LexisTable) -> tuple[np.ndarray, np.ndarray]:
    """The directions that move no fitted value, and the normal equations that choose among them."""
    basis = identified_basis(table)
    lengths = np.linalg.norm(basis, axis=0)
    gram = (basis / lengths).T @ (table.indicators.T @ table.indicators) @ (basis / lengths)
    sawteeth = linalg.eigh(gram, subset_by_index=[0, table.sawteeth - 1])[1] / lengths[:, None]
    steps = np.diff(basis[table.block("cohort")], axis=0) / np.diff(table.cohorts)[:, None]
    curvature = np.diff(steps, axis=0)
    # Each second difference counts by its precision, or the noisy corner cohorts would decide.
    information = np.bincount(table.positions("cohort"), empirical_information(table))
    variance = np.convolve(1 / information, [1, 4, 1], "valid")
    return sawteeth, (curvature @ sawteeth).T / variance @ curvature


def identified_names(table: LexisTable) -> list[str]:
    terms = [f"{d}^{degree}" for d in DIMENSIONS for degree in range(2, len(table.levels(d)))]
    return ["intercept", *THETA, *terms]


def polynomial_block(table: LexisTable, dimension: str) -> slice:
    """A dimension's place among the identified coefficients."""
    terms = {d: len(table.levels(d)) - 2 for d in DIMENSIONS}  # all but a constant and a slope
    before = DIMENSIONS[: DIMENSIONS.index(dimension)]
    start = Block.nonlinear.start + sum(terms[d] for d in before)
    return slice(start, start + terms[dimension])


def embed(table: LexisTable, dimension: str, values: np.ndarray) -> np.ndarray:
    """A stacked vector, or columns of them, with these values for one dimension and zeros else."""
    stacked = np.zeros((table.indicators.shape[1], *np.shape(values)[1:]))
    stacked[table.block(dimension)] = values
    return stacked


def intercept(table: LexisTable) -> np.ndarray:
    """The stacked vector of an intercept of one."""
    return np.eye(1, table.indicators.shape[1])[0]


def linear_effect(table: LexisTable, dimension: str) -> np.ndarray:
    """The stacked vector of a slope of one per year in one dimension."""
    levels = table.levels(dimension)
    return embed(table, dimension, levels - levels.mean())


def null_direction(table: LexisTable) -> np.ndarray:
    """The change in the stacked vector that raises the period slope by one and no fitted value.

    It is the direction of the solution line. The book's null vector v points the other way.

    Returns
    -------
    ndarray
        A stacked vector.
    """
    vector = np.sum([DIRECTION[d] * linear_effect(table, d) for d in DIMENSIONS], axis=0)
    # Zero for a full table, but not once a cohort is trimmed.
    vector[Block.intercept] = sum(DIRECTION[d] * table.levels(d).mean() for d in DIMENSIONS)
    return vector


def slopes_on_line(theta: Any, dimension: str, slope: Any) -> dict[str, Any]:
    """The three slopes, given one of them and θ. Rows of draws of θ work too."""
    theta1, theta2 = np.transpose(theta)
    start = {"age": theta1, "period": 0.0, "cohort": theta2}
    period = DIRECTION[choose(dimension, DIMENSIONS, "dimension")] * (slope - start[dimension])
    return {d: start[d] + DIRECTION[d] * period for d in DIMENSIONS}


def walk_basis(table: LexisTable, dimension: str, order: int = 1) -> np.ndarray:
    """Maps a random walk's independent shocks to one dimension's effects, which sum to zero.

    The walk runs over every group of the grid, including any that have no data.
    """
    levels = table.levels(dimension)
    place = ((levels - levels[0]) / table.step(dimension)).round().astype(int)
    walk = np.linalg.matrix_power(np.tri(place[-1] + 1), order)[place, order:]
    return walk - walk.mean(axis=0)


def slope_weights(table: LexisTable, dimension: str, by_cells: bool = False) -> np.ndarray:
    """The weights on the stacked vector that give a dimension's least-squares slope.

    Returns
    -------
    ndarray
        A weight for each entry of the stacked vector. The slope is per year.
    """
    counts = np.bincount(table.positions(dimension)) if by_cells else 1
    return embed(table, dimension, line_weights(table.levels(dimension), counts))


def line_weights(x: np.ndarray, w: np.ndarray | float = 1) -> np.ndarray:
    """The weights on some values that give their least-squares slope in x, with weights w."""
    centred = x - np.average(x, weights=w * np.ones(len(x)))
    return w * centred / np.sum(w * centred**2)


def theta_weights(table: LexisTable, by_cells: bool = False) -> np.ndarray:
    """Two rows of weights on the stacked vector, for θ₁ and θ₂."""
    age, period, cohort = (slope_weights(table, d, by_cells) for d in DIMENSIONS)
    return np.array([age + period, cohort + period])
