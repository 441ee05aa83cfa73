"""How a conclusion moves with the assumed slope, and where it changes sign."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apc.core.estimate import Estimate, tails
from apc.core.fit import as_identified
from apc.core.groups import Groups, contrast_weights, movement, years
from apc.core.identified import Identified
from apc.core.layout import DIRECTION, slope_weights
from apc.errors import IdentificationError
from apc.tables.axes import DIMENSIONS
from apc.tables.display import Display, Displayed
from apc.tables.lexis import LexisTable
from apc.tables.result import titled


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Displayed):
    """A slope or contrast as a straight-line function of an assumed slope.

    Attributes
    ----------
    rate : float
        The change in the quantity for a unit change in the assumed slope.

    Examples
    --------
    >>> curve = apc.sensitivity(apc.datasets.party_strength(), "cohort", assumed="age")
    >>> curve.to_frame([0.005])["estimate"].round(4).tolist()
    [-0.0048]
    """

    table: LexisTable
    dimension: str
    contrast: tuple[Groups, Groups] | None
    quantity: str
    assumed: str
    scale: str
    at_zero: Estimate
    rate: float
    notes: tuple[str, ...]
    level: float = 0.95
    fit: Identified | None = None

    @property
    def tipping_point(self) -> pd.Series:
        """The assumed slope at which the quantity is zero, with its interval.

        Inside that interval, the quantity's own interval includes zero.
        """
        point = self.at_zero.map(np.array([-1 / self.rate])).to_series("tipping point", self.level)
        return titled(point, "", self, self.level)

    def to_frame(self, slopes: Any = None) -> pd.DataFrame:
        """The quantity at each assumed slope; by default from zero to past the tipping point.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper, by assumed slope.
        """
        if slopes is None:
            low, high = np.sort([0.0, *self.tipping_point[["lower", "upper"]]])[[0, -1]]
            margin = 0.4 * (high - low) or 1.0
            slopes = np.linspace(low - margin, high + margin, 41)
        slopes = np.atleast_1d(np.asarray(slopes, dtype=float))
        curve = self.at_zero.map(np.ones((len(slopes), 1)), self.rate * slopes)
        frame = curve.to_frame(pd.Index(slopes, name=f"{self.assumed} slope"), self.level)
        return titled(frame, f"The {self.quantity}", self, self.level)

    def plot(self, slopes: Any = None, ax: Any = None, **options: Any) -> Any:
        """The line, its interval and the tipping point. See `apc.plot.sensitivity`.

        Returns
        -------
        Any
            What `apc.plot.sensitivity` returns.
        """
        from apc import plot

        return plot.sensitivity(self, slopes, ax=ax, **options)

    def _display(self) -> Display:
        side = "below" if self.rate > 0 else "above"
        line = f"The {self.quantity} is negative if the {self.assumed} slope is {side}:"
        return [line], self.tipping_point.to_frame().T, self.notes


def sensitivity(
    data: LexisTable | Identified,
    dimension: str,
    contrast: tuple[Groups, Groups] | None = None,
    *,
    assumed: str = "age",
    level: float = 0.95,
    errors: str | None = None,
) -> Sensitivity:
    """Trace a dimension's slope, or a contrast of two of its groups, along the solution line.

    The quantity q is a straight line in the assumed slope s. The data give q₀, and the design r:

        q = q₀ + r s,    which is zero at the tipping point s = −q₀ / r.

    Parameters
    ----------
    data
        A table, a `Fit` or a `Posterior`.
    contrast
        Two levels, or ranges of them; the quantity is the second's mean effect minus the first's.
    assumed
        The dimension whose slope is varied.
    level
        That of the intervals.
    errors
        For a table, as in `apc.fit`.

    Returns
    -------
    Sensitivity
        The line, with its tipping point.

    Examples
    --------
    >>> curve = apc.sensitivity(apc.datasets.party_strength(), "cohort", assumed="age")
    >>> round(float(curve.tipping_point["estimate"]), 4)
    0.0098
    """
    tails(level)
    fit = as_identified(data, errors)
    table = fit.table
    if contrast is None and dimension == assumed:
        others = " or ".join(f"assumed={other!r}" for other in DIMENSIONS if other != assumed)
        raise IdentificationError(
            f"The {dimension} slope is both the question and the assumption, so the data have no "
            f"say. Vary another slope, with {others}, or ask about two groups with contrast=."
        )
    if contrast is None:
        quantity, weights = f"{dimension} slope", slope_weights(table, dimension)
    else:
        quantity = f"{dimension} effect of {years(contrast[1])} minus {years(contrast[0])}"
        weights = contrast_weights(table, dimension, *contrast)
    at_zero = fit.solve(slope_weights(table, assumed)).map(weights)
    rate = float(movement(table, weights, f"The {quantity}") * DIRECTION[assumed])
    scale = f"{table.scale} per year" if contrast is None else table.scale
    return Sensitivity(
        table, dimension, contrast, quantity, assumed, scale, at_zero, rate, fit.notes, level, fit
    )
