"""Searches within a budget. They end by their number of trials, not by the clock, unless no trial can ever end."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from typer import BadParameter

from w2vtui import load_vectors, suggest
from w2vtui.cli import leaderboard
from w2vtui.cli.sweep import _seconds
from w2vtui.errors import TrainingError
from w2vtui.launch.request import RunRequest
from w2vtui.runs.home import home
from w2vtui.runs.reader import Run
from w2vtui.sweeps import runner, search
from w2vtui.sweeps.folder import STOP, read_outcome, read_plan, read_progress
from w2vtui.sweeps.plan import Outcome
from w2vtui.sweeps.winner import train_command

pytest.importorskip("optuna")

SEARCH = "sweep corpus.txt --vector-size 8 --parallel 1 --json"


@pytest.fixture(autouse=True)
def in_process(sweep, monkeypatch):
    def run_and_report(folder, *, as_json=False, **_):
        runner.run_sweep(folder)
        leaderboard.follow(folder, plain=True, as_json=as_json)

    monkeypatch.setattr(leaderboard, "start_and_follow", run_and_report)
    monkeypatch.setattr(runner, "Processes", ThreadPoolExecutor)


@pytest.fixture
def most_trials(monkeypatch):
    def limit(count):
        for module in ("search", "board"):
            monkeypatch.setattr(f"w2vtui.sweeps.{module}.MOST_SEARCHED", count)

    return limit


def test_a_search_starts_from_the_suggestion_and_ends_with_a_command_that_repeats_its_best_run(
    command, most_trials, monkeypatch
):
    most_trials(5)
    monkeypatch.setattr(search, "KEPT_RUNS", 2)
    result = json.loads(command(f"{SEARCH} --budget 1h --window 2 --no-shrink-windows --set model=sgns,cbow").stdout)
    (folder,) = home().glob("sweep-*")
    rows, best = result["leaderboard"], result["best"]
    assert (result["state"], result["finished"], result["score"]) == ("finished", 5, "thesaurus")
    assert len({str(row["settings"]) for row in rows}) == 5 and not any("window" in row["settings"] for row in rows)
    for name, model in ("trial-1", "sgns"), ("trial-2", "cbow"):
        assert suggest("corpus.txt", model, window=2).items() <= Run(folder / name).status.settings.values().items()

    assert best["run"] == max(rows, key=lambda row: row["scores"]["thesaurus"]["mean"])["runs"][0]
    assert best["unseen"] == rows[0]["scores"]["unseen half"]["mean"] != rows[0]["scores"]["thesaurus"]["mean"]
    assert best["unseen_at_start"] == read_outcome(folder, "trial-1").figures["unseen half"]
    kept = {"trial-1", "trial-2", *(Path(row["runs"][0]).name for row in rows[:2])}
    assert {path.name for path in folder.glob("trial-*")} == kept

    command(best["command"].removeprefix("w2vtui") + " --run again")
    np.testing.assert_array_equal(load_vectors("again").vectors, load_vectors(best["run"]).vectors)
    assert best["command"] in command(f"status {folder}").stdout


def test_it_climbs_the_score_that_it_sees_and_goes_on_after_a_stop(command, most_trials, monkeypatch):
    """The unseen half wants the opposite, and high rates fail."""
    tried = []

    def trial(folder, trial):
        if len(tried) == 10 and not Path("stopped").exists():
            for path in folder / STOP, Path("stopped"):
                path.touch()
            return None
        tried.append(trial)
        if trial.parameters.get("alpha", 1) > 2:
            raise TrainingError("Training diverged.")
        miss = abs(np.log(trial.request.settings.epochs / tried[0].request.settings.epochs / 0.5))
        return Outcome(read_plan(folder).scoring, losses={"thesaurus": -miss, "unseen half": miss})

    most_trials(40)
    monkeypatch.setattr(runner, "run_trial", trial)
    flags = "--budget 1h --window 2 --sample 0 --negative 5 --run s"
    assert json.loads(command(f"{SEARCH} {flags}", 3).stdout)["state"] == "stopped"
    before = read_progress(Path("s"))
    command("resume s")
    after = read_progress(Path("s"))
    assert after.trials[:11] == before.trials and after.spent > before.spent
    assert {trial.name for trial in tried} == {f"trial-{number}" for number in range(1, 41)}
    assert np.median([trial.parameters["epochs"] for trial in tried[-20:]]) == pytest.approx(0.5, abs=0.12)

    result = json.loads(command(f"{SEARCH} {flags}").stdout)
    assert result["errors"] and result["state"] == "finished" and result["best"]["unseen"] < 0.1
    for change, message in [("--min-count 2", "min_count"), ("--seed 2", "--seed"), ("--restrict-vocab 18", "score")]:
        assert message in command(f"{SEARCH} {flags} {change}", 1).stderr
    assert "a --budget" in command(f"{SEARCH} --run s", 1).stderr


def test_the_budget_stops_a_trial_in_hand(command):
    assert "larger --budget" in command(f"{SEARCH} --budget 1s --epochs 100000000 --run s", 1).stderr
    assert json.loads(command("status s --json").stdout)["state"] == "failed"
    assert all(Run(path).status.state == "stopped" for path in Path("s").glob("trial-*"))


def test_it_gives_up_when_every_trial_fails(command):
    result = command(f"{SEARCH} --budget 1h --model fasttext --bucket 4000000000 --vector-size 9999 --run s", 1)
    assert result.stderr.count("of memory") == search.MOST_FAILURES


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--seeds 2", "one seed"),
        ("--score loss", "easier pairs"),
        ("--pairs pairs.txt", "too little of pairs.txt"),
        ("--model softmax --window 2 --epochs 2 --alpha 0.1 --sample 0", "fix every setting"),
    ],
)
def test_a_mistake_is_named_before_anything_is_trained(command, flags, message):
    assert message in command(f"{SEARCH} --budget 1m --run s {flags}", 1).stderr
    assert not list(Path().glob("s/trial-*"))


def test_a_missing_extra_is_named(command, monkeypatch):
    monkeypatch.setattr("w2vtui.sweeps.flags.find_spec", lambda _: None)
    assert "pip install optuna" in command(f"{SEARCH} --budget 1m", 1).stderr


def test_times():
    assert [_seconds(text) for text in ("90s", "10m", "1.5h", "1h 30m")] == [90, 600, 5400, 5400]
    for text in ("10", "0s", "-1m", "10min", ""):
        with pytest.raises(BadParameter):
            _seconds(text)


def test_the_command_keeps_how_the_text_is_read_and_quotes_the_users_words():
    options = {"field": "a; b", "tokens": "whitespace", "validation": "/v.csv", "early_stopping": 2, "preset": "gensim"}
    assert shlex.split(train_command(RunRequest.make(["/my $text.csv"], {"workers": 1}, **options)))[2:] == [
        *("/my $text.csv", "--model", "sgns", "--workers", "1", "--tokens", "whitespace", "--field", "a; b"),
        *("--validation", "/v.csv", "--early-stopping", "2", "--preset", "gensim"),
    ]
