import numpy as np
from gensim.models.keyedvectors import KeyedVectors
from gensim.models.word2vec import Word2Vec

class FastTextKeyedVectors(KeyedVectors):
    min_n: int
    max_n: int
    bucket: int
    buckets_word: list[np.ndarray]
    vectors_vocab: np.ndarray
    vectors_ngrams: np.ndarray
    vectors_vocab_lockf: np.ndarray
    vectors_ngrams_lockf: np.ndarray
    def __init__(self, vector_size: int, min_n: int, max_n: int, bucket: int) -> None: ...
    def recalc_char_ngram_buckets(self) -> None: ...

class FastText(Word2Vec):
    wv: FastTextKeyedVectors

def load_facebook_model(path: str, encoding: str = ...) -> FastText: ...
def ft_hash_bytes(data: bytes) -> int: ...
def ft_ngram_hashes(word: str, minn: int, maxn: int, num_buckets: int) -> list[int]: ...
