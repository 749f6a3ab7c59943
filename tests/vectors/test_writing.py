"""Every format is read back, by us and by the program that it is meant for."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from w2vtui.errors import InputError, Notice
from w2vtui.vectors import writing
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.reading import read_embedding
from w2vtui.vectors.writing import select, write_vectors


def with_gensim(load, **how):
    def read(path):
        wv = load(str(path), **how)
        return wv.index_to_key, wv.vectors

    return read


def lines(name):
    return Path(name).read_text("utf-8").splitlines()


CONSUMERS = {
    "word2vec-text": with_gensim(KeyedVectors.load_word2vec_format),
    "word2vec-binary": with_gensim(KeyedVectors.load_word2vec_format, binary=True),
    "glove": with_gensim(KeyedVectors.load_word2vec_format, no_header=True),
    "fasttext": with_gensim(load_facebook_vectors),
    "numpy": lambda path: (lines("out.vocab.txt"), np.load(path)),
    "npz": lambda path: (np.load(path)["words"].tolist(), np.load(path)["vectors"]),
    "projector": lambda path: (lines("out.metadata.tsv"), np.loadtxt(path, np.float32, delimiter="\t", ndmin=2)),
}
letters = st.characters(exclude_categories=["Cs", "Cc", "Z"], exclude_characters="\ufeff") | st.just("\x1b")


@st.composite
def embeddings(draw):
    words = draw(st.lists(st.text(letters, min_size=1, max_size=6), min_size=1, max_size=8, unique=True))
    return Embedding(words, draw(arrays(np.float32, (len(words), draw(st.integers(1, 5))))))


@pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice", "ignore::ResourceWarning")
@pytest.mark.parametrize("format", CONSUMERS)
@given(embedding=embeddings())
def test_round_trip(format, embedding):
    write_vectors(embedding, Path("out"), format)
    readings = [CONSUMERS[format](Path("out"))]
    if format != "projector":
        ours = read_embedding("out")
        readings.append((ours.words, ours.vectors))
    for words, vectors in readings:
        assert words == [word.replace("\x1b", "\\x1b") if format == "projector" else word for word in embedding.words]
        np.testing.assert_array_equal(vectors, embedding.vectors, strict=True)


def test_text_keeps_every_bit_and_is_short():
    vectors = np.random.default_rng(0).integers(0, 2**32, (4000, 50), np.uint32).view(np.float32)
    vectors = np.where(np.isfinite(vectors), vectors, np.float32(0.9))
    vectors[0] = 0.9
    write_vectors(Embedding([f"w{n}" for n in range(4000)], vectors), Path("out"), "glove")
    np.testing.assert_array_equal(read_embedding("out").vectors, vectors)
    assert lines("out")[0] == "w0" + " 0.9" * 50


@pytest.mark.parametrize("ending", [".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("format", [name for name in CONSUMERS if name not in ("projector", "npz")])
def test_the_name_asks_for_compression(format, ending):
    embedding = Embedding(["a", "b"], np.ones((2, 500), np.float32))
    write_vectors(embedding, Path("out" + ending), format)
    assert Path("out" + ending).stat().st_size < 1000
    np.testing.assert_array_equal(read_embedding("out" + ending).vectors, embedding.vectors)


@pytest.mark.parametrize("format", ["word2vec-text", "word2vec-binary", "glove"])
def test_a_key_with_a_space_is_changed_and_reported_or_refused(format):
    vectors = np.eye(2, dtype=np.float32)
    with pytest.warns(Notice, match="'old yew' as 'old_yew'"):
        write_vectors(Embedding(["old yew", "fig"], vectors), Path("out"), format)
    assert CONSUMERS[format](Path("out"))[0] == ["old_yew", "fig"]
    with pytest.raises(InputError, match="'old yew'"):
        write_vectors(Embedding(["old yew", "old_yew"], vectors), Path("other"), format)
    assert not Path("other").exists()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("format", CONSUMERS)
@given(word=st.text(st.sampled_from(" \t\n\r\0\x85\xa0\u2028\ufeffa"), max_size=3))
def test_no_key_shifts_the_rows_or_changes_in_silence(format, word):
    vectors = np.array([[1.5, 2], [3, 4]], np.float32)
    with warnings.catch_warnings(record=True, action="always", category=Notice) as notices:
        write_vectors(Embedding([word, "last"], vectors), Path("out"), format)
    words, read = CONSUMERS[format](Path("out"))
    np.testing.assert_array_equal(read, vectors)
    assert words[1:] == ["last"]
    assert (words[0] != word) == bool(notices)


@pytest.mark.parametrize("format", ["word2vec-text", "projector"])
def test_a_failed_write_leaves_the_old_files(format, monkeypatch):
    write_vectors(Embedding(["old"], np.ones((1, 2), np.float32)), Path("out"), format)
    before = {path: path.read_bytes() for path in Path().iterdir()}

    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(writing, "_rows", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_vectors(Embedding(["new"], np.zeros((1, 2), np.float32)), Path("out"), format)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_projectors_labels_have_control_characters_spelled_out():
    words = ["\x1b[2Joak", "a\tb\x9b", "@user", "=1+1", "می\u200cخواهم"]
    with pytest.warns(Notice, match="2 key"):
        write_vectors(Embedding(words, np.eye(5, dtype=np.float32)), Path("out.tsv"), "projector")
    assert lines("out.metadata.tsv") == ["\\x1b[2Joak", "a\\tb\\x9b", *words[2:]]


def test_one_long_key_does_not_widen_every_key_of_an_npz():
    words = [*(f"wört{n}" for n in range(2000)), "x" * 5000]
    with pytest.warns(Notice, match="word_offsets"):
        write_vectors(Embedding(words, np.ones((2001, 1), np.float32)), Path("out.npz"), "npz")
    with np.load("out.npz", allow_pickle=False) as stored:
        assert sum(array.nbytes for array in stored.values()) < 100_000
        assert stored["word_bytes"][slice(*stored["word_offsets"][7:9])].tobytes().decode() == "wört7"
    assert read_embedding("out.npz").words == words


def test_top_takes_the_most_frequent_words_even_if_they_are_not_first():
    embedding = Embedding(list("abcd"), np.eye(4, dtype=np.float32), np.array([5, 1, 9, 5]))
    chosen = select(embedding, top=2)
    assert chosen.words == ["a", "c"]
    np.testing.assert_array_equal(chosen.vectors, embedding.vectors[[0, 2]])
