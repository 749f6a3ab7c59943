"""Help for the panel in hand, and every key that works there."""

from collections.abc import Sequence
from typing import ClassVar

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen

from w2vtui.tui.page import key
from w2vtui.tui.widgets.lines import paint
from w2vtui.tui.widgets.panel import Panel, View


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape,question_mark,q,enter", "dismiss", "", ""),
        key("down,j", "move(1)", "", ""),
        key("up,k", "move(-1)", "", ""),
        key("pagedown,space", "move(10)", "", ""),
        key("pageup", "move(-10)", "", ""),
    ]

    def __init__(self, about: Panel, keys: Sequence[Binding]) -> None:
        super().__init__()
        self.about, self.keys = about, keys
        self.panel = Panel("help", "help", "↑ ↓ scroll, esc closes")
        self.panel.current = True

    def compose(self) -> ComposeResult:
        yield self.panel

    def rebuild(self) -> None:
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
