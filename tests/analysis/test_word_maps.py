from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from w2vtui.analysis import word_maps
from w2vtui.analysis.layout import PERPLEXITY, affinities, spread, tsne
from w2vtui.analysis.neighbours import neighbours
from w2vtui.vectors.embedding import Embedding


def topics(count=4, each=20, noise=0.3):
    """Word `w7` is of topic 7 % count."""
    rng = np.random.default_rng(0)
    vectors = np.tile(rng.normal(size=(count, 24)), (each, 1)) + noise * rng.normal(size=(count * each, 24))
    return Embedding([f"w{row}" for row in range(count * each)], vectors.astype(np.float32))


def pinned(embedding, *pins, count=80):
    return word_maps.around_pins(embedding, pins, count, partial(neighbours, embedding))


def test_tight_groups_fill_the_square_and_stay_together():
    points = spread(tsne(topics(noise=0.05).vectors))
    assert (np.histogram2d(*points.T, 4)[0] > 0).sum() >= 14
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1:4]
    assert (nearest % 4 == np.arange(80)[:, None] % 4).mean() > 0.9


def test_affinities_have_the_stated_perplexity():
    turns = np.arange(100) * 2 * np.pi / 100
    chances = 100 * affinities(np.column_stack([np.cos(turns), np.sin(turns)]))[0, 1:]
    assert np.exp(-(chances * np.log(chances)).sum()) == pytest.approx(PERPLEXITY, rel=0.01)


@settings(max_examples=25)
@given(arrays(np.float32, st.tuples(st.integers(1, 9), st.integers(1, 4)), elements=st.floats(width=32)))
def test_any_vectors_give_the_same_finite_map_each_time(vectors):
    embedding = Embedding([f"w{row}" for row in range(len(vectors))], vectors)
    first, second = (word_maps.lay_out(embedding, pinned(embedding, "w0")) for _ in range(2))
    np.testing.assert_equal(first.points, second.points)
    assert len(first.points) == np.isfinite(vectors).all(axis=1).sum()
    for word, point in first.points.items():
        assert point[0] == vectors[embedding.index[word], 0] if first.exact else ((point >= 0) & (point <= 1)).all()


def test_a_map_is_outdated_by_new_neighbours_and_not_by_a_turn_of_the_space():
    embedding = topics()
    drawn = word_maps.lay_out(embedding, pinned(embedding, "w0", "w1", "w2", "w3"))
    assert not word_maps.is_outdated(drawn, replace(embedding, vectors=-2 * embedding.vectors[:, ::-1]))
    assert word_maps.is_outdated(drawn, replace(embedding, vectors=np.repeat(embedding.vectors[:40], 2, axis=0)))


def test_a_map_started_from_another_stays_near_it():
    embedding = topics()
    drawn = word_maps.lay_out(embedding, pinned(embedding, "w0", "w1", "w2", "w3"))
    mirrored = replace(drawn, points={word: 1 - point for word, point in drawn.points.items()})
    again = word_maps.lay_out(embedding, drawn.selection, mirrored)
    assert np.mean([np.linalg.norm(point - mirrored.points[word]) for word, point in again.points.items()]) < 0.1


def test_a_shared_word_goes_with_one_pin_and_a_missing_pin_is_named():
    selection = pinned(topics(), "w0", "nothing", "w4", "w1", count=60)
    assert list(selection.members.items())[:3] == [("w0", 0), ("w4", 1), ("w1", 2)]
    assert sum(group.size for group in selection.groups) == len(selection.members)
    assert "'nothing' is not in the vocabulary" in selection.problems[0]


def test_clusters_that_share_a_colour_lie_apart():
    members = {f"w{row}": row for row in range(4)}
    selection = word_maps.Selection(members, [word_maps.Group((word,), 1) for word in members])
    points = dict(zip(members, np.array([[0, 0], [1, 1], [0.1, 0], [0.9, 1]]), strict=True))
    after = word_maps.with_colours_apart(word_maps.WordMap(selection, points, np.eye(4), False), 2).selection
    assert (after.members["w0"] - after.members["w2"]) % 2 and (after.members["w1"] - after.members["w3"]) % 2
    assert all(after.groups[group].label == (word,) for word, group in after.members.items())


def test_an_analogy_is_two_equal_arrows():
    drawn = word_maps.sum_map(topics(), "w0 - w1 + w2", ["w4", "w6"])
    (taken, added), (base, total) = drawn.arrows
    np.testing.assert_allclose([added, taken, base], [drawn.points[word] for word in ("w0", "w1", "w2")])
    np.testing.assert_allclose(total - base, added - taken, atol=1e-12)


@pytest.mark.parametrize("query", ["w0 + w1", "w0 - w1", "-w0 -w1", "w0 + w0", "w0 - w1 + w2 - w3 + w5"])
def test_the_last_arrow_of_any_sum_ends_at_the_sum(query):
    drawn = word_maps.sum_map(topics(), query, ["w9"])
    terms = query.replace("- ", "-").replace("+ ", "").split()
    total = sum(-drawn.points[term[1:]] if term[0] == "-" else drawn.points[term] for term in terms)
    np.testing.assert_allclose(drawn.arrows[-1][1], total, atol=1e-12)
