"""Reading values off a plot: a line across it, and the nearest real point of each curve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.canvas import Canvas


class Series(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    style: str
    marker: str


def draw_crosshair(canvas: Canvas, curves: Sequence[Series], x: Axis, y: Axis, place: float) -> None:
    """`place` is from 0 at the leftmost point to 1 at the rightmost. A curve that does not reach it is left out."""
    spans = [(curve, x.share(curve.x)) for curve in curves if len(curve.x)]
    if not spans:
        return
    first, last = min(along.min() for _, along in spans), max(along.max() for _, along in spans)
    at, cell = np.clip(first + place * (last - first), 0, 1), 1 / canvas.columns
    nearest = [(curve, along, int(abs(along - at).argmin())) for curve, along in spans]
    nearest = [one for one in nearest if one[1].min() - cell <= at <= one[1].max() + cell] or nearest
    closest, _, point = min(nearest, key=lambda one: abs(one[1][one[2]] - at))
    lines = [(f"{x.name} {x.reading(closest.x[point])}".strip(), "muted")]
    lines += [(f"{curve.marker} {y.reading(curve.y[n])}", f"bold {curve.style}") for curve, _, n in nearest]
    column, width = canvas.column_at(at), max(cell_len(text) for text, _ in lines) + 2
    left = column + 2 if column + 2 + width <= canvas.columns else max(column - 1 - width, 0)
    for row, (text, style) in enumerate(lines):
        canvas.write(row, left, f" {text}".ljust(width), style)
    for curve, along, n in nearest:
        canvas.write(canvas.row_at(y.share(curve.y[n])), canvas.column_at(along[n]), curve.marker, curve.style)
    canvas.rule(column, canvas.row_at(y.share(closest.y[point])))
