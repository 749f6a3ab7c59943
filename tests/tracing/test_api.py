"""`w2vtui.trace` and `w2vtui trace`, on models, files and runs."""

import io
import json
from dataclasses import replace
from pathlib import Path

import gensim
import numpy as np
import pytest
from rich.cells import cell_len
from rich.console import Console
from typer.testing import CliRunner

import w2vtui
from w2vtui.cli import app
from w2vtui.errors import InputError
from w2vtui.models.counts.pairs_job import PairStepper
from w2vtui.models.tracing import embedding_of, tracer
from w2vtui.runs.reader import Run
from w2vtui.tracing.recorded import update_lines
from w2vtui.tracing.report import loss_formula
from w2vtui_kernels.counts.pairs import PAIR


def printed(trace, width=80, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    console.print(trace)
    return console.file.getvalue()


@pytest.fixture
def train_run(make_model, sentences):
    def train(kind, **monitor):
        model = make_model(kind, epochs=3)
        model.train(sentences, total_examples=120, epochs=3, callbacks=[w2vtui.Monitor("run", **monitor)])
        return model

    return train


def test_a_run_gives_the_trace_of_its_model(train_run, sentences, kind):
    model = train_run(kind)
    result = CliRunner().invoke(app, ["trace", "run", "chef", "cooks", "--json"])
    assert result.exit_code == 0, result.output
    data, direct = json.loads(result.stdout), w2vtui.trace(model, "chef", "cooks")
    assert (data["loss"], data["loss_after"]) == pytest.approx((direct.loss, direct.loss_after), rel=1e-4)
    assert data["loss"] == pytest.approx(sum(term["loss"] for term in data["terms"]))
    assert data["loss"] > 0 and data["negatives"] == direct.negatives
    text = CliRunner().invoke(app, ["trace", "run", "--window", "1"]).stdout
    assert "baker [serves] the cheese" in text
    assert f"= {w2vtui.trace(model, corpus=sentences, window=1).loss:.4f}" in text


@pytest.mark.parametrize("name", ["sgns", "hs", "cbow", "fasttext", "glove", "softmax-pairs"])
def test_recorded_updates_read_as_terms(train_run, name):
    train_run(name, trace=["bread"])
    run = Run("run")
    updates, embedding = run.updates(), run.snapshot().embedding
    assert len(updates)
    for update in updates:
        lines, _ = update_lines(embedding, update)
        assert sum(line.loss for line in lines) == pytest.approx(update["loss"], rel=1e-3, abs=1e-5)
        assert "bread" in [embedding.words[update["centre"]], embedding.words[update["context"]]]
        assert all((line.pull > 0) == (line.prediction < line.target) for line in lines)


def test_the_first_releases_updates_read_as_the_kernel_took_them():
    run = Run(Path(__file__).parents[1] / "runs" / "format1")
    updates, embedding = run.updates(), run.snapshot().embedding
    assert len(updates)
    for update in updates:
        lines, _ = update_lines(embedding, update)
        pair = tuple(embedding.words[update[name]] for name in ("centre", "context"))
        assert [(line.input, line.output) for line in lines if line.role == "observed"] == [pair]
        assert sum(line.loss for line in lines) == pytest.approx(update["loss"], rel=1e-3)


def test_a_weighted_softmax_update_has_the_twins_probabilities(make_model):
    model = make_model("softmax-pairs", weighting="harmonic")
    embedding, twin = embedding_of(model), w2vtui.trace(model, "chef", "cooks")
    pair = np.array([(embedding.index["chef"], embedding.index["cooks"], 0.25)], PAIR)
    (update,) = PairStepper(model.centre_rows, model.context_rows, model.free).fit_and_record(pair, np.array([0.1]))
    (lines, weight), outputs = update_lines(embedding, update), update["outputs"][: update["terms"]]
    np.testing.assert_allclose([line.prediction for line in lines], twin.predictions[0, outputs], rtol=1e-4)
    np.testing.assert_allclose([line.pull for line in lines], -0.25 * twin.errors[0, outputs], rtol=1e-4)
    assert (lines[0].target, lines[0].loss) == (1, pytest.approx(0.25 * twin.loss, rel=1e-4))
    formula = printed(loss_formula(twin.objective, lines, lines[0].loss, weight=weight), 200)
    assert "−0.25 × log" in formula and f"/ {np.exp(twin.scores).sum():.5g})" in formula


def test_a_tracer_and_a_trace_keep_their_numbers_while_the_model_trains_on(kind, make_model, sentences):
    model = make_model(kind, epochs=1)
    by_hand, trace = tracer(model, corpus=sentences), w2vtui.trace(model, "chef", "cooks", corpus=sentences)
    before = by_hand.pair("chef", "cooks").as_dict(), trace.as_dict()
    model.train(sentences, total_examples=len(sentences), epochs=1)
    assert (by_hand.pair("chef", "cooks").as_dict(), trace.as_dict()) == before
    assert w2vtui.trace(model, "chef", "cooks", corpus=sentences).loss != trace.loss


def test_a_tracer_does_not_copy_a_runs_snapshot(train_run):
    train_run("sgns")
    assert not tracer("run").embedding.tables["context"].flags.owndata


def test_a_softmax_that_records_nothing_says_so(train_run, capsys):
    train_run("softmax-counts", trace=["bread"])
    assert "no word is traced" in capsys.readouterr().err and not Run("run").status.traced


@pytest.mark.parametrize("stock", [gensim.models.Word2Vec, gensim.models.FastText])
def test_stock_models_and_their_files_are_traced(stock, sentences):
    extra = {"bucket": 50} if stock is gensim.models.FastText else {}
    model = stock(sentences, vector_size=8, sg=1, min_count=1, sample=0, workers=1, **extra)
    trace = w2vtui.trace(model, "chef", "cooks", rate=0.5)
    assert trace.scores[0, 0] == pytest.approx(model.wv["chef"] @ model.syn1neg[model.wv.get_index("cooks")], rel=1e-4)
    model.save("saved.model")
    assert w2vtui.trace("saved.model", "chef", "cooks", rate=0.5).loss_after == pytest.approx(trace.loss_after)
    with pytest.raises(InputError, match="word vectors alone"):
        w2vtui.trace(model.wv, "chef", "cooks")


def test_a_saved_glove_takes_a_corpus_or_a_count(make_model, sentences, tmp_path):
    model = make_model("glove", trained=True)
    direct = w2vtui.trace(model, "chef", "cooks")
    model.save("glove.model")
    (tmp_path / "text.txt").write_text("\n".join(map(" ".join, sentences)))
    for given in (["--corpus", "text.txt"], ["--count", str(direct.example.count)]):
        result = CliRunner().invoke(app, ["trace", "glove.model", "chef", "cooks", "--json", *given])
        assert json.loads(result.stdout)["loss"] == pytest.approx(direct.loss, rel=1e-4)
    with pytest.raises(InputError, match="no counts"):
        w2vtui.trace("glove.model", "chef", "cooks")
    strangers = w2vtui.trace(model, "chef", "laptop")
    assert strangers.loss == strangers.loss_after == 0
    assert "no term for an empty cell" in printed(strangers, 200)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "chef", "cookz"], "Near spellings: cooks"),
        (["run", "chef"], "both a centre word and a context word"),
        (["run", "chef", "cooks", "--rate", "-1"], "above zero"),
        (["run", "chef", "cooks", "--rate", "nan"], "above zero"),
        (["run", "chef", "cooks", "--count", "3"], "GloVe"),
        (["nowhere", "chef", "cooks"], "nowhere"),
    ],
)
def test_a_mistake_is_a_short_message(train_run, arguments, cause):
    train_run("sgns")
    result = CliRunner().invoke(app, ["trace", *arguments])
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr and len(result.stderr.splitlines()) <= 2


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_rendering_fits_and_shows_the_numbers(make_model, sentences, kind, width):
    trace = w2vtui.trace(make_model(kind), corpus=sentences, window=2)
    text = printed(trace, width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert f"{trace.loss:.4f} → {trace.loss_after:.4f}" in text
    assert "pull" in text or "push" in text


def test_a_trace_outlives_further_training(make_model, sentences, kind):
    model = make_model(kind, trained=True, epochs=1)
    trace = w2vtui.trace(model, "chef", ("cooks",))
    data, text = trace.as_dict(), str(trace)
    model.train(sentences, total_examples=120, epochs=1)
    assert (trace.as_dict(), str(trace)) == (data, text)
    assert "chef" in text and "after one step" in text and "\x1b" not in text


def test_words_stay_text(make_model):
    embedding = embedding_of(make_model("sgns"))
    odd = ["[/url]", "[UNK]", ":smile:", "\x1b[2Jelm", "日本語"]
    embedding = replace(embedding, words=[*odd, *embedding.words[5:]])
    text = printed(w2vtui.trace(embedding, odd[0], odd[1:]), 120, force_terminal=True, color_system="standard")
    assert all(word in text for word in ["[/url]", "[UNK]", ":smile:", r"\x1b[2Jelm", "日本語"])
    assert "\x1b[2J" not in text and "\x1b[32m" in text


def test_a_diverged_copy_still_prints(make_model, sentences, kind):
    stepper = tracer(make_model(kind), rate=1e200, corpus=sentences)
    trace = stepper.run(100)
    assert not np.isfinite(trace.loss) or trace.loss > 1e6 or kind == "glove"
    assert "after one step" in printed(trace)
    assert trace.as_dict()["rate"] == 1e200
