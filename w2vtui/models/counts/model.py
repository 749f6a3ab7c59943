"""What GloVe and full softmax share: gensim's idiom for choosing words and training, and a forecast."""

import logging
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from gensim.models import KeyedVectors

from w2vtui.corpus.cooccurrence import CELL_BYTES, budget, expected_cells
from w2vtui.corpus.spill import IN_MEMORY
from w2vtui.errors import DivergedError, InputError, TrainingError
from w2vtui.models.counts.job import Counted, CountJob, S, count_corpus, threads
from w2vtui.models.counts.tables import CountTables
from w2vtui.models.inputs import CorpusFile, Sentences
from w2vtui.models.vocabulary import TrimRule, build_vocabulary
from w2vtui.specs.counts import CountSettings
from w2vtui.text import duration
from w2vtui.training.loop import Loop, phase, reports_errors
from w2vtui.vectors.distributions import keep_chances, keep_thresholds
from w2vtui_kernels.simd import aligned

logger = logging.getLogger(__name__)

REAL_TEXT = 0.55
"""Real text fills about this share of the cells that its words would fill in random order."""
PAIRS_A_SECOND = 1e8
"""Roughly what one thread counts. Counting is a small part of any run."""


class Forecast(NamedTuple):
    """What counting and training should need, besides the corpus itself."""

    memory: int
    disk: int
    seconds: float


