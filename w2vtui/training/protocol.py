"""What a watcher may see of one call of `train`, and do to it. Our loop and stock gensim's both offer this."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from w2vtui.errors import TrainingError

_POSITION = ("epoch", "chunk", "done", "rate", "rate_factor")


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


class Work(ABC):
    """The arrays and the text that one call of `train` works on."""

    def __init__(self) -> None:
        self.references: Mapping[str, float] = {}
        """Named levels to draw beside the loss."""
        self.estimate: float | None = None
        """Seconds that training should take, where that is known beforehand."""
        self.records: deque[np.ndarray] = deque(maxlen=1000)
        """Arrays of `w2vtui_kernels.records.RECORD` that kernels have written and nobody has taken yet."""
        self.watched = np.zeros(0, np.uint8)
        """1 for each word whose updates are recorded. It is empty if there are none."""

    @abstractmethod
    def state(self) -> dict[str, np.ndarray]:
        """The live arrays that, with a position, make a checkpoint. Restoring writes into them."""

    @abstractmethod
    def text(self, limit: int) -> np.ndarray:
        """About `limit` word ids at most, spread over the corpus, with -1 after each sentence, -2 for other words."""

    def watch(self, words: Sequence[int], vocabulary: int) -> None:
        """Record the updates that touch these words."""
        self.watched = np.isin(np.arange(vocabulary if len(words) else 0), words).astype(np.uint8)


@dataclass(eq=False)
class Training(ABC):
    """Callbacks read it, and steer it from `on_start` and `on_chunk`."""

    engine: ClassVar[str]
    reports_loss: ClassVar[bool]
    """Whether its tallies hold a loss that can be trusted, and it checks its own arrays and can record updates."""

    model: object
    job: Work
    epochs: int
    epoch: int = field(default=0, init=False)
    chunk: int = field(default=0, init=False)
    """How many of this epoch's chunks have been tallied."""
    done: float = field(default=0, init=False)
    """The share of this epoch that has been tallied."""
    rate: float = field(default=0, init=False)
    rate_factor: float = field(default=1, init=False)
    total: Tally = field(default=Tally(), init=False)
    losses: list[float] = field(default_factory=list, init=False)
    """The mean loss per pair of each finished epoch."""
    stopped: bool = field(default=False, init=False)
    immediate: bool = field(default=True, init=False)
    """False where commands wait for the end of the epoch."""
    can_park: bool = field(default=True, init=False)
    changed_at_end: bool = field(default=False, init=False)
    """Set by a callback that changes the arrays after the last chunk, so that watchers measure them again."""

    @property
    def progress(self) -> float:
        return min(1.0, (self.epoch + self.done) / self.epochs)

    def stop(self) -> None:
        """End early: `train` returns as usual, with the vectors as they stand."""
        self.stopped = True

    @abstractmethod
    def park(self) -> None:
        """Wait for the chunks in hand. Nothing changes the arrays after this until the callback returns."""

    def checkpoint(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """A position, as JSON data, and the live arrays. Write them out before the callback returns."""
        self.park()
        position = {name: getattr(self, name) for name in _POSITION}
        return position | {"losses": list(self.losses)}, self.job.state()

    def restore(self, position: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        """Carry on from a checkpoint of the same model and corpus. Without a position, only the arrays go back."""
        for name, live in self.job.state().items():
            if name not in arrays or arrays[name].shape != live.shape:
                raise TrainingError(f"The checkpoint does not fit this model: its table '{name}' is another size.")
            live[...] = arrays[name]
        if position:
            vars(self).update({name: position[name] for name in (*_POSITION, "losses")})
