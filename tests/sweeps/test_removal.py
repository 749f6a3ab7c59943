import shutil
import time
from pathlib import Path

import msgspec
import pytest

from w2vtui.errors import InputError
from w2vtui.files.atomic import partial_name
from w2vtui.launch import held_out, process, run_files
from w2vtui.runs import folder
from w2vtui.runs.home import home, list_runs, new_run, remember
from w2vtui.runs.liveness import Heartbeat
from w2vtui.runs.lock import WriterLock
from w2vtui.runs.pins import save_pins
from w2vtui.sweeps.folder import locked
from w2vtui.sweeps.removal import plan_removal

STORED = Path(__file__).parents[1] / "runs"


def stored(name, to="run"):
    source = STORED / "format1" if name == "script" else STORED / "format1-jobs" / name
    return shutil.copytree(source, Path(to).resolve())


def contents(path):
    return sorted(str(found.relative_to(path)) for found in Path(path).rglob("*"))


def delete(path):
    (removal := plan_removal(path)).carry_out()
    return removal


@pytest.mark.parametrize("name", ["script", "finished", "sgns", "fasttext", "glove", "softmax", "sweep"])
def test_what_format_1_stored_goes_whole_with_its_notes_and_pins(name):
    path = stored(name)
    total = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    for run in [path / f"window-{n}_seed-1" for n in (1, 2, 3)] if name == "sweep" else [path]:
        remember(run)
        save_pins(str(run), ("oak",))
    removal = delete(path)
    assert (removal.size, removal.kept, path.exists()) == (total, [], False)
    assert contents(home()) == [".elsewhere", ".pins"]


def test_every_name_of_the_format_is_known():
    run = stored("glove")
    stored("glove", run / held_out.COPY)
    names = [value for name, value in vars(folder).items() if name.isupper() and isinstance(value, str)]
    names += [run_files.HELD_OUT, run_files.MODEL, process.LOG, f"{run_files.CORPUS}/ids.npy", "model.wv.vectors.npy"]
    names += ["commands/17-ab12.json", ".saving-model/model", f"{partial_name(run / 'model').name}/.writer"]
    for name in names:
        if name not in (folder.COMMANDS, folder.HEARTBEAT):
            (run / name).parent.mkdir(exist_ok=True)
            (run / name).touch()
    assert delete(run).kept == [] and not run.exists()


def test_the_users_files_stay_and_no_link_is_followed():
    run, outside = stored("finished"), stored("sgns", "outside")
    before = contents(outside)
    shutil.rmtree(run / "snapshots")
    (run / "vectors.kv").unlink()
    links = {"snapshots": outside / "snapshots", "vectors.kv": outside / "vectors.kv", "held-out": outside}
    for name, target in links.items():
        (run / name).symlink_to(target)
    own = ["notes.txt", "model", "corpus/book.txt", "plots/run.json"]  # `train` saves no model for sgns
    for name in own:
        (run / name).parent.mkdir(exist_ok=True)
        (run / name).write_text("mine")
    assert len(delete(run).kept) == 7
    assert contents(run) == sorted([*links, *own, "corpus", "plots"]) and contents(outside) == before


def test_vectors_that_a_script_saved_in_its_run_are_the_users():
    (run := stored("script")).joinpath("vectors.kv").write_text("mine")
    delete(run)
    assert contents(run) == ["vectors.kv"]


@pytest.mark.parametrize("name", [folder.LOCK, folder.HEARTBEAT])
def test_a_lock_that_is_a_link_is_refused(name):
    Path("mine").write_text("mine")
    (run := stored("script")).joinpath(name).symlink_to(Path("mine").resolve())
    with pytest.raises(InputError, match="is a link"):
        delete(run)
    assert Path("mine").read_text() == "mine"


def test_new_runs_and_newer_formats_are_refused():
    with pytest.raises(InputError, match="live run"):
        delete(new_run("new"))
    (run := stored("script")).joinpath(folder.MANIFEST).write_text('{"format": 99}')
    with pytest.raises(InputError, match="format 99"):
        delete(run)


def test_a_trainer_that_starts_after_the_survey_keeps_its_run_and_none_can_start_meanwhile():
    run = stored("sgns")
    removal, trainer, before = plan_removal(run), WriterLock(run), contents(run)
    assert trainer.acquire()
    with pytest.raises(InputError, match="in use"):
        removal.carry_out()
    trainer.release()
    assert contents(run) == before
    with removal.locked():
        assert not WriterLock(run).acquire()


def test_a_run_on_a_host_with_another_clock_is_refused_until_its_heartbeat_stops(monkeypatch):
    monkeypatch.setattr("w2vtui.runs.removal.BEAT_EVERY", 0)
    run = stored("sgns")

    def beat(moment):
        (run / folder.HEARTBEAT).write_bytes(msgspec.json.encode(Heartbeat("far-away", 1, moment)))

    beat(1000)
    with monkeypatch.context() as patch:
        patch.setattr(time, "sleep", lambda _: beat(1001))
        with pytest.raises(InputError, match="live on far-away"):
            delete(run)
    delete(run)
    assert not run.exists()


def test_a_full_disk_does_not_stop_it(monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    run = stored("sgns")
    monkeypatch.setattr("w2vtui.runs.lock.atomic", full)
    delete(run)
    assert not run.exists()


def test_a_deletion_that_was_cut_off_can_be_done_again():
    run = stored("glove")
    for file in plan_removal(run).files[:-2]:
        file.unlink()
    remember(run)
    assert list_runs() == [run]
    delete(run)
    assert not run.exists()


def test_a_running_sweep_keeps_its_trials_and_an_ended_one_keeps_their_scores():
    sweep = stored("sweep")
    trial = sweep / "window-1_seed-1"
    with locked(sweep):
        for path in (sweep, trial):
            with pytest.raises(InputError, match="sweep is running"):
                delete(path)
    before = [name for name in contents(sweep) if not name.startswith(trial.name)]
    delete(trial)
    assert contents(sweep) == before


def test_a_run_that_is_no_trial_stays_in_a_sweeps_folder_with_the_corpus():
    sweep = stored("sweep")
    before = contents(stored("sgns", sweep / "mine"))
    delete(sweep)
    assert sorted(path.name for path in sweep.iterdir()) == ["corpus", "mine"] and contents(sweep / "mine") == before
