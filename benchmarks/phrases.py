"""Phrases against gensim's: learning and freezing, and joining a corpus on its way into training.

Usage: python benchmarks/phrases.py CORPUS [ROUNDS]

Both sides learn from the same lists of words. Joining is timed twice. One pass is what phrases add to a trainer's
reading: word ids to word ids for us, and lists to lists for gensim. A whole training is every pass that Word2Vec makes
over lists in five epochs, with our reading of the lists but without gensim's, which is part of its training.
"""

import sys
from collections import deque
from pathlib import Path

from gensim.models import phrases as stock
from harness import Result, interleave, timed

from w2vtui import Corpus, Phrases
from w2vtui.models.inputs import Reader


def main(path: str, rounds: str = "1") -> None:
    with Path(path).open(encoding="utf-8") as lines:
        sentences = [line.split() for line in lines]
    frozen, corpus = {}, Corpus.from_sentences(sentences)

    def learn(kind: type) -> Result:
        with timed() as result:
            frozen[kind] = kind(sentences, connector_words=stock.ENGLISH_CONNECTOR_WORDS).freeze()
        return Result(result.seconds)

    def one_pass(kind: type) -> Result:
        with timed() as result:
            Reader().read(frozen[kind][corpus], None) if kind is Phrases else deque(frozen[kind][sentences], 0)
        return Result(result.seconds)

    def training(kind: type) -> Result:
        joined, reader = frozen[kind][sentences], Reader()
        with timed() as result:
            for _ in range(2 if kind is Phrases else 6):
                reader.read(joined, None) if kind is Phrases else deque(joined, 0)
        return Result(result.seconds)

    Reader().read(Phrases(sentences[:50_000]).freeze()[sentences[:50_000]], None)  # compiles the kernels
    steps = {"Learning and freezing": learn, "Joining, one pass": one_pass, "Joining, a whole training": training}
    for title, step in steps.items():
        sides = {"w2vtui": lambda _, step=step: step(Phrases), "gensim": lambda _, step=step: step(stock.Phrases)}
        interleave(title, sides, int(rounds))
    assert frozen[Phrases].phrasegrams == frozen[stock.Phrases].phrasegrams


if __name__ == "__main__":
    main(*sys.argv[1:])
