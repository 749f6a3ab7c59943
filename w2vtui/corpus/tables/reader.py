"""One reader for CSV, TSV, JSON Lines, JSON and Parquet. It streams the rows, and gives numbers as their text."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import IO

from w2vtui.corpus.sources import Source
from w2vtui.corpus.tables import delimited, json_records, parquet
from w2vtui.corpus.tables.records import Value, no_field, pick, quoted, warn
from w2vtui.files.archives import uncompressed

_DELIMITED = (".csv", ".tsv")
_JSON = (".jsonl", ".ndjson", ".json")
_JSON_START = re.compile(r'\s*(?:\{"|(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*+"\s*:)')
_MOST_WITHOUT_FIELD = 10_000
"""If so many records at the start lack a field, the table is taken not to have it."""

Selection = Iterator[tuple[int, list[Value]]]


class Table(ABC):
    """A table that can be read once."""

    unit = "line"
    """What the number that comes with a row counts."""

    def __init__(self, source: Source) -> None:
        self.source, self.name = source, str(source)

    def select(self, fields: Sequence[str]) -> Selection:
        """Each row's number, and its values of these fields. Rows that lack one are left out, with a notice.

        With no fields, a record that has no names is its own one value, and any other is an error that lists them.
        """
        missing = first = 0
        for number, values in self._select(fields):
            if values:
                yield number, values
            else:
                missing, first = missing + 1, first or number
        if missing:
            where = f"first on {self.unit} {first}"
            warn(self.name, f"{quoted(fields)} is missing from {missing:,} of the records, {where}.")

    @abstractmethod
    def _select(self, fields: Sequence[str]) -> Selection:
        """As `select`, with an empty list for a row that lacks a field."""


class DelimitedTable(Table):
    def __init__(self, source: Source, blocks: Iterator[str]) -> None:
        super().__init__(source)
        self.lines = delimited.split_lines(self.name, blocks)

    def _select(self, fields: Sequence[str]) -> Selection:
        return delimited.select(self.name, self.lines, fields, "\t,;|" if _suffix(self.source) == ".tsv" else ",\t;|")


class RecordTable(Table):
    """A table whose records carry their own names, and may be nested."""

    @abstractmethod
    def records(self, fields: Sequence[str] | None = None) -> Iterator[tuple[int, Value]]:
        """Each record with its number. If `fields` are given, a record may hold no more than they need."""

    def _select(self, fields: Sequence[str]) -> Selection:
        names: dict[str, None] = {}
        found, missing = False, 0
        for number, record in self.records(fields):
            if not isinstance(record, dict):
                yield number, [record] if len(fields) < 2 else []
                continue
            if not fields:
                raise no_field(self.name, fields, record)
            try:
                values, found = [pick(self.name, record, field) for field in fields], True
            except KeyError:
                values, missing = [], missing + 1
                if len(names) < 100:
                    names |= dict.fromkeys(record)
                if not found and missing > _MOST_WITHOUT_FIELD:
                    break
            yield number, values
        if missing and not found:
            raise no_field(self.name, fields, names)


class JsonTable(RecordTable):
    def __init__(self, source: Source, blocks: Iterator[str]) -> None:
        super().__init__(source)
        self.blocks = blocks

    def records(self, fields: Sequence[str] | None = None) -> Iterator[tuple[int, Value]]:
        return json_records.records(self.name, self.blocks, fields or [])


class ParquetTable(RecordTable):
    unit = "row"

    def __init__(self, source: Source, stream: IO[bytes]) -> None:
        super().__init__(source)
        self.stream = stream

    def records(self, fields: Sequence[str] | None = None) -> Iterator[tuple[int, Value]]:
        return parquet.records(self.source, self.stream, fields)


@contextmanager
def parquet_or_text(source: Source) -> Iterator[ParquetTable | Source]:
    """The source as Parquet if it is that, and otherwise a source from which to read all of its text."""
    if _suffix(source) not in _DELIMITED + _JSON:
        with source.open() as raw:
            stream = raw if hasattr(raw, "peek") else io.BufferedReader(raw)  # type: ignore[type-var]
            if stream.peek(len(parquet.MAGIC)).startswith(parquet.MAGIC):
                yield ParquetTable(source, stream)
                return
            if source.sole_chance:
                yield Source(source.name, lambda: nullcontext(stream), sole_chance=True)
                return
    yield source


def text_table(source: Source, blocks: Iterable[str]) -> Table:
    """The table that this text of the source holds."""
    blocks = _with_newlines(blocks)
    start = next(blocks, "")
    return (JsonTable if _is_json(source, start) else DelimitedTable)(source, chain([start], blocks))


def is_parquet_name(source: Source) -> bool:
    return _suffix(source) == ".parquet"


def is_table(source: Source, start: str) -> bool:
    """Whether the source has fields, going by its name and the start of its text."""
    return _suffix(source) in _DELIMITED or _is_json(source, start)


def _is_json(source: Source, start: str) -> bool:
    return _suffix(source) in _JSON or bool(_JSON_START.match(start))


def _suffix(source: Source) -> str:
    return uncompressed(Path(source.name.lower())).suffix


def _with_newlines(blocks: Iterable[str]) -> Iterator[str]:
    """The text with every line ended by a newline, whichever way the file ends them."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    return filter(None, map(newlines.decode, blocks))
