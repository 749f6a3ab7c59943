"""A grid of braille dots, two by four to a cell, with text on top that never overlaps other text."""

from itertools import groupby

import numpy as np
from rich.cells import cell_len
from rich.text import Text

BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint8)


def row_at(share: float | np.ndarray, rows: int) -> int:
    return round((4 * rows - 1) * (1 - float(share))) // 4


def column_at(share: float | np.ndarray, columns: int) -> int:
    return round((2 * columns - 1) * float(share)) // 2


class Canvas:
    """Positions are in dots from the top left; rows and columns are in cells."""

    def __init__(self, columns: int, rows: int) -> None:
        self.columns, self.rows = columns, rows
        self.bits = np.zeros((rows, columns), np.uint8)
        self.styles = np.full((rows, columns), "", object)
        self.taken = np.zeros((rows, columns), bool)
        self.letters: dict[tuple[int, int], str] = {}
        self.alternating: list[str] = []
        """Styles that take turns in the cells that they share, so that none hides another."""

    def row_at(self, share: float | np.ndarray) -> int:
        """The row at this share of the height, from the bottom."""
        return row_at(share, self.rows)

    def column_at(self, share: float | np.ndarray) -> int:
        return column_at(share, self.columns)

    def dots(self, x: np.ndarray, y: np.ndarray, style: str) -> None:
        """Draw dots. A cell has one colour, so they take the place of its dots in any other style."""
        x, y = np.round(x), np.round(y)
        inside = (x >= 0) & (x < 2 * self.columns) & (y >= 0) & (y < 4 * self.rows)
        x, y = x[inside].astype(int), y[inside].astype(int)
        layer = np.zeros_like(self.bits)
        np.bitwise_or.at(layer, (y // 4, x // 2), BITS[y % 4, x % 2])
        touched = (layer > 0) & ~self.taken
        if style in self.alternating:
            contested = np.isin(self.styles, [other for other in self.alternating if other != style])
            touched &= ~contested | (np.arange(self.columns) % len(self.alternating) == self.alternating.index(style))
        self.bits[touched & (self.styles != style)] = 0
        self.bits[touched] |= layer[touched]
        self.styles[touched] = style

    def segments(self, x0: np.ndarray, y0: np.ndarray, x1: np.ndarray, y1: np.ndarray, style: str) -> None:
        """Draw straight lines. Every end is drawn, so a spike survives however many points share its column."""
        ends = np.array([x0, y0, x1, y1], float)
        reach = 16 * (self.columns + self.rows)
        x0, y0, x1, y1 = np.clip(ends[:, np.isfinite(ends).all(axis=0)], -reach, reach)
        steps = np.ceil(np.maximum(abs(x1 - x0), abs(y1 - y0))).astype(int) + 1
        line = np.repeat(np.arange(len(steps)), steps)
        along = (np.arange(len(line)) - (np.cumsum(steps) - steps)[line]) / np.maximum(steps - 1, 1)[line]
        self.dots(x0[line] + along * (x1 - x0)[line], y0[line] + along * (y1 - y0)[line], style)

    def write(self, row: int, column: int, text: str, style: str, margin: tuple[int, int] = (0, 0)) -> bool:
        """Put text there, unless it would leave the grid or come within the margins of other text."""
        end = column + cell_len(text)
        if not (0 <= row < self.rows and 0 <= column < end <= self.columns):
            return False
        if self.taken[row, max(column - margin[0], 0) : end + margin[1]].any():
            return False
        self.taken[row, column:end], self.styles[row, column:end] = True, style
        self.letters |= {(row, at): "" for at in range(column, end)} | {(row, column): text}
        return True

    def label(self, row: int, column: int, marker: str, text: str, style: str) -> bool:
        """Mark a cell and write beside, over or under it. If the cell is taken, the marker moves with the text."""
        if self.write(row, column, marker, style, (1, 1)):
            width = cell_len(text)
            places = [(0, 1, (0, 1)), (0, -width, (1, 0))]
        else:
            text = marker + text
            width, places = cell_len(text), [(-1, 0, (1, 1)), (1, 0, (1, 1)), (0, 1, (1, 1)), (0, 2, (1, 1))]
        places += [(down, right, (1, 1)) for right in (-(width // 2), 0, 1 - width, 1, -width) for down in (-1, 1)]
        places.sort(key=lambda place: self.dotted(row + place[0], column + place[1], width))
        return any(self.write(row + down, column + right, text, style, margin) for down, right, margin in places)

    def rule(self, column: int, row: int) -> None:
        """Draw a line down a column and one along a row, through the cells that are empty."""
        cells = [(at, column, "│") for at in range(self.rows)] + [(row, at, "─") for at in range(self.columns)]
        for y, x, glyph in cells:
            if 0 <= y < self.rows and not self.bits[y, x]:
                self.write(y, x, glyph, "faint")

    def dotted(self, row: int, column: int, width: int) -> bool:
        return bool(self.bits[max(row, 0) : row + 1, max(column, 0) : max(column + width, 0)].any())

    def line(self, row: int) -> Text:
        cells = [
            self.letters.get((row, at), chr(0x2800 + b) if b else " ") for at, b in enumerate(self.bits[row].tolist())
        ]
        spans = groupby(zip(cells, self.styles[row], strict=True), key=lambda cell: cell[1])
        return Text.assemble(*(("".join(letter for letter, _ in run), style) for style, run in spans))
