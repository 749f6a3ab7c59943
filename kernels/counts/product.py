"""A matrix product for use inside kernels. Unlike a BLAS, it has no threads of its own and one order of summation."""

import numpy as np

from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.simd import LANES, broadcast, fma, load, store, zeros_like

ROWS = 6
WIDEST = 4 if LANES == 16 else 2
"""ROWS by WIDEST vectors of sums fit in the registers."""
DEEPEST = 112
"""So many rows of b, WIDEST vectors wide, stay in the first-level cache."""
_1, _2, _3, _4 = (tuple(range(0, count * LANES, LANES)) for count in (1, 2, 3, 4))

Left = tuple[np.ndarray, int, int, int]
"""(array, start, row step, column step), counted in elements."""
Rows = tuple[np.ndarray, int, int]
"""(array, start, row step)."""


@inline
def _strip(left: Left, right: Rows, out: Rows, rows: int, depth: int, add: bool, lanes: tuple[int, ...]) -> None:
    (a, a_at, a_row, a_step), (b, b_at, b_row), (c, c_at, c_row), end = left, right, out, rows - 1
    for r in range(0, rows, ROWS):
        # Past the end, the last row is worked out again.
        r1, r2, r3, r4, r5 = min(r + 1, end), min(r + 2, end), min(r + 3, end), min(r + 4, end), min(r + 5, end)
        at0, at1, at2 = c_at + r * c_row, c_at + r1 * c_row, c_at + r2 * c_row
        at3, at4, at5 = c_at + r3 * c_row, c_at + r4 * c_row, c_at + r5 * c_row
        c0 = c1 = c2 = c3 = c4 = c5 = zeros_like(lanes)
        if add:
            c0, c1, c2 = load(c, at0, lanes), load(c, at1, lanes), load(c, at2, lanes)
            c3, c4, c5 = load(c, at3, lanes), load(c, at4, lanes), load(c, at5, lanes)
        for k in range(depth):
            y, at = load(b, b_at + k * b_row, lanes), a_at + k * a_step
            c0, c1 = fma(broadcast(a, at, r * a_row), y, c0), fma(broadcast(a, at, r1 * a_row), y, c1)
            c2, c3 = fma(broadcast(a, at, r2 * a_row), y, c2), fma(broadcast(a, at, r3 * a_row), y, c3)
            c4, c5 = fma(broadcast(a, at, r4 * a_row), y, c4), fma(broadcast(a, at, r5 * a_row), y, c5)
        store(c, at0, lanes, c0)
        store(c, at1, lanes, c1)
        store(c, at2, lanes, c2)
        store(c, at3, lanes, c3)
        store(c, at4, lanes, c4)
        store(c, at5, lanes, c5)


@bare_kernel
def multiply(left: Left, right: Rows, out: Rows, shape: tuple[int, int, int], add: bool) -> None:
    """out = left @ right, or with `add`, out += that. `shape` is (rows, depth, columns); columns are rounded up."""
    rows, depth, columns = shape
    most = -(-depth // -(-depth // DEEPEST))
    for k in range(0, depth, most):
        a, deep, adding = (left[0], left[1] + k * left[3], left[2], left[3]), min(most, depth - k), add or k > 0
        for n in range(0, columns, WIDEST * LANES):
            b, c = (right[0], right[1] + k * right[2] + n, right[2]), (out[0], out[1] + n, out[2])
            if WIDEST == 4 and columns - n > 3 * LANES:
                _strip(a, b, c, rows, deep, adding, _4)
            elif WIDEST == 4 and columns - n > 2 * LANES:
                _strip(a, b, c, rows, deep, adding, _3)
            elif columns - n > LANES:
                _strip(a, b, c, rows, deep, adding, _2)
            else:
                _strip(a, b, c, rows, deep, adding, _1)
