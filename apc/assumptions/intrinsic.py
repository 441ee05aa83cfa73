"""The intrinsic estimator."""

from apc.core.effects import Effects
from apc.core.fit import as_identified
from apc.core.identified import Identified
from apc.core.layout import Block, null_direction
from apc.design import coded_coefficients
from apc.tables.lexis import LexisTable

CODING_PHRASES = {
    "last": "sum-to-zero coding that drops the last level",
    "first": "sum-to-zero coding that drops the first level",
    "reference": "coding against the first level",
}


def intrinsic(
    table: LexisTable | Identified,
    coding: str = "last",
    dispersion: float | None = None,
    *,
    errors: str | None = None,
) -> Effects:
    """The intrinsic estimator (Fu 2000): the best fit whose coded coefficients are shortest.

    The best fits are b + δv for any δ, where v is the design's null vector. The shortest has

        vᵀb = 0,

    so the answer depends on the coding and on the number of groups. The intercept is left out of
    b and v, so that the units of a rate cannot move the slopes. That matters only under reference
    coding or when a whole level is missing; otherwise this is the pseudo-inverse.

    Parameters
    ----------
    coding
        As in `apc.design.classical`.
    dispersion, errors
        As in `apc.fit`.

    Returns
    -------
    Effects
        With the errors of the fit, which take the constraint as true.

    Examples
    --------
    >>> table = apc.datasets.breast_cancer()
    >>> [round(float(apc.intrinsic(table, c).slopes["period"]), 5) for c in ("last", "first")]
    [0.00967, 0.00301]
    """
    result = as_identified(table, errors, dispersion)
    table = result.table
    table.require_grid("The intrinsic estimator")
    C = coded_coefficients(table, coding)[Block.effects]  # takes a stacked vector to b
    v = C @ null_direction(table)
    assumption = f"The effects are orthogonal to the null vector under {CODING_PHRASES[coding]}."
    return result.assuming(result.solve(v @ C), assumption, f"intrinsic ({coding})")
