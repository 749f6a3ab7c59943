"""All that training needs to go on from a place, and the best state that early stopping has seen."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from w2vtui.errors import InputError
from w2vtui.runs import folder
from w2vtui.runs.arrays import Arrays, read_arrays, write_arrays
from w2vtui.settings import Settings

MAY_CHANGE = ("workers", "memory")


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

    def save(self, run: Path, arrays: Mapping[str, np.ndarray]) -> None:
        meta = msgspec.to_builtins(self, enc_hook=lambda number: number.item())
        write_arrays(run / folder.CHECKPOINT, meta, arrays, sync=True)

    def check(self, engine: str, settings: Settings, vocabulary: str) -> None:
        was, now = (msgspec.structs.asdict(each) for each in (self.settings, settings))
        was["engine"], now["engine"] = self.engine, engine
        if changed := [name for name in now if now[name] != was[name] and name not in MAY_CHANGE]:
            changes = "; ".join(f"{name} was {was[name]} and is now {now[name]}" for name in changed)
            raise InputError(f"Cannot resume with other settings: {changes}. Put them back, or start a new run.")
        if vocabulary != self.vocabulary:
            raise changed_corpus()


def changed_corpus() -> InputError:
    return InputError("Cannot resume: the corpus has changed since this run began. Put it back, or start a new run.")


def read_checkpoint(run: Path) -> tuple[Checkpoint, Arrays] | None:
    try:
        meta, arrays = read_arrays(run / folder.CHECKPOINT)
        return msgspec.convert(meta, Checkpoint, strict=False), arrays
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
        if not resumed:
            self._path.unlink(missing_ok=True)
        elif self._path.exists():
            meta = read_arrays(self._path)[0]
            self.loss, self.epoch = meta["loss"], meta["epoch"]

    def keep(self, loss: float, epoch: int, arrays: Mapping[str, np.ndarray]) -> None:
        write_arrays(self._path, {"loss": loss, "epoch": epoch}, arrays, sync=True)
        self.loss, self.epoch = loss, epoch

    def arrays(self) -> Arrays:
        return read_arrays(self._path)[1]
