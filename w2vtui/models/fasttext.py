"""gensim's FastText, trained by our kernels."""

import inspect
from typing import Any

import gensim.models
import numpy as np

from w2vtui.models.word2vec import Word2Vec
from w2vtui.vectors.from_model import compose, flatten


class FastText(Word2Vec, gensim.models.FastText):
    """Takes the arguments and methods of `gensim.models.FastText`."""

    _stock: Any = gensim.models.FastText

    def prepare_weights(self, update: bool = False) -> None:
        self.wv.adjust_vectors = self._compose  # gensim's own takes seconds
        try:
            super().prepare_weights(update)
        finally:
            del self.wv.adjust_vectors

    def _give_each_word_a_lock(self) -> None:
        """FastText's locks are on its units, and `vectors_lockf` has no effect."""

    def _clear_post_train(self) -> None:
        self.wv.norms = None
        self._compose()

    def _compose(self) -> None:
        wv = self.wv
        wv.vectors = wv.vectors_vocab
        if wv.bucket:
            wv.vectors = compose(wv.vectors_vocab, wv.vectors_ngrams, *flatten(wv.buckets_word, np.uint32))


FastText.__signature__ = inspect.signature(gensim.models.FastText)
