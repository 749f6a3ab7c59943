"""The export key: a format, a file name, and a question before anything is replaced."""

import os
from functools import partial
from pathlib import Path
from typing import cast

from w2vtui.errors import gathered_notices
from w2vtui.files.paths import expand_user
from w2vtui.tui.page import Page
from w2vtui.tui.paths import complete_path
from w2vtui.tui.widgets.prompt import Question, starting_with
from w2vtui.vectors.formats.names import ENDINGS, FORMATS, Format, words_file

SUFFIXES = {name: ending for ending, name in reversed(ENDINGS.items())} | {"glove": ".txt", "fasttext": ".bin"}


def ask_export(page: Page, label: str = "export as") -> None:
    if page.scene.embedding is None:
        page.dashboard.say(f"There is nothing to export. {page.scene.why_no_vectors()}", "warn")
        return
    hint = "Tab goes through the formats"
    page.prompt.open(Question(label, partial(_ask_file, page), hint, starting_with(FORMATS)))


def _ask_file(page: Page, format: str) -> None:
    if format not in FORMATS:
        ask_export(page, "no such format; export as")
        return
    chosen = cast(Format, format)
    name = Path(page.scene.name).stem if page.scene.run is None else page.scene.name
    hint = f"{FORMATS[chosen]}, in {Path.cwd()}"
    question = Question("to file", partial(_confirm_replace, page, chosen), hint, complete_path, path=True)
    page.prompt.open(question, name + SUFFIXES[format])


def _confirm_replace(page: Page, format: Format, typed: str) -> None:
    out = expand_user(typed)
    if there := [str(path) for path in (out, words_file(out, format)) if path and os.path.lexists(path)]:
        hint = f"Already there: {', '.join(there)}"
        page.prompt.open(Question("Replace?", lambda _: _export(page, format, out, True), hint, confirm=True))
    else:
        _export(page, format, out, False)


def _export(page: Page, format: Format, out: Path, replace: bool) -> None:
    source = page.scene.source

    def work() -> str:
        from w2vtui.export import export_source

        with gathered_notices() as notices:
            written = export_source(source, out, format=format, replace=replace)
        return " ".join([f"Wrote {' and '.join(map(str, written))}.", *notices])

    page.dashboard.say(f"Writing {out}…", "muted")
    page.dashboard.in_background(work, finish=True)
