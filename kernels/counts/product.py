"""A matrix product for use inside kernels. Unlike a BLAS, it has no threads of its own and one order of summation."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.pointers import Pointer, pointers, shifted
from w2vtui_kernels.simd import (
    LANES,
    LINE,
    REGISTERS,
    broadcast,
    fma,
    load,
    prefetch_far,
    prefetch_shared,
    rolled,
    store,
    zeros_like,
)

ROWS = 6
STRIP = REGISTERS // 8 * LANES
"""ROWS by STRIP sums stay in registers: 24 of the 32 of AVX-512 or NEON, and 12 of the 16 of AVX2."""
ACROSS = tuple(range(0, STRIP, LANES))
"""The offsets of the vectors in a row of a strip."""
_UNROLLED = 4

Left = tuple[Pointer, int, int, int]
"""(start, row step, column step, step from one part of its columns to the next), counted in elements."""
Rows = tuple[Pointer, int]
"""(start, row step)."""
Stream = tuple[Pointer, int]
"""Memory to fetch meanwhile: (start, pace). It moves on by `pace` for each ROWS values read from the left matrix."""


@intrinsic
def _kept(_: Any, pointer: Any) -> Any:
    """The pointer, hidden from the optimiser, which would otherwise make one for each load and run out of registers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.asm(ir.FunctionType(values[0].type, [values[0].type]), "", "=r,0", values, side_effect=False)

    return pointer(pointer), generate


@inline
def _add_products(sums: tuple, a: Pointer, rows: tuple[int, ...], y: tuple) -> tuple:
    (c0, c1, c2, c3, c4, c5), (x0, x1, x2, x3, x4, x5) = sums, broadcast(a, 0, rows)
    return fma(x0, y, c0), fma(x1, y, c1), fma(x2, y, c2), fma(x3, y, c3), fma(x4, y, c4), fma(x5, y, c5)


@inline
def multiply(
    left: Left, right: Rows, out: Rows, shape: tuple[int, int, int], add: bool, lanes: tuple[int, ...], stream: Stream
) -> Stream:
    """out = left @ right, or with `add`, out += that, for the vectors at these `lanes` of each row.

    `shape` is the left matrix's rows, its parts, and the columns in each part. Returns the rest of the stream.
    """
    (start, a_row, a_step, a_part), (c, c_row), (rows, parts, depth) = left, out, shape
    (far, pace), end = stream, rows - 1
    for r in range(0, rows, ROWS):
        # Past the end, the last row is worked out again.
        r1, r2, r3, r4, r5 = min(r + 1, end), min(r + 2, end), min(r + 3, end), min(r + 4, end), min(r + 5, end)
        offsets, (b, b_row) = (r * a_row, r1 * a_row, r2 * a_row, r3 * a_row, r4 * a_row, r5 * a_row), right
        c0 = c1 = c2 = c3 = c4 = c5 = zeros_like(lanes)
        if add:
            c0, c1, c2 = load(c, r * c_row, lanes), load(c, r1 * c_row, lanes), load(c, r2 * c_row, lanes)
            c3, c4, c5 = load(c, r3 * c_row, lanes), load(c, r4 * c_row, lanes), load(c, r5 * c_row, lanes)
        sums = c0, c1, c2, c3, c4, c5
        for part in range(parts):
            a, next_rows = shifted(start, part * a_part), shifted(start, part * a_part + (r + ROWS) * a_row)
            for _ in range(depth // _UNROLLED):
                rolled()
                if a_row > 1:
                    prefetch_shared(next_rows, 0, (0, LINE))
                prefetch_far(far, 0, 0)
                far, next_rows = shifted(far, pace * _UNROLLED), shifted(next_rows, 2 * LINE)
                for k in range(_UNROLLED):
                    sums, a = _add_products(sums, a, offsets, load(b, k * b_row, lanes)), _kept(shifted(a, a_step))
                b = shifted(b, _UNROLLED * b_row)
            for _ in range(depth % _UNROLLED):
                rolled()
                sums, a, b = _add_products(sums, a, offsets, load(b, 0, lanes)), shifted(a, a_step), shifted(b, b_row)
        store(c, r * c_row, lanes, sums[0])
        store(c, r1 * c_row, lanes, sums[1])
        store(c, r2 * c_row, lanes, sums[2])
        store(c, r3 * c_row, lanes, sums[3])
        store(c, r4 * c_row, lanes, sums[4])
        store(c, r5 * c_row, lanes, sums[5])
    return far, pace


@bare_kernel
def multiply_strip(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = a @ b, where b is STRIP wide. Timing it gives this processor's rate."""
    left, shape = (pointers(a), len(b), 1, 0), (len(a), 1, len(b))
    multiply(left, (pointers(b), STRIP), (pointers(out), STRIP), shape, False, ACROSS, (pointers(out), 0))
