"""eval, and the scoring flags that it shares with compare and sweep."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from w2vtui.cli.flags import Json, Source
from w2vtui.launch.reporting import say
from w2vtui.text import aligned

if TYPE_CHECKING:
    from w2vtui.analysis.scoring.scores import Score

Pairs = Annotated[
    list[Path] | None,
    Option("--pairs", metavar="FILE", help="Score on rows of two words and a similarity. May be repeated."),
]
Analogies = Annotated[
    list[Path] | None, Option("--analogies", metavar="FILE", help="Score on rows of four words. May be repeated.")
]
RestrictVocab = Annotated[int, Option("--restrict-vocab", min=1, metavar="N", help="Score with the first N words.")]
RESTRICT_VOCAB = 300_000
NOTHING_COVERED = (
    "note: These words cover too little of the sets for a score. Give your own with --pairs or --analogies."
)


def evaluate(
    source: Source,
    pairs: Pairs = None,
    analogies: Analogies = None,
    restrict_vocab: RestrictVocab = RESTRICT_VOCAB,
    sections: Annotated[bool, Option("--sections", help="List the sections of the analogies.")] = False,
    as_json: Json = False,
) -> None:
    """Score vectors on WordSim-353, SimLex-999 and Google's analogies, or on your own files."""
    from w2vtui.analysis.scoring.judgements import own_sets, standard_sets
    from w2vtui.analysis.scoring.scores import scores
    from w2vtui.runs.sources import open_source

    sets = own_sets(pairs or [], analogies or []) or standard_sets()
    found = scores(open_source(source), sets, restrict_vocab)
    if as_json:
        print(json.dumps(as_data(found), indent=2))
    else:
        rows = [("SET", "SCORE", "MEASURE", "COVERAGE")]
        for score in found:
            rows.append((score.title, figure(score.value), score.measure, coverage(score)))
            rows += [(f"  {part.name}", figure(part.value), "", coverage(part)) for part in score.sections if sections]
        print(aligned(rows))
    if all(score.value is None for score in found):
        say(NOTHING_COVERED)


def as_data(scores: "list[Score] | tuple[Score, ...]") -> dict[str, Any]:
    return {
        score.name: {name: getattr(score, name) for name in ("measure", "value", "covered", "total", "coverage")}
        | ({"pearson": score.pearson} if score.measure == "spearman" else {})
        | ({"sections": as_data(score.sections)} if score.sections else {})
        for score in scores
    }


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def coverage(score: "Score") -> str:
    return f"{score.covered:,} of {score.total:,} ({score.coverage:.0%})"
