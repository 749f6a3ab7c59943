import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from support import settings_for

from w2vtui.analysis.neighbours import neighbours
from w2vtui.runs.events import Point
from w2vtui.runs.snapshots import SnapshotWriter
from w2vtui.tui.scene import cosine
from w2vtui.tui.screens import map as map_screen
from w2vtui.tui.views.map_drawing import SHAPES
from w2vtui.tui.widgets.plot import Label
from w2vtui.tui.widgets.word_field import GAP, next_word, place

MANY = [f"word{number}z" for number in range(400)]
FLAT = settings_for(model="softmax", vector_size=2, epochs=5)


def picture(ui):
    return "\n".join(ui.panel("map").splitlines()[:-1])


def cursor(ui):
    return ui.panel("map").splitlines()[-1].split()[0]


def title(ui):
    return ui.text.splitlines()[2]


async def test_the_map_screen(drive, make_run, size, screenshot):
    async with drive(make_run(), size=size, start="map") as ui:
        assert ui.text == screenshot


@pytest.mark.parametrize("changes", [{}, {"settings": FLAT}], ids=["t-SNE", "flat"])
async def test_the_title_counts_the_words_that_are_written(drive, make_run, make_embedding, changes):
    async with drive(make_run(embedding=make_embedding(words=MANY, **changes)), start="map") as ui:
        for keys in ([], ["m"], ["+", "+"], ["b", ">"]):
            await ui.press(*keys)
            assert f"  {len(re.findall('word[0-9]+z', picture(ui)))} words" in title(ui)
        assert " more " in title(ui)


async def test_the_cursor_marks_true_neighbours_follows_and_comes_back(drive, make_run, make_embedding):
    async with drive(make_run(), size=(160, 48), start="map") as ui:
        await ui.press("right", "down", "left")
        word, before = cursor(ui), ui.text
        near = [one.word for one in neighbours(make_embedding(), word, 6)]
        assert word != "acid" and f"{word}‹" in picture(ui)
        assert set(re.findall(r"●(\w+)", picture(ui))) == set(near) - set(ui.app.scene.pinned())
        assert [line.split()[0] for line in ui.panel("near").splitlines()[:6]] == near
        await ui.press("enter")
        assert f"around {word}" in title(ui)
        await ui.press("tab", "down", "enter")
        assert f"around {near[1]}" in title(ui)
        await ui.press("b", "b")
        assert ui.text == before


async def test_the_zoomed_view_follows_the_cursor(drive, make_run):
    async with drive(make_run(), start="map") as ui:
        await ui.press("+", "+", "+")
        seen = set()
        for direction in ("left", "up", "right", "down"):
            await ui.press(*[direction] * 4)
            assert f"{cursor(ui)}‹" in picture(ui) or f"{cursor(ui)}\n" in picture(ui)
            seen.add(frozenset(re.findall("[a-z]+", picture(ui))))
        assert len(seen) == 4 and max(map(len, seen)) < 20
        await ui.press("-", "-", "-")
        assert "40 words" in title(ui) and "zoom" not in title(ui)


async def test_pinning_and_removing(drive, make_run):
    async with drive(make_run(), start="map") as ui:
        await ui.press("/", *"comet", "enter", "a")
        assert "◆comet" in ui.text and "comet" in ui.app.scene.pinned()
        await ui.press("x")
        assert "comet" not in ui.app.scene.pinned()
        await ui.press("x", *"acid", "enter", "/", *"moom", "enter")
        assert "acid" not in ui.app.scene.pinned() and "Near spellings: moon" in ui.text


async def test_clusters_have_labels_and_differ_without_colour(drive, make_run, make_embedding):
    async with drive(make_run(embedding=make_embedding(words=MANY)), size=(160, 48), start="map") as ui:
        await ui.press("m")
        legend = [line.split()[:2] for line in ui.panel("groups").splitlines()]
        assert [shape for shape, _ in legend] == list(SHAPES)
        assert all(re.search(f"[◆{shape}]{head}", picture(ui)) for shape, head in legend)
        await ui.press("m")
        assert "pinned words" in title(ui)


async def test_a_sum_has_arrows_and_its_true_answer(drive, make_run, make_embedding):
    word, near, _ = neighbours(make_embedding(), "king - acid + moon")[0]
    async with drive(make_run(), start="map") as ui:
        await ui.press("/", *"king - acid + moon", "enter")
        assert f"★{word} {cosine(near)}" in ui.panel("map").splitlines()[-1]
        assert len(re.findall("[\u2801-\u28ff]{20,}", picture(ui))) >= 2 and "the sum" in picture(ui)
        await ui.press("[")
        assert "‖" in ui.text and "the sum" in picture(ui)
        await ui.press("]", "enter")
        assert f"around {word}" in title(ui)


