"""A simulation of training on many cores, for a machine with few: scores, shared cache lines, and the serial share.

The real kernel runs on real threads, all on one core. Each gives way to the next after it has scored a batch of terms
and before it writes a row. So its copies are as stale as if every worker had a core, and hot rows merge as they would.
Two writes never fall in the same instant, which is why the lines that they would share are counted apart.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

os.environ["NUMBA_CACHE_DIR"] = (_cache := tempfile.TemporaryDirectory()).name  # these kernels are not the product's

import numpy as np
from harness import scores
from numba import types
from numba.extending import intrinsic
from window_models import MODELS, maker

from w2vtui import read_corpus
from w2vtui.models.window import trainer
from w2vtui.models.window.job import WindowJob
from w2vtui.training.loop import Loop
from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import LINE
from w2vtui_kernels.team import give_way
from w2vtui_kernels.window import train

TAKE_TURNS, TILES, UNSEEN = range(3)
BOARD = np.zeros(3, np.int64)
"""Whether threads give way, the tiles that have ended, and the sum of those that ended while another was open."""


@intrinsic
def board(_):
    kind = types.CPointer(types.int64)
    return kind(), lambda context, *_: context.get_constant(types.intp, BOARD.ctypes.data).inttoptr(
        context.get_value_type(kind)
    )


def interleave_the_kernel() -> None:
    read_inputs, find_errors, write_inputs = train.read_inputs, train.find_errors, train.write_inputs

    def read(inputs, windows, span, tile, shape):
        board()[UNSEEN] -= board()[TILES]
        read_inputs(inputs, windows, span, tile, shape)

    def errors(scores, targets, weights, count, rate, out):
        if board()[TAKE_TURNS]:
            give_way()
        return find_errors(scores, targets, weights, count, rate, out)

    def write(inputs, windows, span, tile, shape):
        write_inputs(inputs, windows, span, tile, shape)
        board()[UNSEEN] += board()[TILES]
        board()[TILES] += 1

    train.read_inputs, train.find_errors, train.write_inputs = map(inline, (read, errors, write))


def shared_lines(model, corpus, tiles: int = 100) -> tuple[float, float]:
    """The cache lines that a tile writes and another open tile writes too: their share of its own, and their number."""
    job, written = WindowJob(model, corpus, None, None, corpus.words), []
    job.trainer.bind()
    shape, outputs, (starts, buckets) = job.trainer.shape, job.trainer.outputs, job.trainer.units
    for start in range(0, model.workers * job.size, job.size):
        start %= len(corpus.ids) - job.size
        windows, noise, *_ = job.trainer.plan(corpus.ids, job.lookup, np.uint64(1), (start, start + job.size))
        pool, own = shape.sets * shape.draws, []
        for tile in range(min(tiles, len(windows.words) // shape.positions)):
            words = windows.words[tile * shape.positions :][: shape.positions].tolist()
            rows = {("word", word) for word in words}
            if len(buckets):
                rows |= {("ngram", row) for word in words for row in buckets[starts[word] : starts[word + 1]]}
            if shape.negative:
                contexts = [*words, *noise[tile * pool :][:pool]]
                rows |= {("context", word) for word in contexts if word >= outputs.hot_contexts.last}
            if shape.top:
                nodes = np.concatenate(model.wv.expandos["point"][words])
                rows |= {("node", node) for node in nodes if node < outputs.hot_nodes.first}
            own.append(rows)
        written.append(own)
    counts = [Counter(row for rows in together for row in rows) for together in zip(*written, strict=False)]
    shared = sum(n for each in counts for n in each.values() if n > 1)
    return shared / sum(each.total() for each in counts), shared * (shape.size / LINE + 1) / len(counts) / model.workers


def python_time(model, corpus) -> float:
    """The seconds that a chunk holds the GIL: the loop over real chunks, with kernels that are given no words."""
    job, plan = WindowJob(model, corpus, None, None, corpus.words), trainer.plan_chunk
    with mock.patch.object(trainer, "plan_chunk", lambda ids, span, *how: plan(ids, (span[0], span[0] + 1), *how)):
        job.trainer.hot_visits = [np.zeros(0)] * 2  # copied by the kernel, without the GIL
        job.state, job.settle = dict, lambda: None  # once a call, and not once a chunk
        began = time.process_time()
        Loop(model, job, job.epochs, 2).run()
    return (time.process_time() - began) / (job.epochs * -(-len(corpus.ids) // job.size))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 16, 64], help="the first gives the serial share")
    args = parser.parse_args()
    corpus = read_corpus(args.corpus)
    interleave_the_kernel()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    trainer.usable_cpus = lambda: max(args.workers)
    for name in args.models:
        for workers in args.workers:
            model = maker("w2vtui", name)(workers=workers)
            model.build_vocab(corpus)
            BOARD[:], began = (workers > 1, 0, 0), time.process_time()
            model.train(corpus, total_words=corpus.words, epochs=model.epochs)
            seconds, unseen = time.process_time() - began, BOARD[UNSEEN] / BOARD[TILES]
            found = "  ".join(f"{key} {value:.3f}" for key, value in scores(model.wv).items())
            share, lines = shared_lines(model, corpus)
            print(f"{name}, {workers} workers: {found}; {unseen:.1f} tiles end during a tile", end="")
            print(f"; a tile shares {lines:.0f} lines, or {share:.0%} of those that it writes", flush=True)
            if workers == args.workers[0]:
                BOARD[TAKE_TURNS] = 0
                size = WindowJob(model, corpus, None, None, corpus.words).size
                chunk, python = seconds / (model.epochs * len(corpus.ids) / size), python_time(model, corpus)
                print(
                    f"  Python has {python * 1e6:.0f} µs of a chunk's {chunk * 1e3:.1f} ms: 1 in {chunk / python:.0f}"
                )


if __name__ == "__main__":
    main()
