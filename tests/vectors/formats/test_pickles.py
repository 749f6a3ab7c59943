"""gensim's own files open through an allow-list."""

import gzip
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import Doc2Vec, FastText, KeyedVectors, Phrases, Word2Vec
from gensim.models.doc2vec import TaggedDocument

import w2vtui
from w2vtui.errors import InputError
from w2vtui.vectors.reading import read_content, read_embedding, read_keyed_vectors

SENTENCES = [["red", "fox", "runs"], ["grey", "fox", "sleeps", "late"]] * 20
SMALL = {"vector_size": 8, "workers": 1, "epochs": 1}
MODELS = {
    "Word2Vec": lambda: Word2Vec(SENTENCES, hs=1, **SMALL),
    "FastText": lambda: FastText(SENTENCES, bucket=50, **SMALL),
    "Doc2Vec": lambda: Doc2Vec([TaggedDocument(words, [0]) for words in SENTENCES], **SMALL),
    "our Word2Vec": lambda: w2vtui.Word2Vec(SENTENCES, **SMALL),
    "GloVe": lambda: w2vtui.GloVe(SENTENCES, **SMALL),
    "SoftmaxSkipGram": lambda: w2vtui.SoftmaxSkipGram(SENTENCES, **SMALL),
}


class Calls:
    def __init__(self, function, *args):
        self.call = (function, args)

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize(("name", "how"), [("m", {}), ("m", {"sep_limit": 1}), ("m.gz", {"sep_limit": 1})])
@pytest.mark.parametrize("kind", MODELS)
def test_models_and_their_vectors_open_with_or_without_side_files(kind, name, how):
    model = MODELS[kind]()
    for saved in (model, model.wv):
        saved.save(name, **how)
        wv, embedding = read_keyed_vectors(name), read_embedding(name)
        assert type(wv) is type(model.wv)
        assert type(wv.vectors) is np.ndarray
        assert wv.index_to_key == embedding.words == model.wv.index_to_key
        np.testing.assert_allclose(wv.vectors, model.wv.vectors, atol=1e-7)
        np.testing.assert_allclose(embedding.vectors, model.wv.vectors, atol=1e-7)
        assert ("context" in embedding.tables) == (saved is model)


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_from_pickle_dump_opens(kind):
    model = MODELS[kind]()
    for saved in (model, model.wv):
        Path("m").write_bytes(pickle.dumps(saved))
        np.testing.assert_allclose(read_embedding("m").vectors, model.wv.vectors, atol=1e-7)
        np.testing.assert_allclose(read_keyed_vectors("m").vectors, model.wv.vectors, atol=1e-7)


@pytest.mark.parametrize("protocol", range(6))
def test_a_model_opened_in_any_protocol_trains_and_saves_as_usual(protocol):
    MODELS["Word2Vec"]().save("m", pickle_protocol=protocol)
    model = read_content("m")
    before = model.wv.vectors.copy()
    model.train(SENTENCES, total_examples=len(SENTENCES), epochs=20)
    assert (model.wv.vectors != before).any()
    model.save("again")
    assert b"w2vtui" not in Path("again").read_bytes()


def test_a_file_compressed_after_saving_finds_its_side_files():
    wv = MODELS["Word2Vec"]().wv
    wv.save("v.kv", separately=["vectors"])
    Path("v.kv.gz").write_bytes(gzip.compress(Path("v.kv").read_bytes()))
    np.testing.assert_array_equal(read_embedding("v.kv.gz").vectors, wv.vectors)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_code_in_a_pickle_is_named_and_not_run(protocol):
    wv = KeyedVectors(2)
    wv.extra = Calls(os.mkdir, "ran")
    wv.save("v.kv", pickle_protocol=protocol)
    with pytest.raises(InputError, match=r"refused to load '\w+\.mkdir'"):
        read_embedding("v.kv")
    assert not Path("ran").exists()


@pytest.mark.parametrize("call", [Calls(Word2Vec, SENTENCES), Calls(np.ndarray, (1,), "O", bytes(8))])
def test_constructors_are_not_called(call):
    Path("v.kv").write_bytes(pickle.dumps(call))
    with pytest.raises(InputError):
        read_content("v.kv")


def test_side_files_run_no_code_either():
    wv = MODELS["Word2Vec"]().wv
    wv.save("v.kv", separately=["vectors"])
    np.save("v.kv.vectors.npy", np.array([Calls(os.mkdir, "ran")]))
    with pytest.raises(InputError, match="side file"):
        read_embedding("v.kv")
    Path("v.kv.extra.npy").write_bytes(pickle.dumps(Calls(os.mkdir, "ran")))
    np.save("v.kv.__scipys.npy", np.array(["extra"]))
    for listed, name in (("__scipys", "extra"), ("__numpys", "__scipys"), ("__numpys", "x/../other")):
        vars(wv).update({"__scipys": [], "__numpys": [], listed: [name]})
        Path("v.kv").write_bytes(pickle.dumps(wv))
        with pytest.raises(InputError, match=r"refused.*side file"):
            read_embedding("v.kv")
    assert not Path("ran").exists()


def test_a_missing_or_foreign_side_file_is_named():
    MODELS["Word2Vec"]().wv.save("v.kv", separately=["vectors"])
    np.save("v.kv.vectors.npy", np.ones((2, 8), np.float32))
    with pytest.raises(InputError, match="from another model"):
        read_embedding("v.kv")
    Path("v.kv.vectors.npy").unlink()
    with pytest.raises(InputError, match=r"v\.kv\.vectors\.npy is missing"):
        read_embedding("v.kv")


def test_an_untrained_model_is_said_to_hold_no_vectors():
    Word2Vec().save("m")
    with pytest.raises(InputError):
        read_embedding("m")


def test_rows_kept_for_keys_to_come_are_left_out(recwarn):
    wv = KeyedVectors(2, count=5)
    wv.add_vector("oak", [1, 2])
    wv.add_vector("elm", [3, 4])
    wv.save("v.kv")
    for found in read_keyed_vectors("v.kv").index_to_key, read_embedding("v.kv").words:
        assert found == ["oak", "elm"]
    assert read_embedding("v.kv").vectors.tolist() == [[1, 2], [3, 4]] and not recwarn


@pytest.mark.parametrize(
    ("make", "what"),
    [(Phrases, "Phrases model"), (lambda text: Phrases(text).freeze(), "FrozenPhrases"), (Dictionary, "Dictionary")],
)
def test_gensims_other_models_are_named_for_what_they_are(make, what):
    make(SENTENCES).save("m")
    with pytest.raises(InputError, match=f"this is a gensim {what}"):
        read_embedding("m")
