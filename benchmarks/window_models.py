"""SGNS, CBOW, hierarchical softmax and FastText against stock gensim, taking turns on one corpus."""

import argparse
import ast
import importlib
import tempfile
from functools import partial
from pathlib import Path

from harness import Result, in_fresh_process, interleave, scores, timed

MODELS = {
    "sgns": ("Word2Vec", {"sg": 1}),
    "cbow": ("Word2Vec", {"sg": 0}),
    "hs": ("Word2Vec", {"sg": 1, "hs": 1, "negative": 0}),
    "fasttext": ("FastText", {"sg": 1}),
}
PARTS = {
    "train": "train, from a file",
    "vocab": "build_vocab, from a file",
    "file": "constructor to vectors, from a file",
    "list": "constructor to vectors, from lists of words",
}


def measure(package: str, name: str, part: str, corpus: Path, settings: dict, score: bool, seed: int) -> Result:
    class_name, mode = MODELS[name]
    make = partial(getattr(importlib.import_module(package), class_name), seed=seed, **mode | settings)
    with tempfile.TemporaryDirectory() as folder:  # load the kernels
        Path(folder, "tiny.txt").write_text("a b c\n" * 9)
        make(corpus_file=f"{folder}/tiny.txt", min_count=1, **{"bucket": 9} if class_name == "FastText" else {})
    if part in ("file", "list"):
        source = {"corpus_file": str(corpus)}
        if part == "list":
            source = {"sentences": [line.split() for line in corpus.read_text(encoding="utf-8").splitlines()]}
        with timed() as result:
            model = make(**source)
    else:
        model = make()
        with timed() as result:
            model.build_vocab(corpus_file=str(corpus))
        if part == "vocab":
            return result
        with timed() as result:
            model.train(corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=model.epochs)
    result.scores = scores(model.wv) if score else {}
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["sgns"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["train"], help="what to time")
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=VALUE", help="gensim's arguments, for both sides")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, nargs="+", help="compare our own speed at these numbers of workers")
    parser.add_argument("--no-scores", action="store_true")
    args = parser.parse_args()
    settings = {name: ast.literal_eval(value) for name, value in (pair.split("=") for pair in args.set)}
    sides = {"w2vtui": ("w2vtui", args.workers), "gensim": ("gensim.models", args.workers)}
    if args.threads:
        sides = {f"{count} workers": ("w2vtui", count) for count in args.threads}
    for name in args.models:
        for part in args.parts:
            runs = {
                side: partial(
                    in_fresh_process,
                    measure,
                    package,
                    name,
                    part,
                    args.corpus,
                    settings | {"workers": workers},
                    not args.no_scores,
                )
                for side, (package, workers) in sides.items()
            }
            interleave(" ".join([f"{name}: {PARTS[part]}", *args.set]), runs, args.rounds)


if __name__ == "__main__":
    main()
