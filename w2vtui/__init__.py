"""Fast gensim-compatible word vectors, with a terminal dashboard to see inside them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from w2vtui.models.fasttext import FastText
    from w2vtui.models.glove import GloVe
    from w2vtui.models.softmax import SoftmaxSkipGram
    from w2vtui.models.tracing import trace
    from w2vtui.models.word2vec import Word2Vec
    from w2vtui.runs.monitor import Monitor
    from w2vtui.runs.sources import load_vectors

__all__ = ["FastText", "GloVe", "Monitor", "SoftmaxSkipGram", "Word2Vec", "load_vectors", "trace"]

# gensim and Numba take a second to load, so each name is imported on first use.
_HOMES = {
    "FastText": "models.fasttext",
    "GloVe": "models.glove",
    "Monitor": "runs.monitor",
    "SoftmaxSkipGram": "models.softmax",
    "Word2Vec": "models.word2vec",
    "load_vectors": "runs.sources",
    "trace": "models.tracing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
