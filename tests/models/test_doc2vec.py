"""What Doc2Vec has beyond the other models: tags, and inference."""

import copy
import pickle
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import gensim.models
import numpy as np
import pytest
from gensim.models.doc2vec import TaggedDocument, TaggedLineDocument
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from w2vtui import Doc2Vec, InputError, Monitor, Notice, Run, load_vectors, trace
from w2vtui.analysis.neighbours import neighbours
from w2vtui.errors import DivergedError, TrainingError
from w2vtui.export import export_source
from w2vtui.objectives.base import objective_for
from w2vtui.runs.sources import open_source

TOPICS = [["oak", "elm", "fir", "ash", "yew", "birch"], ["tin", "lead", "zinc", "gold", "iron", "copper"]]
TEXTS = [np.random.default_rng(n).choice(TOPICS[n % 2], 30).tolist() for n in range(200)]
DOCUMENTS = [TaggedDocument(words, [n]) for n, words in enumerate(TEXTS)]
MODES = {"dbow": {"dm": 0}, "words": {"dm": 0, "dbow_words": 1}, "mean": {}, "sum": {"dm_mean": 0}}
small = partial(Doc2Vec, vector_size=20, min_count=1, workers=1, sample=0, epochs=10)


class Again:
    def __init__(self, documents):
        self.documents = documents

    def __iter__(self):
        return iter(self.documents)


def train(model, documents=DOCUMENTS):
    return model.train(documents, total_examples=len(DOCUMENTS), epochs=model.epochs)


def same_topic(model, vectors):
    """The share of these documents' nearest tags that have their topic."""
    nearest = [[tag for tag, _ in model.dv.most_similar([vector], topn=5, clip_end=100)] for vector in vectors]
    return np.mean(np.array(nearest) % 2 == np.arange(len(vectors))[:, None] % 2)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("source", [list, Again])
@pytest.mark.parametrize("mode", MODES)
def test_documents_find_their_topic(mode, source, workers):
    model = small(source(DOCUMENTS), workers=workers, window=1, epochs=20, **MODES[mode])
    assert same_topic(model, model.dv.vectors) > 0.8  # by chance, 0.5
    assert same_topic(model, model.infer_vectors(words[::-1] for words in TEXTS[:40])) > 0.8


def test_only_dbow_without_words_leaves_the_word_vectors_alone():
    for mode, settings in MODES.items():
        model = small(**settings)
        model.build_vocab(DOCUMENTS)
        before = model.wv.vectors.copy()
        train(model)
        assert (model.wv.vectors == before).all() == (mode == "dbow")


def test_dm_mean_is_obeyed():
    assert (small(dm_mean=0).cbow_mean, Doc2Vec(None, None, 20, 0).cbow_mean, small().cbow_mean) == (0, 0, 1)


TAG_LISTS = st.lists(st.sampled_from([0, 1, 4, np.int64(2), "a", "b", "1", ("x", 1)]), max_size=3)


@given(
    st.lists(st.builds(TaggedDocument, st.lists(st.sampled_from(TOPICS[0]), max_size=5), TAG_LISTS), max_size=6),
    st.sampled_from([list, tuple, Again, iter]),
    st.sampled_from([{}, {"hs": 1}, {"max_vocab_size": 3}, {"dm_concat": 1}]),
)
def test_the_vocabulary_tags_and_starting_vectors_are_gensims(documents, form, settings):
    documents = [TaggedDocument(["oak", "elm", "oak"], ["first"]), *documents]
    ours, theirs = (kind(vector_size=8, min_count=1, **settings) for kind in (Doc2Vec, gensim.models.Doc2Vec))
    ours.build_vocab(form(documents))
    theirs.build_vocab(documents)
    assert (ours.corpus_count, ours.corpus_total_words) == (theirs.corpus_count, theirs.corpus_total_words)
    for side in "wv", "dv":
        mine, stock = getattr(ours, side), getattr(theirs, side)
        assert (mine.index_to_key, mine.key_to_index) == (stock.index_to_key, stock.key_to_index)
        assert_array_equal(mine.vectors, stock.vectors)
    for name in "word_count", "doc_count":
        assert_array_equal(ours.dv.expandos[name], theirs.dv.expandos[name])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("block", [7, 1 << 20])
def test_a_lines_tag_is_its_number_whatever_is_blank(ending, block, monkeypatch):
    monkeypatch.setattr("w2vtui.corpus.sources.BLOCK", block)
    texts = [[], *TEXTS[:20], [], [], *TEXTS[20:40], TEXTS[0] * 400, []]
    Path("d.txt").write_bytes("".join(" ".join(words) + " " + ending for words in texts).encode("utf-8-sig"))
    expected = small([TaggedDocument(words, [n]) for n, words in enumerate(texts)], epochs=1)
    for model in small(corpus_file=Path("d.txt"), epochs=1), small(TaggedLineDocument("d.txt"), epochs=1):
        assert (model.corpus_count, model.dv.index_to_key) == (45, list(range(45)))
        moved = (model.dv.vectors != untouched(model)).any(axis=1)
        assert moved.tolist() == list(map(bool, texts)) == (expected.dv.vectors != untouched(model)).any(1).tolist()


