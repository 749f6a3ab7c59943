"""The part of the app that screens use: the current scene, messages in the footer, and background tasks."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.app import App
from textual.driver import Driver
from textual.timer import Timer

from w2vtui.errors import UserError
from w2vtui.runs.pins import load_pins, save_pins
from w2vtui.text import visible
from w2vtui.tui.scene import Scene
from w2vtui.tui.watcher import Watcher


class SceneApp(App[UserError | None]):
    """`sources` are the resolved paths of runs, or with `bare` one vector file."""

    def __init__(self, sources: Sequence[str], bare: bool) -> None:
        self.watcher = Watcher(sources, bare, partial(self.call_later, self._receive), partial(self.say, style="warn"))
        super().__init__()
        self.scene = Scene(self.watcher.current, pins=load_pins(self.watcher.current))
        self.footer_message: Text | None = None
        self.faults: deque[Exception] = deque(maxlen=5)
        """Unexpected errors that broke a panel or a background task."""
        self._message_timer: Timer | None = None

    def rebuild_page(self) -> None:
        raise NotImplementedError

    async def open_word(self, query: str) -> None:
        raise NotImplementedError

    def get_driver_class(self) -> type[Driver]:
        return self.watcher.pace.metered(super().get_driver_class())

    def _receive(self, scene: Scene | Exception) -> None:
        if isinstance(scene, UserError):
            self.exit(scene)
        elif isinstance(scene, Exception):
            raise scene
        elif scene.source == self.scene.source:
            self._show(replace(scene, pins=self.scene.pins))

    def _show(self, scene: Scene) -> None:
        self.scene = scene
        self.rebuild_page()

    async def open_run(self, source: str) -> None:
        self.watcher.current, self.footer_message = source, None
        if source != self.scene.source:
            stored = load_pins(source)
            self._switch_to(source, self.scene.pins if stored is None else stored)
        self.watcher.wake()
        await self.switch_mode("train")

    def close_runs(self, deleted: Collection[str]) -> None:
        if self.scene.source in deleted:
            self.watcher.current = ""
            self._switch_to("", None)
            self.watcher.wake()

    def _switch_to(self, source: str, pins: tuple[str, ...] | None) -> None:
        self._show(Scene(source, pins=pins, listed=self.scene.listed, entries=self.scene.entries))

    def pin(self, *queries: str) -> None:
        pinned = self.scene.pinned()
        if new := [query for query in dict.fromkeys(queries) if query not in pinned]:
            self._keep_pins((*new, *pinned))

    def unpin(self, typed: str) -> None:
        self._keep_pins(tuple(word for word in self.scene.pinned() if typed not in (word, visible(word))))

    def _keep_pins(self, pins: tuple[str, ...]) -> None:
        self._show(replace(self.scene, pins=pins))
        try:
            if self.scene.source:
                save_pins(self.scene.source, pins)
        except OSError as error:
            self.say(f"The pins will be forgotten when you leave: {error}", "warn")

    def say(self, text: str, style: str = "good") -> None:
        """Show a message in the footer for a few seconds, or print it if the app has closed. Safe on any thread."""
        line = " ".join(map(visible, text.splitlines()))
        if not self.call_later(self.show_message, Text(line, style)):
            print(line, file=sys.stderr)

    def show_message(self, text: Text | None) -> None:
        if self._message_timer:
            self._message_timer.stop()
        if text:
            self._message_timer = self.set_timer(4 + len(text) / 15, partial(self.show_message, None))
        self.footer_message = text
        self.rebuild_page()

    def in_background(self, work: Callable[[], str | None], *, finish: bool = False) -> None:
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
