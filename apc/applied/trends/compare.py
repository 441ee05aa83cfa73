"""The differences between populations, in all that the data determine."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from apc.applied.trends.frames import own_notes
from apc.applied.trends.joint import Joint
from apc.applied.trends.many import by_population, key_label
from apc.core.effects import Effects
from apc.core.estimate import Estimate, whitening
from apc.core.fit import Fit, as_identified
from apc.core.identified import Identified
from apc.core.layout import THETA, Block, polynomial_block, settle, settled_basis, slope_weights
from apc.core.noise.reml import satterthwaite
from apc.core.submodels import f_test
from apc.errors import DataError
from apc.tables.axes import DIMENSIONS
from apc.tables.display import Display, Displayed, short
from apc.tables.lexis import LexisTable
from apc.tables.result import Result
from apc.threads import one_thread

MAX_PARAMETERS = 4_000  # of all the populations together

type Population = LexisTable | Identified


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Identified):
    """The second population minus the first, from `apc.compare`.

    It has a fit's `theta`, `nonlinear` and `second_differences`, each as a difference. The
    difference has an open slope of its own, so `apc.bounds` and `apc.sensitivity` take it too.

    Attributes
    ----------
    tests : DataFrame
        Wald tests that the two share θ₁, θ₂, both, and each nonlinear part.

    Examples
    --------
    >>> gss, window = apc.datasets.gss(), {"ages": (20, 84), "periods": (1975, 2014)}
    >>> men, women = (
    ...     apc.LexisTable.from_individuals(rows, outcome="strength", **window)
    ...     for _, rows in gss.groupby("female")
    ... )
    >>> apc.compare(men, women).if_shared("age").assumption
    'The two populations have the same age slope. These are differences, second minus first.'
    """

    tests: pd.DataFrame
    _joint: Joint | None
    _shapes: dict[str, np.ndarray] | None

    @property
    def testable_shapes(self) -> dict[str, np.ndarray] | None:
        return self._shapes

    @property
    def method(self) -> str:
        return f"The second population's fit minus the first's. {_errors(self._joint)}"

    def trends(self, by_cell: np.ndarray) -> Estimate:
        if self._joint and self._joint.robust:
            return self._joint.trends(by_cell, self.estimate.df)
        return super().trends(by_cell)

    def if_shared(self, dimension: str = "age") -> Effects:
        """The differences in all the effects, if the two have the same slope in one dimension.

        With a common age curve, the period slopes differ by the difference in θ₁, and the cohort
        slopes by the difference in θ₂ − θ₁. Neither population's own slopes are identified. Only
        the nonlinear part of a common curve can be tested, by its row in `tests`.

        Returns
        -------
        Effects
            The second population's effects minus the first's.
        """
        stacked = self.solve(slope_weights(self.table, dimension))
        assumption = (
            f"The two populations have the same {dimension} slope. "
            "These are differences, second minus first."
        )
        name = f"difference, same {dimension} slope"
        return self.assuming(stacked, assumption, name)

    def _display(self) -> Display:
        def described(frame: pd.DataFrame, row: str) -> str:
            estimate, _, lower, upper = frame.loc[row]
            return f"{short(estimate)} ({short(lower)} to {short(upper)})"

        shared = self.if_shared("age").summary()
        lines = [
            f"Second minus first, in {self.table.scale} per year, with 95% intervals:",
            f"θ₁ {described(self.theta, 'theta1')}; θ₂ {described(self.theta, 'theta2')}.",
            "If the two share an age curve, the difference in θ₁ is that of the period slopes, and "
            f"the cohort slopes differ by {described(shared, 'cohort')}.",
            "Tests of no difference:",
        ]
        return lines, self.tests, self.notes


@dataclass(frozen=True, eq=False, repr=False)
class Heterogeneity(Displayed):
    """Whether three or more populations differ, from `apc.compare`.

    Attributes
    ----------
    tests : DataFrame
        Tests that they all share θ₁, θ₂, both, and each nonlinear part. ``F`` and ``df`` are those
        of Wald's test of all the differences together. That can miss one population that differs
        among many. So the default errors call its p-value ``p_overall``, and also test each
        population against the rest: ``p_single`` allows for their number. ``p_value`` combines the
        two. Both steps use the method of Simes (1986).
    method : str
        What the errors allow for, and how any tests were combined.

    Examples
    --------
    >>> truths = {slope: apc.known_effects(age=0.03, cohort=slope) for slope in (0, 0.01, 0.02)}
    >>> tables = {k: apc.simulate_rates(t, 0.01, seed=int(100 * k)) for k, t in truths.items()}
    >>> apc.compare(tables).to_frame().xs("theta2", level=1)["estimate"].round(2).abs().tolist()
    [0.01, 0.0, 0.01]
    """

    names: tuple[Hashable, ...]
    departures: Estimate  # each population's θ₁ and θ₂, less their means over the populations
    tests: pd.DataFrame
    method: str
    notes: tuple[str, ...]

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """Each population's θ₁ and θ₂, less their means over the populations.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper, by population and slope.
        """
        names = pd.Index(self.names, tupleize_cols=False)
        index = pd.MultiIndex.from_product([names, THETA], names=["population", "slope"])
        return self.departures.to_frame(index, level)

    def _display(self) -> Display:
        line = f"Tests of no difference among {len(self.names)} populations:"
        return [line], self.tests, self.notes


@one_thread()
def compare(
    first: Population | Mapping[Any, Population],
    second: Population | None = None,
    *others: Population,
    errors: str | None = None,
) -> Any:
    """Test whether populations share θ and each nonlinear part.

    Two give a `Comparison`, and three or more a `Heterogeneity`.

    Noise that they have in common cancels, and the errors allow for that: sampling units with
    the same `strata` and `psu` labels, shifts of a whole survey, and misfit in the same cells.
    Respondents are otherwise taken to be different people. So are those behind a posterior or a
    regression fitted elsewhere, whose errors are taken as independent. The misfit that is not
    shared is measured in the differences between all the tables, with pooled degrees of freedom.

    Parameters
    ----------
    first, second, others
        Tables or fits with the same age groups, periods and cohorts, on the same scale; or one
        mapping of names to them. Together they may have up to 4,000 parameters.
    errors
        As in `apc.fit`.

    Returns
    -------
    Comparison or Heterogeneity
        Each has the Wald tests in ``tests``.

    Examples
    --------
    >>> truths = [apc.known_effects(age=0.03, cohort=slope) for slope in (0.0, 0.01)]
    >>> tables = [apc.simulate_rates(truth, 0.01, seed=n) for n, truth in enumerate(truths)]
    >>> apc.compare(*tables).theta["estimate"].round(3).abs().to_dict()
    {'theta1': 0.0, 'theta2': 0.01}
    """
    given = [each for each in (first, second, *others) if each is not None]
    named = first if isinstance(first, Mapping) and len(given) == 1 else dict(enumerate(given, 1))
    if len(named) < 2:
        raise DataError(f"A comparison needs at least two populations, not {len(named)}.")
    fits = _matching_fits(named, errors)
    table, count = fits[0].table, len(fits)
    basis, shapes = settled_basis(table), _widest(fits)
    together = _SideBySide.of(fits, basis)

    identity = np.eye(len(basis))
    theta = identity[Block.theta]
    parts = {"theta1": theta[:1], "theta2": theta[1:], "theta": theta}
    for dimension in DIMENSIONS:
        curve = identity[polynomial_block(table, dimension)]
        parts[f"nonlinear {dimension}"] = shapes[dimension].T @ curve if shapes else curve
    # The survey with fewest sampling units limits how many terms can be tested at once.
    limit = min((each.table for each in fits), key=lambda t: t.survey.df if t.survey else np.inf)
    # Intervals take the lesser degrees of freedom of θ₁ and θ₂, and so do those two tests.
    df = min(together.degrees_of_freedom(row[None] @ basis) for row in theta)
    rows = {}
    for name, weights in parts.items():
        independent = linalg.orth((weights @ basis).T).T  # fewer, if a sawtooth was settled
        error_df = df if len(weights) == 1 else together.degrees_of_freedom(independent)
        rows[name] = together.test(independent, partial(f_test, limit, error_df=error_df))
    tests = Result.from_dict(rows, orient="index").rename_axis("same")
    tests = tests.described(title="Tests that the populations are alike", assumption="")

    notes = dict.fromkeys(_notes(dict(zip(named, fits, strict=True))))
    held = list(dict.fromkeys(", ".join(sorted(f.table.covariates)) or "nothing" for f in fits))
    if len(held) > 1:
        notes[f"The fits differ in what they hold fixed: {'; '.join(held)}."] = None
    if count > 2:
        means, covariance = together.estimates(theta @ basis)
        centre = np.kron(np.eye(count) - 1 / count, np.eye(len(theta)))
        departures = Estimate.from_covariance(centre @ means, centre @ covariance @ centre, df)
        method = _errors(together.joint)
        if "p_single" in tests:
            method += " Simes's method combines the tests of all together and of each alone."
        return Heterogeneity(tuple(named), departures, tests, method, tuple(notes))
    order = "These results compare the second population with the first"
    names = ": {1} minus {0}".format(*map(key_label, named)) if named is first else ""
    notes[f"{order}{names}."] = None
    table = replace(
        table.with_notes(*(note for note in notes if note not in table.notes)),
        no_level="A comparison holds differences: ask each population's own fit instead.",
    )
    difference = Estimate.from_covariance(*together.differences(np.eye(basis.shape[1])), df)
    return Comparison(table, difference.map(basis), tests, together.joint, shapes)


def _matching_fits(named: Mapping[Any, Any], errors: str | None) -> list[Identified]:
    fits: list[Identified] = []
    for name, each in named.items():
        fits.append(as_identified(each, errors))
        if len(named) * len(fits[0].estimate.mean) > MAX_PARAMETERS:
            raise DataError(
                f"{len(named):,} populations with {len(fits[0].estimate.mean):,} parameters each "
                f"are past the limit of {MAX_PARAMETERS:,} in all. Use wider groups, with width=."
            )
        try:
            if (fits[0].testable_shapes is None) != (fits[-1].testable_shapes is None):
                raise DataError("Only one of the two fits is smooth. Fit both in the same way.")
            _require_match(fits[0].table, fits[-1].table)
        except DataError as error:
            if len(named) > 2:
                error.add_note(f"The first is {next(iter(named))!r}, and the second {name!r}.")
            raise
    return fits


def _notes(fits: Mapping[Any, Identified]) -> list[str]:
    """Of many populations: the notes that all share, and by name those on how some were fitted."""
    if len(fits) == 2:
        return [note for each in fits.values() for note in each.notes]
    shared, _ = by_population({name: each.notes for name, each in fits.items()})
    return shared + by_population({name: own_notes(each) for name, each in fits.items()})[1]


def _widest(fits: Sequence[Identified]) -> dict[str, np.ndarray] | None:
    """For smooth fits, the shapes of the one whose curve bends most, which include the others'."""
    if not (shapes := [each.testable_shapes for each in fits if each.testable_shapes]):
        return None
    return {d: max((each[d] for each in shapes), key=np.size) for d in DIMENSIONS}


