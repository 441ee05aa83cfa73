"""A model is a list of terms, each a basis with a prior on its coefficients.

The ordinary fit has no priors, so only a term's `name` and `basis` matter to it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from apc.core.layout import identified_basis, polynomial_block, settled_basis
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable

# What keeps a group with no events finite: the prior standard deviation, on the log scale, of its
# departure from its dimension's straight line. Weak priors are the remedy of Gelman et al. (2008).
# These scales are ours: 19 ages in 20 within a factor of 50, and periods and cohorts within 7.
WEAK_PRIOR = {"age": 2.0, "period": 1.0, "cohort": 1.0}


@dataclass(frozen=True, eq=False)
class Term:
    """Some columns of a model. Their coefficients are independent normals about zero.

    Attributes
    ----------
    basis
        A column for each coefficient. Unless the model says otherwise, each is a stacked vector.
    sd
        The prior standard deviation. Infinity leaves the coefficients free.
    scale_spread
        Zero if `sd` is known. Otherwise the scale is learnt from the data, under a log-normal
        prior about `sd` with this spread; infinity leaves it to the evidence alone.
    fallback
        A weak prior's standard deviation, for when the likelihood has no maximum.
    own_spread
        If not zero, each coefficient also has a learnt scale of its own, with this spread. One of
        them can then be very large while the rest stay small.
    """

    name: str
    basis: Any
    sd: float | np.ndarray = np.inf
    scale_spread: float = 0.0
    fallback: float | np.ndarray = np.inf
    own_spread: float | np.ndarray = 0.0

    @property
    def size(self) -> int:
        return self.basis.shape[1]


class Terms(tuple[Term, ...]):
    """A model's terms side by side, and their priors coefficient by coefficient."""

    @cached_property
    def basis(self) -> Any:
        bases = [term.basis for term in self]
        return sparse.hstack(bases, "csr") if any(map(sparse.issparse, bases)) else np.hstack(bases)

    @cached_property
    def sd(self) -> np.ndarray:
        return np.concatenate([np.broadcast_to(term.sd, term.size) for term in self])

    def place(self, name: str) -> np.ndarray:
        """Which of the coefficients are this term's."""
        return np.repeat([term.name == name for term in self], [term.size for term in self])

    @cached_property
    def learnt(self) -> tuple[np.ndarray, np.ndarray]:
        """For each learnt scale, a row with ones at its coefficients, and the precision of its log.

        The scales of whole terms come first, and then those of single coefficients.
        """
        own = np.concatenate([np.broadcast_to(term.own_spread, term.size) for term in self])
        members = [self.place(term.name) for term in self if term.scale_spread]
        members += [np.arange(len(own)) == position for position in np.flatnonzero(own)]
        spread = np.r_[[term.scale_spread for term in self], own]
        return 1.0 * np.reshape(members, (-1, len(own))), spread[spread > 0] ** -2.0


def plain_terms(table: LexisTable) -> list[Term]:
    """The classical model: a plane, and a free curve for each clock.

        predictor = μ + θ₁(a − ā) + θ₂(c − c̄) + the nonlinear parts of age, period and cohort

    Each nonlinear part is a sum of orthogonal polynomials from degree 2 up (Holford 1983).
    """
    basis = identified_basis(table) @ settled_basis(table)
    plane, *curves = np.split(basis, [polynomial_block(table, d).start for d in DIMENSIONS], axis=1)
    return [
        Term("plane", plane),
        *(Term(d, c, fallback=WEAK_PRIOR[d]) for d, c in zip(DIMENSIONS, curves, strict=True)),
    ]
