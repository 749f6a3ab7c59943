"""Tables for standard output, where nothing is shortened."""

from collections.abc import Sequence

from w2vtui.text import visible


def aligned(rows: Sequence[Sequence[str]]) -> str:
    from rich.cells import cell_len

    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = ((cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)) for row in cells)
    return "\n".join("  ".join(row).rstrip() for row in padded)
