"""The dashboard on a pseudo-terminal: its first frame, its keys on a huge vocabulary, and what a live viewer costs.

python benchmarks/dashboard.py [--words 1000000] [--rounds 3] [--size 80x24] [--seconds 10]
"""

import argparse
import os
import select
import subprocess
import sys
import tempfile
import termios
import time
from collections import defaultdict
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
from w2vtui.vectors.tables import Tables

COMMAND = [sys.executable, "-m", "w2vtui"]
TEXT = 2_000_000
QUIET = 0.8
"""Seconds without output after which a key's work is taken to be done."""
NAMED = {"enter": "\r", "tab": "\t", "left": "\x1b[D", "right": "\x1b[C", "end": "\x1b[F"}
KEYS = {
    "Train": "left + l / 'word77 enter tab z z t t ? q",
    "Words": "2 j / 'word5000 1 enter enter b / 'word500 enter w b v 'word7 enter tab",
    "Map": "3 right j enter b + - m right m / 'word5_-_word6_+_word7 enter b [ [ 0 >",
    "Sampling": "4 ] + 0 / 'word900 enter",
    "Trace": "5 g g f F u ] +",
    "Counts": "6 / 'word3_word4 enter",
    "Runs": "7 o O m n",
    "Vocab": "8 j end o o O v 'word3_word4 enter / '*99 enter b +",
}
"""For each screen, the keys that are timed. Text after a quote is typed without timing, with a space for each _."""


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

    def press(self, key: str) -> tuple[float, float]:
        """The seconds until the terminal gets its first answer, and its last. NaN if the key changes nothing."""
        start, times = time.perf_counter(), []
        os.write(self.master, NAMED.get(key, key).encode())
        while select.select([self.master], [], [], QUIET if times else 3)[0]:
            os.read(self.master, 1 << 16)
            times.append(time.perf_counter() - start)
        return (times[0], times[-1]) if times else (np.nan, np.nan)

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
    """A finished run with random vectors of 100 dimensions, both tables, a history and a sample of text."""
    rng = np.random.default_rng(0)
    vectors = rng.random((count, 100), np.float32) - np.float32(0.5)
    words, counts = [f"word{row}" for row in range(count)], 5 + 10**8 // np.arange(1, count + 1)
    text = rng.choice(count, TEXT, p=counts / counts.sum()).astype(np.int32)
    text[::20] = -1
    settings = SkipGramSettings(sg=1, negative=5, vector_size=100, window=5, epochs=1, sample=1e-3, shrink_windows=True)
    embedding, run = (
        Embedding(words, vectors, counts, settings, Tables(vectors, vectors[::-1]), text),
        new_run(name="huge"),
    )
    points = [events.Point(step / 100, 1, 2 + 1 / step, 0.025, 1e6, words=step * 1e6) for step in range(1, 101)]
    SnapshotWriter(run).publish(embedding, points[-1])
    for step in range(1, FRAMES + 1):
        SnapshotWriter(run).add_frame(vectors + 1 / step * vectors[::-1], points[100 * step // (FRAMES + 1)])
    writer = events.EventWriter(run / folder.EVENTS)
    for event in (events.Start("numba", settings, count, 10**8, 1.0), *points, events.End("finished")):
        writer.write(event)
    writer.close()
    return run


def latencies(count: int, rounds: int, size: tuple[int, int]) -> None:
    run, starts, times = huge_run(count), [], defaultdict(list)
    for _ in range(rounds):
        for screen, keys in KEYS.items():
            with viewing(run, *size) as viewer:
                first = viewer.seconds_until("Sampling")
                starts.append((first, first + viewer.seconds_until("word100")))
                viewer.watch(1)
                for number, key in enumerate(keys.split()):
                    if key.startswith("'"):
                        viewer.watch(0.5, key[1:].replace("_", " "))
                    else:
                        times[screen, number, key].append(viewer.press(key))
    print(f"{count:,} words of 100 dimensions, {size[0]}x{size[1]}: medians, in ms")
    print("  The first frame {:.0f}, and the first neighbours {:.0f}".format(*1000 * np.median(starts, axis=0)))
    print("  For each key, its first answer / its whole result")
    for screen in KEYS:
        found = ((key, *1000 * np.median(each, axis=0)) for (on, _, key), each in times.items() if on == screen)
        print(f"  {screen:9}", "  ".join("{} {:.0f}/{:.0f}".format(*one) for one in found), flush=True)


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
                for number, name in enumerate(KEYS, 1):
                    viewer.watch(min(seconds, 4), str(number))
                    share, rate = viewer.watch(seconds)
                    print(f"  {name:10} {share:6.1%} of a core  {rate / 1000:5.1f} kB/s", flush=True)
    finally:
        subprocess.run([*COMMAND, "stop", run], check=False, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="0 leaves out the keys")
    parser.add_argument("--size", default="80x24", help="of the terminal, for the keys")
    parser.add_argument("--seconds", type=float, default=10, help="on each screen of the live run; 0 leaves it out")
    parser.add_argument("--corpus", default="sample:demo", help="of the live run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["W2VTUI_HOME"] = home
        if options.rounds:
            latencies(options.words, options.rounds, tuple(map(int, options.size.split("x"))))
        if options.seconds:
            live_cost(options.corpus, options.seconds)


if __name__ == "__main__":
    main()
