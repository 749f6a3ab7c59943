"""Counting and joining phrases on word ids, by the rules of gensim's `Phrases`.

gensim counts strings, so `a_b` + `c`, `a` + `b_c` and the token `a_b_c` share one count. Here too a candidate is known
by its spelling: a kernel writes the sentences out with the delimiter between words, and each is a stretch of that text.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from w2vtui.corpus.encoded import Corpus, sentence_blocks
from w2vtui.corpus.key_counts import KeyCounts, Spans
from w2vtui.corpus.sentences import BREAK
from w2vtui.corpus.spill import IdWriter, read_only
from w2vtui.errors import InputError
from w2vtui_kernels.text.phrases import hash_spans, shortlist, spell_candidates, split_ends, write_joined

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


def end_words(keys: Spans, delimiter: str) -> Spans:
    """The first and the last word of each key, in turn."""
    edges = np.zeros(2 * len(keys.edges) - 1, np.uint32)
    split_ends(read_only(keys.text), keys.edges, _utf8(delimiter), edges)
    return Spans(keys.text, edges)


def _utf8(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


class PhraseText:
    """A corpus as Phrases reads it. With `cut`, long sentences are cut as iterating over the corpus cuts them."""

    def __init__(self, corpus: Corpus, delimiter: str, connector_words: Container[str], cut: bool = True) -> None:
        check_strings(corpus.tokens)
        self.corpus, self.cut, self.tokens = corpus, cut, Spans.of(corpus.tokens)
        self._is_connector = np.fromiter(map(connector_words.__contains__, corpus.tokens), bool, len(corpus.tokens))
        self._delimiter = _utf8(delimiter)
        self._spellings = _utf8(delimiter.join([*corpus.tokens, " " * 16]))  # the kernel reads 16 bytes at a time
        self._starts = self.tokens.edges[::2] + (len(self._delimiter) - 1) * np.arange(len(corpus.tokens) + 1)
        self.is_empty = (np.diff(self._starts) == len(self._delimiter)) & ~self._is_connector
        """An empty word is counted and may end a phrase, but it begins none and is never written."""
        self._text = np.empty(0, np.uint8)

    def count(self, most_keys: float) -> tuple[KeyCounts, int]:
        """The counts of words and candidates, and gensim's `min_reduce`.

        After any sentence that leaves over `most_keys`, those counted under `min_reduce` times go, and it rises by one.
        """
        table, min_reduce = KeyCounts(int(min(self.corpus.words / 3, most_keys, 4e6))), 1
        blocks, repeats = sentence_blocks(self.corpus, self.cut), np.zeros(len(self.corpus.tokens), np.int64)
        for ids in blocks:  # until the table may fill, a word is looked up only once
            if len(table) + 2 * len(ids) > most_keys:
                blocks = chain([ids], blocks)
                break
            table.add(self._candidates(ids, repeats, 1).spans)
        table.counts[table.rows(self.tokens)[repeats > 1]] += repeats[repeats > 1] - 1
        for ids in blocks:
            spans, _, lasts = self._candidates(ids, repeats, len(self.corpus.ids))
            ends, done = np.r_[0, np.searchsorted(lasts, np.flatnonzero(ids == BREAK))], 0
            while done < len(ends) - 1:  # as many sentences as are sure to fit, or else one
                upto = max(done + 1, int(np.searchsorted(ends, ends[done] + most_keys - len(table), "right")) - 1)
                table.add(spans.part(ends[done], ends[upto]))
                if len(table) > most_keys:
                    table, min_reduce = table.pruned(min_reduce), min_reduce + 1
                done = upto
        return table, min_reduce

    def likely(self, keys: Spans) -> Iterator[tuple[np.ndarray, Candidates]]:
        """Blocks of whole sentences, each with its candidates that are among the keys, and a few that are not."""
        hashes, bits = self._hashes(self.tokens), min(26, len(keys.edges).bit_length() + 4)
        marks, shift, repeats = np.zeros(1 << bits, bool), np.uint64(64 - bits), np.zeros(len(hashes), np.int64)
        marks[self._hashes(keys)[:, 0] >> shift] = True
        marks = np.packbits(marks, bitorder="little")
        hashes[:, 1] -= self._is_connector
        for ids in map(read_only, sentence_blocks(self.corpus, self.cut, 1 << 17)):
            scratch, places = np.empty_like(ids), np.empty(3 * len(ids), np.int32)
            places = places[: shortlist(ids, hashes, marks, shift, scratch, places)]
            spans, firsts, lasts = self._candidates(ids.take(places), repeats, 0)  # place -1 is a BREAK
            yield ids, Candidates(spans, places.take(firsts), places.take(lasts))

    def _hashes(self, spans: Spans) -> np.ndarray:
        hashes = np.empty((len(spans.edges) // 2, 2), np.uint64)
        hash_spans(read_only(spans.text), spans.edges, self._delimiter, hashes)
        return hashes

    def _candidates(self, ids: np.ndarray, repeats: np.ndarray, most_repeats: int) -> Candidates:
        """They are valid until the next call."""
        edges, (firsts, lasts) = np.empty(4 * len(ids) + 1, np.uint32), np.empty((2, 2 * len(ids)), np.int32)
        given = read_only(ids), self._spellings, self._starts, len(self._delimiter), self._is_connector
        while (found := spell_candidates(*given, repeats, most_repeats, self._text, edges, firsts, lasts)) < 0:
            if -found >> 31:
                raise InputError("A sentence has over 2 GB of text. Split it into shorter ones.")
            self._text = np.zeros(-2 * found, np.uint8)
        return Candidates(Spans(self._text, edges[: 2 * found + 1]), firsts[:found], lasts[:found])


@dataclass(frozen=True)
class Joiner:
    """Joins the candidates that are in the table. With a `test`, they must pass it and have a count of `least`."""

    table: KeyCounts
    least: float = 1
    test: Test | None = None

    @cached_property
    def _keys(self) -> Spans:
        return self.table.spans(self.table.at_least(self.least))

    def passing(self, first: np.ndarray, last: np.ndarray, both: np.ndarray) -> np.ndarray:
        """The places of the phrases, given the counts of candidates' first words, last words and themselves."""
        places = np.flatnonzero((first > 0) & (last > 0) & (both >= self.least))
        return places[self.test(first[places], last[places], both[places])] if self.test else places

    def matches(self, text: PhraseText, token_rows: np.ndarray) -> Iterator[Matches]:
        """From left to right, so that a word which ends one phrase begins no other."""
        counts, word_counts = self.table.counts, self.table.counts[token_rows]
        for ids, (spans, firsts, lasts) in text.likely(self._keys):
            rows = self.table.rows(spans)
            rows[text.is_empty.take(ids.take(firsts))] = -1
            if self.test:
                chosen = self.passing(word_counts[ids[firsts]], word_counts[ids[lasts]], counts[rows])
            else:
                chosen = np.flatnonzero(rows >= 0)
            firsts, lasts, rows = firsts[chosen], lasts[chosen], rows[chosen]
            # Of a chain of phrases that overlap, every second one is taken.
            places, overlaps = np.arange(len(rows)), firsts == np.append(-1, lasts)[:-1]
            chosen = (places - np.maximum.accumulate(places * ~overlaps)) & 1 == 0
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
