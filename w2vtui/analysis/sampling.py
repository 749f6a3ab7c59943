"""The distributions that training draws from, beside the kernels' real draws."""

from typing import NamedTuple

import numpy as np

from w2vtui.specs.settings import Settings
from w2vtui.vectors.distributions import frequencies, keep_probabilities, keep_thresholds, noise_distribution, sample_of
from w2vtui.vectors.embedding import Embedding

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


def window_weights(settings: Settings) -> np.ndarray:
    """What a pair counts for on average, at each distance from 1 to the window."""
    from w2vtui.corpus.cooccurrence import distance_weights

    return distance_weights(settings.distance_weighting, settings.window)


def drawn_noise(embedding: Embedding, exponent: float | None = None) -> np.ndarray:
    """How often the kernel's own sampler gave each word, in WORDS_DRAWN draws."""
    from w2vtui_kernels.rng import seed_for
    from w2vtui_kernels.window.plan import alias_table, draw_noise

    table = alias_table(noise_distribution(embedding, exponent))
    return np.bincount(draw_noise(table, WORDS_DRAWN, seed_for(0, 0)), minlength=len(table))


def drawn_windows(embedding: Embedding, sample: float | None = None) -> WindowDraws:
    """Run the kernel's own subsampler and window planner on WORDS_DRAWN words, in the vocabulary's proportions."""
    from w2vtui.corpus.spill import read_only
    from w2vtui_kernels.rng import seed_for
    from w2vtui_kernels.window.plan import plan_windows

    seen = np.random.default_rng(0).multinomial(WORDS_DRAWN, frequencies(embedding))
    words = np.arange(len(seen), dtype=np.int32)
    keep = keep_thresholds(embedding.require_counts(), sample_of(embedding) if sample is None else sample)
    settings = embedding.settings
    window, shrink = (settings.window, settings.distance_weighting == "linear") if settings else (1, True)
    ids = read_only(np.repeat(words, seen))
    plan, _ = plan_windows(ids, 0, WORDS_DRAWN, words, keep, window, shrink, seed_for(0, 1))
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
    order = np.argsort(-embedding.require_counts(), kind="stable")
    edges = np.unique(np.geomspace(1, len(order) + 1, points).round().astype(np.int64)) - 1
    means = (np.add.reduceat(array[order], edges[:-1]) / np.diff(edges) for array in values)
    return (edges[:-1] + 1 + edges[1:]) / 2, *means
