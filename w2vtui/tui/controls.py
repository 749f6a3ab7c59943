"""Steering the run on screen. Each command goes to the run's folder, and the trainer's answer to the footer."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from w2vtui.errors import InputError
from w2vtui.runs.control import Action, send, wait_for
from w2vtui.runs.reader import Run
from w2vtui.tui.page import Page
from w2vtui.tui.widgets.prompt import Question

DONE = {
    "pause": "Paused. Press p to continue.",
    "continue": "Training again.",
    "rate": "The rate is now {:g} times the schedule's.",
    "checkpoint": "The checkpoint is written.",
    "stop": "Stopping, with a checkpoint to resume from.",
}


@dataclass(frozen=True)
class Controls:
    page: Page

    def offered(self) -> tuple[str, ...]:
        status = self.page.scene.status
        if status is None or status.state == "finished":
            return ()
        if not status.live:
            return ("resume",)
        return ("continue" if status.state == "paused" else "pause", "rate", "checkpoint", "stop")

    def ask(self, action: str) -> None:
        page, status = self.page, self.page.scene.status
        if action == "stop":
            hint = "It is saved, and can be resumed. To leave it training, press n, then q."
            page.prompt.open(Question("Stop training?", lambda _: self._send("stop"), hint, confirm=True))
        elif action == "resume":
            hint = "It carries on from the last checkpoint, or from the start if there is none."
            page.prompt.open(Question("Resume?", lambda _: self._resume(), hint, confirm=True))
        elif action == "rate" and status:
            hint = f"Now ×{status.rate_factor:g}. 0.5 halves the scheduled rate, and 1 puts it back."
            page.ask("rate ×", self._set_rate, hint)
        else:
            self._send(cast(Action, action))

    def _set_rate(self, typed: str) -> None:
        try:
            self._send("rate", float(typed))
        except ValueError:
            self.page.say(f"The rate factor must be a number such as 0.5, not '{typed}'.", "bad")

    def _send(self, action: Action, value: float | None = None) -> None:
        dashboard, path = self.page.dashboard, self.page.scene.source

        def work() -> str:
            run = Run(path)
            command = send(run, action, value)
            if not run.status.immediate:
                return f"Sent: {action}. With this engine it takes effect at the end of the epoch."
            dashboard.errand(lambda: answer(run, command))
            return ""

        def answer(run: Run, command: str) -> str:
            mark = wait_for(run, command, 2)
            if mark is None and run.status.live:
                dashboard.say(f"Sent: {action}. The trainer has yet to answer.", "muted")
                mark = wait_for(run, command, 60)
            dashboard.watcher.wake()
            if mark and mark.error:
                raise InputError(mark.error)
            return DONE[action].format(value) if mark else ""

        dashboard.errand(work, finish=True)

    def _resume(self) -> None:
        path = Path(self.page.scene.source)

        def work() -> str:
            from w2vtui.launch.start import resume_run

            resume_run(path)
            return "Resuming."

        self.page.dashboard.errand(work, finish=True)
