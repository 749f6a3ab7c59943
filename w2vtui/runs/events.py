"""What a trainer reports, as lines of JSON that are only ever appended."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from w2vtui.analysis.health import Alert
from w2vtui.files.tail import Tail
from w2vtui.specs.settings import Settings, decode_settings, to_json

MODEL_COUNTS = ("corpus_count", "effective_min_count", "train_count")
WAITING_FOR_ROOM = "waiting for room on the disk"
"""The detail of the phase "saving" while the disk is full."""


class Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="event", tag=str.lower):
    time: float = msgspec.field(default_factory=time.time)


class Placed(Event, frozen=True, kw_only=True):
    """An event with a place on the curves. Both measures add up over calls of `train`."""

    words: float = 0
    """Words of the corpus gone through."""
    seconds: float = 0
    """Time spent training, without pauses."""


class Phase(Event, frozen=True):
    name: str
    """starting (a trainer has taken the run), reading, counting, compiling, training, paused or saving."""


class Source(Event, frozen=True):
    """The corpus, where the trainer knows more of it than the model does."""

    name: str = ""
    tokens: str = "whitespace"
    fingerprint: str = ""


class Start(Event, frozen=True):
    """A call of `train` begins."""

    engine: str
    settings: Settings
    vocabulary: int
    corpus_words: int
    kept: float
    """The share of the vocabulary's tokens that survives subsampling."""
    references: dict[str, float] = {}
    """Named levels to draw beside the loss."""
    estimate: float | None = None
    traced: list[str] = []
    immediate: bool = True
    """False where commands wait for the end of the epoch."""
    model_counts: dict[str, int] = {}
    """Those of MODEL_COUNTS that the model had."""
    scored_words: int = 30_000
    """The standard scores are among at most this many words. The default is the limit of a run that records none."""


class Point(Placed, frozen=True):
    progress: float = 0
    epoch: int = 1
    loss: float | None = None
    rate: float = 0
    speed: float = 0
    """Words a second."""
    memory: int = 0


class Measure(Placed, frozen=True):
    """Figures that are taken now and then: churn, validation, and scores by the name of their data set."""

    values: dict[str, float] = {}


class Mark(Placed, frozen=True):
    action: str
    """pause, continue, rate, checkpoint, stop, resume or early stop."""
    value: float | None = None
    command: str = ""
    """The id of the command that this answers."""
    error: str = ""
    """Why it could not be done."""

    @property
    def label(self) -> str:
        name = f"rate ×{self.value:g}" if self.action == "rate" else self.action
        return f"{name} failed" if self.error else name


class Rollback(Placed, frozen=True):
    """Training goes on from this place, so whatever was reported beyond it no longer counts."""

    rate_factor: float = 1


class Health(Event, frozen=True):
    alerts: list[Alert] = []
    """All that hold now."""


class End(Event, frozen=True):
    state: Literal["finished", "stopped", "failed"]
    error: str = ""
    loss: float | None = None
    """Of the last epoch as a whole."""


_KINDS = Phase | Source | Start | Point | Measure | Mark | Rollback | Health | End
_DECODER = msgspec.json.Decoder(_KINDS, strict=False, dec_hook=decode_settings)


def plain(value: Any) -> Any:
    """Data that any JSON parser takes: NaN and infinity are spelled out, and so are bytes that were never text."""
    if isinstance(value, msgspec.Struct):
        value = to_json(value)
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    return value


class EventWriter:
    """For one thread at a time. What a full disk refuses is written with the next event."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        self._unwritten = b""
        if self._file.seek(0, 2):
            self._file.seek(-1, 2)
            if self._file.read(1) != b"\n":
                self._unwritten = b"\n"  # ends a line that a crash tore

    def write(self, event: Event) -> None:
        self._unwritten += msgspec.json.encode(plain(event)) + b"\n"
        while self._unwritten:
            self._unwritten = self._unwritten[self._file.write(self._unwritten) :]

    def close(self) -> None:
        self._file.close()


class EventReader:
    """Takes whole lines only, and skips those that are torn or of a kind it does not know."""

    def __init__(self, path: Path) -> None:
        self._tail = Tail(path)

    def read(self) -> list[Event]:
        """The events since the last call."""
        events: list[Event] = []
        for line in self._tail.read_lines():
            with suppress(msgspec.DecodeError, UnicodeError):
                events.append(_DECODER.decode(line))
        return events
