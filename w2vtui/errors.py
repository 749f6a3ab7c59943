"""Errors that name a cause and a cure. The command line prints them without a traceback."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_LIBRARIES = ("w2vtui.", "gensim.", "contextlib")


class UserError(Exception):
    """Something that the user can put right."""


class InputError(UserError, ValueError):
    """A file, word or setting that cannot be used."""


class TrainingError(UserError, RuntimeError):
    """Training cannot start or go on."""


class DivergedError(TrainingError):
    """The loss or the vectors are no longer finite."""


class Notice(UserWarning):
    """The job was done, with something that the user should know."""


EXPECTED = (UserError, OSError, MemoryError)
"""Errors that are no fault of the program's, so that a traceback would not help."""


def explain(error: BaseException) -> str:
    """The error in one line."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}".strip()
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"


def notify(message: object) -> None:
    """Give a Notice, as from the line of the user's program that led to it."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame, level = frame.f_back, level + 1
    warnings.warn(str(message), Notice, stacklevel=level)


@contextmanager
def gathered_notices() -> Iterator[list[str]]:
    """Hold back the block's warnings. Once it ends, the list has the text of each Notice."""
    notices: list[str] = []
    with warnings.catch_warnings(record=True, category=Notice, action="always") as caught:
        yield notices
    notices += [str(warning.message) for warning in caught if issubclass(warning.category, Notice)]
