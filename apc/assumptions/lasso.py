"""The Lasso on the principal components of the classical design."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apc.assumptions.intrinsic import CODING_PHRASES
from apc.core.effects import Effects
from apc.core.estimate import Estimate
from apc.core.fit import Fit, as_table
from apc.core.layout import Block
from apc.design import classical, coding_basis
from apc.errors import DataError, choose
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable


@dataclass(frozen=True, eq=False, repr=False)
class LassoEffects(Effects):
    """`Effects` from `apc.lasso_pca`. Their standard errors and intervals are NaN.

    Attributes
    ----------
    penalty : float
        The λ that was used.
    path : DataFrame
        By λ, at each knot of the path: components ``kept``, ``rss``, ``bic``, ``printed_bic``.
    coefficient_path : DataFrame
        By λ, each component's coefficient. The path is linear between the knots.
    components : DataFrame
        By component: ``eigenvalue``, ``least_squares`` and ``lasso`` coefficients, and ``kept``.
    loadings : DataFrame
        Each component's weights on the columns of the design.

    Examples
    --------
    >>> lasso = apc.lasso_pca(apc.datasets.homicide_arrests())
    >>> int(lasso.components["kept"].sum()), len(lasso.components)
    (22, 25)
    """

    penalty: float
    path: pd.DataFrame
    coefficient_path: pd.DataFrame
    components: pd.DataFrame
    loadings: pd.DataFrame

    method = "Lasso-PCA gives no intervals, since the same data choose and estimate its components."


def lasso_pca(
    table: LexisTable | Fit,
    penalty: float | None = None,
    *,
    criterion: str = "bic",
    coding: str = "last",
    errors: str | None = None,
) -> LassoEffects:
    """Fu's Lasso-PCA: minimise RSS + λ Σ|ϑ| over the effects ϑ of the principal components.

    With Z the components' scores, d their eigenvalues and c = Zᵀy, the scores are orthogonal and
    the minimum of Fu's equation 3 is soft thresholding (Tibshirani 1996)::

        ϑ = sign(c) max(|c| − λ/2, 0) / d.

    The components are those of the centred, unscaled design without its intercept. They span
    its row space, so the result obeys the intrinsic estimator's constraint at every λ, and
    equals that estimator at λ = 0. The same data choose and estimate the components, so
    ordinary standard errors would be wrong, and none are given.

    Parameters
    ----------
    table
        Rates or unweighted individuals: the method is least squares.
    penalty
        λ, in the units of Fu's equation 3. By default the criterion chooses it.
    criterion
        ``"bic"`` is n log(RSS/n) + L log n, with L components kept. ``"printed"`` is
        RSS + L log n, as the paper prints it, which depends on the units of the outcome.
    coding
        As in `apc.design.classical`.
    errors
        Taken as by the other estimators, so that one loop can call them all. It changes nothing.

    Returns
    -------
    LassoEffects
        The effects at the chosen λ, with the whole path.

    Examples
    --------
    >>> lasso = apc.lasso_pca(apc.datasets.breast_cancer(), criterion="printed")
    >>> int(lasso.components["kept"].sum())
    15
    """
    table = as_table(table)
    _require_least_squares(table)
    choose(errors or "robust", ("robust", "classical"), "errors")
    score = "bic" if choose(criterion, ("bic", "printed"), "criterion") == "bic" else "printed_bic"
    if penalty is not None and not 0 <= penalty < np.inf:
        raise ValueError(f"penalty must be zero or a positive number, not {penalty!r}.")

    design, cells = classical(table, coding).iloc[:, 1:], table.cells
    x_mean = np.average(design, axis=0, weights=cells.weight)
    y_mean = np.average(cells.response, weights=cells.weight)
    X = np.sqrt(cells.weight)[:, None] * (design.to_numpy() - x_mean)
    y = np.sqrt(cells.weight) * (cells.response - y_mean)
    V = _loadings(X)
    Z = X @ V
    d, c = (Z**2).sum(axis=0), Z.T @ y

    def shrunk(penalty: Any) -> np.ndarray:
        return np.sign(c) * (np.abs(c) - penalty / 2).clip(0) / d

    # The λ at which each component leaves.
    knots = pd.Index([*np.sort(2 * np.abs(c))[::-1], 0.0], name="penalty")
    thetas, n = shrunk(knots.to_numpy()[:, None]), cells.rows.sum()
    rss = ((y - Z @ (c / d)) ** 2).sum() + cells.within.sum() + (thetas - c / d) ** 2 @ d
    path = pd.DataFrame({"kept": np.count_nonzero(thetas, axis=1), "rss": rss}, knots)
    with np.errstate(divide="ignore"):  # a perfect fit has a BIC of minus infinity
        path["bic"] = n * np.log(rss / n) + path["kept"] * np.log(n)
    path["printed_bic"] = rss + path["kept"] * np.log(n)
    # Between knots only the RSS changes, so each criterion is smallest at a knot.
    chosen = float(path[score].idxmin() if penalty is None else penalty)
    theta = shrunk(chosen)

    b = V @ theta
    stacked = coding_basis(table, coding) @ np.r_[y_mean - x_mean @ b, b]
    for block in map(table.block, DIMENSIONS):  # under reference coding they do not sum to zero
        stacked[Block.intercept] += stacked[block].mean()
        stacked[block] -= stacked[block].mean()
    numbers = pd.RangeIndex(1, len(theta) + 1, name="component")
    components = {"eigenvalue": d, "least_squares": c / d, "lasso": theta, "kept": theta != 0}
    return LassoEffects(
        table,
        Estimate.exact(stacked),
        f"The effects are orthogonal to the null vector under {CODING_PHRASES[coding]}, and "
        f"shrunk by a Lasso with λ = {chosen:.3g} that keeps {np.count_nonzero(theta)} "
        f"of {len(theta)} components.",
        "Lasso-PCA",
        penalty=chosen,
        path=path,
        coefficient_path=pd.DataFrame(thetas, knots, numbers),
        components=pd.DataFrame(components, numbers),
        loadings=pd.DataFrame(V, design.columns, numbers),
    )


def _loadings(X: np.ndarray) -> np.ndarray:
    """The right singular vectors but the last, which is the null vector.

    Each is signed so that its largest entry is positive.
    """
    V = np.linalg.svd(X, full_matrices=False)[2][: X.shape[1] - 1].T
    largest = V[np.abs(V).argmax(axis=0), np.arange(V.shape[1])]
    return V * np.sign(largest)


def _require_least_squares(table: LexisTable) -> None:
    table.require_grid("The lasso")
    if table.outcome.discrete or table.survey:
        remedy = 'Make the table with likelihood="gaussian" and no weight=, strata= or psu=.'
        if table.kind == "counts":
            rate = "" if table.outcome.has_population else ', rate="events"'
            remedy = f"If no count is zero, pass LexisTable.from_rates(table.to_frame(){rate})."
        raise DataError(
            f"Lasso-PCA is least squares, so it takes rates or unweighted individuals. {remedy}"
        )
    if table.covariates or table.sawteeth:
        raise DataError("Lasso-PCA takes no covariates, and needs groups of one width=.")
