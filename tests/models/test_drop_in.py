"""Word2Vec and FastText stand in for gensim's."""

import inspect
import subprocess
import sys
import warnings
from pathlib import Path

import gensim.models
import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.fasttext import load_facebook_vectors, save_facebook_model
from gensim.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP
from hypothesis import given
from hypothesis import strategies as st
from single_steps import sample_loss

import w2vtui
from w2vtui.errors import InputError, Notice, TrainingError
from w2vtui.objectives.base import objective_for
from w2vtui.vectors.adapters import adapter

SMALL = {"vector_size": 20, "workers": 1, "epochs": 1}
CLASSES = pytest.mark.parametrize(("name", "extra"), [("Word2Vec", {}), ("FastText", {"bucket": 5000})])


def rule(word, count, min_count):
    return {"a": RULE_DISCARD, "b": RULE_KEEP}.get(word, RULE_DEFAULT)


@given(
    sentences=st.lists(st.lists(st.sampled_from("aabcccdefghé語"), max_size=12), min_size=1, max_size=15),
    settings=st.fixed_dictionaries(
        {"min_count": st.integers(1, 3)},
        optional={
            "max_final_vocab": st.integers(1, 8),
            "max_vocab_size": st.integers(3, 8),
            "sample": st.sampled_from([0, 1e-3, 0.05, 2]),
            "sorted_vocab": st.just(0),
            "null_word": st.just(1),
            "ns_exponent": st.sampled_from([-0.5, 0, 1]),
            "hs": st.just(1),
        },
    ),
    trim_rule=st.sampled_from([None, rule]),
    from_file=st.booleans(),
)
def test_the_vocabulary_is_gensims(sentences, settings, trim_rule, from_file):
    Path("c.txt").write_text("".join(" ".join(words) + "\n" for words in sentences), encoding="utf-8")
    ours, theirs = (package.Word2Vec(vector_size=2, **settings) for package in (w2vtui, gensim.models))
    for model in ours, theirs:
        model.build_vocab(
            **{"corpus_file": "c.txt"} if from_file else {"corpus_iterable": sentences}, trim_rule=trim_rule
        )
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert ours.wv.key_to_index == theirs.wv.key_to_index
    for name in "corpus_count", "corpus_total_words", "effective_min_count":
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.wv.expandos.keys() == theirs.wv.expandos.keys()
    for name, values in theirs.wv.expandos.items():
        assert ours.wv.expandos[name].dtype == values.dtype
        for mine, value in zip(ours.wv.expandos[name], values, strict=True):
            assert np.allclose(np.array(mine, float), value, rtol=0, atol=name == "sample_int")
    np.testing.assert_allclose(ours.cum_table.astype(int), theirs.cum_table, atol=1)
    np.testing.assert_array_equal(ours.wv.vectors, theirs.wv.vectors)


@CLASSES
def test_the_tree_and_the_starting_vectors_are_gensims_on_a_real_vocabulary(name, extra, lee):
    ours, theirs = (
        getattr(package, name)(hs=1, min_count=1, vector_size=77, **extra) for package in (w2vtui, gensim.models)
    )
    for model in ours, theirs:
        model.build_vocab(lee)
    np.testing.assert_array_equal(ours.wv.vectors, theirs.wv.vectors)
    for part in "code", "point":
        for mine, path in zip(ours.wv.expandos[part], theirs.wv.expandos[part], strict=True):
            assert (mine.dtype, mine.tolist()) == (path.dtype, path.tolist())
    assert ours.estimate_memory() == theirs.estimate_memory()


@CLASSES
def test_it_takes_gensims_arguments(name, extra, lee):
    ours, theirs = getattr(w2vtui, name), getattr(gensim.models, name)
    assert inspect.signature(ours) == inspect.signature(theirs)
    assert list(inspect.signature(ours.train).parameters) == list(inspect.signature(theirs.train).parameters)
    model = ours(lee, None, **SMALL, **extra)
    assert isinstance(model, theirs)
    assert type(model.wv) is type(theirs().wv)


