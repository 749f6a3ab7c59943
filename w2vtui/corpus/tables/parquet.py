"""Parquet files through DuckDB: the rows of one, and a cursor to write one with."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING

from w2vtui.corpus.sources import InputFile
from w2vtui.corpus.tables.json_records import DECODER
from w2vtui.corpus.tables.records import Value, matching, no_field
from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic
from w2vtui.files.scratch import scratch_copy
from w2vtui.text import visible

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAGIC = b"PAR1\x15"
"""The format's mark and the first byte of a Thrift struct, which no text has."""
_ROWS_AT_ONCE = 512
_TABLE = "read_parquet(?, binary_as_string = true)"


def records(file: InputFile, stream: IO[bytes], fields: Sequence[str] | None) -> Iterator[tuple[int, Value]]:
    """Each row with its number. It has the columns that the fields need, or all of them if `fields` is None."""
    import duckdb

    name = str(file)
    try:
        with _as_path(stream, name) as path, _database().cursor() as cursor:
            names = _column_names(cursor, path)
            wanted = names if fields is None else [_column_for(name, names, field) for field in fields]
            if not wanted or (fields and not all(wanted)):
                raise no_field(name, fields or [], names)
            types = [column[1] for column in cursor.execute(f"FROM {_TABLE} LIMIT 0", [path]).description]
            places = [names.index(column) for column in wanted]
            plain = [str(types[place]) == "VARCHAR" for place in places]
            # Columns are named by their places. Other types come as JSON, whose numbers are read as text.
            terms = [f"#{at + 1}" if text else f"to_json(#{at + 1})" for at, text in zip(places, plain, strict=True)]
            [(total,)] = cursor.execute(f"SELECT count(*) FROM {_TABLE}", [path]).fetchall()
            cursor.execute(f"SELECT {', '.join(terms)} FROM {_TABLE}", [path])
            rows = (row for batch in iter(lambda: cursor.fetchmany(_ROWS_AT_ONCE), []) for row in batch)
            for number, row in enumerate(rows, 1):
                file.position = (file.size or 0) * number // max(total, 1)
                cells = zip(wanted, plain, row, strict=True)
                yield number, {key: cell if text or not cell else DECODER.decode(cell) for key, text, cell in cells}
    except (duckdb.Error, UnicodeError) as error:
        cause = visible(str(error).partition("\n")[0][:200].replace(f" '{path}'", "").replace(f' "{path}"', ""))
        raise InputError(f"{name} cannot be read as Parquet, and may be cut off or damaged ({cause}).") from error


@contextmanager
def writing(out: Path) -> Iterator[tuple["DuckDBPyConnection", Path]]:
    """A cursor, and the path for it to write, which becomes `out` if all goes well."""
    import duckdb

    with atomic(out) as staged, _database().cursor() as cursor:
        try:
            yield cursor, staged
        except duckdb.IOException as error:
            raise InputError(f"Cannot write {visible(out)}: {visible(str(error).rpartition(': ')[2])}.") from error


@cache
def _database() -> "DuckDBPyConnection":
    """This process's one connection, which is in memory and loads no extensions. Take a cursor of it."""
    import duckdb

    # One path names many files in turn, so nothing may be cached. With no threads of its own, DuckDB survives a fork.
    off = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_file_cache")
    connection = duckdb.connect(config={"threads": 1, **dict.fromkeys(off, False)})
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    return connection


@contextmanager
def _as_path(stream: IO[bytes], name: str) -> Iterator[str]:
    """A path with nothing in it that DuckDB would take for a pattern. Parquet is read from its end, so a stream that
    is not a plain file is copied to one."""
    raw: object = stream
    while isinstance(raw, io.BufferedReader):
        raw = raw.raw
    if isinstance(raw, io.FileIO) and raw.seekable():
        yield f"/dev/fd/{raw.fileno()}"
        return
    with scratch_copy(stream, name) as copy:
        yield f"/dev/fd/{copy.fileno()}"


def _column_names(cursor: "DuckDBPyConnection", path: str) -> list[str]:
    """From the file's own schema, since DuckDB renames columns that differ only in case."""
    names, nested = [], 0
    for name, children in cursor.execute("SELECT name, num_children FROM parquet_schema(?)", [path]).fetchall()[1:]:
        if nested:
            nested -= 1
        else:
            names.append(name)
        nested += children or 0
    return names


def _column_for(name: str, names: list[str], field: str) -> str:
    """The column that holds the field, or "" if none does."""
    return next(iter(matching(name, names, field) or matching(name, names, field.partition(".")[0])), "")
