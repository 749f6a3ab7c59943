"""`w2vtui learn`: a guided lesson on the real tracer. It needs no run, and writes nothing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.geometry import Size
from textual.strip import Strip

from w2vtui.text import plural, signed
from w2vtui.tracing.private_copy import PrivateCopy
from w2vtui.tracing.tiny import NUMBERS_HINT, OneSentence, TwoTopics
from w2vtui.tui.app import Dashboard
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.lesson import worked
from w2vtui.tui.lesson.chapters import CHAPTERS, Chapter
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.screens.help import Help
from w2vtui.tui.stepping import STEP_ACTIONS, STEP_KEY, STEP_KEYS, SteppingPage, loss_curve, step_line, with_keys
from w2vtui.tui.terminal import guarded_terminal
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.chrome import Footer, Header
from w2vtui.tui.widgets.lines import paint_line, spread
from w2vtui.tui.widgets.panel import Panel, Stack, View
from w2vtui.tui.widgets.plane import PLANE_HELP, plane_view, words_view
from w2vtui.tui.widgets.plot import Level, Plot
from w2vtui.tui.widgets.prompt import Question

FRAME = 0.1
"""In seconds."""
MOST_STEPS_A_FRAME = 50
PLAYED_STEPS = 4000
"""Playing pauses at each multiple of this."""
TWO_COLUMNS = 116
"""From this width on, a chapter's further text stands beside its first."""


@dataclass(frozen=True)
class LessonState:
    number: int = 0
    playing: bool = False

    @property
    def chapter(self) -> Chapter:
        return CHAPTERS[self.number]


class Contents(Header):
    """The names of the chapters."""

    def __init__(self, chapter: Callable[[], Chapter]) -> None:
        super().__init__()
        self.chapter = chapter

    def draw(self, width: int, height: int) -> Sequence[Strip]:
        line = Text()
        for one in CHAPTERS:
            line.append(f" {one.name} ", "reverse accent" if one is self.chapter() else "muted")
        return [paint_line(spread(line, Text("w2vtui learn", "bold accent"), width - 1), width, self.app.theme)]


