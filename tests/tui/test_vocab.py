from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.cells import cell_len
from textual import events

from w2vtui.analysis.clusters import clusters
from w2vtui.runs.events import Point
from w2vtui.runs.snapshots import SnapshotWriter


def picks(ui, id="list"):
    return list(ui.app.page.query_one(f"#{id}").view.picks)


async def test_the_vocab_screen(drive, make_run, size, screenshot):
    async with drive(make_run(), size=size, start="vocab") as ui:
        assert ui.text == screenshot


async def test_orders_patterns_and_opening_a_word(drive, make_run, make_embedding):
    now, then = make_embedding(), make_embedding(blur=0.15 / 0.45)
    lengths = np.linalg.norm(now.vectors, axis=1)
    cosines = (now.vectors * then.vectors).sum(axis=1) / lengths / np.linalg.norm(then.vectors, axis=1)
    async with drive(make_run(), start="vocab") as ui:
        await ui.press("o")
        assert picks(ui)[0] == now.words[lengths.argmax()]
        await ui.press("O")
        assert picks(ui)[0] == now.words[lengths.argmin()]
        await ui.press("o")
        assert picks(ui)[0] == now.words[cosines.argmin()] and "moved since 45%" in ui.text
        assert f"{np.degrees(np.arccos(cosines.min())):.0f}°" in ui.panel("list").splitlines()[1]
        await ui.press("[")
        assert "moved since 25%" in ui.text
        await ui.press("o", "/", *"PR* duke", "enter")
        assert picks(ui) == ["prince", "princess", "duke"]
        await ui.press("down", "a", "enter")
        await ui.until("neighbours  princess")
        assert ui.app.scene.pinned()[0] == "princess"


async def test_a_long_list_holds_only_the_rows_on_show(drive, make_run, make_embedding, monkeypatch):
    monkeypatch.setattr("w2vtui.runs.snapshots.FRAME_NUMBERS", 16 * 100)
    monkeypatch.setattr("w2vtui.tui.views.browsing.FREQUENT", 200)
    embedding = make_embedding(words=[f"w{number}" for number in range(1, 5001)])
    path = make_run(embedding=embedding)
    SnapshotWriter(path).add_frame(embedding.vectors, Point(0.5, words=1))
    async with drive(path, start="vocab") as ui:
        panel = ui.app.page.words
        for keys, word in (["end"], "w5000"), (["up"] * 20, "w4980"), (["/", *"#1234", "enter", "pagedown"], "w1244"):
            await ui.press(*keys)
            assert panel.picked == word and len(picks(ui)) == 18
        ui.app.post_message(events.MouseScrollDown(None, 5, 5, 0, 0, 0, False, False, False, 5, 5))
        await ui.until(lambda: panel.picked == "w1245")
        await ui.pilot.click(offset=(8, 4))
        await ui.press("up")
        assert panel.picked == "w1233"
        await ui.press("o", "o")
        assert "top 100 words only" in ui.text


async def test_a_cluster_is_listed_and_placed_on_an_axis(drive, make_run, make_embedding):
    embedding = make_embedding()
    async with drive(make_run(), start="vocab") as ui:
        await ui.press(*"-----")
        await ui.press("down", "enter")
        assert len(picks(ui, "clusters")) == 4
        assert picks(ui) == [embedding.words[row] for row in sorted(clusters(embedding, 4)[1].rows)][:18]
        await ui.press("b", "v", *"moon king", "enter")
        placed = picks(ui, "axis")
        assert len(placed) == 40 and placed[0] == "moon" and placed.index("king") > 36
        await ui.press("v", *"moon", "enter")
        assert "needs two words" in ui.text


async def test_odd_words_stay_text(drive, make_run, make_embedding):
    embedding = make_embedding(words=["[/url]", "[UNK]", "\x1b[2Jelm", "特許許可局", "e\u0301" * 300, "oak"])
    async with drive(make_run(embedding=replace(embedding, counts=None)), size=(160, 48), start="vocab") as ui:
        await ui.press("v", *"[/url] oak", "enter")
        for id in "list", "axis":
            assert all(word in ui.panel(id) for word in ("[/url]", r"\x1b[2Jelm", "特許許可局"))
        assert "\x1b" not in ui.text and {cell_len(line) for line in ui.text.splitlines()[2:-1]} == {160}


async def test_bare_vectors_with_no_direction(drive):
    Path("v.txt").write_text("oak 0 0\nelm nan 1\n")
    async with drive("v.txt", size=(160, 48), start="vocab") as ui:
        await ui.press(*"ooo]")
        assert (
            picks(ui) == ["oak", "elm"] and "nothing to cluster" in ui.text and "zero or not finite" in ui.panel("axis")
        )
        await ui.press("/", *"*z", "enter")
        assert "No word matches" in ui.panel("list")
