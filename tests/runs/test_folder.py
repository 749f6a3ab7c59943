"""The run folder's format, and reading it in every state."""

import json
import math
import os
import shutil
import time
from collections import deque
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps

from w2vtui import Monitor, load_vectors
from w2vtui.errors import InputError, Notice
from w2vtui.runs import events, folder, liveness, snapshots, updates
from w2vtui.runs.arrays import read_arrays, write_arrays
from w2vtui.runs.checkpoints import read_checkpoint
from w2vtui.runs.control import receive, send
from w2vtui.runs.home import find_run, home, list_runs, lookup_run, new_run
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source
from w2vtui.vectors.embedding import Embedding
from w2vtui_kernels.records import RECORD


@pytest.fixture
def stored():
    """A copy of a run that was written in format 1. The original must never be written again."""
    return Path(shutil.copytree(Path(__file__).with_name("format1"), "stored"))


def test_a_run_in_format_1_opens(stored):
    run = Run(stored)
    status, embedding = run.status, run.snapshot().embedding
    assert (status.state, status.progress, status.epoch, status.epochs, status.words) == ("stopped", 0.8, 4, 5, 192)
    assert (status.corpus, status.rate_factor, status.settings.model) == ("trees and metals", 0.5, "sgns")
    np.testing.assert_allclose(run.curve("loss").values, [5.7216, 5.0878, 4.7024, 4.5009], atol=1e-4)
    assert status.measures == pytest.approx({"validation": 4.5058, "churn": 0.125}, abs=1e-4)
    assert [mark.label for mark in run.marks] == ["rate ×0.5", "checkpoint", "stop"]
    assert (embedding.words[6], embedding.tokens, embedding.counts.sum()) == ("金", "words", 48)
    np.testing.assert_allclose(embedding.vectors[embedding.index["oak"]], [-0.55846214, 1.044108])
    assert {"centre", "context", "nodes", "path_starts"} <= embedding.tables.keys()
    np.testing.assert_allclose(run.frames()[-1].embedding().vectors, embedding.vectors, rtol=0.01)
    assert set(run.updates()["traced"]) == {embedding.index["oak"]}
    assert read_checkpoint(stored)[0].position["epoch"] == 4


def test_looking_at_an_ended_run_writes_nothing(stored):
    def listing():
        return {path: path.stat().st_mtime_ns for path in [stored, *stored.rglob("*")]}

    before = listing()
    Run(stored).refresh(watching=True)
    with pytest.warns(Notice, match="80%"):
        vectors = load_vectors(stored)
    vectors.vectors[0] = 0
    assert listing() == before


def test_a_newer_format_is_refused(stored):
    (stored / folder.MANIFEST).write_text('{"format": 2, "something": "new"}')
    for open_it in Run, open_source, lambda path: Monitor(path, resume=True):
        with pytest.raises(InputError, match=r"format 2.*Upgrade"):
            open_it(stored)


def test_unknown_kinds_and_fields_are_skipped_and_a_torn_line_waits(stored):
    run, line = Run(stored), '{"event":"point","words":200,"loss":"nan","colour":"red"}\n'
    with (stored / folder.EVENTS).open("ab", buffering=0) as file:
        file.write(b'{"event":"weather"}\n\xff\x00\x00\n' + line[:20].encode())
        assert run.refresh().words == 192
        file.write(line[20:].encode())
    assert run.refresh().words == 200 and math.isnan(run.curve("loss").values[-1])


def test_events_cut_at_any_byte_can_be_read(stored):
    whole = (stored / folder.EVENTS).read_bytes()
    for length in range(0, len(whole), 37):
        (stored / folder.EVENTS).write_bytes(whole[:length])
        assert len(Run(stored)._points) == whole[: whole.rfind(b"\n", 0, length) + 1].count(b'"point"')


@given(st.floats(), st.text(st.characters(categories=["Cs", "Cc", "L"])))
def test_any_number_and_text_become_strict_json(loss, error):
    Path("e").unlink(missing_ok=True)
    writer = events.EventWriter(Path("e"))
    writer.write(events.End("failed", error, loss))
    writer.close()
    json.loads(Path("e").read_bytes(), parse_constant=pytest.fail)
    (end,) = events.EventReader(Path("e")).read()
    assert end.loss == pytest.approx(loss, nan_ok=True) and bool(end.error) == bool(error)


@given(st.lists(nps.arrays(nps.integer_dtypes() | nps.floating_dtypes(), nps.array_shapes(min_dims=0, min_side=0))))
def test_arrays_round_trip(arrays):
    written = {f"a{number}": array.T for number, array in enumerate(arrays)}
    write_arrays(Path("x"), {"note": "é\n"}, written)
    meta, found = read_arrays(Path("x"))
    assert meta == {"note": "é\n"} and list(found) == list(written)
    for name, array in found.items():
        np.testing.assert_array_equal(array, written[name], strict=True)
        assert array.flags.aligned and not array.flags.writeable


def test_cut_off_and_pickled_arrays_are_refused():
    write_arrays(Path("x"), {}, {"a": np.ones((50, 3))})
    whole = Path("x").read_bytes()
    for data in [whole[:length] for length in range(0, len(whole), 29)] + [whole.replace(b"'<f8'", b"'|O' ")]:
        Path("y").write_bytes(data)
        with pytest.raises(InputError, match="damaged"):
            read_arrays(Path("y"))


