"""gensim's `Phrases` and `FrozenPhrases`, with their passes over a corpus done on word ids."""

import logging
import os
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from inspect import getattr_static
from itertools import chain
from typing import IO, Any, ClassVar, Self, cast

import numpy as np
from gensim.models import phrases as stock
from gensim.utils import SaveLoad, prune_vocab

from w2vtui.corpus.key_counts import KeyCounts, Spans
from w2vtui.corpus.phrasing import Joiner, NotStringsError, Test, check_strings
from w2vtui.models import saving
from w2vtui.models.base import WrongModelError
from w2vtui.models.inputs import NotSentencesError, Sentences, check_source, refuse_text, word_lists
from w2vtui.models.phrased import PhrasedCorpus, is_few, phrase_text, read_once

logger = logging.getLogger(__name__)
_HOOKS = ("__getitem__", "_learn_vocab", "analyze_sentence", "score_candidate")
"""Methods that the kernels stand in for. If one is overridden, gensim's own loops do the work."""


class _Loader(SaveLoad):
    """Comes after gensim's class among the bases, whose `load` calls this one and then upgrades an old model."""

    @classmethod
    def load(cls, fname: saving.Place, mmap: str | None = None, *, trusted: bool = False) -> Self:
        loaded = saving.load(fname, mmap, trusted, cls)
        if not isinstance(loaded, stock._PhrasesTransformation):
            raise WrongModelError(f"{fname} holds a {type(loaded).__name__}, not a {cls.__name__}.")
        for ours in (cls, Phrases, FrozenPhrases):
            if type(loaded) is cast(_PhraseModel, ours)._stock:
                loaded.__class__ = ours
        return cast(Self, loaded)


class _PhraseModel(stock._PhrasesTransformation, _Loader):
    _stock: ClassVar[type]

    def __getitem__(self, sentence: Any) -> Any:
        """A sentence with its phrases joined or, for a corpus, an iterable of such sentences."""
        if type(sentence) is not list:
            if isinstance(sentence, PhrasedCorpus):  # gensim would read its first sentence to find that out
                return self._apply(sentence)
            if isinstance(sentence, str | os.PathLike) and sentence:
                raise NotSentencesError(f"Got {sentence!r:.80} in place of a list of words. Split the text first.")
        return super().__getitem__(sentence)

    def _apply(self, corpus: Sentences, *args: Any, **kwargs: Any) -> PhrasedCorpus:
        return PhrasedCorpus(self, corpus, *args, **kwargs)

    def find_phrases(self, sentences: Sentences) -> dict[str, float]:
        """The phrases that occur in the sentences, with their scores."""
        _check_sentences(sentences)
        if is_few(sentences) or (joiner := self._joiner()) is None:
            return super().find_phrases(word_lists(sentences, once=True))
        text, table = phrase_text(self, read_once(sentences)), joiner.table
        token_rows = table.rows(text.tokens)
        word_counts, found = table.counts[token_rows], dict[int, list[int]]()
        for ids, firsts, lasts, rows in joiner.matches(text, token_rows):
            counts = np.c_[word_counts[ids[firsts]], word_counts[ids[lasts]], table.counts[rows]]
            found.update(zip(rows.tolist(), counts.tolist(), strict=True))
        keys = table.keys(np.fromiter(found, int))
        return {key: self._score(key, *counts) for key, counts in zip(keys, found.values(), strict=True)}

    def save(self, fname_or_handle: saving.Place | IO[bytes], *args: Any, **kwargs: Any) -> None:
        """Save with gensim's arguments, all or nothing. The file names gensim's class, so plain gensim opens it."""
        plain: Any = object.__new__(self._stock if type(self) in (Phrases, FrozenPhrases) else type(self))
        vars(plain).update(self.__getstate__())
        saving.save(plain, fname_or_handle, *args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self))

    def _overridden(self) -> bool:
        return any(getattr_static(self, name, None) not in _USUAL for name in _HOOKS)

    def _joiner(self) -> Joiner | None:
        """The model as it stands, or None if only gensim's loops can do its work."""
        raise NotImplementedError

    def _score(self, phrase: str, first: int, last: int, both: int) -> float:
        """A phrase's score, given the counts of its first word, its last word and itself."""
        raise NotImplementedError


