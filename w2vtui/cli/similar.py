"""similar."""

import json
from typing import Annotated

from typer import Argument, Option

from w2vtui.cli.columns import aligned
from w2vtui.cli.flags import Json

Source = Annotated[str, Argument(help="A run, a gensim model, a vector file or gensim:NAME.")]


def similar(
    source: Source,
    query: Annotated[list[str], Argument(help="A word, or a sum such as king - man + woman.")],
    top: Annotated[int, Option(min=1, metavar="N", help="How many neighbours.")] = 10,
    as_json: Json = False,
) -> None:
    """List the nearest words, by cosine."""
    from w2vtui.analysis.neighbours import neighbours
    from w2vtui.runs.sources import open_source

    found = neighbours(open_source(source), " ".join(query), top)
    if as_json:
        print(json.dumps([{"word": each.word, "similarity": each.similarity} for each in found], indent=2))
    elif found:
        print(aligned([(each.word, f"{each.similarity: .4f}") for each in found]))
