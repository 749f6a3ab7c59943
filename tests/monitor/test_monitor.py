"""What a Monitor records, for every model on both engines."""

import gc
import json
import stat
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess
from single_steps import sample_loss

from w2vtui import Monitor, load_vectors
from w2vtui.analysis.neighbours import neighbours
from w2vtui.errors import DivergedError, InputError
from w2vtui.monitor import observer
from w2vtui.runs import folder
from w2vtui.runs.home import list_runs
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source

ENGINES = ["sgns", "stock sgns"]


def test_a_run_holds_the_curve_and_the_final_vectors(kind, train):
    model = train(kind, Monitor("a"))
    run = Run("a")
    status, loss = run.status, run.curve("loss")
    assert (status.state, status.progress, status.epoch, status.words) == ("finished", 1, 4, pytest.approx(32_000))
    assert status.engine == ("gensim" if "stock" in kind else "numba")
    assert (status.vocabulary, status.kept, status.error) == (60, pytest.approx(1), "")
    assert len(loss.values) >= 4 and (np.diff(loss.words) > 0).all() and status.loss < loss.values[0]
    embedding = open_source("a")
    assert list(embedding.words) == model.wv.index_to_key
    np.testing.assert_allclose(embedding.vectors, model.wv.vectors, atol=1e-6)
    assert embedding.counts.sum() == np.count_nonzero(embedding.text >= 0) == 8000
    assert {"context", "nodes"} & embedding.tables.keys()
    assert neighbours(embedding, "oak1", 1)[0].word == model.wv.most_similar("oak1")[0][0]
    np.testing.assert_array_equal(load_vectors("a")["oak1"], embedding.vectors[embedding.index["oak1"]])


def test_watching_changes_no_vector(kind, train, at, sentences):
    monitor = Monitor(checkpoint_every=0.01, validation=sentences[:50])
    watched = train(kind, at(monitor, 0, lambda _: Run(monitor.path).refresh(watching=True)))
    np.testing.assert_array_equal(watched.wv.vectors, train(kind).wv.vectors)


@pytest.mark.parametrize("kind", ["sgns", "cbow", "fasttext", "softmax"])
def test_the_sample_loss_agrees_with_the_kernels_own(kind, train):
    model = train(kind, Monitor("a"), epochs=8)
    embedding = open_source("a")
    assert sample_loss(embedding, embedding.text) == pytest.approx(model.losses[-1], rel=0.03)


@pytest.mark.parametrize("kind", ["sgns", "cbow", "fasttext"])
def test_both_engines_show_the_same_loss_with_any_number_of_workers(kind, train):
    train(kind, Monitor("ours"), epochs=8)
    for workers in 1, 4:
        train(f"stock {kind}", Monitor(f"stock{workers}"), epochs=8, workers=workers)
        assert Run(f"stock{workers}").status.loss == pytest.approx(Run("ours").status.loss, rel=0.05)


@pytest.mark.parametrize("kind", ENGINES)
def test_a_rate_of_a_half_on_lee_is_worse_and_fails(kind, train):
    lee = [simple_preprocess(line) for line in Path(datapath("lee_background.cor")).read_text().splitlines()]
    settings = {"sentences": lee, "vector_size": 100, "min_count": 5, "window": 5, "sample": 1e-3, "epochs": 2}
    train(kind, Monitor("usual"), alpha=0.025, **settings)
    train(kind, Monitor("high"), alpha=0.5, **settings)
    usual, high = Run("usual").status, Run("high").status
    assert usual.state == "finished" and not any(alert.fatal for alert in usual.alerts)
    assert high.loss > 2 * usual.loss
    assert (high.state, high.alerts[0].kind) == ("failed", "divergence") and "alpha" in high.error


