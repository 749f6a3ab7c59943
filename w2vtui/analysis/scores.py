"""How well vectors agree with human judgements. The numbers are those of gensim's `evaluate_word_*`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import msgspec
import numpy as np

from w2vtui.analysis.judgements import TITLES, Judgements, fold, standard_sets
from w2vtui.analysis.neighbours import inverse_lengths
from w2vtui.vectors.embedding import Embedding

RESTRICT_VOCAB = 300_000
WORDS_AT_ONCE = 128
"""Analogies are answered from the cosines of about this many words to all others."""
GUESSES = 5
"""How many of the nearest words gensim looks through for one that is not in the question."""


class Score(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    measure: str
    """Spearman's correlation for pairs, accuracy for analogies."""
    value: float | None
    """None if too little of the set is covered to give one."""
    covered: int
    """The pairs or questions whose words all have a vector. Only these are scored."""
    total: int
    pearson: float | None = None
    sections: tuple["Score", ...] = ()

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name)

    @property
    def coverage(self) -> float:
        return self.covered / self.total


def standard_scores(embedding: Embedding, restrict_vocab: int = RESTRICT_VOCAB) -> list[Score]:
    """WordSim-353, SimLex-999 and Google's analogies, named wordsim353, simlex999 and analogies."""
    return scores(embedding, standard_sets(), restrict_vocab)


def scores(embedding: Embedding, sets: Iterable[Judgements], restrict_vocab: int = RESTRICT_VOCAB) -> list[Score]:
    """Only the first `restrict_vocab` words count. A word whose vector is zero or not finite counts as unknown."""
    scales = inverse_lengths(embedding)[:restrict_vocab]
    alive = np.flatnonzero(np.isfinite(scales))
    units = embedding.vectors[alive].astype(np.float32, copy=False)
    units *= scales[alive, None]
    words = [fold(embedding.words[row]) for row in alive.tolist()]
    index = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))  # the first spelling wins
    results = []
    for judgements in sets:
        known = [place for place, item in enumerate(judgements.items) if all(word in index for word in item)]
        rows = [[index[word] for word in judgements.items[place]] for place in known]
        if judgements.kind == "pairs":
            results.append(_correlate(judgements, known, rows, units))
        else:
            results.append(_tally(judgements, dict(zip(known, _answer(rows, units, words), strict=True))))
    return results


def _correlate(pairs: Judgements, known: list[int], rows: list[list[int]], units: np.ndarray) -> Score:
    from scipy import stats  # slow to import

    left, right = np.array(rows, int).reshape(-1, 2).T
    ours = np.einsum("ij,ij->i", units[left], units[right], dtype=np.float64)
    theirs = np.array(pairs.similarities)[known]
    spearman = pearson = None
    if len(known) > 1 and np.ptp(ours) > 0 and np.ptp(theirs) > 0:
        spearman, pearson = float(stats.spearmanr(theirs, ours)[0]), float(np.corrcoef(theirs, ours)[0, 1])
    return Score(pairs.name, "spearman", spearman, len(known), len(pairs.items), pearson)


def _answer(questions: list[list[int]], units: np.ndarray, words: Sequence[str]) -> Iterator[bool]:
    """Whether d is the word nearest to b - a + c. A word's cosines serve many questions."""
    total = np.empty(len(units), np.float32)
    for batch, asked in _batches(questions):
        cosines = dict(zip(asked, units[asked] @ units.T, strict=True))
        for (a, b), group in groupby(batch, key=lambda question: question[:2]):
            offset = cosines[b] - cosines[a]
            for _, _, c, d in group:
                np.add(offset, cosines[c], out=total)
                total[a] = total[b] = total[c] = -np.inf
                for _ in range(GUESSES):
                    best = int(total.argmax())
                    if words[best] not in (words[a], words[b], words[c]):
                        break
                    total[best] = -np.inf
                yield words[best] == words[d]


def _batches(questions: list[list[int]]) -> Iterator[tuple[list[list[int]], list[int]]]:
    """Runs of questions, each with the distinct words that it asks about."""
    start, asked = 0, set[int]()
    for end, question in enumerate(questions, 1):
        asked.update(question[:3])
        if end == len(questions) or (len(asked) >= WORDS_AT_ONCE and not asked.issuperset(questions[end][:3])):
            yield questions[start:end], sorted(asked)
            start, asked = end, set()


def _tally(analogies: Judgements, right: dict[int, bool]) -> Score:
    def accuracy(name: str, places: Sequence[int], sections: tuple[Score, ...] = ()) -> Score:
        answers = [right[place] for place in places if place in right]
        value = sum(answers) / len(answers) if answers else None
        return Score(name, "accuracy", value, len(answers), len(places), sections=sections)

    places: dict[str, list[int]] = {}
    for place, section in enumerate(analogies.sections):
        places.setdefault(section, []).append(place)
    sections = tuple(accuracy(name, members) for name, members in places.items() if name)
    return accuracy(analogies.name, range(len(analogies.items)), sections)