def untouched(model):
    stock = gensim.models.KeyedVectors(model.vector_size)
    stock.index_to_key = model.dv.index_to_key
    stock.resize_vectors(model.seed + 7919)
    return stock.vectors


def test_a_changed_list_of_tags_is_seen():
    documents = [TaggedDocument(words, [0]) for words in TEXTS] + [TaggedDocument(["oak"], [1])]
    model = small(documents)
    for document in documents:
        document.tags[0] = 1
    before = model.dv.vectors.copy()
    train(model, documents)
    assert (model.dv.vectors != before).any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize("mode", MODES)
def test_a_locked_tag_stays(mode):
    model = small(**MODES[mode])
    model.build_vocab(documents := [TaggedDocument(words, [n, f"topic{n % 2}"]) for n, words in enumerate(TEXTS)])
    model.dv.vectors_lockf = np.ones(202, np.float32)
    model.dv.vectors_lockf[[3, 201]] = 0
    train(model, documents)
    assert np.flatnonzero((model.dv.vectors == untouched(model)).all(axis=1)).tolist() == [3, 201]


def test_an_update_adds_tags_and_keeps_the_old_ones():
    model = small([TaggedDocument(words, [n, f"topic{n % 2}"]) for n, words in enumerate(TEXTS[:100])], dm=0)
    before = {tag: model.dv[tag].copy() for tag in model.dv.index_to_key}
    new = [TaggedDocument([*words, "pine"], [n, "topic0", "late"]) for n, words in enumerate(TEXTS[:10], 100)]
    with pytest.warns(Notice, match="Tags such as 100 have no vector"):
        copy.deepcopy(model).train(new, total_examples=10, epochs=1)
    model.build_vocab(new, update=True)
    assert model.dv.index_to_key == [*range(110), "topic0", "topic1", "late"]
    assert [model.dv.get_vecattr(tag, "doc_count") for tag in ("topic0", "topic1", "late")] == [60, 50, 10]
    for tag, vector in before.items():
        assert_array_equal(model.dv[tag], vector)
    model.train(new, total_examples=10, epochs=20)
    assert same_topic(model, model.dv.vectors[:110]) > 0.9


@pytest.mark.parametrize(
    ("documents", "error", "message"),
    [
        (TEXTS, TypeError, "Document 1 .* has no words and tags"),
        (["some text"], TypeError, "Document 1 .* has no words and tags"),
        ([TaggedDocument("some text", [0])], TypeError, "Sentence 1 is the string"),
        ([DOCUMENTS[0], TaggedDocument(["oak"], "doc1")], TypeError, r"document 2 .* Write \['doc1'\]"),
        ([TaggedDocument(["oak"], 5)], TypeError, r"Write \[5\]"),
        ([TaggedDocument(["oak"], [20240101123])], InputError, r"20240101123.* use str\(id\)"),
        ([TaggedDocument(["oak"], [-1])], InputError, "the tag -1"),
    ],
)
def test_bad_documents_are_refused_and_change_nothing(documents, error, message):
    with pytest.raises(error, match=message):
        small(documents)
    model = small(DOCUMENTS[:9], epochs=1)
    before = model.dv.vectors.copy()
    if "string" not in message:
        with pytest.raises(error, match=message):
            model.build_vocab(documents, update=True)
    assert_array_equal(model.dv.vectors, before)
    assert model.dv.index_to_key == list(range(9))


def test_tags_without_rows_never_reach_a_kernel():
    model = small(DOCUMENTS, epochs=1)
    model.dv.vectors = model.dv.vectors[:5]
    with pytest.raises(TrainingError, match="should have 200 rows"):
        train(model)


@pytest.mark.parametrize("mode", ["dbow", "mean"])
def test_an_inferred_vector_depends_on_its_words_and_the_seed_alone(mode, monkeypatch):
    model = small(DOCUMENTS, sample=0.01, hs=1, **MODES[mode])
    together = model.infer_vectors(TEXTS)
    monkeypatch.setattr("w2vtui.models.window.inference.CHUNK_WORDS", 500)
    model.workers = 3
    assert_array_equal(model.infer_vectors(DOCUMENTS[::-1])[::-1], together)
    assert_array_equal(model.infer_vector(TEXTS[7]), together[7])
    assert (model.infer_vectors(TEXTS, seed=2) != together).any(axis=1).all()
    model.save("m", sep_limit=10)
    mapped = Doc2Vec.load("m", mmap="r")
    assert_array_equal(mapped.infer_vectors(TEXTS), together)
    assert isinstance(mapped.syn1neg, np.memmap)
    assert model.infer_vectors([]).shape == (0, 20)


def test_inference_follows_a_new_noise_distribution():
    model = small(DOCUMENTS)
    model.infer_vector(TEXTS[0])
    model.cum_table[:-1] //= 2
    assert_array_equal(model.infer_vector(TEXTS[0]), pickle.loads(pickle.dumps(model)).infer_vector(TEXTS[0]))


