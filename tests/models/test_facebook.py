"""`load_facebook_model`."""

import gzip
import lzma
from pathlib import Path

import gensim.models.fasttext as stock
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vtui
from w2vtui.errors import InputError

SMALL = {"vector_size": 8, "workers": 1, "min_count": 1, "sample": 0, "epochs": 2, "bucket": 50}
LINES = [[f"w{(3 * i + j * j) % 50}" for j in range(9)] for i in range(200)]


def written(lines=LINES, **settings):
    stock.save_facebook_model(stock.FastText(lines, **SMALL | settings), "m.bin")
    return Path("m.bin").read_bytes()


@pytest.mark.parametrize("settings", [{"sg": 1}, {"hs": 1}, {"hs": 1, "negative": 0}, {"max_n": 0}])
def test_it_has_gensims_vectors_and_trains_on_new_words(settings):
    written(**settings)
    model = w2vtui.load_facebook_model(Path("m.bin"))
    assert type(model) is w2vtui.FastText
    np.testing.assert_array_equal(model.wv.vectors, stock.load_facebook_model("m.bin").wv.vectors)
    assert not np.shares_memory(getattr(model, "syn1", 0), getattr(model, "syn1neg", 1))
    more = [[*line, "new"] for line in LINES]
    model.build_vocab(more, update=True)
    before = model.wv["new"].copy()
    model.train(more, total_examples=200, epochs=2)
    assert len(model.losses) == 2 and (model.wv["new"] != before).any()


def test_the_nodes_of_fasttexts_own_tree_are_not_taken_for_gensims():
    written([[*line, "</s>"] for line in LINES], hs=1)
    model = w2vtui.load_facebook_model("m.bin")
    assert not model.negative and not model.syn1.any()
    assert model.train(LINES, total_examples=200, epochs=1)[0]


def test_a_file_cut_off_anywhere_is_refused():
    data = written()

    @given(st.integers(0, len(data) - 1))
    def check(length):
        Path("cut.bin").write_bytes(data[:length])
        with pytest.raises(InputError, match=r"cut\.bin: .*(cut off|not a \.bin)"):
            w2vtui.load_facebook_model("cut.bin")

    check()


@pytest.mark.parametrize(
    ("name", "pack"), [("a.gz", gzip.compress), ("a.bin", gzip.compress), ("a.xz", lzma.compress), ("a.gz", bytes)]
)
def test_the_content_decides_how_a_file_is_unpacked(name, pack):
    Path(name).write_bytes(pack(written()))
    ours, theirs = w2vtui.load_facebook_model(name), stock.load_facebook_model("m.bin")
    np.testing.assert_array_equal(ours.wv.vectors, theirs.wv.vectors)
    np.testing.assert_array_equal(ours.syn1neg, theirs.syn1neg)


def test_other_files_are_refused_with_the_cause():
    Path("a.vec").write_text("1 2\nword 1 2\n")
    with pytest.raises(InputError, match="load_vectors"):
        w2vtui.load_facebook_model("a.vec")
    with pytest.raises(FileNotFoundError):
        w2vtui.load_facebook_model("missing.bin")
