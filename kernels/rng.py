"""Random numbers as a pure function of (seed, index), so that no generator is ever stored."""

import numpy as np

from w2vtui_kernels.jit import inline


@inline
def bits(seed: np.uint64, index: int) -> np.uint64:
    """64 random bits: the index-th output of SplitMix64."""
    z = seed + (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def below(random: np.uint64, bound: int) -> np.int64:
    """A whole number under `bound` (at most 2³²), from the high half of `random`."""
    return np.int64(((random >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


def seed_for(*place: int) -> np.uint64:
    """The seed of one place in a run, such as (the model's seed, train call, epoch)."""
    return np.random.SeedSequence([int(part) % 2**64 for part in place]).generate_state(1, np.uint64)[0]
