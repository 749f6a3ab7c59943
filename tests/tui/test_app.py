import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from gensim.models import KeyedVectors
from rich.cells import cell_len
from textual import events

from w2vtui.runs import control
from w2vtui.tui import pace
from w2vtui.tui.screens.words import WordsPage
from w2vtui.tui.widgets.panel import View

ODD_WORDS = ["oak", "[/url]", "[UNK]", ":smile:", "\x1b[2Jelm", "特許許可局", "e\u0301" * 300]
KEYS = "/ a tab enter tab z down escape m l 0 ] left v x escape enter space + y e ? escape"


def framed(ui, width):
    return all(cell_len(line) == width and line[-1] in "╮│┃╯" for line in ui.text.splitlines()[2:-1])


@pytest.mark.parametrize("screen", ["train", "words", "map", "runs"])
async def test_odd_words_stay_text_and_frames_stay_straight(drive, make_run, make_embedding, screen):
    async with drive(make_run("[b]:smile:東", embedding=make_embedding(words=ODD_WORDS)), start=screen) as ui:
        await ui.pilot.resize_terminal(160, 48)
        await ui.press("/", *"oak", "enter")
        await ui.until("[UNK]")
        for word in ("[/url]", ":smile:", r"\x1b[2Jelm", "特許許可局", "[b]:smile:東"):
            assert word in ui.text
        assert "\x1b" not in ui.text and framed(ui, 160)
        await ui.pilot.resize_terminal(80, 24)
        await ui.settle()
        assert framed(ui, 80)


async def test_a_word_with_an_escape_can_be_completed(drive, make_run, make_embedding):
    async with drive(make_run(embedding=make_embedding(words=["oak", "e\x1b[2Jlm", "tin"])), start="words") as ui:
        await ui.press("/", "e", "tab", "enter")
        assert r"neighbours  e\x1b[2Jlm" in ui.text and "oak" in ui.panel("near")


@pytest.mark.parametrize("state", ["reading", None])
async def test_keys_before_any_data(drive, make_run, state):
    async with drive(*[make_run(state=state)] if state else [], wait=False) as ui:
        for number in "1234567":
            await ui.press(number, *KEYS.split())
        await ui.press("2")
        await ui.until("Vectors will come" if state else "No run is open")


async def test_a_burst_of_typing_is_never_taken_for_commands(drive, make_run):
    path = make_run(state="training")
    async with drive(path) as ui:
        for key, letter in [("slash", "/"), *zip("princess", "princess", strict=True), ("enter", "\r"), ("3", "3")]:
            ui.app.post_message(events.Key(key, letter))
        await ui.until("◆princess")
        assert not control.receive(path)


async def test_keys_work_while_a_panel_is_slow(drive, make_run, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(WordsPage, "view_near", lambda *_: release.wait(60) and View("at last"))
    async with drive(make_run()) as ui:
        await ui.pilot.press("2")
        await ui.press("3")
        assert "◆acid" in ui.text
        release.set()
        await ui.press("2")
        assert "at last" in ui.text


def test_new_vectors_wait_until_the_output_is_paid_for(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now, process_time=lambda: 0.0)
    monkeypatch.setattr(pace, "time", clock)
    budget, written = pace.Pace(), []
    driver = budget.metered(type("Driver", (), {"write": lambda _, data: written.append(data)}))()
    driver.write("━" * pace.BYTES_A_SECOND)
    clock.now = 2.9
    assert written and not budget.ready()
    clock.now = 3.0
    assert budget.ready()


async def test_any_size_can_be_drawn(drive, make_run):
    async with drive(make_run(state="training")) as ui:
        for number in "1237":
            await ui.press(number)
            for size in [(20, 5), (3, 2), (50, 40), (130, 12), (80, 24)]:
                await ui.pilot.resize_terminal(*size)
                await ui.settle()
            assert framed(ui, 80)


async def test_no_color_leaves_only_greys_and_loses_no_text(drive, make_run, monkeypatch):
    path = make_run(state="training")
    async with drive(path) as ui:
        coloured = ui.text
    monkeypatch.setenv("NO_COLOR", "1")
    async with drive(path) as ui:
        assert ui.text == coloured
        for number in "1237":
            await ui.press(number)
            styles = {segment.style for strip in ui.strips for segment in strip}
            assert all(len(set(c.triplet)) == 1 for style in styles for c in (style.color, style.bgcolor) if c)


async def test_the_light_theme_reaches_every_cell(drive, make_run):
    async with drive(make_run()) as ui:
        for keys in ("2", "1t", "2"):
            await ui.press(*keys)
        assert min(min(segment.style.bgcolor.triplet) for strip in ui.strips for segment in strip) > 200


async def test_help_is_for_the_panel_in_hand(drive, make_run, screenshot):
    async with drive(make_run(state="training")) as ui:
        await ui.press("tab", "?")
        assert ui.text == screenshot
        await ui.press("q")
        assert "loss per pair" in ui.text and ui.app.is_running


async def test_zoom_and_copy(drive, make_run):
    async with drive(make_run()) as ui:
        before = ui.text
        await ui.press("tab", "z")
        assert "loss" not in ui.text and framed(ui, 80)
        await ui.press("y")
        assert ui.app.clipboard == ui.panel("near") and "ester" in ui.app.clipboard
        await ui.press("shift+tab", "escape")
        assert ui.text == before


async def test_the_command_palette_runs_a_screens_commands(drive, make_run):
    async with drive(make_run()) as ui:
        await ui.press("ctrl+p", *"log sc")
        await ui.until("Put the loss on a log scale")
        await ui.press("enter")
        await ui.until("0.6, log scale")


async def test_bare_vectors_say_what_needs_a_run(drive):
    Path("v.txt").write_text("oak 1 0 0\nelm 0.9 0.1 0\ntin 0 0 1\noak 1 1 1\n")
    async with drive("v.txt", start="words") as ui:
        assert "3 words, 3 dimensions" in ui.text and "elm" in ui.panel("near")
        assert "no history" in ui.panel("drift") and "oak" in ui.text.splitlines()[-1]
        await ui.press("1")
        assert "needs a run" in " ".join(ui.panel("loss").split())


async def test_export_asks_before_it_replaces(drive, make_run, make_embedding):
    Path("news.txt").write_text("my corpus")
    async with drive(make_run()) as ui:
        await ui.press("e", *"word2vec-t", "tab", "enter", "enter")
        assert "Already there: news.txt" in ui.text
        await ui.press("n", "e", "tab", "enter", "enter")
        await ui.until("Wrote news.kv")
    assert Path("news.txt").read_text() == "my corpus"
    assert (KeyedVectors.load("news.kv").vectors == make_embedding().vectors).all()
