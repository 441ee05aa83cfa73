"""A table's noise, and the errors that it gives a fit.

The estimates are those of the ordinary fit. Their default errors come from one linear mixed model
of the cells' working values z. For a table of rates these are the observed log rates, and for
counts they are fitted log rate + (events − mean) / mean:

    z = three effects + sampling + cell + tilt + speed + surface  (+ each survey's shift)

Cell, tilt, speed and surface are the *misfit*: what three effects leave out, and more data would
not shrink. This tilt is one period's slope in age, and not a move along the solution line. The
book's appendix on the default errors gives the model in words, and the same fit in R.

Read `errors` first: it carries each source to the coefficients. `sampling` has what the sample's
size and design explain. `mixed` has the model's likelihood, and `design` the shapes of its misfit.
`reml` climbs that likelihood, and `misfit` uses the result. `shifts` is for surveys.
"""

from apc.core.noise.summary import Noise

__all__ = ["Noise"]
