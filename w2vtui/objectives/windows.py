"""The windows of a text, as training would draw them."""

import numpy as np


class Windows:
    """Over word ids with -1 after each sentence."""

    def __init__(self, ids: np.ndarray) -> None:
        self.ids, is_word = ids, np.pad(ids >= 0, 1)
        self.edges = np.flatnonzero(~is_word) - 1
        self.middles = np.flatnonzero(is_word[1:-1] & (is_word[:-2] | is_word[2:]))
        """The places of the words that have a neighbour."""

    @property
    def longest(self) -> int:
        return int(np.diff(self.edges).max()) - 1

    def around(self, middles: np.ndarray | int, reach: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """Where each window starts and stops. None crosses the end of its sentence."""
        sentence = np.searchsorted(self.edges, middles)
        starts = np.maximum(middles - reach, self.edges[sentence - 1] + 1)
        return starts, np.minimum(middles + reach + 1, self.edges[sentence])
