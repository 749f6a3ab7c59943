"""One field of a CSV, TSV or JSON Lines file."""

import csv
import io
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from w2vtui.corpus.sources import Source
from w2vtui.corpus.tokens import normalise
from w2vtui.errors import InputError, Notice
from w2vtui.text import visible

LONGEST_CELL = 1 << 27
LONGEST_TOKEN = 300
_JSON = (".jsonl", ".ndjson", ".json")
_PREAMBLE = 30
"""The header is looked for in this many lines, since titles and notes may come first."""


def is_table(source: Source, start: str) -> bool:
    """Whether the source has fields, going by its name and the start of its text."""
    return _suffix(source) in (".csv", ".tsv") or _is_json(source, start)


def read_field(source: Source, start: str, blocks: Iterable[str], field: str | None) -> Iterator[str | list[str]]:
    """Each record's text with a newline after it, or its list of tokens. Without a field, an error lists them."""
    if _is_json(source, start):
        return _json_field(source, _lines(blocks), field)
    return _column(source, _lines(blocks), field)


def _suffix(source: Source) -> str:
    path = Path(source.name.lower())
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2", ".xz", ".zst") else path).suffix


def _is_json(source: Source, start: str) -> bool:
    line = start.lstrip().partition("\n")[0]
    if line.startswith('{"') or _suffix(source) in _JSON:
        return True
    with suppress(msgspec.DecodeError, RecursionError):
        return line.startswith("{") and bool(msgspec.json.decode(line))
    return False


def _lines(blocks: Iterable[str]) -> Iterator[str]:
    """Lines that end in a newline, whichever way the file ends them."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    held: list[str] = []
    for block in chain(blocks, ["\n"]):
        *whole, rest = newlines.decode(block).split("\n")
        for line in whole:
            yield "".join([*held, line, "\n"])
            held = []
        held.append(rest)


def _no_field(source: Source, field: str | None, names: Iterable[str], advice: str = "") -> InputError:
    listed = ", ".join(visible(name.strip()[:40]) for name in islice(names, 30))
    cause = "is a table" if field is None else f"has no field '{visible(field)}'"
    return InputError(f"{source} {cause}. Choose the text with --field; its fields are: {listed}.{advice}")


def _matching(names: Iterable[str], field: str) -> list[str]:
    """The names that are the field, or else those that differ from it only in case and spacing."""
    names = list(names)
    loose = normalise(field, "words").split()
    return [name for name in names if name == field] or [n for n in names if normalise(n, "words").split() == loose]


def _column(source: Source, lines: Iterator[str], field: str | None) -> Iterator[str]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    opening = list(islice(lines, _PREAMBLE))
    if not "".join(opening).strip():
        return
    skip, delimiter, header = _header(source, opening, field)
    matches = _matching(header, field or "")
    if len(matches) > 1:
        raise InputError(f"{source}, line {skip}: {len(matches)} columns are named '{visible(field)}'. Rename one.")
    column, short = header.index(matches[0]), []
    for number, row in _rows(source, chain(opening[skip:], lines), skip, delimiter, len(header)):
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f"{source}, line {number}: {len(row)} cells, where the header has {len(header)}. "
                f"Text that holds {delimiter!r} must be in double quotes."
            )
        if column >= len(row):
            short += [number] * any(cell.strip() for cell in row)
        elif row != header:
            yield row[column] + "\n"
    _report_missing(source, field, short)


def _header(source: Source, opening: list[str], field: str | None) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and names."""
    delimiters = "\t,;|" if _suffix(source) == ".tsv" else ",\t;|"
    readings = [
        max(((number, d, next(csv.reader([line], delimiter=d), [])) for d in delimiters), key=lambda r: len(r[2]))
        for number, line in enumerate(opening, 1)
    ]
    for reading in readings:
        if field and _matching(reading[2], field):
            return reading
    filled = [[cell for cell in row if cell.strip()] for _, _, row in readings]
    names = next((row for row in filled if len(row) > 1), None) or next(filter(None, filled), [])
    raise _no_field(source, field, names, " If it has no header, give it on standard input to read it as plain text.")


def _rows(source: Source, lines: Iterator[str], number: int, delimiter: str, width: int) -> Iterator[tuple[int, list]]:
    """Each row, with the number of its first line. Many tab-separated files use quotes as plain characters."""
    taken: list[str] = []
    again: deque[str] = deque()

    def feed() -> str:
        taken.append(again.popleft() if again else next(lines, ""))
        return taken[-1]

    reader = None
    while True:
        taken.clear()
        reader = reader or csv.reader(iter(feed, ""), delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            row = next(reader, None)
            if row is None:
                return
            if delimiter == "\t" and len(row) != width and '"' in taken[0]:
                raise csv.Error
        except csv.Error as error:
            if delimiter != "\t":
                raise InputError(f"{source}, line {number + 1}: a double quote is out of place ({error}).") from error
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            row, reader = taken[0].removesuffix("\n").split("\t"), None
        yield number + 1, row
        number += len(taken)


def _json_field(source: Source, lines: Iterator[str], field: str | None) -> Iterator[str | list[str]]:
    """`a.b` is a field inside another, and `a[]` is a list of texts rather than of tokens."""
    texts = field is not None and field.endswith("[]")
    path = field and field.removesuffix("[]")
    decoder, missing, found = msgspec.json.Decoder(float_hook=str), [], False
    names: dict[str, None] = {}
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        place = f"{source}, line {number}"
        try:
            record = decoder.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{place}: {error}. JSON Lines has one whole record on each line.") from error
        if isinstance(record, dict):
            if not found and len(names) < 100:
                names |= dict.fromkeys(record)
            if not path:
                raise _no_field(source, field, names)
            try:
                record, found = _pick(record, path), True
            except KeyError:
                missing.append(number)
                if not found and len(missing) > 10_000:
                    break
                continue
        yield from _sentences(record, texts, place)
    if missing and not found:
        raise _no_field(source, field, names)
    _report_missing(source, field, missing)


def _pick(record: Any, path: str) -> Any:
    if not isinstance(record, dict):
        raise KeyError(path)
    if path in record:
        return record[path]
    if len(matches := _matching(record, path)) == 1:
        return record[matches[0]]
    outer, dot, inner = path.partition(".")
    if not dot:
        raise KeyError(path)
    return _pick(_pick(record, outer), inner)


def _sentences(value: Any, texts: bool, place: str) -> Iterator[str | list[str]]:
    if type(value) in (str, int):
        yield f"{value}\n"
    elif isinstance(value, list) and (texts or all(isinstance(item, list) for item in value)):
        for item in value:
            yield from _sentences(item, texts, place)
    elif isinstance(value, list) and {str, int, type(None)}.issuperset(map(type, value)):
        tokens = [str(item) for item in value if item is not None and item != ""]
        if max(map(len, tokens), default=0) > LONGEST_TOKEN:
            raise InputError(f"{place}: this list holds texts, not tokens. To split them, put [] after the field.")
        if tokens:
            yield tokens
    elif isinstance(value, dict):
        raise InputError(f"{place}: the field has fields of its own ({visible(', '.join(value))}). Use --field A.B.")
    elif value is not None:
        raise InputError(f"{place}: expected text or a list of tokens. JSON Lines has one record on each line.")


def _report_missing(source: Source, field: str | None, lines: list[int]) -> None:
    if lines:
        message = (
            f"{source}: '{visible(field)}' is missing from {len(lines):,} of the records, first on line {lines[0]}."
        )
        warnings.warn(message, Notice, stacklevel=2)
