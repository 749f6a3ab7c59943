"""The words that the user has pinned for a source. They are kept in the home folder, as a source may be read-only."""

import json
from pathlib import Path

from w2vtui.files.atomic import atomic
from w2vtui.runs.home import home, note_folder, note_name

PINS = ".pins"


def pins_file(source: str | Path) -> Path:
    return home() / PINS / note_name(Path(source))


def load_pins(source: str) -> tuple[str, ...] | None:
    """The stored pins, or None if there are none that can be read."""
    try:
        stored = json.loads(pins_file(source).read_bytes())
    except (OSError, ValueError):
        return None
    return tuple(map(str, stored)) if isinstance(stored, list) else None


def save_pins(source: str, pins: tuple[str, ...]) -> None:
    with atomic(note_folder(PINS) / note_name(Path(source)), sync=False) as partial:
        partial.write_text(json.dumps(pins), "ascii")
