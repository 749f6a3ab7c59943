"""A framed part of a screen, and the stack in which panels take turns when there is no room for all."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import RenderableType
from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.containers import Container
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from w2vtui.text import visible
from w2vtui.tui import palette
from w2vtui.tui.widgets.lines import LineWidget, paint_line
from w2vtui.tui.widgets.plot import with_crosshair


@dataclass(frozen=True)
class View:
    """What a panel shows. A body with more lines than the panel scrolls."""

    body: RenderableType
    detail: str = ""
    """Follows the panel's name in the top of the frame."""
    caption: str | None = None
    """Takes the place of the panel's own line in the bottom of the frame."""
    picks: Sequence[str] = ()
    """Values that a cursor can pick, one for each of the body's last lines. The lines above those do not scroll."""
    name: str | None = None
    """Takes the place of the panel's name."""


class Panel(LineWidget):
    """A frame around a view. `about` says in a line what it shows, and `help` at length.

    Its view is made again when the vectors, the page's state or its size change. With the class `live`, it is also
    made again whenever the run reports anything. With the class `fit`, its height follows its content.
    """

    class Resized(Message, bubble=False):
        """Sent to the screen, which then makes a view for the new size."""

    class Clicked(Message):
        def __init__(self, panel: "Panel", twice: bool) -> None:
            super().__init__()
            self.panel, self.twice = panel, twice

    def __init__(self, id: str, name: str, about: str, help: str = "", classes: str = "") -> None:
        super().__init__(id=id, name=name, classes=classes)
        self.about, self.help = about, help
        self.view = View("")
        self.body: Sequence[Strip] = ()
        self.cursor = self.top = 0
        self.active = False
        self.has_plot = False
        self.crosshair: float | None = None
        """Where its plot is read, from 0 to 1."""

    @property
    def inside(self) -> Size:
        return Size(max(self.size.width - 4, 1), max(self.size.height - 2, 1))

    @property
    def picked(self) -> str | None:
        """The value under the cursor, or None."""
        return self.view.picks[self.cursor] if self.cursor < len(self.view.picks) else None

    @property
    def text(self) -> str:
        return "\n".join(line.text.rstrip() for line in self.body).strip("\n")

    def show(self, view: View, body: Sequence[Strip]) -> None:
        """Show a view and its rendered lines. The cursor stays with its value, unless it is on the first."""
        if self.cursor and (picked := self.picked) in view.picks:
            self.cursor = view.picks.index(picked)
        self.view, self.body, self.has_plot = view, body, with_crosshair(view.body, None) is not None
        if self.has_class("fit"):
            self.styles.height = len(body) + 2
        self.move(0)

    def move(self, lines: int) -> None:
        """Move the cursor, or scroll if there is none."""
        room = self.inside.height - self._header_lines
        if self.view.picks:
            self.cursor = max(0, min(self.cursor + lines, len(self.view.picks) - 1))
            self.top = min(max(self.top, self.cursor - room + 1), self.cursor)
        else:
            self.top += lines
        self.top = max(0, min(self.top, len(self.body) - self._header_lines - room))
        self.redraw()

    def move_crosshair(self, columns: int) -> None:
        """It first appears on the newest point."""
        moved = 1 if self.crosshair is None else self.crosshair + columns / max(self.inside.width - 8, 1)
        self.crosshair = min(max(moved, 0), 1)

    @property
    def _header_lines(self) -> int:
        return min(max(len(self.body) - len(self.view.picks), 0), self.inside.height - 1) if self.view.picks else 0

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        styles, edge = palette.console(self.app.theme).get_style, "accent" if self.active else "faint"
        base, room = styles("base"), max(height - 2, 0)
        shown = [*range(self._header_lines), *range(self._header_lines + self.top, len(self.body) + room)][:room]
        first_pick = len(self.body) - len(self.view.picks)
        cursor = first_pick + self.cursor if self.view.picks and self.active else None
        thumb = range(0)
        if len(self.body) > room > 0:
            start = round(self.top * room / len(self.body))
            thumb = range(min(start, room - 1), start + max(round(room * room / len(self.body)), 1))
        frame, lines = base + styles(edge), []
        for y, at in enumerate(shown):
            line = (self.body[at] if at < len(self.body) else Strip([])).adjust_cell_length(width - 4, base)
            inner = [Segment("›" if at == cursor else " ", frame), *line, Segment(" ", base)]
            if at == cursor:
                inner = list(Segment.apply_style(inner, post_style=styles("picked")))
            lines.append(Strip([Segment("│", frame), *inner, Segment("┃" if y in thumb else "│", frame)], width))
        name = Text(visible(self.view.name or self.name), "bold accent" if self.active else "bold")
        title = Text.assemble(name, f"  {visible(self.view.detail)}" if self.view.detail else "")
        caption = Text(visible(self.about if self.view.caption is None else self.view.caption), "muted")
        top, bottom = _edge("╭╮", title, self._next_hidden(), width, edge), _edge("╰╯", caption, Text(), width, edge)
        return [paint_line(top, width, self.app.theme), *lines, paint_line(bottom, width, self.app.theme)][:height]

    def _next_hidden(self) -> Text:
        """The name of the next panel that this one hides."""
        stack = self.parent.panels if isinstance(self.parent, Stack) and self in self.parent.panels else [self]
        at = stack.index(self)
        hidden = [panel for panel in stack[at + 1 :] + stack[:at] if panel.styles.display == "none"]
        if not hidden or self.has_class("-zoomed"):
            return Text()
        more = f" +{len(hidden) - 1}" if len(hidden) > 1 else ""
        return Text(f"tab: {hidden[0].name}{more}", "muted")

    def on_resize(self) -> None:
        self.move(0)
        self.screen.post_message(self.Resized())

    def on_click(self, event: events.Click) -> None:
        if self.view.picks and self._header_lines < event.y <= self.inside.height:
            self.move(self.top + event.y - 1 - self._header_lines - self.cursor)
        self.post_message(self.Clicked(self, event.chain > 1))

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)


def _edge(corners: str, left: Text, right: Text, width: int, style: str) -> Text:
    left.truncate(max(width - 4, 1), overflow="ellipsis")
    left, right = (Text.assemble(" ", text, " ") if text else text for text in (left, right))
    if left.cell_len + right.cell_len + 3 > width:
        right = Text()
    rule = "─" * (width - 2 - left.cell_len - right.cell_len)
    return Text.assemble((corners[0], style), left, (rule, style), right, (corners[1], style))


class Stack(Container):
    """Shows one of its panels, and Tab brings the next to the front.

    With the class `rows` it shows them all in a tall terminal, and with `columns` in a wide one.
    """

    @property
    def panels(self) -> list[Panel]:
        return [panel for panel in self.query_children(Panel) if not panel.has_class("-unused")]

    def bring_forward(self, chosen: Panel | None = None) -> None:
        """Put a panel in front. With no choice, keep the panel in front if it is still in use."""
        panels = self.panels
        chosen = chosen or next((panel for panel in panels if panel.has_class("-front")), panels[0] if panels else None)
        for panel in self.query_children(Panel):
            panel.set_class(panel is not chosen, "-behind").set_class(panel is chosen, "-front")
        self.set_class(not panels, "-unused")
