"""The text of a paper, and the advice to its author. The sentences are in templates/methods.txt."""

import re
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from apc.applied import results
from apc.applied.forecasting.backtest import Backtest
from apc.applied.forecasting.projection import Forecast
from apc.applied.reporting import answers, rounding
from apc.applied.reporting.entries import Entry, members, same_table
from apc.applied.reporting.rounding import capital, typeset
from apc.applied.results import about, as_result, heading, odd_windows
from apc.applied.trends.compare import Comparison
from apc.applied.trends.many import TOGETHER, by_population, key_label, lower
from apc.assumptions.hierarchical import HierarchicalEffects
from apc.assumptions.lasso import LassoEffects
from apc.assumptions.nakamura import NakamuraEffects
from apc.assumptions.sensitivity import Sensitivity
from apc.core.effects import Effects
from apc.core.fit import Fit
from apc.core.identified import Identified
from apc.core.outside import OutsideFit
from apc.core.terms import WEAK_PRIOR
from apc.tables.result import Advice

_FITS = Identified, Fit, Comparison
_EFFECTS = Effects, LassoEffects, NakamuraEffects, HierarchicalEffects
_OTHERS = Sensitivity, Forecast, Backtest

TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.tests["a"] = isinstance
TEMPLATES.globals |= {"np": np, "version": version, "WEAK_PRIOR": WEAK_PRIOR}
TEMPLATES.globals |= {"answers": answers, "results": results, "rounding": rounding}
TEMPLATES.globals |= {kind.__name__: kind for kind in _FITS + _EFFECTS + _OTHERS}
TEMPLATES.filters |= {"listed": rounding.listed, "lower_first": lower, "capital": capital}
TEMPLATES.filters |= {"label": key_label, "heading": heading}


type Owned = dict[tuple[Entry, ...], list[str]]


def diagnostics(idata: Any) -> Any:
    from apc import bayes  # slow to load, and only a posterior needs it

    return bayes.diagnostics(idata)


TEMPLATES.globals["diagnostics"] = diagnostics


def say(macro: str, *facts: Any) -> list[str]:
    """What a macro of the template makes of these facts. A sentence there ends with its line."""
    text = getattr(TEMPLATES.get_template("methods.txt").module, macro)(*facts)
    lines = re.split(r"(?<=[.\]]) *\n", text)
    return [typeset(" ".join(line.split())) for line in lines if line.strip()]


def stated_notes(result: Any) -> list[str]:
    """A result's notes on what was done, without those on its table."""
    facts = about(result)
    on_table = facts.table.notes if facts.table else ()
    own = [x for x in facts.notes if x not in on_table and not isinstance(x, Advice)]
    return list(map(typeset, own))


