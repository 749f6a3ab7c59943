"""A Monitor on gensim's own classes must do the user's training no harm."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument

from w2vtui import Monitor
from w2vtui.monitor import session, stock_text
from w2vtui.monitor.stock import _FileProgress
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source

STOCK = ["stock sgns", "stock fasttext"]


@pytest.fixture
def corpus_file(sentences):
    Path("c.txt").write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    return "c.txt"


class Passes:
    """Not a list, so that it can be sampled only as it goes by."""

    def __init__(self, sentences, fail_in=None):
        self.sentences, self.fail_in, self.passes = sentences, fail_in, 0

    def __iter__(self):
        self.passes += 1
        yield from self.sentences[:400]
        if self.passes == self.fail_in:
            raise ConnectionError("the database went away")
        yield from self.sentences[400:]


@pytest.mark.parametrize("kind", STOCK)
def test_a_corpus_file_is_watched_without_changing_the_vectors(kind, train, corpus_file):
    model = train(kind, Monitor("a"), corpus_file=corpus_file)
    np.testing.assert_array_equal(model.wv.vectors, train(kind, corpus_file=corpus_file).wv.vectors)
    run = Run("a")
    assert (run.status.state, run.status.words, run.status.immediate) == ("finished", 32_000, False)
    assert run.curve("loss").values[0] == pytest.approx(run.status.references["untrained"], rel=0.01)
    assert run.status.loss < 0.7 * run.curve("loss").values[0]


def test_a_corpus_file_is_stopped_and_resumed_between_epochs(train, corpus_file, at):
    monitor = Monitor("a", rate_factor=0.5)
    train("stock sgns", at(monitor, 0.5, lambda _: monitor.request("stop")), corpus_file=corpus_file)
    assert (Run("a").status.state, Run("a").status.progress) == ("stopped", 0.5)
    resumed = train("stock sgns", Monitor("a", resume=True), corpus_file=corpus_file)
    halved = train("stock sgns", corpus_file=corpus_file, alpha=0.0125, min_alpha=0.00005)
    np.testing.assert_array_equal(resumed.wv.vectors, halved.wv.vectors)
    assert resumed.alpha == 0.025


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows where a file is being read")
def test_progress_inside_an_epoch_follows_the_workers_places_in_the_file():
    Path("c.txt").write_bytes(bytes(3000))
    reading = _FileProgress("c.txt", 3)
    with Path("c.txt").open("rb", 0) as first, Path("c.txt").open("rb", 0) as last:
        first.seek(500)
        last.seek(2250)
        assert max(reading.share() for _ in range(4)) == 0  # one worker is not accounted for
        reading.finished.add(1)
        assert max(reading.share() for _ in range(4)) == pytest.approx(1750 / 3000)


def test_an_iterable_is_read_no_more_often_than_gensim_reads_it(train, sentences):
    corpus = Passes(sentences)
    model = train("stock sgns", Monitor("a"), sentences=corpus)
    assert corpus.passes == 5
    np.testing.assert_array_equal(model.wv.vectors, train("stock sgns").wv.vectors)
    assert Run("a").status.loss < 3 and np.count_nonzero(open_source("a").text >= 0) == 8000


@pytest.mark.parametrize("form", ["list", "file", "stream"])
def test_the_sample_is_bounded_and_spread_over_the_corpus(form, monkeypatch):
    monkeypatch.setattr(stock_text, "WORDS", 5000)
    sentences = [[f"word{number // 1000}"] * 10 for number in range(10_000)]
    sample = stock_text.StockText({f"word{tenth}": tenth for tenth in range(10)})
    Path("c.txt").write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    sample.open({"list": sentences, "file": "c.txt", "stream": iter(sentences)}[form], is_file=form == "file")
    for start in range(0, 10_000 * sample.collecting, 500):
        sample.offer(sentences[start : start + 500], 0.05)
    text = sample.text()
    assert 2500 < len(text) < 12_000 and {0, 2, 4, 6, 8} <= set(text.tolist())


def test_an_error_in_the_iterable_is_raised_where_gensim_would_hang(train, sentences):
    with pytest.raises(ConnectionError):
        train("stock sgns", Monitor("a"), sentences=Passes(sentences, fail_in=3))
    assert (Run("a").status.state, Run("a").status.error) == ("failed", "ConnectionError: the database went away")


def test_a_fault_in_watching_does_not_fail_the_training(train, monkeypatch, capsys):
    monkeypatch.setattr(session.Session, "on_chunk", lambda self: 1 / 0)
    np.testing.assert_array_equal(train("stock sgns", Monitor()).wv.vectors, train("stock sgns").wv.vectors)
    assert capsys.readouterr().err.count("ZeroDivisionError") == 1


def test_a_run_folder_that_is_removed_does_not_fail_the_training(train, at):
    monitor = Monitor("a", checkpoint_every=0)
    model = train("stock sgns", at(monitor, 0.3, lambda _: monitor.path.rename("gone")))
    model.train([["oak1", "oak2"]], total_examples=1, epochs=1, callbacks=[monitor])
    assert model.train_count == 2


def test_another_model_trains_unwatched(sentences, capsys):
    documents = [TaggedDocument(sentence, [0]) for sentence in sentences[:20]]
    assert Doc2Vec(documents, vector_size=8, min_count=1, epochs=1, callbacks=[Monitor("a")]).train_count == 1
    assert "cannot watch a Doc2Vec" in capsys.readouterr().err and Run("a").status.state == "failed"


def test_training_that_another_callback_ends_shows_as_stopped(train, sentences, until):
    class Enough(CallbackAny2Vec):
        def on_epoch_begin(self, model):
            raise StopIteration

    model, monitor = train("stock sgns"), Monitor("a")
    with pytest.raises(StopIteration):
        model.train(sentences, total_examples=800, epochs=2, callbacks=[monitor, Enough()])
    until(lambda: Run("a").status.state == "stopped")
    assert vars(model).keys() == vars(train("stock sgns")).keys()


OPEN_WITHOUT_US = """
import sys, glob
sys.modules["w2vtui"] = None
from gensim.utils import SaveLoad
from gensim.models import FastText, Word2Vec
for name in glob.glob("*.model"):
    model = (FastText if "fasttext" in name else Word2Vec).load(name)
    before = model.wv["oak1"].copy()
    model.train([["oak1", "tin2"] * 50], total_examples=1, epochs=1)
    print(name, (model.wv["oak1"] != before).any())
"""


class Save(CallbackAny2Vec):
    def __init__(self, name):
        self.name = name

    def on_epoch_begin(self, model):
        model.save(f"{self.name}-begin.model")

    def on_epoch_end(self, model):
        model.save(f"{self.name}-end.model")

    def __reduce__(self):
        return CallbackAny2Vec, ()


def test_every_saved_file_opens_and_trains_without_w2vtui(train):
    for kind in STOCK:
        train(kind, Monitor(), Save(kind), epochs=1).save(f"{kind}-after.model")
    shown = subprocess.run([sys.executable, "-c", OPEN_WITHOUT_US], check=True, capture_output=True, text=True)
    assert shown.stdout.count("True") == 6


def test_a_users_own_queries_are_not_spoiled(train):
    model = train("stock sgns", Monitor(validation=[["oak1", "oak2"]], evaluate=True))
    assert model.wv.norms is None and type(model) is Word2Vec
