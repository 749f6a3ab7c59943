"""`w2vtui.Vectorizer`: documents' vectors as a scikit-learn transformer."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np

from w2vtui.corpus.collocations import find_collocations
from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.tokens import check_mode
from w2vtui.documents.embedder import Embedder, check_weighting, note_unknown
from w2vtui.documents.encoding import encode
from w2vtui.errors import InputError
from w2vtui.machine import usable_cpus
from w2vtui.models.rebuild import open_with_ngrams
from w2vtui.models.suggestion import suggest
from w2vtui.models.tracing import embedding_of
from w2vtui.runs.reader import Run
from w2vtui.runs.splitting import token_mode
from w2vtui.specs.settings import Settings, spec_named
from w2vtui.vectors.embedding import Embedding

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils import Tags, check_random_state
    from sklearn.utils.validation import check_is_fitted
except ModuleNotFoundError as error:
    raise ImportError("w2vtui.Vectorizer needs scikit-learn. Install it with: pip install scikit-learn") from error

FEW_WORDS = 50_000
"""Texts with fewer words in all keep every word, unless `min_count` is given."""
_SETTINGS = ("vector_size", "window", "epochs", "alpha", "sample", "min_count")


class Vectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns raw texts, or lists of tokens, into a float32 array with a row for each.

    vectors         A model, a KeyedVectors, a run or a vector file. Without it, `fit` trains on its texts
    weighting       "sif" plays down frequent words and what all texts share; "mean" is the plain mean
    normalize       Scale each row to length one
    tokens          "words" or "whitespace". By default "words", or as the words of `vectors` were split

    These are for training, and those that are None are chosen from the texts:

    model           As on the command line
    phrases         Join collocations, such as new_york
    vector_size, window, epochs, alpha, sample, min_count
    random_state    The seed. With one job, the same seed gives the same vectors
    n_jobs          Threads: None for one, and -1 for all

    After `fit`, `settings_` has the arguments that the model was trained with, if one was.
    """

    def __init__(
        self,
        vectors: object = None,
        *,
        weighting: str = "sif",
        normalize: bool = True,
        tokens: str | None = None,
        model: str = "sgns",
        phrases: bool = False,
        vector_size: int | None = None,
        window: int | None = None,
        epochs: int | None = None,
        alpha: float | None = None,
        sample: float | None = None,
        min_count: int | None = None,
        random_state: int | np.random.RandomState | None = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.vectors, self.weighting, self.normalize, self.tokens = vectors, weighting, normalize, tokens
        self.model, self.phrases, self.random_state, self.n_jobs = model, phrases, random_state, n_jobs
        self.vector_size, self.window, self.epochs = vector_size, window, epochs
        self.alpha, self.sample, self.min_count = alpha, sample, min_count

    def fit(self, X: Iterable[object] = (), y: object = None) -> Self:
        """Train on the texts or, if `vectors` is given, only read those."""
        check_weighting(self.weighting)
        if self.tokens is not None:
            check_mode(self.tokens)
        if self.vectors is None:
            documents = _listed(X)
            corpus = encode(documents, self.tokens or "words").corpus
            embedding, settings = self._train(corpus)
            has_text = any(isinstance(document, str) for document in documents)
            mode = corpus.mode if has_text else token_mode(None, embedding, self.tokens)
        else:
            if given := [name for name in _SETTINGS if getattr(self, name) is not None] + ["phrases"] * self.phrases:
                raise InputError(f"{given[0]} is for training, and with `vectors` nothing is trained. Leave one out.")
            source = self.vectors.path if isinstance(self.vectors, Run) else self.vectors
            embedding = open_with_ngrams(source) if isinstance(source, str | os.PathLike) else embedding_of(source)
            mode, settings = token_mode(source, embedding, self.tokens), {}
        self._embedder, self.settings_ = Embedder(embedding, mode, self.weighting, self.normalize), settings
        return self

    def transform(self, X: Iterable[object]) -> np.ndarray:
        """A document that is null, or has no known word, gets a row of zeros."""
        check_is_fitted(self)
        return self._rows(X)

    def fit_transform(self, X: Iterable[object], y: object = None) -> np.ndarray:
        documents = _listed(X)
        return self.fit(documents)._rows(documents)  # `transform` may give a DataFrame, which would lack X's index

    def _rows(self, X: Iterable[object]) -> np.ndarray:
        batches = list(self._embedder.batches(_documents(X)))
        parts = [each.vectors for each in batches] or [np.zeros((0, self._embedder.size), np.float32)]
        rows = parts[0] if len(parts) == 1 else np.concatenate(parts)
        note_unknown(sum(each.unknown for each in batches), len(rows))
        return rows

    @property
    def _n_features_out(self) -> int:
        return self._embedder.size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.transformer_tags.preserves_dtype = True, False, []
        return tags

    def _train(self, corpus: Corpus) -> tuple[Embedding, dict[str, Any]]:
        if not corpus.words:
            raise InputError("The texts have no words to train on. Give some to `fit`, or pass `vectors`.")
        given = {name: value for name in _SETTINGS if (value := getattr(self, name)) is not None}
        given.setdefault("min_count", 1 if corpus.words < FEW_WORDS else Settings.min_count.default)
        jobs, seed = self.n_jobs or 1, self.random_state
        given["workers"] = jobs if jobs > 0 else max(1, usable_cpus() + 1 + jobs)
        given["seed"] = seed if isinstance(seed, int) else int(check_random_state(seed).randint(2**31))
        phrases = find_collocations(corpus, given["min_count"]) if self.phrases else None
        corpus = phrases.join(corpus, cut=True) if phrases else corpus
        settings = suggest(corpus, self.model, **given)
        model = resolve_name(spec_named(self.model).model_class)(corpus, **settings)
        return replace(embedding_of(model), phrases=phrases), settings


def _listed(X: Iterable[object]) -> list[object]:
    """An iterator may reuse its list."""
    return [document.copy() if type(document) is list else document for document in _documents(X)]


def _documents(X: Any) -> Iterable[object]:
    """A table of one column, as a ColumnTransformer gives, is that column."""
    if isinstance(X, str | bytes | os.PathLike | Mapping) or not isinstance(X, Iterable):
        raise InputError(f"Expected a list of texts, or of lists of tokens, not one {type(X).__name__}.")
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        return np.asarray(X, object)[:, 0].tolist()
    if len(shape) > 1 and not (isinstance(X, np.ndarray) and X.dtype.kind in "iu"):  # those are rows of item numbers
        raise InputError("Expected one column of texts, such as table['text'], not a whole table.")
    return X.to_pylist() if hasattr(X, "to_pylist") else X
