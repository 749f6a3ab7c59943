"""Errors and notices as short lines on standard error."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from w2vtui.errors import Notice, UserError
from w2vtui.text import visible

EXPECTED = (UserError, OSError, MemoryError)
"""Errors that are no fault of the program's, so that a traceback would not help."""


def say(message: object) -> None:
    """Print to standard error. If the terminal has closed, the message is dropped."""
    with suppress(OSError):
        print(*map(visible, str(message).split("\n")), sep="\n", file=sys.stderr, flush=True)


def explain(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"Out of memory. {error}".strip() if isinstance(error, MemoryError) else str(error)


@contextmanager
def plain_notices() -> Iterator[None]:
    with warnings.catch_warnings():
        usual = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> None:
            if issubclass(category, Notice):
                say(f"note: {message}")
            else:
                usual(message, category, *args, **kwargs)

        warnings.showwarning = show
        warnings.simplefilter("default", Notice)
        yield
