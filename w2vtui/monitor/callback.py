"""The callback through which every model, ours or gensim's, reports to a run folder and is steered from it."""

import os
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

from w2vtui.analysis.health import NOT_FINITE, Alert
from w2vtui.errors import DivergedError, InputError, UserError, explain
from w2vtui.files.paths import expand_user
from w2vtui.monitor.cell import CellOutput, move_aside
from w2vtui.monitor.recorder import Recorder
from w2vtui.notebook import notebook_shell
from w2vtui.runs import events, folder, home
from w2vtui.runs.checkpoints import changed_corpus, read_checkpoint
from w2vtui.runs.control import Action, Command
from w2vtui.runs.reader import Run

if TYPE_CHECKING:
    from w2vtui.corpus.encoded import Corpus
    from w2vtui.monitor.observer import Observer, Scorer
    from w2vtui.monitor.progress import ProgressBar
    from w2vtui.monitor.session import Session
    from w2vtui.monitor.stock import StockTraining
    from w2vtui.training.protocol import Training

HeldOut: TypeAlias = "str | os.PathLike[str] | Iterable[Iterable[Hashable]] | None"


class Stopped(Exception):
    """A stop was asked for before training began. The Monitor's `with` block ends quietly."""


class Monitor:
    """Pass it in `callbacks` to any of our models, or to gensim's own Word2Vec or FastText.

    run                 A new or empty folder; by default, one in the home folder of runs. In a notebook, a run that is
                        there already is moved aside
    progress            Show a progress bar. In a notebook it has a loss curve, and is on unless `quiet`
    quiet               Do not print the command to attach, a stop, or the alerts at the end
    resume              Go on with an unfinished run in `run`, from its checkpoint if it has one
    checkpoint_every    Seconds between checkpoints
    rate_factor         A factor on the learning rate, in place of the one in the checkpoint
    validation          Held-out text: a file, a Corpus, or lists of tokens
    early_stopping      Stop after this many epochs without a lower held-out loss, and go back to the best
    evaluate            Draw the three standard scores while training, among the first 300,000 words
    trace               Words whose real updates are recorded
    wait_for_room       On a full disk, hold the last checkpoint, the last snapshot and `save` until they fit

    The run ends with each call of `train`, and the next call takes it up again. In a `with` block it lasts to the end
    of the block.
    """

    reads_live_arrays = True

    def __init__(
        self,
        run: str | os.PathLike[str] | None = None,
        *,
        progress: bool | None = None,
        quiet: bool = False,
        resume: bool = False,
        checkpoint_every: float = 300.0,
        rate_factor: float | None = None,
        validation: "HeldOut" = None,
        early_stopping: int = 0,
        evaluate: bool = False,
        trace: Sequence[str] = (),
        wait_for_room: bool = False,
    ) -> None:
        if not checkpoint_every >= 0 or early_stopping < 0:
            raise InputError("checkpoint_every and early_stopping cannot be negative.")
        requests = [] if rate_factor is None else [Command("rate", rate_factor)]
        self.validation: HeldOut = _held_out(validation)
        self.trace = trace
        """These two may also be set later, before training."""
        self.scorer: Scorer | None = None
        """What `evaluate` draws in place of the standard scores."""
        self._checkpoint_every, self._early_stopping = checkpoint_every, early_stopping
        self._evaluate, self._progress, self._quiet = evaluate, progress, quiet
        in_notebook, given = notebook_shell() is not None, None if run is None else expand_user(run).absolute()
        moved = _make_way(given.resolve(), resume) if in_notebook and given and folder.is_run(given) else None
        self.path = given if resume and given and folder.is_run(given) else home.new_run(run)
        self.stopped = False
        """Whether the latest call of `train` was stopped on request."""
        self._recorder, self._guard = Recorder(self.path, partial(_look_in, weakref.ref(self))), threading.RLock()
        self._recorder.waits_for_room = wait_for_room
        self._recorder.requests.extend(requests)
        self._observer: Observer | None = None
        self._session: Session | None = None
        self._stock: StockTraining | None = None
        self._bar: ProgressBar | None = None
        self._calls, self._rate_factor = 0, 1.0
        self._in_block = self._ours = False
        self._loss: float | None = None
        self._source = events.Source()
        folder.read_manifest(self.path)
        self._recorder.open(self._read_past)
        weakref.finalize(self, _release, weakref.ref(self), self._recorder, os.getpid())
        _MONITORS.add(self)
        self._cell = CellOutput() if in_notebook and (not quiet if progress is None else progress) else None
        if self._cell:  # which shows all that would be printed
            self._progress, self._quiet = False, True
        if moved:
            self._recorder.say(f"the earlier run was moved to {moved}")
        if not self._quiet:
            self._recorder.say(f"watch this run with: {folder.command_line('attach', self.path)}")

    def _repr_html_(self) -> str:
        return Run(self.path)._repr_html_()

    def __reduce__(self) -> tuple[Any, ...]:
        """gensim's FastText pickles its callbacks, and a saved model must open without w2vtui."""
        from gensim.models.callbacks import CallbackAny2Vec

        return CallbackAny2Vec, ()

    @property
    def history(self) -> list[dict[str, Any]]:
        """A dict for each point of the curves: words, seconds, progress, epoch, loss, rate, speed and any measures."""
        return Run(self.path).history()

    def request(self, action: Action, value: float | None = None) -> None:
        """Give a command from this process. It takes no lock, so a signal handler may call it."""
        self._recorder.requests.append(Command(action, value))

    # For a program that has more to do than call `train`.

    def __enter__(self) -> Self:
        self._in_block = True
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self._in_block = False
        self._finish(error)
        return isinstance(error, Stopped)

    def phase(self, name: str, detail: str = "") -> None:
        """Say what the program is doing. Raises DivergedError at "saving" if there is nothing worth saving."""
        if name == "saving":
            if alert := self._recorder.fatal:
                raise DivergedError(str(alert))
        elif self._session is None:
            self._recorder.poll()
            if stop := next((command for command in list(self._recorder.requests) if command.action == "stop"), None):
                self._recorder.mark("stop", command=stop.id)
                raise Stopped
        self._recorder.enter(name, detail)

    def save(self, what: str, write: Callable[[], object]) -> None:
        """Call `write` in the phase "saving". Under `wait_for_room` it is called again while the disk is full."""
        self.phase("saving")
        if error := self._recorder.save(what, write):
            raise error

    def describe(self, name: str, tokens: str = "whitespace", fingerprint: str = "") -> None:
        """Name the corpus, and say how it was split into words. A resumed run refuses another fingerprint."""
        if self._source.fingerprint not in ("", fingerprint):
            raise changed_corpus()
        self._source = events.Source(name, tokens, fingerprint)
        self._recorder.write(self._source)

    def notice(self, message: str, cure: str = "") -> None:
        """Show something among the run's alerts."""
        self._recorder.alert(message, Alert("notice", message, cure))

    # Called by our own loop.

    def on_phase(self, name: str) -> None:
        if self._reopen() and self._recorder.phase != "paused":
            self._recorder.enter(name)

    def on_start(self, training: "Training") -> None:
        self._ours = True
        self._begin(training)

    def on_chunk(self, training: "Training") -> None:
        if self._session:
            self._session.on_chunk()
            if self._in_block and self._recorder.fatal is NOT_FINITE:
                raise DivergedError(str(NOT_FINITE))
            if self._bar:
                self._bar.show(self._recorder, self._session.meter.final_loss)
            self._draw_cell()

    def on_train_error(self, error: BaseException) -> None:
        self._end_call(error)

    # Called by every model.

    def on_train_begin(self, model: object) -> None:
        if self._ours:
            return
        from w2vtui.monitor.stock import StockTraining

        self._notice_abandonment(certain=True)
        try:
            if self._reopen():
                stock = StockTraining(model, self._never_failing_training()(self.on_chunk), self.on_train_error)
                self._begin(stock)
                self._stock = stock
        except Exception as error:
            strict = self._in_block or self._resuming
            self._end_call(error)
            if strict:
                raise
            self._recorder.say(f"{explain(error)} Training goes on unwatched.")

    def on_epoch_begin(self, model: object) -> None:
        if self._stock:
            self._stock.arm()

    def on_epoch_end(self, model: object) -> None:
        if self._session:
            with self._never_failing_training():
                self._session.on_epoch_end()

    def on_train_end(self, model: object) -> None:
        self._end_call(None)

    @contextmanager
    def _never_failing_training(self) -> Iterator[None]:
        try:
            yield
        except DivergedError:
            raise
        except Exception as error:
            self._recorder.say(f"could not follow the training ({error!r}). It goes on.")

    def _draw_cell(self, *, last: bool = False) -> None:
        if self._cell:
            with self._never_failing_training():
                self._cell.show(self.path, last=last)

    def _read_past(self) -> None:
        past = Run(self.path)
        if past.status.state == "finished":
            raise InputError(f"The run {past.name} has finished, so there is nothing to resume. Start a new run.")
        self._source, self._resuming, self._saved = past.source, past.start is not None, read_checkpoint(self.path)
        self._scored_words = past.status.scored_words  # so that a resumed curve goes on as it began

    def _reopen(self) -> bool:
        if not self._recorder.is_open:
            try:
                self._recorder.open()
            except UserError as error:
                self._recorder.say(f"{error} Training goes on unwatched.")
        return self._recorder.is_open

    def _begin(self, training: "Training") -> None:
        from w2vtui.monitor.observer import Observer
        from w2vtui.monitor.session import Options, Session
        from w2vtui.monitor.watched import WatchedModel

        self._calls, self.stopped, training.rate_factor = self._calls + 1, False, self._rate_factor
        if self._saved and self._calls < self._saved[0].call:
            training.stop()  # the checkpoint holds its result
        elif self._recorder.is_open:
            self._observer = self._observer or Observer(
                self._recorder, evaluate=self._evaluate, scored_words=self._scored_words, scorer=self.scorer
            )
            self.validation = held_out = _held_out(self.validation)
            options = Options(self._checkpoint_every, held_out, self._early_stopping, _words(self.trace))
            session = Session(WatchedModel(training, self._source.tokens), self._observer, options, call=self._calls)
            if self._resuming:
                session.restore(self._saved)
                self._resuming, self._saved = False, None
            session.begin()
            self._session = session
            if self._progress:
                from w2vtui.monitor.progress import ProgressBar

                self._bar = ProgressBar(training.epochs)

    def _end_call(self, error: BaseException | None) -> None:
        with self._guard:
            session, stock, bar = self._session, self._stock, self._bar
            self._session, self._stock, self._bar, self._ours = None, None, None, False
            if stock:
                stock.disarm()
            if session:
                with self._never_failing_training():
                    session.end(whole=error is None)
                self.stopped, self._loss = session.interrupted, session.meter.final_loss
                self._rate_factor = session.training.rate_factor
            if bar:
                bar.close(self._recorder, self._loss)
            if session and self.stopped and not self._quiet:  # the program goes on, and may save the model
                stop = f"stopped on request at {session.training.progress:.0%}, so the model is only partly trained."
                self._recorder.say(f"{stop} Carry on with: {folder.how_to_resume(self.path)}")
            if isinstance(error, DivergedError) and not self._recorder.fatal:
                self._recorder.alert("loss", NOT_FINITE)
            if not self._in_block and (session or error):
                self._finish(error)
            elif session:
                self._draw_cell(last=True)

    def _finish(self, error: BaseException | None) -> None:
        if self._session:
            self._end_call(error or _INTERRUPTED)
        recorder = self._recorder
        if not recorder.is_open:
            return
        state: Literal["finished", "stopped", "failed"] = "stopped" if self.stopped else "finished"
        reason = ""
        if isinstance(error, Stopped | KeyboardInterrupt) and not recorder.fatal:
            state, reason = "stopped", str(error)
        elif error or recorder.fatal:
            state, reason = "failed", explain(error) if error else str(recorder.fatal)
            if (self.path / folder.CHECKPOINT).exists():
                reason += " The last good checkpoint is kept."
        if not self._quiet:
            for alert in list(recorder.alerts.values()):
                recorder.say(str(alert))
        recorder.close(events.End(state, reason, self._loss), remove=_NEEDED_TO_RESUME if state == "finished" else ())
        self._draw_cell(last=True)

    def _notice_abandonment(self, certain: bool = False) -> None:
        with self._guard:
            if self._stock and (certain or self._stock.abandoned()):
                self._end_call(_INTERRUPTED)


