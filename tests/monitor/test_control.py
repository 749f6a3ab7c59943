"""Commands, checkpoints, resuming and early stopping."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from w2vtui import Monitor, load_vectors
from w2vtui.errors import InputError, Notice
from w2vtui.files.atomic import PARTIAL
from w2vtui.runs import arrays, folder
from w2vtui.runs.checkpoints import read_checkpoint
from w2vtui.runs.control import send, wait_for
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source

ENGINES = ["sgns", "stock sgns"]


@pytest.fixture
def stopped(train, at):
    """Leaves a run "a" that was stopped part of the way."""

    def stopped(kind, progress=0.4, **settings):
        monitor = Monitor("a")
        model = train(kind, at(monitor, progress, lambda _: monitor.request("stop")), **settings)
        assert monitor.stopped and Run("a").status.state == "stopped"
        return model

    return stopped


def test_stop_and_resume_give_the_vectors_of_an_unbroken_run(kind, train, stopped):
    model = stopped(kind)
    assert 0.4 <= Run("a").status.progress < 1
    with pytest.warns(Notice, match="stopped"):
        np.testing.assert_allclose(load_vectors("a").vectors, model.wv.vectors, atol=1e-6)
    np.testing.assert_array_equal(train(kind, Monitor("a", resume=True)).wv.vectors, train(kind).wv.vectors)
    run = Run("a")
    assert (run.status.state, run.status.words, run.status.checkpointed) == ("finished", pytest.approx(32_000), None)
    assert [mark.label for mark in run.marks] == ["checkpoint", "stop", "resume"]
    assert (np.diff(run.curve("loss").words) >= 0).all() and (np.diff(run.curve("loss").seconds) >= 0).all()


@pytest.mark.parametrize("kind", ENGINES)
def test_commands_from_a_viewer_are_obeyed_and_marked(kind, train):
    monitor, run = Monitor("a"), Run("a")
    paused = send(run, "pause")
    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(train, kind, monitor)
        try:
            assert wait_for(run, paused, 60).action == "pause"
            words = run.status.words
            assert not wait_for(run, send(run, "checkpoint"), 60).error
            assert wait_for(run, send(run, "rate", 0.5), 60).label == "rate ×0.5"
            assert (run.status.state, run.status.words, run.status.rate_factor) == ("paused", words, 0.5)
            assert run.status.checkpointed
        finally:
            send(run, "continue")
        model = training.result(60)
    assert run.refresh().state == "finished"
    assert [mark.action for mark in run.marks] == ["pause", "checkpoint", "rate", "continue"]
    halved = train(kind, alpha=0.0125, min_alpha=0.00005)
    np.testing.assert_allclose(model.wv.vectors, halved.wv.vectors, atol=1e-4)
    with pytest.raises(InputError, match="finished"):
        send(run, "pause")


@pytest.mark.parametrize("value", [None, 0, -1, float("nan"), float("inf")])
def test_a_useless_rate_is_refused(value):
    with pytest.raises(InputError, match="rate factor"):
        send(Monitor().path, "rate", value)


def test_a_signal_handler_can_stop_training(train, at):
    monitor = Monitor("a")
    before = signal.signal(signal.SIGUSR1, lambda *_: monitor.request("stop"))
    try:
        train("sgns", at(monitor, 0.3, lambda _: signal.raise_signal(signal.SIGUSR1)))
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert Run("a").status.state == "stopped" and read_checkpoint(monitor.path)[0].position["chunk"] > 0


KILLED = """
import json, os, signal, w2vtui
class Killer:
    def on_epoch_end(self, model):
        if len(model.losses) == 1:
            monitor.request("checkpoint")
        if len(model.losses) == 3:
            os.kill(os.getpid(), signal.SIGKILL)
    on_train_begin = on_epoch_begin = on_train_end = lambda self, model: None
    reads_live_arrays = True
monitor = w2vtui.Monitor("a")
w2vtui.Word2Vec([line.split() for line in open("c.txt")], sg=1, vector_size=8, min_count=1, workers=1, epochs=4,
                sample=0, window=3, seed=3, callbacks=[monitor, Killer()])
