"""`read_tables`: a Lexis table for each stratum of one file or survey."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from apc.applied.readers.read import Opened, open_files, read_table
from apc.applied.readers.records import Source, listed, naming
from apc.applied.readers.strata import pick, splits, stratum
from apc.errors import DataError
from apc.tables.columns import column, named, several
from apc.tables.lexis import LexisTable

type Makers = Iterator[tuple[tuple[Any, ...], Callable[[], LexisTable]]]


class Key(tuple[Any, ...]):
    """A stratum's levels. It keeps the names of their columns, for results that are keyed by it."""

    by: tuple[str, ...]


class Results[T](dict[Any, T]):
    """A table or result for each population. `failed` says why any other has none."""

    by: tuple[str, ...]  # the names of the parts of a key
    failed: dict[Hashable, str]


def read_tables(path: Source, by: str | Sequence[str], **keywords: Any) -> Results[LexisTable]:
    """A dict with a table for each stratum, such as each registry and sex.

    A key is the stratum's level, or a tuple of them if `by` names several columns. A stratum that
    gives no table is named in a warning, and the dict's `failed` holds the reason.

    Parameters
    ----------
    path, keywords
        As in `read_table`. With ``outcome=``, a DataFrame of respondents and the keywords of
        `LexisTable.from_individuals`; each table then keeps the design of the whole survey.
    by
        The column or columns of strata.

    Returns
    -------
    dict
        Of `LexisTable`, with the attributes `by` and `failed`.

    Examples
    --------
    >>> file = apc.datasets.path("liver_cancer")
    >>> tables = apc.read_tables(file, ["registry", "sex"], where={"registry": "Norway"})
    >>> list(tables)
    [('Norway', 'female'), ('Norway', 'male')]
    """
    tables: Results[LexisTable] = Results()
    tables.by, tables.failed = tuple(several(by)), {}
    if not tables.by:
        raise DataError("by= needs a column of strata. For one table, use read_table.")
    split = _respondents if "outcome" in keywords else _cells
    for levels, make in split(path, tables.by, keywords):
        key = Key(levels)
        key.by = tables.by
        try:
            tables[key if len(key) > 1 else key[0]] = make()
        except DataError as error:
            tables.failed[key if len(key) > 1 else key[0]] = str(error)
    reason = next(iter(tables.failed.values()), "There are no rows.")
    if not tables:
        raise DataError(f"No stratum gave a table. The first fault: {reason}")
    if tables.failed:
        message = f"No table for {listed(tables.failed, 20)}; see .failed. The first: {reason}"
        warnings.warn(message, stacklevel=2)
    return tables


def _cells(path: Source, by: Sequence[str], keywords: dict[str, Any]) -> Makers:
    where = dict(keywords.pop("where", None) or {})
    first, *seconds = open_files(path, where=where | dict.fromkeys(by), **keywords)
    with naming(first.sheet.name):
        names = [stratum(first, name) for name in by]
        own = {x: where[x] for x in where if splits(first, x)}
        pick(wanted := replace(first, notes=[], where=own))
    where = {x: where[x] for x in where if not named(names, x)}
    rows, values = first.frame.groupby(names), {}
    if isinstance(path, pd.DataFrame):  # it was read as text, but its keys are its own values
        given = path.reset_index(allow_duplicates=True).items()
        values = {(y, str(x)): x for y, each in given if y in names for x in each.unique().tolist()}
    for levels in wanted.frame[names].drop_duplicates().itertuples(index=False, name=None):
        own = dict(zip(names, levels, strict=True))
        files: Any = Opened([replace(first, frame=rows.get_group(levels)), *seconds])
        key = tuple(values.get((name, level), level) for name, level in own.items())
        yield key, partial(read_table, files, where=where | own, **keywords)


def _respondents(people: Any, by: Sequence[str], keywords: dict[str, Any]) -> Makers:
    strata, age = [column(people, name) for name in by], column(people, keywords.get("age", "age"))
    groups = age.groupby(strata, observed=True)
    number = groups.ngroup().to_numpy()

    def make(position: int) -> LexisTable:
        # The others stay in the frame with no age, so that their sampling units still count.
        masked = people.assign(**{str(age.name): age.where(number == position)})
        table = LexisTable.from_individuals(masked, **keywords)
        others = int(((number >= 0) & (number != position)).sum())
        left_out = table.left_out | {"in other strata": others}
        left_out["missing a value"] -= others
        return replace(table, left_out=left_out)

    for position, (levels, _) in enumerate(groups):
        yield levels, partial(make, position)
