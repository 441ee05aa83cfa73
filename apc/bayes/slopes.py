"""A posterior that includes the slopes, and so has effects to give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from apc.bayes.description import Description
from apc.bayes.slope_priors import SlopePrior
from apc.core.effects import Effects
from apc.core.estimate import Estimate, tails
from apc.core.groups import Groups, Held
from apc.core.identified import Identified
from apc.core.layout import THETA, Block, identified_basis, null_direction, slopes_on_line
from apc.tables.display import Display, Displayed
from apc.tables.lexis import LexisTable
from apc.tables.result import titled

HARDLY_NARROWED = 0.9  # if the weights leave this share of the draws effective, θ is the data's


@dataclass(frozen=True, eq=False, repr=False)
class SlopePosterior(Displayed):
    """The posterior under a stated assumption about the slopes.

    Attributes
    ----------
    idata : xarray.DataTree
        The draws, with ``age_slope``, ``period_slope`` and ``cohort_slope``.
    method : str
        ``"reweighted"`` if earlier draws were reused, ``"joint"`` if the slopes were sampled.
    assumption : str
        The priors, in one sentence.
    description : Description
        What was sampled, as in `Posterior`.

    Examples
    --------
    >>> post = apc.bayes.sample(apc.datasets.party_strength(), seed=1)
    >>> result = post.with_slope_priors(age=apc.priors.between(0.004, 0.006), seed=1)
    >>> result.summary().loc["age", "informed_by"]
    'its prior alone'
    """

    table: LexisTable
    idata: xr.DataTree
    description: Description
    _identified: Identified  # the `Posterior` that this came from
    method: str
    assumption: str
    name: str
    _draws: np.ndarray  # of the identified coefficients, and in the last column the period slope
    _priors: Mapping[str, SlopePrior]

    @property
    def model(self) -> pm.Model:
        """The whole PyMC model, with ``age_slope`` and its fellows. See `Posterior.model`."""
        return self.description.build_model(slopes=self.priors)

    @property
    def notes(self) -> tuple[str, ...]:
        """The table's notes, and any on how it was fitted."""
        return self.description.notes

    @property
    def priors(self) -> dict[str, Any]:
        """The distributions that were given, by dimension."""
        return {dimension: each.slope.prior for dimension, each in self._priors.items()}

    @property
    def draws(self) -> pd.DataFrame:
        """Every draw of the three slopes and θ."""
        theta = self._draws[:, Block.theta]
        slopes = slopes_on_line(theta, "period", self._draws[:, -1])
        return pd.DataFrame(slopes | dict(zip(THETA, theta.T, strict=True)))

    def effects(self) -> Effects:
        """Posterior means, standard deviations and equal-tailed intervals of the effects.

        A prior with tails like the Cauchy's leaves the slopes with no mean. The estimate is then
        the point of the solution line at the median period slope.

        Returns
        -------
        Effects
        """
        centre = np.r_[self._draws[:, :-1].mean(axis=0), self._period_slope]
        basis = np.column_stack([identified_basis(self.table), null_direction(self.table)])
        stacked = _about(centre, self._draws).map(basis)
        words = self.assumption, self.name
        return Effects(self.table, stacked, *words, notes=self.notes, fit=self._identified)

    def predicted(self, dimension: str, *, at: Held = None, level: float = 0.95) -> pd.DataFrame:
        """Each group's probability, rate or score. See `Effects.predicted`."""
        return self.effects().predicted(dimension, at=at, level=level)

    def predicted_contrast(
        self, dimension: str, first: Groups, second: Groups, *, at: Held = None, level: float = 0.95
    ) -> pd.Series:
        """The difference between two `predicted` values. See `Effects.predicted_contrast`."""
        return self.effects().predicted_contrast(dimension, first, second, at=at, level=level)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each slope's prior interval beside its posterior, and what informed it.

        Returns
        -------
        pandas.DataFrame
            A row for each of the three slopes, and for θ₁ and θ₂.
        """
        draws = self.draws
        theta = draws[THETA].mean().to_numpy()
        centre = np.r_[*slopes_on_line(theta, "period", self._period_slope).values(), theta]
        frame = _about(centre, draws.to_numpy()).to_frame(draws.columns, level)
        ranges = {d: prior.slope.at(tails(level)) for d, prior in self._priors.items()}
        prior = pd.DataFrame(ranges, ["prior_lower", "prior_upper"], dtype=float).T
        sources = [self._source(name) for name in frame.index]
        frame = prior.reindex(frame.index).join(frame).assign(informed_by=sources)
        return titled(frame, "Slopes and their priors", self, level)

    def plot(self, axes: Any = None, **options: Any) -> Any:
        """Each slope's prior and posterior. See `apc.plot.slope_posteriors`."""
        from apc import plot

        return plot.slope_posteriors(self.draws, self.priors, axes=axes, **options)

    @property
    def _has_no_mean(self) -> bool:
        return bool(self._priors) and all(p.stated.heavy_tailed for p in self._priors.values())

    @property
    def _period_slope(self) -> float:
        draws = self._draws[:, -1]
        return float(np.median(draws) if self._has_no_mean else draws.mean())

    def _source(self, name: str) -> str:
        """What informed a slope, or a θ."""
        data = "data (in your own model)" if self.description.changed else "data"
        if name in THETA:
            efficiency = self.idata["posterior"].attrs.get("weight_efficiency", 0)
            return data if efficiency >= HARDLY_NARROWED else f"{data} and priors"
        if len(self._priors) != 1:
            return f"priors, and {data} through θ"
        ((only, prior),) = self._priors.items()
        alone = name == only and not prior.equality
        return "its prior alone" if alone else f"{data} and the {only} prior"

    def _display(self) -> Display:
        what = "Median slopes" if self._has_no_mean else "Slopes"
        lines = [f"Assumption: {self.assumption}", f"{what}, in {self.table.scale} per year:"]
        return lines, self.summary().dropna(axis="columns", how="all"), self.notes


def _about(centre: np.ndarray, draws: np.ndarray) -> Estimate:
    """Draws as an estimate with this centre, which need not be their mean."""
    return Estimate(centre, (draws - centre).T / np.sqrt(len(draws) - 1), sampled=True)
