"""One behaviour suite for all the models."""

import errno
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec

import w2vtui
from w2vtui.errors import DivergedError, InputError
from w2vtui.models.warm import warm_start

MODELS = {
    "sgns": partial(w2vtui.Word2Vec, sg=1, sample=0),
    "cbow": partial(w2vtui.Word2Vec, sg=0, sample=0),
    "fasttext": partial(w2vtui.FastText, sg=1, sample=0, bucket=5000),
    "doc2vec": partial(w2vtui.Doc2Vec, dm=0, dbow_words=1, sample=0),
    "glove": w2vtui.GloVe,
    "softmax": w2vtui.SoftmaxSkipGram,
}
TOPICS = [["oak", "elm", "fir", "ash", "yew", "birch"], ["tin", "lead", "zinc", "gold", "iron", "copper"]]
RNG = np.random.default_rng(0)
LINES = [RNG.choice(TOPICS[i % 2] if i % 25 else TOPICS[0] + TOPICS[1], 8).tolist() for i in range(1200)]


class Document(list):
    """A sentence that Doc2Vec takes too."""

    def __init__(self, words, number=0):
        super().__init__(words)
        self.words, self.tags = words, [number]


@pytest.fixture(params=MODELS)
def make(request, monkeypatch):
    if request.param == "doc2vec":
        monkeypatch.setitem(globals(), "LINES", list(map(Document, LINES, range(len(LINES)))))
    return partial(MODELS[request.param], vector_size=20, min_count=1, workers=1, epochs=10)


def train(model, **options):
    return model.train(LINES, total_examples=len(LINES), epochs=model.epochs, **options)


@pytest.mark.parametrize("workers", [1, 3])
def test_it_learns_the_topics(make, workers):
    epochs = 300 if make.func is w2vtui.GloVe else 10  # its epoch is only 144 steps here
    model = make(LINES, workers=workers, epochs=epochs)
    assert type(model.wv).__module__.startswith("gensim.")
    assert model.wv.vectors.dtype == np.float32
    assert model.wv.vectors.flags.c_contiguous
    assert len(model.losses) == epochs
    assert model.losses[-1] < model.losses[0]
    for topic in TOPICS:
        assert {word for word, _ in model.wv.most_similar(topic[0], topn=5)} == set(topic[1:])


def test_a_seed_fixes_the_vectors_however_the_text_comes(make):
    Path("c.txt").write_text("".join(" ".join(line) + "\n" for line in LINES))
    first, in_steps = make(LINES).wv.vectors, make()
    in_steps.build_vocab(LINES)
    train(in_steps)
    for same in in_steps, make(corpus_file="c.txt"), make(iter(LINES)):
        np.testing.assert_array_equal(same.wv.vectors, first)
    assert (make(LINES, seed=2).wv.vectors != first).all()


def test_callbacks_come_in_order_and_see_current_vectors(make):
    class Watch(CallbackAny2Vec):
        def on_train_begin(self, model):
            calls.append("begin")

        def on_epoch_begin(self, model):
            calls.append("(")

        def on_epoch_end(self, model):
            calls.append(")")
            seen.append(model.wv.vectors.copy())
            assert model.wv.most_similar(model.wv["oak"], topn=1)[0][1] == pytest.approx(1, abs=1e-5)

        def on_train_end(self, model):
            calls.append("end")

    calls, seen = [], []
    model = make(LINES, epochs=2, callbacks=[Watch()])
    assert calls == ["begin", "(", ")", "(", ")", "end"]
    assert (seen[0] != seen[1]).any()
    np.testing.assert_array_equal(seen[1], model.wv.vectors)
    np.testing.assert_array_equal(make(LINES, epochs=2).wv.vectors, model.wv.vectors)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_a_loaded_model_trains_on_as_the_first_would(make, mmap):
    model = make(LINES, epochs=2)
    model.save(Path("m.model"), sep_limit=10)
    copies = type(model).load("m.model", mmap=mmap), pickle.loads(pickle.dumps(model))
    train(model)
    for twin in copies:
        train(twin)
        np.testing.assert_array_equal(twin.wv.vectors, model.wv.vectors)


@pytest.mark.parametrize("sep_limit", [10, 10**7])
def test_a_failed_save_leaves_the_old_files_whole(make, sep_limit):
    class FullDisk:
        def __reduce__(self):
            raise OSError(errno.ENOSPC, "No space left on device")

    model = make(LINES, epochs=1)
    model.save("m.model", sep_limit=sep_limit)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    train(model)
    model.comment = FullDisk()
    with pytest.raises(OSError, match="No space"):
        model.save("m.model", sep_limit=sep_limit)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    assert model.wv.most_similar("oak")


def test_an_empty_vocabulary_says_why(make):
    with pytest.raises(RuntimeError, match="corpus is empty"):
        make([])
    with pytest.raises(RuntimeError, match=r"min_count=9.*highest count in the corpus is 3"):
        make([Document(["a", "b", "a", "a"])], min_count=9)
    with pytest.raises(RuntimeError, match="build_vocab"):
        train(make())


def test_text_is_not_taken_for_sentences(make):
    for text in "c.txt", ["hello world"]:
        with pytest.raises(TypeError, match=r"lists? of words"):
            make(text)


def test_divergence_is_an_error_that_names_the_rate(make):
    with pytest.raises(DivergedError, match="alpha"):
        make(LINES, alpha=1e4)


@pytest.mark.parametrize("freeze", [False, True])
def test_a_warm_start(make, freeze):
    start, model = KeyedVectors(20), make()
    start.add_vectors(["oak", "tin", "absent"], np.random.default_rng(1).normal(0, 0.2, (3, 20)))
    model.build_vocab(LINES)
    assert warm_start(model, start, freeze) == 2
    np.testing.assert_allclose(model.wv["oak", "tin"], start["oak", "tin"], atol=1e-6)
    other = model.wv["elm"].copy()
    train(model)
    assert np.allclose(model.wv["oak", "tin"], start["oak", "tin"], atol=1e-6) == freeze
    assert (model.wv["elm"] != other).all()
    with pytest.raises(InputError, match="3 dimensions"):
        warm_start(model, KeyedVectors(3))


def test_recording_changes_no_vector(make):
    class Record:
        def on_start(self, training):
            training.job.watch([2], len(training.model.wv))

    np.testing.assert_array_equal(make(LINES, callbacks=[Record()]).wv.vectors, make(LINES).wv.vectors)
