"""The scikit-learn transformer, and the examples of docs/documents.md."""

import pickle
import shlex

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from manual import examples
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks
from typer.testing import CliRunner

from w2vtui import FastText, InputError, Notice, Vectorizer
from w2vtui.cli import app
from w2vtui.corpus.collocations import Collocations
from w2vtui.documents.embedder import SMOOTHING
from w2vtui.vectors.embedding import Embedding

pytestmark = pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")
TOPICS = {"pets": "cat dog fur paw vet bark", "money": "bank loan cash debt rate fund"}
RANDOM = np.random.default_rng(0)
LABELS = list(TOPICS) * 100
TEXTS = [" ".join(RANDOM.choice([*TOPICS[label].split(), "the", "a"], 12)).capitalize() + "." for label in LABELS]
WV = KeyedVectors(8)
WV.add_vectors(list("abcde"), RANDOM.standard_normal((5, 8)))
WV.expandos["count"] = np.array([900, 60, 30, 9, 1])
DOCUMENTS = st.lists(st.lists(st.sampled_from([*"abcdez", ""])), min_size=1, max_size=6)


@given(DOCUMENTS, st.data())
def test_the_mean_is_gensims_for_texts_and_lists_alike(documents, data):
    mixed = [" ".join(words).upper() if data.draw(st.booleans()) else words for words in documents]
    expected = [WV.get_mean_vector(words or ["z"], pre_normalize=False) for words in documents]
    found = Vectorizer(WV, weighting="mean", normalize=False).fit_transform(mixed)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(DOCUMENTS)
def test_sif_is_a_weighted_mean_without_the_common_direction(documents):
    shares = WV.expandos["count"] / 1000
    weighted = WV.vectors * (SMOOTHING / (SMOOTHING + shares))[:, None]
    common = shares @ weighted / np.linalg.norm(shares @ weighted)
    for words, found in zip(documents, Vectorizer(WV).fit_transform(documents), strict=True):
        total = weighted[[WV.key_to_index[word] for word in words if word in WV]].sum(axis=0)
        total -= total @ common * common
        np.testing.assert_allclose(found, total / (np.linalg.norm(total) or 1), atol=1e-5)


