"""The .bin format of Facebook's fastText. gensim's reader never returns from a file cut off in its dictionary."""

import re
import struct
from dataclasses import replace
from typing import IO, NamedTuple

import numpy as np

from w2vtui.errors import InputError
from w2vtui.specs.window import FastTextSettings
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.formats.lines import MAX_DIMENSIONS, MAX_KEY
from w2vtui.vectors.formats.streams import peek, read_exactly
from w2vtui.vectors.ngrams import compose, flatten
from w2vtui.vectors.tables import Tables

MAGIC, VERSION = struct.pack("<i", 793712314), 12
MAX_NGRAM = 1000
MAX_NGRAM_BYTES = 1 << 26
"""The most that all the n-grams of one word may take."""
END_OF_LINE = "</s>"
"""fastText gives this word no n-grams."""
HIERARCHICAL, NEGATIVE_SAMPLING = 1, 2
CBOW, SKIP_GRAM, SUPERVISED = 1, 2, 3
_ARGUMENTS, _SIZES, _ENTRY, _SHAPE = map(struct.Struct, ("<12id", "<3iq", "<qb", "<2q"))


class Arguments(NamedTuple):
    size: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    bucket: int
    min_n: int
    max_n: int
    update_rate: int
    sample: float


def is_fasttext(start: bytes) -> bool:
    """The oldest files have no magic number, and begin with their arguments."""
    if start.startswith(MAGIC) or len(start) < _ARGUMENTS.size:
        return start.startswith(MAGIC)
    given = Arguments(*_ARGUMENTS.unpack_from(start))
    return 0 < given.size <= MAX_DIMENSIONS and 0 < given.window < 1 << 16 and {given.loss, given.model} <= {1, 2, 3}


def read_fasttext(stream: IO[bytes]) -> Embedding:
    def take(form: struct.Struct) -> tuple:
        return form.unpack(read_exactly(stream, form.size, "a header"))

    def matrix(rows: int) -> np.ndarray:
        if modern and read_exactly(stream, 1, "a header") != b"\0":
            raise InputError("this is a quantised fastText model (.ftz). Use the .bin that it was made from.")
        if (shape := take(_SHAPE)) != (rows, given.size):
            raise InputError(f"the file is damaged: a table is {shape}, and its header says {rows, given.size}.")
        return np.frombuffer(read_exactly(stream, 4 * rows * given.size, "a table"), "<f4").reshape(rows, given.size)

    modern = peek(stream, 4) == MAGIC
    version = take(struct.Struct("<2i"))[1] if modern else 0
    if version > VERSION:
        raise InputError(f"this fastText model has version {version}, and versions up to {VERSION} can be read.")
    given = Arguments(*take(_ARGUMENTS))
    if version <= 11 and given.model == SUPERVISED:  # these never used character n-grams, whatever their header says
        given = given._replace(max_n=0)
    entries, count, labels, _ = take(_SIZES)
    sane = 0 < given.size <= MAX_DIMENSIONS and min(given.bucket, given.min_n) >= 0 and given.max_n <= MAX_NGRAM
    if not (sane and 0 < count <= entries):
        raise InputError("the file is damaged: its header is not that of a fastText model.")
    pruned = take(struct.Struct("<q"))[0] if modern else 0
    keys, counts = _read_dictionary(stream, entries)
    read_exactly(stream, 8 * pruned, "the pruning index")
    inputs = matrix(count + given.bucket)
    outputs = matrix(labels if given.model == SUPERVISED else count)
    return _embedding(given, keys[:count], np.array(counts[:count]), inputs, outputs, modern)


def _read_dictionary(stream: IO[bytes], entries: int) -> tuple[list[bytes], list[int]]:
    words: list[bytes] = []
    counts: list[int] = []
    while len(words) < entries:
        word = bytearray()
        while (byte := stream.read(1)) != b"\0":
            if not byte or len(word) > MAX_KEY:
                raise InputError(f"the file looks cut off or damaged: it has {len(words):,} of {entries:,} words.")
            word += byte
        counts.append(_ENTRY.unpack(read_exactly(stream, _ENTRY.size, "a word's count"))[0])
        if counts[-1] < 0 or not (word or counts[-1]):
            raise InputError(f"the file is damaged at word {len(counts):,} of {entries:,}.")
        words.append(bytes(word))
    return words, counts


