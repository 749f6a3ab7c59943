"""The form's panels: its fields, the estimate and the command."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Group
from rich.text import Text
from textual.geometry import Size

from w2vtui.corpus.samples import PREFIX, SAMPLES
from w2vtui.grid import Column, Grid
from w2vtui.specs.rules import CHOSEN
from w2vtui.specs.setting import Setting, as_text
from w2vtui.specs.settings import all_settings
from w2vtui.sweeps.draft import Draft, listed
from w2vtui.sweeps.preview import NOTHING_VARIES, Preview
from w2vtui.text import visible
from w2vtui.tui.palette import console
from w2vtui.tui.scene import Scene
from w2vtui.tui.widgets.lines import fitting
from w2vtui.tui.widgets.panel import View
from w2vtui.tui.widgets.prompt import Line

NAME_WIDTH = 20
ESTIMATE_LINES = 4
FIRST_FINDINGS = ("trials", "search", "ranked by", "time", "memory", "words", "vocabulary", "joined", "held out")


@dataclass(frozen=True)
class FormState:
    draft: Draft
    field: str
    line: Line | None = None
    """The field's text while it is edited. None at the last step, where Enter starts."""
    preview: Preview | None = None
    """Of this very draft."""
    earlier: Preview = Preview()  # noqa: RUF009
    """The last one with figures for this corpus and model. It stands in while the next is worked out."""
    refusal: str = ""
    starting: bool = False


def fields_view(scene: Scene, state: FormState, size: Size) -> View:
    draft, lines, picks = state.draft, [], []
    for title, section in draft.sections.items():
        if title and section:
            lines.append(
                Text.assemble((f"{title.lower()} ", "bold muted"), ("─" * (size.width - len(title) - 1), "faint"))
            )
            picks.append("")
        for setting in section:
            lines += (own := list(_field_lines(state, setting, size.width)))
            picks += [setting.name] * len(own)
    changed = [draft.fields[name].flag[2:] for name in draft.fields if draft.changed(name)]
    caption = "an empty field takes the grey value"
    if draft.sweep:
        caption = "a setting takes a list of values, such as 2, 5, 10"
    if draft.origin and (changed or not draft.sweep):
        caption = f"● changed: {', '.join(changed)}" if changed else "nothing is changed yet; typing replaces a value"
    name = ("sweep from" if draft.sweep else "clone of") if draft.origin else "new sweep" if draft.sweep else "new run"
    body = Text("\n", no_wrap=True, overflow="ellipsis").join(lines)
    return View(body, Path(draft.origin).name, caption, picks, name)


def _field_lines(state: FormState, setting: Setting[Any], width: int) -> Iterator[Text]:
    """The name, the value and the help. The field in hand, or one with a fault, takes the lines that it needs."""
    draft, name = state.draft, setting.name
    line = state.line if name == state.field else None
    fault, help_at = draft.faults.get(name), NAME_WIDTH + (21 if width < 110 else 36)
    mark = ("✗", "bad") if fault else ("●", "warn") if draft.changed(name) else " "
    row = Text.assemble(mark, " ", (setting.flag[2:].ljust(NAME_WIDTH - 2), "accent" if line else ""))
    row += _value(state, setting, line, width - NAME_WIDTH)
    about = Text(visible(fault), "bad") if fault else Text(_help(draft, setting), "" if line else "muted")
    if row.cell_len + 2 <= help_at and (about.cell_len <= width - help_at or not (line or fault)):
        yield Text.assemble(row, " " * (help_at - row.cell_len), about)
    else:
        yield row
        if line or fault:
            yield from map(_indented, about.wrap(console("dark"), max(width - NAME_WIDTH, 10)))
    if line and setting.choices:
        taken = listed(draft.text(name)) or [as_text(draft.defaults.get(name))]
        choices = [Text(choice, "reverse accent" if choice in taken else "") for choice in setting.choices]
        yield _indented(Text.assemble(("tab ", "accent"), fitting(choices, width - NAME_WIDTH - 4)))
    elif line and (offers := line.offered(width - NAME_WIDTH)):
        yield _indented(offers)


def _indented(text: Text) -> Text:
    return Text.assemble(" " * NAME_WIDTH, text)


