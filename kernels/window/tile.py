"""One thread's working memory: copies of a tile's rows, the changes that they gather, and the terms of the loss."""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import LANES, aligned, rolled, store
from w2vtui_kernels.window.fetching import HEAD
from w2vtui_kernels.window.plan import Windows
from w2vtui_kernels.window.routines import Code
from w2vtui_kernels.window.tile_shape import BATCH, HASH, TOP

SKIP_GRAM, CBOW_MEAN, CBOW_SUM = range(3)


class Group(NamedTuple):
    """So many output rows, listed in `Targets.names` from `names` on, each against the same series of inputs."""

    names: int
    rows: int
    first: int
    inputs: int
    stride: int
    skip: int


class Shape(NamedTuple):
    """What is the same for every tile."""

    mode: int
    size: int
    width: int
    """The length of a copy."""
    window: int
    positions: int
    negative: int
    draws: int
    """How many noise words an input is scored against. Together they weigh as much as `negative` for each pair."""
    sets: int
    """How many sets of `draws` a tile has. Its inputs take turns with them."""
    top: int
    """How many nodes are at the top of the Huffman tree."""
    code: Code


class Span(NamedTuple):
    """Where a tile is in its chunk: its inputs, the words that they are made of, their targets, and their noise."""

    start: int
    stop: int
    first_word: int
    last_word: int
    first_target: int
    last_target: int
    noise: int


class Copies(NamedTuple):
    """Vectors as they were when the tile began, with the change and the pull that each has gathered since."""

    vectors: np.ndarray
    changes: np.ndarray
    pulls: np.ndarray
    units: np.ndarray
    """How many rows of the tables each was made from."""


class Terms(NamedTuple):
    """A batch of terms, each one output against one input. They go by group, then by row, then by input."""

    groups: np.ndarray
    outputs: np.ndarray
    """A copy of each group's rows."""
    weights: np.ndarray
    """How often each term counts, and how often of those with the label 1."""
    targets: np.ndarray
    products: np.ndarray
    scores: np.ndarray
    errors: np.ndarray


class Tile(NamedTuple):
    inputs: Copies
    words: Copies
    """For skip-gram, these are the inputs."""
    terms: Terms
    pairs: np.ndarray
    """For each input: its number of targets, and the sum of their `Targets.tops`."""
    tops: np.ndarray
    pulls: np.ndarray
    """By hash, how hard a row has been pulled since it was copied."""
    targeted: np.ndarray
    """By hash, the last tile that had a word as a target."""
    limits: np.ndarray
    """On the pull of a word, and of a node."""
    queue: np.ndarray
    locks: np.ndarray
    """Those of one word's n-grams. While all n-grams have one lock, it is never written."""

    @classmethod
    def sized(cls, shape: Shape, widest: int, most_outputs: int, most_ngrams: int, ngram_lock: float) -> "Tile":
        """Enough for windows of up to `widest` words, and for words with so many outputs and n-grams."""

        def floats(count: int) -> np.ndarray:
            return aligned(1, count + 2 * LANES)[0]

        def copies(count: int) -> Copies:
            return Copies(floats(count * shape.width), floats(count * shape.width), floats(count), floats(count))

        n, rows = shape.positions, max(most_outputs, shape.draws, TOP)
        inputs, terms = copies(n), BATCH + n * rows + widest
        weights, targets, scores, errors = (floats(terms) for _ in range(4))
        products = floats((2 * BATCH + 2 * n + LANES) * LANES)
        return cls(
            inputs=inputs,
            words=inputs if shape.mode == SKIP_GRAM else copies(n + 2 * widest),
            terms=Terms(
                np.zeros((BATCH, len(Group._fields)), np.int64),
                floats((BATCH + rows) * shape.width),
                weights,
                targets,
                products,
                scores,
                errors,
            ),
            pairs=floats(n + 2).view(np.int32),
            tops=floats(2 * TOP * n),
            pulls=floats(HASH + 1),
            targeted=np.zeros(HASH + 1, np.int32),
            limits=floats(2),
            queue=np.zeros(HEAD + 1 + shape.sets * shape.draws + n * (most_outputs + 2 + most_ngrams), np.int64),
            locks=np.full(most_ngrams, ngram_lock, np.float32),
        )


@inline
def put_group(terms: Terms, g: int, group: Group) -> None:
    for field in range(len(group)):
        terms.groups[g * len(group) + field] = group[field]


@inline
def window_of(windows: Windows, t: int) -> tuple[int, int]:
    return max(windows.begins[t], t - windows.reaches[t]), min(windows.ends[t], t + windows.reaches[t] + 1)


@inline
def fill(values: np.ndarray, start: int, count: int, value: float) -> None:
    """In whole vectors, and so up to a vector too far."""
    store(values, start, 0, value)
    for k in range(LANES, count, LANES):
        rolled()
        store(values, start, k, value)
