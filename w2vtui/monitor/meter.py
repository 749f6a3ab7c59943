"""The points of the loss curve, and what they say of the run's health."""

import math
from collections import deque

import numpy as np
from msgspec.structs import replace

from w2vtui.analysis import health
from w2vtui.analysis.held_out import Pairs
from w2vtui.corpus.encoded import spread_sample
from w2vtui.monitor.observer import Observer
from w2vtui.monitor.watched import WatchedModel
from w2vtui.runs.events import Point

POINTS = 200
"""A call gets this many points, and one a second. After 500 s they thin out, so that a week adds about 3,500."""
SAMPLE_PAIRS = 4000


class Meter:
    """Our kernels sum their own loss. Stock gensim's cannot be trusted, so there it is measured on fixed pairs."""

    def __init__(self, watched: WatchedModel, observer: Observer, untrained: float | None, words_before: float) -> None:
        training = watched.training
        self._training, self._watched, self._untrained, self._words_before = training, watched, untrained, words_before
        self._recorder, self._budget = observer.recorder, observer.loss_budget
        self._sampled = not training.reports_loss
        self._span = 1.0 if watched.objective.needs_whole_pass else 0.0
        self._readings = deque([(training.epoch + training.done, training.total)])
        self._paces = deque([(self._recorder.seconds, words_before + training.total.words)])
        self._losses: list[float] = []
        self._pairs: Pairs | None = None
        self._pairs_text: np.ndarray | None = None
        self._last, self._last_whole = self.now(), training.progress
        self.best_epoch = 0
        """The epoch that early stopping has gone back to, if it has."""

    def now(self) -> Point:
        training, recorder, paces = self._training, self._recorder, self._paces
        seconds, words = recorder.seconds, self._words_before + training.total.words
        if words > paces[-1][1]:
            paces.append((seconds, words))
            while len(paces) > 2 and seconds - paces[1][0] > 2:
                paces.popleft()
        speed = (paces[-1][1] - paces[0][1]) / max(paces[-1][0] - paces[0][0], 1e-6)
        epoch = min(training.epochs, max(1, math.ceil(training.epoch + training.done)))
        recorder.point = Point(
            training.progress, epoch, None, training.rate, round(speed), recorder.memory, words=words, seconds=seconds
        )
        return recorder.point

    def read(self, *, flush: bool = False, last: bool = False) -> None:
        """Note where training is, and add a point if one is due."""
        now, before = self.now(), self._last
        if now.words == before.words and (self._losses or not self._sampled):
            return
        due = now.progress - before.progress >= 1 / POINTS or now.seconds - before.seconds >= max(1, now.seconds / 500)
        whole = self._training.done == 1 and (now.progress - self._last_whole >= 0.02 or now.progress == 1)
        if self._sampled:
            due = not self._losses or (due and self._budget.allows(now.seconds))
        if not (due or whole or flush or last):
            return
        loss = self._sample_loss() if self._sampled else self._kernel_loss()
        if loss is None:
            return
        self._last = replace(now, loss=loss)
        self._recorder.write(self._last)
        self._losses.append(loss)
        if whole:
            self._last_whole = now.progress
            if self._sampled:
                self._training.losses.append(loss)
        self.judge(last=last or now.progress == 1)

    def judge(self, *, last: bool = False) -> None:
        if self.best_epoch:
            return
        losses = self._losses + self._losses[-1:] if last and self._sampled else self._losses
        may_rise = not self._sampled and not self._watched.objective.by_pairs and self._training.rate_factor <= 1
        alert = health.loss_alert(losses, self._training.losses, self._untrained, may_rise=may_rise)
        if alert and alert.kind == "plateau" and self._training.progress > 0.9:
            alert = None  # it is about to end anyway
        self._recorder.alert("loss", alert)

    @property
    def suspect(self) -> bool:
        """Whether the latest point looks like divergence, which takes two to confirm."""
        return bool(
            self._losses and self._untrained and not self._losses[-1] <= health.DIVERGED_RATIO * self._untrained
        )

    @property
    def final_loss(self) -> float | None:
        """The mean of the last epoch where there is one, since a single point is noisy."""
        epochs = self._training.losses
        if self.best_epoch and len(epochs) == self._training.epoch:
            return epochs[self.best_epoch - 1]
        return epochs[-1] if epochs and self._training.progress == 1 else self._last.loss

    def _kernel_loss(self) -> float | None:
        epochs, now, readings = self._training.epoch + self._training.done, self._training.total, self._readings
        while len(readings) > 1 and readings[1][0] <= epochs - self._span + 1e-9:
            readings.popleft()
        _, since = readings[0]
        if now.pairs == since.pairs:
            return None
        readings.append((epochs, now))
        return (now.loss - since.loss) / (now.pairs - since.pairs)

    def _sample_loss(self) -> float | None:
        with self._budget.spending():
            if (text := self._watched.text()) is not self._pairs_text:
                self._pairs, self._pairs_text = self._watched.draw(spread_sample(text, 200_000), SAMPLE_PAIRS), text
            return self._watched.loss(self._pairs) if self._pairs else None
