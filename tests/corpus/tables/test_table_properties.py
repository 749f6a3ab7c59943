"""Random tables are read back, and damaged ones give a result or a one-line error."""

import csv
import json
import random
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from w2vtui.analysis.scoring.judgements import read_analogies, read_pairs
from w2vtui.corpus.reading import read_corpus
from w2vtui.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")

CELLS = st.text(" ,;|\t\"'\\\n\r{[01aé🌳", max_size=10).map(lambda text: text.replace("\r", "\r\n"))
ROWS = st.lists(st.fixed_dictionaries({"the\nid": CELLS, "text": CELLS, "more, too": CELLS}), min_size=1, max_size=5)
WORDS = st.text("abé'-ß", min_size=1, max_size=5)


def check(name, rows):
    lines = [line for row in rows for line in row["text"].splitlines()]
    assert list(read_corpus(name, field="text", careful=True)) == [line.split() for line in lines if line.split()]


def looks_like_stray_quotes(row):
    lines = "\t".join(row.values()).splitlines()
    return len(lines) > 1 and all(line.count("\t") == 2 for line in lines if line)


@given(ROWS, st.sampled_from(",;|\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_csv_writes_is_read_back(rows, delimiter, quoting):
    assume(delimiter != "\t" or not any(map(looks_like_stray_quotes, rows)))
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter, quoting=quoting)
        writer.writeheader()
        writer.writerows(rows)
    check("t.csv", rows)


@given(ROWS, st.booleans(), st.sampled_from([None, 0, 2]), st.booleans(), st.floats())
def test_what_json_writes_is_read_back(rows, as_array, indent, ensure_ascii, number):
    records = [row | {"number": number} for row in rows]
    dumps = [
        json.dumps(value, indent=indent, ensure_ascii=ensure_ascii) for value in ([records] if as_array else records)
    ]
    Path("t.json").write_text("\n".join(dumps), encoding="utf-8")
    check("t.json", rows)


WRITERS = {
    "t.csv": lambda frame, name: frame.to_csv(name, lineterminator="\r\n"),
    "t.csv.gz": lambda frame, name: frame.to_csv(name, index=False, sep=";", lineterminator="\r\n"),
    "t.jsonl": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "t.parquet": pd.DataFrame.to_parquet,
    **{
        f"{orient}.json": lambda frame, name: frame.to_json(name, orient=Path(name).stem)
        for orient in ("columns", "index", "records", "split", "table")
    },
}


@pytest.mark.parametrize("name", WRITERS)
@given(ROWS, st.booleans())
def test_what_pandas_writes_is_read_back(name, rows, labelled):
    WRITERS[name](pd.DataFrame(rows, [f"r{at}" for at in range(len(rows))] if labelled else None), name)
    check(name, rows)


@given(
    st.lists(st.tuples(WORDS, WORDS, st.floats(-10, 10), st.integers(0, 9)), min_size=1, max_size=5),
    st.permutations(["word1", "word2", "score", "1"]),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_pairs_are_read_back_in_any_order_of_columns(rows, order, delimiter, index):
    frame = pd.DataFrame(rows, columns=["word1", "word2", "score", "1"])
    frame[order].to_csv("t.csv", sep=delimiter, index=index)
    pairs = read_pairs(Path("t.csv"))
    assert list(map(sorted, pairs.items)) == [sorted(row[:2]) for row in rows]
    assert pairs.similarities == [row[2] for row in rows]


SEEDS = {
    "t.csv": b'Title\n,word1,"te\nxt",text,score\n0,a,"b,c",d,1.5\n1,e,f,g,2\n',
    "t.tsv": b'# word1\tword2\tscore\ntext\tb\t3\n"a\tb\t1\nc\td"\t2\t4\n',
    "t.txt": b": one\nword1 word2 word3 target text\na b c d e\n",
    "t.json": b'[{"text": ["a", 1], "a": "x", "b": "y", "sim": NaN},\n{"text": [["b\\ud800"]], "sim": 2}]',
    "u.json": b'{"text": {"0": "a", "1": "b"}, "word2": {"0": "c", "1": "d"}, "score": {"0": 1, "1": 2}}',
    "v.json": b'{"columns": ["text", "b", "score"], "data": [["a", "b", 1]], "schema": {}}',
    "t.parquet": pd.DataFrame({"text": ["a"], "b": [["c"]], "score": [1.5]}).to_parquet(compression=None),
}
READERS = [lambda path: read_corpus(path, field="text", careful=True), read_pairs, read_analogies]


def fuzz(name, seed):
    rng, data = random.Random(seed), bytearray(SEEDS[name])
    for _ in range(rng.randint(1, 5)):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        piece = rng.choice([b"", data[other : other + 12], bytes([rng.choice(b'",\t\n\r :#[]{}\\01\0\x1b\xff')])])
        data[at : at + rng.choice([0, 1, 1, 8, len(piece)])] = piece
    Path(name).write_bytes(data)
    for reader in READERS:
        try:
            reader(Path(name))
        except InputError as error:
            assert str(error).isprintable() and name in str(error), bytes(data)


@pytest.mark.parametrize("name", SEEDS)
def test_damage_gives_a_result_or_a_one_line_error(name):
    for seed in range(100):
        fuzz(name, seed)
