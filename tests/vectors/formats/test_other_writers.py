"""Random vectors that gensim, pandas and NumPy write are read back, and damaged ones give a result or one line."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.reading import read_embedding
from w2vtui.vectors.writing import write_vectors

pytestmark = pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")


@st.composite
def embeddings(draw, odd="\t\r\v\f\x1c\x85\xa0\u2028\",;'#\\"):
    letters = st.characters(exclude_categories=["Cs", "Cc", "Z", "Nd"], exclude_characters="\ufeff")
    words = draw(st.lists(st.text(letters | st.sampled_from(odd), min_size=1, max_size=5), min_size=1, unique=True))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = (len(words), draw(st.integers(3, 8)))
    return Embedding(words, (random.standard_normal(shape) * 10.0 ** random.integers(-8, 8)).astype(np.float32))


def assert_reads_back(name, embedding):
    found = read_embedding(name)
    assert found.words == embedding.words
    np.testing.assert_array_equal(found.vectors, embedding.vectors, strict=True)


@pytest.mark.parametrize("how", [{}, {"write_header": False}, {"binary": True}], ids=str)
@given(embedding=embeddings(), name=st.sampled_from(["v", "v.gz", "v.zst"]))
def test_gensim(how, embedding, name):
    wv = KeyedVectors(embedding.vectors.shape[1])
    wv.add_vectors(embedding.words, embedding.vectors)
    wv.save_word2vec_format(name, **how)
    assert_reads_back(name, embedding)


@pytest.mark.parametrize("separator", "\t,; ")
@given(
    embedding=embeddings(odd=" \t\r\x85\xa0\",;'#\\"),
    label=st.sampled_from([None, "word", False]),
    prefix=st.sampled_from(["", "dim_"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    name=st.sampled_from(["v.csv", "v.csv.zip", "v.csv.tar.gz"]),
)
def test_pandas(separator, embedding, label, prefix, encoding, ending, name):
    frame = pd.DataFrame(embedding.vectors, embedding.words).add_prefix(prefix)
    frame.to_csv(name, sep=separator, index_label=label, encoding=encoding, lineterminator=ending)
    assert_reads_back(name, embedding)


@given(
    embeddings(odd=" \t\r\n"), st.booleans(), st.sampled_from([np.savez, np.savez_compressed]), st.sampled_from("CF")
)
def test_numpy(embedding, as_bytes, save, order):
    words = [word.encode() for word in embedding.words] if as_bytes else embedding.words
    save("v.npz", words=words, vectors=embedding.vectors.astype(">f8", order))
    assert_reads_back("v.npz", embedding)


PIECES = [b"", b" ", b"\t", b"\r", b"\n", b",", b'"', b"0", b"-", b"\0", b"\xff\xfe", b"\x85", b"9" * 12, b"nan"]


@pytest.mark.filterwarnings("error::UserWarning", "ignore::w2vtui.errors.Notice")
@pytest.mark.parametrize("format", ["word2vec-text", "word2vec-binary", "glove", "fasttext", "numpy", "npz", "frame"])
@settings(max_examples=100)
@given(
    changes=st.lists(st.tuples(st.integers(0, 600), st.integers(0, 4), st.sampled_from(PIECES)), max_size=4),
    compress=st.sampled_from([bytes, gzip.compress]),
)
def test_a_damaged_file_gives_vectors_or_one_line(format, changes, compress):
    embedding = Embedding(["fig", "yew", "é"], np.array([[1, 0.5], [-2, 0.25], [3, 1e-9]], np.float32))
    if format == "frame":
        pd.DataFrame(embedding.vectors, embedding.words).to_csv("v")
    else:
        write_vectors(embedding, Path("v"), format)
    data = bytearray(Path("v").read_bytes())
    for at, length, piece in changes:
        data[at % len(data) : at % len(data) + length] = piece
    Path("v").write_bytes(compress(data))
    try:
        found = read_embedding("v")
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert len(set(found.words)) == len(found.vectors)
