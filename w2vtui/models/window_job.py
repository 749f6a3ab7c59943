"""One `train` call of Word2Vec or FastText, cut into chunks along gensim's schedule."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from w2vtui.analysis.health import Alert, loss_alert, subsampling_alert
from w2vtui.analysis.loss import untrained_loss
from w2vtui.corpus.encoded import Corpus, spread_sample
from w2vtui.corpus.sentences import BREAK, encode_batches
from w2vtui.corpus.spill import read_only
from w2vtui.errors import TrainingError
from w2vtui.models.inputs import read_once, word_lists
from w2vtui.models.loop import Chunk, Tally
from w2vtui.models.window_trainer import WindowTrainer
from w2vtui.settings import Settings
from w2vtui.vectors.embedding import Embedding
from w2vtui_kernels.rng import seed_for

CHUNK_COST = 2e8
"""Multiplications in a chunk: about 10 ms."""


class WindowJob:
    """A Corpus is trained from its ids. Any other iterable is read again each epoch, while the kernels run."""

    estimate: float | None = None

    def __init__(
        self, model: Any, source: Corpus | Iterable[Any], total_examples: int | None, total_words: int | None
    ) -> None:
        self.model, self.source, self.words = model, source, model.wv.index_to_key
        self.total_examples, self.total_words = total_examples, total_words
        self.references: Mapping[str, float] = {}
        self.trainer = WindowTrainer(model)
        self.records = self.trainer.records
        self.epochs, self.call = model.epochs, model.train_count
        self.changeable: Any = None
        """The list that the Corpus came from, if a callback might shuffle it between epochs."""
        self.wanted = 0
        self.seen: list[np.ndarray] = []
        if isinstance(source, Corpus):
            self.lookup, words = source.lookup(model.wv.key_to_index), source.words
        else:
            self.lookup, words = np.arange(len(model.wv), dtype=np.int32), total_words or model.corpus_total_words or 0
        if self.lookup.max(initial=0) >= len(model.wv) or max(model.wv.key_to_index.values()) >= len(model.wv):
            raise IndexError("wv.key_to_index points past the end of wv.index_to_key.")
        sentences = source.sentences if isinstance(source, Corpus) else total_examples or model.corpus_count
        self.trainer.share_rows(words * self.epochs, words / sentences if words and sentences else math.inf)
        # Threads that run at once must be near each other in the schedule, so a small corpus gets small chunks.
        self.size = int(np.clip(min(CHUNK_COST / self.trainer.cost, words / 32), 1000, 60_000))

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        if self.model.wv.index_to_key is not self.words or len(self.words) != len(self.trainer.keep):
            raise TrainingError("The vocabulary changed during training. Call build_vocab between calls of train.")
        self.trainer.bind()
        if self.changeable is not None and (now := read_once(self.model, self.changeable, None)) is not self.source:
            self.source, self.lookup = now, cast(Corpus, now).lookup(self.model.wv.key_to_index)
        seed, before = self.model.seed or 0, 0.0
        for number, (ids, after) in enumerate(self._batches()):
            train = partial(self._train, read_only(ids), seed_for(seed, self.call, epoch, number))
            size = self.size if len(ids) > 2 * self.size else max(1, len(ids))
            for start in range(0, len(ids), size):
                span = start, min(start + size, len(ids))
                done = [before + (after - before) * at / len(ids) for at in span]
                rates = [self._rate(epoch + share) for share in done]
                yield Chunk(partial(train, span, rates), min(1.0, done[1]), rates[1])
            before = after

    def _batches(self) -> Iterator[tuple[np.ndarray, float]]:
        """Arrays of ids, each with the share of the epoch that is done after it."""
        if isinstance(self.source, Corpus):
            corpus = self.source
            yield corpus.ids, corpus.words / self.total_words if self.total_words else self._share(corpus.sentences, 0)
            return
        sentences = words = 0
        for ids in encode_batches(word_lists(self.source), self.model.wv.key_to_index, self.size):
            breaks = int(np.count_nonzero(ids == BREAK))
            sentences, words = sentences + breaks, words + len(ids) - breaks
            if sum(map(len, self.seen)) < self.wanted:
                self.seen.append(ids)
            yield ids, self._share(sentences, words)
        self.wanted = 0

    def _share(self, sentences: int, words: int) -> float:
        return sentences / self.total_examples if self.total_examples else words / (self.total_words or 1)

    def _rate(self, epochs_done: float) -> float:
        first, last = self.model.alpha, self.model.min_alpha
        return float(max(last, first - (first - last) * epochs_done / self.epochs))

    def _train(
        self, ids: np.ndarray, seed: np.uint64, span: tuple[int, int], rates: list[float], factor: float
    ) -> Tally:
        return self.trainer.train(ids, span, self.lookup, seed, (rates[0] * factor, rates[1] * factor))

    def alerts(self, total: Tally, losses: Sequence[float]) -> list[Alert]:
        """What a user who watched nothing should hear at the end."""
        if not total.pairs or total.words < 1000 * self.epochs:  # toy examples would always trip these
            return []
        wv, tables = self.model.wv, {"path_starts": self.trainer.paths[0]}
        words = Embedding(wv.index_to_key, wv.vectors, wv.expandos["count"], Settings.of(self.model), tables)
        kept = np.average(self.trainer.keep / 2**32, weights=words.counts)
        found = loss_alert(losses[-1:], (), untrained_loss(words)), subsampling_alert(kept, self.model.sample)
        return [alert for alert in found if alert]

    def state(self) -> dict[str, np.ndarray]:
        return self.trainer.tables

    def settle(self) -> None:
        self.model._clear_post_train()

    def watch(self, words: Sequence[int]) -> None:
        self.trainer.watch(words)

    def text(self, limit: int) -> np.ndarray:
        """An iterable is never read for this alone: it gives what has gone by since the first call."""
        if isinstance(self.source, Corpus):
            return spread_sample(self.source.ids, limit, self.lookup)
        self.wanted = limit
        return spread_sample(np.concatenate([np.zeros(0, np.int32), *self.seen]), limit)
