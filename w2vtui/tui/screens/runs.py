"""Runs: every run on this machine, and the marked ones side by side."""

import time
from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.geometry import Size

from w2vtui.grid import Cell, Column, Grid
from w2vtui.text import duration
from w2vtui.tui.comparing import RunsState, curves_view, neighbours_view, settings_view, tag
from w2vtui.tui.curves import four_digits
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import QUERY_HINT, Page, centred
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.widgets.chrome import badge, percent, progress_bar, shortened
from w2vtui.tui.widgets.panel import Panel, Stack, View
from w2vtui.tui.widgets.prompt import Question

WELCOME = """\
There are no runs yet.

Press d to watch the demo learn from text that is already on this machine.

Or leave with q, and train on your own:
w2vtui train corpus.txt"""
COLUMNS = (
    Column(" "),
    Column("run"),
    Column("state"),
    Column("model"),
    Column("done", True),
    Column("loss", True),
    Column("time", True, optional=True),
    Column("started", True, "muted", optional=True),
    Column("words", True, "muted", optional=True),
    Column(optional=True),
    Column("corpus", style="muted", optional=True),
)


class RunsPage(Page[RunsState]):
    BINDINGS = [
        key(Verb.OPEN, "open", "open", "Open the run under the cursor"),
        key(Verb.MARK, "mark", "compare", "Mark the run for comparing, or unmark it"),
        key(Verb.FIND, "word", "word", "Compare the neighbours of a word"),
        key(Verb.VIEW, "curve", "measure", "Show the next measure or objective"),
        key(Verb.TIME, "cycle('by_time')", "words/time", "Draw curves by words seen or by time"),
        key(Verb.DEMO, "demo", "demo", "Train the demo"),
    ]
    state = RunsState()

    def panels(self) -> ComposeResult:
        yield self.panel("list", self.view_list, "runs", "newest first", LIST_HELP, "live fit")
        with Horizontal(id="compared"):
            yield self.panel("curves", curves_view, "curves", "m: the next measure", CURVES_HELP, "live")
            with Stack(classes="rows"):
                yield self.panel(
                    "settings", settings_view, "settings", "only those that differ", SETTINGS_HELP, "live fit"
                )
                yield self.panel("near", neighbours_view, "neighbours", "bright: in every list", NEAR_HELP, "live")

    def on_mount(self) -> None:
        sources = tuple(self.dashboard.watcher.named)
        self.change(marked=sources if len(sources) > 1 else ())

    def on_screen_suspend(self) -> None:
        self.dashboard.watcher.listing = False

    def unused(self, scene: Scene) -> Iterable[str]:
        return () if scene.listed else ("curves", "settings", "near")

    def rebuild(self) -> None:
        if self.is_current and self.prompt.is_mounted:
            self.set_class(not self.scene.listed, "-no-runs")
            under_cursor, watcher = self.query_one("#list", Panel).picked, self.dashboard.watcher
            if under_cursor != self.state.under_cursor:
                return self.change(under_cursor=under_cursor)
            compared = self.state.marked or ((under_cursor,) if under_cursor else ())
            if (True, compared) != (watcher.listing, watcher.compared):
                watcher.listing, watcher.compared = True, compared
                watcher.wake()
        return super().rebuild()

    def view_list(self, scene: Scene, state: RunsState, size: Size) -> View:
        if scene.listed is None:
            raise Empty("Looking for runs…")
        if not scene.listed:
            return View(centred(WELCOME, size, "text"), caption="")
        tags = {source: tag(number) for number, source in enumerate(state.marked)}
        rows = [
            (tags.get(run.source, " "), shortened(run.name, max(size.width // 3, 12)), *_row(run))
            for run in scene.listed
        ]
        picks = [run.source for run in scene.listed]
        return View(Grid(COLUMNS, rows), str(len(rows)), "space marks runs to compare", picks)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.scene.listed) or action not in ("open", "mark", "word", "curve", "cycle")

    def action_move(self, lines: int) -> None:
        super().action_move(lines)
        self.rebuild()

    async def action_open(self) -> None:
        if self.state.under_cursor:
            await self.dashboard.open_run(self.state.under_cursor)

    def action_mark(self) -> None:
        marked, under_cursor = self.state.marked, self.state.under_cursor
        if under_cursor in marked:
            self.change(marked=tuple(run for run in marked if run != under_cursor))
        elif under_cursor:
            self.change(marked=(*marked, under_cursor))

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


def _row(run: Scene) -> tuple[Cell, ...]:
    if (status := run.status) is None:
        return (Text("✗ unreadable", "bad"), *[""] * (len(COLUMNS) - 3))
    return (
        badge(status.state),
        status.settings.model if status.settings else "",
        percent(status.progress),
        "" if status.loss is None else four_digits(status.loss),
        duration(status.seconds),
        time.strftime("%b %d %H:%M", time.localtime(status.created)),
        f"{status.vocabulary:,}",
        progress_bar(status.progress, 20, "accent" if status.live else "muted"),
        status.corpus,
    )


LIST_HELP = """The runs that you named, then all that this machine knows of. They are never ranked: a loss means \
something only beside another of the same objective."""
CURVES_HELP = """The marked runs' curves, one over another. Each objective's loss has a plot of its own, because the \
numbers cannot be compared; scores can."""
SETTINGS_HELP = """The settings in which the marked runs differ. For one run, all of them."""
NEAR_HELP = """One word's nearest words in each marked run. On a small corpus even two seeds differ a good deal: \
`w2vtui compare` measures it."""
