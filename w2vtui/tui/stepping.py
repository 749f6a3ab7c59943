"""What Trace and the lesson share: the keys that step a private copy, and the line and curve that report on it."""

import re
from collections import deque
from collections.abc import Callable

import numpy as np
from rich.text import Text
from textual.keys import format_key

from w2vtui.errors import UserError
from w2vtui.tracing import report
from w2vtui.tracing.private_copy import PrivateCopy, typed_rate
from w2vtui.tracing.tracer import Tracer
from w2vtui.tui.keys import Verb, key
from w2vtui.tui.page import Page, State
from w2vtui.tui.scene import Scene
from w2vtui.tui.widgets.plot import AxisMark, Layer, Polyline
from w2vtui.tui.widgets.prompt import Question

STEP_KEY = key(Verb.STEP, "step", "step", "Show the gradient; again, to apply it to a private copy")
STEP_KEYS = [
    key(Verb.FORWARD, "run(10)", "×10", "Take 10 steps"),
    key(Verb.FAR_FORWARD, "run(100)", "", "Take 100 steps"),
    key(Verb.UNDO, "tracer('undo')", "undo", "Undo the last step, or the last run of steps"),
    key(Verb.MORE, "scale(2)", "rate", "Double or halve the private copy's rate"),
    key(Verb.LESS, "scale(0.5)"),
    key(Verb.RATE, "rate", "", "Type a rate"),
]
STEP_ACTIONS = ("step", "run", "scale", "rate", "tracer")


class SteppingPage(Page[State]):
    """Keys only queue their work. The thread that builds the panels does it, so a copy is on one thread at a time."""

    def __init__(self) -> None:
        super().__init__()
        self._work: deque[Callable[[Scene], object]] = deque()

    def copy_of(self, scene: Scene, state: State) -> PrivateCopy:
        raise NotImplementedError

    def private_copy(self, scene: Scene, state: State) -> PrivateCopy:
        """The copy on show, after any queued work. Only views may call this."""
        work = [self._work.popleft() for _ in range(len(self._work))]
        self.copy_of(scene, state)  # if there can be none, the panel says why
        for one in work:
            try:
                one(scene)
            except UserError as error:
                self.dashboard.say(str(error), "bad")
        return self.copy_of(scene, state)

    def later(self, work: Callable[[Scene], object]) -> None:
        self._work.append(work)
        self.change()

    def with_copy(self, work: Callable[[PrivateCopy], object]) -> None:
        state = self.state
        self.later(lambda scene: work(self.copy_of(scene, state)))

    def with_tracer(self, work: Callable[[Tracer], object]) -> None:
        self.with_copy(lambda copy: copy.do(work))

    def action_step(self) -> None:
        self.with_copy(PrivateCopy.step)

    def action_run(self, steps: int) -> None:
        self.with_tracer(lambda tracer: tracer.run(steps))

    def action_tracer(self, method: str) -> None:
        self.with_tracer(getattr(Tracer, method))

    def action_scale(self, factor: float) -> None:
        self.with_copy(lambda copy: copy.set_rate(copy.tracer.rate * factor))

    def action_rate(self) -> None:
        self.prompt.open(Question("rate", lambda typed: self.with_copy(lambda copy: copy.set_rate(typed_rate(typed)))))


def with_keys(text: str, style: str = "") -> Text:
    """Our own text, with a verb's key in the place of each name such as {STEP}."""
    pieces = re.split(r"\{([A-Z_]+)\}", text)
    keys = (Text(format_key(Verb[name].value.split(",")[0]), "bold accent") for name in pieces[1::2])
    return Text.assemble(*(next(keys) if at % 2 else piece for at, piece in enumerate(pieces)), style=style)


def step_line(copy: PrivateCopy) -> Text:
    """The rate, and what the next step will do to the example's loss, or what the last did."""
    trace = copy.tracer.trace
    line = Text.assemble(
        ("rate ", "muted"), (f"{trace.rate:.3g}", "bold warn"), "   ", no_wrap=True, overflow="ellipsis"
    )
    if copy.gradient_shown:
        return line + with_keys("{STEP} applies it: loss ", "muted") + report.change(trace.loss, trace.loss_after)
    if copy.applied:
        return line + Text("applied: this loss ", "muted") + report.change(*copy.applied)
    return line + with_keys("{STEP} shows the gradient, and {STEP} again applies it", "muted")


def loss_curve(tracer: Tracer, style: str = "accent", name: str = "") -> list[Layer]:
    """The curve, and a mark wherever the rate changed."""
    steps, rates, losses = np.array(tracer.curve).T
    marks = [AxisMark(steps[at], name="new rate") for at in np.flatnonzero(np.diff(rates[1:])) + 1]
    return [Polyline(steps, losses, style, name), *marks]
