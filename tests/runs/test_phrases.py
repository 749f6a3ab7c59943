"""Finding a corpus's collocations, and keeping them in its run."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from w2vtui import Corpus, InputError
from w2vtui.analysis.neighbours import neighbours
from w2vtui.corpus.collocations import find_collocations
from w2vtui.launch.dry_run import report
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run
from w2vtui.launch.start import check_resumable
from w2vtui.launch.trainer import run_request
from w2vtui.runs import folder
from w2vtui.runs.phrases import read_phrases
from w2vtui.runs.sources import open_source


def text(words):
    """Zipf's law, with three names, and with pairs that only grammar makes frequent."""
    shares = {f"w{n}": 0.1 / (n + 5) for n in range(2000)} | {"the": 0.05, "of": 0.02, "of the": 0.01}
    shares |= {"did": 0.002, "not": 0.008, "did not": 0.0015, "new": 0.004, "bank": 0.0003}
    shares |= {"new york": 0.0002, "bank of england": 0.0002, "caf\udce9 noir": 0.0002}
    chances = np.array(list(shares.values()))
    drawn = np.random.default_rng(0).choice(list(shares), (words // 20, 20), p=chances / chances.sum())
    return Corpus.from_sentences(" ".join(parts).split() for parts in drawn.tolist())


@pytest.mark.parametrize("words", [50_000, 400_000])
def test_names_are_joined_and_grammar_is_not(words):
    assert set(find_collocations(text(words)).phrases) == {"new_york", "bank_of_england", "caf\udce9_noir"}


def test_no_phrase_is_too_rare_for_a_vector():
    assert find_collocations(text(50_000), min_count=100).phrases == []
    assert find_collocations(Corpus.from_sentences([])).join(Corpus.from_sentences([])).words == 0


@pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")
def test_a_run_keeps_its_phrases_for_a_resume_an_update_queries_and_other_text():
    for name, words in ("all.txt", 50_000), ("few.txt", 2000):
        lines = (" ".join(line).replace("\udce9", "é") for line in text(words))
        Path(name).write_text("\n".join([*lines, "new york and bank of england"]), encoding="utf-8")
    request = RunRequest.make(["all.txt"], {"vector_size": 8, "epochs": 1}, phrases=True, validation="few.txt")
    assert next(report(request)).startswith("joined      3 phrases, such as ")
    Path("stop").touch()
    assert run_request(create_run(request, "run"), stop_file=Path("stop")) == "stopped"
    shutil.copy("all.txt", "moved.txt")
    check_resumable(Path("run"), ["moved.txt"])
    assert run_request("run") == "finished"
    embedding = open_source("run")
    assert neighbours(embedding, "bank of england") == neighbours(embedding, "bank_of_england")
    run_request(create_run(RunRequest.make(["few.txt"], {"epochs": 1}, update="run"), "next"))
    updated = open_source("next")
    assert updated.phrases == embedding.phrases
    assert updated.counts[updated.index["new_york"]] > embedding.counts[embedding.index["new_york"]]
    other = Corpus.from_sentences([["the", "bank", "of", "england", "in", "new", "york"], ["new"], ["york"]])
    assert list(embedding.phrases.join(other)) == [["the", "bank_of_england", "in", "new_york"], ["new"], ["york"]]
    Path("run", folder.PHRASES).write_text('{"phrases": [')
    with pytest.raises(InputError, match=r"phrases\.json is damaged"):
        read_phrases(Path("run"))


@pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")
def test_a_stored_run_has_none():
    shutil.copytree(Path(__file__).parent / "format1", "run")
    assert open_source("run").phrases is None
