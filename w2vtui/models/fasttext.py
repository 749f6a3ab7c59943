"""gensim's FastText, trained by our kernels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import gensim.models
import numpy as np
from gensim.models.fasttext import FastTextKeyedVectors
from gensim.models.fasttext import load_facebook_model as load_stock_model

from w2vtui.errors import InputError
from w2vtui.files.archives import COMPRESSED
from w2vtui.files.scratch import scratch_copy
from w2vtui.models.saving import Place, local_path
from w2vtui.models.window.starting import random_rows
from w2vtui.models.word2vec import Word2Vec
from w2vtui.vectors.formats.fasttext import END_OF_LINE, is_fasttext, read_fasttext
from w2vtui.vectors.formats.streams import opened, peek
from w2vtui.vectors.ngrams import set_word_vectors, word_vectors


@contextmanager
def _replaced(owner: object, method: str, replacement: Callable[..., Any]) -> Iterator[None]:
    setattr(owner, method, replacement)
    try:
        yield
    finally:
        delattr(owner, method)


class FastText(Word2Vec, gensim.models.FastText):
    """Takes the arguments and methods of `gensim.models.FastText`."""

    wv: FastTextKeyedVectors
    _stock = gensim.models.FastText
    _input_table = "vectors_vocab"
    _derives_vectors = True

    @wraps(gensim.models.FastText.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)

    @wraps(gensim.models.FastText.build_vocab)
    def build_vocab(self, *args: Any, **kwargs: Any) -> None:
        with _replaced(self, "estimate_memory", lambda **_: {}):  # it hashes every n-gram, for a line of the log
            super().build_vocab(*args, **kwargs)

    def prepare_weights(self, update: bool = False) -> None:
        with _replaced(self.wv, "adjust_vectors", self._publish):  # gensim's own takes seconds
            super().prepare_weights(update)

    def _draw_starting_vectors(self) -> None:
        wv = self.wv
        if wv.vectors_ngrams is None:
            wv.vectors_ngrams = random_rows(wv.bucket, wv.vector_size, self.seed + 1, self.workers)

    def _word_tables(self) -> dict[str, tuple[object, float]]:
        return super()._word_tables() | {"vectors_vocab": (self.wv, 0), "vectors_vocab_lockf": (self.wv, 1)}

    def _rearrange(self, origins: np.ndarray) -> None:
        super()._rearrange(origins)
        self.wv.recalc_char_ngram_buckets()

    def _check_tables(self) -> None:
        super()._check_tables()
        wv = self.wv
        if wv.bucket:
            self._require_table(wv, "vectors_ngrams", wv.bucket)
            if len(wv.buckets_word or ()) != len(wv):
                wv.recalc_char_ngram_buckets()

    def _trained_tables(self) -> dict[str, np.ndarray]:
        return super()._trained_tables() | ({"ngrams": self.wv.vectors_ngrams} if self.wv.bucket else {})

    def _derived_vectors(self) -> np.ndarray:
        return word_vectors(self.wv)

    def _put(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        if len(rows):
            self._require_table(self.wv, "vectors_vocab", len(self.wv))
            set_word_vectors(self.wv, rows, vectors)

    def _publish(self) -> None:
        """A word that was added by hand keeps its vector, though other words train its n-grams."""
        wv = self.wv
        if self._layout is None or self._words_changed():
            super()._publish()
            return
        added = np.flatnonzero(wv.expandos.get("count", np.ones(0))[: len(wv.vectors)] == 0)
        self._put(added, vectors := wv.vectors[added])
        wv.vectors, wv.norms = self._derived_vectors(), None
        if len(added):
            wv.vectors[added] = vectors
        self._note_layout()


def load_facebook_model(path: Place, encoding: str = "utf-8") -> FastText:
    """The model in a .bin file of Facebook's fastText, compressed or not, ready to train on."""
    with _checked_and_unpacked(path) as name:
        model = FastText._from_saved(load_stock_model(name, encoding))
    assert model is not None
    if model.hs and END_OF_LINE in model.wv.key_to_index:  # fastText wrote it, with a tree that is not gensim's
        model.negative, model.syn1 = 0, np.zeros_like(model.syn1)
        vars(model).pop("syn1neg", None)
    elif model.hs and model.negative:
        model.syn1neg = model.syn1neg.copy()  # gensim gives both losses the one table
    return model


@contextmanager
def _checked_and_unpacked(place: Place) -> Iterator[str]:
    """A name for gensim's reader, which misreads compressed files and never returns from some that are cut off."""
    if (path := local_path(place)) is None:
        yield str(place)
        return
    with path.open("rb") as file, opened(path) as stream:
        if not is_fasttext(peek(stream, 64)):
            raise InputError("this is not a .bin model of fastText. load_vectors opens other files of vectors.")
        read_fasttext(stream)
        if is_fasttext(file.read(64)) and path.suffix not in COMPRESSED:
            yield str(path)
            return
        stream.seek(0)
        with scratch_copy(stream, path) as unpacked:
            yield f"/dev/fd/{unpacked.fileno()}"
