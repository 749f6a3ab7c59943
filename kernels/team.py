"""Counters through which several threads in one kernel share out tasks, and keep them in order.

Threads take numbered tasks from a counter, and a task waits only for tasks with lower numbers. So any number of
threads finishes the work, and none needs the GIL between tasks that last microseconds.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from w2vtui_kernels.jit import inline

SPINS = 2000


def counters(count: int) -> np.ndarray:
    """Zeros, each on a cache line of its own."""
    return np.zeros((count, 8), np.int64)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(data, [builder.mul(values[1], values[1].type(8))])


@intrinsic
def advance(_: Any, board: Any, counter: Any) -> Any:
    """Add one to a counter and return what it was. Whoever sees the new value also sees this thread's writes."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.atomic_rmw("add", _address(context, builder, *call), ir.IntType(64)(1), "acq_rel")

    return types.int64(board, types.intp), generate


@intrinsic
def count_of(_: Any, board: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load_atomic(_address(context, builder, *call), "acquire", 8)

    return types.int64(board, types.intp), generate


@intrinsic
def give_way(_: Any) -> Any:
    """Let another thread have this core."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), []), "sched_yield")
        return builder.call(function, [])

    return types.int32(), generate


@inline
def wait_for(board: np.ndarray, counter: int, value: int) -> None:
    spins = 0
    while count_of(board, counter) < value:
        spins += 1
        if spins > SPINS:
            give_way()
