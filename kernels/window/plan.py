"""Everything random about a chunk, decided before training so that each row can be fetched ahead of its use."""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import inline, kernel
from w2vtui_kernels.rng import below, bits
from w2vtui_kernels.simd import element, prefetch_shared, rolled

BREAK = -1


class Windows(NamedTuple):
    """The words that survived subsampling. Those from `first` to `last` are each the middle of one window."""

    words: np.ndarray
    begins: np.ndarray
    """Where each word's sentence begins, and ends."""
    ends: np.ndarray
    reaches: np.ndarray
    first: int
    last: int


@inline
def survivor(ids: np.ndarray, at: int, lookup: np.ndarray, keep: np.ndarray, seed: np.uint64) -> tuple[int, bool]:
    word = lookup[np.uint32(ids[at])] if ids[at] >= 0 else ids[at]
    return word, (word >= 0) & (np.uint32(bits(seed, at)) <= keep[min(np.uint32(word), np.uint32(len(keep) - 1))])


@kernel
def plan_windows(
    ids: np.ndarray,
    start: int,
    stop: int,
    lookup: np.ndarray,
    keep: np.ndarray,
    window: int,
    shrink: bool,
    seed: np.uint64,
) -> tuple[Windows, int]:
    """Plan ids[start:stop], and count its sentence breaks.

    `lookup` turns an id into a word, or a negative number if it has none. A word survives with probability
    keep[word] / 2³², where the last entry stands for all later words too. That depends only on the seed and the word's
    place, so a window reaches across the chunk's edges as if there were none.
    """
    low, before = start, 0
    while low > 0 and before < window and ids[low - 1] != BREAK:
        low -= 1
        before += survivor(ids, low, lookup, keep, seed)[1]
    high, after = stop, 0
    while high < len(ids) and after < window and ids[high] != BREAK and ids[stop - 1] != BREAK:
        after += survivor(ids, high, lookup, keep, seed)[1]
        high += 1

    words, begins = np.empty(high - low + 1, np.int32), np.empty(high - low + 1, np.int32)
    ends, reaches = np.empty_like(words), np.empty_like(words)
    count = begin = breaks = 0
    for at in range(low, high):
        prefetch_shared(lookup, ids[np.uint64(min(at + 64, high - 1))], 0)
        word, survives = survivor(ids, np.uint64(at), lookup, keep, seed)
        begin = count if ids[np.uint64(at)] == BREAK else begin
        breaks += ids[np.uint64(at)] == BREAK
        words[np.uint64(count)], begins[np.uint64(count)] = word, begin
        reaches[np.uint64(count)] = 1 + below(bits(seed, at), window) if shrink else window
        count += survives
    end = count
    for at in range(count - 1, -1, -1):
        ends[np.uint64(at)] = end
        end = at if begins[np.uint64(at)] == at else end
    return Windows(words[:count], begins[:count], ends[:count], reaches[:count], before, count - after), breaks


@kernel
def alias_table(weights: np.ndarray) -> np.ndarray:
    """Walker's table: slot i gives i with probability table[i, 0] / 2³², and otherwise table[i, 1]."""
    size = len(weights)
    scaled, order, table = np.empty(size, np.float64), np.empty(size, np.int64), np.empty((size, 2), np.uint32)
    whole = 0.0
    for i in range(size):
        whole += weights[i]
    small, large = 0, size  # two stacks in one array: order[:small] and order[large:]
    for i in range(size):
        scaled[i], table[i, 0], table[i, 1] = weights[i] * size / whole, 0xFFFFFFFF, i
        if scaled[i] < 1:
            order[small], small = i, small + 1
        else:
            order[large - 1], large = i, large - 1
    while small and large < size:
        short, giver = order[small - 1], order[large]
        table[short, 0], table[short, 1] = max(scaled[short], 0.0) * 0xFFFFFFFF, giver
        scaled[giver] -= 1 - scaled[short]
        if scaled[giver] < 1:
            order[small - 1], large = giver, large + 1
        else:
            small -= 1
    return table


@kernel
def draw_noise(table: np.ndarray, count: int, seed: np.uint64) -> np.ndarray:
    """Independent draws from an alias table."""
    noise = np.empty(count, np.int32)
    for i in range(count):
        rolled()
        prefetch_shared(table, 2 * below(bits(seed, i + 32), len(table)), 0)
        random = bits(seed, i)
        slot = below(random, len(table))
        threshold, other = element(table, 2 * slot, (0, 1))
        noise[i] = other + (slot - other) * (np.uint32(random) < threshold)  # a branch would be guessed wrong
    return noise


@kernel
def plan_chunk(
    ids: np.ndarray,
    span: tuple[int, int],
    lookup: np.ndarray,
    keep: np.ndarray,
    window: int,
    shrink: bool,
    table: np.ndarray,
    positions: int,
    draws: int,
    seed: np.uint64,
) -> tuple[Windows, np.ndarray, int, int]:
    """The windows, their noise, the breaks and the longest sentence. One call, as each costs the GIL.

    There are `draws` of noise for each tile of so many `positions`, and for one more tile, which is only fetched.
    """
    windows, breaks = plan_windows(ids, span[0], span[1], lookup, keep, window, shrink, seed)
    longest, tiles = 0, (windows.last - windows.first) // positions + 2
    for at in range(len(windows.words)):
        longest = max(longest, windows.ends[at] - windows.begins[at])
    return windows, draw_noise(table, tiles * draws, bits(seed, -2 - span[0])), breaks, longest
