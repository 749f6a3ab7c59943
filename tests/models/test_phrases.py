"""Phrases against gensim's: the same counts, scores and sentences, in the same order."""

import copy
import pickle
import pickletools
from pathlib import Path

import gensim
import numpy as np
import pytest
from gensim.models import phrases as stock
from gensim.models.word2vec import LineSentence
from hypothesis import given, settings
from hypothesis import strategies as st

from w2vtui import Corpus, InputError, Word2Vec
from w2vtui.corpus.sentences import BREAK
from w2vtui.models import phrased
from w2vtui.models.inputs import Reader, Stored
from w2vtui.models.phrases import FrozenPhrases, Phrases

WORDS = ["a", "b", "c", "of", "the", "a_b", "b_c", "a_of", "_", "", "ab", "é\n", "\ud800", "a_word_of_many_bytes_in_it"]
corpora = st.lists(st.lists(st.sampled_from(WORDS[:5]) | st.sampled_from(WORDS), max_size=14), max_size=16)


def odd_scorer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return (worda_count + 2 * wordb_count + bigram_count + len_vocab + corpus_word_count) % 4 or float("nan")


@pytest.fixture(autouse=True)
def kernels_always(monkeypatch):
    monkeypatch.setattr(phrased, "FEW_WORDS", 0)
    monkeypatch.setattr(phrased, "STREAM_BATCH", 40)


class Stream:
    def __init__(self, sentences):
        self.sentences = sentences

    def __iter__(self):
        return (iter(sentence) for sentence in self.sentences)


def prose(sentences=600, length=12, seed=0):
    """Random words, among which "new york" and "bank of england" are frequent."""
    rng = np.random.default_rng(seed)
    parts = [f"w{n}" for n in range(300)] + ["new york", "bank of england", "of", "the"] * 6
    return [" ".join(parts[at] for at in rng.integers(len(parts), size=length)).split() for _ in range(sentences)]


def as_trained(transformed):
    """The sentences that a trainer gets."""
    source = transformed.read_with(Reader(), 1)
    if not isinstance(source, Stored):
        return list(source)
    corpus = source.corpus
    parts = np.split(corpus.ids, np.flatnonzero(corpus.ids == BREAK) + 1)[:-1]
    sentences = [[corpus.tokens[at] for at in part[:-1]] for part in parts]
    plain = Corpus.from_sentences(sentences)
    assert (corpus.tokens, corpus.counts.tolist(), source.examples) == (plain.tokens, plain.counts.tolist(), len(parts))
    return sentences


def same(ours, theirs):
    return repr(list(ours.items())) == repr(list(theirs.items()))  # in order, with types, and NaN equal to itself


@settings(max_examples=100)
@given(
    corpora,
    corpora,
    st.sampled_from([("default", 0.01), ("default", 0.4), ("npmi", -0.5), ("npmi", 0.1), (odd_scorer, 1)]),
    st.sampled_from(["_", "_", "_", " ", "__", "·", ""]),
    st.sampled_from([(), ("of", "the"), ("of", "")]),
    st.sampled_from([1, 1, 1.5, 2]),
    st.sampled_from([10**6, 10**6, 25, 6]),
    st.booleans(),
)
def test_any_corpus_gives_gensims_results(first, second, scoring, delimiter, connectors, min_count, most, peek):
    how = {"scoring": scoring[0], "threshold": scoring[1], "delimiter": delimiter, "connector_words": connectors}
    ours, theirs = (kind(first, min_count, max_vocab_size=most, **how) for kind in (Phrases, stock.Phrases))
    if peek:
        assert same(ours.vocab, theirs.vocab)
    ours.add_vocab(Stream(second))
    theirs.add_vocab(second)
    assert (str(ours), ours.min_reduce) == (str(theirs), theirs.min_reduce)
    text, models = [["a", "b"], *second, *first, ["new", "a"]], [(ours, theirs)]
    if delimiter:
        assert same(ours.export_phrases(), theirs.export_phrases())
        models.append((ours.freeze(), theirs.freeze()))
    for mine, reference in models:
        expected = list(reference[text])
        assert as_trained(mine[text]) == as_trained(mine[Stream(text)]) == expected
        assert same(mine.find_phrases(text), reference.find_phrases(text))
        second_layer = Phrases(mine[text], 1, **how), stock.Phrases(expected, 1, **how)
        assert as_trained(second_layer[0][mine[text]]) == list(second_layer[1][expected])
        assert same(second_layer[0].vocab, second_layer[1].vocab)
    assert peek or "vocab" not in vars(ours)
    assert list(ours[text]) == list(theirs[text])
    assert same(ours.vocab, theirs.vocab)
    assert ours.corpus_word_count == theirs.corpus_word_count


