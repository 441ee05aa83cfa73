"""The seven Wald tests of NCI's APC web tool (Rosenberg, Check and Anderson 2014)."""

import numpy as np
import pandas as pd
from scipy import linalg

from apc.applied.trends.drifts import drift_weights, local_drift_weights, ratio_weights
from apc.core.fit import as_identified
from apc.core.identified import Identified
from apc.core.layout import Block, embed, identified_basis
from apc.core.submodels import f_test
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable
from apc.tables.result import titled
from apc.threads import one_thread

# Singular values that count as zero, as shares of the largest: of weights; of the cells' cross
# products, which are squares; and of weights on a spline's shapes, which are nearly collinear.
ROUNDING, SILENT, UNTESTABLE = 1e-9, 1e-11, 1e-6


@one_thread()
def wald_tests(data: LexisTable | Identified, *, errors: str | None = None) -> pd.DataFrame:
    """Tests of the net drift, the three nonlinear parts, the rate ratios and the local drifts.

    None depends on the open slope. "Period ratios = 1" says that there is no drift and no period
    curvature, so rejecting it does not show a period effect; likewise for cohorts.

    When ages and periods differ in width, the joint tests leave out the sawtooth that the data
    cannot assign, and have fewer degrees of freedom for it. A smooth curve is tested only for the
    shapes that the data have a say in, after Wood (2013), so its p-value is approximate.

    Returns
    -------
    pandas.DataFrame
        ``chi_square``, ``df`` and ``p_value`` for each hypothesis. Where the noise is estimated,
        the p-value is that of an F test, and so a little larger than NCI's.

    Examples
    --------
    >>> tests = apc.wald_tests(apc.datasets.prostate_cancer())
    >>> tests["df"].to_dict()
    {'net drift = 0': 1, 'age deviations = 0': 5, 'period deviations = 0': 5,
     'cohort deviations = 0': 11, 'period ratios = 1': 6, 'cohort ratios = 1': 12,
     'local drifts = net drift': 6}
    """
    fit = as_identified(data, errors)
    table, basis = fit.table, identified_basis(fit.table)
    drift, local = drift_weights(table), local_drift_weights(table)
    ratios = "ratios = 1" if table.outcome.ratio else "differences = 0"
    joint = {f"{d} deviations = 0": _curvature_weights(table, d) for d in DIMENSIONS}
    for dimension in ("period", "cohort"):
        reference = table.levels(dimension)[0]
        joint[f"{dimension} {ratios}"] = ratio_weights(table, dimension, reference)
    joint["local drifts = net drift"] = local[~np.isnan(local).any(axis=1)] - drift

    hypotheses = {"net drift = 0": drift[None]} | _testable(fit, joint)
    rows = {name: _test(fit, weights @ basis) for name, weights in hypotheses.items()}
    tests = pd.DataFrame.from_dict(rows, "index", columns=["chi_square", "df", "p_value"])
    return titled(tests.rename_axis("hypothesis"), "Wald tests", fit)


def _curvature_weights(table: LexisTable, dimension: str) -> np.ndarray:
    """Contrasts of a dimension's effects that are zero for any straight line."""
    levels = table.levels(dimension)
    return embed(table, dimension, linalg.null_space(np.vander(levels - levels.mean(), 2).T)).T


def _testable(fit: Identified, joint: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Of each hypothesis's rows of weights, the independent combinations that the data can test."""
    table = fit.table
    if fit.testable_shapes is None:
        silent = linalg.null_space((table.indicators.T @ table.indicators).toarray(), SILENT)
        return {name: _estimable(rows, silent) for name, rows in joint.items()}
    plane = np.eye(Block.nonlinear.start)
    shapes = identified_basis(table) @ linalg.block_diag(plane, *fit.testable_shapes.values())
    shapes /= np.linalg.norm(shapes, axis=0)
    return {name: linalg.orth(rows @ shapes, UNTESTABLE).T @ rows for name, rows in joint.items()}


def _estimable(weights: np.ndarray, silent: np.ndarray) -> np.ndarray:
    """Independent combinations of the rows that no move in a silent direction changes."""
    rows = linalg.orth(weights.T, ROUNDING).T
    combinations, moved, _ = linalg.svd(rows @ silent)
    return combinations.T[(moved > ROUNDING).sum() :] @ rows


def _test(fit: Identified, weights: np.ndarray) -> tuple[float, int, float]:
    """That these rows of weights on the coefficients all give zero."""
    if (df := len(weights)) == 0:
        return np.nan, df, np.nan
    statistic, _ = fit.estimate.map(weights).wald()
    error_df = fit.degrees_of_freedom(weights)
    return statistic, df, f_test(fit.table, statistic, df, error_df)["p_value"]
