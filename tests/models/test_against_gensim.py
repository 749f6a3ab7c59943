"""Random programs, run on gensim's classes and on ours, and on the count models against their invariants.

PROGRAMS=2000 pytest tests/models/test_against_gensim.py runs many more of them.
"""

import copy
import os
import pickle
import warnings
from pathlib import Path

import gensim.models
import numpy as np
import pytest
from gensim.models.doc2vec import TaggedDocument
from gensim.models.word2vec import LineSentence
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from numpy.testing import assert_allclose, assert_array_equal

import w2vtui
from w2vtui.errors import TrainingError
from w2vtui.models.base import Model

SIZE = 8
WORDS = ["a", "b", "cc", "dd", "eee", "fff", "gggg", "hé", "語", "j"]
TEXTS = st.lists(st.lists(st.sampled_from(WORDS), max_size=7), max_size=8)
FORMS = st.sampled_from(["list", "tuples", "iterable", "iterator", "rewinding", "LineSentence"])
COPIES = st.sampled_from(["deepcopy", "pickle", "save", "side files", "mmap", "gz"])
PICKS = st.integers(0, 99)
PROGRAMS = settings(max_examples=int(os.environ.get("PROGRAMS", "40")), stateful_step_count=14)


class Iterable:
    def __init__(self, text):
        self.text = text

    def __iter__(self):
        return iter(self.text)


class Rewinding(Iterable):
    def __iter__(self):
        self.rest = iter(self.text)
        return self

    def __next__(self):
        return next(self.rest)


def source(text, form):
    if form == "LineSentence":
        Path("c.txt").write_text("".join(" ".join(line) + "\n" for line in text), encoding="utf-8")
        return LineSentence("c.txt")
    forms = {"list": list, "iterable": Iterable, "iterator": iter, "rewinding": Rewinding}
    return forms[form](text) if form in forms else tuple(map(tuple, text))


def copied(model, how):
    if how == "deepcopy":
        return copy.deepcopy(model)
    if how == "pickle":
        return pickle.loads(pickle.dumps(model))
    name = f"{id(model)}-{len(list(Path().iterdir()))}" + (".gz" if how == "gz" else "")
    model.save(name, **({} if how == "save" else {"sep_limit": 2 * SIZE}))
    is_stock = type(model).__module__.startswith("gensim.")
    return type(model).load(name, mmap="r" if how == "mmap" and not is_stock else None)


def outcome(call):
    """The result, or the built-in kind of the error."""
    try:
        return call()
    except (TypeError, ValueError, RuntimeError) as error:
        return next(kind for kind in (TypeError, ValueError, RuntimeError) if isinstance(error, kind))


def in_pairs(text, known):
    """The words that share a sentence with another word of the vocabulary."""
    return {word for line in text if len(kept := [word for word in line if word in known]) > 1 for word in kept}


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.models, self.added, self.locked = [], set(), set()
        self.quiet = warnings.catch_warnings(action="ignore")
        self.quiet.__enter__()

    def teardown(self):
        self.quiet.__exit__(None, None, None)

    @property
    def ours(self):
        return self.models[0]

    def has_words(self):
        return len(self.ours.wv)

    def vectors(self):
        return {word: self.ours.wv[word].copy() for word in self.ours.wv.index_to_key}

    def assert_unchanged(self, before):
        for word, vector in before.items():
            assert_allclose(self.ours.wv[word], vector, atol=1e-5, err_msg=word)

    def word(self, pick):
        return self.ours.wv.index_to_key[pick % len(self.ours.wv)]

    @precondition(has_words)
    @rule(how=COPIES)
    def copy(self, how):
        before = self.vectors()
        self.models = [copied(model, how) for model in self.models]
        self.assert_unchanged(before)

    @precondition(has_words)
    @rule(pick=PICKS, value=st.floats(0.125, 0.5))
    def set_vector(self, pick, value):
        word = self.word(pick)
        for model in self.models:
            model.wv.vectors = np.array(model.wv.vectors)  # it may be mapped
            model.wv[word] = np.linspace(-value, value, SIZE, dtype=np.float32)

    @precondition(has_words)
    @rule(pick=PICKS)
    def lock(self, pick):
        word = self.word(pick)
        for model in self.models:
            if isinstance(model, Model):
                model._follow_wv()  # as any call would, so that it is plain which order the lock is in
                model.wv.vectors_lockf = np.array(model.wv.vectors_lockf)  # it may be mapped
                model.wv.vectors_lockf[model.wv.get_index(word)] = 0
                model._note_layout()
        self.locked.add(word)

    @invariant()
    def vectors_are_whole(self):
        wv = self.ours.wv
        assert wv.vectors.shape == (len(wv), SIZE) and np.isfinite(wv.vectors).all()
        assert wv.key_to_index == {word: row for row, word in enumerate(wv.index_to_key)}


