"""The only code that is compiled for each vector size, and the calls by which the rest reaches it."""

from functools import cache
from typing import NamedTuple

from w2vtui_kernels.window.batch import gather as _gather
from w2vtui_kernels.window.batch import score as _score
from w2vtui_kernels.window.batch import step as _step
from w2vtui_kernels.window.rows import blend as _blend
from w2vtui_kernels.window.rows import read as _read
from w2vtui_kernels.window.rows import scatter as _scatter
from w2vtui_kernels.window.rows import write as _write

_ROUTINES = _read, _write, _blend, _scatter, _score, _gather, _step
read, write, blend, scatter, score, gather, step = (each.call for each in _ROUTINES)


class Code(NamedTuple):
    """Where each routine is, for one vector size."""

    read: int
    write: int
    blend: int
    scatter: int
    score: int
    gather: int
    step: int


@cache
def code_for(size: int) -> Code:
    return Code(*(each.address(size) for each in _ROUTINES))
