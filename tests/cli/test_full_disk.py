"""A disk with no room: a file can be made or overwritten, and cannot grow."""

import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from w2vtui import Monitor, load_vectors
from w2vtui.cli.follow import progress_line
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run
from w2vtui.launch.trainer import run_request
from w2vtui.models import saving
from w2vtui.monitor import recorder
from w2vtui.runs import events, folder
from w2vtui.runs.reader import Run

NO_SPACE = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def full(monkeypatch):
    """An event that fills the disk while it is set."""
    full, real_open = threading.Event(), Path.open

    class Growing:
        def __init__(self, file):
            self.file = file

        def __getattr__(self, name):
            return getattr(self.file, name)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def write(self, data):
            if full.is_set():
                raise NO_SPACE
            return self.file.write(data)

    def open_file(path, mode="r", *args, **options):
        file = real_open(path, mode, *args, **options)
        return Growing(file) if mode[0] in "wa" else file

    monkeypatch.setattr(Path, "open", open_file)
    monkeypatch.setattr(recorder, "RETRY_EVERY", 0.01)
    return full


def test_controls_work_and_a_stop_waits_for_room(full, cli, reaches, until):
    path = create_run(RunRequest.make(["sample:baskets"], {"epochs": 1_000_000, "vector_size": 8}), "run")
    with ThreadPoolExecutor(1) as pool:
        trainer = pool.submit(run_request, path)
        try:
            reaches(path, "training")
            until(lambda: Run(path).status.words)
            full.set()
            assert "paused" in cli("pause", path).stderr and Run(path).status.state == "paused"
            assert cli("rate", path, 0.5).exit_code == 0 and Run(path).status.rate_factor == 0.5
            result = cli("stop", path)
            assert result.exit_code == 1 and "Make room" in result.stderr
            assert "waiting with its vectors" in cli("status", path).stdout
            assert progress_line(Run(path).status) == "saving  waiting for room on the disk"
            viewer = Run(path)
        finally:
            full.clear()
            cli("stop", path)
        assert trainer.result() == "stopped"
    assert (path / folder.CHECKPOINT).exists() and (path / folder.VECTORS).exists()
    assert "disk" not in [alert.kind for alert in viewer.refresh().alerts]
    assert [mark.label for mark in viewer.marks] == ["pause", "rate ×0.5", "checkpoint", "stop"]


@pytest.mark.parametrize("error", [NO_SPACE, OSError("800 requested and 96 written")], ids=["python", "numpy"])
def test_the_result_is_saved_once_there_is_room(error, monkeypatch):
    request = RunRequest.make(["sample:baskets"], {"vector_size": 8, "workers": 1})
    run_request(create_run(request, "roomy"))
    save = saving.save

    def save_once_the_user_knows(*args, **kwargs):
        if not Run("run").status.waiting_for_room:
            raise error
        save(*args, **kwargs)

    monkeypatch.setattr(saving, "save", save_once_the_user_knows)
    monkeypatch.setattr(recorder, "RETRY_EVERY", 0.01)
    assert run_request(create_run(request, "run")) == "finished"
    np.testing.assert_array_equal(load_vectors("run/vectors.kv").vectors, load_vectors("roomy").vectors)


def test_a_script_is_not_held_and_its_end_is_still_known(full):
    with pytest.raises(OSError, match="No space"), Monitor("run") as monitor:
        full.set()
        monitor.save("my model", lambda: Path("mine").write_bytes(b"model"))
    status = Run("run").status
    assert (status.state, status.error) == ("failed", "No space left on device.")
    assert not any(isinstance(event, events.End) for event in events.EventReader(Path("run", folder.EVENTS)).read())
