"""The range of each setting. The upper limits are far above real use."""

import math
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


def check_settings(model: Any) -> None:
    for name, (low, high) in RANGES.items():
        value = getattr(model, name, None)
        if value is not None and not (isinstance(value, Real) and low <= float(value) <= high):
            wanted = f"at least {low}" if high == math.inf else f"from {low:,} to {high:,.0f}"
            raise InputError(f"{name} must be a number {wanted}, not {value!r}.")
