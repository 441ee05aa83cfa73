"""A survey's respondents, checked and placed in their cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from apc.errors import DataError, choose
from apc.tables.axes import Width, Window, checked_widths, inside
from apc.tables.cells import CellRows
from apc.tables.clocks import Clock, in_cells
from apc.tables.columns import column, numbers, refuse_rows, several
from apc.tables.covariates import encode, refuse_clocks, refuse_constants, unanswered
from apc.tables.outcome import BY_LIKELIHOOD
from apc.tables.plausibility import check_codes, likely_codes
from apc.tables.survey import SurveyDesign

if TYPE_CHECKING:
    from apc.tables.lexis import LexisTable

_RECODE = ". Number the answers, as with .map({'Yes': 1, 'No': 0}), or list this one in missing="


@dataclass(frozen=True, eq=False)
class Respondents(CellRows):
    """The rows behind a survey's cells. Their weights average one."""

    label: np.ndarray  # in the index of the data frame
    year: np.ndarray
    clocks: tuple[Clock, Clock] | None  # their ages and dates, unless a group is one moment
    covariates: sparse.csr_array  # a column for each name
    names: tuple[str, ...]
    unit: np.ndarray | None  # the sampling unit, if there is a design
    survey: SurveyDesign | None

    def take(self, kept_cells: np.ndarray) -> Self:
        rows = kept_cells[self.cell]
        clocks = self.clocks and (self.clocks[0].take(rows), self.clocks[1].take(rows))
        part = replace(super().take(kept_cells), covariates=self.covariates[rows], clocks=clocks)
        if rows.any():
            refuse_constants(part.covariates, self.names)
        if part.survey and part.unit is not None and rows.any():
            return replace(part, survey=part.survey.covering(part.unit))
        return part


