"""The mixed model's design U = [X Z₂ Z₃ Z₄]: the three effects, and the misfit that cells share.

Each shared part is a curve in age times a curve in time:

    tilt      line(age) × independent(period)   an event that strikes old and young differently
    speed     walk(age) × line(period)          ages that change at different, steady speeds
    surface   walk(age) × walk(period)          a smooth remainder (Knorr-Held 2000, type IV)

Every curve has a mean variance of one, so a part's variance is what it adds to an average cell.
Start at `design_of`. `LargeDesign` changes the speed, and no result.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from apc.core.terms import Term
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable
from apc.tables.survey import cross_products

# The places in s of the five variances of `mixed`. The first two need no columns.
EXCESS, CELL, TILT, SPEED, SURFACE = range(5)
# A surface with up to this many waves is exact. Of more, only the longest are columns of U, and the
# rest are taken as independent from cell to cell.
EXACT_WAVES, LONGEST_WAVES = 250, 100
FEW_CELLS = 300  # up to here it is quicker to form U than to keep it sparse

type Blocks = Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]


def line(levels: np.ndarray) -> np.ndarray:
    """A centred straight line."""
    return (levels - levels.mean()) / levels.std()


def walk(levels: np.ndarray) -> np.ndarray:
    """A centred random walk as a sum of independent waves, with a column for each.

    Its covariance is K = −C Δ C, where Δ holds the distances between the levels and C centres
    them. The waves are the eigenvectors of K, each times the root of its eigenvalue.
    """
    C = np.eye(len(levels)) - 1 / len(levels)
    K = -C @ np.abs(levels[:, None] - levels) @ C
    variances, shapes = np.linalg.eigh(K / K.diagonal().mean())
    return shapes[:, 1:] * np.sqrt(variances[1:])  # the first is the level, which centring removed


def design_of(table: LexisTable, terms: Sequence[Term]) -> "Design":
    """U for a table's cells, where X has the `terms`: a plane and three curves."""
    age, period = table.positions("age"), table.positions("period")
    starts, start = np.unique(table.starts("period"), return_inverse=True)
    by_age, by_period, ones = walk(table.ages), walk(table.periods), np.ones(len(age))
    # A block is (value, pick, basis). In its columns, a cell has its value times basis[its pick].
    blocks = [(column, 0 * age, np.eye(1)) for column in (table.indicators @ terms[0].basis).T]
    for dimension, term in zip(DIMENSIONS, terms[1:], strict=False):  # any covariates come last
        blocks.append((ones, table.positions(dimension), term.basis[table.block(dimension)]))
    blocks.append((line(table.ages)[age], start[period], np.eye(len(starts))))  # the tilt
    blocks.append((line(table.periods)[period], age, by_age))  # the speed

    # The surface has a wave for each pair of the walks' waves. The longest have the most variance.
    variances = np.outer((by_age**2).sum(axis=0), (by_period**2).sum(axis=0))
    count = variances.size if variances.size <= EXACT_WAVES else LONGEST_WAVES
    longest = np.argsort(-variances, axis=None, stable=True)[:count]
    i, j = np.unravel_index(longest, variances.shape)
    surface = by_age[np.ix_(age, i)] * by_period[np.ix_(period, j)]
    left_out = 1 - variances[i, j].sum() / variances.sum() if count < variances.size else 0.0
    return (Design if len(age) <= FEW_CELLS else LargeDesign)(blocks, surface, left_out)


class Design:
    """U, from its blocks and the surface, and the four products with it that the model needs."""

    def __init__(self, blocks: Blocks, surface: np.ndarray, left_out: float) -> None:
        self.blocks, self.surface = blocks, surface
        self.left_out = left_out  # the share of the surface's variance that its columns lack
        *effects, tilts, speeds = (basis.shape[1] for _, _, basis in blocks)
        self.X, self.Z = slice(sum(effects)), slice(sum(effects), None)  # their places in U
        owners = np.repeat([TILT, SPEED, SURFACE], [tilts, speeds, surface.shape[1]])
        self.members = np.arange(5)[:, None] == owners  # row k marks Zₖ among the columns of Z

    def diagonals(self, K0: np.ndarray) -> np.ndarray:
        """D. Row k is the part of Kₖ that no two cells share, so Kₖ = diag(Dₖ) + ZₖZₖ'."""
        D = np.zeros((len(self.members), len(K0)))
        D[EXCESS], D[CELL], D[SURFACE] = K0, 1, self.left_out
        return D

    @cached_property
    def U(self) -> np.ndarray:
        columns = [value[:, None] * basis[pick] for value, pick, basis in self.blocks]
        return np.hstack([*columns, self.surface])

    def times(self, b: np.ndarray) -> np.ndarray:
        """Ub."""
        return self.U @ b

    def totals(self, y: Any) -> np.ndarray:
        """U'y."""
        return self.U.T @ y

    def gram(self, w: np.ndarray) -> np.ndarray:
        """U' diag(w) U."""
        weighted = np.sqrt(w)[:, None] * self.U
        return weighted.T @ weighted

    def variances(self, H: np.ndarray) -> np.ndarray:
        """The diagonal of U H U'."""
        return np.vecdot(self.U @ H, self.U)


class LargeDesign(Design):
    """The same products from U = [rows @ B, surface], with sparse rows and a block-diagonal B."""

    def __init__(self, blocks: Blocks, surface: np.ndarray, left_out: float) -> None:
        super().__init__(blocks, surface, left_out)
        values, picks, self.B = zip(*blocks, strict=True)
        self.Bt, self.k = [basis.T for basis in self.B], sum(basis.shape[1] for basis in self.B)
        *starts, width = np.cumsum([0, *map(len, self.B)])
        self.values, self.picks = np.column_stack(values), np.column_stack(picks) + starts
        ends = len(blocks) * np.arange(len(surface) + 1)
        entries = self.values.ravel(), self.picks.ravel(), ends
        self.rows = sparse.csr_array(entries, (len(surface), width))

    def times(self, b: np.ndarray) -> np.ndarray:
        return self.rows @ _by_blocks(self.B, b[: self.k]) + self.surface @ b[self.k :]

    def totals(self, y: Any) -> np.ndarray:
        return np.concatenate([_by_blocks(self.Bt, self.rows.T @ y), self.surface.T @ y])

    def gram(self, w: np.ndarray) -> np.ndarray:
        products = cross_products(self.rows, w).toarray()
        without = _by_blocks(self.Bt, _by_blocks(self.Bt, products).T)
        with_surface = self.totals(w[:, None] * self.surface)
        return np.block([[without, with_surface[: self.k]], [with_surface.T]])

    def variances(self, H: np.ndarray) -> np.ndarray:
        k, values, picks = self.k, self.values, self.picks
        BHB = _by_blocks(self.B, _by_blocks(self.B, H[:k, :k]).T)
        without = np.einsum("ni,nij,nj->n", values, BHB[picks[:, :, None], picks[:, None]], values)
        return without + np.vecdot(self.times(np.vstack([2 * H[:k, k:], H[k:, k:]])), self.surface)


def _by_blocks(bases: Sequence[np.ndarray], values: Any) -> np.ndarray:
    """The block-diagonal matrix of the bases, times the values."""
    ends = np.cumsum([basis.shape[1] for basis in bases])
    pieces = zip(bases, ends, strict=True)
    return np.concatenate([basis @ values[end - basis.shape[1] : end] for basis, end in pieces])
