"""What watching costs: stock gensim with and without a Monitor, and publishing snapshots of a large vocabulary.

python benchmarks/monitor.py stock CORPUS
python benchmarks/monitor.py publish
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import gensim.models
import numpy as np
from harness import Result, in_fresh_process, interleave, timed

from w2vtui import Monitor, Word2Vec
from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.sentences import BREAK
from w2vtui.runs.home import new_run
from w2vtui.runs.liveness import show_interest
from w2vtui.runs.reader import Run
from w2vtui.runs.snapshots import SnapshotWriter


@contextmanager
def watching(how: str) -> Iterator[list[Monitor]]:
    """The callbacks for "bare", "monitor" or "viewer". The viewer only asks for snapshots, and draws nothing."""
    if how == "bare":
        yield []
        return
    with tempfile.TemporaryDirectory() as scratch:
        monitor, over = Monitor(new_run(Path(scratch, "run"), listed=False), resume=True, quiet=True), threading.Event()

        def view() -> None:
            while how == "viewer" and not over.wait(0.5):
                show_interest(monitor.path)

        viewer = threading.Thread(target=view)
        viewer.start()
        try:
            yield [monitor]
        finally:
            over.set()
            viewer.join()


def train(model: Any, how: str, **source: Any) -> Result:
    model.build_vocab(**source)
    totals = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
    with watching(how) as callbacks:
        with timed() as result:
            model.train(**source, **totals, epochs=model.epochs, callbacks=callbacks)
        if callbacks and isinstance(model, Word2Vec):
            began = time.perf_counter()
            Run(callbacks[0].path).snapshot()
            result.scores["seconds to open"] = time.perf_counter() - began
    return result


def stock(args: argparse.Namespace, mode: str, how: str, seed: int) -> Result:
    kind = gensim.models.FastText if args.model == "fasttext" else gensim.models.Word2Vec
    model = kind(sg=int(args.model != "cbow"), epochs=args.epochs, workers=args.workers, seed=seed)
    if mode == "corpus_file":
        return train(model, how, corpus_file=args.corpus)
    return train(model, how, corpus_iterable=list(gensim.models.word2vec.LineSentence(args.corpus)))


def large(args: argparse.Namespace, how: str, seed: int) -> Result:
    """Every word comes up twenty times, in random sentences."""
    words = np.random.default_rng(seed).permutation(np.tile(np.arange(args.words, dtype=np.int32), 20))
    ids = np.pad(words.reshape(-1, 20), [(0, 0), (0, 1)], constant_values=BREAK).ravel()
    corpus = Corpus([f"w{word}" for word in range(args.words)], np.full(args.words, 20), ids)
    Word2Vec([["warm", "up"]], sg=1, min_count=1, workers=1)
    model = Word2Vec(sg=1, epochs=args.epochs, workers=args.workers, seed=seed)
    publish, spent = SnapshotWriter.publish, []

    def counted(*args: Any) -> None:
        began = time.thread_time()
        publish(*args)
        spent.append(time.thread_time() - began)

    with mock.patch.object(SnapshotWriter, "publish", counted):
        result = train(model, how, corpus_iterable=corpus)
    # Wall times vary by more than the cost, so count it too. The last snapshot is written for any run.
    result.scores["live snapshots"] = len(spent[:-1])
    result.scores["their share of the workers' time"] = sum(spent[:-1]) / (result.seconds * args.workers)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["stock", "publish"])
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("--model", choices=["cbow", "sgns", "fasttext"], default="cbow", help="cbow is the hardest")
    parser.add_argument("--words", type=int, default=1_000_000, help="the vocabulary for `publish`")
    parser.add_argument("--sides", nargs="+", default=["monitor", "viewer", "bare"], help="for `publish`")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if args.what == "publish":
        sides = {how: partial(in_fresh_process, large, args, how) for how in args.sides}
        interleave(f"Our SGNS on {args.words:,} words", sides, args.rounds)
    elif args.corpus is None:
        parser.error("stock needs a corpus")
    else:
        for mode in "corpus_file", "sentences":
            sides = {how: partial(in_fresh_process, stock, args, mode, how) for how in ("bare", "viewer")}
            interleave(f"Stock gensim, {args.model}, {mode}", sides, args.rounds)


if __name__ == "__main__":
    main()
