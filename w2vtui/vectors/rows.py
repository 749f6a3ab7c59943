"""Reading files of one row a word: word2vec's text and binary formats, fastText's .vec and GloVe's text."""

import codecs
import io
import re
import statistics
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from w2vtui.errors import InputError, Notice
from w2vtui.foreign import START, refuse_binary
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.streams import BLOCK, peek

MAX_DIMENSIONS = 100_000
MAX_KEY = 1 << 16
MAX_LINE = 32 * MAX_DIMENSIONS + MAX_KEY
SAMPLE_ROWS = 25

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\r\n|\n|\r|\Z)")
_ENDS_IN_NUMBER = re.compile(rb"[ \t][-+]?(?:[\d.,]+(?:e[-+]?\d+)?|nan|inf)\Z", re.IGNORECASE)
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufffd]")
_WORD_AND_SPACE = re.compile(rb"[!-~]{2,} ")

Line = tuple[int, bytes]


def read_rows(stream: IO[bytes], name: str) -> Embedding:
    """The content decides between text and binary, and whether there is a header."""
    start = peek(stream, MAX_LINE)
    refuse_binary(name, start[:START])
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("the file is saved as UTF-16. Save it as UTF-8.")
    offset = len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0
    header = _HEADER.match(start, offset)
    claimed, size = map(int, header.groups()) if header else (None, None)
    if size is not None and not 0 < size <= MAX_DIMENSIONS:
        raise InputError(f"the header claims {size:,} dimensions; 1 to {MAX_DIMENSIONS:,} can be read.")
    offset = header.end() if header else offset
    stream.seek(offset)
    if size and _is_binary(start[offset:]):
        keys, vectors = _read_binary(stream, size, claimed or 0)
    else:
        keys, vectors = _read_text(_lines(stream, len(start[:offset].splitlines()) if header else 0, name), size, name)
    if claimed is not None and len(keys) < claimed:
        raise _cut_off(len(keys), claimed)
    if not keys:
        raise InputError("the file holds no vectors.")
    if claimed is not None and len(keys) > claimed:
        notice(name, f"the header says {claimed:,} rows, but there are {len(keys):,}. All were read.")
    return without_repeats(_decode(keys, name), vectors, name)


def notice(name: str, message: str) -> None:
    warnings.warn(f"{visible(name)}: {message}", Notice, stacklevel=2)


def examples(words: Iterable[object]) -> str:
    """The first few of some words, quoted."""
    first = [f"'{visible(word)[:60]}'" for word in islice(words, 4)]
    return ", ".join([*first[:3], "..."] if len(first) > 3 else first)


def without_repeats(words: list[str], vectors: np.ndarray, name: str) -> Embedding:
    if len(set(words)) == len(words):
        return Embedding(words, vectors)
    first: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first.setdefault(word, row) != row]
    notice(name, f"{len(repeats):,} row(s) repeat an earlier word ({examples(repeats)}). The first of each is kept.")
    return Embedding(list(first), vectors[list(first.values())])


def _cut_off(found: int, claimed: int) -> InputError:
    return InputError(f"the file looks cut off: it has {found:,} of {claimed:,} rows. Fetch or export it again.")


def _decode(keys: list[bytes], name: str) -> list[str]:
    """Bad bytes become U+FFFD, or are spelled out where that would make two words one."""
    words = [key.decode(errors="replace") for key in keys]
    bad = [row for row, word in enumerate(words) if "\ufffd" in word and word.encode() != keys[row]]
    owners = {word: key for word, key in zip(words, keys, strict=True) if "\ufffd" in word and word.encode() == key}
    for row in bad:
        if owners.setdefault(words[row], keys[row]) != keys[row]:
            words[row] = keys[row].decode(errors="backslashreplace")
    if bad:
        shown = examples(words[row] for row in bad)
        notice(name, f"{len(bad):,} word(s) are not valid UTF-8, so their bad bytes were replaced ({shown}).")
    return words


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


def _lines(stream: IO[bytes], number: int, name: str) -> Iterator[Line]:
    """Numbered lines that are not blank. They stay bytes, because a key may be a Unicode space."""
    reader = io.TextIOWrapper(stream, "latin-1")  # for its handling of line endings
    while line := reader.readline(MAX_LINE):
        number += 1
        if len(line) == MAX_LINE:
            raise InputError(f"line {number:,} is over {MAX_LINE:,} bytes long: this is not a vector file.")
        if content := line.encode("latin-1").rstrip():
            yield number, content
            if not line[-1].isspace():
                *others, last = (len(field.lstrip(b"-")) for field in content.split())
                if last < min(others[1:], default=0):
                    notice(name, f"line {number:,} has no line break and ends in a short number. Is the file cut off?")


