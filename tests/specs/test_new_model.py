"""A model that one file declares goes through the ordinary code. It runs in other processes, which alone know of it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import w2vtui
from w2vtui.specs.settings import SPECS

SOURCE = Path(w2vtui.__file__).parent


@pytest.fixture
def w2vtui_with_toy(monkeypatch):
    """Every Python that starts imports the file, as it would if the file were in `specs/`."""
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("import toy_model\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(Path("site").absolute()), str(Path(__file__).parents[1])]))

    def run(*arguments):
        done = subprocess.run([sys.executable, "-m", "w2vtui", *arguments], capture_output=True, text=True)
        return " ".join((done.stdout if done.returncode == 0 else done.stderr).split())

    return run


def test_it_is_trained_traced_and_listed(w2vtui_with_toy):
    w2vtui_with_toy("train", "sample:topics", "--model", "roots", "--root", "3", "--run", "a", "--plain")
    (listed,) = json.loads(w2vtui_with_toy("status", "--json"))
    assert (listed["state"], listed["settings"]["model"], listed["settings"]["root"]) == ("finished", "roots", 3)
    assert "squared error" in w2vtui_with_toy("status", "a")
    traced = json.loads(w2vtui_with_toy("trace", "a", "chef", "cooks", "--json"))
    assert traced["terms"][0]["target"] == pytest.approx(traced["count"] ** (1 / 3))
    assert traced["loss_after"] < traced["loss"]
    assert w2vtui.load_vectors("a/vectors.kv").vectors.shape == (19, 8)


def test_its_setting_is_in_the_flags_the_help_the_checks_and_sweeps(w2vtui_with_toy):
    assert "For roots: --root X Which root of the counts to fit. Default: 2.0." in w2vtui_with_toy("train", "--help")
    assert "--root is for --model roots, not softmax" in w2vtui_with_toy("train", "sample:cat", "--root", "2")
    grid = ["sweep", "sample:cat", "--run", "s", "--dry-run", "--set", "model=roots,glove", "--set"]
    trials = "model-roots_root-2.0_seed-1 model-roots_root-3.0_seed-1 model-glove_seed-1"
    assert w2vtui_with_toy(*grid, "root=2,3") == trials
    assert "--root must be a number from 1 to 9" in w2vtui_with_toy(*grid, "root=10")


def test_nothing_outside_the_specs_tests_a_models_name():
    names = "|".join(SPECS)
    test = re.compile(rf"""\.model (==|!=|in|not in) [("']|(model|kind) (==|!=) "({names})\"""")
    assert [path for path in SOURCE.rglob("*.py") if test.search(path.read_text(encoding="utf-8"))] == []
