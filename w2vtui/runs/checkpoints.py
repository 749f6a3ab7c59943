"""All that training needs to go on from a place, and the best state that early stopping has seen."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from w2vtui.errors import InputError
from w2vtui.runs import folder
from w2vtui.runs.arrays import Arrays, read_arrays, read_header, write_arrays
from w2vtui.runs.events import Point
from w2vtui.runs.snapshots import Snapshot, pack_vocabulary, unpack_vocabulary
from w2vtui.specs.settings import Settings, from_json, to_json
from w2vtui.vectors.embedding import Embedding


class Checkpoint(msgspec.Struct, frozen=True):
    call: int
    """Which call of `train`, from 1."""
    words_before: float
    """Words gone through in the calls before it."""
    seconds: float
    engine: str
    settings: Settings
    vocabulary: str
    """A hash of the words and their counts."""
    position: dict[str, Any]

    def save(self, run: Path, state: Mapping[str, np.ndarray], embedding: Embedding, at: Point) -> None:
        """With the embedding, the file can stand in for a snapshot. Views of `state` are not written twice."""
        parts = {**pack_vocabulary(embedding), "vectors": embedding.vectors, **embedding.tables}
        parts.pop("ngram_buckets", None)  # every bucket is here
        arrays, places = dict(state), {}
        for name, part in parts.items():
            if not (place := _place_in(arrays, part)):
                arrays[f"embedding.{name}"] = part = np.ascontiguousarray(part)
                place = f"embedding.{name}", part.shape, 0, part.strides
            places[name] = place
        view = {"time": time.time(), "words": at.words, "progress": at.progress, "tokens": embedding.tokens}
        meta = to_json(self)
        write_arrays(run / folder.CHECKPOINT, meta | {"embedding": view | {"places": places}}, arrays, sync=True)

    def check(self, engine: str, settings: Settings, vocabulary: str) -> None:
        changed = self.settings.differences(settings)
        if engine != self.engine:
            changed["engine"] = self.engine, engine
        if changed:
            changes = "; ".join(f"{name} was {was} and is now {now}" for name, (was, now) in changed.items())
            raise InputError(f"Cannot resume with other settings: {changes}. Put them back, or start a new run.")
        if vocabulary != self.vocabulary:
            raise changed_corpus()


def _place_in(arrays: Arrays, part: np.ndarray) -> tuple[str, tuple[int, ...], int, tuple[int, ...]] | None:
    """The name of the array that `part` is a view of, with the view's shape, offset and strides."""
    byte_bounds = getattr(np.lib, "array_utils", np).byte_bounds  # NumPy 2 moved it
    low, high = byte_bounds(part)
    for name, array in arrays.items():
        start, end = byte_bounds(array)
        if array.flags.c_contiguous and array.dtype == part.dtype and start <= low < high <= end:
            return name, part.shape, part.ctypes.data - start, part.strides
    return None


def checkpoint_snapshot(run: Path, beyond: float) -> Snapshot | None:
    """The vectors in the run's checkpoint, if it holds their words and was taken after more words than `beyond`."""
    try:
        if read_header(run / folder.CHECKPOINT).get("embedding", {}).get("words", beyond) <= beyond:
            return None
        meta, arrays = read_arrays(run / folder.CHECKPOINT)
        view = meta["embedding"]
        parts: Arrays = {
            name: np.ndarray(shape, arrays[whole].dtype, arrays[whole], offset, strides)
            for name, (whole, shape, offset, strides) in view["places"].items()
        }
        settings = from_json(meta["settings"], Settings)
        embedding = replace(
            unpack_vocabulary(parts), vectors=parts["vectors"], settings=settings, tokens=view["tokens"]
        )
    except (FileNotFoundError, KeyError, TypeError, ValueError):  # `resume` says what is wrong with it
        return None
    return Snapshot(embedding, view["time"], view["words"], view["progress"])


def changed_corpus() -> InputError:
    return InputError("Cannot resume: the corpus has changed since this run began. Put it back, or start a new run.")


def read_checkpoint(run: Path) -> tuple[Checkpoint, Arrays] | None:
    try:
        meta, arrays = read_arrays(run / folder.CHECKPOINT, own=True)
        return from_json(meta, Checkpoint), arrays
    except FileNotFoundError:
        return None
    except (InputError, msgspec.ValidationError):
        raise InputError(
            f"{run / folder.CHECKPOINT} is damaged or cut off. Copy it again, or remove it to train from the start."
        ) from None


class Best:
    """The state at the end of the epoch with the lowest held-out loss. It is kept on disk, to outlive the trainer."""

    def __init__(self, run: Path, *, resumed: bool) -> None:
        self._path, self.loss, self.epoch = run / folder.BEST, math.inf, 0
        self._unsaved: Arrays = {}
        if not resumed:
            self._path.unlink(missing_ok=True)
        elif self._path.exists():
            meta = read_header(self._path)
            self.loss, self.epoch = meta["loss"], meta["epoch"]

    def keep(self, loss: float, epoch: int, arrays: Mapping[str, np.ndarray]) -> None:
        self.loss, self.epoch, self._unsaved = loss, epoch, {}
        try:
            write_arrays(self._path, {"loss": loss, "epoch": epoch}, arrays, sync=True)
        except OSError:  # or training would go back to an epoch that is not the best
            self._unsaved = {name: array.copy() for name, array in arrays.items()}
            raise

    def arrays(self) -> Arrays:
        return self._unsaved or read_arrays(self._path, own=True)[1]
