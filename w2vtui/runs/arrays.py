"""Several arrays in one file that is renamed into place and mapped: a line of JSON, then an .npy record each."""

import errno
import json
import math
import mmap
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic

ALIGN = 64
BLOCK = 1 << 20
LOCAL = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay", "apfs", "hfs")
"""File systems that keep a removed file for as long as it is mapped."""
Arrays = dict[str, np.ndarray]


def write_arrays(
    path: Path,
    meta: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    *,
    rows: Mapping[str, np.ndarray] | None = None,
    sync: bool = False,
) -> None:
    """Of an array named in `rows`, only those rows are written. None is ever copied whole."""
    header = json.dumps({**meta, "arrays": list(arrays)}, default=lambda number: number.item())
    with atomic(path, sync=sync) as partial, partial.open("wb") as file:
        file.write(header.encode() + b"\n")
        for name, array in arrays.items():
            table, chosen = np.atleast_1d(array), (rows or {}).get(name)
            shape = array.shape if chosen is None else (len(chosen), *array.shape[1:])
            file.write(bytes(-file.tell() % ALIGN))
            layout = {"descr": npy.dtype_to_descr(array.dtype), "fortran_order": False, "shape": shape}
            npy.write_array_header_1_0(file, layout)
            step = max(1, BLOCK // max(1, table[:1].nbytes))
            for at in range(0, len(table if chosen is None else chosen), step):
                block = table[at : at + step] if chosen is None else table[chosen[at : at + step]]
                file.write(np.ascontiguousarray(block).reshape(-1).view(np.uint8).data)


def read_header(path: Path) -> dict[str, Any]:
    with _reading(path) as file:
        return dict(json.loads(file.readline()))


def read_arrays(path: Path, *, own: bool = False) -> tuple[dict[str, Any], Arrays]:
    """The arrays are read-only, and stay valid after the file has been replaced or removed.

    They are mapped on a local disk, or if the file is our `own` to remove. Otherwise they are read into memory: once
    another host has removed a mapped file, touching it kills the process.
    """
    with _reading(path) as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if own or _is_local(path) else file.read()
        file.seek(0)
        meta, arrays = json.loads(file.readline()), {}
        for name in meta.pop("arrays"):
            file.seek(-file.tell() % ALIGN, 1)
            npy.read_magic(file)
            shape, _, dtype = npy.read_array_header_1_0(file)
            arrays[name] = np.frombuffer(data, dtype, math.prod(shape), file.tell()).reshape(shape)
            file.seek(arrays[name].nbytes, 1)
    return meta, arrays


@contextmanager
def _reading(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is damaged or cut off. If the run was copied, copy it again.") from error
    except OSError as error:
        if error.errno == errno.ESTALE:  # another host has removed it
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path)) from error
        raise


def _is_local(path: Path) -> bool:
    import psutil

    kinds = {Path(mount.mountpoint): mount.fstype.lower() for mount in psutil.disk_partitions(all=True)}
    return next((kinds[parent] for parent in path.resolve().parents if parent in kinds), "") in LOCAL
