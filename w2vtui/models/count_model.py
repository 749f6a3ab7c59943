"""What GloVe and full softmax share: gensim's idiom around two tables that are fitted to co-occurrence counts."""

import logging
import os
import time
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad

from w2vtui.analysis.sampling import as_thresholds, keep_chances
from w2vtui.corpus.budget import budget
from w2vtui.corpus.cooccurrence import CELL_BYTES, Counts, count_cooccurrences, distance_weights, expected_cells
from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.spill import IN_MEMORY, IdWriter, read_only
from w2vtui.errors import DivergedError, InputError, TrainingError
from w2vtui.models.count_job import Counted, CountJob, threads
from w2vtui.models.inputs import as_corpus, check_source, read_once
from w2vtui.models.limits import check_settings
from w2vtui.models.loop import Training, phase
from w2vtui.models.saving import save_atomically
from w2vtui.models.vocabulary import TrimRule, build_vocabulary
from w2vtui.text import duration
from w2vtui_kernels.counts import subsample
from w2vtui_kernels.rng import seed_for
from w2vtui_kernels.simd import LINE, aligned

logger = logging.getLogger(__name__)

WIDEST_WINDOW = 10_000
REAL_TEXT = 0.55
"""Real text fills about this share of the cells that its words would fill in random order."""
PAIRS_A_SECOND = 1e8
"""Roughly what one thread counts. Counting is a small part of any run."""

# Kept beside the models and not in them, so that no save carries a corpus along.
_counted: WeakKeyDictionary[Any, tuple[tuple, Counted]] = WeakKeyDictionary()


class Forecast(NamedTuple):
    """What counting and training should need, besides the corpus itself."""

    memory: int
    disk: int
    seconds: float


