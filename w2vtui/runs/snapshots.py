"""The vectors as they stand, and a few coarse frames of how they stood before.

Each file has a new name, and its forerunner is removed afterwards. Renaming over a file would make
some file systems flush it, and most snapshots need never reach the disk.
"""

import json
import time
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from w2vtui.errors import InputError
from w2vtui.runs import folder
from w2vtui.runs.arrays import Arrays, read_arrays, write_arrays
from w2vtui.runs.events import Point
from w2vtui.specs.settings import Settings, from_json, to_json
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables

FIXED = ("path_starts", "path_nodes", "path_codes", "ngram_buckets")
"""Tables that change only with the vocabulary."""
_TAGS = "documents_"
"""What comes before the names of the arrays that list Doc2Vec's tags."""
FRAMES = 8
FRAME_NUMBERS = 2**23
"""A frame holds as many of the most frequent words as fit in this."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    embedding: Embedding
    time: float
    words: float
    progress: float

    @property
    def age(self) -> float:
        return max(0.0, time.time() - self.time)


@dataclass(frozen=True, eq=False)
class Frame:
    """The vectors of the most frequent words at an earlier place in training, good to about three digits."""

    words: float
    progress: float
    _vocabulary: Sequence[str]
    _high_bits: np.ndarray

    def embedding(self) -> Embedding:
        vectors = np.left_shift(self._high_bits, 16, dtype=np.uint32).view(np.float32)
        return Embedding(self._vocabulary[: len(vectors)], vectors)


def pack_vocabulary(embedding: Embedding) -> Arrays:
    """The words as JSON, the keys too if some are not strings, and any counts and text."""
    lists = {"words": embedding.words} | ({} if embedding.keys is None else {"keys": embedding.keys})
    texts = {name: json.dumps(list(items), default=_key_as_json) for name, items in lists.items()}
    arrays: Arrays = {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}
    optional = "counts", "text", "gaps"
    return arrays | {name: array for name in optional if (array := getattr(embedding, name)) is not None}


def unpack_vocabulary(arrays: Arrays) -> Embedding:
    """What `pack_vocabulary` gave, with any tables that are beside it. It has no vectors yet."""
    words, tables = json.loads(arrays["words"].tobytes()), Tables.named(arrays)
    keys = list(map(_key_from_json, json.loads(arrays["keys"].tobytes()))) if "keys" in arrays else None
    tags = {name.removeprefix(_TAGS): array for name, array in arrays.items() if name.startswith(_TAGS)}
    bare = Embedding(words, np.empty(0), arrays.get("counts"), tables=tables, text=arrays.get("text"), keys=keys)
    return replace(bare, gaps=arrays.get("gaps"), documents=unpack_vocabulary(tags) if tags else None)


def _key_as_json(key: object) -> object:
    if isinstance(key, bytes):
        return {"bytes": key.hex()}
    return key.item() if isinstance(key, np.number | np.bool_) else str(key)


def _key_from_json(key: Any) -> Hashable:
    if isinstance(key, dict):
        return bytes.fromhex(key["bytes"])
    return tuple(map(_key_from_json, key)) if isinstance(key, list) else key


def _series(directory: Path, kind: str) -> dict[int, Path]:
    """The files of one kind by their number, in order."""
    numbered = ((path.stem.removeprefix(f"{kind}-"), path) for path in directory.glob(f"{kind}-*.arrays"))
    return dict(sorted((int(number), path) for number, path in numbered if number.isdecimal()))


class SnapshotWriter:
    def __init__(self, run: Path) -> None:
        self._directory = run / folder.SNAPSHOTS
        self._fixed_file: Path | None = None
        self._fixed_from: tuple[Any, Any] = (None, None)

    def publish(self, embedding: Embedding, at: Point) -> None:
        """Of FastText's whole n-gram table, only the rows in the table `ngram_buckets` are written."""
        if self._fixed_file is None or any(
            now is not before for now, before in zip((embedding.words, embedding.text), self._fixed_from, strict=True)
        ):
            fixed = {name: embedding.tables[name] for name in FIXED if name in embedding.tables}
            if embedding.documents:
                fixed |= {_TAGS + name: array for name, array in pack_vocabulary(embedding.documents).items()}
            self._fixed_file = self._append("vocabulary", {}, pack_vocabulary(embedding) | fixed)
            self._fixed_from = (embedding.words, embedding.text)
        tables = {name: table for name, table in embedding.tables.items() if name not in FIXED}
        same = [name for name, table in tables.items() if table is embedding.vectors]
        meta = {
            "time": time.time(),
            "words": at.words,
            "progress": at.progress,
            "vocabulary": self._fixed_file.name,
            "settings": to_json(embedding.settings),
            "tokens": embedding.tokens,
            "same_as_vectors": same,
        }
        arrays = {"vectors": embedding.vectors} | {name: tables[name] for name in tables if name not in same}
        if embedding.documents:
            arrays["documents"] = embedding.documents.vectors
        rows = None if (buckets := embedding.tables.ngram_buckets) is None else {"ngrams": buckets}
        current = (self._append("vectors", meta, arrays, rows), self._fixed_file)
        for old in (*_series(self._directory, "vectors").values(), *_series(self._directory, "vocabulary").values()):
            if old not in current:
                old.unlink()

    def add_frame(self, vectors: np.ndarray, at: Point) -> None:
        """Keep the high half of each float32. With too many frames, the one that adds least goes."""
        top = np.ascontiguousarray(vectors[: FRAME_NUMBERS // vectors.shape[1]], "<f4")
        meta = {"words": at.words, "progress": at.progress}
        self._directory.mkdir(exist_ok=True)
        write_arrays(self._directory / f"frame-{int(at.words)}.arrays", meta, {"high_bits": top.view("<u2")[:, 1::2]})
        frames = _series(self._directory, "frame")
        if len(frames) > FRAMES:
            places = np.sqrt(list(frames))  # vectors change fastest at the start
            list(frames.values())[1 + int(np.argmin(places[2:] - places[:-2]))].unlink()

    def drop_frames(self, beyond: float) -> None:
        for words, path in _series(self._directory, "frame").items():
            if words > beyond:
                path.unlink()

    def _append(self, kind: str, meta: dict[str, Any], arrays: Arrays, rows: Arrays | None = None) -> Path:
        self._directory.mkdir(exist_ok=True)
        path = self._directory / f"{kind}-{max(_series(self._directory, kind), default=0) + 1}.arrays"
        write_arrays(path, meta, arrays, rows=rows)
        return path


class SnapshotReader:
    """Gives the very same objects again until the trainer has published newer ones."""

    def __init__(self, run: Path) -> None:
        self._directory = run / folder.SNAPSHOTS
        self._file: Path | None = None
        self._snapshot: Snapshot | None = None
        self._fixed_name = ""
        self._fixed = Embedding([], np.empty(0))
        self._frames: dict[Path, Frame] = {}

    def latest(self) -> Snapshot | None:
        for _ in range(3):
            newest = next(reversed(_series(self._directory, "vectors").values()), self._file)
            if newest is None or newest == self._file:
                break
            with suppress(FileNotFoundError):  # a newer one took its place meanwhile
                self._snapshot, self._file = self._open(newest), newest
                break
        return self._snapshot

    def frames(self) -> list[Frame]:
        if self.latest() is None:
            return []
        frames = {}
        for path in _series(self._directory, "frame").values():
            with suppress(FileNotFoundError, InputError):
                if (frame := self._frames.get(path)) is None:
                    meta, arrays = read_arrays(path)
                    frame = Frame(meta["words"], meta["progress"], self._fixed.words, arrays["high_bits"])
                if len(frame._high_bits) <= len(self._fixed.words):
                    frames[path] = frame
        self._frames = frames
        return list(frames.values())

    def _open(self, path: Path) -> Snapshot:
        meta, arrays = read_arrays(path)
        if meta["vocabulary"] != self._fixed_name:
            fixed = unpack_vocabulary(read_arrays(self._directory / Path(meta["vocabulary"]).name)[1])
            self._fixed = replace(fixed, words=self._fixed.words) if fixed.words == self._fixed.words else fixed
            self._fixed_name, self._frames = meta["vocabulary"], {}
        vectors = arrays["vectors"]
        tables = Tables.named({**arrays, **dict.fromkeys(meta["same_as_vectors"], vectors), **self._fixed.tables})
        settings = meta["settings"] and from_json(meta["settings"], Settings)
        embedding = replace(self._fixed, vectors=vectors, settings=settings, tables=tables, tokens=meta["tokens"])
        if embedding.documents:
            embedding = replace(embedding, documents=replace(embedding.documents, vectors=arrays["documents"]))
        before = self._snapshot and self._snapshot.embedding
        if before and before.words is self._fixed.words and "index" in vars(before):
            vars(embedding)["index"] = before.index  # slow to build for a large vocabulary
        return Snapshot(embedding, meta["time"], meta["words"], meta["progress"])
