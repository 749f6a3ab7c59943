"""Each pass sees the source as it is, and what can be read only once is stored or refused."""

import logging
import os
import threading
import warnings
from pathlib import Path

import gensim.models
import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence, Text8Corpus

import w2vtui
from w2vtui import GloVe, SoftmaxSkipGram, Word2Vec
from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.reading import read_corpus
from w2vtui.errors import InputError, Notice, TrainingError

SMALL = {"vector_size": 8, "workers": 1, "min_count": 1, "sample": 0, "epochs": 2}
LINES = [[f"w{(3 * i + j * j) % 50}" for j in range(9)] for i in range(200)]
ALL = pytest.mark.parametrize("kind", [Word2Vec, GloVe, SoftmaxSkipGram])


class Rewinds:
    def __init__(self, *passes):
        self.passes = iter(passes)

    def __iter__(self):
        self.rest = iter(next(self.passes))
        return self

    def __next__(self):
        return next(self.rest)


class Wraps:
    def __init__(self, sentences):
        self.sentences = sentences

    def __iter__(self):
        return iter(self.sentences)


class Rates(CallbackAny2Vec):
    def __init__(self):
        self.seen = []

    def on_epoch_end(self, model):
        self.seen.append(model.min_alpha_yet_reached)


@ALL
@pytest.mark.parametrize("form", ["file", "LineSentence", "Corpus", "list", "iterator"])
def test_sentences_are_counted_as_gensim_counts_them(kind, form):
    lines = [["a", "b"] * 12_500, ["a", "c"] * 5000, ["b"]]
    Path("c.txt").write_text("\n\n".join(map(" ".join, lines)))
    source = {
        "file": lambda: {"corpus_file": "c.txt"},
        "LineSentence": lambda: {"corpus_iterable": LineSentence("c.txt")},
        "Corpus": lambda: {"corpus_iterable": read_corpus("c.txt")},
        "list": lambda: {"corpus_iterable": lines},
        "iterator": lambda: {"corpus_iterable": iter(lines)},
    }[form]
    ours, theirs = kind(**SMALL), gensim.models.Word2Vec(**SMALL)
    for model in ours, theirs:
        model.build_vocab(**source())
    assert (ours.corpus_count, ours.corpus_total_words) == (theirs.corpus_count, theirs.corpus_total_words)


def test_a_count_from_one_reader_steers_another():
    Path("c.txt").write_text(" ".join(["a", "b", "c"] * 10_000))
    model, rates = Word2Vec(**SMALL, alpha=0.05, min_alpha=0.01), Rates()
    model.build_vocab(LineSentence("c.txt"))
    model.train(Text8Corpus("c.txt"), total_examples=model.corpus_count, epochs=2, callbacks=[rates])
    assert rates.seen == pytest.approx([0.03, 0.01])


@pytest.mark.parametrize("wrap", [list, Wraps])
def test_total_examples_comes_first_and_wrong_totals_are_logged(wrap, caplog):
    model, rates = Word2Vec(LINES, **SMALL, alpha=0.05, min_alpha=0.01), Rates()
    with caplog.at_level(logging.WARNING):
        model.train(wrap(LINES), total_examples=400, total_words=7200, epochs=1, callbacks=[rates])
    assert rates.seen == pytest.approx([0.03])
    assert "example count (200)" in caplog.text and "word count (1800)" in caplog.text


@pytest.mark.parametrize("wrap", [list, Wraps])
def test_a_total_of_zero_means_the_real_length(wrap):
    model, rates = Word2Vec(LINES, **SMALL, alpha=0.05, min_alpha=0.01), Rates()
    model.train(wrap(LINES), total_examples=0, epochs=2, callbacks=[rates])
    assert rates.seen == pytest.approx([0.03, 0.01])


def test_a_total_that_spends_the_rate_at_once_gets_a_notice():
    with pytest.warns(Notice, match="200 times as long as total_examples"):
        Word2Vec(LINES, **SMALL).train(LINES, total_examples=1, epochs=1)


@ALL
@pytest.mark.parametrize("wrap", [list, Wraps])
def test_sentences_that_a_pass_uses_up_are_refused_unread(kind, wrap):
    sentences = [map(str, line) for line in LINES]
    with pytest.raises(TypeError, match="Sentence 1 is a map"):
        kind(wrap(sentences), **SMALL)
    assert list(sentences[0]) == LINES[0]


