"""Work on threads whose results are needed in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
T = TypeVar("T")


def in_order(function: Callable[[Item], T], items: Iterable[Item], workers: int, ahead: int = 2) -> Iterator[T]:
    """`map` on threads, holding at most `ahead` results for each."""
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(workers, "w2vtui") as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= ahead * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
