"""What was given to a report: each entry is one result, or the same one for several populations."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from apc.applied.results import about
from apc.applied.trends.frames import rows_of
from apc.applied.trends.many import failures, key_names


class Entry:
    """One argument of a report.

    Attributes
    ----------
    members : dict
        The results by population. A lone result has the key ``()``.
    by : list of str
        The names of the parts of a key.
    name : str
        The user's, or one that tells it from another of its kind.
    """

    def __init__(self, given: Any, name: str = "", by: list[str] | None = None) -> None:
        is_pair = isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], str)
        result = given[0] if is_pair else given
        self.caption: str = given[1] if is_pair else ""
        is_many = isinstance(result, Mapping)
        self.members: dict[Any, Any] = dict(result) if is_many else {(): result}
        self.by = (by or list(key_names(result))) if is_many else []
        self.name, self.failed, self.figure = name, failures(result), figure_of(result)
        self.first = next(iter(self.members.values()))
        self.about = about(self.first)
        if not self.figure:
            for member in self.members.values():
                rows_of(member)  # refuses what is no result


def members(entries: list[Entry]) -> Iterator[tuple[Entry, Any, Any]]:
    for entry in entries:
        for key, result in entry.members.items():
            yield entry, key, result


def tell_apart(entries: list[Entry]) -> None:
    """Number the unnamed entries of one kind, so that the text can say which is meant."""
    for entry in entries:
        alike = [other for other in entries if other.about.kind == entry.about.kind]
        if entry.about.kind and len(alike) > 1 and not entry.name:
            entry.name = f"{entry.about.kind} {alike.index(entry) + 1}"


def figure_of(thing: Any) -> Any:
    """The Matplotlib figure of a figure, of axes, or of an array of axes."""
    from matplotlib.artist import Artist  # slow to load, and no other applied tool needs it

    if isinstance(thing, np.ndarray) and thing.size:
        thing = thing.flat[0]
    return thing.get_figure(root=True) if isinstance(thing, Artist) else None


def same_table(first: Any, second: Any) -> bool:
    one, other = about(first).table, about(second).table
    if one is None or other is None:
        return False
    # A comparison keeps the table of its first population, and says that it has no level.
    alike = (one.no_level, one.scale) == (other.no_level, other.scale)
    same_cells = one.index.equals(other.index)
    return alike and same_cells and np.array_equal(one.observed, other.observed, equal_nan=True)
