"""The phrases that a run's corpus was joined with."""

import json
from pathlib import Path

import msgspec

from w2vtui.corpus.collocations import Collocations, find_collocations
from w2vtui.corpus.encoded import Corpus
from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic
from w2vtui.runs import folder


def read_phrases(run: Path) -> Collocations | None:
    """None for a run that joined none."""
    try:
        return msgspec.convert(json.loads((run / folder.PHRASES).read_bytes()), Collocations)
    except FileNotFoundError:
        return None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{run / folder.PHRASES} is damaged: {error}. If the run was copied, copy it again.") from None


def write_phrases(run: Path, phrases: Collocations) -> None:
    with atomic(run / folder.PHRASES) as partial:  # msgspec refuses the lone surrogates that a word may hold
        partial.write_text(json.dumps(msgspec.structs.asdict(phrases), indent=0), encoding="ascii")


def join_for_run(run: Path, corpus: Corpus, min_count: int) -> tuple[Corpus, Collocations]:
    """The corpus with the run's phrases joined. They are found and kept the first time, so a resume has the same."""
    if (phrases := read_phrases(run)) is None:
        write_phrases(run, phrases := find_collocations(corpus, min_count))
    return phrases.join(corpus, cut=True), phrases
