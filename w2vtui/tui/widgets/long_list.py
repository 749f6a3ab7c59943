"""A panel's body whose lines are painted only when they come into view."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from rich.console import Console, ConsoleOptions
from rich.text import Text
from textual.strip import Strip

from w2vtui.tui.widgets.lines import paint_line


@dataclass(frozen=True)
class LongList:
    length: int
    line: Callable[[int], Text]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        """It can stand in a View, but only `painted` gives its lines."""
        return iter(())

    def painted(self, width: int, theme: str, first: range) -> Sequence[Strip]:
        """Those in `first` are painted at once, on this thread."""
        lines = _Lines(range(self.length), cache(lambda at: paint_line(self.line(at), width, theme)))
        lines[first.start : first.stop]
        return lines


@dataclass(frozen=True)
class _Lines(Sequence[Strip]):
    numbers: range
    paint: Callable[[int], Strip]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Any) -> Any:
        found = self.numbers[at]
        return list(map(self.paint, found)) if isinstance(found, range) else self.paint(found)
