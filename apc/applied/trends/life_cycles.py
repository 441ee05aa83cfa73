"""Life cycles, social change and cohort careers: Fosse and Winship's identified curves.

Each is read off the point of the solution line where the period slope is zero. That assumes
nothing, so long as the curves are taken to describe cohorts and not to be the effects of age and
of cohort: their slopes are θ₁ and θ₂.
"""

from typing import Any

import numpy as np
import pandas as pd

from apc.applied.trends.drifts import Summary, by_group
from apc.core.fit import as_identified
from apc.core.groups import prediction_weights
from apc.core.identified import Identified
from apc.tables.lexis import LexisTable


class Careers(Summary):
    """A `Summary` by cohort and age, from `apc.cohort_careers`.

    Examples
    --------
    >>> apc.cohort_careers(apc.datasets.party_strength()).to_frame().index.names
    FrozenList(['cohort', 'age'])
    """

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """A line for each cohort. See `apc.plot.careers`.

        Returns
        -------
        Axes
            The axes that were drawn on.
        """
        from apc import plot

        return plot.careers(self, ax=ax, **options)


def life_cycle(
    data: LexisTable | Identified, *, level: float = 0.95, errors: str | None = None
) -> Summary:
    """How a cohort changes as it grows older: the intercept, θ₁ and age's nonlinear part.

    The curve is in the outcome's own units, for a cohort with the mean cohort effect.

    Parameters
    ----------
    data
        A table, a `Fit` or a `Posterior`.
    level
        That of the intervals.
    errors
        For a table, as in `apc.fit`.

    Returns
    -------
    Summary
        For each age a, g⁻¹(μ + θ₁ (a − ā) + α̃ₐ), where g is the link and α̃ the nonlinear part.

    Examples
    --------
    >>> curve = apc.life_cycle(apc.datasets.party_strength()).to_frame()
    >>> curve.loc[[20, 80], "estimate"].round(2).tolist()
    [1.61, 1.89]
    """
    reading = "It mixes ageing with the period trend that the cohorts lived through"
    return _curve(as_identified(data, errors), "age", "Life-cycle curve", reading, level)


def social_change(
    data: LexisTable | Identified, *, level: float = 0.95, errors: str | None = None
) -> Summary:
    """How cohorts differ at the same age: the intercept, θ₂ and cohort's nonlinear part.

    The curve is in the outcome's own units, at the mean of the life cycle. The options are those
    of `life_cycle`.

    Returns
    -------
    Summary
        For each cohort c, g⁻¹(μ + θ₂ (c − c̄) + γ̃_c), where g is the link and γ̃ the nonlinear part.

    Examples
    --------
    >>> curve = apc.social_change(apc.datasets.party_strength()).to_frame()
    >>> curve.loc[[1920, 1980], "estimate"].round(2).tolist()
    [1.92, 1.58]
    """
    reading = "It mixes differences between generations with the period trend"
    return _curve(as_identified(data, errors), "cohort", "Social-change curve", reading, level)


def fluctuations(
    data: LexisTable | Identified, *, level: float = 0.95, errors: str | None = None
) -> Summary:
    """The intercept plus period's nonlinear part, in the outcome's own units. See `life_cycle`.

    Returns
    -------
    Summary
        For each period p, g⁻¹(μ + π̃(p)), where g is the link and π̃ the nonlinear part.

    Examples
    --------
    >>> int(apc.fluctuations(apc.datasets.party_strength()).to_frame()["estimate"].idxmax())
    1985
    """
    reading = "Any period trend is in the life-cycle and social-change curves, and not here"
    return _curve(as_identified(data, errors), "period", "Period fluctuations", reading, level)


def cohort_careers(
    data: LexisTable | Identified,
    *,
    fluctuations: bool = True,
    level: float = 0.95,
    errors: str | None = None,
) -> Careers:
    """Each cohort's fitted values at the ages when it was seen, in the outcome's own units.

    With ``fluctuations=False`` they leave out period's nonlinear part, and each career is a piece
    of the life-cycle curve, moved by the social-change curve. The rest is as in `life_cycle`.

    Returns
    -------
    Careers
        An estimate and interval for each cohort and age.

    Examples
    --------
    >>> careers = apc.cohort_careers(apc.datasets.party_strength()).to_frame()
    >>> careers.loc[1980].index.tolist()
    [20, 25, 30]
    """
    fit = as_identified(data, errors)
    table, kept = fit.table, np.ones(len(fit.stacked.mean))
    kept[table.block("period")] = fluctuations
    values = fit.stacked.map(table.indicators.multiply(kept).tocsr())
    cells = pd.MultiIndex.from_frame(table.to_frame()[["cohort", "age"]])
    frame = table.to_natural(values.to_frame(cells, level).drop(columns="se")).sort_index()
    which = "with" if fluctuations else "without"
    title = f"Cohort careers {which} the period fluctuations, {table.label}"
    reading = "A career mixes ageing with the times that the cohort lived in"
    return Careers(fit, title, f"None about the slopes. {reading}.", frame, level)


def _curve(fit: Identified, dimension: str, name: str, reading: str, level: float) -> Summary:
    table = fit.table
    weights = prediction_weights(table, dimension, table.levels(dimension).tolist())
    frame = by_group(fit, fit.stacked.map(weights), dimension, level, table.to_natural)
    assumption = f"None about the slopes. {reading}."
    return Summary(fit, f"{name}, {table.label}", assumption, frame, level)
