"""Going on from a run or a model with new text."""

import shutil
from collections import Counter
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui import Corpus, InputError, Monitor, Word2Vec
from w2vtui.analysis.neighbours import unit_rows
from w2vtui.models.rebuild import open_with_ngrams
from w2vtui.models.update import Update
from w2vtui.runs.sources import open_source
from w2vtui.specs.settings import parse_settings
from w2vtui.vectors.adapters import adapter

KINDS = {
    "sgns": {"model": "sgns"},
    "tree": {"model": "cbow", "hs": 1, "negative": 0},
    "both": {"model": "sgns", "hs": 1},
    "fasttext": {"model": "fasttext", "bucket": 500},
    "no-ngrams": {"model": "fasttext", "bucket": 0},
    "glove": {"model": "glove"},
    "softmax": {"model": "softmax"},
    "pairs": {"model": "softmax", "method": "pairs"},
}
TESTS = Path(__file__).parents[1]


def topics(names, sentences, extra=(), seed=0):
    """Each sentence has one topic's words, and one of any. An extra word belongs to the topic that it starts with."""
    random = np.random.default_rng(seed)
    words = {name: [f"{name}{n}" for n in range(6)] + [word for word in extra if word[0] == name] for name in names}
    own = (random.choice(words[names[n % len(names)]], 8).tolist() for n in range(sentences))
    return [[*sentence, random.choice(words[random.choice(list(names))]).item()] for sentence in own]


OLD, NEW = topics("abcd", 600), topics("ab", 200, ["axx", "ayy", "bzz"], seed=1)


def build(values):
    settings = parse_settings(values | {"workers": 1})
    return resolve_name(settings.model_class)(**settings.arguments())


def saved(kind, sentences=OLD, **settings):
    model = build({"vector_size": 8, "sample": 0, "epochs": 10} | KINDS[kind] | settings)
    model.build_vocab(sentences)
    model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
    model.save("old.model")
    return model


def prepared(source="old.model", sentences=NEW, freeze=False, **given):
    update, corpus = Update(source, freeze), Corpus.from_sentences(sentences)
    model = build(update.settings(given))
    update.prepare(model, corpus)

    def train(*callbacks):
        model.train(corpus, total_words=corpus.words, epochs=10, callbacks=[update, *callbacks])
        return update.report

    return model, train


def path(tables, row):
    span = slice(*tables.path_starts[row : row + 2])
    return tables.nodes[tables.path_nodes[span]], tables.path_codes[span].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_everything_carries_over(kind):
    old = adapter(saved(kind)).embedding()
    new = adapter(prepared()[0]).embedding()
    expected = Counter(word for sentence in OLD + NEW for word in sentence)
    assert dict(zip(new.words, new.counts, strict=True)) == expected
    assert list(new.counts) == sorted(new.counts, reverse=True)
    rows = [new.index[word] for word in old.words]
    np.testing.assert_allclose(new.vectors[rows], old.vectors, atol=1e-6)
    for name in old.tables.keys() & {"context", "whole_words", "centre_bias", "context_bias", "centre_sums"}:
        np.testing.assert_allclose(new.tables[name][rows], old.tables[name], atol=1e-5)
    np.testing.assert_array_equal(new.tables.ngrams, old.tables.ngrams)


@pytest.mark.parametrize("kind", KINDS)
def test_new_words_are_learnt_and_old_ones_stay(kind):
    old, (model, train) = saved(kind).wv, prepared()
    report = train()
    for word in ("axx", "ayy", "bzz"):
        assert max(old.index_to_key, key=lambda other: model.wv.similarity(word, other))[0] == word[0]
    absent = [word for word in old.index_to_key if word[0] in "cd"]
    np.testing.assert_allclose(model.wv[absent], old[absent], atol=1e-5)
    assert 0.9 < (unit_rows(model.wv[old.index_to_key]) * unit_rows(old.vectors)).sum(axis=1).min() < 1 - 1e-6
    assert report.startswith("3 new words joined the 24 of old.model. Of those, only the 12 in the new text")
    model.save("new.model")
    np.testing.assert_allclose(open_source("new.model").vectors, model.wv.vectors, atol=1e-6)
    assert "locks" not in open_source("new.model").tables


@pytest.mark.parametrize("kind", ["sgns", "fasttext", "glove"])
def test_frozen_words_keep_their_vectors(kind):
    old, (model, train) = saved(kind).wv, prepared(freeze=True)
    assert train().endswith("have not moved.")
    np.testing.assert_allclose(model.wv[old.index_to_key], old.vectors, atol=1e-5)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=9), st.lists(st.integers(1, 40), max_size=9))
