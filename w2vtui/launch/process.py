"""Work in a process of its own, which outlives the terminal that started it. Both ends are here."""

import gc
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from w2vtui.errors import EXPECTED, explain
from w2vtui.files.tail import Tail
from w2vtui.launch.reporting import plain_notices, say

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
LOG = "trainer.log"


class Child:
    """`python -m MODULE FOLDER ...`, with its output added to a log in that folder. The module calls `serve`."""

    def __init__(self, module: str, folder: Path, *arguments: str) -> None:
        self.ended = threading.Event()
        self.explained = False
        """Whether the lines from `relay` have included an error message."""
        # The child inherits the mask, so a stop that comes while it starts waits until it can be obeyed.
        with (folder / LOG).open("ab") as log, _stop_signals(signal.SIG_BLOCK):
            self._log = Tail(folder / LOG, log.tell())
            command = [sys.executable, "-P", "-m", module, str(folder), *arguments]
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
            threading.Thread(target=self._wait, daemon=True).start()

    def stop(self) -> None:
        """Ask it to checkpoint, save and end."""
        self.process.terminate()

    def relay(self, *, errors: bool = True) -> None:
        """Pass on the whole lines that it has written since the last call."""
        with suppress(OSError):
            for line in self._log.read_lines():
                self.explained |= line.startswith((b"error: ", b"Traceback"))
                if errors or not line.startswith(b"error: "):
                    say(line.decode(errors="replace"))

    def _wait(self) -> None:
        self.process.wait()
        self.ended.set()


def serve(work: Callable[[Path], object]) -> NoReturn:
    """The child's main function: do the work on the folder, and exit without Python's slow clean-up."""
    gc.set_threshold(100_000)  # importing gensim and Numba makes many objects, and next to no garbage
    for number in STOP_SIGNALS:  # a second signal, after the work's own handler has gone, must not kill it
        signal.signal(number, lambda *_: None)
    code = 1
    try:
        with plain_notices():
            work(Path(sys.argv[1]))
        code = 0
    except EXPECTED as error:
        say(f"error: {explain(error)}")
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


@contextmanager
def on_stop_signal(stop: Callable[[int], object]) -> Iterator[None]:
    """Call `stop` on Ctrl-C or SIGTERM, in place of ending. Only the main thread may ask."""
    before = {number: signal.signal(number, lambda received, _: stop(received)) for number in STOP_SIGNALS}
    try:
        with _stop_signals(signal.SIG_UNBLOCK):
            yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def _stop_signals(how: int) -> Iterator[None]:
    """Block or unblock the stop signals for a while."""
    before = signal.pthread_sigmask(how, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
