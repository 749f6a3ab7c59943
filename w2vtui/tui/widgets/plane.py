"""A trace's vectors on a plane, with an arrow for the step that each is about to take."""

from collections.abc import Collection, Sequence

import numpy as np
from textual.geometry import Size

from w2vtui.errors import InputError
from w2vtui.tracing.trace import Trace
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import MARKERS, Arrow, Label, Layer, Plot, Polyline

ROOMY = Size(54, 14)
"""From this size on, a model of two dimensions also shows its commonest words, until the arrows need the room."""
BACKGROUND_WORDS = 30
SHORTEST = 0.15
"""Steps are magnified if the longest is under this share of the picture."""
PLANE_HELP = """● is a u and ◆ a v: green ones are pulled and red ones pushed. An arrow is the step at the present \
rate; if it is too short to see, all are magnified by the factor in the title. With more than two dimensions, vectors \
are projected on the plane of the first u and v, whose lengths and angle are true."""


def plane_view(trace: Trace, arrows: bool, size: Size, most: int | None = None) -> View:
    """It shows u, and at most so many v: those that are pulled first. By default their number goes by the room."""
    roomy, flat = size.width >= ROOMY.width and size.height >= ROOMY.height, trace.u.shape[1] <= 2
    most, basis = most or (7 if roomy else 4), trace.plane
    columns = sorted(trace.columns(most), key=lambda j: not trace.targets[j])[:most]
    names = [f"u {trace.inputs[0]}", *(f"v {trace.output(j)[0]}" for j in columns)]
    styles = ["bold accent", *("good" if trace.errors[0, j] < 0 else "bad" for j in columns)]
    before, after = (np.vstack([one.u, one.v[columns]]) @ basis for one in (trace, trace.after))
    layers: list[Layer] = [Polyline([0, x], [0, y], "faint") for x, y in before[:2]]
    detail = ""
    if arrows:
        scale = _magnification(before, after - before)
        detail = f"steps ×{scale:g}" if scale > 1 else ""
        tips = before + scale * (after - before)
        layers += [Arrow([x, to_x], [y, to_y], "warn") for (x, y), (to_x, to_y) in zip(before, tips, strict=True)]
    points: dict[str, tuple[np.ndarray, str]] = {}
    for name, point, style in zip(names, before, styles, strict=True):
        points.setdefault(name, (point, style))
    layers += [Label(x, y, name, style, "●" if name[0] == "u" else "◆") for name, ((x, y), style) in points.items()]
    layers.append(Label(0, 0, "", "muted", "+"))
    if flat and roomy and not arrows and not trace.embedding.tables.has_ngrams:
        rows = np.setdiff1d(np.arange(min(BACKGROUND_WORDS, len(trace.embedding.words))), trace.example.inputs)
        others = zip(rows.tolist(), trace.weights.rows("centre", rows) @ basis, strict=True)
        layers += [Label(x, y, f"u {trace.embedding.words[row]}", "muted", "·") for row, (x, y) in others]
    caption = None if flat else "on the plane of u and v"
    return View(Plot(layers, axes=roomy, square=True), detail, caption)


def words_view(trace: Trace, arrow: bool, size: Size, groups: Sequence[Collection[str]]) -> View:
    """Every word's u in a small model of two dimensions, marked by which of two groups it is in."""
    points, layers, detail = trace.weights.rows("centre", None), list[Layer](), ""
    if not np.isfinite(points).all():
        raise InputError("The numbers have overflowed: the rate was far too high. Lower it, and reset.")
    if arrow:
        scale = _magnification(points, trace.after.u - trace.u)
        detail = f"step ×{scale:g}" if scale > 1 else ""
        across, up = np.vstack([trace.u, trace.u + scale * (trace.after.u - trace.u)]).T
        layers.append(Arrow(across, up, "warn"))
    for row in np.argsort(trace.embedding.require_counts(), kind="stable"):  # rare words say most, and get room first
        word, (x, y) = trace.embedding.words[row], points[row]
        group = next((number for number, words in enumerate(groups) if word in words), None)
        layers.append(
            Label(x, y, word, *(("muted", "·") if group is None else (("good", "third")[group], MARKERS[group])))
        )
    return View(Plot(layers, axes=size.height >= ROOMY.height), detail)


def _magnification(points: np.ndarray, steps: np.ndarray) -> float:
    """1, or the round factor that makes the longest step easy to see."""
    extent, longest = np.ptp(np.vstack([points, [0, 0]]), axis=0).max(), np.linalg.norm(steps, axis=1).max()
    if not 0 < longest < SHORTEST * extent < np.inf:
        return 1
    wanted = 1.5 * SHORTEST * extent / longest
    power = 10 ** np.floor(np.log10(wanted))
    return float(next(digit * power for digit in (1, 2, 5, 10) if digit * power >= wanted))
