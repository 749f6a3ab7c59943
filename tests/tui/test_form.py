import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import msgspec
import psutil
import pytest
from rich.cells import cell_len
from textual import events

from w2vtui.errors import UserError, explain
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import read_request, write_request
from w2vtui.runs.home import list_runs
from w2vtui.sweeps.draft import Draft
from w2vtui.sweeps.folder import read_plan
from w2vtui.sweeps.preview import Preview, preview
from w2vtui.tui.paths import complete_path
from w2vtui.tui.previewer import Previewer

TEXT = "".join(f"w{n % 7} w{n % 11} w{n % 13} w{n % 5}\n" for n in range(300))
CHOSEN = {"alpha": 0.09, "epochs": 15, "sample": 0.0001, "window": 13}
FINDINGS = {"words": "2,000,000 in 9,000 sentences", "memory": "about 300 MB, of 8 GB free", "time": "about 0:50"}


@pytest.fixture
def started(monkeypatch):
    """The folders that would get a process. The worker's jobs run in this one, and its preview is fixed."""

    def call(job, draft):
        try:
            yield from [Preview(FINDINGS, CHOSEN, CHOSEN)] if job is preview else job(draft)
        except Exception as error:
            raise UserError(explain(error)) from None

    worker, folders = SimpleNamespace(call=call, kill=int, close=int, process=SimpleNamespace(poll=lambda: None)), []
    for module in ("previewer", "screens.form"):
        monkeypatch.setattr(f"w2vtui.tui.{module}.Worker", lambda: worker)
    monkeypatch.setattr("w2vtui.sweeps.preview.start_trainer", folders.append)
    monkeypatch.setattr("w2vtui.sweeps.start.start_runner", folders.append)
    monkeypatch.setattr("w2vtui.launch.request.usable_cpus", lambda: 2)
    Path("my texts").mkdir()
    Path("my texts/news 1.txt").write_text(TEXT)
    return folders


@pytest.fixture
def run(make_run):
    path = make_run()
    request = RunRequest.make(["my texts/news 1.txt"], CHOSEN | {"workers": 2}, tokens="whitespace", evaluate=True)
    write_request(path, msgspec.structs.replace(request, chosen=CHOSEN))
    return path


async def test_a_new_run_from_a_burst_of_keys(drive, started, size, screenshot):
    async with drive(start="runs", size=size) as ui:
        for key in ["n", *"my", "tab", "tab", "down", "tab", "down", "down", "down", *"12"]:
            ui.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await ui.until("suggested 15")
        await ui.press("enter")
        await ui.until(lambda: ui.app.page.state.preview)
        assert ui.text == screenshot
        await ui.press("y", "enter")
        assert ui.app.clipboard == "w2vtui train 'my texts/news 1.txt' --model cbow --epochs 12"
        await ui.until(lambda: started and ui.app.scene.source == str(started[0]) and ui.app.current_mode == "train")
    assert read_request(started[0]) == RunRequest.make(["my texts/news 1.txt"], {"model": "cbow", "epochs": 12})


async def test_a_clone_with_one_setting_changed(drive, started, run):
    async with drive(run, start="runs") as ui:
        await ui.press("N", "down", "0")
        assert "✗ window" in ui.text and "window must be a number at least 1, not 0." in ui.panel("fields")
        await ui.press("down", "enter", "4")
        assert "was 13" in ui.text and "● changed: window" in ui.text
        await ui.press("enter", "enter")
        await ui.until(lambda: started)
    before = read_request(run)
    assert read_request(started[0]) == msgspec.structs.replace(
        before, settings=before.settings.replace(window=4), chosen=None
    )


