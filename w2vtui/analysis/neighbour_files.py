"""Every word's neighbours as a table, with a row for each pair: word, rank, neighbour and similarity."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path

import numpy as np

from w2vtui.corpus.tables import parquet
from w2vtui.errors import InputError
from w2vtui.files.archives import COMPRESSED, compressing
from w2vtui.files.atomic import atomic
from w2vtui.text import SURROGATE, visible
from w2vtui.vectors.embedding import Embedding

PAIRS_AT_ONCE = 1 << 16
_FORMULA = re.compile(r"'*(\s*[-=+@]|[\t\r\n])")
"""What a spreadsheet would work out. Words with apostrophes before that are marked too, so that no two become one."""

Writer = Callable[[np.ndarray, np.ndarray], None]


def table_format(out: Path) -> str:
    """`.csv` or `.parquet`, by the name."""
    ending = out.suffix.lower()
    if ending == ".parquet":
        return ending
    if (Path(out.stem).suffix.lower() if ending in COMPRESSED else ending) != ".csv":
        raise InputError(f"{visible(out)} must end in .csv or .parquet. A .csv may add {', '.join(COMPRESSED)}.")
    return ".csv"


def table_writer(embedding: Embedding, out: Path) -> Writer:
    """What writes the rows and cosines of these words. Keys that the file cannot hold are refused before any search."""
    if table_format(out) == ".csv":
        return partial(_write_csv, embedding.words, out)
    keys = embedding.keys
    if keys is not None and all(isinstance(key, Integral) and -(2**63) <= int(key) < 2**63 for key in keys):
        return partial(_write_parquet, f"[{','.join(str(int(key)) for key in keys)}]", "BIGINT", out)  # type: ignore[call-overload]
    if len(embedding.index) < len(embedding.words):
        twice = next(word for row, word in enumerate(embedding.words) if embedding.index[word] != row)
        raise InputError(f"Two keys are both '{visible(twice)}' as text, and a Parquet column has one type.")
    if broken := next(filter(SURROGATE.search, embedding.words), None):
        raise InputError(f"Parquet cannot hold the key '{visible(broken)}', which is not valid Unicode. Use CSV.")
    return partial(_write_parquet, json.dumps(list(embedding.words)), "VARCHAR", out)


def csv_text(words: Sequence[str], rows: np.ndarray, cosines: np.ndarray) -> Iterator[str]:
    """The CSV, in parts. Every word is quoted, and one that a spreadsheet would take for a formula gets a `'` first."""
    marked = (f"'{word}" if _FORMULA.match(word) else word for word in words)
    cells = ['"' + word.replace('"', '""') + '"' for word in marked]
    yield "word,rank,neighbour,similarity\n"
    for start in range(0, len(rows), step := 1 + PAIRS_AT_ONCE // max(1, rows.shape[1])):
        pairs = _pairs(rows[start : start + step], cosines[start : start + step])
        lines = zip(*(column.tolist() for column in pairs.values()), strict=True)
        yield "".join(f"{cells[start + word]},{rank},{cells[row]},{cosine:.6f}\n" for word, rank, row, cosine in lines)


def _pairs(rows: np.ndarray, cosines: np.ndarray) -> dict[str, np.ndarray]:
    found, (words, ranks) = rows >= 0, np.broadcast_arrays(*np.indices(rows.shape, np.int32, sparse=True))
    return {"word": words[found], "rank": ranks[found] + 1, "neighbour": rows[found], "similarity": cosines[found]}


def _write_csv(words: Sequence[str], out: Path, rows: np.ndarray, cosines: np.ndarray) -> None:
    with atomic(out) as staged, compressing(staged, out.suffix) as stream:
        for text in csv_text(words, rows, cosines):
            stream.write(text.encode(errors="backslashreplace"))


def _write_parquet(keys: str, kind: str, out: Path, rows: np.ndarray, cosines: np.ndarray) -> None:
    """`keys` is a JSON list of values of this kind."""
    query = """COPY (
        SELECT getvariable('keys')[word + 1] AS word, rank, getvariable('keys')[neighbour + 1] AS neighbour, similarity
        FROM pairs
    ) TO ? (FORMAT parquet, USE_TMP_FILE false)"""
    with parquet.writing(out) as (cursor, staged):
        cursor.execute(f"""SET VARIABLE keys = from_json(?, '["{kind}"]')""", [keys])
        cursor.register("pairs", _pairs(rows, cosines))
        cursor.execute(query, [str(staged)])
