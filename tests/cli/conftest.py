import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from w2vtui.cli import app
from w2vtui.runs.folder import is_run
from w2vtui.runs.reader import Run


@pytest.fixture
def cli():
    """Run a command in this process. Any trainer is still a process of its own."""
    return lambda *args, **options: CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False, **options)


@pytest.fixture
def spawn():
    """Start a command as a shell would."""
    started = []

    def spawn(*args):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen([sys.executable, "-m", "w2vtui", *args], text=True, process_group=0, **pipes))
        return started[-1]

    yield spawn
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def reaches(until):
    """Wait for a run to be in some state, and return its status."""

    def reaches(path, *states):
        until(lambda: is_run(path))
        run = Run(path)
        until(lambda: run.refresh().state in (*states, "failed"))
        assert run.status.state in states, run.status.error
        return run.status

    return reaches


@pytest.fixture(autouse=True)
def no_trainer_outlives_its_test(tmp_path):
    yield
    for manifest in tmp_path.rglob("run.json"):
        with suppress(Exception):
            trainer = psutil.Process(Run(manifest.parent).status.pid)
            if Path(trainer.cmdline()[-1]) == manifest.parent:
                trainer.kill()
