import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.corpus.paragraphs import join_lines
from w2vtui.corpus.reading import read_corpus
from w2vtui.errors import InputError, Notice
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run, read_request
from w2vtui.runs.folder import REQUEST

pytestmark = pytest.mark.filterwarnings("error::w2vtui.errors.Notice")

random = np.random.default_rng(0)
PARAGRAPHS = [" ".join(random.choice(["the", "river", "ran", "quietly,", "under"], 90)) + "." for _ in range(12)]
BOOK = "\n\n".join(textwrap.fill(paragraph, 70) for paragraph in PARAGRAPHS)
SENTENCES = [paragraph.split() for paragraph in PARAGRAPHS]


def write(text):
    Path("book.txt").write_bytes(text.encode())
    return "book.txt"


@pytest.mark.parametrize("careful", [False, True])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \t\n"])
def test_a_paragraph_is_a_sentence(ending, careful):
    name = write(BOOK.replace("\n", ending))
    assert list(read_corpus([name, name], paragraphs=True, careful=careful)) == SENTENCES * 2


@given(st.lists(st.text("ab \r\n\n", max_size=5), max_size=12))
def test_blocks_may_end_anywhere(blocks):
    expected = re.split(r"\n *\n", re.sub(r"\r\n?", "\n", "".join(blocks)))
    found = "".join(join_lines(blocks)).split("\n")
    assert [text.split() for text in found if text.strip()] == [text.split() for text in expected if text.strip()]


def test_wrapped_text_gets_one_note():
    with pytest.warns(Notice, match=r"book\.txt looks wrapped.*--paragraphs") as notes:
        read_corpus([write(BOOK)] * 2, careful=True)
    assert len(notes) == 1
    assert read_corpus("book.txt").sentences > len(PARAGRAPHS)


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(PARAGRAPHS * 3),
        "n01 n02 n03 n04 n05 n06 n07 n08 n09 n10 n11 n12 n13 n14\n" * 99,
        BOOK.replace("\n", ".\n"),
    ],
    ids=["long lines", "walks", "sentences"],
)
def test_other_text_gets_none(text):
    assert read_corpus(write(text), careful=True).words == len(text.split())


def test_a_run_remembers_the_option_and_a_job_without_it_still_opens():
    run = create_run(RunRequest.make([write(BOOK)], paragraphs=True, tokens="whitespace"), "run")
    assert list(read_request(run).read_corpus()) == SENTENCES
    stored = json.loads((run / REQUEST).read_text())
    del stored["paragraphs"]
    (run / REQUEST).write_text(json.dumps(stored))
    assert read_request(run).paragraphs is False


def test_a_table_has_no_paragraphs():
    with pytest.raises(InputError, match=r"--paragraphs.*--field"):
        RunRequest.make([write(BOOK)], paragraphs=True, field="text")
