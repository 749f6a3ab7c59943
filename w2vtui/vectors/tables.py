"""The arrays of a model, besides its word vectors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np


def _absent() -> np.ndarray:
    return np.zeros((0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Tables(Mapping[str, np.ndarray]):
    """A table that the model lacks is empty, or None. As a mapping it has the others, under their names on disk."""

    centre: np.ndarray = field(default_factory=_absent)
    """u, a row a word. For FastText, the mean of the word's units."""
    context: np.ndarray = field(default_factory=_absent)
    """v, a row a word."""
    nodes: np.ndarray = field(default_factory=_absent)
    """Hierarchical softmax: a row for each inner node of the Huffman tree."""
    path_starts: np.ndarray = field(default_factory=_absent)
    """Word w's path is path_nodes[path_starts[w]:path_starts[w + 1]]."""
    path_nodes: np.ndarray = field(default_factory=_absent)
    path_codes: np.ndarray = field(default_factory=_absent)
    """The turn at each node of a path. Its label is 1 - code."""
    whole_words: np.ndarray = field(default_factory=_absent)
    """FastText: each word's own row, before its n-grams join it."""
    ngrams: np.ndarray = field(default_factory=_absent)
    """FastText: n-gram rows, by bucket."""
    ngram_buckets: np.ndarray | None = None
    """The sorted bucket of each row, when `ngrams` holds only some buckets."""
    centre_bias: np.ndarray | None = None
    context_bias: np.ndarray | None = None
    locks: np.ndarray | None = None
    """Factors on the updates of words' rows, modulo their number, unless all are 1."""
    ngram_locks: np.ndarray | None = None
    centre_sums: np.ndarray | None = None
    """AdaGrad's sum of squared gradients for each row of `centre`, and likewise for the next three."""
    context_sums: np.ndarray | None = None
    centre_bias_sums: np.ndarray | None = None
    context_bias_sums: np.ndarray | None = None

    @classmethod
    def named(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Names that this release does not know are skipped."""
        return cls(**{each.name: arrays[each.name] for each in fields(cls) if each.name in arrays})

    def __getitem__(self, name: str) -> np.ndarray:
        table = vars(self).get(name)
        if table is None or table.shape == (0, 0):
            raise KeyError(name)
        return table

    def __iter__(self) -> Iterator[str]:
        return (name for name in vars(self) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def has_context(self) -> bool:
        return bool(self.context.size)

    @property
    def has_tree(self) -> bool:
        return bool(self.nodes.size)

    @property
    def has_ngrams(self) -> bool:
        return bool(self.ngrams.size)

    @property
    def has_all_ngrams(self) -> bool:
        """Whether any word's vector can be made. A snapshot keeps only the n-grams of its vocabulary."""
        return self.has_ngrams and bool(self.whole_words.size) and self.ngram_buckets is None
