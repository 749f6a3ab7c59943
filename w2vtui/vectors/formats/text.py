"""Text with a word and its numbers on each line: word2vec's, fastText's .vec, GloVe's, and data frames."""

import re
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO

import numpy as np

from w2vtui.errors import InputError
from w2vtui.text import visible
from w2vtui.vectors.formats.frames import DataFrameLayout, find_layout
from w2vtui.vectors.formats.keys import examples, notice
from w2vtui.vectors.formats.lines import MAX_DIMENSIONS, MAX_LINE, LineReader, NumberedLine, is_number

SAMPLE_ROWS = 25
HEADER = re.compile(rb"\s*+(\d{1,18})[ \t]++(\d{1,18})")
_FIELDS = re.compile(rb"[^ \t]+")


def read_text(stream: IO[bytes], name: str) -> tuple[list[bytes], np.ndarray, int | None]:
    """The keys, the vectors, and the number of rows that the header claims, if there is one."""
    reader = LineReader(stream)
    lines = iter(reader)
    first = _sample(lines)
    if not first:
        raise InputError("the file is empty.")
    claimed, layout = None, None
    if header := HEADER.fullmatch(first[0][1]):
        claimed, size, first = int(header[1]), checked_size(int(header[2])), first[1:]
    else:
        size, layout = _size_and_layout(first, name)
    rows: Iterator[NumberedLine] = chain(first, lines)
    if layout:  # a spreadsheet writes an empty row as its separators
        rows = (row for row in islice(rows, 1, None) if row[1].strip(layout.separator))
    keys, vectors = _read(rows, size, layout)
    if not layout and (spaced := [key.decode(errors="replace") for key in keys if b" " in key]):
        notice(name, f"{len(spaced):,} key(s) hold a space ({examples(spaced)}), and were kept whole.")
    if reader.unfinished:
        number, content = reader.unfinished
        numbers = layout.split(content)[1] if layout else content
        widths = [len(field.lstrip(b"-")) for field in numbers.split()[-size:]]
        if keys and len(widths) > 1 and widths[-1] < min(widths[:-1]):
            notice(name, f"line {number:,} has no line break and ends in a short number. Is the file cut off?")
    return keys, vectors, claimed


def checked_size(size: int) -> int:
    if not 0 < size <= MAX_DIMENSIONS:
        raise InputError(f"the header claims {size:,} dimensions; 1 to {MAX_DIMENSIONS:,} can be read.")
    return size


def _sample(lines: Iterator[NumberedLine]) -> list[NumberedLine]:
    """The first lines: fewer if they are long, since their fields would fill memory."""
    first, length = [], 0
    for line in islice(lines, SAMPLE_ROWS):
        first.append(line)
        if (length := length + len(line[1])) > MAX_LINE // 4 and len(first) > 1:
            break
    return first


def _size_and_layout(first: list[NumberedLine], name: str) -> tuple[int, DataFrameLayout | None]:
    """The size of the vectors in a file without word2vec's header, and the layout if it is a data frame."""
    lines = [line for _, line in first]
    layout = find_layout(lines)
    if layout and not layout.certain:
        shown = examples([layout.split(lines[0])[0].decode(errors="replace")])
        notice(name, f"line {first[0][0]} was read as the vector of {shown}. If it names the columns, delete it.")
        layout = None
    keys = [layout.split(line)[0] for line in lines[1:]] if layout else [line.split(None, 1)[0] for line in lines]
    if len(lines) > 1 and all(map(is_number, keys)) and any(b"." in key for key in keys):
        raise InputError("its rows hold numbers but no words. Each row must begin with its word.")
    size = layout.size if layout else _count_dimensions(first)
    if size > MAX_DIMENSIONS:
        raise InputError(f"its rows have {size:,} dimensions; at most {MAX_DIMENSIONS:,} can be read.")
    return size, layout


def _count_dimensions(first: list[NumberedLine]) -> int:
    """The commonest length among the first rows."""
    rows = [_FIELDS.findall(line) for _, line in first]
    numeric = [len(row) - 1 for row in rows if len(row) > 1 and is_number(row[-1])]
    if not numeric:
        raise InputError(f"line {first[0][0]} is not a word and its numbers. {_advice(first[-1][1])}")
    lengths = statistics.multimode(numeric)
    # In a tie, a longer row whose second field is no number has a space in its key.
    return min(lengths) if not all(map(is_number, chain(*(row[1:2] for row in rows)))) else lengths[0]


