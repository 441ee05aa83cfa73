"""The uncertainty that suppressed counts leave.

Their likelihood can be flat at the mode and then fall off a cliff, where the counts would have
been large enough to publish. The curvature at the mode does not see the cliff, and would allow
rates that the table rules out. So it is averaged over the posterior's own spread.
"""

from dataclasses import replace

import numpy as np

from apc.core.regression import Solution, gram
from apc.core.solver import Mode

NODES, CHANCES = np.array([-(3**0.5), 0, 3**0.5]), np.array([1, 4, 1]) / 6  # Gauss–Hermite
ROUNDS = 12  # each moves the spread a third of the way, since a whole step would overshoot


def with_averaged_curvature(solution: Solution) -> Mode:
    """The same coefficients, with a covariance that agrees with the curvature over its spread.

    Each observation's weight w is the mean of its information at η + s Z, where Z is standard
    normal and s is the posterior SD of its predictor η. The precision is Xᵀ diag(w) X plus
    the prior's, which gives a new s, and so on. This is the condition that the best Gaussian
    approximation meets (Opper and Archambeau 2009).
    """
    model, mode = solution.model, solution.mode
    design, spread = model.rows @ model.basis, np.zeros(len(solution.predictor))
    for _ in range(ROUNDS):
        spread += (np.linalg.norm(design @ mode.factor, axis=1) - spread) / 3
        weight = CHANCES @ [
            model.derivatives(solution.predictor + node * spread).information for node in NODES
        ]
        precision = gram(model.rows, weight, model.basis) + np.diag(mode.sd**-2)
        mode = replace(mode, root=np.linalg.cholesky(precision))
    return mode
