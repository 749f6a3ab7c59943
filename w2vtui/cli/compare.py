"""compare."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Option

from w2vtui.analysis.scoring.names import RESTRICT_VOCAB, among
from w2vtui.cli.evaluate import Analogies, Pairs, RestrictVocab, as_data, coverage, figure
from w2vtui.cli.flags import Json, Source
from w2vtui.text import aligned

if TYPE_CHECKING:
    from w2vtui.analysis.compare import Comparison
    from w2vtui.vectors.embedding import Embedding


def compare(
    a: Source,
    b: Source,
    top: Annotated[int, Option(min=0, metavar="N", help="How many of the words that moved most to list.")] = 15,
    words: Annotated[
        int, Option(min=3, metavar="N", help="Measure overlap and movement among the N most frequent common words.")
    ] = 10_000,
    pairs: Pairs = None,
    analogies: Analogies = None,
    restrict_vocab: RestrictVocab = RESTRICT_VOCAB,
    as_json: Json = False,
) -> None:
    """Compare two sources: scores on their common words, neighbour overlap, and the words that moved most."""
    from w2vtui.analysis.compare import compare
    from w2vtui.analysis.scoring.judgements import own_sets, standard_sets
    from w2vtui.runs.sources import open_source

    sets = own_sets(pairs or [], analogies or []) or standard_sets()
    sides = open_source(a), open_source(b)
    found = compare(*sides, sets, top=top, words=words, restrict_vocab=restrict_vocab)
    seeds = _seed_overlaps((a, b), sides, words)
    if as_json:
        extra = {"sources": [a, b], "scores": [as_data(side) for side in found.scores], "seeds": seeds}
        print(json.dumps(msgspec.to_builtins(found) | extra, indent=2))
    else:
        print(*_report(a, b, found, seeds), sep="\n\n")


def _seed_overlaps(names: tuple[str, str], sides: "tuple[Embedding, Embedding]", words: int) -> list[dict[str, Any]]:
    """For each side that is a run with a twin, how far the two seeds agree."""
    from w2vtui.analysis.compare import overlap
    from w2vtui.launch.seeds import second_seed
    from w2vtui.runs.home import lookup_run
    from w2vtui.runs.sources import open_source

    runs, found = [lookup_run(name) for name in names], []
    for side, run in enumerate(runs):
        if run and (twin := second_seed(run, besides=runs[1 - side])):
            share = overlap(sides[side], open_source(twin), among=sides[1 - side], words=words)
            found.append({"side": "AB"[side], "run": str(twin), "overlap": share})
    return found


def _report(a: str, b: str, found: "Comparison", seeds: list[dict[str, Any]]) -> list[str]:
    sizes = [
        ("A", a, f"{found.words[0]:,} words"),
        ("B", b, f"{found.words[1]:,} words"),
        ("", "in common", f"{found.common:,} words"),
    ]
    scores = [
        (left.title, figure(left.value), figure(right.value), coverage(left))
        for left, right in zip(*found.scores, strict=True)
    ]
    overlaps = [("A and B", f"{found.overlap:.0%}", "")]
    overlaps += [(f"{seed['side']} and another seed", f"{seed['overlap']:.0%}", seed["run"]) for seed in seeds]
    movers = [(mover.word, f"{mover.distance:.3f}", *map(" ".join, mover.neighbours)) for mover in found.movers]
    parts = [
        aligned(sizes),
        aligned([("ON THE COMMON WORDS", "A", "B", "COVERAGE"), *scores])
        + f"\nScored {among(found.scored_words, found.common)} in common.",
        f"Overlap of each word's {found.neighbours} nearest neighbours, among {found.measured:,} words\n"
        + aligned(overlaps)
        + ("" if seeds else "\nChance alone lowers this. To see by how much, train A or B again with another --seed."),
    ]
    if movers:
        title = f"Words that moved most after alignment (cosine distance; the median is {found.median_distance:.3f})"
        parts.append(f"{title}\n{aligned([('WORD', 'MOVED', 'NEAR IN A', 'NEAR IN B'), *movers])}")
    return parts
