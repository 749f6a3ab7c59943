"""A run as a viewer sees it: live, ended, read-only or copied."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from w2vtui.analysis.health import Alert
from w2vtui.analysis.scoring.names import RESTRICT_VOCAB, TITLES, among
from w2vtui.errors import InputError
from w2vtui.runs import events, folder
from w2vtui.runs.card import run_card
from w2vtui.runs.checkpoints import checkpoint_snapshot
from w2vtui.runs.liveness import WriterProbe, show_interest
from w2vtui.runs.snapshots import Frame, Snapshot, SnapshotReader
from w2vtui.runs.updates import read_updates
from w2vtui.specs.settings import Settings

ENDED = ("finished", "stopped", "failed", "lost")
FIRST_SIGN = 15.0
"""Seconds that a new run may wait for its trainer's process to start."""
POINT_CURVES = ("loss", "rate", "speed", "memory")


class Status(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    path: str
    created: float
    state: str
    """starting, reading, counting, compiling, training, paused or saving; or one of ENDED."""
    detail: str = ""
    """More about the phase, such as how much has been read."""
    error: str = ""
    alerts: list[Alert] = []
    progress: float = 0
    epoch: int = 0
    """The one in hand, from 1."""
    epochs: int = 0
    loss: float | None = None
    rate: float = 0
    rate_factor: float = 1
    words: float = 0
    seconds: float = 0
    speed: float = 0
    time_left: float | None = None
    memory: int = 0
    measures: dict[str, float] = {}
    """The latest of churn, validation and each score."""
    scored_words: int = RESTRICT_VOCAB
    """The standard scores are among at most this many words. A run keeps one limit for life."""
    corpus: str = ""
    corpus_words: int = 0
    vocabulary: int = 0
    kept: float | None = None
    engine: str = ""
    settings: Settings | None = None
    references: dict[str, float] = {}
    traced: list[str] = []
    immediate: bool = True
    """False where commands wait for the end of the epoch."""
    checkpointed: float | None = None
    """When the checkpoint was written, if there is one."""
    trainers: int = 0
    """How many times a trainer has taken the run."""
    host: str = ""
    pid: int = 0

    @property
    def live(self) -> bool:
        return self.state not in ENDED

    @property
    def waiting_for_room(self) -> bool:
        return self.detail == events.WAITING_FOR_ROOM

    @property
    def scored_among(self) -> str:
        """The label for the standard scores among the `measures`, or nothing if there are none."""
        return among(self.scored_words, self.vocabulary) if self.measures.keys() & TITLES.keys() else ""

    def as_json(self) -> dict[str, Any]:
        return events.plain(self)


class Curve(NamedTuple):
    words: np.ndarray
    seconds: np.ndarray
    values: np.ndarray


class Run:
    """Reads only what is new at each `refresh`. Use it from one thread; what it returns may go to any."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.name = Path(os.path.normpath(self.path)).name
        self._reset()
        self.refresh()

    def __repr__(self) -> str:
        loss = "" if self.status.loss is None else f", loss {self.status.loss:.4g}"
        return f"<Run {self.name!r}: {self.status.state}, {self.status.progress:.0%}{loss}>"

    def _repr_html_(self) -> str:
        self.refresh()
        return run_card(self)

    def _reset(self) -> None:
        self._manifest = folder.read_manifest(self.path)
        self._writer = WriterProbe(self.path)
        self._points: list[events.Point] = []
        self.marks: list[events.Mark] = []
        self.source = events.Source()
        self.start: events.Start | None = None
        self._measures: list[events.Measure] = []
        self._alerts: list[Alert] = []
        self._end: events.End | None = None
        self._phase, self._trainers, self._rate_factor = "starting", 0, 1.0
        self._read_until, self._ended_saving = 0.0, False
        self._events = events.EventReader(self.path / folder.EVENTS)
        self._snapshots = SnapshotReader(self.path)
        self._checkpoint: tuple[object, Snapshot | None] = None, None

    def refresh(self, *, watching: bool = False) -> Status:
        """Catch up, and return `status`. While someone is `watching`, the trainer publishes snapshots often."""
        if folder.is_run(self.path) and folder.read_manifest(self.path) != self._manifest:
            self._reset()  # removed, and made again
        alive = self._writer.alive()  # first: a trainer writes its last event before it lets go
        trainers = self._trainers
        self._catch_up()
        if not alive and self._trainers > trainers:
            alive = self._writer.alive()
            self._catch_up()
        awaited = not self._trainers and abs(time.time() - self._manifest.created) < FIRST_SIGN
        self.status = self._status(self._end.state if self._end else self._phase if alive or awaited else "lost")
        if watching and self.status.live:
            show_interest(self.path)
        return self.status

    @property
    def has_result(self) -> bool:
        """Whether the run has a file of vectors, and has not trained since saving it."""
        return self._ended_saving and (self.path / folder.VECTORS).is_file()

    def curve(self, name: str) -> Curve:
        """One of POINT_CURVES, or a key of `status.measures`. It is empty until there are figures."""
        if name in POINT_CURVES:
            rows = [(p.words, p.seconds, value) for p in self._points if (value := getattr(p, name)) is not None]
        else:
            rows = [(m.words, m.seconds, m.values[name]) for m in self._measures if name in m.values]
        return Curve(*np.array(rows, np.float64).reshape(-1, 3).T)

    def history(self) -> list[dict[str, Any]]:
        """A row for each point, with the measures that were taken there."""
        rows = {point.words: msgspec.structs.asdict(point) for point in self._points}
        for measure in self._measures:
            place = {"time": measure.time, "words": measure.words, "seconds": measure.seconds}
            rows.setdefault(measure.words, place).update(measure.values)
        return [rows[words] for words in sorted(rows)]

    def snapshot(self) -> Snapshot | None:
        """The newest, which in an ended run may be its checkpoint. It is the same object until there is a newer one."""
        try:
            snapshot = self._snapshots.latest()
        except InputError:  # snapshots are not synced, so a power cut can damage one
            if saved := self._checkpoint_beyond(-1):
                return saved
            raise
        return self._checkpoint_beyond(snapshot.words if snapshot else -1) or snapshot

    def frames(self) -> list[Frame]:
        """Earlier states of the vectors, the oldest first."""
        with suppress(InputError):  # `snapshot` reports the damage
            return self._snapshots.frames()
        return []

    def updates(self) -> np.ndarray:
        """Recorded updates of the traced words, in order, as `updates.UPDATE`."""
        return read_updates(self.path)

    def _checkpoint_beyond(self, words: float) -> Snapshot | None:
        if self.status.live or self.status.checkpointed is None:
            return None
        if self._checkpoint[0] != (asked := (self.status.checkpointed, words)):
            self._checkpoint = asked, checkpoint_snapshot(self.path, words)
        return self._checkpoint[1]

    def _catch_up(self) -> None:
        for event in self._events.read():
            self._take(event)
            self._read_until = event.time
        for event in self._writer.heartbeat.unwritten if self._writer.heartbeat else ():
            if event.time > self._read_until and getattr(event, "name", "") != "starting":  # that one is counted
                self._take(event)

    def _take(self, event: events.Event) -> None:
        match event:
            case events.Point():
                self._points.append(event)
            case events.Measure():
                self._measures.append(event)
            case events.Phase(name=name):
                self._phase, self._end = name, None
                self._trainers += name == "starting"
            case events.Mark():
                if event not in self.marks:  # a heartbeat may have brought it first
                    self.marks.append(event)
                if event.action == "rate" and event.value and not event.error:
                    self._rate_factor = event.value
            case events.Rollback(words=words):
                self._points = [point for point in self._points if point.words <= words]
                self.marks = [mark for mark in self.marks if mark.words <= words]
                self._measures = [measure for measure in self._measures if measure.words <= words]
                self._rate_factor = event.rate_factor
            case events.Health():
                self._alerts = event.alerts
            case events.Source():
                self.source = event
            case events.Start():
                self.start, self._ended_saving = event, False
            case events.End():
                self._end = event
                self._ended_saving |= self._phase == "saving" and event.state != "failed"

    def _status(self, state: str) -> Status:
        known: dict[str, Any] = {}
        point, beat = self._points[-1] if self._points else None, self._writer.heartbeat
        if beat and beat.point and state not in ENDED and (point is None or beat.point.time > point.time):
            point = beat.point
        if start := self.start:
            shared = ("engine", "settings", "vocabulary", "corpus_words", "kept", "references", "traced", "immediate")
            known |= {name: getattr(start, name) for name in shared}
            known |= {"epochs": start.settings.epochs, "scored_words": start.scored_words}
        if point:
            known |= {name: getattr(point, name) for name in ("progress", "epoch", "words", "seconds", *POINT_CURVES)}
            if point.loss is None:
                known["loss"] = next((p.loss for p in reversed(self._points) if p.loss is not None), None)
        if beat:
            known |= {"host": beat.host, "pid": beat.pid}
        if beat and state not in ENDED:
            known |= {"memory": beat.memory, "detail": beat.detail, "time_left": self._time_left(point)}
        with suppress(OSError):
            known["checkpointed"] = (self.path / folder.CHECKPOINT).stat().st_mtime
        if self._end:
            known |= {"error": self._end.error} | ({} if self._end.loss is None else {"loss": self._end.loss})
        elif state == "lost":
            known["error"] = "The trainer is gone, and left no word. It was killed, or this folder is a copy."
        return Status(
            name=self.name,
            path=str(self.path),
            created=self._manifest.created,
            state=state,
            alerts=self._alerts,
            rate_factor=self._rate_factor,
            measures={name: value for measure in self._measures for name, value in measure.values.items()},
            corpus=self.source.name,
            trainers=self._trainers,
            **known,
        )

    def _time_left(self, now: events.Point | None) -> float | None:
        """At the pace of the last fifty points of this call."""
        if self.start is None or self._phase == "saving":
            return None
        since = next((point for point in self._points[-50:] if point.time >= self.start.time), None)
        if now is None or since is None or now.progress <= since.progress:
            return self.start.estimate
        return (1 - now.progress) * (now.seconds - since.seconds) / (now.progress - since.progress)
