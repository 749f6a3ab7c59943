"""The slower looks at a model in training: snapshots, frames, churn, held-out loss and scores, each on a budget."""

import math
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np

from w2vtui.analysis import health
from w2vtui.analysis.held_out import Pairs
from w2vtui.analysis.scoring.scores import Score, standard_scores
from w2vtui.monitor.recorder import Recorder
from w2vtui.monitor.watched import WatchedModel
from w2vtui.runs.events import Measure, Point
from w2vtui.runs.liveness import ViewerProbe
from w2vtui.runs.snapshots import FRAME_NUMBERS, SnapshotWriter
from w2vtui.vectors.embedding import Embedding

Scorer = Callable[[Embedding], list[Score]]
FRAME_MARKS = (0.02, 0.06, 0.12, 0.2, 0.32, 0.48, 0.7)
MEASURE_MARKS = tuple(step / 20 for step in range(1, 20))
WATCHED = (0.5, 0.02)
"""The fewest seconds between snapshots, and the share of one thread's time that they may take."""
UNWATCHED = (60.0, 0.002)


@dataclass
class Budget:
    """A share of the training time, in one thread's CPU seconds, with a little in advance for a short run."""

    share: float
    advance: float = 0.03
    spent: float = 0

    def allows(self, seconds: float) -> bool:
        return self.spent <= self.advance + self.share * seconds

    @contextmanager
    def spending(self) -> Iterator[None]:
        began = time.thread_time()
        try:
            yield
        finally:
            self.spent += time.thread_time() - began


@dataclass
class _Task:
    take: Callable[[Point], object]
    marks: Sequence[float]
    """It is due each time that progress passes one of these."""
    budget: Budget
    passed: int = 0
    taken_at: float = -1

    def note(self, at: Point) -> None:
        self.passed, self.taken_at = bisect_right(self.marks, at.progress), at.words


class Observer:
    """Looks on a thread of its own while training goes on. It lasts, and so do its budgets, over calls of `train`."""

    def __init__(self, recorder: Recorder, *, evaluate: bool, scored_words: int, scorer: Scorer | None = None) -> None:
        self.recorder, self.snapshots = recorder, SnapshotWriter(recorder.path)
        self.loss_budget, self.scored_words = Budget(0.02, 0), scored_words
        self._audience, self._evaluate, self._scorer = ViewerProbe(recorder.path), evaluate, scorer
        self._validation = _Task(self.validate, MEASURE_MARKS, Budget(0.02))
        self._tasks = [
            _Task(self._frame, FRAME_MARKS, Budget(0.005)),
            _Task(self._churn, MEASURE_MARKS, Budget(0.005)),
            self._validation,
            _Task(self._score, MEASURE_MARKS, Budget(0.1, 0.5)),
        ]
        self._words: Sequence[str] = ()
        self._cost, self._published_at = 0.0, -1.0

    def begin(self, watched: WatchedModel, held_out: Pairs | None, at: Point) -> None:
        words = watched.outline.words
        same_rows = words[: len(self._words)] == self._words or not self._words
        self.recorder.save("a frame", partial(self.snapshots.drop_frames, at.words if same_rows and at.words else -1))
        self._watched, self._held_out, self._words = watched, held_out, words
        self._neighbours: np.ndarray | None = None
        self._published = time.monotonic()
        self._pool = ThreadPoolExecutor(1, "w2vtui observer")
        self._busy: Future[None] | None = None
        for task in self._tasks:
            task.passed = bisect_right(task.marks, at.progress)

    def tick(self, at: Point, *, paused: bool = False, epoch_over: bool = False) -> None:
        """Start what is due. A small model is looked at before this returns, so that no fast run outruns its marks."""
        if self._busy and not self._busy.done():
            return
        due = [task for task in self._tasks if bisect_right(task.marks, at.progress) > task.passed]
        due = [task for task in due if task.budget.allows(at.seconds) and not (epoch_over and task is self._validation)]
        for task in due:
            task.note(at)
        publish = self._snapshot_due(at, paused)
        if due or publish:
            self._busy = self._pool.submit(self._take, due, publish, at)
            wait([self._busy], 0.02)

    def end(self, at: Point, *, whole: bool, rewound: bool) -> None:
        """The last snapshot and, unless training was cut short, the last measures."""
        self._pool.shutdown()
        self.recorder.alert("a frame", None)  # no later frame will clear it
        tasks = [task for task in self._tasks[1:] if whole and (rewound or task.taken_at != at.words)]
        self._take(tasks, True, at)
        del self._watched, self._held_out  # a Monitor must not keep a model alive

    def validate(self, at: Point) -> float:
        """Report the held-out loss. `tick` leaves the ends of epochs to the caller."""
        if not self._held_out:
            return math.nan
        self._validation.note(at)
        loss = self._watched.loss(self._held_out)
        self._measured(at, validation=loss)
        return loss

    def _measured(self, at: Point, **values: float) -> None:
        self.recorder.write(Measure(values, words=at.words, seconds=at.seconds))

    def _snapshot_due(self, at: Point, paused: bool) -> bool:
        if at.words == self._published_at:
            return False
        has_viewer, waited = self._audience.present(), time.monotonic() - self._published
        if paused or (has_viewer and self._published_at < 0):
            return True
        least, share = WATCHED if has_viewer else UNWATCHED
        return waited >= max(least, self._cost / share)

    def _take(self, tasks: list[_Task], publish: bool, at: Point) -> None:
        for task in ([_Task(self._publish, (), Budget(1))] if publish else []) + tasks:
            try:
                with task.budget.spending(), np.errstate(all="ignore"):
                    task.take(at)
            except Exception as error:  # watching must never cost the training
                self.recorder.say(f"could not look at the model ({error!r}). Training goes on.")

    def _publish(self, at: Point) -> None:
        began = time.thread_time()
        try:
            embedding = self._watched.embedding()
            if np.isfinite(embedding.vectors[:100]).all():  # else the last good snapshot stays
                self.recorder.save("a snapshot", partial(self.snapshots.publish, embedding, at))
        finally:
            self._cost, self._published, self._published_at = time.thread_time() - began, time.monotonic(), at.words

    def _frame(self, at: Point) -> None:
        vectors = self._watched.top(FRAME_NUMBERS // self._watched.wv.vector_size).vectors
        self.recorder.save("a frame", partial(self.snapshots.add_frame, vectors, at))

    def _churn(self, at: Point) -> None:
        vectors = self._watched.top(health.CHURN_WORDS).vectors
        before, self._neighbours = self._neighbours, health.neighbour_lists(vectors)
        if before is not None:
            self._measured(at, churn=health.churn(before, self._neighbours))
        self.recorder.alert("vectors", health.collapse_alert(vectors) if at.progress >= 0.5 else None)

    def _score(self, at: Point) -> None:
        if self._evaluate:
            if self._scorer:
                scores = self._scorer(self._watched.embedding())
            else:
                scores = standard_scores(self._watched.top(self.scored_words), self.scored_words)
            values = {score.name: score.value for score in scores if score.value is not None}
            self._measured(at, **{name: value for name, value in values.items() if math.isfinite(value)})
