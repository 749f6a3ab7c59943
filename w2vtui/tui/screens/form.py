"""The form for a new run, a clone or a sweep. It opens over any screen, and is no tab."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.strip import Strip
from textual.timer import Timer

from w2vtui.corpus.samples import PREFIX, SAMPLES
from w2vtui.errors import EXPECTED, InputError, explain
from w2vtui.files.paths import expand_user, is_file
from w2vtui.launch.run_files import read_request
from w2vtui.launch.worker import Worker
from w2vtui.runs.folder import made_by_script
from w2vtui.runs.home import list_runs
from w2vtui.specs.setting import as_text
from w2vtui.sweeps.draft import CORPUS, Draft, is_path_field
from w2vtui.sweeps.preview import Preview, start
from w2vtui.text import SURROGATE
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page
from w2vtui.tui.paths import complete_path
from w2vtui.tui.previewer import Previewer
from w2vtui.tui.scene import Scene
from w2vtui.tui.views.form import FormState, command_view, estimate_view, fields_view
from w2vtui.tui.widgets.lines import fitting, key_hint, paint_line
from w2vtui.tui.widgets.panel import Panel
from w2vtui.tui.widgets.prompt import Prompt, Question

PAUSE = 0.7
"""Seconds without a key after which a value is taken to be whole, and is previewed."""
SAMPLE_NAMES = [PREFIX + name for name in SAMPLES]
MOVES = {"up": -1, "down": 1, "pageup": -8, "pagedown": 8, "shift+tab": -1, "tab": 1}


def draft_of(run: str | None, scene: Scene, *, sweep: bool) -> Draft:
    """An empty draft, or one that starts from a run which the scene shows or lists."""
    if run is None:
        return Draft(sweep)
    if not made_by_script(Path(run)):
        return Draft.from_request(read_request(Path(run)), run, sweep=sweep)
    status = next((each.status for each in (scene, *(scene.listed or ())) if each.source == run), None)
    return Draft.from_script(status.settings if status else None, run, sweep=sweep)


class FieldPrompt(Prompt):
    """It gets the keys and edits the text, which the form draws in its row. Its own line is the form's footer."""

    def __init__(self, form: "FormPage") -> None:
        super().__init__()
        self.form = form
        self.styles.height = 1

    def press(self, key: str, typed: str = "") -> None:
        if not self.form.take_key(key):
            super().press(key, typed)

    def redraw(self) -> None:
        if self.question:
            self.form.show_line()
        super().redraw()

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        setting = self.form.state.draft.fields[self.form.state.field]
        tab = "complete" if is_path_field(setting) else "choose" if setting.choices else "next"
        hints = {"↑ ↓": "field", "tab": tab, "ctrl+u": "clear", "enter": "to start or copy", "esc": "close"}
        line = fitting([key_hint(*hint) for hint in hints.items()], width - 2)
        return [paint_line(Text.assemble(" ", line), width, self.app.theme)]


