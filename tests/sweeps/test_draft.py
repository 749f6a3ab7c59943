import os
import shlex
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.main import get_command

from w2vtui.cli import app
from w2vtui.errors import InputError
from w2vtui.launch.flags import OPTIONS
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run
from w2vtui.runs import events, folder
from w2vtui.runs.home import home
from w2vtui.specs.doc2vec import Doc2VecSettings
from w2vtui.specs.setting import Setting
from w2vtui.specs.settings import SPECS
from w2vtui.specs.window import SkipGramSettings
from w2vtui.sweeps import preview as previews
from w2vtui.sweeps.draft import Draft
from w2vtui.sweeps.preview import preview, start

COMMAND = get_command(app)
TEXT = "".join(f"w{n % 7} w{n % 11} w{n % 13} w{n % 5}\n" for n in range(300))
TYPED = {
    "model": st.sampled_from(list(SPECS)),
    "epochs": st.integers(1, 50).map(str),
    "alpha": st.sampled_from([".5", "1e-3", "2"]),
    "ns_exponent": st.just("-0.5"),
    "shrink_windows": st.sampled_from(["yes", "no"]),
    "memory": st.just("1.5 GB"),
    "weighting": st.just("flat"),
    "preset": st.sampled_from(["auto", "gensim"]),
    "tokens": st.sampled_from(["words", "whitespace"]),
    "field": st.text("a -'\"$;\\東", max_size=5),
    "phrases": st.sampled_from(["yes", "no"]),
    "evaluate": st.sampled_from(["yes", "no"]),
    "validation": st.just("~/held out.txt"),
    "checkpoint_every": st.just("7"),
    "corpus 2": st.just("more.txt"),
}


@pytest.fixture
def from_shell(monkeypatch):
    """The request or plan that a command makes, with its folder."""
    made = []
    monkeypatch.setattr("w2vtui.launch.run_files.create_run", lambda *given: made.append(given))
    monkeypatch.setattr("w2vtui.cli.train.start_and_follow", lambda *_, **__: None)
    monkeypatch.setattr("w2vtui.cli.sweep._carry_out", lambda *given, **_: made.append(given))

    def run(command):
        COMMAND.main(shlex.split(command)[1:], standalone_mode=False)
        return made.pop()

    return run


@settings(max_examples=30)
@given(st.sampled_from(["sample:forms", "-my 'own' $text.txt", "~/a b"]), st.fixed_dictionaries({}, optional=TYPED))
def test_the_command_gives_the_same_request_and_so_does_its_clone(from_shell, corpus, typed):
    draft = Draft(typed={"corpus": corpus} | typed)
    request = draft.flags.request()
    assert not draft.faults and from_shell(draft.command) == (request, None)
    clone = Draft.from_request(request, "run")
    assert clone.flags.request() == request == from_shell(clone.command)[0]
    assert not any(map(clone.changed, clone.fields))


@pytest.mark.parametrize(
    "typed",
    [
        {"model": "sgns glove", "window": "2, 5,2", "negative": "3", "shrink_windows": "yes,no", "seeds": "2"},
        {"budget": "1h 30m", "epochs": "3", "score": "thesaurus", "trace": "a -b", "run": "my sweep"},
    ],
)
def test_a_sweeps_command_gives_the_same_plan(from_shell, typed):
    draft = Draft(True, {"corpus": "a b.txt"} | typed)
    plan = draft.sweep_flags.plan()
    assert from_shell(draft.command) == (plan, draft.folder)
    assert (len(plan.trials), plan.budget) in [(12, None), (1, 5400)]


def test_a_clone_differs_only_in_the_changed_setting():
    options = {"field": " item", "group_by": "user", "order_by": "at", "encoding": "cp1252", "trace": ["new york"]}
    request = RunRequest.make(["a .csv ", "b.csv"], {"seed": 4}, evaluate=True, checkpoint_every=9.0, **options)
    chosen = {"alpha": 0.05, "negative": 60}
    request = msgspec.structs.replace(request, settings=request.settings.replace(**chosen), chosen=chosen)
    clone = Draft.from_request(request, "run").edited("window", "3").edited("min_count", "5").edited("phrases", "no")
    assert [name for name in clone.fields if clone.changed(name)] == ["window"] and clone.was("window") == 5
    settings = request.settings.replace(window=3, min_count=5)
    assert clone.flags.request() == msgspec.structs.replace(request, settings=settings, chosen=None)
    assert Draft.from_request(request, "run", sweep=True).flags.settings == {"model": "sgns", "seed": 4}