class AgainstGensim(Machine):
    @initialize(
        name=st.sampled_from(["Word2Vec", "FastText", "Doc2Vec"]),
        options=st.fixed_dictionaries(
            {"min_count": st.integers(1, 2), "sg": st.integers(0, 1)},
            optional={
                "hs": st.just(1),
                "sorted_vocab": st.just(0),
                "max_final_vocab": st.integers(4, 8),
                "max_vocab_size": st.integers(6, 9),
                "ns_exponent": st.sampled_from([0, -0.5]),
                "cbow_mean": st.just(0),
            },
        ),
    )
    def create(self, name, options):
        options |= {"vector_size": SIZE, "workers": 1, "sample": 0} | ({"bucket": 97} if name == "FastText" else {})
        if name == "Doc2Vec":
            options |= {"dm": 1 - options.pop("sg"), "dbow_words": 1}
        self.models = [getattr(package, name)(**options) for package in (w2vtui, gensim.models)]
        self.subwords, self.tagged = name == "FastText", name == "Doc2Vec"

    def source(self, text, form):
        """Doc2Vec always gets the same tag, since gensim's cannot add any."""
        if self.tagged:
            documents = [TaggedDocument(words, ["tag"]) for words in [[], *text]]
            return source(documents, "list" if form in ("tuples", "LineSentence") else form)
        return source(text, form)

    @rule(text=TEXTS, form=FORMS)
    def build(self, text, form):
        update, before = bool(self.has_words()), self.vectors()
        for model in self.models:
            model.build_vocab(self.source(text, form), update=update)
        self.assert_unchanged(before)
        self.added -= {word for word in self.added if self.ours.wv.get_vecattr(word, "count")}

    @precondition(lambda self: not (self.ours.hs and len(self.ours.wv) == 1))  # gensim hangs on a tree of one word
    @rule(
        text=TEXTS,
        form=FORMS,
        examples=st.sampled_from([None, 1, 1, 3]),
        words=st.sampled_from([None, 1, 2]),
        epochs=st.sampled_from([None, 0, 1, 2, 2, 3]),
        alpha=st.sampled_from([None, 0.05]),
    )
    def train(self, text, form, examples, words, epochs, alpha):
        text = [[word for word in line if word not in self.added] for line in [*text, ["a", "b"]]]
        lines = list(self.source(text, form))
        totals = {"total_examples": examples and examples * len(lines), "total_words": words and words * 99}
        options = {**totals, "epochs": epochs, "start_alpha": alpha}
        before, (ours, theirs) = self.vectors(), self.models
        result = outcome(lambda: ours.train(self.source(text, form), **options))
        expected = outcome(lambda: theirs.train(lines, **options))
        assert result == expected or (self.tagged and expected is None and isinstance(result, tuple))
        if isinstance(result, type):
            theirs.epochs, theirs.alpha = ours.epochs, ours.alpha  # gensim takes them before it checks
            self.assert_unchanged(before)
            return
        share = 1 / examples if examples else sum(map(len, text)) / totals["total_words"]
        rate = ours.alpha - (ours.alpha - ours.min_alpha) * (epochs - 1 + share) / epochs
        assert ours.min_alpha_yet_reached == pytest.approx(max(rate, ours.min_alpha))
        trained = in_pairs(text, before) - self.locked
        idle = self.locked | self.added if self.subwords else before.keys() - trained
        self.assert_unchanged({word: before[word] for word in idle})
        if epochs > 1 and not self.subwords and len(before) > 1:  # context vectors start at zero
            assert all((ours.wv[word] != before[word]).any() for word in trained)

    @precondition(lambda self: self.has_words() and not self.subwords)  # gensim's FastText does not survive it
    @rule()
    def sort(self):
        for model in self.models:
            model.wv.sort_by_descending_frequency()

    @precondition(lambda self: self.has_words() and not self.subwords and not self.ours.hs)
    @precondition(lambda self: self.ours.ns_exponent > 0)  # nor does gensim survive this in those cases
    @rule(word=st.sampled_from(["<pad>", "j"]))
    def add(self, word):
        if word not in self.ours.wv.key_to_index:
            self.added.add(word)
            for model in self.models:
                model.wv.add_vector(word, np.full(SIZE, 0.25, np.float32))
            stock = self.models[1]
            stock.syn1neg = np.pad(stock.syn1neg, ((0, 1), (0, 0)))

    @invariant()
    def all_counts_are_gensims(self):
        ours, theirs = self.models
        assert ours.wv.index_to_key == theirs.wv.index_to_key
        for name in ("corpus_count", "corpus_total_words", "effective_min_count", "train_count", "epochs", "alpha"):
            assert getattr(ours, name, None) == getattr(theirs, name, None), name
        assert_array_equal(*(model.wv.expandos.get("count", []) for model in self.models))
        assert [event["event"] for event in ours.lifecycle_events] == [e["event"] for e in theirs.lifecycle_events]


