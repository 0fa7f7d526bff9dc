"""The solver for the search's many fits. The model that is kept is fitted by scikit-learn.

It is libsvm's method, sequential minimal optimisation with second-order selection, with one signed
coefficient a row and with loops that compile to vector instructions. It minimises
½ β'Kβ - y'β + ε Σ|β| subject to Σβ = 0 and |β| <= C.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.learning.compiling import entry_point, inner

Singles = NDArray[np.float32]

_ROW_MASK = 2**13 - 1  # Room for a row's number, up to beyond the row limit.
_BLOCKED = 1e9
_FLATTEST = np.float32(1e-6)


@inner
def _ranked(value: Any, row: int) -> Any:
    """An integer that sorts as the value does, to three digits, with the row in its last bits.

    The largest of such integers is found many at a time, which the position of a largest float is not.
    """
    bits = np.float32(value).view(np.int32)
    return np.int32((bits ^ (bits >> 31 & 0x7FFFFFFF)) & ~_ROW_MASK | row)


@inner
def _margins(coefficient: float, C: float, epsilon: float) -> tuple[float, float]:
    """What to add to a row's residual for the slope of raising its coefficient, and of lowering it."""
    rise = -_BLOCKED if coefficient >= C else epsilon if coefficient < 0 else -epsilon
    fall = _BLOCKED if coefficient <= -C else -epsilon if coefficient > 0 else epsilon
    return rise, fall


@inner
def _extremes(residuals: Singles, rises: Singles, falls: Singles, intercept: Any) -> tuple[Any, Any]:
    """The rows that most need a higher and a lower coefficient."""
    highest = lowest = np.int32(-(2**31))
    for row in range(len(residuals)):
        error = residuals[row] - intercept
        highest = max(highest, _ranked(error + rises[row], row))
        lowest = max(lowest, _ranked(-error - falls[row], row))
    return highest & _ROW_MASK, lowest & _ROW_MASK


@inner
def _partner(
    residuals: Singles, falls: Singles, similarities: Singles, diagonal: Singles, own: Any, top: Any
) -> Any:
    """The row whose coefficient is best lowered, while that of a row with slope `top` is raised."""
    best = np.int32(-(2**31))
    for row in range(len(residuals)):
        # Summed as `top` was, or rounding would show a gap between a row and itself.
        gap = top - (residuals[row] + falls[row])
        curvature = max(own + diagonal[row] - np.float32(2) * similarities[row], _FLATTEST)
        best = max(best, _ranked(gap * abs(gap) / curvature, row))
    return best & _ROW_MASK


def solve(
    matrix: Singles, target: Singles, C: float, epsilon: float, tolerance: float, limit: int
) -> tuple[NDArray[np.float64], float, int]:
    """Return the coefficients, the intercept and the number of steps, which is `limit` if unsolved."""
    coefficients = np.zeros(len(target))
    # At zero, raising a coefficient costs ε and so does lowering it.
    margins = np.full_like(target, epsilon)
    rows = target.copy(), -margins, margins, matrix.diagonal().copy()
    return coefficients, *_descend(matrix, coefficients, rows, C, epsilon, tolerance, limit)


@entry_point
def _descend(
    matrix: Singles,
    coefficients: NDArray[np.float64],
    rows: tuple[Singles, ...],
    C: float,
    epsilon: float,
    tolerance: float,
    limit: int,
) -> tuple[float, int]:
    residuals, rises, falls, diagonal = rows
    intercept = np.float32(0)
    for steps in range(limit):
        up, lowest = _extremes(residuals, rises, falls, intercept)
        top, bottom = residuals[up] + rises[up], residuals[lowest] + falls[lowest]
        intercept = np.float32((top + bottom) / 2)
        if top - bottom < tolerance:
            return float(intercept), steps
        down = _partner(residuals, falls, matrix[up], diagonal, diagonal[up], top)
        curvature = max(diagonal[up] + diagonal[down] - 2 * matrix[up, down], _FLATTEST)
        # A coefficient stops at zero as well as at ±C, since its slope changes there.
        ceiling = 0.0 if coefficients[up] < 0 else C
        floor = 0.0 if coefficients[down] > 0 else -C
        headroom, legroom = ceiling - coefficients[up], coefficients[down] - floor
        step = min((top - (residuals[down] + falls[down])) / curvature, headroom, legroom)
        coefficients[up] = ceiling if step == headroom else coefficients[up] + step
        coefficients[down] = floor if step == legroom else coefficients[down] - step
        rises[up], falls[up] = _margins(coefficients[up], C, epsilon)
        rises[down], falls[down] = _margins(coefficients[down], C, epsilon)
        for row in range(len(residuals)):
            residuals[row] -= np.float32(step) * (matrix[up, row] - matrix[down, row])
    return float(intercept), limit
