"""Sorting, setting, adding and locking rows through `wv`, on every model."""

import copy
import pickle
from functools import partial

import gensim.models
import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec
from numpy.testing import assert_allclose, assert_array_equal

import w2vtui
from w2vtui.errors import Notice, TrainingError
from w2vtui.export import export_source
from w2vtui.models.warm import warm_start
from w2vtui.vectors.adapters import adapter

MODELS = {
    "sgns": partial(w2vtui.Word2Vec, sg=1),
    "hs": partial(w2vtui.Word2Vec, hs=1, negative=0),
    "fasttext": partial(w2vtui.FastText, sg=1, bucket=300),
    "no n-grams": partial(w2vtui.FastText, max_n=0),
    "glove": w2vtui.GloVe,
    "softmax": w2vtui.SoftmaxSkipGram,
    "pairs": partial(w2vtui.SoftmaxSkipGram, method="pairs"),
}
RNG = np.random.default_rng(0)
LINES = [[f"w{i % 5}_{word}" for word in RNG.integers(6, size=8)] for i in range(200)]
ONES = np.full(20, 0.25, np.float32)


@pytest.fixture(params=MODELS)
def make(request):
    return partial(MODELS[request.param], vector_size=20, min_count=1, sample=0, workers=1, epochs=2)


def train(model, lines=LINES, **options):
    return model.train(lines, total_examples=len(lines), epochs=2, **options)


def barely_train(model):
    train(model, start_alpha=1e-9, **({} if isinstance(model, w2vtui.GloVe) else {"end_alpha": 1e-9}))


def by_word(model):
    """Each word's vector, context vector and Huffman path."""
    found = adapter(model).embedding()
    tables = found.tables
    rows = {}
    for row, word in enumerate(found.words):
        path = tables["path_nodes"][slice(*tables["path_starts"][row : row + 2])] if "nodes" in tables else []
        rows[word] = np.r_[found.vectors[row], tables["context"][row] if "context" in tables else [], path]
    return rows


def pickled(model):
    return pickle.loads(pickle.dumps(model))


def saved_and_loaded(model):
    model.save("m", sep_limit=10)
    return type(model).load("m")


@pytest.mark.parametrize(
    "then", [lambda m: m, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m)), saved_and_loaded]
)
def test_every_table_follows_a_sort(make, then):
    model = make(LINES[:7])
    model.build_vocab(LINES, update=True)
    train(model)
    before, order = by_word(model), list(model.wv.index_to_key)
    model.wv.sort_by_descending_frequency()
    model = then(model)
    barely_train(model)
    assert model.wv.index_to_key != order
    for word, row in by_word(model).items():
        assert_allclose(row, before[word], atol=1e-5)


def test_a_table_that_the_user_sorted_too_is_not_sorted_again():
    model = w2vtui.Word2Vec(LINES, vector_size=20, sorted_vocab=0)
    before, rows = by_word(model), dict(model.wv.key_to_index)
    model.wv.sort_by_descending_frequency()
    model.syn1neg = model.syn1neg[[rows[word] for word in model.wv.index_to_key]]
    for word, row in by_word(model).items():
        assert_array_equal(row, before[word])


def test_a_renamed_word_keeps_its_rows(make):
    model = make(LINES)
    before, old = by_word(model), model.wv.index_to_key[3]
    model.wv.index_to_key[3], model.wv.key_to_index["renamed"] = "renamed", model.wv.key_to_index.pop(old)
    assert_allclose(by_word(model)["renamed"], before[old], atol=1e-5)


@pytest.mark.parametrize("then", [lambda m: m, saved_and_loaded])
def test_training_goes_on_from_a_vector_that_was_set(make, then):
    model = make(LINES)
    model.wv["w1_1"] = ONES
    model = then(model)
    barely_train(model)
    assert_allclose(model.wv["w1_1"], ONES, atol=1e-5)


def test_a_locked_row_stays_until_it_is_unlocked(make):
    model = make(LINES)
    row, before = model.wv.get_index("w1_1"), model.wv.vectors.copy()
    model.wv.vectors_lockf[row] = 0
    train(model)
    assert np.flatnonzero((model.wv.vectors == before).all(axis=1)).tolist() == [row]
    model.wv.vectors_lockf[row] = 1
    train(model)
    assert (model.wv.vectors[row] != before[row]).any()


def test_a_lock_follows_its_word_through_a_sort_and_a_later_one_is_in_the_new_order(make):
    model = make(LINES, sorted_vocab=0)
    wv = model.wv
    wv.vectors_lockf[wv.get_index("w1_1")] = 0
    train(model)
    wv.sort_by_descending_frequency()
    wv.vectors_lockf[wv.get_index("w2_2")], before = 0, wv.vectors.copy()
    with pytest.warns(Notice, match="taken to be in the new order"):
        train(model)
    still = np.isclose(wv.vectors, before, atol=1e-6).all(axis=1)
    assert {wv.index_to_key[row] for row in np.flatnonzero(still)} == {"w1_1", "w2_2"}


