"""gensim's `Phrases` and `FrozenPhrases`, with their passes over a corpus done on word ids."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from inspect import getattr_static
from itertools import chain
from typing import IO, Any, ClassVar, Self, cast

import numpy as np
from gensim.models import phrases as stock
from gensim.utils import SaveLoad, prune_vocab

from w2vtui.corpus.key_counts import KeyCounts
from w2vtui.corpus.phrasing import Joiner, NotStringsError, check_strings, end_words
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
    def load(cls, fname: saving.Place, mmap: str | None = None, *, trusted: bool | None = None) -> Self:
        loaded = saving.load(fname, mmap, cast(bool, trusted), cls)
        if not isinstance(loaded, stock._PhrasesTransformation):
            raise WrongModelError(f"{fname} holds a {type(loaded).__name__}, not a {cls.__name__}.")
        for ours in (cast(type[_PhraseModel], cls), Phrases, FrozenPhrases):
            if type(loaded) is ours._stock:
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
        return self._scores(table.keys(np.fromiter(found, int)), np.reshape(list(found.values()), (-1, 3)))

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

    def _scores(self, phrases: list[str], counts: np.ndarray) -> dict[str, float]:
        """`counts` has a row a phrase: those of its first word, its last word and itself."""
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
        vocab = vars(self).setdefault("vocab", {} if (table := self._counts) is None else table.as_dict())
        vars(self).pop("_counts", None)  # only now, since another thread may be asking too
        return vocab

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
        joiner = self._joiner_of(table)
        rows = table.at_least(joiner.least)
        word_rows = table.rows(end_words(table.spans(rows), self.delimiter)).reshape(-1, 2)
        rows = np.c_[word_rows, rows][word_rows[:, 0] != rows]
        rows = rows[joiner.passing(*table.counts[rows].T)]
        return self._scores(table.keys(rows[:, 2]), table.counts[rows])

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
        return self._joiner_of(table)

    def _joiner_of(self, table: KeyCounts) -> Joiner:
        """gensim's default scorer is worked out on arrays. Any other is called once for each set of counts."""
        score, is_default = lru_cache(1 << 20)(self._scorer()), self.scoring is stock.original_scorer

        def test(first: np.ndarray, last: np.ndarray, both: np.ndarray) -> np.ndarray:
            if is_default:
                scores = (both - self.min_count) / (first.astype(float) * last) * len(table)
            else:
                scores = np.fromiter(map(score, first.tolist(), last.tolist(), both.tolist()), float, len(both))
            return ~(scores <= self.threshold)  # as in gensim, NaN passes

        heeds_min_count = self.scoring is stock.npmi_scorer or (is_default and self.threshold >= 0)
        return Joiner(table, max(1, self.min_count) if heeds_min_count else 1, test)

    def _scorer(self) -> Callable[[int, int, int], float]:
        scoring, size, least, words = self.scoring, self._size(), self.min_count, self.corpus_word_count
        return lambda first, last, both: scoring(
            worda_count=first,
            wordb_count=last,
            bigram_count=both,
            len_vocab=size,
            min_count=least,
            corpus_word_count=words,
        )

    def _scores(self, phrases: list[str], counts: np.ndarray) -> dict[str, float]:
        return dict(zip(phrases, map(self._scorer(), *counts.T.tolist()), strict=True))


class FrozenPhrases(_PhraseModel, stock.FrozenPhrases):
    """Takes the arguments and methods of `gensim.models.phrases.FrozenPhrases`, and gives the same results."""

    _stock = stock.FrozenPhrases

    def _joiner(self) -> Joiner | None:
        if self._overridden():
            return None
        return Joiner(KeyCounts.of([phrase for phrase, score in self.phrasegrams.items() if score > self.threshold]))

    def _scores(self, phrases: list[str], counts: np.ndarray) -> dict[str, float]:
        return {phrase: self.phrasegrams[phrase] for phrase in phrases}


_USUAL = [getattr_static(kind, name, None) for kind in (Phrases, FrozenPhrases) for name in _HOOKS]


def _check_sentences(sentences: Sentences) -> None:
    """As for Word2Vec, but a sentence may be an iterator, since one pass is enough."""
    if not (isinstance(sentences, Sequence) and sentences and isinstance(sentences[0], Iterator)):
        refuse_text(sentences)
    check_source(sentences, None)
