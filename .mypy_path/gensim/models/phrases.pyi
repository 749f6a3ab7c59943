from collections.abc import Callable, Iterable
from typing import Any

from gensim.utils import SaveLoad

original_scorer: Callable[..., float]
npmi_scorer: Callable[..., float]

class _PhrasesTransformation(SaveLoad):
    connector_words: frozenset[str]
    delimiter: str
    min_count: float
    threshold: float
    scoring: Callable[..., float]
    def __getitem__(self, sentence: Any) -> Any: ...
    def find_phrases(self, sentences: Iterable[Any]) -> dict[str, float]: ...

class Phrases(_PhrasesTransformation):
    corpus_word_count: int
    max_vocab_size: int
    min_reduce: int
    def add_vocab(self, sentences: Iterable[Any]) -> None: ...
    def export_phrases(self) -> dict[str, float]: ...

class FrozenPhrases(_PhrasesTransformation):
    phrasegrams: dict[str, float]
    def __init__(self, phrases_model: Phrases) -> None: ...
