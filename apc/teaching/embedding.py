"""A fit and the scripts that show it, as HTML that needs no kernel and no network."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from io import BytesIO
from typing import Any

import numpy as np

from apc.core.identified import Identified
from apc.core.layout import Block
from apc.tables.axes import DIMENSIONS


def source(name: str) -> str:
    """The text of a file in this folder."""
    return files("apc.teaching").joinpath(name).read_text(encoding="utf-8")


@dataclass(frozen=True, repr=False)
class Widget:
    """A custom element that is live in Jupyter and on the web, and a picture in print."""

    description: str
    tag: str
    scripts: list[str]  # they share one scope with line.js and drawing.js
    spec: dict[str, Any]  # all that the scripts know
    draw: Callable[[Any], None]  # the picture, on a Matplotlib figure

    def __repr__(self) -> str:
        return self.description

    def _repr_html_(self) -> str:
        code = "\n".join(map(source, ["line.js", "drawing.js", *self.scripts]))
        return (
            f'<{self.tag} data-spec="{escape(json.dumps(self.spec, allow_nan=False))}">'
            f"This figure needs JavaScript. In a notebook, run the cell again.</{self.tag}>"
            f"<script>(() => {{\n{code}}})();</script>"
        )

    def _repr_png_(self) -> bytes:
        from matplotlib.figure import Figure

        figure, picture = Figure(figsize=(8, 3.6), layout="constrained"), BytesIO()
        self.draw(figure)
        figure.savefig(picture, format="png", dpi=260)
        return picture.getvalue()


def check_limits(limits: tuple[float, float] | None) -> None:
    """Refuse ends that a slider cannot have."""
    if limits is not None and not -np.inf < limits[0] < limits[1] < np.inf:
        raise ValueError(f"limits must be two finite slopes, the smaller first, not {limits}.")


def describe(fit: Identified, degree: int | None) -> dict[str, Any]:
    """The fit where the period slope is zero, and the data on the same scale."""
    table = fit.table
    with np.errstate(divide="ignore"):
        observed = table.outcome.link(table.cells.response)
    places = [table.positions(d) for d in DIMENSIONS]
    return {
        "scale": table.scale,
        "intercept": fit.stacked.mean[Block.intercept].item(),
        "slopes": fit.slopes_at("period", 0.0).to_dict(),
        "levels": {d: table.levels(d).tolist() for d in DIMENSIONS},
        "nonlinear": {d: fit.curve(d, 0.0, degree).tolist() for d in DIMENSIONS},
        "cells": np.transpose(places).tolist(),
        # A zero count has no place on a log scale, so it gets no dot.
        "observed": [value if np.isfinite(value) else None for value in observed.tolist()],
    }
