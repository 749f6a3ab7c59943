"""The dashboard: screens over a run or a vector file. Leaving it never touches the training."""

import asyncio
import os
import signal
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import SystemCommand
from textual.binding import Binding
from textual.screen import Screen
from threadpoolctl import threadpool_limits

from w2vtui.errors import EXPECTED, explain
from w2vtui.runs.folder import command_line, how_to_resume
from w2vtui.runs.home import find_run, lookup_run
from w2vtui.text import visible
from w2vtui.tui import palette
from w2vtui.tui.exporting import ask_export
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page
from w2vtui.tui.scene import Scene
from w2vtui.tui.scene_app import SceneApp
from w2vtui.tui.screens import SCREENS
from w2vtui.tui.screens.help import Help
from w2vtui.tui.terminal import guarded_terminal

if TYPE_CHECKING:
    from w2vtui.sweeps.draft import Draft


def _page(name: str) -> Screen:
    """Make a screen. Its module is imported only here, so that the first frame waits for no other screen."""
    return getattr(import_module(f"w2vtui.tui.screens.{name}"), f"{name.title()}Page")()


class Dashboard(SceneApp):
    TITLE = "w2vtui"
    CSS_PATH = "app.tcss"
    MODES = {name: partial(_page, name) for name in SCREENS}
    HORIZONTAL_BREAKPOINTS = [(0, "-slim"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-low"), (36, "-tall")]
    BINDINGS = [
        *(Binding(str(n), f"switch_mode('{name}')", show=False, priority=True) for n, name in enumerate(SCREENS, 1)),
        key(Verb.NEW, "form('new')", "new", "Start a new run"),
        key(Verb.CLONE, "form('clone')", "clone", "Clone the run, with a setting changed"),
        key(Verb.SWEEP, "form('sweep')", "sweep", "Start a sweep from the run"),
        key(Verb.EXPORT, "export", "", "Export the vectors"),
        key(Verb.THEME, "toggle_dark", "", "Switch between dark and light"),
        key(Verb.HELP, "help", "", "Help for this panel, and the keys"),
        key(Verb.COMMANDS, "command_palette", "", "Find a command by name"),
        key(Verb.LEAVE, "leave", "", "Leave; training goes on"),
        key(Verb.INTERRUPT, "quit"),
    ]

    def __init__(self, sources: Sequence[str] = (), *, bare: bool = False, start: str = "train") -> None:
        self.DEFAULT_MODE = start  # type: ignore[misc]
        super().__init__(sources, bare)
        self.command_keys: list[Binding] = []
        self._drafts: dict[tuple[str, str | None], Draft | None] = {}
        """What was typed into each form that was closed."""
        self.animation_level = "none"
        for name in palette.COLOURS:
            self.register_theme(palette.theme(name))
        self._set_theme(dark=not _light_terminal())

    def _set_theme(self, dark: bool) -> None:
        name = "dark" if dark else "light"
        self.theme = f"{name}-16" if self.console.color_system == "standard" else name

    @property
    def page(self) -> Page:
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    def rebuild_page(self) -> None:
        self.page.rebuild()

    async def open_word(self, query: str) -> None:
        await self.switch_mode("words")
        self.page.look_up(query)

    def delay_update(self, delay: float = 0.01) -> None:
        """Shorten Textual's pause between screens, which is long enough to make a key feel slow."""
        super().delay_update(delay)

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self.page.restyle())
        self.call_after_refresh(self.watcher.start)
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)  # restores the terminal

    def on_unmount(self) -> None:
        self.watcher.stop()

    async def on_event(self, event: events.Event) -> None:
        """Hand keys to an open prompt. Any other key clears the footer's message."""
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and self.screen_stack:
            page, pressed = self.screen, event.key if isinstance(event, events.Key) else "paste"
            if isinstance(page, Page) and page.prompt.question and pressed != "ctrl+c":
                typed = event.text if isinstance(event, events.Paste) else event.character if event.is_printable else ""
                page.prompt.press(pressed, typed or "")
                return
            if self.footer_message and isinstance(page, Page):
                self.show_message(None)
        await super().on_event(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Turn our own keys off while the help or the command palette is open, and over a form those that leave it."""
        if action in ("switch_mode", "export", "form"):
            return len(self.screen_stack) == 1
        return action not in ("toggle_dark", "help", "leave") or isinstance(self.screen, Page)

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        for number, name in enumerate(SCREENS if self.page is self.screen_stack[0] else (), 1):
            yield SystemCommand(f"Go to {name.title()} ({number})", "", partial(self.simulate_key, str(number)))
        for binding in self.command_keys:
            title = f"{binding.tooltip} ({self.get_key_display(binding)})"
            yield SystemCommand(title, "", partial(self.simulate_key, binding.key))

    def action_command_palette(self) -> None:
        if self.screen is self.page:
            self.command_keys = [binding for binding in self.page.active_keys() if binding.key != "ctrl+p"]
            super().action_command_palette()

    def action_toggle_dark(self) -> None:
        self._set_theme(not self.current_theme.dark)

    async def action_help(self) -> None:
        screens = Binding("1", "", tooltip="Go to a screen", key_display=f"1 … {len(SCREENS)}")
        if self.page.current:
            keys = [*self.page.active_keys(), *([screens] if self.check_action("switch_mode", ()) else [])]
            await self.push_screen(Help(self.page.current, keys))

    async def action_form(self, kind: str) -> None:
        """Open the form for a new run, a clone or a sweep, as it was left if it was closed before."""
        from w2vtui.tui.screens.form import FormPage, draft_of

        run = None if kind == "new" else self.page.chosen_run()
        if kind == "clone" and run is None:
            return self.say("There is no run here to clone. Choose one on Runs, or press n for a new one.", "warn")
        try:
            draft = self._drafts.get((kind, run)) or draft_of(run, self.scene, sweep=kind == "sweep")
        except EXPECTED as error:
            return self.say(explain(error), "bad")
        await self.push_screen(FormPage(draft, partial(self._drafts.__setitem__, (kind, run))))

    def action_export(self) -> None:
        ask_export(self.page)

    def action_leave(self) -> None:
        """Like `quit`, but `check_action` turns it off over the help, where `q` closes only the help."""
        self.exit()


def _light_terminal() -> bool:
    wanted = os.environ.get("W2VTUI_THEME")
    return wanted == "light" if wanted else os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")


def run_dashboard(sources: Sequence[str], *, explore: bool = False) -> int:
    """Show runs, or with `explore` any one source, until the user leaves. Returns an exit code."""
    bare = explore and lookup_run(sources[0]) is None
    paths = list(sources if bare else dict.fromkeys(str(find_run(source).resolve()) for source in sources))
    app = Dashboard(paths, bare=bare, start="words" if explore else "train" if len(paths) == 1 else "runs")
    sys.setswitchinterval(0.001)  # so that a busy background thread does not hold up the keys
    with guarded_terminal(), threadpool_limits(1, "blas"):
        if error := app.run():
            raise error
    if not bare and app.scene.source:
        print(_exit_message(app.scene), file=sys.stderr)
    failed = not explore and app.scene.status is not None and app.scene.status.state == "failed"
    return app.return_code or int(failed)


def _exit_message(scene: Scene) -> str:
    status, path = scene.status, Path(scene.source)
    if status is None or status.live:
        lines = ["Training goes on. To come back:" if status else "To come back:", command_line("attach", path)]
    elif status.state == "finished":
        lines = ["The run has finished. To look again:", command_line("attach", path)]
    else:
        lines = [f"{status.error or 'The run is stopped.'} To look again, or to carry on:"]
        lines += [command_line("attach", path), how_to_resume(path)]
    return "\n  ".join(map(visible, lines))
