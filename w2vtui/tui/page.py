"""What every screen shares: panels built on a thread from frozen inputs, keys, questions, zoom and help."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from rich.align import Align
from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.geometry import Size
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip

from w2vtui.errors import UserError
from w2vtui.text import visible
from w2vtui.tui.palette import console
from w2vtui.tui.scene import Scene
from w2vtui.tui.widgets.chrome import Footer, Header
from w2vtui.tui.widgets.lines import paint
from w2vtui.tui.widgets.panel import Panel, Stack, View
from w2vtui.tui.widgets.prompt import Prompt, Question

if TYPE_CHECKING:
    from w2vtui.tui.app import Dashboard

State = TypeVar("State")
SLOW = 0.015


def key(keys: str, action: str, short: str, long: str, *, shown: str | None = None) -> Binding:
    """One entry drives the key, the footer (if it has a `short` name), the help and the command palette."""
    return Binding(keys, action, short, show=bool(short), tooltip=long, key_display=shown, priority=True)


def message(text: str, size: Size, style: str = "muted") -> RenderableType:
    lines = Text("\n".join(map(visible, text.split("\n"))), style, justify="center")
    width = min(size.width, 64)
    above = (size.height - len(lines.wrap(console("dark"), width))) // 2
    return Padding(Align.center(lines, width=width), (max(above, 0), 0, 0, 0))


class Order(NamedTuple):
    """All that a panel's lines depend on."""

    source: object
    state: Any
    size: Size
    theme: str