@CLASSES
@pytest.mark.parametrize("mode", [{"sg": 0}, {"sg": 1, "hs": 1}])
def test_gensims_kernels_are_never_called(name, extra, mode, lee, monkeypatch):
    for hook in "_train_epoch", "_train_epoch_corpusfile":
        monkeypatch.delattr(gensim.models.Word2Vec, hook)
    model = getattr(w2vtui, name)(lee, **SMALL | {"epochs": 2}, **extra, **mode)
    trained = adapter(model).embedding()
    text = np.array([model.wv.key_to_index.get(word, -1) for line in lee for word in line], np.int32)
    assert sample_loss(trained, text) < 0.9 * objective_for(trained.settings).untrained_loss(trained)


@CLASSES
def test_a_save_opens_and_trains_on_without_w2vtui(name, extra, lee):
    class Local(CallbackAny2Vec):
        pass

    model = getattr(w2vtui, name)(lee, callbacks=[Local()], **SMALL, **extra)
    model.save(Path("m.model"), sep_limit=1000)
    script = f"""
import sys
sys.modules["w2vtui"] = sys.modules["w2vtui_kernels"] = None
import gensim
model = gensim.models.{name}.load("m.model")
print(type(model).__module__, model.wv["police"][0])
before = model.wv["police"].copy()
model.build_vocab([["police", "zebra"]] * 9, update=True)
model.train([["police", "zebra", "said"] * 99] * 9, total_examples=9, epochs=2)
assert (model.wv["police"] != before).any()
"""
    module, value = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert module.startswith("gensim.")
    assert np.float32(value) == model.wv["police"][0]


@CLASSES
@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_stock_model_loads_and_trains_on(name, extra, mmap, lee):
    stock = getattr(gensim.models, name)(lee[:100], hs=1, **SMALL, **extra)
    stock.save("m.model", sep_limit=1000)
    files = {path: path.read_bytes() for path in Path().glob("m.model*")}
    model = getattr(w2vtui, name).load(Path("m.model"), mmap=mmap)
    assert type(model) is getattr(w2vtui, name)
    np.testing.assert_array_equal(model.wv.vectors, stock.wv.vectors)
    model.train(lee[:100], total_examples=100, epochs=1)
    assert (model.wv["the"] != stock.wv["the"]).any()
    assert files == {path: path.read_bytes() for path in files}


@CLASSES
def test_an_update_adds_words_and_trains_them(name, extra, lee):
    model = getattr(w2vtui, name)(lee[:50], hs=1, **SMALL, **extra)
    old = list(model.wv.index_to_key)
    model.build_vocab(lee[50:], update=True)
    new = model.wv.vectors[len(old) :].copy()
    model.train(lee[50:], total_examples=model.corpus_count, epochs=1)
    assert model.wv.index_to_key[: len(old)] == old
    assert len(new) > 500
    assert (model.wv.vectors[len(old) :] != new).any(axis=1).all()


def test_fasttext_is_current_in_callbacks_and_for_unseen_words(lee):
    class Check(CallbackAny2Vec):
        calls = 0

        def on_epoch_end(self, model):
            seen = model.wv.vectors.copy()
            model.wv.adjust_vectors()
            np.testing.assert_array_equal(seen, model.wv.vectors)
            self.calls += 1

    check = Check()
    model = w2vtui.FastText(lee, sg=1, bucket=20_000, callbacks=[check], **SMALL | {"epochs": 3})
    assert check.calls == 3
    assert model.wv.most_similar("palestinianz")[0][0].startswith("palestin")
    save_facebook_model(model, "m.bin")
    np.testing.assert_array_equal(load_facebook_vectors("m.bin")["palestinianz"], model.wv["palestinianz"])


def test_scores_and_predictions_come_from_our_tables(lee):
    model = w2vtui.Word2Vec(lee, sg=1, hs=1, **SMALL | {"epochs": 5})
    real, scrambled = model.score(
        [["the", "prime", "minister", "john", "howard"], ["bin", "fire", "cricket", "gaza", "qantas"]], 2
    )
    assert real > scrambled
    assert "laden" in dict(model.predict_output_word(["osama", "bin"]))


