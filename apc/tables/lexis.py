"""The Lexis table: an outcome by age group and period, with cohorts on the diagonals."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from apc.errors import DataError, choose
from apc.tables import description
from apc.tables.aggregates import from_counts, from_rates
from apc.tables.axes import DIMENSIONS, Axis, Window, checked_width, inside
from apc.tables.cells import Cells, Censored
from apc.tables.clocks import in_cells
from apc.tables.display import Display, Displayed
from apc.tables.gaps import refuse_gaps
from apc.tables.labels import DECIMALS, Span
from apc.tables.margins import margin
from apc.tables.outcome import Outcome
from apc.tables.respondents import Respondents, from_individuals
from apc.tables.survey import SurveyDesign
from apc.threads import one_thread


@dataclass(frozen=True, eq=False, repr=False)
class LexisTable(Displayed):
    """An outcome by age group and period.

    Build one with `from_rates`, `from_counts`, `from_individuals` or `apc.read_table`. A level
    is a group's lower bound in years, and a cohort's level is period minus age. Cells may be
    missing as long as the slope stays the only thing that the data leave open. A table spans at
    most 150 years of age and 500 calendar years.

    Age groups may be wider than periods, or narrower. A sawtooth can then pass between the cohort
    curve and another, and every method takes the solution whose cohort curve has the smallest
    second differences, each weighted by its precision. An open top group, such as 85+, counts as
    one more group of the same width.

    Lexis triangles, uneven bands and ungrouped respondents form no grid, and the table is then
    not `regular`. Its levels are mean ages and dates, such as 10 for ages 5–14, and `apc.fit`
    gives it smooth curves.

    Attributes
    ----------
    cells : Cells
        The data of each cell, as arrays.

    Examples
    --------
    >>> table = apc.datasets.breast_cancer()
    >>> len(table.ages), len(table.periods), len(table.cohorts)
    (13, 6, 18)
    """

    cells: Cells
    axes: tuple[Axis, Axis]  # the age groups and the periods, some of which may have no cell
    form: str  # "grid"; or "bands" or "triangles", whose levels are mean ages and dates
    outcome: Outcome
    label: str
    remarks: tuple[str, ...] = ()
    per: float = 1.0
    censored: Censored | None = None
    respondents: Respondents | None = None
    left_out: dict[str, int] = field(default_factory=dict)  # respondents, by the reason
    single_years: bool = False  # each period has the data of its first year only
    no_level: str = ""  # why the result that holds this table has no values in its units

    @one_thread()
    def __post_init__(self) -> None:
        refuse_gaps(self)

    from_rates = classmethod(from_rates)
    from_counts = classmethod(from_counts)
    from_individuals = classmethod(from_individuals)

    def ungrouped(self) -> "LexisTable":
        """Respondents by single ages and dates, with no grid. Other tables stay as they are.

        Returns
        -------
        LexisTable
            One that `apc.fit` gives smooth curves.
        """
        if not ((people := self.respondents) and people.clocks):
            return self
        axes = people.clocks[0].groups(1), people.clocks[1].groups(1)
        cells, cell = in_cells(people.response, people.weight, people.clocks, axes, "bands", True)
        people = replace(people, cell=cell)
        return replace(self, cells=cells, axes=axes, form="bands", respondents=people)

    def select(
        self,
        *,
        ages: Window | None = None,
        periods: Window | None = None,
        cohorts: Window | None = None,
    ) -> "LexisTable":
        """The part of the table whose groups start in the given ranges, inclusive.

        Returns
        -------
        LexisTable
            A new table, whose notes or summary count what was left out.
        """
        kept = np.ones(len(self.cells), dtype=bool)
        for dimension, window in zip(DIMENSIONS, (ages, periods, cohorts), strict=True):
            kept &= inside(self.starts(dimension), window, dimension)[self.positions(dimension)]
        return self.take(kept)

    def take(self, kept: np.ndarray) -> "LexisTable":
        """The part of the table that is true in `kept`, which has a value for each cell.

        Returns
        -------
        LexisTable
            A new table, as from `select`.
        """
        table = replace(
            self,
            cells=self.cells.take(kept),
            censored=self.censored and self.censored.take(kept),
            respondents=self.respondents and self.respondents.take(kept),
        )
        if self.kind != "individuals":
            return table.with_notes(f"Cells left out by selection: {(~kept).sum():,}.")
        outside = self.left_out.get("outside the window", 0) + int(self.cells.rows[~kept].sum())
        return replace(table, left_out=self.left_out | {"outside the window": outside})

    def with_notes(self, *sentences: str) -> "LexisTable":
        """A copy whose summary also says these things.

        Returns
        -------
        LexisTable
            The same data, with these sentences among its `notes`.
        """
        return replace(self, remarks=(*self.remarks, *sentences))

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out of the data, and the rules applied. They print with every result."""
        return description.notes(self)

    @property
    def regular(self) -> bool:
        """Whether the groups form a grid, with one width for the ages and one for the periods."""
        return self.form == "grid"

    @property
    def widths(self) -> tuple[float, float]:
        """The usual width in years of the age groups, and that of the periods."""
        return self.axes[0].width, self.axes[1].width

    def require_grid(self, method: str) -> None:
        """Refuse a table that is not `regular`, in the name of a method that needs one."""
        if self.regular:
            return
        remedy = "Merge the groups with width=, or keep the even ones with ages= and periods=."
        if self.form == "triangles":
            remedy = "Add up the two triangles of each square, and leave out cohort=."
        if self.respondents:
            remedy = "Give the table a width=, and surveys of one length; then pass it, not a fit."
        raise DataError(
            f"{method} needs a grid of equal age groups by equal periods, and these cells form "
            f"none. {remedy}"
        )

    def spans(self, dimension: str) -> list[Span]:
        """The years that each age group or period covers. An open group's width is infinite.

        Returns
        -------
        list of Span
            The `lower` bound and `width` of the group at each level.
        """
        axis = self.axes[DIMENSIONS.index(choose(dimension, DIMENSIONS[:2], "dimension"))]
        spans = [axis.spans[position] for position in axis.place(self.levels(dimension))]
        if dimension == "period" and self.single_years:
            return [Span(span.lower, 1) for span in spans]
        return spans

    def holding(self, dimension: str, year: float) -> tuple[float, Span] | None:
        """In a table of bands, the level and span of the age group or period that holds a year."""
        if self.form != "bands" or dimension == "cohort":
            return None
        groups = zip(self.levels(dimension).tolist(), self.spans(dimension), strict=True)
        return next(((x, span) for x, span in groups if span.lower <= year < span.end), None)

    def starts(self, dimension: str) -> np.ndarray:
        """The year in which each level's group starts. On a grid, and for cohorts, the level.

        Returns
        -------
        ndarray
            A year for each level.
        """
        if self.regular or dimension == "cohort":
            return self.levels(dimension)
        return np.array([span.lower for span in self.spans(dimension)])

    def step(self, dimension: str) -> float:
        """The years from one level of a dimension to the next.

        Returns
        -------
        float
            The groups' width; for cohorts, the greatest common divisor of the two widths.
        """
        self.require_grid("This method")
        common = np.gcd.reduce([round(1000 * width) for width in self.widths]) / 1000
        steps = dict(zip(DIMENSIONS, (*self.widths, common), strict=True))
        return checked_width(steps[choose(dimension, DIMENSIONS, "dimension")])

    @property
    def width(self) -> float:
        """The width in years of the age groups and periods, if they share one."""
        age, period = self.step("age"), self.step("period")
        if age != period:
            raise DataError(
                f"The age groups are {age:g} years wide and the periods {period:g}, so they have "
                'no one width. Use table.step("age") or table.step("period").'
            )
        return age

    def group_label(self, dimension: str, level: float) -> str:
        """A group as readers name it: ``20–24``, ``85+`` or ``1973–77``.

        A cohort is named by its level if that is the middle of its years of birth, as it is when
        ages and periods are equally wide. Otherwise it is named by those years.

        Returns
        -------
        str
            The name, for an axis or a sentence.
        """
        age, period = self.widths[0], 1 if self.single_years else self.widths[1]
        if held := self.holding(choose(dimension, DIMENSIONS, "dimension"), level):
            span = Span(held[1].lower, np.ceil(held[1].end - held[1].lower))
        elif not self.regular:
            span = Span(round(level, 1), 1)
        elif dimension == "cohort":
            span = Span(level, 1) if age == period else Span(level - age, age + period)
        elif dimension == "age":
            span = Span(level, np.inf if Span(level, np.inf) in self.axes[0].spans else age)
        else:
            span = Span(level, period)
        return re.sub(r"^(\d\d)(\d\d–)\1(\d\d)$", r"\1\2\3", str(span))

    @property
    def sawteeth(self) -> int:
        """How many numbers beside the slope are left open by groups of unequal width.

        Periods of one year in age groups of five have five phases, and so four free differences.
        """
        age_width, period_width = self.widths
        phases = (
            (self.periods - self.periods[0]) % age_width,
            (self.ages - self.ages[0]) % period_width,
        )
        if age_width == period_width or not self.regular:
            return 0
        return sum(len(set(x.round(DECIMALS))) - 1 for x in phases)

    @property
    def kind(self) -> str:
        """``"rates"``, ``"counts"`` or ``"individuals"``."""
        return "individuals" if self.respondents else self.outcome.kind

    @property
    def survey(self) -> SurveyDesign | None:
        """The sampling design, if the table has weights, strata or sampling units."""
        return self.respondents.survey if self.respondents else None

    @property
    def covariates(self) -> tuple[str, ...]:
        """The names of the terms that are held fixed."""
        return self.respondents.names if self.respondents else ()

    @property
    def ages(self) -> np.ndarray:
        """The lower bounds of the age groups that have data; with no grid, their mean ages."""
        return self.levels("age")

    @property
    def periods(self) -> np.ndarray:
        """The first years of the periods that have data; with no grid, their mean dates."""
        return self.levels("period")

    @property
    def cohorts(self) -> np.ndarray:
        """The cohorts that have data, as period minus age."""
        return self.levels("cohort")

    def levels(self, dimension: str) -> np.ndarray:
        """The levels of ``"age"``, ``"period"`` or ``"cohort"``, in order.

        Returns
        -------
        ndarray
            Years, of those groups that have data.
        """
        return self._factors[choose(dimension, DIMENSIONS, "dimension")][0]

    def cell_levels(self, dimension: str) -> np.ndarray:
        """Each cell's level in a dimension.

        Returns
        -------
        ndarray
            Years, in the order of `cells`.
        """
        return self.levels(dimension)[self.positions(dimension)]

    def positions(self, dimension: str) -> np.ndarray:
        """Each cell's place among a dimension's levels.

        Returns
        -------
        ndarray
            Indices into `levels`, in the order of `cells`.
        """
        return self._factors[choose(dimension, DIMENSIONS, "dimension")][1]

    def block(self, dimension: str) -> slice:
        """A dimension's place in the stacked vector (intercept, ages, periods, cohorts).

        Returns
        -------
        slice
            Its entries, which are also its columns of `indicators`.
        """
        size = len(self.levels(dimension))
        start = 1 + sum(len(self.levels(d)) for d in DIMENSIONS[: DIMENSIONS.index(dimension)])
        return slice(start, start + size)

    @cached_property
    def indicators(self) -> sparse.csr_array:
        """The 0/1 matrix that turns the stacked vector into each cell's linear predictor."""
        n = len(self.cells)
        places = [np.zeros(n, int)] + [
            self.block(d).start + self._factors[d][1] for d in DIMENSIONS
        ]
        return sparse.csr_array((np.ones(4 * n), np.ravel(places, "F"), 4 * np.arange(n + 1)))

    @property
    def index(self) -> pd.MultiIndex:
        """The age and period of each cell."""
        places = [self.positions("age"), self.positions("period")]
        return pd.MultiIndex([self.ages, self.periods], places, names=["age", "period"])

    @property
    def observed(self) -> pd.Series:
        """Each cell's rate, count, mean or proportion; NaN where a count was suppressed."""
        values = self.per * self.outcome.shown(self.cells.response)
        if self.censored:
            values[self.censored.cell[self.censored.limit > 0]] = np.nan
        return pd.Series(values, self.index, name=self.label)

    @property
    def scale(self) -> str:
        """The scale on which effects add up, in words."""
        return self.outcome.scale or self.label

    @property
    def likelihood(self) -> str:
        """``"gaussian"``, ``"poisson"`` or ``"binomial"``."""
        return self.outcome.likelihood

    def to_natural(self, predictor: Any) -> Any:
        """Values on the scale of the effects, turned into the units of `observed`.

        Returns
        -------
        float or array
            Rates, counts, proportions or means, in the shape of `predictor`.
        """
        if self.no_level:
            raise DataError(f"This result has no values in the outcome's units. {self.no_level}")
        return self.per * self.outcome.shown(self.outcome.mean(predictor))

    def margin(self, dimension: str) -> pd.DataFrame:
        """The observed mean, proportion or crude rate by age, period or cohort, with 95% intervals.

        Nothing is held fixed, and the intervals are for sampling noise alone. A survey's use its
        weights and design, with each group's own degrees of freedom, as R's ``svymean`` does; for
        a binomial outcome they are those of ``svyciprop(method="beta")``. A group seen in only one
        sampling unit of each stratum has none. Counts have exact Poisson or binomial intervals.

        Returns
        -------
        DataFrame
            ``estimate``, ``lower`` and ``upper``, with a row for each level.

        Examples
        --------
        >>> apc.datasets.party_strength().margin("period").loc[2010].round(2).tolist()
        [1.66, 1.63, 1.68]
        """
        return margin(self, dimension)

    def wide(self) -> pd.DataFrame:
        """The observed values, with ages down and periods across.

        Returns
        -------
        DataFrame
            Labelled by levels, with NaN for a missing cell.
        """
        return self.observed.unstack()

    def to_frame(self) -> pd.DataFrame:
        """One row for each cell: its age, period and cohort, and its data.

        Returns
        -------
        DataFrame
            After the three levels: ``rate`` and ``log_rate`` for rates; ``events`` and, with a
            population, ``exposure`` and ``rate`` for counts; ``n`` and ``mean`` for respondents.
        """
        cells, observed = self.cells, self.observed.to_numpy()
        columns = {d: self.cell_levels(d) for d in DIMENSIONS}
        if self.kind == "rates":
            columns |= {"rate": observed, "log_rate": cells.response}
        elif self.kind == "counts":
            events = (observed / self.per * cells.weight).round(DECIMALS)
            columns |= {"events": events}
            if self.outcome.has_population:
                columns |= {"exposure": cells.weight, "rate": observed}
        else:
            columns |= {"n": cells.rows, "mean": observed}
        return pd.DataFrame(columns)

    def summary(self) -> pd.Series:
        """The table's size, and everything that was left out of it.

        Returns
        -------
        Series
            A line for each fact and each note.
        """
        return description.summary(self)

    @cached_property
    def _factors(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each dimension, its levels and each cell's position among them."""
        age, period = self.cells.age, self.cells.period
        factors = {}
        for dimension, values in zip(DIMENSIONS, (age, period, period - age), strict=True):
            levels, position = np.unique(values.round(DECIMALS), return_inverse=True)
            levels = levels.astype(int) if (levels % 1 == 0).all() else levels
            levels.flags.writeable = False
            factors[dimension] = levels, position
        return factors

    def _display(self) -> Display:
        return description.heading(self), self.wide(), self.notes
