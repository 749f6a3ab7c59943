"""Code that is compiled for one vector size is never used for another."""

import numba
import numpy as np

from w2vtui_kernels.simd import LANES, add_within, load, load_within, store


def copier():
    @numba.njit
    def copy(row, loaded, added, size):
        store(loaded, 0, 0, load_within(row, 0, 0, size))
        add_within(added, 0, 0, size, 1.0, load(row, 0, 0))

    return copy


def test_a_size_that_comes_again_after_another_gets_its_own_code():
    for size in 7, 3, 7:
        row, (loaded, added), copy = np.ones(LANES, np.float32), np.zeros((2, LANES), np.float32), copier()
        signature = (*map(numba.typeof, (row, loaded, added)), numba.types.IntegerLiteral(size))
        copy.compile(signature)(row, loaded, added, size)
        assert loaded.sum() == added.sum() == size
