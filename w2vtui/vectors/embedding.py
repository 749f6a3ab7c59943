"""Word vectors with whatever else is known of their model: the one form that analysis works on."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from w2vtui.errors import InputError
from w2vtui.specs.settings import NgramLayout, Settings
from w2vtui.vectors.tables import Tables

if TYPE_CHECKING:
    from w2vtui.corpus.collocations import Collocations


@dataclass(frozen=True, eq=False)
class Embedding:
    """Plain arrays, so that neither gensim nor Numba is needed to look at them."""

    words: Sequence[str]
    vectors: np.ndarray
    counts: np.ndarray | None = None
    settings: Settings | None = None
    tables: Tables = field(default_factory=Tables)
    text: np.ndarray | None = None
    """The corpus, or a bounded sample of it, as int32 word ids with -1 after each sentence."""
    tokens: str = "whitespace"
    """How the corpus was split into words. Queries are normalised in the same way."""
    keys: Sequence[Hashable] | None = None
    """The model's own keys, if some are not strings. `words` then spells them as text."""
    bare_ngrams: NgramLayout | None = None
    """For FastText's vectors without their model, which have no settings to say this."""
    phrases: "Collocations | None" = None
    """What a run joined in its corpus. Other text needs `phrases.join` before its words are looked up."""
    documents: "Embedding | None" = None
    """Doc2Vec's other vectors, with their tags in place of words."""
    gaps: np.ndarray | None = None
    """The places in `text`, in order, before which words outside the vocabulary were left out. None if not known."""

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @property
    def ngram_layout(self) -> NgramLayout | None:
        return self.settings.ngram_layout if self.settings else self.bare_ngrams

    def require_counts(self) -> np.ndarray:
        if self.counts is None or not np.any(self.counts):
            raise InputError("This needs each word's count, and these vectors have none. Open a run or a saved model.")
        return np.asarray(self.counts, np.float64)

    def require_text(self, purpose: str) -> tuple[np.ndarray, Settings]:
        """The text, and the settings by which training went through it."""
        if self.text is None or self.settings is None:
            raise InputError(f"{purpose} needs the corpus, and only a run keeps a sample of it. Open a run.")
        return np.asarray(self.text), self.settings


def spelled(keys: Sequence[Hashable]) -> tuple[list[str], list[Hashable] | None]:
    """An Embedding's `words` and `keys`."""
    return list(map(str, keys)), None if all(isinstance(key, str) for key in keys) else list(keys)
