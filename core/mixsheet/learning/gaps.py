"""Stretches of an input's range that no result supports.

Binders with viscosities of 408, 414 and 676 let a fit tell the first two apart with a steep parabola, which
at 550 predicts three times any stability that was measured.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from mixsheet.learning.domain import MARGINS, widened_range
from mixsheet.learning.folds import Codes
from mixsheet.learning.metrics import Floats

# As shares of the range: a gap worth probing, and one so wide that its two sides are different materials.
WIDE, SEPARATING = 0.15, 0.8
# One row far from all the others may be a slip, so a narrower gap separates it.
LONELY = 0.4
# How far, in standard deviations of the target, a model may stray in a gap from its values at both ends.
STRAY = 0.5
_ROWS, _STEPS = 30, 9


def supported_spans(
    column: Floats, predict: Callable[[Codes, Floats], Floats], deviation: float
) -> list[tuple[float, float]]:
    """The input's range, cut at each gap that the model cannot be trusted to bridge.

    Args:
        predict: The model's values for these rows, with this input set to these values.
        deviation: The standard deviation of the target.
    """
    values, counts = np.unique(column.round(9), return_counts=True)
    shares = np.diff(values) / np.ptp(values) if len(values) > 1 else np.zeros(0)
    is_alone = np.isin(np.cumsum(counts), (1, len(column) - 1))
    cuts = [
        place + 1
        for place in np.flatnonzero(shares > WIDE)
        if (shares[place] > (LONELY if is_alone[place] else SEPARATING) and len(values) > 2)
        or not _stray(column, values[place], values[place + 1], predict) <= STRAY * deviation
    ]
    return [widened_range(values[start:end], MARGINS[0]) for start, end in pairwise([0, *cuts, len(values)])]


def _stray(column: Floats, low: float, high: float, predict: Callable[[Codes, Floats], Floats]) -> float:
    """Walk the rows nearest to a gap across it. NaN if the model fails on the way."""
    nearest = np.flatnonzero(np.abs(column - (low + high) / 2) <= 0.6 * (high - low))
    rows = nearest[:: len(nearest) // _ROWS + 1]
    walks = predict(np.repeat(rows, _STEPS), np.tile(np.linspace(low, high, _STEPS), len(rows)))
    walks = walks.reshape(len(rows), _STEPS)
    ends = walks[:, [0, -1]]
    beyond = np.maximum(walks.max(axis=1) - ends.max(axis=1), ends.min(axis=1) - walks.min(axis=1))
    return float(beyond.mean())
