"""Scores equal gensim's on lower-case vectors, whatever form the file of judgements has."""

import unicodedata
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.test.utils import datapath

from w2vtui.analysis.scoring import judgements
from w2vtui.analysis.scoring.judgements import STANDARD, read_analogies, read_pairs, standard
from w2vtui.analysis.scoring.scores import scores, standard_scores
from w2vtui.errors import InputError, Notice
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.to_gensim import keyed_vectors


@pytest.fixture(scope="module")
def embedding():
    """Two words in three of the standard sets, and about half of the analogies right."""
    random = np.random.default_rng(0)
    words = sorted({word.lower() for name in STANDARD for item in standard(name).items for word in item})
    vectors = {word: random.standard_normal(24) for word in words}
    offsets = {section: random.standard_normal(24) for section in standard("analogies").sections}
    for (a, b, *_), section in zip(standard("analogies").items, standard("analogies").sections, strict=True):
        vectors[b.lower()] = vectors[a.lower()] + offsets[section] + 1.0 * random.standard_normal(24)
    kept = random.permutation(list(vectors))[: 2 * len(vectors) // 3].tolist()
    return Embedding(kept, np.array([vectors[word] for word in kept], np.float32))


@pytest.mark.parametrize("restrict_vocab", [300_000, 1000])
def test_scores_equal_gensims(embedding, restrict_vocab, monkeypatch):
    monkeypatch.setattr("w2vtui.analysis.scoring.scores.WORDS_AT_ONCE", 40)
    *pairs, analogies = standard_scores(embedding, restrict_vocab)
    wv = keyed_vectors(embedding)
    for ours in pairs:
        pearson, spearman, unknown = wv.evaluate_word_pairs(
            datapath(STANDARD[ours.name]), restrict_vocab=restrict_vocab
        )
        assert (ours.value, ours.pearson) == pytest.approx((spearman[0], pearson[0]), abs=1e-5)
        assert 100 - 100 * ours.coverage == pytest.approx(unknown)
    accuracy, sections = wv.evaluate_word_analogies(datapath(STANDARD["analogies"]), restrict_vocab)
    assert 0.1 < analogies.value == accuracy < 0.9
    assert [(ours.covered, round((ours.value or 0) * ours.covered)) for ours in (*analogies.sections, analogies)] == [
        (len(theirs["correct"] + theirs["incorrect"]), len(theirs["correct"])) for theirs in sections
    ]


def test_nothing_covered_gives_no_value():
    found = standard_scores(Embedding(["sku1", "sku2"], np.eye(2, dtype=np.float32)))
    assert [(score.value, score.covered, score.total) for score in found] == [
        (None, 0, total) for total in (353, 999, 19544)
    ]


def test_a_word_with_no_direction_counts_as_unknown(embedding):
    vectors = embedding.vectors.copy()
    vectors[:50], vectors[50:100, 0] = 0, np.nan
    rest = Embedding(embedding.words[100:], vectors[100:])
    assert standard_scores(replace(embedding, vectors=vectors)) == standard_scores(rest)


PAIRS = "café\tthé\t8.5\ncafé\tclou\t1.25\nthé\tvis\t2\nclou\tvis\t9\n"
ANALOGIES = ": drinks\ncafé thé clou vis\nclou vis café thé\n"
OTHER_WAYS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "comments": lambda text: "# made up\n" + text,
    "semicolons": lambda text: text.replace("\t", ";").replace(" ", ";").replace(".", ","),
    "commas": lambda text: text.replace("\t", ",").replace(" ", ","),
    "spaces": lambda text: text.replace("\t", "  "),
    "tabs": lambda text: text.replace(" ", "\t"),
    "empty cells": lambda text: text.replace("\t", ",").replace(" ", ",").replace("\n", ",,\n,,,\n"),
    "quotes": lambda text: text.replace("\t", ",").replace(" ", ",").replace("clou", '"clou"'),
    "padded quotes": lambda text: text.replace("\t", " , ").replace("clou", '"clou"'),
}


def read(reader, text):
    Path("judgements").write_bytes(text if isinstance(text, bytes) else text.encode())
    return reader(Path("judgements"))


@pytest.mark.parametrize("way", OTHER_WAYS)
@pytest.mark.parametrize(("reader", "text"), [(read_pairs, PAIRS), (read_analogies, ANALOGIES)])
def test_a_file_saved_another_way_reads_the_same(reader, text, way):
    assert read(reader, OTHER_WAYS[way](text)) == read(reader, text)


