"""A vector of float32 lanes as a Numba value, in portable LLVM IR.

Every function here also takes tuples in place of vectors or offsets, and then gives a tuple: a tuple of vectors is
a block of registers, unrolled at compile time. Offsets count elements from the start of an array's data, whatever its
shape, and are never checked.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from w2vtui_kernels.jit import FEATURES

LANES = 16 if "+avx512f" in FEATURES else 8
REGISTERS = 32 if "+avx512f" in FEATURES else 16
"""How many vectors the registers hold. NEON has 32 registers, of half a vector each."""
LINE = 16
"""float32 values in a cache line."""

_F32, _I32 = ir.FloatType(), ir.IntType(32)
VECTOR, INT_VECTOR = ir.VectorType(_F32, LANES), ir.VectorType(_I32, LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


_vec = _VectorType()


def aligned(rows: int, width: int) -> np.ndarray:
    """A float32 table of zeros that starts on a cache line."""
    raw = np.zeros(rows * width + LINE, np.float32)
    skip = -raw.ctypes.data % (4 * LINE) // 4
    return raw[skip : skip + rows * width].reshape(rows, width)


def lifted(emit: Callable[..., Any], kinds: Sequence[Any], result: Any = _vec, size: Any = None) -> Any:
    """Type and generate `emit(builder, *values)`, once for each item of any tuples among the arguments.

    Arrays arrive as pointers, integers as machine words and floats as vectors. If the code depends on a literal
    `size`, that stays in the signature, since Numba finds an intrinsic's code by its signature alone.
    """
    count = max((len(kind) for kind in kinds if isinstance(kind, types.BaseTuple)), default=0)
    returned = types.UniTuple(result, count) if count and result != types.none else result

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def item(kind: Any, value: Any, i: int) -> Any:
            if isinstance(kind, types.BaseTuple):
                kind, value = kind[i], builder.extract_value(value, i)
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Integer):
                return context.cast(builder, value, kind, types.intp)
            if isinstance(kind, types.Float):
                return _spread(builder, context.cast(builder, value, kind, types.float32))
            return value

        results = [
            emit(builder, *(item(kind, value, i) for kind, value in zip(signature.args, values, strict=True)))
            for i in range(count or 1)
        ]
        if result == types.none:
            return context.get_dummy_value()
        return context.make_tuple(builder, returned, results) if count else results[0]

    return returned(*(kind if kind is size else types.unliteral(kind) for kind in kinds)), generate


def _spread(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, LANES)(ir.Undefined), scalar, _I32(0))
    return builder.shuffle_vector(first, first, INT_VECTOR([0] * LANES))


def _call(builder: Any, name: str, *args: Any, result: Any = VECTOR, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args, **flags)


def llvm_math(builder: Any, name: str, *args: Any) -> Any:
    return _call(builder, f"{name}.v{LANES}f32", *args)


def _at(builder: Any, data: Any, *offsets: Any) -> Any:
    for offset in offsets:
        data = builder.gep(data, [offset])
    return builder.bitcast(data, VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any, offset: Any) -> Any:
    """The vector at `row + offset`."""
    return lifted(lambda b, *place: b.load(_at(b, *place), align=4), (array, row, offset))


@intrinsic
def store(_: Any, array: Any, row: Any, offset: Any, value: Any) -> Any:
    return lifted(lambda b, a, r, k, x: b.store(x, _at(b, a, r, k), align=4), (array, row, offset, value), types.none)


def _within(builder: Any, offset: Any, size: int, access: Callable[[int], Any]) -> None:
    """Generate `access(lanes)` for as many lanes as a row of `size` has at `offset`. Unrolling removes the tests."""
    with builder.if_else(builder.icmp_signed("<=", offset, offset.type(size - LANES))) as (whole, part):
        with whole:
            access(LANES)
        with part:
            if size % LANES:
                with builder.if_then(builder.icmp_signed("<", offset, offset.type(size))):
                    access(size % LANES)


@intrinsic(prefer_literal=True)
def load_within(_: Any, array: Any, row: Any, offset: Any, size: Any) -> Any:
    """As `load`, at a whole number of vectors into a row of literal `size`. Past the row's end it gives zeros.

    A masked load would do, but it waits for the cache line that it skips.
    """

    def emit(b: Any, a: Any, r: Any, k: Any, _: Any) -> Any:
        def access(lanes: int) -> None:
            kind = ir.VectorType(_F32, lanes)
            part = b.load(b.bitcast(_at(b, a, r, k), kind.as_pointer()), align=4)
            b.store(
                b.shuffle_vector(part, kind([0.0] * lanes), INT_VECTOR([min(i, lanes) for i in range(LANES)])), value
            )

        value = cgutils.alloca_once_value(b, VECTOR([0.0] * LANES))
        _within(b, k, size.literal_value, access)
        return b.load(value)

    return lifted(emit, (array, row, offset, size), size=size)


@intrinsic(prefer_literal=True)
def add_within(_: Any, array: Any, row: Any, offset: Any, size: Any, factor: Any, value: Any) -> Any:
    """Add `factor * value` where `load_within` would load. Going a vector at a time, it needs one register."""

    def emit(b: Any, a: Any, r: Any, k: Any, _: Any, f: Any, x: Any) -> None:
        def access(lanes: int) -> None:
            parts = [b.shuffle_vector(each, each, ir.VectorType(_I32, lanes)(list(range(lanes)))) for each in (f, x)]
            place, kind = b.bitcast(_at(b, a, r, k), parts[0].type.as_pointer()), parts[0].type
            b.store(_call(b, f"fmuladd.v{lanes}f32", *parts, b.load(place, align=4), result=kind), place, align=4)

        _within(b, k, size.literal_value, access)

    return lifted(emit, (array, row, offset, size, factor, value), types.none, size)


@intrinsic
def add(_: Any, array: Any, row: Any, offset: Any, factor: Any, value: Any) -> Any:
    """As `add_within`, for whole vectors."""

    def emit(b: Any, a: Any, r: Any, k: Any, f: Any, x: Any) -> None:
        b.store(llvm_math(b, "fmuladd", f, x, b.load(_at(b, a, r, k), align=4)), _at(b, a, r, k), align=4)

    return lifted(emit, (array, row, offset, factor, value), types.none)


def _prefetch(write: bool, locality: int = 3) -> Callable[..., None]:
    def emit(b: Any, *place: Any) -> None:
        address = b.bitcast(_at(b, *place), ir.IntType(8).as_pointer())
        _call(b, "prefetch.p0", address, _I32(int(write)), _I32(locality), _I32(1), result=ir.VoidType())

    return emit


@intrinsic
def prefetch(_: Any, array: Any, row: Any, offset: Any) -> Any:
    """Start fetching a cache line that is about to be written, which takes it from other cores. Any address is safe."""
    return lifted(_prefetch(write=True), (array, row, offset), types.none)


@intrinsic
def prefetch_shared(_: Any, array: Any, row: Any, offset: Any) -> Any:
    """Start fetching a cache line that is only to be read."""
    return lifted(_prefetch(write=False), (array, row, offset), types.none)


@intrinsic
def prefetch_far(_: Any, array: Any, row: Any, offset: Any) -> Any:
    """Start fetching a cache line into the second-level cache, which can wait for many more at once than the first."""
    return lifted(_prefetch(write=False, locality=2), (array, row, offset), types.none)


@intrinsic
def rolled(_: Any) -> Any:
    """Keep the enclosing loop as written. One that runs a few times only loses by being unrolled or vectorised."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        return context.get_dummy_value()

    return types.none(), generate