def _help(draft: Draft, setting: Setting[Any]) -> str:
    text = draft.text(setting.name)
    sample = SAMPLES.get(text.removeprefix(PREFIX)) if text.startswith(PREFIX) else None
    return f"{sample.about[0].upper()}{sample.about[1:]}." if sample else setting.help


def _value(state: FormState, setting: Setting[Any], line: Line | None, width: int) -> Text:
    """What is typed, or else in grey what the empty field stands for; then where the value comes from."""
    draft, name, preview = state.draft, setting.name, state.preview or Preview()
    text, suggested = draft.text(name), as_text((preview.suggested or state.earlier.suggested).get(name))
    if len(draft.models) > 1:
        suggested = ""
    note = Text()
    if text:
        value = line.shown(width) if line else Line(text).tail(width, "warn" if draft.changed(name) else "bold text")
        if suggested and suggested != text:
            note = Text(f"suggested {suggested}", "muted")
    else:
        value = Text(suggested or _default(draft, name, preview), "accent" if suggested else "muted")
        if line:
            value = value or Text(" ")
            value.stylize("reverse", 0, 1)
        if "budget" in draft.given and setting.spread > 1:
            note = Text("searched", "muted")
        elif suggested:
            note = Text("suggested", "muted")
    if draft.changed(name) and (was := as_text(draft.was(name))):
        note = Text(f"was {visible(was)}", "muted")
    if not note:
        return value
    return Text.assemble(value, " " * max(8 - value.cell_len, 1), note)


def _default(draft: Draft, name: str, preview: Preview) -> str:
    if len(draft.models) > 1 and name in all_settings():
        return "by model"
    if name in CHOSEN and not preview.values and draft.defaults.get("preset") == "auto":
        return "from the corpus"
    return as_text(preview.values.get(name, draft.defaults.get(name)))


def estimate_view(scene: Scene, state: FormState, size: Size) -> View:
    draft, preview = state.draft, state.preview or Preview(doing="waiting for the typing to end")
    messages = [(draft.note, "warn"), *((note, "warn") for note in preview.notes)]
    if state.refusal or preview.error:
        messages = [(f"✗ {state.refusal or preview.error}", "bad")]
    elif draft.unfinished:
        messages.append((draft.unfinished[1], "bad" if draft.faults else "text"))
    elif draft.varies_nothing:
        messages.append((NOTHING_VARIES, "text"))
    lines = [
        line
        for text, style in messages
        if text
        for line in Text(visible(text), style).wrap(console("dark"), size.width)
    ]
    figures = {} if preview.error and not preview.values else {**state.earlier.findings, **preview.findings}
    if figures and preview.doing:
        figures.setdefault("time", "…")
    elif not preview.doing:
        figures = dict(preview.findings)
    labels = [label for label in dict.fromkeys([*FIRST_FINDINGS, *figures]) if label in figures and label != "chosen"]
    cells = [(label, Text(visible(figures[label]), "" if label in preview.findings else "muted")) for label in labels]
    room = max(ESTIMATE_LINES + draft.sweep - len(lines), 0)
    rows: list[tuple[str | Text, ...]] = [*cells[:room]]
    columns = [Column(style="muted", width=10), Column()]
    if size.width >= 110 and len(cells) > room:
        rows = [(*left, *right) for left, right in zip(rows, [*cells[room:], *[("", Text())] * room], strict=False)]
        columns = [columns[0], Column(width=size.width // 2 - 14), *columns]
    doing = "" if draft.unfinished or not preview.doing else f"{preview.doing}…"
    body = Group(*lines, Grid(columns, rows), *[Text()] * (room - len(rows)))
    return View(body, doing or ("time and memory of the first trial" if draft.sweep and figures else ""))


def command_view(scene: Scene, state: FormState, size: Size) -> View:
    what = "sweep" if state.draft.sweep else "run"
    caption = "" if state.line else f"starting the {what}…" if state.starting else f"enter starts this {what}"
    if state.draft.unfinished:
        return View(Text("It comes once the fields are right.", "muted"), caption=caption)
    command = Text(visible(state.draft.command))
    command.highlight_regex(r"(?<= )--[a-z-]+", "muted")
    return View(command, caption=caption)
