"""Sweeps on this machine."""

import errno
import json
import os
import shutil
import signal
import statistics
from pathlib import Path

import numpy as np
import pytest

from w2vtui import load_vectors
from w2vtui.runs.home import list_runs
from w2vtui.runs.reader import Run
from w2vtui.sweeps import runner as sweep_runner
from w2vtui.sweeps.folder import is_running, read_outcome, write_outcome

ENDLESS = 10**8


def stamps(folder):
    return {path.parent.name: path.stat().st_mtime_ns for path in Path(folder).glob("*/vectors.kv")}


def test_a_sweep_ranks_ordinary_runs_and_a_second_call_does_only_what_is_missing(sweep, command):
    flags = "--set window=1,3 --set model=sgns,glove --workers 1 --run s"
    board = json.loads(sweep(f"{flags} --seeds 2 --json", corpus="-", input=Path("corpus.txt").read_text()).stdout)
    rows = board["leaderboard"]
    assert (board["state"], board["finished"], len(rows), len(list_runs())) == ("finished", 8, 4, 8)
    for row in rows:
        settings = [Run(run).status.settings for run in row["runs"]]
        assert [(each.model, each.window, each.seed) for each in settings] == [
            (row["settings"]["model"], row["settings"]["window"], seed) for seed in (1, 2)
        ]
        scores = [load_vectors(run).evaluate_word_pairs("pairs.txt", " ")[1][0] for run in row["runs"]]
        expected = {"mean": statistics.mean(scores), "spread": statistics.stdev(scores), "coverage": 1}
        assert row["scores"]["pairs.txt"] == pytest.approx(expected)
    means = [row["scores"]["pairs.txt"]["mean"] for row in rows]
    assert means == sorted(means, reverse=True)

    command("train corpus.txt --vector-size 8 --sample 0 --window 3 --seed 2 --workers 1 --run alone")
    np.testing.assert_array_equal(load_vectors("alone").vectors, load_vectors("s/model-sgns_window-3_seed-2").vectors)

    shutil.rmtree("s/model-glove_window-1_seed-1")
    before = stamps("s")
    again = sweep(f"{flags} --seeds 3")
    assert len(stamps("s")) == 12
    assert before.items() < stamps("s").items()
    assert "[8/12]" in again.stderr
    assert "[7/12]" not in again.stderr
    assert again.stdout.count("3/3") == 4
    assert again.stdout in command("status s").stdout

    assert "epochs at its default" in sweep(f"{flags} --epochs 2", 1).stderr
    Path("corpus.txt").write_text(Path("corpus.txt").read_text() * 2)
    assert "another corpus" in sweep(flags, 1).stderr
    assert json.loads(command("status s --json").stdout)["finished"] == 12


def test_a_failed_or_killed_trial_does_not_stop_the_rest(sweep, command, in_mid_trial):
    sweep(f"--set epochs={ENDLESS},2 --set min-count=1,9999 --workers 1 --parallel 1 --run s --detach")
    os.kill(in_mid_trial("s").pid, signal.SIGKILL)
    result = command("attach s", 1)
    assert list(stamps("s")) == ["epochs-2_min_count-1_seed-1"]
    assert "was killed" in result.stderr
    assert result.stderr.count("min_count=9999 leaves no word") == 2
    assert "1 of 4 trials finished, 3 failed" in result.stderr


def test_a_detached_sweep_is_stopped_and_taken_up_again(sweep, command, in_mid_trial):
    flags = f"--epochs {ENDLESS} --seeds 2 --workers 1 --parallel 1 --run s --detach"
    assert sweep(flags).stdout == f"{Path('s').absolute()}\n"
    try:
        run = Run(in_mid_trial("s").path)
        assert "is running" in sweep(flags, 1).stderr
        assert json.loads(command("status s --json").stdout)["state"] == "running"
        command("stop s")
        assert (run.refresh().state, Path("s/seed-2").exists()) == ("stopped", False)
        reached = run.status.words
        command("resume s --detach")
        assert in_mid_trial("s").words >= reached
    finally:
        if is_running(Path("s")):
            command("stop s")
    assert [mark.action for mark in Run(run.path).marks].count("resume") == 1


def test_an_outcome_waits_for_room_on_the_disk(sweep, monkeypatch):
    errors = [OSError(errno.ENOSPC, "No space left on device")] * 2

    def write_when_there_is_room(*args):
        if errors:
            raise errors.pop()
        write_outcome(*args)

    monkeypatch.setattr(sweep_runner, "write_outcome", write_when_there_is_room)
    monkeypatch.setattr("w2vtui.cli.leaderboard.start_and_follow", lambda folder, **_: sweep_runner.run_sweep(folder))
    sweep("--workers 1 --run s")
    assert read_outcome(Path("s"), "seed-1").scores and not errors


def test_losses_rank_lowest_first_and_other_scores_are_not_trained_again(sweep):
    flags = "--set epochs=1,20 --validation corpus.txt --workers 1 --parallel 1 --json --run s"
    first = json.loads(sweep(f"{flags} --score validation").stdout)["leaderboard"]
    assert [row["settings"]["epochs"] for row in first] == [20, 1]
    before = stamps("s")
    Path("pairs.txt").write_text(Path("pairs.txt").read_text() + "fig yew 5\nfig zinc 1\n")
    second = json.loads(sweep(flags).stdout)["leaderboard"]
    assert second[0]["scores"]["pairs.txt"]["coverage"] == 0.75
    assert stamps("s") == before


def test_a_setting_that_a_model_lacks_does_not_multiply_its_trials(sweep):
    assert sweep("--set model=sgns,glove --set negative=2,5,5 --seed 7 --run s --dry-run").stdout.split() == [
        "model-sgns_negative-2_seed-7",
        "model-sgns_negative-5_seed-7",
        "model-glove_seed-7",
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--set widow=2", "no setting 'widow'"),
        ("--set window", "such as window=2,5,10"),
        ("--set window=2,wide", "window=wide"),
        ("--set window=2,0", "window"),
        ("--set window=2,3 --window 4", "both as a flag"),
        ("--set model=sgns,cbow --set x-max=5", "None of these models"),
        ("--set model=sgns,glove --score loss", "cannot be ranked"),
        ("--set negative=5,10 --score loss", "cannot be ranked"),
        ("--score validation", "--validation"),
        ("--score simlex", "Choose from: pairs.txt"),
        ("--set seed=1,2 --seeds 2", "not both"),
        ("--set window=1,2 --seeds 999999999", "may have 10,000"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(sweep, flags, message):
    assert message in sweep(f"{flags} --run s", 1).stderr
    assert not Path("s").exists()


def test_a_folder_in_use_is_left_alone(sweep):
    assert "neither a sweep nor an empty folder" in sweep("--run .", 1).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["corpus.txt", "pairs.txt"]
