"""How well vectors agree with human judgements. On lower-case vectors, the numbers are gensim's `evaluate_word_*`."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import msgspec
import numpy as np

from w2vtui.analysis.neighbours import inverse_lengths
from w2vtui.analysis.scoring.judgements import Judgements, standard_sets
from w2vtui.analysis.scoring.names import RESTRICT_VOCAB, TITLES
from w2vtui.vectors.embedding import Embedding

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
    usable = np.flatnonzero(np.isfinite(scales))
    units = embedding.vectors[usable].astype(np.float32, copy=False)
    units *= scales[usable, None]
    keys = [embedding.words[row] for row in usable.tolist()]
    folded = [_fold(key) for key in keys]
    results = []
    for judgements in sets:
        index = _match({word for item in judgements.items for word in item}, keys, folded)
        known = [place for place, item in enumerate(judgements.items) if all(word in index for word in item)]
        rows = [[index[word] for word in judgements.items[place]] for place in known]
        if judgements.kind == "pairs":
            results.append(_correlate(judgements, known, rows, units))
        else:
            answers = zip(known, _answer(rows, units, folded), strict=True)
            right = {at: _is_answer(judgements.items[at][3], index, best, keys) for at, best in answers}
            results.append(_accuracies(judgements, right))
    return results


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def _fold(word: str) -> str:
    """The same for words that differ only in case, as in gensim, or in how their accents are encoded."""
    return word.upper() if word.isascii() else _composed(_composed(word).upper())


def _spelling_distance(word: str, key: str) -> int:
    """How loosely a key that folds as the word does spells it. Upper case also merges ß with ss."""
    return (word != key) + (_composed(word) != _composed(key)) + (_composed(word).lower() != _composed(key).lower())


def _match(words: set[str], keys: Sequence[str], folded: Sequence[str]) -> dict[str, int]:
    """The row of each word that has one: that of its closest spelling, and of the first among equals."""
    spellings: dict[str, list[int]] = {_fold(word): [] for word in words}
    for row, key in enumerate(folded):
        if key in spellings:
            spellings[key].append(row)
    return {
        word: min(rows, key=lambda row: _spelling_distance(word, keys[row]))
        for word in words
        if (rows := spellings[_fold(word)])
    }


def _is_answer(word: str, index: dict[str, int], guess: int | None, keys: Sequence[str]) -> bool:
    """Whether the guess spells the word as closely as any key does."""
    if guess is None or _fold(keys[guess]) != _fold(word):
        return False
    return _spelling_distance(word, keys[guess]) == _spelling_distance(word, keys[index[word]])


def _correlate(pairs: Judgements, known: list[int], rows: list[list[int]], units: np.ndarray) -> Score:
    from scipy import stats  # slow to import

    left, right = np.array(rows, int).reshape(-1, 2).T
    ours = np.einsum("ij,ij->i", units[left], units[right], dtype=np.float64)
    theirs = np.array(pairs.similarities)[known]
    spearman = pearson = None
    if len(known) > 1 and np.ptp(ours) > 0 and np.ptp(theirs) > 0:
        spearman, pearson = float(stats.spearmanr(theirs, ours)[0]), float(np.corrcoef(theirs, ours)[0, 1])
    return Score(pairs.name, "spearman", spearman, len(known), len(pairs.items), pearson)


def _answer(questions: list[list[int]], units: np.ndarray, folded: Sequence[str]) -> Iterator[int | None]:
    """The row nearest to b - a + c, passing over other spellings of those three unless that is d.

    A word's cosines serve many questions.
    """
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
                    if folded[best] not in (folded[a], folded[b], folded[c]) or (best == d and d not in (a, b, c)):
                        yield best
                        break
                    total[best] = -np.inf
                else:
                    yield None
        del cosines  # or two batches' would be held at once


def _batches(questions: list[list[int]]) -> Iterator[tuple[list[list[int]], list[int]]]:
    """Runs of questions, each with the distinct words that it asks about."""
    start, asked = 0, set[int]()
    for end, question in enumerate(questions, 1):
        asked.update(question[:3])
        if end == len(questions) or (len(asked) >= WORDS_AT_ONCE and not asked.issuperset(questions[end][:3])):
            yield questions[start:end], sorted(asked)
            start, asked = end, set()


def _accuracies(analogies: Judgements, right: dict[int, bool]) -> Score:
    def accuracy(name: str, places: Sequence[int], sections: tuple[Score, ...] = ()) -> Score:
        answers = [right[place] for place in places if place in right]
        value = sum(answers) / len(answers) if answers else None
        return Score(name, "accuracy", value, len(answers), len(places), sections=sections)

    places: dict[str, list[int]] = {}
    for place, section in enumerate(analogies.sections):
        places.setdefault(section, []).append(place)
    sections = tuple(accuracy(name, members) for name, members in places.items() if name)
    return accuracy(analogies.name, range(len(analogies.items)), sections)
