"""merge."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from w2vtui.cli.flags import Force
from w2vtui.launch.reporting import say
from w2vtui.text import plural, visible
from w2vtui.vectors.formats.names import ENDINGS, Format


def merge(
    sources: Annotated[list[str], Argument(help="Two or more runs, models or vector files.")],
    out: Annotated[Path, Option(metavar="FILE", help=f"Ends in one of {' '.join(ENDINGS).replace(' .model', '')}.")],
    format: Annotated[Format | None, Option(help="Default: by the ending of FILE.")] = None,
    vector_size: Annotated[int | None, Option(min=1, metavar="N", help="Default: that of the widest source.")] = None,
    force: Force = False,
) -> None:
    """Make one set of vectors from several, with all of their words. Seeds merged do better than one alone."""
    from w2vtui.export import merge_sources

    merged, written = merge_sources(sources, out, format, vector_size, force)
    words, size = merged.embedding.vectors.shape
    fits = (f"{visible(name)} {fit:.2f}" for name, fit in zip(sources, merged.fits, strict=True) if fit is not None)
    say(f"{plural(words, 'word')} in {plural(size, 'dimension')}. Median cosine after alignment: {', '.join(fits)}.")
    for path in written:
        print(visible(path))
