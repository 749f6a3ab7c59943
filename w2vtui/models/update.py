"""Going on from a run or a saved model with new text.

Training on the new text alone would make the old words forget. So once it ends, each old row keeps only the share of
its change that the new text has of all the text that has trained it.
"""

import os
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from gensim.utils import RULE_KEEP

from w2vtui.analysis.neighbours import highest, unit_rows
from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.sentences import BREAK
from w2vtui.errors import InputError
from w2vtui.models.counts.model import CountModel
from w2vtui.models.fasttext import FastText
from w2vtui.models.layout import rows_of
from w2vtui.models.rebuild import open_with_ngrams
from w2vtui.models.vocabulary import build_vocabulary
from w2vtui.models.window.grafting import graft
from w2vtui.models.word2vec import Word2Vec
from w2vtui.runs.home import lookup_run
from w2vtui.runs.reader import Run
from w2vtui.runs.splitting import token_mode
from w2vtui.specs.settings import Settings
from w2vtui.text import plural, visible
from w2vtui.training.protocol import Training
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables

Updatable: TypeAlias = Word2Vec | CountModel[Any]
_FIXED = ("model", "vector_size", "sg", "hs", "cbow_mean", "min_n", "max_n", "bucket", "method")
"""Settings that give the tables their shape or their meaning."""
_NOT_INHERITED = ("alpha", "min_alpha", "epochs", "seed", "workers", "memory", "max_vocab_size")
_WORD_TABLES = {"centre", "context", "centre_bias", "context_bias", "centre_sums", "context_sums"}
"""GloVe's biases get new AdaGrad sums, since they must follow the size of the new text quickly."""