class CountModel(CountTables[S]):
    """Each setting of the spec is an argument of the constructor, and an attribute of the model."""

    sample: float | None

    def __init_subclass__(cls) -> None:
        if "_spec" in vars(cls):
            listed = (f"    {name}={each.default!r}: {each.help}" for name, each in cls._spec.declared().items())
            cls.__doc__ = "\n".join([cls.__doc__ or "", *listed])

    @reports_errors
    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int = CountSettings.vector_size.default,
        *,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        callbacks: Iterable[object] = (),
        **settings: Any,
    ) -> None:
        given = self._spec(vector_size=vector_size, **settings)
        given.check()
        self.__dict__.update(given.values())
        self.wv, self.sorted_vocab = KeyedVectors(vector_size), sorted_vocab
        self.centre_rows, self.context_rows = aligned(0, self._width), aligned(0, self._width)
        self.free = np.ones(0, np.float32)
        self.losses: list[float] = []
        """The mean loss of each epoch of the latest `train` call."""
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.trained = self.warm = False
        if sentences is not None or corpus_file is not None:
            with phase(callbacks := tuple(callbacks), "reading"):
                corpus = self._reader.store(sentences, corpus_file, given.workers).corpus
                self.build_vocab(corpus_iterable=corpus, trim_rule=trim_rule)
            self.train(corpus_iterable=corpus, callbacks=callbacks)

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self._settings.alpha}>"
        )

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
    ) -> None:
        """Choose the words as gensim does, and give them vectors. With `update`, known words keep theirs."""
        self._require_idle()
        (settings := self._settings).check()
        stored = self._reader.store(corpus_iterable, corpus_file, settings.workers)
        if update:
            self._require_words()
            self._check()
        rules = {
            name: getattr(self, name) for name in ("min_count", "max_vocab_size", "max_final_vocab", "sorted_vocab")
        }
        wv = build_vocabulary(stored.corpus, self.vector_size, update=update, trim_rule=trim_rule, **rules)
        words, counts, kept = wv.index_to_key, wv.expandos.get("count", np.zeros(0, int)), len(self.wv) if update else 0
        if update:
            merged = dict(zip(self.wv.index_to_key, self.wv.expandos["count"].tolist(), strict=True))
            for word, count in zip(words, counts.tolist(), strict=True):
                merged[word] = merged.get(word, 0) + count
            wv, words, counts = self.wv, list(merged), np.array(list(merged.values()))
        self._check_vocabulary(len(words))
        self._choose_sample(counts)
        if update:
            wv.index_to_key, wv.key_to_index = words, {word: row for row, word in enumerate(words)}
            wv.allocate_vecattrs()
        wv.expandos |= {"count": counts, "sample_int": keep_thresholds(counts, self.sample)}
        self.wv, self.corpus_count, self.corpus_total_words = wv, stored.examples, stored.corpus.words
        self._grow(kept)

    def _sample_for(self, word_counts: np.ndarray) -> float:
        """The value of `sample` that a vocabulary with these counts would be trained with."""
        return self.sample or 0.0

    def forecast(self, word_counts: np.ndarray | None = None) -> Forecast:
        """Estimate a run on the model's vocabulary, or before `build_vocab`, on words with these counts."""
        if word_counts is None:
            self._require_words()
            word_counts = self.wv.expandos["count"]
        self._check_vocabulary(words := len(word_counts))
        settings = self._settings
        occurrences = word_counts * keep_chances(word_counts, self._sample_for(word_counts))
        cells = round(REAL_TEXT * expected_cells(occurrences, settings.window))
        length, job = int(occurrences.sum()), self._job_class()
        fixed, tiles = job.needs(self, words, cells, length)
        fixed += 4 * words * (2 * self._width + 2 * self.vector_size)
        room, disk = budget(settings.memory), 4 * length if length > IN_MEMORY else 0
        fixed += 4 * min(length, IN_MEMORY) + min(4 * length, room // 2)  # the word ids, and their index
        for size in (cells * CELL_BYTES, tiles):
            fixed, room, disk = (fixed + size, room - size, disk) if size <= room else (fixed, room, disk + size)
        counting = 2 * settings.window * length / PAIRS_A_SECOND / threads(settings.workers)
        return Forecast(fixed, disk, counting + job.seconds(self, words, cells, length))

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
        *,
        compute_loss: bool = True,
        callbacks: Iterable[object] = (),
    ) -> tuple[int, int]:
        """Count the corpus and fit the vectors, from where they stand. Returns the words trained and the words read.

        The totals and `compute_loss` are taken for gensim's sake, and are not needed.
        """
        callbacks = tuple(callbacks)
        with phase(callbacks, "reading"):
            given = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha}
            self._change({name: value for name, value in given.items() if value is not None})
            self._require_words()
            corpus = self._reader.store(corpus_iterable, corpus_file, self._settings.workers).corpus
        with phase(callbacks, "counting"):
            self._check()
            self._counted = count_corpus(corpus, self.wv, self._settings, self._counted)
            job = self._make_job(self._counted)
        logger.info("training %s on %i cells, for about %s", self, job.counts.cells, duration(job.estimate or 0))
        training, began = Loop(self, job, job.epochs, job.threads, callbacks), time.perf_counter()
        self.losses, self.running_training_loss, self.trained = [], 0.0, True
        self._held = self.centre_rows, self.context_rows
        with self._training(), job.pool:
            total = training.run(lambda training: self._end_epoch(training, job))
        self.train_count += 1
        self.total_train_time += time.perf_counter() - began
        training.finish()
        return int(total.trained), int(total.words)

    def get_latest_training_loss(self) -> float:
        """The loss summed over the finished epochs of the latest `train` call."""
        return self.running_training_loss

    def _make_job(self, counted: Counted) -> CountJob[S]:
        return self._job_class()(self, counted)

    def _job_class(self) -> type[CountJob[S]]:
        raise NotImplementedError

    def _choose_sample(self, word_counts: np.ndarray) -> None:
        self.sample = self._sample_for(word_counts)

    def _check_vocabulary(self, words: int) -> None:
        """Refuse a vocabulary that is too large."""

    def _change(self, changes: dict[str, Any]) -> None:
        """Take all of these settings, or none."""
        if unknown := changes.keys() - self._spec.declared().keys():
            raise InputError(f"{type(self).__name__} has no {unknown.pop()} (end_alpha): it lowers its own rate.")
        self._settings.replace(**changes).check()
        self.__dict__.update(changes)

    def _require_words(self) -> None:
        if not len(self.wv):
            raise TrainingError("There is no vocabulary yet: call build_vocab first.")

    def _end_epoch(self, training: Loop, job: CountJob[S]) -> None:
        losses: Sequence[float] = training.losses
        self.losses, self.running_training_loss = list(losses), training.total.loss
        logger.info("epoch %i: loss %.5g", len(losses), losses[-1])
        # Vectors from elsewhere may start with any loss, so they are only required to improve.
        if losses[-1] > job.ceiling and (not self.warm or losses[-1] > losses[0]):
            raise DivergedError(
                f"Training diverged in epoch {len(losses)}: the loss is {losses[-1]:.3g} at a rate of "
                f"{training.rate:.3g}, far worse than with no training. Lower the learning rate (alpha)."
            )