def _embedding(
    given: Arguments, keys: list[bytes], counts: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, modern: bool
) -> Embedding:
    words = [key.decode(errors="backslashreplace") for key in keys]  # as gensim spells those that are not UTF-8
    bucket = given.bucket if given.max_n >= max(1, given.min_n) else 0
    vectors = whole_words = inputs[: len(words)]
    tables = Tables()
    if bucket:
        tables = Tables(whole_words=whole_words, ngrams=inputs[len(words) :])
        vectors = _compose(given, keys, words, whole_words, tables.ngrams, modern)
    sampled = given.loss == NEGATIVE_SAMPLING and given.model != SUPERVISED
    if sampled:
        tables = replace(tables, centre=vectors, context=outputs)
    settings = FastTextSettings(
        vector_size=given.size,
        sg=int(given.model == SKIP_GRAM),
        hs=int(given.loss == HIERARCHICAL),
        negative=given.negative if sampled else 0,
        bucket=bucket,
        **{name: getattr(given, name) for name in ("window", "epochs", "min_count", "sample", "min_n", "max_n")},
    )
    return Embedding(words, vectors, counts, settings, tables)


@np.errstate(all="ignore")  # rows that are not finite get a notice later
def _compose(
    given: Arguments, keys: list[bytes], words: list[str], whole_words: np.ndarray, ngrams: np.ndarray, modern: bool
) -> np.ndarray:
    """Each word's vector, as fastText has it.

    gensim gives other n-grams to `</s>` and to a key that is not UTF-8. Their rows of `whole_words` are changed to make
    up for that, so that the tables give the same vectors when gensim's rule composes them again.
    """
    from gensim.models.fasttext import ft_ngram_hashes

    longest = max(map(len, words)) + 2
    if longest * min(longest, given.max_n) ** 2 // 2 > MAX_NGRAM_BYTES:
        raise InputError(f"the n-grams of its longest word would take over {MAX_NGRAM_BYTES >> 20} MiB.")
    units = [np.array(ft_ngram_hashes(word, given.min_n, given.max_n, given.bucket), np.uint32) for word in words]
    vectors = compose(whole_words, ngrams, *flatten(units))
    for row, (key, word) in enumerate(zip(keys, words, strict=True)):
        if word == END_OF_LINE and modern:
            vectors[row] = whole_words[row]
        elif word.encode() != key:
            own = _byte_ngrams(key, given)
            vectors[row] = (whole_words[row] + ngrams[own].sum(axis=0)) / (1 + len(own))
        else:
            continue
        whole_words[row] = vectors[row] * (1 + len(units[row])) - ngrams[units[row]].sum(axis=0)
    return vectors


def _byte_ngrams(key: bytes, given: Arguments) -> list[int]:
    """The buckets of a key in any encoding. A character is a byte and the UTF-8 continuation bytes after it."""
    from gensim.models.fasttext import ft_hash_bytes

    characters = re.findall(rb"[^\x80-\xbf][\x80-\xbf]*", b"<%b>" % key)
    return [
        ft_hash_bytes(b"".join(characters[start : start + n])) % given.bucket
        for n in range(max(1, given.min_n), min(given.max_n, len(characters)) + 1)
        for start in range(len(characters) - n + 1)
        if n > 1 or 0 < start < len(characters) - 1
    ]


def write_fasttext(embedding: Embedding, stream: IO[bytes]) -> None:
    """Vectors without n-grams make a model with no buckets. Without a context table, the output table is zero."""
    tables, settings = embedding.tables, embedding.settings.given if embedding.settings else {}
    count, size = embedding.vectors.shape
    inputs, (min_n, max_n, bucket) = [embedding.vectors], (0, 0, 0)
    if tables.has_ngrams and embedding.ngram_layout:
        inputs, (min_n, max_n, bucket) = [tables.whole_words, tables.ngrams], embedding.ngram_layout
        if (row := embedding.index.get(END_OF_LINE)) is not None:
            inputs[:1] = inputs[0][:row], embedding.vectors[row : row + 1], inputs[0][row + 1 :]
    outputs = tables.get("context", tables.get("nodes"))
    loss = HIERARCHICAL if tables.has_tree and not tables.has_context else NEGATIVE_SAMPLING
    usual = {"window": 5, "epochs": 5, "min_count": 1, "negative": 5}
    schedule = [settings.get(name) or value for name, value in usual.items()]
    model = SKIP_GRAM if settings.get("sg", 1) else CBOW
    counts = np.arange(count, 0, -1) if embedding.counts is None else np.maximum(embedding.counts, 1).astype(np.int64)
    stream.write(MAGIC + struct.pack("<i", VERSION))
    stream.write(_ARGUMENTS.pack(size, *schedule, 1, loss, model, bucket, min_n, max_n, 100, settings.get("sample", 0)))
    stream.write(_SIZES.pack(count, count, 0, counts.sum()) + struct.pack("<q", -1))
    stream.writelines(
        word.encode() + b"\0" + _ENTRY.pack(seen, 0) for word, seen in zip(embedding.words, counts, strict=True)
    )
    for parts in (inputs, [np.zeros_like(embedding.vectors) if outputs is None else outputs]):
        stream.write(b"\0" + _SHAPE.pack(sum(map(len, parts)), size))
        for part in parts:
            stream.write(np.ascontiguousarray(part, "<f4").reshape(-1).view(np.uint8).data)
