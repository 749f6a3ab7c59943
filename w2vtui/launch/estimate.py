"""What a run will need, worked out before any table is allocated."""

import shutil
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec
from gensim.models.fasttext import FastTextKeyedVectors

from w2vtui.corpus.encoded import Corpus, spread_sample
from w2vtui.corpus.sentences import UNKNOWN
from w2vtui.errors import Notice, TrainingError
from w2vtui.files.scratch import spill_folder
from w2vtui.launch.building import Trainable, settings_of
from w2vtui.machine import free_memory
from w2vtui.models.counts.model import CountModel
from w2vtui.models.vocabulary import build_vocabulary, lowest_kept_count
from w2vtui.runs.snapshots import FRAME_NUMBERS, FRAMES
from w2vtui.specs.settings import Settings
from w2vtui.text import size
from w2vtui.vectors.distributions import keep_chances

_WORD_BYTES = 200
"""What a word of the vocabulary costs besides its vectors."""
_TRIAL_SECONDS = 0.5
_TRIAL_WORDS = 30_000
_TRIAL_BYTES = 2**26
"""The largest table of a timed trial: too large for the processor's cache, as a real one is."""


@dataclass(frozen=True)
class Estimate:
    vocabulary: int
    dropped: float
    """The share of the corpus's words that are too rare for the vocabulary."""
    subsampled: float
    """The share of the corpus's words that subsampling leaves out of an epoch."""
    memory: int
    """Bytes, on top of what the process already holds."""
    disk: int
    """Bytes in the run's folder, at its fullest."""
    state: int
    """Bytes in one checkpoint."""
    spill: int
    seconds: float | None
    cure: str
    """The flags that would shrink it most."""

    def check_memory(self) -> None:
        if self.memory > (free := free_memory()):
            raise TrainingError(
                f"Training {self.vocabulary:,} words needs about {size(self.memory)} of memory, "
                f"and {size(free)} is free. {self.cure}"
            )

    def check_disk(self, run: Path, *, keeps_best: bool = False) -> None:
        """Room that a resumed run already takes counts as its own."""
        own = sum(path.stat().st_size for path in run.rglob("*.arrays"))
        for where, needed, other in (
            (run, self.disk + 2 * self.state * keeps_best - own, "Or choose another disk with --run."),
            (spill_folder(), self.spill, "Or set TMPDIR to another disk."),
        ):
            if needed > (free := shutil.disk_usage(where).free):
                raise TrainingError(
                    f"The run needs about {size(needed)} of disk in {where}, and {size(free)} is free. "
                    f"{self.cure} {other}"
                )


def estimate(model: Trainable, corpus: Corpus) -> Estimate:
    """For a model of either engine that has no vocabulary yet."""
    settings = settings_of(model)
    counts = _vocabulary_counts(settings, corpus)
    words, seconds, spill, sample = len(counts), None, 0, settings.sample
    state, derived, result, memory, cure = settings.table_sizes(words)
    if isinstance(model, CountModel):
        (memory, spill, seconds), sample = model.forecast(counts), model._sample_for(counts)
        cure = f"{cure} Counts over --memory go to disk." if memory > 2 * state else cure
    frames = FRAMES * 2 * min(FRAME_NUMBERS, words * settings.vector_size)
    known = int(counts.sum())
    return Estimate(
        vocabulary=words,
        dropped=1 - known / corpus.words,
        subsampled=float(counts @ (1 - keep_chances(counts, sample))) / corpus.words,
        memory=memory + len(corpus.tokens) * _WORD_BYTES,
        # A checkpoint and a snapshot, each beside the one that it replaces, and each with any derived vectors.
        disk=4 * (state + derived) + result + frames,
        state=state,
        spill=spill,
        seconds=seconds,
        cure=cure,
    )


def timed_trial(model: Word2Vec, corpus: Corpus, vocabulary: int) -> float:
    """Seconds that all epochs should take, from training on ever larger samples of the corpus. It spoils the model.

    The trial's tables are small whatever the real ones are: rare words share rows, and so do n-grams.
    """
    rows = max(2, _TRIAL_BYTES // (4 * model.vector_size))
    if isinstance(model.wv, FastTextKeyedVectors):
        model.wv.bucket = min(model.wv.bucket, rows)
    kept, words = np.argsort(-corpus.counts, kind="stable")[:vocabulary], min(vocabulary, rows, _TRIAL_WORDS)
    lookup, ranks = np.full(len(corpus.tokens), UNKNOWN, np.int32), np.arange(vocabulary)
    lookup[kept] = np.where(ranks < words, ranks, words - 1 - ranks % max(1, words // 2))
    tokens, counts = [corpus.tokens[at] for at in kept[:words]], np.bincount(lookup[kept], corpus.counts[kept])
    model.build_vocab_from_freq(dict(zip(tokens, map(int, counts), strict=True)))
    epochs, limit = model.epochs, 1000

    def trial(limit: int) -> tuple[float, int]:
        """The seconds that a sample takes, and its words."""
        ids = spread_sample(corpus.ids, limit, lookup)
        sample = Corpus(tokens, np.bincount(ids[ids >= 0], minlength=words), ids)
        began = time.perf_counter()
        model.train(sample, total_words=max(1, sample.words), epochs=1)
        return time.perf_counter() - began, sample.words

    with warnings.catch_warnings(action="ignore", category=Notice):  # they would be about the samples
        overhead = min(trial(limit), trial(limit))[0]  # the first may include compiling
        while True:
            limit *= 4
            seconds, sampled = trial(limit)
            if (seconds := max(0.0, seconds - overhead)) > _TRIAL_SECONDS or limit >= len(corpus.ids):
                return overhead * vocabulary / words + seconds * epochs * counts.sum() / max(1, sampled)


def _vocabulary_counts(settings: Settings, corpus: Corpus) -> np.ndarray:
    """The counts of the words that the model will keep, the highest first. It is an error if there are none."""
    counts = corpus.counts
    counts = counts[counts >= lowest_kept_count(counts, settings.min_count, settings.max_final_vocab)]
    if not len(counts):  # this says why
        build_vocabulary(corpus, 1, min_count=settings.min_count, max_final_vocab=settings.max_final_vocab)
    return np.sort(counts)[::-1][: settings.max_vocab_size]
