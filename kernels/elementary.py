"""exp and log on vectors, by polynomials. They take tuples of vectors too."""

from collections.abc import Sequence
from typing import Any

from numba.extending import intrinsic

from w2vtui_kernels.simd import INT_VECTOR, LANES, VECTOR, lifted, llvm_math


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    value = VECTOR([coefficients[0]] * LANES)
    for coefficient in coefficients[1:]:
        value = llvm_math(builder, "fmuladd", value, x, VECTOR([coefficient] * LANES))
    return value


@intrinsic
def exp(_: Any, a: Any) -> Any:
    """For |a| < 87. The relative error is about 2e-7, plus |a| times float32's precision."""

    def emit(b: Any, x: Any) -> Any:
        scaled = b.fmul(x, VECTOR([1.4426950408889634] * LANES))
        whole = llvm_math(b, "rint", scaled)
        series = (0.0013264727, 0.0096715126, 0.0555073374, 0.2402224208, 0.6931469776, 1.0)
        mantissa = _polynomial(b, b.fsub(scaled, whole), series)
        exponent = b.shl(b.fptosi(whole, INT_VECTOR), INT_VECTOR([23] * LANES))
        return b.bitcast(b.add(b.bitcast(mantissa, INT_VECTOR), exponent), VECTOR)

    return lifted(emit, (a,))


@intrinsic
def log(_: Any, a: Any) -> Any:
    """For finite, normal a > 0, to about float32's precision."""

    def emit(b: Any, x: Any) -> Any:
        bits, one = b.bitcast(x, INT_VECTOR), VECTOR([1.0] * LANES)
        exponent = b.ashr(
            b.sub(bits, INT_VECTOR([0x3F3504F3] * LANES)), INT_VECTOR([23] * LANES)
        )  # leaves √½ <= mantissa < √2
        mantissa = b.bitcast(b.sub(bits, b.shl(exponent, INT_VECTOR([23] * LANES))), VECTOR)
        z = b.fdiv(b.fsub(mantissa, one), b.fadd(mantissa, one))
        series = b.fmul(z, _polynomial(b, b.fmul(z, z), (2 / 7, 2 / 5, 2 / 3, 2.0)))
        return llvm_math(b, "fmuladd", b.sitofp(exponent, VECTOR), VECTOR([0.6931471805599453] * LANES), series)

    return lifted(emit, (a,))


@intrinsic
def log1p(_: Any, a: Any) -> Any:
    """log(1 + a) for 0 <= a <= 1. The relative error is under 1e-6."""
    series = (-0.00857411, 0.04421264, -0.1078522, 0.17756976, -0.24499618, 0.33276184, -0.49997451, 0.99999981)
    return lifted(lambda b, x: b.fmul(x, _polynomial(b, x, series)), (a,))
