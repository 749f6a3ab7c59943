"""The sentences in one field of a table, or in a column of pandas or Arrow."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from w2vtui.corpus.tables.reader import DelimitedTable, RecordTable, select
from w2vtui.corpus.tables.records import listed, matching, no_field
from w2vtui.errors import InputError
from w2vtui.text import SURROGATE

LONGEST_TOKEN = 300
_BATCH = 1 << 16
_NOT_IDS = (bool, bytes, list, tuple, dict, np.ndarray)

Contents = Iterator[str | list]
"""Stretches of text that end in a newline, and sentences that are already lists of tokens."""


def from_table(table: DelimitedTable | RecordTable, field: str | None) -> Contents:
    """`a[]` is a list of texts rather than of tokens. Without a field, an error lists the table's."""
    field = field or ""
    path = field.removesuffix("[]")
    cells = ((number, row[0]) for number, row in select(table, [path] if path else []))
    return _from_cells(cells, field.endswith("[]"), f"{table.name}, {table.unit}")


def is_column(thing: object) -> bool:
    """Whether it is a column or a table of pandas or Arrow."""
    is_pandas = _is_instance(thing, "pandas", "Series", "DataFrame")
    return is_pandas or _is_instance(thing, "pyarrow", "Array", "ChunkedArray", "Table")


def _is_instance(thing: object, library: str, *classes: str) -> bool:
    """`isinstance` without importing the library: if it is not loaded, nothing is an instance of its classes."""
    module = sys.modules.get(library)
    return module is not None and isinstance(thing, tuple(vars(module)[name] for name in classes))


def from_column(column: Any, field: str | None, progress: Callable[[None], None]) -> Contents:
    """`column` is anything that passes `is_column`."""
    if _is_frame(column):
        raise InputError("read_corpus takes one column of a table, such as table['text'].")
    if field not in (None, "[]"):
        raise InputError("A column has no fields. Leave out `field`, or pass '[]' if its lists hold texts.")
    return _from_cells(enumerate(_values(column, progress)), field == "[]", "The column, position")


def frame_rows(frame: Any, fields: Sequence[str], progress: Callable[[None], None]) -> Iterator[tuple[str, Sequence]]:
    """Each row's place and its cells in these columns, with numbers and dates as their text."""
    if not _is_frame(frame):
        raise InputError("group_by needs a whole table, and this is one column.")
    names = {str(name): name for name in getattr(frame, "column_names", frame)}
    found = [matching("The table", names, field) for field in fields]
    if not all(found):
        raise no_field("The table", fields, names)
    for number, row in enumerate(zip(*(_values(frame[names[name]], progress) for [name] in found), strict=True)):
        cells = [None if _is_null(cell) else cell if isinstance(cell, _NOT_IDS) else str(cell) for cell in row]
        yield f"The table, position {number}", cells


def _is_frame(thing: object) -> bool:
    return _is_instance(thing, "pandas", "DataFrame") or _is_instance(thing, "pyarrow", "Table")


def _values(column: Any, progress: Callable[[None], None]) -> Iterator[object]:
    for at in range(0, len(column), 1024):
        progress(None)
        if _is_instance(column, "pandas", "Series"):
            yield from column.iloc[at : at + 1024].tolist()
        else:
            yield from column.slice(at, 1024).to_pylist()


def _from_cells(cells: Iterable[tuple[int, object]], texts: bool, place: str) -> Contents:
    """Texts are handed on in batches, since a row at a time is slow."""
    batch: list[str] = []
    size = 0
    for number, cell in cells:
        for item in (cell,) if isinstance(cell, str) else sentences_in(cell, texts, f"{place} {number}"):
            if isinstance(item, str):
                batch.append(item)
                size += len(item) + 1
            if batch and (size > _BATCH or not isinstance(item, str)):
                yield encodable("\n".join([*batch, ""]))
                batch, size = [], 0
            if not isinstance(item, str):
                yield item
    if batch:
        yield encodable("\n".join([*batch, ""]))


def sentences_in(value: object, texts: bool, place: str) -> Contents:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str) or type(value) is int:
        yield str(value)
    elif isinstance(value, list | tuple):
        if texts or any(isinstance(item, list | tuple | np.ndarray) for item in value[:1]):
            if not texts and any(isinstance(item, str) for item in value):
                raise InputError(f"{place}: this list holds both tokens and lists.")
            for item in value:
                yield from sentences_in(item, texts, place)
        elif tokens := _tokens(value, place):
            yield tokens
    elif isinstance(value, dict):
        raise InputError(f"{place}: the field has fields of its own ({listed(map(str, value))}). Use --field A.B.")
    elif not _is_null(value):
        raise InputError(f"{place}: expected text or a list of tokens, not {type(value).__name__}.")


def _tokens(items: list | tuple, place: str) -> list:
    if {str}.issuperset(map(type, items)) and all(items):
        tokens = words = list(items)
    else:
        plain = (item.item() if isinstance(item, np.generic) else item for item in items)
        tokens = [item for item in plain if not _is_null(item)]
        if odd := {type(token).__name__ for token in tokens} - {"str", "int"}:
            raise InputError(f"{place}: expected text or a list of tokens, not a list that holds a {min(odd)}.")
        tokens = [token for token in tokens if token != ""]
        words = [token for token in tokens if isinstance(token, str)]
    joined = "".join(words)
    if len(joined) > LONGEST_TOKEN and max(map(len, words)) > LONGEST_TOKEN:
        raise InputError(f"{place}: this list holds texts, not tokens. To split them, put [] after the field.")
    if encodable(joined) is not joined:
        return [encodable(token) if isinstance(token, str) else token for token in tokens]
    return tokens


def _is_null(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (isinstance(value, float) and value != value) or bool(pandas and value is pandas.NA)


def encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, as in an emoji that was cut off. No file of vectors can."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return SURROGATE.sub("\ufffd", text)
    return text
