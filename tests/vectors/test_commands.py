"""export, eval, similar and compare, on runs and on files."""

import json
import shutil
from pathlib import Path

import gensim.models
import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_model
from gensim.test.utils import datapath
from typer.testing import CliRunner

import w2vtui
from w2vtui.cli import app
from w2vtui.corpus.samples import find
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run
from w2vtui.launch.trainer import run_request
from w2vtui.runs.sources import open_source

SENTENCES = [line.split() for line in find("sample:topics").text().splitlines()]
KINDS = {
    "sgns": {"model": "sgns"},
    "sgns-again": {"model": "sgns", "seed": 2},
    "tree": {"model": "cbow", "hs": 1, "negative": 0},
    "fasttext": {"model": "fasttext", "bucket": 500},
    "glove": {"model": "glove"},
    "softmax": {"model": "softmax"},
}
LOAD = {
    "sgns": gensim.models.Word2Vec.load,
    "tree": gensim.models.Word2Vec.load,
    "fasttext": gensim.models.FastText.load,
    "glove": w2vtui.GloVe.load,
    "softmax": w2vtui.SoftmaxSkipGram.load,
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for name, settings in KINDS.items():
        request = RunRequest.make(["sample:topics"], settings | {"vector_size": 8, "epochs": 10, "workers": 1})
        run_request(create_run(request, root / name, listed=False))
    return root


def command(*words, code=0):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def result_of(run):
    return gensim.models.KeyedVectors.load(str(run / "vectors.kv"))


def assert_same(wv, expected):
    assert wv.index_to_key == expected.index_to_key
    np.testing.assert_allclose(wv.vectors, expected.vectors, atol=1e-6)


@pytest.mark.parametrize("kind", LOAD)
def test_every_kind_of_run_exports_vectors_and_a_model_that_trains_on(runs, kind):
    expected = result_of(runs / kind)
    assert command("export", runs / kind, "out.kv").stdout == "out.kv\n"
    assert b"w2vtui" not in Path("out.kv").read_bytes()
    assert_same(gensim.models.KeyedVectors.load("out.kv"), expected)
    command("export", runs / kind, "out.model")
    model = LOAD[kind]("out.model")
    assert_same(model.wv, expected)
    for name, table in open_source(runs / kind).tables.items():
        if name != "ngrams" and name != "ngram_buckets":
            np.testing.assert_allclose(open_source("out.model").tables[name], table, atol=1e-6)
    model.train(SENTENCES, total_examples=len(SENTENCES), epochs=1)
    assert np.isfinite(model.wv.vectors).all()
    assert (model.wv.vectors != expected.vectors).any()


def test_fasttext_keeps_its_ngrams_in_the_formats_that_have_them(runs):
    expected = result_of(runs / "fasttext")
    command("export", runs / "fasttext", "out.bin", "--format", "fasttext")
    command("export", "out.bin", "top.kv", "--top", 5)
    command("export", "out.bin", "again.model")
    assert_same(load_facebook_model("out.bin").wv, expected)
    for wv in (load_facebook_model("out.bin").wv, *map(w2vtui.load_vectors, ("top.kv", "again.model"))):
        np.testing.assert_array_equal(wv["bakeries"], expected["bakeries"])
    assert "--format fasttext" in command("export", runs / "fasttext", "plain.bin").stderr


@pytest.mark.parametrize("vectors", ["centre", "context", "sum"])
def test_a_choice_of_vectors_and_of_words(vectors):
    model = gensim.models.Word2Vec([[7, 8, 7, 9, 7, 8]] * 20, vector_size=4, sample=0, workers=1)
    model.save("model")
    command("export", "model", "out.kv", "--vectors", vectors, "--top", 2)
    wv = gensim.models.KeyedVectors.load("out.kv")
    expected = {"centre": model.wv.vectors, "context": model.syn1neg, "sum": model.wv.vectors + model.syn1neg}
    assert wv.index_to_key == [7, 8]
    np.testing.assert_array_equal(wv.vectors, expected[vectors][:2])


@pytest.mark.parametrize(("out", "existing"), [("v.txt", "v.txt"), ("v.kv", "v.kv"), ("v.tsv", "v.metadata.tsv")])
def test_a_file_is_replaced_only_when_asked(runs, out, existing):
    Path(existing).write_text("precious")
    assert "--force" in command("export", runs / "sgns", out, code=1).stderr
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [(existing, "precious")]
    assert existing in command("export", runs / "sgns", out, "--force").stdout
    assert Path(existing).read_bytes() != b"precious"


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        ("sgns", "out.xyz", "--format"),
        ("sgns", "absent/out.kv", "no folder absent"),
        ("sgns", "out.model --top 3", "another format"),
        ("tree", "out.kv --vectors context", "hierarchical softmax"),
        ("sgns/vectors.kv", "out.kv --vectors sum", "a run or a full model"),
        ("sgns/vectors.kv", "out.model", "not hold a full gensim model"),
    ],
)
def test_an_impossible_export_says_why_and_writes_nothing(runs, source, arguments, message):
    assert message in command("export", runs / source, *arguments.split(), code=1).stderr
    assert not list(Path().iterdir())


