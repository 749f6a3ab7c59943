"""The Train screen's text: the run's health, and what is happening before there is a loss."""

from pathlib import Path

from rich.console import Group
from rich.text import Text
from textual.geometry import Size

from w2vtui.grid import sparkline
from w2vtui.objectives.base import objective_for
from w2vtui.runs.folder import VECTORS, how_to_resume, made_by_script
from w2vtui.runs.reader import Status
from w2vtui.text import duration, plural, size, visible
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.views.curves import BASELINES
from w2vtui.tui.widgets.lines import fitting
from w2vtui.tui.widgets.panel import View

PHASES = {
    "starting": "The trainer is starting.",
    "reading": "Reading the corpus.",
    "counting": "Counting words.",
    "compiling": "Compiling the kernels for this processor.\nThis happens only once.",
    "paused": "Paused. Press p to continue.",
}


def before_loss(status: Status) -> str:
    """What stands in the place of the loss until there is one."""
    if not status.live:
        return "This run ended before it had a loss."
    estimate = f"\nTraining should take about {duration(status.time_left)}." if status.time_left else ""
    return PHASES.get(status.state, "The first loss is on its way.") + estimate


def health_view(scene: Scene, state: object, room: Size) -> View:
    if (status := scene.status) is None:
        raise Empty(scene.why_no_vectors())
    lines = []
    errors = [text for text in (scene.problem, status.error) if text]
    for error in errors:
        lines += [Text(visible(line), "bad") for line in error.splitlines()]
    for alert in status.alerts:
        if not (alert.fatal and status.state == "failed"):  # status.error repeats the fatal alert
            style = "bad" if alert.fatal else "warn"
            lines.append(Text.assemble((visible(alert.message), style), " ", visible(alert.cure)))
    if status.state in ("lost", "stopped"):
        lead = "Carry on with: " if made_by_script(path := Path(status.path)) else "Press p to resume, or run: "
        lines.append(Text(lead + visible(how_to_resume(path))))
    elif status.state == "finished" and (saved := Path(status.path, VECTORS)).is_file():
        lines.append(Text.assemble(("saved ", "muted"), visible(saved)))
    lines += [line for parts in _figures(scene, status) if (line := fitting(parts, room.width, "   "))]
    count = len(status.alerts)
    verdict = status.state if status.error else plural(count, "alert") if count else "no alerts"
    caption = "" if status.immediate or not status.live else "with this engine, controls act at the end of an epoch"
    return View(Group(*lines or [Text("Nothing is measured yet.", "muted")]), verdict, caption)


def _figures(scene: Scene, status: Status) -> tuple[list[Text], list[Text]]:
    def fact(name: str, value: str, curve: str = "", style: str = "accent") -> Text:
        trend = sparkline(scene.curves[curve].values.tolist(), 8, style) if curve else ""
        return Text.assemble((f"{name} ", "muted"), visible(value), " " if trend else "", trend)

    now, fixed = [], []
    if "hit_rate" in status.measures:  # a small terminal has no room for its curve
        now.append(fact("hit rate", f"{status.measures['hit_rate']:.3f}", "hit_rate"))
        now += [fact(title, f"{status.measures[f'hit_rate_{name}']:.3f}") for name, (title, _) in BASELINES.items()]
    if status.epoch:
        factor = f" (×{status.rate_factor:g})" if status.rate_factor != 1 else ""
        now.append(fact("rate", f"{status.rate:.2g}{factor}", "rate"))
    if "churn" in status.measures:
        now.append(fact("churn", f"{status.measures['churn']:.0%}", "churn", "second"))
    if status.memory:
        now.append(fact("memory", size(status.memory)))
    if status.live and status.epoch:
        now.append(fact("time", duration(status.seconds)))
    if settings := status.settings:
        fixed.append(Text(objective_for(settings).title))
        fixed.append(Text.assemble(f"{status.vocabulary:,} × {settings.vector_size}", (" vectors", "muted")))
        if status.kept is not None:
            fixed.append(Text.assemble(f"{status.kept:.0%}", (" of text trained", "muted")))
        fixed += [fact("window", str(settings.window)), fact("workers", str(settings.workers))]
        fixed.append(fact("engine", status.engine))
    if status.corpus:
        fixed.append(fact("corpus", status.corpus))
    return now, fixed
