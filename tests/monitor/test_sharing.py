"""One writer and many viewers, also on the file systems of clusters."""

import errno
import fcntl
import os
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from w2vtui import Monitor
from w2vtui.errors import InputError
from w2vtui.runs import folder
from w2vtui.runs.arrays import read_arrays, write_arrays
from w2vtui.runs.liveness import Heartbeat, WriterProbe
from w2vtui.runs.lock import WriterLock
from w2vtui.runs.reader import Run
from w2vtui.sweeps import folder as sweep


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP], ids=errno.errorcode.get)
def no_flock(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", refuse)


def test_viewers_never_see_an_ended_sweep_as_running(tmp_path):
    with sweep.locked(tmp_path):
        assert sweep.is_running(tmp_path)
    with ThreadPoolExecutor(4) as viewers:
        assert not any(viewers.map(sweep.is_running, [tmp_path] * 2000))


def test_asking_takes_no_lock_and_a_copy_is_not_live(tmp_path, monkeypatch):
    with sweep.locked(tmp_path), Monitor("a"), monkeypatch.context() as patch:
        shutil.copytree("a", "copy")
        patch.setattr(fcntl, "flock", lambda *_: pytest.fail("a viewer took a lock"))
        assert sweep.is_running(tmp_path) and Run("a").status.live and Run("copy").status.state == "lost"


def test_a_container_with_our_host_name_is_judged_by_its_heartbeat(tmp_path):
    for age, alive in (0, True), (60, False):
        beat = Heartbeat(socket.gethostname(), os.getpid(), time.time() - age, namespace=-1)
        (tmp_path / folder.HEARTBEAT).write_bytes(msgspec.json.encode(beat))
        assert WriterProbe(tmp_path).alive() == alive


def test_without_flock_a_run_has_one_trainer_and_can_be_watched(no_flock, train):
    with Monitor("a") as monitor:
        assert Run("a").status.live
        with pytest.raises(InputError, match="already has a trainer"):
            Monitor("a", resume=True)
        train("sgns", monitor)
    assert Run("a").status.state == "finished"


def test_without_flock_a_sweep_has_one_writer(no_flock, tmp_path):
    with sweep.locked(tmp_path), pytest.raises(InputError, match="already running"), sweep.locked(tmp_path):
        pass
    assert not sweep.is_running(tmp_path)


def test_without_flock_the_first_of_two_writers_gives_way(no_flock, tmp_path, monkeypatch):
    rival = msgspec.json.encode(Heartbeat("another-host", 7, time.time()))
    monkeypatch.setattr(time, "sleep", lambda _: (tmp_path / folder.HEARTBEAT).write_bytes(rival))
    assert not WriterLock(tmp_path).acquire()
    assert (tmp_path / folder.HEARTBEAT).read_bytes() == rival


@pytest.mark.parametrize(("kind", "seen"), [("ext4", 0), ("nfs4", 1), ("lustre", 1)])
def test_arrays_are_mapped_only_where_no_other_host_can_remove_them(kind, seen, monkeypatch, tmp_path):
    mounts = [SimpleNamespace(mountpoint="/", fstype="ext4"), SimpleNamespace(mountpoint=tmp_path, fstype=kind)]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    write_arrays(Path("x"), {}, {"a": np.ones(9)})
    array = read_arrays(Path("x"))[1]["a"]
    with Path("x").open("r+b") as file:
        file.seek(-array.nbytes, 2)
        file.write(bytes(array.nbytes))
    assert (array == seen).all() and array.flags.aligned and not array.flags.writeable


def test_a_snapshot_that_another_host_removes_in_mid_read_is_looked_for_again(train, monkeypatch):
    train("sgns", Monitor("a"))
    errors = [OSError(errno.ESTALE, "Stale file handle")]

    def is_local(path):
        if errors:
            raise errors.pop()
        return False

    monkeypatch.setattr("w2vtui.runs.arrays._is_local", is_local)
    assert Run("a").snapshot().progress == 1 and not errors
