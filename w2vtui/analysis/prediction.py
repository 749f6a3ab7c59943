"""What comes next after some items, by the model's own probability."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy import sparse

from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import highest
from w2vtui.corpus.tokens import BASKETS
from w2vtui.errors import InputError, notify
from w2vtui.objectives.base import Predictor, objective_of, softmax
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding

RECENCY = 1.5
"""The k-th item from the end of a history has the weight 1 / k^RECENCY."""
SCORES_AT_ONCE = 1 << 22


def predictions(
    embedding: Embedding,
    histories: Iterable[Iterable[Hashable]],
    topn: int = 10,
    recency: float | None = None,
    exclude_seen: bool = True,
) -> Iterator[list[tuple[Hashable, float]]]:
    """For each history, its likeliest next keys. Their probabilities are shares of all that may be recommended."""
    recency = default_recency(embedding.tokens) if recency is None else recency
    if topn < 0 or not 0 <= recency <= 10:
        raise InputError("topn cannot be negative, and recency must be from 0 to 10.")
    predictor, keys = model_predictor(embedding), embedding.keys or embedding.words
    rows = _known_rows(embedding, histories)
    for scores in next_scores(predictor, embedding.require_counts(), rows, recency, exclude_seen):
        best = [row for row in highest(scores, topn).tolist() if scores[row] > -np.inf]
        shares = softmax(scores)[0][best].tolist() if best else []
        yield [(keys[row], share) for row, share in zip(best, shares, strict=True)]


def default_recency(mode: str) -> float:
    return 0 if mode == BASKETS else RECENCY


def model_predictor(embedding: Embedding) -> Predictor:
    """It takes weights whose largest is 1, and gives the model their mean, or their sum if that is what it learnt."""
    objective = objective_of(embedding, "Predicting items")
    predictor = objective.predictor(embedding)
    if objective.sums_window:
        return predictor
    return lambda mix: predictor(sparse.diags_array(1 / np.maximum(mix.sum(axis=1), 1)) @ mix)


def next_scores(
    predictor: Predictor, counts: np.ndarray, histories: Iterable[Sequence[int]], recency: float, exclude_seen: bool
) -> Iterator[np.ndarray]:
    """For each history of rows, every row's score: -inf if it is excluded, and its log count if there is no history."""
    histories, step = iter(histories), int(np.clip(SCORES_AT_ONCE // len(counts), 16, 1024))
    with np.errstate(divide="ignore"):
        popularity = np.log(counts)
    while batch := list(islice(histories, step)):
        starts = np.cumsum([0, *map(len, batch)], dtype=np.int32)
        rows = np.fromiter((row for history in batch for row in history), np.int32, starts[-1])
        weights = (np.repeat(starts[1:], np.diff(starts)) - np.arange(len(rows))).astype(np.float32) ** -float(recency)
        mix = sparse.csr_array((weights, rows, starts), (len(batch), len(counts)), copy=True)
        with np.errstate(all="ignore"):
            scores = predictor(mix)
        if not scores.max() < np.inf:
            raise InputError("The model's vectors are not finite, so it cannot predict. Train it at a lower rate.")
        scores[np.diff(starts) == 0] = popularity
        if exclude_seen:
            scores[np.repeat(np.arange(len(batch)), np.diff(starts)), rows] = -np.inf
        yield from scores


def _known_rows(embedding: Embedding, histories: Iterable[Iterable[Hashable]]) -> Iterator[list[int]]:
    """An id is matched by its spelling, unless the model has that very key. A notice counts those that are unknown."""
    exact = {key: row for row, key in enumerate(embedding.keys or ())}
    unknown, first = 0, ""
    for history in histories:
        if isinstance(history, str | bytes) or not isinstance(history, Iterable):
            raise InputError(f"Each history is a list of items, not {history!r:.40}. Give one history as [[a, b]].")
        rows = []
        for item in history:
            if (row := exact.get(item)) is None and (row := _spelled_row(embedding, str(item))) is None:
                unknown, first = unknown + 1, first or visible(item)
            else:
                rows.append(row)
        yield rows
    if unknown:
        notify(
            f"The model does not know {unknown:,} of the items, such as '{first}', so they were passed over. "
            "A history with no known item gets the most popular ones."
        )


def _spelled_row(embedding: Embedding, item: str) -> int | None:
    if item in embedding.index:
        return embedding.index[item]
    spellings = item, item.removesuffix(".0"), f"{item}.0"  # pandas makes 242.0 of 242
    return next((row for spelling in spellings if (row := row_of(embedding, spelling)) is not None), None)
