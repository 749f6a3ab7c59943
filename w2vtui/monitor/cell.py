"""A run in a notebook's cell: its progress and loss curve, and what happens when the cell is run again."""

import math
import os
import time
from itertools import count
from pathlib import Path

from w2vtui.notebook import notebook_shell
from w2vtui.runs.card import run_card
from w2vtui.runs.home import remember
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


def move_aside(path: Path, resume: bool) -> Path | None:
    """Move the run to NAME-1 or the next free name, unless it is live or is to be resumed. Returns where it went.

    The new run takes the name, so that later cells which use the name do not read old vectors.
    """
    status = Run(path).status
    if status.live or (resume and status.state != "finished"):
        return None
    aside = next(free for number in count(1) if not os.path.lexists(free := Path(f"{path}-{number}")))
    path.rename(aside)
    path.mkdir(0o700)  # a link may lead here
    remember(aside)
    return aside
