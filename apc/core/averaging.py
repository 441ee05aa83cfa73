"""A fit as the data for a model of random effects, and errors that allow for their variances."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, special

from apc.core.estimate import Estimate
from apc.core.identified import Identified
from apc.core.layout import identified_coefficients
from apc.core.solver import Equations, Mode
from apc.core.terms import Terms

SINGULAR = 1e-12  # a singular value, as a share of the largest, that counts as none
GAP = 0.5  # between the points of a scan, so a range can reach this far past its last likely one
SCAN = np.arange(-8, 7.5, GAP)  # the log scales at which to look for each one's range
NODES = 512  # of the grid across those ranges
UNLIKELY = 3e-3  # a range ends where the posterior falls below this share of its peak
NEGLIGIBLE = 1e-4  # as a share of the posterior


def refit(
    fit: Identified, terms: Terms, left_over: float = 0.0, df: float = np.inf, maximised: int = 0
) -> Mode:
    """The mode of other terms, at their typical scales, with a fit's estimates as the data.

    Whitened, the estimates are a response y with independent errors of variance 1, and the terms
    are its design X. `left_over` adds to their deviance. The rest is as in `Equations`.
    """
    whiten = fit.whitening()
    X, y = whiten @ identified_coefficients(fit.table) @ terms.basis, whiten @ fit.estimate.mean
    # From the best fit, a nearly exact table loses no digits in its sums of squares.
    centre = linalg.lstsq(X, y, cond=SINGULAR, lapack_driver="gelsy")[0]
    r = y - X @ centre
    equations = Equations(X.T @ X, X.T @ r, centre, left_over + r @ r, df, maximised=maximised)
    return equations.solve(terms)


def averaged(b: np.ndarray, mode: Mode, peaks: Sequence[np.ndarray], df: float) -> Estimate:
    """The stacked vector of coefficients b, with their mean squared error as its covariance.

    At each node of a grid of scales, the posterior has a mean m and a covariance V. The error is
    the average of V + (m − b)(m − b)', by the nodes' posterior weights under a flat prior on each
    scale. The peaks are the log scales near which the evidence may be large.
    """
    axes = [_range(mode, peaks, axis) for axis in range(len(mode.log_scales))]
    nodes, log_weights = _explore(mode, axes, peaks)
    error = np.zeros((len(b), len(b)))
    for node, weight in zip(nodes, special.softmax(log_weights), strict=True):
        if weight > NEGLIGIBLE:
            there = mode.at(node)
            distance = there.coefficients - b
            error += weight * (there.covariance + np.outer(distance, distance))
    return Estimate.from_covariance(b, error, df).map(mode.terms.basis)


def _range(mode: Mode, peaks: Sequence[np.ndarray], axis: int) -> np.ndarray:
    """Points that span one scale's likely values, found by a scan through each peak."""
    scans = [
        _explore(mode, [SCAN if i == axis else peak[[i]] for i in range(len(peak))], [peak])[1]
        for peak in peaks
    ]
    likely = SCAN[np.max(scans, axis=0) > np.max(scans) + np.log(UNLIKELY)]
    return np.linspace(likely.min() - GAP, likely.max() + GAP, round(NODES ** (1 / len(peaks[0]))))


def _explore(
    mode: Mode, axes: list[np.ndarray], peaks: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of a grid with their log weights, going out from the peaks while they matter."""
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    log_weights = np.full(grid.shape[:-1], -np.inf)
    steps = np.kron(np.eye(len(axes), dtype=int), [[-1], [1]])  # down and up each axis
    last = [len(axis) - 1 for axis in axes]
    waiting = [tuple(abs(a - x).argmin() for a, x in zip(axes, p, strict=True)) for p in peaks]
    for node in waiting:  # which grows as the loop goes
        if log_weights[node] == -np.inf:
            # The grid is even in the log of each scale, so a flat prior weighs it by the scale.
            log_weights[node] = mode.at(grid[node]).log_evidence + grid[node].sum()
            if log_weights[node] > log_weights.max() + np.log(NEGLIGIBLE):
                waiting += map(tuple, (node + steps).clip(0, last).tolist())
    return grid.reshape(-1, len(axes)), log_weights.ravel()
