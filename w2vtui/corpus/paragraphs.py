"""Text that is wrapped at a fixed width, as books and mail are."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from w2vtui.errors import InputError, notify
from w2vtui.files.decoding import universal_newlines
from w2vtui.text import visible

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_SAMPLE = 1 << 16


def check_paragraphs(paragraphs: bool, field: str | None) -> None:
    if paragraphs and field is not None:
        raise InputError("--paragraphs is for plain text, and --field for tables. Leave one of them out.")


def join_lines(blocks: Iterable[str]) -> Iterator[str]:
    """The same text with a paragraph on each line. A blank line ends a paragraph."""
    gap = ""  # the white space that ends a block, which the next may make into a blank line
    for block in universal_newlines(blocks):
        text = gap + block
        body = text.rstrip()
        tail = text[len(body) :]
        gap = "\n" * min(2, tail.count("\n")) if "\n" in tail else tail[:1]
        yield "\n".join(paragraph.replace("\n", " ") for paragraph in _BLANK_LINE.split(body))


def note_wrapping(name: str, start: str) -> None:
    """Point to --paragraphs, if the start of a file looks wrapped."""
    if _looks_wrapped(start):
        notify(
            f"{visible(name)} looks wrapped at a fixed width, and no context crosses the end of a line. "
            "Add --paragraphs to join the lines of each paragraph."
        )


def _looks_wrapped(start: str) -> bool:
    """Whether the text has blank lines, and most other lines break off in mid-sentence close to one margin."""
    lines = [line.rstrip() for line in start[:_SAMPLE].splitlines()]
    lengths = sorted(len(line) for line in lines if line)
    if len(lengths) < 20 or len(lines) - len(lengths) < len(lines) / 50:
        return False
    margin = lengths[len(lengths) * 9 // 10]
    broken = sum(
        margin - 12 <= len(line) and line[-1] not in ".!?" and bool(following)
        for line, following in pairwise(lines)
        if line
    )
    return 50 <= margin <= 100 and broken > len(lengths) / 2