class CountModel(SaveLoad):
    """`centre_rows` and `context_rows` have a row a word: its vector, what else its kernel keeps, and then zeros."""

    kind: ClassVar[str]
    extras: ClassVar[int]
    """How many values follow the vector in a row."""

    vector_size: int
    window: int
    weighting: str
    alpha: float
    epochs: int
    min_count: int
    max_vocab_size: int | None
    max_final_vocab: int | None
    sorted_vocab: int
    sample: float | None
    seed: int
    workers: int
    memory: int | None

    def __init__(
        self, sentences: Any, corpus_file: Any, trim_rule: TrimRule | None, callbacks: Iterable[Any], **settings: Any
    ) -> None:
        self.__dict__.update(settings)
        self._check_settings()
        self.wv = KeyedVectors(self.vector_size)
        self.centre_rows, self.context_rows = aligned(0, self.width), aligned(0, self.width)
        self.free = np.ones(0, np.uint8)
        """0 for each frozen word."""
        self.losses: list[float] = []
        """The mean loss of each epoch of the latest `train` call."""
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.trained = self.warm = False
        """Whether training has begun on these tables, and whether they hold vectors from elsewhere."""
        if sentences is not None or corpus_file is not None:
            callbacks = tuple(callbacks)
            with phase(callbacks, "reading"):
                corpus = self._read(sentences, corpus_file)
                self.build_vocab(corpus, trim_rule=trim_rule)
            self.train(corpus, callbacks=callbacks)

    def __str__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    @property
    def width(self) -> int:
        return -(-(self.vector_size + self.extras) // LINE) * LINE

    @property
    def centre_vectors(self) -> np.ndarray:
        """u, a row for each word of `wv`. It is a view of the live table."""
        return self.centre_rows[:, : self.vector_size]

    @property
    def context_vectors(self) -> np.ndarray:
        """v, a row for each word of `wv`. It is a view of the live table."""
        return self.context_rows[:, : self.vector_size]

    @property
    def cooccurrences(self) -> Counts | None:
        """What the model was last trained on. It is not saved, so a loaded model has None."""
        return _counted[self][1].counts if self in _counted else None

    def tables(self) -> dict[str, np.ndarray]:
        locks = {} if self.free.all() else {"locks": self.free.astype(np.float32)}
        return {"centre": self.centre_vectors, "context": self.context_vectors, **locks}

    def current_vectors(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.centre_vectors + self.context_vectors

    def refresh_vectors(self) -> None:
        """Bring `wv` up to date with the two tables."""
        self.wv.vectors, self.wv.norms = self.current_vectors(), None

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
    ) -> None:
        """Choose the words as gensim does, and give them vectors. With `update`, known words keep theirs."""
        self._check_settings()
        corpus = self._read(corpus_iterable, corpus_file)
        if update:
            self._require_words()
        names = ("min_count", "max_vocab_size", "max_final_vocab", "sorted_vocab")
        settings = {name: getattr(self, name) for name in names}
        wv = build_vocabulary(corpus, self.vector_size, trim_rule=trim_rule, **settings)
        words, counts, kept = wv.index_to_key, wv.expandos["count"], len(self.wv) if update else 0
        if update:
            merged = dict(zip(self.wv.index_to_key, self.wv.expandos["count"].tolist(), strict=True))
            for word, count in zip(words, counts.tolist(), strict=True):
                merged[word] = merged.get(word, 0) + count
            wv, words, counts = self.wv, list(merged), np.array(list(merged.values()))
        self._check_vocabulary(len(words))
        self.sample = self.sample_for(counts)
        if update:
            wv.index_to_key, wv.key_to_index = words, {word: row for row, word in enumerate(words)}
        wv.expandos = {"count": counts, "sample_int": _thresholds(counts, self.sample)}
        self.wv, self.corpus_count, self.corpus_total_words = wv, corpus.sentences, corpus.words
        _counted.pop(self, None)
        self._grow(kept)

    def start_from(self, rows: np.ndarray, vectors: np.ndarray, freeze: bool = False) -> None:
        """Make these the vectors of these words. Training leaves frozen ones as they are, though not their biases."""
        self._own_tables()
        self._put(rows, vectors)
        self.free[rows], self.warm = not freeze, True
        self.refresh_vectors()

    def sample_for(self, word_counts: np.ndarray) -> float:
        """The value of `sample` that a vocabulary with these counts would be trained with."""
        return self.sample or 0.0

    def forecast(self, word_counts: np.ndarray | None = None) -> Forecast:
        """Estimate a run on the model's vocabulary, or before `build_vocab`, on words with these counts."""
        if word_counts is None:
            self._require_words()
            word_counts = self.wv.expandos["count"]
        self._check_vocabulary(words := len(word_counts))
        occurrences = word_counts * keep_chances(word_counts, self.sample_for(word_counts))
        cells = round(REAL_TEXT * expected_cells(occurrences, self.window))
        length, job = int(occurrences.sum()), self._job_class()
        fixed, tiles = job.needs(self, words, cells, length)
        fixed += 4 * words * (2 * self.width + 2 * self.vector_size)
        room, disk = budget(self.memory), 4 * length if length > IN_MEMORY else 0
        fixed += 4 * min(length, IN_MEMORY) + min(4 * length, room // 2)  # the word ids, and their index
        for size in (cells * CELL_BYTES, tiles):
            fixed, room, disk = (fixed + size, room - size, disk) if size <= room else (fixed, room, disk + size)
        counting = 2 * self.window * length / PAIRS_A_SECOND / threads(self.workers)
        return Forecast(fixed, disk, counting + job.seconds(self, words, cells, length))

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        *,
        compute_loss: bool = True,
        callbacks: Iterable[Any] = (),
    ) -> tuple[int, int]:
        """Count the corpus and fit the vectors, from where they stand. Returns the words trained and the words read.

        The totals and `compute_loss` are taken for gensim's sake, and are not needed.
        """
        callbacks = tuple(callbacks)
        with phase(callbacks, "reading"):
            given = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha}
            self._change({name: value for name, value in given.items() if value is not None})
            self._require_words()
            corpus = self._read(corpus_iterable, corpus_file)
        with phase(callbacks, "counting"):
            self._own_tables()
            _counted[self] = self._count(corpus)
            job = self._job_class()(self, _counted[self][1])
        logger.info("training %s on %i cells, for about %s", self, job.counts.cells, duration(job.estimate or 0))
        training, began = Training(self, job, self.epochs, job.threads, callbacks), time.perf_counter()
        self.losses, self.running_training_loss, self.trained = [], 0.0, True
        with job.pool:
            total = training.run(lambda training: self._end_epoch(training, job))
        self.train_count += 1
        self.total_train_time += time.perf_counter() - began
        training.finish()
        return int(total.trained), int(total.words)

    def get_latest_training_loss(self) -> float:
        """The loss summed over the finished epochs of the latest `train` call."""
        return self.running_training_loss

    def save(self, fname_or_handle: Any, *args: Any, **kwargs: Any) -> None:
        """Save atomically. The corpus, its counts and the callbacks are left out."""
        save_atomically(self, fname_or_handle, *args, **kwargs)

    @classmethod
    def load(cls, fname: Any, mmap: str | None = None) -> Self:
        model = super().load(os.fspath(fname), mmap)
        if not isinstance(model, cls):
            raise InputError(f"{fname} holds a {type(model).__name__}, not a {cls.__name__}.")
        return model

    def _job_class(self) -> type[CountJob]:
        raise NotImplementedError

    def _fill(self, centre: np.ndarray, context: np.ndarray, random: np.random.Generator) -> None:
        """Give the rows of the vocabulary's last words, which are zero, their first values."""
        raise NotImplementedError

    def _put(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        self.centre_vectors[rows] = self.context_vectors[rows] = vectors / 2

    def _check_vocabulary(self, words: int) -> None:
        """Refuse a vocabulary that is too large."""

    def _check_settings(self) -> None:
        check_settings(self)
        for name in ("vector_size", "window", "epochs", "workers"):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < 1:
                raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if self.window > WIDEST_WINDOW:
            raise InputError(f"window must be {WIDEST_WINDOW:,} at most, not {self.window:,}.")
        distance_weights(self.weighting, self.window)

    def _change(self, settings: dict[str, Any]) -> None:
        """Take all of these settings, or none."""
        if unknown := settings.keys() - vars(self).keys():
            raise InputError(f"{type(self).__name__} has no {unknown.pop()} (end_alpha): AdaGrad lowers its own rate.")
        before = {name: getattr(self, name) for name in settings}
        self.__dict__.update(settings)
        try:
            self._check_settings()
        except InputError:
            self.__dict__.update(before)
            raise

    def _require_words(self) -> None:
        if not len(self.wv):
            raise TrainingError("There is no vocabulary yet: call build_vocab first.")

    def _read(self, sentences: Any, corpus_file: Any) -> Corpus:
        check_source(sentences, corpus_file)
        return as_corpus(read_once(self, sentences, corpus_file), None)

    def _grow(self, kept: int) -> None:
        """Make a row for each word, keeping the first `kept` rows."""
        centre, context = aligned(len(self.wv), self.width), aligned(len(self.wv), self.width)
        if kept:
            centre[:kept], context[:kept] = self.centre_rows, self.context_rows
        else:
            self.trained = self.warm = False
        self._fill(centre[kept:], context[kept:], np.random.default_rng(seed_for(self.seed or 0, kept)))
        self.centre_rows, self.context_rows = centre, context
        self.free = np.r_[self.free[:kept], np.ones(len(self.wv) - kept, np.uint8)]
        self.refresh_vectors()

    def _own_tables(self) -> None:
        """Kernels check no bounds, and need aligned memory that they may write. A loaded model has no such tables."""
        shape = (len(self.wv), self.width)
        tables_fit = self.centre_rows.shape == self.context_rows.shape == shape and self.free.shape == shape[:1]
        if not tables_fit or max(self.wv.key_to_index.values(), default=0) >= len(self.wv):
            raise TrainingError("wv or vector_size was changed, and no longer fits the model. Call build_vocab.")
        for name in ("centre_rows", "context_rows"):
            table = getattr(self, name)
            plain = type(table) is np.ndarray and table.dtype == np.float32 and table.flags.carray
            if not plain or table.ctypes.data % (4 * LINE):
                setattr(self, name, aligned(*shape))
                getattr(self, name)[:] = table
        self.free = (np.asarray(self.free) != 0).astype(np.uint8)

    def _count(self, corpus: Corpus) -> tuple[tuple, Counted]:
        """Count the corpus, unless it is the one last counted. The key holds the settings that the counts depend on."""
        key = (self.window, self.weighting, self.sample, self.seed, self.memory)
        if self in _counted and _counted[self][0] == key:
            held = _counted[self][1].corpus
            if held is corpus or held.fingerprint == corpus.fingerprint:
                return _counted[self]
        lookup, keep = corpus.lookup(self.wv.key_to_index), _thresholds(self.wv.expandos["count"], self.sample)
        writer, tokens, step = IdWriter(), read_only(corpus.ids), 1 << 18
        seed = seed_for(self.seed or 0)
        for start in range(0, len(tokens), step):
            writer.write(subsample(tokens, start, min(start + step, len(tokens)), lookup, keep, seed))
        ids = writer.finish()
        counts = count_cooccurrences(
            ids, len(self.wv), self.window, self.weighting, workers=threads(self.workers), memory=self.memory
        )
        if not counts.cells:
            raise TrainingError(
                "There is nothing to train on: no sentence has two words of the vocabulary"
                + (f" after subsampling (sample={self.sample:g})." if self.sample else ".")
            )
        return key, Counted(corpus, lookup, ids, counts)

    def _end_epoch(self, training: Training, job: CountJob) -> None:
        losses: Sequence[float] = training.losses
        self.losses, self.running_training_loss = list(losses), training.total.loss
        logger.info("epoch %i: loss %.5g", len(losses), losses[-1])
        # Vectors from elsewhere may start with any loss, so they are only required to improve.
        if losses[-1] > job.ceiling and (not self.warm or losses[-1] > losses[0]):
            raise DivergedError(
                f"Training diverged in epoch {len(losses)}: the loss is {losses[-1]:.3g} at a rate of "
                f"{training.rate:.3g}, far worse than with no training. Lower the learning rate (alpha)."
            )


def scatter(rows: np.ndarray, columns: int, spread: float, random: np.random.Generator) -> None:
    """Fill the first columns evenly from a range of this width around zero, and the rest with zeros."""
    random.random(dtype=np.float32, out=rows)
    rows -= 0.5
    rows *= spread
    rows[:, columns:] = 0


def _thresholds(counts: np.ndarray, sample: float | None) -> np.ndarray:
    return as_thresholds(keep_chances(counts, sample or 0))
