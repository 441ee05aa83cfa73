"""The posterior and the priors as tables of quantiles, which are all that the page works with.

Under a prior on one slope, each effect is its value where that slope is zero, plus a multiple of
the slope, and the two parts are independent. So the page need only add two distributions.
"""

from functools import cache
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from scipy import special

from apc.core.estimate import Estimate
from apc.core.groups import contrast_weights
from apc.core.identified import Identified
from apc.core.layout import slope_weights
from apc.tables.axes import DIMENSIONS

# A table has quantiles at equally spaced normal scores out to here, so its 95% limits are exact.
REACH = 2 * float(special.ndtri(0.975))
MOST_PAIRS = 12
# Where `priors.elicited` lets the most likely slope lie, as a share of the way between the limits.
POSITIONS = (0.01, 0.99)


@cache
def shapes() -> dict[str, Any]:
    """Each family of prior at unit scale. The page shifts and stretches them."""
    from apc import priors  # which is slow to import

    def table(prior: Any) -> list[float]:
        return _rounded(prior.ppf(_probabilities(33)))

    return {
        "reach": REACH,
        "positions": POSITIONS,
        "elicited": [table(priors.elicited(p, 0, 1)) for p in np.linspace(*POSITIONS, 49)],
        "nearZero": table(priors.near_zero(1)),
        "between": table(priors.between(0, 1)),
        "beyond": table(priors.beyond(0, mean=1)),
        "normal": [-REACH, REACH],
    }


def anchors(post: Identified, dimension: str) -> list[dict[str, Any]]:
    """The points of the solution line where something that may be given a prior is zero.

    That is each slope, and the difference between neighbouring groups of `dimension`.
    """
    table = post.table
    found = [{"name": d} | _anchor(post, d, slope_weights(table, d)) for d in DIMENSIONS]
    levels = table.levels(dimension).tolist()
    for first, second in pairwise(levels[:: ceil((len(levels) - 1) / MOST_PAIRS)]):
        name = " and ".join(table.group_label(dimension, level) for level in (first, second))
        point = _anchor(post, dimension, contrast_weights(table, dimension, first, second))
        found.append({"name": name, "pair": [first, second]} | point)
    return found


def _anchor(post: Identified, dimension: str, weights: np.ndarray) -> dict[str, Any]:
    table, point = post.table, post.solve(weights)
    slopes = point.map(np.array([slope_weights(table, d) for d in DIMENSIONS]))
    return {
        "dimension": dimension,
        "slope": slopes.mean[DIMENSIONS.index(dimension)].item(),
        "slopes": dict(zip(DIMENSIONS, _tables(slopes), strict=True)),
        "effects": {d: _tables(point[table.block(d)]) for d in DIMENSIONS},
    }


def _tables(estimate: Estimate) -> list[list[float]]:
    return [_rounded(row) for row in np.quantile(estimate.draws, _probabilities(9), axis=0).T]


def _probabilities(count: int) -> np.ndarray:
    return special.ndtr(np.linspace(-REACH, REACH, count))


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.5g}") for value in values]
