import math

import numpy as np
import pytest
from single_steps import sample_loss
from support import settings_for

from w2vtui.analysis.held_out import draw_pairs
from w2vtui.objectives.base import objective_for
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables

PATHS = {  # 0 is left of the root; 1 and 2 are under its right child
    "path_starts": np.array([0, 1, 3, 5]),
    "path_nodes": np.array([1, 1, 0, 1, 0]),
    "path_codes": np.array([0, 1, 0, 1, 1], np.uint8),
}
TEXT = np.array([0, 1, 2, 0, -1, 2, -1], np.int32)


def model(tables, counts=(2, 1, 1), **settings):
    tables = {name: np.asarray(table) for name, table in tables.items()}
    words = [str(row) for row in range(len(counts))]
    settings = settings_for(**{"window": 1, "sample": 0} | settings)
    return Embedding(words, tables["centre"], np.array(counts), settings, Tables(**tables))


def test_full_softmax_gives_the_known_value():
    tables = {"centre": [[1.0, 0]] * 3, "context": [[2.0, 0], [0, 1], [-1, 0]]}
    assert sample_loss(model(tables, model="softmax"), np.array([0, 0, -1])) == pytest.approx(0.1698, abs=1e-4)


@pytest.mark.parametrize("outputs", [{"negative": 5}, {"hs": 1, "negative": 0}, {"hs": 1, "negative": 2}])
def test_zero_output_vectors_give_the_untrained_loss(outputs):
    tables = {"centre": np.ones((3, 2)), "context": np.zeros((3, 2)), "nodes": np.zeros((2, 2)), **PATHS}
    embedding = model(tables, model="cbow", **outputs)
    assert sample_loss(embedding, TEXT) == pytest.approx(
        objective_for(embedding.settings).untrained_loss(embedding), rel=0.01
    )


def test_hierarchical_softmax_follows_the_path_and_nothing_is_clipped():
    tables = {"centre": np.ones((3, 1)), "nodes": [[-2.0], [50.0]], **PATHS}
    expected = 50 + math.log(1 + math.exp(2))
    assert sample_loss(model(tables, model="sgns", hs=1, negative=0), np.array([1, 1, -1])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("weighting", "weights"), [("flat", [1, 1, 1]), ("linear", [3, 2, 1]), ("harmonic", [6, 3, 2])]
)
def test_distances_are_drawn_by_the_windows_weights_and_never_cross_a_sentence(weighting, weights):
    text = np.insert(np.arange(1000), [500, 1000], -1)
    embedding = model({"centre": np.ones((1000, 1))}, [1] * 1000, model="softmax", window=3, weighting=weighting)
    pairs = draw_pairs(embedding, text)
    inputs = pairs.words[pairs.mix.indices]
    assert ((inputs < 500) == (pairs.targets < 500)).all()
    shares = np.bincount(abs(inputs - pairs.targets)) / len(inputs)
    np.testing.assert_allclose(shares, np.array([0, *weights]) / sum(weights), atol=0.015)


@pytest.mark.parametrize(("cbow_mean", "totals"), [(1, {1}), (0, {1, 2})])
def test_cbow_takes_the_mean_or_the_sum_of_the_window(cbow_mean, totals):
    pairs = draw_pairs(model({"centre": np.ones((3, 1))}, model="cbow", cbow_mean=cbow_mean, negative=1), TEXT, 100)
    assert set(pairs.mix.sum(axis=1).tolist()) == totals


def test_text_without_a_pair_gives_no_pairs():
    assert draw_pairs(model({"centre": np.ones((3, 1))}, model="softmax"), np.array([0, -1, 1, -1])) is None
