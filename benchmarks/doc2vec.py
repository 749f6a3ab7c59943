"""Doc2Vec against stock gensim: training, inference, and how well the vectors find and classify labelled documents."""

import argparse
import importlib
import time
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models.doc2vec import TaggedDocument
from harness import Result, in_fresh_process, interleave, timed
from window_models import PACKAGES

QUERIES = 2000
MODELS = {
    "dbow": {"dm": 0},
    "dm": {"dm": 1},
    "dm-sum": {"dm": 1, "cbow_mean": 0},
    "dbow-words": {"dm": 0, "dbow_words": 1},
}


def quality(known: np.ndarray, labels: np.ndarray, new: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """The share of a new document's ten nearest that have its label, and the accuracy of ridge regression."""
    known, new = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in (known, new))
    nearest = np.argpartition(-new @ known.T, 10)[:, :10]
    known, new = (np.c_[vectors, np.ones(len(vectors))] for vectors in (known, new))
    weights = np.linalg.solve(known.T @ known + np.eye(known.shape[1]), known.T @ np.eye(labels.max() + 1)[labels])
    return {"P@10": (labels[nearest] == truth[:, None]).mean(), "accuracy": ((new @ weights).argmax(1) == truth).mean()}


def measure(package: str, settings: dict, path: Path, seed: int) -> Result:
    """Every fifth document is held out. gensim infers in a loop, as it has no other way."""
    names, texts = zip(*(line.split("\t", 1) for line in path.read_text("utf-8").splitlines()), strict=True)
    labels, held = np.unique(names, return_inverse=True)[1], np.arange(len(texts)) % 5 == 0
    new = [text.split() for text in texts[::5]]
    documents = [TaggedDocument(texts[at].split(), [n]) for n, at in enumerate(np.flatnonzero(~held))]
    make = partial(importlib.import_module(package).Doc2Vec, seed=seed, **settings)
    make(documents[:20], min_count=1).infer_vector(documents[0].words)  # loads the kernels
    model = make()
    model.build_vocab(documents)
    with timed() as result:
        model.train(documents, total_examples=model.corpus_count, epochs=model.epochs)
    rates, vectors = {}, None
    for name in ["infer_vector", "infer_vectors"][: 1 + hasattr(model, "infer_vectors")]:
        began = time.perf_counter()
        vectors = model.infer_vectors(new) if name == "infer_vectors" else np.array(list(map(model.infer_vector, new)))
        rates[f"{name} documents/s"] = len(new) / (time.perf_counter() - began)
    result.scores = quality(model.dv.vectors, labels[~held], vectors[:QUERIES], labels[held][:QUERIES]) | rates
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, help="a label, a tab and the words on each line")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["dbow", "dm", "dbow-words"])
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name in args.models:
        settings = MODELS[name] | {"workers": args.workers, "epochs": args.epochs}
        sides = {
            side: partial(in_fresh_process, measure, package, settings, args.documents)
            for side, package in PACKAGES.items()
        }
        interleave(f"{name} on {args.documents.name}: train", sides, args.rounds)


if __name__ == "__main__":
    main()
