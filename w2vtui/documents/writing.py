"""Documents' vectors and ids, written a batch at a time, and all or nothing."""

import glob
import json
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from w2vtui.corpus.tables import parquet
from w2vtui.errors import InputError
from w2vtui.files.atomic import PARTIAL
from w2vtui.files.sets import atomic_set
from w2vtui.text import SURROGATE, visible

Batches = Iterable[tuple[list[str | None], np.ndarray]]
"""Ids, and a vector for each. There is at least one batch."""
_LINE_BREAK = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def writer_for(out: Path) -> tuple[Callable[[Batches, Path], None], list[Path]]:
    """What writes the format that the name asks for, and the files that it makes."""
    if out.suffix.lower() == ".npy":
        return _write_numpy, [out, _ids_file(out)]
    if out.suffix.lower() == ".parquet":
        return _write_parquet, [out]
    raise InputError(f"The name {visible(out)} does not say which format to write. End it with .npy or .parquet.")


def _ids_file(out: Path) -> Path:
    return out.with_suffix(".ids.txt")


def _write_numpy(batches: Batches, out: Path) -> None:
    """The header is written again after each batch. NumPy leaves room in it for any number of rows."""
    rows = 0
    with atomic_set(out) as staged, staged.open("wb") as array, _ids_file(staged).open("wb") as lines:
        for ids, vectors in batches:
            _refuse(ids, SURROGATE, "is not valid Unicode, so no file can hold it.")
            _refuse(ids, _LINE_BREAK, "has a line break, which a list of ids cannot hold. Write a .parquet file.")
            lines.write("".join(f"{name or ''}\n" for name in ids).encode())
            rows += len(vectors)
            array.seek(0)
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, vectors.shape[1])}
            np.lib.format.write_array_header_1_0(array, header)
            array.seek(0, 2)
            array.write(vectors.astype("<f4", copy=False).tobytes())


def _write_parquet(batches: Batches, out: Path) -> None:
    """DuckDB cannot add to a file, so each batch is first a file of its own."""
    one = "SELECT getvariable('ids')[row] AS id, list_value(*COLUMNS('^v')) AS vector FROM batch"
    with (
        parquet.writing(out) as (cursor, staged),
        tempfile.TemporaryDirectory(prefix=PARTIAL, dir=staged.parent) as folder,
    ):
        parts: list[str] = []
        for ids, vectors in batches:
            _refuse(ids, SURROGATE, "is not valid Unicode, so no file can hold it.")
            columns = {f"v{at}": column for at, column in enumerate(np.ascontiguousarray(vectors.T))}
            cursor.register("batch", {"row": np.arange(1, len(ids) + 1), **columns})
            cursor.execute("""SET VARIABLE ids = from_json(?, '["VARCHAR"]')""", [json.dumps(ids)])
            parts.append(f"{folder}/{len(parts)}")
            cursor.execute(f"COPY ({one}) TO ? (FORMAT parquet, COMPRESSION uncompressed)", parts[-1:])
        cursor.execute("SET VARIABLE parts = ?", [list(map(glob.escape, parts))])
        whole = "FROM read_parquet(getvariable('parts'), hive_partitioning = false)"
        cursor.execute(f"COPY ({whole}) TO ? (FORMAT parquet, USE_TMP_FILE false)", [str(staged)])


def _refuse(ids: list[str | None], pattern: re.Pattern[str], why: str) -> None:
    if pattern.search("".join(filter(None, ids))):
        raise InputError(f"The id '{visible(next(filter(pattern.search, filter(None, ids)))[:80])}' {why}")
