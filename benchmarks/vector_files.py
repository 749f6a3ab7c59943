"""Loading text, saving text and answering analogies, against gensim: python benchmarks/vector_files.py [VECTORS]"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from harness import Result, interleave, timed

from w2vtui import load_vectors
from w2vtui.analysis.scoring.judgements import standard
from w2vtui.analysis.scoring.scores import scores
from w2vtui.runs.sources import open_source
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.to_gensim import keyed_vectors
from w2vtui.vectors.writing import write_vectors


def random_vectors(count: int, size: int) -> Embedding:
    """Every word of the analogies is among them."""
    asked = sorted({word.lower() for question in standard("analogies").items for word in question})
    words = [*asked, *(f"word{number}" for number in range(count - len(asked)))]
    return Embedding(words, np.random.default_rng(0).normal(0, 0.3, (len(words), size)).astype(np.float32))


def measure(work: Callable[[], object], _seed: int) -> Result:
    with timed() as result:
        outcome = work()
    return Result(result.seconds, scores={"accuracy": outcome} if isinstance(outcome, float) else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", nargs="?", help="a run or a vector file; default: random vectors")
    parser.add_argument("--words", type=int, default=80_000)
    parser.add_argument("--restrict-vocab", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    source = open_source(arguments.vectors) if arguments.vectors else random_vectors(arguments.words, 100)
    embedding = Embedding(source.words, np.array(source.vectors))
    wv, limit, shape = keyed_vectors(embedding), arguments.restrict_vocab, "{:,} x {}".format(*embedding.vectors.shape)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.txt"), str(Path(folder, "theirs.txt"))
        jobs = {
            "saving text": (
                lambda: write_vectors(embedding, ours, "word2vec-text"),
                lambda: wv.save_word2vec_format(theirs),
            ),
            "loading text": (lambda: load_vectors(theirs), lambda: KeyedVectors.load_word2vec_format(theirs)),
            f"analogies among {limit:,} words": (
                lambda: scores(embedding, [standard.__wrapped__("analogies")], limit)[0].value,  # reading the file too
                lambda: wv.evaluate_word_analogies(datapath("questions-words.txt"), limit)[0],
            ),
        }
        for title, (w2vtui, gensim) in jobs.items():
            sides = {"w2vtui": partial(measure, w2vtui), "gensim": partial(measure, gensim)}
            interleave(f"{title}, {shape}", sides, arguments.rounds)


if __name__ == "__main__":
    main()
