"""Real updates that the kernels recorded for traced words: a bounded number, spread evenly over training."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from w2vtui.runs import folder
from w2vtui.runs.arrays import read_arrays, write_arrays
from w2vtui_kernels.records import RECORD

LIMIT = 1000
"""The most that are kept for each traced word."""

UPDATE = np.dtype([*RECORD.descr, ("traced", np.int32), ("number", np.int64), ("words", np.float64)])
"""A record, the traced word it is filed under, its number among that word's records, and the words trained so far."""


def read_updates(run: Path) -> np.ndarray:
    try:
        return read_arrays(run / folder.UPDATES)[1]["updates"]
    except FileNotFoundError:
        return np.empty(0, UPDATE)


class UpdateLog:
    """Keeps every n-th record of each word, and doubles n when it has too many: rare words are not crowded out."""

    def __init__(self, run: Path, traced: Sequence[int], up_to: float) -> None:
        """Takes over the run's records as far as `up_to` words."""
        self._path, self._changed = run / folder.UPDATES, True
        earlier = read_updates(run)
        earlier = earlier[earlier["words"] <= up_to] if up_to else earlier[:0]
        self._kept = {word: earlier[earlier["traced"] == word] for word in sorted(traced, reverse=True)}
        self._seen = {word: int(kept["number"].max(initial=-1)) + 1 for word, kept in self._kept.items()}

    def take(self, queue: deque[np.ndarray], words: float) -> None:
        """Empty the queue, filing each record under the rarest traced word that it touches."""
        if not queue:
            return
        records = np.concatenate([queue.popleft() for _ in range(len(queue))])
        filled = np.arange(records["outputs"].shape[1]) < records["terms"][:, None]
        unfiled = np.ones(len(records), bool)
        for word, kept in self._kept.items():
            touches = (records["centre"] == word) | (records["context"] == word)
            touches = unfiled & (touches | (filled & (records["outputs"] == word)).any(axis=1))
            unfiled &= ~touches
            new = np.zeros(np.count_nonzero(touches), UPDATE)
            new[list(RECORD.names or ())] = records[touches]
            new["traced"], new["number"], new["words"] = word, self._seen[word] + np.arange(len(new)), words
            self._seen[word] += len(new)
            stride = 1 << (max(self._seen[word] - 1, 0) // LIMIT).bit_length()
            both = np.concatenate([kept, new])
            self._kept[word] = both[both["number"] % stride == 0]
        self._changed = True

    def save(self) -> None:
        if self._changed and self._kept:
            updates = np.concatenate(list(self._kept.values()))
            write_arrays(self._path, {}, {"updates": updates[np.argsort(updates["words"], kind="stable")]})
            self._changed = False
