"""A slider that moves along the solution line, in a notebook or a web page, with no kernel."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from apc.assumptions.bounds import Bounds
from apc.core.fit import as_identified
from apc.core.identified import Identified
from apc.errors import choose
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable
from apc.teaching.embedding import Widget, check_limits, describe


def slider(
    fits: LexisTable | Identified | Mapping[str, LexisTable | Identified],
    *,
    bounds: Bounds | None = None,
    only: str | None = None,
    degree: int | None = None,
    limits: tuple[float, float] | None = None,
) -> Widget:
    """Drag one slope, and watch the three curves tilt while the fit to the data stays put.

    Parameters
    ----------
    fits
        A `Fit`, a `Posterior` or a table; or several, by the names to show.
    bounds
        From `apc.bounds` on the same data. The stretch that they allow is shaded.
    only
        Show just this dimension's curve and drag its own slope, to elicit a prior. Otherwise the
        slider sets the period slope.
    degree
        With `only`, smooth the curve to a polynomial of this degree.
    limits
        The ends of the slider, per year. By default it passes the zero of all three slopes.

    Returns
    -------
    Widget
        It shows in Jupyter and on the web, and as a picture in print.

    Examples
    --------
    >>> apc.slider(apc.fit(apc.datasets.party_strength()), only="age", degree=2)
    A slider for the age slope. It shows in Jupyter.
    """
    dimension = "period" if only is None else choose(only, DIMENSIONS, "only")
    given = fits if isinstance(fits, Mapping) else {"": fits}
    named = {name: as_identified(data) for name, data in given.items()}
    if not named:
        raise ValueError("Give at least one fit.")
    if degree is not None and only is None:
        raise ValueError("degree= needs only=, because smoothed curves would change the fit.")
    check_limits(limits)
    sets = []
    for name, fit in named.items():
        allowed = None if bounds is None else _allowed(bounds, fit, dimension)
        ends = limits or _default_limits(fit, dimension, allowed or [])
        start = np.clip(0.0, *np.clip(allowed or ends, *ends))
        place = {"limits": list(map(float, ends)), "allowed": allowed, "start": float(start)}
        sets.append({"name": str(name), **place, **describe(fit, degree)})
    spec = {"sets": sets, "dimension": dimension, "only": only is not None}
    description = f"A slider for the {dimension} slope. It shows in Jupyter."
    draw = partial(_draw, next(iter(named.values())), sets[0], only, degree)
    return Widget(description, "apc-slider", ["slider.js"], spec, draw)


def _draw(fit: Identified, shown: dict, only: str | None, degree: int | None, figure: Any) -> None:
    """The fit at three places on the slider."""
    from apc import plot

    low, high = np.clip(shown["allowed"] or shown["limits"], *shown["limits"])
    digits = int(3 - np.log10(np.ptp(shown["limits"])))
    slopes = list(np.linspace(low, high, 3).round(digits) + 0.0)  # which turns −0 into 0
    if only:
        plot.candidates(fit, slopes, only, degree=degree, ax=figure.subplots())
    else:
        solutions = [fit.effects(period=slope) for slope in slopes]
        plot.effects(*solutions, axes=figure.subplots(1, 3, sharey=True), intervals=False)
    figure.suptitle(shown["name"], parse_math=False)


def _allowed(bounds: Bounds, fit: Identified, dimension: str) -> list[float]:
    if not np.allclose(bounds.fit.theta["estimate"], fit.theta["estimate"], atol=0):
        raise ValueError("The bounds come from another fit than the slider's.")
    # JSON has no infinity, so an open end becomes the largest float.
    return np.nan_to_num(bounds.slopes.loc[dimension, ["minimum", "maximum"]]).tolist()


def _default_limits(fit: Identified, dimension: str, allowed: list[float]) -> tuple[float, float]:
    landmarks = [fit.slopes_at(d, 0.0)[dimension] for d in DIMENSIONS]
    landmarks += [end for end in allowed if abs(end) < np.finfo(float).max]
    # Exact data with no trend give no scale, and any will do.
    margin = max(0.3 * np.ptp(landmarks), 2 * fit.theta["se"].max()) or 0.01
    return min(landmarks) - margin, max(landmarks) + margin
