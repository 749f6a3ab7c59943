"""Against gensim, from constructor to vectors, changing one thing at a time: model, settings, interface and corpus."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from gensim.test.utils import datapath
from harness import Result, in_fresh_process, interleave, timed
from window_models import MODELS, PACKAGES, Rereading, compare, maker

SETTINGS = [{"vector_size": 50}, {"vector_size": 300}, {"window": 2}, {"window": 15}, {"negative": 15}]
SCRIPT = "from {package} import Word2Vec; Word2Vec(corpus_file={corpus!r}, sg={sg}, workers={workers}, seed={seed})"


def write(path: Path, lines: list[list[int]]) -> Path:
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    return path


def walks(folder: Path, nodes: int = 1_000_000, length: int = 10) -> Path:
    """One walk from each node of a random graph in which every node has eight edges."""
    rng = np.random.default_rng(0)
    edges, steps = rng.integers(nodes, size=(nodes, 8)), [rng.permutation(nodes)]
    while len(steps) < length:
        steps.append(edges[steps[-1], rng.integers(8, size=nodes)])
    return write(folder / "walks", np.column_stack(steps).tolist())


def baskets(folder: Path, count: int = 1_000_000, items: int = 50_000) -> Path:
    """3 to 8 items each, with Zipf's popularity."""
    rng, odds = np.random.default_rng(0), 1 / np.arange(1, items + 1)
    rows = rng.choice(items, (count, 8), p=odds / odds.sum()).tolist()
    return write(folder / "baskets", [row[:size] for row, size in zip(rows, rng.integers(3, 9, count), strict=True)])


def one_line(folder: Path, corpus: Path) -> Path:
    (folder / "one-line").write_bytes(corpus.read_bytes().replace(b"\n", b" "))
    return folder / "one-line"


def script(package: str, sg: int, workers: int, seed: int) -> Result:
    source = SCRIPT.format(package=package, corpus=datapath("lee_background.cor"), sg=sg, workers=workers, seed=seed)
    with timed() as result:
        subprocess.run([sys.executable, "-c", source], check=True)
    return Result(result.seconds)


def calls(package: str, model: str, corpus: Path, workers: int, seed: int) -> Result:
    trained = maker(package, model, workers=workers, seed=seed)()
    trained.build_vocab(corpus_file=str(corpus))
    with timed() as result:
        for sentence in islice(Rereading(corpus), 100):
            trained.train([sentence], total_examples=1, epochs=1)
    return Result(result.seconds)


def main() -> None:
    groups = ["models", "settings", "interfaces", "corpora", "small", "calls"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    parser.add_argument("others", type=Path, nargs="*", help="more real corpora")
    parser.add_argument("--groups", nargs="+", choices=groups, default=groups)
    parser.add_argument("--base", choices=MODELS, default="sgns", help="the model for all but the first group")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scores", action="store_true")
    args = parser.parse_args()

    def cell(corpus: Path, part: str = "file", model: str = args.base, **settings: int) -> None:
        compare(
            model, part, corpus, {"epochs": args.epochs, "workers": args.workers} | settings, args.rounds, args.scores
        )

    if "models" in args.groups:
        for model in MODELS:
            cell(args.corpus, model=model)
    if "settings" in args.groups:
        for settings in SETTINGS:
            cell(args.corpus, **settings)
    if "interfaces" in args.groups:
        cell(args.corpus, "list")
        cell(args.corpus, "iterable")
    if "corpora" in args.groups:
        for corpus in args.others:
            cell(corpus)
        with tempfile.TemporaryDirectory() as folder:
            line = in_fresh_process(one_line, Path(folder), args.corpus)
            cell(line, "lines")  # gensim's corpus_file would skip nearly all of it
            cell(in_fresh_process(walks, Path(folder)), min_count=1)  # a child inherits our peak memory
            cell(in_fresh_process(baskets, Path(folder)))
    if "small" in args.groups:
        script("w2vtui", 1, args.workers, 0)  # fills the kernel cache
        for name, sg in ("SGNS", 1), ("CBOW", 0):
            sides = {side: partial(script, package, sg, args.workers) for side, package in PACKAGES.items()}
            interleave(f"{name} on the Lee corpus (60,000 words): the whole script", sides, max(args.rounds, 15))
    for model in ("sgns", "hs") if "calls" in args.groups else ():
        sides = {side: partial(calls, package, model, args.corpus, args.workers) for side, package in PACKAGES.items()}
        interleave(f"{model}: 100 calls of train, on one sentence each", sides, args.rounds)


if __name__ == "__main__":
    main()
