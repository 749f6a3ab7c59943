"""A run's curves as plots."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from textual.geometry import Size

from w2vtui.analysis.curves import smooth, thin
from w2vtui.analysis.scoring.names import ITEM_MEASURES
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
AXIS_ENDS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
FEW_POINTS = 10
BASELINES = {"cooccurrence": ("co-occurrence", "second"), "popularity": ("popularity", "muted")}


def four_digits(value: float) -> str:
    return f"{value:#.4g}".rstrip(".")


def score_names(scene: Scene) -> list[str]:
    baselines = [f"{score}_{baseline}" for score in ITEM_MEASURES for baseline in BASELINES]
    return [name for name in scene.curves if name not in (*POINT_CURVES, "churn", "validation", *baselines)]


def epoch_axis(status: Status | None) -> tuple[Axis, float]:
    """An x axis for what has been trained, and the number of words in one of its units.

    It grows in steps, so that a live curve is seldom drawn anew.
    """
    if status is None or not status.corpus_words or not status.words:
        return Axis(0, name="words"), 1
    done = status.words / status.corpus_words
    power = 10.0 ** math.floor(math.log10(done))
    end = next(step * power for step in AXIS_ENDS if step * power >= done * 0.999)
    return Axis(0, status.epochs if 0.999 * done <= status.epochs < end else end, name="epoch"), status.corpus_words


def loss_axis(curves: Sequence[Polyline], keep: Sequence[float] = ()) -> Axis:
    """A y axis that leaves out the top of the first steep fall, where it would flatten the rest. It reaches `keep`."""
    axis = Axis()
    points = [one for curve in curves if len((one := curve.series(axis, axis)).x) >= FEW_POINTS]
    if not points or len(points) < len(curves):
        return axis
    low, high = min(one.y.min() for one in points), max(one.y.max() for one in points)
    later = max(one.y[one.x >= one.x[0] + np.ptp(one.x) / 10].max() for one in points)
    top = max(low + 1.5 * (later - low), low + (high - low) / 10, *filter(math.isfinite, keep))
    return Axis(high=top) if top < high else axis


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
    keep = [*(y for name, y in levels.items() if name != "untrained"), *(held_out.values if held_out else ())]
    y = Axis(log=True) if log else loss_axis([Polyline(x, losses)], keep)
    for mark in sorted(scene.marks, key=lambda mark: (mark.action != "rate", mark.action == "checkpoint")):
        glyph, style = ("!", "bad") if mark.error else MARKS.get(mark.action, ("▲", "warn"))
        layers.append(AxisMark(mark.words / unit, glyph, style, mark.label))
    layers += [AxisMark(at, "✗", "bad", "not finite") for at in x[~np.isfinite(losses)][:1]]
    loss, settings = losses[-1] if status.loss is None else status.loss, status.settings
    objective = objective_for(settings) if settings else None
    detail = f"{four_digits(loss)}  {objective.loss_detail(loss) if objective else ''}".strip()
    per = objective.loss_unit if objective else "pair"
    notes = ["lower is better" if y.high is None else f"starts at {four_digits(losses[0])}"]
    notes += [f"smoothed {smoothing:g}"] if smoothing else []
    notes += ["log scale"] if log else []
    return View(Plot(layers, axis, y), detail, ", ".join(notes), name=f"loss per {per}")


def scores_view(scene: Scene, state: object, size: Size) -> View:
    axis, unit = epoch_axis(scene.status)
    lines = []
    for number, name in enumerate(score_names(scene)):
        words, _, values = scene.curves[name]
        lines.append(Polyline(words / unit, values, series(number), f"{SCORE_TITLES.get(name, name)} {values[-1]:.2f}"))
    return View(Plot(lines, axis), scene.status.scored_among if scene.status else "")


def item_score_view(name: str, scene: Scene, state: object, size: Size) -> View:
    """The model's curve, over the level of each baseline."""
    axis, unit = epoch_axis(scene.status)
    words, _, values = scene.curves[name]
    lines = []
    for baseline, (title, style) in BASELINES.items():
        level = scene.curves[f"{name}_{baseline}"].values[-1]
        lines.append(Polyline([0, words[-1] / unit], [level, level], style, f"{title} {level:.3f}"))
    return View(Plot([*lines, Polyline(words / unit, values, name="model")], axis), f"{values[-1]:.3f}")


def trend_view(name: str, label: Callable[[float], str], style: str, scene: Scene, state: object, size: Size) -> View:
    curve = scene.curves.get(name)
    if curve is None or not len(curve.values):
        raise Empty("Not measured yet." if scene.live else "It was not measured.")
    axis, unit = epoch_axis(scene.status)
    plot = Plot([Polyline(curve.words / unit, curve.values, style)], axis, Axis(label=label))
    return View(plot, label(curve.values[-1]))
