"""gensim's Word2Vec, trained by our kernels."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import gensim.models
import numpy as np
from gensim.models.callbacks import CallbackAny2Vec

import w2vtui
from w2vtui.errors import notify
from w2vtui.models.inputs import CorpusFile, Sentences, check_source, refuse_text
from w2vtui.models.layout import NEW
from w2vtui.models.window import hooks
from w2vtui.models.window_tables import WindowTables
from w2vtui.training.loop import Loop, check_finite, phase, reports_errors
from w2vtui.vectors.adapters import padded, window_settings

if TYPE_CHECKING:
    from w2vtui.models.window.job import WindowJob


class Word2Vec(WindowTables):
    """Takes the arguments and methods of `gensim.models.Word2Vec`.

    `losses` lists the mean loss per pair of each epoch of the latest `train` call.
    """

    _stock: ClassVar[type[Any]] = gensim.models.Word2Vec
    losses: Sequence[float] = ()

    @reports_errors
    @wraps(gensim.models.Word2Vec.__init__)
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._refuse_text(args[0] if args else kwargs.get("sentences"))
        super().__init__(*args, **kwargs)

    @staticmethod
    def _refuse_text(sentences: Any) -> None:
        refuse_text(sentences)

    def _check_corpus_sanity(self, corpus_iterable: Any = None, corpus_file: Any = None, passes: int = 1) -> None:
        check_source(corpus_iterable, corpus_file)
        window_settings(self).check()

    @reports_errors
    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[object] = (),
        **kwargs: Any,
    ) -> tuple[int, int]:
        """As gensim's: returns the number of words trained, and of words read."""
        callbacks = tuple(callbacks)
        with phase(callbacks, "reading"):
            self._refuse_text(corpus_iterable)
            self.alpha, self.min_alpha = start_alpha or self.alpha, end_alpha or self.min_alpha
            self._check_corpus_sanity(corpus_iterable, corpus_file)
            self._require_words()
            self.losses = []
            if self._defers_to_gensim(hooks.TRAINING):
                totals = {"total_examples": total_examples, "total_words": total_words, "epochs": epochs}
                pace = {"queue_factor": queue_factor, "report_delay": report_delay, "compute_loss": compute_loss}
                return self._train_by_gensim(corpus_iterable, corpus_file, callbacks, **totals, **pace, **kwargs)
            self._check_training_sanity(epochs=epochs, total_examples=total_examples, total_words=total_words)
            self.epochs, self.compute_loss, self.running_training_loss = len(range(epochs or 0)), compute_loss, 0.0
            job = self._job(corpus_iterable, corpus_file, total_examples, total_words, watched=bool(callbacks))
        self.add_lifecycle_event(
            "train", msg=f"training with {self.workers} workers on {len(self.wv)} words, by w2vtui"
        )
        training = Loop(self, job, job.epochs, job.threads, callbacks)
        began = since = time.perf_counter()

        def after_epoch(training: Loop) -> None:
            nonlocal since
            epoch, seconds = training.this_epoch, time.perf_counter() - since
            since += seconds
            self.losses, self.running_training_loss = list(training.losses), training.total.loss
            self.min_alpha_yet_reached = training.rate or self.min_alpha_yet_reached
            self.total_train_time += seconds
            counted = job.examples, total_examples, epoch.words, total_words, epoch.trained
            self._log_epoch_end(training.epoch, *counted, seconds, False)

        with self._training():
            total = training.run(after_epoch)
        self._log_train_end(total.words, total.trained, time.perf_counter() - began, None)
        self.train_count += 1
        for notice in () if training.stopped else job.notices(total):
            notify(notice)
        for alert in () if training.monitored else job.alerts(total, self.losses):  # a Monitor gives its own
            notify(alert)
        training.finish()
        return int(total.trained), int(total.words)

    def _job(
        self, sentences: Sentences | None, corpus_file: CorpusFile | None, *totals: Any, watched: bool
    ) -> "WindowJob":
        from w2vtui.models.window.excerpt import ExcerptJob, suits_excerpt
        from w2vtui.models.window.job import WindowJob

        if not watched and not self._derives_vectors and suits_excerpt(self, sentences):
            super()._check()
            return ExcerptJob(self, sentences, *totals)
        self._check()
        return WindowJob(self, sentences, corpus_file, *totals)

    def _for_gensim(self, sentences: Sentences | None) -> Sentences | None:
        return self._reader.passes(sentences) if isinstance(sentences, Iterator) else sentences

    def _train_by_gensim(
        self, sentences: Sentences | None, corpus_file: CorpusFile | None, callbacks: Sequence[object], **options: Any
    ) -> tuple[int, int]:
        sentences = self._for_gensim(sentences)
        if corpus_file is not None:
            corpus_file = os.fspath(corpus_file)
            gensim.models.Word2Vec._check_corpus_sanity(self, corpus_file=corpus_file)
        self._check()
        with self._training():
            callbacks = [*callbacks, _CheckAfterCallbacks()]
            counts = super().train(sentences, corpus_file, callbacks=callbacks, **options)
        check_finite(self._trained_tables().values(), self.epochs, self.min_alpha_yet_reached)
        if counts and not counts[0]:  # Doc2Vec returns none
            notify("Nothing was trained: the corpus gave no word of the vocabulary.")
        return counts

    @wraps(gensim.models.Word2Vec.score)
    def score(self, *args: Any, **kwargs: Any) -> np.ndarray:
        if self.hs and len(self.wv):  # otherwise gensim says what is missing
            self._check()
        return super().score(*args, **kwargs)

    @wraps(gensim.models.Word2Vec.predict_output_word)
    def predict_output_word(self, *args: Any, **kwargs: Any) -> list[tuple[Any, float]] | None:
        self._follow_wv()
        return super().predict_output_word(*args, **kwargs)

    # Files hold gensim's own classes, so that w2vtui is not needed to open them.

    def _to_save(self) -> gensim.models.Word2Vec:
        stock: Any = object.__new__(self._stock)
        vars(stock).update(self.__getstate__())
        if hasattr(stock, "callbacks"):
            stock.callbacks = ()
        return stock

    @classmethod
    def _from_saved(cls, loaded: Any) -> Self | None:
        """A stock Word2Vec, FastText or Doc2Vec becomes ours. Any other model of gensim's family stays what it is."""
        for ours in (cls, w2vtui.Word2Vec, w2vtui.FastText, w2vtui.Doc2Vec):
            if type(loaded) is ours._stock:
                loaded.__class__ = ours
                cast(Word2Vec, loaded)._adopt()
        return cast(Self, loaded) if isinstance(loaded, gensim.models.Word2Vec) else None

    def _adopt(self) -> None:
        """gensim's classes leave their tables short when words are added by hand."""
        self.wv.allocate_vecattrs()
        if len(self.wv) and not self.wv.expandos.get("count", np.ones(1))[-1]:
            if hasattr(self, "syn1neg"):
                self.syn1neg = padded(self.syn1neg, len(self.wv))
            self._rearrange(np.where(self.wv.expandos["count"], np.arange(len(self.wv)), NEW))
        self._note_new_tables()


class _CheckAfterCallbacks(CallbackAny2Vec):
    """gensim's kernels check no bounds either."""

    def on_epoch_begin(self, model: Word2Vec) -> None:
        model._check()
