"""Trace: take training's steps by hand, on a private copy of the model."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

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
from w2vtui.tracing.private_copy import PrivateCopy
from w2vtui.tracing.trace import Trace
from w2vtui.tracing.tracer import Tracer
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.scene import Empty, Scene
from w2vtui.tui.stepping import STEP_ACTIONS, STEP_KEY, STEP_KEYS, SteppingPage, loss_curve, step_line, with_keys
from w2vtui.tui.views import recorded
from w2vtui.tui.widgets.axis import Axis
from w2vtui.tui.widgets.panel import Panel, Stack, View
from w2vtui.tui.widgets.plane import PLANE_HELP, plane_view
from w2vtui.tui.widgets.plot import Level, Plot
from w2vtui.tui.widgets.prompt import Question, starting_with
from w2vtui.vectors.embedding import Embedding

BY_HAND = ("example", "terms", "gradient", "plane", "curve", "step")


@dataclass(frozen=True)
class TraceState(recorded.Selection):
    browsing: bool = False
    """Whether the recorded updates are on show, in place of steps by hand."""


class TracePage(SteppingPage[TraceState]):
    state = TraceState()
    BINDINGS = [
        STEP_KEY,
        key(Verb.FIND, "words", "pair", "Trace a centre word and a context word, or a whole window"),
        key(Verb.FIND, "traced_word", "word", "Show the updates of another traced word"),
        key(Verb.NEXT, "next(1)", "next", "The next window or update; for typed words, other negatives"),
        key(Verb.PREVIOUS, "next(-1)", "", "The one before"),
        *STEP_KEYS,
        key(Verb.BACK, "tracer('window')", "", "Go back to the real windows of the corpus"),
        key(Verb.RESET, "tracer('reset')", "", "Drop the private copy, and follow the run again"),
        key(Verb.VIEW, "browse(True)", "recorded", "Browse the real updates that training recorded"),
        key(Verb.VIEW, "browse(False)", "by hand", "Go back to steps by hand"),
    ]

    def panels(self) -> ComposeResult:
        yield self.panel("example", self.view_example, "example", "what one step trains on", EXAMPLE_HELP)
        yield self.panel("record", recorded.view_record, "recorded update", recorded.ABOUT, recorded.HELP)
        with Horizontal():
            with Stack(classes="rows"):
                yield self.panel("terms", self.view_terms, "terms", "score = input's u · candidate's v", TERMS_HELP)
                yield self.panel("gradient", self.view_gradient, "gradient", "a step goes against it", GRADIENT_HELP)
                yield self.panel("updates", recorded.view_updates, "updates", "↑ ↓ choose one", recorded.HELP)
                yield self.panel(
                    "recorded_terms", recorded.view_terms, "its terms", "who was pulled and who pushed", TERMS_HELP
                )
            with Stack(classes="rows", id="pictures"):
                yield self.panel("plane", self.view_plane, "vectors", "as they are", PLANE_HELP)
                yield self.panel("curve", self.view_curve, "corpus loss", "as you step", CURVE_HELP, "short")
                yield self.panel("norms", recorded.view_norms, "gradient lengths", "over training", recorded.HELP)
        yield self.panel(
            "step", self.view_step, "private copy", "the run itself never changes", with_keys(STEP_HELP).plain
        )

    def unused(self, scene: Scene) -> Iterable[str]:
        if not _traceable(scene.embedding):
            return [panel for panel in (*BY_HAND, *recorded.PANELS) if panel != "terms"]
        if self.state.browsing:
            traced = scene.status and scene.status.traced
            return BY_HAND if traced else [panel for panel in (*BY_HAND, *recorded.PANELS) if panel != "updates"]
        stepped = "copy" in scene.source_memos and scene.source_memos["copy"].tracer.curve
        return recorded.PANELS if stepped else (*recorded.PANELS, "curve")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "browse":
            return parameters[0] != self.state.browsing
        return action not in ("words", *STEP_ACTIONS) if self.state.browsing else action != "traced_word"

    def copy_of(self, scene: Scene, state: TraceState) -> PrivateCopy:
        return scene.source_memo("copy", lambda: _first_copy(scene))

    def private_copy(self, scene: Scene, state: TraceState) -> PrivateCopy:
        copy = super().private_copy(scene, state)
        copy.follow(scene.vectors())
        return copy

    def view_example(self, scene: Scene, state: TraceState, size: Size) -> View:
        trace = self.private_copy(scene, state).tracer.trace
        return View(Group(report.sentence(trace), report.formula(trace)), trace.objective.title, _about(trace))

    def view_terms(self, scene: Scene, state: TraceState, size: Size) -> View:
        copy = self.private_copy(scene, state)
        terms = report.terms(copy.tracer.trace, copy.gradient_shown, max(size.height - 2, 3))
        return View(terms, caption="pulled towards u, or pushed away" if copy.gradient_shown else None)

    def view_gradient(self, scene: Scene, state: TraceState, size: Size) -> View:
        if not (copy := self.private_copy(scene, state)).gradient_shown:
            raise Empty(with_keys("Press {STEP} to show the gradient.").plain)
        trace = copy.tracer.trace
        return View(report.gradients(trace, max(size.height - 4, 3)), caption=trace.objective.gradient_formula(trace))

    def view_plane(self, scene: Scene, state: TraceState, size: Size) -> View:
        copy = self.private_copy(scene, state)
        with np.errstate(all="ignore"):
            return plane_view(copy.tracer.trace, copy.gradient_shown, size)

    def view_curve(self, scene: Scene, state: TraceState, size: Size) -> View:
        tracer = self.private_copy(scene, state).tracer
        if not tracer.curve:
            raise Empty("No step has been taken.")
        plot = Plot([Level(tracer.curve[0].loss, "start"), *loss_curve(tracer)], Axis(name="steps"))
        return View(plot, signed(tracer.curve[-1].loss, 3), name=_loss_name(tracer))

    def view_step(self, scene: Scene, state: TraceState, size: Size) -> View:
        copy = self.private_copy(scene, state)
        tracer, trace = copy.tracer, copy.tracer.trace
        lines, losses = [step_line(copy)], [point.loss for point in tracer.curve]
        if losses:
            lines.append(Text.assemble((f"{_loss_name(tracer)} ", "muted"), report.change(losses[0], losses[-1]), "  "))
            lines[-1] += sparkline([loss - min(losses) for loss in losses], min(size.width - lines[-1].cell_len, 40))
        else:
            where = "windows from all over the corpus" if trace.example.sentence else "these words"
            lines.append(with_keys("{FORWARD} takes 10 steps and {FAR_FORWARD} 100, on " + where, "muted"))
        for line in lines:
            line.no_wrap, line.overflow = True, "ellipsis"
        steps = plural(tracer.steps, "step")
        if tracer.embedding is not scene.embedding:
            steps += with_keys(" on an older snapshot; press {RESET} to follow the run").plain
        hidden = trace.notes[0] if trace.notes and size.height <= len(lines) else None
        return View(Group(*lines, *(Text(note, "muted") for note in trace.notes)), steps, hidden)

    def action_words(self) -> None:
        hint = "a centre word and a context word, or a centre word and its whole window"
        self.ask_words("pair", lambda typed: self.with_tracer(lambda tracer: _trace_typed(tracer, typed)), hint)

    def action_next(self, step: int) -> None:
        if self.state.browsing:
            self.change(number=recorded.number_after(self.scene, self.state, step))
        else:
            self.with_tracer(Tracer.next if step > 0 else Tracer.previous)

    def action_move(self, lines: int) -> None:
        if self.state.browsing and self.current and self.current.id != "recorded_terms":
            self.action_next(lines)
        elif self.current and self.current.id == "example":
            self.query_one("#terms", Panel).move(lines)
        else:
            super().action_move(lines)

    def action_browse(self, browsing: bool) -> None:
        self.change(browsing=browsing)

    def action_traced_word(self) -> None:
        def complete(typed: str) -> list[str]:
            with suppress(UserError):
                return starting_with(recorded.recorded_words(self.scene))(typed)
            return []

        def choose(typed: str) -> None:
            self.call_later(self.change, word=recorded.recorded_row(self.scene, typed), number=None)

        self.prompt.open(
            Question(
                "word", lambda typed: self.dashboard.in_background(partial(choose, typed)), "a traced word", complete
            )
        )


def _first_copy(scene: Scene) -> PrivateCopy:
    """On the first window of the corpus, or without a corpus on two words."""
    tracer = Tracer(scene.vectors())
    try:
        tracer.window()
    except InputError:
        words = [*scene.pinned(), *list(tracer.embedding.words[:2]) * 2]
        tracer.pair(*[word for word in words if row_of(tracer.embedding, word) is not None][:2])
    return PrivateCopy(tracer)


def _about(trace: Trace) -> str:
    """How to read the example's first line."""
    if not (tokens := trace.example.sentence):
        back = "; {BACK} goes back to the corpus" if trace.embedding.text is not None else ""
        return with_keys(f"typed words{back}").plain
    who = "the context predicts the [centre word]" if trace.objective.pools_window else "the [centre word] predicts "
    if not trace.objective.pools_window:
        who += "its context" if trace.example.further else f"'{trace.target}'"
    return who + ("; (dropped by subsampling)" if any(token.role == "dropped" for token in tokens) else "")


