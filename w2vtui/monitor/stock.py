"""Stock gensim's `train`, made to look like our own loop.

gensim calls back only between epochs. So for one epoch at a time, the model object's epoch and batch methods are
stood in for. The real epoch runs on another thread, and the thread that called `train` is free to report.
"""

import inspect
import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import psutil
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.fasttext import FastTextKeyedVectors

from w2vtui.errors import InputError
from w2vtui.monitor.stock_text import StockText
from w2vtui.training.protocol import Tally, Training, Work

REPORT_EVERY = 0.05


class _StockWork(Work):
    def __init__(self, model: Word2Vec) -> None:
        super().__init__()
        self.model, self.sample = model, StockText(model.wv.key_to_index)

    def state(self) -> dict[str, np.ndarray]:
        model, wv = self.model, self.model.wv
        tables = {"vectors": wv.vectors}
        if isinstance(wv, FastTextKeyedVectors):
            tables = {"vectors_vocab": wv.vectors_vocab, "vectors_ngrams": wv.vectors_ngrams}
        if model.negative:
            tables["syn1neg"] = model.syn1neg
        return tables | {"syn1": model.syn1} if model.hs else tables

    def text(self, limit: int) -> np.ndarray:
        return self.sample.text()


class _StandIn:
    """If the model is saved meanwhile, this is saved as gensim's own method."""

    def __init__(self, model: Word2Vec, name: str, call: Callable[..., Any]) -> None:
        self._model, self._name, self._call = model, name, partial(call, getattr(model, name))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._model, self._name)


@contextmanager
def _standing_in(model: Word2Vec, name: str, call: Callable[..., Any]) -> Iterator[None]:
    """`call` is given the real method, and then its arguments."""
    earlier = vars(model).get(name)
    setattr(model, name, _StandIn(model, name, call))
    try:
        yield
    finally:
        vars(model).pop(name, None)
        if earlier is not None and not isinstance(earlier, _StandIn):
            setattr(model, name, earlier)