@pytest.mark.parametrize("lockf", [0.0, 1.0])
def test_intersected_rows_are_loaded_and_locked(lockf, lee):
    Path("v.txt").write_text("2 2\npolice 0.5 -1\nzebra 1 1\n")
    model = w2vtui.Word2Vec(vector_size=2, sg=1, workers=1)
    model.build_vocab(lee)
    model.wv.intersect_word2vec_format("v.txt", lockf=lockf)
    others = model.wv["said"].copy()
    model.train(lee, total_examples=len(lee), epochs=1)
    assert (model.wv["police"].tolist() == [0.5, -1]) == (lockf == 0)
    assert (model.wv["said"] != others).all()


def test_the_rate_follows_gensims_schedule(lee):
    class Rates(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.min_alpha_yet_reached)

    seen, model = [], w2vtui.Word2Vec(**SMALL)
    model.build_vocab(lee)
    model.train(lee, total_examples=len(lee), epochs=4, start_alpha=0.05, end_alpha=0.01, callbacks=[Rates()])
    model.train(iter(lee), total_examples=2 * len(lee), epochs=1, start_alpha=0.03, callbacks=[Rates()])
    assert seen == pytest.approx([0.04, 0.03, 0.02, 0.01, 0.02])


def test_the_loss_is_the_same_for_any_number_of_workers(lee):
    one, four = (w2vtui.Word2Vec(lee, sg=1, vector_size=20, workers=n, compute_loss=True) for n in (1, 4))
    assert four.losses[-1] == pytest.approx(one.losses[-1], rel=0.02)
    assert four.get_latest_training_loss() == pytest.approx(one.get_latest_training_loss(), rel=0.03)


def test_the_loss_keeps_growing_past_float32s_reach():
    """With no learning, each pair costs (1 + negatives kept) log 2."""
    lines = [[f"w{(7 * i + j) % 2000}" for j in range(1000)] for i in range(300)]
    model = w2vtui.Word2Vec(
        lines, sg=1, vector_size=2, window=20, shrink_windows=False, alpha=0, min_alpha=0, sample=0, epochs=2
    )
    pairs = 2 * 300 * (1000 * 40 - 20 * 21)
    assert model.get_latest_training_loss() > 2**26
    assert model.get_latest_training_loss() == pytest.approx(pairs * (6 - 5 / 2000) * np.log(2), rel=2e-4)


@CLASSES
def test_too_high_a_rate_shows_a_worse_loss_and_says_so(name, extra, lee):
    settings = {"sg": 1, **SMALL, **extra, "epochs": 5}
    with warnings.catch_warnings(action="error", category=Notice):
        sound = getattr(w2vtui, name)(lee, **settings)
    with pytest.warns(Notice, match="alpha"):
        wild = getattr(w2vtui, name)(lee, alpha=0.5, **settings)
    assert wild.losses[-1] > sound.losses[-1]


def test_heavy_subsampling_is_reported():
    lines = [[f"item{(i * 7 + j * 3) % 40}" for j in range(6)] for i in range(500)]
    with pytest.warns(Notice, match=r"2\d%.*sample"):
        w2vtui.Word2Vec(lines, **SMALL)


@pytest.mark.parametrize(
    "bad", [{"window": 0}, {"negative": -1}, {"workers": 0}, {"alpha": float("nan")}, {"vector_size": 10**7}]
)
def test_a_setting_out_of_range_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        w2vtui.Word2Vec([["a", "b"]], min_count=1, **bad)


def test_tables_of_the_wrong_shape_are_refused_and_other_layouts_are_copied(lee):
    model = w2vtui.Word2Vec(lee, **SMALL)
    model.wv.vectors = np.asfortranarray(model.wv.vectors, np.float64)
    model.train(lee, total_examples=len(lee), epochs=1)
    assert model.wv.vectors.dtype == np.float32
    model.syn1neg = model.syn1neg[:10]
    with pytest.raises(TrainingError, match="syn1neg"):
        model.train(lee, total_examples=len(lee), epochs=1)
