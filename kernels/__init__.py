"""Numba kernels: arrays in, arrays updated."""
