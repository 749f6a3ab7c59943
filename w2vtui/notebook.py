"""Small pieces of HTML for notebooks. Every string that comes in is shown as text."""

import sys
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np

from w2vtui.text import compact, visible

COLOURS = ("#1f8fd6", "#e07b28")
GREY = "#888"
"""These can be read on a light page and on a dark one."""
WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 520, 190, 48, 22, 36

Line = tuple[np.ndarray, np.ndarray]


def notebook_shell() -> Any:
    """IPython's shell if this process is a notebook's kernel, or else None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def as_text(html: str) -> str:
    """Keep the page from reading what lies between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def card(title: str, facts: Iterable[tuple[str, str]], *, progress: float | None = None, picture: str = "") -> str:
    """A heading, a bar, the facts that are not empty, and a `chart`."""
    bar = "" if progress is None else f' <progress value="{progress:.3f}" max="1"></progress> {progress:.0%}'
    cell = 'style="text-align:left;vertical-align:top;padding:2px 10px 2px 4px"'
    rows = "".join(
        f"<tr><th {cell}>{_text(name)}</th><td {cell}>{_text(fact)}</td></tr>" for name, fact in facts if fact
    )
    table = f'<table style="margin:4px 0;table-layout:auto">{rows}</table>'
    return as_text(f"<strong>{_text(title)}</strong>{bar}{table}{picture}")


def chart(lines: Mapping[str, Line], x_name: str) -> str:
    """One or two named lines, or nothing without two finite points. It is an image, as viewers strip inline SVG."""
    drawn = {name: (x[kept], y[kept]) for name, (x, y) in lines.items() if (kept := np.isfinite(y)).sum() > 1}
    if not drawn:
        return ""
    xs, ys = map(np.concatenate, zip(*drawn.values(), strict=True))
    x_range, y_range, right, floor = (xs.min(), xs.max()), (ys.min(), ys.max()), WIDTH - 4, HEIGHT - BOTTOM

    def label(x: float, y: float, text: str, anchor: str = "end", colour: str = GREY) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{_text(text)}</text>'

    parts = [
        f'<path d="M{LEFT} {TOP}V{floor}H{right}" fill="none" stroke="{GREY}"/>',
        label(LEFT - 5, TOP + 4, f"{y_range[1]:.4g}"),
        label(LEFT - 5, floor + 4, f"{y_range[0]:.4g}"),
        label(LEFT, floor + 18, compact(x_range[0]), "start"),
        label((LEFT + right) / 2, floor + 18, x_name, "middle"),
        label(right, floor + 18, compact(x_range[1])),
    ]
    for number, (name, (x, y)) in enumerate(drawn.items()):
        places = zip(np.interp(x, x_range, (LEFT, right)), np.interp(y, y_range, (floor, TOP)), strict=True)
        points, colour = " ".join(f"{x:.1f},{y:.1f}" for x, y in places), COLOURS[number]
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"/>')
        parts.append(label(LEFT + 130 * number, 13, name, "start", colour))
    frame = f'width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" font-size="12"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{"".join(parts)}</svg>'
    description = _text(f"{' and '.join(drawn)} by {x_name}")
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'


def _text(value: object) -> str:
    return escape(visible(value))
