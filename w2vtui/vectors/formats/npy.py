"""NumPy's formats: an .npy with its words in a text file beside it, or an .npz that holds both."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np

from w2vtui.errors import InputError
from w2vtui.files.decoding import NotTextError, decode
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.formats.keys import decode_keys, examples, notice, without_repeats
from w2vtui.vectors.formats.names import words_file

MARKS = (b"\x93NUMPY", b"PK\x03\x04")
MOST_PADDING = 16
"""An array of strings makes each as wide as the longest. It may take this many times the room that the words need."""


def read_numpy(stream: IO[bytes], path: Path) -> Embedding:
    try:
        loaded = np.load(stream)
        if isinstance(loaded, np.ndarray):
            vectors, words = loaded, _read_vocabulary(words_file(path, "numpy") or path)
        else:
            vectors, words = np.asarray(loaded["vectors"]), _stored_words(loaded, str(path))
    except InputError:
        raise
    except KeyError:
        raise InputError("an .npz file needs the arrays 'vectors' and 'words'.") from None
    except Exception as error:  # NumPy reads a header as Python source, so a damaged one can raise nearly anything
        if "allow_pickle" in str(error):
            raise InputError(
                "it holds Python objects, and loading those could run code. "
                "Save numbers as floats, and words as np.array(words, dtype=str)."
            ) from None
        raise InputError(f"the file looks cut off or damaged ({visible(error)[:200]}).") from None
    if vectors.ndim != 2 or vectors.dtype.kind not in "fiu" or len(vectors) != len(words) or not vectors.size:
        raise InputError(f"there are {len(words):,} words for an array of {vectors.dtype}, shaped {vectors.shape}.")
    return without_repeats(words, vectors.astype(np.float32, copy=False), str(path))


def write_npz(words: Sequence[str], vectors: np.ndarray, stream: IO[bytes], name: str) -> None:
    """The words are an array of strings, unless a long one would widen them all. Then they are stored end to end."""
    longest = max(words, key=len)
    if len(longest) * len(words) <= max(1 << 16, MOST_PADDING * sum(map(len, words))):
        np.savez(stream, vectors=vectors, words=np.array(words))
        return
    keys = [word.encode(errors="surrogatepass") for word in words]
    offsets = np.cumsum([0, *map(len, keys)])
    np.savez(stream, vectors=vectors, word_bytes=np.frombuffer(b"".join(keys), np.uint8), word_offsets=offsets)
    notice(
        name,
        f"one key has {len(longest):,} characters ({examples([longest])}), so in place of 'words' "
        "word i is the UTF-8 in word_bytes[word_offsets[i]:word_offsets[i + 1]].",
    )


def _stored_words(arrays: Mapping[str, np.ndarray], name: str) -> list[str]:
    if "word_bytes" in arrays:
        data, offsets = arrays["word_bytes"].tobytes(), arrays["word_offsets"]
        if offsets[0] != 0 or offsets[-1] != len(data) or (offsets[1:] < offsets[:-1]).any():
            raise ValueError("word_offsets does not fit word_bytes")
        return [data[start:end].decode(errors="surrogatepass") for start, end in pairwise(offsets.tolist())]
    words = arrays["words"]
    if words.ndim == 2 and words.shape[1] == 1:  # a data frame's column
        words = words[:, 0]
    if words.ndim != 1 or words.dtype.kind not in "SUiuf" or not words.itemsize:
        raise InputError(f"'words' must be a list of strings, and is an array of {words.dtype}, shaped {words.shape}.")
    return decode_keys(words.tolist(), name) if words.dtype.kind == "S" else [str(word) for word in words.tolist()]


def _read_vocabulary(path: Path) -> list[str]:
    """A word a line. A carriage return is part of a word, unless the file ends all its lines with one."""
    if not path.is_file():
        raise InputError(f"this array needs its words, one a line, in {visible(path)}.")
    try:
        text = "".join(decode([path.read_bytes()]))
    except NotTextError as error:
        raise InputError(f"{visible(path)}, {error} Save its words as UTF-8.") from None
    if text.count("\n") == text.count("\r\n"):
        text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    return text.rstrip("\n").split("\n")
