"""Fast gensim-compatible word vectors, with a terminal dashboard to see inside them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from w2vtui.models.fasttext import FastText
    from w2vtui.models.glove import GloVe
    from w2vtui.models.softmax import SoftmaxSkipGram
    from w2vtui.models.tracing import trace
    from w2vtui.models.word2vec import Word2Vec
    from w2vtui.monitor.callback import Monitor
    from w2vtui.runs.sources import load_vectors

__all__ = ["FastText", "GloVe", "Monitor", "SoftmaxSkipGram", "Word2Vec", "load_vectors", "trace"]

# gensim and Numba take a second to load, so each name is imported on first use.
_HOMES = {
    "FastText": "models.fasttext",
    "GloVe": "models.glove",
    "Monitor": "monitor.callback",
    "SoftmaxSkipGram": "models.softmax",
    "Word2Vec": "models.word2vec",
    "load_vectors": "runs.sources",
    "trace": "models.tracing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with _no_collections():
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


@contextmanager
def _no_collections() -> Iterator[None]:
    """Imports make many objects and next to no garbage, so their objects go to the oldest generation unexamined."""
    if not gc.isenabled() or gc.get_freeze_count():  # the program manages the collector itself
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()
        gc.enable()


def __dir__() -> list[str]:
    return __all__
