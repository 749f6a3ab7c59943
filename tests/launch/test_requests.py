"""Run requests, carried out in this process."""

import errno
import io
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from gensim.models import KeyedVectors

import w2vtui
from w2vtui import machine
from w2vtui.corpus.encoded import save_corpus
from w2vtui.corpus.samples import SAMPLES
from w2vtui.errors import InputError, Notice, TrainingError
from w2vtui.files import sets as file_sets
from w2vtui.launch import estimate
from w2vtui.launch.building import empty_model
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run, read_request
from w2vtui.launch.trainer import run_request
from w2vtui.runs.reader import Run
from w2vtui_samples import generated

PASTA_DINNER = generated.ERRANDS[0].split()


def train(source, path="run", settings=None, **options):
    run = create_run(RunRequest.make([source], settings, **options), path)
    assert run_request(run) == "finished"
    return KeyedVectors.load(str(run / "vectors.kv"))


@pytest.mark.parametrize(
    ("model", "engine"),
    [(model, "numba") for model in ("sgns", "cbow", "fasttext", "glove", "softmax")]
    + [(model, "gensim") for model in ("sgns", "cbow", "fasttext")],
)
def test_every_model_and_engine_finds_what_is_bought_together(model, engine):
    vectors = train("sample:baskets", settings={"model": model}, engine=engine)
    assert type(vectors).__module__.startswith("gensim.")
    assert b"w2vtui" not in Path("run/vectors.kv").read_bytes().replace(os.fsencode(Path.cwd()), b"")
    assert sum(word in PASTA_DINNER for word, _ in vectors.most_similar("pasta", topn=5)) >= 4
    status = Run("run").status
    assert (status.settings.model, status.engine, status.progress) == (model, engine, 1)
    assert Path("run/model").exists() == (model in ("glove", "softmax"))


def test_the_sample_of_word_forms_teaches_unseen_words():
    assert "paint" in train("sample:forms", settings={"epochs": 5}).most_similar("overpainted", topn=1)[0][0]


def test_a_job_gives_the_vectors_of_the_python_class_from_a_saved_corpus_on_any_thread():
    request = RunRequest.make(["sample:topics"], {"model": "sgns"}, saved_corpus="../ids")
    corpus = request.read(request.sources)
    save_corpus(corpus, "ids")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(run_request, create_run(request, "run")).result() == "finished"
    assert read_request(Path("run")) == request
    expected = w2vtui.Word2Vec(corpus, **request.settings.arguments()).wv.vectors
    assert np.array_equal(KeyedVectors.load("run/vectors.kv").vectors, expected)


@pytest.mark.parametrize("engine", ["numba", "gensim"])
@pytest.mark.parametrize("freeze", [False, True])
def test_init_sets_the_size_and_freeze_holds_the_vectors(engine, freeze):
    Path("start.txt").write_text("bread 1 2 3\nabsent 0 0 1\n")
    with pytest.warns(Notice, match="1 of 19 words"):
        vectors = train("sample:topics", settings={"model": "sgns"}, init="start.txt", freeze=freeze, engine=engine)
    assert (vectors["bread"].tolist() == [1, 2, 3]) == freeze


def test_trace_and_validation_are_read_as_the_corpus_is():
    Path("held.txt").write_text("Chef eats the BREAD.\nAdmin boots the server!\n" * 20)
    train("sample:topics", settings={"model": "sgns"}, trace=["Bread"], validation="held.txt")
    run = Run("run")
    assert run.status.traced == ["bread"] and len(run.updates())
    held_out = run.curve("validation").values
    assert held_out[-1] < held_out[0]


def test_a_run_that_never_trained_gives_way_to_the_corrected_command():
    Path("c.txt").write_bytes("café au lait\n".encode("latin-1") * 9)
    with pytest.raises(InputError, match="line 1"):
        train("c.txt")
    assert "--encoding" in Run("run").status.error
    assert "café" in train("c.txt", encoding="latin-1")
    with pytest.raises(InputError, match="never overwritten"):
        train("c.txt", encoding="latin-1")


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), ("a a b", "highest count in the corpus is 2"), ("a\nb\n" * 9, "no line kept two")],
)
def test_nothing_to_train_says_why(text, message):
    Path("c.txt").write_text(text)
    with pytest.raises(TrainingError, match=message):
        train("c.txt")


def test_too_little_memory_or_disk_is_refused_with_numbers_and_a_flag(monkeypatch):
    with pytest.raises(TrainingError, match=r"about 16 TB of memory, and .* is free. Lower --bucket"):
        train("sample:forms", settings={"bucket": 4_000_000_000, "vector_size": 1000})
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(TrainingError, match=r"of disk in .*run, and 1.0 kB is free.*--run"):
        train("sample:topics")