class Draft:
    """Paragraphs by name. What holds for only some of many populations goes in `particulars`."""

    def __init__(self, entries: list[Entry], source: str, grounds: str) -> None:
        self.entries = [entry for entry in entries if entry.about.assumption is not None]
        self.particulars: dict[str, dict[str, None]] = {}  # the populations, by sentence
        self.failed = {key_label(k): why for x in entries for k, why in x.failed.items()}
        self.advice = _advice(entries)
        texts = {" ".join(x): name for name, x in self._write(source, grounds) if x}
        self.items = [(name, text) for text, name in texts.items()]

    @property
    def paragraphs(self) -> list[str]:
        found: list[str] = []
        for name, text in self.items:
            if name in ("Groups", "Source", "Windows", "Left out", "Grounds") and found:
                found[-1] += f" {text}"
            else:
                found.append(text)
        return found

    @property
    def references(self) -> list[str]:
        """The works that the text cites. Each line of the list is a citation and its reference."""
        text = re.sub("[()]", "", " ".join([*self.paragraphs, *self.particulars]))
        works = TEMPLATES.get_template("references.txt").render().splitlines()
        return [work for cited, work in (x.split(" | ") for x in works) if cited in text]

    def _write(self, source: str, grounds: str) -> Iterator[tuple[str, list[str]]]:
        entries = self.entries
        yield from self._scoped("Data", self._owners(_data))
        yield from (("Groups", say("groups", each)) for each in entries if each.by)
        yield "Source", say("source", source.strip().rstrip("."))
        yield from (("Windows", say("windows", *odd_windows(each.members))) for each in entries)
        yield "Left out", say("left_out", self.failed)
        yield from self._scoped("Model", self._owners(_model))
        methods, kinds = self._owners(_method), [entry.about.kind for entry in entries]
        assuming = [entry for entry in entries if answers.assumes_slope(entry.first)]
        for position, entry in enumerate(entries):
            kind, noun = entry.about.kind, self._noun(entry)
            text = [] if kind in kinds[:position] else say("definition", entry.about, kinds)
            text += say("subject", entry, noun, TOGETHER)
            assumed = {key: say("assumed", about(x), noun) for key, x in entry.members.items()}
            text += self._shared(assumed)
            text += methods.pop((entry,), [])
            text += [] if entry.by else say("finding", entry.first, self._questions(entry.first))
            yield capital(entry.name or kind or "result"), text
            if assuming and entry is assuming[-1]:
                yield "Grounds", say("grounds", grounds)
        yield from self._scoped("Notes", methods, everyone=set(entries))
        is_sampled = any(results.is_bayesian(about(x).fit) for *_, x in members(entries))
        yield "Software", say("software", is_sampled, self.particulars)

    def _shared(self, said: dict[Any, list[str]]) -> list[str]:
        """Of a few populations the text says everything, and of many only what all share."""
        shared, particular = by_population(said)
        if len(said) <= TOGETHER:
            return [*shared, *particular]
        for key, own in said.items():
            for sentence in (text for text in own if text not in shared):
                self.particulars.setdefault(sentence, {})[key_label(key)] = None
        return shared

    def _owners(self, describe: Callable[[Any, Entry], list[str]]) -> Owned:
        """Each sentence once, under the entries that it is true of."""
        owners: dict[str, list[Entry]] = {}
        for entry in self.entries:
            for text in self._shared({k: describe(x, entry) for k, x in entry.members.items()}):
                owners.setdefault(text, []).append(entry)
        owned: Owned = {}
        for text, entries in owners.items():
            owned.setdefault(tuple(entries), []).append(text)
        return owned

    def _scoped(
        self, name: str, owned: Owned, everyone: set[Entry] | None = None
    ) -> Iterator[tuple[str, list[str]]]:
        """Paragraphs, each of which names its entries unless it is true of all."""
        everyone = everyone or set().union(*owned)
        for entries in sorted(owned, key=lambda entries: set(entries) != everyone):
            first, *rest = owned[entries]
            if set(entries) != everyone:
                first = f"For {rounding.listed(map(self._noun, entries))}, {lower(first)}"
            yield name, [first, *rest]

    def _questions(self, result: Any) -> list[Sensitivity]:
        curves = [x for *_, x in members(self.entries) if isinstance(x, Sensitivity)]
        return [curve for curve in curves if same_table(curve, result)]

    def _noun(self, entry: Entry) -> str:
        if not (kind := entry.about.kind):
            return f"“{heading(as_result(entry.first))}”"
        if sum(each.about.kind == kind for each in self.entries) == 1:
            return f"the {kind}"
        return entry.name if entry.name.startswith(f"{kind} ") else f"the {kind} ({entry.name})"


def _data(result: Any, entry: Entry) -> list[str]:
    facts = about(result)
    if facts.table is None:
        return []
    # A model fitted elsewhere may have used other rows, and a comparison has two tables.
    is_whole = not (isinstance(facts.fit, OutsideFit) or facts.table.no_level)
    by = tuple(f"Only rows where {name!r} " for name in entry.by)
    notes = [x for x in facts.table.notes if not (isinstance(x, Advice) or x.startswith(by))]
    return [*say("data", facts.table, is_whole), *_sentences(" ".join(notes))]


def _model(result: Any, _: Entry) -> list[str]:
    fit = about(result).fit
    return [*say("model", fit), *stated_notes(fit)]


def _method(result: Any, _: Entry) -> list[str]:
    facts = about(result)
    text = facts.method.replace(facts.assumption or "", "")  # which is stated by itself
    notes = [note for note in stated_notes(result) if note not in stated_notes(facts.fit)]
    return [*say("method", result, facts), *_sentences(text), *notes]


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) +(?=[A-Z])", text.strip()) if text.strip() else []


def _advice(entries: list[Entry]) -> list[str]:
    """Each piece once, after the populations that it concerns."""
    advice: dict[Any, list[str]] = {}
    for _, key, result in members(entries):
        facts = about(result)
        notes = (*(facts.table.notes if facts.table else ()), *facts.notes)
        advice.setdefault(key, []).extend(x for x in notes if isinstance(x, Advice))
    lone, (shared, particular) = advice.pop((), []), by_population(advice)
    return list(dict.fromkeys([*lone, *shared, *particular]))
