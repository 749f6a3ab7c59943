"""What one step of training does to the weights, in the kernels' own order."""

from collections.abc import Iterator, Sequence

import numpy as np

from w2vtui.objectives.forward import Forward, Term, sigmoid
from w2vtui.objectives.weights import Move, Weights
from w2vtui.tracing.examples import is_cbow
from w2vtui_kernels.window.tile_shape import pull_limits


def step(scored: Forward, weights: Weights, rate: float) -> list[Move]:
    if scored.settings.model == "glove":
        return list(_adagrad(scored, weights, rate))
    if scored.settings.model == "softmax":
        return [_scaled(move, -rate * _lock(weights, move)) for move in scored.gradient(weights)]
    return list(_window(scored, weights, rate))


def unit_share(scored: Forward) -> tuple[float, float]:
    """Of the first input's gradient, the part that is exactly each unit's, and the part that training gives it."""
    if not is_cbow(scored.settings):
        return 1 / len(scored.units[scored.example.inputs[0]].names), 1
    return (1, 1 / scored.unit_count) if scored.settings.cbow_mean == 0 else (1 / scored.unit_count, 1)


def blocks(scored: Forward, rate: float) -> list[tuple[range, list[int]]]:
    """The inputs and the terms of each block. Within one, every score is taken before any row moves."""
    size = inputs_per_block(len(scored.u), rate, bool(scored.settings.hs))
    inputs = [range(first, min(first + size, len(scored.u))) for first in range(0, len(scored.u), size)]
    return [(group, terms) for group in inputs for terms in _term_blocks(scored.terms)]


def _term_blocks(terms: Sequence[Term]) -> list[list[int]]:
    """A negative that is drawn again takes no further place in the block that is being filled."""
    found: list[list[int]] = []
    for place in range(len(terms)):
        if not found or len({terms[other] for other in found[-1]}) == OUTPUTS:
            found.append([])
        found[-1].append(place)
    return found


def _window(scored: Forward, weights: Weights, rate: float) -> Iterator[Move]:
    """A word or an output that occurs twice has one working copy: that of its first place."""
    words, terms, cbow = scored.example.inputs, scored.terms, is_cbow(scored.settings)
    locks = {word: units.locks(weights) for word, units in scored.units.items()}
    gains = [1] if cbow else [np.concatenate(list(locks[word].values())).mean() for word in words]
    u_place, v_place = [words.index(word) for word in words], np.array([terms.index(term) for term in terms])
    u, v, gathered = scored.u.copy(), scored.v.copy(), np.zeros_like(scored.u)
    for inputs, outputs in blocks(scored, rate):
        before = v[v_place[outputs]]
        pulls = rate * (scored.targets[outputs] - sigmoid(u[u_place[inputs.start : inputs.stop]] @ before.T))
        for at, pull in zip(inputs, pulls, strict=True):
            np.add.at(v, v_place[outputs], np.outer(pull, u[u_place[at]]))
            gathered[at] += pull @ before
            u[u_place[at]] += gains[at] * (pull @ before)
    for at, word in enumerate(words):
        change = gathered[0] * unit_share(scored)[1] if cbow else gathered[at]
        for table, rows in scored.units[word].rows.items():
            yield Move(table, rows, np.outer(locks[word][table], change))
    for term, change in zip(terms, v - scored.v, strict=True):
        yield Move(term.table, np.array([term.row]), change[None])


def _adagrad(scored: Forward, weights: Weights, rate: float) -> Iterator[Move]:
    """As in Stanford's GloVe, the rate is inside a vector's sum, and a bias takes no rate. A vector has one sum."""
    for move in scored.gradient(weights):
        table, rows, gradient = move
        plain = gradient * rate if gradient.ndim == 2 else gradient
        yield _scaled(Move(table, rows, plain), -_lock(weights, move) / np.sqrt(weights.rows(f"{table}_sums", rows)[0]))
        yield Move(f"{table}_sums", rows, np.array([np.mean(plain**2)]))


def _lock(weights: Weights, move: Move) -> float:
    """A count model freezes a word's vectors in both tables, and never its biases."""
    if "locks" not in weights.tables or move.rows is None or move.amounts.ndim == 1:
        return 1
    return float(weights.tables["locks"][move.rows[0] % len(weights.tables["locks"])])


def _scaled(move: Move, factor: float) -> Move:
    return move._replace(amounts=move.amounts * float(factor))
