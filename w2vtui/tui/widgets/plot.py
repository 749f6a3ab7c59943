"""A plot as a Rich renderable: curves, dots, arrows, levels and labelled points. Later layers lie on top."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.text import Text

from w2vtui.text import visible
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.canvas import Canvas, column_at, row_at
from w2vtui.tui.widgets.crosshair import Series, draw_crosshair

LONGEST_LABEL = 20
MARKERS = "●□△×◇▽"
"""They tell curves apart where there is no colour."""
FAR_LEVEL = 1.5
"""A level that is further than this many times the curves' height from them is only named, at the plot's edge."""


@dataclass(frozen=True)
class Polyline:
    """Points joined in order; NaN leaves a gap. One with a name is in the legend."""

    x: ArrayLike
    y: ArrayLike
    style: str = "accent"
    name: str = ""
    marker: str = ""
    """Drawn on the curve and in the legend. Named curves that share a plot get one of `MARKERS` by default."""
    glyph: ClassVar[str] = "━"

    def series(self, x: Axis, y: Axis) -> Series:
        """The points that these axes can show."""
        across, up = np.asarray(self.x, float), np.asarray(self.y, float)
        shown = np.isfinite(x.scaled(across)) & np.isfinite(y.scaled(up))
        return Series(across[shown], up[shown], self.style, self.marker or ("•" if isinstance(self, Dots) else "●"))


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
    """A glyph on the x axis. Those with a name are in the legend. Where several meet, the earlier keep their place."""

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
    crosshair: float | None = None
    """Where values are read off, from 0 at the first point to 1 at the last."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        yield from self.draw(options.max_width, self.height or options.max_height)[0]

    def draw(self, width: int, height: int) -> tuple[list[Text], list[str]]:
        """The plot's lines, and the texts of the labels that found room."""
        layers = _with_markers(self.layers)
        legend = _legend(layers, width, 1 + height // 12)
        axis_rows, axis_columns = (2, 6) if self.axes else (0, 0)
        rows = max(height - axis_rows - len(legend), 1)
        points = [layer for layer in self.layers if isinstance(layer, Polyline | Label)]
        heights = np.concatenate([[], *(np.ravel(layer.y) for layer in points)])
        levels = self._near_levels(heights)
        margin = 0.08 if any(isinstance(layer, Label) for layer in points) else 0
        x = self.x.around(np.concatenate([[], *(np.ravel(layer.x) for layer in points)]), margin)
        y = self.y.around(np.concatenate([levels, heights]), margin or 0.01)
        if self.square:
            x, y = _squared(x, y, max(width - axis_columns, 1) / (2 * rows))
        free = self.axes and not (self.square or y.log) and None in (self.y.low, self.y.high)
        y, values = y.on_rows(rows) if free else (y, y.ticks(max(rows // 2, 2)))
        ticks = {row_at(y.share(value), rows): label for value, label in zip(values, y.labels(values), strict=True)}
        left = max(map(len, ticks.values())) + 2 if self.axes else 0
        canvas = Canvas(max(width - left, 1), rows)
        written = self._draw(canvas, layers, x, y)
        lines = [canvas.line(row) for row in range(rows)]
        if self.axes:
            edges = (((ticks.get(row, "") + " ").rjust(left - 1), "┤" if row in ticks else "│") for row in range(rows))
            lines = [Text.assemble((t, "muted"), (e, "faint"), line) for (t, e), line in zip(edges, lines, strict=True)]
            lines += self._x_axis(x, left, canvas.columns)
        indent = min([left, *(width - line.cell_len for line in legend)])
        lines += [Text.assemble(" " * indent, line) for line in legend]
        for line in lines:
            line.no_wrap, line.overflow = True, "crop"
        return lines, written

    def _near_levels(self, heights: np.ndarray) -> list[float]:
        """The levels that the y axis can take in without flattening the curves."""
        levels = [layer.y for layer in self.layers if isinstance(layer, Level)]
        shares = self.y.around(heights, 0).share(levels)
        return [y for y, share in zip(levels, shares, strict=True) if -FAR_LEVEL <= share <= 1 + FAR_LEVEL]

    def _draw(self, canvas: Canvas, layers: Sequence[Layer], x: Axis, y: Axis) -> list[str]:
        right, bottom = 2 * canvas.columns - 1, 4 * canvas.rows - 1
        captions, labels = [], []
        canvas.alternating = list(dict.fromkeys(layer.style for layer in _named_curves(layers)))
        for layer in layers:
            if isinstance(layer, Polyline):
                _draw_line(canvas, layer, right * x.share(layer.x), bottom * (1 - y.share(layer.y)))
            elif isinstance(layer, Level) and 0 <= (up := y.share(layer.y)) <= 1:
                across = np.arange(0, right, 2)
                canvas.dots(across, np.full(len(across), bottom * (1 - up)), "muted")
                captions.append((canvas.row_at(up), f" {layer.text}"))
            elif isinstance(layer, Level):
                above = y.share(layer.y) > 1
                captions.append((0, f" ↑ {layer.text}") if above else (canvas.rows - 1, f" ↓ {layer.text}"))
            elif isinstance(layer, Label) and 0 <= x.share(layer.x) <= 1 and 0 <= y.share(layer.y) <= 1:
                labels.append((canvas.row_at(y.share(layer.y)), canvas.column_at(x.share(layer.x)), layer))
        if self.crosshair is not None:
            draw_crosshair(canvas, [layer.series(x, y) for layer in _readable(layers)], x, y, self.crosshair)
        for row, text in captions:
            places = [(at, column) for column in (canvas.columns - cell_len(text), 0) for at in (row, row - 1, row + 1)]
            places.sort(key=lambda place: text[1] in "↑↓" and canvas.dotted(place[0], place[1], cell_len(text)))
            any(canvas.write(at, column, text, "muted") for at, column in places)
        _draw_markers(canvas, [layer.series(x, y) for layer in _named_curves(layers) if layer.marker], x, y)
        return _draw_labels(canvas, labels)

    def _x_axis(self, x: Axis, left: int, columns: int) -> list[Text]:
        axis = Canvas(left + columns, 2)

        def column(value: float) -> int:
            return left + column_at(x.share(value), columns)

        axis.write(1, left + columns - cell_len(x.name), x.name, "muted")
        marks = [mark for mark in self.layers if isinstance(mark, AxisMark) and 0 <= x.share(mark.x) <= 1]
        for at, glyph, style in dict.fromkeys((column(mark.x), mark.glyph, mark.style) for mark in marks):
            nearest = sorted(range(left, left + columns), key=lambda free: (abs(free - at), -free))
            any(axis.write(0, free, glyph, style) for free in nearest)
        for tick in x.ticks(max(min(columns // 7, 10), 2)):
            text = x.label(tick)
            if axis.write(1, min(column(tick) - len(text) // 2, left + columns - len(text)), text, "muted", (1, 1)):
                axis.write(0, column(tick), "┬", "faint")
        for at in range(left - 1, left + columns):
            axis.write(0, at, "─" if at >= left else "╰", "faint")
        return [axis.line(0), axis.line(1)]


def with_crosshair(body: RenderableType, place: float | None) -> RenderableType | None:
    """The same body with a crosshair on its plots, or None if it has no plot with values to read."""
    if isinstance(body, Plot):
        return replace(body, crosshair=place) if body.axes and not body.square and _readable(body.layers) else None
    if isinstance(body, Group):
        parts = [with_crosshair(part, place) for part in body.renderables]
        if any(parts):
            return Group(*(new or old for new, old in zip(parts, body.renderables, strict=True)))
    return None


def _readable(layers: Sequence[Layer]) -> list[Polyline]:
    """Faint layers are only a background."""
    return [one for one in layers if isinstance(one, Polyline) and not isinstance(one, Arrow) and one.style != "faint"]


def _named_curves(layers: Sequence[Layer]) -> list[Polyline]:
    return [layer for layer in layers if type(layer) is Polyline and layer.name]


def _with_markers(layers: Sequence[Layer]) -> list[Layer]:
    curves = _named_curves(layers)
    marked: dict[int, Layer] = {
        id(curve): replace(curve, marker=curve.marker or marker) for curve, marker in zip(curves, cycle(MARKERS))
    }
    return [marked.get(id(layer), layer) if len(curves) > 1 else layer for layer in layers]


def _legend(layers: Sequence[Layer], width: int, most: int) -> list[Text]:
    named = [layer for layer in layers if isinstance(layer, Polyline | AxisMark) and layer.name]
    keys = {((isinstance(one, Polyline) and one.marker) or one.glyph, one.name): one.style for one in named}
    lines: list[Text] = []
    for (glyph, name), style in keys.items():
        key = Text.assemble((glyph, style), (f" {visible(name)}", "muted"))
        if lines and lines[-1].cell_len + 2 + key.cell_len <= width:
            key = Text.assemble(lines.pop(), "  ", key)
        lines.append(key)
    return lines[:most]


def _draw_markers(canvas: Canvas, curves: Sequence[Series], x: Axis, y: Axis) -> None:
    """Put each curve's marker on it twice, at other places than the other curves' markers."""
    for number, curve in enumerate(curves):
        across, up = x.share(curve.x), y.share(curve.y)
        for half in (0, 1) if len(across) else ():
            at = across[0] + (across[-1] - across[0]) * (half + (number + 1) / (len(curves) + 0.5)) / 2
            canvas.write(canvas.row_at(np.interp(at, across, up)), canvas.column_at(at), curve.marker, curve.style)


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


def _draw_labels(canvas: Canvas, labels: Sequence[tuple[int, int, Label]]) -> list[str]:
    """Draw each point together with its word, so that a later point never crowds out an earlier word."""
    return [one.text for row, at, one in labels if canvas.label(row, at, one.marker, label_text(one.text), one.style)]


def label_text(word: str) -> str:
    text = visible(word)
    return set_cell_size(text, LONGEST_LABEL - 1) + "…" if cell_len(text) > LONGEST_LABEL else text


def _squared(x: Axis, y: Axis, aspect: float) -> tuple[Axis, Axis]:
    """Axes with equal units. `aspect` is the plot's width over its height, as it looks on screen."""
    (left, right), (bottom, top) = x.ends, y.ends
    half = max((right - left) / aspect, top - bottom) / 2
    across, up = (left + right) / 2, (bottom + top) / 2
    reach = half * aspect
    return replace(x, low=across - reach, high=across + reach), replace(y, low=up - half, high=up + half)
