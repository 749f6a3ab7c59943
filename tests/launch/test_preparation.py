"""What is made of a corpus before training leaves its identity alone."""

from pathlib import Path

import pytest

from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run, read_request
from w2vtui.launch.start import check_resumable
from w2vtui.launch.trainer import run_request
from w2vtui.monitor.callback import Monitor
from w2vtui.runs.sources import open_source


@pytest.mark.filterwarnings("ignore::w2vtui.Notice")
def test_a_corpus_with_phrases_can_be_moved(monkeypatch):
    lines = (f"w{n % 97} new york w{n % 89} " + " ".join(f"w{n * k % 211}" for k in range(2, 40)) for n in range(200))
    Path("c.txt").write_text("\n".join(lines))
    run = create_run(RunRequest.make(["c.txt"], {"vector_size": 8, "workers": 1}, phrases=True), "run")
    monkeypatch.setattr(Monitor, "on_epoch_end", lambda monitor, model: monitor.request("stop"))
    assert run_request(run) == "stopped" and any("_" in word for word in open_source(run).words)
    check_resumable(run, [str(moved := Path("c.txt").rename("moved.txt").absolute())])
    assert read_request(run).sources == [str(moved)]
