"""embed: a row for each document of any corpus, with its id."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from w2vtui import Monitor, Word2Vec
from w2vtui.cli import app
from w2vtui.corpus.collocations import Collocations
from w2vtui.documents import embedder
from w2vtui.runs.phrases import write_phrases

WORDS = ["red", "fox", "café"]


@pytest.fixture(autouse=True)
def vectors(scratch_folder, monkeypatch):
    """Each word has an axis, so a plain mean shows which words were read. A batch is three documents."""
    wv = KeyedVectors(3)
    wv.add_vectors(WORDS, np.eye(3))
    wv.save("words.kv")
    monkeypatch.setattr(embedder, "BATCH_NUMBERS", 9)


def command(*words, code=0, source="words.kv", **options):
    plain = ["--weighting", "mean", "--no-normalize"]
    result = CliRunner().invoke(app, ["embed", source, *words, *plain], catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def embedded(*words, out="out.parquet", **options):
    command(*words, out, "--force", **options)
    if out.endswith(".npy"):
        return Path("out.ids.txt").read_text().split("\n")[:-1], np.load(out).tolist()
    table = pd.read_parquet(out)
    return [None if pd.isna(name) else name for name in table["id"]], np.stack(table["vector"]).tolist()


def mean(text):
    counts = np.array([(text or "").lower().split().count(word) for word in WORDS], np.float32)
    return (counts / max(1, counts.sum())).tolist()


def write_table(name, rows, columns):
    if name.endswith(".parquet"):
        pd.DataFrame(rows, columns=columns, dtype="string").to_parquet(name)
    elif name.endswith(".jsonl"):
        Path(name).write_text("".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows))
    else:
        with Path(name).open("w", newline="") as file:
            csv.writer(file).writerows([columns, *rows])


TEXTS = st.none() | st.lists(st.sampled_from([*WORDS, "RED", "text", "?!", "\n", "\r\n", '"', ","])).map(" ".join)
IDS = st.sampled_from(["007", "7", "1e3", "1.50", "9007199254740993", "NA", "=1+1", 'a,"b"', "é'", "x "])


@pytest.mark.parametrize(
    ("name", "out"), [("t.csv", "out.npy"), ("t.jsonl", "out.parquet"), ("t.parquet", "out.parquet")]
)
@settings(max_examples=10)
@given(st.lists(st.tuples(IDS, TEXTS), min_size=1, max_size=8))
def test_each_row_keeps_its_place_and_its_id(name, out, rows):
    write_table(name, rows, ["id", "text"])
    assert embedded(name, "--field", "text", out=out) == ([row[0] for row in rows], [mean(row[1]) for row in rows])


@pytest.mark.parametrize(
    ("name", "content", "flags", "ids", "texts"),
    [
        ("t.txt", "Red, fox!\r\n\r\n...\nfox\n\n", [], "12345", ["red fox", "", "", "fox", ""]),
        ("t.txt", "red\rfox", [], "12", ["red", "fox"]),
        ("t.txt", "\n\nred\nfox\n \n\n...\n\nfox\n", ["--paragraphs"], "123", ["red fox", "", "fox"]),
        ("t.csv", "text\nred\n\ntext\n\nfox\n", ["--field", "text"], "12345", ["red", "", "", "", "fox"]),
        ("t.csv", "text,n\nred,1\nid,2\n", ["--field", "text"], "12", ["red", ""]),
        ("t.jsonl", '{"t":"red"}\n{"t":"fox","id":"b"}', ["--field", "t"], [None, "b"], ["red", "fox"]),
        ("t.tsv", "key\ttext\na\nb\tfox\n\n", ["--field", "text", "--id-field", "key"], "ab", ["", "fox"]),
        (
            "t.jsonl",
            '{"id":1}\n{"t":["red"]}\n{"id":2.50,"t":[]}',
            ["--field", "t"],
            ["1", None, "2.50"],
            ["", "red", ""],
        ),
        ("t.jsonl", '{"id":"a\\nb","t":["Red fox","red"]}', ["--field", "t[]"], ["a\nb"], ["red fox red"]),
        ("t.jsonl", '{"t":[["red"],["fox"]]}\n{}\n{"t":"fox"}', ["--field", "t"], "123", ["red fox", "", "fox"]),
    ],
)
def test_what_is_a_document(name, content, flags, ids, texts):
    Path(name).write_bytes(content.encode())
    assert embedded(name, *flags) == (list(ids), list(map(mean, texts)))


def test_folders_and_standard_input():
    Path("in").mkdir()
    Path("in/a").write_text("red\nfox\n")
    Path("in/b").write_text("")
    assert embedded("in", "--whole-files") == (["in/a", "in/b"], [mean("red fox"), mean("")])
    assert embedded("in")[0] == ["in/a:1", "in/a:2"]
    assert embedded("-", "--field", "t", "--id-field", "n", input="n,t\n01,fox\n") == (["01"], [mean("fox")])
    assert "add --id-field" in command("-", "piped.npy", "--field", "t", input="id,t\n01,fox\n").stderr
    Path("a[1]=*").mkdir()
    assert embedded("in/a", out="a[1]=*/out.parquet")[0] == ["1", "2"]
    assert [path.name for path in Path("a[1]=*").iterdir()] == ["out.parquet"]


def test_a_long_document_is_one_exact_row_and_empty_ones_are_counted():
    Path("t.txt").write_text("unknown\n" + "red " * 600_000 + "fox " * 200_000 + "\n\nfox")
    result = command("t.txt", "out.npy")
    assert np.load("out.npy").tolist() == [[0, 0, 0], [0.75, 0.25, 0], [0, 0, 0], [0, 1, 0]]
    assert "2 of 4 documents had no known word" in result.stderr
    assert result.stdout == "out.npy\nout.ids.txt\n"


def test_text_is_split_as_the_run_did():
    sentences = [["New_York", "New", "York", "york"]] * 9
    wv = Word2Vec(sentences, vector_size=8, sample=0, callbacks=[Monitor("run", quiet=True)]).wv
    write_phrases(Path("run"), Collocations(["New_York"], []))
    write_table("t.csv", [["New York"], [""], ["New"], ["York"], ["New\nYork"]], ["text"])
    expected = [wv["New_York"], np.zeros(8), wv["New"], wv["York"], (wv["New"] + wv["York"]) / 2]
    np.testing.assert_allclose(embedded("t.csv", "--field", "text", source="run")[1], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        ('{"t":"red"}', ["out.npy"], "Choose the text with --field"),
        ('{"t":"red"}', ["out.npy", "--field", "t", "--id-field", "key"], "has no field"),
        ('{"t":"red"}', ["out.csv", "--field", "t"], ".npy or .parquet"),
        ('{"t":"red","id":[1]}', ["out.npy", "--field", "t"], "line 1: an id must be"),
        ('{"t":"red","id":"a\\nb"}', ["out.npy", "--field", "t"], "line break"),
        ('{"t":"red","id":"\\ud800"}', ["out.parquet", "--field", "t"], "not valid Unicode"),
        ('{"t":"red"}\n' * 7 + '{"t":true}', ["out.parquet", "--field", "t"], "line 8: expected text"),
        ("", ["out.npy", "--field", "t"], "no document"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_left(content, words, message):
    Path("t.jsonl").write_text(content)
    assert message in command("t.jsonl", *words, code=1).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["t.jsonl", "words.kv"]


def test_no_input_is_replaced_and_other_files_only_by_force():
    write_table("t.parquet", [["red"]], ["t"])
    Path("t.ids.txt").write_text("red")
    assert "is an input" in command("t.parquet", "t.parquet", "--field", "t", "--force", code=1).stderr
    assert "is an input" in command("t.ids.txt", "t.npy", "--force", code=1).stderr
    assert "t.ids.txt exists" in command("t.parquet", "t.npy", "--field", "t", code=1).stderr
