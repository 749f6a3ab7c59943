"""A run as a notebook shows it."""

from typing import TYPE_CHECKING

from w2vtui.analysis.curves import thin
from w2vtui.notebook import card, chart
from w2vtui.runs.folder import command_line
from w2vtui.text import compact, duration

if TYPE_CHECKING:
    from w2vtui.runs.reader import Run

CURVES = {"loss": "training loss", "validation": "held-out loss"}


def run_card(run: "Run") -> str:
    status, facts = run.status, []
    if settings := status.settings:
        left = "" if status.time_left is None else f", {duration(status.time_left)} left"
        pace = f"{duration(status.seconds)}{left}, at {compact(status.speed)} words/s"
        engine = " on gensim" if status.engine == "gensim" else ""
        facts += [
            ("model", f"{settings.model}{engine}, {status.vocabulary:,} words, {settings.vector_size} dimensions"),
            ("epoch", f"{status.epoch}/{status.epochs}, after {pace}"),
            ("loss", "" if status.loss is None else f"{status.loss:.4g}"),
        ]
    facts += [
        ("measures", ", ".join(f"{name} {value:.4g}" for name, value in status.measures.items())),
        ("scored", status.scored_among),
        *(("alert", str(alert)) for alert in status.alerts),
        ("error", status.error),
        ("dashboard", command_line("attach", run.path)),
    ]
    curves = {label: run.curve(name) for name, label in CURVES.items()}
    picture = chart({label: thin(curve.words, curve.values, 200) for label, curve in curves.items()}, "words")
    return card(f"{status.name}: {status.state}", facts, progress=status.progress, picture=picture)
