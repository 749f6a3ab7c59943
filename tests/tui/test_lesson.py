"""`w2vtui learn`, driven by keys."""

import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from w2vtui.cli import app
from w2vtui.tui.keys import Verb
from w2vtui.tui.lesson.app import Lesson, LessonPage
from w2vtui.tui.lesson.chapters import CHAPTERS


@pytest.fixture
def learn(drive, monkeypatch):
    """`drive`, on the lesson in place of the dashboard."""
    monkeypatch.setitem(drive.__wrapped__.__globals__, "Dashboard", lambda *_, **__: Lesson())
    return lambda size=(80, 24): drive(size=size, wait=False)


async def test_every_page_fits_and_nothing_is_written(learn, size, screenshot, tmp_path):
    pages = []
    async with learn(size) as ui:
        await ui.until("5 words, 10 pairs")
        for chapter in CHAPTERS:
            await ui.press(*"fg" if chapter.steps else "")
            assert chapter.title in ui.text and len(ui.panel("text").splitlines()) <= 4
            pages.append(ui.text)
            await ui.press("]")
        await ui.press("1", "n", "e", "ctrl+p")
        assert ui.text == pages[-1]
    assert "".join(pages) == screenshot
    assert not list(tmp_path.rglob("*"))


async def test_typed_vectors_are_followed_digit_for_digit(learn):
    async with learn() as ui:
        await ui.until("10 pairs")
        await ui.press(*"i1 0; 2 0; 0 1; -1 0", "enter", *"]]]")
        assert re.findall(r"(0\.\d{4})  [━╸]", ui.panel("numbers")) == ["0.8438", "0.1142", "0.0420"]
        await ui.press("]")
        assert "−log 0.8438 = 0.1698" in ui.text
        await ui.press("]", "g")
        assert "= [−0.3544, 0.1142]" in ui.text and "= [1.0354, −0.0114]" in ui.text
        await ui.press("+")
        promised = re.search(r"rate 0.2 .* → ([\d.]+) ▼", ui.text)[1]
        await ui.press("g")
        assert f"= {promised}" in ui.text and "after 1 step" in ui.text
        await ui.press("F", "u")
        assert f"= {promised}" in ui.text
        await ui.press("0")
        assert "= 0.1698" in ui.text


async def test_typed_scores_and_zero_vectors(learn):
    async with learn() as ui:
        await ui.until("10 pairs")
        await ui.press(*"]]]iscores 10 0 0 0 0", "enter")
        assert "22026.4658 / 22030.4658" in ui.text
        await ui.press(*"iscores -0.055, 0, -0.02, -0.03, 0.035", "enter")
        assert "/ 4.9327 = 0.1919" in ui.text
        await ui.press("]")
        assert "−log 0.1919 = 1.6509" in ui.text
        await ui.press(*"izero", "enter")
        assert "−log 0.2000 = 1.6094" in ui.text
        await ui.press(*"]]]]")
        assert "−log σ(0.00) " * 3 + "= 2.0794" in ui.text


async def test_a_typed_sentence_stays_text_and_mistakes_are_named(learn):
    async with learn((160, 48)) as ui:
        await ui.until("10 pairs")
        await ui.press("right", ">")
        assert "5 words, 18 pairs" in ui.text
        await ui.press(*"/alone", "enter")
        await ui.until("2 to 12 different")
        await ui.press(*"i[/b] [1] [2]", "enter")
        await ui.until("'/b' is not a number")
        await ui.press(*f"/[/URL] 日本語, {'x' * 90}!", "enter", "<")
        assert "3 words, 4 pairs" in ui.text and "日本語 predicts url" in ui.text
        await ui.press(*"]]]]]r1e200", "enter", *"Fg")
        assert "after 100 steps" in ui.text
        await ui.press("?")
        assert "The observed word's v is pulled" in ui.text and "Go to a screen" not in ui.text


async def test_play_trains_from_the_first_step_and_pauses(learn, monkeypatch):
    monkeypatch.setattr("w2vtui.tui.lesson.app.FRAME", 0.01)
    monkeypatch.setattr("w2vtui.tui.lesson.app.PLAYED_STEPS", 6)
    async with learn() as ui:
        await ui.until("10 pairs")
        await ui.press(*"]" * 6)
        start = ui.panel("map")
        await ui.press("p")
        await ui.until(lambda: not ui.app.page.state.playing)
        assert "after 6 steps" in ui.text and ui.panel("map") != start
        await ui.press("left")
        assert ui.app.page.current.crosshair is not None
        await ui.press("0")
        assert ui.panel("map") == start
        await ui.press(*"r1e200", "enter", "F")
        assert "overflowed" in ui.text


def test_it_binds_only_verbs():
    assert {binding.key for binding in (*Lesson.BINDINGS, *LessonPage.BINDINGS)} <= {verb.value for verb in Verb}


def test_without_a_terminal_it_says_so():
    result = CliRunner().invoke(app, ["learn"])
    assert (result.exit_code, result.stdout) == (1, "") and "The lesson needs a terminal" in result.stderr


def test_it_loads_neither_gensim_nor_numba():
    code = "import sys, w2vtui.tui.lesson.app as l; l.OneSentence(), l.TwoTopics(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"gensim", "numba"} & set(loaded)
