"""A survey's strata and sampling units, and the variance of totals under that design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from apc.errors import DataError
from apc.tables.columns import column


@dataclass(frozen=True, eq=False)
class SurveyDesign:
    """Every sampling unit. Those with no respondent in the table still count in their stratum."""

    stratum: np.ndarray  # of each unit, numbered from zero
    labels: pd.DataFrame  # each unit's stratum and name, in the user's words
    columns: tuple[object, ...]  # those of strata= and psu=; none for a simple sample
    df: int
    description: str = ""

    @classmethod
    def read(
        cls,
        frame: pd.DataFrame,
        weight: str | None,
        strata: str | None,
        psu: str | None,
        used: np.ndarray,
    ) -> tuple["SurveyDesign", np.ndarray]:
        """The design, and the unit of each row that is used. Units are numbered within strata."""
        labels = pd.DataFrame({"stratum": 0, "unit": frame.index.to_flat_index()})
        for part, name in (("stratum", strata), ("unit", psu)):
            if name is not None:
                labels[part] = column(frame, name).array
        unit = np.arange(len(frame))
        if psu is not None:
            unit, labels = _numbered(labels), labels.drop_duplicates()
        parts = {"weights": weight, "strata": strata, "primary sampling units": psu}
        named = ", ".join(f"{part} ({name})" for part, name in parts.items() if name is not None)
        columns = tuple(name and column(frame, name).name for name in (strata, psu))
        design = cls(_numbered(labels[["stratum"]]), labels, columns, 0, named)
        return design.covering(unit[used]), unit[used]

    @classmethod
    def of_respondents(cls, count: int) -> "SurveyDesign":
        """A simple sample, in which each respondent is a unit."""
        labels = pd.DataFrame({"stratum": 0, "unit": np.arange(count)})
        return cls(np.zeros(count, int), labels, (), count - 1)

    @classmethod
    def union(cls, designs: Sequence["SurveyDesign"]) -> tuple["SurveyDesign", list[np.ndarray]]:
        """One design for the populations of a survey, and the place in it of each one's units.

        Units with the same labels are the same unit. Designs that are labelled differently, or not
        at all, share none.
        """
        first = designs[0]
        alike = first.columns and all(each.columns == first.columns for each in designs)
        labels = pd.concat(x.labels.assign(survey=0 if alike else i) for i, x in enumerate(designs))
        if not alike:  # even rows that have one label in an index are then different people
            labels["unit"] = np.arange(len(labels))
        unit, units = _numbered(labels), labels.drop_duplicates()
        design = cls(_numbered(units[["survey", "stratum"]]), units, first.columns, first.df)
        return design, np.split(unit, np.cumsum([len(each.labels) for each in designs[:-1]]))

    def covering(self, units: np.ndarray) -> "SurveyDesign":
        """The design for respondents in these units, whose number less their strata is its df."""
        strata = np.count_nonzero(np.bincount(self.stratum[units]))
        df = int(np.count_nonzero(np.bincount(units)) - strata)
        if df < 1:
            raise DataError("No stratum has two sampling units. Check strata= and psu=.")
        return replace(self, df=df)

    def variance(self, totals: sparse.csr_array, loadings: np.ndarray) -> np.ndarray:
        """The covariance of the sums of ``totals @ loadings``, which has a row for each unit.

        It is the scatter of the units' totals t within their strata h, as if the n units of each
        were drawn with replacement (Binder 1983):

            V = Σₕ nₕ / (nₕ − 1) Σᵢ (tₕᵢ − t̄ₕ)(tₕᵢ − t̄ₕ)ᵀ.

        A stratum's lone unit is compared with the overall mean, which errs on the wide side.
        """
        weight, centring = self._weights
        totals = totals.tocsr()
        by_stratum = centring @ totals
        products = cross_products(totals, weight) @ loadings
        return loadings.T @ (products - by_stratum.T @ (by_stratum @ loadings))

    @cached_property
    def _weights(self) -> tuple[np.ndarray, sparse.csr_array]:
        """For each unit's square, and for the sums whose squares centre the strata."""
        size = np.bincount(self.stratum)
        others = np.maximum(size - 1, 1)
        by_unit = ((size > 1) / np.sqrt(others))[self.stratum]
        centring = sparse.csc_array((by_unit, self.stratum, np.arange(len(by_unit) + 1)))
        return (size / others)[self.stratum], centring.tocsr()


def _numbered(labels: pd.DataFrame) -> np.ndarray:
    """A number for each distinct row, in order of first appearance."""
    return labels.groupby([*labels], sort=False, dropna=False, observed=True).ngroup().to_numpy()


def cross_products(rows: sparse.csr_array, weight: np.ndarray) -> sparse.csc_array:
    """rows' diag(weight) rows."""
    scaled = rows.data * np.repeat(weight, np.diff(rows.indptr))
    return sparse.csc_array((scaled, rows.indices, rows.indptr), rows.shape[::-1]) @ rows
