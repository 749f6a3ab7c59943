"""Skip-gram and CBOW, with or without n-grams: slide a window along a plan, and hand each one to the block.

The window's words are the inputs. They share the outputs of the word in the middle.
"""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.simd import (
    LANES,
    aligned,
    broadcast,
    element,
    fma,
    load,
    load_within,
    padded,
    prefetch_row,
    rolled,
    store,
    tile,
    times,
    zeros_like,
)
from w2vtui_kernels.team import advance, count_of
from w2vtui_kernels.window.block import EACH_OUTPUT, step
from w2vtui_kernels.window.block_shape import MOST_INPUTS, OUTPUTS, inputs_per_block
from w2vtui_kernels.window.hot_rows import borrow, give_back
from w2vtui_kernels.window.inputs import Inputs, fetch_word, read_word, write_word
from w2vtui_kernels.window.outputs import MARKS, Outputs, Terms, fetch_path, list_terms
from w2vtui_kernels.window.plan import Windows
from w2vtui_kernels.window.recording import close_record, open_record

SKIP_GRAM, CBOW_MEAN, CBOW_SUM = range(3)
AHEAD = 3
"""How many windows ahead rows are fetched. One less than a power of two."""
RECENT = 4096
_inputs_per_block = inline(inputs_per_block)


