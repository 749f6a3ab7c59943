"""gensim's random starting vectors, bit for bit, drawn on several threads."""

import numpy as np

from w2vtui.threads import in_order

_STRETCH = 1 << 18
"""Numbers drawn and scaled while they are in the cache. It is even, since one step of the generator gives two."""


def random_rows(rows: int, size: int, seed: int | None, workers: int) -> np.ndarray:
    table, seeds = np.empty((rows, size), np.float32), np.random.SeedSequence(seed)

    def fill(start: int) -> None:
        part = table.reshape(-1)[start : start + _STRETCH]
        np.random.Generator(np.random.PCG64(seeds).advance(start // 2)).random(dtype=np.float32, out=part)
        part *= 2
        part -= 1
        part /= size

    list(in_order(fill, range(0, table.size, _STRETCH), workers))
    return table
