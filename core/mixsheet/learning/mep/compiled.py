"""The types, constants and random numbers of the compiled engine."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from mixsheet.learning.compiling import inner

Scalar = TypeVar("Scalar", bound=int)
Floats = NDArray[np.float64]
Records = NDArray[Any]
# One of the records, whose fields compiled code reads as attributes.
Record = Any
Stream = NDArray[np.uint64]


def unliteral(value: Scalar) -> Scalar:
    """A constant that numba does not take for a literal. It compiles a function anew for each literal."""
    return cast(Scalar, np.bool_(value) if isinstance(value, bool) else np.int64(value))


ZERO, ONE, NO, YES = unliteral(0), unliteral(1), unliteral(False), unliteral(True)

_GOLDEN, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


@inner
def random_bits(stream: Stream) -> np.uint64:
    """The next number of a SplitMix64 stream. Each island has its own, so threads do not matter."""
    stream[0] += _GOLDEN
    bits = (stream[0] ^ (stream[0] >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@inner
def uniform(stream: Stream) -> float:
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53


@inner
def below(stream: Stream, count: int) -> int:
    return int(uniform(stream) * count)


@inner
def tournament(stream: Stream, scores: Floats, size: int) -> int:
    winner = below(stream, len(scores))
    for _ in range(size - 1):
        rival = below(stream, len(scores))
        if scores[rival] < scores[winner]:
            winner = rival
    return winner
