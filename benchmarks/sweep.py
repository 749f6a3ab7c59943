"""A scored sweep of 12 skip-gram trials, against a gensim loop that does the same: python benchmarks/sweep.py CORPUS"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

from harness import Result, in_fresh_process, interleave, scores, timed

from w2vtui.machine import usable_cpus

NAMES = {"WS-353": "wordsim353", "SimLex": "simlex999", "analogy": "analogies"}


def ours(corpus: str, windows: list[int], seeds: int, epochs: int, _round: int) -> Result:
    """The whole command, with its default share of the CPUs for each trial."""
    flags = f"--set window={','.join(map(str, windows))} --seeds {seeds} --epochs {epochs} --restrict-vocab 30000"
    with tempfile.TemporaryDirectory() as folder, timed() as result:
        command = [sys.executable, "-m", "w2vtui", "sweep", corpus, *flags.split(), "--tokens", "whitespace", "--json"]
        command += ["--preset", "gensim"]
        environment = os.environ | {"W2VTUI_HOME": folder}
        done = subprocess.run([*command, "--run", Path(folder, "s")], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    rows = [row["scores"] for row in json.loads(done.stdout)["leaderboard"]]
    means = {
        title: statistics.fmean(row[name]["mean"] for row in rows) for title, name in NAMES.items() if name in rows[0]
    }
    return Result(result.seconds, scores=means)


def gensim_loop(corpus: str, windows: list[int], seeds: int, epochs: int, _round: int) -> Result:
    """One model after another through `corpus_file`, each on all the CPUs."""
    found = []
    with tempfile.TemporaryDirectory() as folder, timed() as result:
        from gensim.models import Word2Vec

        for seed, window in product(range(1, seeds + 1), windows):
            model = Word2Vec(corpus_file=corpus, sg=1, window=window, epochs=epochs, seed=seed, workers=usable_cpus())
            model.wv.save(str(Path(folder, f"{window}-{seed}.kv")))
            found.append(scores(model.wv))
    return Result(result.seconds, scores={name: statistics.fmean(each[name] for each in found) for name in found[0]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a sentence a line")
    parser.add_argument("--windows", type=int, nargs="+", default=[2, 3, 5, 8])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    grid = (arguments.corpus, arguments.windows, arguments.seeds, arguments.epochs)
    ours("sample:demo", [2], 1, 1, 0)  # fills the kernel cache
    sides = {"w2vtui": partial(ours, *grid), "gensim": partial(in_fresh_process, gensim_loop, *grid)}
    interleave(f"sweep of {len(arguments.windows) * arguments.seeds} trials", sides, arguments.rounds)


if __name__ == "__main__":
    main()
