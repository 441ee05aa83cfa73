"""The door for other models: design columns go out, and estimates come back."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from apc.core import layout
from apc.core.estimate import Estimate
from apc.core.fit import Fit, as_table
from apc.core.identified import Identified
from apc.core.terms import Terms, plain_terms
from apc.errors import DataError
from apc.tables.display import Display
from apc.tables.lexis import LexisTable
from apc.tables.outcome import Outcome

PRINTED = 1e-5  # the error in a correlation that another program wrote out with few digits


@dataclass(frozen=True, eq=False, repr=False)
class OutsideFit(Identified):
    """The identified part of a model fitted elsewhere. Its table says only where the groups lie."""

    other_coefficients: tuple[Estimate, tuple[str, ...]]  # as `_others`

    method = "A regression fitted elsewhere, with its own likelihood and errors."

    @property
    def covariates(self) -> pd.DataFrame:
        return self.summary(of="covariates")

    @property
    def residuals(self) -> NoReturn:
        raise DataError("This model was fitted elsewhere: take its residuals from there.")

    def submodels(self) -> NoReturn:
        raise DataError("This model was fitted elsewhere: refit it there without some columns.")

    @property
    def _others(self) -> tuple[Estimate, tuple[str, ...]]:
        return self.other_coefficients

    def _display(self) -> Display:
        heading = f"Identified sums of slopes, in {self.table.scale} per year:"
        return [self.method, heading], self.theta, self.notes


def regressors(table: LexisTable | Fit) -> pd.DataFrame:
    """Columns of full rank for a regression of your own, to hand back to `apc.from_regression`.

    There is a row for each respondent in the table, under the label that it had in your frame.
    For rates and counts there is one for each cell. The coefficients of ``theta1`` and ``theta2``
    are those sums of slopes. Drop ``intercept`` for a model that has none.

    Returns
    -------
    DataFrame
        With the columns intercept, theta1, theta2, and the polynomial terms from ``age^2``.

    Examples
    --------
    >>> columns = apc.regressors(apc.datasets.party_strength())
    >>> columns.shape, list(columns)[:4]
    ((52029, 38), ['intercept', 'theta1', 'theta2', 'age^2'])
    """
    table = as_table(table)
    names = _names(table)
    by_cell = layout.predictor_weights(table) @ Terms(plain_terms(table)).basis
    if people := table.respondents:
        return pd.DataFrame(by_cell[people.cell], people.label, names)
    return pd.DataFrame(by_cell, table.index, names)


def from_regression(
    table: LexisTable | Fit,
    estimates: Any,
    covariance: Any,
    *,
    scale: str | None = None,
    df: float = np.inf,
) -> Identified:
    """The identified part, from any regression on the columns of `apc.regressors`.

    Bounds, sensitivity, drifts, plots and slope priors take it as they take any other. Its errors
    are the ones that you give, so for a survey ask the other program to cluster them.

    Parameters
    ----------
    table
        The table that gave the columns.
    estimates
        A Series of coefficients, named as the columns are. Any others, such as cut points, are
        kept in ``covariates``. With no ``intercept``, fitted values have an arbitrary level.
    covariance
        Their covariance matrix: a DataFrame with the same names, or an array in the same order.
    scale
        What the effects are measured in, such as ``"log odds"``, if not in the table's own scale.
    df
        The degrees of freedom for intervals.

    Returns
    -------
    Identified
        With those estimates and errors.

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> table = apc.datasets.breast_cancer()
    >>> robust = sm.RLM(np.log(table.observed), apc.regressors(table)).fit()
    >>> fit = apc.from_regression(table, robust.params, robust.cov_params())
    >>> fit.theta["estimate"].round(2).to_dict()
    {'theta1': 0.08, 'theta2': -0.02}
    """
    table = as_table(table)
    if not isinstance(estimates, pd.Series) or not estimates.index.is_unique:
        raise TypeError("The estimates must be a pandas Series with one name for each coefficient.")
    if not df > 0:
        raise ValueError(f"df must be positive, not {df!r}.")
    names, given = _names(table), estimates.index
    if lacking := [name for name in names[1:] if name not in given]:
        raise DataError(
            f"The estimates lack {', '.join(lacking[:5])}{', …' * (len(lacking) > 5)}. Fit all the "
            "columns of apc.regressors(table), and keep their names."
        )
    others = [name for name in given if name not in names]
    if stray := [n for n in others if str(n).startswith(("age^", "period^", "cohort^"))]:
        raise DataError(f"This table has no {stray[0]}: the columns came from another table.")
    V = _checked(estimates, covariance)
    if "intercept" not in given:
        remark = "The model has no intercept, so the level of its fitted values is arbitrary."
        table = replace(table.with_notes(remark), no_level=remark)
        # An error of its own keeps the covariance of full rank, and touches no effect.
        V.loc["intercept", "intercept"] = 1.0
    if scale is not None and scale != table.scale:
        table = replace(table, outcome=Outcome(table.kind), label=scale, per=1.0)
    order = [*names, *others]
    b = estimates.reindex(order, fill_value=0.0).to_numpy(float)
    every = Estimate.from_covariance(b, V.loc[order, order].fillna(0.0).to_numpy(), df)
    identified = every[: len(names)].map(layout.settled_basis(table))
    return OutsideFit(table, identified, (every[len(names) :], tuple(others)))


def _names(table: LexisTable) -> list[str]:
    """With unequal widths there are fewer cohort columns, and they are no longer polynomials."""
    table.require_grid("A regression on each group's effect")
    names, cohort = layout.identified_names(table), layout.polynomial_block(table, "cohort")
    if table.sawteeth:
        names[cohort] = [f"cohort_{n + 1}" for n in range(len(names[cohort]) - table.sawteeth)]
    return names


def _checked(estimates: pd.Series, covariance: Any) -> pd.DataFrame:
    """The covariance under the estimates' names, if it can be theirs."""
    names = estimates.index
    if isinstance(covariance, pd.DataFrame):
        covariance = covariance.reindex(index=names, columns=names)
    V = np.asarray(covariance, dtype=float)
    if V.shape != (len(names), len(names)):
        raise DataError(f"{len(names)} estimates cannot have a covariance of shape {V.shape}.")
    variance = np.diag(V)
    if (bad := ~(np.isfinite(estimates.to_numpy(float) + variance) & (variance > 0))).any():
        raise DataError(
            f"{names[bad][0]!r} has no finite estimate with a positive variance. Check that the "
            "regression converged, and that the covariance has the same names."
        )
    R = V / np.sqrt(np.outer(variance, variance))
    if not (np.allclose(R, R.T, atol=PRINTED) and np.linalg.eigvalsh(R)[0] > -PRINTED):
        raise DataError("The covariance must be symmetric, with no negative eigenvalue.")
    return pd.DataFrame(V, names, names)
