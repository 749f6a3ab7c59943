"""The table of the Runs screen: its columns, its order, and what of it fits."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from w2vtui.shortening import shortened, told_apart
from w2vtui.sweeps.entries import Entry, by_result, ranked
from w2vtui.sweeps.measures import LOSSES
from w2vtui.text import duration, visible
from w2vtui.tui.views.curves import SCORE_TITLES, four_digits
from w2vtui.tui.widgets.chrome import badge, percent

NOTE_LETTERS = "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
TITLES = SCORE_TITLES | {"validation": "held-out"}
LONGEST_VALUE = 20


class Field(NamedTuple):
    """A column. Its `kind` is result, setting, or fact for what every run has."""

    kind: str
    name: str

    @property
    def title(self) -> str:
        return shortened(TITLES.get(self.name, self.name), LONGEST_VALUE)

    @property
    def is_text(self) -> bool:
        return self.kind != "result" and self.name in ("run", "state", "model", "corpus", "engine")


RUN, STATE, DONE, TIME, STARTED = (Field("fact", name) for name in ("run", "state", "done", "time", "started"))


class Order(NamedTuple):
    field: Field = STARTED
    reverse: bool = False
    """Otherwise the best, the newest or the lowest comes first."""

    @property
    def descending(self) -> bool:
        kind, name = self.field
        return (self.field == STARTED or (kind == "result" and name not in LOSSES)) != self.reverse

    def sorted(self, entries: Iterable[Entry]) -> list[Entry]:
        if self.field.kind == "result":
            return by_result(entries, self.field.name, reverse=self.reverse)
        return ranked(entries, lambda entry: _values(entry).get(self.field), descending=self.descending)


NEWEST_FIRST = Order()


class Row(NamedTuple):
    entry: Entry
    branch: str
    """What comes before its name, to show a sweep and its trials."""
    siblings: tuple[str, ...]
    """The names that its own must be told from."""


@dataclass(frozen=True)
class Table:
    rows: Sequence[Row]
    order: Order
    fields: Sequence[Field]
    """All that it can be sorted by."""
    widths: Mapping[Field, int]
    """Of the columns that fit."""
    mixed: frozenset[Field]
    """The results on show that have more than one basis."""
    letters: Mapping[str, str]
    """For each basis in those."""

    def header(self) -> Text:
        line = Text("  ")
        for field, width in self.widths.items():
            arrow = ("↓" if self.order.descending else "↑") if field == self.order.field else ""
            line.append(_padded(field, field.title, arrow, width), "bold accent" if arrow else "muted")
        line.rstrip()
        return line

    def line(self, row: Row, tag: Text | None) -> Text:
        entry, line = row.entry, Text.assemble(tag or " ")
        line.align("left", 2)
        for field, width in self.widths.items():
            if field == RUN:
                name = told_apart(row.siblings, width - len(row.branch))[_values(entry)[RUN]]
                style = "bold" if entry.trials is not None else ""
                line.append(row.branch, "accent" if style else "faint")
                line.append(_padded(field, name, "", width - len(row.branch)), style)
                continue
            result = entry.results.get(field.name) if field in self.mixed else None
            quiet = field.kind == "fact" and field != self.order.field
            style = str(badge(entry.state).style) if field == STATE else "muted" if quiet else ""
            padded = _padded(field, cell(entry, field), self.letters[result.basis] if result else "", width)
            line.append(padded, style)
            if result:
                line.stylize("warn", -2)
        line.rstrip()
        return line

    def notes(self, entry: Entry) -> tuple[list[str], list[str]]:
        """The bases of the entry's results on show, the sorted one first: those with a letter, then other scores'."""
        shown = [field for field in (self.order.field, *self.widths) if field.kind == "result"]
        bases = [(field, result.basis) for field in shown if (result := entry.results.get(field.name))]
        lettered = {basis: f"{self.letters[basis]} {basis}" for field, basis in bases if field in self.mixed}
        plain = dict.fromkeys(basis for field, basis in bases if basis not in lettered and field.name not in LOSSES)
        return list(lettered.values()), list(plain)


@lru_cache(2)
def table(entries: tuple[Entry, ...], order: Order, opened: frozenset[str], width: int) -> Table:
    rows = list(_rows(entries, order, opened))
    shown = [row.entry for row in sorted(rows, key=lambda row: row.entry.source)]  # so that sorting moves no column
    values: dict[Field, set[str]] = {}
    for field, text in dict.fromkeys(item for entry in shown for item in _texts(entry).items()):
        values.setdefault(field, set()).add(text)
    results = sorted((field for field in values if field.kind == "result"), key=lambda field: field.name in LOSSES)
    settings = [field for field in values if field.kind == "setting" and len(values[field]) > 1]
    swept = [sweep for sweep in shown if sweep.source in opened]
    varied = [field for field in settings if any(_varies(field, sweep.trials or ()) for sweep in swept)]
    settings.sort(key=lambda field: (field not in varied, field.name not in ("model", "corpus")))
    fields = list(dict.fromkeys([RUN, STATE, *results, *settings, DONE, TIME, STARTED, order.field]))
    fields.sort(key=lambda field: (field not in (RUN, STATE), ("result", "setting", "fact").index(field.kind)))

    scores = [Field("result", sweep.score) for sweep in (*swept, *shown) if sweep.score in sweep.results]
    wanted = [order.field, STATE, *scores[:1], *varied, *scores, *results[:1], *settings[:1], Field("result", "loss")]
    wanted += [*results[:3], *settings, TIME, STARTED, *results, DONE]
    longest = max(len(row.branch) + cell_len(visible(_values(row.entry)[RUN])) for row in rows)
    widths = {RUN: max(min(longest, max(width // 3 - 2, 12)), len("run"))}
    room = width - 3 - widths[RUN]
    for field in dict.fromkeys(wanted):
        needed = max(map(cell_len, (field.title, *values.get(field, ()))))
        if field != RUN and field in fields and (needed + 2 <= room or field == order.field):
            widths[field], room = needed, room - needed - 2
    widths[RUN] = max(min(longest, widths[RUN] + room), len("run"))

    newest = [row.entry for row in (rows if order == NEWEST_FIRST else _rows(entries, NEWEST_FIRST, opened))]
    bases = {
        field: dict.fromkeys(entry.results[field.name].basis for entry in newest if field.name in entry.results)
        for field in results
        if field in widths
    }
    mixed = [field for field, found in bases.items() if len(found) > 1]
    letters = {basis: _letter(at) for at, basis in enumerate(dict.fromkeys(b for field in mixed for b in bases[field]))}
    return Table(rows, order, fields, {f: widths[f] for f in fields if f in widths}, frozenset(mixed), letters)


def _rows(entries: Sequence[Entry], order: Order, opened: frozenset[str]) -> Iterator[Row]:
    """Where the order is that of their start, a sweep's trials keep the sweep's own ranking."""
    names = tuple(_values(entry)[RUN] for entry in entries)
    for entry in order.sorted(NEWEST_FIRST.sorted(entries)):
        is_open = entry.source in opened
        yield Row(entry, "" if entry.trials is None else "▾ " if is_open else "▸ ", names)
        if entry.trials and is_open:
            trials = entry.trials if order.field == STARTED else order.sorted(entry.trials)
            siblings = tuple(_values(trial)[RUN] for trial in entry.trials)
            yield from (Row(trial, "╰ " if trial is trials[-1] else "├ ", siblings) for trial in trials)


def cell(entry: Entry, field: Field) -> str:
    return _texts(entry).get(field, "")


def _varies(field: Field, entries: Iterable[Entry]) -> bool:
    return len({_texts(entry)[field] for entry in entries if field in _texts(entry)}) > 1


@lru_cache(16384)
def _values(entry: Entry) -> dict[Field, Any]:
    facts = {RUN: Path(entry.source).name, STATE: entry.state, DONE: entry.progress, TIME: entry.seconds}
    return facts | {STARTED: entry.created} | {Field("setting", name): v for name, v in entry.settings.items()}


@lru_cache(16384)
def _texts(entry: Entry) -> dict[Field, str]:
    """The entry's cells, without its name."""
    state = badge(entry.state).plain
    if entry.state in ("training", "running") and entry.progress is not None:
        state = f"{state[0]} {percent(entry.progress)}"
    texts = {STATE: state}
    for name, (value, _) in entry.results.items():
        texts[Field("result", name)] = four_digits(value) if name in LOSSES else f"{value:.3f}"
    for name, value in entry.settings.items():
        texts[Field("setting", name)] = shortened(setting_text(value), LONGEST_VALUE)
    if entry.progress is not None:
        texts[DONE] = percent(entry.progress)
    if entry.seconds is not None:
        texts[TIME] = duration(entry.seconds)
    if entry.created is not None:
        started = time.localtime(entry.created)
        texts[STARTED] = time.strftime("%H:%M" if started[:3] == time.localtime()[:3] else "%b %d", started)
    return texts


def setting_text(value: object) -> str:
    return "–" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _letter(number: int) -> str:
    high, low = divmod(number, len(NOTE_LETTERS))
    return (NOTE_LETTERS[(high - 1) % len(NOTE_LETTERS)] if high else "") + NOTE_LETTERS[low]


def _padded(field: Field, text: str, sign: str, width: int) -> str:
    """A cell and the gap after it, in which its sign goes."""
    return set_cell_size(("" if field.is_text else " " * (width - cell_len(text))) + text + sign, width + 2)
