"""The one loop that trains every model: epochs of chunks, on threads, with callbacks in between.

Besides gensim's four methods, a callback may have any of these:

on_phase(name)              "reading", "counting", "compiling" or "training" begins. It may come on any thread.
on_start(training)          Before `on_train_begin`: the place for `restore` and `watch`.
on_chunk(training)          Between chunks, at most every 20 ms, on the thread that called `train`.
on_train_error(error)       A constructor or `train` is about to raise this. It may be told more than once.
"""

import math
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from w2vtui.errors import DivergedError
from w2vtui.training.protocol import Tally, Training, Work
from w2vtui_kernels.collector import import_quickly

REPORT_EVERY = 0.02
P = ParamSpec("P")
T = TypeVar("T")


class Chunk(NamedTuple):
    """10 to 100 ms of work. Its size and its random numbers never depend on the clock."""

    run: Callable[[float], Tally]
    """Called on a worker thread, with the factor by which the user has changed the rate."""
    done: float
    """The share of the epoch that is complete after it."""
    rate: float
    barrier: bool = False
    """It starts only when every earlier chunk has ended."""


class Job(Work):
    """What a model gives the loop for one call of `train`."""

    @abstractmethod
    def chunks(self, epoch: int) -> Iterable[Chunk]:
        """Cheap to go through without running them."""

    @abstractmethod
    def settle(self) -> None:
        """Bring the model's public arrays up to date, for a callback or for the end of training."""

    @abstractmethod
    def refresh(self) -> None:
        """Check the model after a user's callback, and take in whatever that has changed."""


def tell(callbacks: Iterable[object], hook: str, *args: Any) -> None:
    for callback in callbacks:
        if hasattr(callback, hook):
            getattr(callback, hook)(*args)


@contextmanager
def phase(callbacks: Sequence[object], name: str) -> Iterator[None]:
    """Announce a phase, and any compiling within it."""
    jit = import_quickly("w2vtui_kernels.jit")  # a program that never trains does not load Numba
    tell(callbacks, "on_phase", name)
    with jit.on_compile(lambda busy: tell(callbacks, "on_phase", "compiling" if busy else name)):
        yield


def reports_errors(method: Callable[P, T]) -> Callable[P, T]:
    """Tell the method's `callbacks` of any error that ends it, even one in its arguments."""

    @wraps(method)
    def reporting(*args: P.args, **kwargs: P.kwargs) -> T:
        callbacks: Any = kwargs.get("callbacks")
        if "callbacks" in kwargs:
            kwargs["callbacks"] = callbacks = tuple(callbacks or ())
        try:
            return method(*args, **kwargs)
        except BaseException as error:
            tell(callbacks or (), "on_train_error", error)
            raise

    return reporting


def check_finite(tables: Iterable[np.ndarray], epoch: int, rate: float) -> None:
    with np.errstate(all="ignore"):
        if not all(np.isfinite([table.min(), table.max()]).all() for table in tables if table.size):
            raise _diverged("the vectors are", epoch, rate)


def _diverged(what: str, epoch: int, rate: float) -> DivergedError:
    return DivergedError(
        f"Training diverged in epoch {epoch}: {what} no longer finite at a rate of {rate:.3g}. "
        "Lower the learning rate (alpha)."
    )


@dataclass(eq=False)
class Loop(Training):
    """One call of `train` on our kernels."""

    engine = "numba"
    reports_loss = True

    job: Job
    workers: int
    """With none, chunks run on the calling thread."""
    callbacks: Sequence[object] = ()
    this_epoch: Tally = field(default_factory=Tally)
    _settled: bool = False
    """Whether the model's public arrays are up to date, and may hold what a callback has put there."""
    _running: deque[tuple[Chunk, float, Callable[[], Tally]]] = field(default_factory=deque)

    @property
    def monitored(self) -> bool:
        return any(hasattr(callback, "on_chunk") for callback in self.callbacks)

    def park(self) -> None:
        while self._running:
            self._collect()

    def checkpoint(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        position, arrays = super().checkpoint()
        self._check_arrays()
        return position | {"total": vars(self.total), "this_epoch": vars(self.this_epoch)}, arrays

    def restore(self, position: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        super().restore(position, arrays)
        if position:
            self.total, self.this_epoch = Tally(**position["total"]), Tally(**position["this_epoch"])

    def run(self, after_epoch: Callable[["Loop"], None] = lambda _: None) -> Tally:
        with phase(self.callbacks, "training"), ThreadPoolExecutor(self.workers or 1, "w2vtui") as pool:
            try:
                tell(self.callbacks, "on_start", self)
                self._tell_gensim("on_train_begin")
                while self.epoch < self.epochs and not self.stopped:
                    self._tell_gensim("on_epoch_begin")
                    if not self._run_epoch(pool):
                        break
                    self.losses.append(self.this_epoch.mean_loss)
                    after_epoch(self)
                    self.epoch, self.chunk, self.done, self.this_epoch = self.epoch + 1, 0, 0, Tally()
                    self._tell_gensim("on_epoch_end")
                self._check_arrays()
            finally:
                pool.shutdown(cancel_futures=True)
                self._running.clear()
                if not self._settled:
                    self.job.settle()
        return self.total

    def finish(self) -> None:
        """Call `on_train_end`, once the model has done its own bookkeeping."""
        tell(self.callbacks, "on_train_end", self.model)

    def _run_epoch(self, pool: ThreadPoolExecutor) -> bool:
        skip, reported = self.chunk, 0.0
        for number, chunk in enumerate(self.job.chunks(self.epoch)):
            if number < skip:
                continue
            while len(self._running) > (0 if chunk.barrier else max(0, 2 * self.workers - 1)):
                self._collect()
            if time.monotonic() - reported >= REPORT_EVERY:
                tell(self.callbacks, "on_chunk", self)
                reported = time.monotonic()
            if self.stopped:
                self.park()
                return False
            run = partial(chunk.run, self.rate_factor)
            self._running.append((chunk, self.rate_factor, pool.submit(run).result if self.workers else run))
        self.park()
        self.done = 1
        tell(self.callbacks, "on_chunk", self)
        return True

    def _collect(self) -> None:
        chunk, factor, result = self._running.popleft()
        tally = result()
        self.chunk, self.done, self.rate = self.chunk + 1, chunk.done, chunk.rate * factor
        self.total, self.this_epoch = self.total + tally, self.this_epoch + tally
        if not math.isfinite(tally.loss):
            raise _diverged("the loss is", self.epoch + 1, self.rate)

    def _tell_gensim(self, hook: str) -> None:
        """A callback that sets `reads_live_arrays` changes nothing, and needs no settled arrays, which can be slow."""
        if all(getattr(callback, "reads_live_arrays", False) for callback in self.callbacks):
            tell(self.callbacks, hook, self.model)
            return
        self.job.settle()
        self._settled = True
        tell(self.callbacks, hook, self.model)
        self.job.refresh()
        self._settled = False

    def _check_arrays(self) -> None:
        check_finite(self.job.state().values(), min(self.epoch + 1, self.epochs), self.rate)
