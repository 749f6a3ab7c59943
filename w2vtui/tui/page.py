"""What every screen shares: panels built on a thread from frozen inputs, keys, questions, zoom and help."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar, cast

import numpy as np
from rich.align import Align
from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text
from textual import actions, getters
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen
from textual.strip import Strip
from textual.timer import Timer

from w2vtui.analysis.lookup import find_word, split_words
from w2vtui.analysis.neighbours import split_queries
from w2vtui.errors import UserError
from w2vtui.text import visible
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.palette import console
from w2vtui.tui.scene import Scene
from w2vtui.tui.scene_app import SceneApp
from w2vtui.tui.widgets.chrome import Footer, Header
from w2vtui.tui.widgets.lines import paint
from w2vtui.tui.widgets.long_list import LongList
from w2vtui.tui.widgets.panel import Panel, Stack, View
from w2vtui.tui.widgets.plot import with_crosshair
from w2vtui.tui.widgets.prompt import Prompt, Question, starting_with
from w2vtui.vectors.embedding import Embedding

State = TypeVar("State")
SLOW_BUILD = 0.015
"""Seconds after which finished panels are shown without waiting for the rest."""
SLOW_KEY = 0.06
"""Seconds after which the footer says that the result of a key is on its way."""
ALL_THE_WAY = 10**9
"""More lines than any panel has."""
QUERY_HINT = "a word, or a sum such as king - man + woman"


def centred(text: str, size: Size, style: str = "muted") -> RenderableType:
    lines = Text("\n".join(map(visible, text.split("\n"))), style, justify="center")
    width = min(size.width, 64)
    above = (size.height - len(lines.wrap(console("dark"), width))) // 2
    return Padding(Align.center(lines, width=width), (max(above, 0), 0, 0, 0))


SCROLL_KEYS = [
    key(Verb.DOWN, "move(1)", "", "Move or scroll in the panel"),
    key(Verb.UP, "move(-1)"),
    key(Verb.PAGE_DOWN, "move(10)"),
    key(Verb.PAGE_UP, "move(-10)"),
    key(Verb.LAST, f"move({ALL_THE_WAY})"),
    key(Verb.FIRST, f"move({-ALL_THE_WAY})"),
]


class Page(Screen[None], Generic[State]):
    """A screen of panels. A subclass lays them out in `panels`, and gives each a function that makes its view.

    Those functions run on a thread, one build at a time, and only for panels on show. They must not touch widgets.
    `state` is a frozen dataclass: keys call `change`, and the panels follow.
    """

    AUTO_FOCUS = ""
    ALLOW_SELECT = False
    BINDINGS = [
        key(Verb.NEXT_PANEL, "next_panel(1)", "", "Go to the next panel"),
        key(Verb.PREVIOUS_PANEL, "next_panel(-1)"),
        *SCROLL_KEYS,
        key(Verb.RIGHT, "crosshair(1)", "read", "Read values off the plot; with shift, move faster"),
        key(Verb.LEFT, "crosshair(-1)"),
        key(Verb.FAR_RIGHT, "crosshair(8)"),
        key(Verb.FAR_LEFT, "crosshair(-8)"),
        key(Verb.ZOOM, "zoom", "zoom", "Let the panel fill the screen, or put it back"),
        key(Verb.CANCEL, "cancel"),
        key(Verb.COPY, "copy", "", "Copy the panel's text, also over SSH"),
    ]
    state: State
    dashboard = getters.app(SceneApp)

    def __init__(self) -> None:
        super().__init__()
        # A new screen is styled as it is mounted. Without this, Textual also parses every stylesheet again, twice.
        self._css_update_count = getattr(self.app, "_css_update_count", -1)
        self.prompt = Prompt()
        self.current: Panel | None = None
        """The panel that keys go to."""
        self.building = False
        self._views: dict[Panel, Callable[[Scene, State, Size], View]] = {}
        self._changes, self._built = 0, 0
        """How many times keys have changed the state, and how many of those changes a build has taken up."""
        self._slow_timer: Timer | None = None
        self._inputs: dict[Panel, object] = {}
        """All that each panel's lines depend on, as of its last build."""

    def panels(self) -> ComposeResult:
        raise NotImplementedError

    def panel(
        self, id: str, view: Callable[[Scene, State, Size], View], name: str, about: str, help: str, classes: str = ""
    ) -> Panel:
        """A panel whose content comes from `view`. See `Panel` for the rest."""
        panel = Panel(id, name, about, help, classes)
        self._views[panel] = view
        return panel

    def unused(self, scene: Scene) -> Iterable[str]:
        """The ids of panels that have no meaning for this source. They take no room."""
        return ()

    @property
    def scene(self) -> Scene:
        return self.dashboard.scene

    def compose(self) -> ComposeResult:
        yield Header()
        with Container(id="body"):
            yield from self.panels()
        yield Footer(self.active_keys)
        yield self.prompt

    def on_screen_resume(self) -> None:
        self.restyle()

    def restyle(self) -> None:
        for panel in self.query(Panel):
            panel.redraw()
        self.rebuild()

    def change(self, **fields: object) -> None:
        self.state = replace(cast(Any, self.state), **fields)
        self._changes += 1
        self.rebuild()

    def chosen_run(self) -> str | None:
        """The run that keys such as clone act on."""
        return self.scene.source if self.scene.run else None

    def look_up(self, query: str) -> None:
        """Show a word or a sum on the Words screen."""
        self.call_later(self.dashboard.open_word, query)

    def ask_words(self, label: str, then: Callable[[str], object], hint: str = "") -> None:
        """Ask for words, with completion. `then` gets the line as typed, on the UI thread, so it must be quick."""
        self.prompt.open(Question(label, then, hint, lambda typed: self.scene.completions(typed)))

    def ask_queries(self, label: str, then: Callable[[list[str]], object], hint: str = "") -> None:
        """Ask for a list of words and sums. Only a + or a - makes a sum."""

        def split(typed: str) -> None:
            then(split_queries(self.scene.embedding or Embedding([], np.empty(0)), typed) if " " in typed else [typed])

        self.ask_words(label, split, hint)

    def ask_known_words(self, label: str, then: Callable[[tuple[str, ...]], object], hint: str = "") -> None:
        """Ask for words, and look them up on a thread. `then` gets them as the vocabulary spells them."""

        def look_up(typed: str) -> None:
            embedding = self.scene.vectors()
            self.call_later(
                then, tuple(embedding.words[find_word(embedding, word)] for word in split_words(embedding, typed))
            )

        self.ask_words(label, lambda typed: self.dashboard.in_background(partial(look_up, typed)), hint)

    def active_keys(self) -> list[Binding]:
        """The described keys that work at this moment, each once: the screen's own first."""
        owners = [(self, self.BINDINGS), (self, Page.BINDINGS), (self.app, self.app.BINDINGS)]
        found: dict[str, Binding] = {}
        for node, bindings in owners:
            for binding in bindings:
                if isinstance(binding, Binding) and node.check_action(*actions.parse(binding.action)[1:]):
                    first = binding.key.split(",")[0]
                    found.setdefault(first, replace(binding, key=first))
        has_plot = self.current is not None and self.current.has_plot
        return [one for one in found.values() if one.tooltip and (has_plot or not one.action.startswith("crosshair"))]

    def rebuild(self) -> None:
        """Bring the screen up to date. Panels whose inputs are as before cost nothing."""
        if not self.is_current or not self.prompt.is_mounted:
            return
        scene, theme = self.scene, self.app.theme
        self._arrange(set(self.unused(scene)))
        self.query_one(Header).redraw()
        self.query_one(Footer).redraw()
        if self.building:
            return
        stale = {}
        for panel in self.query(Panel):
            version = scene if panel.has_class("live") else scene.version
            inputs = version, self._changes, panel.inside, panel.crosshair, theme
            on_show = panel.size.width and all(node.display for node in panel.ancestors_with_self)
            if on_show and inputs != self._inputs.get(panel):
                self._inputs[panel], stale[panel] = inputs, panel.inside
        if stale:
            self.building = True
            if self._built != self._changes:
                self._built, self._slow_timer = self._changes, self.set_timer(SLOW_KEY, self._show_slow)
            if not all(panel.body for panel in stale):
                self.set_timer(0.3, self._show_waiting)
            threading.Thread(target=self._build, args=(stale, scene, self.state, theme), daemon=True).start()

    def _build(self, stale: dict[Panel, Size], scene: Scene, state: State, theme: str) -> None:
        """Make the views on a thread, and hand them over together unless that is slow."""
        views, start = [], time.monotonic()
        for count, (panel, size) in enumerate(stale.items(), 1):
            views.append((panel, *self._view(panel, scene, state, size, theme)))
            last = count == len(stale)
            if last or time.monotonic() - start > SLOW_BUILD:
                self.call_later(self._show_views, views, last)
                views = []

    def _show_slow(self, slow: bool = True) -> None:
        (footer := self.query_one(Footer)).working = slow
        footer.redraw()

    def _show_waiting(self) -> None:
        for panel in self._inputs:
            if not panel.body:
                working = centred("Working…", panel.inside)
                panel.show(View(working), paint(working, *panel.inside, self.app.theme))

    def _view(self, panel: Panel, scene: Scene, state: State, size: Size, theme: str) -> tuple[View, Sequence[Strip]]:
        try:
            view = self._views[panel](scene, state, size)
            if isinstance(view.body, LongList):
                return view, view.body.painted(size.width, theme, range(panel.top, panel.top + size.height))
            return view, paint(with_crosshair(view.body, panel.crosshair) or view.body, *size, theme)
        except UserError as error:
            view = View(centred(str(error), size))
        except Exception as error:  # One broken panel must not take away the controls of a long run.
            self.dashboard.faults.append(error)
            view = View(centred(f"This panel failed: {error!r}", size, "bad"))
        return view, paint(view.body, *size, theme)

    def _show_views(self, views: list[tuple[Panel, View, Sequence[Strip]]], last: bool) -> None:
        for panel, view, body in views:
            panel.show(view, body)
        if last:
            self.building = False
            if self._slow_timer:
                self._slow_timer.stop()
                self._show_slow(False)
            self.rebuild()

    def _in_use(self) -> Sequence[Panel]:
        return [panel for panel in self.query(Panel) if not panel.has_class("-unused")]

    def _arrange(self, unused: set[str]) -> None:
        for panel in self.query(Panel):
            panel.set_class(panel.id in unused, "-unused")
        for stack in self.query(Stack):
            stack.bring_forward()
        if self.current not in (panels := self._in_use()) and panels:
            self.go_to(panels[0])

    def go_to(self, chosen: Panel) -> None:
        """Send keys to this panel, and bring it to the front."""
        self.current = chosen
        if isinstance(chosen.parent, Stack):
            chosen.parent.bring_forward(chosen)
        for panel in self.query(Panel):
            panel.active = panel is chosen
            panel.redraw()
        self.action_zoom(self.has_class("-zoom"))

    def on_panel_resized(self) -> None:
        self.rebuild()

    def on_panel_clicked(self, clicked: Panel.Clicked) -> None:
        self.go_to(clicked.panel)
        if clicked.twice:
            self.app.simulate_key("enter")

    def action_cycle(self, name: str, choices: Sequence[object] = (False, True)) -> None:
        """Set a field of the state to the next of its choices."""
        self.change(**{name: choices[(choices.index(getattr(self.state, name)) + 1) % len(choices)]})

    def action_next_panel(self, step: int) -> None:
        panels = self._in_use()
        if self.current in panels:
            self.go_to(panels[(panels.index(self.current) + step) % len(panels)])

    def action_move(self, lines: int) -> None:
        if self.current:
            self.current.move(lines)

    def action_crosshair(self, columns: int) -> None:
        if self.current and self.current.has_plot:
            self.current.move_crosshair(columns)
            self.rebuild()

    def action_cancel(self) -> None:
        """Take away the crosshair, or if there is none, the zoom."""
        if self.current and self.current.crosshair is not None:
            self.current.crosshair = None
            self.rebuild()
        else:
            self.action_zoom(False)

    def action_zoom(self, on: bool | None = None) -> None:
        zoomed = not self.has_class("-zoom") if on is None else on
        kept = self.current.ancestors_with_self if self.current else []
        self.set_class(zoomed, "-zoom")
        for node in self.query("#body *"):
            node.set_class(zoomed and node in kept, "-zoomed").set_class(zoomed and node not in kept, "-away")
        self.call_after_refresh(self.rebuild)

    def action_pin(self, label: str) -> None:
        self.ask_queries(label, lambda queries: self.dashboard.pin(*queries), QUERY_HINT)

    def pin_word(self, word: str | None) -> None:
        if word is not None:
            self.dashboard.pin(word)
            self.dashboard.say(f"Pinned {word}.")

    def action_unpin(self) -> None:
        self.prompt.open(Question("remove", self.dashboard.unpin, complete=starting_with(self.scene.pinned())))

    def action_copy(self) -> None:
        if self.current:
            self.app.copy_to_clipboard(self.current.text)
            self.dashboard.say(f"Sent the text of '{self.current.name}' to the terminal's clipboard.")