@dataclass(frozen=True, eq=False)
class _SideBySide:
    """All the fits' coefficients on one basis, with the errors that do not cancel between them."""

    means: np.ndarray  # a row for each population
    covariances: list[np.ndarray]
    own_df: list[float]  # of each one's sampling noise
    joint: Joint | None  # if all were fitted here

    @classmethod
    def of(cls, fits: Sequence[Identified], basis: np.ndarray) -> "_SideBySide":
        # Each fit settles any sawtooth by its own data, and a difference needs one rule.
        onto = basis.T @ settle(fits[0].table, np.eye(len(basis)))
        means = np.array([onto @ each.estimate.mean for each in fits])
        ours = [each for each in fits if isinstance(each, Fit)]
        if len(ours) < len(fits):
            covariances = [each.estimate.map(onto).covariance for each in fits]
            return cls(means, covariances, [each.estimate.df for each in fits], None)
        joint = Joint(
            [f.errors for f in ours], [f.errors.padded(onto @ f.to_identified) for f in ours]
        )
        own_df = [f.errors.sampling.df if joint.robust else f.estimate.df for f in ours]
        return cls(means, [joint.covariance(j) for j in range(len(fits))], own_df, joint)

    def degrees_of_freedom(self, weights: np.ndarray) -> float:
        """Of the covariance of the differences in these weighted sums."""
        own, joint = np.array([weights @ each @ weights.T for each in self.covariances]), self.joint

        def apart(combinations: np.ndarray) -> float:
            """Each population's variance is an estimate of its own, as in Welch's test."""
            variances = (own * (combinations.T @ combinations)).sum(axis=(1, 2))
            return float(2 * (variances**2 / self.own_df).sum())

        df = min(self.own_df) if joint and joint.surveyed else satterthwaite(own.sum(axis=0), apart)
        if joint and joint.robust:
            return min(df, satterthwaite(own.sum(axis=0), lambda x: joint.uncertainty(x @ weights)))
        return df

    def estimates(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some weighted sums, one population after another, and their covariance."""
        covariance = linalg.block_diag(*(weights @ each @ weights.T for each in self.covariances))
        if self.joint and self.joint.surveyed:
            covariance += self.joint.between_units([weights @ each for each in self.joint.maps])
        return (self.means @ weights.T).ravel(), covariance

    def differences(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same, for each population less the one before it."""
        means, covariance = self.estimates(weights)
        later, earlier = slice(len(weights), None), slice(-len(weights))
        rows = covariance[later] - covariance[earlier]
        return means[later] - means[earlier], rows[:, later] - rows[:, earlier]

    def test(self, weights: np.ndarray, judge: Callable[..., dict[str, float]]) -> dict[str, float]:
        """Wald's test that all the populations share these weighted sums.

        If W whitens their differences d, the statistic is ‖Wd‖². That of one population against the
        rest is the part of it that a change in that population alone could explain. `judge` is
        `f_test`, with its table and the errors' degrees of freedom given.
        """
        d, covariance = self.differences(weights)
        W = whitening(covariance)
        Wd, count = W @ d, len(self.means)
        overall = judge(Wd @ Wd, max(len(W), 1))
        if count == 2 or not (self.joint and self.joint.robust):
            return {"df": len(W)} | overall
        # A population is added in one difference, and taken away in the next.
        by_difference = W.reshape(len(W), count - 1, len(weights))
        changes = np.diff(by_difference, axis=1, prepend=0, append=0).swapaxes(0, 1)
        parts = [Wd @ linalg.orth(change) for change in changes]
        single = _simes([judge(part @ part, max(len(part), 1))["p_value"] for part in parts])
        both = {"p_overall": overall["p_value"], "p_single": single}
        return {"df": len(W), "F": overall["F"], **both, "p_value": _simes([*both.values()])}


def _simes(p: Sequence[float]) -> float:
    """The p-value that all of n hypotheses are true: the least n pᵢ / i, with the p in order."""
    return float((len(p) * np.sort(p) / np.arange(1, len(p) + 1)).min())


def _errors(joint: Joint | None) -> str:
    if joint is None:
        return "The populations' errors are taken as independent."
    if joint.robust:
        return "The errors allow for sampling noise and misfit, less what the populations share."
    return "Each population has its own errors, less what comes from shared sampling units."


def _require_match(first: LexisTable, second: LexisTable) -> None:
    if first.outcome.scale != second.outcome.scale:
        raise DataError(
            f"The first table's effects are in {first.scale} and the second's in {second.scale}. "
            "Build both with the same likelihood."
        )
    if first.widths != second.widths:
        sizes = ["{:g} by {:g}".format(*table.widths) for table in (first, second)]
        raise DataError(
            f"The first table's cells are {sizes[0]} years and the second's {sizes[1]}. "
            "Build both with the same width=."
        )
    for dimension in DIMENSIONS:
        for name, own, other in (("first", first, second), ("second", second, first)):
            if (extra := np.setdiff1d(own.levels(dimension), other.levels(dimension))).size:
                names = ", ".join(own.group_label(dimension, level) for level in extra[:5])
                raise DataError(
                    f"Only the {name} table has the {dimension} {names}{', …' * (len(extra) > 5)}. "
                    "A slope depends on the groups that it runs through, so keep the same ones in "
                    f"both, as with table.select({dimension}s=(first, last))."
                )
