import shutil
from pathlib import Path

import pytest
from support import settings_for

from w2vtui.analysis.scoring.scores import Score
from w2vtui.launch.request import RunRequest
from w2vtui.runs import events
from w2vtui.runs.home import home, remember
from w2vtui.runs.pins import pins_file
from w2vtui.sweeps import folder, plan
from w2vtui.sweeps.combinations import make_trials
from w2vtui.tui import watcher

GLOVE = settings_for(model="glove", vector_size=16, window=10, epochs=5, x_max=10, power=0.75)


def scored(value):
    return [events.Measure({"wordsim353": value}, words=1e7, seconds=50)]


def names(ui):
    return [Path(source).name for source in ui.app.page.board.view.picks]


async def sort_by(ui, title):
    for _ in range(20):
        if f"{title}↓" in ui.text or f"{title}↑" in ui.text:
            return
        await ui.press("o")
    raise AssertionError(ui.text)


@pytest.fixture
def sweep(make_run, make_embedding):
    """Four trials: two scored, one stopped and one not begun."""
    grid = {"min_count": ["5"], "sample": ["0.001", "0.0001"], "window": ["2", "8"]}
    trials = make_trials(lambda **given: RunRequest.make(["news.txt"], given), grid)
    made, path = plan.Plan(trials=trials, score="wordsim353", restrict_vocab=5000), home() / "tuning"
    (path / folder.RESULTS).mkdir(parents=True)
    (path / folder.PLAN).write_bytes(plan.as_json(made))
    for trial, score in zip(trials, (0.31, 0.52, None), strict=False):
        settings = make_embedding().settings.replace(**trial.varied)
        state, floor = ("finished", 3 - score) if score else ("stopped", 2.9)
        make_run(path / trial.name, state, embedding=make_embedding(settings), floor=floor, extra=scored(0.99))
        if score:
            outcome = plan.Outcome(made.scoring, [Score("wordsim353", "spearman", score, 200, 353)])
            folder.write_outcome(path, trial.name, outcome)
    return path.resolve()


async def test_sorting_keeps_its_column_in_view_and_missing_scores_last(drive, make_run, make_embedding):
    settings = make_embedding().settings
    for name, score, changes in (("poor", 0.2, {"ns_exponent": 0.5}), ("none", None, {"seed": 2}), ("good", 0.6, {})):
        embedding = make_embedding(settings.replace(window=len(name) + bool(score), min_alpha=score or 0, **changes))
        make_run(name, embedding=embedding, extra=scored(score) if score else ())
    async with drive(start="runs") as ui:
        assert "started↓" in ui.text and "ns_exponent" not in ui.panel("list")
        await ui.press("o")
        assert "WS-353↓" in ui.text and names(ui) == ["good", "poor", "none"] and "up to 30,000 words" in ui.text
        await ui.press("O")
        assert "WS-353↑" in ui.text and names(ui) == ["poor", "good", "none"]
        await sort_by(ui, "ns_exponent")
        assert names(ui)[0] == "poor" and "epochs" not in ui.panel("list")


async def test_losses_are_ranked_only_within_an_objective(drive, make_run, make_embedding):
    runs = make_run("high", floor=2.5), make_run("glove", embedding=make_embedding(GLOVE), floor=2.3), make_run("low")
    async with drive(*runs, start="runs") as ui:
        await sort_by(ui, "loss")
        assert names(ui) == ["low", "high", "glove"] and "objectives differ: ranked within each letter" in ui.text
        await ui.press("end")
        assert "ᵇ" in ui.panel("list").splitlines()[-1] and "ᵇ GloVe" in ui.text


async def test_a_sweep_holds_its_trials(drive, make_run, sweep, size, screenshot):
    make_run("alone", extra=scored(0.6))
    async with drive(start="runs", size=size) as ui:
        assert names(ui) == ["alone", "tuning"]
        await ui.press("down", "enter")
        await ui.until(lambda: sum(bool(run.embedding) for run in ui.app.scene.listed) == 3)
        assert ui.text == screenshot
        assert "0.600ᵃ" in ui.text and "0.520ᵇ" in ui.text and "ᵇ scored among up to 5,000" in ui.text
        assert "0.990" not in ui.panel("list")
        assert ui.app.page.chosen_run() == str(sweep / "min_count-5_sample-0.001_window-8_seed-1")
        await ui.press("end", "enter")
        await ui.until("it has not begun")
        assert ui.app.page.chosen_run() is None
        await ui.press("up", "enter")
        await ui.until("■ stopped  epoch")
        assert "0.0001" in ui.text.splitlines()[0]


