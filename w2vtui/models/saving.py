"""The one way to save a model or its vectors, and the one way to load a model. The files are gensim's."""

import copy
import math
import os
import pickle
from functools import partial
from pathlib import Path
from typing import IO, Any

import gensim.utils
import numpy as np
from gensim.utils import SaveLoad

from w2vtui.errors import InputError
from w2vtui.files.sets import atomic_set, read_set
from w2vtui.models.stand_in import REPLACED
from w2vtui.text import visible
from w2vtui.vectors.formats.pickles import load_specials, read_pickle

Place = str | os.PathLike[str]
SEP_LIMIT = 10 * 1024**2
"""As in gensim, an array of this many numbers goes to a side file, which `mmap=` can map."""
ONE_FILE = math.inf
"""As `sep_limit`, it keeps every array in the main file."""


def save(
    saved: SaveLoad,
    fname_or_handle: Place | IO[bytes],
    separately: list[str] | None = None,
    sep_limit: float = SEP_LIMIT,
    ignore: frozenset[str] = frozenset(),
    pickle_protocol: int = 5,  # the first that writes an array without copying it
) -> None:
    """As `SaveLoad.save`, but all or nothing. An open file, a device or a URL is written directly."""
    how = {"separately": separately, "sep_limit": sep_limit, "ignore": ignore, "pickle_protocol": pickle_protocol}
    saved.add_lifecycle_event("saving", fname_or_handle=str(fname_or_handle), **how | {"separately": str(separately)})
    if not isinstance(fname_or_handle, str | os.PathLike):
        pickle.dump(_detached(saved, ONE_FILE), fname_or_handle, pickle_protocol)
        return
    saved, path = _detached(saved, sep_limit), local_path(fname_or_handle)
    if path is None or path.is_fifo() or path.is_char_device():
        saved._smart_save(os.fspath(fname_or_handle), **how)
        return
    with atomic_set(path) as staged:
        saved._smart_save(str(staged), **how)


def load(fname: Place, mmap: str | None, trusted: bool | None, kind: type) -> Any:
    """What the file holds. Unless it is `trusted`, it runs no code, and holds only gensim's classes, ours or `kind`.

    None trusts it under `patch` alone.
    """
    path, trusted = local_path(fname), bool(REPLACED) if trusted is None else trusted
    name = os.fspath(path or fname)
    read = partial(_load_trusted, name, mmap) if trusted else partial(_load_safely, name, mmap, kind)
    loaded = read() if path is None else read_set(path, read)
    loaded.add_lifecycle_event("loaded", fname=name)
    return loaded


def _load_trusted(name: str, mmap: str | None) -> Any:
    loaded = gensim.utils.unpickle(name)
    load_specials(loaded, name, mmap, *SaveLoad._adapt_by_suffix(name))
    return loaded


def _load_safely(name: str, mmap: str | None, kind: type) -> Any:
    with gensim.utils.open(name, "rb") as stream:
        try:
            return read_pickle(stream, Path(name), mmap, also=kind)
        except InputError as error:
            raise type(error)(f"{visible(name)}: {error}") from None


def local_path(place: Place) -> Path | None:
    """None for a URL."""
    name = os.fspath(place).removeprefix("file://")
    return None if "://" in name else Path(name).expanduser()


def _detached(saved: SaveLoad, sep_limit: float) -> SaveLoad:
    """A copy that shares the arrays, since gensim takes them off an object while it saves."""
    twin = copy.copy(saved)
    for name, value in vars(twin).items():
        if isinstance(value, SaveLoad):
            setattr(twin, name, _detached(value, sep_limit))
        elif isinstance(value, np.ndarray) and not value.flags.writeable and value.size < sep_limit:
            setattr(twin, name, np.array(value))  # or it would load as read-only
    return twin
