"""Trace: take training's steps by hand, on a private copy of the model."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.geometry import Size

from w2vtui.analysis.lookup import row_of, split_words
from w2vtui.errors import InputError, UserError
from w2vtui.grid import sparkline
from w2vtui.objectives.base import objective_for
from w2vtui.text import plural, signed
from w2vtui.tracing import report
from w2vtui.tracing.trace import checked_rate
from w2vtui.tracing.tracer import Tracer
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.screens import recorded
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.panel import Panel, Stack, View
from w2vtui.tui.widgets.plane import plane_view
from w2vtui.tui.widgets.plot import AxisMark, Level, Plot, Polyline
from w2vtui.tui.widgets.prompt import Question
from w2vtui.vectors.embedding import Embedding

BY_HAND = ("example", "terms", "gradient", "plane", "curve", "step")
HAND_ACTIONS = ("words", "step", "run", "scale", "rate", "tracer")


@dataclass(frozen=True)
class TraceState(recorded.Selection):
    browsing: bool = False
    """Whether the recorded updates are on show, in place of steps by hand."""


class PrivateCopy:
    """A tracer, and how far the user has got with its example. It follows a live run until it is used."""

    def __init__(self, scene: Scene) -> None:
        self.tracer, self.gradient_shown = Tracer(scene.vectors()), False
        self.applied: tuple[float, float] | None = None
        """The example's loss before and after the steps that were just taken."""
        try:
            self.tracer.window()
        except InputError:
            words = [*scene.pinned(), *list(self.tracer.embedding.words[:2]) * 2]
            self.tracer.pair(*[word for word in words if row_of(self.tracer.embedding, word) is not None][:2])

    def do(self, work: Callable[[Tracer], object]) -> None:
        """Call the tracer, and note the change of loss if that took any steps."""
        before, steps = self.tracer.trace, self.tracer.steps
        work(self.tracer)
        if self.tracer.rate == before.rate:
            self.gradient_shown = False
            self.applied = (before.loss, self.tracer.trace.loss) if self.tracer.steps > steps else None

    def set_rate(self, rate: float) -> None:
        self.tracer.rate = checked_rate(rate)

    def follow(self, embedding: Embedding) -> None:
        if self.tracer.embedding is not embedding and not self.tracer.steps and not self.gradient_shown:
            self.tracer.follow(embedding)

    def step(self) -> None:
        if self.gradient_shown:
            self.do(Tracer.apply)
        else:
            self.gradient_shown, self.applied = True, None


