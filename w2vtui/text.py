"""Words and numbers as people read them."""

import re
from collections.abc import Sequence

SURROGATE = re.compile("[\ud800-\udfff]")
"""A code point that Python holds and UTF-8 cannot."""


def visible(word: object) -> str:
    """The word with control characters spelled out, so that a terminal shows it and does not obey it."""
    text = str(word)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table for standard output, where nothing is shortened."""
    from rich.cells import cell_len

    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = ((cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)) for row in cells)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def compact(number: float) -> str:
    """5,100,000 as 5.1M."""
    return _scaled(number, ("", "k", "M", "G", "T"))


def plural(count: int, noun: str) -> str:
    """1 step, or 1,200 steps."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def size(count: float) -> str:
    """A number of bytes, as 210 MB."""
    return _scaled(count, (" B", " kB", " MB", " GB", " TB"))


def duration(seconds: float) -> str:
    """72 seconds as 1:12."""
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def _scaled(number: float, units: tuple[str, ...]) -> str:
    step = 0
    while abs(number) >= 999.5 and step < len(units) - 1:
        number, step = number / 1000, step + 1
    return f"{number:.{1 if step and abs(number) < 9.95 else 0}f}{units[step]}"


def signed(value: float, places: int = 2) -> str:
    """A number in few characters, with a true minus sign."""
    text = f"{value:.{places}f}"
    if 1000 <= abs(value) < float("inf"):
        text = f"{value:.0e}".replace("e+0", "e").replace("e+", "e")
    return (text.removeprefix("-") if abs(value) < 0.5 * 10**-places else text).replace("-", "−")