def test_words_added_to_one_locked_word_are_not_locked():
    model = w2vtui.Word2Vec(vector_size=20, min_count=1)
    model.build_vocab([["only"]])
    model.wv.vectors_lockf[0] = 0
    model.build_vocab([["new", "words"]], update=True)
    assert model.wv.vectors_lockf.tolist() == [0, 1, 1]


def test_an_added_row_is_left_alone_and_exported_until_it_is_counted(make):
    model, padded = make(LINES), [[*line, "<pad>"] for line in LINES]
    model.wv.add_vectors(["<pad>"], [ONES])
    train(model, padded)
    assert_array_equal(model.wv["<pad>"], ONES)
    model.save("m")
    export_source("m", "m.txt")
    assert_allclose(w2vtui.load_vectors("m.txt")["<pad>"], ONES, atol=1e-6)
    model.build_vocab(padded, update=True)
    train(model, padded)
    assert not np.allclose(model.wv["<pad>"], ONES)


@pytest.mark.parametrize("mode", [{}, {"hs": 1}])
def test_a_stock_model_with_an_added_row_exports_and_trains_on(mode):
    stock = gensim.models.Word2Vec(LINES, vector_size=20, **mode)
    stock.wv.add_vectors(["<pad>"], [ONES])
    stock.save("m")
    export_source("m", "sum.txt", top=99, vectors="sum")
    assert_array_equal(w2vtui.load_vectors("sum.txt")["<pad>"], ONES)
    model = w2vtui.Word2Vec.load("m")
    train(model)
    assert_array_equal(model.wv["<pad>"], ONES)


def test_a_new_vocabulary_never_gives_a_word_the_vector_of_another(make):
    model = make(LINES[:3])
    before = {word: model.wv[word].copy() for word in model.wv.index_to_key}
    model.build_vocab(LINES)
    for word in model.wv.index_to_key:
        assert not any(np.array_equal(model.wv[word], vector) for other, vector in before.items() if other != word)
    assert train(model)[0] == 2 * 1600


@pytest.mark.parametrize("when", ["on_train_begin", "on_epoch_begin", "on_epoch_end"])
@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.build_vocab([["new", "words"]], update=True),
        lambda model: model.wv.add_vectors(["new"], [ONES]),
        lambda model: model.wv.index_to_key.reverse(),
    ],
)
def test_the_vocabulary_cannot_change_in_a_callback(make, when, change):
    callback, model = CallbackAny2Vec(), make(LINES)
    setattr(callback, when, change)
    with pytest.raises(TrainingError, match="cannot change during training"):
        train(model, callbacks=[callback])
    assert len(model.wv.vectors) == len(model.wv)


def test_a_callback_may_set_and_lock_rows(make):
    class Pin(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            if not model.losses:
                model.wv["w1_1"], model.wv.vectors_lockf[model.wv.get_index("w1_1")] = ONES, 0

    assert_allclose(make(LINES, callbacks=[Pin()]).wv["w1_1"], ONES, atol=1e-5)


def test_vectors_put_back_by_a_callback_that_then_raises_are_kept(make):
    class Rewind(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.wv.vectors[:] = best
            raise StopIteration

    model = make(LINES)
    best = model.wv.vectors.copy()
    with pytest.raises(StopIteration):
        train(model, callbacks=[Rewind()])
    assert_array_equal(model.wv.vectors, best)


def test_a_setting_changed_in_a_callback_takes_effect():
    class Thin(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.negative = 1

    model = w2vtui.Word2Vec(LINES, vector_size=20, sample=0, alpha=1e-9, min_alpha=0, epochs=2, callbacks=[Thin()])
    assert model.losses == pytest.approx([6 * np.log(2), 2 * np.log(2)], rel=0.05)


def test_a_short_table_reaches_no_kernel(make):
    class Cut(CallbackAny2Vec):
        def on_epoch_end(self, model):
            name = next(name for name in ("syn1neg", "syn1", "context_rows") if hasattr(model, name))
            setattr(model, name, getattr(model, name)[:5].copy())

    with pytest.raises(TrainingError, match=r"rows of|no longer fits"):
        make(LINES, callbacks=[Cut()])


def test_ngrams_carry_over_or_a_notice_says_why_not():
    old = MODELS["fasttext"](LINES, vector_size=20)
    for same in MODELS["fasttext"](vector_size=20), gensim.models.FastText(vector_size=20, bucket=300):
        same.build_vocab(LINES[:40])
        warm_start(same, old.wv)
        assert_allclose(same.wv["w1_1", "w1_99"], old.wv["w1_1", "w1_99"], atol=1e-5)
    for other in w2vtui.FastText(vector_size=20, bucket=301), w2vtui.GloVe(vector_size=20):
        other.build_vocab(LINES)
        with pytest.warns(Notice, match="n-grams were left out.*bucket=300"):
            warm_start(other, old.wv)


def test_an_automatic_sample_is_chosen_again_and_a_given_one_stays():
    automatic, given = (w2vtui.SoftmaxSkipGram(vector_size=20, sample=sample) for sample in (None, 0.0))
    for lines, expected in (LINES, 0), (LINES * 100, 0.0063), (LINES, 0):
        for model in automatic, given:
            model.build_vocab(lines)
        assert (automatic.sample, given.sample) == (pytest.approx(expected, abs=2e-4), 0)
