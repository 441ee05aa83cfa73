"""The models nested in the full one, each tested against it."""

import numpy as np
import pandas as pd
from scipy import linalg, special

from apc.core.identified import Identified
from apc.core.layout import identified_basis, polynomial_block, settle, settled_basis
from apc.core.likelihood import minus_two_log_likelihood, observations
from apc.core.regression import Regression
from apc.core.terms import WEAK_PRIOR, Term
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable
from apc.tables.result import titled

ROUNDING = 1e-9  # a singular value or a precision below this is zero
# The (θ₁, θ₂) that each kind of linear part can produce.
_PLANE, _AGE, _PERIOD, _COHORT = [(1, 0), (0, 1)], [(1, 0)], [(1, 1)], [(0, 1)]

_MODELS: dict[str, tuple[str, list[tuple[int, int]], tuple[str, ...]]] = {
    "APC": ("age, period and cohort", _PLANE, DIMENSIONS),
    "AP": ("age and period", _PLANE, ("age", "period")),
    "AC": ("age and cohort", _PLANE, ("age", "cohort")),
    "PC": ("period and cohort", _PLANE, ("period", "cohort")),
    "Ad": ("age and drift", _PLANE, ("age",)),
    "Pd": ("period and drift", _PLANE, ("period",)),
    "Cd": ("cohort and drift", _PLANE, ("cohort",)),
    "A": ("age", _AGE, ("age",)),
    "P": ("period", _PERIOD, ("period",)),
    "C": ("cohort", _COHORT, ("cohort",)),
    "t": ("a plane", _PLANE, ()),
    "tA": ("a line in age", _AGE, ()),
    "tP": ("a line in period", _PERIOD, ()),
    "tC": ("a line in cohort", _COHORT, ()),
    "1": ("a constant", [], ()),
}


def submodel_table(fit: Identified, dispersion: float | None) -> pd.DataFrame:
    """With a dispersion the tests compare deviances, and without one they are Wald's."""
    table, rows, settled = fit.table, {}, settled_basis(fit.table)
    for name, (description, lines, curved) in _MODELS.items():
        free = _free(table, lines, curved)
        deviance = Regression(table, [_term(table, free)]).solve().deviance
        dropped = (settled @ linalg.null_space(free.T @ settled)).T
        size, df = free.shape[1] + len(table.covariates), len(dropped)
        parameters = size + (not table.outcome.discrete)
        rows[name] = {
            "terms": description,
            "df_resid": observations(table) - size,
            "deviance": deviance,
            "aic": minus_two_log_likelihood(table, deviance) + 2 * parameters,
            "df_vs_apc": df,
        }
        if df and dispersion:
            statistic = (deviance - rows["APC"]["deviance"]) / dispersion
            rows[name] |= f_test(table, statistic, df, fit.estimate.df)
        elif df:
            statistic, _ = fit.estimate.map(dropped).wald()
            rows[name] |= f_test(table, statistic, df, fit.degrees_of_freedom(dropped))
    frame = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    # A weighted deviance is no likelihood.
    frame = frame.assign(aic=np.nan) if table.survey else frame
    return titled(frame, "Nested models, each tested against the full one", fit)


def _free(table: LexisTable, lines: list[tuple[int, int]], curved: tuple[str, ...]) -> np.ndarray:
    """Independent columns that span the identified coefficients of a model."""
    curves = [np.eye(len(table.levels(d)) - 2) * (d in curved) for d in DIMENSIONS]
    free = linalg.block_diag(1, np.reshape(lines, (-1, 2)).T, *curves)
    if table.sawteeth:
        return linalg.orth(settle(table, free), ROUNDING)
    return free[:, free.any(axis=0)]


def _term(table: LexisTable, free: np.ndarray) -> Term:
    """Any mix of these columns of identified coefficients, with the full model's weak prior."""
    departures = np.vstack([free[polynomial_block(table, d)] / WEAK_PRIOR[d] for d in DIMENSIONS])
    precisions, rotation = linalg.eigh(departures.T @ departures)
    curved = precisions > ROUNDING  # the lines have no prior
    fallback = np.full(len(precisions), np.inf)
    fallback[curved] = precisions[curved] ** -0.5
    return Term("submodel", identified_basis(table) @ free @ rotation, fallback=fallback)


def f_test(table: LexisTable, statistic: float, df: int, error_df: float) -> dict[str, float]:
    """The F statistic and p-value of a chi-squared statistic whose errors were estimated."""
    ratio = scaled = statistic / df
    if survey := table.survey:  # Hotelling's correction for a covariance from few sampling units
        spare = survey.df - df + 1
        scaled, error_df = ratio * spare / survey.df, min(error_df, spare)
    if np.isinf(error_df):
        return {"F": ratio, "p_value": special.chdtrc(df, statistic)}
    return {"F": ratio, "p_value": special.fdtrc(df, error_df, scaled) if error_df > 0 else np.nan}
