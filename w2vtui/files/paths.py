"""Paths as users give them. pathlib's own methods raise where these do not."""

import os
from pathlib import Path


def expand_user(path: str | os.PathLike[str]) -> Path:
    """The path with a leading `~` expanded. The name of an unknown user is left as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_file(path: Path) -> bool:
    """False, and not an error, in a folder that we may not look into."""
    return os.path.isfile(path)  # noqa: PTH113
