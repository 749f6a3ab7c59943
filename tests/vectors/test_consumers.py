"""Exports in spaCy, Facebook's fastText and PyTorch. Each test is skipped unless its consumer is installed."""

import subprocess
import sys

import numpy as np
import pytest
from gensim.models import FastText, Word2Vec

from w2vtui.export import export_source

SENTENCES = [["the", "café", "opens", "früh"], ["the", "кафе", "closes"]] * 30


def saved(kind, **settings):
    model = kind(SENTENCES, vector_size=8, sample=0, workers=1, **settings)
    model.save("model")
    return model.wv


def test_spacy():
    spacy = pytest.importorskip("spacy")
    wv = saved(Word2Vec)
    export_source("model", "vectors.txt")
    subprocess.run([sys.executable, "-m", "spacy", "init", "vectors", "en", "vectors.txt", "pipeline"], check=True)
    vocabulary = spacy.load("pipeline").vocab
    assert len(vocabulary.vectors) == len(wv)
    np.testing.assert_array_equal([vocabulary[word].vector for word in wv.index_to_key], wv.vectors)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(FastText, {"bucket": 300}), (FastText, {"bucket": 300, "hs": 1, "negative": 0}), (Word2Vec, {})],
)
def test_facebooks_fasttext(kind, settings):
    fasttext = pytest.importorskip("fasttext")
    wv = saved(kind, **settings)
    export_source("model", "model.bin", "fasttext")
    theirs = fasttext.load_model("model.bin")
    assert theirs.words == wv.index_to_key
    for word in wv.index_to_key + ["cafés"] * (kind is FastText):
        np.testing.assert_allclose(theirs[word], wv[word], atol=1e-7)


def test_pytorch():
    torch = pytest.importorskip("torch")
    wv = saved(Word2Vec)
    _, vocabulary = export_source("model", "vectors.npy")
    layer = torch.nn.Embedding.from_pretrained(torch.from_numpy(np.load("vectors.npy")))
    row = vocabulary.read_text("utf-8").splitlines().index("кафе")
    np.testing.assert_array_equal(layer(torch.tensor(row)).numpy(), wv["кафе"])
