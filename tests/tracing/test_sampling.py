"""The distributions, and the kernels' real draws against them."""

from dataclasses import replace

import gensim
import numpy as np
import pytest
from scipy import stats
from support import settings_for

from w2vtui.analysis import sampling
from w2vtui.errors import InputError
from w2vtui.models.tracing import embedding_of
from w2vtui.objectives.glove import WeightedLeastSquares
from w2vtui.specs.glove import GloVeSettings
from w2vtui.vectors.distributions import keep_probabilities, noise_distribution, trained_share
from w2vtui.vectors.embedding import Embedding

COUNTS = (1e6 / np.arange(1, 3001)).astype(np.int64)
SETTINGS = settings_for(model="sgns", sg=1, negative=5, window=5, sample=1e-3, ns_exponent=0.75, shrink_windows=True)
ZIPF = Embedding([f"w{n}" for n in range(3000)], np.zeros((3000, 1)), COUNTS, SETTINGS)


@pytest.mark.parametrize(("sample", "exponent"), [(1e-3, 0.75), (0, 1), (10, -0.5), (0.05, 0)])
def test_theory_is_what_gensim_builds(sentences, sample, exponent):
    model = gensim.models.Word2Vec(min_count=1, sample=sample, ns_exponent=exponent)
    model.build_vocab(sentences)
    embedding = embedding_of(model)
    keep = model.wv.expandos["sample_int"] / 2**32
    np.testing.assert_allclose(keep_probabilities(embedding), keep, atol=1e-8)
    np.testing.assert_allclose(np.cumsum(noise_distribution(embedding)), model.cum_table / 2**31, atol=1e-8)
    assert trained_share(embedding) == pytest.approx(keep @ embedding.counts / 480)


@pytest.mark.parametrize("exponent", [None, 0, 1, -1])
def test_the_kernels_noise_passes_a_chi_square_test(exponent):
    drawn, theory = sampling.drawn_noise(ZIPF, exponent), noise_distribution(ZIPF, exponent)
    assert drawn.sum() == 1_000_000
    assert sampling.chi_square(drawn, theory) > 0.001
    assert exponent == -1 or stats.chisquare(drawn, theory * drawn.sum()).pvalue > 0.001


def test_the_chi_square_test_notices_a_slightly_wrong_exponent():
    assert sampling.chi_square(sampling.drawn_noise(ZIPF, 0.76), noise_distribution(ZIPF)) < 0.05
    assert sampling.chi_square(sampling.drawn_noise(ZIPF, 0.8), noise_distribution(ZIPF)) < 1e-9


def test_p_values_are_even_when_most_words_are_rare():
    random, theory = np.random.default_rng(0), noise_distribution(ZIPF, 1.5)
    values = [sampling.chi_square(random.multinomial(5000, theory), theory) for _ in range(200)]
    assert stats.kstest(values, "uniform").pvalue > 0.001


def test_the_kernels_subsampling_and_windows_pass_a_chi_square_test():
    found = sampling.survey(ZIPF, sample=1e-4)
    seen, kept, reaches = found.windows
    dropped = found.keep < 0.9
    scores = (kept - seen * found.keep)[dropped] / np.sqrt((seen * found.keep * (1 - found.keep))[dropped])
    assert dropped.sum() > 100 and stats.chi2.sf(scores @ scores, len(scores)) > 0.001
    assert (kept == seen)[found.keep == 1].all()
    assert stats.chisquare(reaches).pvalue > 0.001
    np.testing.assert_allclose(found.windows.weights, sampling.window_weights(SETTINGS), atol=0.005)
    np.testing.assert_allclose(sampling.window_weights(SETTINGS), [1, 0.8, 0.6, 0.4, 0.2])


def test_gloves_weight():
    usual, flat = (WeightedLeastSquares(GloVeSettings(x_max=100, power=power)) for power in (0.75, 0))
    np.testing.assert_allclose(usual.weight([0, 6.25, 100, 1e6]), [0, 0.125, 1, 1])
    np.testing.assert_allclose(flat.weight([0, 3]), [0, 1])


def test_ranks_cover_the_vocabulary_by_count():
    shuffled = replace(ZIPF, counts=np.random.default_rng(0).permutation(COUNTS))
    ranks, counts = sampling.by_rank(shuffled, shuffled.counts)
    assert (ranks[0], counts[0]) == (1, 1e6) and 2900 < ranks[-1] <= 3000
    np.testing.assert_allclose(counts, 1e6 / ranks, rtol=0.005)


def test_vectors_without_counts_say_so():
    with pytest.raises(InputError, match="each word's count"):
        sampling.survey(replace(ZIPF, counts=None))
