"""Turning Rich renderables into lines, and a widget that sends the terminal only the cells that changed."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from rich.cells import cell_len
from rich.console import RenderableType
from rich.segment import Segment
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from w2vtui.text import visible
from w2vtui.tui import palette


def paint(body: RenderableType, width: int, height: int, theme: str, ground: str = "base") -> list[Strip]:
    """Render to lines of exactly this width. Their number may differ from `height`. Safe on any thread."""
    console = palette.console(theme)
    base = console.get_style(ground)
    segments = (
        Segment("\n".join(map(visible, text.split("\n"))), base + style)
        for text, style, _ in console.render(body, console.options.update_dimensions(width, height))
    )
    lines = Segment.split_and_crop_lines(segments, width, base, include_new_lines=False)
    return [Strip(Segment.simplify(_restyle_spaces(line)), width) for line in lines]


def _restyle_spaces(line: list[Segment]) -> Iterator[Segment]:
    """Give spaces the style before them where that looks the same: a change of style costs some forty bytes."""
    before = None
    for text, style, _ in line:
        plain = style and before and style.bgcolor == before.bgcolor and not (style.reverse or before.reverse)
        if not (plain and text.isspace()):
            before = style
        yield Segment(text, before)


def paint_line(text: Text, width: int, theme: str, ground: str = "base") -> Strip:
    text = text.copy()
    text.no_wrap, text.overflow = True, "ellipsis"
    return (paint(text, max(width, 1), 1, theme, ground) or [Strip([])])[0]


def key_hint(key: str, name: str) -> Text:
    return Text.assemble((key, "bold accent"), (f" {name}", "muted"))


def spread(left: Text, right: Text, width: int) -> Text:
    """One line with `right` at its far end, or without it if there is no room for both."""
    gap = width - left.cell_len - right.cell_len
    return Text.assemble(left, " " * gap, right) if gap >= 1 else left


def fitting(parts: Sequence[Text], width: int, gap: str = "  ") -> Text:
    """As many of the parts as fit, from the first on."""
    line = Text()
    for part in parts:
        if line and line.cell_len + cell_len(gap) + part.cell_len > width:
            break
        line = Text.assemble(line, (gap if line else "", "faint"), part)
    return line


class LineWidget(Widget):
    """Shows the lines that `draw` returns. Call `redraw` when they may have changed."""

    ALLOW_SELECT = False
    _lines: Sequence[Strip] = ()

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if width < 6 or not height:
            return
        old, self._lines = self._lines, self.draw(width, height)
        if len(old) != len(self._lines) or old[0].cell_length != self._lines[0].cell_length:
            self.refresh()
            return
        changes = [
            _changed_region(y, *pair) for y, pair in enumerate(zip(old, self._lines, strict=True)) if pair[0] != pair[1]
        ]
        if changes:
            self.refresh(*changes)

    def on_resize(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        return self._lines[y] if y < len(self._lines) else Strip.blank(self.size.width, self.rich_style)


def _changed_region(y: int, old: Strip, new: Strip) -> Region:
    """The part of line `y` that changed: all but the segments that `old` and `new` share at each end."""

    def same(first: Sequence[Segment], second: Sequence[Segment]) -> int:
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
        return sum(segment.cell_length for segment, _ in shared)

    start, end = same(list(old), list(new)), new.cell_length - same(list(old)[::-1], list(new)[::-1])
    return Region(start, y, max(end - start, 1), 1)
