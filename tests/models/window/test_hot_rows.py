"""Private copies of the hottest output rows."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from w2vtui import Word2Vec
from w2vtui.models.window.trainer import WindowTrainer
from w2vtui_kernels.pointers import pointers
from w2vtui_kernels.simd import padded
from w2vtui_kernels.team import counters
from w2vtui_kernels.window.hot_rows import HotRows, borrow, give_back


def test_overlapping_copies_are_summed_while_their_rates_are_small_and_else_averaged():
    @numba.njit
    def overlap(first, last, merges, width):
        for hot in first, last:
            borrow((pointers(hot),), merges, 3, width)
            hot.copies[0, 0] = hot.copies[1, 0] = 3
        for hot in first, last:
            give_back((pointers(hot),), merges, 0, 3, width, 100.0)

    table = np.full((2, 3), 2, np.float32)
    overlap(*(HotRows.of(table, 0, np.array([1, 1e-6])) for _ in range(2)), counters(2), padded(3))
    assert table.tolist() == [[3.5, 2, 2], [4, 2, 2]]


def test_merges_at_the_same_time_lose_nothing():
    @numba.njit(nogil=True)
    def add_ones(hot, merges, width):
        for _ in range(2000):
            merged = borrow((pointers(hot),), merges, 50, width)
            hot.copies[:] += 1
            give_back((pointers(hot),), merges, merged, 50, width, 0.0)

    table, merges = np.zeros((40, 50), np.float32), counters(2)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: add_ones(HotRows.of(table, 0, np.ones(40)), merges, padded(50)), range(4)))
    assert (table == 8000).all()


def test_a_chunk_alone_trains_the_same_with_copies_as_without(lee):
    plain = Word2Vec(lee, sg=1, hs=1, vector_size=20, epochs=1, workers=1)
    copied = copy.deepcopy(plain)
    copied.workers = 2
    ids = np.array([plain.wv.key_to_index.get(word, -2) for word in lee[0]], np.int32)
    ids.flags.writeable = False
    results = []
    for model in plain, copied:
        trainer = WindowTrainer(model)
        trainer.share_rows(1e9, 100)
        trainer.bind()
        trainer.watched = (np.arange(len(model.wv)) == 0).astype(np.uint8)
        assert (
            len(trainer.outputs.hot_contexts.rows) == len(trainer.outputs.hot_nodes.rows) == 256 * (model.workers - 1)
        )
        tally = trainer.train(ids, np.arange(len(model.wv), dtype=np.int32), np.uint64(1), (0, len(ids)), (0.02, 0.02))
        results.append((tally.loss, trainer.records[0]["outputs"].tolist()))
    assert results[0][0] == pytest.approx(results[1][0], rel=1e-5)
    assert results[0][1] == results[1][1]
    for table in "syn1", "syn1neg":
        np.testing.assert_allclose(getattr(copied, table), getattr(plain, table), atol=1e-5)


def test_more_threads_or_less_text_get_fewer_copies(lee):
    model = Word2Vec(sg=1, vector_size=20)
    model.build_vocab(lee)

    def copies(workers, words):
        model.workers = workers
        trainer = WindowTrainer(model)
        trainer.share_rows(words, 100)
        return len(trainer.hot_visits[0])

    assert copies(2, 1e7) > copies(16, 1e7) > copies(16, 3e5) == 0
