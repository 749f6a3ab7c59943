"""Models whose vectors fastText composes in another way than gensim does."""

import struct
from pathlib import Path

import numpy as np
import pytest
from gensim.models.fasttext import ft_hash_bytes

from w2vtui.errors import InputError
from w2vtui.vectors.reading import read_embedding, read_keyed_vectors
from w2vtui.vectors.writing import write_vectors

KEYS, BUCKETS = [b"</s>", b"oak", b"\xe9t"], 50
INPUTS = np.random.default_rng(0).standard_normal((len(KEYS) + BUCKETS, 2), np.float32)


def model(version=12, supervised=False, keys=KEYS, max_n=3):
    arguments = struct.pack("<12id", 2, 5, 5, 1, 5, 1, 2, 3 if supervised else 2, BUCKETS, 3, max_n, 100, 1e-4)
    entries = [key + b"\0" + struct.pack("<qb", 9, 0) for key in keys]
    entries += [b"__label__a\0" + struct.pack("<qb", 9, 1)] if supervised else []
    sizes = struct.pack("<3i2q", len(entries), len(keys), supervised, 99, -1)
    tables = (INPUTS, INPUTS[: 1 if supervised else len(keys)])
    body = [b"\0" + struct.pack("<2q", *table.shape) + table.tobytes() for table in tables]
    Path("m.bin").write_bytes(b"".join([struct.pack("<2i", 793712314, version), arguments, sizes, *entries, *body]))
    return "m.bin"


def mean(row, *ngrams):
    return INPUTS[[row, *(len(KEYS) + ft_hash_bytes(ngram) % BUCKETS for ngram in ngrams)]].mean(axis=0)


EXPECTED = np.array([mean(0), mean(1, b"<oa", b"oak", b"ak>"), mean(2, b"<\xe9t", b"\xe9t>")])


@pytest.mark.parametrize(("version", "supervised"), [(11, False), (12, False), (12, True)])
def test_the_end_of_line_has_no_ngrams_and_other_keys_have_those_of_their_bytes(version, supervised):
    np.testing.assert_allclose(read_embedding(model(version, supervised)).vectors, EXPECTED, atol=1e-6)


def test_a_supervised_model_of_version_11_has_no_ngrams():
    wv = read_keyed_vectors(model(11, supervised=True))
    np.testing.assert_array_equal(wv.vectors, INPUTS[:3])
    assert "oaks" not in wv


def test_the_vectors_survive_being_composed_again_and_exported():
    wv = read_keyed_vectors(model())
    wv.adjust_vectors()
    write_vectors(read_embedding(model()), Path("again.bin"), "fasttext")
    for vectors in (wv.vectors, read_embedding("again.bin").vectors):
        np.testing.assert_allclose(vectors, EXPECTED, atol=1e-6)


@pytest.mark.parametrize(
    ("how", "message"), [({"version": 13}, "version 13"), ({"keys": [b"a", b"b", b"c" * 60_000], "max_n": 999}, "MiB")]
)
def test_what_cannot_be_read_is_refused(how, message):
    with pytest.raises(InputError, match=message):
        read_embedding(model(**how))
