from support import settings_for

from w2vtui.runs import folder

GLOVE = settings_for(model="glove", vector_size=16, window=10, epochs=5, x_max=10, power=0.75)


async def test_two_runs_side_by_side(drive, make_run, make_embedding, size, screenshot):
    other = make_embedding(make_embedding().settings.replace(window=10), blur=0.6)
    runs = make_run("narrow"), make_run("wide", "training", embedding=other, floor=2.5)
    async with drive(*runs, size=size, start="runs") as ui:
        await ui.until(lambda: all(run.embedding for run in ui.app.scene.listed))
        assert ui.panel("settings").split() == ["A", "B", "window", "5", "10"]
        await ui.press("/", *"moon", "enter")
        assert ui.text == screenshot
        await ui.press("T")
        assert "time" in ui.panel("curves")


async def test_losses_of_different_objectives_never_share_a_plot(drive, make_run, make_embedding):
    runs = make_run("one"), make_run("two", embedding=make_embedding(GLOVE), floor=0.1)
    async with drive(*runs, start="runs") as ui:
        assert "objectives differ" in ui.text
        assert "skip-gram" in ui.panel("curves") and ui.panel("curves").splitlines()[-1].split() == ["A", "one"]
        await ui.press("m")
        assert "GloVe" in ui.panel("curves") and ui.panel("curves").splitlines()[-1].split() == ["B", "two"]


async def test_runs_are_listed_marked_and_opened(drive, make_run):
    make_run("first")
    async with drive(start="runs") as ui:
        make_run("second", "lost")
        await ui.until("second")
        await ui.press("space")
        await ui.press("down", "space")
        await ui.until("the same settings")
        name = ui.app.page.state.under_cursor.rpartition("/")[2]
        await ui.press("enter")
        await ui.until("loss per pair  2.")
        assert name in ui.text.splitlines()[0]


async def test_a_run_in_a_newer_format_does_not_hide_the_others(drive, make_run):
    good, newer = make_run("good"), make_run("newer")
    (newer / folder.MANIFEST).write_text('{"format": 99}')
    async with drive(good, newer, start="runs") as ui:
        assert "unreadable" in ui.text and "finished" in ui.panel("list")
        await ui.press("down", "enter")
        await ui.until("format 99")


async def test_with_no_runs_the_demo_is_offered(drive, make_run, monkeypatch, screenshot):
    monkeypatch.setattr("w2vtui.launch.start.start_demo", lambda: make_run("demo", "reading"))
    async with drive(start="runs") as ui:
        assert ui.text == screenshot
        await ui.press("d")
        await ui.until("Reading the corpus")
