"""The one loop that trains every model: epochs of chunks, on threads, with callbacks in between.

Besides gensim's four methods, a callback may have any of these:

on_phase(name)              "reading", "counting", "compiling" or "training" begins. It may come on any thread.
on_start(training)          Before `on_train_begin`: the place for `restore` and `watch`.
on_chunk(training)          Between chunks, at most every 20 ms, on the thread that called `train`.
on_train_error(error)       A constructor or `train` is about to raise this. It may be told more than once.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, Protocol, TypeVar

import numpy as np

from w2vtui.errors import DivergedError, TrainingError
from w2vtui_kernels.jit import on_compile

REPORT_EVERY = 0.02
P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Tally:
    """Work done. Sums are Python floats, so float64."""

    words: float = 0
    """Words of the corpus gone through; a model that trains on counts reports its share of them."""
    trained: float = 0
    """Those that were known and survived subsampling."""
    pairs: float = 0
    loss: float = 0
    """Summed over the pairs."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.words + other.words, self.trained + other.trained, self.pairs + other.pairs, self.loss + other.loss
        )

    @property
    def mean_loss(self) -> float:
        return self.loss / self.pairs if self.pairs else math.nan


class Chunk(NamedTuple):
    """10 to 100 ms of work. Its size and its random numbers never depend on the clock."""

    run: Callable[[float], Tally]
    """Called on a worker thread, with the factor by which the user has changed the rate."""
    done: float
    """The share of the epoch that is complete after it."""
    rate: float
    barrier: bool = False
    """It starts only when every earlier chunk has ended."""


class Job(Protocol):
    """What a model gives the loop for one call of `train`."""

    references: Mapping[str, float]
    """Named levels to draw beside the loss."""
    estimate: float | None
    """Seconds that training should take, where that is known beforehand."""
    records: deque[np.ndarray]
    """Arrays of `w2vtui_kernels.records.RECORD` that chunks have appended and nobody has taken yet."""

    def chunks(self, epoch: int) -> Iterable[Chunk]:
        """Cheap to go through without running them."""

    def state(self) -> dict[str, np.ndarray]:
        """The live arrays that, with a position, make a checkpoint. Restoring writes into them."""

    def settle(self) -> None:
        """Bring the model's public arrays up to date, for a callback or for the end of training."""

    def refresh(self) -> None:
        """Check the model after a user's callback, and take in whatever that has changed."""

    def watch(self, words: Sequence[int]) -> None:
        """Record updates that touch these words."""

    def text(self, limit: int) -> np.ndarray:
        """About `limit` word ids at most, spread over the corpus, with -1 after each sentence."""


def tell(callbacks: Iterable[Any], hook: str, *args: Any) -> None:
    for callback in callbacks:
        if hasattr(callback, hook):
            getattr(callback, hook)(*args)


@contextmanager
def phase(callbacks: Sequence[Any], name: str) -> Iterator[None]:
    """Announce a phase, and any compiling within it."""
    tell(callbacks, "on_phase", name)
    with on_compile(lambda busy: tell(callbacks, "on_phase", "compiling" if busy else name)):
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
class Training:
    """One call of `train`. Callbacks read it, and steer it from `on_start` and `on_chunk`."""

    model: Any
    job: Job
    epochs: int
    workers: int
    callbacks: Sequence[Any] = ()
    epoch: int = 0
    chunk: int = 0
    """How many of this epoch's chunks have been tallied."""
    done: float = 0
    """The share of this epoch that has been tallied."""
    rate: float = 0
    rate_factor: float = 1
    total: Tally = Tally()
    this_epoch: Tally = Tally()
    losses: list[float] = field(default_factory=list)
    """The mean loss per pair of each finished epoch."""
    stopped: bool = False
    _settled: bool = False
    """Whether the model's public arrays are up to date, and may hold what a callback has put there."""
    _running: deque[tuple[Chunk, float, Future[Tally]]] = field(default_factory=deque)

    @property
    def progress(self) -> float:
        return min(1.0, (self.epoch + self.done) / self.epochs)

    def stop(self) -> None:
        """End early: `train` returns as usual, with the vectors as they stand."""
        self.stopped = True

    def park(self) -> None:
        """Wait for the chunks in hand. Nothing changes the arrays after this until the callback returns."""
        while self._running:
            self._collect()

    def checkpoint(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """A position, as JSON data, and the live arrays. Write them out before the callback returns."""
        self.park()
        self._check_arrays()
        position = {name: getattr(self, name) for name in ("epoch", "chunk", "done", "rate", "rate_factor")}
        tallies = {"total": vars(self.total), "this_epoch": vars(self.this_epoch), "losses": list(self.losses)}
        return position | tallies, self.job.state()

    def restore(self, position: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        """Carry on from a checkpoint of the same model and corpus."""
        for name, live in self.job.state().items():
            if name not in arrays or arrays[name].shape != live.shape:
                raise TrainingError(f"The checkpoint does not fit this model: its table '{name}' is another size.")
            live[...] = arrays[name]
        for name, value in position.items():
            setattr(self, name, Tally(**value) if isinstance(value, Mapping) else value)

    def run(self, after_epoch: Callable[["Training"], None] = lambda _: None) -> Tally:
        with phase(self.callbacks, "training"), ThreadPoolExecutor(self.workers, "w2vtui") as pool:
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
            while len(self._running) > (0 if chunk.barrier else 2 * self.workers - 1):
                self._collect()
            if time.monotonic() - reported >= REPORT_EVERY:
                tell(self.callbacks, "on_chunk", self)
                reported = time.monotonic()
            if self.stopped:
                self.park()
                return False
            self._running.append((chunk, self.rate_factor, pool.submit(chunk.run, self.rate_factor)))
        self.park()
        self.done = 1
        tell(self.callbacks, "on_chunk", self)
        return True

    def _collect(self) -> None:
        chunk, factor, future = self._running.popleft()
        tally = future.result()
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
