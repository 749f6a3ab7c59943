"""Scores equal gensim's, whatever form the file of judgements has."""

import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath

from w2vtui.analysis import scores as scoring
from w2vtui.analysis.judgements import STANDARD, read_analogies, read_pairs, standard
from w2vtui.analysis.scores import scores, standard_scores
from w2vtui.errors import InputError, Notice
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.to_gensim import keyed_vectors


@pytest.fixture(scope="module")
def embedding():
    """Two words in three of the standard sets, some in two spellings, and about half of the analogies right."""
    random = np.random.default_rng(0)
    words = sorted({word.lower() for name in STANDARD for item in standard(name).items for word in item})
    vectors = {word: random.standard_normal(24) for word in words}
    offsets = {section: random.standard_normal(24) for section in standard("analogies").sections}
    for (a, b, *_), section in zip(standard("analogies").items, standard("analogies").sections, strict=True):
        vectors[b.lower()] = vectors[a.lower()] + offsets[section] + 0.7 * random.standard_normal(24)
    vectors |= {word.title(): vectors[word] + 0.3 * random.standard_normal(24) for word in words[::3]}
    kept = random.permutation(list(vectors))[: 2 * len(vectors) // 3].tolist()
    return Embedding(kept, np.array([vectors[word] for word in kept], np.float32))


@pytest.mark.parametrize("restrict_vocab", [300_000, 1000])
def test_scores_equal_gensims(embedding, restrict_vocab, monkeypatch):
    monkeypatch.setattr(scoring, "WORDS_AT_ONCE", 40)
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
    "capitals": lambda text: text.upper().replace("DRINKS", "drinks"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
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
        (read_pairs, PAIRS.encode("latin-1"), "line 1 is not UTF-8"),
        (read_pairs, ANALOGIES, "no row of two words and a number"),
        (read_analogies, ANALOGIES + "a b c\n", "line 4 has 3 words"),
        (read_analogies, "", "no row of four words"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place(reader, text, message):
    with pytest.raises(InputError, match=message):
        read(reader, text)
