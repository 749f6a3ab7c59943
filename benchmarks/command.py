"""Time the command line as a user meets it.

python benchmarks/command.py CORPUS [--parts whole,each,compile,scaling,latency] [--rounds 3] [--workers 2]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from harness import Result, interleave, scores

from w2vtui.files.scratch import spill_folder
from w2vtui.runs.control import send
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source

W2VTUI = [sys.executable, "-P", "-m", "w2vtui"]
GENSIM_SCRIPT = """
import sys
from gensim.models import Word2Vec
corpus, out, workers, seed = sys.argv[1:]
Word2Vec(corpus_file=corpus, sg=1, workers=int(workers), seed=int(seed)).wv.save(out)
"""
GENSIM_LOAD = "import sys, gensim; wv = gensim.models.KeyedVectors.load(sys.argv[1])\n"
GENSIM_SCORES = """
from gensim.test.utils import datapath
for name in "wordsim353.tsv", "simlex999.txt":
    wv.evaluate_word_pairs(datapath(name))
wv.evaluate_word_analogies(datapath("questions-words.txt"))
"""


def measure(command: list[str], *, mapped: bool = True, **variables: str) -> Result:
    """Wall time, and peak memory; without `mapped`, sampled anonymous memory only.

    A parent's libraries are mapped in its child too, so they count once.
    """
    peaks: dict[int, dict[str, int]] = {}
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        root = psutil.Popen(command, stdout=log, stderr=log, env=os.environ | variables)
        family = [root.pid]
        while root.poll() is None:
            with suppress(OSError, IndexError):  # it has just ended, or this is not Linux
                children = map(int, Path(f"/proc/{root.pid}/task/{root.pid}/children").read_text().split())
                earlier, family = family, [root.pid, *children]
                for pid in set(family) & set(earlier):  # for its first moment a child shows its parent's memory
                    status, seen = Path(f"/proc/{pid}/status").read_text(), peaks.setdefault(pid, {})
                    for field in "VmHWM:", "RssAnon:":
                        seen[field] = max(seen.get(field, 0), 1024 * int(status.split(field)[1].split()[0]))
            time.sleep(0.02)
        seconds = time.perf_counter() - began
        if root.returncode:
            log.seek(0)
            raise SystemExit(log.read().decode())
    libraries = max((seen["VmHWM:"] - seen["RssAnon:"] for seen in peaks.values() if seen), default=0)
    return Result(seconds, sum(seen.get("RssAnon:", 0) for seen in peaks.values()) + libraries * mapped)


class Bench:
    def __init__(self, corpus: Path, scratch: Path, rounds: int, workers: int) -> None:
        self.corpus, self.scratch, self.rounds, self.workers = corpus, scratch, rounds, str(workers)
        self.run = scratch / "run"

    def train(self, corpus: Path | str, *flags: str) -> list[str]:
        """The command for a new run, once the last one is out of the way."""
        shutil.rmtree(self.run, ignore_errors=True)
        flags = ("--preset", "gensim", *flags)
        return [*W2VTUI, "train", str(corpus), "--run", str(self.run), "--workers", self.workers, "--plain", *flags]

    def whole(self) -> None:
        from gensim.models import KeyedVectors

        def scored(command: list[str], vectors: Path) -> Result:
            result = measure(command)
            result.scores = scores(KeyedVectors.load(str(vectors)))
            return result

        out = self.scratch / "gensim.kv"
        script = [sys.executable, "-c", GENSIM_SCRIPT, str(self.corpus), str(out), self.workers]
        sides = {
            "w2vtui": lambda seed: scored(self.train(self.corpus, "--seed", str(seed)), self.run / "vectors.kv"),
            "gensim": lambda seed: scored([*script, str(seed)], out),
        }
        interleave("Text to vectors.kv, the whole command", sides, self.rounds)

    def each(self) -> None:
        """Every command that reads a finished run, beside a gensim script where one does the same request."""
        first, out = self.scratch / "first", self.scratch / "out.txt"
        measure(self.train(self.corpus, "--seed", "2"))
        self.run.rename(first)
        measure(self.train(self.corpus))
        run, words = str(self.run), open_source(self.run).words[500:502]
        for command, script in [
            (["--help"], None),
            (["status", run], None),
            (["similar", run, words[0]], f"wv.most_similar({words[0]!r})"),
            (["eval", run], GENSIM_SCORES),
            (["export", run, str(out), "--force"], f"wv.save_word2vec_format({str(out)!r})"),
            (["trace", run, *words], None),
            (["compare", run, str(first)], None),
        ]:
            sides = {"w2vtui": [*W2VTUI, *command]}
            if script:
                sides["gensim"] = [sys.executable, "-c", GENSIM_LOAD + script, str(self.run / "vectors.kv")]
            interleave(command[0], {name: partial(timed_call, line) for name, line in sides.items()}, self.rounds)

    def compile(self) -> None:
        """The same tiny run with an empty cache of kernels, and again with a full one."""
        for model in ("sgns", "glove", "softmax"):
            flags = ("--model", model, "--vector-size", "100", "--epochs", "1")
            flags += ("--method", "counts") if model == "softmax" else ()
            cache = str(self.scratch / f"cache-{model}")
            cold, warm = (measure(self.train("sample:topics", *flags), NUMBA_CACHE_DIR=cache).seconds for _ in "12")
            print(f"First compile, {model}: {cold - warm:.1f} s ({cold:.1f} s cold, {warm:.1f} s warm)", flush=True)

    def scaling(self) -> None:
        copies = self.scratch / "ten-copies.txt"
        with copies.open("wb") as file:
            for _ in range(10):
                with self.corpus.open("rb") as source:
                    shutil.copyfileobj(source, file)
                file.write(b"\n")
        one = measure(self.train(self.corpus, "--min-count", "5"), mapped=False)
        ten = measure(self.train(copies, "--min-count", "50"), mapped=False)
        print(f"Ten copies: {ten.seconds:.1f} s against {one.seconds:.1f} s ({ten.seconds / one.seconds:.1f}x)")
        print(
            f"  memory other than mapped files: {(ten.peak or 0) / 1e6:.0f} MB against {(one.peak or 0) / 1e6:.0f} MB"
        )

    def latency(self) -> None:
        """From leaving a command to the run showing its effect."""
        for model, *flags in (["sgns"], ["fasttext"], ["glove"], ["softmax", "--max-final-vocab", "20000"]):
            command = self.train(self.corpus, "--model", model, "--epochs", "100000", "--detach", *flags)
            subprocess.run(command, check=True, capture_output=True)
            run, pauses = Run(self.run), []
            try:
                wait(run, lambda status: status.words > 0)
                for _ in range(5):
                    time.sleep(0.7)
                    send(run, "pause")
                    pauses.append(wait(run, lambda status: status.state == "paused"))
                    send(run, "continue")
                    wait(run, lambda status: status.state == "training")
                time.sleep(0.7)
            finally:
                send(run, "stop")
            halted = wait(run, lambda status: status.state != "training")
            saved = halted + wait(run, lambda status: not status.live)
            spread(f"Pause, {model}", pauses)
            print(f"Stop, {model}: {halted:.2f} s to halt, {saved:.2f} s until all is saved", flush=True)


def wait(run: Run, condition: Callable[..., bool]) -> float:
    began = time.perf_counter()
    while not condition(status := run.refresh()):
        if not status.live:
            raise SystemExit(f"The run is {status.state}. {status.error}")
        time.sleep(0.005)
    return time.perf_counter() - began


def timed_call(command: list[str], _seed: int) -> Result:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return Result(time.perf_counter() - began)


def spread(title: str, seconds: list[float]) -> None:
    print(f"{title}: {statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--parts", default="whole,each,compile,scaling,latency")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=spill_folder()) as scratch:
        os.environ["W2VTUI_HOME"] = scratch
        bench = Bench(args.corpus, Path(scratch), args.rounds, args.workers)
        measure(bench.train("sample:topics", "--model", "sgns", "--vector-size", "100"))  # fills the kernel cache
        for part in args.parts.split(","):
            getattr(bench, part)()


if __name__ == "__main__":
    main()