def test_pairs_may_have_a_title_a_header_and_other_columns():
    clean = read(read_pairs, PAIRS)
    assert clean.similarities == [8.5, 1.25, 2, 9]
    assert read(read_pairs, "My pairs\nWord 1\tWord 2\tMean\n" + PAIRS) == clean
    with pytest.warns(Notice, match="begin at line 2"):
        assert read(read_pairs, "un\tautre\tnote\n" + PAIRS) == clean
    rows = [line.split("\t") for line in PAIRS.splitlines()]
    assert read(read_pairs, "".join(f"{s};{a};{b}\n" for a, b, s in rows)) == clean
    with pytest.warns(Notice, match="columns 2 and 3, the score from 5"):
        assert read(read_pairs, "".join(f"{n},{a},{b},N,{s},0.1\n" for n, (a, b, s) in enumerate(rows))) == clean


def test_decomposed_keys_match_composed_words():
    words = [unicodedata.normalize("NFD", word) for word in ("café", "Thé", "clou", "vis")]
    vectors = np.array([[1, 0], [1, 0.3], [0, 1], [0.1, 1]], np.float32)
    (score,) = scores(Embedding(words, vectors), [read(read_pairs, PAIRS)])
    assert (score.value, score.coverage) == (pytest.approx(1), 1)


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_pairs, PAIRS.replace("1.25", "n/a"), "line 2 is not two words and a number"),
        (read_pairs, "word1\tword2\tscore\n" + PAIRS.replace("8.5", "n/a"), "line 2 is not two words and a number"),
        (read_pairs, PAIRS.replace("\t2\n", "\n"), "line 3"),
        (read_pairs, PAIRS.encode("latin-1"), "line 1: this is not utf-8 text. Save the file as UTF-8"),
        (read_pairs, ANALOGIES, "no row of two words and a number"),
        (read_analogies, ANALOGIES + "a b c\n", "line 4 has 3 words"),
        (read_pairs, "word1,word2,Ann,Bo\na,b,1,2\n", "which column holds the score.*word1, word2, Ann, Bo"),
        (read_pairs, "Word 1,Word 2,1,2\na,b,1,2\n", "which column holds the score"),
        (read_pairs, "x,y,z,score\na,b,c,2\n", "which columns hold the words.*x, y, z, score"),
        (read_pairs, "word1,word2,n,score\na,b,1,7%\n", "line 2 is not two words and a number"),
        (read_pairs, "a,b,7\na,c,7,5\n", "line 2 may have a decimal comma"),
        (read_pairs, "word1,word2,score\na,b,7,5\n", "line 2 may have a decimal comma"),
        (read_analogies, "kind,p,q,r,s\nx,e,f,g,h\n", "line 1 has 5 words.*word1 to word4"),
        (read_analogies, "type,word2,word3,target\nx,f,g,h\n", "must be named word1 to word4.*type, word2"),
        (read_analogies, "", "no row of four words"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place(reader, text, message):
    with pytest.raises(InputError, match=message):
        read(reader, text)


@pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Word 1,Word 2,Human (mean),1,2", "{a},{b},{s},{n},3"),
        ("Word1,Word2,1,2,Average Score", "{a},{b},{n},3,{s}"),
        ("Mot 1;Mot 2;Mean;1;2", "{a};{b};{s};{n};3"),
        ("Word 1 Word 2 Mean 1 2", "{a} {b} {s} {n} 3"),
        ("Similarity ratings, 2nd round\n,word1,word2,similarity\n,,,", "{n},{a},{b},{s}"),
        ("score|pos|word1|word2|id", "{s}|N|{a}|{b}|{n}"),
        ("#,POS,left,right,sd,Gold", "{n},N,{a},{b},0.5,{s}"),
        ("word1\tword2\tPOS\tSD(SimLex)\tSimLex999\tSimAssoc333", "{a}\t{b}\tN\t1\t{s}\t0"),
        ("word1,word2,mean frequency,rating1,rating2,mean", "{a},{b},9,{n},3,{s}"),
        ("#WORD1:WORD2:GOLDSTANDARD:POS1:POS2", "{a}:{b}:{s}:n:n"),
        ("# word1 word2 sd score", "{a} {b} 0.5 {s}"),
        ('"word1" "word2" "score"', '"{n}" "{a}" "{b}" {s}'),
        ('"Word\n1","Word\n2",sd,"Mean\nscore"', "{a},{b},0.5,{s}"),
        ("Similarity of some words", "{n} {a} {b} {s}"),
        (",0,1,2", "{n},{a},{b},{s}"),
        ("", "{a}\t{b}\t{s}{raters}"),
        ("word1\tword2\tmean\traters", "{a}\t{b}\t{s}{raters}"),
        ("", '{{"score": {s}, "word1": "{a}", "word2": "{b}"}}'),
    ],
)
def test_pairs_in_the_layouts_of_published_sets(header, row):
    pairs = [line.split("\t") for line in PAIRS.splitlines()]
    rows = [row.format(a=a, b=b, s=s, n=n, raters="\t4" * n) for n, (a, b, s) in enumerate(pairs)]
    assert read(read_pairs, "\n".join([header, *rows])) == read(read_pairs, PAIRS)


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("word,similarity,4\nterm,score,5\n", [("word", "similarity"), ("term", "score")]),
        ("score,item1,item2\n4,10,11\n5,10,007\n", [("10", "11"), ("10", "007")]),
        ("item1,item2,4\nitem1,item3,5\n", [("item1", "item2"), ("item1", "item3")]),
        ("4,6,cup\n5,tea,7\n", [("6", "cup"), ("tea", "7")]),
        ('",quote,4\nmark,",5\n', [('"', "quote"), ("mark", '"')]),
        ('{"a": "#x", "b": "y", "sim": 4}\n{"b": "z", "sim": 5, "a": "x"}', [("#x", "y"), ("x", "z")]),
    ],
)
def test_words_that_look_like_something_else(text, items):
    with warnings.catch_warnings(action="error"):
        pairs = read(read_pairs, text)
    assert (pairs.items, pairs.similarities) == (items, [4, 5])


