"""What a run says as it goes, and how it tells the user to carry on."""

import re
from types import SimpleNamespace

import pytest

import w2vtui
from w2vtui.analysis.scoring.scores import Score
from w2vtui.cli import follow
from w2vtui.cli.evaluate import coverage
from w2vtui.errors import InputError
from w2vtui.runs.reader import Run, Status

SENTENCES = [["oak", "elm", "ash"], ["tin", "zinc"]] * 50


def train(monitor, *callbacks):
    w2vtui.Word2Vec(SENTENCES, vector_size=4, sample=0, workers=1, epochs=4, callbacks=[monitor, *callbacks])


def test_a_stopped_script_is_told_and_the_advice_to_resume_it_works(cli, capsys):
    monitor = w2vtui.Monitor("it's")
    train(monitor, SimpleNamespace(on_epoch_end=lambda model: monitor.request("stop")))
    said = capsys.readouterr().err
    assert "stopped on request at 25%" in said
    with pytest.raises(InputError) as refusal:
        w2vtui.Monitor("it's")
    call = f"Monitor({str(monitor.path)!r}, resume=True)"
    for text in said, str(refusal.value), cli("status", "it's").stdout:
        assert call in text and "w2vtui resume" not in text
    train(w2vtui.Monitor(str(monitor.path), resume=True))
    assert Run("it's").status.state == "finished" and "on request" not in capsys.readouterr().err


def test_plain_progress_names_a_phase_once_but_every_pause(monkeypatch, capsys):
    states = ["reading", "compiling", "reading", "training", "compiling", *["training", "paused"] * 2, "training"]
    statuses = [Status(name="a", path="a", created=0, state=state, trainers=1) for state in states]
    run = SimpleNamespace(path="a", refresh=lambda: statuses.pop(0))
    child = SimpleNamespace(ended=SimpleNamespace(wait=lambda _: not statuses), relay=lambda: None)
    monkeypatch.setattr(follow, "_conclude", lambda *_: None)
    follow._print_progress(run, child, 0, [])
    expected = "reading compiling training paused training paused training"
    assert capsys.readouterr().err.splitlines()[1:] == expected.split()


def test_a_line_of_progress_leaves_out_the_baselines():
    measures = {"hit_rate": 0.2, "hit_rate_popularity": 0.1, "ndcg_cooccurrence": 0.1, "churn": 0.5}
    status = Status(name="a", path="a", created=0, state="training", loss=1, measures=measures)
    assert re.search(r"loss 1  hit_rate 0.2  churn 0.5  \d", follow.progress_line(status))


@pytest.mark.parametrize(("covered", "share"), [(943, "100%"), (940, "99%"), (1, "1%"), (0, "0%"), (500, "53%")])
def test_coverage_is_rounded_to_neither_all_nor_nothing(covered, share):
    assert coverage(Score("a", "accuracy", 0, covered, 943)).endswith(f"({share})")