class FormPage(Page[FormState]):
    """In a field every key is text. Enter leaves the fields, and the keys are then verbs as on any screen."""

    DEFAULT_CSS = "FormPage > Header { display: none; }"
    BINDINGS = [
        key(Verb.OPEN, "start", "start", "Start it"),
        key(Verb.COPY, "copy", "copy command", "Copy the command, also over SSH"),
        key(Verb.DOWN, "move(1)", "fields", "Go back to the fields"),
        key(Verb.CANCEL, "cancel", "close", "Close the form; what is typed is kept"),
    ]

    def __init__(self, draft: Draft, keep: Callable[[Draft | None], object]) -> None:
        """`keep` is given the draft when the form closes, or None once it has been started."""
        super().__init__()
        first = draft.sections["Settings"][0] if draft.origin and draft.flags.sources else CORPUS
        self.state, self.prompt, self._keep = FormState(draft, first.name), FieldPrompt(self), keep
        self._previewer = Previewer(partial(self.call_later, self._show_preview))
        self._pause: Timer | None = None
        self._fields = self.panel("fields", fields_view, "new run", "", HELP)
        self._command = self.panel("command", command_view, "command", "", HELP, "fit")

    def panels(self) -> ComposeResult:
        yield self._fields
        yield self.panel("estimate", estimate_view, "estimate", "", HELP, "fit")
        yield self._command

    def on_mount(self) -> None:
        self._previewer.start()
        self._edit(self.state.field)

    def on_unmount(self) -> None:
        self._previewer.stop()

    def rebuild(self) -> None:
        """Also bring the panel's cursor to the field, with all of the field's lines in sight."""
        panel = self._fields
        if own := [at for at, name in enumerate(panel.view.picks) if name == self.state.field]:
            for at in (own[-1], own[0]):
                panel.move(at - panel.cursor)
        super().rebuild()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "zoom"

    # In the fields.

    def _edit(self, name: str) -> None:
        draft = self.state.draft
        setting, question = draft.fields[name], Question(name, str)
        if is_path_field(setting):
            names = {"CORPUS": lambda: SAMPLE_NAMES, "SOURCE": _run_names}.get(getattr(setting, "metavar", ""), list)
            question = Question(name, str, complete=lambda typed: complete_path(typed, names()), path=True)
        self.change(field=name)
        self.prompt.open(question, draft.text(name), selected=not question.path)
        if self.current is not self._fields:
            self.go_to(self._fields)
        self._ask_preview()

    def take_key(self, key: str) -> bool:
        """Obey a key that is not for the line's editor, and say whether it was one."""
        draft, name = self.state.draft, self.state.field
        setting, names = draft.fields[name], list(draft.fields)
        if key == "escape":
            self.action_cancel()
        elif key == "enter":
            self._leave_fields()
        elif key in ("tab", "shift+tab") and setting.choices:
            self._choose(setting.choices, MOVES[key])
        elif key in MOVES and not (key.endswith("tab") and is_path_field(setting)):
            self._edit(names[min(max(names.index(name) + MOVES[key], 0), len(names) - 1)])
        else:
            return False
        return True

    def _choose(self, choices: Sequence[str], step: int) -> None:
        """Complete the last value, or if it is whole, put the next choice in its place."""
        draft, name = self.state.draft, self.state.field
        last = (text := draft.text(name)).replace(",", " ").rpartition(" ")[2]
        now = last if text else as_text(draft.defaults.get(name))
        if now in choices:
            choice = choices[(choices.index(now) + step) % len(choices)]
        else:
            choice = next((each for each in choices if each.startswith(last) and each not in text), choices[0])
        self.prompt.open(Question(name, str), text.removesuffix(last) + choice, selected=True)

    def show_line(self) -> None:
        line, state = self.prompt.line, self.state
        if (text := line.before + line.after) == state.draft.text(state.field):
            return self.change(line=line)
        draft = state.draft.edited(state.field, text)
        same = all(getattr(draft.flags, part) == getattr(state.draft.flags, part) for part in ("sources", "options"))
        earlier = state.earlier if same and draft.models == state.draft.models else Preview()
        self.change(line=line, draft=draft, preview=None, earlier=earlier, refusal="")
        if not same:
            self._previewer.ask(None)
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(PAUSE, self._paused)

    def _paused(self) -> None:
        """A path that is half typed often names a folder, such as the home folder, which must not be read."""
        draft, name = self.state.draft, self.state.field
        text = draft.text(name).strip()
        if not (text and is_path_field(draft.fields[name])) or text in SAMPLE_NAMES or is_file(expand_user(text)):
            self._ask_preview()

    def _ask_preview(self) -> None:
        if not self.state.draft.unfinished:
            self._previewer.ask(self.state.draft)

    def _show_preview(self, draft: Draft, preview: Preview) -> None:
        if draft is self.state.draft:
            self.change(preview=preview, earlier=preview if "time" in preview.findings else self.state.earlier)

    def on_panel_clicked(self, clicked: Panel.Clicked) -> None:
        clicked.prevent_default()
        if clicked.panel is self._fields and not self.state.starting:
            self._edit(self._fields.picked or self.state.field)
        elif self.prompt.question:
            self._leave_fields()

    def on_mouse_scroll_down(self) -> None:
        if self.prompt.question:
            self.take_key("down")

    def on_mouse_scroll_up(self) -> None:
        if self.prompt.question:
            self.take_key("up")

    def _leave_fields(self) -> None:
        if unfinished := self.state.draft.unfinished:
            return self._edit(unfinished[0])
        self.prompt.close()
        self.change(line=None)
        self.go_to(self._command)
        self._ask_preview()

    # At the last step.

    def action_move(self, lines: int) -> None:
        if not self.state.starting:
            self._edit(self.state.field)

    def action_next_panel(self, step: int) -> None:
        self.action_move(step)

    def action_copy(self) -> None:
        if SURROGATE.search(command := self.state.draft.command):
            return self.dashboard.say("A name in the command is not Unicode, which a clipboard needs.", "bad")
        self.app.copy_to_clipboard(command)
        self.dashboard.say("Sent the command to the terminal's clipboard.")

    def action_cancel(self) -> None:
        self._previewer.stop()
        self.prompt.close()
        self._keep(self.state.draft)
        self.app.pop_screen()

    def action_start(self) -> None:
        """An error in the preview holds it back once only, since its cause may have been put right."""
        if self.state.preview and self.state.preview.error and not self.state.refusal:
            self._refused(self.state.preview.error)
        elif not self.state.starting:
            self._previewer.ask(None)
            self.change(starting=True, refusal="")
            self.dashboard.in_background(partial(self._start, self.state.draft), finish=True)

    def _start(self, draft: Draft) -> str | None:
        """On a thread. It goes on if the form is closed, and its outcome is then a message."""
        worker = Worker()
        try:
            (folder,) = worker.call(start, draft)
        except EXPECTED as error:
            if self.call_later(self._refused, explain(error)):
                return None
            raise InputError(explain(error)) from None
        finally:
            worker.close()
        self._keep(None)
        return None if self.call_later(self._started, folder) else f"Started {folder}."

    def _refused(self, reason: str) -> None:
        self.change(starting=False, refusal=reason)
        self._edit(self.state.field)

    def _started(self, folder: Path) -> None:
        app = self.dashboard
        while self in app.screen_stack:
            app.pop_screen()
        app.watcher.wake()
        app.call_later(*((app.switch_mode, "runs") if self.state.draft.sweep else (app.open_run, str(folder))))


def _run_names() -> list[str]:
    return [run.name for run in list_runs()]


HELP = """A field that is left empty takes the value shown in grey, or the one suggested for the corpus. The estimate \
is that of --dry-run: the corpus is read once, and a few steps are timed. The command does the same from a shell in \
this folder. In a sweep, give any setting a list of values, and every combination is trained; or give a budget, and \
the settings left empty are searched."""
