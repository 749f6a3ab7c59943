"""Runs: a leaderboard of every run and sweep on this machine, and the marked runs side by side."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.geometry import Size

from w2vtui.shortening import told_apart
from w2vtui.sweeps.entries import Entry
from w2vtui.sweeps.measures import LOSSES
from w2vtui.text import plural
from w2vtui.tui.deleting import ask_to_delete
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import QUERY_HINT, Page, centred
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.views.comparing import RunsState, curves_view, neighbours_view, settings_view, tag
from w2vtui.tui.views.leaderboard import RUN, STARTED, STATE, Field, Order, Table, cell, table
from w2vtui.tui.widgets.long_list import LongList
from w2vtui.tui.widgets.panel import Panel, Stack, View
from w2vtui.tui.widgets.prompt import Question

WELCOME = """\
There are no runs yet.

Press n to train on your own text.

Press d to watch the demo learn from a built-in text.

For a short lesson on how it works, leave with q and type:
w2vtui learn"""
FOOTER = (Verb.OPEN, Verb.MARK, Verb.ORDER, Verb.NEW, Verb.CLONE, Verb.REMOVE, Verb.SWEEP)
"""The keys that come first."""
LEADERS = 4
"""So many of a sweep's trials are compared while the cursor is on it."""


class RunsPage(Page[RunsState]):
    BINDINGS = [
        key(Verb.OPEN, "open", "open", "Open the run, or show and hide a sweep's trials"),
        key(Verb.MARK, "mark", "mark", "Mark the run for comparing, or unmark it"),
        key(Verb.ORDER, "order", "sort", "Sort by the next column"),
        key(Verb.REVERSE, "reverse", "", "Reverse the order"),
        key(Verb.REMOVE, "delete", "delete", "Delete the run or sweep, after a question"),
        key(Verb.FIND, "word", "word", "Compare the neighbours of a word"),
        key(Verb.VIEW, "curve", "measure", "Show the next measure or objective"),
        key(Verb.TIME, "cycle('by_time')", "words/time", "Draw curves by words seen or by time"),
        key(Verb.DEMO, "demo", "demo", "Train the demo"),
    ]
    state = RunsState()
    _cursor_to = ""
    """Where the cursor goes once there is a list."""

    def panels(self) -> ComposeResult:
        self.board = self.panel("list", self.view_list, "runs", "", LIST_HELP, "live fit")
        yield self.board
        with Horizontal(id="compared"):
            yield self.panel("curves", curves_view, "curves", "m: the next measure", CURVES_HELP, "live")
            with Stack(classes="rows"):
                yield self.panel(
                    "settings", settings_view, "settings", "only those that differ", SETTINGS_HELP, "live fit"
                )
                yield self.panel("near", neighbours_view, "neighbours", "bright: in every list", NEAR_HELP, "live")

    def on_mount(self) -> None:
        named, self._cursor_to = tuple(self.dashboard.watcher.named), self.scene.source
        opened = frozenset(str(Path(source).parent) for source in (*named, self._cursor_to))
        self.change(marked=named if len(named) > 1 else (), opened=opened)

    def on_screen_suspend(self) -> None:
        self.dashboard.watcher.listing = False

    def unused(self, scene: Scene) -> Iterable[str]:
        return () if scene.entries else ("curves", "settings", "near")

    def active_keys(self) -> list[Binding]:
        first = [verb.value for verb in FOOTER]
        return sorted(super().active_keys(), key=lambda one: first.index(one.key) if one.key in first else len(first))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        needs_runs = action in ("open", "mark", "order", "reverse", "delete", "word", "curve", "cycle")
        return bool(self.scene.entries) or not needs_runs

    def rebuild(self) -> None:
        if self.is_current and self.prompt.is_mounted:
            self.set_class(not self.scene.entries, "-no-runs")
            if self._cursor_to and (picks := self.board.view.picks):
                self.board.move(picks.index(self._cursor_to) if self._cursor_to in picks else 0)
                self._cursor_to = ""
            listed = {run.source for run in self.scene.listed or ()}
            marked = tuple(run for run in self.state.marked if run in listed or self.scene.listed is None)
            now = {"marked": marked, "under_cursor": self.board.picked, "in_hand": self._runs_under_cursor()}
            if any(getattr(self.state, name) != value for name, value in now.items()):
                return self.change(**now)
            self.dashboard.watcher.list_and_compare(self.state.marked or self.state.in_hand)
        return super().rebuild()

    def view_list(self, scene: Scene, state: RunsState, size: Size) -> View:
        if scene.entries is None:
            raise Empty("Looking for runs…")
        if not scene.entries:
            return View(centred(WELCOME, size, "text"))
        shown = table(scene.entries, state.order, state.opened, size.width)
        compared = state.marked or (state.in_hand if len(state.in_hand) > 1 else ())
        tags = {source: tag(number) for number, source in enumerate(compared)}

        def line(at: int) -> Text:
            return shown.line(row := shown.rows[at - 1], tags.get(row.entry.source)) if at else shown.header()

        picks = [row.entry.source for row in shown.rows]
        entry = shown.rows[picks.index(state.under_cursor) if state.under_cursor in picks else 0].entry
        return View(LongList(len(picks) + 1, line), _detail(scene.entries, shown), _caption(entry, shown), picks)

    def _table(self) -> Table:
        return table(self.scene.entries or (), self.state.order, self.state.opened, self.board.inside.width)

    def _under_cursor(self) -> Entry | None:
        entries, picked = self.scene.entries or (), self.board.picked
        return next((one for top in entries for one in (top, *(top.trials or ())) if one.source == picked), None)

    def _runs_under_cursor(self) -> tuple[str, ...]:
        """The run, or those of a sweep's trials that are live or best. Only some trials have a folder."""
        if (entry := self._under_cursor()) is None:
            return ()
        runs = [run for run in entry.trials or [entry] if run.progress is not None or run.state == "unreadable"]
        live = [run for run in runs if run.state == "training"][: LEADERS // 2]
        return tuple(run.source for run in [*[run for run in runs if run not in live][: LEADERS - len(live)], *live])

    def chosen_run(self) -> str | None:
        """The run under the cursor. On a sweep, its best trial."""
        return next(iter(self._runs_under_cursor()), None)

    def action_move(self, lines: int) -> None:
        super().action_move(lines)
        self.rebuild()

    def on_mouse_scroll_down(self) -> None:
        self.rebuild()

    def on_mouse_scroll_up(self) -> None:
        self.rebuild()

    async def action_open(self) -> None:
        if (entry := self._under_cursor()) and entry.trials is not None:
            self.change(opened=self.state.opened ^ {entry.source})
        elif runs := self._require_runs():
            await self.dashboard.open_run(runs[0])

    def action_mark(self) -> None:
        marked, runs = self.state.marked, self._require_runs()[:1]
        self.change(marked=tuple(run for run in (*marked, *runs) if (run in marked) != (run in runs)))

    def _require_runs(self) -> tuple[str, ...]:
        if not (runs := self._runs_under_cursor()):
            self.dashboard.say("There is no run here: it has not begun, or only its scores were kept.", "warn")
        return runs

    def action_order(self) -> None:
        """From the start time it goes to the scores, then the settings, and last to the name and the state."""
        fields = sorted(self._table().fields, key=lambda field: (field == STARTED, field in (RUN, STATE)))
        self.change(order=Order(fields[(fields.index(self.state.order.field) + 1) % len(fields)]))

    def action_reverse(self) -> None:
        self.change(order=self.state.order._replace(reverse=not self.state.order.reverse))

    def action_delete(self) -> None:
        row = next((row for row in self._table().rows if row.entry.source == self.board.picked), None)
        if row and (row.entry.trials is not None or self._require_runs()):
            name = told_apart(row.siblings, max(self.size.width - 26, 12))[Path(row.entry.source).name]
            ask_to_delete(self, row.entry.source, name)

    def action_word(self) -> None:
        def complete(typed: str) -> list[str]:
            return next((run.completions(typed) for run in self.scene.listed or () if run.embedding), [])

        def show(query: str) -> None:
            self.change(query=query)
            self.query_one(Stack).bring_forward(self.query_one("#near", Panel))

        self.prompt.open(Question("word", show, QUERY_HINT, complete))

    def action_curve(self) -> None:
        self.change(curve=self.state.curve + 1)

    def action_demo(self) -> None:
        def work() -> None:
            from w2vtui.launch.start import start_demo

            self.dashboard.call_later(self.dashboard.open_run, str(start_demo().resolve()))

        self.dashboard.say("Starting the demo…", "muted")
        self.dashboard.in_background(work, finish=True)


def _detail(entries: Sequence[Entry], shown: Table) -> str:
    sweeps = sum(entry.trials is not None for entry in entries)
    detail = f"{len(entries):,}" + (f", with {plural(sweeps, 'sweep')}" if sweeps else "")
    if (field := shown.order.field) not in shown.mixed:
        return detail
    return f"{detail}  ({'objectives' if field.name in LOSSES else 'scorings'} differ: ranked within each letter)"


def _caption(entry: Entry, shown: Table) -> str:
    """About the row under the cursor. `sweeps.entries.basis` words the vocabulary limit of a run's scores."""
    lettered, plain = shown.notes(entry)
    score, best = Field("result", entry.score), ""
    if entry.score in entry.results:
        best = f"best by {score.title}" if score in shown.widths else f"best {score.title} {cell(entry, score)}"
    parts = [*lettered, best, entry.note, *plain]
    return "; ".join(filter(None, parts)) or "space marks runs to compare"


LIST_HELP = """Every run and sweep that this machine knows of, with its scores and the settings that differ. The arrow \
marks the sorted column. Sorting brings in the columns that have no room, and z makes room for more rows.

A small letter after a figure means that the column holds figures that cannot be compared: losses of different \
objectives, or scores on different words. They are ranked only among those with the same letter, and the bottom of the \
frame explains the letters of the row under the cursor.

A sweep's row shows its best combination, as the mean of its seeds. Its trials show the sweep's own scores."""
CURVES_HELP = """The curves of the marked runs, or else of the run or the sweep's best trials under the cursor. Each \
objective's loss has a plot of its own, because the numbers cannot be compared."""
SETTINGS_HELP = """The settings in which the marked runs differ. For one run, all of them."""
NEAR_HELP = """One word's nearest words in each marked run. On a small corpus even two seeds differ a good deal: \
`w2vtui compare` measures it."""
