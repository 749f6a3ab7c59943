"""The formats that vectors are exported in. This module is light enough for `--help`."""

import glob
from pathlib import Path
from typing import Literal

from w2vtui.errors import InputError
from w2vtui.text import visible

Format = Literal["kv", "model", "word2vec-text", "word2vec-binary", "glove", "fasttext", "numpy", "npz", "projector"]
WhichVectors = Literal["default", "centre", "context", "sum"]

FORMATS: dict[Format, str] = {
    "kv": "gensim KeyedVectors",
    "model": "the full gensim model",
    "word2vec-text": "word2vec text",
    "word2vec-binary": "word2vec binary",
    "glove": "GloVe text",
    "fasttext": "fastText .bin",
    "numpy": "a NumPy array and a vocabulary",
    "npz": "NumPy, in one file",
    "projector": "Embedding Projector TSV",
}
ENDINGS: dict[str, Format] = {
    ".kv": "kv",
    ".model": "model",
    ".txt": "word2vec-text",
    ".vec": "word2vec-text",
    ".bin": "word2vec-binary",
    ".npy": "numpy",
    ".npz": "npz",
    ".tsv": "projector",
}


def format_of(path: Path) -> Format:
    """The format that a file's name asks for."""
    from w2vtui.files.archives import uncompressed

    if (ending := uncompressed(path).suffix.lower()) not in ENDINGS:
        raise InputError(
            f"The name {visible(path)} does not say which format to write. End it with one of {' '.join(ENDINGS)}, "
            "or give --format."
        )
    return ENDINGS[ending]


def side_files(path: Path) -> list[Path]:
    """The arrays that gensim has saved beside a file."""
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.*.np[yz]"))


def words_file(path: Path, format: Format) -> Path | None:
    """Where the words go, in the formats that keep them in a second file."""
    from w2vtui.files.archives import uncompressed

    ending = {"numpy": ".vocab.txt", "projector": ".metadata.tsv"}.get(format)
    if ending is None:
        return None
    plain = uncompressed(path)
    stem = plain.stem if plain.suffix in (".npy", ".tsv") else plain.name
    return plain.with_name(stem + ending)