def test_similar_agrees_with_gensim(runs):
    found = json.loads(command("similar", runs / "sgns", "Chef - bread + laptop", "--json", "--top", 4).stdout)
    expected = result_of(runs / "sgns").most_similar(["chef", "laptop"], ["bread"], topn=4)
    assert found == [{"word": word, "similarity": pytest.approx(value, abs=1e-5)} for word, value in expected]
    assert "chef" in command("similar", runs / "sgns", "cheff", code=1).stderr


def test_every_key_is_printed_as_text():
    Path("v.txt").write_text("fig 1 0\n[/url] 1 0.1\n[UNK] 1 0.2\n:smile: 1 0.3\n\x1b[2Jyew 1 0.4\n")
    shown = ["[/url]", "[UNK]", ":smile:", "\\x1b[2Jyew"]
    assert [line.split()[0] for line in command("similar", "v.txt", "fig").stdout.splitlines()] == shown
    compared = command("compare", "v.txt", "v.txt").stdout
    assert all(word in compared for word in shown)


def test_eval_gives_each_score_with_its_coverage(runs):
    source = datapath("euclidean_vectors.bin")
    _, spearman, unknown = w2vtui.load_vectors(source).evaluate_word_pairs(datapath("wordsim353.tsv"))
    found = json.loads(command("eval", source, "--json").stdout)
    assert list(found) == ["wordsim353", "simlex999", "analogies"]
    assert (found["wordsim353"]["value"], found["wordsim353"]["coverage"]) == pytest.approx(
        (spearman[0], 1 - unknown / 100)
    )
    assert f"{spearman[0]:.3f}  spearman  109 of 353" in command("eval", source).stdout
    assert "--pairs" in command("eval", runs / "sgns").stderr


def test_eval_takes_the_users_own_files():
    Path("v.txt").write_text("man 1 0 0\nking 1 0 1\nwoman 0 1 0\nqueen 0 1 1\nfig 0 0 -1\n")
    Path("pairs.csv").write_text("word1,word2,score\nman,king,9\nman,woman,5\nking,fig,0\nyew,fig,8\n")
    Path("questions").write_text("man king woman queen\nman king woman fig\n")
    found = json.loads(command("eval", "v.txt", "--pairs", "pairs.csv", "--analogies", "questions", "--json").stdout)
    assert {name: (score["value"], score["coverage"]) for name, score in found.items()} == {
        "pairs.csv": (1, 0.75),
        "questions": (0.5, 1),
    }


def test_compare_shows_a_second_seed_where_there_is_one(runs):
    found = json.loads(command("compare", runs / "sgns", runs / "glove", "--json").stdout)
    twins = json.loads(command("compare", runs / "sgns", runs / "sgns-again/vectors.kv", "--json").stdout)
    assert found["common"] == 19
    assert found["seeds"] == [{"side": "A", "run": str(runs / "sgns-again"), "overlap": twins["overlap"]}]
    assert "A and another seed" in command("compare", runs / "sgns", runs / "glove").stdout
    shutil.copytree(runs / "sgns", "alone")
    assert "another --seed" in command("compare", "alone", runs / "glove").stdout