def _read(lines: Iterator[NumberedLine], size: int, layout: DataFrameLayout | None) -> tuple[list[bytes], np.ndarray]:
    split_quickly: Callable[[bytes], list[bytes]] = layout.split if layout else _split_at_first_space
    split_and_check = partial(_split_data_frame_row, layout=layout) if layout else partial(_split, size=size)
    keys: list[bytes] = []
    numbers = bytearray()
    while batch := list(islice(lines, 1 + (1 << 16) // size)):
        try:
            pairs = [split_quickly(line) for _, line in batch]
            block = _parse([pair[1] for pair in pairs], size)
        except ValueError:  # some row is not one word and its numbers
            pairs = list(map(split_and_check, batch))
            block = _parse([b" ".join(pair[1].split()) for pair in pairs], size)
        keys += [pair[0] for pair in pairs]
        numbers += block.data
    return keys, np.frombuffer(numbers, np.float32).reshape(-1, size)


def _parse(rows: list[bytes], size: int) -> np.ndarray:
    if not rows[0].strip(b" \t\r\v\f\x1c\x1d\x1e\x1f\x85\xa0"):  # loadtxt would warn of an empty file
        raise ValueError
    return np.loadtxt(rows, np.float32, comments=None, ndmin=2).reshape(len(rows), size)


def _split_at_first_space(line: bytes) -> list[bytes]:
    key, numbers = line.split(None, 1)
    if len(key) + 1 + len(numbers) < len(line):
        key = _key(line, numbers)
    return [key, numbers]


def _key(line: bytes, numbers: bytes) -> bytes:
    """What comes before the numbers. White space that does not separate this row's fields is part of it."""
    before = line[: len(line) - len(numbers)]
    separators = before[-1:] + b"".join(mark for mark in (b" ", b"\t") if mark in numbers)
    return before.strip(separators) or before[:-1]


def _split(line: NumberedLine, size: int) -> list[bytes]:
    """The key and the numbers of a row that may be faulty, or whose key may be empty or hold white space."""
    number, content = line
    fields = content.rsplit(None, size)
    if len(fields) == size and content[:1].isspace() and is_number(fields[0]):
        fields.insert(0, b"")
    first, *values = fields
    _check_numbers(line, values, size)
    numbers = content[len(first) :].lstrip()
    key = _key(content, numbers)
    if len(pieces := _FIELDS.findall(key)) > 1 and is_number(pieces[-1]) and not pieces[-1].isalpha():
        # "route 66" is a key if a tab ends it, or if the row's numbers are written in another way.
        ended_by_tab = b"\t" not in key and content.endswith(b"\t" + numbers)
        if not ended_by_tab and (not pieces[-1].isdigit() or any(value.isdigit() for value in values)):
            raise InputError(f"line {number:,} has more than {size} numbers.")
    return [key, numbers]


def _split_data_frame_row(line: NumberedLine, layout: DataFrameLayout) -> list[bytes]:
    key, numbers = layout.split(line[1])
    _check_numbers((line[0], b" " + numbers), numbers.split(), layout.size)
    return [key, numbers]


def _check_numbers(line: NumberedLine, values: list[bytes], size: int) -> None:
    number, content = line
    if len(values) != size:
        fault = f"{len(values)} of {size} numbers" if len(values) < size else f"more than {size} numbers"
    elif (bad := next((value for value in values if not is_number(value)), None)) is not None:
        fault = f"'{visible(bad[:40].decode(errors='replace'))}' where a number should be"
    else:
        return
    raise InputError(f"line {number:,} has {fault}. {_advice(content, '')}".strip())


def _advice(line: bytes, otherwise: str = "Is this a vector file?") -> str:
    if re.search(rb'"-?[\d.]+"', line):
        return "Save it without quotes around the fields."
    if re.search(rb"[\s;]-?\d+,\d+(?:[\s;]|\Z)", line):
        return "Write numbers with a decimal point, not a comma."
    if re.search(rb'[,;]\s*"?-?\d', line):
        return "With commas or semicolons, the first row must name the columns, and words fill the first column only."
    return otherwise
