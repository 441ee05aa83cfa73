"""Estimates that break their constraints: could it be noise, and what lies nearest?"""

from collections.abc import Sequence

import numpy as np
import scipy  # which loads scipy.optimize on first use

from apc.core.estimate import Estimate
from apc.core.submodels import f_test
from apc.errors import IdentificationError
from apc.tables.display import short
from apc.tables.lexis import LexisTable

REFUTED = 0.01  # the p-value below which constraints are refused
ROUNDING = 1e-10  # two numbers that differ by this share of their size are the same number
_FREE = 1e4  # the open slope's unit in `least_move`, so large that moving it costs nothing
_EXACT = 1e-6  # an error this small, beside the overlap, belongs to a limit that was stated


def reconcile(
    table: LexisTable, edges: Estimate, is_floor: np.ndarray, sources: Sequence[tuple[str, str]]
) -> tuple[np.ndarray, str | None]:
    """The move that brings the estimates within the constraints, and the reason for any."""
    overlap = edges.mean[is_floor].max(initial=-np.inf) - edges.mean[~is_floor].min(initial=np.inf)
    if overlap <= ROUNDING * np.abs(edges.mean).max():
        return np.zeros(edges.factor.shape[1]), None
    move, df = least_move(edges, is_floor)
    distance = move @ move
    p_value = f_test(table, distance, df, edges.df)["p_value"] if distance < np.inf else 0.0
    floor, ceiling = _worst_pair(edges, is_floor)
    (first, first_part), (second, second_part) = sources[floor], sources[ceiling]
    other = "it also" if first == second else f'"{second}"'
    reason = (
        f'"{first}" needs a period slope of at least {short(edges.mean[floor])}{first_part}, but '
        f"{other} needs at most {short(edges.mean[ceiling])}{second_part}."
    )
    if p_value < REFUTED:
        raise IdentificationError(
            f"The constraints conflict (p < {REFUTED}): {reason} Drop one, or state it for "
            "fewer groups: a peak or trough takes over=, and the others between=."
        )
    return move, (
        f"The estimates break the constraints, though within sampling error (p = {p_value:.2g}): "
        f"{reason} The nearest curves that meet them allow one slope only, so report the interval."
    )


def _worst_pair(edges: Estimate, is_floor: np.ndarray) -> tuple[int, int]:
    """The floor and the ceiling that overlap by the most standard errors."""
    floors, ceilings = np.flatnonzero(is_floor), np.flatnonzero(~is_floor)
    overlap = np.subtract.outer(edges.mean[floors], edges.mean[ceilings])
    variance = np.add.outer(edges.se[floors] ** 2, edges.se[ceilings] ** 2)
    variance -= 2 * edges.factor[floors] @ edges.factor[ceilings].T
    scores = overlap / np.sqrt(variance.clip((_EXACT * overlap.max()) ** 2))
    floor, ceiling = np.unravel_index(scores.argmax(), scores.shape)
    return int(floors[floor]), int(ceilings[ceiling])


def least_move(edges: Estimate, is_floor: np.ndarray) -> tuple[np.ndarray, int]:
    """The shortest z for which no floor in ``edges.mean + edges.factor @ z`` is above a ceiling.

    The length of z is a distance in standard errors. With the open slope as one more unknown, in
    x, this is Lawson and Hanson's least distance programming:

        minimise |x| subject to Gx ≥ h.

    They solve it by the u ≥ 0 that minimises |Eu − f|, where E = [G h]ᵀ and f = (0, …, 0, 1). The
    inequalities with u > 0 bind, and no x will do if Eu = f.

    Returns
    -------
    z : ndarray
        Infinite if no move will do.
    df : int
        The equalities that the move leaves among the edges, which is the degrees of freedom of
        its squared length (Cox and Shi 2023).
    """
    floor, ceiling = edges.mean[is_floor].max(), edges.mean[~is_floor].min()
    sign, unit = np.where(is_floor, 1.0, -1.0), max(floor - ceiling, edges.se.max())
    G = sign[:, None] * np.column_stack([-edges.factor / unit, np.full(len(sign), _FREE)])
    h = sign * (edges.mean - (floor + ceiling) / 2) / unit
    E = np.vstack([G.T, h])
    f = np.r_[np.zeros(len(E) - 1), 1.0]
    u, residual = scipy.optimize.nnls(E, f, maxiter=30 * len(sign))
    if residual < _EXACT:
        return np.full(edges.factor.shape[1], np.inf), 1
    binds = u > 0
    x = np.linalg.lstsq(G[binds], h[binds])[0]
    return x[:-1], max(1, binds.sum() - 1)
