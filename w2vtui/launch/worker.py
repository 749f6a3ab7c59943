"""A process that does slow work for a viewer, which so loads neither gensim nor Numba. Both ends are here."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, ParamSpec, TypeVar

from w2vtui.errors import UserError, explain

P = ParamSpec("P")
T = TypeVar("T")


class Worker:
    """It keeps its imports and caches from call to call. Call it from one thread, and `kill` it from any."""

    def __init__(self) -> None:
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def call(self, generator: Callable[P, Iterator[T]], *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        """What the generator yields over there. It only goes on when asked, so it can be dropped at any item."""
        assert self.process.stdin and self.process.stdout
        job: object = generator, args, kwargs
        while True:
            try:
                _send(self.process.stdin, job)
                job, item = None, pickle.load(self.process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.kill()
                raise UserError("The process that worked on it was killed. Memory may have run out.") from None
            if item is StopIteration:
                return
            if isinstance(item, UserError):
                raise item
            yield item

    def kill(self) -> None:
        self.process.kill()

    def close(self) -> None:
        """Kill it, and wait until it has gone."""
        self.kill()
        with suppress(OSError), self.process:
            pass


def _send(pipe: IO[bytes], item: object) -> None:
    pipe.write(pickle.dumps(item))
    pipe.flush()


def _serve() -> None:
    """Until the viewer has gone. The pipes are moved aside, so that the work can neither read nor print to them."""
    jobs, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for number in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    items: Iterator[object] = iter(())
    while jobs.peek(1):
        job = pickle.load(jobs)
        try:
            items = job[0](*job[1], **job[2]) if job else items
            item = next(items, StopIteration)
        except Exception as error:
            item = UserError(explain(error))
        _send(results, item)


if __name__ == "__main__":
    _serve()
