"""What training draws from: frequencies, noise, subsampling and window weights, and the kernels' real draws."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from w2vtui.errors import InputError
from w2vtui.specs.settings import Settings
from w2vtui.vectors.embedding import Embedding

USUAL_EXPONENT = 0.75
WORDS_DRAWN = 1_000_000


class WindowDraws(NamedTuple):
    """What the kernel's planner did with some text."""

    seen: np.ndarray
    """How often each word came up, and how often it was kept."""
    kept: np.ndarray
    reaches: np.ndarray
    """How many windows reached 1, 2, ... words each way."""

    @property
    def weights(self) -> np.ndarray:
        """The share of windows that take in each distance."""
        return np.cumsum(self.reaches[::-1])[::-1] / max(self.reaches.sum(), 1)


class Survey(NamedTuple):
    """Arrays with a value a word."""

    frequency: np.ndarray
    noise: np.ndarray
    noise_drawn: np.ndarray
    keep: np.ndarray
    windows: WindowDraws


def counts_of(embedding: Embedding) -> np.ndarray:
    if embedding.counts is None or not np.any(embedding.counts):
        raise InputError("This needs each word's count, and these vectors have none. Open a run or a saved model.")
    return np.asarray(embedding.counts, np.float64)


def text_of(embedding: Embedding, purpose: str) -> np.ndarray:
    if embedding.text is None or embedding.settings is None:
        raise InputError(f"{purpose} needs the corpus, and only a run keeps a sample of it. Open a run.")
    return np.asarray(embedding.text)


def exponent_of(embedding: Embedding) -> float:
    given = embedding.settings.ns_exponent if embedding.settings else None
    return USUAL_EXPONENT if given is None else given


def sample_of(embedding: Embedding) -> float:
    return (embedding.settings and embedding.settings.sample) or 0.0


def weighting_of(settings: Settings) -> str:
    """A window that shrinks at random weighs distances linearly, on average."""
    return settings.weighting or ("flat" if settings.shrink_windows is False else "linear")


def frequencies(embedding: Embedding) -> np.ndarray:
    counts = counts_of(embedding)
    return counts / counts.sum()


def noise_distribution(embedding: Embedding, exponent: float | None = None) -> np.ndarray:
    """Each word's chance of being drawn as a negative: count^exponent, normalised."""
    counts = counts_of(embedding)
    weights = np.zeros_like(counts)
    np.power(counts, exponent_of(embedding) if exponent is None else exponent, out=weights, where=counts > 0)
    return weights / weights.sum()


def keep_probabilities(embedding: Embedding, sample: float | None = None) -> np.ndarray:
    return keep_chances(counts_of(embedding), sample_of(embedding) if sample is None else sample)


def keep_chances(counts: np.ndarray, sample: float) -> np.ndarray:
    """Each word's chance of surviving subsampling: √(t/count) + t/count, at most 1.

    As in gensim, a `sample` under 1 gives t as a share of the corpus, and a larger one is the count where it starts.
    """
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + np.sqrt(5)) / 2)
    ratio = threshold / np.maximum(counts, 1)
    return np.minimum(1, np.sqrt(ratio) + ratio)


def as_thresholds(chances: np.ndarray) -> np.ndarray:
    """Chances of surviving in the form that the kernels take, which is gensim's `sample_int`."""
    return (chances * (2**32 - 1)).astype(np.uint32)


def trained_share(embedding: Embedding, sample: float | None = None) -> float:
    """The share of the corpus's known words that survives subsampling."""
    return float(frequencies(embedding) @ keep_probabilities(embedding, sample))


def survivors(embedding: Embedding, text: np.ndarray, seed: int = 0) -> np.ndarray:
    """The places in `text` that one pass of subsampling leaves, the ends of sentences among them."""
    keep = np.append(keep_probabilities(embedding), 1)
    return np.flatnonzero(np.random.default_rng(seed % 2**64).random(len(text)) < keep[text])


