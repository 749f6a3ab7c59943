"""Full softmax from counts: time, scores, and its share of the machine's matrix-product rate.

    python benchmarks/softmax.py CORPUS [--workers 2] [--rounds 3] [--top 20000] [--all-words] [--avx2]

The rate is that of NumPy's BLAS on large square matrices with as many threads, taken just before each run. Only the
three products of the model count as work, and all of training counts as time. With --avx2, OpenBLAS has 8 lanes too.
"""

import argparse
import os
import time
import timeit
from functools import partial
from pathlib import Path

from harness import Result, in_fresh_process, interleave, scores, timed, with_eight_lanes


class Clock:
    reads_live_arrays = True

    def on_train_begin(self, model: object) -> None:
        self.began = time.perf_counter()

    def on_train_end(self, model: object) -> None:
        self.seconds = time.perf_counter() - self.began


def product_rate(workers: int) -> float:
    import numpy as np
    from threadpoolctl import threadpool_limits

    a, out = np.ones((2, 3072, 3072), np.float32)
    with threadpool_limits(workers):
        return 2 * len(a) ** 3 / min(timeit.repeat(partial(np.matmul, a, a.copy(), out=out), number=1, repeat=6))


def ours(corpus: Path, top: int | None, workers: int, memory: int | None, rate: float, seed: int) -> Result:
    from w2vtui import SoftmaxSkipGram
    from w2vtui.models.counts.softmax_job import schedule

    clock = Clock()
    with timed() as result:
        settings = {"max_final_vocab": top, "workers": workers, "memory": memory, "seed": seed}
        model = SoftmaxSkipGram(corpus_file=corpus, callbacks=[clock], **settings)
    words = len(model.wv)
    flops = 6 * words**2 * model.vector_size * model.epochs * schedule(words)[1] / clock.seconds
    result.scores = scores(model.wv) | {"loss": model.losses[-1], "GFLOP/s": flops / 1e9, "share": flops / rate}
    return result


def counts_size(corpus: Path, top: int) -> int:
    """It also fills the cache of compiled kernels."""
    from w2vtui import SoftmaxSkipGram

    return SoftmaxSkipGram(corpus_file=corpus, max_final_vocab=top, epochs=1).cooccurrences.nbytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--top", type=int, default=20_000, help="max_final_vocab")
    parser.add_argument("--all-words", action="store_true", help="add one run on the whole vocabulary")
    parser.add_argument("--avx2", action="store_true", help="time the kernels without AVX-512")
    args = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]  # they could slow the yardstick
    if args.avx2:
        os.environ["OPENBLAS_CORETYPE"] = "Haswell"
    process = with_eight_lanes if args.avx2 else in_fresh_process

    def side(top: int | None, memory: int | None, seed: int) -> Result:
        rate = in_fresh_process(product_rate, args.workers)
        return process(ours, args.corpus, top, args.workers, memory, rate, seed)

    quarter = process(counts_size, args.corpus, args.top) // 4
    sides = {"w2vtui": partial(side, args.top, None), "spilled": partial(side, args.top, quarter)}
    title = f"Full softmax, {args.workers} workers{', 8 lanes' if args.avx2 else ''}"
    interleave(f"{title}, top {args.top:,} words; spilled has a budget of {quarter / 1e6:.0f} MB", sides, args.rounds)
    if args.all_words:
        interleave(f"{title}, all words", {"w2vtui": partial(side, None, None)}, 1)


if __name__ == "__main__":
    main()
