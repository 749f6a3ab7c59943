"""Driving each kernel for exactly one step, and judging a model on a text."""

import numpy as np

from w2vtui import GloVe
from w2vtui.analysis.held_out import draw_pairs
from w2vtui.models.counts.glove_job import fit_in_order
from w2vtui.models.counts.pairs_job import PairStepper
from w2vtui.training.protocol import Tally
from w2vtui_kernels.counts.glove import CELL, FREE
from w2vtui_kernels.counts.pairs import PAIR
from w2vtui_kernels.simd import LINE, aligned
from w2vtui_kernels.window.plan import Windows


def window_step(trainer, words, middle, negatives, rate):
    """Train a tile that holds the one window `words`, whose middle word is words[middle], against this noise."""
    count, reach = len(words), max(middle, len(words) - 1 - middle)
    trainer.bind()
    assert reach <= trainer.window and len(negatives) == trainer.shape.negative
    begins, ends, reaches = (np.full(count, value, np.int32) for value in (0, count, 0))
    reaches[middle] = reach
    trainer.shape = trainer.shape._replace(positions=count, draws=len(negatives), sets=1)
    windows = Windows(np.array(words, np.int32), begins, ends, reaches, 0, count)
    loss, pairs = trainer.run(windows, np.array(2 * list(negatives), np.int32), count, (rate, rate))
    return Tally(1, 1, pairs, loss)


def glove_step(values, count, rate, x_max, power):
    """The kernel's step for one cell: the values after it, and the loss before it.

    `values` has one word's item of each of `GloVe._tables()`. Biases that are left out are 0, and sums 1.
    """
    model = GloVe(vector_size=len(values["centre"]), x_max=x_max, power=power)
    model.centre_rows, model.context_rows = np.zeros((2, 1, model._width), np.float32)
    for name, table in model._tables().items():
        table[0] = values.get(name, name.endswith("sums"))
    tables = model.centre_rows, model.context_rows
    for rows in tables:
        rows[0, model.vector_size + FREE] = 1
    loss = fit_in_order(model, np.array([(0, 0, count)], CELL), tables, rate)
    return {name: table[0] for name, table in model._tables().items()}, loss


def softmax_step(centre, context, observed, rate, context_bias=None):
    """The pair kernel's step on copies of one u and the whole table v: both after it, and the loss before it."""
    size = len(centre)
    u, v = (aligned(rows, (size // LINE + 1) * LINE) for rows in (1, len(context)))
    u[0, :size], v[:, :size] = centre, context
    if context_bias is not None:
        u[0, size], v[:, size] = 1, context_bias
    pair = np.array([(0, range(len(context))[observed], 1)], PAIR)
    loss = PairStepper(u, v, np.ones(1, np.float32)).fit(pair, np.array([rate], np.float64))
    return u[0, :size], v[:, :size], loss


def sample_loss(embedding, text):
    pairs = draw_pairs(embedding, text)
    return pairs.loss(embedding.tables, embedding.tables.centre[pairs.words])