class TracePage(Page[TraceState]):
    state = TraceState()
    BINDINGS = [
        key(Verb.STEP, "step", "step", "Show the gradient; again, to apply it to a private copy"),
        key(Verb.FIND, "words", "pair", "Trace a centre word and a context word, or a whole window"),
        key(Verb.NEXT, "next(1)", "next", "The next window or update; for typed words, other negatives"),
        key(Verb.PREVIOUS, "next(-1)", "", "The one before"),
        key(Verb.FORWARD, "run(10)", "×10", "Take 10 steps"),
        key(Verb.FAR_FORWARD, "run(100)", "", "Take 100 steps"),
        key(Verb.UNDO, "tracer('undo')", "undo", "Undo the last step, or the last run of steps"),
        key(Verb.MORE, "scale(2)", "rate", "Double or halve the private copy's rate"),
        key(Verb.LESS, "scale(0.5)"),
        key(Verb.RATE, "rate", "", "Type a rate"),
        key(Verb.BACK, "tracer('window')", "", "Go back to the real windows of the corpus"),
        key(Verb.RESET, "tracer('reset')", "", "Drop the private copy, and follow the run again"),
        key(Verb.ORDER, "other_word", "other word", "The updates of the next traced word"),
        key(
            Verb.VIEW,
            "cycle('browsing')",
            "recorded",
            "Switch between steps by hand and recorded updates",
        ),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._work: deque[Callable[[PrivateCopy], None]] = deque()

    def panels(self) -> ComposeResult:
        yield self.panel(
            "example", self.view_example, "example", "[middle word], its window, (dropped by subsampling)", EXAMPLE_HELP
        )
        yield self.panel("record", recorded.view_record, "recorded update", recorded.ABOUT, recorded.HELP)
        with Horizontal():
            with Stack(classes="rows"):
                yield self.panel(
                    "terms", self.view_terms, "terms", "each v's score against u, and its loss", TERMS_HELP
                )
                yield self.panel("gradient", self.view_gradient, "gradient", "a step goes against it", GRADIENT_HELP)
                yield self.panel("updates", recorded.view_updates, "updates", "↑ ↓ choose one", recorded.HELP)
                yield self.panel(
                    "recorded_terms", recorded.view_terms, "its terms", "who was pulled and who pushed", TERMS_HELP
                )
            with Stack(classes="rows", id="pictures"):
                yield self.panel("plane", self.view_plane, "vectors", "as they are", PLANE_HELP)
                yield self.panel("curve", self.view_curve, "corpus loss", "as you step", CURVE_HELP, "short")
                yield self.panel("norms", recorded.view_norms, "gradient norms", "over training", recorded.HELP)
        yield self.panel("step", self.view_step, "private copy", "the run itself never changes", STEP_HELP)

    def unused(self, scene: Scene) -> Iterable[str]:
        if not _traceable(scene.embedding):
            return [panel for panel in (*BY_HAND, *recorded.PANELS) if panel != "terms"]
        if self.state.browsing:
            traced = scene.status and scene.status.traced
            return BY_HAND if traced else [panel for panel in (*BY_HAND, *recorded.PANELS) if panel != "updates"]
        stepped = "copy" in scene.source_memos and scene.source_memos["copy"].tracer.curve
        return recorded.PANELS if stepped else (*recorded.PANELS, "curve")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in HAND_ACTIONS if self.state.browsing else action != "other_word"

    def private_copy(self, scene: Scene) -> PrivateCopy:
        """The private copy, after any queued work. Only views call this, so it is on one thread at a time."""
        work = [self._work.popleft() for _ in range(len(self._work))]
        copy = scene.source_memo("copy", lambda: PrivateCopy(scene))
        for one in (*work, lambda copy: copy.follow(scene.vectors())):
            try:
                one(copy)
            except UserError as error:
                self.dashboard.say(str(error), "bad")
        return copy

    def view_example(self, scene: Scene, state: TraceState, size: Size) -> View:
        trace = self.private_copy(scene).tracer.trace
        back = "; b goes back to the corpus" if trace.embedding.text is not None else ""
        typed = None if trace.example.sentence else f"typed words{back}"
        return View(Group(report.sentence(trace), report.formula(trace)), trace.objective.title, typed)

    def view_terms(self, scene: Scene, state: TraceState, size: Size) -> View:
        copy = self.private_copy(scene)
        terms = report.terms(copy.tracer.trace, copy.gradient_shown, max(size.height - 2, 3))
        return View(terms, caption="pulled towards u, or pushed away" if copy.gradient_shown else None)

    def view_gradient(self, scene: Scene, state: TraceState, size: Size) -> View:
        if not (copy := self.private_copy(scene)).gradient_shown:
            raise Empty("Press g to show the gradient.")
        trace = copy.tracer.trace
        return View(report.gradients(trace, max(size.height - 4, 3)), caption=trace.objective.gradient_formula(trace))

    def view_plane(self, scene: Scene, state: TraceState, size: Size) -> View:
        copy = self.private_copy(scene)
        with np.errstate(all="ignore"):
            return plane_view(copy.tracer.trace, copy.gradient_shown, size)

    def view_curve(self, scene: Scene, state: TraceState, size: Size) -> View:
        tracer = self.private_copy(scene).tracer
        if not tracer.curve:
            raise Empty("No step has been taken.")
        steps, rates, losses = np.array(tracer.curve).T
        marks = [AxisMark(steps[at]) for at in np.flatnonzero(np.diff(rates[1:])) + 1]
        plot = Plot([Level(losses[0], "start"), Polyline(steps, losses), *marks], Axis(name="steps"))
        caption = "▲ the rate changed" if marks else None
        return View(plot, signed(losses[-1], 3), caption, name=_loss_name(tracer))

    def view_step(self, scene: Scene, state: TraceState, size: Size) -> View:
        copy = self.private_copy(scene)
        tracer, trace = copy.tracer, copy.tracer.trace
        first = Text.assemble(("rate ", "muted"), (f"{tracer.rate:.3g}", "bold warn"), "   ")
        if copy.gradient_shown:
            norm = signed(float(np.linalg.norm(trace.u_gradients)), 3)
            first += Text.assemble(("‖∇u‖ ", "muted"), norm, ("   g applies it: loss ", "muted"))
            first += report.change(trace.loss, trace.loss_after)
        elif copy.applied:
            first += Text.assemble(("applied: this loss ", "muted"), report.change(*copy.applied))
        else:
            first.append("g shows the gradient, and g again applies it", "muted")
        lines, losses = [first], [point.loss for point in tracer.curve]
        if losses:
            lines.append(Text.assemble((f"{_loss_name(tracer)} ", "muted"), report.change(losses[0], losses[-1]), "  "))
            lines[-1] += sparkline([loss - min(losses) for loss in losses], min(size.width - lines[-1].cell_len, 40))
        else:
            where = "windows from all over the corpus" if trace.example.sentence else "these words"
            lines.append(Text(f"f takes 10 steps and F 100, on {where}", "muted"))
        for line in lines:
            line.no_wrap, line.overflow = True, "ellipsis"
        steps = plural(tracer.steps, "step")
        if tracer.embedding is not scene.embedding:
            steps += " on an older snapshot; press 0 to follow the run"
        hidden = trace.notes[0] if trace.notes and size.height <= len(lines) else None
        return View(Group(*lines, *(Text(note, "muted") for note in trace.notes)), steps, hidden)

    def _later(self, work: Callable[[PrivateCopy], None]) -> None:
        """Queue work for the thread that builds the panels, and start a build."""
        self._work.append(work)
        self.change()

    def _with_tracer(self, work: Callable[[Tracer], object]) -> None:
        self._later(lambda copy: copy.do(work))

    def action_step(self) -> None:
        self._later(PrivateCopy.step)

    def action_words(self) -> None:
        hint = "a centre word and a context word, or a centre word and its whole window"
        self.ask_words("pair", lambda typed: self._with_tracer(lambda tracer: _trace_typed(tracer, typed)), hint)

    def action_next(self, step: int) -> None:
        if self.state.browsing:
            self.change(number=recorded.number_after(self.scene, self.state, step))
        else:
            self._with_tracer(Tracer.next if step > 0 else Tracer.previous)

    def action_move(self, lines: int) -> None:
        if self.state.browsing and self.current and self.current.id != "recorded_terms":
            self.action_next(lines)
        elif self.current and self.current.id == "example":
            self.query_one("#terms", Panel).move(lines)
        else:
            super().action_move(lines)

    def action_run(self, steps: int) -> None:
        self._with_tracer(lambda tracer: tracer.run(steps))

    def action_tracer(self, method: str) -> None:
        self._with_tracer(getattr(Tracer, method))

    def action_scale(self, factor: float) -> None:
        self._later(lambda copy: copy.set_rate(copy.tracer.rate * factor))

    def action_rate(self) -> None:
        self.prompt.open(Question("rate", lambda typed: self._later(lambda copy: copy.set_rate(_rate(typed)))))

    def action_other_word(self) -> None:
        self.change(word=self.state.word + 1, number=None)


def _trace_typed(tracer: Tracer, typed: str) -> None:
    centre, *context = split_words(tracer.embedding, typed)
    tracer.pair(centre, context)


def _rate(typed: str) -> float:
    with suppress(ValueError):
        return checked_rate(float(typed))
    raise InputError("Type a rate above zero, such as 0.1.")


def _traceable(embedding: Embedding | None) -> bool:
    if embedding is None or embedding.settings is None or not embedding.tables.centre.size:
        return False
    return not objective_for(embedding.settings).needs_counts or embedding.text is not None


def _loss_name(tracer: Tracer) -> str:
    return "corpus loss" if tracer.fixed else "loss"


EXAMPLE_HELP = """What one step trains on, and its loss with the real numbers in it. u is a centre vector and v a \
context vector. In a skip-gram window, the u of each word of the window predicts the middle word's v, and they share \
its negatives. Full softmax and GloVe take one pair at a time."""
TERMS_HELP = """A line for each v: its score u·v, the probability (P) or sigmoid (σ) that follows, and its part of the \
loss. The force is the label less the prediction: the observed word is pulled towards u by what it lacks, and every \
other word is pushed away by what it has. For GloVe it is f(X) times the residual."""
GRADIENT_HELP = """The gradient for u is the v that the model expects less the v that was observed. The gradient for \
each v is its error times u. Where an input is a mean, as in CBOW and FastText, "exact" is one unit's true share, and \
"trained" is what training gives it."""
PLANE_HELP = """● is a u and ◆ a v: green ones are pulled and red ones pushed. An arrow is the step at the present \
rate; if it is too short to see, all are magnified by the factor in the title. With more than two dimensions, vectors \
are projected on the plane of the first u and v, whose lengths and angle are true."""
CURVE_HELP = """The mean loss on fixed examples from all over the corpus, as you step the private copy. A step nearly \
always helps its own example. At too high a rate it overshoots, and this loss rises."""
STEP_HELP = """Steps change only a private copy, which stays on the snapshot that it began with. f and F repeat typed \
words with fresh negatives; on a real window they train on windows from all over the corpus. Notes on the step follow, \
and scroll."""