@ALL
def test_an_iterator_of_iterators_is_stored(kind):
    trained = kind((map(str, line) for line in LINES), **SMALL)
    np.testing.assert_array_equal(trained.wv.vectors, kind(LINES, **SMALL).wv.vectors)


def test_a_wrapped_iterator_is_refused_when_it_runs_dry():
    with pytest.raises(TrainingError, match=r"epoch 1.*used up"):
        Word2Vec(Wraps(iter(LINES)), **SMALL)
    with pytest.raises(TrainingError, match=r"epoch 2.*used up"):
        Word2Vec(LINES, **SMALL).train(Wraps(iter(LINES)), total_examples=200, epochs=2)


def test_a_reader_that_rewinds_is_read_for_each_pass():
    reader = Rewinds([["a", "b"]], [["a", "b"]] * 2, [["a", "b"]] * 3, [["c", "d"]])
    model = Word2Vec(**SMALL)
    model.build_vocab(reader)
    assert model.train(reader, total_words=6, epochs=2) == (10, 10)
    model.build_vocab(reader, update=True)
    assert "c" in model.wv


@ALL
@pytest.mark.parametrize(
    ("before", "after"),
    [([-1, 5], [-2, 5]), (["a\0b", "c"], ["a", "b\0c"]), ([1, 2], ["1", "2"]), ([object(), 1], [object(), 1])],
)
def test_a_list_is_never_taken_for_one_that_only_looks_like_it(kind, before, after):
    sentences, model = [before], kind(**SMALL)
    model.build_vocab(sentences)
    sentences[0] = after
    model.build_vocab(sentences)
    assert set(model.wv.index_to_key) == set(after)


@ALL
def test_a_change_in_a_linked_folder_is_seen_though_times_and_sizes_are_the_same(kind):
    for folder in "corpus", "elsewhere":
        Path(folder).mkdir()
    Path("corpus/link").symlink_to("../elsewhere")
    file, model = Path("elsewhere/c.txt"), kind(**SMALL)
    file.write_text("oak elm\n")
    stamp = file.stat()
    model.build_vocab(corpus_file="corpus")
    file.write_text("tin ore\n")
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    model.build_vocab(corpus_file="corpus")
    assert set(model.wv.index_to_key) == {"tin", "ore"}


def test_a_callback_may_rewrite_the_file_between_epochs():
    class Rewrite(CallbackAny2Vec):
        def on_epoch_end(self, model):
            Path("c.txt").write_text("w1 w2 w3\n")

    Path("c.txt").write_text("w1 w2\n")
    model = Word2Vec(LINES, **SMALL)
    assert model.train(corpus_file="c.txt", total_words=3, epochs=2, callbacks=[Rewrite()]) == (5, 5)


def test_a_pipe_is_read_once():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=["".join(" ".join(s) + "\n" for s in LINES)]).start()
    np.testing.assert_array_equal(Word2Vec(corpus_file="pipe", **SMALL).wv.vectors, Word2Vec(LINES, **SMALL).wv.vectors)


@pytest.mark.parametrize("sentences", [[["w0"], ["w1"]] * 50, [["unknown", "words"]], []])
@pytest.mark.parametrize("watched", [False, True])
def test_a_call_that_trains_no_pair_says_so(sentences, watched):
    model, callbacks = Word2Vec(LINES, **SMALL), [w2vtui.Monitor("run", quiet=True)] if watched else []
    with pytest.warns(Notice, match="Nothing was trained"):
        model.train(sentences, total_examples=100, epochs=1, callbacks=callbacks)


def test_an_ordinary_call_gives_no_notice():
    with warnings.catch_warnings(action="error"):
        assert Word2Vec(LINES, **SMALL).losses


@ALL
def test_a_corpus_whose_ids_do_not_fit_reaches_no_kernel(kind):
    damaged = Corpus(["w0", "w1"], np.array([1, 1]), np.array([0, 10**9, -1], np.int32))
    with pytest.raises(InputError, match="ids do not fit"):
        kind(LINES, **SMALL).train(damaged, total_words=2, epochs=1)
