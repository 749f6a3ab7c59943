"""Scores on held-out items, live in each trial and as a sweep's measure."""

import json
from pathlib import Path

import numpy as np
import pytest

from w2vtui import Run, read_corpus, suggest
from w2vtui.launch.run_files import read_request
from w2vtui.sweeps import search

SWEEP = "sweep e.csv --field item --group-by user --order-by time --vector-size 16 --parallel 1 --run s --json"


@pytest.fixture(autouse=True)
def events():
    random = np.random.default_rng(0)
    rows = [f"{u},{u % 10}-{item},{time}" for u in range(300) for time, item in enumerate(random.permutation(8)[:4])]
    Path("e.csv").write_text("\n".join(["user,item,time", *rows]))


def test_a_grid_ranks_by_hit_rate(command):
    result = json.loads(command(f"{SWEEP} --set alpha=0,0.05").stdout)
    best, worst = result["leaderboard"]
    assert (result["score"], best["settings"]) == ("hit_rate", {"alpha": 0.05})
    assert best["scores"]["hit_rate"]["mean"] > 3 * worst["scores"]["hit_rate"]["mean"]

    run, scores = Run(best["runs"][0]), {name: figure["mean"] for name, figure in best["scores"].items()}
    assert run.curve("hit_rate").values[-1] == scores["hit_rate"] and len(run.curve("ndcg").values) > 1
    assert run.status.measures["ndcg_popularity"] == scores["ndcg_popularity"]
    corpus = read_corpus("e.csv", field="item", group_by="user", order_by="time")
    assert suggest(corpus).items() >= read_request(run.path).chosen.items()


def test_a_search_keeps_half_of_the_groups_unseen(command, monkeypatch):
    from w2vtui.sweeps.runner import run_sweep

    monkeypatch.setattr(search, "MOST_SEARCHED", 2)
    monkeypatch.setattr("w2vtui.cli.leaderboard.start_and_follow", lambda folder, **how: run_sweep(folder))
    command(f"{SWEEP} --budget 1h --score ndcg")
    best = json.loads(command("status s --json").stdout)["best"]
    assert best["unseen_items"] == 60 and 0 < best["unseen"] < 1
    assert "--group-by user" in best["command"] and "--eval" not in best["command"]
