"""A queue of the next tile's rows, which are fetched a few at a time while this tile's arithmetic goes on.

All at once, they would stall it. The queue is one array, so that it can be handed to a routine: four counters, and
then each row's offset.
"""

from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import Pointer
from w2vtui_kernels.simd import LINE, prefetch_far, rolled

NEXT, END, WORK, PACE, HEAD = range(5)
"""The next entry, the end of the entries, the terms worked on in this tile, and the rows to fetch for 2¹⁶ terms."""


@inline
def fetch_some(queue: Pointer, table: Pointer, terms: int, size: int) -> None:
    """Fetch the share of the queue that goes with work on so many terms. Offsets count from `table`."""
    queue[WORK] += terms
    stop = min(queue[END], HEAD + (queue[WORK] * queue[PACE] >> 16))
    for at in range(queue[NEXT], stop):
        rolled()
        for k in range(0, size + LINE - 4, LINE):  # a row may begin as late as this in a line
            prefetch_far(table, queue[at], min(k, size - 1))
    queue[NEXT] = stop


@inline
def restart(queue: Pointer, end: int) -> None:
    """Begin on the entries up to `end`, at a pace that would have ended with the last tile's work."""
    queue[PACE] = ((end - HEAD) << 16) // (queue[WORK] + 1)
    queue[NEXT], queue[END], queue[WORK] = HEAD, end, 0
