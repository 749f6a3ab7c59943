"""One `train` call of full softmax from counts: passes over the vocabulary, in shuffled batches of centre words."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from w2vtui.models.counts.job import Counted, CountJob, shortest_time, threads
from w2vtui.models.counts.model import CountModel
from w2vtui.specs.softmax import SoftmaxSettings
from w2vtui.training.loop import Chunk
from w2vtui.training.protocol import Tally
from w2vtui_kernels.counts.product import STRIP, multiply_strip
from w2vtui_kernels.counts.softmax import CENTRE_DECAYS, CONTEXT_DECAYS, take_steps
from w2vtui_kernels.counts.softmax_space import BATCH, Problem, Side, batch_size, scratch_for, space_for
from w2vtui_kernels.simd import LINE, aligned
from w2vtui_kernels.team import counters

FEWEST_STEPS = 64
"""A small vocabulary is gone through several times in an epoch, to make this many steps."""
CONTEXT_RATE = 0.15
"""Context rows move at every step and centre rows once a pass, so they take this share of the rate.

It falls further when a pass has more than FEWEST_STEPS, or the contexts would overshoot before the centres follow.
"""
CHUNK_FLOPS = 2e10
PRODUCT_SHARE = 0.85
"""Roughly the share of the time that goes to matrix products."""


class SoftmaxJob(CountJob[SoftmaxSettings]):
    """What both methods share: the two lines that the loss lies between."""

    def __init__(self, model: CountModel[SoftmaxSettings], counted: Counted) -> None:
        super().__init__(model, counted)
        self.references = {
            "entropy floor": self.counts.conditional_entropy,
            "frequency only": self.counts.context_entropy,
        }
        self.ceiling = 10 * np.log(1 + len(model.wv))

    def falling_rates(self, epoch: int, steps: range, of: int) -> np.ndarray:
        """The rate at these of an epoch's steps, on a straight line from alpha to min_alpha."""
        settings = self.model._settings
        first, last = settings.alpha, min(settings.min_alpha, settings.alpha)
        return first - (first - last) * (epoch + np.arange(steps.start, steps.stop) / of) / self.epochs


class Stepper:
    """The kernel's view of a model and its counts, with Adam's moments."""

    def __init__(self, model: CountModel[SoftmaxSettings], counted: Counted, workers: int) -> None:
        counts, size = counted.counts, model.vector_size
        moves = np.zeros((2, 2, model._width), np.float32)
        moves[:, 1, :size], moves[1, :, size] = 1, model._settings.from_counts
        centre, context = (
            Side(rows, aligned(*rows.shape), aligned(*rows.shape), moving)
            for rows, moving in zip((model.centre_rows, model.context_rows), moves, strict=True)
        )
        matrix = counts.starts, counts.columns, counts.values, counts.totals
        self.problem = Problem(*matrix, 1 / counts.totals.mean(), int(size), model.free, centre, context)
        self.space = space_for(counts.starts, size, model._width)
        self.scratches = [scratch_for(self.space) for _ in range(min(workers, len(self.space.peaks)))]

    def batches(self, words: np.ndarray) -> np.ndarray:
        """The words dealt evenly into rows, with -1 in the empty places."""
        count, places = -(-len(words) // BATCH), len(self.space.batch)
        dealt = np.full(count * places, -1, np.int32)
        dealt[: len(words)] = words
        return dealt.reshape(places, count).T.copy()

    def arguments(self, batches: np.ndarray, rates: np.ndarray, losses: np.ndarray) -> tuple:
        return self.problem, self.space, batches, rates, losses, counters(2)


class CountsJob(SoftmaxJob):
    def __init__(self, model: CountModel[SoftmaxSettings], counted: Counted) -> None:
        super().__init__(model, counted)
        self.stepper = Stepper(model, counted, self.threads)
        if not model.trained:
            # Starting at the counts' own frequencies puts the first loss on the frequency-only line.
            totals = self.counts.totals
            model.context_rows[:, model.vector_size] = np.log(
                np.maximum(totals, totals[totals > 0].min() / 10) / totals.mean()
            )

    @staticmethod
    def seconds(model: CountModel[SoftmaxSettings], words: int, cells: int, length: int) -> float:
        a, b, c = aligned(384, 96), aligned(96, STRIP), aligned(384, STRIP)
        rate = 2 * a.size * STRIP / shortest_time(partial(multiply_strip, a, b, c)) * PRODUCT_SHARE
        batches, passes = schedule(words)
        return (
            _step_flops(model, words)
            * batches
            * passes
            * model._settings.epochs
            / rate
            / threads(model._settings.workers)
        )

    @staticmethod
    def needs(model: CountModel[SoftmaxSettings], words: int, cells: int, length: int) -> tuple[int, int]:
        return 4 * words * (4 * model._width + BATCH + model._width // 2), 0

    def state(self) -> dict[str, np.ndarray]:
        sides = {"centre": self.stepper.problem.centre, "context": self.stepper.problem.context}
        moments = {f"{name}_{m}": getattr(side, m) for name, side in sides.items() for m in ("first", "second")}
        return super().state() | moments

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        words, random = len(self.counts.totals), self.random(epoch)
        each, passes = schedule(words)
        batches = np.concatenate([self.stepper.batches(random.permutation(words)) for _ in range(passes)])
        steps = len(batches)
        rates = self.falling_rates(epoch, range(steps), steps)
        taken = epoch * steps + np.arange(steps)
        share = CONTEXT_RATE * min(1, FEWEST_STEPS / each)
        factors = _correction(CENTRE_DECAYS, taken // each + 1), _correction(CONTEXT_DECAYS, taken + 1) * share
        both = rates[:, None] * np.column_stack(factors)
        size = int(np.clip(CHUNK_FLOPS // _step_flops(self.model, words), 1, max(each, steps // 4)))
        size -= size % each if size > each else 0  # whole passes, whose loss is the corpus's
        for start in range(0, steps, size):
            stop = min(start + size, steps)
            run = partial(self._step, batches[start:stop], both[start:stop], start, steps)
            yield Chunk(run, stop / steps, float(rates[stop - 1]), barrier=True)

    def _step(self, batches: np.ndarray, rates: np.ndarray, start: int, steps: int, factor: float) -> Tally:
        losses = np.zeros((len(batches), BATCH // LINE))
        self.together(take_steps, self.stepper.arguments(batches, rates * factor, losses), self.stepper.scratches)
        self.counts.release()
        pairs = self.counts.totals[batches[batches >= 0]].sum()
        return self.tally(start, start + len(batches), steps, pairs, losses.sum())


def exact_loss(model: CountModel[SoftmaxSettings], counted: Counted) -> float:
    """The mean loss per pair, by one pass at a rate of zero."""
    stepper = Stepper(model, counted, 1)
    batches = stepper.batches(np.arange(len(model.wv)))
    losses = np.zeros((len(batches), BATCH // LINE))
    take_steps(*stepper.arguments(batches, np.zeros((len(batches), 2)), losses), stepper.scratches[0])
    return float(losses.sum() / counted.counts.totals.sum())


def schedule(words: int) -> tuple[int, int]:
    """The steps in a pass, and the passes in an epoch."""
    batches = -(-words // BATCH)
    return batches, -(-FEWEST_STEPS // batches)


def _step_flops(model: CountModel[SoftmaxSettings], words: int) -> int:
    return 6 * words * batch_size(words) * model._width


def _correction(decays: tuple[float, float], steps: np.ndarray) -> np.ndarray:
    """Adam's correction for moments that start at zero."""
    return np.sqrt(1 - decays[1] ** steps) / (1 - decays[0] ** steps)
