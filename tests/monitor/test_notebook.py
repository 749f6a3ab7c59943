"""A Monitor in a notebook, and how runs, models and traces are shown there."""

import re
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbclient import NotebookClient

import w2vtui
from w2vtui import Monitor, Run
from w2vtui.errors import InputError
from w2vtui.monitor import callback
from w2vtui.notebook import card, chart
from w2vtui.runs.home import list_runs
from w2vtui.text import visible

MARKUP = '<script>"&$x$[bold]'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def lines_in(html):
    svg = ElementTree.fromstring(b64decode(re.search(r'base64,([^"]+)', html)[1]))
    return [np.array(re.split("[ ,]", line.get("points")), float).reshape(-1, 2) for line in svg.findall("{*}polyline")]


@pytest.fixture
def in_notebook(monkeypatch):
    monkeypatch.setattr(callback, "notebook_shell", object)


def test_a_real_notebook_runs_from_end_to_end():
    train = 'monitor = w2vtui.Monitor("a", validation=text[:50])\nmodel = Word2Vec(text, callbacks=[monitor], **small)'
    sources = [
        "import w2vtui\nw2vtui.patch()\nfrom gensim.models import Word2Vec\n"
        "text = [[f'w{(3 * i + j * j) % 50}' for j in range(9)] for i in range(900)]\n"
        "small = dict(vector_size=8, workers=1, sample=0)",
        train,
        train,
        "for _ in range(3):\n    model.train(text, total_examples=900, epochs=1, callbacks=[monitor])",
        "model",
        "w2vtui.Run('a')",
        "w2vtui.trace(model, 'w1', 'w2')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, kernel_name="python3").execute()
    shown = [[output.data["text/html"] for output in cell.outputs if "data" in output] for cell in notebook.cells[1:]]
    assert [len(outputs) for outputs in shown] == [1] * 6
    for (html,) in shown[:3]:
        assert "a: finished" in Page(html).text and "100%" in Page(html).text and len(lines_in(html)) == 2
    assert "moved to" in notebook.cells[2].outputs[0].text and Run("a-1").status.state == "finished"


@pytest.mark.parametrize("resume", [False, True])
def test_a_cell_that_is_run_again_takes_the_name_and_keeps_the_old_run(in_notebook, train, resume):
    monitors = [Monitor("a", quiet=True)]
    for epochs in 1, 2, 3:
        monitors.append(Monitor("a", quiet=True, resume=resume))
        train("sgns", monitors[-1], epochs=epochs)
    assert [Run(monitor.path).status.epochs for monitor in monitors[1:]] == [1, 2, 3]
    assert monitors[-1].path == Path("a").absolute() and len(list_runs()) == 4 - resume
    train("sgns", monitors[1], epochs=1)
    assert Run("a").status.epochs == 3


def test_a_run_in_use_is_not_moved(in_notebook):
    with Monitor("a", quiet=True), pytest.raises(InputError, match="already holds a run"):
        Monitor("a")


def test_outside_a_notebook_no_run_is_moved(train):
    train("sgns", Monitor("a"))
    with pytest.raises(InputError, match="already holds a run"):
        Monitor("a")


@pytest.mark.parametrize("kind", ["sgns", "cbow", "fasttext", "glove", "softmax"])
def test_models_runs_and_traces_show_words_as_text(kind, train, sentences):
    monitor = Monitor(MARKUP)
    assert MARKUP in Page(monitor._repr_html_()).text
    model = train(kind, monitor, sentences=[[MARKUP, *sentence] for sentence in sentences])
    assert "none yet" in type(model)()._repr_html_()
    for shown in model, monitor, Run(monitor.path), w2vtui.trace(model, MARKUP, "oak1"):
        page = Page(shown._repr_html_())
        assert MARKUP in page.text and "script" not in page.tags
    assert len(lines_in(model._repr_html_())[0]) == len(model.losses)


@given(st.text(min_size=1), st.lists(st.floats(width=32), max_size=6))
def test_any_text_and_any_numbers_make_a_sound_card(text, values):
    picture = chart({text: (np.arange(len(values)), np.array(values))}, text)
    page = Page(card(text, [(text, text)], picture=picture))
    assert page.text == 3 * visible(text) and page.tags <= {"div", "strong", "table", "tr", "th", "td", "img"}
    if picture:
        (line,) = lines_in(picture)
        assert np.isfinite(line).all() and len(line) == np.isfinite(values).sum()
