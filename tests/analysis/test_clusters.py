import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.analysis.clusters import clusters
from w2vtui.vectors.embedding import Embedding


def embedding_of(vectors, counts=None):
    return Embedding([f"w{row}" for row in range(len(vectors))], np.asarray(vectors, np.float32), counts)


def test_topics_are_found_even_when_all_words_point_one_way():
    rng, topic = np.random.default_rng(0), np.arange(60) % 3
    vectors = 10 + rng.normal(size=(3, 20))[topic] + 0.1 * rng.normal(size=(60, 20))
    found = clusters(embedding_of(vectors), 3)
    assert sorted(sorted(one.rows.tolist()) for one in found) == [list(range(at, 60, 3)) for at in range(3)]
    assert all(one.label == tuple(f"w{row}" for row in one.rows[:3]) for one in found)


def test_only_the_most_frequent_words_are_taken():
    found = clusters(embedding_of(np.random.default_rng(0).normal(size=(30, 4)), np.arange(30)), 2, words=10)
    assert sorted(np.concatenate([one.rows for one in found])) == list(range(20, 30))


@given(st.lists(st.lists(st.sampled_from([0, 1, -2, np.nan, np.inf]), min_size=2, max_size=2), min_size=1, max_size=12))
def test_each_word_with_a_direction_is_in_one_cluster(vectors):
    usable = [row for row, vector in enumerate(vectors) if np.isfinite(vector).all() and any(vector)]
    assert sorted(row for one in clusters(embedding_of(vectors)) for row in one.rows.tolist()) == usable
