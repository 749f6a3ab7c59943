"""One `train` call of Word2Vec or FastText, cut into chunks along gensim's schedule."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from w2vtui.analysis.health import Alert, loss_alert, subsampling_alert
from w2vtui.corpus.encoded import spread_sample
from w2vtui.corpus.sentences import BREAK, SentenceEncoder
from w2vtui.corpus.spill import read_only, release_freed
from w2vtui.errors import TrainingError
from w2vtui.models.inputs import CorpusFile, Sentences, Stored, stored, word_lists
from w2vtui.models.layout import trainable, trainable_rows
from w2vtui.models.window.trainer import WindowTrainer
from w2vtui.objectives.base import objective_for
from w2vtui.training.loop import Chunk, Job
from w2vtui.training.protocol import Tally
from w2vtui.vectors.adapters import window_settings
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables
from w2vtui_kernels.rng import seed_for

if TYPE_CHECKING:
    from w2vtui.models.word2vec import Word2Vec

CHUNK_COST = 2e8
"""Multiplications in a chunk: about 10 ms."""
TOY_WORDS = 1000
"""A corpus of fewer words would always trip the alerts."""
LARGE_WORDS = 1_000_000
"""Reading so many words leaves freed memory that is worth giving back."""


class WindowJob(Job):
    """A source that the reader stores is trained from its ids. Any other is read each epoch, while the kernels run."""

    _trainer_class: ClassVar[type[WindowTrainer]] = WindowTrainer

    def __init__(
        self,
        model: "Word2Vec",
        sentences: Sentences | None,
        corpus_file: CorpusFile | None,
        total_examples: int | None,
        total_words: int | None,
    ) -> None:
        super().__init__()
        self.model, self.given = model, (sentences, corpus_file)
        self.total_examples, self.total_words = total_examples, total_words
        self.epochs, self.call, self.threads = model.epochs, model.train_count, model.workers
        self.examples, self.most_done = 0, 0.0
        """The sentences of the latest epoch, and the furthest that any has gone past its start, by the totals."""
        self.wanted = 0
        self.seen: list[np.ndarray] = []
        self.pass_used = self.called_back = False
        self._read()
        if isinstance(self.source, Stored):
            self.words, sentence_count = self.source.corpus.words, self.source.corpus.sentences
        else:
            self.words = total_words or model.corpus_total_words or 0
            sentence_count = total_examples or model.corpus_count
        self.sentence_length = self.words / sentence_count if self.words and sentence_count else math.inf
        self._make_trainer()
        # Threads that run at once must be near each other in the schedule, so a small corpus gets small chunks.
        self.size = int(np.clip(min(CHUNK_COST / self.trainer.cost, self.words / 32), 1000, 60_000))

    def _open(self) -> Stored | Sentences:
        return self.model._reader.read(*self.given, self.model.workers)

    def _reads_again(self) -> bool:
        return self.pass_used if isinstance(self.given[0], Iterator) else self.called_back

    def _read(self) -> None:
        """Without totals to go by, the schedule needs the source's real length."""
        wv, self.source = self.model.wv, self._open()
        if not (self.total_examples or self.total_words):
            self.source = stored(self.source)
        if isinstance(self.source, Stored):
            self.lookup = trainable_rows(self.source.corpus.tokens, wv)
        else:
            self.lookup = trainable(np.arange(len(wv), dtype=np.int32), wv)
            self.encoder = SentenceEncoder.for_vocabulary(wv.key_to_index)

    def _make_trainer(self) -> None:
        self.trainer = self._trainer_class(self.model, self.records)
        self.trainer.share_rows(self.words * self.epochs, self.sentence_length)

    def refresh(self) -> None:
        self.model._check()
        self.called_back = True

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        if self._reads_again():
            self._read()
        if self.called_back:
            self._make_trainer()
        self.trainer.watched = self.watched
        self.trainer.bind()
        if not self.pass_used and self.words > LARGE_WORDS:  # the output tables take no memory until they are written
            release_freed()
        self.pass_used, self.called_back = True, False
        seed, before, words = self.model.seed or 0, 0.0, 0
        for number, (ids, after) in enumerate(self._batches()):
            train = self._trainer_for(read_only(ids), seed_for(seed, self.call, epoch, number))
            size = self.size if len(ids) > 2 * self.size else max(1, len(ids))
            for start in range(0, len(ids), size):
                span = start, min(start + size, len(ids))
                done = [before + (after - before) * at / len(ids) for at in span]
                rates = [self._rate(epoch + share) for share in done]
                yield Chunk(partial(_at_rates, train, span, rates), min(1.0, done[1]), rates[1])
            before, words = after, words + len(ids)
        self.most_done = max(self.most_done, before)
        may_run_dry = isinstance(self.given[0], Iterator) or not isinstance(self.source, Stored)
        if may_run_dry and words == self.examples and (self.total_examples or self.total_words):
            raise TrainingError(
                f"The sentences gave no words in epoch {epoch + 1}: they are empty, or already used up. Pass a list, "
                "an iterable that can start again, or a fresh iterator."
            )

    def _batches(self) -> Iterator[tuple[np.ndarray, float]]:
        """Arrays of ids, each with the share of the epoch that is done after it."""
        if isinstance(self.source, Stored):
            self.examples = self.source.examples
            yield self.source.corpus.ids, self._share(self.source.corpus.words)
            return
        self.examples = words = 0
        for ids in self.encoder.batches(word_lists(self.source), self.size):
            if ids.max() >= len(self.lookup):
                raise TrainingError("wv.key_to_index points past the words that training began with.")
            breaks = int(np.count_nonzero(ids == BREAK))
            self.examples, words = self.examples + breaks, words + len(ids) - breaks
            if sum(map(len, self.seen)) < self.wanted:
                self.seen.append(ids)
            yield ids, self._share(words)
        self.wanted = 0

    def _share(self, words: int) -> float:
        """As in gensim, `total_examples` comes before `total_words`."""
        if self.total_examples:
            return self.examples / self.total_examples
        return words / self.total_words if self.total_words else 1.0

    def _rate(self, epochs_done: float) -> float:
        first, last = self.model.alpha, self.model.min_alpha
        return float(max(last, first - (first - last) * epochs_done / self.epochs))

    def _trainer_for(self, ids: np.ndarray, seed: np.uint64) -> Callable[..., Tally]:
        """What trains a span of these ids between two rates."""
        return partial(self.trainer.train, ids, self.lookup, seed)

    def notices(self, total: Tally) -> list[str]:
        """What makes this call's result other than it seems."""
        if not total.pairs:
            return [
                "Nothing was trained: no sentence kept two words of the vocabulary. "
                "Check that each sentence is a list of several words, and min_count and sample."
            ]
        if self.most_done > 2 and self.model.alpha > self.model.min_alpha:
            name = "total_examples" if self.total_examples else "total_words"
            return [f"The corpus is {self.most_done:,.0f} times as long as {name} says, so the rate fell too soon."]
        return []

    def alerts(self, total: Tally, losses: Sequence[float]) -> list[Alert]:
        """What a user who watched nothing should hear at the end."""
        if not total.pairs or total.words < TOY_WORDS * self.epochs:
            return []
        wv, settings = self.model.wv, window_settings(self.model)
        tables = Tables(path_starts=self.trainer.paths[0])
        words = Embedding(wv.index_to_key, wv.vectors, wv.expandos["count"], settings, tables)
        kept = np.average(self.trainer.keep / 2**32, weights=words.counts)
        untrained = objective_for(settings).untrained_loss(words)
        found = loss_alert(losses[-1:], (), untrained), subsampling_alert(kept, self.model.sample)
        return [alert for alert in found if alert]

    def state(self) -> dict[str, np.ndarray]:
        return self.model._trained_tables()

    def settle(self) -> None:
        self.model._clear_post_train()

    def text(self, limit: int) -> np.ndarray:
        """An iterable is never read for this alone: it gives what has gone by since the first call."""
        if isinstance(self.source, Stored):
            return spread_sample(self.source.corpus.ids, limit, self.lookup, unknown=True)
        self.wanted = limit
        return spread_sample(np.concatenate([np.zeros(0, np.int32), *self.seen]), limit, unknown=True)


def _at_rates(train: Callable[..., Tally], span: tuple[int, int], rates: list[float], factor: float) -> Tally:
    return train(span, (rates[0] * factor, rates[1] * factor))