def test_inference_follows_edits_in_place():
    model = small(DOCUMENTS, epochs=1)
    model.infer_vector(TEXTS[0])
    wv, row = model.wv, model.wv.key_to_index["oak"]
    wv.index_to_key[row], wv.index_to_key[row - 1] = wv.index_to_key[row - 1], "oak"
    wv.key_to_index = {word: row for row, word in enumerate(wv.index_to_key)}
    for _ in range(2):
        assert_array_equal(model.infer_vector(TEXTS[0]), pickle.loads(pickle.dumps(model)).infer_vector(TEXTS[0]))
        model.cum_table[:] = np.cumsum(np.arange(1, len(wv) + 1) ** 4)


def test_a_second_inference_makes_no_pass_over_the_vocabulary(monkeypatch):
    model = small(DOCUMENTS, epochs=1)
    first = model.infer_vector(TEXTS[0])
    monkeypatch.delattr("w2vtui.models.layout.Layout.has_words")
    monkeypatch.delattr("w2vtui.models.window.inference.noise_table")
    assert_array_equal(model.infer_vector(TEXTS[0]), first)


def test_inference_says_what_it_could_not_do():
    model = small(DOCUMENTS, epochs=1)
    with pytest.warns(Notice, match="2 documents, from document 2 on"):
        vectors = model.infer_vectors([["oak"], ["absent"], []])
    assert vectors.all() and (vectors[1] != vectors[2]).all()
    for call in partial(model.infer_vector, "oak elm"), partial(model.infer_vectors, ["oak elm"]):
        with pytest.raises(TypeError, match="list of words"):
            call()
    with pytest.raises(DivergedError):
        model.infer_vector(TEXTS[0], alpha=1e38, epochs=20)
    with pytest.raises(TrainingError, match="build_vocab"):
        small().infer_vector(["oak"])


def test_concatenation_is_left_to_gensim_with_a_notice():
    with pytest.warns(Notice, match="dm_concat"):
        model = small(iter(DOCUMENTS), dm_concat=1, window=1, epochs=2)
    assert model.syn1neg.shape == (13, 60) and (model.dv.vectors != untouched(model)).all()
    with warnings.catch_warnings(action="error"):
        assert model.infer_vectors(TEXTS[:3]).shape == (3, 20)


def test_a_saved_model_needs_only_gensim():
    model = small(DOCUMENTS, epochs=1)
    model.infer_vector(["oak"])
    model.save("m")
    code = "import sys, gensim; gensim.models.Doc2Vec.load('m').infer_vector(['oak']); print('w2vtui' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.filterwarnings("ignore::w2vtui.Notice")
@pytest.mark.parametrize("mode", ["words", "mean"])
def test_a_run_resumes_exactly_and_shows_words_and_documents(mode, monkeypatch):
    documents = [TaggedDocument(words, [n, f"topic{n % 2}"]) for n, words in enumerate(TEXTS)]
    whole = small(Again(documents), **MODES[mode])
    with monkeypatch.context() as patch:
        patch.setattr(Monitor, "on_epoch_end", lambda monitor, model: monitor.request("stop"))
        small(Again(documents), callbacks=[Monitor("run", quiet=True)], **MODES[mode])
    assert Run("run").status.state == "stopped"
    small(Again(documents), callbacks=[Monitor("run", quiet=True, resume=True)], **MODES[mode]).save("model")
    for source in "run", "model":
        assert_array_equal(load_vectors(source).vectors, whole.wv.vectors)
        found = load_vectors(f"documents:{source}")
        assert found.index_to_key == whole.dv.index_to_key
        assert_array_equal(found.vectors, whole.dv.vectors)
        with pytest.raises(InputError, match="need a document"):
            trace(source, "oak", "elm")
    assert objective_for(Run("run").status.settings).title.startswith("Doc2Vec D")
    [written] = export_source("documents:run", "documents.txt")
    assert load_vectors(written).index_to_key[-3:] == ["199", "topic0", "topic1"]
    with pytest.raises(InputError, match="is an input"):
        export_source("documents:model", "model", "kv", replace=True)
    with pytest.raises(InputError, match="full gensim model"):
        export_source("run", "whole.model")


def test_untrained_words_are_never_shown_in_silence():
    small(DOCUMENTS, dm=0, epochs=1, callbacks=[Monitor("run", quiet=True)]).wv.save("words")
    assert "leaves the word vectors at random" in str(Run("run").status.alerts[0])
    for read in open_source, load_vectors:
        with pytest.warns(Notice, match="open documents:run"):
            read("run")
    assert neighbours(open_source("documents:run"), "7")
    with pytest.raises(InputError, match="no documents' vectors"):
        open_source("documents:words")
    with pytest.raises(InputError, match="no loss on it"):
        small(DOCUMENTS, callbacks=[Monitor("other", quiet=True, validation=TEXTS)])
