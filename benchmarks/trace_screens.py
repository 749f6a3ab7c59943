"""The Sampling, Trace and Counts screens on a huge vocabulary: how soon they fill, and how keys answer meanwhile.

python benchmarks/trace_screens.py [--words 1000000] [--rounds 3]
"""

import argparse
import os
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from dashboard import huge_run, report, viewing

from w2vtui.runs import events
from w2vtui.runs.reader import Run
from w2vtui.runs.snapshots import SnapshotWriter
from w2vtui.vectors.tables import Tables

TEXT = 2_000_000
KEYS = (
    ("open Trace", "5", "shows the gradient"),
    ("show the gradient", "g", "applies it: loss"),
    ("apply the first step", "g", "applied"),
    ("100 steps", "X", "101 steps"),
    ("undo them", "u", "1 step"),
    ("open Sampling", "4", "is trained"),
    ("preview an exponent", "\x1b[C", "preview"),
    ("open Counts", "6", "P(x|a) "),
)


def full_run(count: int) -> Path:
    """The huge run, with both tables and a sample of text."""
    run = huge_run(count)
    bare = Run(run).snapshot().embedding
    text = np.random.default_rng(0).choice(count, TEXT, p=bare.counts / bare.counts.sum()).astype(np.int32)
    text[::20] = -1
    settings = bare.settings.replace(sample=1e-3, shrink_windows=True)
    tables = Tables(bare.vectors, bare.vectors[::-1])
    SnapshotWriter(run).publish(replace(bare, settings=settings, tables=tables, text=text), events.Point())
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options, times = parser.parse_args(), defaultdict(list)
    with tempfile.TemporaryDirectory() as home:
        os.environ["W2VTUI_HOME"] = home
        run = full_run(options.words)
        for _ in range(options.rounds):
            with viewing(run) as viewer:
                viewer.seconds_until("word100")
                for name, keys, text in KEYS:
                    viewer.watch(0.5)
                    times[name].append(viewer.seconds_until(text, keys))
            with viewing(run) as viewer:
                viewer.seconds_until("word100")
                for key, name, prompt in (("5", "Trace", "pair"), ("4", "Sampling", "words"), ("6", "Counts", "a b")):
                    viewer.watch(0.3, key)
                    times[f"a key while {name} first fills"].append(viewer.seconds_until(f" {prompt} ", "/"))
                    viewer.watch(3, "\r")
    print(f"{options.words:,} words of 100 dimensions, 80x24")
    for name, seconds in times.items():
        report(name, seconds)


if __name__ == "__main__":
    main()
