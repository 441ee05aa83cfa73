"""Tables of rates and of counts: `LexisTable.from_rates` and `LexisTable.from_counts`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from apc.errors import DataError, choose
from apc.tables.axes import Width, Window
from apc.tables.cells import Censored
from apc.tables.columns import column, numbers
from apc.tables.grid import Grid
from apc.tables.outcome import BY_LIKELIHOOD, Count, LogRate
from apc.tables.plausibility import check_unit, refuse_suppressed
from apc.tables.result import Advice

if TYPE_CHECKING:
    from apc.tables.lexis import LexisTable

MAX_LIMIT = 1000  # a suppressed count's likelihood is a sum over the counts under its limit


def from_rates(
    cls: type["LexisTable"],
    df: pd.DataFrame,
    age: str = "age",
    period: str = "period",
    rate: str = "rate",
    *,
    cohort: str | None = None,
    width: Width | None = None,
    ages: Window | None = None,
    periods: Window | None = None,
    label: str = "rate",
) -> "LexisTable":
    """A table of rates, modelled as Gaussian on the log scale.

    Counts say how precise each rate is, so `from_counts` gives more precise estimates.

    Parameters
    ----------
    df
        One row for each cell. An empty rate is a missing cell.
    age, period, rate
        Column names. Groups are lower bounds or labels such as ``20-24``. Labelled groups
        may differ in width.
    cohort
        If the rows are Lexis triangles, the column with each one's first year of birth.
    width
        Average finer periods into groups of this many years.
    ages, periods
        Keep the groups that start between these two years, inclusive.
    label
        What the rates are, for the axes of plots.

    Returns
    -------
    LexisTable
        Of the kind ``"rates"``. Its `notes` say what was averaged or left out.

    Examples
    --------
    >>> rows = [(a, p, a / 10) for a in (40, 45, 50) for p in (2000, 2005, 2010)]
    >>> df = pd.DataFrame(rows, columns=["age", "period", "rate"])
    >>> apc.LexisTable.from_rates(df).cohorts.tolist()
    [1950, 1955, 1960, 1965, 1970]
    """
    grid = Grid(df, (age, period), cohort, width, (ages, periods))
    rates = grid.measure(rate)
    zero = "its logarithm does not exist; give events and exposure, or leave out that age"
    grid.refuse(rates == 0, rate, f"a zero rate cannot be used, as {zero}")
    if (grid.parts[0] > 1).any():
        raise DataError(
            f"Rates cannot be merged into {grid.axes[0].width:g}-year age groups without their "
            "exposures. Give events and exposure, or select ages of this width with ages=."
        )
    means, _ = grid.gather(rates, np.ones(len(rates)), "averaged with equal weights")
    cells = replace(means, response=np.log(means.response), weight=np.ones(len(means)))
    return cls(cells, grid.axes, grid.form, LogRate(), label, tuple(grid.notes))


def from_counts(
    cls: type["LexisTable"],
    df: pd.DataFrame,
    age: str = "age",
    period: str = "period",
    events: str = "events",
    exposure: str | Literal[False] = "exposure",
    *,
    cohort: str | None = None,
    likelihood: str = "poisson",
    width: Width | None = None,
    ages: Window | None = None,
    periods: Window | None = None,
    suppressed_below: int | str | None = None,
    counted_in: float | None = None,
    per: float = 100_000,
    label: str | None = None,
) -> "LexisTable":
    """A table of events with their exposure. Zero counts are ordinary data.

    Parameters
    ----------
    df, age, period, cohort, ages, periods, label
        As in `from_rates`.
    events, exposure
        Column names. Exposure is person-years, or trials for a binomial table. With
        ``exposure=False`` there is no population, and the model is of the log count itself.
    likelihood
        ``"poisson"`` models the log rate per unit of exposure, ``"binomial"`` the log odds.
    width
        Sum finer ages and periods into groups of this many years. A pair, such as
        ``(5, 1)``, gives the ages and the periods a width each.
    suppressed_below
        An empty count is known to be under this limit, and is fitted as such. A column's
        name gives each row its own limit, and 0 says that empty counts are simply missing.
    counted_in
        1000 if events and exposure are both in thousands. It is asked for if fractional
        counts vary far less than chance allows; 1 then confirms that they are estimates.
    per
        Poisson rates are shown and forecast per this much exposure.

    Returns
    -------
    LexisTable
        Of the kind ``"counts"``. Its `notes` say what was merged or left out.

    Examples
    --------
    >>> rows = [(a, y, 3, 1e4) for a in (40, 45, 50) for y in range(2000, 2015)]
    >>> df = pd.DataFrame(rows, columns=["age", "period", "events", "exposure"])
    >>> apc.LexisTable.from_counts(df, width=5).periods.tolist()
    [2000, 2005, 2010]
    """
    outcome = BY_LIKELIHOOD[choose(likelihood, ("poisson", "binomial"), "likelihood")]
    binomial = likelihood == "binomial"
    for name, value in (("per", per), ("counted_in", counted_in)):
        if value is not None and not 0 < value < np.inf:
            raise DataError(f"{name}= must be a positive number, not {value!r}.")
    grid = Grid(df, (age, period), cohort, width, (ages, periods))
    count = grid.measure(events) * (counted_in or 1)
    if exposure is False:
        at_risk = _no_population(grid, binomial)
        outcome, per, label = Count(), 1, label or "number of events"
    else:
        advice = " If the counts have no population, pass exposure=False."
        at_risk = grid.measure(exposure, advice) * (counted_in or 1)
        grid.refuse((at_risk == 0) & (count > 0), exposure, "there are events without any exposure")
    if suppressed_below is None:
        refuse_suppressed(grid, count, at_risk)
    limit = np.where(np.isnan(count), _limits(grid.frame, suppressed_below or 0), 0)
    if binomial:
        grid.refuse(count > at_risk, events, "there are more events than trials")
        per, label, limit = 1, label or "proportion", np.minimum(limit, at_risk + 1)
    # A source that prints its zeros has suppressed only counts of one or more.
    least = int(((count == 0) & (at_risk > 0)).any() and (limit != 1).all())
    count = np.where(limit > 0, (least + limit - 1) / 2 * (at_risk > 0), count)

    cells, cell = grid.gather(count, at_risk, "summed")
    censored = Censored.of(cell, count, at_risk, limit, least)
    if outcome.has_population and cells.response @ cells.weight > cells.weight.sum():
        note = "Events exceed exposure. Are they swapped, or is it in thousands?"
        grid.notes.append(Advice(note))
    elif counted_in is None and not censored:
        grid.notes += check_unit(cells)
    label = label or f"rate per {per:,.10g}"
    return cls(cells, grid.axes, grid.form, outcome, label, tuple(grid.notes), per, censored)


def _no_population(grid: Grid, binomial: bool) -> np.ndarray:
    """Each row's share of its cell, so that every cell has an exposure of one."""
    if binomial:
        raise DataError("A binomial table needs its trials as exposure=.")
    if grid.form == "bands":
        raise DataError(
            "Counts with no population need groups of one width, since a wider group has more "
            "events. Merge them with width=, or keep the even ones with ages= and periods=."
        )
    grid.notes.append(
        "There is no population, so the effects describe numbers of events and not risks: they "
        "include the size of each cohort, and its shrinking with age."
    )
    return 1 / grid.size


def _limits(frame: pd.DataFrame, given: int | str) -> np.ndarray:
    """The limit that an empty count is under, in every row or in each: 0 if none is known."""
    limits = np.nan_to_num(numbers(column(frame, given))) if isinstance(given, str) else [given]
    for bad in np.setdiff1d(limits, np.arange(MAX_LIMIT + 1)):
        raise DataError(f"suppressed_below= takes a whole number up to {MAX_LIMIT:,}, not {bad:g}.")
    return np.asarray(limits, float)
