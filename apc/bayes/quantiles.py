"""Any continuous prior, reduced to a table of its quantiles.

A table follows the prior's own scale and edges, so very narrow and one-sided priors need no
special care, and PyMC can use a SciPy distribution without knowing its density's gradient.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import Transform
from scipy import special, stats

from apc.bayes.compiled import data
from apc.errors import IdentificationError

SCORES = np.linspace(-7, 7, 561)
PROBABILITIES = special.ndtr(SCORES)
LARGEST_LOG = np.log(np.finfo(float).max)  # stands in for a density's infinite peak


def _is_unfrozen(prior: Any) -> bool:
    return isinstance(prior, stats.rv_continuous) and not isinstance(prior, stats.rv_histogram)


class Quantiles:
    """A prior's quantiles at the standard normal scores `SCORES`."""

    def __init__(self, prior: Any, name: str) -> None:
        usable = all(hasattr(prior, method) for method in ("ppf", "logpdf"))
        # SciPy's bare `norm` would pass for a standard normal. PreliZ marks the discrete ones.
        if not usable or getattr(prior, "kind", "") == "discrete" or _is_unfrozen(prior):
            raise TypeError(
                f"The prior for {name} must be a frozen continuous SciPy distribution, such as "
                f"scipy.stats.norm(0, 0.01), or one of PreliZ's, not {prior!r}."
            )
        self.prior = prior
        with np.errstate(all="ignore"):
            found = np.asarray(prior.ppf(np.r_[0, PROBABILITIES, 1]), dtype=float)
        self.values = found[1:-1].copy()
        if not (np.isfinite(self.values).all() and self.at(0.75) > self.at(0.25)):
            raise IdentificationError(
                f"The prior for {name} is not a proper distribution. Check that its scale is "
                "positive and finite; SciPy's uniform takes a lower limit and a width."
            )
        for end in (0, -1):
            if np.isfinite(found[end]):
                self.values[end] = found[end]

    @property
    def family(self) -> str:
        name = getattr(getattr(self.prior, "dist", None), "name", type(self.prior).__name__)
        return {"norm": "normal", "expon": "exponential"}.get(name, name)

    @property
    def heavy_tailed(self) -> bool:
        """Whether rare draws would decide a mean: the SD is over half of the 95% range."""
        mass = special.softmax(-(SCORES**2) / 2)
        variance = mass @ (self.values - mass @ self.values) ** 2
        return bool(np.sqrt(variance) > (self.at(0.975) - self.at(0.025)) / 2)

    def at(self, probability: Any) -> Any:
        return np.interp(special.ndtri(probability), SCORES, self.values)

    def log_density(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            found = self.prior.logpdf(values)
        return np.nan_to_num(found, nan=-np.inf, neginf=-np.inf, posinf=LARGEST_LOG)

    def surprise(self, values: np.ndarray) -> np.ndarray:
        """Twice the log density lost from the prior's middle half: about z² for a normal."""
        typical = np.log(0.5 / (self.at(0.75) - self.at(0.25)))
        return 2 * (typical - self.log_density(values)).clip(0)

    def variable(self, name: str) -> Any:
        """A variable of the open PyMC model, with this prior."""
        quantiles = data(f"{name}_quantiles", self.values)
        heights = data(f"{name}_heights", self.log_density(self.values).clip(-LARGEST_LOG))
        return pm.CustomDist(
            name,
            quantiles,
            heights,
            logp=_log_density,
            dist=lambda quantiles, _, size: _at_score(pm.Normal.dist(size=size), quantiles),
            support_point=lambda _, size, quantiles, heights: quantiles[len(SCORES) // 2],
            signature="(n),(n)->()",
            default_transform=_NormalScore(quantiles, heights),
            class_name="Tabulated",
        )


def _at_score(score: Any, quantiles: Any) -> Any:
    """Linear interpolation. The scores are evenly spaced, which spares compiling a search."""
    place = (pt.clip(score, SCORES[0], SCORES[-1]) - SCORES[0]) / (SCORES[1] - SCORES[0])
    i = pt.minimum(place.astype("int64"), len(SCORES) - 2)
    return quantiles[i] + (place - i) * (quantiles[i + 1] - quantiles[i])


def _log_density(value: Any, quantiles: Any, heights: Any) -> Any:
    return pt.interp(value, quantiles, heights, left=-np.inf, right=-np.inf)


class _NormalScore(Transform):
    """The sampler moves a value's normal score, whose prior is standard normal."""

    name = "score"

    def __init__(self, quantiles: Any, heights: Any) -> None:
        self.quantiles, self.heights = quantiles, heights

    def forward(self, value: Any, *inputs: Any) -> Any:
        return pt.interp(value, self.quantiles, SCORES)

    def backward(self, value: Any, *inputs: Any) -> Any:
        return _at_score(value, self.quantiles)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        """The derivative of a quantile by its score is the ratio of their densities."""
        height = _log_density(self.backward(value), self.quantiles, self.heights)
        return pm.logp(pm.Normal.dist(), value) - height
