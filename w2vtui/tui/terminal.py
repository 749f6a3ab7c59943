"""Guards for two cases that Textual does not handle: a terminal that goes away, and bytes that are not UTF-8."""

import codecs
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from w2vtui.errors import UserError

HUNG_UP = 129


@contextmanager
def guarded_terminal() -> Iterator[None]:
    """Refuse to start with no terminal, and end the process if it closes: Textual would spin on it for ever."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UserError("The dashboard needs a terminal (with ssh, add -t). Without one, use `w2vtui status`.")
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream:
            stream.reconfigure(encoding="utf-8", errors="replace")
    from textual.drivers import linux_driver

    linux_driver.getincrementaldecoder = _lenient  # type: ignore[assignment]
    done = threading.Event()
    threading.Thread(target=_leave_with_terminal, args=(done,), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _lenient(encoding: str) -> partial[codecs.IncrementalDecoder]:
    return partial(codecs.getincrementaldecoder(encoding), errors="replace")


def _leave_with_terminal(done: threading.Event) -> None:
    while not done.wait(0.25):
        if not os.isatty(0):
            os._exit(HUNG_UP)