def test_snapshots_and_frames_stay_bounded_and_old_views_stay_valid():
    run = Run(new_run("a"))
    writer, words = snapshots.SnapshotWriter(run.path), ["a\nb", "\udcff", ""]
    views = []
    for step in range(1, 60):
        vectors, at = np.full((3, 2), step, np.float32), events.Point(words=100 * step)
        writer.publish(Embedding(words, vectors), at)
        writer.add_frame(vectors, at)
        views.append(run.snapshot())
    assert run.snapshot() is views[-1] and views[-1].embedding.words == words
    assert [view.embedding.vectors[0, 0] for view in views] == list(range(1, 60))
    places = [frame.words for frame in run.frames()]
    assert (len(places), places[0], places[-1]) == (8, 100, 5900) and np.diff(places).max() < 2000
    assert len(list((run.path / folder.SNAPSHOTS).iterdir())) == 10


def test_recorded_updates_are_bounded_and_even_and_keep_a_rare_word():
    run = new_run("a")
    log, records = updates.UpdateLog(run, [1, 9], 0), np.zeros(101, RECORD)
    records["centre"], records["context"][0] = 1, 9
    for step in range(200):
        log.take(deque([records]), step)
    log.save()
    kept = Run(run).updates()
    frequent = kept["words"][kept["traced"] == 1]
    assert np.count_nonzero(kept["traced"] == 9) == 200 and updates.LIMIT / 2 <= len(frequent) <= updates.LIMIT
    assert np.ptp(np.histogram(frequent, 4)[0]) <= 5
    updates.UpdateLog(run, [1, 9], 50).save()
    assert Run(run).updates()["words"].max() == 50


@pytest.mark.parametrize(("age", "state"), [(1, "training"), (60, "lost")])
def test_a_trainer_on_another_host_is_judged_by_its_heartbeat(age, state):
    run = new_run("a")
    (run / folder.EVENTS).write_text('{"event":"phase","name":"starting"}\n{"event":"phase","name":"training"}\n')
    beat = liveness.Heartbeat("another-host", 7, time.time() - age, point=events.Point(0.25))
    (run / folder.HEARTBEAT).write_bytes(msgspec.json.encode(beat))
    assert (Run(run).status.state, Run(run).status.progress) == (state, 0.25 * (state == "training"))
    if state == "training":
        with pytest.raises(InputError, match="already has a trainer"):
            Monitor(run, resume=True)


def test_a_run_whose_trainer_never_came_is_lost():
    run = new_run("a")
    assert Run(run).status.state == "starting"
    (run / folder.MANIFEST).write_text(json.dumps({"format": 1, "created": time.time() - 60}))
    assert Run(run).status.state == "lost"
    with pytest.raises(InputError, match="no vectors: its state is lost"):
        open_source(run)


def test_commands_come_in_order_and_bad_ones_are_dropped():
    run = new_run("a")
    sent = [send(run, "rate", 2), send(run, "pause")]
    (run / folder.COMMANDS / "1-x.json").write_text('{"action": "rate", "value": -1}')
    (run / folder.COMMANDS / "2-x.json").write_text('{"action": "dance"}')
    assert [command.id for command in receive(run)] == sent and not os.listdir(run / folder.COMMANDS)  # noqa: PTH208


def test_runs_are_found_by_path_and_by_name_wherever_they_are():
    first, second, outside = new_run(name="my news/é"), new_run(name="my news/é"), new_run("far/a")
    assert first.parent == second.parent == home() and first != second and first.name.startswith("my-news-é-")
    new_run("far/trial", listed=False)
    assert set(list_runs()) == {first, second, outside}
    assert [find_run(argument) for argument in (first.name, "a", "far/a")] == [first, outside, outside]
    Path("a").write_text("a vector file of the same name")
    assert lookup_run("a") is None
    shutil.rmtree(outside)
    assert set(list_runs()) == {first, second}


def test_a_run_argument_that_is_missing_or_ambiguous_is_explained():
    new_run("x/a"), new_run("y/a")
    for argument, message in ("a", "2 runs are named"), ("b", "no run at b"), ("x", "not a run"):
        with pytest.raises(InputError, match=message):
            find_run(argument)


def test_a_folder_with_other_files_is_left_alone():
    Path("mine").mkdir(0o755)
    Path("mine/vectors.kv").write_text("precious")
    for path in "mine", "mine/vectors.kv", "mine/vectors.kv/run":
        with pytest.raises(InputError, match="folder"):
            new_run(path)
    assert [path.name for path in Path("mine").iterdir()] == ["vectors.kv"]


def test_a_viewer_follows_a_run_that_was_removed_and_made_again(stored):
    run = Run(stored)
    shutil.rmtree(stored)
    assert run.refresh().state == "stopped"
    new_run(stored)
    assert (run.refresh().state, run._points, run.snapshot()) == ("starting", [], None)


def test_an_event_that_the_disk_cut_short_is_completed_by_the_next():
    resource = pytest.importorskip("resource")
    writer, limits = events.EventWriter(Path("e")), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        with pytest.raises(OSError):
            writer.write(events.Phase("reading"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    writer.write(events.Phase("training"))
    writer.close()
    assert [event.name for event in events.EventReader(Path("e")).read()] == ["reading", "training"]
