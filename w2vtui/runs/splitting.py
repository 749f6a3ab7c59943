"""How to split more text so that it gives a source's own words."""

import os

from w2vtui.corpus.tokens import split_pieces
from w2vtui.runs.home import lookup_run
from w2vtui.vectors.embedding import Embedding

KEYS_TRIED = 2000
PLAIN_SHARE = 0.9


def token_mode(source: object, embedding: Embedding, given: str | None = None) -> str:
    """The mode that is given, or else a run's own. Other vectors get "words" if that spells nearly all their keys."""
    if given:
        return given
    if isinstance(source, str | os.PathLike) and lookup_run(source):
        return embedding.tokens
    keys = embedding.words[:: 1 + len(embedding.words) // KEYS_TRIED]
    plain = sum(split_pieces(f"{key}\n", "words")[0] == [key] for key in keys)
    return "words" if plain >= PLAIN_SHARE * len(keys) else "whitespace"
