"""One reader for CSV, TSV, JSON Lines, JSON and Parquet. It streams the rows, and gives numbers as their text."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from w2vtui.corpus.sources import InputFile
from w2vtui.corpus.tables import delimited, json_records, parquet
from w2vtui.corpus.tables.records import Value, no_field, pick, quoted
from w2vtui.errors import notify
from w2vtui.files.decoding import universal_newlines

_DELIMITED = (".csv", ".tsv")
_JSON = (".jsonl", ".ndjson", ".json")
_JSON_START = re.compile(r'\s*(?:\{"|(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*+"\s*:)')
_MOST_WITHOUT_FIELD = 10_000
"""If so many records at the start lack a field, the table is taken not to have it."""

Selection = Iterator[tuple[int, list[Value]]]
"""Each row's number and its values of some fields. If the row lacks one the list is empty, or with
`partial` has None for it."""


@dataclass(frozen=True)
class DelimitedTable:
    """CSV or TSV, which can be read once."""

    name: str
    lines: Iterator[str]
    delimiters: str
    """Those that it may have, the likeliest first."""
    unit = "line"

    def rows(self, fields: Sequence[str], partial: bool = False) -> Selection:
        return delimited.select(self.name, self.lines, fields, self.delimiters, partial)


@dataclass(frozen=True)
class RecordTable:
    """JSON or Parquet, which can be read once. Its records carry their own names, and may be nested."""

    name: str
    records: Callable[[Sequence[str] | None], Iterator[tuple[int, Value]]]
    """Gives each record with its number. If it is given fields, a record may hold no more than they need."""
    unit: str
    """What those numbers count."""

    def rows(self, fields: Sequence[str], partial: bool = False) -> Selection:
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
                values, missing = [_value(self.name, record, field) for field in fields if partial], missing + 1
                if len(names) < 100:
                    names |= dict.fromkeys(record)
                if not found and missing > _MOST_WITHOUT_FIELD:
                    break
            yield number, values
        if missing and not found:
            raise no_field(self.name, fields, names)


def select(table: DelimitedTable | RecordTable, fields: Sequence[str]) -> Selection:
    """Each row's number, and its values of these fields. Rows that lack one are left out, with a notice.

    With no fields, a record that has no names is its own one value, and any other is an error that lists them.
    """
    missing = first = 0
    for number, values in table.rows(fields):
        if values:
            yield number, values
        else:
            missing, first = missing + 1, first or number
    if missing:
        where = f"first on {table.unit} {first}"
        notify(f"{table.name}: {quoted(fields)} is missing from {missing:,} of the records, {where}.")


def parquet_table(file: InputFile, stream: io.BufferedReader) -> RecordTable | None:
    """The open file as a table, if it is Parquet. Otherwise its stream is left unread."""
    if file.suffix in _DELIMITED + _JSON or not stream.peek(len(parquet.MAGIC)).startswith(parquet.MAGIC):
        return None
    return RecordTable(str(file), partial(parquet.records, file, stream), "row")


def text_table(file: InputFile, blocks: Iterable[str]) -> DelimitedTable | RecordTable:
    """The table that the file's text holds."""
    name, blocks = str(file), universal_newlines(blocks)
    start = next(blocks, "")
    text = chain([start], blocks)
    if _is_json(file, start):
        return RecordTable(name, lambda fields: json_records.records(name, text, fields or []), "line")
    return DelimitedTable(name, delimited.split_lines(name, text), "\t,;|" if file.suffix == ".tsv" else ",\t;|")


def is_table(file: InputFile, start: str) -> bool:
    """Whether the file has fields, going by its name and the start of its text."""
    return file.suffix in _DELIMITED or _is_json(file, start)


def _value(name: str, record: Value, field: str) -> Value:
    try:
        return pick(name, record, field)
    except KeyError:
        return None


def _is_json(file: InputFile, start: str) -> bool:
    return file.suffix in _JSON or bool(_JSON_START.match(start))
