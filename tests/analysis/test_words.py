from dataclasses import replace

import numpy as np
import pytest
from gensim.models import FastText

from w2vtui.analysis.projection import fit_plane
from w2vtui.analysis.words import neighbour_drift, ngram_shares, starting_words
from w2vtui.errors import InputError
from w2vtui.vectors.adapters import adapter
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.ngrams import ngram_bucket


def at_angles(**angles):
    turns = np.radians(list(angles.values()))
    return Embedding(list(angles), np.column_stack([np.cos(turns), np.sin(turns)]).astype(np.float32))


def test_starting_words_pass_over_the_commonest_and_the_rare():
    words = [f"item{number}" for number in range(2000)] + ["moon", "acid"]
    counts = np.array([100] * 2001 + [3])
    chosen = starting_words(Embedding(words, np.ones((len(words), 2)), counts))
    assert chosen[0] == "moon" and len(chosen) == 4
    assert not {"acid", "item0"} & set(chosen)
    assert starting_words(at_angles(a=0)) == ["a"]


def test_drift_follows_new_neighbours_and_those_that_left():
    moments = [at_angles(b=0), at_angles(a=0, b=10, c=20, d=30), at_angles(a=0, b=90, c=20, d=10)]
    assert neighbour_drift(moments, "a", top=1, depth=2) == [("d", [None, None, 1]), ("b", [None, 1, None])]


def test_ngram_shares_are_each_units_part_of_the_vector():
    model = FastText([["where", "her"]] * 5, vector_size=8, min_count=1, min_n=3, max_n=3, bucket=500, workers=1)
    embedding, whole = adapter(model).embedding(), model.wv["where"]
    units = ngram_shares(embedding, "where")
    assert [unit.text for unit in units] == ["<where>", "<wh", "whe", "her", "ere", "re>"]
    own = model.wv.vectors_vocab[model.wv.key_to_index["where"]]
    assert units[0].share == pytest.approx(own @ whole / (6 * whole @ whole), abs=1e-4)
    assert [unit.text for unit in ngram_shares(embedding, "he")] == ["<he", "he>"]
    with pytest.raises(InputError, match="FastText"):
        ngram_shares(at_angles(a=0), "a")


def test_an_ngram_is_trained_only_if_a_known_word_has_it():
    model = FastText([["her"]] * 5, vector_size=8, min_count=1, min_n=3, max_n=3, bucket=8, workers=1)
    whole, used = adapter(model).embedding(), np.unique(model.wv.buckets_word[0])
    kept = replace(whole, tables=replace(whole.tables, ngrams=whole.tables.ngrams[used], ngram_buckets=used))
    assert [unit.origin for unit in ngram_shares(whole, "hex")] == ["trained", "untrained", "untrained"]
    first, *others = ngram_shares(kept, "hexadecimal")
    assert first.origin == "trained" and {unit.origin for unit in others} == {"collision", "untouched"}
    assert all((unit.origin == "collision") == (ngram_bucket(unit.text, 8) in used) for unit in others)


def test_a_plane_keeps_the_distances_of_words_that_lie_on_one():
    rng = np.random.default_rng(0)
    flat = at_angles(a=0, b=40, c=170, d=250).vectors
    vectors = flat @ np.linalg.qr(rng.normal(size=(9, 2)))[0].T * rng.uniform(1, 5, (4, 1))
    plane = fit_plane(vectors)
    points = plane.project(vectors)
    assert plane.variance == pytest.approx(1)
    np.testing.assert_allclose(*(np.linalg.norm(p[:, None] - p, axis=2) for p in (points, flat)), atol=1e-6)
    np.testing.assert_allclose(fit_plane(vectors[::-1]).project(vectors), points, atol=1e-9)


def test_two_dimensions_are_shown_as_they_are():
    vectors = np.array([[3.0, 1], [-2, 5]])
    np.testing.assert_array_equal(fit_plane(vectors).project(vectors), vectors)
