from collections.abc import Callable
from typing import Any

import numpy as np
from gensim.models.keyedvectors import KeyedVectors
from gensim.utils import SaveLoad

MAX_WORDS_IN_BATCH: int

class LineSentence:
    source: Any
    limit: int | None
    max_sentence_length: int

class Word2Vec(SaveLoad):
    wv: KeyedVectors
    syn1: np.ndarray
    syn1neg: np.ndarray
    cum_table: np.ndarray
    raw_vocab: dict[Any, int]
    random: np.random.RandomState
    vector_size: int
    window: int
    shrink_windows: bool
    epochs: int
    alpha: float
    min_alpha: float
    min_alpha_yet_reached: float
    min_count: int
    effective_min_count: int
    max_vocab_size: int | None
    max_final_vocab: int | None
    sorted_vocab: int
    null_word: int
    sample: float
    seed: int
    workers: int
    sg: int
    hs: int
    negative: int
    ns_exponent: float
    cbow_mean: int
    compute_loss: bool
    running_training_loss: float
    corpus_count: int
    corpus_total_words: int
    train_count: int
    total_train_time: float
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def build_vocab(self, *args: Any, **kwargs: Any) -> None: ...
    def build_vocab_from_freq(self, word_freq: dict[Any, int]) -> None: ...
    def prepare_vocab(self, *args: Any, **kwargs: Any) -> dict[str, int]: ...
    def prepare_weights(self, update: bool = ...) -> None: ...
    def init_weights(self) -> None: ...
    def update_weights(self) -> None: ...
    def add_null_word(self) -> None: ...
    def create_binary_tree(self) -> None: ...
    def make_cum_table(self, domain: int = ...) -> None: ...
    def train(self, *args: Any, **kwargs: Any) -> tuple[int, int]: ...
    def score(self, *args: Any, **kwargs: Any) -> np.ndarray: ...
    def predict_output_word(self, *args: Any, **kwargs: Any) -> list[tuple[Any, float]] | None: ...
    def _scan_vocab(self, sentences: Any, progress_per: int, trim_rule: Callable | None) -> tuple[int, int]: ...
    def _check_corpus_sanity(self, corpus_iterable: Any = ..., corpus_file: Any = ..., passes: int = ...) -> None: ...
    def _check_training_sanity(self, **totals: int | None) -> None: ...
    def _log_epoch_end(self, *figures: Any) -> None: ...
    def _log_train_end(self, *figures: Any) -> None: ...