@pytest.mark.parametrize(("kind", "most"), [("list", 10**7), ("list", 90_000), ("corpus", 10**7), ("file", 20_000)])
def test_long_sentences_are_cut_only_where_gensim_gets_them_cut(kind, most):
    sentences = [*prose(1500), ["new", "york"] * 5000, ["a"] + ["new", "york"] * 25_000, *prose(1500, seed=1)]
    Path("text").write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    source = {"list": sentences, "corpus": Corpus.from_sentences(sentences), "file": LineSentence("text")}[kind]
    ours, theirs = (model(source, threshold=0.1, max_vocab_size=most) for model in (Phrases, stock.Phrases))
    assert as_trained(ours.freeze()[source]) == list(theirs.freeze()[source])
    assert same(ours.vocab, theirs.vocab)


@pytest.mark.parametrize("wrap", [list, iter, Stream])
def test_training_on_joined_sentences_equals_training_on_gensims(wrap):
    sentences, how = prose(), {"connector_words": stock.ENGLISH_CONNECTOR_WORDS}
    ours = Word2Vec(Phrases(sentences, **how).freeze()[wrap(sentences)], workers=1, epochs=2)
    theirs = Word2Vec(list(stock.Phrases(sentences, **how).freeze()[sentences]), workers=1, epochs=2)
    assert {"new_york", "bank_of_england"} <= ours.wv.key_to_index.keys()
    assert (ours.wv.index_to_key, ours.corpus_count) == (theirs.wv.index_to_key, theirs.corpus_count)
    assert wrap is Stream or np.array_equal(ours.wv.vectors, theirs.wv.vectors)


def test_a_trainer_gets_word_ids():
    sentences = prose()
    assert isinstance(Reader().read(Phrases(sentences)[sentences], None), Stored)


def test_edits_to_the_model_and_the_text_count():
    sentences = prose()
    model = Phrases(sentences)
    frozen = model.freeze()
    live, fixed = model[sentences], frozen[sentences]
    sentences[0] = ["new", "york", "x", "y"]
    assert as_trained(live)[0] == as_trained(fixed)[0] == live[0] == ["new_york", "x", "y"]
    del model.vocab["new_york"], frozen.phrasegrams["new_york"]
    model.vocab |= {"x": 9, "y": 9, "x_y": 9}
    frozen.phrasegrams["x_y"] = float("inf")
    assert as_trained(live)[0] == as_trained(fixed)[0] == live[0] == ["new", "york", "x_y"]
    assert len(live) == len(sentences)


def test_a_subclass_has_its_say():
    class NoYork(Phrases):
        def score_candidate(self, word_a, word_b, in_between):
            return (None, None) if word_b == "york" else super().score_candidate(word_a, word_b, in_between)

    sentences = prose()
    model = NoYork(sentences, connector_words={"of"})
    found = {word for sentence in as_trained(model[sentences]) for word in sentence if "_" in word}
    assert found == set(model.export_phrases()) == {"bank_of_england"}


@pytest.mark.parametrize("frozen", [False, True])
def test_files_go_both_ways(frozen):
    sentences = prose()
    ours, theirs = (kind(sentences, scoring="npmi", threshold=0.5) for kind in (Phrases, stock.Phrases))
    ours, theirs = (ours.freeze(), theirs.freeze()) if frozen else (ours, theirs)
    ours.save("ours")
    theirs.save("theirs.gz")
    assert not any("w2vtui" in str(argument) for _, argument, _ in pickletools.genops(Path("ours").read_bytes()))
    plain = stock.Phrases.load("ours")
    assert type(plain) is type(theirs)
    copies = [Phrases.load("ours"), FrozenPhrases.load("theirs.gz"), pickle.loads(pickle.dumps(ours)), copy.copy(ours)]
    assert {type(model) for model in copies} == {type(ours)}
    for model in (plain, *copies):
        assert model.scoring is stock.npmi_scorer
        assert model.find_phrases(sentences) == theirs.find_phrases(sentences) != {}


def test_a_scorer_of_ones_own_needs_trust():
    Phrases(prose(), scoring=odd_scorer).save("model")
    with pytest.raises(InputError, match=r"odd_scorer.*trusted=True"):
        Phrases.load("model")
    assert Phrases.load("model", trusted=True).scoring is odd_scorer
    gensim.models.KeyedVectors(3).save("vectors")
    with pytest.raises(InputError, match="holds a KeyedVectors, not a Phrases"):
        Phrases.load("vectors")


@pytest.mark.parametrize("few", [0, 100])
@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ("corpus.txt", "in place of sentences"),
        (["new york"], "Sentence 1 is the string"),
        ([["a"], "new york"], "Sentence 2 is the string"),
        ([["a"], None], "Sentence 2 is None"),
        ([["a", 7]], "the token 7 is not one"),
        (7, "must be an iterable"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(sentences, message, few, monkeypatch):
    monkeypatch.setattr(phrased, "FEW_WORDS", few)
    model = Phrases([["a", "b"]])
    with pytest.raises(TypeError, match=message):
        model.add_vocab(sentences)
    assert (model.vocab, model.corpus_word_count) == ({"a": 1, "b": 1, "a_b": 1}, 2)
    with pytest.raises(InputError, match="Split the text"):
        model["new york"]
