"""One `train` call of Doc2Vec: CBOW's kernel with each document's tags among its inputs."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from w2vtui.corpus.encoded import sentence_ends
from w2vtui.models.inputs import Sentences, Stored
from w2vtui.models.tagged import tag_rows
from w2vtui.models.window.crowding import damping
from w2vtui.models.window.job import WindowJob
from w2vtui.models.window.trainer import WindowTrainer, threads_at_once
from w2vtui.training.protocol import Tally
from w2vtui.vectors.adapters import locks
from w2vtui_kernels.rng import seed_for
from w2vtui_kernels.window.documents import Tags, deal_out, place_tags
from w2vtui_kernels.window.plan import draw_noise
from w2vtui_kernels.window.tile import CBOW_MEAN

if TYPE_CHECKING:
    from w2vtui.models.doc2vec import Doc2Vec


class BatchTags(NamedTuple):
    """Document d of a batch of ids ends at ends[d], and its tags are listed from starts[d] on."""

    ends: np.ndarray
    starts: np.ndarray
    rows: np.ndarray
    locks: np.ndarray


class DocumentTrainer(WindowTrainer):
    """DM has CBOW's windows and DBOW has none. With `dbow_words`, each chunk is trained by skip-gram first."""

    model: "Doc2Vec"
    _spare = 10

    def __init__(self, model: "Doc2Vec", records: deque[np.ndarray] | None = None) -> None:
        self.skip_gram = WindowTrainer(model, records) if model.sg and model.dbow_words else None
        super().__init__(model, records)
        if model.sg:
            self.mode, self.window, self.shrink, self.pairs = CBOW_MEAN, 0, False, 1
        if self.skip_gram:
            self.merges = self.skip_gram.merges

    @property
    def cost(self) -> float:
        return super().cost + (self.skip_gram.cost if self.skip_gram else 0)

    def share_rows(self, words: float, sentence_length: float) -> None:
        super().share_rows(words, sentence_length)
        if self.skip_gram:
            self.skip_gram.share_rows(words, sentence_length)

    def bind(self) -> None:
        super().bind()
        if self.skip_gram:
            self.skip_gram.watched = self.watched
            self.skip_gram.bind()

    def train_tagged(
        self,
        tags: BatchTags,
        ids: np.ndarray,
        lookup: np.ndarray,
        seed: np.uint64,
        span: tuple[int, int],
        rates: tuple[float, float],
    ) -> Tally:
        """As `train`, for ids with these tags."""
        words = self.skip_gram.train(ids, lookup, ~seed, span, rates) if self.skip_gram else Tally()
        windows, noise, widest, tally = self.plan(ids, lookup, seed, span)
        starts = tags.starts[np.searchsorted(tags.ends, span[0]) :]
        placed = place_tags(ids, span, lookup, self.short_keep, seed, windows, starts)
        if self.model.sg:
            windows, *placed = deal_out(windows, *placed)
            if (draws := (windows.last // self.positions + 2) * self.shape.sets * self.shape.draws) > len(noise):
                noise = draw_noise(self.noise, draws, seed_for(int(seed), span[0]))
        positions = Tags(self.tables["documents"], tags.rows, tags.locks, *placed)
        loss, pairs = self.run(windows, noise, widest, rates, positions)
        return tally + Tally(pairs=pairs + words.pairs, loss=loss + words.loss)


class DocumentJob(WindowJob):
    model: "Doc2Vec"
    trainer: DocumentTrainer
    _trainer_class = DocumentTrainer
    _stored_tags: BatchTags | None
    _unknown: Sequence[Hashable] = ()
    """A tag that has no row in `dv`, if there was one."""

    def _open(self) -> Stored | Sentences:
        tagged = self.model._reader.read_documents(*self.given, self.model.workers)
        self._tags, self._stored_tags = tagged.tags, None
        return tagged.words

    def _reads_again(self) -> bool:
        """A pass that is not stored lists its tags as it goes, so each epoch needs its own."""
        return super()._reads_again() or (self.pass_used and not isinstance(self.source, Stored))

    def _trainer_for(self, ids: np.ndarray, seed: np.uint64) -> Callable[..., Tally]:
        tags = self._stored_tags or self._take_tags(ids)
        if isinstance(self.source, Stored):
            self._stored_tags = tags
        return partial(self.trainer.train_tagged, tags, ids, self.lookup, seed)

    def _take_tags(self, ids: np.ndarray) -> BatchTags:
        model, ends = self.model, sentence_ends(ids)
        starts, rows, unknown = tag_rows(self._tags[: len(ends)], model.dv)
        if not isinstance(self.source, Stored):
            del self._tags[: len(ends)]
        self._unknown = unknown[:1] or self._unknown
        factors = locks(model.dv)[0]
        factors = factors[rows % len(factors)]
        if (threads := threads_at_once(model.workers)) > 1:  # a tag that many documents share is in many tiles at once
            _, which, counts = np.unique(rows, return_inverse=True, return_counts=True)
            share = (counts - 1) / len(ends)
            factors *= damping(share, share**2, threads, model.alpha, self.trainer.positions)[which]
        return BatchTags(ends, starts, rows, factors)

    def notices(self, total: Tally) -> list[str]:
        if self._unknown:
            return [
                f"Tags such as {self._unknown[0]!r:.60} have no vector, and were not trained. "
                "Add their documents with build_vocab(documents, update=True), or use infer_vectors."
            ]
        return super().notices(total)
