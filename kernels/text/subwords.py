"""FastText's words from their parts."""

import numpy as np

from w2vtui_kernels.jit import kernel


@kernel
def add_ngrams(vectors: np.ndarray, ngrams: np.ndarray, starts: np.ndarray, buckets: np.ndarray) -> None:
    """Add each word's n-gram rows to its vector, one after another, so that the sum equals gensim's bit for bit."""
    for word in range(len(vectors)):
        for unit in range(starts[word], starts[word + 1]):
            bucket = buckets[unit]
            for k in range(vectors.shape[1]):
                vectors[word, k] += ngrams[bucket, k]
