"""The draws of what the data identify, and the step from them to priors on the slopes."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from apc.bayes import reweighting
from apc.bayes.conflict import require_agreement
from apc.bayes.convergence import MIN_ESS, diagnostics, divergences, faults_of
from apc.bayes.description import Description
from apc.bayes.sampling import Settings, draw
from apc.bayes.slope_priors import SlopePrior
from apc.bayes.slopes import SlopePosterior
from apc.core.effects import Effects
from apc.core.estimate import Estimate
from apc.core.fit import Fit, as_table
from apc.core.identified import Identified
from apc.core.layout import THETA, Block, predictor_weights, slopes_on_line
from apc.core.likelihood import replicate
from apc.core.noise import Noise
from apc.errors import ConvergenceError, DataError, IdentificationError
from apc.tables.axes import DIMENSIONS
from apc.tables.display import Display
from apc.tables.lexis import LexisTable
from apc.tables.outcome import Outcome
from apc.tables.result import Advice

# The share of the draws that slope priors must leave effective, for reweighting to be enough: it
# always is from the first, and from the second if the run was long.
EFFICIENT, TOLERABLE = 0.8, 0.3


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Identified):
    """Draws of what the data identify. It has no effects until the slopes have a prior.

    Its ``theta``, ``coefficients``, ``nonlinear``, ``second_differences`` and ``fitted`` are
    those of `Fit`, as posterior means with equal-tailed intervals.

    Attributes
    ----------
    idata : xarray.DataTree
        ``intercept``, ``theta1``, ``theta2``, ``age_polynomial`` and its two fellows, and the
        other variables of `model`. Under classical errors it has ``sigma``, and for counts also
        its square, ``dispersion``.
    description : Description
        Its ``likelihood`` and ``priors`` are sentences for a methods section, and ``changed`` says
        whether you wrote or changed the model.

    Examples
    --------
    >>> post = apc.bayes.sample(apc.datasets.breast_cancer(), seed=1)
    >>> round(float(post.theta.loc["theta1", "estimate"]), 2)
    0.08
    """

    idata: xr.DataTree
    description: Description
    _diagnostics: pd.DataFrame
    _settings: Settings
    _prefix: str = ""  # of the variables' names, in a model of several groups

    @classmethod
    def _sample(cls, description: Description, settings: Settings, seed: int | None) -> Self:
        """Build the described model with no priors on its slopes, and draw from it."""
        assert description.fit
        idata, found = draw(description.build_model(slopes={}), settings, seed)
        table = description.fit.table
        return cls(table, _draws_of_b(table, idata), idata, description, found, settings)

    @property
    def model(self) -> pm.Model:
        """The PyMC model that was sampled, whose observed variable is ``y``.

        It works with `idata` in PyMC's and ArviZ's own tools, such as
        ``pm.compute_log_likelihood(post.idata, model=post.model)`` and then
        ``az.loo(post.idata)``. It is built afresh each time, so give it a name if you add to it.
        To sample a changed model, see `predictor`, or `extend` in `sample`.
        """
        return self.description.build_model(slopes={})

    @property
    def notes(self) -> tuple[str, ...]:
        """The table's notes, and any on how it was fitted."""
        return self.description.notes

    @property
    def testable_shapes(self) -> dict[str, np.ndarray] | None:
        return fit.testable_shapes if (fit := self.description.fit) else None

    @property
    def method(self) -> str:
        sizes, found, fit = self.idata["posterior"].sizes, self.diagnostics, self.description.fit
        noise = self.description.likelihood
        if isinstance(fit, Fit):
            noise = fit.noise.describe(self.table) if fit.noise else "The errors are classical."
        return (
            f"Posterior from {sizes['chain']} chains of {sizes['draw']:,} draws: largest R-hat "
            f"{found['r_hat'].max():.3f}, smallest ESS {found.iloc[:, 1:].min(axis=None):,.0f}, "
            f"{divergences(self.idata) or 'no'} divergences. {noise}"
        )

    @property
    def noise(self) -> Noise:
        """The parts of a cell's variance, as the fit has them or from the posterior median of σ."""
        observed = self.description.observed
        if not (observed and isinstance(observed.fit, Fit)):
            raise DataError(
                "This model was fitted elsewhere, so its cells' noise is unknown. To forecast, "
                "pass noise=False."
            )
        if observed.phi is not None:
            return observed.fit.errors.noise
        return Noise.classical(self.table, float(np.median(pooled(self.idata, "sigma") ** 2)))

    @property
    def diagnostics(self) -> pd.DataFrame:
        """R-hat and the bulk and tail effective sample sizes of every parameter."""
        return self._diagnostics.copy()

    @property
    def fitted_draws(self) -> pd.DataFrame:
        """Draws of each cell's expectation on the scale of the effects, one draw to a row."""
        fitted = self.stacked.map(predictor_weights(self.table))
        return pd.DataFrame(fitted.draws, columns=self.table.index)

    def predictive(self, seed: int | None = None) -> pd.DataFrame:
        """Replicates of the table, for posterior predictive checks.

        Returns
        -------
        pandas.DataFrame
            A replicate of `LexisTable.observed` in each row, one for each draw.
        """
        table, observed = self.table, self.description.observed
        if table.survey or table.covariates or not (observed and isinstance(observed.fit, Fit)):
            raise DataError(
                "A weighted survey, a table with covariates and a model fitted elsewhere have no "
                "model for their cells here, so they have no replicates."
            )
        noise, expected = self.noise, self.fitted.to_numpy()
        if observed.phi is None:  # each replicate has its own draw of σ
            noise = Noise.classical(table, pooled(self.idata, "sigma") ** 2)
        variance = noise.variance(table, expected, table.cells.weight)
        size = 1 / (variance * table.outcome.variance(table.outcome.mean(expected)))
        values = replicate(table, self.fitted_draws.to_numpy(), size, np.random.default_rng(seed))
        return pd.DataFrame(values, columns=table.index)

    def trends(self, by_cell: np.ndarray) -> Estimate:
        fit = self.description.fit
        if isinstance(fit, Fit):
            return fit.trends(by_cell, given=self.estimate)
        return super().trends(by_cell)

    def effects(
        self, *, age: float | None = None, period: float | None = None, cohort: float | None = None
    ) -> Effects:
        """The effects at a given value of one slope; or else from the model's `own_slopes`.

        Returns
        -------
        Effects
        """
        if age is None and period is None and cohort is None and self._own_slope:
            return self.own_slopes().effects()
        return super().effects(age=age, period=period, cohort=cohort)

    def own_slopes(self) -> SlopePosterior:
        """The slopes of a model that has ``age_slope``, ``period_slope`` or ``cohort_slope``.

        Returns
        -------
        SlopePosterior
        """
        if not (dimension := self._own_slope):
            raise IdentificationError(
                "This model has no slopes of its own. Use with_slope_priors, or give slopes= to "
                "apc.bayes.predictor."
            )
        (slope,) = pooled(self.idata, f"{self._prefix}{dimension}_slope").T
        period = slopes_on_line(self.estimate[Block.theta].draws, dimension, slope)["period"]
        draws = np.column_stack([self.estimate.draws, period])
        words = "The slopes have the priors that the model itself gives them.", "own slopes"
        source = self.table, self.idata, self.description, self
        return SlopePosterior(*source, "joint", *words, draws, {})

    def with_slope_priors(
        self, *, age: Any = None, period: Any = None, cohort: Any = None, seed: int | None = None
    ) -> SlopePosterior:
        """The posterior of the slopes and effects, under independent priors on one to three slopes.

        The draws are reweighted, which takes milliseconds. That treats θ's diffuse prior as flat.
        If tight priors leave too few effective draws, the joint model is sampled.

        Parameters
        ----------
        age, period, cohort
            Frozen continuous SciPy distributions, or PreliZ's, in outcome units per year.
            `apc.priors` makes the usual kinds.

        Returns
        -------
        SlopePosterior

        Raises
        ------
        IdentificationError
            If there is no prior, or if no slopes come within four standard deviations of both
            the priors and the data.
        """
        given = zip(DIMENSIONS, (age, period, cohort), strict=True)
        priors = {d: SlopePrior(self.table, d, prior) for d, prior in given if prior is not None}
        if self._own_slope:
            raise IdentificationError(
                "This model's slopes have priors already: see own_slopes(). To try others, sample "
                "it without slopes."
            )
        if not priors:
            raise IdentificationError(
                "The data leave one slope open: give a prior as age=, period= or cohort=."
            )
        # A stream of its own, so that reusing the sampler's seed cannot tie π to the draws.
        rng = np.random.default_rng(seed).spawn(1)[0]
        b, stated = self.estimate.draws, {d: prior.stated for d, prior in priors.items()}
        offsets = dict.fromkeys(DIMENSIONS, np.zeros(len(b)))
        offsets |= {d: b[:, Block.nonlinear] @ prior.offset for d, prior in priors.items()}
        # The priors are about the slopes plus their offsets, so these are the sums that they face.
        theta = b[:, Block.theta] + np.column_stack([offsets["age"], offsets["cohort"]])
        theta += offsets["period"][:, None]
        pi, log_weight = reweighting.draw_period_slopes(theta, stated, rng)
        values = slopes_on_line(theta, "period", pi)
        require_agreement(Estimate.from_draws(theta), stated, values)

        efficiency = reweighting.weight_efficiency(log_weight)
        if efficiency > EFFICIENT or (efficiency > TOLERABLE and self._is_long(efficiency)):
            slopes = {f"{d}_slope": values[d] - offsets[d] for d in DIMENSIONS}
            slopes |= {prior.name: values[d] for d, prior in priors.items()}
            rows = reweighting.resample(log_weight, rng)
            method, idata = "reweighted", self._take(rows, slopes)
            draws = np.column_stack([b, slopes["period_slope"]])[rows]
        else:
            method, idata = "joint", self._joint(priors, seed)
            b = _draws_of_b(self.table, idata).draws
            draws = np.hstack([b, pooled(idata, "period_slope")])
        idata["posterior"].attrs["weight_efficiency"] = efficiency
        words = f"T{'; '.join(map(str, priors.values()))[1:]}.", f"prior on {' and '.join(priors)}"
        source = self.table, idata, self.description, self
        return SlopePosterior(*source, method, *words, draws, priors)

    def _is_long(self, efficiency: float) -> bool:
        return efficiency * self._diagnostics["ess_bulk"].min() > 2 * MIN_ESS

    def _take(self, rows: np.ndarray, slopes: Mapping[str, np.ndarray]) -> xr.DataTree:
        """The chosen draws with their slopes, dealt back into chains."""
        sizes = self.idata["posterior"].sizes
        rows = rows.reshape(sizes["chain"], sizes["draw"])
        chain, place = np.divmod(rows, sizes["draw"])

        def chosen(group: xr.Dataset, **more: Any) -> xr.Dataset:
            kept = {name: (v.dims, v.to_numpy()[chain, place]) for name, v in group.items()}
            return xr.Dataset(kept | more, group.coords)

        more = {self._prefix + name: (("chain", "draw"), x[rows]) for name, x in slopes.items()}
        groups = {"posterior": chosen(self.idata["posterior"].to_dataset(), **more)}
        if "sample_stats" in self.idata:
            stats = self.idata["sample_stats"].to_dataset()
            groups["sample_stats"] = chosen(stats[list({"diverging"} & set(stats))])
        return xr.DataTree.from_dict(groups)

    def _joint(self, priors: Mapping[str, SlopePrior], seed: int | None) -> xr.DataTree:
        """Draws of the whole model, with the slopes among its variables."""
        if not self.description.fit:
            raise ConvergenceError(
                "These priors are too tight for the draws to be reweighted. Give them to "
                "apc.bayes.predictor as slopes=, and sample your model again."
            )
        slopes = {d: prior.slope.prior for d, prior in priors.items()}
        return draw(self.description.build_model(slopes=slopes), self._settings, seed)[0]

    @property
    def _own_slope(self) -> str | None:
        draws = self.idata["posterior"]
        return next((d for d in DIMENSIONS if f"{self._prefix}{d}_slope" in draws), None)

    def _display(self) -> Display:
        return [self.method, self._heading], self.theta, self.notes


