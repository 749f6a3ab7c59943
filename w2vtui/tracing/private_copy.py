"""A tracer as a person steps it: first the gradient is shown, and then it is applied."""

from collections.abc import Callable
from contextlib import suppress

from w2vtui.errors import InputError
from w2vtui.tracing.trace import checked_rate
from w2vtui.tracing.tracer import Tracer
from w2vtui.vectors.embedding import Embedding


class PrivateCopy:
    """A tracer, and how far the user has got with its example. A `twin` takes the same steps at its own rate."""

    def __init__(self, tracer: Tracer, twin: Tracer | None = None) -> None:
        self.tracer, self.twin, self.gradient_shown = tracer, twin, False
        self.applied: tuple[float, float] | None = None
        """The example's loss before and after the steps that were just taken."""

    def do(self, work: Callable[[Tracer], object]) -> None:
        """Call the tracer, and note the change of loss if that took any steps."""
        before, steps = self.tracer.trace, self.tracer.steps
        work(self.tracer)
        if self.twin:
            work(self.twin)
        self.gradient_shown = False
        self.applied = (before.loss, self.tracer.trace.loss) if self.tracer.steps > steps else None

    def set_rate(self, rate: float) -> None:
        self.tracer.rate = checked_rate(rate)

    def follow(self, embedding: Embedding) -> None:
        """Move to a newer snapshot, unless the copy is in use."""
        if self.tracer.embedding is not embedding and not self.tracer.steps and not self.gradient_shown:
            self.tracer.follow(embedding)

    def step(self) -> None:
        if self.gradient_shown:
            self.do(Tracer.apply)
        else:
            self.gradient_shown, self.applied = True, None


def typed_rate(typed: str) -> float:
    with suppress(ValueError):
        return checked_rate(float(typed))
    raise InputError("Type a rate above zero, such as 0.1.")
