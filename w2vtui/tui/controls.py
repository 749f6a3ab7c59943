"""Steering the run on screen. Each command goes to the run's folder, and the trainer's answer to the footer."""

from functools import partial
from pathlib import Path
from typing import Literal

from w2vtui.errors import InputError
from w2vtui.runs.control import Action, send, wait_for
from w2vtui.runs.folder import made_by_script
from w2vtui.runs.reader import Run, Status
from w2vtui.tui.page import Page
from w2vtui.tui.scene_app import SceneApp
from w2vtui.tui.widgets.prompt import Question

DONE = {
    "pause": "Paused. Press p to continue.",
    "continue": "Training again.",
    "rate": "The rate is now {:g} times the schedule's.",
    "checkpoint": "The checkpoint is written.",
    "stop": "Stopping, with a checkpoint to resume from.",
}


def available(status: Status | None) -> tuple[str, ...]:
    """The actions that a run in this state can take."""
    if status is None or status.state == "finished":
        return ()
    if not status.live:
        return () if made_by_script(Path(status.path)) else ("resume",)
    return ("continue" if status.state == "paused" else "pause", "rate", "checkpoint", "stop")


def control(page: Page, action: Action | Literal["resume"]) -> None:
    """Carry out an action, after a question if it needs one."""
    app, status = page.dashboard, page.scene.status
    if action == "stop":
        hint = "It is saved, and can be resumed. To leave it training, press n, then q."
        page.prompt.open(Question("Stop training?", lambda _: _send(app, "stop"), hint, confirm=True))
    elif action == "resume":
        hint = "It carries on from the last checkpoint, or from the start if there is none."
        resume = partial(_resume, Path(page.scene.source))
        page.prompt.open(Question("Resume?", lambda _: app.in_background(resume, finish=True), hint, confirm=True))
    elif action == "rate" and status:
        hint = f"Now ×{status.rate_factor:g}. 0.5 halves the scheduled rate, and 1 puts it back."
        page.prompt.open(Question("rate ×", partial(_set_rate, app), hint))
    else:
        _send(app, action)


def _set_rate(app: SceneApp, typed: str) -> None:
    try:
        _send(app, "rate", float(typed))
    except ValueError:
        app.say(f"The rate factor must be a number such as 0.5, not '{typed}'.", "bad")


def _send(app: SceneApp, action: Action, value: float | None = None) -> None:
    path = app.scene.source

    def work() -> str:
        run = Run(path)
        command = send(run, action, value)
        if not run.status.immediate:
            return f"Sent: {action}. With this engine it takes effect at the end of the epoch."
        app.in_background(lambda: answer(run, command))
        return ""

    def answer(run: Run, command: str) -> str:
        mark = wait_for(run, command, 2)
        if mark is None and run.status.live:
            app.say(f"Sent: {action}. The trainer has yet to answer.", "muted")
            mark = wait_for(run, command, 60)
        app.watcher.wake()
        if mark and mark.error:
            raise InputError(mark.error)
        return DONE[action].format(value) if mark else ""

    app.in_background(work, finish=True)


def _resume(path: Path) -> str:
    from w2vtui.launch.start import resume_run

    resume_run(path)
    return "Resuming."
