"""`apc.elicit`, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from apc.assumptions.hierarchical import hierarchical
from apc.assumptions.intrinsic import intrinsic
from apc.assumptions.nakamura import nakamura
from apc.assumptions.sensitivity import sensitivity
from apc.core.effects import Effects
from apc.core.fit import Fit
from apc.core.identified import Identified
from apc.core.outside import OutsideFit
from apc.errors import choose
from apc.tables.axes import DIMENSIONS
from apc.tables.lexis import LexisTable
from apc.teaching import embedding
from apc.teaching.elicitation import quantiles

SCRIPTS = (
    *("distributions", "priors", "links", "unit", "answers"),
    *("controls", "ruler", "questions", "results", "classroom", "element"),
)
ESTIMATORS: dict[str, Callable[[LexisTable], Effects]] = {
    "intrinsic estimator": intrinsic,
    "Nakamura's method": nakamura,
    "hierarchical model": hierarchical,
}
DOCUMENT = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }}
main {{ max-width: 54em; margin: auto; padding: 0 8px 2em; }}
h1 {{ font-size: 1.5em; line-height: 1.2; overflow-wrap: anywhere; }}
apc-elicit {{ font-size: min(16px, 3.8vw); }}
</style>
<main>
<h1>{title}</h1>
<p>The data cannot say how steep the {dimension} effect is, so we are asking you. Nothing that you
enter leaves this page. When you have finished, press “Copy answer” and send that back.</p>
{element}
</main>
</html>
"""


@dataclass(frozen=True, repr=False)
class Elicitation(embedding.Widget):
    """What `apc.elicit` returns."""

    posterior: Identified

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the page as one HTML file that needs no network. It holds each cell's outcome.

        Returns
        -------
        Path
            The file that was written.
        """
        path, dimension = Path(path), self.spec["dimension"]
        if path.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"Browsers need a name that ends in .html, and not {path.name!r}.")
        title = escape(f"The effect of {dimension} on {self.spec['label']}")
        text = DOCUMENT.format(title=title, dimension=dimension, element=self._repr_html_())
        try:
            with path.open("w" if overwrite else "x", encoding="utf-8") as file:
                file.write(text)
        except FileExistsError:
            advice = "Choose another name, or pass overwrite=True."
            raise FileExistsError(f"{path} already exists. {advice}") from None
        return path


def elicit(
    data: LexisTable | Identified,
    dimension: str = "age",
    *,
    limits: tuple[float, float] | None = None,
    degree: int | None = None,
    marks: Sequence[Effects] | None = None,
    source: str | None = None,
) -> Elicitation:
    """A page that asks an expert for a prior on one slope, as Fosse did, and shows what follows.

    She picks the most likely curve, and widens limits about it until they hold 95% of her belief.
    She answers with the curve's change from its first group to its last, which for rates and odds
    is a ratio. Only then does she see her answer as slopes, the other effects, the probability of
    a fall across cohorts, and Python that prints them from `Posterior.with_slope_priors`. She can
    also try the other kinds of prior, or paste in a group's answers. A reload keeps all this.

    Parameters
    ----------
    data
        A `Posterior`. A table or a `Fit` is first sampled, with ``apc.bayes.sample(data, seed=1)``.
    dimension
        The dimension whose curve she is shown. For ``"cohort"``, the probability is that of a
        fall across periods.
    limits
        The ends of the slider, as slopes a year; she can type an answer beyond them. By default
        they are equally far from zero, and reach past the point where each slope changes sign.
    degree
        Smooth the curves that she chooses from to a polynomial of this degree.
    marks
        Effects to mark against her prior, by their names. By default these are the `intrinsic`,
        `nakamura` and `hierarchical` estimates, if the table has the grid that they need.
    source
        The Python that gives `data`, to begin her code with. By default ``post``, ``fit`` or
        ``table``.

    Returns
    -------
    Elicitation
        It shows in Jupyter, with no kernel and no network. ``.save("expert.html")`` writes it as
        one file.

    Examples
    --------
    >>> apc.elicit(apc.datasets.party_strength())
    A page that asks for a prior on the age slope. It shows in Jupyter, and .save() writes it ...
    """
    from apc import bayes

    dimension = choose(dimension, DIMENSIONS, "dimension")
    embedding.check_limits(limits)
    if isinstance(data, bayes.Posterior):
        post, code = data, source or "post"
    elif isinstance(data, LexisTable | Fit | OutsideFit):
        source = source or ("table" if isinstance(data, LexisTable) else "fit")
        post, code = bayes.sample(data, seed=1), f"apc.bayes.sample({source}, seed=1)"
    else:
        raise TypeError(f"Give a LexisTable, a Fit or a Posterior, not {type(data).__name__}.")
    table = post.table
    if marks is None:
        estimators = ESTIMATORS if table.regular else {}
        marks = [estimator(table).named(name) for name, estimator in estimators.items()]
    question = "period" if dimension == "cohort" else "cohort"
    levels = table.levels(dimension)
    spec = {
        "dimension": dimension,
        "question": question,
        "label": table.label,
        "ends": [table.group_label(dimension, level) for level in levels[[0, -1]]],
        "ratio": table.outcome.ratio,
        "degree": degree,
        "curve": post.curve(dimension, 0.0, degree).tolist(),
        "limits": list(map(float, limits or _even_limits(post, dimension))),
        "tipping": sensitivity(post, question, assumed=dimension).tipping_point.to_dict(),
        "marks": [{"name": mark.name, "slope": mark.slopes[dimension]} for mark in marks],
        "posterior": code,
        "set": embedding.describe(post, None),
        "anchors": quantiles.anchors(post, dimension),
        "shapes": quantiles.shapes(),
        "style": embedding.source("elicitation/style.css"),
    }
    description = (
        f"A page that asks for a prior on the {dimension} slope. It shows in Jupyter, and .save() "
        "writes it to a file."
    )
    scripts = [f"elicitation/{name}.js" for name in SCRIPTS]
    return Elicitation(description, "apc-elicit", scripts, spec, partial(_draw, post, spec), post)


def _draw(post: Identified, spec: dict[str, Any], figure: Any) -> None:
    """The curves to choose from. Paper cannot hide the results, so it has none."""
    from matplotlib.ticker import MaxNLocator

    from apc.plot import candidates

    figure.set_size_inches(6.4, 3.8)
    slopes = MaxNLocator(10, steps=[1, 2, 3, 5, 10]).tick_values(*spec["limits"])
    candidates(post, list(slopes), spec["dimension"], degree=spec["degree"], ax=figure.subplots())


def _even_limits(post: Identified, dimension: str) -> tuple[float, float]:
    """Centred on zero, since the middle of a slider would suggest an answer."""
    crossings = [post.slopes_at(d, 0.0)[dimension] for d in DIMENSIONS]
    reach = max(1.5 * np.abs(crossings).max(), 10 * post.theta["se"].max())
    return -reach, reach
