"""Deleting a run or a sweep from the dashboard, after a question that says what will go."""

from pathlib import Path
from typing import TYPE_CHECKING

from w2vtui.runs.folder import CHECKPOINT, SNAPSHOTS, VECTORS
from w2vtui.shortening import told_apart
from w2vtui.text import plural, size, visible
from w2vtui.tui.page import Page
from w2vtui.tui.widgets.prompt import Question

if TYPE_CHECKING:
    from w2vtui.runs.removal import Removal


def ask_to_delete(page: Page, source: str, name: str) -> None:
    """`name` is the source's name as the list shows it."""
    app, path = page.dashboard, Path(source)

    def survey() -> None:
        from w2vtui.sweeps.removal import plan_removal

        def delete() -> str:
            removal = plan_removal(path)  # again, as the question may have been open for long
            try:
                removal.carry_out()
            finally:
                app.watcher.wake()
            app.call_later(app.close_runs, [str(run) for run in removal.runs])
            return f"Deleted {path.name}. {_what_was_kept(path, removal)}".strip()

        hint = _what_goes(path, plan_removal(path))
        app.call_later(
            ask, Question(f"Delete {name}?", lambda _: app.in_background(delete, finish=True), hint, confirm=True)
        )

    def ask(question: Question) -> None:
        if app.screen is page and page.prompt.question is None:
            page.prompt.open(question)

    app.in_background(survey)


def _what_goes(path: Path, removal: "Removal") -> str:
    names = {file.name for file in removal.files} | {file.parent.name for file in removal.files}
    parts = [part for part, files in (("vectors", {VECTORS, SNAPSHOTS}), ("checkpoint", {CHECKPOINT})) if files & names]
    if path in removal.runs:
        goes = f"{', '.join(parts)} and history" if parts else "history"
    else:
        goes = f"scores, {plural(len(removal.trials), 'trial')} and their vectors"
    stays = f" Keeps {plural(len(removal.kept), 'other file')}." if removal.kept else ""
    return f"Its {goes} ({size(removal.size)}) will be gone.{stays}"


def _what_was_kept(path: Path, removal: "Removal") -> str:
    names = tuple(str(file.relative_to(path)) for file in removal.kept)
    some = ", ".join(told_apart(names[:3], 40).values()) + (f" and {len(names) - 3:,} more" if names[3:] else "")
    return f"Kept {some} in {visible(path)}" if names else ""
