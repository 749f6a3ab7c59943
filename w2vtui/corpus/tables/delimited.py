"""The rows of CSV and TSV text. Python's `csv` parses them; this module finds the header and the stray quotes."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from w2vtui.corpus.tables.records import LONG_RECORD, LONGEST_RECORD, matching, no_field, no_memory, too_long
from w2vtui.corpus.tables.scanning import QuoteScanner
from w2vtui.errors import InputError, notify

PREAMBLE = 30
"""The header is looked for in this many lines, since titles and notes may come first."""
LONGEST_HEADER = 1 << 20
MOST_LINES_IN_A_ROW = 1 << 22
MOST_CELLS_IN_A_ROW = 1 << 20

CsvRow = tuple[int, list[str]]


def split_lines(name: str, blocks: Iterable[str]) -> Iterator[str]:
    """Lines that each end in a newline."""
    held: list[str] = []
    size, number = 0, 1
    for block in chain(blocks, ["\n"]):
        *whole, rest = block.split("\n")
        if (size := size + len(whole[0] if whole else rest)) > LONGEST_RECORD:
            raise too_long(name, number)
        if whole:
            whole[0] = "".join([*held, whole[0]])
            held, size, number = [], len(rest), number + len(whole)
            yield from [line + "\n" for line in whole]
        held.append(rest)


def select(
    name: str, lines: Iterator[str], fields: Sequence[str], delimiters: str, partial: bool = False
) -> Iterator[tuple[int, list]]:
    """Each row's cells under these names, or an empty list if the row is too short to have them.

    With `partial`, a short row has None for those that it lacks, and in a table of one column every line is a row.
    """
    opening, size = [], 0
    while size < LONGEST_HEADER and (line := next(lines, "")):
        opening.append(line)
        size += len(line)
    if all(map(str.isspace, opening)) and size < LONGEST_HEADER:
        return
    end, delimiter, header = _find_header(name, opening, fields, delimiters)
    columns = [header.index(matching(f"{name}, line {end}", header, field)[0]) for field in fields]
    width, last = len(header), max(columns)
    for number, row in split_rows(name, chain(opening[end:], lines), delimiter, width, end):
        if len(row) > width and "".join(row[width:]).strip():
            raise InputError(
                f"{name}, line {number}: {len(row)} cells, where the header has {width}. "
                f"Text that holds {delimiter!r} must be in double quotes."
            )
        if partial and (width == 1 or (len(row) <= last and "".join(row).strip())):
            yield number, [row[column] if column < len(row) else None for column in columns]
        elif len(row) <= last:
            if "".join(row).strip():
                yield number, []
        elif row != header:
            yield number, [row[column] for column in columns]


def split_rows(name: str, lines: Iterator[str], delimiter: str, width: int = 0, above: int = 0) -> Iterator[CsvRow]:
    """Each row's cells, with the number of its first line. `width` is the header's, if that is known.

    Under a header of commas or the like, a quote out of place is an error. Other text may use quotes as characters.
    """
    taken: list[str] = []  # the lines of the row being parsed
    number = above + 1

    rows = _parse(_bounded(lines, taken, delimiter), delimiter)
    while True:
        taken.clear()
        try:
            if (row := next(rows, None)) is None:
                return
            stray = (len(row) != width or len(taken) > 1) and _has_stray_quote(row, taken, delimiter, width)
        except csv.Error as error:
            if width and delimiter != "\t":
                raise InputError(f"{name}, line {number}: a double quote is out of place ({error}).") from error
            stray = True
        except MemoryError:
            del rows, taken[:]  # or there is no room for the message
            raise no_memory(name, number) from None
        except OverflowError:
            if delimiter != "\t" or sum(line.count("\t") + 1 == width for line in taken) <= max(1, len(taken) // 2):
                raise too_long(name, number) from None
            stray = True
        if not stray:
            assert row is not None
            if len(taken) > 2 and delimiter == "\t" and taken[0].count("\t") == taken[-1].count("\t") == width - 1 > 0:
                notify(f"{name}: quotes join lines {number} to {number + len(taken) - 1} into one row.")
            yield number, row
            number += len(taken)
            continue
        again = [taken.pop()] if len(taken) > 1 else []  # the last line may open a quoted cell of its own
        for line in taken:
            yield number, _split_alone(line, delimiter, width)
            number += 1
        rows = _parse(_bounded(chain(again, lines), taken, delimiter), delimiter)


def _bounded(lines: Iterable[str], row: list[str], delimiter: str) -> Iterator[str]:
    """The lines, each also added to `row`, which the caller empties. A row past a limit is an OverflowError."""
    for line in lines:
        if not row:
            size, cells, scanned, next_scan = -1, 1, 0, LONG_RECORD  # the row's last newline does not count
        row.append(line)
        size += len(line)
        if next_scan < size <= LONGEST_RECORD:
            if not scanned:
                delimiters = QuoteScanner(delimiter)
            cells += delimiters.count("".join(row[scanned:]))
            scanned, next_scan = len(row), size + LONG_RECORD
        if size > LONGEST_RECORD or len(row) > MOST_LINES_IN_A_ROW or cells > MOST_CELLS_IN_A_ROW:
            raise OverflowError
        yield line


def _parse(lines: Iterable[str], delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)


def _has_stray_quote(row: list[str], lines: list[str], delimiter: str, width: int) -> bool:
    """Whether honouring the quotes gave a row of the wrong width, or joined lines that are each a whole row."""
    if '"' not in lines[0] or (width and delimiter != "\t"):
        return False
    if width and len(row) != width:
        return True
    counts = {line.count(delimiter) for line in lines if line != "\n"}
    if width:
        return width > 1 and counts == {width - 1}
    return len(lines) > 1 and min(counts) >= max(1, len(row) - 1)


def _split_alone(line: str, delimiter: str, width: int) -> list[str]:
    with suppress(csv.Error):
        row = next(_parse([line], delimiter))
        if not width or len(row) == width:
            return row
    return line.removesuffix("\n").split(delimiter)


def _find_header(name: str, opening: list[str], fields: Sequence[str], delimiters: str) -> tuple[int, str, list[str]]:
    """The first row that has the fields: the number of its last line, its delimiter and its names."""
    seen = []
    for start in range(min(PREAMBLE, len(opening))):
        readings = [_row_at(opening, start, delimiter) for delimiter in delimiters]
        readings.sort(key=lambda reading: -len(reading[2]))
        for end, delimiter, header in readings:
            if fields and all(matching(f"{name}, line {end}", header, field) for field in fields):
                return end, delimiter, header
            if len(header) < len(readings[0][2]):
                break
        seen.append([cell for cell in readings[0][2] if cell.strip()])
    names = next((row for row in seen if len(row) > 1), None) or next(filter(None, seen), [])
    raise no_field(name, fields, names, " If it has no header, give it on standard input to read it as plain text.")


def _row_at(opening: list[str], start: int, delimiter: str) -> tuple[int, str, list[str]]:
    try:
        row = next(_parse(islice(opening, start, None), delimiter))
    except csv.Error:
        row = next(_parse([opening[start].removesuffix("\n")], delimiter, strict=False), [])
    return start + 1 + sum(cell.count("\n") for cell in row), delimiter, row
