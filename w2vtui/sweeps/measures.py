"""What a sweep can rank its trials by, besides the sets of judgements, and whether a set can rank them at all."""

import hashlib
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from w2vtui.vectors.embedding import Embedding

if TYPE_CHECKING:  # the Runs screen needs this module at once, and the readers of judgements are slow to load
    from w2vtui.analysis.scoring.judgements import Judgements


class Measure(NamedTuple):
    is_loss: bool = False
    """Lower is better, and only trials with one objective can be compared."""
    needs_validation: bool = False


THESAURUS = "thesaurus"
MEASURES = {
    THESAURUS: Measure(),
    "loss": Measure(is_loss=True),
    "validation": Measure(is_loss=True, needs_validation=True),
}
LOSSES = [name for name, measure in MEASURES.items() if measure.is_loss]
UNSEEN = "unseen half"
"""The name of the half of its set that a search is not shown."""


def halves(judgements: "Judgements") -> tuple["Judgements", "Judgements"]:
    """The half that a search ranks by, and the unseen one. Items with the same words fall in the same half."""
    spelled = (" ".join(sorted(map(str.casefold, item))).encode(errors="replace") for item in judgements.items)
    seen = np.array([hashlib.sha256(words).digest()[0] & 1 for words in spelled], bool)

    columns: tuple[Sequence[Any], ...] = judgements.items, judgements.similarities, judgements.sections

    def half(name: str, kept: np.ndarray) -> "Judgements":
        items, similarities, sections = (list(compress(column, kept)) for column in columns)
        return type(judgements)(name, judgements.kind, items, similarities, sections)

    return half(judgements.name, seen), half(UNSEEN, ~seen)


def usable(judgements: "Judgements", words: list[str]) -> int:
    """How many of the set's items would be scored with this vocabulary. It is 0 if they would give no score."""
    from w2vtui.analysis.scoring.scores import scores

    vectors = np.random.default_rng(0).normal(size=(len(words), 2))
    (score,) = scores(Embedding(words, vectors), [judgements])
    return 0 if score.value is None else score.covered
