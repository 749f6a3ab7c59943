"""Train: the loss, the neighbours as they form, the run's health, and its controls."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.geometry import Size

from w2vtui.analysis.scoring.names import ITEM_MEASURES
from w2vtui.errors import InputError
from w2vtui.grid import Bar, Cell, Column, Grid
from w2vtui.runs.control import Action
from w2vtui.text import compact, visible
from w2vtui.tui import controls
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page
from w2vtui.tui.palette import series
from w2vtui.tui.scene import Empty, Scene, cosine
from w2vtui.tui.views import curves, facts, subwords
from w2vtui.tui.widgets.panel import Stack, View

SMOOTHING = (0, 0.6, 0.9, 0.98)
TRENDS = ("rate", "churn", "speed")
view_rate = partial(curves.trend_view, "rate", "{:.2g}".format, "accent")
view_churn = partial(curves.trend_view, "churn", "{:.0%}".format, "second")
view_speed = partial(curves.trend_view, "speed", compact, "good")


@dataclass(frozen=True)
class TrainState:
    smoothing: float = 0.6
    log: bool = False


class TrainPage(Page[TrainState]):
    BINDINGS = [
        key(Verb.FIND, "pin('watch')", "word", "Watch the neighbours of a word or a sum"),
        key(Verb.PLAY, "control('pause')", "pause", "Pause training"),
        key(Verb.PLAY, "control('continue')", "continue", "Continue training"),
        key(Verb.RATE, "control('rate')", "rate", "Change the learning rate"),
        key(Verb.CHECKPOINT, "control('checkpoint')", "checkpoint", "Write a checkpoint now"),
        key(Verb.STOP, "control('stop')", "stop", "Stop training and save, after a question"),
        key(Verb.PLAY, "control('resume')", "resume", "Resume from the last checkpoint"),
        key(Verb.REMOVE, "unpin", "remove", "Stop watching a word"),
        key(Verb.MORE, "smooth(1)", "smooth", "Smooth the loss more, or less"),
        key(Verb.LESS, "smooth(-1)"),
        key(Verb.LOG, "cycle('log')", "log", "Put the loss on a log scale, or back"),
    ]
    state = TrainState()

    def panels(self) -> ComposeResult:
        with Horizontal():
            with Stack(classes="rows"):
                yield self.panel("loss", self.view_loss, "loss", "lower is better", LOSS_HELP, "live")
                yield self.panel("scores", curves.scores_view, "scores", "higher is better", SCORES_HELP, "live short")
                for name in ITEM_MEASURES:
                    view, title = partial(curves.item_score_view, name), f"{curves.SCORE_TITLES[name]} at 10"
                    yield self.panel(name, view, title, "higher is better", ITEMS_HELP, "live short")
            yield self.panel("near", self.view_near, "neighbours", "by cosine; + new, ↑ risen", NEAR_HELP, "narrow")
        with Stack(id="trends", classes="columns"):
            yield self.panel("rate", view_rate, "rate", "the learning rate", RATE_HELP, "live")
            yield self.panel("churn", view_churn, "churn", "neighbours that changed", CHURN_HELP, "live")
            yield self.panel("speed", view_speed, "speed", "words a second", SPEED_HELP, "live")
        yield self.panel("health", facts.health_view, "health", "", HEALTH_HELP, "live fit")

    def unused(self, scene: Scene) -> Iterable[str]:
        scores = curves.score_names(scene)
        yield from (name for name in ITEM_MEASURES if name not in scores)
        if not set(scores) - set(ITEM_MEASURES):
            yield "scores"
        least_height = 56 if "hit_rate" in scores else 46 if scores else 36
        if self.app.size.height < least_height or scene.status is None:
            yield from TRENDS
        if scene.status is None:
            yield "health"

    def view_loss(self, scene: Scene, state: TrainState, size: Size) -> View:
        if scene.status is None:
            raise Empty(
                "Bare vectors have no loss: that needs a run. Press 2 or 3 to look into them."
                if scene.embedding
                else scene.why_no_vectors()
            )
        if not len(scene.curves["loss"].values):
            raise Empty(facts.before_loss(scene.status))
        if not np.isfinite(scene.curves["loss"].values).any():
            raise Empty("The loss was never finite.")
        return curves.loss_view(scene, scene.status, state.smoothing, state.log, size)

    def view_near(self, scene: Scene, state: TrainState, size: Size) -> View:
        scene.vectors()  # raises if there are none
        if not (pinned := scene.pinned()):
            raise Empty("Press / to watch a word.")
        if scene.pins is None:
            pinned = pinned[: max(size.height // 5, 1)]
        each = min(max((size.height + 1) // len(pinned) - 2, 3), 25)
        rows: list[tuple[Cell, ...] | Text] = []
        for number, query in enumerate(pinned):
            if number and len(pinned) * (each + 2) - 1 <= size.height:
                rows.append(Text())
            rows.append(Text(visible(query), f"bold {series(number)}"))
            try:
                found = scene.neighbours(query, each)
            except InputError as error:
                rows.append(Text(str(error), "muted"))
                continue
            rows += subwords.unseen(scene, query)
            for (word, near, _), move in zip(found, _rank_changes(scene, query, each), strict=False):
                rows.append((Text.assemble((move, "good"), visible(word)), cosine(near), Bar(near, series(number))))
        return View(Grid([Column(width=min(size.width // 2, 18)), Column(right=True), Column()], rows, gap=1))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "control" or parameters[0] in controls.available(self.scene.status)

    def action_smooth(self, step: int) -> None:
        self.change(smoothing=SMOOTHING[min(max(SMOOTHING.index(self.state.smoothing) + step, 0), len(SMOOTHING) - 1)])

    def action_control(self, action: Action | Literal["resume"]) -> None:
        controls.control(self, action)


def _rank_changes(scene: Scene, query: str, top: int) -> list[str]:
    """For each neighbour, + if it is new since the list was last shown, and ↑ if it has risen."""
    now = [found.word for found in scene.neighbours(query)]
    before = scene.memo(("before", query), lambda: scene.source_memos.get(("shown", query), now))[:top]
    scene.source_memos["shown", query] = now
    if not scene.live:
        return ["  "] * top
    return ["+ " if word not in before else "↑ " if before.index(word) > at else "  " for at, word in enumerate(now)]


LOSS_HELP = """The true mean loss, unclipped. The faint curve is the same before smoothing. Held-out loss is on text \
that is not trained on: when it rises, more epochs only memorise. For full softmax, no model can go under the entropy \
floor, and one that knows only word frequencies scores the upper line."""
SCORES_HELP = """Word similarity (Spearman's correlation with people's ratings) and analogies (the share right), on \
the items whose words are among those that the title counts. Analogies are easier among fewer words. `train --eval` \
asks for these scores."""
ITEMS_HELP = """The last items of some groups are not trained on. Hit rate is the share of them that are among the ten \
predicted, and NDCG also rewards a high place there. Popularity offers the best-sellers, and co-occurrence the items \
most often counted near the history's. Up to 2,000 groups are scored here, and all by `w2vtui eval`."""
NEAR_HELP = """The nearest words to each pinned word, in the newest vectors that the trainer has published. + marks \
one that has just come into the list, and ↑ one that has moved up."""
RATE_HELP = """The learning rate, with your changes to it."""
CHURN_HELP = """The share of probe words' nearest neighbours that changed since the measure before. When it is near \
zero, more training changes little."""
SPEED_HELP = """Words of the corpus gone through each second."""
HEALTH_HELP = """What is wrong and what cures it, then the run in figures. Churn is the share of neighbours that \
changed lately. The run is checked for divergence, collapse, a plateau and too much subsampling."""
