"""A call of `train` on a few sentences, which only checks the whole vocabulary and does not arrange it.

The rows that such a call can touch are copied into a small model, which is trained in the usual way, and its changes
are added back. Nothing is kept from one call to the next.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors

from w2vtui.corpus.encoded import Corpus
from w2vtui.models.inputs import is_list
from w2vtui.models.layout import trainable_rows
from w2vtui.models.window.job import TOY_WORDS, WindowJob
from w2vtui.vectors.adapters import locks
from w2vtui_kernels.rng import seed_for

if TYPE_CHECKING:
    from w2vtui.models.word2vec import Word2Vec

SPARE_NOISE = 64
"""Noise words beyond one for each draw, so that the shortest call too has a choice."""


def suits_excerpt(model: "Word2Vec", sentences: Any) -> bool:
    """Whether these are few words, which with their noise touch a small part of the model."""
    if type(sentences) not in (list, tuple) or len(sentences) >= TOY_WORDS or not is_list(sentences):
        return False
    words = sum(map(len, sentences))
    return words < TOY_WORDS and 4 * (words + _noise_words(model, words)) < len(model.wv)


def _noise_words(model: "Word2Vec", words: int) -> int:
    return SPARE_NOISE + words * int(model.negative) * model.epochs


class ExcerptJob(WindowJob):
    """The small model's words are the text's, then a sample of the noise, and last one that stands for all the rest."""

    def __init__(self, model: "Word2Vec", sentences: Any, total_examples: int | None, total_words: int | None) -> None:
        self.whole, wv, corpus = model, model.wv, Corpus.from_sentences(sentences)
        words = trainable_rows(corpus.tokens, wv)
        known, noise = list(dict.fromkeys(words[words >= 0].tolist())), self._draw_noise(corpus.words)
        places = {row: place for place, row in enumerate(dict.fromkeys([*known, *noise.tolist()]))}
        rows = np.fromiter(places, np.intp, len(places))

        small = object.__new__(type(model))
        vars(small).update({name: value for name, value in vars(model).items() if name not in model._unsaved})
        small.workers, small.wv = 1, KeyedVectors(wv.vector_size)
        small.wv.index_to_key = [*(wv.index_to_key[row] for row in places), None]
        small.wv.key_to_index = {
            token: places[row] for token, row in zip(corpus.tokens, words.tolist(), strict=True) if row >= 0
        }
        counts, factors = wv.expandos["count"], locks(wv)[0]
        small.wv.vectors_lockf = np.append(factors[rows % len(factors)], np.float32(1))
        small.wv.expandos = {"count": np.append(counts[rows], counts.sum() - counts[rows].sum())}
        if "sample_int" in wv.expandos:
            small.wv.expandos["sample_int"] = np.append(wv.expandos["sample_int"][rows], np.uint32(2**32 - 1))

        self.copied: list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]] = []
        small.wv.vectors = self._copy(wv.vectors, rows[: len(known)], len(rows) + 1)
        if model.negative:
            small.syn1neg = self._copy(model.syn1neg, rows, len(rows) + 1)
            draws = np.searchsorted(noise, rows, "right") - np.searchsorted(noise, rows)
            small.cum_table = np.cumsum(np.append(draws, 0))
        if model.hs:
            self._copy_paths(small, rows[: len(known)])
        super().__init__(small, corpus, None, total_examples, total_words)
        self.threads = 0  # starting one would take longer than the work

    def _draw_noise(self, words: int) -> np.ndarray:
        """Rows in order, with repeats. An even draw from these is a draw from the model's own noise."""
        model = self.whole
        if not model.negative:
            return np.zeros(0, np.int64)
        random = np.random.default_rng(seed_for(model.seed or 0, model.train_count))
        table = model.cum_table
        draws = np.sort(random.integers(table[-1], size=_noise_words(model, words))).astype(table.dtype)
        return np.searchsorted(table, draws, "right")

    def _copy(self, table: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
        part, before = np.zeros((length, table.shape[1]), np.float32), table[rows]
        part[: len(rows)] = before
        self.copied.append((table, rows, before, part[: len(rows)]))
        return part

    def _copy_paths(self, small: "Word2Vec", known: np.ndarray) -> None:
        """Nodes keep their order, so the root stays last. Only the text's words have paths."""
        self.whole._require_paths(known)
        points, codes = (self.whole.wv.expandos[name][known] for name in ("point", "code"))
        nodes = np.unique(np.concatenate([np.zeros(0, np.uint32), *points]))
        small.syn1 = self._copy(self.whole.syn1, nodes, len(nodes))
        for name in ("point", "code"):
            small.wv.expandos[name] = np.zeros(len(small.wv), object)
        small.wv.expandos["code"][: len(known)] = codes
        for row, path in enumerate(points):
            small.wv.expandos["point"][row] = np.searchsorted(nodes, path)

    def settle(self) -> None:
        for table, rows, before, after in self.copied:
            table[rows] += after - before
            before[:] = after
        self.whole.wv.norms = None
