from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import settings_for

from w2vtui import Monitor, Word2Vec
from w2vtui.analysis.concordance import concordance, sampled_share
from w2vtui.analysis.contexts import predicted_contexts
from w2vtui.analysis.shared_contexts import counted_reasons, predicted_reasons
from w2vtui.runs.sources import open_source
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables

SETTINGS = settings_for("sgns", window=2, negative=5, sample=0, ns_exponent=1.0)


def from_text(lines):
    words = list(dict.fromkeys(" ".join(lines).split()))
    text = np.array([row for line in lines for row in (*map(words.index, line.split()), -1)], np.int32)
    return Embedding(words, np.eye(len(words)), np.bincount(text[text >= 0]), SETTINGS, text=text)


def test_a_word_that_is_everywhere_ties_nothing():
    lines = ["the cat eats", "the dog eats", "the cat purrs", "the dog barks"] * 10 + ["the car goes"] * 100
    embedding = from_text(lines)
    basis, [shared] = counted_reasons(embedding, "cat", "dog")
    assert (basis, shared.word, shared.first, shared.second) == ("text", "eats", 10, 10)
    assert counted_reasons(embedding, "cat", "car") is None
    assert sampled_share(replace(embedding, counts=embedding.counts * 4)) == 0.25


def test_predictions_leave_out_the_words_themselves():
    embedding = from_text(["cat dog eats purrs barks the"])
    shares = np.array([[90, 1, 5, 3, 0.1, 0.9], [1, 90, 5, 0.1, 3, 0.9], *[[1] * 6] * 4])
    embedding = replace(embedding, text=None, tables=Tables(np.log(shares), np.eye(6)))
    basis, [shared] = predicted_reasons(embedding, "cat", "dog")
    assert (basis, shared.word, shared.first) == ("model", "eats", pytest.approx(5 / 9))
    assert predicted_contexts(embedding, "cat", 1, itself=False) == [("eats", pytest.approx(0.5), None)]


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=7), max_size=5))
def test_lines_are_the_real_sentences(sentences):
    sentences = [["a", "b"], *sentences]
    found = concordance(from_text([" ".join(sentence) for sentence in sentences]), 0, 1)
    uses = [(s[:at], s[at + 1 :]) for s in sentences for at, word in enumerate(s) if word == "a"]
    assert sorted(found.lines) == sorted((left, right, "b" in left[-2:] + right[:2]) for left, right in uses)
    assert [line.has_context for line in found.lines] == [at < found.with_context for at in range(found.uses)]


@pytest.mark.parametrize(
    "form", [list, lambda sentences: type("Stream", (), {"__iter__": lambda _: iter(sentences)})()]
)
def test_a_run_marks_where_rare_words_stood(form):
    sentences = [[f"x{n}", "old", f"y{n}", f"z{n}", "oak", "tree", f"w{n}"] for n in range(20)]
    Word2Vec(form(sentences), vector_size=8, min_count=2, epochs=2, workers=1, callbacks=[Monitor("run")])
    embedding = open_source("run")
    lines = concordance(embedding, embedding.index["oak"]).lines
    assert lines == [([None, "old", None], ["tree", None], False)] * 20
