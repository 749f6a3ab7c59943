"""The real program on a pseudo-terminal."""

import base64
import os
import re
import select
import signal
import subprocess
import sys
import time

import pytest

from w2vtui.runs import control
from w2vtui.runs.reader import Run

# The viewer, then the heavy modules that it loaded.
PROGRAM = """
import sys
from w2vtui.cli import main
try:
    main()
finally:
    print("loaded:", sorted({"gensim", "numba", "scipy"} & set(sys.modules)))
"""


class Terminal:
    def __init__(self, *arguments, before=None, **variables):
        self.master, slave = os.openpty()
        plain = {name: value for name, value in os.environ.items() if name not in ("COLORTERM", "NO_COLOR")}
        env = plain | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"} | variables
        command = [sys.executable, "-c", PROGRAM, *map(str, arguments)]
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.process = subprocess.Popen(command, **streams, env=env, start_new_session=True, preexec_fn=before)
        os.close(slave)
        self.output = b""

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text.encode() not in self.output:
            assert select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0], self.output[-2000:]
            self.output += os.read(self.master, 65536)

    def type(self, keys):
        os.write(self.master, keys)


@pytest.fixture
def terminal():
    opened = []
    yield lambda *arguments, **options: opened.append(Terminal(*arguments, **options)) or opened[-1]
    for one in opened:
        one.process.kill()
        one.process.wait()


@pytest.mark.parametrize("key", [b"q", b"\x03", b"/ac\x03"], ids=["q", "ctrl-c", "ctrl-c in a question"])
def test_leaving_detaches_and_says_how_to_come_back(terminal, make_run, key):
    path = make_run("my run", "training")
    viewer = terminal("attach", path)
    viewer.expect("ester")
    viewer.type(key)
    viewer.expect(f"w2vtui attach '{path}'")
    viewer.expect("loaded: []")
    assert viewer.process.wait(60) == 0
    assert Run(path).status.state == "training" and not control.receive(path)


def test_a_closed_terminal_ends_the_viewer_even_if_it_ignores_the_hangup(terminal, make_run):
    viewer = terminal("attach", make_run(state="training"), before=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    viewer.expect("ester")
    os.close(viewer.master)
    assert viewer.process.wait(60) is not None


def test_sixteen_colours_a_latin_locale_a_stray_byte_and_the_clipboard(terminal, make_run):
    viewer = terminal("attach", make_run(), TERM="xterm", PYTHONIOENCODING="latin-1")
    viewer.expect("ester")
    viewer.type(b"\xff\ty")
    viewer.expect("clipboard")
    assert b"ester" in base64.b64decode(re.search(rb"\x1b]52;c;(.*?)\a", viewer.output)[1])
    assert "╭".encode() in viewer.output and not re.search(rb"[34]8;[25];", viewer.output)


def test_a_failed_run_and_a_bad_file_end_with_their_cause(terminal, make_run, tmp_path):
    viewer = terminal("attach", make_run(state="failed"))
    viewer.expect("diverged")
    viewer.type(b"q")
    viewer.expect("resume=True")
    assert viewer.process.wait(60) == 1
    (tmp_path / "v.txt").write_text("2 3\noak 1 0 0\nelm 0.9\n")
    viewer = terminal("explore", "v.txt")
    viewer.expect("loaded:")
    assert b"line 3" in viewer.output and b"Traceback" not in viewer.output and viewer.process.wait(60)


def test_without_a_terminal_it_says_so_at_once(make_run):
    command = [sys.executable, "-m", "w2vtui", "attach", make_run()]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    assert done.returncode and "needs a terminal" in done.stderr
