"""SGNS, CBOW, hierarchical softmax and FastText against stock gensim, taking turns on one corpus."""

import argparse
import ast
import importlib
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from gensim.models.word2vec import LineSentence
from harness import Result, in_fresh_process, interleave, scores, timed, with_eight_lanes

PACKAGES = {"w2vtui": "w2vtui", "gensim": "gensim.models"}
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
    "lines": "constructor to vectors, from LineSentence",
    "iterable": "constructor to vectors, from an iterable that is read each epoch",
    "list": "constructor to vectors, from lists of words",
}


class Rereading:
    def __init__(self, corpus: Path) -> None:
        self.corpus = corpus

    def __iter__(self) -> Iterator[list[str]]:
        with self.corpus.open(encoding="utf-8") as lines:
            yield from map(str.split, lines)


def sentences(part: str, corpus: Path) -> dict:
    if part == "file":
        return {"corpus_file": str(corpus)}
    if part == "lines":
        return {"sentences": LineSentence(str(corpus))}
    return {"sentences": list(Rereading(corpus)) if part == "list" else Rereading(corpus)}


def maker(package: str, name: str, **settings: Any) -> Callable[..., Any]:
    """The model's constructor, with its kernels loaded."""
    class_name, mode = MODELS[name]
    make = partial(getattr(importlib.import_module(package), class_name), **mode | settings)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tiny.txt").write_text("a b c\n" * 9)
        tiny = {"min_count": 1, "sample": 0} | ({"bucket": 9} if class_name == "FastText" else {})
        make(corpus_file=f"{folder}/tiny.txt", **tiny)
    return make


def measure(package: str, name: str, part: str, corpus: Path, settings: dict, score: bool, seed: int) -> Result:
    make = maker(package, name, seed=seed, **settings)
    if part not in ("train", "vocab"):
        source = sentences(part, corpus)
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


def compare(name: str, part: str, corpus: Path, settings: dict, rounds: int, score: bool, avx2: bool = False) -> None:
    runs = {
        side: partial(in_fresh_process, measure, package, name, part, corpus, settings, score)
        for side, package in PACKAGES.items()
    }
    if avx2:
        runs["8 lanes"] = partial(with_eight_lanes, measure, "w2vtui", name, part, corpus, settings, score)
    given = (f"{key}={value}" for key, value in settings.items())
    interleave(" ".join([f"{name} on {corpus.name}: {PARTS[part]}", *given]), runs, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a sentence a line")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["sgns"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["train"], help="what to time")
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=VALUE", help="gensim's arguments, for both sides")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-scores", action="store_true")
    parser.add_argument("--avx2", action="store_true", help="also time the kernels without AVX-512")
    args = parser.parse_args()
    settings = {name: ast.literal_eval(value) for name, value in (pair.split("=") for pair in args.set)}
    for name, part in product(args.models, args.parts):
        given = settings | {"workers": args.workers}
        compare(name, part, args.corpus, given, args.rounds, not args.no_scores, args.avx2)


if __name__ == "__main__":
    main()
