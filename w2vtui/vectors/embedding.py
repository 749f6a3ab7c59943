"""Word vectors with whatever else is known of their model: the one form that analysis works on."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from w2vtui.specs.settings import Settings


@dataclass(frozen=True, eq=False)
class Embedding:
    """Plain arrays, so that neither gensim nor Numba is needed to look at them.

    `tables` holds those of these that the model has:

    centre                      u, a row a word. For FastText, the mean of the word's units
    context                     v, a row a word
    centre_bias, context_bias   GloVe has both; full softmax from counts has the second
    nodes                       hierarchical softmax: a row for each inner node of the Huffman tree
    path_starts, path_nodes, path_codes
                                word w's path is path_nodes[path_starts[w]:path_starts[w + 1]]; label = 1 - code
    whole_words                 FastText: each word's own row, before its n-grams join it
    ngrams                      FastText: n-gram rows, by bucket
    ngram_buckets               the sorted bucket of each row, when `ngrams` holds only some buckets
    locks, ngram_locks          factors on the updates of input rows, modulo their length; absent if all are 1
    """

    words: Sequence[str]
    vectors: np.ndarray
    counts: np.ndarray | None = None
    settings: Settings | None = None
    tables: Mapping[str, np.ndarray] = field(default_factory=dict)
    text: np.ndarray | None = None
    """The corpus, or a bounded sample of it, as int32 word ids with -1 after each sentence."""
    tokens: str = "whitespace"
    """How the corpus was split into words. Queries are normalised in the same way."""
    keys: Sequence[Hashable] | None = None
    """The model's own keys, if some are not strings. `words` then spells them as text."""

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def spelled(keys: Sequence[Hashable]) -> tuple[list[str], list[Hashable] | None]:
    """An Embedding's `words` and `keys`."""
    return list(map(str, keys)), None if all(isinstance(key, str) for key in keys) else list(keys)
