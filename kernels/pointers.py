"""Bare pointers, to data and to code.

A pointer is one word where an array is seven, and its index is never tested for sign. So a kernel with many arrays
compiles sooner, and runs faster, on pointers. Whoever made them keeps the arrays alive.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from w2vtui_kernels.jit import kernel

Pointer = np.ndarray
"""For annotations: it is indexed as a flat array is, and has no length."""
FLOATS, INTS = types.CPointer(types.float32), types.CPointer(types.int32)


def _bare(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types([_bare(item) for item in kind], kind.instance_class)
    return types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind


@intrinsic
def pointers(_: Any, value: Any) -> Any:
    """An array as a pointer to its data, or a named tuple with every array in it so."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def convert(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.BaseNamedTuple):
                items = map(convert, kind, cgutils.unpack_tuple(builder, value))
                return context.make_tuple(builder, _bare(kind), list(items))
            return context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value

        return convert(signature.args[0], values[0])

    return _bare(value)(value), generate


@intrinsic
def shifted(_: Any, pointer: Any, count: Any) -> Any:
    """The pointer, so many elements further on."""
    return pointer(pointer, types.intp), lambda context, builder, signature, values: builder.gep(values[0], values[1:])


@intrinsic
def distance(_: Any, start: Any, end: Any) -> Any:
    """How many float32 values lie between two pointers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, last = (builder.ptrtoint(value, cgutils.intp_t) for value in values)
        return builder.ashr(builder.sub(last, first), cgutils.intp_t(2))

    return types.intp(start, end), generate


class Routine:
    """A function that is compiled for each vector size, which is its last argument, and called by its address.

    The kernel that calls it is then compiled once for all sizes.
    """

    def __init__(self, function: Callable[..., Any], result: Any, arguments: tuple[Any, ...]) -> None:
        self._compiled = kernel(function, _nrt=False, no_cpython_wrapper=True)
        self._arguments = arguments

        @intrinsic
        def call(_: Any, address: Any, given: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                kinds, items = (*arguments, types.intp), cgutils.unpack_tuple(builder, values[1])
                cast = [context.cast(builder, *each) for each in zip(items, given, arguments, strict=True)]
                code = builder.inttoptr(values[0], context.call_conv.get_function_type(result, kinds).as_pointer())
                return context.call_conv.call_function(builder, code, result, kinds, [*cast, cgutils.intp_t(0)])[1]

            return result(types.intp, given), generate

        self.call: Any = call
        """In a kernel: `call(address, arguments)`, without the size."""

    def address(self, size: int) -> int:
        signature = (*self._arguments, types.IntegerLiteral(size))
        if signature not in self._compiled.overloads:
            self._compiled.compile(signature)
        compiled = self._compiled.overloads[signature]
        return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def routine(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Routine]:
    return lambda function: Routine(function, result, arguments)
