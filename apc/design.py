"""Design matrices: the classical model, its null vector, and the linearised model."""

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from apc.core import layout
from apc.core.groups import contrast_weights
from apc.core.layout import identified_coefficients, polynomials, slope_weights
from apc.core.layout import null_direction as tilt
from apc.errors import choose
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable

CODINGS = ("last", "first", "reference")

__all__ = [
    "classical",
    "coding_basis",
    "contrast_weights",
    "identified_coefficients",
    "linearised",
    "null_vector",
    "polynomials",
    "slope_weights",
    "tilt",
]


def classical(table: LexisTable, coding: str = "last") -> pd.DataFrame:
    """The design matrix of the classical model, with one row for each cell.

    Parameters
    ----------
    coding
        ``"last"`` or ``"first"``: sum-to-zero coding with that level dropped.
        ``"reference"``: 0/1 coding against the first level.

    Returns
    -------
    DataFrame
        Cells by coefficients, the intercept first. Its rank is one less than its width.

    Examples
    --------
    >>> X = apc.design.classical(apc.datasets.breast_cancer())
    >>> X.shape, int(np.linalg.matrix_rank(X))
    ((78, 35), 34)
    """
    matrix = layout.predictor_weights(table) @ coding_basis(table, coding)
    return pd.DataFrame(matrix, table.index, _coded_names(table, coding))


def null_vector(table: LexisTable, coding: str = "last") -> pd.Series:
    """The unit vector that the classical design maps to zero, signed to raise the age slope.

    Returns
    -------
    Series
        v, with Xv = 0, by the columns of `classical`.

    Examples
    --------
    >>> table = apc.datasets.breast_cancer()
    >>> bool(np.allclose(apc.design.classical(table) @ apc.design.null_vector(table), 0))
    True
    """
    vector = -coded_coefficients(table, coding) @ tilt(table)
    return pd.Series(vector / np.linalg.norm(vector), _coded_names(table, coding), name="null")


def linearised(table: LexisTable) -> pd.DataFrame:
    """The design of the linearised model (Fosse's equation 8.20), with one row for each cell.

    The columns ``age``, ``period`` and ``cohort`` are centred years, so their coefficients are
    slopes per year. ``age^2`` and the like are unit-norm orthogonal polynomials. Drop ``period``
    and the design has full rank, with θ₁ on ``age`` and θ₂ on ``cohort``.

    Returns
    -------
    DataFrame
        Cells by coefficients: the intercept, the three slopes, and the polynomials.

    Examples
    --------
    >>> list(apc.design.linearised(apc.datasets.breast_cancer()).columns[:6])
    ['intercept', 'age', 'period', 'cohort', 'age^2', 'age^3']
    """
    table.require_grid("The linearised design")
    identified, slopes = (
        layout.identified_basis(table),
        [layout.linear_effect(table, d) for d in DIMENSIONS],
    )
    basis = np.column_stack(
        [identified[:, layout.Block.intercept], *slopes, identified[:, layout.Block.nonlinear]]
    )
    names = ["intercept", *DIMENSIONS, *layout.identified_names(table)[layout.Block.nonlinear]]
    return pd.DataFrame(layout.predictor_weights(table) @ basis, table.index, names)


def coding_basis(table: LexisTable, coding: str) -> np.ndarray:
    """Maps the coefficients of a coding to a stacked vector.

    Returns
    -------
    ndarray
        B, such that B times the coefficients is the stacked vector.
    """
    table.require_grid("The classical design")
    blocks = []
    for dimension in DIMENSIONS:
        size = len(table.levels(dimension))
        block = np.eye(size)[:, _kept(coding)]
        if coding != "reference":
            block[-1 if coding == "last" else 0] = -1
        blocks.append(block)
    return block_diag(1, *blocks)


def coded_coefficients(table: LexisTable, coding: str) -> np.ndarray:
    """Maps a stacked vector whose effects sum to zero to the coefficients of a coding."""
    table.require_grid("The classical design")
    identity = np.eye(table.indicators.shape[1])
    intercept, rows = identity[0], []
    for dimension in DIMENSIONS:
        picks = identity[table.block(dimension)]
        baseline = picks[0] * (coding == "reference")
        intercept = intercept + baseline
        rows.append(picks[_kept(coding)] - baseline)
    return np.vstack([intercept, *rows])


def _kept(coding: str) -> slice:
    return slice(None, -1) if choose(coding, CODINGS, "coding") == "last" else slice(1, None)


def _coded_names(table: LexisTable, coding: str) -> list[str]:
    names = [f"{d} {level:g}" for d in DIMENSIONS for level in table.levels(d)[_kept(coding)]]
    return ["intercept", *names]
