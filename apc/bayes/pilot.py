"""A normal approximation to a posterior, used only to give the sampler easy coordinates.

The sampler moves z, and the model's variables are x = centre + root @ z. If centre is near the
posterior's peak and root @ root.T near its covariance, z is nearly standard normal, which is easy
to sample. The change is linear, so the posterior is the same whatever this pilot run finds. But
the chains start near the centre, so it must not be that of a minor peak.
"""

from collections.abc import Callable, Sequence

import numpy as np

from apc.errors import ConvergenceError

type LogDensity = Callable[[np.ndarray], tuple[float, np.ndarray]]  # its value and its gradient

ROUNDS = 100  # the most Newton steps, and the most halvings of one
FIRST_SD = 1e-3  # the first guess at every variable's
MOST_CHANGE = 10  # by which a standard deviation can grow in one round


def best_approximation(
    log_density: LogDensity, starts: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Of the peaks found from each start, the one with most mass: its height times |root|."""
    found = [normal_approximation(log_density, x) for x in starts]
    return max(found, key=lambda peak: log_density(peak[0])[0] + np.linalg.slogdet(peak[1])[1])


def normal_approximation(log_density: LogDensity, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre of a posterior and a root of its covariance, by Newton's method from x.

    Each round measures the gradient g and the curvature H in the latest coordinates z. It moves
    by H⁻¹g, and multiplies the root by H^(−1/2), so that H tends to the identity. Both are measured
    across one standard deviation, and not at a point. That rounds off the corner of a Laplace
    prior, and is not misled by a posterior that is flat only at its peak.
    """
    if not np.isfinite(log_density(x)[0]):
        raise ConvergenceError(
            "The model rules out the centre of its priors, where sampling starts."
        )
    root = FIRST_SD * np.eye(len(x))
    for _ in range(ROUNDS):
        # Row i is the gradient in z, where zᵢ is 1 or −1.
        above, below = (
            np.array([log_density(x + sign * step)[1] for step in root.T]) @ root
            for sign in (1, -1)
        )
        g, H = np.diag(above + below) / 2, (below - above) / 2
        if not np.isfinite(H).all():
            root = root / MOST_CHANGE
            continue
        curvature, axes = np.linalg.eigh((H + H.T) / 2)
        # Far from the peak, a posterior may curve upwards.
        sd = np.abs(curvature).clip(MOST_CHANGE**-2) ** -0.5
        change = axes * sd @ axes.T
        root = root @ change
        x, gain = _uphill(log_density, x, root @ change @ g)
        if gain < 0.5 and np.abs(np.log2(sd)).max() < 1:  # within an SD, and a factor of two
            break
    return x, root


def _uphill(log_density: LogDensity, x: np.ndarray, move: np.ndarray) -> tuple[np.ndarray, float]:
    """Halve a move until it raises the log density. Returns the new point, and by how much."""
    height = log_density(x)[0]
    for share in 0.5 ** np.arange(ROUNDS):
        if (gain := log_density(x + share * move)[0] - height) > 0:
            return x + share * move, gain
    return x, 0.0
