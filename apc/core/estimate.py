"""A vector of estimates with its uncertainty, carried through linear maps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from apc.errors import DataError

COLUMNS = pd.Index(["estimate", "se", "lower", "upper"])
ROUNDING = 1e-15  # an eigenvalue of a correlation matrix below this is zero
SINGULAR = 1e-8  # and so is a singular value of its factor below this share of the largest
FIXED = 1e-9  # an error below this share of the largest is of a value that is known exactly


@dataclass(frozen=True, eq=False)
class Estimate:
    """Values whose covariance is ``factor @ factor.T``.

    For a posterior, the factor's columns are the centred, scaled draws, and intervals are their
    quantiles. Otherwise intervals use Student's t with `df` degrees of freedom.

    Examples
    --------
    >>> fit = apc.fit(apc.datasets.breast_cancer())
    >>> weights = fit.coefficients.index == "theta2"
    >>> fit.estimate.map(10 * weights).to_series("per decade")["estimate"].round(3).item()
    -0.169
    """

    mean: np.ndarray
    factor: np.ndarray
    df: float = np.inf
    sampled: bool = False

    def __post_init__(self) -> None:
        self.mean.flags.writeable = self.factor.flags.writeable = False

    @classmethod
    def from_draws(cls, draws: np.ndarray) -> "Estimate":
        """From an array with one row for each draw.

        Returns
        -------
        Estimate
            Whose intervals are the draws' quantiles.
        """
        mean = draws.mean(axis=0)
        return cls(mean, (draws - mean).T / np.sqrt(len(draws) - 1), sampled=True)

    @classmethod
    def from_covariance(
        cls, values: np.ndarray, covariance: np.ndarray, df: float = np.inf
    ) -> "Estimate":
        """From values and their covariance matrix, which may be singular.

        If the correlation matrix has eigenvectors E and eigenvalues λ, the factor is
        diag(se) E diag(√λ).

        Returns
        -------
        Estimate
            Whose intervals use Student's t with `df` degrees of freedom.
        """
        scale = np.sqrt(covariance.diagonal().clip(0))
        unit = np.where(scale > 0, scale, 1)  # a value can be known exactly
        variances, directions = np.linalg.eigh(covariance / np.outer(unit, unit))
        variances[variances < ROUNDING] = 0
        return cls(values, scale[:, None] * directions * np.sqrt(variances), df)

    @classmethod
    def exact(cls, values: np.ndarray) -> "Estimate":
        """Values that come with no measure of uncertainty.

        Returns
        -------
        Estimate
            Whose standard errors and limits are NaN.
        """
        return cls(values, np.full((len(values), 1), np.nan))

    def map(self, matrix: Any, offset: np.ndarray | float = 0.0) -> "Estimate":
        """The estimate of ``matrix @ self + offset``.

        Returns
        -------
        Estimate
            With a value for each row of the matrix A, and the covariance AΣA'.
        """
        matrix = matrix[None] if matrix.ndim == 1 else matrix
        return Estimate(matrix @ self.mean + offset, matrix @ self.factor, self.df, self.sampled)

    def __getitem__(self, rows: slice) -> "Estimate":
        return Estimate(self.mean[rows], self.factor[rows], self.df, self.sampled)

    @property
    def se(self) -> np.ndarray:
        """Standard errors, or posterior standard deviations."""
        return np.linalg.norm(self.factor, axis=1)

    @property
    def covariance(self) -> np.ndarray:
        """The covariance matrix."""
        return self.factor @ self.factor.T

    @property
    def draws(self) -> np.ndarray:
        """A posterior's draws, one to a row."""
        if not self.sampled:
            raise DataError(
                "Only a posterior has draws. This estimate has a mean and a covariance, to "
                "simulate from with numpy's multivariate_normal; or use apc.bayes.sample."
            )
        return self.mean + self.factor.T * np.sqrt(self.factor.shape[1] - 1)

    def quantile(self, probability: float) -> np.ndarray:
        """The quantiles of the draws, or else mean + se × Student's t.

        Returns
        -------
        ndarray
            One for each value.
        """
        if self.sampled:
            return np.quantile(self.draws, probability, axis=0)
        return self.mean + self.se * special.stdtrit(self.df, probability)

    def wald(self) -> tuple[float, int]:
        """Wald's statistic b'Σ⁻b for the hypothesis that every value b is zero.

        Returns
        -------
        tuple
            The statistic, and its degrees of freedom, which are the rank of the covariance Σ.
        """
        independent = self.whitening() @ self.mean
        return float(independent @ independent), len(independent)

    def whitening(self, singular: float = SINGULAR) -> np.ndarray:
        """Rows of weights that turn these errors into independent ones of variance 1.

        Returns
        -------
        ndarray
            A row for each singular value of the standardised factor, down to this share of the
            largest. Working from the factor keeps twice the digits that the covariance would.
        """
        se = self.se.clip(FIXED * self.se.max() or 1.0)
        U, d, _ = np.linalg.svd(self.factor / se[:, None], full_matrices=False)
        kept = d > singular * d[0]
        return (U[:, kept] / d[kept]).T / se

    def to_frame(self, index: Any = None, level: float = 0.95) -> pd.DataFrame:
        """Estimates, standard errors, and intervals at this level.

        Returns
        -------
        DataFrame
            The columns estimate, se, lower and upper.
        """
        values = np.column_stack([self.mean, self.se, *map(self.quantile, tails(level))])
        return pd.DataFrame(values, index, COLUMNS.copy())

    def to_series(self, name: str, level: float = 0.95) -> pd.Series:
        """The row of `to_frame` for a single estimate.

        Returns
        -------
        Series
            The entries estimate, se, lower and upper.
        """
        return self.to_frame(level=level).iloc[0].rename(name)


def whitening(covariance: np.ndarray) -> np.ndarray:
    """Rows of weights that turn values with this covariance into independent ones of variance 1.

    There are as many rows as its rank. A pivoted Cholesky factor finds that, and is quick.
    """
    se = np.sqrt(covariance.diagonal().clip(0))
    unit = np.where(se > 0, se, 1)
    root, order, rank, _ = linalg.lapack.dpstrf(covariance / np.outer(unit, unit), lower=True)
    rows = np.zeros((rank, len(unit)))
    if rank:
        rows[:, order[:rank] - 1] = linalg.lapack.dtrtri(np.tril(root[:rank, :rank]), lower=True)[0]
    return rows / unit


def tails(level: float) -> tuple[float, float]:
    """The probabilities at the ends of an equal-tailed interval."""
    if not 0 < level < 1:
        raise ValueError(f"level is a probability, such as 0.9 for 90%, and cannot be {level!r}.")
    return (1 - level) / 2, (1 + level) / 2
