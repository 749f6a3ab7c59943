"""Reading files of one row a word: word2vec's text and binary formats, fastText's .vec and GloVe's text."""

import re
from typing import IO

import numpy as np

from w2vtui.errors import InputError
from w2vtui.files.foreign import START, refuse_binary
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.formats.keys import decode_keys, notice, without_repeats
from w2vtui.vectors.formats.lines import MAX_KEY, MAX_LINE
from w2vtui.vectors.formats.streams import BLOCK, peek
from w2vtui.vectors.formats.text import HEADER, SAMPLE_ROWS, checked_size, read_text

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?%b[ \t]*+(?:\r\n|\n|\r)" % HEADER.pattern)
_ENDS_IN_NUMBER = re.compile(rb"[ \t][-+]?(?:[\d.,]+(?:e[-+]?\d+)?|nan|inf)\Z", re.IGNORECASE)
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufffd]")
_WORD_AND_SPACE = re.compile(rb"[!-~]{2,} ")


def read_rows(stream: IO[bytes], name: str) -> Embedding:
    """The content decides between text and binary, and whether there is a header."""
    start = peek(stream, MAX_LINE)
    refuse_binary(name, start[:START])
    claimed: int | None
    if (header := _HEADER.match(start)) and _is_binary(start[header.end() :]):
        stream.seek(header.end())
        claimed = int(header[1])
        keys, vectors = _read_binary(stream, checked_size(int(header[2])), claimed)
    else:
        keys, vectors, claimed = read_text(stream, name)
    if claimed is not None and len(keys) < claimed:
        raise _cut_off(len(keys), claimed)
    if not keys:
        raise InputError("the file holds no vectors.")
    if claimed is not None and len(keys) > claimed:
        notice(name, f"the header says {claimed:,} rows, but there are {len(keys):,}. All were read.")
    return without_repeats(decode_keys(keys, name), vectors, name)


def _cut_off(found: int, claimed: int) -> InputError:
    return InputError(f"the file looks cut off: it has {found:,} of {claimed:,} rows. Fetch or export it again.")


def _is_binary(body: bytes) -> bool:
    lines = [line for raw in body.splitlines()[:SAMPLE_ROWS] if (line := raw.rstrip())]
    if 2 * sum(bool(_ENDS_IN_NUMBER.search(line[-64:])) for line in lines) > len(lines):
        return False
    return not all(_is_text(line.partition(b" ")[2]) for line in lines)


def _is_text(data: bytes) -> bool:
    return not _NOT_TEXT.search(data.decode(errors="replace"))


def _read_binary(stream: IO[bytes], size: int, claimed: int) -> tuple[list[bytes], np.ndarray]:
    keys: list[bytes] = []
    numbers, width, data, at = bytearray(), 4 * size, b"", 0
    while block := stream.read(BLOCK):
        data, at = data[at:] + block, 0
        while (space := data.find(b" ", at)) >= 0 and space + width < len(data):
            key = data[at:space]
            if keys and not key[1:].isalnum():
                _check_alignment(keys, numbers[-width:] + key, width)
            keys.append(key.lstrip(b"\n"))
            at = space + 1 + width
            numbers += data[space + 1 : at]
        if len(data) - at > MAX_KEY + width:
            raise InputError(f"row {len(keys) + 1:,} has no word of under {MAX_KEY:,} bytes: the file is damaged.")
    if data[at:].strip():
        if keys:
            _check_alignment(keys, numbers[-width:] + data[at:].partition(b" ")[0], width)
        raise _cut_off(len(keys), max(claimed, len(keys) + 1))
    return keys, np.frombuffer(numbers, "<f4").reshape(-1, size)


def _check_alignment(keys: list[bytes], after: bytearray, width: int) -> None:
    """A space in a key shifts its numbers, and their last bytes then begin the next key."""
    if after.startswith(b"\n", width) or _is_text(bytes(after[width:])):
        return
    shift = 0
    while piece := _WORD_AND_SPACE.match(after, shift):
        shift = piece.end()
        if shift + width <= len(after) and _is_text(bytes(after[shift + width :])):
            key = (keys[-1] + b" " + after[: shift - 1]).decode(errors="replace")
            raise InputError(
                f"the key in row {len(keys):,} seems to hold a space ('{visible(key)}'), which the binary format "
                "cannot store. Save the vectors again as text or as a .kv file."
            )