class Update:
    """Call `prepare` in place of `build_vocab`, and give this to `train` as its first callback.

    The same source and text always prepare the same model, so a checkpoint can be loaded over it. With `freeze`, old
    words keep their vectors exactly.
    """

    reads_live_arrays = True

    def __init__(self, source: str | os.PathLike[str], freeze: bool = False) -> None:
        self._source, self._name, self._freeze = source, visible(source), freeze
        if (run := lookup_run(source)) and Run(run).status.live:
            raise InputError(f"The run {self._name} is still going. Wait for it, or stop it, before you update it.")
        self._old = open_with_ngrams(source)
        self._settings = _require_model(self._old, self._name)
        self.report = ""
        """After training: how many words joined, and how far the old ones moved."""

    def settings(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given settings, with the source's for the rest. The rate and the epochs are left to suit the new text."""
        had = {"model": self._settings.model} | self._settings.values()
        for name, value in given.items():
            fixed = name in _FIXED and name in had and value != had[name]
            if fixed or (name == "negative" and name in had and bool(value) != bool(had[name])):
                flag = f"--{name.replace('_', '-')}"
                raise InputError(
                    f"{self._name} has {flag} {had[name]}, which an update cannot change. Leave out {flag}."
                )
        if "max_vocab_size" in given:
            raise InputError("--max-vocab-size would drop old words. To limit the new ones, use --max-final-vocab.")
        return {name: value for name, value in had.items() if name not in _NOT_INHERITED and value is not None} | given

    def tokens(self, given: str | None) -> str:
        """How to split the new text. A run records that; for a file it may be given."""
        mode = token_mode(self._source, self._old)
        if given not in (None, mode) and lookup_run(self._source):
            raise InputError(f"{self._name} has --tokens {mode}, which an update cannot change. Leave out --tokens.")
        return given or mode

    def with_old_words(self, corpus: Corpus, min_count: int) -> Corpus:
        """For estimating: the corpus as if it had each old word just often enough to keep it."""
        tokens = list(dict.fromkeys([*corpus.tokens, *self._old.words]))
        counts, old = _counts_in(corpus, tokens), rows_of(self._old.words, tokens)
        counts[old] = np.maximum(counts[old], max(1, min_count))
        return replace(corpus, tokens=tokens, counts=counts)

    def prepare(self, model: Updatable, corpus: Corpus) -> None:
        """Give an empty model the words of the source and of the corpus, and all that the source has learnt."""
        old = self._old
        del self._old  # its n-grams may take gigabytes
        self._build_vocab(model, old, corpus)
        words, totals = model.wv.index_to_key, model.wv.expandos["count"]
        seen, rows = _counts_in(corpus, words), rows_of(old.words, words)
        if isinstance(model, CountModel):
            model.warm = True
        elif model.hs:
            graft(model, old.tables, rows)
        tables = _tables(model)
        for name in tables.keys() & old.tables.keys() & _WORD_TABLES:
            tables[name][rows] = old.tables[name]
        if tables.has_ngrams:
            tables.ngrams[:] = old.tables.ngrams
        _publish(model, rows, old.vectors)

        self._rows, self._vectors, self._seen = rows, model.wv.vectors[rows], seen[rows] > 0
        self._before = {}
        for name, (starts, used) in _rows_by_word(model, tables).items():
            new, whole = (np.bincount(used, np.repeat(counts, np.diff(starts))) for counts in (seen, totals))
            trained = rows if name in _WORD_TABLES else np.flatnonzero(new < whole)
            shares = np.zeros(len(trained)) if self._freeze else new[trained] / np.maximum(whole[trained], 1)
            self._before[name] = trained, tables[name][trained], shares.astype(np.float32)

    def on_start(self, training: Training) -> None:
        training.changed_at_end = True

    def on_train_end(self, model: Updatable) -> None:
        tables = _tables(model)
        for name, (rows, before, shares) in self._before.items():
            tables[name][rows] = before + ((tables[name][rows] - before).T * shares).T
        _publish(model, np.arange(len(model.wv)), tables.centre)
        self.report = self._report(model)

    def _build_vocab(self, model: Updatable, old: Embedding, corpus: Corpus) -> None:
        if not _counts_in(corpus, list(old.words)).any():
            raise InputError(
                f"The new text has none of the words of {self._name}, so nothing would tie the two together. "
                "Check letter case and --tokens."
            )
        rules = {name: getattr(model, name) for name in ("min_count", "max_final_vocab")}
        words = list(dict.fromkeys([*old.words, *build_vocabulary(corpus, 1, update=True, **rules).index_to_key]))
        counts = _counts_in(corpus, words)
        counts[: len(old.words)] += old.require_counts().astype(np.int64)
        model.build_vocab(Corpus(words, counts, np.array([0, BREAK], np.int32)), trim_rule=lambda *_: RULE_KEEP)
        model.corpus_count, model.corpus_total_words = corpus.sentences, corpus.words

    def _report(self, model: Updatable) -> str:
        wv, rows = model.wv, self._rows[self._seen]
        joined = f"{plural(len(wv) - len(self._rows), 'new word')} joined the {len(self._rows):,} of {self._name}."
        if self._freeze:
            return f"{joined} Those have not moved."
        moved = np.square(unit_rows(wv.vectors[rows]) - unit_rows(self._vectors[self._seen])).sum(axis=1) / 2
        most = ", ".join(f"{visible(wv.index_to_key[rows[at]])} {moved[at]:.3f}" for at in highest(moved, 5))
        return (
            f"{joined} Of those, only the {len(rows):,} in the new text have moved: by a median cosine distance of "
            f"{np.median(moved):.3f}, and most of all {most}."
        )


def _require_model(old: Embedding, name: str) -> Settings:
    settings, tables = old.settings, old.tables
    if settings is None or not (tables.has_context or tables.has_tree):
        raise InputError(
            f"{name} has only word vectors, and an update needs the counts and context vectors of a run or a full "
            "model. To start from the vectors alone, use --init."
        )
    if settings.needs_tags:
        raise InputError(f"{name} is a Doc2Vec, which needs tagged documents. Update it in Python, with build_vocab.")
    if settings.ngram_layout and not tables.has_all_ngrams:
        raise InputError(f"{name} has not saved its whole n-gram table. Resume it, and update it when it has ended.")
    if len(old.index) < len(old.words):
        raise InputError(f"{name} has two keys that are spelled alike, such as 7 and '7'. Text cannot tell them apart.")
    if not np.isfinite([old.vectors.min(), old.vectors.max()]).all():
        raise InputError(f"{name} has vectors that are not finite, which would spread to every word.")
    return settings


def _counts_in(corpus: Corpus, words: list[Any]) -> np.ndarray:
    return np.append(corpus.counts, 0)[rows_of(words, corpus.tokens)]


def _tables(model: Updatable) -> Tables:
    """Views of the model's own tables, but for FastText's `centre`, which `_publish` takes back."""
    return model._adapter().embedding().tables


def _publish(model: Updatable, rows: np.ndarray, vectors: np.ndarray) -> None:
    """Bring `wv` up to date. In FastText these words get these vectors, whatever their n-grams are."""
    if isinstance(model, FastText):
        model._put(rows, vectors)
        model.wv.vectors[rows] = vectors
    model._publish()


def _rows_by_word(model: Updatable, tables: Tables) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each trained table, the rows that each word trains, as (starts, rows)."""
    own = np.arange(len(model.wv) + 1), np.arange(len(model.wv))
    found = {name: own for name in _WORD_TABLES if name in tables}
    if tables.has_tree:
        found["nodes"] = tables.path_starts, tables.path_nodes
    if tables.has_ngrams:
        units = model._adapter().units
        found["ngrams"] = units.indptr, units.indices
    return found