class LessonPage(SteppingPage[LessonState]):
    state = LessonState()
    BINDINGS = [
        key(Verb.NEXT, "turn(1)", "page", "The next page, or the one before"),
        key(Verb.PREVIOUS, "turn(-1)"),
        key(Verb.PLAY, "play", "play", "Train, or pause"),
        STEP_KEY,
        key(Verb.RIGHT, "pair(1)", "pair", "The next pair of the sentence, or the one before"),
        key(Verb.LEFT, "pair(-1)"),
        key(Verb.INPUT, "numbers", "numbers", "Type the vectors or the scores, or zero, or random"),
        *STEP_KEYS,
        key(Verb.FIND, "sentence", "sentence", "Type a sentence"),
        key(Verb.DENSER, "window(1)", "window", "Widen or narrow the window"),
        key(Verb.SPARSER, "window(-1)"),
        key(Verb.RESET, "tracer('reset')", "reset", "Go back to before the first step"),
        key(Verb.RIGHT, "crosshair(1)", "read", "Read values off the curve"),
        key(Verb.LEFT, "crosshair(-1)"),
    ]
    CSS = """
    LessonPage Contents { height: 1; }
    LessonPage #body #right { width: 2fr; }
    LessonPage.-wide #body #right { width: 3fr; }
    LessonPage #body #all_vectors { height: 22; max-height: 55%; }
    LessonPage.-low #body #all_vectors { height: 3fr; max-height: 100%; }
    """

    def compose(self) -> ComposeResult:
        yield Contents(lambda: self.state.chapter)
        with Container(id="body"):
            yield from self.panels()
        yield Footer(self.active_keys)
        yield self.prompt

    def panels(self) -> ComposeResult:
        yield self.panel("text", self.view_text, "lesson", "", "", "fit")
        with Horizontal():
            with Stack(classes="rows"):
                yield self.panel("numbers", self.view_numbers, "numbers", "", "")
                yield self.panel("vectors", self.view_vectors, "vectors", "all of the model's numbers", "")
                yield self.panel("pairs", self.view_pairs, "pairs", "the centre predicts each context word", "")
                yield self.panel("counts", self.view_counts, "counts", "centre down, context across", "")
                yield self.panel("map", self.view_map, "each word's u", "● food   □ computers", "")
            with Stack(classes="rows", id="right"):
                yield self.panel("arcs", self.view_arcs, "an arc for each pair", "forward above, back below", "")
                yield self.panel("plane", self.view_plane, "drawn", "● u   ◆ v   + zero", PLANE_HELP)
                yield self.panel("curve", self.view_curve, "mean loss", "over all pairs", "")
                yield self.panel("all_vectors", self.view_vectors, "vectors", "all of the model's numbers", "")
        yield self.panel("working", self.view_working, "this pair", "", "", "fit")

    def on_mount(self) -> None:
        self._player = self.set_interval(FRAME, self._play_frame, pause=True)
        self.call_after_refresh(self.action_turn, 0)

    def unused(self, scene: Scene) -> Iterable[str]:
        chapter, sentence = self.state.chapter, scene.source_memos.get("sentence")
        used = {"text", "working", *chapter.panels}
        if not (chapter.on_topics or (sentence and sentence.full.tracer.curve)):
            used.discard("curve")
        return [panel.id for panel in self.query(Panel) if panel.id and panel.id not in used]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        chapter = self.state.chapter
        if action in ("pair", "numbers", "sentence", "window"):
            return not chapter.on_topics
        if action == "play":
            return chapter.on_topics
        return chapter.steps or action not in STEP_ACTIONS

    def copy_of(self, scene: Scene, state: LessonState) -> PrivateCopy:
        return getattr(_topics(scene) if state.chapter.on_topics else _sentence(scene), state.chapter.copy)

    def view_text(self, scene: Scene, state: LessonState, size: Size) -> View:
        chapter, columns = state.chapter, Table.grid(padding=(0, 4))
        texts = [with_keys(chapter.text), with_keys(chapter.more, "muted")][: 1 + (size.width >= TWO_COLUMNS)]
        for _ in texts:
            columns.add_column(width=(size.width + 4) // len(texts) - 4)
        columns.add_row(*texts)
        caption = with_keys("{HELP} says more").plain if len(texts) == 1 else ""
        return View(columns, f"{state.number + 1} of {len(CHAPTERS)}", caption, name=chapter.title)

    def view_numbers(self, scene: Scene, state: LessonState, size: Size) -> View:
        with np.errstate(all="ignore"):
            return worked.TABLES[state.chapter.name](self.private_copy(scene, state))

    def view_vectors(self, scene: Scene, state: LessonState, size: Size) -> View:
        with np.errstate(all="ignore"):
            return worked.vectors(self.private_copy(scene, state).tracer)

    def view_pairs(self, scene: Scene, state: LessonState, size: Size) -> View:
        self.private_copy(scene, state)
        return worked.pairs(_sentence(scene).full.tracer, size)

    def view_arcs(self, scene: Scene, state: LessonState, size: Size) -> View:
        return worked.arcs(self.private_copy(scene, state).tracer)

    def view_counts(self, scene: Scene, state: LessonState, size: Size) -> View:
        return worked.counts(self.private_copy(scene, state).tracer)

    def view_plane(self, scene: Scene, state: LessonState, size: Size) -> View:
        copy = self.private_copy(scene, state)
        trace = copy.tracer.trace
        with np.errstate(all="ignore"):
            return plane_view(trace, copy.gradient_shown and state.chapter.steps, size, len(trace.v))

    def view_map(self, scene: Scene, state: LessonState, size: Size) -> View:
        copy = self.private_copy(scene, state)
        with np.errstate(all="ignore"):
            return words_view(copy.tracer.trace, copy.gradient_shown, size, list(_topics(scene).topics.values()))

    def view_curve(self, scene: Scene, state: LessonState, size: Size) -> View:
        copy = self.private_copy(scene, state)
        tracer, twin = copy.tracer, copy.twin
        if not tracer.curve:
            raise Empty(with_keys("No step has been taken.\nPress {PLAY} to train.").plain)
        layers = loss_curve(tracer)
        if twin:
            layers = loss_curve(twin, "accent", f"rate {twin.rate:g}") + loss_curve(tracer, "warn", "yours")
        blind = Level(tracer.objective.untrained_loss(tracer.embedding) or 0, "blind guess")
        return View(Plot([blind, *layers], Axis(name="steps")), signed(tracer.curve[-1].loss, 3))

    def view_working(self, scene: Scene, state: LessonState, size: Size) -> View:
        chapter, copy = state.chapter, self.private_copy(scene, state)
        trace, steps = copy.tracer.trace, copy.tracer.steps
        after = f"after {plural(steps, 'step')}" if steps else ""
        if chapter.on_topics:
            return View(
                step_line(copy), worked.title(trace), after + (", and training" if state.playing and steps else "")
            )
        with np.errstate(all="ignore"):
            lines = worked.WORKING[chapter.name](copy)
        if not chapter.steps:
            return View(Group(*lines), after)
        rule = "gradient of u = expected v (Σ probability × v) − observed v" if copy.gradient_shown else ""
        return View(Group(*lines, step_line(copy)), after, next(iter(trace.notes), rule))

    def action_turn(self, step: int) -> None:
        self._set_playing(False)
        self.change(number=min(max(self.state.number + step, 0), len(CHAPTERS) - 1))
        for stack in self.query(Stack):
            stack.bring_forward(next(iter(stack.panels), None))
        self.go_to(self.query_one(f"#{self.state.chapter.panels[0]}", Panel))

    def _with_sentence(self, work: Callable[..., object], *arguments: object) -> None:
        self.later(lambda scene: work(_sentence(scene), *arguments))

    def action_pair(self, step: int) -> None:
        self._with_sentence(OneSentence.move, step)

    def action_window(self, step: int) -> None:
        self._with_sentence(lambda sentence: sentence.set_window(sentence.window + step))

    def action_sentence(self) -> None:
        then = partial(self._with_sentence, OneSentence.set_sentence)
        self.prompt.open(Question("sentence", then, "a short sentence, whose words get new random vectors"))

    def action_numbers(self) -> None:
        self.prompt.open(Question("numbers", partial(self._with_sentence, OneSentence.set_numbers), NUMBERS_HINT))

    def action_tracer(self, method: str) -> None:
        self._set_playing(False)
        if method == "undo" and self.state.chapter.copy == "full":
            self._with_sentence(OneSentence.undo)
        else:
            super().action_tracer(method)

    def action_step(self) -> None:
        self._set_playing(False)
        super().action_step()

    def action_play(self) -> None:
        self._set_playing(not self.state.playing)

    def _set_playing(self, playing: bool) -> None:
        if playing != self.state.playing:
            (self._player.resume if playing else self._player.pause)()
            self.change(playing=playing)

    def _play_frame(self) -> None:
        if self.state.playing and self.is_current and not self.building:
            self.with_copy(self._play_steps)

    def _play_steps(self, copy: PrivateCopy) -> None:
        """One step a frame at first, so that each can be seen, and then more and more."""
        done = copy.tracer.steps
        steps = min(1 + done // 10, MOST_STEPS_A_FRAME, PLAYED_STEPS - done % PLAYED_STEPS)
        if self.state.playing:
            copy.do(lambda tracer: tracer.run(steps, points=1))
            copy.applied = None
            if not copy.tracer.steps % PLAYED_STEPS or not np.isfinite(copy.tracer.curve[-1].loss):
                self.call_later(self._set_playing, False)


def _sentence(scene: Scene) -> OneSentence:
    return scene.source_memo("sentence", OneSentence)


def _topics(scene: Scene) -> TwoTopics:
    return scene.source_memo("topics", TwoTopics)


class Lesson(Dashboard, inherit_bindings=False):
    """The dashboard's themes, prompt and messages around one page, without its screens or its runs."""

    CSS_PATH = "../app.tcss"
    MODES = {"lesson": LessonPage}
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        key(Verb.THEME, "toggle_dark", "", "Switch between dark and light"),
        key(Verb.HELP, "help", "", "More on this page, and the keys"),
        key(Verb.LEAVE, "leave", "", "Leave"),
        key(Verb.INTERRUPT, "quit"),
    ]

    def __init__(self) -> None:
        super().__init__(start="lesson")

    def _receive(self, scene: Scene | Exception) -> None:
        """There is no source to watch, and the first scene holds the lesson's models."""

    async def action_help(self) -> None:
        chapter, panel = self.page.state.chapter, self.page.current
        text = "\n\n".join(filter(None, (chapter.text, chapter.more, panel.help if panel else "")))
        await self.push_screen(Help(Panel("about", chapter.title, with_keys(text).plain), self.page.active_keys()))


def run_lesson() -> int:
    """Show the lesson until the user leaves. Returns an exit code."""
    app = Lesson()
    with guarded_terminal():
        app.run()
    return app.return_code or 0
