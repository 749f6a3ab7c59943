"""The model that is being watched, read as cheaply as each purpose allows."""

import hashlib
import json
from dataclasses import replace
from functools import cached_property

import numpy as np

from w2vtui.analysis.held_out import Pairs, draw_pairs
from w2vtui.corpus.sentences import UNKNOWN
from w2vtui.objectives.base import objective_for
from w2vtui.training.protocol import Training
from w2vtui.vectors.adapters import model_adapter
from w2vtui.vectors.embedding import Embedding

TEXT = 2_000_000
"""The most words of the corpus that a run keeps."""


class WatchedModel:
    """Good for one call of `train`, during which the vocabulary does not change."""

    def __init__(self, training: Training, tokens: str) -> None:
        self.training, self._tokens = training, tokens
        self._adapter = adapter = model_adapter(training.model)
        self.wv, self.settings, self.objective = adapter.wv, adapter.settings, objective_for(adapter.settings)
        self.outline = Embedding(adapter.words, self.wv.vectors, adapter.counts, self.settings, adapter.fixed_tables())
        """Words, counts and settings. Its vectors may be stale."""
        self._sample: np.ndarray | None = None
        self._read_text()
        self._growing = not len(self._text)

    def _read_text(self) -> None:
        if (sample := self.training.job.text(TEXT)) is not self._sample:
            unknown = np.flatnonzero(sample == UNKNOWN)
            self._sample, self._text = sample, np.delete(sample, unknown)
            self._gaps = np.unique(unknown - np.arange(len(unknown))).astype(np.int32)

    def text(self, *, complete: bool = False) -> np.ndarray:
        """The sample of the corpus. An iterable gives it bit by bit, and it is `complete` after one epoch."""
        if self._growing:
            self._read_text()
            self._growing = not complete
        return self._text

    def embedding(self) -> Embedding:
        """Everything, as `SnapshotWriter.publish` takes it."""
        embedding = self._adapter.embedding()
        tables = replace(embedding.tables, ngram_buckets=self._used_buckets)
        return replace(embedding, tables=tables, text=self.text(), gaps=self._gaps, tokens=self._tokens)

    def top(self, count: int) -> Embedding:
        """The most frequent words and their vectors."""
        return Embedding(self._adapter.words[:count], self._adapter.vectors(slice(count)))

    def draw(self, text: np.ndarray, count: int) -> Pairs | None:
        units = np.diff(self._adapter.units.indptr) + 1 if self._adapter.subwords else None
        return draw_pairs(self.outline, text, count, units=units)

    def loss(self, pairs: Pairs) -> float:
        return pairs.loss(self._adapter.fixed_tables(), self._adapter.centres(pairs.words))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any word or count of the vocabulary."""
        words = json.dumps(self._adapter.words).encode()
        return hashlib.sha256(words + np.asarray(self.outline.counts, np.int64).tobytes()).hexdigest()[:32]

    @cached_property
    def _used_buckets(self) -> np.ndarray | None:
        """Only the n-grams of known words are ever trained, and most of the table holds none."""
        return np.flatnonzero(np.bincount(self._adapter.units.indices)) if self._adapter.subwords else None
