"""What GloVe and full softmax share: gensim's idiom around two tables that are fitted to co-occurrence counts."""

import logging
import operator
import time
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from gensim.models import KeyedVectors

from w2vtui.corpus.cooccurrence import CELL_BYTES, Counts, budget, expected_cells
from w2vtui.corpus.spill import IN_MEMORY
from w2vtui.errors import DivergedError, InputError, TrainingError
from w2vtui.models.base import Model
from w2vtui.models.counts.job import Counted, CountJob, count_corpus, threads
from w2vtui.models.inputs import CorpusFile, Sentences
from w2vtui.models.layout import NEW, Layout
from w2vtui.models.vocabulary import TrimRule, build_vocabulary
from w2vtui.specs.counts import CountSettings
from w2vtui.text import duration
from w2vtui.training.loop import Loop, phase, reports_errors
from w2vtui.vectors.adapters import ModelAdapter, locks
from w2vtui.vectors.distributions import keep_chances, keep_thresholds
from w2vtui.vectors.tables import Tables
from w2vtui_kernels.rng import seed_for
from w2vtui_kernels.simd import LINE, aligned

logger = logging.getLogger(__name__)

S = TypeVar("S", bound=CountSettings)
REAL_TEXT = 0.55
"""Real text fills about this share of the cells that its words would fill in random order."""
PAIRS_A_SECOND = 1e8
"""Roughly what one thread counts. Counting is a small part of any run."""


class Forecast(NamedTuple):
    """What counting and training should need, besides the corpus itself."""

    memory: int
    disk: int
    seconds: float


