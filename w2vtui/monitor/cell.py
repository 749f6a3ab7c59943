"""A run's progress and loss curve in the output of a notebook's cell."""

import math
import time
from pathlib import Path

from w2vtui.notebook import notebook_shell
from w2vtui.runs.card import run_card
from w2vtui.runs.reader import Run

REDRAW_EVERY = 0.5


class CellOutput:
    """Each cell that trains gets one output, which is redrawn in place however many calls the cell makes."""

    def __init__(self) -> None:
        self._run: Run | None = None
        self._drawn, self._cell = -math.inf, None

    def show(self, path: Path, *, last: bool = False) -> None:
        """`last` only brings the latest output up to date, since another cell may be running by then."""
        from IPython.display import display

        cell = notebook_shell().execution_count
        if not last and cell == self._cell and time.monotonic() - self._drawn < REDRAW_EVERY:
            return
        if self._run is None or self._run.path != path:
            self._run = Run(path)
        self._run.refresh()
        output = {"text/html": run_card(self._run), "text/plain": repr(self._run)}
        if not last and cell != self._cell:
            self._cell, self._handle = cell, display(output, raw=True, display_id=True)
        elif self._cell is not None:
            self._handle.update(output, raw=True)
        self._drawn = time.monotonic()