def _read_text(lines: Iterator[Line], size: int | None, name: str) -> tuple[list[bytes], np.ndarray]:
    if size is None:
        first = list(islice(lines, SAMPLE_ROWS))
        size, lines = _count_dimensions(first), chain(first, lines)
    keys: list[bytes] = []
    numbers = bytearray()
    while batch := list(islice(lines, 1 + (1 << 16) // size)):
        pairs = [line.split(None, 1) for _, line in batch]
        try:
            block = _parse([pair[1] for pair in pairs], size)
        except (IndexError, ValueError):  # some row is not one word and its numbers
            pairs = [_split(line, size) for line in batch]
            block = _parse([pair[1] for pair in pairs], size)
        keys += [pair[0] for pair in pairs]
        numbers += block.data
    if spaced := [key.decode(errors="replace") for key in keys if b" " in key]:
        notice(name, f"{len(spaced):,} key(s) hold a space ({examples(spaced)}), and were kept whole.")
    return keys, np.frombuffer(numbers, np.float32).reshape(-1, size)


def _parse(rows: list[bytes], size: int) -> np.ndarray:
    return np.loadtxt(rows, np.float32, comments=None, ndmin=2).reshape(len(rows), size)


def _count_dimensions(first: list[Line]) -> int:
    """Without a header, the commonest length among the first rows."""
    if not first:
        raise InputError("the file is empty.")
    rows = [line.split() for _, line in first]
    if len(rows) > 1 and all(_NUMBER.fullmatch(row[0]) for row in rows) and any(b"." in row[0] for row in rows):
        raise InputError("its rows hold numbers but no words. Each row must begin with its word.")
    numeric = [len(row) - 1 for row in rows if len(row) > 1 and _is_number(row[-1])]
    if not numeric:
        raise InputError(f"line {first[0][0]} is not a word and its numbers. {_advice(first[-1][1])}")
    lengths = statistics.multimode(numeric)
    # In a tie, a longer row whose second field is no number has a space in its key.
    size = min(lengths) if not all(map(_is_number, chain(*(row[1:2] for row in rows)))) else lengths[0]
    if size > MAX_DIMENSIONS:
        raise InputError(f"its rows have {size:,} dimensions; at most {MAX_DIMENSIONS:,} can be read.")
    return size


def _split(line: Line, size: int) -> list[bytes]:
    """The key and the numbers of a row that may be faulty, or whose key may be empty or hold spaces."""
    number, content = line
    fields = content.rsplit(None, size)
    if len(fields) == size and content[:1].isspace() and _is_number(fields[0]):
        fields.insert(0, content[: -len(content.lstrip()) - 1])
    elif len(fields) <= size:
        raise InputError(f"line {number:,} has {len(fields) - 1} of {size} numbers. {_advice(content, '')}".strip())
    else:
        fields[0] = fields[0].lstrip()
    key, *values = fields
    if (bad := next((value for value in values if not _is_number(value)), None)) is not None:
        shown = visible(bad[:40].decode(errors="replace"))
        raise InputError(f"line {number:,} has '{shown}' where a number should be. {_advice(content, '')}".strip())
    if len(pieces := key.split()) > 1 and _NUMBER.fullmatch(pieces[-1]):
        # "route 66" is a key if a tab ends it, or if the row's numbers are written in another way.
        ended_by_tab = b"\t" not in key and content.lstrip()[len(key)] == ord("\t")
        if not ended_by_tab and (not pieces[-1].isdigit() or any(value.isdigit() for value in values)):
            raise InputError(f"line {number:,} has more than {size} numbers.")
    return [key, b" ".join(values)]


def _is_number(field: bytes) -> bool:
    return bool(_NUMBER.fullmatch(field)) or field.lower() in _SPECIAL


_SPECIAL = {sign + word for sign in (b"", b"+", b"-") for word in (b"nan", b"inf", b"infinity")}


def _advice(line: bytes, otherwise: str = "Is this a vector file?") -> str:
    if re.search(rb'"-?[\d.]+"', line):
        return "Save it without quotes around the fields."
    if re.search(rb"\s-?\d+,\d+(?:\s|\Z)", line):
        return "Write numbers with a decimal point, not a comma."
    if re.search(rb'[,;]\s*"?-?\d', line):
        return "Separate the fields with spaces or tabs, not commas or semicolons."
    return otherwise
