from typing import Any, NamedTuple

import numpy as np
from gensim.models.keyedvectors import KeyedVectors
from gensim.models.word2vec import Word2Vec

class TaggedDocument(NamedTuple):
    words: Any
    tags: Any

class TaggedLineDocument:
    source: Any

class Doc2Vec(Word2Vec):
    dv: KeyedVectors
    dbow_words: int
    dm_concat: int
    dm_tag_count: int
    def scan_vocab(self, *args: Any, **kwargs: Any) -> tuple[int, int]: ...
    def infer_vector(self, doc_words: Any, alpha: float, min_alpha: float, epochs: int) -> np.ndarray: ...
