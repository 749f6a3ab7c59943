"""eval, and the scoring flags that it shares with compare and sweep."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from w2vtui.analysis.scoring.names import RESTRICT_VOCAB, among
from w2vtui.cli.flags import Json, Source
from w2vtui.corpus.tokens import ITEM_MODES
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
    """Score vectors on WordSim-353, SimLex-999 and Google's analogies, on your own files, or on held-out items."""
    from w2vtui.analysis.scoring.judgements import own_sets, standard_sets
    from w2vtui.analysis.scoring.scores import scores
    from w2vtui.runs.home import lookup_run
    from w2vtui.runs.reader import Run
    from w2vtui.runs.sources import open_source

    if not (pairs or analogies) and (run := lookup_run(source)) and Run(run).source.tokens in ITEM_MODES:
        found = _item_scores(run)
        print(json.dumps(as_data(found), indent=2) if as_json else _item_table(found))
        return
    sets = own_sets(pairs or [], analogies or []) or standard_sets()
    embedding = open_source(source)
    found = scores(embedding, sets, restrict_vocab)
    if as_json:
        data = {name: score | {"scored_words": restrict_vocab} for name, score in as_data(found).items()}
        print(json.dumps(data, indent=2))
    else:
        rows = [("SET", "SCORE", "MEASURE", "COVERAGE")]
        for score in found:
            rows.append((score.title, figure(score.value), score.measure, coverage(score)))
            rows += [(f"  {part.name}", figure(part.value), "", coverage(part)) for part in score.sections if sections]
        print(f"{aligned(rows)}\nScored {among(restrict_vocab, len(embedding.words))}.")
    if all(score.value is None for score in found):
        say(NOTHING_COVERED)


def _item_scores(run: Path) -> "list[Score]":
    from w2vtui.cli.follow import start_and_follow
    from w2vtui.launch.held_out import read_held_out, scorable_run
    from w2vtui.launch.start import check_resumable
    from w2vtui.runs.reader import Run
    from w2vtui.runs.sources import open_source

    if (scored := scorable_run(run)) != run:
        say(f"note: {run.name} was trained on every event, so the scores are of a copy that has some held out.")
        if Run(scored).status.state != "finished":
            with redirect_stdout(sys.stderr):
                start_and_follow(scored, plain=True, detach=False, trainers=check_resumable(scored))
    embedding = open_source(scored)
    return read_held_out(scored).scores(embedding)


def _item_table(scores: "list[Score]") -> str:
    named, rows = {score.name: score for score in scores}, [("METHOD", "HIT RATE AT 10", "NDCG AT 10", "COVERAGE")]
    for method, suffix in {"model": "", "co-occurrence": "_cooccurrence", "popularity": "_popularity"}.items():
        hit_rate, ndcg = named[f"hit_rate{suffix}"], named[f"ndcg{suffix}"]
        rows.append((method, figure(hit_rate.value), figure(ndcg.value), coverage(hit_rate)))
    return aligned(rows)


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
    share = min(max(score.coverage, 0.01), 0.99) if 0 < score.coverage < 1 else score.coverage
    return f"{score.covered:,} of {score.total:,} ({share:.0%})"
