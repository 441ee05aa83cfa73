"""How results print in a terminal and in Jupyter."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd

type Display = tuple[list[str], pd.DataFrame, tuple[str, ...]]  # lines, a table and notes


class Displayed(ABC):
    """A result that shows as a few lines of text above a table, and its notes below."""

    @abstractmethod
    def _display(self) -> Display: ...

    def to_frame(self) -> pd.DataFrame:
        """The table that it prints.

        Returns
        -------
        DataFrame
            With every row and column, and its numbers unrounded.
        """
        return self._display()[1]

    def __repr__(self) -> str:
        lines, frame, notes = self._display()
        body = frame.to_string(float_format=short, max_rows=40, max_cols=16)
        return "\n".join([*lines, body, *_footnotes(notes)])

    def _repr_html_(self) -> str:
        lines, frame, notes = self._display()
        heading = "<br>".join(map(escape, lines))
        body = frame.to_html(float_format=short, max_rows=40, max_cols=16, border=0)
        if notes:
            body += f"<p><small>{'<br>'.join(map(escape, _footnotes(notes)))}</small></p>"
        # The classes keep MathJax from reading dollar signs in a user's label as maths.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{heading}</p>{body}</div>'


def _footnotes(notes: tuple[str, ...]) -> list[str]:
    return [f"Note: {note}" for note in dict.fromkeys(notes)]


def short(number: float) -> str:
    """Four significant figures, with rounding noise about zero shown as zero."""
    return f"{number:,.0f}" if abs(number) >= 1e4 else f"{round(number, 14) + 0.0:.4g}"
