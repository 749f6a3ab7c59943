"""Private copies of the hottest output rows."""

import copy

import numpy as np
import pytest

from w2vtui import Word2Vec
from w2vtui.models.hot_rows import HotRows
from w2vtui.models.window_trainer import WindowTrainer


def test_overlapping_copies_are_summed_while_their_rates_are_small_and_else_averaged():
    table = np.zeros((2, 3), np.float32)
    hot = HotRows(table, visits=np.array([1, 1e-6], np.float32))
    with hot.borrowed(100) as last, hot.borrowed(100) as first:
        first[:, :3] += 1
        last[:, :3] += 1
    assert table.tolist() == [[1.5] * 3, [2] * 3]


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
        trainer.watch([0])
        assert [len(hot.rows) for hot in trainer.hot] == [256 * (model.workers - 1)] * 2
        tally = trainer.train(ids, (0, len(ids)), np.arange(len(model.wv), dtype=np.int32), np.uint64(1), (0.02, 0.02))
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