_INTERRUPTED = Stopped("Training was ended by an exception from another callback.")
_NEEDED_TO_RESUME = (folder.CHECKPOINT, folder.BEST)
_MONITORS: "weakref.WeakSet[Monitor]" = weakref.WeakSet()


def _make_way(path: Path, resume: bool) -> Path | None:
    """Move aside the run of a cell that is being run again. Its Monitors go with it."""
    earlier = [monitor for monitor in _MONITORS if monitor.path.resolve() == path]
    for monitor in earlier:
        monitor._notice_abandonment()
        if not (monitor._session or monitor._in_block):  # it may have been made, and never used
            monitor._finish(Stopped("The cell was run again."))
    if aside := move_aside(path, resume):
        for monitor in earlier:
            monitor.path, monitor._observer = aside, None
            monitor._recorder.move(aside)
    return aside


def _look_in(reference: "weakref.ref[Monitor]") -> None:
    if monitor := reference():
        monitor._notice_abandonment()


def _release(reference: "weakref.ref[Monitor]", recorder: Recorder, pid: int) -> None:
    """End the run when its Monitor or its process ends. gensim does not tell a callback that a constructor failed."""
    if os.getpid() == pid:
        _look_in(reference)
        recorder.close(events.End("failed", "The program let go of its Monitor, or ended, before training was done."))


def _words(trace: Sequence[str]) -> list[str]:
    return [trace] if isinstance(trace, str) else [str(word) for word in trace]


def _held_out(validation: "HeldOut") -> "Corpus | None":
    from w2vtui.corpus.encoded import Corpus

    if isinstance(validation, str | os.PathLike):
        from w2vtui.corpus.reading import read_corpus

        return read_corpus(validation)
    return validation if validation is None or isinstance(validation, Corpus) else Corpus.from_sentences(validation)
