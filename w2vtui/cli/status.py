"""status."""

import json
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from w2vtui.cli.flags import Json
from w2vtui.cli.sweep import sweep_at
from w2vtui.errors import UserError
from w2vtui.launch.reporting import say
from w2vtui.text import aligned, compact, duration, size

if TYPE_CHECKING:
    from w2vtui.runs.reader import Status


def status(
    run: Annotated[str | None, Argument(help="A run's folder or name, or a sweep's folder. Default: all runs.")] = None,
    as_json: Json = False,
) -> None:
    """Show the state of one run, or list them all."""
    from w2vtui.runs.home import find_run, list_runs
    from w2vtui.runs.reader import Run

    if run is not None and (sweep := sweep_at(run)):
        from w2vtui.cli.leaderboard import show_status

        return show_status(sweep, as_json)
    if run is not None:
        one = Run(find_run(run)).status
        print(json.dumps(one.as_json(), indent=2) if as_json else aligned(_details(one)))
        return
    found = []
    for path in list_runs():
        try:
            found.append(Run(path).status)
        except UserError as error:
            say(f"note: {error}")
    if as_json:
        print(json.dumps([each.as_json() for each in found], indent=2))
    elif found:
        from w2vtui.shortening import told_apart

        names = tuple(run.name for run in found)
        short = told_apart(names, max(shutil.get_terminal_size().columns // 3, 24)) if sys.stdout.isatty() else {}
        rows = [(short.get(run.name, run.name), *_row(run)) for run in found]
        print(aligned([("RUN", "STATE", "DONE", "LOSS", "MODEL", "FOLDER"), *rows]))
    else:
        say("There are no runs yet. Try: w2vtui demo")


def _row(run: "Status") -> tuple[str, ...]:
    loss, model = "" if run.loss is None else f"{run.loss:.4g}", run.settings.model if run.settings else ""
    return f"{run.state}!" if run.alerts else run.state, f"{run.progress:.0%}", loss, model, run.path


def _details(run: "Status") -> list[tuple[str, ...]]:
    from w2vtui.objectives.base import objective_for
    from w2vtui.runs.folder import how_to_resume

    rows: list[tuple[str, ...]] = [("run", run.path), ("state", f"{run.state}  {run.detail}"), ("corpus", run.corpus)]
    if run.settings:
        left = "" if run.time_left is None else f", {duration(run.time_left)} left"
        kept = "" if run.kept is None else f"; subsampling keeps {run.kept:.0%}"
        rows += [
            ("model", f"{run.settings.model} on {run.engine}, {run.settings.vector_size} dimensions"),
            ("words", f"{run.corpus_words:,}, with {run.vocabulary:,} in the vocabulary{kept}"),
            ("progress", f"{run.progress:.0%}, epoch {run.epoch}/{run.epochs}, after {duration(run.seconds)}{left}"),
            ("loss", "" if run.loss is None else f"{run.loss:.4g} ({objective_for(run.settings).name})"),
        ]
        if run.live:
            rows += [("rate", f"{run.rate:.3g}"), ("speed", f"{compact(run.speed)} words/s")]
            rows += [("memory", size(run.memory))]
    rows += [(name, f"{value:.4g}") for name, value in run.measures.items()]
    rows += [("scored", run.scored_among)]
    rows += [("alert", str(alert)) for alert in run.alerts] + [("error", run.error)]
    if run.state in ("stopped", "lost"):
        rows += [("next", how_to_resume(Path(run.path)))]
    return [row for row in rows if row[1]]
