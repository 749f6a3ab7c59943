"""Phrases against gensim's: learning and freezing, and joining a corpus on its way into training.

Usage: python benchmarks/phrases.py CORPUS [ROUNDS]

Both sides get the same lists of words. Joining ends where a trainer begins: at word ids for us, and at lists of words
for gensim, which its trainer has yet to look up.
"""

import sys
from collections import deque
from pathlib import Path

from gensim.models import phrases as stock
from harness import Result, interleave, timed

from w2vtui import Phrases
from w2vtui.models.inputs import Reader


def main(path: str, rounds: str = "2") -> None:
    with Path(path).open(encoding="utf-8") as lines:
        sentences = [line.split() for line in lines]
    frozen = {}

    def learn(kind: type) -> Result:
        with timed() as result:
            frozen[kind] = kind(sentences, connector_words=stock.ENGLISH_CONNECTOR_WORDS).freeze()
        return Result(result.seconds)

    def join(kind: type) -> Result:
        with timed() as result:
            joined = frozen[kind][sentences]
            Reader().store(joined, None) if kind is Phrases else deque(joined, 0)
        return Result(result.seconds)

    Reader().store(Phrases(sentences[:50_000])[sentences[:50_000]], None)  # compiles the kernels
    for title, step in ("Learning and freezing", learn), ("Joining", join):
        sides = {"w2vtui": lambda _, step=step: step(Phrases), "gensim": lambda _, step=step: step(stock.Phrases)}
        interleave(title, sides, int(rounds))
    assert frozen[Phrases].phrasegrams == frozen[stock.Phrases].phrasegrams


if __name__ == "__main__":
    main(*sys.argv[1:])