class Phrases(_PhraseModel, stock.Phrases):
    """Takes the arguments and methods of `gensim.models.Phrases`, and gives the same results.

    The counts are kept as bytes until `vocab` is first used. From then on that dictionary is the model's only copy.
    """

    _stock = stock.Phrases
    _counts: KeyCounts | None = None

    @cached_property
    def vocab(self) -> dict[str, int]:
        """The count of each word and of each candidate phrase."""
        return {} if self._counts is None else vars(self).pop("_counts").as_dict()

    def add_vocab(self, sentences: Sentences) -> None:
        """Count more sentences."""
        _check_sentences(sentences)
        if self._overridden():
            return super().add_vocab(sentences)
        if not isinstance(self.delimiter, str):
            raise NotStringsError(f"The delimiter must be a string, such as '_', not {self.delimiter!r:.60}.")
        if is_few(sentences):
            check_strings(list(chain.from_iterable(sentences)))
            return super().add_vocab(sentences)
        text = phrase_text(self, read_once(sentences))
        new, min_reduce = text.count(self.max_vocab_size)
        self.corpus_word_count += text.corpus.words
        if self._size():
            self._merge(new, min_reduce)
        else:
            vars(self).pop("vocab", None)
            self._counts = new
        logger.info("collected %i words and phrases from %i words into %s", len(new), text.corpus.words, self)

    def _merge(self, new: KeyCounts, min_reduce: int) -> None:
        self.min_reduce = max(self.min_reduce, min_reduce)
        if (table := self._kept()) is None:
            self.vocab.update({key: count + self.vocab.get(key, 0) for key, count in new.as_dict().items()})
        else:
            table.merge(new)
        if self._size() > self.max_vocab_size:
            if table is None:
                prune_vocab(self.vocab, self.min_reduce)
            else:
                self._counts = table.pruned(self.min_reduce)
            self.min_reduce += 1

    def export_phrases(self) -> dict[str, float]:
        """Every phrase that passes the threshold, with its score."""
        if (table := self._kept()) is None or self._overridden() or not self.delimiter:
            return super().export_phrases()
        rows = np.flatnonzero(table.counts[: len(table)] >= self._least_count())
        keys = table.keys(rows)
        ends = [word for key in keys for words in (key.split(self.delimiter),) for word in (words[0], words[-1])]
        word_rows = table.rows(Spans.of(ends)).reshape(-1, 2)
        counts = np.c_[table.counts[word_rows], table.counts[rows]]
        joined = np.flatnonzero(word_rows[:, 0] != rows)
        chosen = joined[self._test()(*counts[joined].T)].tolist()
        return {
            keys[at]: self._score(keys[at], *three) for at, three in zip(chosen, counts[chosen].tolist(), strict=True)
        }

    def freeze(self) -> "FrozenPhrases":
        """A small model that joins phrases and counts no more."""
        return FrozenPhrases(self)

    def __str__(self) -> str:
        settings = ", ".join(f"{name}={getattr(self, name)}" for name in ("min_count", "threshold", "max_vocab_size"))
        return f"{type(self).__name__}<{self._size()} vocab, {settings}>"

    def __getstate__(self) -> dict[str, Any]:
        state, table = super().__getstate__(), self._kept()
        state.pop("_counts", None)
        return state if table is None else state | {"vocab": table.as_dict()}

    def _kept(self) -> KeyCounts | None:
        return None if "vocab" in vars(self) else self._counts

    def _size(self) -> int:
        return len(self.vocab if (table := self._kept()) is None else table)

    def _joiner(self) -> Joiner | None:
        if self._overridden():
            return None
        if (table := self._kept()) is None:
            if (counts := np.array(list(self.vocab.values()))).dtype != np.int64:
                return None
            table = KeyCounts.of(self.vocab, counts)
        return Joiner(table, self._test())

    def _least_count(self) -> float:
        """No rarer candidate can pass."""
        rule = self.scoring is stock.npmi_scorer or (self.scoring is stock.original_scorer and self.threshold >= 0)
        return max(1, self.min_count) if rule else 1

    def _test(self) -> Test:
        """gensim's default scorer is worked out on arrays. Any other is called once for each set of counts."""
        least, score = self._least_count(), lru_cache(1 << 20)(partial(self._score, ""))

        def test(first: np.ndarray, last: np.ndarray, both: np.ndarray) -> np.ndarray:
            passes = (first > 0) & (last > 0) & (both >= least)
            first, last, both = first[passes], last[passes], both[passes]
            if self.scoring is stock.original_scorer:
                scores = (both - self.min_count) / (first.astype(float) * last) * self._size()
            else:
                scores = np.fromiter(map(score, first.tolist(), last.tolist(), both.tolist()), float, len(both))
            passes[passes] = ~(scores <= self.threshold)
            return passes

        return test

    def _score(self, phrase: str, first: int, last: int, both: int) -> float:
        totals = {"len_vocab": self._size(), "min_count": self.min_count, "corpus_word_count": self.corpus_word_count}
        return self.scoring(worda_count=first, wordb_count=last, bigram_count=both, **totals)


class FrozenPhrases(_PhraseModel, stock.FrozenPhrases):
    """Takes the arguments and methods of `gensim.models.phrases.FrozenPhrases`, and gives the same results."""

    _stock = stock.FrozenPhrases

    def _joiner(self) -> Joiner | None:
        if self._overridden():
            return None
        return Joiner(KeyCounts.of([phrase for phrase, score in self.phrasegrams.items() if score > self.threshold]))

    def _score(self, phrase: str, first: int, last: int, both: int) -> float:
        return self.phrasegrams[phrase]


_USUAL = [getattr_static(kind, name, None) for kind in (Phrases, FrozenPhrases) for name in _HOOKS]


def _check_sentences(sentences: Sentences) -> None:
    """As for Word2Vec, but a sentence may be an iterator, since one pass is enough."""
    if not (isinstance(sentences, Sequence) and sentences and isinstance(sentences[0], Iterator)):
        refuse_text(sentences)
    check_source(sentences, None)
