"""A sweep's trials on this machine, in processes that last from one trial to the next."""

import multiprocessing
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from typing import Any

from w2vtui.corpus.encoded import load_corpus
from w2vtui.errors import EXPECTED, TrainingError
from w2vtui.launch.run_files import CORPUS
from w2vtui.machine import free_memory, usable_cpus
from w2vtui.sweeps.plan import Trial

PROCESS_BYTES = 500_000_000
"""What a trial's process needs besides its model: gensim, Numba, and room to score."""


class Processes(ThreadPoolExecutor):
    """A pool of one process for each thread, because a shared pool fails all its tasks when one process is killed."""

    def __init__(self, places: int) -> None:
        super().__init__(places)
        self._pools: dict[int, ProcessPoolExecutor] = defaultdict(_process)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._call, function, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        for pool in list(self._pools.values()):
            pool.shutdown(wait)

    def _call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        try:
            return self._pools[threading.get_ident()].submit(function, *args, **kwargs).result()
        except BrokenProcessPool:
            del self._pools[threading.get_ident()]
            raise TrainingError("Its process was killed. If memory ran out, lower --parallel.") from None


def places_for(folder: Path, trials: Sequence[Trial], most: int) -> int:
    """How many such trials can run at once, by this machine's CPUs and free memory."""
    places = min(most, usable_cpus() // max(trial.request.settings.workers for trial in trials))
    if places <= 1:
        return 1
    from w2vtui.launch.building import empty_model
    from w2vtui.launch.estimate import estimate

    corpus, largest = load_corpus(folder / CORPUS), 0
    for request in {repr(trial.varied): trial.request for trial in trials}.values():
        with suppress(*EXPECTED):  # the trial will say so itself
            largest = max(largest, estimate(empty_model(request.fitted_to(corpus))[0], corpus).memory)
    return max(1, min(places, free_memory() // (largest + corpus.ids.nbytes + PROCESS_BYTES)))


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent)


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
