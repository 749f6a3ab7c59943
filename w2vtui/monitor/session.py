"""One call of `train` under a Monitor: its curve and health, its commands, checkpoints and early stopping."""

import math
import shlex
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from w2vtui.analysis import health
from w2vtui.analysis.held_out import PAIRS, Pairs
from w2vtui.analysis.lookup import find_word
from w2vtui.corpus.encoded import Corpus, spread_sample
from w2vtui.corpus.sentences import look_up
from w2vtui.errors import InputError
from w2vtui.monitor.meter import Meter
from w2vtui.monitor.observer import Observer
from w2vtui.monitor.watched import WatchedModel
from w2vtui.runs import events
from w2vtui.runs.arrays import Arrays
from w2vtui.runs.checkpoints import Best, Checkpoint
from w2vtui.runs.sources import DOCUMENTS
from w2vtui.runs.updates import UpdateLog
from w2vtui.text import size
from w2vtui.vectors.distributions import trained_share


@dataclass(frozen=True)
class Options:
    checkpoint_every: float
    validation: Corpus | None
    early_stopping: int
    trace: Sequence[str]


class Session:
    """It lasts from the first callback of the call to the last."""

    def __init__(self, watched: WatchedModel, observer: Observer, options: Options, *, call: int) -> None:
        self.training, self._watched, self._observer, self._options = watched.training, watched, observer, options
        self._recorder, self._call = observer.recorder, call
        self._traced = [find_word(self._watched.outline, word) for word in options.trace]
        self._held_out = self._draw_held_out()
        self._words_before = self._recorder.point.words
        self._resumed, self._paused, self._epoch = False, False, 0
        self._lowest, self._validated = math.inf, 0.0
        self.interrupted = False
        """Stopped on request, so that there is more to do."""

    def restore(self, saved: tuple[Checkpoint, Arrays] | None) -> None:
        """Go on from a checkpoint or, without one, start the run over."""
        training, seconds = self.training, 0.0
        if saved:
            checkpoint, arrays = saved
            checkpoint.check(self.training.engine, self._watched.settings, self._watched.fingerprint)
            training.restore(checkpoint.position, arrays)
            self._resumed, self._words_before, seconds = True, checkpoint.words_before, checkpoint.seconds
        words = self._words_before + training.total.words
        self._recorder.roll_back(events.Rollback(training.rate_factor, words=words, seconds=seconds))
        self._recorder.mark("resume")

    def begin(self) -> None:
        training, recorder, watched = self.training, self._recorder, self._watched
        untrained, kept = watched.objective.untrained_loss(watched.outline), trained_share(watched.outline)
        references = dict(training.job.references) or ({"untrained": untrained} if untrained else {})
        obstacle = watched.settings.cannot_record if training.reports_loss else "Stock gensim cannot record updates."
        if self._traced and obstacle:
            recorder.say(f"no word is traced. {obstacle}")
            self._traced = []
        start = events.Start(
            self.training.engine,
            watched.settings,
            vocabulary=len(watched.outline.words),
            corpus_words=int(getattr(training.model, "corpus_total_words", 0) or 0),
            kept=kept,
            references=references,
            estimate=training.job.estimate,
            traced=[watched.outline.words[row] for row in self._traced],
            immediate=training.immediate,
            model_counts={name: int(n) for name in events.MODEL_COUNTS if (n := getattr(training.model, name, None))},
            scored_words=self._observer.scored_words,
        )
        recorder.write(start)
        recorder.alert("sample", health.subsampling_alert(kept, watched.settings.sample))
        if why := watched.settings.untrained_words:
            cure = f"For the documents' vectors: w2vtui explore {shlex.quote(f'{DOCUMENTS}{recorder.path}')}"
            recorder.alert("words", health.Alert("words", why, cure))
        if not self._resumed:
            recorder.alert("room", self._room_alert())
        self.meter = Meter(watched, self._observer, untrained, self._words_before)
        self._observer.begin(watched, self._held_out, self.meter.now())
        self._updates = UpdateLog(recorder.path, self._traced, recorder.point.words) if self._traced else None
        if self._traced:
            training.job.watch(self._traced, len(watched.wv))
        self._best = Best(recorder.path, resumed=self._resumed)
        self._epoch, self._checkpointed, self._updates_saved = training.epoch, time.monotonic(), time.monotonic()
        recorder.enter("training")

    def on_chunk(self) -> None:
        self.meter.read()
        if self.training.can_park:
            self._obey()
            if time.monotonic() - self._checkpointed >= self._options.checkpoint_every and not self.training.stopped:
                self._checkpoint(announce=False)
        self._take_updates(save=time.monotonic() - self._updates_saved > 1)
        self._observer.tick(self._recorder.point, epoch_over=self.training.done == 1)

    def on_epoch_end(self) -> None:
        training, patience = self.training, self._options.early_stopping
        if training.epoch == self._epoch:  # gensim goes on calling back for epochs that were skipped
            return
        self._epoch = training.epoch
        self._watched.text(complete=True)
        self.meter.judge()
        if not self._held_out or not (patience or training.progress - self._validated >= 0.05):
            return
        loss, self._validated = self._observer.validate(self._recorder.point), training.progress
        self._lowest = min(self._lowest, loss)
        if not patience:
            self._recorder.alert("validation", health.overfitting_alert(loss, self._lowest))
        elif loss < self._best.loss:
            keep = partial(self._best.keep, loss, training.epoch, training.job.state())
            self._recorder.save("the best vectors", keep)
        elif loss > self._best.loss or training.epoch > self._best.epoch:
            over = training.epoch - self._best.epoch >= patience or training.epoch == training.epochs
            if over and self._best.epoch and not (self.interrupted and training.progress < 1):
                training.restore({}, self._best.arrays())
                training.stop()
                self._recorder.mark("early stop", self._best.epoch)
                self._recorder.alert("loss", None)
                self.meter.best_epoch = self._best.epoch

    def end(self, *, whole: bool) -> None:
        """`whole` is false after an error."""
        self.interrupted &= self.training.progress < 1
        self._recorder.waits_for_room &= whole
        self._recorder.enter("saving")
        self.meter.read(last=True)
        if not self.training.reports_loss and not self._finite():  # our own loop has checked
            self._recorder.alert("loss", health.NOT_FINITE)
        self._take_updates(save=True)
        rewound = bool(self.meter.best_epoch) or self.training.changed_at_end
        self._observer.end(self._recorder.point, whole=whole and not self.interrupted, rewound=rewound)
        if self._recorder.alerts:
            self._recorder.report_alerts()

    def _obey(self) -> None:
        training, recorder = self.training, self._recorder
        while True:
            for command in recorder.commands():
                if command.action != "rate":
                    training.park()
                    self.meter.read()
                if command.action == "checkpoint":
                    self._checkpoint(announce=True, command=command.id)
                    continue
                if command.action == "rate":
                    training.rate_factor = command.value or 1
                elif command.action == "stop":
                    self._paused, self.interrupted = False, True
                    recorder.enter("saving")
                    self._checkpoint(announce=True)
                    training.stop()
                else:
                    self._paused = command.action == "pause" and not self.interrupted
                    recorder.enter("paused" if self._paused else "training")
                recorder.mark(command.action, command.value, command.id)
            if not self._paused:
                return
            self._take_updates(save=True)
            self._observer.tick(recorder.point, paused=True)
            time.sleep(0.05)

    def _checkpoint(self, *, announce: bool, command: str = "") -> None:
        """A model that has diverged never takes the place of a good one."""
        recorder, watched, what = self._recorder, self._watched, "a checkpoint"
        position, arrays = self.training.checkpoint()
        self.meter.read(flush=announce)
        problem = recorder.fatal or (None if self.training.reports_loss or self._finite() else health.NOT_FINITE)
        if not problem and self.meter.suspect:
            problem = health.Alert("divergence", "The loss is above that of an untrained model.", health.LOWER_RATE)
        if not problem:
            self._take_updates(save=True)
            facts = (self.training.engine, watched.settings, watched.fingerprint, position)
            checkpoint = Checkpoint(self._call, self._words_before, recorder.seconds, *facts)
            recorder.save(what, partial(checkpoint.save, recorder.path, arrays, watched.embedding(), self.meter.now()))
            problem = recorder.alerts.get(what)
        self._checkpointed = time.monotonic()
        if announce:
            recorder.mark("checkpoint", command=command, error=str(problem or ""))

    def _room_alert(self) -> health.Alert | None:
        """A checkpoint and a snapshot are each written beside the one that they replace."""
        path, needed = self._recorder.path, 4 * sum(table.nbytes for table in self.training.job.state().values())
        with suppress(OSError):
            if needed > (free := shutil.disk_usage(path).free):
                message = f"Checkpoints and snapshots need up to {size(needed)} of disk, and {size(free)} is free."
                self._recorder.say(message)
                return health.Alert("disk", message, f"Make room on the disk that holds {path}.")
        return None

    def _finite(self) -> bool:
        with np.errstate(all="ignore"):
            return all(np.isfinite(table.sum()) for table in self.training.job.state().values())

    def _take_updates(self, *, save: bool) -> None:
        if self._updates:
            self._updates.take(self.training.job.records, self._recorder.point.words)
            if save:
                self._updates_saved = time.monotonic()
                self._recorder.save("the recorded updates", self._updates.save)

    def _draw_held_out(self) -> Pairs | None:
        corpus, wv = self._options.validation, self._watched.wv
        if corpus is None:
            if self._options.early_stopping:
                raise InputError("Early stopping needs held-out text to judge by. Give validation as well.")
            return None
        if self._watched.settings.needs_tags:
            raise InputError("Held-out text has no documents' vectors, so Doc2Vec has no loss on it. Leave it out.")
        count = PAIRS
        if self._watched.objective.by_pairs:  # each pair is scored against the whole vocabulary
            count = int(np.clip(1e10 / (len(wv) * wv.vector_size), 1000, PAIRS))
        pairs = self._watched.draw(spread_sample(corpus.ids, 1_000_000, look_up(corpus.tokens, wv.key_to_index)), count)
        if pairs is None:
            raise InputError(
                "The validation text has no sentence with two words of the vocabulary. Use text like the corpus."
            )
        return pairs
