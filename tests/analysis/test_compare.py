"""Comparing two sets of vectors."""

import numpy as np
import pytest
from scipy.stats import ortho_group

from w2vtui import Word2Vec
from w2vtui.analysis.compare import compare, overlap
from w2vtui.analysis.neighbours import neighbours
from w2vtui.analysis.scoring.judgements import standard
from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.reading import as_embedding


def noise(words, size=8, seed=0):
    return Embedding(words, np.random.default_rng(seed).standard_normal((len(words), size), np.float32))


WORDS = [f"w{n}" for n in range(200)]


def test_a_rotated_shuffled_and_wider_copy_has_not_moved():
    a, order = noise(WORDS), np.random.default_rng(1).permutation(200)
    turned = 3 * np.pad(a.vectors, ((0, 0), (0, 4))) @ ortho_group.rvs(12, random_state=0)
    found = compare(a, Embedding([WORDS[row] for row in order], turned[order].astype(np.float32)))
    assert found.overlap == 1
    assert found.movers[0].distance < 1e-9


def test_overlap_is_the_mean_share_of_common_neighbours():
    a = noise(WORDS)
    b = Embedding(WORDS, a.vectors + 0.5 * noise(WORDS, seed=1).vectors)
    near = [[{neighbour.word for neighbour in neighbours(side, word)} for word in WORDS] for side in (a, b)]
    expected = np.mean([len(left & right) / 10 for left, right in zip(*near, strict=True)])
    assert compare(a, b).overlap == compare(b, a).overlap == overlap(a, b, among=a) == pytest.approx(expected)


def test_both_sides_are_scored_on_the_words_they_share():
    pairs = standard("wordsim353")
    whole = noise(sorted({word for pair in pairs.items for word in pair}))
    part = Embedding(whole.words[100:], whole.vectors[100:])
    found = compare(whole, part, [pairs])
    assert (found.words, found.common) == ((len(whole.words), len(part.words)), len(part.words))
    assert found.scores[0] == found.scores[1]
    assert 0 < found.scores[0][0].covered < 353


def test_sources_with_no_words_in_common_are_refused():
    with pytest.raises(InputError, match="0 word"):
        compare(noise(WORDS[:50]), noise(WORDS[50:]))


def test_words_whose_contexts_were_swapped_move_most():
    random = np.random.default_rng(0)
    sentences = [[f"t{topic}w{n}" for n in random.integers(0, 15, 8)] for topic in random.integers(0, 10, 3000)]
    swap = {"t0w3": "t7w9", "t7w9": "t0w3"}
    swapped = [[swap.get(word, word) for word in sentence] for sentence in sentences]
    a, b = (
        as_embedding(Word2Vec(corpus, sg=1, vector_size=16, sample=0, workers=1, seed=seed))
        for seed, corpus in enumerate((sentences, swapped))
    )
    movers = {mover.word: mover for mover in compare(a, b, top=2).movers}
    assert movers.keys() == swap.keys()
    assert [{word[:2] for word in side} for side in movers["t0w3"].neighbours] == [{"t0"}, {"t7"}]
