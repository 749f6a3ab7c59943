"""Train the demo and draw the dashboard's screens into docs/images/: python docs/screenshots.py

Textual's own export links to a web font. Here lines and dots are shapes, so the pictures need no particular font.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from html import escape
from pathlib import Path

from textual.strip import Strip

from w2vtui.runs.control import send, wait_for
from w2vtui.runs.reader import Run
from w2vtui.tui.app import Dashboard
from w2vtui.tui.lesson.app import Lesson
from w2vtui.tui.palette import COLOURS
from w2vtui.tui.widgets.canvas import BITS

IMAGES = Path(__file__).parent / "images"
SIZE = (120, 36)
WIDTH, HEIGHT, MARGIN = 8, 16, 12
STROKES = {
    "│": (1, "m4 0v16"), "┃": (3, "m4 0v16"), "┤": (1, "m4 0v16m0-8h-4"), "┬": (1, "m0 8h8m-4 0v5"),
    "╭": (1, "m4 16v-4q0-4 4-4"), "╮": (1, "m0 8q4 0 4 4v4"), "╰": (1, "m4 0v4q0 4 4 4"), "╯": (1, "m0 8q4 0 4-4v-4"),
    "╸": (4, "m0 8h4"), "╺": (4, "m4 8h4"),
    **{block: (7, f"m4 15v-{1.7 * n:g}") for n, block in enumerate("▁▂▃▄▅▆▇█", 1)},
}  # fmt: skip
PIECES = re.compile(r"─+|━+|[!-~]+(?: [!-~]+)*|\S")


def svg(strips: list[Strip], ground: str) -> str:
    """A screen's lines as an SVG picture. Every character must be one cell wide."""
    boxes, paths, texts = [], defaultdict(str), defaultdict(str)
    for row, strip in enumerate(strips):
        left, y = MARGIN, MARGIN + row * HEIGHT
        for text, style, _ in strip.simplify():
            ink, paper = (colour.get_truecolor().hex for colour in (style.color, style.bgcolor))
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            if paper != ground:
                boxes.append(f'<path d="M{left} {y}h{len(text) * WIDTH}v{HEIGHT}H{left}" fill="{paper}"/>')
            for match in PIECES.finditer(text):
                piece, x, length = match[0], left + match.start() * WIDTH, len(match[0]) * WIDTH
                if piece[0] in "─━":
                    paths[ink, 1 if piece[0] == "─" else 4] += f"M{x} {y + 8}h{length}"
                elif piece in STROKES:
                    paths[ink, STROKES[piece][0]] += f"M{x} {y}{STROKES[piece][1]}"
                elif "\u2800" <= piece <= "\u28ff":
                    for down, right in zip(*(BITS & ord(piece) - 0x2800).nonzero(), strict=True):
                        paths[ink, 2] += f"M{x + 1 + 4 * right} {y + 2 + 4 * down}h2"
                else:
                    fit = f' textLength="{length}"' if len(piece) > 3 else ""
                    texts[ink, bool(style.bold)] += f'<text x="{x}" y="{y + 12}"{fit}>{escape(piece)}</text>'
            left += len(text) * WIDTH
    width, height = strips[0].cell_length * WIDTH + 2 * MARGIN, len(strips) * HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-size="13.3" '
        'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace">',
        f'<rect width="{width}" height="{height}" rx="8" fill="{ground}"/>',
        *boxes,
        *(f'<path fill="none" stroke="{ink}" stroke-width="{pen}" d="{d}"/>' for (ink, pen), d in paths.items()),
        *(f'<g fill="{ink}" font-weight="{700 if bold else 400}">{text}</g>' for (ink, bold), text in texts.items()),
    ]
    return "\n".join([*lines, "</svg>\n"])


async def shoot(name: str, app: Dashboard, *steps: str | Callable[[], object], size: tuple[int, int] = SIZE) -> None:
    """A step is a key, a text to type after a quote, or something to wait for."""
    async with app.run_test(size=size) as pilot:
        for step in (lambda: app.scene.embedding or not app.scene.source, *steps, lambda: True):
            if isinstance(step, str):
                await pilot.press(*(step[1:] if step.startswith("'") else [step]))
            await pilot.pause(0.4)
            while app.page.building or (callable(step) and not step()):
                await pilot.pause(0.1)
        picture = svg(app.screen._compositor.render_strips(), COLOURS[app.theme]["ground"])
    if app.faults:
        raise app.faults[0]
    (IMAGES / f"{name}.svg").write_text(picture, encoding="utf-8")
    print(f"{name}.svg: {len(picture) // 1000} kB")


def start(command: str, name: str, *flags: str) -> Path:
    folder = Path(os.environ["W2VTUI_HOME"], name).resolve()
    arguments = [command, "sample:demo", "--run", str(folder), *flags]
    subprocess.run([sys.executable, "-m", "w2vtui", *arguments], check=True, capture_output=True)
    return folder


def wait(run: Run, progress: float) -> None:
    while run.refresh(watching=True).live and run.status.progress < progress:
        time.sleep(0.05)


async def dashboard() -> None:
    def screen(name: str) -> Dashboard:
        return Dashboard([str(run.path)], start=name)

    run = Run(start("train", "demo", "--epochs", "80", "--workers", "1", "--detach"))  # slow enough to be caught live
    wait(run, 0.2)
    wait_for(run, send(run, "checkpoint"))
    wait(run, 0.4)
    await shoot("train", screen("train"), size=(120, 38))
    wait(run, 2)
    await shoot("words", screen("words"), "/", "'moon", "enter", "v", "'earth", "enter")
    await shoot("why", screen("words"), "/", "'moon", "enter", "v", "'earth", "enter", "w", size=(100, 28))
    await shoot("map", screen("map"), "m")
    await shoot("sampling", screen("sampling"))
    await shoot("trace", screen("trace"), "/", "'moon lunar", "enter", "'ggggggg")
    await shoot("counts", screen("counts"))
    await shoot("vocab", screen("vocab"))
    app = screen("train")
    estimated = lambda: app.page.state.preview and "time" in app.page.state.preview.findings  # noqa: E731
    await shoot("form", app, "N", "down", "'10", estimated, size=(100, 28))
    start("sweep", "windows", "--set", "window=2,10", "--set", "alpha=0.025,0.08", "--plain")
    app = Dashboard(start="runs")
    await shoot("runs", app, lambda: app.scene.entries, "t", "enter", "o")


async def lesson() -> None:
    await shoot("learn-step", Lesson(), "']]]]]g", size=(80, 24))
    for name, page, size in ("training", 6, (100, 30)), ("rate", 7, SIZE):
        app = Lesson()
        await shoot(f"learn-{name}", app, "'" + "]" * page, "p", lambda app=app: not app.page.state.playing, size=size)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"W2VTUI_HOME": home, "W2VTUI_THEME": "dark", "COLORTERM": "truecolor"}
        for page in (dashboard, lesson):
            asyncio.run(page())
