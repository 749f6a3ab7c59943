"""A small sweep's arguments, and ways to wait for it."""

import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from w2vtui.cli import app
from w2vtui.corpus.samples import find
from w2vtui.runs.folder import is_run
from w2vtui.runs.reader import Run

PAIRS = "bread rice 9\nlaptop server 9\nchef baker 8\nchef router 1\nsoup printer 0\nadmin cheese 1\n"


@pytest.fixture
def command():
    def invoke(line, code=0, **how):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False, **how)
        assert result.exit_code == code, result.output
        return result

    return invoke


@pytest.fixture
def sweep(command):
    Path("corpus.txt").write_text(find("sample:topics").text())
    Path("pairs.txt").write_text(PAIRS)

    def invoke(flags, code=0, corpus="corpus.txt", **how):
        return command(f"sweep {corpus} --vector-size 8 --sample 0 --pairs pairs.txt {flags}", code, **how)

    return invoke


@pytest.fixture
def in_mid_trial():
    """Wait until a trial of this sweep is training, and give its status."""

    def wait(folder):
        deadline = time.monotonic() + 180
        while time.monotonic() < deadline:
            for path in filter(is_run, Path(folder).glob("*seed-*")):
                if (status := Run(path).status).state == "training" and status.pid:
                    return status
            time.sleep(0.01)
        raise TimeoutError

    return wait