"""


def test_a_killed_run_is_lost_and_resumes_with_its_curve_rolled_back(train, sentences):
    Path("c.txt").write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    assert subprocess.run([sys.executable, "-c", KILLED], capture_output=True).returncode == -signal.SIGKILL
    run = Run("a")
    assert (run.status.state, run.status.progress) == ("lost", 0.75)
    with Path("a", folder.EVENTS).open("a") as events:
        events.write('{"event":"point","lo')
    Path("a", f"{PARTIAL}00-{folder.CHECKPOINT}").write_text("half")
    np.testing.assert_array_equal(train("sgns", Monitor("a", resume=True)).wv.vectors, train("sgns").wv.vectors)
    for view in run, Run("a"):
        assert (view.refresh().state, view.status.trainers) == ("finished", 2)
        assert (np.diff(view.curve("loss").words) > 0).all()
    assert not list(Path("a").glob(f"{PARTIAL}*"))


def test_a_live_run_gets_no_second_trainer():
    with Monitor("a"), pytest.raises(InputError, match="already has a trainer"):
        Monitor("a", resume=True)


def test_a_copy_of_a_live_run_is_lost_and_the_run_is_not():
    with Monitor("a"):
        shutil.copytree("a", "copy", ignore=shutil.ignore_patterns(f"{PARTIAL}*"))
        assert [Run(name).status.state for name in ("a", "a", "copy")] == ["starting", "starting", "lost"]


@pytest.mark.parametrize("kind", ENGINES)
def test_resume_refuses_another_corpus_or_other_settings_and_loses_nothing(kind, train, stopped, sentences):
    stopped(kind)
    with pytest.raises(InputError, match="corpus has changed"):
        train(kind, Monitor("a", resume=True), sentences=sentences[1:])
    with pytest.raises(InputError, match="window was 3 and is now 4"):
        train(kind, Monitor("a", resume=True), window=4)
    np.testing.assert_array_equal(train(kind, Monitor("a", resume=True)).wv.vectors, train(kind).wv.vectors)


def test_resume_refuses_another_fingerprint():
    with pytest.raises(OSError), Monitor("a") as monitor:
        monitor.describe("c.txt", fingerprint="one")
        raise OSError
    with pytest.raises(InputError, match="corpus has changed"), Monitor("a", resume=True) as monitor:
        monitor.describe("c.txt", fingerprint="two")


@pytest.mark.parametrize("kind", ENGINES)
def test_resume_skips_the_calls_that_the_checkpoint_holds(kind, train, sentences, at):
    def script(monitor, before_second=lambda: None):
        model = train(kind, monitor, epochs=2)
        before_second()
        model.train(sentences, total_examples=len(sentences), epochs=2, callbacks=[monitor])
        return model.wv.vectors

    monitor = Monitor("a")
    script(monitor, lambda: at(monitor, 0.3, lambda _: monitor.request("stop")))
    assert Run("a").status.state == "stopped"
    np.testing.assert_array_equal(script(Monitor("a", resume=True)), script(Monitor("b")))
    assert Run("a").status.words == Run("b").status.words


def test_a_cut_off_checkpoint_is_named(stopped):
    stopped("sgns")
    os.truncate(Path("a", folder.CHECKPOINT), 1500)
    with pytest.raises(InputError, match=r"checkpoint\.arrays is damaged"):
        Monitor("a", resume=True)
    assert Run("a").status.state == "stopped"


def test_a_full_disk_leaves_the_last_checkpoint_whole_and_says_so(train, at, monkeypatch, capsys):
    def full(file, layout):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monitor = Monitor("a")
    at(monitor, 0.2, lambda _: monitor.request("checkpoint"))
    with monkeypatch.context() as disk:
        at(monitor, 0.5, lambda _: (disk.setattr(arrays.npy, "write_array_header_1_0", full), monitor.request("stop")))
        train("sgns", monitor)
    run = Run("a")
    assert [mark.label for mark in run.marks] == ["checkpoint", "checkpoint failed", "stop"]
    assert any("checkpoint: No space left on device" in alert.message for alert in run.status.alerts)
    assert "No space left" in capsys.readouterr().err and not list(run.path.rglob(f"{PARTIAL}*"))
    np.testing.assert_array_equal(train("sgns", Monitor("a", resume=True)).wv.vectors, train("sgns").wv.vectors)


@pytest.fixture
def by_heart():
    """Training and held-out text with nothing in common but word frequencies, so that training soon does harm."""
    random = np.random.default_rng(0)
    text = [[f"w{word}" for word in random.integers(150, size=3)] for _ in range(700)]
    return {"sentences": text[:200], "vector_size": 20, "epochs": 60, "alpha": 0.1}, text[200:]


class Keep:
    def __init__(self):
        self.vectors = []

    def on_epoch_end(self, model):
        self.vectors.append(model.wv.vectors.copy())

    on_train_begin = on_epoch_begin = on_train_end = lambda self, model: None


@pytest.mark.parametrize("kind", ["sgns", "stock sgns", "softmax"])
def test_early_stopping_keeps_the_best_vectors(kind, train, by_heart):
    settings, held_out = by_heart
    keep = Keep()
    model = train(kind, keep, Monitor("a", validation=held_out, early_stopping=2), **settings)
    run = Run("a")
    best = int(run.marks[-1].value)
    assert (run.status.state, run.marks[-1].action, run.status.epoch) == ("finished", "early stop", best + 2)
    np.testing.assert_array_equal(model.wv.vectors, keep.vectors[best - 1])
    np.testing.assert_array_equal(load_vectors("a").vectors, model.wv.vectors)
    assert run.status.measures["validation"] == pytest.approx(run.curve("validation").values.min(), rel=0.01)
    assert not (run.path / folder.BEST).exists()


def test_early_stopping_survives_a_resume(train, by_heart, at):
    settings, held_out = by_heart
    options = {"validation": held_out, "early_stopping": 3}
    whole = train("sgns", Monitor("whole", **options), **settings)
    monitor = Monitor("a", **options)
    at(monitor, (Run("whole").marks[-1].value + 1) / 60, lambda _: monitor.request("stop"))
    train("sgns", monitor, **settings)
    assert Run("a").status.state == "stopped"
    resumed = train("sgns", Monitor("a", resume=True, **options), **settings)
    np.testing.assert_array_equal(resumed.wv.vectors, whole.wv.vectors)


def test_early_stopping_goes_back_to_its_best_epoch_on_a_full_disk(train, by_heart, monkeypatch):
    def full(file, layout):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    options = {"validation": by_heart[1], "early_stopping": 2}
    expected = train("sgns", Monitor(**options), **by_heart[0])
    monkeypatch.setattr(arrays.npy, "write_array_header_1_0", full)
    np.testing.assert_array_equal(train("sgns", Monitor(**options), **by_heart[0]).wv.vectors, expected.wv.vectors)


def test_a_monitor_says_at_the_start_that_room_is_short(train, monkeypatch, capsys):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    train("sgns", Monitor("a", quiet=True))
    assert "1.0 kB is free" in capsys.readouterr().err and "disk" in [alert.kind for alert in Run("a").status.alerts]


def test_a_killed_run_opens_from_its_checkpoint(kind, train, at):
    monitor = Monitor("a")
    train(kind, at(monitor, 0.4, lambda _: monitor.request("stop")))
    expected = Run("a").snapshot()
    log = Path("a/events.jsonl").read_text()
    Path("a/events.jsonl").write_text(log[: log.rindex('{"event":"end"')])
    shutil.rmtree("a/snapshots")
    with pytest.warns(Notice, match=rf"\(lost\): these are its vectors at {expected.progress:.0%}"):
        found, expected = open_source("a"), expected.embedding
    assert (found.words, found.settings, found.tokens) == (expected.words, expected.settings, expected.tokens)
    for name in ("vectors", "counts", "text"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
    tables = dict(expected.tables)
    if "ngrams" in tables:
        np.testing.assert_array_equal(found.tables["ngrams"][tables.pop("ngram_buckets")], tables.pop("ngrams"))
    for name, table in tables.items():
        np.testing.assert_array_equal(found.tables[name], table)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_checkpoint_stands_in_for_an_older_or_damaged_snapshot(damaged, train, at):
    for progress in (0.2, 0.6):
        monitor = Monitor("a", resume=True)
        model = train("sgns", at(monitor, progress, lambda _, monitor=monitor: monitor.request("stop")))
        if progress == 0.2:
            shutil.copytree("a/snapshots", "earlier")
    shutil.rmtree("a/snapshots")
    shutil.copytree("earlier", "a/snapshots")
    if damaged:
        next(Path("a/snapshots").glob("vectors-*")).write_bytes(b"")
    run = Run("a")
    np.testing.assert_array_equal(run.snapshot().embedding.vectors, model.wv.vectors)
    assert run.snapshot() is run.snapshot()


def test_a_rising_held_out_loss_is_an_alert(train, by_heart):
    train("sgns", Monitor("a", validation=by_heart[1]), **by_heart[0])
    assert "overfitting" in [alert.kind for alert in Run("a").status.alerts]


def test_held_out_text_must_share_words_and_early_stopping_needs_it(train):
    with pytest.raises(InputError, match="validation text"):
        train("sgns", Monitor(validation=[["no", "such", "words"]]))
    with pytest.raises(InputError, match="needs held-out text"):
        train("sgns", Monitor(early_stopping=1))


@pytest.mark.parametrize("kind", ENGINES)
def test_ctrl_c_in_a_script_ends_the_run_as_stopped_with_its_vectors(kind, train, at):
    def interrupt(training):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(kind, at(Monitor("a"), 0.4, interrupt))
    run = Run("a")
    assert run.status.state == "stopped" and 0.4 <= run.snapshot().progress < 1


@pytest.mark.parametrize("kind", ENGINES)
@pytest.mark.parametrize("text", [[["alone"]] * 9, [["one", "one"]], [[1, 2, 3], [], [3, 2]]])
def test_the_smallest_corpora_are_watched_without_complaint(kind, text, train, capsys):
    train(kind, Monitor("a", quiet=True, checkpoint_every=0), sentences=text)
    assert Run("a").status.state == "finished" and not capsys.readouterr().err
    assert load_vectors("a").vectors.shape[1] == 8
