"""The header and the footer of every screen."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual import events, getters
from textual.binding import Binding
from textual.strip import Strip

from w2vtui.runs.reader import Status
from w2vtui.shortening import told_apart
from w2vtui.text import compact, duration, plural, visible
from w2vtui.tui.palette import console
from w2vtui.tui.scene import Scene
from w2vtui.tui.scene_app import SceneApp
from w2vtui.tui.widgets.lines import LineWidget, fitting, key_hint, paint_line, spread

STATES = {
    "training": ("●", "good"),
    "paused": ("‖", "warn"),
    "finished": ("✓", "good"),
    "stopped": ("■", "warn"),
    "failed": ("✗", "bad"),
    "lost": ("?", "bad"),
    "unreadable": ("✗", "bad"),
    "running": ("●", "good"),
    "waiting": ("·", "muted"),
    "scored": ("✓", "muted"),
}


def badge(state: str) -> Text:
    glyph, style = STATES.get(state, ("○", "accent"))
    return Text(f"{glyph} {visible(state)}", style)


def percent(progress: float) -> str:
    """Progress as a percentage, rounded down so that only the end is 100%."""
    return f"{int(progress * 100 + 1e-6)}%"


def progress_bar(share: float, width: int, style: str) -> Text:
    done = min(int(share * width), width)
    return Text.assemble(("━" * done, style), ("─" * (width - done), "faint"))


class Header(LineWidget):
    dashboard = getters.app(SceneApp)

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        scene = self.dashboard.scene
        tabs, line = self._tabs(width), _summary(scene, self.dashboard.watcher.siblings, width - 1)
        return [
            paint_line(text, width, self.app.theme)
            for text in (line, spread(tabs, _alerts_or_age(scene, width), width - 1))
        ]

    def _tabs(self, width: int) -> Text:
        line = Text()
        for number, name in enumerate(self.app.MODES, 1):
            line.append("  " if width >= 100 and number > 1 else " ")
            if name == self.app.current_mode:
                line.append(f"{number} {name.title()}", "reverse accent")
            else:
                line.append(str(number), "accent").append(f" {name.title()}" if width >= 72 else "", "muted")
        return line

    async def on_click(self, event: events.Click) -> None:
        numbers = [letter for letter in self._tabs(self.size.width).plain[: event.x + 2] if letter.isdigit()]
        if event.y == 1 and numbers and event.x < self._tabs(self.size.width).cell_len:
            self.app.simulate_key(numbers[-1])


def _summary(scene: Scene, siblings: tuple[str, ...], width: int) -> Text:
    status = scene.status
    names = siblings if scene.name in siblings else (scene.name,)
    name = Text(told_apart(names, max(width // 3 - 4, 12) if status else width // 2)[scene.name], "bold")
    left = [Text.assemble(" ", name)] if status and width < 100 else [Text(" w2vtui", "bold accent"), name]
    if status is None:
        if scene.embedding:
            words, size = scene.embedding.vectors.shape
            left.append(Text(f"{words:,} words, {size} dimensions", "muted"))
        return fitting(left, width)
    left.append(badge(status.state))
    if status.state in ("starting", "reading", "counting", "compiling") or not status.epoch or status.waiting_for_room:
        detail = status.detail or ("once; later runs start at once" if status.state == "compiling" else "")
        estimate = f"training will take about {duration(status.time_left)}" if status.time_left else ""
        return fitting([*left, *(Text(visible(text), "muted") for text in (detail, estimate) if text)], width)
    right = Text("  ").join(_timing(status))
    epoch = f"epoch {status.epoch}" + (f"/{status.epochs}" if status.epochs else "")
    line = fitting([*left, Text(epoch, "muted")], width - right.cell_len - 2)
    room = width - line.cell_len - right.cell_len - 3
    bar = progress_bar(status.progress, room, "accent" if status.live else str(left[-1].style)) if room >= 4 else ""
    return spread(Text.assemble(line, "  " if bar else "", bar), right, width)


def _timing(status: Status) -> list[Text]:
    """Progress, speed and time, in fixed widths so that the bar beside them stands still."""
    parts = [Text(percent(status.progress).rjust(4))]
    if status.state == "training":
        parts.append(Text.assemble(f"{compact(status.speed):>4}", (" w/s", "muted")))
    if not status.live:
        parts.append(Text.assemble(("in ", "muted"), duration(status.seconds)))
    elif status.time_left is not None:
        parts.append(Text.assemble(duration(status.time_left), (" left", "muted")))
    return parts


def _alerts_or_age(scene: Scene, width: int) -> Text:
    if scene.status and (count := len(scene.status.alerts)) and (scene.age or 0) < 10:
        return Text(f"! {plural(count, 'alert')}", "bold warn")
    if scene.age is None:
        return Text()
    name = "vectors " if width > 80 else ""
    return Text(f"{name}{scene.age}s old" if scene.age < 10 else f"{duration(scene.age)} old", "muted")


class Footer(LineWidget):
    """The keys that fit, or for a few seconds what the app has to say."""

    dashboard = getters.app(SceneApp)

    def __init__(self, keys: Callable[[], Sequence[Binding]]) -> None:
        super().__init__()
        self.keys, self.working = keys, False

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        app = self.dashboard
        if app.footer_message:
            return _wrapped(app.footer_message, width, app.theme)
        hints = [key_hint(app.get_key_display(key), key.description) for key in self.keys() if key.show]
        always = Text("  ").join([key_hint("?", "help"), key_hint("q", "detach" if app.scene.live else "quit")])
        if self.working:
            always = Text("working…".rjust(always.cell_len), "warn")
        line = Text.assemble(" ", fitting(hints, width - always.cell_len - 4))
        return [paint_line(spread(line, always, width - 1), width, app.theme)]

    def redraw(self) -> None:
        text = self.dashboard.footer_message
        self.styles.height = len(_wrapped(text, self.size.width, self.app.theme)) if text and self.size.width else 1
        super().redraw()


def _wrapped(text: Text, width: int, theme: str) -> list[Strip]:
    lines = text.wrap(console(theme), max(width - 2, 1))
    return [paint_line(Text.assemble(" ", line), width, theme) for line in lines[:4]]