def test_a_grafted_tree_is_whole_and_keeps_each_old_path(old_counts, new_counts):
    model = Word2Vec(hs=1, min_count=1, vector_size=8)
    model.build_vocab([[f"o{n}"] * count for n, count in enumerate(old_counts)])
    model.syn1[:] = np.random.default_rng(0).random(model.syn1.shape)
    model.save("old.model")
    old, sentences = adapter(model).embedding(), [["o0"], *([f"n{n}"] * count for n, count in enumerate(new_counts))]
    new = adapter(prepared(sentences=sentences)[0]).embedding()
    paths = [path(new.tables, row) for row in range(len(new.words))]
    chances = [np.prod(1 / (1 + np.exp(nodes.sum(1) * (2 * np.array(turns) - 1)))) for nodes, turns in paths]
    assert sum(chances) == pytest.approx(1)
    assert len({tuple(turns) for _, turns in paths}) == len(paths)
    for row, word in enumerate(old.words):
        (nodes, turns), (new_nodes, new_turns) = path(old.tables, row), paths[new.index[word]]
        assert new_turns[: len(turns)] == turns
        np.testing.assert_array_equal(new_nodes[: len(turns)], nodes)


def test_a_stricter_vocabulary_applies_only_to_new_words():
    old = saved("sgns").wv
    model, _ = prepared(sentences=[["a0", *["often"] * 900, *["seldom"] * 50]], min_count=500, max_final_vocab=1)
    assert set(model.wv.index_to_key) == {*old.index_to_key, "often"}


@pytest.mark.parametrize("kind", ["both", "fasttext", "glove"])
def test_item_numbers_and_words_added_by_hand_stay(kind):
    numbers = kind != "fasttext"
    old = saved(kind, [[n % 5 if numbers else str(n % 5) for n in range(40)]] * 5)
    old.wv.add_vectors(["added", "unseen"], np.ones((2, 8), np.float32))
    old.save("old.model")
    model, train = prepared(sentences=[["1", "added", "9"] * 9] * 5)
    train()
    assert sorted(model.wv.index_to_key) == [*"012349", "added", "unseen"]
    np.testing.assert_allclose(model.wv["unseen"], 1, atol=1e-5)


@pytest.mark.parametrize("kind", ["both", "fasttext", "softmax"])
def test_a_stopped_update_resumes_to_the_same_vectors_and_its_run_shows_them(kind):
    saved(kind)
    whole, train = prepared()
    train()

    class Stop:
        reads_live_arrays, epochs = True, 0

        def on_epoch_end(self, model):
            self.epochs += 1
            if self.epochs == 4:
                monitor.request("stop")

    monitor = Monitor("run", quiet=True)
    prepared()[1](monitor, Stop())
    assert monitor.stopped
    resumed, train = prepared()
    train(Monitor("run", quiet=True, resume=True))
    np.testing.assert_allclose(resumed.wv.vectors, whole.wv.vectors, atol=1e-6)
    np.testing.assert_allclose(open_source("run").vectors, whole.wv.vectors, atol=1e-6)


@pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")
@pytest.mark.parametrize("kind", ["sgns", "cbow", "fasttext", "glove", "softmax"])
@pytest.mark.parametrize("place", ["models/format1", "runs/format1-jobs"])
def test_format_1_is_updated(place, kind):
    shutil.copytree(TESTS / place, "stored")
    old = open_with_ngrams(f"stored/{kind}")
    model, train = prepared(f"stored/{kind}", [[*old.words[:2], "novel"] * 5] * 9, sample=0)
    train()
    assert set(model.wv.index_to_key) == {*old.words, "novel"}
    np.testing.assert_allclose(model.wv[old.words[2:]], old.vectors[2:], atol=1e-5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"vector_size": 9}, "has --vector-size 8"),
        ({"model": "glove"}, "has --model sgns"),
        ({"hs": 1}, "has --hs 0"),
        ({"negative": 0}, "has --negative 5"),
        ({"max_vocab_size": 9}, "would drop old words"),
        ({"sentences": [["other", "words"] * 9]}, "none of the words"),
        ({"source": "old.kv"}, "use --init"),
    ],
)
def test_what_does_not_fit_is_refused(flags, message):
    saved("sgns", epochs=1).wv.save("old.kv")
    with pytest.raises(InputError, match=message):
        prepared(**flags)


def test_settings_and_splitting_come_from_the_source():
    saved("sgns", window=2, alpha=0.5, epochs=1)
    settings = Update("old.model").settings({"negative": 9})
    assert (settings["window"], settings["negative"], "alpha" in settings) == (2, 9, False)
    assert Update("old.model").tokens(None) == "words"
    Word2Vec([["Cased", "Text."] * 9], vector_size=8, sample=0, callbacks=[Monitor("run", quiet=True)]).save("cased")
    assert Update("cased").tokens(None) == Update("run").tokens(None) == "whitespace"
    with pytest.raises(InputError, match="has --tokens whitespace"):
        Update("run").tokens("words")
    counts = Update("old.model").with_old_words(Corpus.from_sentences([["a0", "rare"]]), 5).counts
    assert sorted(counts) == [1] + [5] * 24
