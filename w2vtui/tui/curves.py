"""A run's curves as plots."""

import math
from collections.abc import Callable

import numpy as np
from textual.geometry import Size

from w2vtui.analysis.curves import smooth, thin
from w2vtui.objectives.base import objective_for
from w2vtui.runs.reader import POINT_CURVES, Status
from w2vtui.tui.palette import series
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import AxisMark, Layer, Level, Plot, Polyline

MARKS = {
    "pause": ("‖", "warn"),
    "continue": ("▸", "good"),
    "rate": ("◆", "second"),
    "checkpoint": ("○", "muted"),
    "stop": ("■", "warn"),
    "early stop": ("■", "good"),
    "resume": ("↺", "good"),
}
SCORE_TITLES = {"wordsim353": "WS-353", "simlex999": "SimLex", "hit_rate": "hit rate", "ndcg": "NDCG"}
ITEM_SCORES = ("hit_rate", "ndcg")
BASELINES = {"cooccurrence": ("co-occurrence", "second"), "popularity": ("popularity", "muted")}


def four_digits(value: float) -> str:
    return f"{value:#.4g}".rstrip(".")


def score_names(scene: Scene) -> list[str]:
    baselines = [f"{score}_{baseline}" for score in ITEM_SCORES for baseline in BASELINES]
    return [name for name in scene.curves if name not in (*POINT_CURVES, "churn", "validation", *baselines)]


def epoch_axis(status: Status | None) -> tuple[Axis, float]:
    """An x axis that spans the whole run, and the number of words in one of its units."""
    if status is None or not status.corpus_words:
        return Axis(0, name="words"), 1
    done = status.words / status.corpus_words
    return Axis(0, max(status.epochs, math.ceil(done - 0.01)), name="epoch"), status.corpus_words


def loss_view(scene: Scene, status: Status, smoothing: float, log: bool, size: Size) -> View:
    axis, unit = epoch_axis(status)
    words, _, losses = scene.curves["loss"]
    x, held_out = words / unit, scene.curves.get("validation")
    # Far above the curve, the untrained model's level would only flatten it.
    levels = {name: y for name, y in status.references.items() if name != "untrained" or (losses > 0.9 * y).any()}
    layers: list[Layer] = [Level(y, f"{name} {y:.2f}") for name, y in levels.items()]
    if smoothing:
        layers.append(Polyline(*thin(x, losses, 2 * size.width), "faint"))
    layers.append(Polyline(*thin(x, smooth(losses, smoothing), 2 * size.width), name="training" if held_out else ""))
    if held_out:
        name = f"held-out {four_digits(status.measures['validation'])}"
        layers.append(Polyline(held_out.words / unit, held_out.values, "warn", name))
    for mark in sorted(scene.marks, key=lambda mark: mark.action != "checkpoint"):
        glyph, style = ("!", "bad") if mark.error else MARKS.get(mark.action, ("▲", "warn"))
        layers.append(AxisMark(mark.words / unit, glyph, style, mark.label))
    layers += [AxisMark(at, "✗", "bad", "not finite") for at in x[~np.isfinite(losses)][:1]]
    loss, settings = losses[-1] if status.loss is None else status.loss, status.settings
    objective = objective_for(settings) if settings else None
    detail = f"{four_digits(loss)}  {objective.loss_detail(loss) if objective else ''}".strip()
    per = objective.loss_unit if objective else "pair"
    caption = "lower is better" + (f", smoothed {smoothing:g}" if smoothing else "") + (", log scale" if log else "")
    return View(Plot(layers, axis, Axis(log=log)), detail, caption, name=f"loss per {per}")


def scores_view(scene: Scene, state: object, size: Size) -> View:
    axis, unit = epoch_axis(scene.status)
    lines = []
    for number, name in enumerate(score_names(scene)):
        words, _, values = scene.curves[name]
        lines.append(Polyline(words / unit, values, series(number), f"{SCORE_TITLES.get(name, name)} {values[-1]:.2f}"))
    return View(Plot(lines, axis))


def item_score_view(name: str, scene: Scene, state: object, size: Size) -> View:
    """The model's curve, over the level of each baseline."""
    axis, unit = epoch_axis(scene.status)
    words, _, values = scene.curves[name]
    lines = []
    for baseline, (title, style) in BASELINES.items():
        level = scene.curves[f"{name}_{baseline}"].values[-1]
        lines.append(Polyline([0, words[-1] / unit], [level, level], style, f"{title} {level:.3f}"))
    return View(Plot([*lines, Polyline(words / unit, values, name="model")], axis, Axis(0)), f"{values[-1]:.3f}")


def trend_view(name: str, label: Callable[[float], str], style: str, scene: Scene, state: object, size: Size) -> View:
    curve = scene.curves.get(name)
    if curve is None or not len(curve.values):
        raise Empty("Not measured yet." if scene.live else "It was not measured.")
    axis, unit = epoch_axis(scene.status)
    plot = Plot([Polyline(curve.words / unit, curve.values, style)], axis, Axis(0, label=label))
    return View(plot, label(curve.values[-1]))
