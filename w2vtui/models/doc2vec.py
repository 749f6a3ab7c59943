"""gensim's Doc2Vec, trained by our kernels."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any

import gensim.models
import numpy as np
from gensim.models.doc2vec import TaggedDocument

from w2vtui.corpus.encoded import Corpus
from w2vtui.errors import InputError, notify
from w2vtui.models.inputs import CorpusFile, NotSentencesError, Sentences, refuse_text, word_lists
from w2vtui.models.layout import NEW, rearranged, rows_of
from w2vtui.models.tagged import DocumentReader, Documents, list_tags
from w2vtui.models.vocabulary import TrimRule
from w2vtui.models.window import hooks
from w2vtui.models.window.starting import random_rows
from w2vtui.models.word2vec import Word2Vec
from w2vtui.training.loop import reports_errors

if TYPE_CHECKING:
    from w2vtui.models.window.documents import DocumentJob

_TAG_SEED = 7919
"""gensim adds this to the seed for the documents' starting vectors."""


class Doc2Vec(Word2Vec, gensim.models.Doc2Vec):
    """Takes the arguments and methods of `gensim.models.Doc2Vec`, and adds `infer_vectors`."""

    _stock = gensim.models.Doc2Vec
    _unsaved = (*Word2Vec._unsaved, "_noise")
    _noise: tuple[np.ndarray, np.ndarray] | None = None
    """For inference: a copy of `cum_table`, and its alias table."""

    @reports_errors
    @wraps(gensim.models.Doc2Vec.__init__)
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._refuse_text(args[0] if args else kwargs.get("documents"))
        if (dm_mean := args[3] if len(args) > 3 else kwargs.get("dm_mean")) is not None:
            kwargs["cbow_mean"] = dm_mean  # gensim sets it, and then writes over it
        gensim.models.Doc2Vec.__init__(self, *args, **kwargs)

    @cached_property
    def _reader(self) -> DocumentReader:
        return DocumentReader()

    @staticmethod
    def _refuse_text(documents: Any) -> None:
        if isinstance(documents, Sequence) and not isinstance(documents, str):
            documents = [document.words for document in documents[:1] if hasattr(document, "words")]
        refuse_text(documents)

    # The tags, and their vectors.

    @wraps(gensim.models.Doc2Vec.build_vocab)
    def build_vocab(
        self,
        corpus_iterable: Documents | None = None,
        corpus_file: CorpusFile | None = None,
        update: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        dv = self.dv
        tags, vectors, factors, counts = dv.index_to_key, dv.vectors, dv.vectors_lockf, dv.expandos
        dv.vectors = vectors[:0]
        try:
            super().build_vocab(corpus_iterable, corpus_file, update, *args, **kwargs)
        except BaseException:
            self._set_tags(tags)
            dv.vectors, dv.expandos = vectors, counts
            raise
        if len(tags) == len(vectors) > 0:
            self._keep_tags(tags, vectors, factors, counts if update else None)
        self._draw_tag_vectors()

    def _keep_tags(
        self, tags: list[Hashable], vectors: np.ndarray, factors: np.ndarray, counts: dict[str, np.ndarray] | None
    ) -> None:
        """Earlier tags keep their vectors and locks. In an update, which has their `counts`, they all stay."""
        dv = self.dv
        if counts is not None:
            new, both = dv.index_to_key, list(dict.fromkeys([*tags, *dv.index_to_key]))
            self._set_tags(sorted(both, key=lambda tag: not isinstance(tag, int)))
            sides = [(counts, rows_of(dv.index_to_key, tags)), (dv.expandos, rows_of(dv.index_to_key, new))]
            dv.expandos = {
                name: np.sum([rearranged(side[name], origins, 0) for side, origins in sides if name in side], 0)
                for name in {*counts, *dv.expandos}
            }
        origins = rows_of(dv.index_to_key, tags)
        drawn = random_rows(len(dv), dv.vector_size, self.seed + _TAG_SEED, self.workers)
        dv.vectors, dv.norms = rearranged(vectors, origins, drawn) if (origins != NEW).any() else drawn, None
        if len(factors) == len(tags) > 1:
            dv.vectors_lockf = rearranged(factors, origins, 1)

    def _set_tags(self, tags: list[Hashable]) -> None:
        self.dv.index_to_key = tags
        self.dv.key_to_index = {tag: row for row, tag in enumerate(tags) if not isinstance(tag, int)}

    def scan_vocab(  # type: ignore[override]
        self,
        corpus_iterable: Documents | None = None,
        corpus_file: CorpusFile | None = None,
        progress_per: int = 100000,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        self._require_idle()
        if self._defers_to_gensim(hooks.SCANNING):
            documents = self._for_gensim(corpus_iterable)
            return self._scanned(*self._stock.scan_vocab(self, documents, corpus_file, progress_per, trim_rule))
        tagged = self._reader.read_documents(corpus_iterable, corpus_file, self.workers)
        counted = self._scan(tagged.words, progress_per, trim_rule)
        list_tags(tagged, self.dv)
        return counted

    def _example(self, sentence: Any) -> Any:
        return TaggedDocument(sentence, ())

    def _draw_starting_vectors(self) -> None:
        super()._draw_starting_vectors()
        self._draw_tag_vectors()

    def _draw_tag_vectors(self) -> None:
        if not len(self.dv.vectors):
            self.dv.vectors = random_rows(len(self.dv), self.dv.vector_size, self.seed + _TAG_SEED, self.workers)

    def _check_tables(self) -> None:
        super()._check_tables()
        self._require_table(self.dv, "vectors", len(self.dv))

    @property
    def _output_size(self) -> int:
        return self.wv.vector_size * (self.dm_tag_count + 2 * self.window if self._concatenates else 1)

    def _trained_tables(self) -> dict[str, np.ndarray]:
        return super()._trained_tables() | {"documents": self.dv.vectors}

    def _clear_post_train(self) -> None:
        super()._clear_post_train()
        self.dv.norms = None

    # Training.

    def train(  # type: ignore[override]
        self,
        corpus_iterable: Documents | None = None,
        corpus_file: CorpusFile | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        callbacks: Iterable[object] = (),
        **kwargs: Any,
    ) -> tuple[int, int]:
        """As gensim's, but it returns the number of words trained, and of words read."""
        totals, rates = (total_examples, total_words, epochs), (start_alpha, end_alpha)
        kwargs |= {"queue_factor": queue_factor, "report_delay": report_delay, "callbacks": callbacks}
        return super().train(corpus_iterable, corpus_file, *totals, *rates, word_count, **kwargs)

    def _job(self, *given: Any, watched: bool) -> "DocumentJob":
        from w2vtui.models.window.documents import DocumentJob

        self._check()
        return DocumentJob(self, *given)

    def _defers_to_gensim(self, names: tuple[str, ...]) -> bool:
        if names is hooks.TRAINING and self._concatenates:
            if not self.train_count:
                notify("dm_concat=1 is trained by gensim's own, slower code.")
            return True
        return super()._defers_to_gensim(names)

    def _for_gensim(self, documents: Documents | None) -> Documents | None:
        return self._reader.documents_again(documents) if isinstance(documents, Iterator) else documents

    @property
    def _concatenates(self) -> bool:
        return bool(self.dm_concat and not self.sg)

    # New documents.

    def infer_vector(
        self,
        doc_words: Iterable[Hashable],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """As gensim's, but the same words always give the same vector."""
        if isinstance(doc_words, str):
            raise NotSentencesError(f"doc_words is the string {doc_words!r:.60}, not a list of words. Split it first.")
        return self.infer_vectors([doc_words], alpha, min_alpha, epochs)[0]

    def infer_vectors(
        self,
        documents: Sentences,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        seed: int | None = None,
    ) -> np.ndarray:
        """A row for each list of words. It depends on those words and the seed alone, which is the model's if None."""
        from w2vtui.models.window.inference import infer_vectors

        self._refuse_text(documents)
        self._require_words()
        sentences = word_lists((getattr(document, "words", document) for document in documents), once=True)
        alpha, min_alpha, epochs = alpha or self.alpha, min_alpha or self.min_alpha, epochs or self.epochs
        if not (alpha > 0 and min_alpha >= 0 and epochs >= 1):
            raise InputError(f"Inference needs rates and epochs above 0, not {alpha}, {min_alpha} and {epochs}.")
        if self._concatenates:
            self._check()
            found = [self._stock.infer_vector(self, list(words), alpha, min_alpha, epochs) for words in sentences]
            return np.array(found, np.float32).reshape(-1, self.dv.vector_size)
        rates = np.linspace(alpha, min_alpha, int(epochs), dtype=np.float32)
        seed = (self.seed or 0) if seed is None else seed
        return infer_vectors(self, Corpus.from_sentences(sentences), rates, int(seed) % 2**64)
