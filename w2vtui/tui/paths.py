"""Completing a path as a shell does."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from w2vtui.files.paths import expand_user

MOST_PATHS = 2000


def complete_path(typed: str, names: Iterable[str] = ()) -> list[str]:
    """The ways to go on, with `~` left as typed and a slash after each folder. `names` are offered first."""
    if typed == "~":
        return ["~/"]
    folder, slash, start = typed.rpartition("/")
    found: list[str] = []
    with suppress(OSError, ValueError), os.scandir(expand_user(folder + slash)) as entries:
        matching = (each for each in entries if each.name.startswith(start) and (start or each.name[0] != "."))
        for entry in islice(matching, MOST_PATHS):
            found.append(folder + slash + entry.name + ("/" if os.path.isdir(entry) else ""))  # noqa: PTH112
    return [*(name for name in names if name.startswith(typed)), *sorted(found, key=str.casefold)]


def last_part(path: str) -> str:
    """What a list of completions shows of a path."""
    return path[path.rstrip("/").rfind("/") + 1 :]
