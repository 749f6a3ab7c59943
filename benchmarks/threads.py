"""How the speed of `train` grows with the workers, ours and gensim's, in millions of corpus words a second."""

import argparse
import copy
import statistics
from collections import defaultdict
from pathlib import Path

from harness import scores, timed
from window_models import MODELS, PACKAGES, maker

from w2vtui.corpus.reading import read_corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2, 4, 8, 16], help="our scores are for the last")
    parser.add_argument("--gensim-threads", type=int, nargs="*", default=[], help="each trains one epoch, once")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    corpus = read_corpus(args.corpus)
    sources = {"w2vtui": {"corpus_iterable": corpus}, "gensim": {"corpus_file": str(args.corpus)}}

    for name in args.models:
        untrained = {
            side: maker(PACKAGES[side], name)() for side in ["w2vtui", "gensim"][: 1 + bool(args.gensim_threads)]
        }
        for side, model in untrained.items():
            model.build_vocab(**sources[side])
        runs = [("w2vtui", n, args.epochs, seed) for seed in range(1, args.rounds + 1) for n in args.threads]
        runs[len(args.threads) : len(args.threads)] = [("gensim", n, 1, 1) for n in args.gensim_threads]
        speeds, scored = defaultdict(list), []
        for side, workers, epochs, seed in runs:
            model = copy.deepcopy(untrained[side])
            model.workers, model.seed = workers, seed
            with timed() as result:
                model.train(**sources[side], total_words=corpus.words, epochs=epochs)
            speeds[side, workers].append(epochs * corpus.words / result.seconds / 1e6)
            if (side, workers) == ("w2vtui", args.threads[-1]):
                scored.append(scores(model.wv))
        print(name, *(f"{key} {statistics.fmean(each[key] for each in scored):.4f}" for key in scored[0]), sep="  ")
        for (side, workers), found in speeds.items():
            fewest = min(n for other, n in speeds if other == side)
            speed, gain = statistics.median(found), statistics.median(found) / statistics.median(speeds[side, fewest])
            print(
                f"  {side:<7}{workers:3} workers {speed:7.2f} ({min(found):.2f} to {max(found):.2f}) {gain:5.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
