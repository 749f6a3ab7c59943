"""The dashboard on a pseudo-terminal: its first frame, its keys on a huge vocabulary, and what a live viewer costs.

python benchmarks/dashboard.py [--words 1000000] [--rounds 5] [--seconds 10]
"""

import argparse
import os
import select
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

from w2vtui.runs import events, folder
from w2vtui.runs.home import new_run
from w2vtui.runs.reader import Run
from w2vtui.runs.snapshots import FRAMES, SnapshotWriter
from w2vtui.specs.window import SkipGramSettings
from w2vtui.vectors.embedding import Embedding

COMMAND = [sys.executable, "-m", "w2vtui"]
SCREENS = ("Train", "Words", "Map", "Sampling", "Trace", "Counts", "Runs")


class Viewer:
    def __init__(self, master: int, process: subprocess.Popen) -> None:
        self.master, self.process = master, psutil.Process(process.pid)

    def seconds_until(self, text: str, keys: str = "") -> float:
        start, output = time.perf_counter(), b""
        os.write(self.master, keys.encode())
        while text.encode() not in output:
            if not select.select([self.master], [], [], 60)[0]:
                sys.exit(f"The screen never showed {text!r}.")
            output += os.read(self.master, 1 << 16)
        return time.perf_counter() - start

    def watch(self, seconds: float, keys: str = "") -> tuple[float, float]:
        """The share of a core, and bytes a second."""
        os.write(self.master, keys.encode())
        cpu, end, count = sum(self.process.cpu_times()[:2]), time.perf_counter() + seconds, 0
        while (left := end - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                count += len(os.read(self.master, 1 << 16))
        return (sum(self.process.cpu_times()[:2]) - cpu) / seconds, count / seconds


@contextmanager
def viewing(run: Path, columns: int = 80, rows: int = 24) -> Iterator[Viewer]:
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (rows, columns))
    env = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "COLUMNS": str(columns), "LINES": str(rows)}
    with subprocess.Popen([*COMMAND, "attach", run], stdin=slave, stdout=slave, stderr=slave, env=env) as process:
        os.close(slave)
        try:
            yield Viewer(master, process)
        finally:
            process.kill()
            os.close(master)


def huge_run(count: int) -> Path:
    """Random vectors of 100 dimensions, in which the last hundred words have a twin each."""
    vectors = np.random.default_rng(0).random((count, 100), np.float32) - np.float32(0.5)
    vectors[-200:-100] = vectors[-100:]
    words = [f"word{row}" for row in range(count - 200)] + [
        f"{name}{n}z" for name in ("twin", "ask") for n in range(100)
    ]
    settings, run = SkipGramSettings(sg=1, negative=5, vector_size=100, window=5, epochs=1), new_run(name="huge")
    SnapshotWriter(run).publish(
        Embedding(words, vectors, 5 + 10**8 // np.arange(1, count + 1), settings), events.Point(1.0)
    )
    for step in range(1, FRAMES + 1):
        SnapshotWriter(run).add_frame(vectors, events.Point(step / (FRAMES + 1), words=step))
    writer = events.EventWriter(run / folder.EVENTS)
    for event in (events.Start("numba", settings, count, 0, 1.0), events.End("finished")):
        writer.write(event)
    writer.close()
    return run


def report(name: str, seconds: list[float]) -> None:
    low, middle, high = (1000 * f(seconds) for f in (min, statistics.median, max))
    print(f"  {name:34} {middle:5.0f} ms ({low:.0f} to {high:.0f})", flush=True)


def latencies(count: int, rounds: int) -> None:
    run, times = huge_run(count), {}

    def note(name: str, seconds: float) -> None:
        times.setdefault(name, []).append(seconds)

    for _ in range(rounds):
        with viewing(run) as viewer:
            note("first frame", first := viewer.seconds_until("Sampling"))
            note("first neighbours", first + viewer.seconds_until("word100"))
            viewer.watch(0.3)
            note("open the Words screen", viewer.seconds_until("similarity", "2"))
            viewer.watch(1)
            for number in range(5):
                note("move the cursor", viewer.seconds_until("›", "j"))
                note("open the prompt", viewer.seconds_until("a sum such as", "/"))
                note("type a letter, while completing", viewer.seconds_until("as", "as"))
                viewer.watch(0.4, f"k{number}z")
                note("exact neighbours, key to screen", viewer.seconds_until(f"twin{number}z", "\r"))
                viewer.watch(0.3)
    print(f"{count:,} words of 100 dimensions, 80x24")
    for name, seconds in times.items():
        report(name, seconds)


def live_cost(corpus: str, seconds: float) -> None:
    run = Path(os.environ["W2VTUI_HOME"], "live")
    flags = ["--epochs", "100000", "--workers", "1", "--run", str(run), "--detach"]
    subprocess.run([*COMMAND, "train", corpus, *flags], check=True, capture_output=True)
    try:
        while Run(run).status.loss is None and Run(run).status.live:
            time.sleep(0.2)
        for size in (80, 24), (160, 48):
            print(f"A live viewer of {corpus}, {size[0]}x{size[1]}")
            with viewing(run, *size) as viewer:
                viewer.seconds_until("epoch")
                for number, name in enumerate(SCREENS, 1):
                    viewer.watch(min(seconds, 4), str(number))
                    share, rate = viewer.watch(seconds)
                    print(f"  {name:10} {share:6.1%} of a core  {rate / 1000:5.1f} kB/s", flush=True)
    finally:
        subprocess.run([*COMMAND, "stop", run], check=False, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5, help="0 leaves out the keys")
    parser.add_argument("--seconds", type=float, default=10, help="on each screen of the live run; 0 leaves it out")
    parser.add_argument("--corpus", default="sample:demo", help="of the live run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["W2VTUI_HOME"] = home
        if options.rounds:
            latencies(options.words, options.rounds)
        if options.seconds:
            live_cost(options.corpus, options.seconds)


if __name__ == "__main__":
    main()