def window_weights(settings: Settings) -> np.ndarray:
    """What a pair counts for on average, at each distance from 1 to the window."""
    from w2vtui.corpus.cooccurrence import distance_weights

    return distance_weights(weighting_of(settings), settings.window or 1)


def glove_weight(count: ArrayLike, x_max: float | None, power: float | None) -> np.ndarray:
    """f(x) = min(1, (x / x_max)^power), and 0 for an empty cell. What is not given is as in the paper."""
    count = np.asarray(count, np.float64)
    return np.minimum(1, (count / (x_max or 100)) ** (USUAL_EXPONENT if power is None else power)) * (count > 0)


def drawn_noise(
    embedding: Embedding, exponent: float | None = None, draws: int = WORDS_DRAWN, seed: int = 0
) -> np.ndarray:
    """How often the kernel's own sampler gave each word, in that many draws."""
    from w2vtui_kernels.rng import seed_for
    from w2vtui_kernels.window.plan import alias_table, draw_noise

    table = alias_table(noise_distribution(embedding, exponent))
    return np.bincount(draw_noise(table, draws, seed_for(seed, 0)), minlength=len(table))


def drawn_windows(
    embedding: Embedding, sample: float | None = None, draws: int = WORDS_DRAWN, seed: int = 0
) -> WindowDraws:
    """Run the kernel's own subsampler and window planner on that many words, in the vocabulary's proportions."""
    from w2vtui.corpus.spill import read_only
    from w2vtui_kernels.rng import seed_for
    from w2vtui_kernels.window.plan import plan_windows

    seen = np.random.default_rng(seed).multinomial(draws, frequencies(embedding))
    words = np.arange(len(seen), dtype=np.int32)
    keep = as_thresholds(keep_probabilities(embedding, sample))
    settings = embedding.settings or Settings(model="sgns")
    window, shrink = settings.window or 1, weighting_of(settings) == "linear"
    ids = read_only(np.repeat(words, seen))
    plan, _ = plan_windows(ids, 0, draws, words, keep, window, shrink, seed_for(seed, 1))
    return WindowDraws(
        seen, np.bincount(plan.words, minlength=len(seen)), np.bincount(plan.reaches, minlength=window + 1)[1:]
    )


def chi_square(drawn: np.ndarray, probabilities: np.ndarray) -> float:
    """The p-value that draws came from a distribution. Rare words are pooled, until about 20 draws are expected."""
    from scipy.special import chdtrc

    expected = probabilities * drawn.sum()
    pools = np.unique(np.minimum(np.cumsum(expected), drawn.sum() - 20) // 20, return_inverse=True)[1]
    drawn, expected = np.bincount(pools, drawn), np.bincount(pools, expected)
    if drawn[expected == 0].any():
        return 0.0
    drawn, expected = drawn[expected > 0], expected[expected > 0]
    return float(chdtrc(len(drawn) - 1, ((drawn - expected) ** 2 / expected).sum())) if len(drawn) > 1 else 1.0


def survey(embedding: Embedding, exponent: float | None = None, sample: float | None = None) -> Survey:
    """Theory beside real draws, at the model's settings or at others."""
    noise = noise_distribution(embedding, exponent), drawn_noise(embedding, exponent)
    keep = keep_probabilities(embedding, sample), drawn_windows(embedding, sample)
    return Survey(frequencies(embedding), *noise, *keep)


def by_rank(embedding: Embedding, *values: np.ndarray, points: int = 200) -> tuple[np.ndarray, ...]:
    """Ranks by count, spaced for a log axis, and each array's mean over the words from one rank to the next."""
    order = np.argsort(-counts_of(embedding), kind="stable")
    edges = np.unique(np.geomspace(1, len(order) + 1, points).round().astype(np.int64)) - 1
    means = (np.add.reduceat(array[order], edges[:-1]) / np.diff(edges) for array in values)
    return (edges[:-1] + 1 + edges[1:]) / 2, *means