async def test_a_sweep_is_followed_as_it_runs(drive, sweep):
    async with drive(start="runs") as ui:
        with folder.locked(sweep):
            await ui.until("● 50%")
            outcome = plan.Outcome("", [Score("wordsim353", "spearman", 0.77, 200, 353)])
            folder.write_outcome(sweep, "min_count-5_sample-0.0001_window-2_seed-1", outcome)
            await ui.until("0.770")
            await ui.press("x")
            await ui.until("The sweep is running")
        await ui.until("■ stopped")
        await ui.press("x")
        await ui.until("3 trials and their vectors")
        await ui.press("y")
        await ui.until("no runs yet")
        assert not sweep.exists()


async def test_a_sweep_in_format_1_and_a_damaged_one_are_listed(drive):
    old = shutil.copytree(Path(__file__).parents[1] / "runs/format1-jobs/sweep", Path("old").resolve())
    remember(old / "window-1_seed-1")
    (home() / "broken").mkdir()
    (home() / "broken" / folder.PLAN).write_text("{")
    async with drive(start="runs") as ui:
        await ui.press("enter")
        assert names(ui) == ["old", *(f"window-{n}_seed-1" for n in (1, 2, 3)), "broken"]
        assert all(word in ui.panel("list") for word in ("pairs.txt", "finished", "waiting", "unreadable"))


async def test_deleting_the_run_that_is_open_and_marked(drive, make_run):
    name = "[bold]語\x1b[2J"
    gone, other = make_run(name), make_run("other", "training")
    (gone / "[red]notes\x1b").write_text("mine")
    async with drive(gone, other, start="runs") as ui:
        ui.app.pin("moon + king")
        await ui.press("x")
        await ui.until(r"Delete [bold]語\x1b[2J?")
        assert "Its vectors and history (" in ui.text and "kB) will be gone. Keeps 1 other file." in ui.text
        await ui.press("enter", "x")
        await ui.until("y yes")
        assert (gone / "run.json").exists() and pins_file(gone).exists()
        await ui.press("y")
        await ui.until(lambda: names(ui) == ["other"] and "Deleted" in ui.text)
        assert r"Kept [red]notes\x1b in" in ui.text and not pins_file(gone).exists()
        assert [file.read_text() for file in gone.iterdir()] == ["mine"]
        assert ui.app.page.state.marked == (str(other),) and ui.app.scene.source == ""
        await ui.press("x")
        await ui.until("a live run is never deleted")
        await ui.press("1")
        await ui.until("No run is open")


async def test_ended_runs_are_read_again_only_when_they_change(drive, make_run, monkeypatch):
    make_run("open"), (quiet := make_run("quiet", "stopped")), (read := [])
    async with drive(make_run("cursor"), start="runs") as ui:
        refresh = watcher.refresh_run
        monkeypatch.setattr(watcher, "refresh_run", lambda scene, *how: read.append(scene.name) or refresh(scene, *how))
        await ui.until(lambda: ui.app.page.state.under_cursor == ui.app.scene.source)
        make_run.report(quiet, events.End("failed"))
        await ui.until("✗ failed")
        assert "open" not in read


async def test_the_header_tells_a_trial_from_those_that_have_not_begun(drive, make_run):
    remember(Path("sweep/min_count-5_window-8_sample-0.001_seed-1"))
    async with drive(make_run("sweep/min_count-5_window-2_sample-0.001_seed-1")) as ui:
        assert "window-2" in ui.text.splitlines()[0]


async def test_legends_tell_trials_apart_without_colour(drive, sweep):
    trials = sorted(sweep.glob("*-0.001_*"))
    async with drive(*trials, start="runs") as ui:
        await ui.until(lambda: "words" in ui.panel("curves"))
        *plot, legend = ui.panel("curves").splitlines()
        assert legend.split() == ["A", "min…window-2…", "B", "min…window-8…"]
        assert all(letter in "".join(plot[1:]) for letter in "AB")
