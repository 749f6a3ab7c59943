"""Writing vectors for other programs. Every format keeps each float32 exactly."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from w2vtui.errors import InputError
from w2vtui.files.archives import COMPRESSED, compressing
from w2vtui.files.sets import atomic_set
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.formats.fasttext import write_fasttext
from w2vtui.vectors.formats.keys import examples, notice
from w2vtui.vectors.formats.names import FORMATS, Format, WhichVectors, words_file
from w2vtui.vectors.formats.npy import write_npz
from w2vtui.vectors.tables import Tables

T = TypeVar("T")
NUMBERS_AT_ONCE = 1 << 14
# What would end a word early, or lose it, in each format. No format can hold a lone surrogate.
_SPACES = r"[ \t\n\r\v\f\ud800-\udfff]|\A\Z"
_BREAKS = r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029\ud800-\udfff]|\A\Z"
_UNWRITABLE: dict[Format, str] = {
    "word2vec-text": _SPACES,
    "word2vec-binary": _SPACES,
    "glove": _SPACES + r"|\A\ufeff",
    "fasttext": r"[\0\ud800-\udfff]",
    "numpy": _BREAKS + r"|\A\ufeff",
    "npz": r"\0\Z",
    "projector": _BREAKS + r"|[\x00-\x1f\x7f-\x9f]|\A[\s\ufeff]+\Z",
}


def _top_rows(embedding: Embedding, top: int | None) -> np.ndarray | slice:
    """The most frequent words, in the order that they have. Without counts, the first."""
    if top is not None and top < 1:
        raise InputError("--top must be at least 1.")
    if top is None or embedding.counts is None:
        return slice(top)
    return np.sort(np.argsort(-embedding.counts.astype(np.float64), kind="stable")[:top])


def select(embedding: Embedding, top: int | None = None, vectors: WhichVectors = "default") -> Embedding:
    """The part to export: some of the words, with their centre, context or summed vectors."""
    tables, chosen = embedding.tables, embedding.vectors
    if vectors != "default":
        needed = ("centre", "context") if vectors == "sum" else (vectors,)
        if missing := [name for name in needed if name not in tables]:
            why = "hierarchical softmax learns none" if tables.has_tree else "only a run or a full model keeps them"
            raise InputError(f"This source has no {missing[-1]} vectors: {why}.")
        chosen = tables.centre + tables.context if vectors == "sum" else tables[vectors]
    rows = _top_rows(embedding, top)
    chosen, kept = np.asarray(chosen[rows], np.float32), Tables()
    if tables.has_context:
        kept = replace(kept, context=tables.context[rows])
    if len(chosen) == len(tables.nodes):
        kept = replace(kept, nodes=tables.nodes)
    if tables.has_all_ngrams and vectors in ("default", "centre"):
        kept = replace(kept, whole_words=tables.whole_words[rows], ngrams=tables.ngrams)
    words, keys = _pick(embedding.words, rows), embedding.keys and _pick(embedding.keys, rows)
    counts = None if embedding.counts is None else embedding.counts[rows]
    return replace(embedding, words=words, keys=keys, vectors=chosen, counts=counts, tables=kept, text=None)


def _pick(words: Sequence[T], rows: np.ndarray | slice) -> list[T]:
    return list(words[rows]) if isinstance(rows, slice) else [words[row] for row in rows.tolist()]


def write_vectors(embedding: Embedding, path: Path, format: Format) -> None:
    """Any format but gensim's own two. A name that ends in .gz, .bz2, .xz or .zst is compressed."""
    if format == "npz" and path.suffix.lower() in COMPRESSED:
        raise InputError(f"NumPy cannot read an .npz file inside a {path.suffix} file. Leave that ending off.")
    words, changed = _writable(embedding.words, format)
    if changed and format == "fasttext" and embedding.tables.has_ngrams:  # another spelling has other n-grams
        raise InputError(f"The key '{visible(embedding.words[changed[0]])}' cannot be stored in a fastText model.")
    vectors = np.ascontiguousarray(embedding.vectors, "<f4")
    with atomic_set(path) as staged, compressing(staged, path.suffix) as stream:
        if second := words_file(staged, format):
            second.write_bytes("".join(f"{word}\n" for word in words).encode())
        if format in ("word2vec-text", "word2vec-binary"):
            stream.write(b"%d %d\n" % vectors.shape)
        if format == "fasttext":
            write_fasttext(replace(embedding, words=words), stream)
        elif format == "numpy":
            np.save(stream, vectors)
        elif format == "npz":
            write_npz(words, vectors, stream, str(path))
        else:
            for start in range(0, len(words), step := 1 + NUMBERS_AT_ONCE // vectors.shape[1]):
                stream.write(_rows(words[start : start + step], vectors[start : start + step], format))
    if changed:
        shown = f"{examples(embedding.words[row] for row in changed)} as {examples(words[row] for row in changed)}"
        notice(str(path), f"{FORMATS[format]} cannot hold {len(changed):,} key(s) as they are. Wrote {shown}.")


def _writable(words: Sequence[str], format: Format) -> tuple[list[str], list[int]]:
    """The words with stand-ins for what the format cannot hold, and the rows that this changed."""

    def stand_in(match: re.Match[str]) -> str:
        spelled_out = format == "projector" and not match[0].isprintable()  # its labels are for people to read
        return visible(match[0]) if spelled_out else "_"

    unwritable = re.compile(_UNWRITABLE[format])
    changed = [row for row, word in enumerate(words) if unwritable.search(word)]
    written, taken = list(words), set(words if changed else ())
    for row in changed:
        written[row] = unwritable.sub(stand_in, words[row])
        if written[row] in taken:
            raise InputError(
                f"The key '{visible(words[row])}' cannot be stored in {FORMATS[format]}, and its stand-in "
                f"'{visible(written[row])}' is a key already. Export to a .kv file, which holds any key."
            )
        taken.add(written[row])
    return written, changed


def _rows(words: Sequence[str], vectors: np.ndarray, format: Format) -> bytes:
    if format == "projector":
        return b"\n".join([*_as_text(vectors, b"\t"), b""])
    rows = [row.tobytes() for row in vectors] if format == "word2vec-binary" else _as_text(vectors, b" ")
    return b"".join([b"%b %b\n" % (word.encode(), row) for word, row in zip(words, rows, strict=True)])


def _as_text(vectors: np.ndarray, separator: bytes) -> list[bytes]:
    """A JSON encoder prints floats many times faster than `repr` or `savetxt` do, but has no NaN."""
    if not np.isfinite(vectors).all():
        return [separator.join(str(number).encode() for number in row) for row in vectors]
    text = msgspec.json.encode(_shortened(vectors).tolist())
    return text[2:-2].replace(b",", separator).split(b"]%b[" % separator)


def _shortened(vectors: np.ndarray) -> np.ndarray:
    """Doubles of as few decimal digits as round to the same float32s: 0.9, not 0.8999999761581421."""
    exact = vectors.astype(np.float64)
    with np.errstate(all="ignore"):
        places = np.nan_to_num(6 - np.floor(np.log10(np.abs(vectors))), posinf=0).astype(np.intp)
        scale, short = _TENS[places.clip(0, len(_TENS) - 1)], exact.copy()
        for extra in (100, 10, 1):  # nine digits always suffice; eight or seven often do
            rounded = np.rint(exact * (scale * extra)) / (scale * extra)
            np.copyto(short, rounded, where=rounded.astype(np.float32) == vectors)
    return short


_TENS = 10.0 ** np.arange(21)
