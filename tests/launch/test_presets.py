"""Which settings a run takes from its corpus, and that it keeps them."""

import json
from pathlib import Path

import numpy as np
import pytest

import w2vtui
from w2vtui.corpus.samples import find
from w2vtui.errors import Notice, TrainingError
from w2vtui.launch import estimate
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run, read_request
from w2vtui.launch.seeds import second_seed
from w2vtui.launch.trainer import run_request
from w2vtui.runs.folder import REQUEST
from w2vtui.runs.reader import Run
from w2vtui.specs.rules import CHOSEN

pytestmark = pytest.mark.filterwarnings("ignore::w2vtui.Notice")

SMALL = {"vector_size": 8, "workers": 1}
GENSIMS = {"alpha": 0.025, "epochs": 5, "sample": 0.001, "window": 5}


@pytest.fixture(autouse=True)
def corpus():
    Path("c.txt").write_text(find("topics").text())


def make(path="run", source="c.txt", settings=None, **options):
    return create_run(RunRequest.make([source], SMALL | (settings or {}), **options), path)


def trained_with(run):
    assert run_request(run) == "finished"
    return {name: getattr(Run(run).status.settings, name) for name in CHOSEN}


def suggested(**settings):
    arguments = w2vtui.suggest("c.txt", **settings)
    return {name: arguments[name] for name in CHOSEN}


@pytest.mark.parametrize("engine", ["numba", "gensim"])
def test_a_run_says_and_stores_what_it_chose_and_a_flag_overrides_it(engine):
    with pytest.warns(Notice, match=r"Chosen for \d+ words: --alpha \S+ --epochs \d+ --sample \S+$"):
        used = trained_with(run := make(settings={"window": 2}, engine=engine))
    assert used == suggested(window=2) == read_request(run).chosen | {"window": 2}
    assert used["epochs"] > GENSIMS["epochs"]


def test_python_gets_the_vectors_of_the_command():
    run_request(run := make())
    corpus = w2vtui.read_corpus("c.txt", tokens="words")
    expected = w2vtui.Word2Vec(corpus, **w2vtui.suggest(corpus, **SMALL)).wv.vectors
    np.testing.assert_array_equal(w2vtui.load_vectors(run).vectors, expected)


def test_the_preset_and_a_start_from_other_vectors_keep_gensims_defaults():
    assert trained_with(make("first", preset="gensim")) == GENSIMS
    assert trained_with(make("second", init="first")) == GENSIMS
    assert trained_with(make("third", init="first", preset="auto")) == suggested()


def test_a_sample_keeps_its_own_settings():
    assert trained_with(make(source="sample:baskets")) == {"alpha": 0.025, "epochs": 20, "sample": 0, "window": 12}


def test_a_stored_request_that_names_no_preset_keeps_gensims_defaults():
    stored = json.loads((path := make() / REQUEST).read_text())
    path.write_text(json.dumps({name: value for name, value in stored.items() if name not in ("preset", "chosen")}))
    assert trained_with(path.parent) == GENSIMS


def test_a_resumed_run_keeps_its_choice_when_the_rule_has_changed(monkeypatch):
    first, run = suggested(), make()
    with monkeypatch.context() as patch, pytest.raises(TrainingError, match="memory"):
        patch.setattr(estimate, "free_memory", lambda: 0)
        run_request(run)
    monkeypatch.setattr("w2vtui.models.suggestion.choose", lambda *_: {"epochs": 1})
    assert trained_with(run) == first


def test_a_twin_has_the_same_settings_however_it_came_by_them():
    runs = make("a"), make("b", settings={"seed": 2}, preset="gensim"), make("c", settings={"seed": 3} | suggested())
    for run in runs:
        run_request(run)
    assert second_seed(runs[0]) == runs[2].resolve()


def test_text_that_is_mostly_one_word_does_not_make_gensims_cbow_diverge():
    Path("c.txt").write_text("a a a a a b " * 5000)
    assert trained_with(make(settings={"model": "cbow", "vector_size": 100}, engine="gensim"))["alpha"] <= 0.025
