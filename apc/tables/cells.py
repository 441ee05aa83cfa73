"""The statistics of a table's cells, and the counts that a source withheld."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Cells:
    """A table's ``cells``: arrays with an entry for each cell, in order of age and then period.

    Attributes
    ----------
    age
        The lower bound of its age group or, where the groups form no grid, its mean age.
    period
        Likewise for its period.
    response
        Its log rate, events per unit of exposure, or mean outcome.
    weight
        1 for a rate, its exposure, or the total weight of its respondents.
    rows
        Its number of respondents.
    within
        Their sum of squares about its mean.
    shift
        Two columns: how many years its respondents' mean age and mean birth year lie from
        their usual place in a cell. They are zero for rates, counts and grouped dates.
    """

    age: np.ndarray
    period: np.ndarray
    response: np.ndarray
    weight: np.ndarray
    rows: np.ndarray
    within: np.ndarray
    shift: np.ndarray

    def __post_init__(self) -> None:
        for field in fields(self):
            getattr(self, field.name).flags.writeable = False

    def __len__(self) -> int:
        return len(self.age)

    @classmethod
    def of_aggregates(
        cls, age: np.ndarray, period: np.ndarray, response: np.ndarray, weight: np.ndarray
    ) -> "Cells":
        n = len(age)
        return cls(age, period, response, weight, np.ones(n, int), np.zeros(n), np.zeros((n, 2)))

    def take(self, kept: np.ndarray) -> "Cells":
        """The cells marked True."""
        return Cells(*(getattr(self, field.name)[kept] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class CellRows:
    """Rows of data finer than the cells. Each array has an entry for each row."""

    cell: np.ndarray  # its position among the cells
    response: np.ndarray
    weight: np.ndarray

    def take(self, kept_cells: np.ndarray) -> Self:
        """The rows that lie in the cells marked True."""
        rows = kept_cells[self.cell]
        arrays = {name: v[rows] for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays | {"cell": (np.cumsum(kept_cells) - 1)[self.cell[rows]]})


@dataclass(frozen=True, eq=False)
class Censored(CellRows):
    """Counts of which some were suppressed: a row for each of those, and for the rest of a cell.

    A suppressed count is at least `least` and under its `limit`; a known count has limit 0. Its
    response, like that of its cell, is the middle of that range, and serves only to start a fit.
    """

    limit: np.ndarray
    least: int

    @classmethod
    def of(
        cls, cell: np.ndarray, count: np.ndarray, at_risk: np.ndarray, limit: np.ndarray, least: int
    ) -> "Censored | None":
        """From rows of data, whose cell is −1 if they have none. None if no count is withheld."""
        known, hidden = (cell >= 0) & (limit == 0), (cell >= 0) & (limit > 0)
        if not hidden.any():
            return None
        rows = pd.DataFrame({"cell": cell, "count": count, "at_risk": at_risk, "limit": limit})
        rows = pd.concat([rows[known].groupby("cell", as_index=False).sum(), rows[hidden]])
        cell, count, at_risk, limit = (rows[name].to_numpy(copy=True) for name in rows)
        return cls(cell, count / at_risk, at_risk, limit, least)
