"""`similar` for every word, for several seeds, and for phrases."""

import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
from gensim.models import FastText, KeyedVectors
from typer.testing import CliRunner

from w2vtui.cli import app

ODD = ["=1+1", "'=1+1", "+a", "-a", "@a", " =a", "\ta", "a;=1", 'say "hi"', "a\nb", "a\0b", "", "007", "NULL", "é"]


def similar(*words, code=0):
    result = CliRunner().invoke(app, ["similar", *words], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def save(name, keys, vectors=None):
    vectors = np.random.default_rng(1).standard_normal((len(keys), 8)) if vectors is None else np.array(vectors)
    wv = KeyedVectors(vectors.shape[1])
    wv.add_vectors(keys, vectors)
    wv.save(name)
    return wv


def test_csv_keeps_words_as_text():
    save("v.kv", ODD)
    similar("v.kv", "--all", "--top", "2", "--out", "n.csv")
    similar("v.kv", "--all", "--top", "2", "--out", "n.csv.gz")
    data = Path("n.csv").read_bytes()
    assert data == gzip.decompress(Path("n.csv.gz").read_bytes()) == similar("v.kv", "--all", "--top", "2").stdout_bytes
    with Path("n.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["word"] for row in rows[::2]] == [f"'{word}" for word in ODD[:7]] + ODD[7:]
    assert {row["neighbour"] for row in rows} <= {row["word"] for row in rows}
    assert b'\n"a;=1",1,' in data


@pytest.mark.parametrize("keys", [ODD, [5, -3, 2**60, np.int64(7)]])
def test_parquet_keeps_keys_exactly(keys):
    wv = save("v.kv", keys)
    similar("v.kv", "--all", "--top", "3", "--out", "it's [1].parquet")
    rows = pyarrow.parquet.read_table("it's [1].parquet").to_pylist()
    near = ((key, wv.similar_by_vector(wv.vectors[row], 4)[1:]) for row, key in enumerate(keys))
    assert rows == [
        {"word": key, "rank": rank, "neighbour": other, "similarity": pytest.approx(cosine, abs=1e-5)}
        for key, found in near
        for rank, (other, cosine) in enumerate(found, 1)
    ]


def test_parquet_needs_neither_pandas_nor_pyarrow():
    Path("v.txt").write_text("3 2\na 1 0\nb 1 1\ndead 0 0\n")
    program = "import sys; sys.modules.update(pandas=None, pyarrow=None); from w2vtui.cli import main; main()"
    subprocess.run([sys.executable, "-c", program, "similar", "v.txt", "--all", "--out", "n.parquet"], check=True)
    assert pyarrow.parquet.read_table("n.parquet")["neighbour"].to_pylist() == ["b", "a"]


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("v.csv", 2, "Give a word, or --all"),
        ("v.csv a --all", 2, "no query"),
        ("v.csv a --out n.csv", 2, "goes with --all"),
        ("v.csv --all --out n.xlsx", 1, "must end in .csv or .parquet"),
        ("v.csv --all --out old.csv", 1, "--force"),
        ("v.csv --all --out ./v.csv --force", 1, "is an input"),
        ("mixed.kv --all --out n.parquet", 1, "both '1' as text"),
        ("broken.kv --all --out n.parquet", 1, "not valid Unicode"),
        ("v.csv a --also v.csv", 1, "given twice"),
        ("v.csv a --also old.csv", 1, "the same vectors"),
        ("v.csv a --also mixed.kv", 1, "mixed.kv: 'a' is not in the vocabulary"),
    ],
)
def test_mistakes_are_named_and_write_nothing(line, code, message):
    for name in ("v.csv", "old.csv"):
        Path(name).write_text("2 2\na 1 0\nb 1 1\n")
    save("mixed.kv", [1, "1"])
    save("broken.kv", ["a", "\ud800"])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in similar(*line.split(), code=code).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_seeds_show_which_neighbours_hold():
    for name, order in {"1.kv": "q near edge luck x y z", "2.kv": "q lone near edge x y z luck"}.items():
        angles = np.arange(len(order.split())) / 10
        save(name, order.split(), np.c_[np.cos(angles), np.sin(angles)])
    found = json.loads(similar("1.kv", "q", "--also", "2.kv", "--top", "3", "--json").stdout)
    assert [(each["word"], each["verdict"], each["ranks"]) for each in found] == [
        ("near", "stable", [1, 2]),
        ("edge", "stable", [2, 3]),
        ("lone", "untested", [None, 1]),
        ("luck", "chance", [3, 7]),
    ]
    assert found[0]["similarity"] == pytest.approx(np.cos([0.1, 0.2]).mean())
    assert "2 of 4 are stable" in similar("1.kv", "q", "--also", "2.kv", "--top", "3").stdout


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["new york"], "new_york"),
        (["new", "york", "city"], "new_york_city"),
        (["new york - america + france"], "new_york - america + france"),
        (["france - new york + america"], "france - new_york + america"),
        (["france -new york"], "france - new_york"),
        (["york +new"], "york + new"),
    ],
)
def test_a_query_finds_phrases(typed, meant):
    save("v.kv", ["new", "york", "city", "new_york", "new_york_city", "america", "france", "paris"])
    assert similar("v.kv", *typed).stdout == similar("v.kv", meant).stdout != similar("v.kv", "new + city").stdout
    assert "new_york " in similar("v.kv", "new + york").stdout


def test_a_minus_needs_no_quotes_but_a_mistyped_flag_is_an_error():
    save("v.kv", ["sign", "king", "man", "woman", "hat", "top", "queen"])
    expected = similar("v.kv", "king - man + woman - hat", "--top", "2").stdout
    for query in ["king", "-man", "+woman", "-hat"], ["king -man +woman -hat"], ["-man + king + woman - hat"]:
        assert similar("v.kv", *query, "--top", "2").stdout == similar("--top", "2", "v.kv", *query).stdout == expected
    assert "write --top" in similar("v.kv", "king", "-top", "2", code=2).stderr
    for flag in "--tpo", "-n":
        assert "No such option" in similar("v.kv", "king", flag, code=2).stderr
    assert "write king + queen" in similar("v.kv", "king", "queen", code=1).stderr
    assert "Near spellings: king, sign" in similar("v.kv", "kign", code=1).stderr


def test_fasttext_says_how_much_of_an_unseen_word_was_trained():
    FastText([["oak", "elm"]] * 5, vector_size=8, min_n=3, max_n=3, bucket=2, workers=1).save("f.model")
    assert "Training saw 2 of its 4" in similar("f.model", "oaks").stderr
    assert "none of its n-grams was ever trained" in similar("f.model", "zqxj", code=1).stderr
