"""Runs and a sweep that version 0.1.0 stored, from a corpus that has since moved. They must never be written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import w2vtui
from w2vtui.launch.run_files import read_request
from w2vtui.launch.trainer import run_request
from w2vtui.runs.checkpoints import read_checkpoint
from w2vtui.runs.reader import Run

pytestmark = pytest.mark.filterwarnings("ignore:The run .* has not finished")

STOPPED = ["sgns", "cbow", "fasttext", "glove", "softmax"]
COUNTS = {"oak": 9, "elm": 9, "ash": 9, "tin": 9, "zinc": 9, "金": 9}


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "runs/format1-jobs", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("name", [*STOPPED, "finished", "sweep/window-1_seed-1", "sweep/window-2_seed-1"])
def test_a_run_opens_whole(name, cli):
    run, finished = Run(name), name in ("finished", "sweep/window-1_seed-1")
    status, embedding = run.status, run.snapshot().embedding
    assert (status.state, status.corpus) == ("finished" if finished else "stopped", "corpus.txt")
    assert status.settings.model == read_request(run.path).settings.model == (name if name in STOPPED else "sgns")
    assert len(run.curve("loss").values) and run.history() and run.frames()[0].embedding().vectors.shape == (6, 8)
    assert dict(zip(embedding.words, embedding.counts, strict=True)) == COUNTS
    assert np.count_nonzero(embedding.text >= 0) == 54 and {"centre", "context"} <= embedding.tables.keys()
    assert finished or read_checkpoint(run.path)[0].position["total"]["words"] == status.words
    for source in name, f"{name}/vectors.kv":
        np.testing.assert_allclose(w2vtui.load_vectors(source)[embedding.words], embedding.vectors, atol=1e-6)

    assert json.loads(cli("status", name, "--json").stdout)["vocabulary"] == 6
    assert "金" in cli("similar", name, "oak").stdout
    assert json.loads(cli("trace", name, "oak", "elm", "--json").stdout)["loss"] > 0
    assert "pairs.txt" in cli("eval", name, "--pairs", "pairs.txt").stdout
    assert json.loads(cli("compare", name, "finished", "--json").stdout)["common"] == 6
    assert cli("export", name, "out.model").exit_code == 0
    np.testing.assert_allclose(w2vtui.load_vectors("out.model")[embedding.words], embedding.vectors, atol=1e-6)


@pytest.mark.parametrize("name", STOPPED)
def test_a_stopped_run_resumes_from_its_checkpoint(name, cli):
    before, vectors = Run(name), w2vtui.load_vectors(name).vectors
    assert cli("resume", name, "--corpus", "corpus.txt").exit_code == 0
    run = Run(name)
    assert (run.status.state, run.status.words) == ("finished", 4 * 54)
    assert (run.marks[-1].action, run.marks[-1].words) == ("resume", before.status.words)
    assert run._points[: len(before._points)] == before._points
    after = w2vtui.load_vectors(name).vectors
    assert np.isfinite(after).all() and not np.array_equal(after, vectors)


def test_a_missing_or_other_corpus_leaves_the_run_as_it_was(cli):
    request = read_request(Path("sgns"))
    Path("other.txt").write_text("".join(reversed(Path("corpus.txt").read_text().splitlines(keepends=True))))
    assert "--corpus PATH" in cli("resume", "sgns").stderr
    assert "not the corpus" in cli("resume", "sgns", "--corpus", "other.txt").stderr
    assert "needs files" in cli("resume", "sgns", "--corpus", "-").stderr
    assert (Run("sgns").status.state, read_request(Path("sgns"))) == ("stopped", request)


def test_a_resume_that_fails_before_training_leaves_the_result_within_reach(cli):
    with pytest.raises(ValueError, match="Cannot read"):
        run_request("fasttext")
    assert Run("fasttext").status.state == "failed" and w2vtui.load_vectors("fasttext")["oaks"].any()
    assert cli("export", "fasttext", "out.model").exit_code == 0


def test_the_file_from_an_earlier_stop_is_not_taken_for_the_result():
    log = Path("sgns/events.jsonl").read_text()
    start = next(line for line in log.splitlines() if '"start"' in line)
    killed_then_stopped = [start, '{"event":"phase","name":"starting"}', '{"event":"end","state":"stopped"}\n']
    assert Run("sgns").has_result
    Path("sgns/events.jsonl").write_text(log + "\n".join(killed_then_stopped))
    assert Run("sgns").status.state == "stopped" and not Run("sgns").has_result


def test_a_half_done_sweep_opens_and_resumes(cli):
    before = json.loads(cli("status", "sweep", "--json").stdout)
    assert (before["state"], before["finished"], before["trials"]) == ("stopped", 1, 3)
    assert cli("resume", "sweep", "--plain").exit_code == 0
    after = json.loads(cli("status", "sweep", "--json").stdout)
    assert (after["state"], after["finished"]) == ("finished", 3) and before["leaderboard"][0] in after["leaderboard"]
    assert [Run(f"sweep/window-{window}_seed-1").status.trainers for window in (1, 2, 3)] == [1, 2, 1]


@pytest.mark.parametrize("damaged", [False, True])
def test_a_sweeps_own_command_goes_on_with_the_defaults_that_it_began_with(cli, damaged):
    if damaged:
        Path("sweep/sweep.json").write_text("{")
    flags = "--set window=1,2,3 --vector-size 8 --epochs 4 --min-count 1 --sample 0 --workers 1 --pairs pairs.txt"
    command = ["sweep", "corpus.txt", *flags.split(), "--parallel", 1, "--run", "sweep"]
    assert "with preset gensim" in cli(*command, "--preset", "auto").stderr
    assert cli(*command).exit_code == 0
    runs = [Run(f"sweep/window-{window}_seed-1").status for window in (1, 2, 3)]
    assert [(run.trainers, run.settings.alpha) for run in runs] == [(1, 0.025), (2, 0.025), (1, 0.025)]
