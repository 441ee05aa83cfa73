"""Forecasts of periods that are already known, scored against what happened."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from apc.applied.forecasting.forecast import forecast
from apc.applied.forecasting.future import coming_periods
from apc.applied.forecasting.projection import ENDS, Forecast, periods_in_run
from apc.core.fit import Fit, as_table
from apc.errors import DataError
from apc.tables.display import Display, Displayed
from apc.tables.lexis import LexisTable
from apc.tables.result import titled

NO_CHANGE_YEARS = 5
ROUNDING = 1e-9  # relative: a count on the limit of its interval is inside it

type Method = Callable[..., Forecast]


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Displayed):
    """How each method's forecasts compared with the periods that were hidden from it.

    Each period is scored twice: at every age (target ``"by age"``), and for ``"all ages"``
    together, weighted by exposure or sample size. For counts, that is a score of the total.

    Examples
    --------
    >>> apc.backtest(apc.datasets.testis_cancer()).scores.columns.tolist()
    ['error', 'coverage', 'width', 'crps']
    """

    table: LexisTable
    _frame: pd.DataFrame
    notes: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """One row for each forecast, with its outcome and scores. An origin is a last period used.

        Values are in the units of `LexisTable.observed`; ``exposure`` is the weight behind each.

        Returns
        -------
        DataFrame
            A row for each origin, method and target.
        """
        return self._frame.copy()

    @property
    def scores(self) -> pd.DataFrame:
        """Means by target and method, on the scale of the effects (for rates, the log).

        ``error`` is the absolute error, and ``coverage`` and ``width`` describe the 95% intervals.
        ``crps``, the continuous ranked probability score, is proper: it is best on average for
        honest uncertainty. Lower is better, and for a forecast with no interval it is the error.
        """
        groups = self._frame.groupby(["target", "method"], sort=False)
        scores = groups[["error", "coverage", "width", "crps"]].mean()
        return titled(scores.loc[["all ages", "by age"]], "Mean scores in the back-test", self)

    def _display(self) -> Display:
        origins = (self.table.group_label("period", x) for x in self._frame["origin"].unique())
        lines = [
            f"Back-test of {self.table.label}, with the data up to {', '.join(origins)}.",
            f"Mean scores in {self.table.scale}:",
        ]
        return lines, self.scores, self.table.notes + self.notes


def backtest(
    table: LexisTable | Fit,
    horizon: int = 2,
    *,
    origins: float | Sequence[float] | None = None,
    methods: str | Sequence[str] | Mapping[str, Method] = "walk",
    width: float | None = None,
) -> Backtest:
    """Hide the later periods, forecast them with their true exposure, and score the forecasts.

    The rival ``"no change"`` is always included: each age's value in the last five years, or in
    the last period if that is longer.

    Parameters
    ----------
    horizon
        How many periods ahead.
    origins
        The last period that a forecast may see, or several. By default, the latest that leaves
        the whole horizon to compare.
    methods
        Rules of `forecast`, or names for functions that are called as it is, with a table, a
        horizon and ``exposure=``: ``{"undamped": functools.partial(apc.forecast, damping=0)}``.
    width
        Score runs of this many years, not single periods.

    Returns
    -------
    Backtest
        Every forecast beside its outcome, and each method's mean scores.

    Examples
    --------
    >>> tested = apc.backtest(apc.datasets.testis_cancer(), origins=[1963, 1968, 1973])
    >>> errors = tested.scores.loc["all ages", "error"]
    >>> bool(errors["walk"] < errors["no change"])
    True
    """
    table = as_table(table)
    if not isinstance(methods, Mapping):
        methods = {str(rule): partial(forecast, rule=str(rule)) for rule in np.atleast_1d(methods)}
    if not methods or "no change" in methods:
        raise ValueError('methods needs at least one entry, and "no change" is always included.')
    reach = table.periods + (coming_periods(table, horizon)[-1] - table.periods[-1])
    # Where whole periods are missing, the horizon may hold nothing to score.
    scored = np.append(table.periods[1:], np.inf) <= reach
    possible = table.periods[scored & (reach <= table.periods[-1]) & (np.arange(len(reach)) >= 2)]
    chosen = possible[-1:] if origins is None else np.atleast_1d(origins)
    if not (chosen.size and np.isin(chosen, possible).all()):
        span = f"{possible[0]:g} to {possible[-1]:g}" if possible.size else "none"
        span += ", except just before a gap" if possible.size and not scored[:-1].all() else ""
        raise DataError(
            f"An origin is the first year of a period with two more before it and {horizon} after "
            f"it. The table's origins are {span}."
        )

    frames = [frame for x in chosen for frame in _from_origin(table, x, horizon, methods, width)]
    notes = ("Suppressed counts are not scored.",) if table.observed.isna().any() else ()
    return Backtest(table, pd.concat(frames, ignore_index=True), notes)


def _from_origin(
    table: LexisTable,
    origin: float,
    horizon: int,
    methods: Mapping[str, Method],
    width: float | None,
) -> Iterator[pd.DataFrame]:
    past = table.select(periods=(table.periods[0], origin))
    periods = coming_periods(past, horizon)
    cells = pd.DataFrame({"exposure": table.cells.weight, "observed": table.observed})
    coming = pd.MultiIndex.from_product([past.ages, periods], names=["age", "period"])
    hidden, exposure = cells.reindex(coming).reset_index(), None
    if table.kind == "counts" and table.outcome.has_population and coming.isin(cells.index).all():
        exposure = hidden.drop(columns="observed")

    run = periods_in_run(horizon, table.step("period"), width)
    targets, means = _targets(hidden.assign(origin=origin), run)
    for name, method in methods.items():
        future = method(past, horizon, exposure=exposure)
        draws = future.draws.reshape(-1, len(coming)) @ means.T
        yield _scored(table, targets.assign(method=name), means @ future.estimate.ravel(), draws)
    flat = means @ _latest(past).repeat(horizon)
    rival = _scored(table, targets.assign(method="no change"), flat, flat[None])
    yield rival.drop(columns=["lower", "upper", "coverage", "width"])


def _targets(hidden: pd.DataFrame, run: int) -> tuple[pd.DataFrame, sparse.csr_array]:
    """What is scored: each run of periods, for all ages and then for each, where it has data.

    A target is a mean of the hidden cells, weighted by exposure. The matrix has a row for each.
    """
    seen = hidden.assign(period=hidden["period"].to_numpy()[::run].repeat(run)).dropna()
    parts = pd.concat([seen.assign(target="all ages", age=np.nan), seen.assign(target="by age")])
    groups = parts.groupby(["target", "age", "period", "origin"], dropna=False)["exposure"]
    shares = parts["exposure"] / groups.transform("sum")
    means = sparse.csr_array((shares, (groups.ngroup(), parts.index)), (len(groups), len(hidden)))
    return groups.sum().reset_index().assign(observed=means @ hidden["observed"]), means


def _latest(past: LexisTable) -> np.ndarray:
    """Each age's value over its last years. A suppressed count is the middle of its range."""
    cells = past.cells
    last = pd.Series(cells.period).groupby(cells.age).transform("max").to_numpy()
    weight = cells.weight * (cells.period > last - NO_CHANGE_YEARS)
    age = past.positions("age")
    values = past.per * past.outcome.shown(cells.response)
    return np.bincount(age, weight * values) / np.bincount(age, weight)


