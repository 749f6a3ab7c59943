"""A trace's vectors on a plane, with an arrow for the step that each is about to take."""

import numpy as np
from textual.geometry import Size

from w2vtui.tracing.trace import Trace
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.plot import Arrow, Label, Layer, Plot, Polyline

ROOMY = Size(54, 14)
"""From this size on, a model of two dimensions also shows its commonest words, until the arrows need the room."""
BACKGROUND_WORDS = 30
SHORTEST = 0.15
"""Steps are magnified if the longest is under this share of the picture."""


def plane_view(trace: Trace, arrows: bool, size: Size) -> View:
    roomy, flat = size.width >= ROOMY.width and size.height >= ROOMY.height, trace.u.shape[1] <= 2
    most = 6 if roomy else 3
    inputs, columns, basis = trace.inputs[: most - 1], trace.columns(most)[: most + 1], trace.plane
    names = [f"u {word}" for word in inputs] + [f"v {trace.output(j)[0]}" for j in columns]
    styles = ["bold accent"] * len(inputs) + ["good" if trace.errors[:, j].sum() < 0 else "bad" for j in columns]
    before, after = (np.vstack([one.u[: len(inputs)], one.v[columns]]) @ basis for one in (trace, trace.after))
    first_u_and_v = before[[0, len(inputs)] if columns else [0]]
    layers: list[Layer] = [Polyline([0, x], [0, y], "faint") for x, y in first_u_and_v]
    detail = ""
    if arrows:
        scale = _magnification(before, after - before)
        detail = f"steps ×{scale:g}" if scale > 1 else ""
        tips = before + scale * (after - before)
        layers += [Arrow([x, to_x], [y, to_y], "warn") for (x, y), (to_x, to_y) in zip(before, tips, strict=True)]
    points = dict(zip(names, zip(before, styles, strict=True), strict=True))
    layers += [Label(x, y, name, style, "●" if name[0] == "u" else "◆") for name, ((x, y), style) in points.items()]
    layers.append(Label(0, 0, "", "muted", "+"))
    if flat and roomy and not arrows and not trace.embedding.tables.has_ngrams:
        rows = np.setdiff1d(np.arange(min(BACKGROUND_WORDS, len(trace.embedding.words))), trace.example.inputs)
        others = zip(rows.tolist(), trace.weights.rows("centre", rows) @ basis, strict=True)
        layers += [Label(x, y, trace.embedding.words[row], "muted", "·") for row, (x, y) in others]
    caption = None if flat else "on the plane of u and v"
    return View(Plot(layers, axes=roomy, square=True), detail, caption)


def _magnification(points: np.ndarray, steps: np.ndarray) -> float:
    """1, or the round factor that makes the longest step easy to see."""
    extent, longest = np.ptp(np.vstack([points, [0, 0]]), axis=0).max(), np.linalg.norm(steps, axis=1).max()
    if not 0 < longest < SHORTEST * extent < np.inf:
        return 1
    wanted = 1.5 * SHORTEST * extent / longest
    power = 10 ** np.floor(np.log10(wanted))
    return float(next(digit * power for digit in (1, 2, 5, 10) if digit * power >= wanted))
