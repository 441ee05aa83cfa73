"""A normal approximation to a posterior, used only to give the sampler easy coordinates.

The sampler moves z, and the model's variables are x = centre + root @ z. If centre is near the
posterior's peak and root @ root.T near its covariance, z is nearly standard normal, which is easy
to sample. The change is linear, so the draws are exact whatever this pilot run finds. A poor one
costs only speed.
"""

from collections.abc import Callable

import numpy as np

from apc.errors import ConvergenceError

type LogDensity = Callable[[np.ndarray], tuple[float, np.ndarray]]  # its value and its gradient

ROUNDS = 50  # the most Newton steps, and the most halvings of one
FIRST_WIDTH = 1e-3  # a variable's width is the current guess at its SD, given the others
WIDTH_CHANGE = 10  # the most, either way, in one round
# The least curvature in any direction, as a share of the most, that is not rounding error.
FLATTEST = 1e-12


def normal_approximation(log_density: LogDensity, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre of a posterior and a root of its covariance, by Newton's method from x.

    With g the gradient and H the curvature, each round moves by H⁻¹g, and the covariance is H⁻¹.
    Both are measured across about one standard deviation of each variable, and not at a point.
    That rounds off the corner of a Laplace prior.
    """
    if not np.isfinite(log_density(x)[0]):
        raise ConvergenceError(
            "The model rules out the centre of its priors, where sampling starts."
        )
    width = np.full(len(x), FIRST_WIDTH)
    root = np.diag(width)
    for _ in range(ROUNDS):
        # Row i is the gradient at one width above x, or below it, in variable i.
        above, below = (
            np.array([log_density(x + step)[1] for step in np.diag(sign * width)])
            for sign in (1, -1)
        )
        # From here the unit of each variable is its width.
        g, H = width * np.diag(above + below) / 2, width * (below - above) / 2
        if not np.isfinite(H).all():
            width = width / WIDTH_CHANGE
            continue
        curvature, axes = np.linalg.eigh((H + H.T) / 2)
        curvature = np.abs(curvature)  # far from the peak, a posterior may curve upwards
        curvature = curvature.clip(FLATTEST * curvature.max())
        root = width[:, None] * (axes / np.sqrt(curvature)) @ axes.T  # H^(−1/2), in x's units
        x, gain = _uphill(log_density, x, root @ root.T @ (g / width))
        # A width is right when its own curvature is 1.
        change = np.abs(np.diag(H)).clip(WIDTH_CHANGE**-2, WIDTH_CHANGE**2) ** -0.5
        if gain < 0.5 and np.abs(np.log2(change)).max() < 1:  # within an SD, and a factor of two
            break
        width = width * change
    return x, root


def _uphill(log_density: LogDensity, x: np.ndarray, move: np.ndarray) -> tuple[np.ndarray, float]:
    """Halve a move until it raises the log density. Returns the new point, and by how much."""
    height = log_density(x)[0]
    for share in 0.5 ** np.arange(ROUNDS):
        if (gain := log_density(x + share * move)[0] - height) > 0:
            return x + share * move, gain
    return x, 0.0