@pytest.mark.parametrize(
    "text",
    [
        ",type,word1,word2,word3,target\n0,drinks,café,thé,clou,vis\n,,,,,\n1,drinks,clou,vis,café,thé\n",
        "My set\nd\tc\tb\ta\tSection\nvis\tclou\tthé\tcafé\tdrinks\nthé\tcafé\tvis\tclou\tdrinks\n",
        "word1 word2 word3 word4\n" + ANALOGIES,
    ],
)
def test_analogies_are_found_by_the_names_of_their_columns(text):
    assert read(read_analogies, text) == read(read_analogies, ANALOGIES)


@pytest.mark.parametrize("write", ["to_csv", "to_json", "to_parquet"])
def test_sets_as_pandas_writes_them(write):
    for reader, clean in [(read_pairs, read(read_pairs, PAIRS)), (read_analogies, read(read_analogies, ANALOGIES))]:
        frame = pd.DataFrame(clean.items).rename(columns=lambda at: f"word{at + 1}")
        frame.insert(0, *(("score", clean.similarities) if reader is read_pairs else ("section", clean.sections)))
        getattr(frame, write)("judgements")
        assert reader(Path("judgements")) == clean


def test_a_set_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(judgements, "MOST_ROWS", 3)
    with pytest.raises(InputError, match="at most 3 rows"):
        read(read_pairs, PAIRS)


@pytest.mark.parametrize("word", ["buße", "Buße"])
def test_the_closest_spelling_wins(word):
    keys = ["busse", "buße", "Reue", "reue", "auto"]
    vectors = np.array([[0, 1], [1, 0], [0.1, 1], [1, 0.1], [0.2, 1]], np.float32)
    pairs = read(read_pairs, f"{word} reue 9\n{word} AUTO 2\nbusse reue 1\nbusse AUTO 8\n")
    (score,) = scores(Embedding(keys, vectors), [pairs])
    assert (score.value, score.coverage) == (pytest.approx(1), 1)


@pytest.mark.parametrize(
    ("question", "right"),
    [("a b c buße", 1), ("a b c busse", 0), ("a b c Buße", 1), ("a b c BUSSE", 0), ("a b C busse", 1), ("a b c C", 0)],
)
def test_analogies_tell_spellings_apart(question, right):
    vectors = {"a": [1, 0, 0, 0], "b": [0, 1, 0, 0], "C": [0, 0, 0, 1], "c": [0, 0, 1, 0]}
    vectors |= {"busse": [-1, 1, 0, 1], "buße": [-1, 1, 1, 0]}
    embedding = Embedding(list(vectors), np.array(list(vectors.values()), np.float32))
    assert scores(embedding, [read(read_analogies, question)])[0].value == right