def _panels(size: int) -> tuple[int, int]:
    """A row is worked on in equal panels of at most 14 registers: how many panels, and how many vectors in each."""
    panels = -(-size // (14 * LANES))
    return panels, -(-size // (panels * LANES))


def padded(size: int) -> int:
    """The length of a row in whole panels. In a kernel, `size` is a literal."""
    return LANES * math.prod(_panels(size))


@overload(padded, prefer_literal=True, inline="always")
def _padded(size):  # type: ignore[no-untyped-def]
    width = padded(size.literal_value)
    return lambda size: width


@intrinsic(prefer_literal=True)
def panel(_: Any, size: Any, start: Any) -> Any:
    """The offsets of the vectors in the panel that begins at `start`, in a row of literal `size`."""
    kind = types.UniTuple(types.intp, _panels(size.literal_value)[1])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        offsets = [builder.add(values[1], values[1].type(LANES * i)) for i in range(len(kind))]
        return context.make_tuple(builder, kind, offsets)

    return kind(size, types.intp), generate


@intrinsic
def element(_: Any, array: Any, row: Any, offset: Any) -> Any:
    """The element at `row + offset`, as a number."""
    return lifted(lambda b, a, r, k: b.load(b.gep(b.gep(a, [r]), [k])), (array, row, offset), array.dtype)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """A float in every lane."""
    return lifted(lambda b, x: x, (value,))


@intrinsic
def broadcast(_: Any, array: Any, row: Any, offset: Any) -> Any:
    """The element at `row + offset` in every lane."""
    return lifted(lambda b, a, r, k: _spread(b, b.load(b.gep(b.gep(a, [r]), [k]))), (array, row, offset))


@intrinsic
def zeros_like(_: Any, block: Any) -> Any:
    return lifted(lambda b, x: VECTOR([0.0] * LANES), (block,))


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return lifted(lambda builder, *args: llvm_math(builder, "fmuladd", *args), (a, b, c))


@intrinsic
def times(_: Any, a: Any, b: Any) -> Any:
    """a * b, for tuples too."""
    return lifted(lambda builder, x, y: builder.fmul(x, y), (a, b))


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    """The sum of a[i] * b[i] over two tuples, in two chains so that neither waits for the other."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = list(zip(*(cgutils.unpack_tuple(builder, value) for value in values), strict=True))
        sums = [builder.fmul(*pair) for pair in pairs[:2]]
        for i, pair in enumerate(pairs[2:]):
            sums[i % 2] = llvm_math(builder, "fmuladd", *pair, sums[i % 2])
        return reduce(builder.fadd, sums)

    return _vec(a, b), generate


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    return lifted(lambda b, x: llvm_math(b, "sqrt", x), (a,))


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """Lane by lane. A NaN in `b` comes through."""
    return lifted(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), (a, b))


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """Lane by lane. A NaN in `b` comes through."""
    return lifted(lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y), (a, b))


@intrinsic
def where_negative(_: Any, a: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane."""
    zero = VECTOR([0.0] * LANES)
    return lifted(lambda b, x, y, z: b.select(b.fcmp_ordered("<", x, zero), y, z), (a, then, otherwise))


@intrinsic
def total(_: Any, a: Any) -> Any:
    """The sum of the lanes."""

    def emit(b: Any, x: Any) -> Any:
        return _call(b, f"vector.reduce.fadd.v{LANES}f32", _F32(0), x, result=_F32, fastmath=("reassoc", "nsz"))

    return lifted(emit, (a,), types.float32)


@intrinsic
def totals(_: Any, block: Any) -> Any:
    """Lane i is the sum of the lanes of block[i], for up to LANES vectors. The other lanes are zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = VECTOR([0.0] * LANES)

        def fold(x: Any, y: Any, picks: list[int], partner: int) -> Any:
            if x is zero and y is zero:
                return zero
            left, right = (builder.shuffle_vector(x, y, INT_VECTOR([i + step for i in picks])) for step in (0, partner))
            return builder.fadd(left, right)

        # Add neighbours inside each group of four lanes, where shuffles are cheapest, and then neighbouring groups.
        inside = [start + i for start in range(0, LANES, 4) for i in (0, 2, LANES, LANES + 2)]
        across = [start + i for start in range(0, 2 * LANES, 8) for i in range(4)]
        level = list(cgutils.unpack_tuple(builder, values[0]))
        level += [zero] * (LANES - len(level))
        while len(level) > 1:
            how = (inside, 1) if len(level) > LANES // 4 else (across, 4)
            level = [fold(x, y, *how) for x, y in zip(level[::2], level[1::2], strict=True)]
        return level[0]

    return (_vec(block), generate) if len(block) <= LANES else None


def _arithmetic(op: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return lifted(lambda builder, x, y: getattr(builder, instruction)(x, y), (a, b))

    @overload(op, jit_options={"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba requires the lambda's very signature
        if _vec in (a, b) and all(kind == _vec or isinstance(kind, types.Float) for kind in (a, b)):
            return lambda a, b: apply(a, b)
        return None


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")
