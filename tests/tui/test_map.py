from support import settings_for

from w2vtui.runs.events import Point
from w2vtui.runs.snapshots import SnapshotWriter


def place(ui, text):
    return next((y, line.index(text)) for y, line in enumerate(ui.panel("map").splitlines()) if text in line)


async def test_the_map_screen(drive, make_run, size, screenshot):
    async with drive(make_run(), size=size, start="map") as ui:
        assert ui.text == screenshot


async def test_the_axes_stay_until_they_are_refitted(drive, make_run, make_embedding):
    path, later = make_run(state="training"), make_embedding()
    later.vectors[later.index["lunar"]] = later.vectors[later.index["logic"]] + later.vectors[later.index["queen"]]
    async with drive(path, size=(160, 48), start="map") as ui:
        pinned, moving = [place(ui, word) for word in ("◆acid", "◆king")], place(ui, "lunar")
        SnapshotWriter(path).publish(later, Point(0.6))
        await ui.until(lambda: place(ui, "lunar") != moving)
        assert [place(ui, word) for word in ("◆acid", "◆king")] == pinned
        await ui.press("0")
        assert [place(ui, word) for word in ("◆acid", "◆king")] != pinned


async def test_zooming_and_panning(drive, make_run):
    async with drive(make_run(), start="map") as ui:
        whole = ui.panel("map")
        await ui.press("+", "+")
        closer = ui.panel("map")
        assert len(closer.split()) < len(whole.split())
        await ui.press("left")
        assert ui.panel("map") != closer
        await ui.press("-", "-")
        assert ui.panel("map") == whole


async def test_two_dimensions_get_real_axes_and_a_missing_word_is_named(drive, make_run, make_embedding):
    embedding = make_embedding(settings_for(model="softmax", vector_size=2, epochs=5))
    async with drive(make_run(embedding=embedding), start="map") as ui:
        assert "the vectors as they are" in ui.text and "0 ┤" in ui.text
        await ui.press("/", *"moom", "enter")
        assert "Near spellings: moon" in ui.text
