"""similar, trace and export: commands that open one source, and print or write a part of it."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from typer import Argument, BadParameter, Option
from typer.core import TyperCommand

from w2vtui.cli.flags import Force, Json, Source
from w2vtui.text import aligned, visible
from w2vtui.vectors.formats.names import ENDINGS, Format, WhichVectors


class SignedWords(TyperCommand):
    """A command that takes `-man` for a word with its sign. One letter, or an option's name, is still a flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {name: option for option in self.get_params(ctx) for name in option.opts if name[0] == "-"}
        valued = [name for name, option in options.items() if not getattr(option, "is_flag", False)]
        end, passed = args.index("--") if "--" in args else len(args), list(args)
        for at in range(1, end):
            if re.match(r"-[^-].", args[at]) and args[at - 1] not in valued:
                if (meant := f"-{args[at].partition('=')[0]}") in options:
                    ctx.fail(f"For the option, write {meant}. To subtract the word, write - {meant[2:]}.")
                passed[at] = f" {args[at]}"  # the parser passes over what begins with a space
        return super().parse_args(ctx, passed)


def similar(
    source: Annotated[str, Argument(help="A run, a gensim model, a vector file, gensim:NAME, or a sweep with seeds.")],
    query: Annotated[list[str] | None, Argument(help="A word, a phrase, or a sum such as king - man + woman.")] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many neighbours.")] = 10,
    also: Annotated[
        list[str] | None, Option(metavar="SOURCE", help="Another seed, to see which neighbours hold. May be repeated.")
    ] = None,
    every_word: Annotated[bool, Option("--all", help="Every word's neighbours, as CSV or into --out.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="With --all: a .csv or .parquet file.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """List the nearest words, by cosine."""
    from w2vtui.analysis.neighbours import neighbours
    from w2vtui.cli.similar import print_stability, seeds_of, write_all
    from w2vtui.runs.sources import open_source

    if every_word and (query or also or as_json):
        raise BadParameter("--all takes one source, and no query, --also or --json.")
    if not every_word and (not query or out):
        raise BadParameter("--out goes with --all." if query else "Give a word, or --all for every word.")
    if not query:
        return write_all(source, top, out, force)
    typed = " ".join(word[1:] if word.startswith(" -") else word for word in query)
    sources = [seed for name in (source, *(also or ())) for seed in seeds_of(name)]
    if len(sources) > 1:
        return print_stability(sources, typed, top, as_json)
    found = neighbours(open_source(sources[0]), typed, top)
    if as_json:
        print(json.dumps([{"word": each.word, "similarity": each.similarity} for each in found], indent=2))
    elif found:
        print(aligned([(each.word, f"{each.similarity: .4f}") for each in found]))


def trace(
    source: Annotated[str, Argument(help="A run, or a saved model.")],
    center: Annotated[str | None, Argument(help="The centre word. Leave out both for a real window.")] = None,
    context: Annotated[list[str] | None, Argument(help="The context word, or a whole window's words.")] = None,
    rate: Annotated[float | None, Option(help="The learning rate.", show_default="the model's alpha")] = None,
    window: Annotated[int, Option(help="Which real window, counted from the start of the corpus.")] = 0,
    seed: Annotated[int, Option(help="Decides which negatives are drawn.")] = 0,
    corpus: Annotated[str | None, Option(help="Text for a saved model, which keeps none.")] = None,
    count: Annotated[float | None, Option(help="The pair's co-occurrence count, for a saved GloVe.")] = None,
    as_json: Json = False,
) -> None:
    """Explain one gradient step: scores, loss, who is pulled and pushed, and the loss after it."""
    from rich.console import Console

    from w2vtui.models import tracing

    words = context[0] if context and len(context) == 1 else context or None
    step = tracing.trace(source, center, words, window=window, rate=rate, seed=seed, corpus=corpus, count=count)
    if as_json:
        print(json.dumps(msgspec.json.decode(msgspec.json.encode(step.as_dict()))))  # msgspec turns NaN into null
    else:
        Console().print(step)


def export(
    source: Source,
    out: Annotated[Path, Argument(help=f"The file to write: {' '.join(ENDINGS)}, and maybe .gz .bz2 .xz .zst.")],
    format: Annotated[Format | None, Option(help="Default: by the ending of OUT.")] = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Only the N most frequent words.")] = None,
    vectors: Annotated[WhichVectors, Option(help="The model's own result, u, v or u + v.")] = "default",
    align_to: Annotated[str | None, Option(metavar="SOURCE", help="Rotate the vectors onto these.")] = None,
    force: Force = False,
) -> None:
    """Write vectors for gensim, spaCy, fastText, PyTorch or the Embedding Projector."""
    from w2vtui.export import export_source

    for path in export_source(source, out, format, top, vectors, force, align_to):
        print(visible(path))
