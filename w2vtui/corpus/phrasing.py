"""Counting and joining phrases on word ids, by the rules of gensim's `Phrases`.

gensim counts strings, so `a_b` + `c`, `a` + `b_c` and the token `a_b_c` share one count. Here too a candidate is known
by its spelling: a kernel writes the sentences out with the delimiter between words, and each is a stretch of that text.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from w2vtui.corpus.encoded import Corpus, sentence_blocks
from w2vtui.corpus.key_counts import KeyCounts, Spans
from w2vtui.corpus.sentences import BREAK
from w2vtui.corpus.spill import IdWriter, read_only
from w2vtui.errors import InputError
from w2vtui_kernels.text.phrases import spell_candidates, write_joined

Test = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Which candidates are phrases, from the counts of their first words, their last words and themselves."""


class NotStringsError(InputError, TypeError):
    """Only strings can be joined. gensim raises TypeError for anything else."""


class Candidates(NamedTuple):
    """Each is ids[first : last + 1]."""

    spans: Spans
    firsts: np.ndarray
    lasts: np.ndarray


class Matches(NamedTuple):
    """The phrases in a block of ids, with their rows in the table."""

    ids: np.ndarray
    firsts: np.ndarray
    lasts: np.ndarray
    rows: np.ndarray


def check_strings(tokens: list[object]) -> None:
    for kind in set(map(type, tokens)):
        if not issubclass(kind, str):
            token = next(token for token in tokens if type(token) is kind)
            raise NotStringsError(f"Phrases are made of strings, and the token {token!r:.60} is not one. Use str(...).")


class PhraseText:
    """A corpus as Phrases reads it. With `cut`, long sentences are cut as iterating over the corpus cuts them."""

    def __init__(self, corpus: Corpus, delimiter: str, connector_words: Container[str], cut: bool = True) -> None:
        check_strings(corpus.tokens)
        self.corpus, self.cut, self.tokens = corpus, cut, Spans.of(corpus.tokens)
        self._is_connector = np.fromiter(map(connector_words.__contains__, corpus.tokens), bool, len(corpus.tokens))
        self._gap = len(delimiter.encode("utf-8", "surrogatepass"))
        spelled = (delimiter.join(corpus.tokens) + delimiter).encode("utf-8", "surrogatepass")
        self._spellings = np.frombuffer(spelled + bytes(16), np.uint8)
        self._starts = self.tokens.edges[::2] + (self._gap - 1) * np.arange(len(corpus.tokens) + 1)
        self.is_empty = (np.diff(self._starts) == self._gap) & ~self._is_connector
        """An empty word is counted and may end a phrase, but it begins none and is never written."""
        self._text = np.empty(0, np.uint8)

    def blocks(self, with_words: bool = False) -> Iterator[tuple[np.ndarray, Candidates]]:
        """Blocks of whole sentences, with their candidates. Each is valid until the next is asked for."""
        for ids in map(read_only, sentence_blocks(self.corpus, self.cut)):
            edges, (firsts, lasts) = np.empty(4 * len(ids) + 1, np.uint32), np.empty((2, 2 * len(ids)), np.int32)
            given = ids, self._spellings, self._starts, self._gap, self._is_connector, with_words
            while (result := spell_candidates(*given, self._text, edges, firsts, lasts))[0] < 0:
                if result[1] >> 31:
                    raise InputError("A sentence has over 2 GB of text. Split it into shorter ones.")
                self._text = np.zeros(2 * result[1], np.uint8)
            found = result[0]
            yield ids, Candidates(Spans(self._text, edges[: 2 * found + 1]), firsts[:found], lasts[:found])

    def count(self, most_keys: float) -> tuple[KeyCounts, int]:
        """The counts of words and candidates, and gensim's `min_reduce`.

        After any sentence that leaves over `most_keys`, those counted under `min_reduce` times go, and it rises by one.
        """
        table, min_reduce = KeyCounts(), 1
        for ids, (spans, _, lasts) in self.blocks(with_words=True):
            ends = np.r_[0, np.searchsorted(lasts, np.flatnonzero(ids == BREAK).astype(np.int32))]
            done = 0
            while done < len(ends) - 1:  # as many sentences as are sure to fit, or else one
                upto = max(done + 1, int(np.searchsorted(ends, ends[done] + most_keys - len(table), "right")) - 1)
                table.add(spans.part(ends[done], ends[upto]))
                if len(table) > most_keys:
                    table, min_reduce = table.pruned(min_reduce), min_reduce + 1
                done = upto
        return table, min_reduce


@dataclass(frozen=True)
class Joiner:
    """Joins the candidates that are keys of `table` and pass any `test`."""

    table: KeyCounts
    test: Test | None = None

    def matches(self, text: PhraseText, token_rows: np.ndarray) -> Iterator[Matches]:
        """From left to right, so that a word which ends one phrase begins no other."""
        counts, word_counts = self.table.counts, self.table.counts[token_rows]
        for ids, (spans, firsts, lasts) in text.blocks():
            rows = self.table.rows(spans)
            chosen = np.flatnonzero(rows >= 0)
            if self.test:
                first, last = word_counts[ids[firsts[chosen]]], word_counts[ids[lasts[chosen]]]
                chosen = chosen[self.test(first, last, counts[rows[chosen]])]
            chosen = chosen[~text.is_empty[ids[firsts[chosen]]]]
            # Of a chain of phrases that overlap, every second one is taken.
            places, overlaps = np.arange(len(chosen)), firsts[chosen] == np.r_[-1, lasts[chosen]][:-1]
            chosen = chosen[(places - np.maximum.accumulate(np.where(overlaps, 0, places))) % 2 == 0]
            yield Matches(ids, firsts[chosen], lasts[chosen], rows[chosen])

    def join(self, text: PhraseText) -> Corpus:
        tokens, size, token_rows = text.corpus.tokens, len(self.table), self.table.rows(text.tokens)
        # A token's key is its row if it has one, so that it is one word with the phrase that is spelled the same.
        key_of = np.where(token_rows >= 0, token_rows, size + np.arange(len(tokens))).astype(np.int32)
        key_of[text.is_empty] = -1
        (numbers, order), counts = np.zeros((2, size + len(tokens)), np.int32), np.zeros(size + len(tokens), np.int64)
        writer, known = IdWriter(), 0
        for ids, firsts, lasts, rows in self.matches(text, token_rows):
            out, phrases = np.empty(len(ids), np.int32), (np.append(firsts, np.int32(-1)), lasts, rows)
            written, known = write_joined(ids, key_of, *phrases, numbers, order, counts, known, out)
            writer.write(out[:written])
        order, words = order[:known], np.empty(known, object)
        words[order < size] = self.table.keys(order[order < size])
        words[order >= size] = np.fromiter(tokens, object, len(tokens))[order[order >= size] - size]
        return Corpus(words.tolist(), counts[:known].copy(), writer.finish(), text.corpus.mode)
