"""export."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from w2vtui.cli.similar import Source
from w2vtui.text import visible
from w2vtui.vectors.formats.names import ENDINGS, Format, WhichVectors


def export(
    source: Source,
    out: Annotated[Path, Argument(help=f"The file to write: {' '.join(ENDINGS)}, and maybe .gz .bz2 .xz .zst.")],
    format: Annotated[Format | None, Option(help="Default: by the ending of OUT.")] = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Only the N most frequent words.")] = None,
    vectors: Annotated[WhichVectors, Option(help="The model's own result, u, v or u + v.")] = "default",
    force: Annotated[bool, Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write vectors for gensim, spaCy, fastText, PyTorch or the Embedding Projector."""
    from w2vtui.export import export_source

    for path in export_source(source, out, format, top, vectors, force):
        print(visible(path))
