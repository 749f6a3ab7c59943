"""GloVe from text to vectors, beside Stanford's C programs, and with a quarter of the memory that its counts take.

    python benchmarks/glove.py CORPUS [PEER] [--workers 2] [--rounds 3] [--avx2]

PEER is a folder that holds vocab_count, cooccur, shuffle and glove, built by you from Stanford's source.
"""

import argparse
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import Result, in_fresh_process, interleave, scores, timed, with_eight_lanes

SIZE, WINDOW, X_MAX, EPOCHS, MIN_COUNT = 100, 10, 10, 15, 5


def ours(corpus: Path, workers: int, memory: int | None, seed: int) -> Result:
    with timed() as imports:
        from w2vtui import GloVe
    settings = {"vector_size": SIZE, "window": WINDOW, "x_max": X_MAX, "epochs": EPOCHS, "min_count": MIN_COUNT}
    with timed() as result:
        model = GloVe(corpus_file=corpus, workers=workers, memory=memory, seed=seed, **settings)
    result.scores = scores(model.wv) | {"cost": model.losses[-1], "imports (s, not timed)": imports.seconds}
    return result


def counts_size(corpus: Path) -> int:
    """It also fills the cache of compiled kernels."""
    from w2vtui import GloVe

    return GloVe(
        corpus_file=corpus, vector_size=SIZE, window=WINDOW, min_count=MIN_COUNT, epochs=1
    ).cooccurrences.nbytes


def stanford(corpus: Path, peer: Path, workers: int, seed: int) -> Result:
    from gensim.models import KeyedVectors

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(program: str, options: str, source: Path, out: str) -> str:
            with source.open("rb") as stdin, (folder / out).open("wb") as stdout:
                command = [peer / program, *options.split()]
                done = subprocess.run(
                    command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, cwd=folder, check=True
                )
            return done.stderr.decode(errors="replace")

        fit = f"-vector-size {SIZE} -x-max {X_MAX} -iter {EPOCHS} -threads {workers} -seed {seed}"
        files = "-input-file shuffled -vocab-file vocab -save-file vectors -binary 1"
        with timed() as result:
            run("vocab_count", f"-min-count {MIN_COUNT}", corpus, "vocab")
            run("cooccur", f"-vocab-file vocab -window-size {WINDOW} -memory 4", corpus, "counts")
            run("shuffle", f"-memory 4 -seed {seed}", folder / "counts", "shuffled")
            log = run("glove", f"{fit} {files}", corpus, "log")
        words = [line.rpartition(b" ")[0].decode() for line in (folder / "vocab").read_bytes().splitlines()]
        halves = np.fromfile(folder / "vectors.bin").reshape(2, len(words), SIZE + 1)
    wv = KeyedVectors(SIZE)
    wv.add_vectors(words, halves.sum(axis=0)[:, :SIZE])
    return Result(result.seconds, None, scores(wv) | {"cost": float(re.findall(r"cost: (\S+)", log)[-1])})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("peer", type=Path, nargs="?")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="also time the kernels without AVX-512")
    args = parser.parse_args()
    corpus = args.corpus.resolve()
    quarter = in_fresh_process(counts_size, corpus) // 4
    sides = {
        "w2vtui": partial(in_fresh_process, ours, corpus, args.workers, None),
        "spilled": partial(in_fresh_process, ours, corpus, args.workers, quarter),
    }
    if args.avx2:
        with_eight_lanes(counts_size, corpus)
        sides["8 lanes"] = partial(with_eight_lanes, ours, corpus, args.workers, None)
    if args.peer:
        sides["Stanford"] = partial(in_fresh_process, stanford, corpus, args.peer.resolve(), args.workers)
    interleave(f"GloVe, {args.workers} workers; spilled has a budget of {quarter / 1e6:.0f} MB", sides, args.rounds)


if __name__ == "__main__":
    main()
