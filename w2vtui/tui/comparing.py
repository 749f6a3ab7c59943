"""Several runs side by side. Each has a letter and a colour, the same in every panel."""

from collections.abc import Sequence
from itertools import zip_longest

import msgspec
from rich.console import Group, RenderableType
from rich.text import Text
from textual.geometry import Size

from w2vtui.analysis.curves import smooth, thin
from w2vtui.errors import InputError
from w2vtui.grid import Cell, Column, Table
from w2vtui.text import duration, visible
from w2vtui.tui.curves import SCORE_TITLES, score_names
from w2vtui.tui.palette import series
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import Line, Plot

LOSSES = {"loss": "loss", "validation": "held-out loss"}
PLOT_HEIGHT = 14


def letter(number: int) -> str:
    return chr(ord("A") + number) if number < 26 else str(number + 1)


def tag(number: int) -> Text:
    return Text(letter(number), f"bold {series(number)}")


def plots(runs: Sequence[Scene]) -> dict[str, tuple[str, list[int]]]:
    """By title, each plot's measure and the runs in it. Two losses share a plot only if they have one objective."""
    found: dict[str, tuple[str, list[int]]] = {}
    for name in (*LOSSES, *dict.fromkeys(name for run in runs for name in score_names(run)), "churn", "speed", "rate"):
        for number, run in enumerate(runs):
            if run.status and run.status.settings and name in run.curves and len(run.curves[name].values):
                title = f"{LOSSES[name]}: {run.status.settings.objective}" if name in LOSSES else name
                found.setdefault(SCORE_TITLES.get(title, title), (name, []))[1].append(number)
    return found


def curves_view(runs: Sequence[Scene], turn: int, by_time: bool, size: Size) -> View:
    if not (found := list(plots(runs).items())):
        raise Empty(next((run.problem for run in runs if run.problem), "No figures yet."))
    count = max(min(size.height // PLOT_HEIGHT, len(found)), 1)
    axis = Axis(0, label=duration, clock=True, name="time") if by_time else Axis(0, name="words")
    parts: list[RenderableType] = []
    for title, (name, numbers) in (found[(turn + at) % len(found)] for at in range(count)):
        lines = []
        for number in numbers:
            words, seconds, values = runs[number].curves[name]
            points = thin(seconds if by_time else words, smooth(values, 0.6 * (name == "loss")), 2 * size.width)
            legend = letter(number) + (
                f" {runs[number].name}" if sum(len(runs[n].name) + 6 for n in numbers) < size.width - 6 else ""
            )
            lines.append(Line(*points, series(number), legend if len(runs) > 1 else ""))
        parts += [Text(title, "muted", no_wrap=True), Plot(lines, axis, height=size.height // count - 1)]
    apart = sum(name == "loss" for _, (name, _) in found) > 1
    return View(Group(*parts), caption="objectives differ: m for the next" if apart else None)


def settings_view(runs: Sequence[Scene], size: Size) -> View:
    known = {number: run.status for number, run in enumerate(runs) if run.status and run.status.settings}
    tables = [
        msgspec.structs.asdict(status.settings) | {"corpus": status.corpus or None, "engine": status.engine}
        for status in known.values()
        if status.settings
    ]
    if not tables:
        raise Empty("The settings come when training begins.")
    rows = [(name, *(_setting(table[name]) for table in tables)) for name in tables[0]]
    if len(runs) == 1:
        return View(Table([Column(style="muted"), Column()], [row for row in rows if row[1] != "–"]), caption="")
    if not (rows := [row for row in rows if len(set(row[1:])) > 1]):
        raise Empty("These runs have the same settings.")
    columns = [Column(right=True, style="muted"), *[Column()] * len(tables)]
    header: tuple[Cell, ...] = ("", *map(tag, known))
    return View(Table(columns, [header, *rows], gap=1 if size.width < 16 + 10 * len(tables) else 2))


def _setting(value: object) -> str:
    return "–" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def neighbours_view(runs: Sequence[Scene], query: str | None, size: Size) -> View:
    if not (query := query or next((word for run in runs for word in run.pinned()), None)):
        raise Empty(runs[0].waiting())
    lists, errors = [], []
    for run in runs:
        try:
            lists.append(run.neighbours(query, max(size.height - 1, 5)))
        except (InputError, Empty) as error:
            lists.append([])
            errors.append(error)
    if not any(lists) and errors:
        raise errors[0]
    shared = set.intersection(*({one.word for one in found} for found in lists if found), *[set()] * (not any(lists)))
    wide = size.width >= 18 * len(runs)
    cells = [
        [
            Text.assemble(
                (f"{cosine(near):>4} " * wide, "muted"), (visible(word), "text" if word in shared else "muted")
            )
            for word, near, _ in found
        ]
        or [Text("none", "warn")]
        for found in lists
    ]
    header = [[Text.assemble(" " * 5 * wide, tag(number)) for number in range(len(runs))]] * (len(runs) > 1)
    table = Table([Column()] * len(runs), [*header, *zip_longest(*cells, fillvalue=Text())])
    return View(table, query, None if len(runs) > 1 else "/ for another word")
