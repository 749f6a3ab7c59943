"""gensim's Word2Vec, trained by our kernels."""

import inspect
import os
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, Self, cast

import gensim.models
import numpy as np

from w2vtui.corpus.encoded import Corpus
from w2vtui.errors import Notice, TrainingError
from w2vtui.models.inputs import check_source, is_list, read_once, refuse_text
from w2vtui.models.limits import check_settings
from w2vtui.models.loop import Training, phase
from w2vtui.models.saving import save_atomically
from w2vtui.models.starting import random_rows
from w2vtui.models.vocabulary import FastVocabulary
from w2vtui.models.window_job import WindowJob


class Word2Vec(FastVocabulary):
    """Takes the arguments and methods of `gensim.models.Word2Vec`.

    `losses` lists the mean loss per pair of each epoch of the latest `train` call.
    """

    _stock: Any = gensim.models.Word2Vec
    losses: Sequence[float] = ()
    alpha: float
    min_alpha: float

    @wraps(gensim.models.Word2Vec.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = inspect.signature(self._stock).bind(*args, **kwargs).arguments
        if given.get("sentences") is None and given.get("corpus_file") is None:
            super().__init__(**given)
            return
        sentences, corpus_file, trim_rule = (
            given.pop(name, None) for name in ("sentences", "corpus_file", "trim_rule")
        )
        callbacks = tuple(given.pop("callbacks", ()))
        super().__init__(**given)
        with phase(callbacks, "reading"):
            refuse_text(sentences)
            self._check_corpus_sanity(sentences, corpus_file)
            self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
        totals = self.corpus_count, self.corpus_total_words
        self.train(sentences, corpus_file, *totals, self.epochs, compute_loss=self.compute_loss, callbacks=callbacks)

    def _check_corpus_sanity(self, corpus_iterable: Any = None, corpus_file: Any = None, passes: int = 1) -> None:
        check_source(corpus_iterable, corpus_file)
        check_settings(self)

    def prepare_weights(self, update: bool = False) -> None:
        super().prepare_weights(update)
        self._give_each_word_a_lock()

    def init_weights(self) -> None:
        self._draw_starting_vectors()  # gensim keeps a table that has the right shape
        super().init_weights()

    def _draw_starting_vectors(self) -> None:
        if not len(self.wv.vectors):
            self.wv.vectors = random_rows(len(self.wv), self.wv.vector_size, self.seed, self.workers)

    def _give_each_word_a_lock(self) -> None:
        """`intersect_word2vec_format` needs that. New words are not locked."""
        locks = getattr(self.wv, "vectors_lockf", np.ones(1, np.float32))
        if len(locks) < len(self.wv):
            new = np.full(len(self.wv) - len(locks), locks[0] if len(locks) == 1 else 1, np.float32)
            self.wv.vectors_lockf = np.concatenate([locks, new])

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        **kwargs: Any,
    ) -> tuple[int, int]:
        """As gensim's: returns the number of words trained, and of words read."""
        callbacks = tuple(callbacks)
        with phase(callbacks, "reading"):
            refuse_text(corpus_iterable)
            self.alpha, self.min_alpha = start_alpha or self.alpha, end_alpha or self.min_alpha
            self._check_corpus_sanity(corpus_iterable, corpus_file)
            self.require_words()
            self._check_training_sanity(epochs=epochs, total_examples=total_examples, total_words=total_words)
            self.epochs, self.compute_loss, self.running_training_loss = epochs, compute_loss, 0.0
            source = read_once(self, corpus_iterable, corpus_file)
            if isinstance(corpus_iterable, Iterator) and not cast(Corpus, source).words:
                raise TrainingError("The iterator gave no words: it is empty, or already used up. Pass a fresh one.")
            job = WindowJob(self, source, total_examples, total_words)
            if is_list(corpus_iterable) and not all(getattr(each, "reads_live_arrays", False) for each in callbacks):
                job.changeable = corpus_iterable
        self.add_lifecycle_event(
            "train", msg=f"training with {self.workers} workers on {len(self.wv)} words, by w2vtui"
        )
        training = Training(self, job, job.epochs, self.workers, callbacks)
        began = since = time.perf_counter()

        def after_epoch(training: Training) -> None:
            nonlocal since
            epoch, seconds = training.this_epoch, time.perf_counter() - since
            since += seconds
            self.losses, self.running_training_loss = list(training.losses), training.total.loss
            self.min_alpha_yet_reached = training.rate
            self.total_train_time += seconds
            self._log_epoch_end(training.epoch, None, None, epoch.words, total_words, epoch.trained, seconds, False)

        total = training.run(after_epoch)
        self._log_train_end(total.words, total.trained, time.perf_counter() - began, None)
        self.train_count += 1
        if not any(hasattr(callback, "on_chunk") for callback in callbacks):  # a Monitor raises its own alerts
            for alert in job.alerts(total, self.losses):
                warnings.warn(str(alert), Notice, stacklevel=2)
        training.finish()
        return int(total.trained), int(total.words)

    def save(self, fname_or_handle: Any, *args: Any, **kwargs: Any) -> None:
        """Save atomically, as a stock gensim model: w2vtui is not needed to open it."""
        stock: Any = object.__new__(self._stock)
        vars(stock).update(vars(self))
        if hasattr(stock, "callbacks"):
            stock.callbacks = ()
        save_atomically(stock, fname_or_handle, *args, **kwargs)

    @classmethod
    def load(cls, fname: Any, *args: Any, **kwargs: Any) -> Self:
        """Open a model that this class or gensim's saved."""
        model: Self = cls._stock.load(os.fspath(fname) if isinstance(fname, os.PathLike) else fname, *args, **kwargs)
        model.__class__ = cls
        model._give_each_word_a_lock()
        return model
