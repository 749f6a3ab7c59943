import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.analysis.lookup import completions, find_word, word_vector
from w2vtui.analysis.neighbours import highest, neighbours, parse_query, similarity, split_queries
from w2vtui.errors import InputError, Notice
from w2vtui.vectors.adapters import adapter
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.ngrams import ngram_bucket, ngrams

WORDS = ["king", "man", "woman", "queen", "c++", "red oak", "new", "york", "-", "-1", "café", "\x1b[2Jelm", "kingdom"]


def random_embedding(seed=0, tokens="words"):
    return Embedding(WORDS, np.random.default_rng(seed).normal(size=(len(WORDS), 8)).astype(np.float32), tokens=tokens)


@given(st.integers(0, 1000), st.integers(1, 20))
def test_neighbours_are_gensims(seed, top):
    embedding, stock = random_embedding(seed), KeyedVectors(8)
    stock.add_vectors(WORDS, embedding.vectors)
    for query, positive, negative in [("king", ["king"], []), ("king - man + woman", ["king", "woman"], ["man"])]:
        theirs, ours = stock.most_similar(positive, negative, topn=top), neighbours(embedding, query, top)
        assert [word for word, _ in theirs] == [found.word for found in ours]
        assert [near for _, near in theirs] == pytest.approx([found.similarity for found in ours], abs=1e-5)
    assert similarity(embedding, "king", "queen") == pytest.approx(stock.similarity("king", "queen"), abs=1e-5)


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        ("king-man+woman", "+king -man +woman"),
        ("king -man +woman", "+king -man +woman"),
        ("king − man", "+king -man"),
        ("- man", "-man"),
        ("king +queen", "+king +queen"),
        ("c++", "+c++"),
        ("red oak - c++", "+red oak -c++"),
        ("new-york", "+new-york"),
        ("-", "+-"),
        ("king + -1", "+king +-1"),
    ],
)
def test_queries_keep_keys_whole(query, terms):
    assert " ".join("+-"[sign < 0] + word for sign, word in parse_query(random_embedding(), query)) == terms


@pytest.mark.parametrize(
    ("typed", "queries"),
    [
        ("king queen", ["king", "queen"]),
        ("king, queen, c++", ["king", "queen", "c++"]),
        ("king -man +woman queen", ["king - man + woman", "queen"]),
        ("new york - man", ["new", "york - man"]),
        ("king -1", ["king", "-1"]),
    ],
)
def test_only_a_sign_makes_a_sum(typed, queries):
    assert split_queries(random_embedding(), typed) == queries
    assert split_queries(random_embedding(), queries[0]) == queries[:1]
    with pytest.raises(InputError, match="is a list of words"):
        neighbours(random_embedding(), typed)


@given(st.text("kingman +-\\é", max_size=14))
def test_any_query_gives_neighbours_or_a_message(query):
    try:
        assert neighbours(random_embedding(), query)
    except InputError as error:
        assert str(error).endswith(".")


def test_queries_are_normalised_as_the_corpus_was():
    assert find_word(random_embedding(), "CAFE\u0301") == WORDS.index("café")
    assert find_word(random_embedding(), r"\x1b[2Jelm") == WORDS.index("\x1b[2Jelm")
    assert completions(random_embedding(), "KI") == ["king", "kingdom"]
    with pytest.raises(InputError, match=r"'King' is not in the vocabulary. Near spellings: king"):
        find_word(random_embedding(tokens="whitespace"), "King")


def test_rows_with_no_direction_are_never_neighbours():
    vectors = np.array([[1, 0], [0, 0], [np.nan, 1], [np.inf, 1], [-1, 0]], np.float32)
    embedding = Embedding(list("abcde"), vectors)
    assert neighbours(embedding, "a") == [("e", -1, 4)]
    for query in ("b", "c", "a + e"):
        with pytest.raises(InputError, match="no direction"):
            neighbours(embedding, query)


@given(st.text(min_size=1, max_size=8), st.integers(1, 3), st.integers(3, 6))
def test_ngram_buckets_are_gensims(word, min_n, max_n):
    ours = [ngram_bucket(ngram, 2_000_000) for ngram in ngrams(word, min_n, max_n)]
    assert sorted(ours) == sorted(ft_ngram_hashes(word, min_n, max_n, 2_000_000))


def test_an_unseen_word_has_fasttexts_vector_and_neighbours():
    model = FastText([WORDS[:4]] * 5, vector_size=8, min_count=1, bucket=500, workers=1, epochs=1)
    embedding = adapter(model).embedding()
    with pytest.warns(Notice, match="Training saw 6 of its 18"):  # <ki kin ing <kin king <king
        np.testing.assert_allclose(word_vector(embedding, "kingly"), model.wv["kingly"], atol=1e-6)
        assert neighbours(embedding, "kingly")[0].word == model.wv.most_similar("kingly")[0][0]
    with pytest.raises(InputError, match="none of its n-grams was ever trained"):
        neighbours(embedding, "zqxjv")
    np.testing.assert_allclose(word_vector(embedding, "kingly"), model.wv["kingly"], atol=1e-6)
    assert neighbours(embedding, "kingly")[0].word == model.wv.most_similar("kingly")[0][0]


@pytest.mark.parametrize("kinds", [1, 30, 10**6])
@pytest.mark.parametrize("top", [1, 7, 40, 3000])
def test_the_highest_are_the_first_of_a_stable_sort(top, kinds):
    scores = np.random.default_rng(top).integers(kinds, size=2001).astype(np.float32)
    scores[::3], scores[-1] = -np.inf, kinds
    assert highest(scores, top).tolist() == np.argsort(-scores, kind="stable")[:top].tolist()
