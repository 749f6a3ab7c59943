"""The dashboard: seven screens over one source. It only reads, so leaving it never touches the training."""

import asyncio
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import actions, events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer
from threadpoolctl import threadpool_limits

from w2vtui.errors import UserError
from w2vtui.runs.folder import command_line
from w2vtui.runs.home import find_run, lookup_run
from w2vtui.text import visible
from w2vtui.tui import palette
from w2vtui.tui.pace import Pace
from w2vtui.tui.page import Page, key
from w2vtui.tui.scene import Scene
from w2vtui.tui.terminal import guarded_terminal
from w2vtui.tui.watcher import Watcher, blank
from w2vtui.tui.widgets.chrome import SCREENS
from w2vtui.tui.widgets.prompt import Question


def _page(name: str) -> Screen:
    """A screen is imported when it is first opened, so that the first frame waits for none of the others."""
    return getattr(import_module(f"w2vtui.tui.screens.{name}"), f"{name.title()}Page")()


class Dashboard(App[UserError | None]):
    TITLE = "w2vtui"
    CSS_PATH = "app.tcss"
    MODES: ClassVar = {name: partial(_page, name) for name in SCREENS}
    HORIZONTAL_BREAKPOINTS = [(0, "-slim"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-low"), (36, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(key(str(n), f"switch_mode('{name}')", "", "") for n, name in enumerate(SCREENS, 1)),
        key("e", "export", "", "Export the vectors"),
        key("t", "toggle_dark", "", "Switch between dark and light"),
        key("question_mark", "help", "", "Help for this panel, and the keys"),
        key("ctrl+p", "command_palette", "", "Find a command by name", shown="ctrl+p"),
        key("q", "leave", "", "Leave; training goes on"),
        key("ctrl+c", "quit", "", ""),
    ]

    class Seen(Message):
        def __init__(self, scene: Scene | Exception) -> None:
            super().__init__()
            self.scene = scene

    class Said(Message):
        def __init__(self, text: Text) -> None:
            super().__init__()
            self.text = text

    def __init__(self, sources: Sequence[str] = (), *, bare: bool = False, start: str = "train") -> None:
        """`sources` are the resolved paths of runs, or with `bare` one vector file."""
        self.DEFAULT_MODE = start  # type: ignore[misc]
        self.pace = Pace()
        super().__init__()
        self.sources = tuple(sources)
        self.scene = blank(sources[0] if sources else "")
        self.said: Text | None = None
        self.faults: deque[Exception] = deque(maxlen=5)
        """Errors of our own that broke a panel or an errand."""
        self.watcher = Watcher(sources, bare, self.pace, lambda seen: self.post_message(self.Seen(seen)), self._notice)
        self.command_keys: list[Binding] = []
        self._unsay: Timer | None = None
        self.animation_level = "none"
        for name in palette.COLOURS:
            self.register_theme(palette.theme(name))
        self._set_theme(dark=not _light_terminal())

    def _set_theme(self, dark: bool) -> None:
        self.theme = ("dark" if dark else "light") + "-16" * (self.console.color_system == "standard")

    @property
    def page(self) -> Page:
        return next(screen for screen in self.screen_stack if isinstance(screen, Page))

    def get_driver_class(self) -> type[Driver]:
        return self.pace.metered(super().get_driver_class())

    def delay_update(self, delay: float = 0.01) -> None:
        """Textual's own pause between screens would be half of the time that a key may take."""
        super().delay_update(delay)

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self.page.restyle())
        self.call_after_refresh(self.watcher.start)
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)  # which puts the terminal right

    def on_unmount(self) -> None:
        self.watcher.stop()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and self.screen_stack:
            page, pressed = self.screen, event.key if isinstance(event, events.Key) else "paste"
            if isinstance(page, Page) and page.prompt.question and pressed != "ctrl+c":
                typed = event.text if isinstance(event, events.Paste) else event.character if event.is_printable else ""
                page.prompt.press(pressed, typed or "")
                return
            if self.said and isinstance(page, Page):
                self._show_said(None)
        await super().on_event(event)

    def on_dashboard_seen(self, seen: Seen) -> None:
        if isinstance(seen.scene, UserError):
            self.exit(seen.scene)
        elif isinstance(seen.scene, Exception):
            raise seen.scene
        elif seen.scene.source == self.scene.source:
            self._show(replace(seen.scene, pins=self.scene.pins))

    def _show(self, scene: Scene) -> None:
        self.scene = scene
        self.page.rebuild()

    async def open_run(self, source: str) -> None:
        self.watcher.current, self.said = source, None
        if source != self.scene.source:
            self._show(replace(blank(source), pins=self.scene.pins, listed=self.scene.listed))
        self.watcher.wake()
        await self.switch_mode("train")

    def pin(self, query: str) -> None:
        if query not in (pinned := self.scene.pinned()):
            self._show(replace(self.scene, pins=(query, *pinned)))

    def ask_unpin(self, page: Page) -> None:
        pinned = self.scene.pinned()

        def unpin(typed: str) -> None:
            self._show(replace(self.scene, pins=tuple(word for word in pinned if typed not in (word, visible(word)))))

        page.prompt.open(Question("remove", unpin, complete=lambda typed: [w for w in pinned if w.startswith(typed)]))

    def say(self, text: str, style: str = "good") -> None:
        """Safe on any thread. What an errand has to say after the user has left is printed."""
        line = " ".join(map(visible, text.splitlines()))
        if not self.post_message(self.Said(Text(line, style))):
            print(line, file=sys.stderr)

    def _notice(self, text: str) -> None:
        self.say(text, "warn")

    def on_dashboard_said(self, said: Said) -> None:
        self._show_said(said.text)
        self._unsay = self.set_timer(4 + len(said.text) / 15, partial(self._show_said, None))

    def _show_said(self, text: Text | None) -> None:
        if self._unsay:
            self._unsay.stop()
        self.said = text
        self.page.rebuild()

    def errand(self, work: Callable[[], str | None], *, finish: bool = False) -> None:
        """Do slow work on a thread, and say what it returns or why it failed. With `finish`, leaving waits for it."""

        def run() -> None:
            try:
                if text := work():
                    self.say(text)
            except (UserError, OSError) as error:
                self.say(str(error), "bad")
            except Exception as error:
                self.faults.append(error)
                self.say(f"That failed: {error!r}", "bad")

        threading.Thread(target=run, daemon=not finish).start()

    def page_keys(self) -> list[Binding]:
        """The keys that work now, each once: the screen's own first."""
        page = self.page
        owners = [(page, vars(kind).get("BINDINGS", ())) for kind in type(page).__mro__ if issubclass(kind, Page)]
        found: dict[str, Binding] = {}
        for node, bindings in (*owners, (self, Dashboard.BINDINGS)):
            for binding in bindings:
                if isinstance(binding, Binding) and node.check_action(*actions.parse(binding.action)[1:]):
                    first = binding.key.split(",")[0]
                    found.setdefault(first, replace(binding, key=first))
        return [binding for binding in found.values() if binding.tooltip]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Over the help or the command palette, keys are theirs."""
        mine = action in ("switch_mode", "export", "toggle_dark", "help", "leave")
        return not mine or len(self.screen_stack) == 1

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        for number, name in enumerate(SCREENS, 1):
            yield SystemCommand(f"Go to {name.title()} ({number})", "", partial(self.simulate_key, str(number)))
        for binding in self.command_keys:
            title = f"{binding.tooltip} ({self.get_key_display(binding)})"
            yield SystemCommand(title, "", partial(self.simulate_key, binding.key))

    def action_command_palette(self) -> None:
        if self.screen is self.page:
            self.command_keys = [binding for binding in self.page_keys() if binding.key != "ctrl+p"]
            super().action_command_palette()

    def action_toggle_dark(self) -> None:
        self._set_theme(not self.current_theme.dark)

    async def action_help(self) -> None:
        from w2vtui.tui.screens.help import Help

        screens = key("1", "", "", "Go to a screen", shown="1 … 7")
        if self.page.panel:
            await self.push_screen(Help(self.page.panel, [*self.page_keys(), screens]))

    def action_export(self) -> None:
        from w2vtui.tui.exporting import ask_export

        ask_export(self.page)

    def action_leave(self) -> None:
        """The plain `quit` also works over the help, where `q` only closes it."""
        self.exit()


def _light_terminal() -> bool:
    wanted = os.environ.get("W2VTUI_THEME")
    return wanted == "light" if wanted else os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")


def run_dashboard(sources: Sequence[str], *, explore: bool = False) -> int:
    """Show runs, or with `explore` any one source, until the user leaves. Returns an exit code."""
    bare = explore and lookup_run(sources[0]) is None
    paths = list(sources if bare else dict.fromkeys(str(find_run(source).resolve()) for source in sources))
    app = Dashboard(paths, bare=bare, start="words" if explore else "train" if len(paths) == 1 else "runs")
    sys.setswitchinterval(0.001)  # keys must not queue behind a thread that goes through a million words
    with guarded_terminal(), threadpool_limits(1, "blas"):
        if error := app.run():
            raise error
    if not bare and app.scene.source:
        print(_farewell(app.scene), file=sys.stderr)
    failed = not explore and app.scene.status is not None and app.scene.status.state == "failed"
    return app.return_code or int(failed)


def _farewell(scene: Scene) -> str:
    status, path = scene.status, Path(scene.source)
    if status is None or status.live:
        lines = ["Training goes on. To come back:" if status else "To come back:", command_line("attach", path)]
    elif status.state == "finished":
        lines = ["The run has finished. To look again:", command_line("attach", path)]
    else:
        lines = [f"{status.error or 'The run is stopped.'} To look again, or to carry on:"]
        lines += [command_line("attach", path), command_line("resume", path)]
    return "\n  ".join(map(visible, lines))