def _trace_typed(tracer: Tracer, typed: str) -> None:
    centre, *context = split_words(tracer.embedding, typed)
    tracer.pair(centre, context)


def _traceable(embedding: Embedding | None) -> bool:
    if embedding is None or embedding.settings is None or not embedding.tables.centre.size:
        return False
    return not objective_for(embedding.settings).needs_counts or embedding.text is not None


def _loss_name(tracer: Tracer) -> str:
    return "corpus loss" if tracer.fixed else "loss"


EXAMPLE_HELP = """What one step trains on, and its loss with the real numbers in it. u is a centre vector and v a \
context vector. In skip-gram the centre word's u predicts each context word's v, and each such pair has its own noise \
words. In CBOW the context predicts the centre. Full softmax and GloVe take one pair at a time."""
TERMS_HELP = """A line for each v: its score u·v, the probability that follows, and its part of the loss. In a full \
softmax that is the probability of the word; with negative sampling, σ(score), that the pair is real; at a node, of a \
turn to the left. The force is the label less the probability: the observed word is pulled towards u by what it lacks, \
and every other word is pushed away by what it has. For GloVe it is f(X) times the residual."""
GRADIENT_HELP = """The gradient for u is the v that the model expects less the v that was observed. The gradient for \
each v is its error times u. Where an input is a mean, as in CBOW and FastText, "exact" is one unit's true share, and \
"trained" is what training gives it."""
CURVE_HELP = """The mean loss on fixed examples from all over the corpus, as you step the private copy. A step nearly \
always helps its own example. At too high a rate it overshoots, and this loss rises."""
STEP_HELP = """Steps change only a private copy, which stays on the snapshot that it began with. {FORWARD} and \
{FAR_FORWARD} repeat typed words with fresh negatives; on a real window they train on windows from all over the \
corpus. Notes on the step follow, and scroll."""
