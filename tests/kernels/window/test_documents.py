"""Doc2Vec's training and inference against NumPy."""

import copy

import numpy as np
import pytest
from gensim.models.doc2vec import TaggedDocument
from hypothesis import given
from hypothesis import strategies as st
from window_twin import WORDS, assert_same_tables, terms, twin, windows_of

from w2vtui import Doc2Vec
from w2vtui.models.window.documents import BatchTags, DocumentTrainer
from w2vtui_kernels import rng
from w2vtui_kernels.window.documents import deal_out, place_tags
from w2vtui_kernels.window.plan import Windows, draw_noise, plan_windows

MODES = pytest.mark.parametrize("mode", [{"dm": 0}, {"dm": 1}, {"dm": 1, "dm_mean": 0}], ids=["dbow", "mean", "sum"])
OUTPUTS = pytest.mark.parametrize(("hs", "negative"), [(0, 5), (1, 0), (1, 3)])
TAGS = [[0], [1, 2], [3], [], [2, 4, 5], [5], [0]]


def bits(seed, index):
    with np.errstate(over="ignore"):
        return rng.bits.py_func(seed, int(index) % 2**64)


def untrained(**settings):
    model = Doc2Vec(min_count=1, workers=1, sample=0, window=3, **settings)
    model.build_vocab([TaggedDocument(WORDS[: 4 * n + 1], tags) for n, tags in enumerate(TAGS)])
    for number, table in enumerate(model._trained_tables().values()):
        table[:] = np.random.default_rng(number).normal(0, model.vector_size**-0.25, table.shape)
    return model


@MODES
@OUTPUTS
@pytest.mark.parametrize("size", [20, 300])
def test_a_chunk_equals_the_twin_tile_by_tile(mode, hs, negative, size):
    ours = untrained(vector_size=size, hs=hs, negative=negative, **mode)
    theirs, trainer = copy.deepcopy(ours), DocumentTrainer(ours)
    ids, ends = (
        np.random.default_rng(3).integers(len(WORDS), size=220).astype(np.int32),
        [20, 50, 52, 60, 150, 152, 219],
    )
    ids[ends] = -1
    ids.flags.writeable = False
    rows = np.array([tag for tags in TAGS for tag in tags], np.uint32)
    tags = BatchTags(np.array(ends), np.cumsum([0, *map(len, TAGS)]), rows, np.ones(len(rows), np.float32))
    calls, run = [], trainer.run
    trainer.bind()
    trainer.run = lambda *given: calls.append(given) or run(*given)
    tally = trainer.train_tagged(
        tags, ids, np.arange(len(WORDS), dtype=np.int32), np.uint64(5), (40, 190), (0.05, 0.05)
    )

    plan, noise, _, _, placed = calls[0]
    found = [rows[first : first + count].tolist() for first, count in np.transpose(placed[3:])[plan.first : plan.last]]
    found = [[]] * plan.first + found
    expected = [(ids[at], TAGS[np.searchsorted(ends, at)]) for at in range(40, 190) if ids[at] >= 0]
    pairs = list(zip(plan.words, found, strict=False))[plan.first :]
    if mode["dm"]:
        assert pairs == expected
    else:
        assert sorted(pairs) == sorted((word, [tag]) for word, own in expected for tag in own)
    shape, loss = trainer.shape, 0
    for tile, start in enumerate(range(plan.first, plan.last, shape.positions)):
        pool = shape.sets * shape.draws
        drawn = noise[tile * pool :][:pool].reshape(shape.sets, shape.draws).tolist()
        positions = range(start, min(start + shape.positions, plan.last))
        loss += twin(theirs, plan.words.tolist(), windows_of(plan), positions, drawn, 0.05, found)
    assert tally.loss == pytest.approx(loss, rel=1e-4)
    assert_same_tables(ours, theirs, tolerance=2e-4)


@given(st.lists(st.integers(0, 3), max_size=50))
def test_dealing_gives_each_word_once_to_each_of_its_tags(counts):
    words, counts = np.arange(len(counts), dtype=np.int32), np.array(counts, np.int64)
    dealt, tags, _ = deal_out(Windows(words, words, words, words, 0, len(words)), np.cumsum(counts) - counts, counts)
    assert sorted(zip(tags, dealt.words, strict=True)) == list(enumerate(np.repeat(words, counts)))


def test_tags_follow_the_words_that_subsampling_keeps():
    ids = np.append(np.arange(50, dtype=np.int32).repeat(4).reshape(50, 4), np.full((50, 1), -1, np.int32), 1).ravel()
    ids.flags.writeable = False
    lookup, keep, seed = np.arange(50, dtype=np.int32), np.array([2**31], np.uint32), np.uint64(1)
    plan = plan_windows(ids, 12, 203, lookup, keep, 3, True, seed)[0]
    firsts = place_tags(ids, (12, 203), lookup, keep, seed, plan, np.arange(2, 52))[0]
    assert 40 < plan.last - plan.first < 120
    assert firsts[plan.first : plan.last].tolist() == plan.words[plan.first : plan.last].tolist()


@MODES
@OUTPUTS
@pytest.mark.parametrize("size", [20, 300])
def test_inference_equals_numpy(mode, hs, negative, size):
    model = untrained(vector_size=size, hs=hs, negative=negative, **mode)
    wv, before, ids = model.wv, copy.deepcopy(model), np.random.default_rng(1).integers(len(WORDS), size=19)
    found = model.infer_vectors([["absent", *(wv.index_to_key[at] for at in ids)]], 0.025, 0.01, 2, seed=7)[0]

    seed = np.uint64(7)
    for row in ids:
        seed = bits(seed, row)
    vector = (np.array([bits(seed, -1 - k) % 2**32 for k in range(size)]) / 2**32 - 0.5) / size
    lookup, keep = np.arange(len(wv), dtype=np.int32), np.array([2**32 - 1], np.uint32)
    text = np.array([-2, *ids, -1], np.int32)
    text.flags.writeable = False
    for epoch, rate in enumerate([0.025, 0.01]):
        draws, window = bits(seed, epoch), model.window * mode["dm"]
        windows = windows_of(plan_windows(text, 0, len(text), lookup, keep, window, bool(window), draws)[0])
        noise = draw_noise(model._noise[1], len(ids) * negative, bits(draws, -2)) if negative else ids[:0]
        for start in range(0, len(ids), 8):
            change = 0
            for p, word in list(enumerate(ids))[start : start + 8]:
                parts = np.array([vector, *wv.vectors[ids[windows[p]]]])
                v, targets = [], []
                if hs:
                    v, targets = [*model.syn1[wv.get_vecattr(word, "point")]], [*1 - wv.get_vecattr(word, "code")]
                if negative:
                    others = [n for n in noise.reshape(len(ids), -1)[p] if n != word]
                    v, targets = [*v, *model.syn1neg[[word, *others]]], [*targets, 1, *[0] * len(others)]
                u = parts.mean(0) if model.cbow_mean else parts.sum(0)
                gradient = terms(u, np.array(v), np.array(targets), 1)[1] @ np.array(v)
                change -= rate * gradient / (1 if model.cbow_mean else len(parts))
            vector = vector + change
    np.testing.assert_allclose(found, vector, atol=2e-5)
    assert_same_tables(model, before, tolerance=0)
