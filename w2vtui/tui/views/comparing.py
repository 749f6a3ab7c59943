"""Several runs side by side. Each has a letter and a colour, the same in every panel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.console import Group, RenderableType
from rich.text import Text
from textual.geometry import Size

from w2vtui.analysis.curves import smooth, thin
from w2vtui.analysis.neighbours import Neighbour
from w2vtui.errors import InputError
from w2vtui.grid import Cell, Column, Grid
from w2vtui.shortening import told_apart
from w2vtui.specs.settings import all_settings
from w2vtui.sweeps.entries import basis
from w2vtui.text import duration, visible
from w2vtui.tui.palette import series
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.views.curves import SCORE_TITLES, loss_axis, score_names
from w2vtui.tui.views.leaderboard import NEWEST_FIRST, Order, setting_text
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import Plot, Polyline

LOSSES = {"loss": "loss", "validation": "held-out loss"}
PLOT_HEIGHT = 14


@dataclass(frozen=True)
class RunsState:
    marked: tuple[str, ...] = ()
    under_cursor: str | None = None
    in_hand: tuple[str, ...] = ()
    """The runs that the row under the cursor stands for, which are shown while none is marked."""
    order: Order = NEWEST_FIRST
    opened: frozenset[str] = frozenset()
    """The sweeps whose trials are listed."""
    by_time: bool = False
    curve: int = 0
    query: str | None = None

    def compared(self, scene: Scene) -> list[Scene]:
        listed = {run.source: run for run in scene.listed or ()}
        if not (runs := [listed[source] for source in self.marked or self.in_hand if source in listed]):
            raise Empty("This row has no run to show.")
        return runs


def letter(number: int) -> str:
    return chr(ord("A") + number) if number < 26 else str(number + 1)


def tag(number: int) -> Text:
    return Text(letter(number), f"bold {series(number)}")


def plots(runs: Sequence[Scene]) -> dict[str, tuple[str, list[int]]]:
    """By title, each plot's measure and the runs in it. Only figures with one basis share a plot."""
    found: dict[str, tuple[str, list[int]]] = {}
    results = (*LOSSES, *dict.fromkeys(name for run in runs for name in score_names(run)))
    for name in (*results, "churn", "speed", "rate"):
        for number, run in enumerate(runs):
            if run.status and run.status.settings and name in run.curves and len(run.curves[name].values):
                title = (SCORE_TITLES | LOSSES).get(name, name)
                title += f": {basis(name, run.status)}" if name in results else ""
                found.setdefault(title, (name, []))[1].append(number)
    return found


def curves_view(scene: Scene, state: RunsState, size: Size) -> View:
    runs = state.compared(scene)
    if not (found := list(plots(runs).items())):
        raise Empty(next((run.problem for run in runs if run.problem), "No figures yet."))
    count = max(min(size.height // PLOT_HEIGHT, len(found)), 1)
    axis = Axis(0, label=duration, clock=True, name="time") if state.by_time else Axis(0, name="words")
    parts: list[RenderableType] = []
    for title, (name, numbers) in (found[(state.curve + at) % len(found)] for at in range(count)):
        lines, height = [], size.height // count - 1
        in_a_line = math.ceil(len(numbers) / (1 + height // 12))
        room = (size.width + 2) // in_a_line - 3 - len(letter(numbers[-1]))
        names = told_apart(tuple(run.name for run in runs), room) if room >= 4 else {}
        names = names if len(set(names.values())) == len(names) else {}  # the letters alone say more
        for number in numbers:
            words, seconds, values = runs[number].curves[name]
            smoothed = smooth(values, 0.6 if name == "loss" else 0)
            points = thin(seconds if state.by_time else words, smoothed, 2 * size.width)
            legend = (names.get(runs[number].name, " "), letter(number)) if len(runs) > 1 else ()
            lines.append(Polyline(*points, series(number), *legend))
        y = loss_axis(lines) if name == "loss" else Axis()
        parts += [Text(visible(title), "muted", no_wrap=True), Plot(lines, axis, y, height=height)]
    objectives_differ = sum(name == "loss" for _, (name, _) in found) > 1
    return View(Group(*parts), caption="objectives differ: m for the next" if objectives_differ else None)


def settings_view(scene: Scene, state: RunsState, size: Size) -> View:
    runs = state.compared(scene)
    known = {number: run.status for number, run in enumerate(runs) if run.status and run.status.settings}
    tables = [
        dict.fromkeys(("model", *all_settings()))
        | status.settings.as_json()
        | {"corpus": status.corpus or None, "engine": status.engine}
        for status in known.values()
        if status.settings
    ]
    if not tables:
        raise Empty("The settings come when training begins.")
    rows = [(name, *(setting_text(table[name]) for table in tables)) for name in tables[0]]
    if len(runs) == 1:
        return View(Grid([Column(style="muted"), Column()], [row for row in rows if row[1] != "–"]), caption="")
    if not (rows := [row for row in rows if len(set(row[1:])) > 1]):
        raise Empty("These runs have the same settings.")
    columns = [Column(right=True, style="muted"), *[Column()] * len(tables)]
    header: tuple[Cell, ...] = ("", *map(tag, known))
    return View(Grid(columns, [header, *rows], gap=1 if size.width < 16 + 10 * len(tables) else 2))


def neighbours_view(scene: Scene, state: RunsState, size: Size) -> View:
    runs = state.compared(scene)
    query = state.query or next(iter(scene.pins or ()), None)
    if not (query := query or next((word for run in runs for word in run.pinned()), None)):
        raise Empty(runs[0].why_no_vectors())
    lists, errors = [], []
    for run in runs:
        try:
            lists.append(run.neighbours(query, max(size.height - 1, 5)))
        except (InputError, Empty) as error:
            lists.append([])
            errors.append(error)
    if not any(lists) and errors:
        raise errors[0]
    shared = set.intersection(*({one.word for one in found} for found in lists if found)) if any(lists) else set()
    wide = size.width >= 18 * len(runs)

    def cell(found: Neighbour) -> Text:
        word, similarity, _ = found
        prefix = f"{cosine(similarity):>4} " if wide else ""
        return Text.assemble((prefix, "muted"), (visible(word), "text" if word in shared else "muted"))

    cells = [[cell(one) for one in found] or [Text("none", "warn")] for found in lists]
    tags = [Text.assemble(" " * 5 if wide else "", tag(number)) for number in range(len(runs))]
    header = [tags] if len(runs) > 1 else []
    table = Grid([Column()] * len(runs), [*header, *zip_longest(*cells, fillvalue=Text())])
    return View(table, query, None if len(runs) > 1 else "/ for another word")
