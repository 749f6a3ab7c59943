"""Help for the current panel, and every key that works there."""

from collections.abc import Sequence

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import SCROLL_KEYS
from w2vtui.tui.widgets.lines import paint
from w2vtui.tui.widgets.panel import Panel, View


class Help(ModalScreen[None]):
    BINDINGS = [*SCROLL_KEYS, *(key(verb, "dismiss") for verb in (Verb.CANCEL, Verb.HELP, Verb.LEAVE, Verb.OPEN))]

    def __init__(self, about: Panel, keys: Sequence[Binding]) -> None:
        super().__init__()
        self.about, self.keys = about, keys
        self.panel = Panel("help", "help", "↑ ↓ scroll, esc closes")
        self.panel.active = True

    def compose(self) -> ComposeResult:
        yield self.panel

    def on_panel_resized(self) -> None:
        keys = Table.grid(padding=(0, 2))
        keys.add_column(style="bold accent", justify="right")
        for binding in self.keys:
            keys.add_row(self.app.get_key_display(binding), binding.tooltip)
        view = View(Group(Text(self.about.help or self.about.about), Text(), keys), self.about.name or "")
        lines = paint(view.body, *self.panel.inside, self.app.theme)
        self.panel.styles.max_height = len(lines) + 2
        self.panel.show(view, lines)

    def action_move(self, lines: int) -> None:
        self.panel.move(lines)
