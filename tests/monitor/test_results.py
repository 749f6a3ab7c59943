"""What comes out of a run is what went in."""

import shutil
from pathlib import Path

import gensim.models
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import w2vtui
from w2vtui import Monitor, load_vectors
from w2vtui.errors import InputError, Notice
from w2vtui.export import export_source
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run
from w2vtui.launch.trainer import run_request
from w2vtui.models import saving
from w2vtui.runs.reader import Run

SMALL = {"vector_size": 8, "workers": 1, "min_count": 1, "sample": 0, "epochs": 2}
KEYS = [4, 2, 0, "2", np.int64(77), ("a", (1, 2)), b"\xff", 1.5]


@pytest.mark.filterwarnings("ignore:.*has not finished")
@pytest.mark.parametrize("kind", [w2vtui.Word2Vec, w2vtui.GloVe, gensim.models.Word2Vec])
@pytest.mark.parametrize("kept_in", ["snapshot", "checkpoint"])
def test_keys_keep_their_type(kind, kept_in):
    monitor = Monitor("run", quiet=True)
    if kept_in == "checkpoint":
        monitor.request("stop")
    model = kind([KEYS, KEYS[:3]] * 20, callbacks=[monitor], **SMALL)
    if kept_in == "checkpoint":
        shutil.rmtree("run/snapshots")
    export_source("run", "top.kv", top=8)
    found = [load_vectors("run"), gensim.models.KeyedVectors.load("top.kv")]
    if kind is not w2vtui.GloVe:
        export_source("run", "m.model")
        found.append(gensim.models.Word2Vec.load("m.model").wv)
    for wv in found:
        assert wv.key_to_index == model.wv.key_to_index
        assert_array_equal(wv.vectors, model.wv.vectors)


def test_a_model_exported_from_a_run_has_the_counts_of_the_one_that_trained():
    lines = [["a", "b", "a", "c", f"rare{i}"] for i in range(40)]
    model = w2vtui.Word2Vec(lines, callbacks=[Monitor("run", quiet=True)], max_final_vocab=3, **SMALL)
    export_source("run", "m.model")
    exported = gensim.models.Word2Vec.load("m.model")
    for name in "corpus_count", "corpus_total_words", "effective_min_count", "train_count", "min_alpha_yet_reached":
        assert getattr(exported, name) == getattr(model, name), name
    assert exported.total_train_time > 0


@pytest.mark.parametrize(
    "call",
    [
        lambda **more: w2vtui.Word2Vec([["a"]], size=3, **more),
        lambda **more: w2vtui.FastText([["a"]], word_ngrams=2, **more),
        lambda **more: w2vtui.GloVe([["a"]], window=0, **more),
        lambda **more: w2vtui.SoftmaxSkipGram([["a"]], method="other", **more),
        lambda **more: w2vtui.GloVe().train([["a"]], unknown=1, **more),
    ],
)
def test_a_call_that_fails_before_training_fails_its_run_and_lets_go(call):
    monitor = Monitor("run", quiet=True)
    with pytest.raises((TypeError, InputError, NotImplementedError)) as raised:
        call(callbacks=[monitor])
    assert Run("run").status.state == "failed" and str(raised.value) in Run("run").status.error
    Monitor("run", resume=True, quiet=True)


def test_a_monitor_that_gensim_drops_fails_its_run():
    with pytest.raises(RuntimeError, match="vocabulary"):
        gensim.models.Word2Vec([["a"]], callbacks=[Monitor("run", quiet=True)])
    assert Run("run").status.state == "failed"


def test_a_result_is_whole_when_it_is_copied_alone_and_an_export_can_be_mapped(monkeypatch):
    monkeypatch.setattr(saving.save, "__defaults__", (None, 10, frozenset(), 5))
    run_request(create_run(RunRequest.make(["sample:baskets"], {"vector_size": 8, "epochs": 1}), "run"))
    shutil.copy("run/vectors.kv", "alone.kv")
    export_source("run", "mapped.kv")
    mapped = gensim.models.KeyedVectors.load("mapped.kv", mmap="r").vectors
    assert isinstance(mapped, np.memmap)
    assert_array_equal(gensim.models.KeyedVectors.load("alone.kv").vectors, mapped)


@pytest.mark.filterwarnings("ignore:.*words start from")
def test_init_takes_a_fasttext_sources_ngrams_and_their_layout():
    source = w2vtui.FastText([["oak", "elm"]] * 9, bucket=321, min_n=2, callbacks=[Monitor("a", quiet=True)], **SMALL)
    source.wv.save("source.kv")
    Path("c.txt").write_text("oak elm\n" * 9)
    settings = {"model": "fasttext", "min_count": 1, "sample": 0}
    run_request(create_run(RunRequest.make(["c.txt"], settings, init="source.kv", freeze=True), "b"))
    assert_allclose(load_vectors("b")["oaks"], source.wv["oaks"], atol=1e-6)
    with pytest.warns(Notice, match="has not saved its n-grams"):
        load_vectors("a")
