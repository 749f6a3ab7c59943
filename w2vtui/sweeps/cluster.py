"""A sweep's trials on Dask distributed, which gives a lost worker's trial to another."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from w2vtui import __version__
from w2vtui.errors import InputError
from w2vtui.files.atomic import PARTIAL
from w2vtui.launch.request import RunRequest

CONNECT_TIMEOUT = 15
"""Seconds to wait for the scheduler, and then for a first worker."""


@contextmanager
def cluster_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """With the number of trials that its workers can take at once."""
    with _connect(address) as client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))


def check_cluster(address: str, folder: Path, request: RunRequest) -> None:
    """Refuse a cluster whose workers lack w2vtui, or do not see the sweep's files as we do."""
    with _connect(address) as client, tempfile.NamedTemporaryFile(prefix=PARTIAL, dir=folder) as token:
        try:
            client.wait_for_workers(1, CONNECT_TIMEOUT)
        except TimeoutError:
            raise InputError(f"The scheduler at {address} has no workers. Start one: dask worker {address}") from None
        needed = [path for path in (request.init, request.validation) if path and Path(path).is_absolute()]
        try:
            faults = client.run(_fault, Path(token.name), needed, __version__)
            client.run_on_scheduler(_version)
        except ImportError as error:
            raise InputError(f"Install w2vtui and Dask for the scheduler and every worker: {error}.") from None
    for worker, fault in faults.items():
        if fault:
            raise InputError(f"The worker {worker} {fault}")


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.comm import resolve_address
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install distributed") from None
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        resolve_address(address)  # a client that fails over its address takes a minute to close
        client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client


def _version() -> str:
    return __version__


def _fault(token: Path, needed: list[str], ours: str) -> str:
    """Runs on each worker."""
    if _version() != ours:
        return f"has w2vtui {_version()}, and this is {ours}. Install the same version everywhere."
    if not (os.access(token, os.R_OK) and os.access(token.parent, os.W_OK)):
        return f"cannot write in our {token.parent}. Put --run on storage that all workers share, at the same path."
    missing = [path for path in needed if not os.access(path, os.R_OK)]
    return f"cannot read {missing[0]}. Put it on storage that all workers share." if missing else ""
