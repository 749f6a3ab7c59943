"""Keeping Python's garbage collector out of imports and compilations, where it takes a tenth of the time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from types import ModuleType


@contextmanager
def no_collections() -> Iterator[None]:
    """The block's objects go to the oldest generation unexamined."""
    if not gc.isenabled() or gc.get_freeze_count():  # the program manages the collector itself
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()
        gc.enable()


def import_quickly(name: str) -> ModuleType:
    """Only a first import pauses the collector, since a pause for each call would keep it from ever running."""
    with nullcontext() if name in sys.modules else no_collections():
        return import_module(name)
