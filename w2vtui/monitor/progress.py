"""A progress bar for scripts and notebooks."""

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from w2vtui.monitor.recorder import Recorder
from w2vtui.text import compact


class ProgressBar:
    def __init__(self, epochs: int) -> None:
        self._epochs, self._drawn = epochs, 0.0
        self._progress = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[figures]}"),
            TimeRemainingColumn(compact=True, elapsed_when_finished=True),
            console=Console(stderr=True),
            auto_refresh=False,
            redirect_stdout=False,
        )
        self._task = self._progress.add_task("", total=1, figures="")
        self._progress.start()

    def show(self, recorder: Recorder, loss: float | None) -> None:
        if time.monotonic() - self._drawn < 0.2:
            return
        self._drawn, point = time.monotonic(), recorder.point
        figures = ("" if loss is None else f"loss {loss:.3f}  ") + f"{compact(point.speed)} words/s"
        description = f"epoch {point.epoch}/{self._epochs}"
        self._progress.update(self._task, completed=point.progress, description=description, figures=figures)
        self._progress.refresh()

    def close(self, recorder: Recorder, loss: float | None) -> None:
        self._drawn = 0
        self.show(recorder, loss)
        self._progress.stop()
