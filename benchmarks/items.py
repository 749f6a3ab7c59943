"""Hit rate and NDCG with the default settings for items, when every group's last item is held out.

python benchmarks/items.py EVENTS.csv item user [time]
"""

import sys
from itertools import compress

from harness import timed

from w2vtui import Word2Vec, read_corpus
from w2vtui.analysis.scoring.next_items import HeldOutItems, hold_out
from w2vtui.machine import usable_cpus
from w2vtui.models.tracing import embedding_of
from w2vtui.specs.items import item_settings
from w2vtui.specs.window import SkipGramSettings


def main(path: str, field: str, group_by: str, order_by: str | None = None) -> None:
    with timed() as reading:
        corpus = read_corpus(path, field=field, group_by=group_by, order_by=order_by)
    rest, held_out = hold_out(corpus, most=corpus.sentences)
    settings = item_settings(SkipGramSettings(), rest.words, order_by is None)
    with timed() as training:
        model = Word2Vec(rest, sg=1, workers=usable_cpus(), **settings)
    print(f"{corpus}: read in {reading.seconds:.1f} s, trained in {training.seconds:.1f} s")
    counts = dict(zip(rest.tokens, rest.counts, strict=True))
    warm = [counts.get(group[-1], 0) >= 2 for group in held_out.groups]
    baselines = {name: list(compress(ranks, warm)) for name, ranks in held_out.baselines.items()}
    only_warm = HeldOutItems(list(compress(held_out.groups, warm)), baselines, held_out.recency)
    print(f"On all {len(warm):,} groups, and on the {sum(warm):,} whose last item is trained at least twice:")
    for score, other in zip(*(each.scores(embedding_of(model)) for each in (held_out, only_warm)), strict=True):
        print(f"{score.name:<24}{score.value:.4f}  {other.value:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
