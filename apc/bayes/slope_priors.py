"""A prior on a slope: what it is about, and how to say it."""

from typing import Any

import numpy as np
from scipy import stats

from apc.bayes.quantiles import Quantiles
from apc.bayes.shapes import NEGLIGIBLE
from apc.core.groups import contrast_weights
from apc.core.layout import Block, identified_basis, linear_effect
from apc.errors import IdentificationError
from apc.priors import Equality
from apc.tables.lexis import LexisTable


class SlopePrior:
    """A prior, `stated`, on a slope plus ``offset @ polynomial terms``.

    The offset is zero except for an equality prior. That one is about the change per year between
    two groups, which is the slope plus the nonlinear part's change per year.
    """

    def __init__(self, table: LexisTable, dimension: str, prior: Any) -> None:
        curves = identified_basis(table)[:, Block.nonlinear]
        self.dimension, self.offset = dimension, np.zeros(curves.shape[1])
        self.slope = self.stated = Quantiles(prior, f"the {dimension} slope")
        self.equality: Equality | None = getattr(prior, "equality", None)
        if self.equality:
            about, first, second, within = self.equality
            if about != dimension:
                raise IdentificationError(f"This prior is about two {about} groups: use {about}=.")
            contrast = contrast_weights(table, dimension, first, second)
            years = contrast @ linear_effect(table, dimension)
            self.offset = contrast @ curves / years
            sd = max(within / abs(years), NEGLIGIBLE * prior.std())
            self.stated = Quantiles(stats.norm(0, sd), f"the {dimension} groups")

    @property
    def name(self) -> str:
        """Of the model's variable that has the stated prior."""
        return f"{self.dimension}_change" if self.equality else f"{self.dimension}_slope"

    def __str__(self) -> str:
        if self.equality:
            _, first, second, within = self.equality
            groups = f"the {self.dimension} groups {first:g} and {second:g}"
            leeway = f", give or take {within:.3g}" if within else ""
            return f"{groups} have the same effect{leeway}"
        lower, median, upper = self.slope.at([0.025, 0.5, 0.975])
        median = 0.0 if abs(median) < NEGLIGIBLE * (upper - lower) else median
        return (
            f"the {self.dimension} slope's prior ({self.slope.family}) has median {median:.3g} per "
            f"year and 95% range {lower:.3g} to {upper:.3g}"
        )