class Scratch(NamedTuple):
    """One thread's working memory. A slot holds the copy of one word; slot 0 holds CBOW's mean."""

    copies: np.ndarray
    slot_of: np.ndarray
    recent: np.ndarray
    """Where a word was last seen, by its low bits, in this chunk or an earlier one."""
    users: np.ndarray
    free: np.ndarray
    slot_units: np.ndarray
    slot_gains: np.ndarray
    places: np.ndarray
    """With the next two, the list of inputs: CBOW's mean, and then every word of the plan but the middle one."""
    gains: np.ndarray
    units: np.ndarray
    errors: np.ndarray
    terms: Terms
    term_ends: np.ndarray
    before: np.ndarray

    @classmethod
    def sized(cls, words: int, outputs: Outputs, window: int) -> "Scratch":
        """Enough for any plan of up to so many words."""
        width = padded(outputs.contexts.shape[1])
        slots = min(2 * window + 1, words) + 2
        terms = (AHEAD + 1) * (-(-(outputs.longest_path + 1 + len(outputs.lags)) // OUTPUTS) * OUTPUTS)
        spare = aligned(OUTPUTS, width)
        return cls(
            copies=aligned(slots, 2 * width),
            slot_of=np.empty(words, np.uint32),
            recent=np.full(RECENT, -1, np.int32),
            users=np.zeros(slots, np.int32),
            free=np.arange(slots, dtype=np.uint32),
            slot_units=np.empty(slots, np.float32),
            slot_gains=np.empty(slots, np.float32),
            places=np.zeros(words + 1, np.int64),
            gains=np.ones(words + 1, np.float32),
            units=np.empty(words + 1, np.float32),
            errors=aligned(MOST_INPUTS, LANES),
            terms=Terms(
                np.empty(terms, np.int64),
                np.empty(terms, np.float32),
                np.empty(terms, np.int32),
                spare,
                np.zeros(MARKS, np.int32),
            ),
            term_ends=np.empty(AHEAD + 1, np.int64),
            before=aligned(2, width),
        )


@inline
def _list_input(s: Scratch, at: int, slot: np.uint32, width: int) -> None:
    i = np.uint64(at)
    s.places[i], s.gains[i], s.units[i] = 2 * width * np.int64(slot), s.slot_gains[slot], s.slot_units[slot]


@inline
def _gather(s: Scratch, begin: int, end: int, size: int, mode: int) -> float:
    """CBOW: put the mean or sum of the window's units in slot 0. Return the share of its error that each takes."""
    share = np.float32(1)
    for start in range(0, size, LANES * len(tile(size, 0))):
        ks = tile(size, start)
        vector, units = zeros_like(ks), np.float32(0)
        for i in range(begin, end):
            rolled()
            vector = fma(broadcast(s.units, i, 0), load(s.copies, s.places[np.uint64(i)], ks), vector)
            units += s.units[np.uint64(i)]
        share = np.float32(1) / units
        vector = times(vector, share if mode == CBOW_MEAN else np.float32(1))
        store(s.copies, 0, ks, vector)
        store(s.copies, padded(size), ks, vector)
    return np.float32(1) if mode == CBOW_MEAN else share


@inline
def _scatter(s: Scratch, begin: int, end: int, size: int, share: float) -> None:
    for start in range(0, size, LANES * len(tile(size, 0))):
        ks = tile(size, start)
        error = times(fma(-1.0, load(s.copies, padded(size), ks), load(s.copies, 0, ks)), share)
        for i in range(begin, end):
            rolled()
            place = s.places[np.uint64(i)]
            store(s.copies, place, ks, fma(broadcast(s.gains, i, 0), error, load(s.copies, place, ks)))


@inline
def _watched(words: np.ndarray, watch: np.ndarray, low: int, t: int, high: int) -> int:
    """The position of the input to record in this window, or -1."""
    for at in range(low, high):
        if at != t and watch[np.uint32(words[np.uint64(at)])]:
            return at
    return (t - 1 if t > low else t + 1) if watch[np.uint32(words[np.uint64(t)])] else -1


@bare_kernel
def train_windows(
    windows: Windows,
    noise: np.ndarray,
    inputs: Inputs,
    outputs: Outputs,
    s: Scratch,
    size: int,
    mode: int,
    window: int,
    first_rate: float,
    last_rate: float,
    watch: np.ndarray,
    records: np.ndarray,
) -> tuple[float, int, int]:
    """Train a chunk as the rate moves in a line. Return the summed loss, the pairs and the records that were filled."""
    words, first, last = windows.words, windows.first, windows.last
    width, room = padded(size), len(s.terms.rows) // (AHEAD + 1)
    slope = (last_rate - first_rate) / max(1, last - first)
    loss, pairs, recorded = 0.0, 0, 0
    left = entered = 0  # the words from `left` up to `entered` have a slot
    taken, merges = 1, count_of(outputs.merges, 0)
    borrow(outputs.hot_contexts, size)
    borrow(outputs.hot_nodes, size)
    for t in range(first - AHEAD, last + 1):
        if t + AHEAD < last:
            ring, word = (t + AHEAD) & AHEAD, words[np.uint64(t + AHEAD)]
            s.term_ends[ring] = list_terms(outputs, word, noise, t + AHEAD - first, s.terms, ring * room, size)
            fetch_path(
                outputs, words[np.uint64(min(t + 2 * AHEAD, last - 1))], words[np.uint64(min(t + 3 * AHEAD, last - 1))]
            )
        if t < first:
            continue

        begin = end = entered
        if t < last:
            begin, end = max(windows.begins[np.uint64(t)], t - window), min(windows.ends[np.uint64(t)], t + window + 1)
        while left < begin and left < entered:
            word, slot = words[np.uint64(left)], s.slot_of[np.uint64(left)]
            write_word(inputs, word, s.copies, 2 * width * np.int64(slot), size, s.slot_gains[slot])
            s.users[slot] -= 1
            if s.users[slot]:
                read_word(inputs, word, s.copies, 2 * width * np.int64(slot), size)
            else:
                taken -= 1
                s.free[np.uint64(taken)] = slot
            left += 1
            leaving = words[np.uint64(min(left + 1, len(words) - 1))]
            prefetch_row(inputs.words, leaving * size, size)  # back from any other thread
        if t == last:
            break
        while entered < end:
            word = words[np.uint64(entered)]
            seen = s.recent[np.uint64(word & (RECENT - 1))]
            if left <= seen < entered and words[np.uint64(seen)] == word:
                slot = s.slot_of[np.uint64(seen)]
            else:
                slot, taken = s.free[np.uint64(taken)], taken + 1
                s.slot_units[slot], s.slot_gains[slot] = read_word(
                    inputs, word, s.copies, 2 * width * np.int64(slot), size
                )
            s.users[slot] += 1
            s.slot_of[np.uint64(entered)], s.recent[np.uint64(word & (RECENT - 1))] = slot, entered
            _list_input(s, entered + (entered <= t), slot, width)
            entered += 1
            fetch_word(inputs, words[np.uint64(min(entered + AHEAD, len(words) - 1))], size)
        if t > begin:  # the last middle word takes this one's place in the list
            _list_input(s, t, s.slot_of[np.uint64(t - 1)], width)

        reach = windows.reaches[np.uint64(t)]
        low, high = max(begin, t - reach), min(end, t + reach + 1)
        start, stop = (t & AHEAD) * room, s.term_ends[t & AHEAD]
        if high - low == 1 or start == stop:
            continue
        head, tail, share = low + 1, high, np.float32(0)
        if mode != SKIP_GRAM:
            head, tail, share = 0, 1, _gather(s, low + 1, high, size, mode)

        rate = first_rate + slope * (t - first)
        noted, place = _watched(words, watch, low, t, high) if recorded < len(records) else -1, 0
        if noted >= 0:
            record, place = records[recorded], 2 * width * np.int64(s.slot_of[noted]) if mode == SKIP_GRAM else 0
            record["centre"], record["context"], record["rate"] = words[noted], words[t], rate
            open_record(record, s.copies, place, outputs.contexts, s.terms, start, stop, s.before, size)

        group, i = _inputs_per_block(tail - head, rate, len(outputs.path_starts) > 0) if tail - head > 1 else 1, head
        while i < tail:
            j = np.uint64(start)
            while j < np.uint64(stop):
                rows = element(s.terms.rows, j, EACH_OUTPUT)
                labels = load_within(s.terms.labels, j, 0, OUTPUTS)
                loss += step(
                    s.copies,
                    s.places,
                    s.gains,
                    i,
                    min(tail, i + group),
                    outputs.contexts,
                    rows,
                    labels,
                    size,
                    rate,
                    s.errors,
                )
                j += np.uint64(OUTPUTS)
            i += group
        pairs += tail - head

        if noted >= 0:
            close_record(records[recorded], s.copies, place, outputs.contexts, s.terms.rows[start], s.before, size)
            recorded += 1
        if mode != SKIP_GRAM:
            _scatter(s, low + 1, high, size, share)

    others = advance(outputs.merges, 0) - merges
    give_back(outputs.hot_contexts, size, others, pairs * first_rate)
    give_back(outputs.hot_nodes, size, others, pairs * first_rate)
    return loss, pairs, recorded
