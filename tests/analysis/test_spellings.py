from fnmatch import fnmatchcase

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.analysis.spellings import known_ngrams, matching_rows, near_spellings
from w2vtui.analysis.vocabulary import chosen_rows
from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.ngrams import ngrams

VOCABULARIES = st.lists(st.text("abé<]", min_size=1, max_size=5), min_size=1, max_size=6, unique=True)


def of(*words):
    return Embedding(words, np.ones((len(words), 2), np.float32))


def test_swapped_letters_come_first_and_then_the_most_frequent():
    embedding = of("sign", "kin", "kiln", "align", "king", "Paris", "philosophy")
    assert near_spellings(embedding, "kign") == ["king", "sign", "kin", "kiln"]
    assert near_spellings(embedding, "apris") == ["Paris"]
    assert near_spellings(embedding, "filosophy") == ["philosophy"]
    assert near_spellings(embedding, "z" * 5000) == []


@given(VOCABULARIES, st.text("abé<]", min_size=1, max_size=6))
def test_known_ngrams_are_those_of_the_vocabulary(words, unseen):
    trained = {ngram for word in words for ngram in ngrams(word, 2, 4)}
    assert known_ngrams(of(*words), ngrams(unseen, 2, 4)) == trained & set(ngrams(unseen, 2, 4))


@given(VOCABULARIES, st.lists(st.text("ab*?[]!-\\(", max_size=5), min_size=1, max_size=3))
def test_patterns_are_the_shells(words, patterns):
    expected = [row for row, word in enumerate(words) if any(fnmatchcase(word, pattern) for pattern in patterns)]
    assert matching_rows(of(*words), patterns).tolist() == expected


def test_patterns_cannot_hang_and_words_are_not_patterns():
    embedding = of("a" * 300, "[UNK]", "U")
    assert chosen_rows(embedding, "*a" * 100 + "b").tolist() == []
    assert chosen_rows(embedding, "[UNK]").tolist() == [1] and chosen_rows(embedding, "[UV]").tolist() == [2]
    with pytest.raises(InputError, match="at most 8"):
        chosen_rows(embedding, "*a " * 9)
