"""How kernels are compiled and cached."""

import hashlib
import os
import platform
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import binding
from numba.core import caching, event
from numba.core.runtime import rtsys

from w2vtui_kernels.collector import no_collections

FEATURES: str = numba.config.CPU_FEATURES or ""
if numba.config.CPU_FEATURES is None:
    with suppress(RuntimeError):  # LLVM cannot list the features of every processor
        FEATURES = binding.get_host_cpu_features().flatten()


_OPTIONS = {"fastmath": {"contract", "reassoc", "nsz", "arcp"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """A function for Python to call: it releases the GIL, and is cached on disk."""
    compiled = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # nowhere to write: compile in each process
        compiled._cache = _Cache(function)
    compiled.compile = no_collections()(compiled.compile)
    return compiled


def bare_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that may not allocate, and in return pays for no reference counts."""
    return kernel(function, _nrt=False)


def inline(function: Callable[..., Any]) -> Any:
    """A part of other kernels. It may not allocate."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)


@contextmanager
def on_compile(report: Callable[[bool], None]) -> Iterator[None]:
    """Call `report(True)` when a compilation starts and `report(False)` when it ends, on the thread that compiles."""
    with event.install_listener("numba:compile", _Listener(report)):
        yield


class _Listener(event.Listener):
    def __init__(self, report: Callable[[bool], None]) -> None:
        self.report, self.depth = report, 0

    def on_start(self, _: event.Event) -> None:
        self.depth += 1
        if self.depth == 1:
            self.report(True)

    def on_end(self, _: event.Event) -> None:
        self.depth = max(0, self.depth - 1)
        if self.depth == 0:
            self.report(False)


@cache
def _fingerprint(path: Path) -> str:
    """Changes with the file, with every kernel file that it imports, and with the processor."""
    source = path.read_text(encoding="utf-8")
    imported = re.findall(r"^from w2vtui_kernels\.([\w.]+) import", source, re.MULTILINE)
    parts = [source, platform.machine(), FEATURES, numba.__version__, str(numba.config.BOUNDSCHECK)]
    parts += [_fingerprint(Path(__file__).parent / f"{name.replace('.', '/')}.py") for name in imported]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


class _Locator(caching.InTreeCacheLocator):
    """Numba's own cache misses edits to helpers in other files, and then runs old code."""

    def get_cache_path(self) -> str:
        root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("w2vtui")
        return str(Path(root, "kernels", _fingerprint(Path(self._py_file))))

    def get_source_stamp(self) -> str:
        return _fingerprint(Path(self._py_file))


class _CacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Files(caching.IndexDataCacheFile):
    """A file for each signature, named by its hash, so that processes have no index to share.

    Numba numbers its files in an index, and two processes can give one number to different signatures.
    """

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), (key, data))

    def load(self, key: Any) -> Any:
        saved_key, data = self._load_data(self._name(key))
        return data if saved_key == key else None

    def _name(self, key: Any) -> str:
        return self._data_name(int(hashlib.sha256(repr(key).encode()).hexdigest()[:16], 16))


class _Cache(caching.FunctionCache):
    """A damaged or full cache costs a compilation, never the run."""

    _impl_class = _CacheImpl

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # Numba's own method first loads its whole compiler, which takes 0.1 s
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # the file is missing, or cut off: unpickling that can raise nearly anything
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)
