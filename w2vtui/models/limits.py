"""The range of each setting. The upper limits are far above real use."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from w2vtui.errors import InputError

RANGES = {
    "vector_size": (1, 100_000),
    "window": (1, math.inf),
    "negative": (0, 10_000),
    "workers": (1, 4096),
    "alpha": (0, 1e6),
    "min_alpha": (0, 1e6),
    "sample": (0, math.inf),
    "ns_exponent": (-10, 10),
    "x_max": (1e-6, 1e30),
    "power": (0, 10),
    "memory": (0, math.inf),
}
COMMAND_RANGES = {
    **dict.fromkeys(("sg", "hs", "cbow_mean"), (0, 1)),
    **dict.fromkeys(("min_count", "seed", "bucket"), (0, 2**32 - 1)),
    **dict.fromkeys(("epochs", "max_vocab_size", "max_final_vocab"), (1, 2**31 - 1)),
    "min_n": (1, 1000),
    "max_n": (0, 1000),
}
"""For the command line only: the settings that the Python classes take as loosely as gensim does."""


def check_settings(
    model: Any, ranges: Mapping[str, tuple[float, float]] = RANGES, spelled: Callable[[str], str] = str
) -> None:
    for name, (low, high) in ranges.items():
        value = getattr(model, name, None)
        if value is not None and not (isinstance(value, Real) and low <= float(value) <= high):
            wanted = f"at least {low}" if high == math.inf else f"from {low:,} to {high:,.0f}"
            raise InputError(f"{spelled(name)} must be a number {wanted}, not {value!r}.")
