"""Corpora that gensim trains wrongly, or hangs on."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence

from w2vtui import Word2Vec

SMALL = {"vector_size": 8, "workers": 1, "min_count": 1, "sample": 0, "sg": 1, "epochs": 2}
LINES = [[f"w{(3 * i + j * j) % 50}" for j in range(9)] for i in range(200)]
TEXT = "".join(" ".join(line) + "\n" for line in LINES)


class Again:
    def __init__(self, passes):
        self.passes = iter(passes)

    def __iter__(self):
        return iter(next(self.passes))


@pytest.mark.parametrize("form", ["list", "iterable", "file", "LineSentence"])
def test_every_word_of_a_long_line_is_trained(form):
    line = [f"w{i // 5}" for i in range(25_000)]
    Path("c.txt").write_text(" ".join(line))
    source = {
        "list": {"corpus_iterable": [line]},
        "iterable": {"corpus_iterable": Again([[line]] * 3)},
        "file": {"corpus_file": "c.txt"},
        "LineSentence": {"corpus_iterable": LineSentence("c.txt")},
    }[form]
    model = Word2Vec(**SMALL | {"workers": 3}, batch_words=30_000)
    model.build_vocab(**source)
    before = model.wv.vectors.copy()
    assert model.train(**source, total_examples=model.corpus_count, epochs=2) == (50_000, 50_000)
    assert (model.wv.vectors != before).any(axis=1).all()


@pytest.mark.parametrize("form", ["path", "gz", "no-break spaces", "windows", "iterator", "generator"])
def test_other_forms_give_the_vectors_of_a_plain_list(form):
    Path("c.txt").write_text(TEXT)
    Path("c.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    Path("nbsp.txt").write_text(TEXT.replace(" ", "\N{NO-BREAK SPACE}"), encoding="utf-8")
    Path("windows.txt").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    source = {
        "path": {"corpus_file": Path("c.txt")},
        "gz": {"corpus_file": "c.txt.gz"},
        "no-break spaces": {"corpus_file": "nbsp.txt"},
        "windows": {"corpus_file": "windows.txt"},
        "iterator": {"sentences": iter(LINES)},
        "generator": {"sentences": (line for line in LINES)},
    }[form]
    np.testing.assert_array_equal(Word2Vec(**source, **SMALL).wv.vectors, Word2Vec(LINES, **SMALL).wv.vectors)


def test_an_iterator_serves_build_vocab_and_every_epoch():
    model, once = Word2Vec(**SMALL), iter(LINES)
    model.build_vocab(once)
    assert model.train(once, total_examples=200, epochs=3) == (5400, 5400)


def test_a_spent_iterator_is_an_error():
    model, spent = Word2Vec(LINES, **SMALL), iter([])
    with pytest.raises(RuntimeError, match="already used up"):
        model.train(spent, total_examples=200, epochs=1)


def test_a_file_that_changed_is_read_again():
    Path("c.txt").write_text(TEXT)
    model = Word2Vec(corpus_file="c.txt", **SMALL)
    Path("c.txt").write_text("w1 w2 w3\n")
    assert model.train(corpus_file="c.txt", total_words=3, epochs=1) == (3, 3)


def test_an_iterable_is_read_once_for_each_pass():
    model = Word2Vec(**SMALL)
    passes = Again([[["a", "b", "c", "d"]], [["a", "b"]] * 3, [["c", "d"]] * 3])
    model.build_vocab(passes)
    assert model.train(passes, total_examples=3, epochs=2) == (12, 12)
    assert model.syn1neg.any(axis=1).all()


def test_a_callback_may_change_the_list_between_epochs():
    class Shorten(CallbackAny2Vec):
        def on_epoch_end(self, model):
            del lines[100:]

    lines, model = list(LINES), Word2Vec(LINES, **SMALL)
    assert model.train(lines, total_examples=200, epochs=2, callbacks=[Shorten()])[1] == 9 * 300


def test_tokens_need_not_be_strings():
    model = Word2Vec([[10, 20, 30], [30, 20]] * 20, **SMALL)
    assert sorted(model.wv.index_to_key) == [10, 20, 30]


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        (lambda: "c.txt", "corpus_file='c.txt'"),
        (lambda: Path("c.txt"), "corpus_file="),
        (lambda: ["hello world"], r"line.split\(\)"),
        (lambda: iter(["hello world"]), r"line.split\(\)"),
        (lambda: Again([["hello world"]] * 9), r"line.split\(\)"),
        (lambda: [["fine"], "hello world"], "Sentence 2"),
    ],
)
def test_text_in_place_of_sentences_shows_the_right_call(given, cure):
    with pytest.raises(TypeError, match=cure):
        Word2Vec(given())
    with pytest.raises(TypeError, match=cure):
        Word2Vec(LINES, **SMALL).train(given(), total_examples=1, epochs=1)


def test_an_error_in_the_iterable_is_raised():
    def broken():
        yield from LINES * 20
        raise KeyError("row 4000")

    with pytest.raises(KeyError, match="row 4000"):
        Word2Vec(Again([LINES, broken()]), **SMALL | {"workers": 3})


def test_a_file_in_another_encoding_is_named_with_its_line():
    Path("c.txt").write_bytes(b"oak elm\n" * 6 + b"ros\xe9 elm\n")
    with pytest.raises(ValueError, match=r"c\.txt.*line 7"):
        Word2Vec(corpus_file="c.txt")
