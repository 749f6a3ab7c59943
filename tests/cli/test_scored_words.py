"""A score is the same wherever it is shown, and says among how many words it was taken."""

import json
import shutil
from concurrent.futures import wait
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import w2vtui
from w2vtui.analysis.scoring.judgements import standard
from w2vtui.analysis.scoring.scores import standard_scores
from w2vtui.cli.follow import progress_line
from w2vtui.corpus.encoded import Corpus
from w2vtui.models.update import Update
from w2vtui.monitor import observer
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source

FILLERS = 30_000


@pytest.fixture(scope="module")
def sentences():
    """Half of WordSim-353's words are rarer than 30,000 others."""
    pairs = [[word.lower() for word in pair] for pair in standard("wordsim353").items]
    fillers = np.char.add("w", np.arange(FILLERS).astype(str)).reshape(-1, 10).tolist()
    return pairs[:100] * 4 + fillers * 3 + pairs[100:]


def train(sentences, *callbacks):
    w2vtui.Word2Vec(sentences, vector_size=8, min_count=1, workers=1, epochs=3, callbacks=callbacks)


def test_a_runs_scores_are_evals_and_every_view_labels_them(cli, sentences):
    train(sentences, w2vtui.Monitor("run", evaluate=True))
    run = Run("run")
    status, label = run.status, f"among all {run.status.vocabulary:,} words"
    evaluated = json.loads(cli("eval", "run", "--json").stdout)["wordsim353"]
    assert status.vocabulary > FILLERS and evaluated["coverage"] == 1
    assert status.measures["wordsim353"] == pytest.approx(evaluated["value"])
    assert status.scored_words == evaluated["scored_words"] == 300_000

    training = replace(status, state="training")
    for text in cli("eval", "run").stdout, cli("status", "run").stdout, run._repr_html_(), progress_line(training):
        assert label in text
    assert json.loads(cli("status", "run", "--json").stdout)["scored_words"] == 300_000
    assert "among the first 500 words" in cli("eval", "run", "--restrict-vocab", 500).stdout
    comparing = "compare", "run", "run", "--words", 20, "--restrict-vocab", 500
    assert "among the first 500 words in common" in cli(*comparing).stdout
    assert json.loads(cli(*comparing, "--json").stdout)["scored_words"] == 500


def test_a_run_stored_without_a_limit_has_30_000_and_keeps_it_when_resumed(sentences):
    class StopAfterAnEpoch:
        def on_epoch_end(self, model):
            monitor.request("stop")

    monitor = w2vtui.Monitor("run", evaluate=True)
    train(sentences, monitor, StopAfterAnEpoch())
    log = Path("run/events.jsonl")
    log.write_text(log.read_text().replace('"scored_words":300000,', ""))
    assert (Run("run").status.state, Run("run").status.scored_words) == ("stopped", 30_000)

    train(sentences, w2vtui.Monitor("run", evaluate=True, resume=True))
    status, narrow = Run("run").status, standard_scores(open_source("run"), 30_000)[0]
    assert (status.state, status.scored_among) == ("finished", "among the first 30,000 words")
    assert narrow.coverage < 1 and status.measures["wordsim353"] == pytest.approx(narrow.value)


def test_a_run_without_scores_has_no_label(cli):
    train([["oak", "elm"]] * 900, w2vtui.Monitor("run"))
    assert "among" not in cli("status", "run").stdout + Run("run")._repr_html_()


def test_a_sweep_gives_its_limit(cli):
    shutil.copytree(Path(__file__).parents[1] / "runs/format1-jobs/sweep", "sweep")
    assert "Scored among up to 300,000 words." in cli("status", "sweep").stdout
    assert json.loads(cli("status", "sweep", "--json").stdout)["scored_words"] == 300_000


def test_an_updates_last_score_is_of_its_result(sentences, monkeypatch):
    monkeypatch.setattr(observer, "MEASURE_MARKS", (1,))  # a score is taken after the last chunk
    monkeypatch.setattr(observer, "wait", lambda looks, _: wait(looks))
    pairs = sentences[:100] * 5
    train(pairs, w2vtui.Monitor("old"))
    update, corpus = Update("old", freeze=True), Corpus.from_sentences(pairs)
    model = w2vtui.Word2Vec(vector_size=8, min_count=1, workers=1, sample=0, alpha=0.2)
    update.prepare(model, corpus)
    model.train(corpus, total_examples=len(pairs), epochs=9, callbacks=[update, w2vtui.Monitor("new", evaluate=True)])
    assert Run("new").status.measures["wordsim353"] == pytest.approx(standard_scores(open_source("old"))[0].value)
