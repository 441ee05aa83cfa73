"""Bayesian models, written in PyMC and sampled by nutpie.

To follow `sample`, start in `linearised`. The model is in `likelihood` (what is observed), `model`
(the priors and the predictor) and `shapes` (the priors' scales). `description` keeps the recipe.
`posterior.Posterior._sample` builds the model from it and calls `sampling.draw`. That has the help
of `compiled`, `pilot` and `convergence`, which know nothing of ages, periods or cohorts.
"""

from apc.bayes import cache  # noqa: F401  (before PyMC, whose import needs somewhere to write)
from apc.bayes.convergence import diagnostics
from apc.bayes.linearised import sample
from apc.bayes.model import predictor
from apc.bayes.posterior import Posterior, from_draws
from apc.bayes.sampling import run
from apc.bayes.shapes import Shape
from apc.bayes.slopes import SlopePosterior
from apc.bayes.walks import WalkPosterior, rw1, rw2

__all__ = [
    "Posterior",
    "Shape",
    "SlopePosterior",
    "WalkPosterior",
    "diagnostics",
    "from_draws",
    "predictor",
    "run",
    "rw1",
    "rw2",
    "sample",
]
