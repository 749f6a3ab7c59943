"""gensim's vocabulary (the same words, order, counts and sampling thresholds), built with whole-array operations."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any

import gensim.models
import numpy as np
from gensim.utils import keep_vocab_item

from w2vtui.analysis.sampling import as_thresholds, keep_chances
from w2vtui.corpus.encoded import Builder, Corpus
from w2vtui.errors import TrainingError
from w2vtui.models.huffman import codes_and_points
from w2vtui.models.inputs import is_list, not_a_list, read_once

logger = logging.getLogger("gensim.models.word2vec")  # where users of gensim listen

TrimRule = Callable[[Any, int, int], int]


class FastVocabulary(gensim.models.Word2Vec):
    """The vocabulary half of the model. Updates, dry runs and pruning in mid-stream are left to gensim."""

    highest_count = 0
    text_seen: tuple[int, str] | None = None
    """The first string that the latest scan met in place of a sentence, with its number."""
    raw_vocab: dict[Any, int]
    min_count: int
    sample: float

    def scan_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Any = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        self.text_seen = None
        source = read_once(self, corpus_iterable, corpus_file)
        if self.max_vocab_size:
            words, sentences = self._scan_vocab(
                corpus_iterable if is_list(corpus_iterable) else source, progress_per, trim_rule
            )
        elif isinstance(source, Corpus):
            self.raw_vocab = defaultdict(int, zip(source.tokens, source.counts.tolist(), strict=True))
            words, sentences = source.words, source.sentences
        else:
            words, sentences = self._count(iter(source))
        self.highest_count = max(self.raw_vocab.values(), default=0)
        logger.info("collected %i word types from %i raw words and %i sentences", len(self.raw_vocab), words, sentences)
        return words, sentences

    def _count(self, source: Iterable[Any]) -> tuple[int, int]:
        builder, sentences = Builder(), 0

        def measured(sentence: Any) -> Any:
            nonlocal sentences
            if isinstance(sentence, str) and not self.text_seen:
                self.text_seen = sentences + 1, sentence[:60]
                self._scan_vocab([sentence], 1, None)  # for its warning
            sentences += 1
            return sentence

        words = sum(map(len, builder.tally(map(measured, source)))) - sentences
        self.raw_vocab = defaultdict(int, zip(builder.index, builder.counts.tolist(), strict=False))
        return words, sentences

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        wv, raw = self.wv, self.raw_vocab
        if update or dry_run or wv.expandos:
            return dict(super().prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample, dry_run))
        self.min_count, self.sample = min_count or self.min_count, sample or self.sample
        counts = np.array(list(raw.values())) if raw else np.zeros(0, np.int64)
        self.effective_min_count = floor = self.min_count
        if self.max_final_vocab is not None:
            dropped = np.sort(counts)[::-1][self.max_final_vocab :]
            self.effective_min_count = floor = max(floor, dropped[0].item() + 1 if len(dropped) else 1)
        kept = counts >= floor
        if trim_rule is not None:
            kept = np.array([keep_vocab_item(word, count, floor, trim_rule) for word, count in raw.items()], bool)
        wv.index_to_key, counts = list(compress(raw, kept.tolist())), counts[kept]
        wv.key_to_index = {word: row for row, word in enumerate(wv.index_to_key)}
        keep = keep_chances(counts, self.sample)
        if len(counts):
            wv.expandos = {"count": counts, "sample_int": as_thresholds(keep)}
        report = {
            "drop_unique": len(raw) - len(counts),
            "retain_total": counts.sum().item(),
            "downsample_unique": int((keep < 1).sum()),
            "downsample_total": int(keep @ counts),
            "num_retained_words": len(counts),
        }
        self.add_lifecycle_event("prepare_vocab", msg=f"effective_min_count={floor}, sample={self.sample}: {report}")
        if not keep_raw_vocab:
            self.raw_vocab = defaultdict(int)
        if self.null_word:
            self.add_null_word()
        if self.sorted_vocab:
            wv.sort_by_descending_frequency()
        if self.hs:
            self.create_binary_tree()
        if self.negative:
            self.make_cum_table()
        return report

    def create_binary_tree(self) -> None:
        if len(self.wv) < 2:
            super().create_binary_tree()
        else:
            self.wv.expandos.update(codes_and_points(self.wv.expandos["count"][: len(self.wv)]))

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        counts = self.wv.expandos.get("count", np.zeros(0))[: len(self.wv)]
        running = np.cumsum(counts.astype(np.float64) ** float(self.ns_exponent))
        self.cum_table = np.round(running / running[-1:] * domain).astype(np.uint32)

    def require_words(self) -> None:
        """Say why the vocabulary is empty, if it is."""
        if len(self.wv):
            return
        if not hasattr(self, "effective_min_count"):
            raise TrainingError("There is no vocabulary yet: call build_vocab before train.")
        if self.text_seen:
            raise not_a_list(*self.text_seen)
        if not self.highest_count:
            raise TrainingError("The corpus is empty: it has no words.")
        cause = f"min_count={self.min_count}"
        if self.effective_min_count > self.min_count:
            cause = f"max_final_vocab={self.max_final_vocab}, which drops all words that tie for its last place,"
        elif self.highest_count >= self.min_count:
            cause = "trim_rule"
        raise TrainingError(
            f"The vocabulary is empty: {cause} leaves no word. The highest count in the corpus is "
            f"{self.highest_count}. Loosen that setting, or use more text."
        )


def build_vocabulary(
    corpus: Corpus, vector_size: int, *, trim_rule: TrimRule | None = None, **settings: Any
) -> gensim.models.KeyedVectors:
    """The words that gensim's vocabulary arguments select, with `count` and `sample_int` but no vectors yet."""
    builder = FastVocabulary(vector_size=vector_size, negative=0, **settings)
    builder.scan_vocab(corpus, trim_rule=trim_rule)
    builder.prepare_vocab(trim_rule=trim_rule)
    builder.require_words()
    return builder.wv