@pytest.mark.parametrize("settings", [{"min_count": 40}, {"max_final_vocab": 30}, {"model": "glove", "min_count": 9}])
def test_the_estimate_has_the_models_own_vocabulary(settings):
    request = RunRequest.make(["sample:forms"], settings)
    model, corpus = empty_model(request)[0], request.read_corpus()
    needs = estimate.estimate(model, corpus)
    model.build_vocab(corpus)
    assert needs.vocabulary == len(model.wv)
    assert needs.dropped == pytest.approx(1 - model.wv.expandos["count"].sum() / corpus.words)


@pytest.fixture
def broken_disk_at_the_end(monkeypatch):
    """Train, and fail in the final save."""

    def refuse(*_):
        raise OSError(errno.EIO, "The disk is broken")

    def attempt(source, path):
        with monkeypatch.context() as patch, pytest.raises((OSError, TrainingError)):
            patch.setattr(file_sets, "flush_to_disk", refuse)
            train(source, path, {"workers": 1})
        assert "broken" in Run(path).status.error and not Path(path, "vectors.kv").exists()

    return attempt


def test_a_changed_corpus_is_refused_and_costs_nothing(broken_disk_at_the_end):
    text = SAMPLES["topics"].text()
    Path("c.txt").write_text(text)
    expected = train("c.txt", "whole", {"workers": 1})
    broken_disk_at_the_end("c.txt", "run")
    Path("c.txt").write_text(text.replace("rice", "soup", 1))
    with pytest.raises(InputError, match="changed"):
        run_request("run")
    Path("c.txt").write_text(text)
    assert run_request("run") == "finished"
    assert np.array_equal(KeyedVectors.load("run/vectors.kv").vectors, expected.vectors)


def test_standard_input_can_be_resumed_after_the_run_has_moved(monkeypatch, broken_disk_at_the_end):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAMPLES["topics"].text().encode())))
    broken_disk_at_the_end("-", "run")
    assert run_request(Path("run").rename("moved")) == "finished"
    assert len(KeyedVectors.load("moved/vectors.kv")) == 19


def test_limits_of_a_container_count(monkeypatch, tmp_path):
    (tmp_path / "job/step").mkdir(parents=True)
    for name, text in {"own": "0::/job/step", "job/cpu.max": "50 100", "job/step/cpu.max": "max 100"}.items():
        Path(name).write_text(text)
    Path("job/memory.max").write_text("1000")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "own")
    assert (machine.usable_cpus(), machine.free_memory()) == (1, 0)
    assert RunRequest.make(["c.txt"]).settings.workers == 1


@pytest.mark.parametrize(
    ("own", "group", "limit", "usage", "prefix"),
    [
        ("0::/job", "job", "memory.max", "memory.current", ""),
        ("4:memory:/job", "memory/job", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    ],
)
def test_the_whole_groups_memory_counts_but_not_its_page_cache(own, group, limit, usage, prefix, monkeypatch, tmp_path):
    Path(group).mkdir(parents=True)
    Path("own").write_text(own)
    stat = f"shmem 50\n{prefix}active_file 100\n{prefix}inactive_file 200\n"
    for name, text in {limit: "1000", usage: "900", "memory.stat": stat}.items():
        Path(group, name).write_text(text)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "own")
    assert machine.free_memory() == 400


@pytest.mark.parametrize("engine", ["numba", "gensim"])
def test_a_dry_run_times_a_small_model(engine, monkeypatch):
    monkeypatch.setattr(estimate, "_TRIAL_BYTES", 20 * 8 * 4)
    request = RunRequest.make(["sample:forms"], {"vector_size": 8, "bucket": 2_000_000}, engine=engine)
    model, corpus = empty_model(request)[0], request.read_corpus()
    assert (vocabulary := estimate.estimate(model, corpus).vocabulary) > 20
    assert estimate.timed_trial(model, corpus, vocabulary) > 0
    assert model.wv.vectors_vocab.shape == model.wv.vectors_ngrams.shape == (20, 8)


@pytest.mark.parametrize(("preset", "notice"), [("auto", "--sample 0"), ("gensim", "only 21 words")])
def test_a_tiny_corpus_is_not_subsampled_unless_asked(preset, notice):
    Path("c.txt").write_text("oak elm ash\n" * 7)
    with pytest.warns(Notice, match=notice):
        run_request(run := create_run(RunRequest.make(["c.txt"], {"vector_size": 8}, preset=preset), Path("tiny")))
    assert Run(run).start.kept == 1
    with pytest.raises(TrainingError, match="--sample 0"):
        run_request(
            create_run(RunRequest.make(["c.txt"], {"vector_size": 8, "sample": 1e-9}, preset=preset), Path("asked"))
        )