def pooled(idata: xr.DataTree, *names: str) -> np.ndarray:
    """Variables side by side, with one row for each draw of each chain."""
    arrays = [idata["posterior"][name].to_numpy() for name in names]
    return np.hstack([each.reshape(each.shape[0] * each.shape[1], -1) for each in arrays])


def _draws_of_b(table: LexisTable, idata: xr.DataTree, prefix: str = "") -> Estimate:
    """The draws of b = (μ, θ₁, θ₂, polynomial terms). A model with no intercept has μ = 0."""
    draws, sizes = idata["posterior"], dict.fromkeys(THETA, 1)
    sizes |= {f"{d}_polynomial": len(table.levels(d)) - 2 for d in DIMENSIONS}
    for name, size in sizes.items():
        if prefix + name not in draws:
            raise DataError(
                f"The draws have no {prefix + name!r}. Build the model with apc.bayes.predictor; "
                "if that was inside pm.Model(name=...), give the same name= here."
            )
        if (found := pooled(idata, prefix + name).shape[1]) != size:
            raise DataError(
                f"{prefix + name!r} has {found} values, and this table needs {size}: the model was "
                "built for another table."
            )
    b = pooled(idata, *(prefix + name for name in sizes))
    mu = pooled(idata, f"{prefix}intercept") if f"{prefix}intercept" in draws else np.zeros(len(b))
    return Estimate.from_draws(np.column_stack([mu, b]))


