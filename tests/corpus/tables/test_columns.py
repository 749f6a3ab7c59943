"""Parquet files, and columns of pandas and Arrow."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from w2vtui.corpus.reading import read_corpus
from w2vtui.errors import InputError

TEXTS = ["oak elm", None, "tin"]
LISTS = [["oak", None, "elm"], None, [], ["tin"]]
WORDS = [["oak", "elm"], ["tin"]]


def parquet(**columns):
    pq.write_table(pa.table(columns), data := io.BytesIO())
    return data.getvalue()


def read(data, field, name="t.parquet"):
    Path(name).write_bytes(data)
    return list(read_corpus(name, field=field, careful=True))


@pytest.mark.parametrize(
    ("column", "field"),
    [
        (TEXTS, "Text"),
        (pa.array(TEXTS).dictionary_encode(), "text"),
        (pa.array(TEXTS).cast(pa.binary()), "text"),
        (LISTS, "text"),
        ([WORDS], "text"),
        ([TEXTS], "text[]"),
        ([{"en": text, "n": 1} for text in TEXTS], "text.en"),
    ],
)
def test_parquet_columns(column, field):
    assert read(parquet(nested=[{"text": [1]}] * len(column), text=column), field) == WORDS


def test_numbers_in_parquet_are_exact():
    assert read(parquet(ids=[[2**63 - 1, 7]]), "ids") == [[str(2**63 - 1), "7"]]


def test_names_and_paths_are_only_names():
    name = """a"; SELECT 'b' --*"""
    Path("t1.parquet").write_bytes(parquet(**{name: ["other"]}))
    for path in ("t[1].parquet", "t*.parquet", "it's?", "text=x"):
        assert read(parquet(**{name: [path]}), name, path) == [[path]]
    assert read(parquet(Text=["upper"], text=["lower"]), "text") == [["lower"]]


def test_parquet_comes_through_a_pipe():
    out, into = os.pipe()
    os.write(into, parquet(text=TEXTS))
    os.close(into)
    assert list(read_corpus(f"/dev/fd/{out}", field="text")) == WORDS
    os.close(out)


def test_a_folder_of_like_files_gives_each_its_own_words():
    Path("parts").mkdir()
    for number in range(5):
        Path("parts", f"{number}.parquet").write_bytes(parquet(text=[f"w{number}"]))
        os.utime(f"parts/{number}.parquet", (0, 0))
    Path("parts/_SUCCESS").touch()
    assert read_corpus("parts", field="text").tokens == [f"w{number}" for number in range(5)]


@pytest.mark.parametrize(
    ("data", "field", "message"),
    [
        (parquet(id=[1], text=["a"]), None, "is a table.*its fields are: id, text"),
        (parquet(id=[1], text=["a"]), "body", "no field 'body'.*its fields are: id, text"),
        (parquet(text=[True]), "text", "row 1: expected text"),
        (parquet(text=["a"])[:-20], "text", "t.parquet cannot be read as Parquet"),
    ],
    ids=range(4),
)
def test_faulty_parquet_is_refused(data, field, message):
    with pytest.raises(InputError, match=message):
        read(data, field)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(TEXTS, index=[9, 4, 4]),
        pd.Series(TEXTS, dtype="string"),
        pd.Series(TEXTS, dtype="category"),
        pd.Series(["oak elm", np.nan, "tin"], dtype=object),
        pd.Series(LISTS),
        pd.Series([np.array(["oak", "elm"]), ("tin", pd.NA)]),
        pa.array(LISTS).to_pandas(),
        pa.array(TEXTS),
        pa.chunked_array([LISTS[:1], LISTS[1:]]),
    ],
)
def test_a_column_in_memory(column):
    assert list(read_corpus(column)) == WORDS


def test_a_column_is_split_on_request_and_keeps_whole_numbers():
    assert list(read_corpus(pd.Series([["Oak, elm", "tin"]] * 1500), tokens="words", field="[]")) == WORDS * 1500
    assert list(read_corpus(pd.Series([np.array([4, 0])]))) == [[4, 0]]


@pytest.mark.parametrize(
    ("column", "message"),
    [(pd.DataFrame({"text": TEXTS}), "one column"), (pd.Series(["a", b"b"]), "position 1: .* not bytes")],
)
def test_other_data_is_refused(column, message):
    with pytest.raises(InputError, match=message):
        read_corpus(column)


def test_libraries_are_loaded_only_for_their_own_data():
    Path("t.csv").write_text("text\noak\n")
    Path("t.parquet").write_bytes(parquet(text=TEXTS))
    script = """
import sys
from w2vtui.corpus.reading import read_corpus
for name in ("t.csv", "t.parquet"):
    read_corpus(name, field="text")
    print(sorted({"duckdb", "pandas", "pyarrow"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["[]", "['duckdb']"]
