"""The model that is being watched, read as cheaply as each purpose allows."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from w2vtui.analysis.held_out import Pairs, draw_pairs
from w2vtui.specs.settings import Settings
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.from_model import ModelView, compose

TEXT = 2_000_000
"""The most words of the corpus that a run keeps."""


class Subject:
    """Good for one call of `train`, during which the vocabulary does not change."""

    def __init__(self, model: Any, read_text: Callable[[int], np.ndarray], tokens: str) -> None:
        self.model, self.settings, self._view = model, Settings.of(model), ModelView(model)
        self.outline = Embedding(self._view.words, model.wv.vectors, self._view.counts, self.settings, self._view.paths)
        """Words, counts and settings. Its vectors may be stale."""
        self._read_text, self._tokens = read_text, tokens
        self._text = read_text(TEXT)
        self._growing = not len(self._text)

    def text(self, *, complete: bool = False) -> np.ndarray:
        """The sample of the corpus. An iterable gives it bit by bit, and it is `complete` after one epoch."""
        if self._growing:
            self._text, self._growing = self._read_text(TEXT), not complete
        return self._text

    def embedding(self) -> Embedding:
        """Everything, as `SnapshotWriter.publish` takes it."""
        embedding = self._view.embedding()
        tables = {**embedding.tables, **self._buckets}
        return replace(embedding, tables=tables, text=self.text(), tokens=self._tokens)

    def top(self, count: int) -> Embedding:
        """The most frequent words and their vectors."""
        words = self._view.words[:count]
        vectors = self._composed(np.arange(len(words))) if self._view.units else self._view.embedding().vectors[:count]
        return Embedding(words, vectors)

    def draw(self, text: np.ndarray, count: int) -> Pairs | None:
        units = np.diff(self._view.units[0]) + 1 if self._view.units else None
        return draw_pairs(self.outline, text, count, units=units)

    def loss(self, pairs: Pairs) -> float:
        if not self._view.units:
            return pairs.loss(self._view.embedding().tables)
        tables = {name: getattr(self.model, {"context": "syn1neg", "nodes": "syn1"}[name]) for name in pairs.terms}
        return pairs.loss(tables, self._composed(pairs.words))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any word or count of the vocabulary."""
        words = json.dumps(self._view.words).encode()
        return hashlib.sha256(words + np.asarray(self.outline.counts, np.int64).tobytes()).hexdigest()[:32]

    @cached_property
    def _buckets(self) -> dict[str, np.ndarray]:
        """Only the n-grams of known words are ever trained, and most of the table holds none."""
        if not self._view.units:
            return {}
        used = np.zeros(self.model.wv.bucket, bool)
        used[self._view.units[1]] = True
        return {"ngram_buckets": np.flatnonzero(used)}

    @cached_property
    def _members(self) -> sparse.csr_array:
        starts, buckets = self._view.units or ((), ())
        return sparse.csr_array((np.ones(len(buckets), bool), buckets, starts), (len(starts) - 1, self.model.wv.bucket))

    def _composed(self, rows: np.ndarray) -> np.ndarray:
        members, wv = self._members[rows], self.model.wv
        return compose(wv.vectors_vocab[rows], wv.vectors_ngrams, members.indptr, members.indices)
