"""Words scattered over a panel: where each is written, how they are drawn, and which one an arrow key leads to."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from w2vtui.tui.widgets.canvas import Canvas
from w2vtui.tui.widgets.plot import Label, label_text

GAP = 2
"""Cells between two words on a row."""
MOST_INK = 0.34
"""The share of the cells that words may take. More is a wall of text."""
NUDGES = sorted(
    ((down, right) for down in range(-4, 5) for right in range(-14, 15)),
    key=lambda nudge: (2.5 * nudge[0]) ** 2 + nudge[1] ** 2,
)


class Spot(NamedTuple):
    """Where a marker and its word are written."""

    row: int
    column: int
    width: int

    @property
    def middle(self) -> tuple[float, float]:
        """In dots from the top left."""
        return 2 * self.column + self.width, 4 * self.row + 1.5


def place(labels: Sequence[Label], columns: int, rows: int) -> dict[str, Spot]:
    """The free spot nearest to each label's point in the unit square, for as many as have one. The earlier go first."""
    taken, spots, ink = [0] * rows, {}, 0  # a bit for each cell of a row
    for label in labels:
        width = 1 + cell_len(label_text(label.text))
        row, column = round((1 - label.y) * (rows - 1)), round(label.x * (columns - width))
        with_gaps = (1 << width + 2 * GAP) - 1
        for down, right in NUDGES if ink <= MOST_INK * columns * rows else ():
            y, x = row + down, column + right
            if 0 <= y < rows and 0 <= x <= columns - width and not taken[y] & with_gaps << x:
                taken[y] |= (1 << width) - 1 << x + GAP
                spots[label.text], ink = Spot(y, x, width), ink + width
                break
    return spots


def draw_field(
    labels: Sequence[Label],
    spots: Mapping[str, Spot],
    cursor: str,
    linked: Sequence[str],
    whole: tuple[int, int],
    window: tuple[int, int, int, int],
) -> tuple[list[Text], int]:
    """The lines of a `window` (left, top, columns, rows) on a field of `whole` columns and rows, and its words' count.

    Lines join the cursor's word to the linked ones, and a label that is not written is a dot.
    """
    left, top, columns, rows = window
    canvas, corner, written = Canvas(columns, rows), np.array([2 * left, 4 * top]), 0
    middles, dots = {}, dict[str, list[np.ndarray]]()
    for label in labels:
        spot = spots.get(label.text)
        point = spot.middle if spot else (label.x * (2 * whole[0] - 1), (1 - label.y) * (4 * whole[1] - 1))
        middles[label.text] = point - corner
        if spot and canvas.write(
            spot.row - top, spot.column - left, label.marker + label_text(label.text), label.style
        ):
            written += 1
            before, after = "›‹" if label.text == cursor else "  "
            canvas.write(spot.row - top, spot.column - left - 1, before, "bold text")
            canvas.write(spot.row - top, spot.column - left + spot.width, after, "bold text")
        else:
            dots.setdefault(label.style.split()[-1], []).append(middles[label.text])
    if linked:
        x0, y0, x1, y1 = np.array([[*middles[cursor], *middles[word]] for word in linked]).T
        canvas.segments(x0, y0, x1, y1, "faint")
    for style, points in dots.items():
        x, y = np.array(points).T
        canvas.dots(x, y, style)
    return [canvas.line(row) for row in range(rows)], written


def next_word(places: Mapping[str, tuple[float, float]], word: str, right: int, down: int) -> str:
    """The nearest word in a direction, where going sideways counts double; or the same word, if there is none."""
    offsets = np.array(list(places.values())) - places[word]
    ahead, aside = offsets @ (right, down), abs(offsets @ (down, right))
    costs = np.where(ahead > 0, ahead + 2 * aside, np.inf)
    return list(places)[costs.argmin()] if np.isfinite(costs.min()) else word
