"""A plot as a Rich renderable: curves, dots, arrows, levels and labelled points. Later layers lie on top."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions
from rich.text import Text

from w2vtui.text import visible
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.canvas import Canvas

LONGEST_LABEL = 20


@dataclass(frozen=True)
class Polyline:
    """Points joined in order; NaN leaves a gap. One with a name is in the legend."""

    x: ArrayLike
    y: ArrayLike
    style: str = "accent"
    name: str = ""
    glyph: ClassVar[str] = "━"


class Dots(Polyline):
    """Points that are not joined."""

    glyph = "•"


class Histogram(Polyline):
    """A histogram: filled from the floor up to each y, for x evenly spaced on the axis."""


class Arrow(Polyline):
    """From the first point to the last, with a head."""


class Label(NamedTuple):
    """A point and its word. Where there is no room for all the words, the earlier labels get theirs."""

    x: float
    y: float
    text: str
    style: str = "text"
    marker: str = "•"


class Level(NamedTuple):
    """A dotted line across the plot."""

    y: float
    text: str


class AxisMark(NamedTuple):
    """A glyph on the x axis. Those with a name are in the legend."""

    x: float
    glyph: str = "▲"
    style: str = "warn"
    name: str = ""


Layer = Polyline | Label | Level | AxisMark


@dataclass(frozen=True)
class Plot:
    layers: Sequence[Layer]
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    axes: bool = True
    square: bool = False
    """Widen one linear axis until a unit is as long on both."""
    height: int | None = None
    """Lines to take, if not the whole panel."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        width, height = options.max_width, self.height or options.max_height
        legend = self._legend(width, 1 + height // 12)
        axis_rows, axis_columns = (2, 6) if self.axes else (0, 0)
        rows = max(height - axis_rows - len(legend), 1)
        points = [layer for layer in self.layers if isinstance(layer, Polyline | Label)]
        levels = [layer.y for layer in self.layers if isinstance(layer, Level)]
        margin = 0.08 if any(isinstance(layer, Label) for layer in points) else 0
        x = self.x.around(np.concatenate([[], *(np.ravel(layer.x) for layer in points)]), margin)
        y = self.y.around(np.concatenate([levels, *(np.ravel(layer.y) for layer in points)]), margin or 0.01)
        if self.square:
            x, y = _squared(x, y, max(width - axis_columns, 1) / (2 * rows))
        free = self.axes and not (self.square or y.log) and None in (self.y.low, self.y.high)
        y, values = y.on_rows(rows) if free else (y, y.ticks(max(rows // 2, 2)))
        ticks = {_row(y.share(value), rows): label for value, label in zip(values, y.labels(values), strict=True)}
        left = max(map(len, ticks.values())) + 2 if self.axes else 0
        canvas = Canvas(max(width - left, 1), rows)
        self._draw(canvas, x, y)
        lines = [canvas.line(row) for row in range(rows)]
        if self.axes:
            edges = (((ticks.get(row, "") + " ").rjust(left - 1), "┤" if row in ticks else "│") for row in range(rows))
            lines = [Text.assemble((t, "muted"), (e, "faint"), line) for (t, e), line in zip(edges, lines, strict=True)]
            lines += self._x_axis(x, left, canvas.columns)
        indent = min([left, *(width - line.cell_len for line in legend)])
        lines += [Text.assemble(" " * indent, line) for line in legend]
        for line in lines:
            line.no_wrap, line.overflow = True, "crop"
            yield line

    def _legend(self, width: int, most: int) -> list[Text]:
        named = [layer for layer in self.layers if isinstance(layer, Polyline | AxisMark) and layer.name]
        keys = {(layer.glyph, layer.name): layer.style for layer in named}
        lines: list[Text] = []
        for (glyph, name), style in keys.items():
            key = Text.assemble((glyph, style), (f" {visible(name)}", "muted"))
            if lines and lines[-1].cell_len + 2 + key.cell_len <= width:
                key = Text.assemble(lines.pop(), "  ", key)
            lines.append(key)
        return lines[:most]

    def _draw(self, canvas: Canvas, x: Axis, y: Axis) -> None:
        right, bottom = 2 * canvas.columns - 1, 4 * canvas.rows - 1
        captions, labels = [], []
        canvas.alternating = list(
            dict.fromkeys(layer.style for layer in self.layers if type(layer) is Polyline and layer.name)
        )
        for layer in self.layers:
            if isinstance(layer, Polyline):
                _draw_line(canvas, layer, right * x.share(layer.x), bottom * (1 - y.share(layer.y)))
            elif isinstance(layer, Level) and 0 <= (up := y.share(layer.y)) <= 1:
                across = np.arange(0, right, 2)
                canvas.dots(across, np.full(len(across), bottom * (1 - up)), "muted")
                captions.append((_row(up, canvas.rows), f" {layer.text}"))
            elif isinstance(layer, Label) and 0 <= x.share(layer.x) <= 1 and 0 <= y.share(layer.y) <= 1:
                labels.append((_row(y.share(layer.y), canvas.rows), _column(x.share(layer.x), canvas.columns), layer))
        for row, text in captions:
            column = canvas.columns - cell_len(text)
            any(canvas.write(at, column, text, "muted") for at in (row, row - 1, row + 1))
        _draw_labels(canvas, labels)

    def _x_axis(self, x: Axis, left: int, columns: int) -> list[Text]:
        axis = Canvas(left + columns, 2)

        def column(value: float) -> int:
            return left + _column(x.share(value), columns)

        axis.write(1, left + columns - cell_len(x.name), x.name, "muted")
        for mark in reversed(self.layers):
            if isinstance(mark, AxisMark) and 0 <= x.share(mark.x) <= 1:
                any(axis.write(0, column(mark.x) + aside, mark.glyph, mark.style) for aside in (0, -1, 1))
        for tick in x.ticks(max(min(columns // 7, 10), 2)):
            text = x.label(tick)
            if axis.write(1, min(column(tick) - len(text) // 2, left + columns - len(text)), text, "muted", (1, 1)):
                axis.write(0, column(tick), "┬", "faint")
        for at in range(left - 1, left + columns):
            axis.write(0, at, "─" if at >= left else "╰", "faint")
        return [axis.line(0), axis.line(1)]


def _row(share: np.ndarray, rows: int) -> int:
    return round((4 * rows - 1) * (1 - float(share))) // 4


def _column(share: np.ndarray, columns: int) -> int:
    return round((2 * columns - 1) * float(share)) // 2


def _draw_line(canvas: Canvas, line: Polyline, x: np.ndarray, y: np.ndarray) -> None:
    if isinstance(line, Histogram) and len(x):
        across = np.arange(2 * canvas.columns)
        distances = abs(across[:, None] - np.nan_to_num(x, nan=np.inf))
        near = distances.min(axis=1) <= max(np.ptp(x.clip(-1e9, 1e9)) / max(len(x) - 1, 1) / 2, 0.5)
        tops = np.where(near & (np.asarray(line.y) > 0)[distances.argmin(axis=1)], y[distances.argmin(axis=1)], np.nan)
        canvas.segments(across, tops, across, np.full(len(across), 4 * canvas.rows - 1), line.style)
        return
    canvas.dots(x, y, line.style)
    if not isinstance(line, Dots):
        canvas.segments(x[:-1], y[:-1], x[1:], y[1:], line.style)
    if isinstance(line, Arrow) and 3 <= math.dist((x[0], y[0]), (x[-1], y[-1])) < math.inf:
        back = np.arctan2(y[0] - y[-1], x[0] - x[-1]) + np.array([-0.55, 0.55])
        canvas.segments(x[[-1, -1]], y[[-1, -1]], x[-1] + 3 * np.cos(back), y[-1] + 3 * np.sin(back), line.style)


def _draw_labels(canvas: Canvas, labels: Sequence[tuple[int, int, Label]]) -> None:
    """Draw each point together with its word, so that a later point never crowds out an earlier word."""
    for row, column, label in labels:
        text = visible(label.text)
        if cell_len(text) > LONGEST_LABEL:
            text = set_cell_size(text, LONGEST_LABEL - 1) + "…"
        canvas.label(row, column, label.marker, text, label.style)


def _squared(x: Axis, y: Axis, aspect: float) -> tuple[Axis, Axis]:
    """Axes with equal units. `aspect` is the plot's width over its height, as it looks on screen."""
    (left, right), (bottom, top) = x.ends, y.ends
    half = max((right - left) / aspect, top - bottom) / 2
    across, up = (left + right) / 2, (bottom + top) / 2
    reach = half * aspect
    return replace(x, low=across - reach, high=across + reach), replace(y, low=up - half, high=up + half)
