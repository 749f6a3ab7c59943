"""embed."""

import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from w2vtui.cli.flags import Force, Source
from w2vtui.documents.options import Weighting
from w2vtui.launch.reporting import say
from w2vtui.text import plural, visible

REPORT_EVERY = 2.0
"""Seconds between lines of progress."""


def embed(
    source: Source,
    texts: Annotated[
        list[str], Argument(help="Files, folders or - for standard input. A line or a row is a document.")
    ],
    out: Annotated[Path, Argument(help="The file to write: .parquet, or .npy with the ids in NAME.ids.txt.")],
    field: Annotated[str | None, Option(metavar="NAME", help="The column or key that holds the text.")] = None,
    id_field: Annotated[
        str | None, Option("--id-field", metavar="NAME", help="That of the ids. Default: id, or else numbers from 1.")
    ] = None,
    paragraphs: Annotated[bool, Option("--paragraphs", help="Each paragraph is a document.")] = False,
    whole_files: Annotated[bool, Option("--whole-files", help="Each file is a document, and its path the id.")] = False,
    weighting: Annotated[Weighting, Option(help="Play down frequent words, or take the plain mean.")] = "sif",
    normalize: Annotated[bool, Option(help="Scale each vector to length one.")] = True,
    tokens: Annotated[Literal["words", "whitespace"] | None, Option(help="Default: as the source's words.")] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="The encoding of files with no byte order mark.")] = "utf-8",
    force: Force = False,
) -> None:
    """Write a vector for each document, from the vectors of its words."""
    from w2vtui.documents.files import embed_files
    from w2vtui.documents.reading import DocumentReader

    reported, total = time.monotonic(), 0

    def progress(done: int, share: float | None) -> None:
        nonlocal reported, total
        total = done
        if time.monotonic() - reported >= REPORT_EVERY:
            reported = time.monotonic()
            say(f"embedding  {plural(done, 'document')}" + ("" if share is None else f"  {share:.0%}"))

    reader = DocumentReader(encoding, field, id_field, paragraphs, whole_files)
    written = embed_files(
        source,
        texts,
        out,
        reader,
        tokens=tokens,
        weighting=weighting,
        normalize=normalize,
        may_replace=force,
        progress=progress,
    )
    say(f"finished: {plural(total, 'document')}")
    for path in written:
        print(visible(path))
