"""From a method's paths to simulated future tables: the steps that every forecast shares."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from apc.applied.forecasting.populations import future_exposure, latest_sizes
from apc.applied.forecasting.projection import Forecast
from apc.core.likelihood import replicate
from apc.core.noise import Noise
from apc.tables.lexis import LexisTable

DRAWS = 2000
MAX_HORIZON_YEARS = 200
MAX_LOG = 40  # the far tail of a long forecast would overflow beyond this

type Damping = float | tuple[float, float]


@dataclass(frozen=True, eq=False)
class Paths:
    """A method's futures, along the last axis. The first is its best guess; the rest are draws."""

    table: LexisTable
    periods: np.ndarray
    predictor: np.ndarray  # by age, period and path
    drift: np.ndarray | float  # the trend per year that damping wears down
    noise: Noise  # of a recorded value about its path
    assumption: str
    notes: tuple[str, ...] = ()
    model: str = ""  # what was fitted, in words for a paper


def coming_periods(table: LexisTable, horizon: int) -> np.ndarray:
    """The first year of each period to forecast."""
    table.require_grid("A forecast")
    most = int(MAX_HORIZON_YEARS // table.step("period"))
    if not isinstance(horizon, int | np.integer) or not 1 <= horizon <= most:
        raise ValueError(f"horizon counts periods, from 1 to {most}; it cannot be {horizon!r}.")
    return table.periods[-1] + table.step("period") * np.arange(1, horizon + 1)


def student_factors(df: float, draws: int, rng: Generator) -> np.ndarray:
    """A factor for each draw, √(df / χ²), that turns its normal errors into Student's t."""
    return np.sqrt(df / rng.chisquare(df, draws)) if np.isfinite(df) else np.ones(draws)


def simulate(
    paths: Paths, populations: pd.DataFrame | None, damping: Damping, noisy: bool, rng: Generator
) -> Forecast:
    """Damp the drift, and record each future, with or without its noise.

    The paths are overwritten, one age at a time, since a large forecast has ten million values.
    """
    table, periods, values = paths.table, paths.periods, paths.predictor
    noise, assumption = paths.noise if noisy else None, paths.assumption
    if table.covariates:
        assumption += " The covariates stay at their means in the sample."
    assumption += _damp(paths, damping)
    exposure, notes = future_exposure(populations, table, periods)
    sizes = latest_sizes(table) if exposure is None or table.kind != "counts" else exposure
    if noise and noise.scatter:
        values[..., 1:] += np.sqrt(noise.scatter) * rng.normal(size=values[0, :, 1:].shape)
    for row, size in zip(values, sizes, strict=True):
        row[:, 1:] = _record(table, row, size.reshape(-1, 1), noise, rng)
    estimate, draws = table.to_natural(values[..., 0]), np.moveaxis(values[..., 1:], -1, 0)
    method = (
        f"{paths.model} {assumption} The intervals were quantiles of {len(draws):,} simulated "
        f"futures, {'with' if noise else 'without'} the noise of single cells."
    ).strip()
    notes = paths.notes + notes
    return Forecast(table, assumption, periods, estimate, draws, exposure, notes, method)


def _damp(paths: Paths, damping: Damping) -> str:
    """Take from each path the drift that it has lost, and return a sentence that says so.

    After t years it has lost Σ (1 − ρʰ) years of drift, over h = 1, ..., t, where ρ is one minus
    the damping (Gardner and McKenzie 1985). The draws' dampings are spread evenly over the range.
    """
    ends = np.asarray(damping)
    numeric = ends.dtype.kind in "iuf" and ends.shape in ((), (2,))
    if not (numeric and 0 <= ends.flat[0] <= ends.flat[-1] <= 1):
        raise ValueError(
            "damping is the share of the drift lost each year, from 0 to 1, or a range such "
            f"as (0, 0.1); it cannot be {damping!r}."
        )
    if not ends.any():
        return ""
    low, high = np.broadcast_to(ends, 2)
    rho = 1 - np.linspace(low, high, paths.predictor.shape[-1] - 1)
    t = (paths.periods - paths.table.periods[-1]).round().astype(int)
    lost = (1 - rho ** np.arange(1, t[-1] + 1)[:, None]).cumsum(axis=0)[t - 1]
    paths.predictor[...] -= paths.drift * np.column_stack([lost.mean(axis=1), lost])
    share = f"{100 * high:g}" if low == high else f"{100 * low:g}–{100 * high:g}"
    return f" The drift fades by {share}% a year."


def _record(
    table: LexisTable, row: np.ndarray, size: np.ndarray, noise: Noise | None, rng: Generator
) -> np.ndarray:
    """What would be observed at one age, in each draw of its row of the paths.

    A measurement gains a normal error with the noise's variance V. Events are drawn one by one,
    which supplies a variance of 1 / size, so they first gain only the rest: an error with
    variance v = log(1 + V − 1 / size) and mean −v / 2, which leaves the expected count as it
    is. For a probability p, that mean is −v (1/2 − p).
    """
    outcome, centre, predictor = table.outcome, row[:, :1], row[:, 1:]
    if noise:
        variance, bias = noise.variance(table, centre, size), 0.0
        if outcome.discrete:
            variance = np.log1p((variance - 1 / outcome.size(centre, size)).clip(0))
            bias = variance * (0.5 - outcome.mean(centre) / outcome.limits[1])
        predictor = predictor - bias + np.sqrt(variance) * rng.standard_normal(predictor.shape)
    if outcome.logarithmic:
        predictor = predictor.clip(max=MAX_LOG)
    if noise and outcome.discrete:
        return replicate(table, predictor, size, rng)
    return table.to_natural(predictor)