class StockTraining(Training):
    """A chunk is one of gensim's batches. With a corpus_file it cannot park inside an epoch, which is one call."""

    engine = "gensim"
    reports_loss = False
    model: Word2Vec
    job: _StockWork

    def __init__(
        self, model: object, on_chunk: Callable[[Training], None], on_error: Callable[[BaseException], None]
    ) -> None:
        if isinstance(model, Doc2Vec) or not isinstance(model, Word2Vec):
            kind = type(model).__name__
            raise InputError(f"A Monitor cannot watch a {kind} on gensim's loop, only Word2Vec and FastText.")
        super().__init__(model, _StockWork(model), model.epochs)
        self.rate = float(model.alpha)
        self._on_chunk, self._on_error = on_chunk, on_error
        self._armed, self._gate = ExitStack(), threading.Condition()
        self._parked, self._active, self._skip, self._sampled = False, 0, 0, False
        self._error: BaseException | None = None
        self._thread = threading.get_ident()
        frame = inspect.currentframe()
        while frame and not (frame.f_code.co_name == "train" and frame.f_locals.get("self") is model):
            frame = frame.f_back
        self._train_frame = frame
        self.immediate = not (frame and frame.f_locals.get("corpus_file"))

    def abandoned(self) -> bool:
        """Whether `train` has been left. gensim says nothing when another callback raises."""
        frame = sys._current_frames().get(self._thread)
        while frame and frame is not self._train_frame:
            frame = frame.f_back
        return frame is not self._train_frame

    def arm(self) -> None:
        """Take over the coming epoch."""
        for name, run in (("_train_epoch", self._run_batches), ("_train_epoch_corpusfile", self._run_file)):
            self._armed.enter_context(_standing_in(self.model, name, partial(self._run_epoch, run)))

    def disarm(self) -> None:
        self._armed.close()

    def park(self) -> None:
        with self._gate:
            self._parked = True
            self._gate.wait_for(lambda: not self._active)

    def checkpoint(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        position, arrays = super().checkpoint()
        _, keys, *random = self.model.random.get_state()
        return position | {"words": self.total.words, "random": [np.asarray(keys).tolist(), *random]}, arrays

    def restore(self, position: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        super().restore(position, arrays)
        if position:
            self.total = Tally(position["words"])
            keys, place, has_gauss, gauss = position["random"]
            self.model.random.set_state(("MT19937", keys, place, has_gauss, gauss))

    def _run_epoch(self, run: Callable[..., None], real: Callable[..., Any], corpus: Any, **options: Any) -> Any:
        self.disarm()
        result = [(0, 0, 0)]
        if self.stopped or options["cur_epoch"] < self.epoch:
            return result[0]
        try:
            if not self._sampled:
                self._sampled = True
                with suppress(Exception):  # whatever is wrong with the corpus is for gensim to say
                    self.job.sample.open(corpus, is_file=run == self._run_file)
            self._report()
            if not self.stopped and self.done < 1:
                run(lambda source: result.append(real(source, **options)), corpus, options)
            if self._error:
                raise self._error
            if not self.stopped:
                self.done, self.job.sample.collecting = 1.0, False
                self._report()
                self.epoch, self.chunk, self.done = self.epoch + 1, 0, 0.0
        except BaseException as error:
            self.stop()
            self._on_error(error)
            raise
        return result[-1]

    def _report(self) -> None:
        try:
            self._on_chunk(self)
        finally:
            with self._gate:
                self._parked = False
                self._gate.notify_all()

    def _run_reporting(self, work: Callable[[], None], poll: Callable[[], None] = lambda: None) -> None:
        thread = threading.Thread(target=self._catching, args=[work], name="w2vtui epoch", daemon=True)
        thread.start()
        while thread.join(REPORT_EVERY) or thread.is_alive():  # type: ignore[func-returns-value]
            poll()
            self._report()

    def _catching(self, work: Callable[[], Any]) -> Any:
        """gensim waits for ever on a thread that has raised. This keeps the error for the caller of `train`."""
        try:
            return work()
        except BaseException as error:
            self._error, self.stopped = self._error or error, True
            return None

    def _run_batches(self, train: Callable[[Any], None], sentences: Iterable[Any], options: Mapping[str, Any]) -> None:
        def blocks() -> Iterator[list[Any]]:
            iterator = self._catching(lambda: iter(sentences))
            while not self.stopped and (block := self._catching(lambda: list(islice(iterator, 64)))):
                yield block

        self._skip = self.chunk
        batch = partial(self._batch, options["total_examples"], options["total_words"])
        with _standing_in(self.model, "_do_train_job", batch):
            self._run_reporting(lambda: train(chain.from_iterable(blocks())))

    def _batch(
        self, examples: int | None, words: int | None, real: Any, sentences: Sequence[Any], alpha: float, memory: Any
    ) -> tuple[int, int]:
        with self._gate:
            self._gate.wait_for(lambda: not self._parked)
            if self.stopped or self._skip:
                self._skip = max(0, self._skip - 1)
                return 0, 0
            self._active += 1
        rate = alpha * self.rate_factor
        trained, raw = self._catching(lambda: real(sentences, rate, memory)) or (0, 0)
        share = len(sentences) / examples if examples else raw / (words or 1)
        with self._gate:
            if self.job.sample.collecting:
                with suppress(Exception):
                    self.job.sample.offer(sentences, share)
            self.chunk, self.rate, self._active = self.chunk + 1, rate, self._active - 1
            self.done = min(math.nextafter(1, 0), self.done + share)
            self.total += Tally(raw)
            self._gate.notify_all()
        return trained, raw

    def _run_file(self, train: Callable[[Any], None], path: str, options: Mapping[str, Any]) -> None:
        model, words_before, factor = self.model, self.total.words, self.rate_factor
        first, last, reading = model.alpha, model.min_alpha, _FileProgress(path, model.workers)

        def advance(done: float) -> None:
            self.done = max(self.done, done)
            self.total = Tally(words_before + self.done * (options["total_words"] or 0))
            self.rate = factor * (first - (first - last) * self.progress)

        def work(real: Any, file: str, worker: int, *args: Any, **kwargs: Any) -> Any:
            counts = self._catching(lambda: real(file, worker, *args, **kwargs))
            reading.finished.add(worker)
            return counts or (0, 0, 0)

        model.alpha, model.min_alpha, self.can_park = first * factor, last * factor, False
        try:
            with _standing_in(model, "_do_train_epoch", work):
                self._run_reporting(lambda: train(path), lambda: advance(reading.share()))
            advance(1.0)
        finally:
            model.alpha, model.min_alpha, self.can_park = first, last, True


class _FileProgress:
    """How far the workers are through a corpus_file. Each reads its own part, and Linux shows where each one is."""

    def __init__(self, path: str, workers: int) -> None:
        self._path, self._workers, self._calls = os.path.realpath(os.fsdecode(path)), workers, 0
        self.finished: set[int] = set()

    def share(self) -> float:
        """0 when it cannot be told."""
        self._calls += 1
        if self._calls % 4:
            return 0
        with suppress(psutil.Error, OSError, AttributeError, ZeroDivisionError):
            finished = self.finished.copy()
            places = [file.position for file in psutil.Process().open_files() if file.path == self._path]
            if len(places) + len(finished) == self._workers and finished == self.finished:
                parts = sum(places) / os.stat(self._path).st_size * self._workers  # noqa: PTH116
                starts = sum(set(range(self._workers)) - finished)
                return min(0.99, (parts - starts + len(finished)) / self._workers)
        return 0
