"""Documents' vectors: speed beside a loop over gensim's `get_mean_vector`, and accuracy beside TF-IDF.

    python benchmarks/documents.py speed TEXT [--rounds 3]
    python benchmarks/documents.py accuracy LABELLED...

TEXT has a document a line. LABELLED is JSON Lines with the keys `text` and `label`, in random order: the first 60% are
trained on, word vectors included, and the rest are scored.
"""

import argparse
import json
import warnings
from itertools import islice
from pathlib import Path

import gensim
import numpy as np
from harness import Result, interleave, timed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from w2vtui import Notice, Vectorizer, Word2Vec


def gensim_means(wv: gensim.models.KeyedVectors, documents: list[list[str]]) -> np.ndarray:
    return np.array([wv.get_mean_vector(words or [""]) for words in documents])


def speed(path: Path, rounds: int) -> None:
    with path.open() as file:
        texts = list(islice(file, 100_000))
    lists = [text.split() for text in texts]
    wv = Word2Vec(lists, epochs=1).wv
    vectorizer = Vectorizer(wv, tokens="whitespace").fit()
    vectorizer.transform([*texts[:1], *lists])  # compiles
    sides = {
        "texts": (lambda: vectorizer.transform(texts), lambda: gensim_means(wv, [text.split() for text in texts])),
        "lists of tokens": (lambda: vectorizer.transform(lists), lambda: gensim_means(wv, lists)),
    }
    for name, pair in sides.items():

        def side(work):
            def run(_: int) -> Result:
                with timed() as result:
                    work()
                return result

            return run

        title = f"{len(texts):,} {name}, {sum(map(len, lists)):,} words"
        interleave(title, dict(zip(("w2vtui", "gensim"), map(side, pair), strict=True)), rounds)


def accuracy(path: Path) -> None:
    records = [json.loads(line) for line in path.read_text().splitlines()]
    texts, labels = [record["text"] for record in records], np.array([record["label"] for record in records])
    cut, lists = len(texts) * 6 // 10, [gensim.utils.simple_preprocess(text) for text in texts]
    features = {
        "sif": Vectorizer().fit(texts[:cut]).transform(texts),
        "mean": Vectorizer(weighting="mean").fit(texts[:cut]).transform(texts),
        "TF-IDF": TfidfVectorizer().fit(texts[:cut]).transform(texts),
        "gensim": gensim_means(gensim.models.Word2Vec(lists[:cut], workers=1).wv, lists),
    }
    print(f"{path.name}: accuracy of logistic regression at C=1 and C=100")
    for name, rows in features.items():
        fitted = (LogisticRegression(C=c, max_iter=300).fit(rows[:cut], labels[:cut]) for c in (1, 100))
        print(f"  {name:<8}", *(f"{each.score(rows[cut:], labels[cut:]):.3f}" for each in fitted), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "accuracy"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", Notice)
    for each in arguments.paths:
        if arguments.what == "speed":
            speed(each, arguments.rounds)
        else:
            accuracy(each)
