"""What the likelihood sums over, its value, and random data from it."""

from typing import NamedTuple

import numpy as np
from scipy import special

from apc.tables.cells import CellRows, Censored
from apc.tables.lexis import LexisTable
from apc.tables.outcome import Outcome

# A suppressed count that is certain to be suppressed tells nothing, yet must have a working value.
LEAST_INFORMATION = 1e-12  # as a share of the most that any observation has


class Derivatives(NamedTuple):
    """Of a log likelihood in each row's predictor. Score over information is the row's residual."""

    score: np.ndarray
    information: np.ndarray


def derivatives(outcome: Outcome, rows: CellRows, predictor: np.ndarray) -> Derivatives:
    """Each row's score w(y − μ) and information w v(μ), for its weight w and variance function v.

    Here y is the response and μ its fitted mean. A suppressed count gives way to its expectation,
    and its variance is information lost (Louis 1982).
    """
    mean = outcome.mean(predictor)
    score = rows.weight * (rows.response - mean)
    information = rows.weight * outcome.variance(mean)
    if isinstance(rows, Censored):
        chance = special.softmax(_log_chances(outcome, rows, mean), axis=1)
        hidden, counts = rows.limit > 0, np.arange(chance.shape[1])
        expected = chance @ counts
        score[hidden] = expected - (rows.weight * mean)[hidden]
        information[hidden] -= (chance * (counts - expected[:, None]) ** 2).sum(axis=1)
    return Derivatives(score, information.clip(LEAST_INFORMATION * information.max()))


def deviances(outcome: Outcome, rows: CellRows, predictor: np.ndarray) -> np.ndarray:
    """Each row's deviance. A suppressed count's is −2 log of the chance that it is suppressed."""
    mean = outcome.mean(predictor)
    each = rows.weight * outcome.unit_deviance(rows.response, mean)
    if isinstance(rows, Censored):
        each[rows.limit > 0] = -2 * special.logsumexp(_log_chances(outcome, rows, mean), axis=1)
    return each


def _log_chances(outcome: Outcome, rows: Censored, mean: np.ndarray) -> np.ndarray:
    """For each suppressed count, the log probability of each value that it could have."""
    hidden, counts = rows.limit > 0, np.arange(rows.limit.max())
    size, mean, limit = (each[hidden, None] for each in (rows.weight, mean, rows.limit))
    chances = outcome.log_probability(np.minimum(counts, limit - 1), size, mean)
    return np.where((counts >= rows.least) & (counts < limit), chances, -np.inf)


def empirical_predictor(table: LexisTable) -> np.ndarray:
    """The data on the scale of the effects, kept finite."""
    return table.outcome.empirical(table.cells.response, table.cells.weight)


def empirical_information(table: LexisTable) -> np.ndarray:
    """Each cell's information, if its predictor were that."""
    outcome = table.outcome
    return table.cells.weight * outcome.variance(outcome.mean(empirical_predictor(table)))


def observations(table: LexisTable) -> int:
    """How many observations the deviance sums over. For a measurement, that is all respondents."""
    return len(observed_rows(table).cell) if table.outcome.discrete else int(table.cells.rows.sum())


def replicate(
    table: LexisTable, predictor: np.ndarray, size: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Random data in the units of `LexisTable.observed`. A size is weight over dispersion."""
    return table.per * table.outcome.shown(table.outcome.simulate(predictor, size, rng))


def minus_two_log_likelihood(table: LexisTable, model_deviance: float) -> float:
    if not table.outcome.discrete:
        n = observations(table)
        return float(n * (np.log(2 * np.pi * model_deviance / n) + 1))
    rows = observed_rows(table)
    best = table.outcome.log_probability(rows.response * rows.weight, rows.weight, rows.response)
    known = table.censored.limit == 0 if table.censored else slice(None)
    return model_deviance - 2 * float(best[known].sum())


def observed_rows(table: LexisTable) -> CellRows:
    """What the likelihood sums over: the cells, unless the data need something finer."""
    if table.respondents and table.covariates:
        return table.respondents
    cells = table.cells
    return table.censored or CellRows(np.arange(len(cells)), cells.response, cells.weight)