def _scored(
    table: LexisTable, targets: pd.DataFrame, estimate: np.ndarray, draws: np.ndarray
) -> pd.DataFrame:
    def scaled(values: np.ndarray) -> np.ndarray:
        if table.kind == "rates":
            return np.log(values)
        # No events count as half of one, to keep the logarithm finite.
        half, (low, high) = 0.5 / targets["exposure"].to_numpy(), table.outcome.limits
        return table.outcome.link(np.clip(values / table.per, low + half, high - half))

    observed, (lower, upper) = targets["observed"].to_numpy(), np.quantile(draws, ENDS, 0)
    slack = ROUNDING * np.abs(observed)
    return targets.assign(estimate=estimate, lower=lower, upper=upper).assign(
        error=np.abs(scaled(estimate) - scaled(observed)),
        crps=crps(scaled(draws), scaled(observed)),
        coverage=1.0 * ((lower - slack <= observed) & (observed <= upper + slack)),
        width=scaled(upper) - scaled(lower),
    )


def crps(draws: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """E|X − y| − E|X − X′| / 2 for each column of draws (Gneiting and Raftery 2007).

    With the n draws in order, x₁ ≤ ... ≤ xₙ, the second term is Σ (2i − n − 1) xᵢ / n².
    """
    n = len(draws)
    half_spread = (2 * np.arange(1, n + 1) - n - 1) @ np.sort(draws, axis=0) / n**2
    return np.abs(draws - observed).mean(axis=0) - half_spread
