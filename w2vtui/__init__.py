"""Fast gensim-compatible word vectors, with a terminal dashboard to see inside them."""

from typing import TYPE_CHECKING, Any

from w2vtui_kernels.collector import import_quickly

if TYPE_CHECKING:
    from w2vtui.corpus.encoded import Corpus as Corpus
    from w2vtui.corpus.reading import read_corpus as read_corpus
    from w2vtui.documents.vectorizer import Vectorizer as Vectorizer
    from w2vtui.errors import InputError as InputError
    from w2vtui.errors import Notice as Notice
    from w2vtui.models.doc2vec import Doc2Vec as Doc2Vec
    from w2vtui.models.fasttext import FastText as FastText
    from w2vtui.models.fasttext import load_facebook_model as load_facebook_model
    from w2vtui.models.glove import GloVe as GloVe
    from w2vtui.models.neighbours import all_neighbours as all_neighbours
    from w2vtui.models.phrases import Phrases as Phrases
    from w2vtui.models.prediction import predict as predict
    from w2vtui.models.softmax import SoftmaxSkipGram as SoftmaxSkipGram
    from w2vtui.models.suggestion import suggest as suggest
    from w2vtui.models.tracing import trace as trace
    from w2vtui.models.tracing import tracer as tracer
    from w2vtui.models.warm import warm_start as warm_start
    from w2vtui.models.word2vec import Word2Vec as Word2Vec
    from w2vtui.monitor.callback import Monitor as Monitor
    from w2vtui.plugin.patching import patch as patch
    from w2vtui.plugin.patching import unpatch as unpatch
    from w2vtui.runs.reader import Run as Run
    from w2vtui.runs.sources import load_vectors as load_vectors

__version__ = "0.2.0"

# gensim and Numba take a second to load, so each name is imported on first use.
_HOMES = {
    "Corpus": "corpus.encoded",
    "Doc2Vec": "models.doc2vec",
    "FastText": "models.fasttext",
    "GloVe": "models.glove",
    "InputError": "errors",
    "Monitor": "monitor.callback",
    "Notice": "errors",
    "Phrases": "models.phrases",
    "Run": "runs.reader",
    "SoftmaxSkipGram": "models.softmax",
    "Vectorizer": "documents.vectorizer",
    "Word2Vec": "models.word2vec",
    "all_neighbours": "models.neighbours",
    "load_facebook_model": "models.fasttext",
    "load_vectors": "runs.sources",
    "patch": "plugin.patching",
    "predict": "models.prediction",
    "read_corpus": "corpus.reading",
    "suggest": "models.suggestion",
    "trace": "models.tracing",
    "tracer": "models.tracing",
    "unpatch": "plugin.patching",
    "warm_start": "models.warm",
}
__all__ = [name for name in (*_HOMES, "__version__") if name != "Vectorizer"]  # it needs scikit-learn


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_quickly(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