def test_every_field_of_a_request_can_be_given():
    assert set(RunRequest.__struct_fields__) - set(OPTIONS) == {"sources", "settings", "chosen", "saved_corpus"}


def test_a_search_from_a_samples_run_is_free_to_vary_the_samples_settings():
    draft = Draft.from_request(RunRequest.make(["sample:demo"], {"window": 3}), "run", sweep=True)
    assert set(draft.edited("budget", "1m").sweep_flags.plan().searched) == {"epochs", "alpha", "sample", "negative"}


def test_a_scripts_run_gives_its_settings_or_a_reason():
    draft = Draft.from_script(SkipGramSettings(window=5, epochs=3, sg=1), "mine")
    assert draft.edited("corpus", "c.txt").command == "w2vtui train c.txt --model sgns --epochs 3 --preset gensim"
    with pytest.raises(InputError, match="only Python trains doc2vec"):
        Draft.from_script(Doc2VecSettings(), "mine")


def test_fields_follow_the_spec_of_the_model(monkeypatch):
    class Deeper(SkipGramSettings):
        depth = Setting[int](int, 2, "Layers.", 1, 9)

    monkeypatch.setitem(SPECS, "sgns", Deeper)
    draft = Draft(typed={"corpus": "c.txt", "depth": "10", "x_max": "5"})
    assert draft.faults == {"depth": "depth must be a number from 1 to 9, not 10."}
    assert draft.edited("depth", "4").flags.settings == {"model": "sgns", "depth": 4}
    assert draft.edited("model", "glove").flags.settings == {"model": "glove", "x_max": 5}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("epochs", "2.5", "whole number"),
        ("epochs", "9" * 900, "from 1 to"),
        ("alpha", "nan", "from 0 to"),
        ("max_final_vocab", "50,000", "no comma"),
        ("tokens", "w", "words or whitespace"),
        ("corpus", "-", "standard input"),
    ],
)
def test_a_fault_is_found_in_its_field(name, text, message):
    name_found, found = Draft(typed={"corpus": "c.txt", name: text}).unfinished
    assert name_found == name and message in found


@pytest.fixture
def corpus(monkeypatch):
    monkeypatch.setattr("w2vtui.launch.dry_run.timed_trial", lambda *_: 75)
    previews._read.cache_clear()
    Path("c.txt").write_text(TEXT)
    return {"corpus": "c.txt"}


def test_the_preview_suggests_what_the_run_would_choose_and_reads_once(corpus):
    draft = Draft(typed=corpus)
    request = draft.flags.request()
    shown, chosen = list(preview(draft))[-1], request.fitted_to(request.read_corpus()).chosen
    assert shown.suggested == chosen and not shown.doing
    assert shown.findings["words"] == "1,200 in 300 sentences" and "1:15" in shown.findings["time"]
    Path("c.txt").write_text("another text\n")
    shown = list(preview(draft.edited("window", "2")))[-1]
    assert (shown.suggested, shown.values["window"]) == (chosen, 2) and not home().exists()


def test_a_clone_is_told_that_its_corpus_has_changed(corpus):
    run = create_run(request := Draft(typed=corpus).flags.request())
    writer = events.EventWriter(run / folder.EVENTS)
    writer.write(events.Source("c.txt", "words", request.read_corpus().fingerprint))
    writer.close()
    clone = Draft.from_request(request, str(run))
    assert not list(preview(clone))[-1].notes
    previews._read.cache_clear()
    Path("c.txt").write_text(TEXT + "more words\n")
    assert "c.txt has changed since" in list(preview(clone))[-1].notes[0]


def test_a_preview_neither_downloads_nor_drains_a_pipe(monkeypatch):
    monkeypatch.setattr("w2vtui.files.downloads.gensim_file", pytest.fail)
    assert "no estimate" in next(preview(Draft(typed={"corpus": "gensim:text8"}))).notes[0]
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="pipe"):
        next(preview(Draft(typed={"corpus": "pipe"})))


@pytest.mark.parametrize(("typed", "message"), [({}, "list of values"), ({"min_count": "900,901"}, "frequent enough")])
def test_a_refused_sweep_leaves_nothing_behind(corpus, typed, message):
    with pytest.raises(InputError, match=message):
        next(start(Draft(True, corpus | typed)))
    assert not home().exists()
