"""One axis of a plot: its range, its scale and its ticks."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from w2vtui.text import compact

EDGE = 0.375
"""From the middle of a row to its outermost dot, in rows."""
CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200)


def short_number(value: float) -> str:
    """A tick's label, in few characters."""
    if 1e4 <= abs(value) < 1e15:
        return compact(value).replace(".0", "")
    return (f"{value:.4g}" if abs(value) >= 1e-3 else f"{value:.2g}").replace("e-0", "e-").replace("e+", "e")


def fine_percent(share: float) -> str:
    """A share with two or three figures, however small."""
    if not np.isfinite(share):
        return "–"
    places = 0 if share >= 0.9995 or not share else 1 if share >= 0.01 else 2 if share >= 1e-3 else 3
    return f"{share:.{places}%}" if not 0 < share < 1e-5 else short_number(share)


@dataclass(frozen=True)
class Axis:
    """A range and a scale. An end that is not given comes from the data. Ends are never logarithms."""

    low: float | None = None
    high: float | None = None
    log: bool = False
    name: str = ""
    label: Callable[[float], str] = short_number
    clock: bool = False
    """Values are seconds, so ticks fall on whole minutes and hours."""

    def scaled(self, values: ArrayLike) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.log10(np.asarray(values, float)) if self.log else np.asarray(values, float)

    def around(self, values: np.ndarray, margin: float) -> Self:
        """This axis with any missing end set so that the values fit, with a margin."""
        given = [end for end in (self.low, self.high) if end is not None]
        seen = self.scaled(np.clip(np.concatenate([values, given]), self.low, self.high) if given else values)
        seen = seen[abs(seen) < (300 if self.log else 1e300)]
        low, high = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 1.0)
        if high - low <= 1e-9 * max(abs(high), 1e-200):
            half = abs(high) / 20 or 0.5
            low, high = low - half * (self.low is None), high + half
        pad = margin * (high - low)
        low, high = low - pad * (self.low is None), high + pad * (self.high is None)
        return replace(self, low=10**low if self.log else low, high=10 ** min(high, 300) if self.log else high)

    def on_rows(self, rows: int) -> tuple[Self, list[float]]:
        """This axis, widened just enough that round ticks fall on evenly spaced rows, and those ticks."""
        low, high = self.ends
        power = 10.0 ** math.floor(math.log10((high - low) / rows))
        gaps = range(max(2, rows // 8), rows // 6 + 4)
        steps = [digit * power for digit in (1, 2, 2.5, 4, 5, 10, 20, 25, 40, 50)]
        for unit, apart in sorted((step / apart, apart) for step in steps for apart in gaps):
            first = math.floor(low / unit + EDGE)
            ticks = [row * unit for row in range(first, first + rows) if row % apart == 0]
            if (top := (first + rows - 1 + EDGE) * unit) >= high and len(ticks) > 1:
                return replace(self, low=(first - EDGE) * unit, high=top), ticks
        return self, self.ticks(2)

    def labels(self, ticks: list[float]) -> list[str]:
        """The ticks' labels. Plain numbers all get the fewest decimals that show each of them in full."""
        texts = [self.label(tick) for tick in ticks]
        repeated, has_units = len(set(texts)) < len(texts), re.search("[a-zA-Z]", "".join(texts))
        if self.label is short_number and not self.log and (repeated or not has_units):
            slack = (max(ticks) - min(ticks)) / 1000
            decimals = next((n for n in range(9) if all(abs(round(tick, n) - tick) <= slack for tick in ticks)), 9)
            return [f"{tick:.{decimals}f}" for tick in ticks]
        return texts

    def reading(self, value: float) -> str:
        """One value, with more figures than a tick has."""
        plain = self.label is short_number and abs(value) < 1e4
        return f"{value:.4g}".replace("e-0", "e-") if plain else self.label(value)

    @property
    def ends(self) -> tuple[float, float]:
        low, high = self.scaled([self.low or 0, self.high or 0]).tolist()
        return low, high

    def share(self, values: ArrayLike) -> np.ndarray:
        """How far along the axis the values are, from 0 to 1."""
        low, high = self.ends
        with np.errstate(all="ignore"):
            return (self.scaled(values) - low) / (high - low)

    def ticks(self, most: int) -> list[float]:
        low, high = self.low or 0, self.high or 0
        if self.log and high > 8 * low:
            powers = range(math.floor(self.ends[0]), math.ceil(self.ends[1]) + 1)
            ticks = [digit * 10.0**power for power in powers for digit in ((1, 2, 5) if len(powers) < 5 else (1,))]
        elif self.clock:
            step = next((s for s in CLOCK_STEPS if high - low <= s * most), 86400 * math.ceil(high / most / 86400))
            ticks = [float(n * step) for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
        else:
            ticks = _round_ticks(low, high, most)
        slack = 1e-9 * (low if self.log else high - low)
        ticks = [0.0 if abs(tick) < slack else tick for tick in ticks if low - slack <= tick <= high + slack]
        return ticks[:: math.ceil(len(ticks) / (most + 1))] if len(ticks) > 1 else [low, high]


def _round_ticks(low: float, high: float, most: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten: the step just under a fifth of the range, or the next if crowded."""
    fifth = (high - low) / 5
    power = 10.0 ** math.floor(math.log10(fifth))
    digits = (1, 2, 5, 10)
    above = bisect_left(digits, fifth / power, hi=len(digits) - 1)
    step = digits[max(above - 1, 0)] * power
    if (high - low) // step > most:
        step = digits[above] * power
    return np.arange(math.ceil(low / step) * step, high + step / 2, step).tolist()