def from_draws(
    table: LexisTable | Fit,
    idata: xr.DataTree,
    *,
    model: pm.Model | None = None,
    name: str = "",
    scale: str | None = None,
) -> Posterior:
    """The posterior of a PyMC model of your own that was built on `predictor`.

    The draws are taken as they are, and no prior is applied a second time. Slope priors, bounds,
    sensitivity, plots, `apc.elicit` and reports take the result as they take any other. If the
    model has slopes, its ``effects()`` are theirs. If the variables of `predictor` fail the checks
    of `sample`, there is a warning, which stays in the result's notes.

    Parameters
    ----------
    table
        The table that `predictor` was given.
    idata
        The result of ``pm.sample`` or of `run`.
    model
        The PyMC model, to be kept as the result's `model`.
    name
        In a model of several groups, the name of this one's ``pm.Model(name=...)``.
    scale
        What the effects are measured in, such as ``"log odds"``, if not in the table's own scale.

    Returns
    -------
    Posterior

    Examples
    --------
    >>> table = apc.datasets.breast_cancer()
    >>> idata = apc.bayes.sample(table, seed=1).idata  # or pm.sample(), in a model of your own
    >>> round(float(apc.bayes.from_draws(table, idata).theta.loc["theta1", "estimate"]), 2)
    0.08
    """
    if not isinstance(idata, xr.DataTree) or "posterior" not in idata:
        raise TypeError("idata must be the result of pm.sample, with its posterior group.")
    table, prefix = as_table(table), f"{name}::" if name else ""
    table.require_grid("A model of your own")
    estimate = _draws_of_b(table, idata, prefix)
    notes = [
        *table.notes,
        Advice("The model is your own, so the results rest on its likelihood and priors."),
    ]
    if f"{prefix}intercept" not in idata["posterior"]:
        notes.append("The model has no intercept, so the level of its fitted values is arbitrary.")
        table = replace(table, no_level=notes[-1])
    if scale is not None and scale != table.scale:
        table = replace(table, outcome=Outcome(table.kind), label=scale, per=1.0)
    # The model may hold anything, so only the variables of `predictor` are checked.
    ours = ["intercept", *THETA, *(f"{d}_{x}" for d in DIMENSIONS for x in ("slope", "polynomial"))]
    found = diagnostics(idata, skip=set(idata["posterior"]) - {prefix + each for each in ours})
    if faults := faults_of(idata, found):
        notes.append(f"The sampler may not have converged: {'; '.join(faults)}.")
        warnings.warn(notes[-1], stacklevel=2)
    words = "The likelihood was the user's own, in PyMC.", "The priors were chosen in that model."
    description = Description(*words, True, tuple(notes), partial(_own_model, model))
    return Posterior(table, estimate, idata, description, found, Settings(), prefix)


def _own_model(model: pm.Model | None, slopes: Mapping[str, Any]) -> pm.Model:
    if slopes:
        raise ValueError(
            "These slope priors were applied after your model was sampled, so they are not in it. "
            "For the whole model, give them to apc.bayes.predictor as slopes=."
        )
    if model is None:
        raise ValueError("These draws came without their model. Give it to from_draws as model=.")
    return model
