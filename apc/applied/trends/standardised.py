"""Age-standardised rates, and the standard populations that weight them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apc.core.fit import Fit, as_table
from apc.errors import DataError, choose
from apc.tables.axes import Window, inside
from apc.tables.labels import span_label
from apc.tables.lexis import LexisTable
from apc.tables.margins import average

type Weights = str | Mapping[float, float] | pd.Series

BAND = 5  # years


class Standard(NamedTuple):
    """People at ages 0–4, 5–9 and so on. The last band is open."""

    title: str
    people: tuple[int, ...]


# fmt: off
STANDARDS = {
    # Segi (1960), "Cancer mortality for selected sites in 24 countries", as modified by Doll,
    # Payne and Waterhouse (1966) for Cancer Incidence in Five Continents.
    "segi": Standard("Segi's world standard", (
        12000, 10000, 9000, 9000, 8000, 8000, 6000, 6000, 6000, 6000, 5000, 4000, 4000, 3000,
        2000, 1000, 500, 500,
    )),
    # Ahmad and others (2001), "Age standardization of rates: a new WHO standard". As printed, the
    # figures add up to 100,035.
    "who": Standard("WHO world standard", (
        8860, 8690, 8600, 8470, 8220, 7930, 7610, 7150, 6590, 6040, 5370, 4550, 3720, 2960,
        2210, 1520, 910, 440, 150, 40, 5,
    )),
    # Eurostat (2013), "Revision of the European Standard Population".
    "european": Standard("2013 European standard", (
        5000, 5500, 5500, 5500, 6000, 6000, 6500, 7000, 7000, 7000, 7000, 6500, 6000, 5500,
        5000, 4000, 2500, 1500, 800, 200,
    )),
    # Klein and Schoenborn (2001), "Age adjustment using the 2000 projected U.S. population".
    "us": Standard("2000 US standard", (
        69135, 72533, 73032, 72169, 66478, 64529, 71044, 80762, 81851, 72118, 62716, 48454,
        38793, 34264, 31773, 26999, 17842, 15508,
    )),
}
# fmt: on


def standardised(
    table: LexisTable | Fit, standard: Weights = "who", *, ages: Window | None = None
) -> pd.DataFrame:
    """The observed age-standardised rate, proportion or mean in each period, with 95% intervals.

    That is Σ wᵢ rᵢ, where rᵢ is an age group's rate and wᵢ its share of a standard population. The
    weights are rescaled to the ages that the table covers. If those are not all ages, this is a
    *truncated* rate, which cannot be compared with a published all-ages one; the heading gives the
    ages. An open top group takes all the weight from its first age up. Groups narrower than a
    standard's five-year bands share their band's weight evenly, and those within its open top band
    are pooled. A period with a missing or suppressed cell has no value.

    The intervals are for sampling noise alone. For Poisson counts they are the gamma intervals of
    Tiwari, Clegg and Zou (2006), as in SEER*Stat, and otherwise those of `LexisTable.margin`.

    Parameters
    ----------
    standard
        ``"segi"`` (Segi 1960, as modified by Doll, Payne and Waterhouse 1966), ``"who"``
        (Ahmad and others 2001), ``"european"`` (Eurostat 2013), ``"us"`` (the year 2000; Klein
        and Schoenborn 2001), or your own weights, by the lower bound of each age group.
    ages
        Count only the groups that start between these two ages, inclusive.

    Returns
    -------
    pandas.DataFrame
        A row for each period, with the columns ``estimate``, ``lower`` and ``upper``.

    Examples
    --------
    >>> rates = apc.standardised(apc.datasets.testis_cancer(), "who")
    >>> rates.columns.name, rates.loc[1988].round(1).tolist()
    ('WHO world standard, ages 15–64', [14.8, 14.0, 15.7])
    """
    table = as_table(table)
    if table.form == "triangles":
        table.require_grid("A standardised rate")
    weights, heading = standard_weights(table, standard, ages)
    period = table.positions("period")
    shares = weights[table.positions("age"), period]
    # A missing cell is in no sum, so its period has to be marked.
    lacking = np.bincount(period, shares != 0) < (weights != 0).sum(axis=0)
    shares[lacking[period]] = np.nan
    frame = average(table, "period", shares, table.observed.to_numpy()).rename_axis(columns=heading)
    return frame.described(kind="standardised values", outcome=table.label)


def standard_weights(
    table: LexisTable, standard: Weights, ages: Window | None, people: np.ndarray | None = None
) -> tuple[np.ndarray, str]:
    """The weights by age and period, which add up to one in each period, and a heading.

    Groups in the standard's open band are pooled: they share its weight as they share the `people`,
    who are by default the table's own. Rates without counts share it as in the WHO standard.
    """
    require_population(table, "A standardised rate")
    kept, span = kept_ages(table, ages)
    lower, upper = np.array([(group.lower, group.end) for group in table.spans("age")]).T
    weights = np.zeros((len(kept), len(table.periods)) if people is None else people.shape)
    if not isinstance(standard, str):
        weights[kept] = _own_weights(standard, lower[kept])[:, None]
        return weights / weights.sum(axis=0), f"own weights, {span}"

    title, bands = STANDARDS[choose(standard.lower(), tuple(STANDARDS), "standard")]
    open_from = BAND * (len(bands) - 1)
    weights[kept] = _between(bands, np.minimum(lower, open_from), upper)[kept, None]
    if (pooled := kept & (upper > open_from)).sum() > 1:
        first, how = lower[pooled][0], "pooled"
        if people is None and table.kind == "rates":
            people = _between(STANDARDS["who"].people, lower, upper)[:, None]
            how = "split as in the WHO standard"
        elif people is None:
            people = pd.Series(table.cells.weight, table.index).unstack().to_numpy()
        whole = _between(bands, min(first, open_from), upper[pooled][-1])
        weights[pooled] = whole * people[pooled] / np.nansum(people[pooled], axis=0)
        title += f" ({first:g}+ {how})"
    return weights / np.nansum(weights, axis=0), f"{title}, {span}"


def require_population(table: LexisTable, what: str) -> None:
    if not table.outcome.has_population:
        raise DataError(f"{what} needs rates, and the table holds counts with no population.")


def kept_ages(table: LexisTable, ages: Window | None) -> tuple[np.ndarray, str]:
    """Which age groups start within the window, and a name for the ages that they cover."""
    if not (kept := inside(table.starts("age"), ages, "age")).any():
        raise DataError(f"No age group of the table starts within ages={ages}.")
    first, last = (table.spans("age")[i] for i in np.flatnonzero(kept)[[0, -1]])
    span = span_label(first.lower, last.end - first.lower)
    return kept, "all ages" if span == "0+" else f"ages {span}"


def _between(bands: tuple[int, ...], lower: Any, upper: Any) -> Any:
    """A band's people are spread evenly over its years, as if the open band had five too."""
    edges, younger = BAND * np.arange(len(bands) + 1), np.cumsum([0, *bands])
    return np.interp(upper, edges, younger) - np.interp(lower, edges, younger)


def _own_weights(standard: Weights, ages: np.ndarray) -> np.ndarray:
    weights = pd.Series(standard).reindex(ages).to_numpy(float)
    if (faulty := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise DataError(
            f"Age {ages[faulty][0]:g} needs a weight of zero or more. Weights are indexed by "
            "the lower bounds of the table's age groups."
        )
    if not weights.any():
        raise DataError("The weights of these ages are all zero.")
    return weights
