"""A report's figures and tables, each with its name and caption."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain, count
from typing import Any

import pandas as pd

from apc import plot
from apc.applied.reporting.answers import answer, answering, quantity
from apc.applied.reporting.entries import Entry
from apc.applied.reporting.methods import say, stated_notes
from apc.applied.reporting.parts import Exhibit, exhibits_of
from apc.applied.reporting.tabulation import interval_name, printed, unrounded
from apc.applied.results import along, described, heading, is_curve, is_point, shared_heading
from apc.applied.trends.many import TOGETHER, arrange, by_population, key_label
from apc.assumptions.sensitivity import Sensitivity
from apc.core.fit import Fit
from apc.plot.style import sentence
from apc.tables.axes import DIMENSIONS
from apc.tables.result import Result

PANELS_ON_A_PAGE, ROWS_ON_A_PAGE, LONGEST_TABLE = 20, 30, 250


@dataclass
class Figure:
    name: str
    caption: str
    draw: Callable[[], Any]
    is_users: bool = False  # so that it is neither changed nor closed


@dataclass
class Table:
    name: str
    caption: str
    notes: list[str]
    rows: pd.DataFrame  # at full precision
    text: pd.DataFrame  # as printed; empty if it is too long to print
    names: int  # how many of the printed columns name the rows


def exhibits(
    entries: list[Entry], particulars: dict[str, dict[str, None]]
) -> tuple[list[Figure], list[Table]]:
    found = [each for entry in entries for each in _exhibits(entry, entries)]
    for curves in (entry for entry in entries if isinstance(entry.first, Sensitivity)):
        frames = {
            name: described(answer(curve, x).rename("answer").to_frame().T, x, quantity(curve))
            for name, (curve, x) in answering(curves, entries).items()
        }
        if frames:
            found.append(_table(Entry(frames, by=["analysis"]), "answers", frames))
    if rows := [(note, "; ".join(groups)) for note, groups in particulars.items()]:
        frame = pd.DataFrame(rows, columns=["Note", "Groups"])
        found.append(Table("notes", "Notes that hold only for some groups.", [], frame, frame, 2))
    figures = [each for each in found if isinstance(each, Figure)]
    return _named_apart(figures), _named_apart([each for each in found if isinstance(each, Table)])


def _exhibits(entry: Entry, entries: list[Entry]) -> Iterator[Figure | Table]:
    if entry.figure:
        yield Figure(entry.name or "own", _caption(entry, {}), lambda: entry.figure, True)
        return
    fits = [each.first for each in entries if not each.by and isinstance(each.first, Fit)]
    if not (entry.by or entry.caption) and any(fit.table is entry.first for fit in fits):
        return  # a fit shows its own table
    rivals = answering(entry, entries) if isinstance(entry.first, Sensitivity) else {}
    by_role: dict[tuple[bool, str], dict[Any, Exhibit]] = {}
    for key, result in entry.members.items():
        own = {name: rival for name, (curve, rival) in rivals.items() if curve is result}
        for each in exhibits_of(result, own, many=bool(entry.by)):
            by_role.setdefault((each.draw is not None, each.role or each.name), {})[key] = each
    has_two_trends = {"net drift", "identified parts"} <= {each.about.kind for each in entries}
    for (is_figure, role), group in by_role.items():
        name = next(iter(group.values())).name
        if entry.name:
            is_only = sum(kind == is_figure for kind, _ in by_role) == 1
            name = entry.name if is_only or name == entry.name else f"{entry.name}-{name}"
        if is_figure:
            yield from _figures(entry, name, group)
        else:
            table = _table(entry, name, {key: each.frame for key, each in group.items()})
            if role in ("identified", "net drift") and has_two_trends:
                table.notes.extend(say("two_trends"))
            yield table


def _table(entry: Entry, name: str, frames: dict[Any, Result]) -> Table:
    (text, names, cells), rows = printed(frames, entry.by), unrounded(frames, entry.by)
    notes = [*cells, *_notes(entry, frames, is_figure=False)]
    if len(text) > LONGEST_TABLE:
        text, notes = text[:0], [f"Its {len(rows):,} rows are in a file of their own.", *notes]
    return Table(name, _caption(entry, frames), notes, rows, text, names)


def _figures(entry: Entry, name: str, group: dict[Any, Exhibit]) -> Iterator[Figure]:
    frames = {key: each.frame for key, each in group.items()}

    def figure(draw: Any, name: str = name, lead: str = "") -> Figure:
        marks = say("marks", list(frames.values()), interval_name(frames))
        words = [lead, _caption(entry, frames), *marks, *_notes(entry, frames, is_figure=True)]
        return Figure(name, " ".join(words).strip(), draw)

    def pages(draw: Any, frames: dict[Any, Result], size: int) -> Iterator[Callable[[], Any]]:
        for page in batched(arrange(frames)[0].values(), size):
            yield partial(draw, {key: frames[key] for keys in page for key in keys.values()})

    are_curves = all(map(is_curve, frames.values()))
    are_effects = all("level" in frame for frame in frames.values())
    are_points = all(map(is_point, frames.values()))
    if not entry.by:
        yield from [] if are_points else [figure(group[()].draw)]  # one number needs no figure
    elif are_points:
        forest = partial(plot.forest, sort=len(arrange(frames)[0]) > 2 * TOGETHER)
        yield from map(figure, pages(forest, frames, ROWS_ON_A_PAGE))
    elif len(group) <= TOGETHER and (are_curves or are_effects):
        yield figure(partial(_overlaid, group, "ax" if are_curves else "axes"))
    elif are_curves:
        yield from map(figure, pages(plot.panels, frames, PANELS_ON_A_PAGE))
    elif are_effects:
        for dimension in DIMENSIONS:
            curves = {key: along(frame, dimension) for key, frame in frames.items()}
            if all(map(is_curve, curves.values())):  # bounds with an open side are not
                for draw in pages(plot.panels, curves, PANELS_ON_A_PAGE):
                    yield figure(draw, f"{name}-{dimension}", f"{dimension.capitalize()}.")


def _overlaid(group: dict[Any, Exhibit], place: str) -> Any:
    axes: Any = None
    for key, each in group.items():
        assert each.draw is not None
        axes = each.draw(**{place: axes}, label=key_label(key))
    if place == "ax":
        axes.set_ylabel(sentence(shared_heading(each.frame for each in group.values())))
    return axes


def _caption(entry: Entry, frames: dict[Any, Result]) -> str:
    headings = {key: [f"{heading(frame)}."] for key, frame in frames.items()}
    return entry.caption or " ".join(say("caption", entry, frames, by_population(headings)[1]))


def _notes(entry: Entry, frames: dict[Any, Result], is_figure: bool) -> list[str]:
    """What a reader of this exhibit alone has to know. Many populations' notes have a table."""
    own = {key: say("footnote", frame, is_figure) for key, frame in frames.items()}
    if len(frames) <= TOGETHER:
        own = {key: own[key] + stated_notes(frame) for key, frame in frames.items()}
    return [*chain(*by_population(own)), *say("general_notes", entry, frames, is_figure)]


def _named_apart[T: (Figure, Table)](found: list[T]) -> list[T]:
    """Names that are safe for files, and that differ even where letter case does not count."""
    taken: set[str] = set()
    for each in found:
        stem = re.sub(r"[\W_]+", "-", each.name.lower()).strip("-")[:60] or "own"
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        each.name = next(name for name in names if name not in taken)
        taken.add(each.name)
    return found