class CountModel(Model, Generic[S]):
    """`centre_rows` and `context_rows` have a row a word: its vector, what else its kernel keeps, and then zeros.

    Each setting of the spec is an argument of the constructor, and an attribute of the model.
    """

    _spec: type[S]
    _extras: ClassVar[int]
    """How many values follow the vector in a row."""
    _derives_vectors = True
    _unsaved = (*Model._unsaved, "_counted", "_held")
    _counted: Counted | None = None
    _held: tuple[np.ndarray, ...] = ()
    """The tables that kernels are working on."""
    vector_size: int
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
        """The factor on each word's updates, as the kernels take it. It follows `wv.vectors_lockf`."""
        self.losses: list[float] = []
        """The mean loss of each epoch of the latest `train` call."""
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.trained = self.warm = False
        """Whether training has begun on these tables, and whether they hold vectors from elsewhere."""
        if sentences is not None or corpus_file is not None:
            with phase(callbacks := tuple(callbacks), "reading"):
                corpus = self._reader.store(sentences, corpus_file, given.workers).corpus
                self.build_vocab(corpus_iterable=corpus, trim_rule=trim_rule)
            self.train(corpus_iterable=corpus, callbacks=callbacks)

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self._settings.alpha}>"
        )

    @property
    def _settings(self) -> S:
        """As the attributes are now, since a user may set them."""
        return self._spec.of(self)

    @property
    def _width(self) -> int:
        return -(-(self.vector_size + self._extras) // LINE) * LINE

    @property
    def centre_vectors(self) -> np.ndarray:
        """u, a row for each word of `wv`. It is a view of the live table."""
        return self._columns("centre_rows", slice(self.vector_size))

    @property
    def context_vectors(self) -> np.ndarray:
        """v, a row for each word of `wv`. It is a view of the live table."""
        return self._columns("context_rows", slice(self.vector_size))

    @property
    def cooccurrences(self) -> Counts | None:
        """What the model was last trained on. It is not saved, so a loaded model has None."""
        self._follow_order()
        return self._counted.counts if self._counted else None

    def _tables(self) -> Tables:
        """Views of the live tables."""
        factors = self._locks()
        return Tables(self.centre_vectors, self.context_vectors, locks=None if (factors == 1).all() else factors)

    def _adapter(self) -> "CountAdapter":
        self._follow_wv()
        return CountAdapter(self)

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

    def _fill(self, centre: np.ndarray, context: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> None:
        """Give first values to `centre` and `context`, which are zero and will be the rows of these words."""
        raise NotImplementedError

    def _derived_vectors(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        first, *others = (table[rows, : self.vector_size] for table in self._summed_tables())
        with np.errstate(all="ignore"):
            return first + others[0] if others else first.copy()

    def _summed_tables(self) -> list[np.ndarray]:
        """Those whose sum is `wv.vectors`."""
        return [self.centre_rows, self.context_rows]

    def _put(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        """The tables that add up to a word's vector share it evenly."""
        self._check_tables()
        for table in (tables := self._summed_tables()):
            table[rows, : self.vector_size] = vectors / len(tables)
        self.warm |= bool(len(rows))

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

    def _grow(self, kept: int) -> None:
        """Make a row for each word, keeping the first `kept` rows."""
        wv, centre, context = self.wv, aligned(len(self.wv), self._width), aligned(len(self.wv), self._width)
        factors = np.ones(len(wv), np.float32)
        if kept:
            centre[:kept], context[:kept] = self.centre_rows, self.context_rows
            factors[:kept] = np.resize(locks(wv)[0], kept)
        else:
            self.trained = self.warm = False
        self._fill(centre[kept:], context[kept:], np.arange(kept, len(wv)), self._random(kept))
        self.centre_rows, self.context_rows, wv.vectors_lockf, self._counted = centre, context, factors, None
        self._check_tables()
        self._publish()

    def _random(self, kept: int) -> np.random.Generator:
        return np.random.default_rng(seed_for(self._settings.seed, kept))

    def _word_tables(self) -> dict[str, tuple[object, float]]:
        return {"centre_rows": (self, 0), "context_rows": (self, 0), "vectors_lockf": (self.wv, 1)}

    def _rearrange(self, origins: np.ndarray) -> None:
        self._counted, new = None, np.flatnonzero(origins == NEW)
        self.wv.allocate_vecattrs(["count"], [int])
        self._check_tables()
        centre, context = aligned(len(new), self._width), aligned(len(new), self._width)
        self._fill(centre, context, new, self._random(len(origins) - len(new)))
        self.centre_rows[new], self.context_rows[new] = centre, context

    def _follow_order(self) -> None:
        """For members that may be read often: sorting replaces the list of words, and adding lengthens it."""
        layout, words = self._layout, self.wv.index_to_key
        if layout and (words is not layout.listed or len(words) != len(layout.keys)):
            self._follow_wv()

    def _columns(self, table: str, columns: slice | int) -> np.ndarray:
        self._follow_order()
        return getattr(self, table)[:, columns]

    def _locks(self) -> np.ndarray:
        """A word that was added by hand, and so has no count, is not trained."""
        counted = self.wv.expandos.get("count", np.ones(len(self.wv))) > 0
        return np.resize(locks(self.wv)[0], len(counted)) * counted

    def _check_tables(self) -> None:
        """Kernels need aligned memory that they may write. A loaded model has no such tables."""
        shape = (len(self.wv), self._width)
        if self.wv.vector_size != self.vector_size or not self.centre_rows.shape == self.context_rows.shape == shape:
            raise TrainingError("vector_size or a table was changed, and no longer fits wv. Call build_vocab.")
        if self._trainings and any(map(operator.is_not, self._held, (self.centre_rows, self.context_rows))):
            raise TrainingError("A table was replaced during training. Change its numbers in place.")
        for name in ("centre_rows", "context_rows"):
            table = getattr(self, name)
            plain = type(table) is np.ndarray and table.dtype == np.float32 and table.flags.carray
            if not plain or table.ctypes.data % (4 * LINE):
                setattr(self, name, aligned(*shape))
                getattr(self, name)[:] = table
        if self._trainings:
            self.free[:] = self._locks()
        else:
            self.free, self._held = self._locks(), ()

    def _load_specials(self, *args: Any, **kwargs: Any) -> None:
        super()._load_specials(*args, **kwargs)
        self._migrate()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._migrate()

    def _migrate(self) -> None:
        """In format 1 the locks are only in `free`, as bytes, and changes to `wv` have not reached the tables."""
        if hasattr(self, "free") and self.free.dtype == np.uint8 and self._layout:
            self.wv.vectors_lockf = np.asarray(self.free, np.float32)
            self._layout = Layout(self.wv.index_to_key[: len(self.free)], {}, None)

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


def scatter(rows: np.ndarray, columns: int, spread: float, random: np.random.Generator) -> None:
    """Fill the first columns evenly from a range of this width around zero, and the rest with zeros."""
    random.random(dtype=np.float32, out=rows)
    rows -= 0.5
    rows *= spread
    rows[:, columns:] = 0


class CountAdapter(ModelAdapter):
    def __init__(self, model: CountModel[Any]) -> None:
        super().__init__(model.wv)
        self.model, self.settings = model, model._settings

    def vectors(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.model._derived_vectors(rows)

    def centres(self, rows: np.ndarray) -> np.ndarray:
        return self.model.centre_vectors[rows]

    def fixed_tables(self) -> Tables:
        return self.model._tables()
