"""The tables of the window models, and how they follow the vocabulary and what a user does to `wv`."""

from typing import ClassVar, cast

import numpy as np

from w2vtui.errors import TrainingError
from w2vtui.models.layout import NEW, rearranged, rows_of
from w2vtui.models.vocabulary import FastVocabulary, TrimRule
from w2vtui.models.window.starting import random_rows
from w2vtui.vectors.adapters import padded


class WindowTables(FastVocabulary):
    _input_table: ClassVar[str] = "vectors"
    """The table of `wv` that holds each word's own trained row."""

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """As gensim's. A word that a new vocabulary shares with the old one keeps its vector and its lock."""
        self._follow_wv()
        wv, words, vectors = self.wv, self.wv.index_to_key, self.wv.vectors
        if update or dry_run or not words:
            return super().prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample, dry_run)
        wv.vectors = vectors[:0]  # gensim's sort would shuffle them
        try:
            report = super().prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample, dry_run)
        finally:
            wv.vectors = vectors
        origins, self._layout = rows_of(wv.index_to_key, words), None
        for name, (owner, fresh) in self._word_tables().items():
            if name.endswith("_lockf") and len(locks := getattr(owner, name, np.ones(0))) == len(words):
                setattr(owner, name, rearranged(locks, origins, fresh))
        if len(table := getattr(wv, self._input_table)) == len(words):
            drawn = random_rows(len(wv), wv.vector_size, self.seed, self.workers)
            setattr(wv, self._input_table, rearranged(table, origins, drawn))
        return report

    def init_weights(self) -> None:
        self._follow_wv()
        self._draw_starting_vectors()  # gensim keeps a table that has the right shape
        super().init_weights()
        self._note_new_tables()

    def update_weights(self) -> None:
        if len(self.wv.vectors) == 1:  # its one lock would be taken for that of all words
            self.wv.vectors_lockf = np.r_[self.wv.vectors_lockf[:1], np.ones(len(self.wv) - 1, np.float32)]
        super().update_weights()
        self._note_new_tables()

    def _draw_starting_vectors(self) -> None:
        if not len(self.wv.vectors):
            self.wv.vectors = random_rows(len(self.wv), self.wv.vector_size, self.seed, self.workers)

    def _note_new_tables(self) -> None:
        """Each word gets a lock, as `intersect_word2vec_format` needs. New words are not locked."""
        locks = np.asarray(getattr(self.wv, "vectors_lockf", [1]), np.float32)
        if len(locks) < len(self.wv):
            new = np.full(len(self.wv) - len(locks), locks[0] if len(locks) == 1 else 1, np.float32)
            self.wv.vectors_lockf = np.concatenate([locks, new])
        self._note_layout()

    def _word_tables(self) -> dict[str, tuple[object, float]]:
        return {"syn1neg": (self, 0), "vectors_lockf": (self.wv, 1)}

    def _rearrange(self, origins: np.ndarray) -> None:
        """Huffman paths move with their words. A word that was added has none, and is never drawn as noise."""
        wv = self.wv
        if self.negative and "count" in wv.expandos:
            self.make_cum_table()
        if self.hs and "point" in wv.expandos and hasattr(self, "syn1"):
            for row in np.flatnonzero(origins == NEW):
                if not isinstance(wv.expandos["point"][row], np.ndarray):
                    wv.expandos["point"][row], wv.expandos["code"][row] = np.zeros(0, np.uint32), np.zeros(0, np.uint8)
            self.syn1 = padded(self.syn1, len(wv))

    def _check(self) -> None:
        super()._check()
        self._require_paths(slice(None))

    def _require_paths(self, rows: np.ndarray | slice) -> None:
        """gensim leaves the number 0 where a word has no Huffman path."""
        if self.hs and int in set(map(type, self.wv.expandos["point"][rows])):
            self.create_binary_tree()

    def _check_tables(self) -> None:
        wv = self.wv
        self._require_table(wv, self._input_table, len(wv))
        if self.negative:
            self._require_table(self, "syn1neg", len(wv))
            if self.cum_table is None or len(self.cum_table) != len(wv):
                self.make_cum_table()
        if self.hs:
            if "point" not in wv.expandos:
                self.create_binary_tree()
            self._require_table(self, "syn1", len(wv) - 1, or_more=True)

    def _require_table(self, owner: object, name: str, rows: int, or_more: bool = False) -> None:
        """One that is read-only, strided or not float32 is replaced by a copy."""
        setattr(owner, name, np.require(self._table(owner, name, rows, or_more), np.float32, ["C", "A", "W"]))

    def _table(self, owner: object, name: str, rows: int, or_more: bool = False) -> np.ndarray:
        table, size = getattr(owner, name, None), self._output_size if owner is self else self.wv.vector_size
        shape: tuple[int, ...] = table.shape if isinstance(table, np.ndarray) else ()
        if len(shape) != 2 or shape[1] != size or shape[0] < rows or (shape[0] > rows and not or_more):
            raise TrainingError(
                f"The model's {name} should have {rows:,} rows of {size}, but is {shape or 'missing'}. "
                "Settings or vocabulary were changed without build_vocab."
            )
        return cast(np.ndarray, table)

    @property
    def _output_size(self) -> int:
        return self.wv.vector_size

    def _trained_tables(self) -> dict[str, np.ndarray]:
        """The arrays that training changes, under their names in a checkpoint."""
        outputs = {"contexts": self.syn1neg} if self.negative else {}
        if self.hs:
            outputs["nodes"] = self.syn1
        return {"words": getattr(self.wv, self._input_table), **outputs}

    def _clear_post_train(self) -> None:
        self._publish()