async def test_stepping_shows_each_moments_own_words_and_neighbours(drive, make_run, make_embedding):
    path, early = make_run(embedding=make_embedding()), make_embedding(seed=1)
    SnapshotWriter(path).add_frame(early.vectors[:30], Point(0.25, words=1))
    near = neighbours(replace(early, words=early.words[:30], vectors=early.vectors[:30]), "acid")
    async with drive(path, start="map") as ui:
        present = ui.text
        await ui.press("[")
        assert "30 words, 10 not kept then" in title(ui) and "t-SNE at 25% of training" in ui.text
        assert re.search("‖  25% ─+ 100%", ui.text) and f"acid is near  {near[0].word} " in ui.text
        await ui.press("]", "]")
        assert ui.text == present


async def test_a_replay_owns_up_to_its_movement_and_stops_off_screen(drive, make_run, monkeypatch):
    monkeypatch.setattr(map_screen, "TICK", 1000)
    monkeypatch.setattr(map_screen, "RESTS", 0)
    async with drive(make_run(), start="map") as ui:
        page, present = ui.app.page, ui.text
        await ui.press("p")
        first = picture(ui)
        page._advance()
        await ui.until("moving from 5% to 25%: these places are not measured")
        await ui.press("2")
        assert page._replay is None
        await ui.press("3")
        assert picture(ui) == first.replace("▶", "‖")
        monkeypatch.setattr(map_screen, "TICK", 0.01)
        await ui.press("]", "]", "]", "]", "p")
        await ui.until(lambda: ui.text == present)
        assert page._replay is None


async def test_a_live_map_stands_still_until_the_words_have_really_changed(drive, make_run, make_embedding):
    path = make_run(state="training")
    async with drive(path, start="map") as ui:
        places = ui.app.page.drawn.places
        SnapshotWriter(path).publish(make_embedding(blur=0.05), Point(0.6))
        await ui.until(lambda: ui.app.scene.snapshot.progress == 0.6)
        assert ui.app.page.drawn.places == places and "t-SNE at 54%" in ui.text
        await ui.press("0")
        assert "t-SNE at 60%" in ui.text
        SnapshotWriter(path).publish(make_embedding(blur=2), Point(0.7))
        await ui.until("t-SNE at 70%")


async def test_two_dimensions_get_real_axes(drive, make_run, make_embedding):
    async with drive(make_run(embedding=make_embedding(FLAT)), start="map") as ui:
        assert "the vectors as they are" in ui.text and "0 ┤" in ui.text


@pytest.mark.parametrize(
    ("rows", "expected"),
    [(["oak 1 0 0"], "oak"), (["oak 0 0 0", "elm 0 0 0"], "no direction"), (["oak 1", "elm 2", "[/b] -1"], "[/b]")],
)
async def test_tiny_bare_vectors(drive, rows, expected):
    Path("v.txt").write_text("\n".join([f"{len(rows)} {len(rows[0].split()) - 1}", *rows, ""]))
    async with drive("v.txt", size=(160, 48), start="map") as ui:
        assert expected in ui.text
        for keys in (["right", "enter"], ["m", "+"], ["/", *"oak + oak", "enter"], ["p"]):
            await ui.press(*keys)
        assert "Only a run has a history" in ui.text


async def test_odd_words_stay_text_in_every_view(drive, make_run, make_embedding):
    words = ["oak", "elm", "[/url]", "\x1b[2J", "特許許可局", "e" * 300]
    async with drive(make_run(embedding=make_embedding(words=words)), size=(160, 48), start="map") as ui:
        for keys in (["m"], ["/", *"oak - elm", "enter"], ["/", *"[/url]", "enter"]):
            await ui.press(*keys)
            assert all(word in picture(ui) for word in ("[/url]", r"\x1b[2J", "特許許可局", "eee…"))
            assert "\x1b" not in ui.text and {cell_len(line) for line in ui.text.splitlines()[2:-1]} == {160}


async def test_vectors_that_are_not_finite_get_a_message(drive, make_run, make_embedding):
    broken = replace(make_embedding(), vectors=np.full((40, 16), np.nan, np.float32))
    async with drive(make_run(embedding=broken), start="map") as ui:
        assert "not finite" in ui.text
        await ui.press("m")
        assert "No vector has a direction" in ui.text


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=60), st.integers(12, 80))
def test_placed_words_stay_inside_and_apart(points, columns):
    spots = place([Label(x, y, f"漢{number}") for number, (x, y) in enumerate(points)], columns, 9)
    assert "漢0" in spots and all(0 <= row < 9 and 0 <= at <= columns - width for row, at, width in spots.values())
    cells = [(row, at + step) for row, at, width in spots.values() for step in range(width + GAP)]
    assert len(cells) == len(set(cells))


def test_an_arrow_key_prefers_the_word_straight_ahead():
    places = {"here": (0, 0), "aside": (4, 8), "ahead": (12, 0)}
    assert [next_word(places, "here", *way) for way in [(1, 0), (0, 1), (-1, 0)]] == ["ahead", "aside", "here"]
