"""gensim's Word2Vec, trained by our kernels."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, ClassVar, Self, cast

import gensim.models
import numpy as np
from gensim.models.callbacks import CallbackAny2Vec

import w2vtui
from w2vtui.errors import TrainingError, notify
from w2vtui.models.inputs import CorpusFile, Sentences, check_source, refuse_text
from w2vtui.models.layout import NEW, rearranged, rows_of
from w2vtui.models.vocabulary import FastVocabulary, TrimRule
from w2vtui.models.window import hooks
from w2vtui.models.window.excerpt import ExcerptJob, suits_excerpt
from w2vtui.models.window.job import WindowJob
from w2vtui.models.window.starting import random_rows
from w2vtui.training.loop import Loop, check_finite, phase, reports_errors
from w2vtui.vectors.adapters import padded, window_settings


class Word2Vec(FastVocabulary):
    """Takes the arguments and methods of `gensim.models.Word2Vec`.

    `losses` lists the mean loss per pair of each epoch of the latest `train` call.
    """

    _stock: ClassVar[type[Any]] = gensim.models.Word2Vec
    _input_table: ClassVar[str] = "vectors"
    """The table of `wv` that holds each word's own trained row."""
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

    # The vocabulary, and the tables that go with it.

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """As gensim's. A word that a new vocabulary shares with the old one keeps its vector and its lock."""
        self._follow_wv()
        wv, words, vectors = self.wv, self.wv.index_to_key, self.wv.vectors
        if update or dry_run or not words:
            return super().prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample, dry_run)
        wv.vectors = vectors[:0]  # gensim's sort would shuffle them
        try:
            report = super().prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample, dry_run)
        finally:
            wv.vectors = vectors
        origins, self._layout = rows_of(wv.index_to_key, words), None
        for name, (owner, fresh) in self._word_tables().items():
            if name.endswith("_lockf") and len(locks := getattr(owner, name, np.ones(0))) == len(words):
                setattr(owner, name, rearranged(locks, origins, fresh))
        if len(table := getattr(wv, self._input_table)) == len(words):
            drawn = random_rows(len(wv), wv.vector_size, self.seed, self.workers)
            setattr(wv, self._input_table, rearranged(table, origins, drawn))
        return report

    def init_weights(self) -> None:
        self._follow_wv()
        self._draw_starting_vectors()  # gensim keeps a table that has the right shape
        super().init_weights()
        self._note_new_tables()

    def update_weights(self) -> None:
        if len(self.wv.vectors) == 1:  # its one lock would be taken for that of all words
            self.wv.vectors_lockf = np.r_[self.wv.vectors_lockf[:1], np.ones(len(self.wv) - 1, np.float32)]
        super().update_weights()
        self._note_new_tables()

    def _draw_starting_vectors(self) -> None:
        if not len(self.wv.vectors):
            self.wv.vectors = random_rows(len(self.wv), self.wv.vector_size, self.seed, self.workers)

    def _note_new_tables(self) -> None:
        """Each word gets a lock, as `intersect_word2vec_format` needs. New words are not locked."""
        locks = np.asarray(getattr(self.wv, "vectors_lockf", [1]), np.float32)
        if len(locks) < len(self.wv):
            new = np.full(len(self.wv) - len(locks), locks[0] if len(locks) == 1 else 1, np.float32)
            self.wv.vectors_lockf = np.concatenate([locks, new])
        self._note_layout()

    def _word_tables(self) -> dict[str, tuple[object, float]]:
        return {"syn1neg": (self, 0), "vectors_lockf": (self.wv, 1)}

    def _rearrange(self, origins: np.ndarray) -> None:
        """Huffman paths move with their words. A word that was added has none, and is never drawn as noise."""
        wv = self.wv
        if self.negative and "count" in wv.expandos:
            self.make_cum_table()
        if self.hs and "point" in wv.expandos and hasattr(self, "syn1"):
            for row in np.flatnonzero(origins == NEW):
                if not isinstance(wv.expandos["point"][row], np.ndarray):
                    wv.expandos["point"][row], wv.expandos["code"][row] = np.zeros(0, np.uint32), np.zeros(0, np.uint8)
            self.syn1 = padded(self.syn1, len(wv))

    def _check(self) -> None:
        super()._check()
        self._require_paths(slice(None))

    def _require_paths(self, rows: np.ndarray | slice) -> None:
        """gensim leaves the number 0 where a word has no Huffman path."""
        if self.hs and int in set(map(type, self.wv.expandos["point"][rows])):
            self.create_binary_tree()

    def _check_tables(self) -> None:
        wv = self.wv
        self._require_table(wv, self._input_table, len(wv))
        if self.negative:
            self._require_table(self, "syn1neg", len(wv))
            if self.cum_table is None or len(self.cum_table) != len(wv):
                self.make_cum_table()
        if self.hs:
            if "point" not in wv.expandos:
                self.create_binary_tree()
            self._require_table(self, "syn1", len(wv) - 1, or_more=True)

    def _require_table(self, owner: object, name: str, rows: int, or_more: bool = False) -> None:
        """One that is read-only, strided or not float32 is replaced by a copy."""
        setattr(owner, name, np.require(self._table(owner, name, rows, or_more), np.float32, ["C", "A", "W"]))

    def _table(self, owner: object, name: str, rows: int, or_more: bool = False) -> np.ndarray:
        table, size = getattr(owner, name, None), self._output_size if owner is self else self.wv.vector_size
        shape: tuple[int, ...] = table.shape if isinstance(table, np.ndarray) else ()
        if len(shape) != 2 or shape[1] != size or shape[0] < rows or (shape[0] > rows and not or_more):
            raise TrainingError(
                f"The model's {name} should have {rows:,} rows of {size}, but is {shape or 'missing'}. "
                "Settings or vocabulary were changed without build_vocab."
            )
        return cast(np.ndarray, table)

    @property
    def _output_size(self) -> int:
        return self.wv.vector_size

    def _trained_tables(self) -> dict[str, np.ndarray]:
        """The arrays that training changes, under their names in a checkpoint."""
        outputs = {"contexts": self.syn1neg} if self.negative else {}
        if self.hs:
            outputs["nodes"] = self.syn1
        return {"words": getattr(self.wv, self._input_table), **outputs}

    def _clear_post_train(self) -> None:
        self._publish()

    # Training.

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
    ) -> WindowJob:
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