class Page(Screen[None], Generic[State]):
    """A subclass yields its panels from `panels`, and has a method for each:

        def view_<id>(self, scene: Scene, state: State, size: Size) -> View | RenderableType

    Those run on a thread, one build at a time, and only for panels on show. They must not touch widgets.
    `state` is a frozen dataclass: keys call `change`, and the panels follow.
    """

    AUTO_FOCUS = ""
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "turn(1)", "", "Go to the next panel", shown="tab"),
        key("shift+tab", "turn(-1)", "", ""),
        key("down,j", "move(1)", "", "Move or scroll in the panel", shown="↑ ↓"),
        key("up,k", "move(-1)", "", ""),
        key("pagedown", "move(10)", "", ""),
        key("pageup", "move(-10)", "", ""),
        key("z", "zoom", "zoom", "Let the panel fill the screen, or put it back"),
        key("escape", "zoom(False)", "", ""),
        key("y", "copy", "", "Copy the panel's text, also over SSH"),
    ]
    state: State

    class Built(Message):
        def __init__(self, views: list[tuple[Panel, View, list[Strip]]], last: bool) -> None:
            super().__init__()
            self.views, self.last = views, last

    def __init__(self) -> None:
        super().__init__()
        # A new screen is styled as it is mounted. Without this, Textual also parses every stylesheet again, twice.
        self._css_update_count = getattr(self.app, "_css_update_count", -1)
        self.prompt = Prompt()
        self.panel: Panel | None = None
        """The one that keys go to."""
        self.building = False
        self._orders: dict[Panel, Order] = {}

    def panels(self) -> ComposeResult:
        raise NotImplementedError

    def unused(self, scene: Scene) -> Iterable[str]:
        """The ids of panels that have no meaning for this source. They take no room."""
        return ()

    @property
    def dashboard(self) -> "Dashboard":
        return cast("Dashboard", self.app)

    @property
    def scene(self) -> Scene:
        return self.dashboard.scene

    def compose(self) -> ComposeResult:
        yield Header()
        with Container(id="body"):
            yield from self.panels()
        yield Footer()
        yield self.prompt

    def on_screen_resume(self) -> None:
        self.restyle()

    def restyle(self) -> None:
        for panel in self.query(Panel):
            panel.redraw()
        self.rebuild()

    def change(self, **fields: Any) -> None:
        self.state = replace(cast(Any, self.state), **fields)
        self.rebuild()

    def say(self, text: str, style: str = "good") -> None:
        """A few seconds' message in the footer. Safe on any thread."""
        self.dashboard.say(text, style)

    def ask(self, label: str, then: Callable[[str], object], hint: str = "", text: str = "") -> None:
        self.prompt.open(Question(label, then, hint, text=text))

    def ask_words(self, label: str, then: Callable[[str], object], hint: str = "") -> None:
        """Ask for words, with completion. `then` gets the line as typed: look it up in a view, not there."""
        self.prompt.open(Question(label, then, hint, lambda typed: self.scene.completions(typed)))

    def rebuild(self) -> None:
        """Bring the screen up to date. Panels whose inputs are as before cost nothing."""
        if not self.is_current or not self.prompt.is_mounted:
            return
        scene = self.scene
        self._arrange(set(self.unused(scene)))
        self.query_one(Header).redraw()
        self.query_one(Footer).redraw()
        if self.building:
            return
        orders = {
            panel: Order(scene if panel.live else scene.version, self.state, Size(*panel.inside), self.app.theme)
            for panel in self.query(Panel)
            if panel.size.width and all(node.display for node in panel.ancestors_with_self)
        }
        orders = {panel: order for panel, order in orders.items() if not _same(order, self._orders.get(panel))}
        if orders:
            self._orders |= orders
            self.building = True
            if not all(panel.body for panel in orders):
                self.set_timer(0.3, self._show_waiting)
            threading.Thread(target=self._build, args=(scene, orders), daemon=True).start()

    def _build(self, scene: Scene, orders: dict[Panel, Order]) -> None:
        """A quick build is one message. In a slow one, the first panels do not wait for the rest."""
        views, start = [], time.monotonic()
        for left, (panel, order) in enumerate(orders.items(), 1 - len(orders)):
            views.append((panel, *self._view(panel, scene, order)))
            if not left or time.monotonic() - start > SLOW:
                self.post_message(self.Built(views, not left))
                views = []

    def _show_waiting(self) -> None:
        for panel in self._orders:
            if not panel.body:
                working = message("Working…", Size(*panel.inside))
                panel.show(View(working), paint(working, *panel.inside, self.app.theme))

    def _view(self, panel: Panel, scene: Scene, order: Order) -> tuple[View, list[Strip]]:
        try:
            made = getattr(self, f"view_{panel.id}")(scene, order.state, order.size)
            view = made if isinstance(made, View) else View(made)
            return view, paint(view.body, *order.size, order.theme)
        except UserError as error:
            view = View(message(str(error), order.size))
        except Exception as error:  # One broken panel must not take away the controls of a long run.
            self.dashboard.faults.append(error)
            view = View(message(f"This panel failed: {error!r}", order.size, "bad"))
        return view, paint(view.body, *order.size, order.theme)

    def on_page_built(self, built: Built) -> None:
        for panel, view, body in built.views:
            panel.show(view, body)
        if built.last:
            self.building = False
            self.rebuild()

    def _in_use(self) -> Sequence[Panel]:
        return [panel for panel in self.query(Panel) if not panel.has_class("-unused")]

    def _arrange(self, unused: set[str]) -> None:
        for panel in self.query(Panel):
            panel.set_class(panel.id in unused, "-unused")
        for stack in self.query(Stack):
            stack.bring_forward()
        if self.panel not in (panels := self._in_use()) and panels:
            self.go_to(panels[0])

    def go_to(self, chosen: Panel | str) -> None:
        """Send keys to this panel, and bring it to the front."""
        self.panel = self.query_one(f"#{chosen}", Panel) if isinstance(chosen, str) else chosen
        if isinstance(self.panel.parent, Stack):
            self.panel.parent.bring_forward(self.panel)
        for panel in self.query(Panel):
            panel.current = panel is self.panel
            panel.redraw()
        self.action_zoom(self.has_class("-zoom"))

    def on_panel_clicked(self, clicked: Panel.Clicked) -> None:
        self.go_to(clicked.panel)
        if clicked.twice:
            self.app.simulate_key("enter")

    def action_turn(self, step: int) -> None:
        panels = self._in_use()
        if self.panel in panels:
            self.go_to(panels[(panels.index(self.panel) + step) % len(panels)])

    def action_move(self, lines: int) -> None:
        if self.panel:
            self.panel.move(lines)

    def action_zoom(self, on: bool | None = None) -> None:
        zoomed = not self.has_class("-zoom") if on is None else on
        kept = self.panel.ancestors_with_self if self.panel else []
        self.set_class(zoomed, "-zoom")
        for node in self.query("#body *"):
            node.set_class(zoomed and node in kept, "-zoomed").set_class(zoomed and node not in kept, "-away")
        self.call_after_refresh(self.rebuild)

    def action_copy(self) -> None:
        if self.panel:
            self.app.copy_to_clipboard(self.panel.text)
            self.say(f"Sent the text of '{self.panel.name}' to the terminal's clipboard.")


def _same(new: Order, old: Order | None) -> bool:
    """States are compared by identity, since they may hold arrays."""
    return old is not None and new.state is old.state and new._replace(state=None) == old._replace(state=None)
