"""Rows of words, numbers and bars that share out whatever width there is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.text import Text

from w2vtui.text import visible

BAR_WIDTHS = (5, 40)


class Bar(NamedTuple):
    """A horizontal bar for a share from 0 to 1. A signed bar goes from -1 to 1, and grows from the middle.

    A value past the end of the scale ends in an arrow.
    """

    value: float
    style: str = "accent"
    signed: bool = False

    def text(self, width: int) -> Text:
        share = min(abs(self.value), 1) if math.isfinite(self.value) and (self.signed or self.value > 0) else 0
        room = (width - 1) // 2 if self.signed else width
        whole, half = divmod(round(share * room * 2), 2)
        bar = "━" * whole
        if half:
            bar = "╺" + bar if self.signed and self.value < 0 else bar + "╸"
        if share == 1 and abs(self.value) > 1.001:
            bar = "◂" + bar[1:] if self.value < 0 else bar[:-1] + "▸"
        if not self.signed:
            return Text(bar.ljust(width), self.style)
        left, right = (bar, "") if self.value < 0 else ("", bar)
        return Text.assemble(left.rjust(room), ("│", "faint"), right.ljust(width - room - 1), style=self.style)


class Column(NamedTuple):
    header: str = ""
    right: bool = False
    """Aligned to the right and never shortened, as a number should be."""
    style: str = ""
    optional: bool = False
    """Left out, last first, when the row is too wide."""
    width: int = 0
    """The minimum width, so that the column stands still while its words change."""


Cell = str | Text | Bar


@dataclass(frozen=True)
class Grid:
    """A table as a Rich renderable, with a header if any column has one. Strings are shown as plain text.

    A Text in the place of a row goes across all the columns, and wraps.
    """

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell] | Text]
    gap: int = 2

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        rows: list[Text | list[Text | Bar]] = [
            row if isinstance(row, Text) else [Text(visible(cell)) if isinstance(cell, str) else cell for cell in row]
            for row in self.rows
        ]
        if any(column.header for column in self.columns):
            rows.insert(0, [Text(visible(column.header), "muted") for column in self.columns])
        widths = self._widths([row for row in rows if not isinstance(row, Text)], options.max_width)
        for row in rows:
            if isinstance(row, Text):
                yield row
                continue
            cells = (self._cell(row[at], self.columns[at], width) for at, width in widths.items())
            yield Text(" " * self.gap, no_wrap=True, overflow="crop").join(cells)

    def _widths(self, rows: Sequence[Sequence[Text | Bar]], room: int) -> dict[int, int]:
        cells = dict(enumerate(zip(*rows, strict=True)))
        widths = {
            at: max(BAR_WIDTHS[0] if isinstance(cell, Bar) else cell_len(cell.plain) for cell in column)
            for at, column in cells.items()
        }
        widths = {at: max(width, self.columns[at].width) for at, width in widths.items() if width}

        def spare() -> int:
            return room - sum(widths.values()) - self.gap * (len(widths) - 1)

        for at in reversed(list(widths)):
            if spare() < 0 and self.columns[at].optional:
                del widths[at]
        words = [at for at in widths if not self.columns[at].right]
        while spare() < 0 and words and widths[widest := max(words, key=widths.__getitem__)] > 3:
            widths[widest] = max(3, min(widths[widest] - 1, room))
        bars = [at for at in widths if any(isinstance(cell, Bar) for cell in cells[at])]
        share = max(spare(), 0) // max(len(bars), 1)
        return widths | {at: max(widths[at], min(widths[at] + share, BAR_WIDTHS[1])) for at in bars}

    @staticmethod
    def _cell(cell: Text | Bar, column: Column, width: int) -> Text:
        if isinstance(cell, Bar):
            return cell.text(width)
        text = Text.assemble(cell, style=column.style)
        text.truncate(width, overflow="ellipsis")
        text.align("right" if column.right else "left", width)
        return text


def sparkline(values: Sequence[float], width: int, style: str = "accent") -> Text:
    """The whole of a series in at most `width` cells, on a scale from zero to its highest value."""
    count = min(width, len(values))
    chosen = [values[round(at * (len(values) - 1) / max(count - 1, 1))] for at in range(count)]
    top = max((value for value in chosen if math.isfinite(value)), default=0) or 1
    return Text("".join("▁▂▃▄▅▆▇"[round(6 * v / top)] if 0 <= v <= top else " " for v in chosen), style)
