"""gensim's vocabulary (the same words, order, counts and sampling thresholds), built with whole-array operations."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any

import gensim.models
import numpy as np
from gensim.utils import keep_vocab_item

from w2vtui.corpus.encoded import Builder, Corpus
from w2vtui.corpus.sentences import BREAK
from w2vtui.errors import TrainingError, notify
from w2vtui.models.base import Model
from w2vtui.models.inputs import CorpusFile, Sentences, Stored, check_sentence, is_list
from w2vtui.models.window import hooks
from w2vtui.models.window.huffman import codes_and_points
from w2vtui.vectors.adapters import WindowAdapter
from w2vtui.vectors.distributions import keep_chances, keep_thresholds, lowest_kept_count
from w2vtui.vectors.to_gensim import make_cum_table

logger = logging.getLogger("gensim.models.word2vec")  # where users of gensim listen

TrimRule = Callable[[Any, int, int], int]


class FastVocabulary(Model, gensim.models.Word2Vec):
    """The vocabulary half of the model. Updates, dry runs and pruning in mid-stream are left to gensim."""

    _unsaved = (*Model._unsaved, "_hooks_announced")
    _hooks_announced = False
    _highest_count = 0
    _text_seen: tuple[int, str] | None = None
    """The first string that the latest scan met in place of a sentence, with its number."""

    def scan_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        self._require_idle()
        source = self._reader.read(corpus_iterable, corpus_file, self.workers)
        if not self._defers_to_gensim(hooks.SCANNING):
            return self._scan(source, progress_per, trim_rule, corpus_iterable)
        as_given = corpus_iterable is not None and not isinstance(corpus_iterable, Iterator)
        scanned = source.corpus if isinstance(source, Stored) and not as_given else corpus_iterable
        self._text_seen = None
        return self._scanned(*self._scan_vocab(scanned, progress_per, trim_rule))

    def _scan(
        self, source: Stored | Sentences, progress_per: int, trim_rule: TrimRule | None, given: Any = None
    ) -> tuple[int, int]:
        """Count the words into `raw_vocab`. Pruning goes by sentences, so it takes a `given` list as it is."""
        self._text_seen = None
        if not isinstance(source, Stored):
            checked = self._checked(source)
            if self.max_vocab_size:
                words, sentences = self._scan_vocab(map(self._example, checked), progress_per, trim_rule)
            else:
                words, sentences = self._count(checked)
        elif self.max_vocab_size:
            scanned = map(self._example, given if is_list(given) else source.corpus)
            words, sentences = self._scan_vocab(scanned, progress_per, trim_rule)[0], source.examples
        else:
            corpus = source.corpus
            self.raw_vocab = defaultdict(int, zip(corpus.tokens, corpus.counts.tolist(), strict=True))
            words, sentences = corpus.words, source.examples
        return self._scanned(words, sentences)

    def _example(self, sentence: Any) -> Any:
        """A sentence as gensim's `_scan_vocab` takes it."""
        return sentence

    def _scanned(self, words: int, sentences: int) -> tuple[int, int]:
        self._highest_count = max(self.raw_vocab.values(), default=0)
        logger.info("collected %i word types from %i raw words and %i sentences", len(self.raw_vocab), words, sentences)
        return words, sentences

    def _defers_to_gensim(self, names: tuple[str, ...]) -> bool:
        """Whether one of these methods is overridden. The first time, a notice says what that costs."""
        if not hooks.overridden(self, names):
            return False
        if not self._hooks_announced:
            self._hooks_announced = True
            listed = ", ".join(hooks.overridden(self, hooks.SCANNING + hooks.TRAINING))
            message = f"{type(self).__name__} overrides {listed}, so gensim's own, slower code does that work."
            notify(message)
        return True

    def _checked(self, source: Sentences) -> Iterator[Any]:
        """As in gensim, a string in place of a sentence only gets a warning here. `train` refuses it."""
        for number, sentence in enumerate(source, 1):
            if isinstance(sentence, str):
                if not self._text_seen:
                    self._text_seen = number, sentence[:60]
                    self._scan_vocab([self._example(sentence)], 1, None)  # for gensim's line in the log
                    message = f"Sentence {number} is a string, not a list of words, so its letters count as words."
                    notify(message)
            elif type(sentence) is not list:
                check_sentence(number, sentence)
            yield sentence

    def _count(self, source: Sentences) -> tuple[int, int]:
        builder, words, sentences = Builder(), 0, 0
        for ids in builder.tally(source):
            breaks = int(np.count_nonzero(ids == BREAK))
            words, sentences = words + len(ids) - breaks, sentences + breaks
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
        if not dry_run:
            self._require_idle()
        if update or dry_run:
            return dict(super().prepare_vocab(update, keep_raw_vocab, trim_rule, min_count, sample, dry_run))
        self.min_count, self.sample = min_count or self.min_count, sample or self.sample
        counts = np.array(list(raw.values())) if raw else np.zeros(0, np.int64)
        self.effective_min_count = floor = lowest_kept_count(counts, self.min_count, self.max_final_vocab)
        if self.max_final_vocab is not None:
            self.add_lifecycle_event("prepare_vocab", msg=f"max_final_vocab leaves effective_min_count={floor}")
        kept = counts >= floor
        if trim_rule is not None:
            kept = np.array([keep_vocab_item(word, count, floor, trim_rule) for word, count in raw.items()], bool)
        wv.index_to_key, counts = list(compress(raw, kept.tolist())), counts[kept]
        wv.key_to_index = {} if self.sorted_vocab else {word: row for row, word in enumerate(wv.index_to_key)}
        keep = keep_chances(counts, self.sample)
        wv.expandos = {"count": counts, "sample_int": keep_thresholds(counts, self.sample)} if len(counts) else {}
        report = {
            "drop_unique": len(raw) - len(counts),
            "retain_total": counts.sum().item(),
            "downsample_unique": int((keep < 1).sum()),
            "downsample_total": int(keep @ counts),
            "num_retained_words": len(counts),
        }
        for message in (
            f"effective_min_count={floor} keeps {len(counts)} of {len(raw)} distinct words",
            f"effective_min_count={floor} keeps {report['retain_total']} words of the corpus",
            f"sample={self.sample} keeps about {report['downsample_total']} of those",
        ):
            self.add_lifecycle_event("prepare_vocab", msg=message)
        if not keep_raw_vocab:
            self.raw_vocab = defaultdict(int)
        if self.null_word:
            self.add_null_word()
        if self.sorted_vocab:
            wv.sort_by_descending_frequency()  # it fills key_to_index
        if self.hs:
            self.create_binary_tree()
        if self.negative:
            self.make_cum_table()
        return report

    def _adapter(self) -> WindowAdapter:
        self._follow_wv()
        return WindowAdapter(self)

    def _word_tables(self) -> dict[str, tuple[object, float]]:
        return {}

    def create_binary_tree(self) -> None:
        if len(self.wv) < 2:
            super().create_binary_tree()
        else:
            self.wv.expandos.update(codes_and_points(self.wv.expandos["count"][: len(self.wv)]))

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        make_cum_table(self, domain)

    def _require_words(self) -> None:
        """Say why the vocabulary is empty, if it is."""
        if len(self.wv):
            return
        if not hasattr(self, "effective_min_count"):
            raise TrainingError("There is no vocabulary yet: call build_vocab before train.")
        if self._text_seen:
            check_sentence(*self._text_seen)
        if not self._highest_count:
            raise TrainingError("The corpus is empty: it has no words.")
        cause = f"min_count={self.min_count}"
        if self.effective_min_count > self.min_count:
            cause = f"max_final_vocab={self.max_final_vocab}, which drops all words that tie for its last place,"
        elif self._highest_count >= self.min_count:
            cause = "trim_rule"
        raise TrainingError(
            f"The vocabulary is empty: {cause} leaves no word. The highest count in the corpus is "
            f"{self._highest_count}. Loosen that setting, or use more text."
        )


def build_vocabulary(
    corpus: Corpus, vector_size: int, *, update: bool = False, trim_rule: TrimRule | None = None, **settings: Any
) -> gensim.models.KeyedVectors:
    """The words that gensim's vocabulary arguments select, with `count` and `sample_int` but no vectors yet.

    Only for an `update` may there be none.
    """
    builder = FastVocabulary(vector_size=vector_size, negative=0, **settings)
    builder.scan_vocab(corpus, trim_rule=trim_rule)
    builder.prepare_vocab(trim_rule=trim_rule)
    if not update:
        builder._require_words()
    return builder.wv
