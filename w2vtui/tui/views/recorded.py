"""The Trace screen's other half: real updates that the kernels recorded for traced words."""

from dataclasses import dataclass

import numpy as np
from rich.console import Group
from rich.text import Text
from textual.geometry import Size

from w2vtui.analysis.lookup import row_of
from w2vtui.errors import InputError, UserError
from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.objectives.base import objective_of
from w2vtui.text import compact, signed, visible
from w2vtui.tracing import report
from w2vtui.tracing.recorded import update_lines
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import Dots, Label, Plot

PANELS = ("record", "updates", "recorded_terms", "norms")
ABOUT = "a real step, written down by the training kernel"
HELP = """Training with --trace WORD records real updates that touch the word, spread evenly over the run. Each is \
one pair as the kernel took it, with its scores and loss before the step, the rate, and the lengths of the gradients \
for the input's u and the first v. In a skip-gram run of version 0.1.0, that v's is summed over its window."""


@dataclass(frozen=True)
class Selection:
    """The row of a traced word, or None for the first, and the number of its update, or None for the newest."""

    word: int | None = None
    number: int | None = None


def _updates(scene: Scene) -> np.ndarray:
    run, settings = scene.run, objective_of(scene.vectors(), "A recorded update").settings
    if run is None or not len(updates := scene.memo("updates", run.updates)):
        if settings.cannot_record:
            raise Empty(settings.cannot_record)
        traced = scene.status is not None and scene.status.traced
        raise Empty("No update has been recorded yet." if traced else "To record updates, train with --trace WORD.")
    return updates


def recorded_words(scene: Scene) -> list[str]:
    return [scene.vectors().words[row] for row in np.unique(_updates(scene)["traced"]).tolist()]


def recorded_row(scene: Scene, typed: str) -> int:
    """The row of a word that has updates."""
    words, row = recorded_words(scene), row_of(scene.vectors(), typed)
    if row is None or scene.vectors().words[row] not in words:
        raise InputError(f"No update of '{typed}' was recorded. Those of {', '.join(words)} were.")
    return row


def _chosen(scene: Scene, choice: Selection) -> tuple[np.ndarray, int]:
    """The chosen word's updates, and the place of the chosen one."""
    updates = _updates(scene)
    words = np.unique(updates["traced"]).tolist()
    updates = updates[updates["traced"] == (choice.word if choice.word in words else words[0])]
    place = len(updates) if choice.number is None else int(np.searchsorted(updates["number"], choice.number))
    return updates, min(place, len(updates) - 1)


def number_after(scene: Scene, choice: Selection, step: int) -> int | None:
    """The number of the update that is `step` places after the chosen one."""
    try:
        updates, place = _chosen(scene, choice)
    except UserError:
        return choice.number
    place = max(place + step, 0)
    return int(updates["number"][place]) if place < len(updates) - 1 else None


def view_record(scene: Scene, choice: Selection, size: Size) -> View:
    (updates, place), embedding = _chosen(scene, choice), scene.vectors()
    update, objective = updates[place], objective_of(embedding, "A recorded update")
    centre, context, traced = (visible(embedding.words[update[name]]) for name in ("centre", "context", "traced"))
    verb = " and the rest of its window predict " if objective.pools_window else " predicts "
    when = f"   after {compact(update['words'])} words, at rate {update['rate']:.3g}"
    first = Text.assemble((centre, "bold accent"), (verb, "muted"), (context, "bold second"), (when, "muted"))
    first.no_wrap, first.overflow = True, "ellipsis"
    lines, weight = update_lines(embedding, update)
    formula = report.loss_formula(objective, lines, float(update["loss"]), weight=weight)
    return View(Group(first, formula), f"{place + 1} of {len(updates)} for {traced}")


def view_updates(scene: Scene, choice: Selection, size: Size) -> View:
    (updates, place), words = _chosen(scene, choice), scene.vectors().words
    room = max(size.height - 1, 1)
    start, top = max(min(place - room // 2, len(updates) - room), 0), np.nanmax(updates["centre_gradient"], initial=0)
    rows: list[list[Cell]] = []
    for at, update in enumerate(updates[start : start + room], start):
        style, norm = "bold accent" if at == place else "", float(update["centre_gradient"])
        cursor = "›" if at == place else " "
        cells = [cursor, compact(update["words"]), words[update["centre"]], words[update["context"]]]
        cells += [signed(float(update["loss"])), signed(norm, 3)]
        rows.append([*(Text(visible(cell), style) for cell in cells), Bar(norm / (top or 1))])
    columns = [Column(), Column("after", True), Column("word"), Column("predicts"), Column("loss", True)]
    return View(Grid([*columns, Column("gradient", True), Column(optional=True)], rows, gap=1))


def view_terms(scene: Scene, choice: Selection, size: Size) -> View:
    (updates, place), embedding = _chosen(scene, choice), scene.vectors()
    lines, _ = update_lines(embedding, updates[place])
    return View(report.term_table(lines, objective_of(embedding, "A recorded update")))


def view_norms(scene: Scene, choice: Selection, size: Size) -> View:
    updates, place = _chosen(scene, choice)
    words, centre = updates["words"], updates["centre_gradient"]
    dots = [Dots(words, updates["context_gradient"], "second", "of v"), Dots(words, centre, "accent", "of u")]
    return View(Plot([*dots, Label(words[place], centre[place], "", "bold warn", "◆")], Axis(0, name="words"), Axis(0)))
