"""What the benchmarks share: taking turns, medians, peak memory and scores."""

import multiprocessing
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest import mock


@dataclass
class Result:
    """One timed run."""

    seconds: float = 0.0
    peak: int | None = None
    """Resident bytes."""
    scores: dict[str, float] = field(default_factory=dict)


@contextmanager
def timed() -> Iterator[Result]:
    """Time the block, and note this process's peak memory at its end."""
    result, start = Result(), time.perf_counter()
    yield result
    result.seconds = time.perf_counter() - start
    result.peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def in_fresh_process(function: Callable[..., Any], *args: Any) -> Any:
    """So that each side has its own peak memory, and inherits nothing."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def eight_lanes() -> dict[str, str]:
    """Environment variables that compile the kernels as for an x86 processor with AVX2 and no AVX-512."""
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    features.update({name: False for name in features if name.startswith(("avx512", "avx10", "evex"))})
    return {"NUMBA_CPU_NAME": "znver3", "NUMBA_CPU_FEATURES": features.flatten()}


def with_eight_lanes(function: Callable[..., Any], *args: Any) -> Any:
    with mock.patch.dict(os.environ, eight_lanes()):
        return in_fresh_process(function, *args)


def scores(wv: Any) -> dict[str, float]:
    """WordSim-353, SimLex-999, and Google's analogies among the top 30,000 words, by gensim's own methods."""
    from gensim.test.utils import datapath

    found = {}
    try:
        for name, file in ("WS-353", "wordsim353.tsv"), ("SimLex", "simlex999.txt"):
            found[name] = float(wv.evaluate_word_pairs(datapath(file))[1][0])
        found["analogy"] = wv.evaluate_word_analogies(datapath("questions-words.txt"), restrict_vocab=30_000)[0]
    except ValueError:  # not English
        pass
    return found


def interleave(title: str, sides: Mapping[str, Callable[[int], Result]], rounds: int) -> dict[str, list[Result]]:
    """Run each side in turn with seeds 1 to `rounds`, and print how the first side compares with the others."""
    results: dict[str, list[Result]] = {name: [] for name in sides}
    for seed in range(1, rounds + 1):
        for name, side in sides.items():
            results[name].append(side(seed))
            print(f"  {title}, seed {seed}: {_line(name, results[name][-1:])}", file=sys.stderr, flush=True)
    print(title)
    for name, runs in results.items():
        print(f"  {_line(name, runs)}")
    ours, *peers = results
    for peer in peers:
        ratios = [theirs.seconds / mine.seconds for mine, theirs in zip(results[ours], results[peer], strict=True)]
        print(
            f"  {ours} is {statistics.median(ratios):.2f}x {peer} ({min(ratios):.2f} to {max(ratios):.2f})", flush=True
        )
    return results


def _line(name: str, runs: Sequence[Result]) -> str:
    """The median time, the highest peak and the mean scores."""
    parts = [f"{name:<12}{statistics.median(run.seconds for run in runs):8.2f} s"]
    if runs[0].peak:
        parts.append(f"{max(run.peak or 0 for run in runs) / 1e6:6.0f} MB")
    parts += [f"{score} {statistics.fmean(run.scores[score] for run in runs):.4f}" for score in runs[0].scores]
    return "  ".join(parts)
