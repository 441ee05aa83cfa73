"""Simulated data from known effects."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from apc.core.effects import Effects
from apc.core.estimate import Estimate
from apc.core.layout import null_direction
from apc.errors import choose
from apc.tables.axes import DIMENSIONS, Axis, Width, Window, check_extent, checked_widths
from apc.tables.cells import Cells
from apc.tables.lexis import LexisTable
from apc.tables.outcome import LogRate, Outcome

type Curve = Callable[[np.ndarray], np.ndarray] | np.ndarray | float


def known_effects(
    age: Curve = 0.0,
    period: Curve = 0.0,
    cohort: Curve = 0.0,
    *,
    intercept: float = 0.0,
    ages: Window = (20, 69),
    periods: Window = (1980, 2019),
    width: Width = 5,
) -> Effects:
    """True effects to simulate from. Each dimension's curve is centred to sum to zero.

    Parameters
    ----------
    age, period, cohort
        A function of the levels in years, an array with a value for each level, or a number,
        which is a slope per year.
    intercept
        The outcome where all three effects are zero, as a log for rates and log odds for shares.
    ages, periods
        The first and last year of each.
    width
        Of the groups, in years.

    Returns
    -------
    Effects
        The truth, with no uncertainty. Its `fitted` values are each cell's expected outcome.

    Examples
    --------
    >>> truth = apc.known_effects(age=lambda a: 0.03 * a, period=-0.01, cohort=0.005)
    >>> truth.theta.round(3).to_dict()
    {'theta1': 0.02, 'theta2': -0.005}
    """
    widths = checked_widths(width)
    for dimension, window in (("age", ages), ("period", periods)):
        check_extent(np.array(window), dimension)
    axes = Axis.even("age", ages, widths[0]), Axis.even("period", periods, widths[1])
    grid = np.meshgrid(axes[0].lowers, axes[1].lowers, indexing="ij")
    ones = np.ones(grid[0].size)
    cells = Cells.of_aggregates(grid[0].ravel(), grid[1].ravel(), 0 * ones, ones)
    layout = LexisTable(cells, axes, "grid", LogRate(), "simulated rate")
    parts = [np.array([intercept])]
    for dimension, curve in zip(DIMENSIONS, (age, period, cohort), strict=True):
        levels = layout.levels(dimension)
        values = np.asarray(curve(levels) if callable(curve) else curve, dtype=float)
        if values.ndim == 0:
            # A number is a slope. A function that returns one number is flat.
            values = np.full(len(levels), values) if callable(curve) else values * levels
        if values.shape != levels.shape or not np.isfinite(values).all():
            raise ValueError(f"The {dimension} curve must give {len(levels)} finite values.")
        parts.append(values - values.mean())
    stacked = np.concatenate(parts)
    table = replace(layout, cells=replace(cells, response=layout.indicators @ stacked))
    return Effects(table, Estimate.exact(stacked), "These are the true effects.", "truth")


def tilted(truth: Effects, period: float) -> Effects:
    """Other true effects that give exactly the same data, with `period` added to that slope.

    This is a move of δ = `period` along the solution line: (α, π, γ) → (α − δ, π + δ, γ − δ).

    Returns
    -------
    Effects
        The tilted truth, whose `fitted` values are those of `truth`.

    Examples
    --------
    >>> truth = apc.known_effects(age=0.03)
    >>> apc.tilted(truth, 0.01).slopes.round(3).to_dict()
    {'age': 0.02, 'period': 0.01, 'cohort': -0.01}
    """
    stacked = Estimate.exact(truth.stacked.mean + period * null_direction(truth.table))
    return Effects(truth.table, stacked, "These are the true effects.", "tilted truth")


def simulate_rates(truth: Effects, sd: float, *, seed: int | None = None) -> LexisTable:
    """Rates whose logs are the true values plus normal noise, log rate ~ N(η, sd²).

    Returns
    -------
    LexisTable
        One rate for each cell of `truth`.

    Examples
    --------
    >>> table = apc.simulate_rates(apc.known_effects(age=0.03), sd=0.01, seed=1)
    >>> round(float(apc.fit(table).theta.loc["theta1", "estimate"]), 2)
    0.03
    """
    log_rate = np.random.default_rng(seed).normal(truth.fitted, sd)
    return LexisTable.from_rates(_frame(truth, rate=np.exp(log_rate)), label="simulated rate")


def simulate_counts(
    truth: Effects,
    exposure: float | np.ndarray,
    *,
    likelihood: str = "poisson",
    seed: int | None = None,
) -> LexisTable:
    """Poisson events, with the truth as log rates per unit of exposure; or binomial, as log odds.

    With η the truth and n the `exposure`, which is one number or one for each cell, the events are
    Poisson(n exp(η)) or Binomial(n, 1 / (1 + exp(−η))).

    Returns
    -------
    LexisTable
        The events and exposure of each cell of `truth`.

    Examples
    --------
    >>> truth = apc.known_effects(age=0.05, intercept=np.log(1e-3))
    >>> apc.simulate_counts(truth, exposure=50_000, seed=1).likelihood
    'poisson'
    """
    rng, predictor = np.random.default_rng(seed), truth.fitted.to_numpy()
    if choose(likelihood, ("poisson", "binomial"), "likelihood") == "poisson":
        events = rng.poisson(exposure * np.exp(predictor))
    else:
        exposure = np.round(exposure).astype(int)
        events = rng.binomial(exposure, special.expit(predictor))
    frame = _frame(truth, events=events, exposure=exposure)
    table = LexisTable.from_counts(frame, likelihood=likelihood)
    return replace(table, label=f"simulated {table.label}")


def simulate_survey(
    truth: Effects, respondents: int, sd: float = 1.0, *, seed: int | None = None
) -> LexisTable:
    """A survey with a normal outcome, its respondents spread evenly over the cells.

    Each cell's mean and sum of squares are drawn from their exact distributions, so millions of
    respondents cost no more than hundreds. For n respondents with true mean η, they are
    N(η, sd² / n) and sd² χ²(n − 1).

    Returns
    -------
    LexisTable
        The cells' means and spreads, without a row for each respondent.

    Examples
    --------
    >>> table = apc.simulate_survey(apc.known_effects(age=0.01), 5_000_000, seed=1)
    >>> table.summary()["respondents"]
    5000000
    """
    rng, layout = np.random.default_rng(seed), truth.table
    layout.require_grid("A simulated table")
    each, extra = divmod(int(respondents), len(layout.cells))
    if each < 1:
        raise ValueError(f"At least {len(layout.cells)} respondents are needed, one for each cell.")
    n = each + (rng.permutation(len(layout.cells)) < extra)
    mean = rng.normal(truth.fitted, sd / np.sqrt(n))
    within = sd**2 * rng.gamma((n - 1) / 2, 2)  # χ², which may here have no degrees of freedom
    cells = Cells.of_aggregates(layout.cells.age, layout.cells.period, mean, n.astype(float))
    cells = replace(cells, rows=n, within=within)
    return LexisTable(cells, layout.axes, layout.form, Outcome(), "simulated outcome")


def _frame(truth: Effects, **columns: np.ndarray | float) -> pd.DataFrame:
    truth.table.require_grid("A simulated table")
    return truth.table.index.to_frame(index=False).assign(**columns)
