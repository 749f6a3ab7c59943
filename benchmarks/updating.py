"""What an update learns and forgets, and what merging seeds gains. It measures quality, not speed.

    python benchmarks/updating.py OLD NEW

OLD and NEW are English texts in lower case. A quarter of the words of WordSim-353 and SimLex-999 are deleted from OLD,
so that many pairs have a word which only NEW can teach.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from w2vtui import Corpus, Word2Vec, read_corpus
from w2vtui.analysis.merging import merge
from w2vtui.analysis.neighbours import unit_rows
from w2vtui.analysis.scoring.judgements import standard_sets
from w2vtui.analysis.scoring.scores import scores
from w2vtui.models.update import Update
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.reading import as_embedding

SETTINGS = {"sg": 1, "alpha": 0.05, "epochs": 6, "sample": 2e-4, "workers": 1}
SETS = standard_sets()


def updated(source: str, text: Corpus, freeze: bool = False) -> Word2Vec:
    model, update = Word2Vec(**SETTINGS), Update(source, freeze)
    update.prepare(model, text)
    model.train(text, total_words=text.words, epochs=model.epochs, callbacks=[update])
    return model


def trained_on(source: str, text: Corpus) -> Word2Vec:
    """gensim's own way to go on."""
    model = Word2Vec.load(source)
    model.build_vocab(text, update=True)
    model.train(text, total_words=text.words, epochs=model.epochs)
    return model


def judge(name: str, found: Embedding, old: Embedding, known: set[str]) -> None:
    """Pairs of old words, analogies among the commonest old words, pairs with a new word, and how far words moved."""

    def pairs(new: bool) -> list[float | None]:
        parts = []
        for each in SETS[:2]:
            words = [{word.lower() for word in item} for item in each.items]
            kept = [at for at, pair in enumerate(words) if pair <= known and (pair <= old.index.keys()) != new]
            parts.append(
                replace(
                    each, items=[each.items[at] for at in kept], similarities=[each.similarities[at] for at in kept]
                )
            )
        return [score.value for score in scores(found, parts)]

    top = Embedding(old.words[:12_000], found.vectors[[found.index[word] for word in old.words[:12_000]]])
    cosines = (unit_rows(top.vectors) * unit_rows(old.vectors[:12_000])).sum(axis=1)
    show(name, [*pairs(False), scores(top, SETS[2:])[0].value, *pairs(True), np.median(cosines)])


def show(name: str, values: list[float | None]) -> None:
    print(f"{name:<26}", *("    -" if value is None else f"{value:.3f}" for value in values), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    arguments, chance = parser.parse_args(), random.Random(0)
    words = sorted({word.lower() for each in SETS[:2] for item in each.items for word in item})
    held = set(chance.sample(words, len(words) // 4))
    lines = [[word for word in line if word not in held] for line in read_corpus(arguments.old)]
    new, first = read_corpus(arguments.new), Word2Vec(Corpus.from_sentences(lines), **SETTINGS)
    lines += new
    chance.shuffle(lines)
    both = Corpus.from_sentences(lines)
    seeds = [as_embedding(Word2Vec(both, seed=seed, **SETTINGS)) for seed in (1, 2, 3)]
    with tempfile.TemporaryDirectory() as folder:
        first.save(source := f"{folder}/old.model")
        models = {"--update": updated(source, new), "--update --freeze": updated(source, new, True)}
        models["build_vocab(update=True)"] = trained_on(source, new)
    old, known = as_embedding(first), set(models["--update"].wv.index_to_key)
    print("Old words: WS-353, SimLex, analogies. New words: WS-353, SimLex. Median cosine to the old vector.")
    for name, model in {"before": first, **models}.items():
        judge(name, as_embedding(model), old, known)
    judge("both texts from the start", seeds[0], old, known)
    print("Both texts: WS-353, SimLex, analogies among 30,000 words.")
    for name, each in zip(
        ("seed 1", "seed 2", "seed 3", "merged"), [*seeds, merge(seeds, "123").embedding], strict=True
    ):
        show(name, [score.value for score in scores(each, SETS, 30_000)])


if __name__ == "__main__":
    main()
