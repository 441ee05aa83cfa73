"""`Report`: the results of a paper, each with its assumption."""

import textwrap
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from apc.applied.reporting import answers
from apc.applied.reporting.entries import Entry, same_table, tell_apart
from apc.applied.reporting.folder import replace_report
from apc.applied.reporting.methods import TEMPLATES, Draft
from apc.assumptions.sensitivity import Sensitivity
from apc.core.identified import Identified
from apc.errors import DataError


class Report:
    """A draft of the methods, a reporting checklist, and the figures and tables to go with them.

    It says only what its results hold and what you tell it. A missing source, grounds, caption or
    assumption is left as a gap in square brackets. The text for the paper says what was done, and
    all advice to you is in the `checklist`.

    Parameters
    ----------
    results, named
        Any of the package's tables and results, or a DataFrame or Matplotlib figure of your own.
        A dict of results, by population or by assumption, is set side by side. A pair
        ``(result, "Caption.")`` gives your own caption, and a keyword names the files. None is
        skipped. A curve from `apc.sensitivity` sets a question, which all the bounds and effects
        of its table then answer.
    source, grounds
        Where the data came from, and your evidence for the constraints and priors.

    Examples
    --------
    >>> fit = apc.fit(apc.datasets.breast_cancer())
    >>> bounds = apc.bounds(fit, apc.slope_range("period", at_most=0))
    >>> report = apc.Report(fit, apc.sensitivity(fit, "cohort", assumed="period"), bounds)
    >>> "with no upper limit" in report.methods
    True
    >>> tables = {sex: apc.datasets.liver_cancer("Osaka", sex) for sex in ("female", "male")}
    >>> report = apc.Report(tables, drift=apc.for_each(tables, apc.net_drift))
    """

    def __init__(self, *results: Any, source: str = "", grounds: str = "", **named: Any) -> None:
        given = [*(("", result) for result in results), *named.items()]
        entries = [Entry(result, name) for name, result in given if result is not None]
        if not entries:
            raise DataError("A report needs at least one result.")
        tell_apart(entries)
        self._entries, self.source, self.grounds = entries, source, grounds
        # A notebook's cells can be run out of order, leaving a result of an earlier table.
        lone = [entry for entry in entries if not entry.by]
        fits = [each.first for each in lone if isinstance(each.first, Identified)]
        steps = [x.first for x in lone if x.about.kind in ("tipping point", "bounds", "posterior")]
        if not all(any(same_table(step, other) for other in fits or steps[:1]) for step in steps):
            raise DataError(
                "The results come from different tables. Run every step again, or give those of "
                "several populations as a dict."
            )

    @property
    def quantity(self) -> str:
        """What `answers` measures. A contrast on a log scale is turned into a ratio."""
        return answers.quantity(self._question.first)

    @property
    def answers(self) -> pd.DataFrame:
        """The first curve's quantity under each assumption. An open side is infinite."""
        found = answers.answering(self._question, self._entries)
        rows = {name: answers.answer(*pair) for name, pair in found.items()}
        columns = ["minimum", "maximum", "estimate", "lower", "upper"]
        return pd.DataFrame(rows).T.reindex(columns=columns).astype(float)

    @property
    def methods(self) -> str:
        """A first draft of a methods section, in which each result follows its assumption."""
        return "\n\n".join(self._draft.paragraphs)

    @property
    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return self._draft.references

    @property
    def checklist(self) -> str:
        """What a reader needs to repeat the analysis, with empty boxes for what only you know.

        It ends with the results' advice to you, and the notes on how your file was read.
        """
        items = TEMPLATES.get_template("checklist.txt").render(draft=self._draft).splitlines()
        return "\n".join(textwrap.fill(item, 76, subsequent_indent="    ") for item in items)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write everything to a folder.

        ``report.docx`` has only what belongs in a paper: the methods, their references, and each
        figure and rounded table with its caption. ``report.html`` has the checklist as well. Beside
        them are the figures as PNG and PDF, the tables as LaTeX and, unrounded, as CSV, and each
        text on its own. A table of more than 250 rows is given only as CSV. For labels in a script
        such as Japanese, first set Matplotlib's ``font.family``, and compile the tables in XeLaTeX.

        Nothing is lost. A different report that was saved here before moves to ``earlier/1``,
        ``earlier/2`` and so on. A file that you made or edited is never touched: the report's is
        written beside it, as in ``methods.new.txt``, and a warning says so.

        Returns
        -------
        Path
            That of ``report.html``.
        """
        # These load Matplotlib and python-docx, which the text does not need.
        from apc.applied.reporting.exhibits import exhibits
        from apc.applied.reporting.files import contents

        sections = {"Methods": self._draft.paragraphs, "References": self.references}
        figures, tables = exhibits(self._entries, self._draft.particulars)
        files = contents(sections, self.checklist, figures, tables)
        return replace_report(Path(folder).expanduser(), files)["report.html"]

    def __repr__(self) -> str:
        paragraphs = self.methods.split("\n\n")
        return "\n\n".join(textwrap.fill(text, 76, break_on_hyphens=False) for text in paragraphs)

    @cached_property
    def _draft(self) -> Draft:
        return Draft(self._entries, self.source, self.grounds)

    @property
    def _question(self) -> Entry:
        for entry in self._entries:
            if isinstance(entry.first, Sensitivity):
                return entry
        raise DataError("The report has no question. Give it a curve from apc.sensitivity.")
