"""With `watch`, calls of `train` become runs."""

from pathlib import Path

import gensim.models
import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec

import w2vtui
from w2vtui.plugin import watching
from w2vtui.runs.home import list_runs

SMALL = {"vector_size": 8, "workers": 1, "min_count": 1, "sample": 0, "epochs": 2}
LINES = [[f"w{(3 * i + j * j) % 50}" for j in range(9)] for i in range(200)]


@pytest.fixture(autouse=True)
def watched(monkeypatch):
    monkeypatch.setattr(watching, "_small_calls", iter(range(1, 1000)))
    watching._say_once.cache_clear()
    w2vtui.patch(watch=True)


def states():
    return sorted(w2vtui.Run(path).status.state for path in list_runs())


def test_each_call_is_a_run_and_the_programs_callbacks_stay(capsys):
    class Counting(CallbackAny2Vec):
        epochs = 0

        def on_epoch_end(self, model):
            self.epochs += 1

    model = gensim.models.FastText(LINES, bucket=500, callbacks=[counting := Counting()], **SMALL)
    model.train(LINES, None, 200, None, 3, None, None, 0, 2, 1.0, False, [counting])
    assert states() == ["finished"] * 2 and counting.epochs == 5 and not capsys.readouterr().out
    assert min(abs(w2vtui.Run(run).snapshot().embedding.vectors - model.wv.vectors).max() for run in list_runs()) < 1e-6


def test_watching_leaves_the_vectors_as_they_are():
    model = gensim.models.Word2Vec(LINES, **SMALL)
    w2vtui.unpatch()
    np.testing.assert_array_equal(model.wv.vectors, w2vtui.Word2Vec(LINES, **SMALL).wv.vectors)
    assert states() == ["finished"]


def test_doc2vec_makes_one_run_and_shows_itself():
    documents = [gensim.models.doc2vec.TaggedDocument(line, [number]) for number, line in enumerate(LINES)]
    model = gensim.models.Doc2Vec(documents, dm=0, window=0, **SMALL)  # as karateclub calls it
    assert "Doc2Vec" in model._repr_html_() and model.infer_vector(LINES[0]).any()
    assert states() == ["finished"]


def test_a_call_with_its_own_monitor_gets_no_second_one():
    gensim.models.Word2Vec(LINES, callbacks=[w2vtui.Monitor("mine")], **SMALL)
    assert [run.name for run in list_runs()] == ["mine"]


def test_only_the_first_small_calls_are_runs(monkeypatch, capsys):
    monkeypatch.setattr(watching, "SMALL_RUNS", 2)
    monkeypatch.setattr(watching, "SMALL_CALL", 1000)
    model = gensim.models.Word2Vec(**SMALL)
    model.build_vocab(LINES)
    for line in LINES[:30]:
        model.train([line], total_examples=model.corpus_count, epochs=1)
    assert len(list_runs()) == 2 and capsys.readouterr().err.count("small calls") == 1
    model.train(iter(LINES), total_examples=200, epochs=1)
    assert len(list_runs()) == 3


def test_an_error_is_the_programs_and_fails_the_run():
    with pytest.raises(RuntimeError, match="no vocabulary"):
        gensim.models.Word2Vec().train(LINES, total_examples=200, epochs=1)
    assert states() == ["failed"]


def test_the_program_goes_on_where_no_run_can_be_made(monkeypatch, capsys):
    Path("a file").touch()
    monkeypatch.setenv("W2VTUI_HOME", "a file/runs")
    assert gensim.models.Word2Vec(LINES, **SMALL).losses
    assert "unwatched" in capsys.readouterr().err
