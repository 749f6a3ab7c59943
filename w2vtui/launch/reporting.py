"""Errors and notices as short lines on standard error."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from w2vtui.errors import Notice
from w2vtui.text import visible


def say(message: object) -> None:
    """Print to standard error. If the terminal has closed, the message is dropped."""
    with suppress(OSError):
        print(*map(visible, str(message).split("\n")), sep="\n", file=sys.stderr, flush=True)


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
