"""Sweeps on a real Dask scheduler, with worker processes on the loopback interface."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from w2vtui import load_vectors
from w2vtui.runs.control import send, wait_for
from w2vtui.runs.reader import Run
from w2vtui.sweeps import runner as sweep_runner
from w2vtui.sweeps import trial as sweep_trial
from w2vtui.sweeps.cluster import _fault, _version
from w2vtui.sweeps.folder import STOP, is_running, live_trials, read_plan

distributed = pytest.importorskip("distributed")

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and its two workers by their process ids."""
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **LOCAL) as scheduler:
        address = scheduler.scheduler_address
        flags = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
        line = [sys.executable, "-m", "distributed.cli.dask_worker", address, *flags.split()]
        workers = [subprocess.Popen([*line, "--local-directory", tmp_path / "dask"], cwd="/") for _ in range(2)]
        try:
            with distributed.Client(address) as client:
                client.wait_for_workers(2, 120)
            yield address, {worker.pid: worker for worker in workers}
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_sweep_outlives_a_worker_and_gives_the_local_vectors(sweep, command, cluster, in_mid_trial):
    address, workers = cluster
    flags = "--set window=2,3 --epochs 1500 --workers 1"
    sweep(f"{flags} --run there --scheduler {address} --detach")
    victim = Run(in_mid_trial("there").path)
    for action in ("pause", "checkpoint"):
        assert wait_for(victim, send(victim, action), 120)
    assert 0 <= victim.status.progress < 1
    workers[victim.status.pid].kill()
    command("attach there")
    assert (victim.refresh().state, victim.status.trainers) == ("finished", 2)
    assert json.loads(command("status there --json").stdout)["finished"] == 2

    sweep(f"{flags} --run here")
    for name in ("window-2_seed-1", "window-3_seed-1"):
        np.testing.assert_array_equal(load_vectors(f"there/{name}").vectors, load_vectors(f"here/{name}").vectors)

    refusal = sweep(f"--validation {Path('unshared.txt').absolute()} --run other --scheduler {address}", 1).stderr
    assert "unshared.txt" in refusal


def test_a_worker_that_does_not_see_the_folder_says_so(tmp_path):
    (tmp_path / "token").touch()
    assert _fault(tmp_path / "token", [], _version()) == ""
    assert "storage that all workers share" in _fault(tmp_path / "its-own-disk" / "token", [], _version())
    assert "same version" in _fault(tmp_path / "token", [], "0.0.0")


def test_a_missing_extra_is_named(sweep, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install distributed" in sweep("--run s --scheduler tcp://127.0.0.1:1", 1).stderr


def test_a_trial_that_begins_as_the_sweep_stops_does_not_outlive_it(sweep, monkeypatch, until):
    """The worker has looked for the stop, and not yet made its run, when Dask is asked to cancel it."""
    monkeypatch.setattr("w2vtui.cli.leaderboard.start_and_follow", lambda *_, **__: None)
    sweep("--epochs 1000000 --workers 1 --run s")
    folder, cancelled, create_run = Path("s").absolute(), threading.Event(), sweep_trial.create_run

    def create_late(*args, **options):
        (folder / STOP).touch()
        cancelled.wait()
        return create_run(*args, **options)

    monkeypatch.setattr(sweep_trial, "create_run", create_late)
    in_process = {"n_workers": 1, "processes": False, "protocol": "tcp://", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**in_process, **LOCAL) as cluster, cluster.get_client() as client:
        plan = read_plan(folder)
        sweep_runner._run_all(folder, plan, plan.trials, client.get_executor(pure=False))
        cancelled.set()
        until((folder / "seed-1").exists)
        run = Run(folder / "seed-1")
        until(lambda: not run.refresh().live or run.start)
        if trained := run.status.live:
            send(run, "stop")
        assert not trained and run.status.state == "stopped"


def test_stop_ends_trials_that_have_outlived_the_sweeps_process(sweep, command, cluster, in_mid_trial, until):
    flags = f"--epochs 1000000 --seeds 3 --workers 1 --run s --scheduler {cluster[0]} --detach"
    sweep(flags)
    in_mid_trial("s")
    command("stop s")
    assert not live_trials(Path("s"))
    command("resume s --detach")
    in_mid_trial("s")
    os.kill(json.loads(Path("s/heartbeat.json").read_bytes())["pid"], signal.SIGKILL)
    until(lambda: not is_running(Path("s")))
    assert live_trials(Path("s"))
    command("stop s")
    assert not live_trials(Path("s"))


def test_a_search_keeps_the_workers_busy_and_is_stopped_and_resumed(sweep, command, cluster, until):
    def ended():
        return json.loads(command("status s --json").stdout)["finished"]

    pytest.importorskip("optuna")
    command(f"sweep corpus.txt --vector-size 8 --budget 1h --run s --scheduler {cluster[0]} --detach")
    try:
        until(lambda: {run.status.pid for run in live_trials(Path("s"))} == cluster[1].keys())
        until(lambda: ended() >= 3)
        command("stop s")
        before = ended()
        command("resume s --detach")
        until(lambda: ended() > before)
    finally:
        command("stop s")
    assert json.loads(command("status s --json").stdout)["best"]["command"].startswith("w2vtui train")
