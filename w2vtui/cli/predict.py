"""predict."""

import json
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Annotated

from typer import Argument, Option

from w2vtui.cli.flags import Json
from w2vtui.errors import InputError
from w2vtui.text import aligned


def predict(
    source: Annotated[str, Argument(help="A run, or a saved model.")],
    items: Annotated[list[str] | None, Argument(help="One history: its items, the oldest first.")] = None,
    histories: Annotated[
        str | None, Option(metavar="FILE", help="Many histories: a line each, as a JSON list or with spaces between.")
    ] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many items.")] = 10,
    recency: Annotated[
        float | None,
        Option(metavar="X", help="The k-th item from the end weighs 1/k^X.", show_default="1.5, or 0 for baskets"),
    ] = None,
    repeats: Annotated[bool, Option("--repeats", help="Offer the history's own items too.")] = False,
    as_json: Json = False,
) -> None:
    """List the items that are likeliest to come next. For a file of histories, print a line of JSON for each."""
    from w2vtui.analysis.prediction import predictions
    from w2vtui.runs.sources import open_source

    if items and histories is not None:
        raise InputError("Give one history's items or --histories, not both.")
    asked = [items or []] if histories is None else _histories(histories)
    for found in predictions(open_source(source), asked, top, recency, not repeats):
        if as_json or histories is not None:
            print(json.dumps([{"item": str(item), "probability": share} for item, share in found]))
        elif found:
            print(aligned([(str(item), f"{share:.4g}") for item, share in found]))


def _histories(name: str) -> Iterator[list[str]]:
    """An empty line is an empty history, so that each line has its answer."""
    from w2vtui.corpus.sources import find_sources
    from w2vtui.corpus.tables.delimited import split_lines
    from w2vtui.corpus.tables.json_records import DECODER
    from w2vtui.files.decoding import universal_newlines

    for file in find_sources([name]):
        with file.open() as (_, blocks):
            lines = chain(split_lines(str(file), universal_newlines(blocks)), [""])
            for number, (line, following) in enumerate(pairwise(lines), 1):
                if line == "\n" and not following:  # split_lines adds it
                    break
                try:
                    history = DECODER.decode(line) if line.lstrip().startswith(("[", "{")) else line.split()
                except (ValueError, RecursionError):
                    history = None
                is_table = file.suffix in (".csv", ".tsv")
                if is_table or not (isinstance(history, list) and all(isinstance(item, str) for item in history)):
                    raise InputError(f'{file}, line {number}: expected one history, such as ["a", "b"] or: a b')
                yield history