class CountModels(Machine):
    """The second model has one worker, and always gets plain lists. It must come out the same, bit for bit."""

    @initialize(kind=st.sampled_from(["glove", "counts", "pairs"]), min_count=st.integers(1, 2))
    def create(self, kind, min_count):
        options = {"vector_size": SIZE, "min_count": min_count, "window": 2, "epochs": 1}
        make = w2vtui.GloVe if kind == "glove" else lambda **more: w2vtui.SoftmaxSkipGram(method=kind, **more)
        self.models = [make(workers=2, **options), make(workers=1, **options)]

    def on_both(self, call):
        results = [outcome(lambda: call(self.ours, True)), outcome(lambda: call(self.models[1], False))]
        assert results[0] == results[1]
        return results[0]

    @rule(text=TEXTS, form=FORMS, update=st.booleans())
    def build(self, text, form, update):
        before = self.vectors()
        failed = self.on_both(lambda model, odd: model.build_vocab(source(text, form) if odd else text, update=update))
        if update or failed:
            self.assert_unchanged(before)
            self.added -= {word for word in self.added if failed is None and self.ours.wv.get_vecattr(word, "count")}
        else:
            self.added, self.locked = set(), set()

    @rule(text=TEXTS, form=FORMS, epochs=st.integers(1, 2))
    def train(self, text, form, epochs):
        before = self.vectors()
        result = self.on_both(lambda model, odd: model.train(source(text, form) if odd else text, epochs=epochs))
        trained = in_pairs(text, before.keys() - self.added)
        assert isinstance(result, tuple) if trained else issubclass(TrainingError, result)
        idle = before.keys() - trained if isinstance(self.ours, w2vtui.GloVe) or not trained else set()
        self.assert_unchanged({word: before[word] for word in idle | self.locked | self.added})
        if trained:
            assert result[1] == epochs * sum(map(len, text))
            rows = np.flatnonzero(self.ours.cooccurrences.totals)
            assert {self.ours.wv.index_to_key[row] for row in rows} == trained
            assert_allclose(self.ours.wv.vectors, self.ours._derived_vectors(), atol=1e-6)

    @precondition(Machine.has_words)
    @rule()
    def sort(self):
        for model in self.models:
            model.wv.sort_by_descending_frequency()

    @precondition(Machine.has_words)
    @rule(word=st.sampled_from(["<pad>", "j"]))
    def add(self, word):
        if word not in self.ours.wv.key_to_index:
            self.added.add(word)
            for model in self.models:
                model.wv.add_vector(word, np.full(SIZE, 0.25, np.float32))

    @invariant()
    def the_twin_is_the_same(self):
        wv, twin = self.ours.wv, self.models[1].wv
        assert wv.index_to_key == twin.index_to_key
        assert_array_equal(wv.vectors, twin.vectors)


TestAgainstGensim, TestCountModels = AgainstGensim.TestCase, CountModels.TestCase
TestAgainstGensim.settings = TestCountModels.settings = PROGRAMS
