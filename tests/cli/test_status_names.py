"""Trials' names on the command line."""

import shutil
import sys
from pathlib import Path

from w2vtui.cli.status import status
from w2vtui.runs.home import home


def test_status_shortens_names_only_for_a_terminal(capsys, monkeypatch):
    names = [f"alpha-0.025_min_count-5_sample-0.001_window-{window}_workers-1_seed-1" for window in (2, 8)]
    for name in names:
        shutil.copytree(Path(__file__).parents[1] / "runs/format1", home() / name)

    def listed():
        status()
        return sorted(line.split()[0] for line in capsys.readouterr().out.splitlines()[1:])

    assert listed() == names
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert [(len(name) <= 26, name.partition("window-")[2][0]) for name in listed()] == [(True, "2"), (True, "8")]
