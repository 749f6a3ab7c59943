"""A sample of the corpus that stock gensim trains on, taken without going through the user's iterable again."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from w2vtui.corpus.encoded import Corpus, spread_sample
from w2vtui.corpus.sentences import SentenceEncoder, look_up

WORDS = 100_000
STRETCH = 500


class StockText:
    """A file, list or Corpus is sampled at once. Any other iterable is sampled as its first epoch goes by."""

    def __init__(self, key_to_index: Mapping[Any, int]) -> None:
        self._key_to_index = key_to_index
        self._parts: list[np.ndarray] = []
        self._text = np.empty(0, np.int32)
        self._owed, self._taken = 10.0 * STRETCH, 0
        self.collecting = False

    def open(self, corpus: Any, *, is_file: bool) -> None:
        if is_file:
            self._add(_spread_lines(Path(corpus)))
        elif isinstance(corpus, Corpus):
            lookup = look_up(corpus.tokens, self._key_to_index)
            self._parts.append(spread_sample(corpus.ids, 20 * WORDS, lookup, unknown=True))
        elif type(corpus) in (list, tuple):
            self._add(_spread_sentences(corpus))
        else:
            self.collecting = True

    def offer(self, batch: Sequence[Any], share: float) -> None:
        """Take from a batch that is this share of the epoch."""
        self._owed += WORDS * share
        if self._owed >= STRETCH and self._taken < 2 * WORDS:
            taken = []
            for sentence in batch:
                taken.append(list(sentence)[: max(STRETCH, int(self._owed))])
                self._owed -= len(taken[-1])
                if self._owed <= 0:
                    break
            self._add(taken)

    def text(self) -> np.ndarray:
        """The same array until it has grown by half, or is complete."""
        parts = self._parts[:]
        if sum(map(len, parts)) > len(self._text) * (1.5 if self.collecting else 1):
            self._text = np.concatenate(parts)
        return self._text

    def _add(self, sentences: Iterable[Any]) -> None:
        for ids in SentenceEncoder.for_vocabulary(self._key_to_index).batches(sentences, WORDS):
            self._taken += len(ids)
            self._parts.append(ids)


def _spread_sentences(sentences: Sequence[Any]) -> list[Any]:
    lengths = [min(len(sentence), 4 * STRETCH) for sentence in sentences[:: len(sentences) // 1000 + 1]]
    step = max(1, math.ceil(len(sentences) * sum(lengths) / max(1, len(lengths)) / WORDS))
    return [
        sentence if len(sentence) <= 4 * STRETCH else list(sentence)[: 4 * STRETCH] for sentence in sentences[::step]
    ]


def _spread_lines(path: Path) -> Iterator[list[str]]:
    """Split at ASCII white space, as gensim's reader of a corpus_file does."""
    size, length, stretches = path.stat().st_size, 6 * STRETCH, WORDS // STRETCH
    whole = size <= length * stretches
    with path.open("rb") as file:
        for start in [0] if whole else np.linspace(0, size - length, stretches, dtype=np.int64).tolist():
            file.seek(start)
            lines = [line.split() for line in file.read(size if whole else length).split(b"\n")]
            if not whole:  # the words at the two ends may be cut
                del lines[0][:1], lines[-1][-1:]
            yield from (b" ".join(line).decode(errors="replace").split(" ") for line in lines if line)