@pytest.mark.parametrize("kind", ENGINES)
def test_the_share_kept_by_subsampling_is_shown_with_a_hint(kind, train, make_sentences, capsys):
    train(kind, Monitor("a"), sentences=make_sentences(300, words_per_topic=10), sample=1e-3)
    status = Run("a").status
    assert status.kept == pytest.approx(0.24, abs=0.01)
    assert "subsampling" in [alert.kind for alert in status.alerts]
    assert "keeps only 24%" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ENGINES)
def test_one_monitor_serves_several_calls(kind, train, sentences):
    monitor = Monitor("a")
    model = train(kind, monitor, epochs=1)
    assert Run("a").status.state == "finished"
    more = [[word + "x" for word in sentence] for sentence in sentences]
    model.build_vocab(more, update=True)
    model.train(more, total_examples=len(more), epochs=2, callbacks=[monitor])
    run = Run("a")
    assert (run.status.state, run.status.words, run.status.vocabulary) == ("finished", 24_000, 120)
    assert (np.diff(run.curve("loss").words) >= 0).all()
    np.testing.assert_array_equal(load_vectors("a")["oak1x"], model.wv["oak1x"])
    assert len(list((run.path / folder.SNAPSHOTS).glob("v*"))) == 2


def test_an_existing_run_is_never_overwritten(train):
    train("sgns", Monitor("a"))
    before = {path: path.read_bytes() for path in Path("a").rglob("*") if path.is_file() and path.name != folder.LOCK}
    with pytest.raises(InputError, match="never overwritten"):
        Monitor("a")
    with pytest.raises(InputError, match="has finished"):
        Monitor("a", resume=True)
    assert all(path.read_bytes() == data for path, data in before.items())


def test_a_run_is_private_listed_and_says_how_to_attach(train, capsys):
    monitor = Monitor("my runs/a")
    assert f"w2vtui attach '{monitor.path}'" in capsys.readouterr().err
    assert stat.S_IMODE(monitor.path.stat().st_mode) == 0o700
    assert list_runs() == [monitor.path.resolve()]
    assert Run(monitor.path).status.state == "starting"


@pytest.mark.parametrize("kind", ENGINES)
def test_progress_bar_and_plain_history(kind, train, capsys):
    monitor = Monitor(progress=True)
    train(kind, monitor)
    shown = capsys.readouterr()
    assert "epoch 4/4" in shown.err and "100%" in shown.err and not shown.out
    history = json.loads(json.dumps(monitor.history))
    assert (history[-1]["progress"], history[-1]["epoch"]) == (1, 4) and history[-1]["loss"] < 4


def test_a_with_block_ends_the_run_only_after_saving(train):
    with Monitor("a") as monitor:
        monitor.phase("reading", "40%")
        assert Run("a").status.state == "reading"
        monitor.describe("news", "words", "f1")
        monitor.notice("Odd text.")
        train("sgns", monitor)
        monitor.phase("saving")
        assert Run("a").status.state == "saving"
    status = Run("a").status
    assert (status.state, status.corpus, str(status.alerts[0])) == ("finished", "news", "Odd text.")
    assert open_source("a").tokens == "words"


def test_an_error_in_a_with_block_is_shown():
    with pytest.raises(InputError), Monitor("a"):
        raise InputError("c.txt, line 7: not UTF-8.")
    assert (Run("a").status.state, Run("a").status.error) == ("failed", "c.txt, line 7: not UTF-8.")


def test_a_stop_while_reading_ends_the_block():
    with Monitor("a") as monitor:
        monitor.request("stop")
        monitor.phase("reading")
        raise AssertionError("reading went on")
    assert Run("a").status.state == "stopped"


@pytest.mark.parametrize("kind", ENGINES)
def test_nan_fails_the_run_and_keeps_the_last_good_checkpoint(kind, train, at):
    def spoil(training):
        training.park()
        training.model.syn1neg[:] = training.model.wv.vectors[:] = np.nan

    with pytest.raises(DivergedError), Monitor("a", checkpoint_every=0) as monitor:
        train(kind, at(monitor, 0.5, spoil))
        monitor.phase("saving")
    status = Run("a").status
    assert (status.state, status.alerts[0].kind) == ("failed", "nan") and "last good checkpoint" in status.error
    json.dumps(status.as_json(), allow_nan=False)
    np.testing.assert_array_equal(train(kind, Monitor("a", resume=True)).wv.vectors, train(kind).wv.vectors)
    assert (Run("a").status.state, Run("a").status.alerts) == ("finished", [])


