"""gensim's FastText, trained by our kernels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import gensim.models
import numpy as np

from w2vtui.models.starting import random_rows
from w2vtui.models.word2vec import Word2Vec
from w2vtui.vectors.from_model import compose, flatten


@contextmanager
def _replaced(owner: Any, method: str, replacement: Callable[..., Any]) -> Iterator[None]:
    setattr(owner, method, replacement)
    try:
        yield
    finally:
        delattr(owner, method)


class FastText(Word2Vec, gensim.models.FastText):
    """Takes the arguments and methods of `gensim.models.FastText`."""

    _stock: Any = gensim.models.FastText

    @wraps(gensim.models.FastText.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)

    @wraps(gensim.models.FastText.build_vocab)
    def build_vocab(self, *args: Any, **kwargs: Any) -> None:
        with _replaced(self, "estimate_memory", lambda **_: {}):  # it hashes every n-gram, for a line of the log
            super().build_vocab(*args, **kwargs)

    def prepare_weights(self, update: bool = False) -> None:
        with _replaced(self.wv, "adjust_vectors", self._compose):  # gensim's own takes seconds
            super().prepare_weights(update)

    def _draw_starting_vectors(self) -> None:
        wv = self.wv
        if wv.vectors_ngrams is None:
            wv.vectors_ngrams = random_rows(wv.bucket, wv.vector_size, self.seed + 1, self.workers)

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
