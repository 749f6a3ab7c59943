"""Limits on how often a live run is drawn, so that watching a run takes little bandwidth and processor time."""

import time
from collections import deque

from textual.driver import Driver

BYTES_A_SECOND = 14_000
SHARE_OF_A_CORE = 0.05
SHARE_FOR_FIGURES = 0.03
"""The part of that which the curves and the status may take. The rest is for new vectors."""
LONGEST_WAIT = 6.0
"""In seconds, so that a burst of keys, or loading Numba, does not hold the vectors back for long."""


class Pace:
    def __init__(self) -> None:
        self.restart()
        self._polled, self._costs = self._processor, deque([0.0], maxlen=3)

    def rest(self) -> float:
        """The seconds to leave between polls. It goes by the cheapest of the last few, as keys add to the others."""
        before, self._polled = self._polled, time.process_time()
        self._costs.append(self._polled - before)
        return min(min(self._costs) / SHARE_FOR_FIGURES, LONGEST_WAIT / 3)

    def restart(self) -> None:
        self._written, self._since, self._processor = 0, time.monotonic(), time.process_time()

    def ready(self) -> bool:
        """Whether new vectors may be shown."""
        cost = max(self._written / BYTES_A_SECOND, (time.process_time() - self._processor) / SHARE_OF_A_CORE)
        return time.monotonic() - self._since >= min(cost, LONGEST_WAIT)

    def metered(self, driver: type[Driver]) -> type[Driver]:
        """The same driver, with what it writes counted here."""

        def write(this: Driver, data: str) -> None:
            self._written += len(data.encode(errors="replace"))
            driver.write(this, data)

        return type(driver.__name__, (driver,), {"write": write})
