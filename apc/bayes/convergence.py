"""The checks that every sampled result has to pass."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats

MAX_R_HAT = 1.01
MIN_ESS = 400


def diagnostics(idata: xr.DataTree, skip: Collection[str] = ()) -> pd.DataFrame:
    """R-hat and the bulk and tail effective sample sizes of all that varies, but for `skip`.

    Returns
    -------
    pandas.DataFrame
        ``r_hat``, ``ess_bulk`` and ``ess_tail``, with a row for each element of each variable.

    Examples
    --------
    >>> post = apc.bayes.sample(apc.datasets.breast_cancer(), seed=1)
    >>> bool(apc.bayes.diagnostics(post.idata)["r_hat"].max() <= 1.01)
    True
    """
    names, columns = [], []
    for name, variable in idata["posterior"].data_vars.items():
        if name in skip:
            continue
        labels = [variable[dim].to_numpy() for dim in variable.dims[2:]]
        for position in np.ndindex(variable.shape[2:]):
            place = ", ".join(str(each[i]) for each, i in zip(labels, position, strict=True))
            names.append(f"{name}[{place}]" if place else name)
        columns.append(variable.to_numpy().reshape(*variable.shape[:2], -1))
    values = np.moveaxis(np.concatenate(columns, axis=2), 2, 0).astype(float)
    # The axes are now element, chain and draw. A NaN counts as varying, so it fails the checks.
    varies = ~(np.ptp(values, axis=(1, 2)) == 0)
    # ArviZ treats a range below 1e-15 as constant, which a very narrow prior can reach.
    values = values[varies] - values[varies, :1, :1]
    values /= np.ptp(values, axis=(1, 2), keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        found = {
            "r_hat": array_stats.rhat(values),
            "ess_bulk": array_stats.ess(values),
            "ess_tail": array_stats.ess(values, method="tail", prob=(0.05, 0.95)),
        }
    return pd.DataFrame(found, np.array(names)[varies])


def faults_of(idata: xr.DataTree, found: pd.DataFrame) -> list[str]:
    """Each check that the draws fail, in words, given the `diagnostics` that were found."""
    r_hat, faults = found["r_hat"].fillna(np.inf), []
    ess = found[["ess_bulk", "ess_tail"]].fillna(0).min(axis="columns")
    if r_hat.max() > MAX_R_HAT:
        faults.append(f"R-hat is {r_hat.max():.3f} for {r_hat.idxmax()} (limit {MAX_R_HAT})")
    if ess.min() < MIN_ESS:
        faults.append(f"the ESS is {ess.min():.0f} for {ess.idxmin()} (at least {MIN_ESS} needed)")
    if count := divergences(idata):
        faults.append(f"{count:,} draws diverged")
    return faults


def divergences(idata: xr.DataTree) -> int:
    """How many draws diverged. Only samplers of the Hamiltonian kind have any."""
    has_record = "sample_stats" in idata and "diverging" in idata["sample_stats"]
    return int(idata["sample_stats"]["diverging"].sum()) if has_record else 0