def from_individuals(
    cls: type["LexisTable"],
    df: pd.DataFrame,
    age: str = "age",
    period: str = "year",
    outcome: str = "outcome",
    *,
    width: Width | None = 5,
    ages: Window | None = None,
    periods: Window | None = None,
    weight: str | None = None,
    strata: str | None = None,
    psu: str | None = None,
    covariates: str | Sequence[str] = (),
    missing: Any = None,
    dates: str = "actual",
    top_age: int | None = None,
    likelihood: str = "gaussian",
    label: str | None = None,
) -> "LexisTable":
    """A table of respondents.

    Parameters
    ----------
    df
        One row for each respondent. Those left out are counted in `summary`. In a panel,
        where people answer more than once, give the column that identifies them as `psu`:
        otherwise each answer counts as a new person.
    age, period, outcome
        Column names. Surveys labelled as ranges, such as ``1999-2000``, are each a period,
        dated at its middle, and may differ in length.
    width, ages, periods
        The width of the groups, and the first and last age and year to keep. Each window
        must hold whole groups. With ``width=None`` there are no groups, and fits are smooth.
    weight, strata, psu
        Columns of survey weights, strata and primary sampling units. Giving any of them
        makes the standard errors design-based. The scale of the weights does not matter.
    covariates
        Columns to hold fixed, at their means. Numbers enter as they are. Text and pandas
        categories get a term for each value but the first in sorted order.
    missing
        The outcome's codes for no answer, such as ``[-98, 88]``. It is asked for if such
        values stand apart from the rest; ``[]`` confirms that they are real answers. The
        codes also apply to a numeric covariate in which they stand apart.
    dates
        With ``"actual"``, the slopes run through each cell's mean age and year, so surveys
        at uneven dates do not bias them. ``"grouped"`` takes each group as one moment.
    top_age
        An age that stands for itself and all above, as a label such as ``80+`` does. Its
        respondents are given their mean age under a Gompertz curve with round parameters.
    likelihood
        ``"gaussian"``, or ``"binomial"`` for an outcome coded 1 and 0.
    label
        What the outcome is, for the axes of plots.

    Returns
    -------
    LexisTable
        Of the kind ``"individuals"``. Its `summary` counts those who were left out.

    Examples
    --------
    >>> table = apc.LexisTable.from_individuals(
    ...     apc.datasets.gss(), outcome="strength", ages=(20, 84), periods=(1975, 2014)
    ... )
    >>> table.summary()["respondents"]
    52029
    """
    model = BY_LIKELIHOOD[choose(likelihood, ("gaussian", "binomial"), "likelihood")]
    dated = choose(dates, ("actual", "grouped"), "dates") == "actual"
    age_width, period_width = checked_widths(1 if width is None else width)
    covariates, missing = several(covariates), None if missing is None else several(missing)
    if outcome in covariates:
        raise DataError(f"The outcome {outcome!r} cannot also be a covariate.")
    all_ages = Clock.of_ages(column(df, age), top_age)
    all_dates = Clock.of_dates(column(df, period))
    answers = column(df, outcome).mask(lambda answers: answers.isin(missing or []))
    weights = pd.Series(np.ones(len(df))) if weight is None else column(df, weight)
    y, w = numbers(answers, _RECODE), numbers(weights)

    # Who counts.
    placed = ~np.isnan(all_ages.stated + all_dates.stated)
    in_window = placed & inside(all_ages.stated, ages, "age")
    in_window &= inside(all_dates.stated, periods, "period")
    design = [name for name in (strata, psu) if name is not None]
    has_design = np.all([column(df, name).notna() for name in design], axis=0)
    kept = in_window & has_design & ~(np.isnan(y) | np.isnan(w))
    refuse_rows(answers, kept & np.isinf(y), "an outcome cannot be infinite")
    refuse_rows(weights, kept & ((w < 0) | np.isinf(w)), "a weight cannot be negative or infinite")
    if likelihood == "binomial":
        reason = "a yes/no outcome is 1 or 0, and codes for no answer belong in missing="
        refuse_rows(answers, kept & (y != 0) & (y != 1), reason)
    outside = int(placed.sum() - in_window.sum())
    left_out = {"outside the window": outside, "missing a value": int((~kept).sum()) - outside}
    if weightless := int((kept & (w == 0)).sum()):
        left_out["of zero weight"], kept = weightless, kept & (w > 0)
    notes = []
    for name in covariates:
        lacking, on_codes = unanswered(column(df, name), kept, missing)
        notes += on_codes
        if lacking.any():
            left_out[f"missing the covariate {name!r}"], kept = int(lacking.sum()), kept & ~lacking
    if not kept.any():
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise DataError(f"No respondent is left to analyse: {reasons}.")
    years = np.floor(all_dates.stated)
    if (lost := np.setdiff1d(years[in_window & ~kept], pd.unique(years[kept]))).size:
        rows = in_window & np.isin(years, lost)
        needed = filter(None, (*design, outcome, weight, *covariates))
        blank = " or ".join(repr(x) for x in needed if column(df, x)[rows].isna().mean() > 0.5)
        cause = f", mostly for lack of {blank}" if blank else ""
        notes.append(f"Whole surveys were left out{cause}: {', '.join(f'{x:g}' for x in lost)}.")

    # Their cells.
    y, w, clocks = y[kept], w[kept] / w[kept].mean(), (all_ages.take(kept), all_dates.take(kept))
    notes += check_codes(likely_codes(y), outcome, missing)
    axes = clocks[0].groups(age_width, ages), clocks[1].groups(period_width, periods)
    form = "grid" if width is not None and axes[1].on_grid else "bands"
    cells, cell = in_cells(y, w, clocks, axes, form, dated)
    exact_age, year = (clock.exact for clock in clocks)
    if dated and axes[0].spans[-1].width == np.inf:
        notes.append(
            f"Ages of {clocks[0].stated.max():g} and over were taken as {exact_age.max():g}, their "
            "mean under a Gompertz curve with round parameters."
        )
    if width is not None and all_dates.labels:
        notes.append("Each labelled survey is one period, so only the ages were put in groups.")
    notes += [*all_ages.edge_notes(axes[0], True), *all_dates.edge_notes(axes[1], not dated)]

    # Their design and covariates.
    survey = unit = None
    if design or weight is not None:
        sampled = has_design if design else kept
        survey, unit = SurveyDesign.read(df[sampled], weight, strata, psu, kept[sampled])
    values, terms = encode([column(df, name)[kept].rename(name) for name in covariates], len(y))
    if terms:
        times = {"age": exact_age, "period": year, "cohort": year - exact_age}
        times |= {"cohort group": (cells.period - cells.age)[cell], "age and period": cell}
        refuse_clocks(values, terms, times)
    index, actual = df.index[kept].to_numpy(), clocks if dated else None
    people = Respondents(cell, y, w, index, year, actual, values, terms, unit, survey)
    label = label or str(outcome)
    return cls(cells, axes, form, model, label, tuple(notes), respondents=people, left_out=left_out)
