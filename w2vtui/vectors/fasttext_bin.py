"""The .bin format of Facebook's fastText. gensim's reader never returns from a file cut off in its dictionary."""

import struct
from typing import IO, NamedTuple

import numpy as np

from w2vtui.errors import InputError
from w2vtui.settings import Settings
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.from_model import compose, flatten
from w2vtui.vectors.rows import MAX_DIMENSIONS, MAX_KEY
from w2vtui.vectors.streams import peek, read_exactly

MAGIC, VERSION = struct.pack("<i", 793712314), 12
MAX_NGRAM = 1000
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
    stream.seek(8 * modern)
    given = Arguments(*take(_ARGUMENTS))
    entries, count, labels, _ = take(_SIZES)
    sane = 0 < given.size <= MAX_DIMENSIONS and min(given.bucket, given.min_n) >= 0 and given.max_n <= MAX_NGRAM
    if not (sane and 0 < count <= entries):
        raise InputError("the file is damaged: its header is not that of a fastText model.")
    pruned = take(struct.Struct("<q"))[0] if modern else 0
    words, counts = _read_dictionary(stream, entries)
    read_exactly(stream, 8 * pruned, "the pruning index")
    inputs = matrix(count + given.bucket)
    outputs = matrix(labels if given.model == SUPERVISED else count)
    return _embedding(given, words[:count], np.array(counts[:count]), inputs, outputs)


def _read_dictionary(stream: IO[bytes], entries: int) -> tuple[list[str], list[int]]:
    words: list[str] = []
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
        words.append(word.decode(errors="backslashreplace"))  # as gensim spells such words
    return words, counts


def _embedding(
    given: Arguments, words: list[str], counts: np.ndarray, inputs: np.ndarray, outputs: np.ndarray
) -> Embedding:
    from gensim.models.fasttext import ft_ngram_hashes

    bucket = given.bucket if given.max_n >= max(1, given.min_n) else 0
    vectors = whole_words = inputs[: len(words)]
    tables = {}
    if bucket:
        tables = {"whole_words": whole_words, "ngrams": inputs[len(words) :]}
        units = [np.array(ft_ngram_hashes(word, given.min_n, given.max_n, bucket), np.uint32) for word in words]
        vectors = compose(whole_words, tables["ngrams"], *flatten(units, np.uint32))
    sampled = given.loss == NEGATIVE_SAMPLING and given.model != SUPERVISED
    if sampled:
        tables |= {"centre": vectors, "context": outputs}
    settings = Settings(
        model="fasttext",
        vector_size=given.size,
        sg=int(given.model == SKIP_GRAM),
        hs=int(given.loss == HIERARCHICAL),
        negative=given.negative if sampled else 0,
        bucket=bucket,
        **{name: getattr(given, name) for name in ("window", "epochs", "min_count", "sample", "min_n", "max_n")},
    )
    return Embedding(words, vectors, counts, settings, tables)


def write_fasttext(embedding: Embedding, stream: IO[bytes]) -> None:
    """Vectors without n-grams make a model with no buckets. Without a context table, the output table is zero."""
    tables, settings = embedding.tables, embedding.settings or Settings(model="sgns")
    count, size = embedding.vectors.shape
    inputs = [tables["whole_words"], tables["ngrams"]] if "ngrams" in tables else [embedding.vectors]
    bucket = len(tables.get("ngrams", ()))
    min_n, max_n = (settings.min_n or 0, settings.max_n or 0) if bucket else (0, 0)
    outputs = tables.get("context", tables.get("nodes"))
    loss = HIERARCHICAL if "nodes" in tables and "context" not in tables else NEGATIVE_SAMPLING
    schedule = (settings.window or 5, settings.epochs or 5, settings.min_count or 1, settings.negative or 5)
    model = CBOW if settings.sg == 0 else SKIP_GRAM
    counts = np.arange(count, 0, -1) if embedding.counts is None else np.maximum(embedding.counts, 1).astype(np.int64)
    stream.write(MAGIC + struct.pack("<i", VERSION))
    stream.write(_ARGUMENTS.pack(size, *schedule, 1, loss, model, bucket, min_n, max_n, 100, settings.sample or 0))
    stream.write(_SIZES.pack(count, count, 0, counts.sum()) + struct.pack("<q", -1))
    stream.writelines(
        word.encode() + b"\0" + _ENTRY.pack(seen, 0) for word, seen in zip(embedding.words, counts, strict=True)
    )
    for parts in (inputs, [np.zeros_like(embedding.vectors) if outputs is None else outputs]):
        stream.write(b"\0" + _SHAPE.pack(sum(map(len, parts)), size))
        for part in parts:
            stream.write(np.ascontiguousarray(part, "<f4").reshape(-1).view(np.uint8).data)
