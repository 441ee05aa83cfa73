"""Respondents' covariates as columns of numbers, and the check that none is a clock."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from apc.errors import DataError
from apc.tables.columns import refuse_rows
from apc.tables.plausibility import check_codes, likely_codes

MAX_COLUMNS = 300
# Age squared still varies a little within a year of age, so "a function of" allows for that.
_UNEXPLAINED = 0.002
_COLLINEAR = 1e-9  # an eigenvalue of the correlation matrix that is zero but for rounding
_NAMED_LOADING = 0.05  # a message names the covariates with this share of the largest loading


def unanswered(
    values: pd.Series, kept: np.ndarray, missing: list[object] | None
) -> tuple[np.ndarray, list[str]]:
    """The kept rows with no answer, and a note on any likely codes that were not listed.

    A listed number counts only if it stands apart: 88 can be a code on one scale and an income.
    """
    lacking = kept & values.isna().to_numpy()
    if values.infer_objects().dtype.kind not in "iuf":
        return lacking, []
    numbers = values.to_numpy(float, na_value=np.nan)[kept]
    codes = likely_codes(numbers[np.isfinite(numbers)])
    listed = [code for code in codes if code in (missing or [])]
    others = [code for code in codes if code not in listed]
    lacking = lacking | (kept & values.isin(listed).to_numpy(bool))
    return lacking, check_codes(others, str(values.name), missing)


def refuse_constants(values: sparse.csr_array, names: Sequence[str]) -> None:
    """Refuse a part of a table in which a covariate no longer varies."""
    if names and (same := values.max(axis=0).toarray() == values.min(axis=0).toarray()).any():
        raise DataError(
            f"The covariate {names[same.argmax()]!r} is the same for everyone in this part of the "
            "table. Make the table from those rows alone, and leave out any covariate that does "
            "not vary."
        )


def encode(covariates: list[pd.Series], rows: int) -> tuple[sparse.csr_array, tuple[str, ...]]:
    """Numbers about their mean, and a 0/1 column for each category but the first, with names."""
    blocks, terms = [sparse.csr_array((rows, 0))], list[str]()
    for values in map(pd.Series.infer_objects, covariates):
        name, (codes, categories) = values.name, pd.factorize(values, sort=True)
        if len(categories) < 2:
            raise DataError(f"The covariate {name!r} is the same for everyone. Leave it out.")
        if values.dtype.kind in "biuf":
            numbers = values.to_numpy(float)
            refuse_rows(values, np.isinf(numbers), "it cannot be infinite")
            blocks.append(sparse.csr_array((numbers - numbers.mean())[:, None]))
            terms.append(str(name))
        elif len(terms) + len(categories) <= MAX_COLUMNS:
            blocks.append(sparse.eye_array(len(categories), format="csr")[:, 1:][codes])
            terms += [f"{name}={each}" for each in categories[1:]]
        else:
            raise DataError(
                f"The covariate {name!r} has {len(categories):,} categories, past the limit of "
                f"{MAX_COLUMNS} columns. If it holds numbers, convert it with pd.to_numeric."
            )
    return sparse.hstack(blocks, "csr"), tuple(terms)


def refuse_clocks(
    values: sparse.csr_array, names: Sequence[str], clocks: Mapping[str, np.ndarray]
) -> None:
    """Refuse covariates that are, alone or together, fixed by each other or by one clock.

    Let T be the covariates' matrix of sums of squares and products, and B the part of it that lies
    between a clock's groups. The least λ in (T − B) v = λ T v is the least share of its variance
    that any combination v keeps within those groups (one minus a squared canonical correlation).
    """
    mean = values.sum(axis=0) / values.shape[0]
    T = (values.T @ values).toarray() - values.shape[0] * np.outer(mean, mean)
    spread = np.sqrt(np.diag(T))
    shares, directions = linalg.eigh(T / np.outer(spread, spread))
    if shares[0] < _COLLINEAR:
        raise DataError(
            f"The covariates {_involved(names, directions[:, 0])} repeat each other: each follows "
            "from the rest. Leave one out."
        )
    for clock, years in clocks.items():
        group = (years - years.min()).astype(int)
        sizes = np.bincount(group)
        members = sparse.csr_array((np.ones(len(group)), group, np.arange(len(group) + 1)))
        sums = (members.T @ values).toarray() - np.outer(sizes, mean)
        B = sums.T / sizes.clip(1) @ sums
        shares, directions = linalg.eigh(T - B, T)
        if shares[0] < _UNEXPLAINED * (1 - np.count_nonzero(sizes) / len(group)):
            raise DataError(
                f"The covariate {_involved(names, directions[:, 0] * spread)} is a function of "
                f"{clock}, whose effects the model already has. To let it stand in for them is an "
                "assumption about the open slope, not an adjustment: leave it out, and state the "
                "assumption with apc.priors.from_proxy or apc.bounds."
            )


def _involved(names: Sequence[str], loadings: np.ndarray) -> str:
    large = np.abs(loadings) > _NAMED_LOADING * np.abs(loadings).max()
    return " with ".join(repr(name) for name, each in zip(names, large, strict=True) if each)
