"""The Sampling and Counts screens, and what they share with Trace: odd words, odd terminals and missing data."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import settings_for

GLOVE = settings_for(
    model="glove", vector_size=8, window=3, epochs=5, weighting="harmonic", x_max=10, power=0.75, alpha=0.05
)
ODD = ["[/url]", "[UNK]", ":smile:", "\x1b[2Jelm", "日本語", "東京", "oak", "[bold]"]
KEYS = {
    "trace": ["g", "g", "]", "[", "f", "u", "+", "-", "b", "0", "m", "down", "o", "m", "tab", "z", "z"],
    "sampling": ["[", "]", "+", "-", "0", "tab", "down", "z", "z"],
    "counts": ["tab", "down", "z", "z"],
}


@pytest.fixture(params=KEYS)
def page(request):
    return request.param


@pytest.mark.parametrize("model", ["sgns", "glove"])
@pytest.mark.parametrize("start", ["sampling", "counts"])
async def test_on_screen(drive, make_run, make_embedding, start, model, size, screenshot):
    biases = {"centre_bias": np.linspace(3, 0, 40), "context_bias": np.linspace(2, 0, 40)}
    embedding = make_embedding(GLOVE, tables=biases) if model == "glove" else make_embedding()
    async with drive(make_run(embedding=embedding), size=size, start=start) as ui:
        assert ui.text == screenshot


async def test_keys_preview_the_exponent_and_sample(drive, make_run):
    def top_row():
        return re.findall(r"[\d.]+%", ui.panel("shares").splitlines()[1])

    async with drive(make_run(), start="sampling") as ui:
        before = corpus, noise, _, keep, _ = top_row()
        assert corpus != noise and keep != "100%" and "preview" not in ui.text
        await ui.press("]")
        assert "preview: exponent 1," in ui.text and top_row()[1] == corpus
        await ui.press(*"++++++")
        assert "sample off, 100% of the corpus" in ui.text and top_row()[3:] == ["100%", "100%"]
        await ui.press("0")
        assert top_row() == before
        await ui.press("/", *"Stoic", "enter")
        await ui.until(lambda: ui.panel("shares").splitlines()[1].startswith("stoic"))


async def test_two_words_and_a_probe_are_compared(drive, make_run):
    async with drive(make_run(), start="counts") as ui:
        await ui.press("/", *"king acetic moon", "enter")
        await ui.until("a king   b acetic")
        rows = [line.split() for line in ui.panel("ratios").splitlines()[3:]]
        assert rows[0][:4] == ["moon", "·", "·", "–"]
        assert (rows[1][0], rows[1][3], rows[-1][0], rows[-1][3]) == ("duke", "≈9.6", "acid", "≈0.063")
        await ui.press("/", *"king acetik", "enter")
        await ui.until("Near spellings: acetic")
        assert "a king   b acetic" in ui.text


async def test_odd_words_stay_text_at_any_size_without_colour(drive, make_run, make_embedding, page, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with drive(make_run(embedding=make_embedding(words=ODD)), size=(160, 48), start=page) as ui:
        await ui.press("/", *r"[/url] [UNK] :smile: \x1b[2Jelm 日本語", "enter", "g")
        await ui.until(lambda: all(word in ui.text for word in ["[/url]", "[UNK]", ":smile:", r"\x1b[2Jelm", "日本語"]))
        for width, height in [(80, 24), (40, 12), (200, 60)]:
            await ui.pilot.resize_terminal(width, height)
            await ui.settle()
            assert "\x1b" not in ui.text
            assert {strip.cell_length for strip in ui.strips} == {width}


async def test_keys_before_any_data(drive, make_run, page):
    async with drive(make_run(state="reading"), start=page) as ui:
        await ui.press(*KEYS[page], "/", *"acid moon", "enter")
        assert "Vectors will come when training begins." in ui.text


async def test_bare_vectors_say_what_is_needed(drive, page):
    Path("bare.txt").write_text("oak 1 0 0\nelm 0.9 0.1 0\ntin 0 0 1\n")
    async with drive("bare.txt", start=page) as ui:
        await ui.press(*KEYS[page])
        assert {"trace": "context vectors", "sampling": "word's count", "counts": "needs the corpus"}[page] in ui.text


async def test_a_model_without_text_shows_what_it_can(drive, make_run, make_embedding, page):
    async with drive(make_run(embedding=replace(make_embedding(), text=None)), start=page) as ui:
        await ui.press(*KEYS[page])
        assert {"trace": "predicts", "sampling": "χ² p", "counts": "needs the corpus"}[page] in ui.text


async def test_a_run_whose_text_has_not_come_yet(drive, make_run, make_embedding, page):
    async with drive(make_run(embedding=replace(make_embedding(), text=np.empty(0, np.int32))), start=page) as ui:
        await ui.press(*KEYS[page])
        assert {"trace": "predicts", "sampling": "χ² p", "counts": "no pairs"}[page] in ui.text


@pytest.mark.filterwarnings("error::RuntimeWarning")
async def test_a_diverged_run(drive, make_run, make_embedding, page):
    embedding = make_embedding()
    embedding.vectors[::2], embedding.vectors[1::4] = np.nan, np.inf
    async with drive(make_run(state="failed", embedding=embedding), size=(160, 48), start=page) as ui:
        await ui.press(*KEYS[page], "g")
        assert {"trace": "nan", "sampling": "χ² p", "counts": "P(x|a)"}[page] in ui.text


async def test_a_vocabulary_of_one_word(drive, make_run, make_embedding, page):
    async with drive(make_run(embedding=make_embedding(words=["om"])), size=(160, 48), start=page) as ui:
        await ui.press(*KEYS[page])
        assert "om" in ui.text


async def test_the_correlation_is_the_same_at_any_size(drive, make_run):
    path, shown = make_run(), set()
    for size in (80, 24), (200, 60):
        async with drive(path, size=size, start="counts") as ui:
            shown.add(re.search(r"r = \S+", ui.text)[0])
    assert len(shown) == 1


async def test_words_that_never_meet_get_an_estimate(drive, make_run):
    async with drive(make_run(), start="counts") as ui:
        assert "≈" in ui.panel("ratios") and not re.search(r"∞| 0%| 0 ", ui.panel("ratios"))
