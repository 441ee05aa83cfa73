"""A report as files: a page, a Word document, and each figure and table on its own."""

import base64
import io
import re
import textwrap
from typing import Any

import docx
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Inches, Pt

from apc import plot
from apc.applied.reporting.entries import figure_of
from apc.applied.reporting.exhibits import Figure, Table
from apc.applied.reporting.methods import TEMPLATES

_WIDTH = 6.5  # inches of text on a page
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
# LaTeX's special characters, and the package's own symbols. All other letters stay as they are.
_TEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "−": "$-$",
    "χ²": r"$\chi^2$",
    "θ₁": r"$\theta_1$",
    "θ₂": r"$\theta_2$",
}
_PREAMBLE = r"""% Needs \usepackage{booktabs,longtable}.
% For Cyrillic, Vietnamese, Japanese and so on, use XeLaTeX with \usepackage{fontspec},
% and a \setmainfont{} that has their letters.
"""


def contents(
    sections: dict[str, list[str]], checklist: str, figures: list[Figure], tables: list[Table]
) -> dict[str, bytes]:
    """Every file, by name. All are made before any is written, so a fault loses nothing."""
    files = {name: image for figure in figures for name, image in _images(figure).items()}
    images = [files[f"figure-{each.name}.png"] for each in figures]
    captions = [f"figure-{each.name}: {each.caption}" for each in figures]
    captions += [f"table-{each.name}: {' '.join([each.caption, *each.notes])}" for each in tables]
    texts = {
        "methods.txt": "\n\n".join(sections["Methods"]),
        "references.txt": "\n\n".join(sections["References"]),
        "checklist.txt": checklist,
        "captions.txt": "\n\n".join(captions),
        "report.html": TEMPLATES.get_template("report.html").render(
            sections=sections,
            figures=figures,
            images=[base64.b64encode(image).decode() for image in images],
            tables=tables,
            grids=[_html(table) if len(table.text) else "" for table in tables],
            checklist=checklist,
        ),
    }
    texts |= {f"table-{each.name}.tex": _latex(each) for each in tables if len(each.text)}
    files |= {name: f"{text}\n".encode() for name, text in texts.items()}
    files |= {f"table-{table.name}.csv": _csv(table.rows) for table in tables}
    return files | {"report.docx": _word(sections, figures, images, tables)}


def _images(item: Figure) -> dict[str, bytes]:
    with plt.rc_context({"pdf.fonttype": 42}):  # journals refuse the default, Type 3
        if not item.is_users:
            plot.use_style()
        figure, saved = figure_of(item.draw()), {}
        if not item.is_users:
            for ax in figure.axes:
                lines = ax.get_ylabel().splitlines()
                ax.yaxis.label.set_text("\n".join(textwrap.fill(line, 36) for line in lines))
            figure.draw_without_rendering()
            figure.set_layout_engine("none")  # once is enough, and it is the slow part
            plt.close(figure)
        for ending in ("png", "pdf"):
            figure.savefig(stream := io.BytesIO(), format=ending, dpi=300, bbox_inches="tight")
            saved[f"figure-{item.name}.{ending}"] = stream.getvalue()
    return saved


def _csv(rows: pd.DataFrame) -> bytes:
    def as_text(value: Any) -> Any:
        """A spreadsheet would run text that begins like a formula."""
        is_formula = isinstance(value, str) and value.lstrip(" \n").startswith(_FORMULA)
        return f"'{value}" if is_formula else value

    rows = rows.astype(object).replace([-np.inf, np.inf], "no limit")
    # The mark at the start lets a spreadsheet see that the text is Unicode.
    return rows.map(as_text).rename(columns=as_text).to_csv(index=False).encode("utf-8-sig")


def _html(table: Table) -> str:
    names = {f"tr > :nth-child(-n+{table.names})": "text-align: left; white-space: normal"}
    style = table.text.style.hide().format(escape="html").format_index(escape="html", axis=1)
    style.set_table_styles([{"selector": cells, "props": css} for cells, css in names.items()])
    return style.to_html(table_uuid=table.name)


def _tex(text: str) -> str:
    text = re.sub("|".join(map(re.escape, _TEX)), lambda found: _TEX[found[0]], _printable(text))
    return f"{{{text}}}"  # or a leading [ or * would be read as part of the line break before it


def _latex(table: Table) -> str:
    columns = [
        f"p{{{width / _WIDTH:.2f}\\linewidth}}" if position < table.names else "r"
        for position, width in enumerate(_widths(table.text) - 0.11)  # less LaTeX's own gap
    ]
    style = table.text.style.hide().format(_tex).format_index(_tex, axis=1)
    body = style.to_latex(
        environment="longtable",
        hrules=True,
        column_format="".join(columns),
        caption=_tex(table.caption),
        label=f"tab:{table.name}",
    )
    notes = f"\\noindent{{\\footnotesize{_tex(' '.join(table.notes))}\\par}}"
    return f"{_PREAMBLE}{{\\small\\tabcolsep=4pt\n{body}}}\n{notes}"


def _word(
    sections: dict[str, list[str]], figures: list[Figure], images: list[bytes], tables: list[Table]
) -> bytes:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    document.styles["Table Grid"].font.size = Pt(9)
    for heading, paragraphs in sections.items():
        if paragraphs:
            document.add_heading(heading)
        for text in paragraphs:
            document.add_paragraph(_printable(text))
    document.add_heading("Figures and tables").paragraph_format.page_break_before = True
    for number, (figure, image) in enumerate(zip(figures, images, strict=True), 1):
        document.add_picture(io.BytesIO(image), width=Inches(6))
        document.paragraphs[-1].paragraph_format.keep_with_next = True
        caption = document.add_paragraph(_printable(f"Figure {number}. {figure.caption}"))
        caption.paragraph_format.keep_together = True
    for number, table in enumerate(tables, 1):
        caption = document.add_paragraph(_printable(f"Table {number}. {table.caption}"))
        caption.paragraph_format.keep_with_next = True
        if len(table.text):
            _word_table(document.add_table(0, table.text.shape[1], "Table Grid"), table)
        document.add_paragraph().add_run(_printable(" ".join(table.notes))).font.size = Pt(9)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def _word_table(grid: Any, table: Table) -> None:
    grid.autofit = False
    for column, width in zip(grid.columns, _widths(table.text), strict=True):
        column.width = Inches(width)
    for number, cells in enumerate([table.text.columns, *table.text.to_numpy()]):
        row, is_header = grid.add_row(), number == 0
        # python-docx has no words for a row that stays whole, or one that heads every page.
        for setting in ["w:cantSplit", "w:tblHeader"][: 1 + is_header]:
            row._tr.get_or_add_trPr().append(OxmlElement(setting))
        for position, (cell, words) in enumerate(zip(row.cells, cells, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(_printable(words)).bold = is_header
            paragraph.paragraph_format.keep_with_next = number < 3
            if position >= table.names:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT


def _widths(text: pd.DataFrame) -> np.ndarray:
    """In inches. The longest text is wrapped first, so that an interval stays on one line."""
    letters = [max(map(len, [*column, *str(name).split(" (")])) for name, column in text.items()]
    needed = 0.25 + 0.075 * np.array(letters)
    capped = (needed.clip(max=most) for most in np.linspace(_WIDTH, 0, 100))
    return next(widths for widths in capped if widths.sum() <= _WIDTH)


def _printable(text: str) -> str:
    """Neither Word nor LaTeX can hold control characters."""
    return re.sub(r"[\x00-\x1f]", " ", text)
