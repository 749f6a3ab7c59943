"""What training draws from: words by their frequency, noise words, and the survivors of subsampling."""

import numpy as np

from w2vtui.specs.settings import Settings
from w2vtui.vectors.embedding import Embedding


def lowest_kept_count(counts: np.ndarray, min_count: int, max_final_vocab: int | None) -> int:
    """gensim's `effective_min_count`. All words that tie for the cap's last place are dropped."""
    if max_final_vocab is None:
        return min_count
    dropped = np.sort(counts)[::-1][max_final_vocab:]
    return max(min_count, dropped[0].item() + 1 if len(dropped) else 1)


def keep_chances(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """Each word's chance of surviving subsampling: √(t/count) + t/count, at most 1.

    As in gensim, a `sample` under 1 gives t as a share of the corpus, and a larger one is the count where it starts.
    """
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + np.sqrt(5)) / 2)
    ratio = threshold / np.maximum(counts, 1)
    return np.minimum(1, np.sqrt(ratio) + ratio)


def keep_thresholds(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """The same chances in the form that the kernels take, which is gensim's `sample_int`."""
    return (keep_chances(counts, sample) * (2**32 - 1)).astype(np.uint32)


def noise_weights(counts: np.ndarray, exponent: float) -> np.ndarray:
    """count^exponent, and 0 for a word that has no count."""
    return np.power(counts.astype(np.float64), float(exponent), out=np.zeros(len(counts)), where=counts > 0)


def noise_exponent(embedding: Embedding) -> float:
    return (embedding.settings or Settings()).noise_exponent


def sample_of(embedding: Embedding) -> float:
    return (embedding.settings and embedding.settings.sample) or 0.0


def frequencies(embedding: Embedding) -> np.ndarray:
    counts = embedding.require_counts()
    return counts / counts.sum()


def noise_distribution(embedding: Embedding, exponent: float | None = None) -> np.ndarray:
    """Each word's chance of being drawn as a negative."""
    weights = noise_weights(embedding.require_counts(), noise_exponent(embedding) if exponent is None else exponent)
    return weights / weights.sum()


def keep_probabilities(embedding: Embedding, sample: float | None = None) -> np.ndarray:
    return keep_chances(embedding.require_counts(), sample_of(embedding) if sample is None else sample)


def trained_share(embedding: Embedding) -> float:
    """The share of the corpus's known words that survives subsampling."""
    return float(frequencies(embedding) @ keep_probabilities(embedding))


def survivors(embedding: Embedding, text: np.ndarray, seed: int = 0) -> np.ndarray:
    """The places in `text` that one pass of subsampling leaves, the ends of sentences among them."""
    keep = np.append(keep_probabilities(embedding), 1)
    return np.flatnonzero(np.random.default_rng(seed % 2**64).random(len(text)) < keep[text])


def kept_frequencies(embedding: Embedding) -> np.ndarray:
    """Each word's share of the corpus, times its chance of surviving subsampling."""
    return frequencies(embedding) * keep_probabilities(embedding)
