"""What the training jobs of GloVe and full softmax share: the counted corpus, and a team of threads."""

import timeit
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np
from gensim.models import KeyedVectors

from w2vtui.corpus.cooccurrence import Counts, count_cooccurrences
from w2vtui.corpus.encoded import Corpus, spread_sample
from w2vtui.corpus.spill import IdWriter, read_only
from w2vtui.errors import TrainingError
from w2vtui.machine import usable_cpus
from w2vtui.models.layout import trainable_rows
from w2vtui.specs.counts import CountSettings
from w2vtui.training.loop import Job
from w2vtui.training.protocol import Tally
from w2vtui.vectors.distributions import keep_thresholds
from w2vtui_kernels.counts.cooccurrence import subsample
from w2vtui_kernels.rng import seed_for

if TYPE_CHECKING:
    from w2vtui.models.counts.model import CountModel

S = TypeVar("S", bound=CountSettings)


class Counted(NamedTuple):
    """A corpus as a count model sees it."""

    corpus: Corpus
    lookup: np.ndarray
    keep: np.ndarray
    """Each word's threshold for subsampling."""
    how: tuple[object, ...]
    """The other settings that the counts depend on."""
    ids: np.ndarray
    """Word ids after subsampling, with -1 after each sentence."""
    counts: Counts


def count_corpus(corpus: Corpus, wv: KeyedVectors, settings: CountSettings, last: Counted | None) -> Counted:
    """`last` is given back if it counted the same words in the same way."""
    how = (settings.window, settings.weighting, settings.seed, settings.memory)
    lookup = trainable_rows(corpus.tokens, wv)
    keep = keep_thresholds(wv.expandos["count"], settings.sample)
    alike = last and last.how == how and np.array_equal(last.lookup, lookup) and np.array_equal(last.keep, keep)
    if last and alike and (last.corpus is corpus or last.corpus.fingerprint == corpus.fingerprint):
        return last
    writer, tokens, step = IdWriter(), read_only(corpus.ids), 1 << 18
    for start in range(0, len(tokens), step):
        writer.write(subsample(tokens, start, min(start + step, len(tokens)), lookup, keep, seed_for(settings.seed)))
    ids, workers = writer.finish(), threads(settings.workers)
    counts = count_cooccurrences(
        ids, len(wv), settings.window, settings.weighting, workers=workers, memory=settings.memory
    )
    if not counts.cells:
        cause = f" after subsampling (sample={settings.sample:g})" if settings.sample else ""
        raise TrainingError(f"There is nothing to train on: no sentence has two words of the vocabulary{cause}.")
    return Counted(corpus, lookup, keep, how, ids, counts)


class CountJob(Job, Generic[S]):
    """One `train` call. Its chunks run one at a time, each on a whole team of threads."""

    ceiling: float
    """An epoch's mean loss is above this only if training has diverged."""

    def __init__(self, model: "CountModel[S]", counted: Counted) -> None:
        super().__init__()
        self.model, self.counted, self.counts = model, counted, counted.counts
        self.epochs, self.call = model._settings.epochs, model.train_count
        self.estimate = self.seconds(model, len(model.wv), self.counts.cells, len(counted.ids))
        self.threads = threads(model._settings.workers)
        self.pool = ThreadPoolExecutor(self.threads, "w2vtui")

    @staticmethod
    def seconds(model: "CountModel[S]", words: int, cells: int, length: int) -> float:
        """How long all epochs should take for this vocabulary, count matrix and corpus, from a short trial."""
        raise NotImplementedError

    @staticmethod
    def needs(model: "CountModel[S]", words: int, cells: int, length: int) -> tuple[int, int]:
        """The bytes that the job needs in memory, and those that may spill to disk."""
        raise NotImplementedError

    def state(self) -> dict[str, np.ndarray]:
        return {"centre_rows": self.model.centre_rows, "context_rows": self.model.context_rows}

    def settle(self) -> None:
        self.model._publish()

    def refresh(self) -> None:
        self.model._check()

    def text(self, limit: int) -> np.ndarray:
        return spread_sample(self.counted.corpus.ids, limit, self.counted.lookup, unknown=True)

    def random(self, epoch: int) -> np.random.Generator:
        return np.random.default_rng(seed_for(self.model._settings.seed, self.call, epoch))

    def tally(self, start: int, stop: int, of: int, pairs: float, loss: float) -> Tally:
        """For the work from `start` to `stop` of an epoch. An epoch's words add up to the corpus's."""
        read, kept = self.counted.corpus.words, len(self.counted.ids) - self.counted.corpus.sentences
        shares = (whole * stop // of - whole * start // of for whole in (read, kept))
        return Tally(*map(float, (*shares, pairs, loss)))

    def together(self, kernel: Callable[..., None], arguments: tuple, scratches: Sequence[object]) -> None:
        """Call the kernel on a thread for each scratch space, which is its last argument."""
        others = [self.pool.submit(kernel, *arguments, scratch) for scratch in scratches[1:]]
        kernel(*arguments, scratches[0])
        for other in others:
            other.result()


def threads(workers: int) -> int:
    """Threads in a team wait for each other, so more of them than cores would only slow it."""
    return min(workers, usable_cpus())


def shortest_time(trial: Callable[[], Any]) -> float:
    """The first run may include compiling."""
    return min(timeit.repeat(trial, number=1, repeat=4))
