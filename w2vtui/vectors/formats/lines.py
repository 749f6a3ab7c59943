"""The lines of a text vector file. They are UTF-8 bytes, since a key may be a Unicode space or not be UTF-8 at all."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from w2vtui.errors import InputError
from w2vtui.files.decoding import decode
from w2vtui.vectors.formats.streams import peek

MAX_DIMENSIONS = 100_000
MAX_KEY = 1 << 16
MAX_LINE = 32 * MAX_DIMENSIONS + MAX_KEY
BLOCK = 1 << 18

_NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)
# A key may hold a carriage return, so where other lines end in a line feed it ends one only after a number.
_RETURNS = re.compile(rb"([ \t,;](?:[-+\d.e]++|nan|-?inf)[ \t]*+)(\r(?:[ \t]*+\r)*+)(?=[^\n])", re.IGNORECASE)

NumberedLine = tuple[int, bytes]


def is_number(field: bytes) -> bool:
    return bool(_NUMBER.fullmatch(field))


class LineReader:
    """Iterates over the numbered lines that are not blank, without the white space at their ends."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.unfinished: NumberedLine | None = None
        """The last line, once it is reached, if nothing follows its last field."""

    def __iter__(self) -> Iterator[NumberedLine]:
        count, rest = 0, b""
        only_returns = b"\n" not in peek(self.stream, MAX_LINE)
        for text in decode(iter(partial(self.stream.read, BLOCK), b""), errors="surrogateescape"):
            text = text.replace("\r", "\n") if only_returns else text
            *lines, rest = _split(rest + text.encode(errors="surrogateescape"))
            if len(lines[0] if lines else rest) > MAX_LINE:  # the others are shorter than a block
                raise InputError(f"line {count + 1:,} is over {MAX_LINE:,} bytes long: this is not a vector file.")
            if any(lines):
                yield from ((at, content) for at, line in enumerate(lines, count + 1) if (content := line.rstrip()))
            count += len(lines)
        if content := rest.rstrip():
            self.unfinished = (count + 1, content) if content == rest else None
            yield count + 1, content


def _split(data: bytes) -> list[bytes]:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    if b"\r" in data[:-1]:
        data = _RETURNS.sub(lambda match: match[1] + match[2].replace(b"\r", b"\n"), data)
    return data.split(b"\n")
