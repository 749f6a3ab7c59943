"""`w2vtui.predict`: what comes next after each history, by any model."""

from collections.abc import Hashable, Iterable

from w2vtui.analysis.prediction import predictions
from w2vtui.models.tracing import embedding_of


def predict(
    source: object,
    histories: Iterable[Iterable[Hashable]],
    topn: int = 10,
    *,
    recency: float | None = None,
    exclude_seen: bool = True,
) -> list[list[tuple[Hashable, float]]]:
    """For each history, a list of items with the oldest first, the likeliest next items as (key, probability).

    `source` is a model (ours or gensim's), or the path of a run or a saved model. Unknown items are passed over,
    and a history with no known item gets the most popular ones. The k-th item from the end has the weight
    1 / k^`recency`: by default 1.5, or 0 for a run on baskets.
    """
    return list(predictions(embedding_of(source), histories, topn, recency, exclude_seen))
