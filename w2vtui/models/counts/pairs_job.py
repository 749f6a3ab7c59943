"""One `train` call of full softmax pair by pair: every pair of the corpus, in a new order each epoch."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from w2vtui.corpus.cooccurrence import distance_weights
from w2vtui.errors import InputError
from w2vtui.models.counts.job import Counted, shortest_time
from w2vtui.models.counts.model import CountModel
from w2vtui.models.counts.softmax_job import SoftmaxJob
from w2vtui.specs.softmax import SoftmaxSettings
from w2vtui.training.loop import Chunk
from w2vtui.training.protocol import Tally
from w2vtui_kernels.counts.pairs import PAIR, fit_pairs
from w2vtui_kernels.records import PER_CHUNK, RECORD, TERMS
from w2vtui_kernels.simd import LINE, aligned

MOST_PAIRS = 50_000_000
CHUNK_VALUES = 1e8
"""A chunk's pairs times the size of the context table: about 30 ms."""


class PairStepper:
    """The kernel with its tables and scratch space."""

    def __init__(self, centre: np.ndarray, context: np.ndarray, free: np.ndarray) -> None:
        self.centre, self.context, self.free = centre, context, free
        self.scratch, self.gradient = aligned(2, -(-len(context) // LINE) * LINE), aligned(1, context.shape[1])

    def fit(self, pairs: np.ndarray, rates: np.ndarray) -> float:
        return fit_pairs(pairs, rates, self.centre, self.context, self.free, self.scratch, self.gradient)

    def fit_and_record(self, pair: np.ndarray, rate: np.ndarray) -> np.ndarray:
        """Fit one pair. The terms are the observed word, whose target is the pair's weight, and its rivals."""
        centre, context, weight = pair[0].item()
        length = np.linalg.norm(self.centre[centre])
        loss, scores = self.fit(pair, rate), self.scratch[0, : len(self.context)]
        others = [word for word in np.argsort(-scores)[:TERMS] if word != context]
        outputs = np.array([context, *others][:TERMS])
        gradients = np.linalg.norm(self.gradient), -weight * np.expm1(-loss / weight) * length
        targets = np.where(outputs == context, weight, 0)
        terms = [np.pad(row, (0, TERMS - len(outputs))) for row in (outputs, targets, scores[outputs])]
        return np.array([(centre, context, rate[0], loss, *gradients, len(outputs), *terms)], RECORD)


class PairsJob(SoftmaxJob):
    def __init__(self, model: CountModel[SoftmaxSettings], counted: Counted) -> None:
        super().__init__(model, counted)
        self.pairs = list_pairs(counted.ids, distance_weights(model._settings.weighting, model._settings.window))
        self.stepper = PairStepper(model.centre_rows, model.context_rows, model.free)
        self.size = int(max(1, min(CHUNK_VALUES // model.context_rows.size, max(500, len(self.pairs) // 16))))

    @staticmethod
    def seconds(model: CountModel[SoftmaxSettings], words: int, cells: int, length: int) -> float:
        rows = min(words, 2**20 // model._width + 1)
        stepper = PairStepper(aligned(1, model._width), aligned(rows, model._width), np.ones(1, np.float32))
        count = 1 + 2**18 // stepper.context.size
        each = shortest_time(partial(stepper.fit, np.zeros(count, PAIR), np.zeros(count))) / count / rows
        return each * words * 2 * model._settings.window * length * model._settings.epochs

    @staticmethod
    def needs(model: CountModel[SoftmaxSettings], words: int, cells: int, length: int) -> tuple[int, int]:
        return 2 * model._settings.window * length * 2 * PAIR.itemsize, 0

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        order = self.random(epoch).permutation(count := len(self.pairs))
        for start in range(0, count, self.size):
            steps = range(start, min(start + self.size, count))
            rates = self.falling_rates(epoch, steps, count)
            run = partial(self._fit, order[start : steps.stop], rates, start)
            yield Chunk(run, steps.stop / count, float(rates[-1]), barrier=True)

    def _fit(self, order: np.ndarray, rates: np.ndarray, start: int, factor: float) -> Tally:
        pairs, rates, watched = self.pairs[order], rates * factor, self.watched
        loss, done = 0.0, 0
        for at in np.flatnonzero(watched[pairs["centre"]])[:PER_CHUNK] if len(watched) else ():
            loss += self.stepper.fit(pairs[done:at], rates[done:at])
            record = self.stepper.fit_and_record(pairs[at : at + 1], rates[at : at + 1])
            self.records.append(record)
            loss, done = loss + float(record["loss"][0]), at + 1
        loss += self.stepper.fit(pairs[done:], rates[done:])
        return self.tally(start, start + len(pairs), len(self.pairs), pairs["weight"].sum(dtype=np.float64), loss)


def list_pairs(ids: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Every (centre, context, weight), both ways round."""
    lengths = np.diff(np.flatnonzero(np.r_[True, ids < 0, True])) - 1
    reaches = np.clip(lengths - 1, 0, len(weights))
    count = int((reaches * (2 * lengths - reaches - 1)).sum())
    if count > MOST_PAIRS:
        raise InputError(
            f"The corpus has {count:,} pairs, and the method 'pairs' takes {MOST_PAIRS:,} at most. "
            "The method 'counts' fits the same objective on a corpus of any length."
        )
    pairs, places, filled = np.empty(count, PAIR), np.flatnonzero(ids >= 0), 0
    for distance, weight in enumerate(weights[: reaches.max()], 1):
        places = places[places + distance < len(ids)]
        places = places[ids[places + distance] >= 0]
        for centres, contexts in ((places, places + distance), (places + distance, places)):
            part, filled = pairs[filled : filled + len(places)], filled + len(places)
            part["centre"], part["context"], part["weight"] = ids[centres], ids[contexts], weight
    return pairs