def test_vectors_without_counts_follow_zipf_and_broken_ones_are_unknown():
    WV.save_word2vec_format("w.txt")
    zipf = Embedding(list("abcde"), WV.vectors, 60 // np.arange(1, 6))
    for source in ("w.txt", KeyedVectors.load_word2vec_format("w.txt")):
        np.testing.assert_allclose(*(Vectorizer(each).fit_transform(["a e"]) for each in (source, zipf)), atol=1e-6)
    broken = Embedding(["7", "8", "9"], np.array([[1, 0], [np.nan, 1], [0, 1]], np.float32), keys=[7, 8, 9])
    with pytest.warns(Notice, match="1 of 3 documents"):
        found = Vectorizer(broken, weighting="mean").fit_transform([[7, 8], ["8"], np.array([9])])
    assert found.tolist() == [[1, 0], [0, 0], [0, 1]]
    assert np.isfinite(Vectorizer(broken).fit_transform([[7, 8]])).all()


def test_fasttext_makes_vectors_for_unseen_words():
    model = FastText([text.lower().split() for text in TEXTS], vector_size=8, bucket=300, epochs=1)
    found = Vectorizer(model, weighting="mean", normalize=False).fit_transform([["cats", "dog", "é"], ["x" * 999]])
    np.testing.assert_allclose(found[0], model.wv[["cats", "dog", "é"]].mean(axis=0), atol=1e-6)
    assert not found[1].any()


@pytest.mark.parametrize(
    "check",
    [
        "estimator_cloneable",
        "estimator_repr",
        "no_attributes_set_in_init",
        "get_params_invariance",
        "set_params",
        "mixin_order",
        "parameters_default_constructible",
        "do_not_raise_errors_in_init_or_set_params",
        "valid_tag_types",
        "estimator_tags_renamed",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_data(check):
    getattr(estimator_checks, f"check_{check}")("Vectorizer", Vectorizer())


@pytest.mark.parametrize("arguments", [{}, {"model": "glove"}, {"phrases": True}])
def test_the_other_checks_on_text(arguments):
    vectorizer = Vectorizer(vector_size=8, **arguments)
    before = vectorizer.get_params()
    with pytest.raises(NotFittedError):
        vectorizer.transform(TEXTS)
    rows = vectorizer.fit_transform(iter(TEXTS))
    assert (rows.shape, rows.dtype, vectorizer.get_params()) == ((200, 8), np.float32, before)
    assert vectorizer.fit(TEXTS) is vectorizer
    state = pickle.dumps(vectorizer)
    np.testing.assert_array_equal(pickle.loads(state).transform(TEXTS[::-1]), rows[::-1])
    np.testing.assert_array_equal(vectorizer.transform(TEXTS[5:6]), rows[5:6])
    assert vectorizer.transform([]).shape == (0, 8)
    assert list(vectorizer.set_output(transform="pandas").transform(TEXTS))[-1] == "vectorizer7"


def test_any_column_of_texts_is_taken():
    texts, vectorizer = ["a b", None, "c"], Vectorizer(WV).fit()
    expected, table = vectorizer.transform(["a b", "", "c"]), pd.DataFrame({"text": texts}, index=[5, 3, 1])
    for column in (table["text"], table["text"].astype("string"), table, table.to_numpy(), pa.array(texts)):
        np.testing.assert_array_equal(vectorizer.transform(column), expected)
    np.testing.assert_array_equal(make_column_transformer((vectorizer, "text")).fit_transform(table), expected)
    assert list(vectorizer.set_output(transform="pandas").fit_transform(table["text"]).index) == [5, 3, 1]


def test_tokens_stay_whole_and_in_their_documents():
    keys = Embedding(["a", "a b", "a\nb", "a_a"], np.eye(4, dtype=np.float32), phrases=Collocations(["a_a"], []))
    documents = [["", ""], ["a b"], [], ("a", None), "a a", ["a\nb"], [["a"], ["a"]], ["a", "a"], "", ["b"], [7]]
    found = Vectorizer(keys, weighting="mean").fit_transform(documents)
    assert (found @ [1, 2, 3, 4]).tolist() == [0, 2, 0, 1, 4, 3, 1, 4, 0, 0, 0]


def test_it_trains_on_a_few_words_and_on_tokens_as_they_are():
    assert Vectorizer().fit_transform(["Red fox", "blue fox"]).any(axis=1).all()
    vectorizer = Vectorizer(vector_size=8).fit([["Red", "Fox!"], ["Blue", "Fox!"]])
    np.testing.assert_array_equal(*vectorizer.transform(["Red Fox!", ["Red", "Fox!"]]))


@pytest.mark.parametrize(
    ("arguments", "texts", "message"),
    [
        ({}, "one text", "not one str"),
        ({}, pd.DataFrame({"a": ["x"], "b": ["y"]}), "one column"),
        ({}, np.array([["a text", "another"]]), "one column"),
        ({}, ["text", 1.5], "Document 1: expected text"),
        ({}, ["", "?"], "no words"),
        ({"weighting": "idf"}, TEXTS, "weighting must be"),
        ({"vectors": WV, "window": 3}, TEXTS, "window is for training"),
    ],
)
def test_bad_input_is_refused(arguments, texts, message):
    with pytest.raises(InputError, match=message):
        Vectorizer(**arguments).fit(texts)


def test_the_manuals_examples():
    ids = [f"{number:04}" for number in range(200)]
    pd.DataFrame({"id": ids, "text": TEXTS, "label": LABELS}).to_csv("articles.csv", index=False)
    names = {}
    for language, code in examples("docs/documents.md"):
        if language == "python":
            exec(code, names)
        else:
            assert CliRunner().invoke(app, shlex.split(code)[1:]).exit_code == 0
    assert names["search"].best_score_ > 0.95
    assert list(pickle.loads(pickle.dumps(names["search"])).predict(["cash and debt"])) == ["money"]
    assert {LABELS[ids.index(name)] for name in names["nearest"]} == {"money"}
