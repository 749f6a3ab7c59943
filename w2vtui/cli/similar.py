"""`similar` for every word at once, and for several seeds."""

import json
import sys
from pathlib import Path

import msgspec

from w2vtui.errors import InputError, notify
from w2vtui.files.outputs import check_outputs
from w2vtui.files.paths import expand_user
from w2vtui.runs.folder import is_run
from w2vtui.runs.sources import open_source
from w2vtui.text import aligned, plural, visible


def write_all(source: str, top: int, out: Path | None, may_replace: bool) -> None:
    from w2vtui.analysis.neighbour_files import csv_text, table_format, table_writer
    from w2vtui.export import files_of
    from w2vtui.models.neighbours import all_neighbours

    if out is None:
        embedding = open_source(source)
        words = list(map(visible, embedding.words)) if sys.stdout.isatty() else embedding.words
        sys.stdout.writelines(csv_text(words, *all_neighbours(embedding, top)))
        return
    table_format(out := expand_user(out))
    check_outputs([out], files_of(source), may_replace)
    embedding = open_source(source)
    write, found = table_writer(embedding, out), all_neighbours(embedding, top)
    check_outputs([out], files_of(source), may_replace)  # again, since the search can take hours
    write(*found)
    print(visible(out))


def seeds_of(source: str) -> list[str]:
    """The source itself or, for a sweep, the finished runs of its leading settings."""
    if not (folder := expand_user(source)).is_dir() or is_run(folder):
        return [source]
    from w2vtui.sweeps.board import Board
    from w2vtui.sweeps.folder import is_sweep

    if not is_sweep(folder):
        return [source]
    (board := Board(folder)).refresh()
    standings, finished = board.standings(), board.outcomes.keys() - board.errors.keys()
    best = next((row for row in standings if row.finished), None)
    if best is None:
        raise InputError(f"The sweep {visible(source)} has no finished run yet.")
    if len(standings) > 1 or best.finished == 1:
        settings = " ".join(f"{name}={value}" for name, value in best.settings.items())
        which = "leading" if board.plan.score in best.scores else "first"
        notify(f"Using {plural(best.finished, 'run')} of the sweep's {which} settings: {settings or 'the defaults'}.")
    return [run for run in best.runs if Path(run).name in finished]


def print_stability(sources: list[str], query: str, top: int, as_json: bool) -> None:
    from w2vtui.analysis.stability import REACH, seed_neighbours

    if twice := next((source for source in sources if sources.count(source) > 1), None):
        raise InputError(f"{visible(twice)} is given twice. Use a run with another --seed.")
    found = seed_neighbours({source: open_source(source) for source in sources}, query, top)
    if as_json:
        print(json.dumps(msgspec.to_builtins(found), indent=2))
        return
    rows = [("WORD", "MEAN", "", "RANKS", *[""] * (len(sources) - 1))]
    for each in found:
        rows.append((each.word, f"{each.similarity: .4f}", each.verdict, *(str(rank or "-") for rank in each.ranks)))
    print(aligned([(*row[:3], " ".join(f"{rank:>5}" for rank in row[3:])) for row in rows]))
    stable = sum(each.verdict == "stable" for each in found)
    print(f"\n{stable} of {len(found)} are stable: among the {REACH * top} nearest in each of {len(sources)} sources.")