async def test_a_refused_sweep_keeps_its_fields_and_then_starts(drive, started, run):
    async with drive(run) as ui:
        await ui.press("S", *"8, 16", "up", *"best", "enter", "enter")
        await ui.until("There is no score 'best'")
        await ui.press(*"loss", "escape", "2", "S")
        assert "--set vector_size=8,16 --score loss" in " ".join(ui.panel("command").split()) and not started
        await ui.press("enter", "enter")
        await ui.until(lambda: ui.app.current_mode == "runs")
    assert [trial.name for trial in read_plan(started[0]).trials] == ["vector_size-8_seed-1", "vector_size-16_seed-1"]


async def test_an_error_in_the_preview_holds_the_start_back(drive, started, run, monkeypatch):
    monkeypatch.setattr("w2vtui.tui.previewer.preview", lambda _: [Preview(error="It needs 9 TB of memory.")])
    async with drive(run) as ui:
        await ui.press("N")
        await ui.until("9 TB")
        await ui.press("enter", "enter")
        assert "ctrl+u clear" in ui.text and "9 TB" in ui.text and not started


async def test_a_scripts_run_is_explained_and_odd_names_stay_text(drive, started, make_run):
    name = "[b]\x1b[2J特許" + "é" * 90
    Path(name).write_text(TEXT)
    async with drive(make_run("[url]")) as ui:
        await ui.press("N", "[", "tab")
        assert "A script made [url]" in ui.text and r"'[b]\x1b[2J特許" in ui.panel("command") and "\x1b" not in ui.text
        assert ui.app.page.state.draft.flags.sources == [name]
        assert all(cell_len(line) == 80 for line in ui.text.splitlines()[:-1])
        await ui.press("enter", "?")
        assert "Copy the command" in ui.text and "Go to a screen" not in ui.text
        await ui.press("escape", "3", "escape")
        assert "loss per pair" in ui.text and len(list_runs()) == 1


async def test_a_half_typed_folder_is_not_read(drive, started, monkeypatch):
    monkeypatch.setattr("w2vtui.tui.screens.form.PAUSE", 0.001)
    async with drive(start="runs") as ui:
        await ui.press("N")
        await ui.until("no run here to clone")
        await ui.press("n", *"my", "tab")
        assert "about 0:50" not in ui.text
        await ui.press("tab")
        await ui.until("about 0:50")


async def test_export_completes_its_path(drive, started, run):
    async with drive(run) as ui:
        await ui.press("e", "tab", "enter", "ctrl+u", *"my t", "tab", *"v.kv", "enter")
        await ui.until("Wrote my texts/v.kv")


def test_paths_complete_as_in_a_shell(started, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path(".hidden").touch()
    assert complete_path("", ["sample:cat"]) == ["sample:cat", "my texts/"]
    assert complete_path("sam", ["sample:cat"]) == ["sample:cat"] and complete_path(".h") == [".hidden"]
    assert complete_path("~") == ["~/"] and complete_path("~/my texts/news ") == ["~/my texts/news 1.txt"]
    assert complete_path("missing/") == complete_path("\0/") == []


def test_work_on_another_corpus_is_killed_and_a_closed_form_leaves_no_process(until):
    Path("c.txt").write_text(TEXT)
    shown, before = [], set(psutil.Process().children())
    previewer, release = Previewer(lambda _, preview: (shown.append(preview), release.wait(20))), threading.Event()
    previewer.start()
    previewer.ask(Draft(typed={"corpus": "c.txt"}))
    until(lambda: shown)
    (first,) = set(psutil.Process().children()) - before
    previewer.ask(Draft(typed={"corpus": "missing.txt"}))
    release.set()
    assert "missing.txt: No such file" in until(lambda: shown[-1].error) and not first.is_running()
    previewer.stop()
    previewer.join(20)
    assert set(psutil.Process().children()) <= before


def test_the_form_loads_no_heavy_library():
    code = (
        "import sys, w2vtui.tui.screens.form as form;"
        "draft = form.Draft(True, {'corpus': 'sample:cat', 'update': 'old', 'model': 'sgns', 'window': '1,2'});"
        "draft.defaults, draft.command; print({'gensim', 'numba', 'optuna'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "set()\n"
