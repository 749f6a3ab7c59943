"""The phrases that a run's corpus was joined with."""

import json
from pathlib import Path

import msgspec

from w2vtui.corpus.collocations import Collocations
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
