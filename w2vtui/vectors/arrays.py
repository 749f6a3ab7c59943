"""NumPy's formats: an .npy with its words in a text file beside it, or an .npz that holds both."""

from pathlib import Path
from typing import IO

import numpy as np

from w2vtui.errors import InputError
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.formats import words_file
from w2vtui.vectors.rows import without_repeats

MARKS = (b"\x93NUMPY", b"PK\x03\x04")


def read_arrays(stream: IO[bytes], path: Path) -> Embedding:
    try:
        loaded = np.load(stream)
        if isinstance(loaded, np.ndarray):
            vectors, words = loaded, _read_vocabulary(words_file(path, "numpy") or path)
        else:
            vectors, words = loaded["vectors"], [str(word) for word in loaded["words"].tolist()]
    except InputError:
        raise
    except KeyError:
        raise InputError("an .npz file needs the arrays 'vectors' and 'words'.") from None
    except (ValueError, TypeError, RuntimeError, MemoryError) as error:
        raise InputError(f"the file looks cut off or damaged ({visible(error)}).") from None
    if vectors.ndim != 2 or vectors.dtype.kind not in "fiu" or len(vectors) != len(words) or not vectors.size:
        raise InputError(f"there are {len(words):,} words for an array of {vectors.dtype}, shaped {vectors.shape}.")
    return without_repeats(words, vectors.astype(np.float32, copy=False), str(path))


def _read_vocabulary(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"this array needs its words, one a line, in {visible(path)}.")
    try:
        return path.read_text("utf-8-sig").rstrip("\n").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"its words, in {visible(path)}, are not UTF-8.") from None
