"""Hit rate and NDCG on items that were held out of training, beside those of two baselines that need no model."""

from collections.abc import Sequence
from itertools import islice, pairwise

import msgspec
import numpy as np

from w2vtui.analysis.prediction import default_recency, model_predictor, next_scores
from w2vtui.analysis.scoring.names import ITEM_BASELINES, ITEM_MEASURES
from w2vtui.analysis.scoring.scores import Score
from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.sentences import BREAK, look_up
from w2vtui.corpus.spill import IdWriter, release
from w2vtui.corpus.tokens import BASKETS
from w2vtui.errors import InputError
from w2vtui.objectives.base import Predictor
from w2vtui.specs.items import BASKET_WINDOW
from w2vtui.vectors.embedding import Embedding

TOP = 10
MOST_GROUPS = 10_000
"""So many give a hit rate near 0.1 a standard error of 0.003."""
_HEAD = 1 << 22
"""The groups come from this many ids at the start of the corpus."""


class HeldOutItems(msgspec.Struct, frozen=True):
    """Some groups of a corpus, each with a last item that is not trained on."""

    groups: list[list[str]]
    baselines: dict[str, list[int]]
    """Each baseline's rank of each of those items, or 0 if it has none."""
    recency: float

    def scores(self, embedding: Embedding, part: slice = slice(None)) -> list[Score]:
        """The model's and the baselines', on this part of the groups. An item that the model lacks is a miss."""
        rows = [look_up(group, embedding.index) for group in self.groups[part]]
        ranks = {"": _ranks(model_predictor(embedding), embedding.require_counts(), rows, self.recency)}
        ranks |= {f"_{name}": theirs[part] for name, theirs in self.baselines.items()}
        found = []
        for suffix, ranked in ranks.items():
            hits, covered = np.array([rank for rank in ranked if 0 < rank <= TOP]), np.count_nonzero(ranked)
            for measure, gain in zip(ITEM_MEASURES, (len(hits), np.sum(1 / np.log2(1 + hits))), strict=True):
                found.append(
                    Score(measure + suffix, f"{measure}@{TOP}", float(gain / len(rows)), int(covered), len(rows))
                )
        return found


def hold_out(corpus: Corpus, most: int | None = None) -> tuple[Corpus, HeldOutItems]:
    """The corpus without the last items of some groups: by default MOST_GROUPS, or a tenth of the events if fewer.

    The first groups are a fair sample, as events are read in a scrambled order. One whose last item is a repeat is
    passed over, since what has been seen is never recommended.
    """
    head = corpus.ids[:_HEAD]
    spans = pairwise([-1, *np.flatnonzero(head == BREAK).tolist()])
    usable = ((a + 1, b) for a, b in spans if b - a > 2 and head[b - 1] not in head[a + 1 : b - 1])
    if not (chosen := list(islice(usable, most or min(MOST_GROUPS, corpus.words // 10)))):
        raise InputError("Nothing can be held out: it takes 10 events, and a group whose last item is new to it.")
    lasts = [stop - 1 for _, stop in chosen]
    counts = corpus.counts - np.bincount(head[lasts], minlength=len(corpus.counts))
    # An item that occurs nowhere else becomes unknown. The last entry keeps BREAK as it is.
    lookup = np.append(np.where(counts > 0, np.cumsum(counts > 0) - 1, BREAK), BREAK).astype(np.int32)
    ids = IdWriter()
    ids.write(lookup[np.delete(head, lasts)])
    for at in range(_HEAD, len(corpus.ids), _HEAD):
        ids.write(lookup[corpus.ids[at : at + _HEAD]])
        release(corpus.ids)
    tokens = [token for token, count in zip(corpus.tokens, counts, strict=True) if count]
    rest, recency = Corpus(tokens, counts[counts > 0], ids.finish(), corpus.mode), default_recency(corpus.mode)
    rows = [lookup[head[start:stop]] for start, stop in chosen]
    baselines = {name: _ranks(predictor, rest.counts, rows, recency) for name, predictor in _baselines(rest).items()}
    groups = [[str(corpus.tokens[token]) for token in head[start:stop].tolist()] for start, stop in chosen]
    return rest, HeldOutItems(groups, baselines, recency)


def _baselines(corpus: Corpus) -> dict[str, Predictor]:
    """The best-sellers; and how often an item stands near the history's, with ties going to the more popular."""
    from w2vtui.corpus.cooccurrence import count_cooccurrences

    popularity = corpus.counts / corpus.words
    window = BASKET_WINDOW if corpus.mode == BASKETS else 5
    pairs = count_cooccurrences(corpus.ids, len(corpus.tokens), window, "flat").matrix()
    predictors: tuple[Predictor, ...] = (
        lambda mix: np.tile(popularity, (mix.shape[0], 1)),
        lambda mix: (mix @ pairs).toarray() + 1e-6 * popularity,
    )
    return dict(zip(ITEM_BASELINES, predictors, strict=True))


def _ranks(predictor: Predictor, counts: np.ndarray, groups: Sequence[np.ndarray], recency: float) -> list[int]:
    """The place of each group's last item in what `predict` would list, or 0. Unknown items are negative rows."""
    histories = (group[:-1][group[:-1] >= 0].tolist() for group in groups)
    ranks = []
    for group, scores in zip(groups, next_scores(predictor, counts, histories, recency, True), strict=True):
        last = group[-1]
        ahead = np.count_nonzero(scores[:last] >= scores[last]) + np.count_nonzero(scores[last:] > scores[last])
        ranks.append(int(ahead) + 1 if last >= 0 else 0)
    return ranks
