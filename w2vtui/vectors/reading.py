"""Any file of vectors. Its content decides the format, never its name."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from w2vtui.errors import InputError
from w2vtui.files.downloads import PREFIX, gensim_file
from w2vtui.files.paths import expand_user
from w2vtui.files.sets import read_set
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.formats import npy
from w2vtui.vectors.formats.fasttext import is_fasttext, read_fasttext
from w2vtui.vectors.formats.keys import examples, notice
from w2vtui.vectors.formats.pickles import read_pickle
from w2vtui.vectors.formats.streams import opened, peek
from w2vtui.vectors.formats.word2vec import read_rows
from w2vtui.vectors.to_gensim import keyed_vectors

if TYPE_CHECKING:
    from gensim.models import KeyedVectors
    from gensim.utils import SaveLoad

Place = str | os.PathLike[str]
Content: TypeAlias = "Embedding | SaveLoad"
_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n[\w.]+\n[(pq]")


def read_embedding(source: Place) -> Embedding:
    """The vectors of a file or of `gensim:NAME`, with whatever else the file says of their model."""
    return as_embedding(read_content(source))


def read_keyed_vectors(source: Place) -> "KeyedVectors":
    """The same as a stock KeyedVectors, or FastTextKeyedVectors where the file has n-grams."""
    content = read_content(source)
    return keyed_vectors(content) if isinstance(content, Embedding) else _vectors_of(content)


def read_content(source: Place) -> Content:
    """The model or KeyedVectors in one of gensim's own files; for any other file, an Embedding."""
    path = gensim_file(str(source)) if str(source).startswith(PREFIX) else expand_user(source)
    return read_set(path, partial(_read_file, path))


def _read_file(path: Path) -> Content:
    with opened(path) as stream:
        start = peek(stream, 64)
        content: Content
        if _PICKLE.match(start):
            content = read_pickle(stream, path)
        elif is_fasttext(start):
            content = read_fasttext(stream)
        elif start.startswith(npy.MARKS):
            content = npy.read_numpy(stream, path)
        else:
            content = read_rows(stream, str(path))
        if not isinstance(content, Embedding):
            _drop_unused_rows(_vectors_of(content))
        held = content if isinstance(content, Embedding) else _vectors_of(content)
    if len(dead := np.flatnonzero(~has_direction(held.vectors))):
        words = held.words if isinstance(held, Embedding) else held.index_to_key
        shown = examples(words[row] for row in dead.tolist())
        notice(str(path), f"{len(dead):,} vector(s) are zero or not finite ({shown}), and are never neighbours.")
    return content


def as_embedding(content: Content) -> Embedding:
    """What `read_content` gave, as an Embedding."""
    if isinstance(content, Embedding):
        return content
    from w2vtui.vectors.adapters import Adapter, adapter

    wv = _vectors_of(content)
    vectors, bare = wv.vectors.astype(np.float32, copy=False), Adapter(wv)
    # Old and trimmed models lack some tables, or some rows of the n-gram table.
    if bare.subwords and np.shape(bare.subwords.vectors_ngrams) != (bare.subwords.bucket, vectors.shape[1]):
        return Embedding(bare.words, vectors, bare.counts, keys=bare.keys)
    with suppress(AttributeError, KeyError, TypeError):
        return replace(adapter(content).embedding(), vectors=vectors)
    return replace(bare.embedding(), vectors=vectors)


def has_direction(vectors: np.ndarray) -> np.ndarray:
    """Which rows are finite and not zero."""
    low, high = vectors.min(axis=1), vectors.max(axis=1)
    return np.isfinite(low) & np.isfinite(high) & ((low != 0) | (high != 0))


def _drop_unused_rows(wv: "KeyedVectors") -> None:
    """`KeyedVectors(size, count=N)` keeps rows for keys to come, and lists None for each."""
    if None not in wv.index_to_key:
        return
    used = [row for row, key in enumerate(wv.index_to_key) if key is not None or wv.key_to_index.get(None) == row]
    wv.allocate_vecattrs()
    wv.index_to_key, wv.vectors, wv.norms = [wv.index_to_key[row] for row in used], wv.vectors[used], None
    wv.key_to_index, wv.next_index = {key: row for row, key in enumerate(wv.index_to_key)}, len(used)
    wv.expandos = {name: values[used] for name, values in wv.expandos.items()}


def _vectors_of(model: object) -> "KeyedVectors":
    if hasattr(model, "score_candidate"):
        kind = type(model).__name__
        raise InputError(f"this is a gensim {kind} model, which joins words into phrases and holds no vectors.")
    wv: Any = getattr(model, "wv", getattr(model, "kv", model))
    vectors, words = getattr(wv, "vectors", None), getattr(wv, "index_to_key", None)
    if not (isinstance(vectors, np.ndarray) and vectors.ndim == 2 and vectors.size and vectors.dtype.kind == "f"):
        raise InputError(f"this {type(model).__name__} holds no word vectors.")
    if not isinstance(words, list) or len(words) != len(vectors):
        raise InputError("the file is damaged, or a side file is from another model: words and vectors do not match.")
    return wv
