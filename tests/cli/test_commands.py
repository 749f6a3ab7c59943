"""Flags, messages and start-up."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import settings_for

from w2vtui.cli import flags
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run
from w2vtui.launch.trainer import run_request
from w2vtui.runs.home import list_runs
from w2vtui.specs.settings import all_settings


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train absent.txt", "absent.txt: No such file"),
        ("train sample:cat --x-max 5", "--x-max is for --model glove"),
        ("train sample:cat --model glove --engine gensim", "gensim has no glove"),
        ("train sample:cat --model sgns --sg 0", "contradicts"),
        ("train sample:cat --model sgns --negative 0", "--hs 1"),
        ("train sample:cat --freeze", "--init"),
        ("train sample:cat --init absent.kv", "absent.kv: No such file"),
        ("train sample:cat --validation absent.txt", "absent.txt: No such file"),
        ("train sample:cat --early-stopping 2", "--validation"),
        ("train sample:cat --epochs 0", "--epochs must be a number from 1"),
        ("train sample:cat --alpha nan", "alpha must be"),
        ("train sample:cat --checkpoint-every 0", "above 0"),
        ("train sample:cat --encoding klingon", "not a text encoding"),
        ("train sample:cat --run texts", "not an empty folder"),
        ("train texts --run texts/run", "part of the corpus"),
        ("status absent", "no run at absent"),
        ("resume texts", "not a run"),
        ("stop absent", "no run at absent"),
    ],
)
def test_a_mistake_is_one_line_and_makes_no_run(cli, command, message):
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("oak elm")
    result = cli(*command.split())
    assert (result.exit_code, result.stdout, list_runs()) == (1, "", [])
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_a_misspelled_flag_is_two_lines(spawn):
    process = spawn("train", "c.txt", "--vectorsize", "9")
    _, errors = process.communicate()
    assert process.returncode == 2 and "--vector-size" in errors and errors.count("\n") == 2


def test_every_setting_has_a_flag_and_a_sweeps_model_sheds_those_it_lacks():
    assert set(flags._SETTINGS) == {"model", *all_settings()}
    given = flags.RequestFlags(["c.txt"], {"negative": 9, "window": 3}, {})
    assert given.request(model="glove", workers="1").settings == settings_for(model="glove", window=3, workers=1)
    assert given.request(sg=0).settings.model == "cbow"
    assert [flags.byte_count(text) for text in ("900", "1.5GB", "2 MiB")] == [900, 1_500_000_000, 2 << 20]


@pytest.mark.parametrize("model", ["sgns", "glove"])
def test_dry_run_reports_and_makes_nothing(cli, model):
    Path("c.txt").write_text("a a b b\n" * 20 + "c d\n" * 4 + "e f g h i j k l m n o p")
    result = cli("train", "c.txt", "--dry-run", "--model", model, "--sample", 0.5 / 9, "--run", "run")
    lines = dict(line.split(maxsplit=1) for line in result.stdout.splitlines())
    assert list(lines) == ["words", "vocabulary", "chosen", "dropped", "memory", "disk", "time"]
    assert (lines["words"], lines["vocabulary"]) == ("100 in 25 sentences", "2 of 16 distinct words")
    assert lines["dropped"] == "20.0% of words by min_count 5, 44.4% by subsampling"  # each keeps 1/3 + 1/9
    assert not list_runs() and not Path("run").exists()


def test_status_of_ended_runs(cli):
    assert json.loads(cli("status", "--json").stdout) == []
    run_request(create_run(RunRequest.make(["sample:topics"]), "[red]\x1b[2J"))
    one = json.loads(cli("status", "[red]\x1b[2J", "--json").stdout)
    assert (one["state"], one["progress"], type(one["alerts"]), type(one["loss"])) == ("finished", 1, list, float)
    assert json.loads(cli("status", "--json").stdout) == [one]
    for listing in (cli("status").stdout, cli("status", one["path"]).stdout):
        assert "[red]\\x1b[2J" in listing and "finished" in listing and "100%" in listing
    assert cli("resume", one["path"]).exit_code == 0
    assert "finished" in cli("pause", one["path"]).stderr


def test_the_dashboard_asks_for_a_terminal(cli):
    assert "Watch and steer a run:" in cli().stdout
    assert "needs a terminal" in cli("attach").stderr


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("train --help", "gensim numba numpy textual"),
        ("--help", "gensim numba numpy textual"),
        ("train sample:cat --run run", "gensim numba scipy textual"),
    ],
)
def test_the_command_itself_loads_nothing_heavy(command, unwanted):
    Path("numpy.py").write_text("raise SystemExit('the trainer ran code from the current folder')")
    script = "import atexit, sys, w2vtui.cli; atexit.register(lambda: print(*sys.modules)); w2vtui.cli.main()"
    result = subprocess.run([sys.executable, "-Pc", script, *command.split()], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    *output, modules = result.stdout.splitlines()
    assert "typer" in modules.split() and not set(unwanted.split()) & set(modules.split())
    if "--run" in command:
        assert output == [str(Path("run/vectors.kv").absolute())] and "finished: 5 vectors" in result.stderr
