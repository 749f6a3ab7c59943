"""Skip-gram with chosen settings, against gensim at its defaults: python benchmarks/defaults.py CORPUS"""

import argparse
from functools import partial

import gensim.models
from harness import Result, interleave, scores, timed

import w2vtui
from w2vtui.machine import usable_cpus


def train(kind: type, corpus: str, settings: dict, seed: int) -> Result:
    """Only `train` is timed."""
    model = kind(seed=seed, workers=usable_cpus(), **settings)
    model.build_vocab(corpus_file=corpus)
    with timed() as result:
        model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=model.epochs)
    return Result(result.seconds, scores=scores(model.wv))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a sentence a line; a round takes about 20 s for each million words")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    chosen = w2vtui.suggest(arguments.corpus)
    w2vtui.Word2Vec(w2vtui.read_corpus("sample:topics"), sg=1)  # loads the kernels
    sides = {
        "chosen": partial(train, w2vtui.Word2Vec, arguments.corpus, chosen),
        "gensim": partial(train, gensim.models.Word2Vec, arguments.corpus, {"sg": 1}),
    }
    interleave(str(chosen), sides, arguments.rounds)


if __name__ == "__main__":
    main()
