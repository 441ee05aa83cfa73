"""The priors and the linear predictor of Fosse's model (his equations 8.32–8.36), in PyMC.

Throughout, b = (μ, θ₁, θ₂, polynomial terms) holds the coefficients that the data identify, and η
is the linear predictor. Read ``data(name, x)`` as x: it is ``pm.Data``, or else a constant.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import Transform
from scipy import sparse

from apc.bayes.compiled import data
from apc.bayes.quantiles import Quantiles
from apc.bayes.shapes import DIFFUSE, Shape, cell_sd, term_priors
from apc.bayes.slope_priors import SlopePrior
from apc.core.fit import as_identified
from apc.core.identified import Identified
from apc.core.layout import Block, identified_basis, polynomial_block, settle
from apc.errors import choose
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable

# How many times wider than any plausible value the priors on θ and σ are. They are proper, so that
# one can draw from them, and yet as good as flat wherever the data put the posterior.
WIDE = 10


@dataclass(frozen=True, eq=False)
class PredictorMap:
    """Turns the coefficients b into the predictor, η = rows @ (basis @ b + offset).

    For cells, the bracket holds the intercept and the effect of every age, period and cohort. The
    rows are sparse, since a cell adds up just the intercept and its own three effects.
    """

    rows: sparse.coo_array
    basis: np.ndarray
    offset: np.ndarray

    @classmethod
    def of_cells(cls, table: LexisTable) -> "PredictorMap":
        basis = identified_basis(table)
        # A cell whose respondents lie off its centre also has θ₁ and θ₂ times those distances.
        rows = sparse.hstack([table.indicators, sparse.csr_array(table.cells.shift)], "coo")
        basis = np.vstack([basis, np.eye(basis.shape[1])[Block.theta]])
        return cls(rows, basis, np.zeros(len(basis)))

    def times(self, b: Any) -> Any:
        """η in the open PyMC model. Each nonzero entry of `rows` adds one effect to one row."""
        effects = data("basis", self.basis) @ b + data("offset", self.offset)
        entries = data("entry_value", self.rows.data)
        entries *= effects[data("entry_column", self.rows.col)]
        eta = pt.zeros(data("row_count", np.int64(self.rows.shape[0])))
        return eta[data("entry_row", self.rows.row)].inc(entries)


def predictor(
    table: LexisTable | Identified,
    *,
    age: Shape | None = None,
    period: Shape | None = None,
    cohort: Shape | None = None,
    slopes: Mapping[str, Any] | None = None,
    theta1: Any = None,
    theta2: Any = None,
    intercept: Any = True,
    rows: str | PredictorMap = "respondents",
) -> Any:
    """Add the age, period and cohort effects to the open PyMC model, for a likelihood of your own.

    This is Fosse's equation 8.32, with the priors of his 8.33–8.36::

        η = μ + α·age + π·period + γ·cohort + polynomial terms of each
          = μ + θ₁·age + θ₂·cohort + polynomial terms of each

    The model gains ``intercept``, ``theta1``, ``theta2``, and ``age_polynomial`` and its two
    fellows. Those are made from ``low_terms``, with normal priors, and ``high_terms``, with Laplace
    priors. Every prior is proper. The default scales are in the table's units, so give your own if
    your link function makes the effects much larger. Take the draws to `from_draws`.

    Parameters
    ----------
    table
        A table with a grid of ages and periods, or its `Fit`.
    age, period, cohort
        A `Shape`: the prior on that dimension's nonlinear part.
    slopes
        For one to three of ``"age"``, ``"period"`` and ``"cohort"``, a PyMC variable of your own, a
        SciPy or PreliZ prior, or a number. The model then has ``age_slope`` and its two fellows.
    theta1, theta2, intercept
        Likewise, in place of a diffuse normal prior. ``intercept=False`` leaves it out, as a model
        with cut points must.
    rows
        ``"cells"`` gives a value for each cell, even where the table holds respondents.

    Returns
    -------
    pytensor.tensor.TensorVariable
        η for each row of `apc.regressors`: a respondent, or a cell of rates or counts.

    Examples
    --------
    >>> import pymc as pm
    >>> table = apc.datasets.breast_cancer()
    >>> with pm.Model() as model:
    ...     eta = apc.bayes.predictor(table)
    ...     sigma = pm.HalfNormal("sigma")
    ...     y = pm.StudentT("y", nu=4, mu=eta, sigma=sigma, observed=np.log(table.observed))
    >>> [variable.name for variable in model.free_RVs]
    ['low_terms', 'high_terms', 'theta1', 'theta2', 'intercept', 'sigma']
    """
    fit = as_identified(table)
    terms = _polynomial_terms(fit, {"age": age, "period": period, "cohort": cohort})
    b = coefficients(fit, terms, slopes or {}, theta1, theta2, intercept)
    if isinstance(rows, PredictorMap):  # `sample` passes its own map from b to η
        return rows.times(b)
    fit.require_unsmoothed("A predictor")
    eta, people = PredictorMap.of_cells(fit.table).times(b), fit.table.respondents
    by_respondent = choose(rows, ("respondents", "cells"), "rows") == "respondents"
    return eta[people.cell] if people and by_respondent else eta


def _polynomial_terms(fit: Identified, given: Mapping[str, Shape | None]) -> Any:
    """The polynomial terms from degree 2 up, of age and then period and then cohort.

    A term of low degree is Normal(centre, scale), and one of high degree Laplace(centre, scale),
    unless its `Shape` gives it a prior of its own. Each family is one PyMC variable for all three
    dimensions, and a matrix P puts its members back in order::

        terms = P[:, low] @ low_terms + P[:, high] @ high_terms
    """
    shapes = {d: Shape() if shape is None else shape for d, shape in given.items()}
    priors = pd.concat([term_priors(fit, d, shapes[d]) for d in DIMENSIONS], ignore_index=True)
    # P is the identity, unless ages and periods differ in width. The data then cannot see a
    # sawtooth in the cohort terms, which come last, and `settle` takes it out as `apc.fit` does.
    P, cohort = np.eye(len(priors)), polynomial_block(fit.table, "cohort")
    last = slice(cohort.start - cohort.stop, None)
    P[last, last] = settle(fit.table, np.eye(cohort.stop))[last, last]

    low, high = priors[priors["family"] == "normal"], priors[priors["family"] == "laplace"]
    centre, scale = data("low_centre", low["centre"]), data("low_scale", low["scale"])
    low_terms = pm.Normal("low_terms", centre, scale)  # 8.35
    centre, scale = data("high_centre", high["centre"]), data("high_scale", high["scale"])
    high_terms = pm.Laplace("high_terms", centre, scale, default_transform=_Rounded())  # 8.36
    terms = data("low_place", P[:, low.index]) @ low_terms
    terms += data("high_place", P[:, high.index]) @ high_terms

    for row, dimension, degree, *_ in priors[priors["family"] == "own"].itertuples():
        name = f"{dimension}_term{degree}"
        term = Quantiles(shapes[dimension].terms[degree], f"{dimension}^{degree}").variable(name)
        terms += data(f"{name}_place", P[:, row]) * term
    for dimension, shape in shapes.items():
        if shape.centre_error:  # the whole curve may be larger or smaller than its centre says
            its = low[low["dimension"] == dimension]
            curve = shape.centre_error * P[:, its.index] @ its["centre"].to_numpy()
            terms += data(f"{dimension}_centre", curve) * pm.Normal(f"{dimension}_centre_error")
    return terms


def coefficients(
    fit: Identified,
    terms: Any,
    slopes: Mapping[str, Any],
    theta1: Any = None,
    theta2: Any = None,
    intercept: Any = True,
) -> Any:
    """b: μ, θ₁ and θ₂, with their priors, and then the given polynomial terms."""
    table, model = fit.table, pm.modelcontext(None)
    for dimension in DIMENSIONS:  # name each dimension's terms, so that the draws record them
        degrees, block = model.name_for(f"{dimension}_degree"), polynomial_block(table, dimension)
        model.add_coord(degrees, range(2, len(table.levels(dimension))))
        positions = data(f"{dimension}_terms", np.r_[block] - Block.nonlinear.start)
        pm.Deterministic(f"{dimension}_polynomial", terms[positions], dims=degrees)

    slopes = {d: _slope(table, d, slope, terms) for d, slope in slopes.items()}
    mean, sd, theta_sd = diffuse_priors(fit)
    theta = _theta(theta_sd, slopes, {"age": theta1, "cohort": theta2})  # 8.34
    if intercept is True:  # 8.33
        intercept = _normal("intercept", mean, sd)
    mu = pt.as_tensor(0.0) if intercept is False else _named("intercept", intercept)
    return pt.concatenate([pt.stack([mu, *theta]), terms])


def diffuse_priors(fit: Identified) -> tuple[float, float, float]:
    """The mean and SD of μ's normal prior, and the SD of θ's, whose mean is zero.

    With m the mean of the cells and s their SD, μ has mean m and SD 2.5 √(m² + s²), which is wide
    enough for another link function. θ has SD 10 s / t, where t is the least SD of the ages, the
    periods or the cohorts: a slope of s / t would alone explain all the cells' variation.
    """
    m, s = fit.fitted.mean(), cell_sd(fit)
    t = min(np.std(fit.table.levels(d)) for d in DIMENSIONS)
    return m, DIFFUSE * np.hypot(m, s), WIDE * s / t


def _slope(table: LexisTable, dimension: str, slope: Any, terms: Any) -> Any:
    """One slope as a variable of the model, from a prior, a number or a PyMC expression."""
    choose(dimension, DIMENSIONS, "A key of slopes")
    if not isinstance(slope, Real | pt.TensorVariable):
        prior = SlopePrior(table, dimension, slope)
        slope = prior.stated.variable(prior.name)
        if prior.equality:
            slope -= data(f"{dimension}_offset", prior.offset) @ terms
    return _named(f"{dimension}_slope", slope)


def _theta(sd: float, slopes: dict[str, Any], given: Mapping[str, Any]) -> list[Any]:
    """θ₁ = α + π and θ₂ = γ + π. Each has a prior of its own unless the slopes determine it."""
    theta = {}
    for dimension, name in (("age", "theta1"), ("cohort", "theta2")):
        if dimension in slopes and "period" in slopes:
            if given[dimension] is not None:
                raise ValueError(f"These slopes determine {name}, so it can have no prior.")
            value = slopes[dimension] + slopes["period"]
        else:
            value = _normal(name, 0.0, sd) if given[dimension] is None else given[dimension]
        theta[dimension] = _named(name, value)
        if dimension in slopes and "period" not in slopes:
            slopes["period"] = _named("period_slope", theta[dimension] - slopes[dimension])
    for dimension in theta:
        if slopes and dimension not in slopes:
            _named(f"{dimension}_slope", theta[dimension] - slopes["period"])
    return list(theta.values())


def _normal(name: str, mean: float, sd: float) -> Any:
    return pm.Normal(name, data(f"{name}_mean", mean), data(f"{name}_sd", sd))


def _named(name: str, value: Any) -> Any:
    """The model's variable of this name, from a PyMC expression, a number or a prior."""
    if isinstance(value, Real):
        value = pt.as_tensor(float(value))
    if not isinstance(value, pt.TensorVariable):
        return Quantiles(value, name).variable(name)
    if value.ndim:
        raise ValueError(f"{name} is one number. For several groups, call predictor for each.")
    is_named = value.name == pm.modelcontext(None).name_for(name)
    return value if is_named else pm.Deterministic(name, value)


class _Rounded(Transform):
    """The sampler moves u, where a Laplace variable is centre + scale × u (1 + |u| / 2).

    The prior of u has no corner at zero, which would force the sampler to take short steps.
    """

    name = "rounded"

    def forward(self, value: Any, *inputs: Any) -> Any:
        centre, scale = inputs[-2:]
        return pt.sign(value - centre) * (pt.sqrt(1 + 2 * abs(value - centre) / scale) - 1)

    def backward(self, value: Any, *inputs: Any) -> Any:
        centre, scale = inputs[-2:]
        return centre + scale * value * (1 + abs(value) / 2)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.log(inputs[-1]) + pt.log1p(abs(value))
