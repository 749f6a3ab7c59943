"""Bytes to text. A byte order mark decides the encoding; the one that is named is for files without a mark."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from w2vtui.errors import InputError

# The web has no UTF-32, so webencodings would take its mark for UTF-16's.
_UTF32 = {codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be"}


class NotTextError(InputError):
    """Bytes that do not fit their encoding. The message gives the line, and the caller adds the file and the cure."""

    def __init__(self, message: str, marked: bool = False) -> None:
        super().__init__(message)
        self.marked = marked
        """A byte order mark chose the encoding, so naming another would not help."""


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"{encoding!r} is not a text encoding. Some are utf-8, cp1252, latin-1 and utf-16.") from None


def decode(blocks: Iterable[bytes], encoding: str = "utf-8", errors: str = "strict") -> Iterator[str]:
    """The text without its mark, in one or more blocks that may end anywhere."""
    blocks = filter(None, blocks)
    first = next(blocks, b"")
    if first[:4] in _UTF32:
        first, encoding = first[4:], _UTF32[first[:4]]
    named = webencodings.Encoding(encoding, codecs.lookup(encoding))
    decoder, lines = webencodings.IncrementalDecoder(named, errors), 0
    try:
        for data in chain(filter(None, [first]), blocks, [b""]):
            text = decoder.decode(data, final=not data)
            lines += text.count("\n")
            yield text
    except UnicodeError as error:
        used = decoder.encoding or named
        if isinstance(error, UnicodeDecodeError):
            lines += used.codec_info.decode(error.object[: error.start], "replace")[0].count("\n")
        raise NotTextError(f"line {lines + 1}: this is not {used.name} text.", used is not named) from error


def universal_newlines(blocks: Iterable[str]) -> Iterator[str]:
    """The text with each CRLF or CR turned into LF, in blocks that are not empty."""
    return filter(None, map(io.IncrementalNewlineDecoder(None, translate=True).decode, blocks))
