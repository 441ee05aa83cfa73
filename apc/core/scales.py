"""Learning the scales of priors, from the peak of their evidence. The ordinary fit has none."""

import numpy as np

from apc.core.solver import Mode

# A learnt scale stays within e⁻¹⁰ to e⁷ times its typical value, which is as good as 0 to infinity.
LOG_SCALE_RANGE = (-10.0, 7.0)
LONGEST_STEP = 1.5  # in a log scale
FLAT = 1e-12  # a curvature of the log evidence that counts as none
PEAK = 1e-10  # the gain in the log evidence at which a search ends, unless it is told otherwise


def climb(mode: Mode, tolerance: float = PEAK) -> Mode:
    """The mode at the peak of the evidence that Newton's method reaches from this one's scales.

    It stops when a step promises less than `tolerance` in the log evidence.
    """
    while mode.log_scales.size:
        slope, curvature = _derivatives(mode)
        # Far from a peak the curvature can have the wrong sign, and its size still sets a step.
        values, vectors = np.linalg.eigh(curvature)
        lengths = slope @ vectors / np.abs(values).clip(FLAT)
        step = vectors @ lengths.clip(-LONGEST_STEP, LONGEST_STEP)
        while True:
            target = (mode.log_scales + step).clip(*LOG_SCALE_RANGE)
            if not slope @ (target - mode.log_scales) > tolerance:
                return mode
            if (trial := mode.at(target)).log_evidence > mode.log_evidence:
                break
            step = step / 2
        mode = trial
    return mode


def scale_errors(mode: Mode) -> np.ndarray | float:
    """The covariance that learnt scales add to the coefficients (Kass and Steffey 1989).

    It is J' H⁻¹ J, where J has the coefficients' slopes in the log scales, and H is the curvature
    of the log evidence.
    """
    members, precision = mode.terms.learnt
    if not precision.size:
        return 0.0
    J = 2 * (members * mode.coefficients / mode.sd**2) @ mode.covariance / mode.dispersion
    values, vectors = np.linalg.eigh(_derivatives(mode)[1])
    return J.T @ (vectors / values.clip(precision.min())) @ vectors.T @ J


def _derivatives(mode: Mode) -> tuple[np.ndarray, np.ndarray]:
    """The log evidence's slope in the log scales, and minus its second derivatives."""
    members, precision = mode.terms.learnt
    # In units of each coefficient's prior: a scale is right when they average one in square.
    unit = mode.sd * mode.dispersion**0.5
    held = mode.factor[:, len(unit) - mode.equations.maximised :]
    spread = (mode.covariance - held @ held.T) / np.outer(unit, unit)
    values = members * (mode.coefficients / unit)
    squares = (values**2).sum(axis=1)
    expected = values**2 + members * np.diag(spread)
    slope = (expected - members).sum(axis=1) - precision * mode.log_scales
    curvature = 2 * expected @ members.T + np.diag(precision)
    curvature -= 2 * np.outer(squares, squares) / mode.equations.df
    curvature -= 2 * members @ spread**2 @ members.T + 4 * values @ spread @ values.T
    return slope, curvature
