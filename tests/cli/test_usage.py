"""The sections of the help, and pointers from other trainers' flags."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.main import get_command

from w2vtui.cli import app
from w2vtui.corpus.samples import SAMPLES
from w2vtui.runs.home import list_runs
from w2vtui.specs.other_names import OTHER_NAMES, our_name
from w2vtui.specs.settings import all_settings

COMMANDS = get_command(app).commands
FLAGS = [name for parameter in COMMANDS["train"].params for name in parameter.opts if name.startswith("--")]


def sections(text):
    """The names in the first column, under each heading."""
    found = re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE)
    return {title: re.findall(r"^  (\S+)", rows, re.MULTILINE) for title, rows in found}


def test_every_command_is_listed_once_under_its_job_and_in_full(cli):
    text = cli("--help").stdout
    found = sections(text)
    del found["Options"]
    assert sorted(name for names in found.values() for name in names) == sorted(COMMANDS)
    assert "Other commands" not in found
    assert "sweep" in found["Train"] and "export" in found["Use vectors"]
    assert not re.search(r"[a-z,]\.\.\.$", text, re.MULTILINE)


@pytest.mark.parametrize("command", ["train", "sweep", "demo"])
def test_flags_are_in_sections_and_the_samples_are_listed(cli, command):
    found = sections(cli(command, "--help").stdout)
    assert sorted(name for names in found.values() for name in names if name in FLAGS) == sorted(FLAGS)
    assert "--epochs" in found["Model"] and "--field" in found["Corpus"]
    assert set(found["Options"]) & set(FLAGS) == {"--run", "--plain", "--detach", "--dry-run"}
    assert found["For fasttext"] == ["--min-n", "--max-n", "--bucket"]
    assert found.get("Samples, which need no file") == (None if command == "demo" else [f"sample:{n}" for n in SAMPLES])


@pytest.mark.parametrize("command", ["train", "sweep"])
@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--lr", "Use --alpha."),
        ("--dim=50", "Use --vector-size."),
        ("-dim", "Use --vector-size."),
        ("-minCount", "Use --min-count."),
        ("--min_count", "Use --min-count."),
        ("-hs", "Use --hs."),
        ("-t", "Use --sample."),
        ("--iter", "Use --epochs."),
        ("-window-size", "Use --window."),
        ("-pretrainedVectors", "Use --init."),
        ("-alpha", "--power"),
        ("-cbow", "--model cbow"),
        ("-input", "Name the corpus"),
        ("-quux", "No such option: -quux\n"),
        ("-\x1b[2J", "No such option: -\\x1b[2J"),
    ],
)
def test_another_trainers_flag_points_to_ours(cli, command, flag, advice):
    result = cli(command, "--plain", "--epochs=2", "sample:cat", flag, "1")
    assert result.exit_code == 2 and advice in result.stderr and not list_runs()


def test_a_value_or_a_file_may_look_like_such_a_flag(cli):
    Path("-dim").write_text("oak elm")
    assert "no such file" in cli("train", "--validation", "-lr", "sample:cat").stderr.lower()
    assert cli("sweep", "--dry-run", "--trace", "-t", "--", "-dim").exit_code == 0


def test_a_sweeps_setting_points_to_ours(cli):
    assert "Here it is called alpha." in cli("sweep", "sample:cat", "--set", "lr=0.1,0.2").stderr


def test_every_other_name_leads_to_a_flag_and_hides_none():
    for own, others in OTHER_NAMES.items():
        assert {our_name(other, FLAGS) for other in others.split()} == {f"--{own.replace('_', '-')}"}
    assert [our_name(flag, FLAGS) for flag in FLAGS] == FLAGS


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(list(all_settings())), st.sampled_from(["-", "--"]), st.sampled_from(["", "_", "-"]))
def test_a_setting_is_known_in_any_spelling(name, dashes, joint):
    assert our_name(dashes + name.title().replace("_", joint), FLAGS) == f"--{name.replace('_', '-')}"