def test_frames_show_earlier_states_after_the_end(train, at, monkeypatch):
    monkeypatch.setattr(observer.Budget, "allows", lambda *_: True)
    model = train("sgns", Monitor("a"), epochs=20)
    frames = Run("a").frames()
    assert 2 <= len(frames) <= 8 and frames[0].progress < frames[-1].progress < 1
    distances = [np.abs(frame.embedding().vectors - model.wv.vectors).mean() for frame in frames]
    assert distances[-1] < distances[0]
    assert ((Run("a").curve("churn").values >= 0) & (Run("a").curve("churn").values <= 1)).all()
    assert len(Run("a").curve("churn").values)


def test_nobody_watching_means_one_snapshot_and_a_viewer_gets_more(train, at, until):
    train("sgns", Monitor("a"))
    assert [path.name for path in Path("a", folder.SNAPSHOTS).glob("vectors-*")] == ["vectors-1.arrays"]

    def look(training):
        run.refresh(watching=True)
        seen.append(until(lambda: type(monitor).on_chunk(monitor, training) or run.snapshot()))

    monitor, seen = Monitor("b"), []
    run = Run("b")
    train("sgns", at(monitor, 0.3, look))
    assert 0.3 <= seen[0].progress < run.snapshot().progress == 1
    assert seen[0].embedding.words is run.snapshot().embedding.words


def test_a_fasttext_snapshot_holds_only_trained_ngrams(train):
    model = train("stock fasttext", Monitor("a"), bucket=200_000)
    tables = open_source("a").tables
    assert len(tables["ngrams"]) == len(np.unique(np.concatenate(model.wv.buckets_word))) < 1000
    np.testing.assert_array_equal(tables["ngrams"], model.wv.vectors_ngrams[tables["ngram_buckets"]])
    assert neighbours(open_source("a"), "oak77", 1)[0].word.startswith("oak")


@pytest.mark.parametrize("kind", ["sgns", "glove"])
def test_traced_updates_are_recorded(kind, train):
    model = train(kind, Monitor("a", trace=["oak1"]))
    updates, row = Run("a").updates(), model.wv.key_to_index["oak1"]
    assert Run("a").status.traced == ["oak1"] and len(updates) and (updates["traced"] == row).all()
    assert (np.diff(updates["words"]) >= 0).all() and updates["words"][0] < 16_000 < updates["words"][-1]
    np.testing.assert_array_equal(model.wv.vectors, train(kind).wv.vectors)


def test_an_unknown_traced_word_is_refused_before_training(train):
    with pytest.raises(InputError, match="oak99"):
        train("sgns", Monitor("a", trace="oak99"))
    assert Run("a").status.state == "failed"


def test_scores_are_drawn_live(train):
    text = Path(datapath("wordsim353.tsv")).read_text().lower().splitlines()[2:]
    train("sgns", Monitor("a", evaluate=True), sentences=[line.split()[:2] for line in text] * 5)
    assert -1 <= Run("a").status.measures["wordsim353"] <= 1
    assert Run("a").curve("wordsim353").words[-1] == Run("a").status.words


def test_a_monitor_does_not_keep_its_model_alive(train):
    monitor = Monitor()
    model = weakref.ref(train("stock sgns", monitor))
    gc.collect()
    assert model() is None


def test_opening_a_run_loads_nothing_heavy():
    code = (
        "import sys; from w2vtui import Monitor; from w2vtui.runs import control, sources; Monitor('a');"
        "assert not {'gensim', 'numba', 'scipy', 'textual'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
