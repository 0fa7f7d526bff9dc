"""Arithmetic on whole columns, with no result wherever `expressions.numeric` has none.

The library's exp, log and sin take one number at a time. These series are about as exact, and have no
branches, so the compiler runs them on several rows at once.
"""

import math

import numpy as np

from mixsheet.expressions.bounds import (
    ABS,
    ADD,
    COS,
    DIV,
    EXP,
    LOG,
    MAX,
    MIN,
    MUL,
    NEG,
    POW,
    SIN,
    SQRT,
    SQUARE,
    SUB,
)
from mixsheet.expressions.tree import LARGEST_ANGLE
from mixsheet.learning.compiling import elementwise, inner, summing
from mixsheet.learning.mep.compiled import Floats
from mixsheet.learning.mep.operations import BLEND, CAP, FLIP, FLOOR, GROW, INVERSE, POWER, SCALE, SHIFT

# Columns are padded to a multiple of this, so that no loop ends with single rows.
LANES = 32

_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_LOG_SERIES = tuple(2 / k for k in range(19, 0, -2))
_SIN_SERIES = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(15, 0, -2))
_COS_SERIES = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(16, -1, -2))
# Adding this rounds to a whole number, and leaves that number in the low bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Constants in parts, whose leading ones multiply without rounding.
_LN2 = (0.6931471803691238, 1.9082149292705877e-10)
_QUARTER_TURN = (1.5707963109016418, 1.5893254712295857e-08, 6.123233995736766e-17)


@elementwise
def _series(coefficients: tuple[float, ...], x: float) -> float:
    """A tuple's length is known in time to unroll this loop; with an array nothing is vectorised."""
    total = coefficients[0]
    for k in range(1, len(coefficients)):
        total = total * x + coefficients[k]
    return total


@elementwise
def _exp(x: float) -> float:
    rounded = x * (1 / math.log(2.0)) + _ROUNDER
    twos = rounded - _ROUNDER
    scale = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    result: float = _series(_EXP_SERIES, x - twos * _LN2[0] - twos * _LN2[1]) * scale
    result = x - x if x < -708 else result
    return result if x < 709 else math.nan


@elementwise
def _log(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    whole = np.int64(twos + _ROUNDER_BITS).view(np.float64) - _ROUNDER
    result = whole * math.log(2.0) + ratio * _series(_LOG_SERIES, ratio * ratio)
    return result if (x > 1e-307) & (x < math.inf) else math.nan


@elementwise
def _sin_cos(x: float) -> tuple[float, float]:
    rounded = x * (2 / math.pi) + _ROUNDER
    quarters, quadrant = rounded - _ROUNDER, np.float64(rounded).view(np.int64)
    rest = x - quarters * _QUARTER_TURN[0] - quarters * _QUARTER_TURN[1] - quarters * _QUARTER_TURN[2]
    rest = rest if abs(x) < LARGEST_ANGLE else math.nan
    sine, cosine = rest * _series(_SIN_SERIES, rest * rest), _series(_COS_SERIES, rest * rest)
    first, second = (cosine if quadrant & 1 else sine), (sine if quadrant & 1 else cosine)
    return (-first if quadrant & 2 else first), (-second if (quadrant + 1) & 2 else second)


@inner
def compute(op: int, out: Floats, a: Floats, b: Floats, rows: int) -> None:
    """A plain operator. `b - b` is zero, or NaN for an overflow, which must not vanish on the way."""
    if op == ADD:
        for i in range(rows):
            out[i] = a[i] + b[i]
    elif op == SUB:
        for i in range(rows):
            out[i] = a[i] - b[i]
    elif op == MUL:
        for i in range(rows):
            out[i] = a[i] * b[i]
    elif op == DIV:
        for i in range(rows):
            out[i] = a[i] / b[i] + (b[i] - b[i])
    elif op == SQUARE:
        for i in range(rows):
            out[i] = a[i] * a[i]
    elif op == SQRT:
        for i in range(rows):
            out[i] = math.sqrt(a[i])
    elif op == EXP:
        for i in range(rows):
            out[i] = _exp(a[i])
    elif op == LOG:
        for i in range(rows):
            out[i] = _log(a[i])
    elif op == POW:
        for i in range(rows):
            out[i] = _exp(b[i] * _log(a[i]))
    elif op in (MIN, MAX):
        for i in range(rows):
            out[i] = (a[i] if (a[i] < b[i]) == (op == MIN) else b[i]) + (a[i] - a[i]) + (b[i] - b[i])
    elif op in (NEG, ABS):
        for i in range(rows):
            out[i] = -a[i] if (op == NEG) | (a[i] < 0) else a[i]
    elif op in (SIN, COS):
        for i in range(rows):
            sine, cosine = _sin_cos(a[i])
            out[i] = sine if op == SIN else cosine
    else:
        for i in range(rows):
            sine, cosine = _sin_cos(a[i])
            out[i] = sine / cosine


@inner
def compute_fitted(op: int, out: Floats, a: Floats, b: Floats, c: float) -> None:
    """Any operator, on arguments for which it has been proved finite."""
    if op in (SHIFT, FLIP, SCALE):
        slope, offset = (c, 0.0) if op == SCALE else (1.0 if op == SHIFT else -1.0, c)
        for i in range(len(out)):
            out[i] = slope * a[i] + offset
    elif op == BLEND:
        for i in range(len(out)):
            out[i] = a[i] + c * b[i]
    elif op == POWER:
        for i in range(len(out)):
            result = _exp(c * _log(a[i]))
            out[i] = result if a[i] != 0 else 0.0
    elif op == GROW:
        for i in range(len(out)):
            out[i] = _exp(c * a[i])
    elif op in (CAP, FLOOR):
        for i in range(len(out)):
            out[i] = a[i] if (a[i] < c) == (op == CAP) else c
    elif op == INVERSE:
        for i in range(len(out)):
            out[i] = 1 / a[i]
    else:
        compute(op, out, a, b, len(out))


@summing
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def copy(out: Floats, a: Floats, rows: int) -> None:
    for i in range(rows):
        out[i] = a[i]


def aligned(array: Floats) -> Floats:
    """A copy that starts on a cache line."""
    memory = np.empty(array.size + 8)
    start = -memory.ctypes.data % 64 // 8
    result = memory[start : start + array.size].reshape(array.shape)
    result[...] = array
    return result
