"""What fastText, word2vec.c, gensim 3 and GloVe call our settings and flags."""

from collections.abc import Iterable

OTHER_NAMES = {
    "vector_size": "dim dims dimension dimensions size embedding-size",
    "window": "ws window-size context",
    "epochs": "epoch iter iters iterations max-iter",
    "alpha": "lr eta learning-rate",
    "min_alpha": "min-lr",
    "negative": "neg negatives",
    "sample": "t subsample",
    "workers": "thread threads jobs n-jobs",
    "max_final_vocab": "max-vocab",
    "seed": "random-state",
    "weighting": "distance-weighting",
    "init": "pretrained-vectors init-param-file",
    "run": "o out output save-file",
}


def plain_name(name: str) -> str:
    """The same for -minCount, --min_count and --min-count."""
    return name.lower().replace("-", "").replace("_", "")


def our_name(name: str, ours: Iterable[str]) -> str | None:
    """Which of `ours` the name stands for, if it is another tool's name or only spelled in another way."""
    spellings = {plain_name(each): each for each in ours}
    meant = next((own for own, others in OTHER_NAMES.items() if plain_name(name) in plain_name(others).split()), name)
    return spellings.get(plain_name(meant))
