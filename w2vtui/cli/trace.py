"""`w2vtui trace`: one gradient step, explained."""

from typing import Annotated

import typer

from w2vtui.cli.flags import Json


def trace(
    source: Annotated[str, typer.Argument(help="A run, or a saved model.")],
    center: Annotated[str | None, typer.Argument(help="The centre word. Leave out both for a real window.")] = None,
    context: Annotated[list[str] | None, typer.Argument(help="The context word, or a whole window's words.")] = None,
    rate: Annotated[float | None, typer.Option(help="The learning rate.", show_default="the model's alpha")] = None,
    window: Annotated[int, typer.Option(help="Which real window, counted from the start of the corpus.")] = 0,
    seed: Annotated[int, typer.Option(help="Decides which negatives are drawn.")] = 0,
    corpus: Annotated[str | None, typer.Option(help="Text for a saved model, which keeps none.")] = None,
    count: Annotated[float | None, typer.Option(help="The pair's co-occurrence count, for a saved GloVe.")] = None,
    as_json: Json = False,
) -> None:
    """Explain one gradient step: scores, loss, who is pulled and pushed, and the loss after it."""
    import json

    import msgspec
    from rich.console import Console

    from w2vtui.models import tracing

    words = context[0] if context and len(context) == 1 else context or None
    step = tracing.trace(source, center, words, window=window, rate=rate, seed=seed, corpus=corpus, count=count)
    if as_json:
        print(json.dumps(msgspec.json.decode(msgspec.json.encode(step.as_dict()))))  # msgspec turns NaN into null
    else:
        Console().print(step)
