"""A limit on how often new vectors are shown, so that watching a run takes little bandwidth and processor time."""

import time

from textual.driver import Driver

BYTES_A_SECOND = 14_000
SHARE_OF_A_CORE = 0.07
LONGEST_WAIT = 6.0
"""In seconds, so that a burst of keys, or loading Numba, does not hold the vectors back for long."""


class Pace:
    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._written, self._since, self._processor = 0, time.monotonic(), time.process_time()

    def ready(self) -> bool:
        cost = max(self._written / BYTES_A_SECOND, (time.process_time() - self._processor) / SHARE_OF_A_CORE)
        return time.monotonic() - self._since >= min(cost, LONGEST_WAIT)

    def metered(self, driver: type[Driver]) -> type[Driver]:
        """The same driver, with what it writes counted here."""

        def write(this: Driver, data: str) -> None:
            self._written += len(data.encode(errors="replace"))
            driver.write(this, data)

        return type(driver.__name__, (driver,), {"write": write})
