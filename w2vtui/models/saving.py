"""gensim's own save, made so that a failure leaves the old files whole."""

import copy
import os
import tempfile
from pathlib import Path
from typing import Any

from gensim.utils import SaveLoad

from w2vtui.files import PARTIAL, flush_to_disk, publish


def save_atomically(saved: SaveLoad, fname: Any, *args: Any, **kwargs: Any) -> None:
    """Save as `SaveLoad.save` does, without touching the live object.

    Large arrays go to side files, as `mmap=` needs. Every file is complete and on disk before the first is renamed into
    place. An open file or a URL is written directly.
    """
    saved = _detached(saved)
    if not isinstance(fname, str | os.PathLike) or "://" in os.fspath(fname):
        SaveLoad.save(saved, fname, *args, **kwargs)
        return
    target = Path(fname).expanduser()
    saved.add_lifecycle_event("saving", fname_or_handle=str(fname))
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=target.resolve().parent) as folder:
        saved._smart_save(str(Path(folder, target.name)), *args, **kwargs)
        files = sorted(Path(folder).iterdir(), key=lambda file: file.name == target.name)
        for file in files:
            flush_to_disk(file)
        for file in files:
            publish(file, target.with_name(file.name).resolve(), sync=False)


def _detached(saved: SaveLoad) -> SaveLoad:
    """A copy that shares the arrays: gensim takes them off an object while it saves."""
    twin = copy.copy(saved)
    for name, value in vars(saved).items():
        if isinstance(value, SaveLoad):
            setattr(twin, name, _detached(value))
    if getattr(saved, "lifecycle_events", None):
        twin.lifecycle_events = list(saved.lifecycle_events)
    return twin
