"""Where a fitted model may be used: near each input's range, in a combination like those it has seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mixsheet.expressions.tree import Expr, square
from mixsheet.learning.folds import Codes, group_codes, grouped_folds, out_of_fold
from mixsheet.learning.intervals import conformal_bound
from mixsheet.learning.linear import significant, weighted_sum
from mixsheet.learning.metrics import Floats

# Shares of an input's range by which it may overstep either end.
MARGINS = (0.05, 0.1, 0.15, 0.2)
# The shares of new rows that the ranges, and the check of combinations, are each to let through.
IN_RANGES, PASSED = 0.96, 0.98
MANY_GROUPS = 2000
# Each input is given noise of this share of its variance, so that exact identities such as Ps = 100 − Pb
# survive rounding in a later log.
SLACK = 0.01
NEIGHBOURS = 4
SAMPLE_ROWS = 5000


def fit_ranges(rows: Floats, groups: ArrayLike) -> list[tuple[float, float]]:
    """Each column's range, with the smallest margin that lets held-out groups in."""
    codes = group_codes(groups)
    margins = np.full(rows.shape[1], MARGINS[0])
    if rows.size and 2 <= codes.max() < MANY_GROUPS:
        oversteps = _oversteps(rows, grouped_folds(codes, 10))
        needed = np.quantile(oversteps.max(axis=1), IN_RANGES, method="inverted_cdf")
        # An input whose ends several groups share, as a designed one does, keeps the smallest margin.
        margins[oversteps.max(axis=0) > 0] = next((m for m in MARGINS if m >= needed), MARGINS[-1])
    # Three values say nothing of what lies beyond them.
    few = np.array([_has_few_values(column) for column in rows.T], bool)
    margins[few & (margins == MARGINS[0])] = 0
    return [widened_range(column, float(margin)) for column, margin in zip(rows.T, margins, strict=True)]


def _has_few_values(column: Floats) -> bool:
    return all(len(np.unique(values.round(9))) <= 3 for values in (column[:100], column))


def _oversteps(rows: Floats, folds: Codes) -> Floats:
    """How far each value lies outside the range of the other folds, as a share of that range."""
    parts = [rows[folds == fold] for fold in range(folds.max() + 1)]
    ends = np.array([(part.min(axis=0), part.max(axis=0)) for part in parts])
    oversteps = []
    for fold, part in enumerate(parts):
        others = np.delete(ends, fold, axis=0)
        low, high = others.min(axis=(0, 1)), others.max(axis=(0, 1))
        oversteps.append(np.maximum(low - part, part - high) / np.where(high > low, high - low, np.inf))
    return np.concatenate(oversteps)


def widened_range(values: ArrayLike, margin: float) -> tuple[float, float]:
    """The range with its margin, rounded inwards to figures that read well.

    An end moves no further than to half or twice its size, so a range never crosses zero, and voids that
    once read −0.04 do not let in −1.

    >>> widened_range([4.5, 6.5], 0.05), widened_range([0, 30], 0.05), widened_range([2, 100], 0.05)
    ((4.4, 6.6), (0.0, 31.5), (1.0, 104.9))
    >>> widened_range([-0.04160632, 9.23], 0.15)
    (-0.08, 10.6)
    """
    low, high = float(np.min(values)), float(np.max(values))
    room = margin * (high - low)
    if not room:
        return low, high
    return -_raised(-low, room) + 0.0, _raised(high, room)


def _raised(end: float, room: float) -> float:
    fewest = 1 - math.floor(math.log10(room))
    raised = min(end + room, max(2 * end, end / 2))
    # An end near zero has less room, and needs more decimals to stay beyond the data.
    figures = (
        round(math.floor(round(raised * 10.0**decimals, 6)) / 10.0**decimals, decimals)
        for decimals in range(fewest, fewest + 9)
    )
    return next((figure for figure in figures if figure >= end), end)


@dataclass(frozen=True)
class Spread:
    """How the numeric inputs varied together, and the squared distance beyond which a row is unusual.

    The distance is Mahalanobis's, but each input is compared with what at most four earlier ones imply,
    so that its formula grows with the number of inputs, and not with their square.
    """

    mean: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]
    threshold: float

    def distance(self, rows: Floats) -> Floats:
        return np.square((rows - self.mean) @ self._weights.T).sum(axis=1)

    def tree(self, inputs: Sequence[Expr]) -> Expr:
        """`distance` as an expression of these inputs, in the order of the columns."""
        terms = [square(weighted_sum(row, inputs, -significant(row @ self.mean, 7))) for row in self._weights]
        return weighted_sum(np.ones(len(terms)), terms)

    def among(self, columns: Sequence[int]) -> "Spread":
        """The spread of only these columns, with the same threshold."""
        covariance = tuple(tuple(self.covariance[row][column] for column in columns) for row in columns)
        return Spread(tuple(self.mean[column] for column in columns), covariance, self.threshold)

    @cached_property
    def _weights(self) -> Floats:
        return _whitening(np.array(self.covariance))


def fit_spread(rows: Floats, groups: ArrayLike, seed: int = 0) -> Spread | None:
    """Describe these rows, with a threshold set on held-out groups. None without two inputs to combine."""
    codes = group_codes(groups)
    if (np.ptp(rows, axis=0) > 0).sum() < 2 or codes.max() < 2:
        return None
    sample = np.random.default_rng(seed).permutation(len(rows))[:SAMPLE_ROWS]
    some, codes = rows[sample], group_codes(codes[sample])
    whole = _moments(rows)
    # An input that only the held-out rows vary keeps the slack of the whole, and so a finite distance.
    slack = SLACK * np.diag(np.diag(whole.covariance))
    held_out = out_of_fold(
        grouped_folds(codes, seed=seed), lambda fit, held: _moments(some[fit], slack).distance(some[held])
    )
    spread = _moments(rows, slack)
    bound = max(conformal_bound(held_out, codes, PASSED), _chi_squared(rows.shape[1]))
    return Spread(spread.mean, spread.covariance, significant(bound, 3))


def _moments(rows: Floats, slack: Floats | float = 0.0) -> Spread:
    covariance = np.cov(rows - rows[0], rowvar=False, bias=True) + slack
    return Spread(tuple(rows.mean(axis=0).tolist()), tuple(map(tuple, covariance.tolist())), np.inf)


def _chi_squared(inputs: int) -> float:
    """The 99th percentile for normal inputs, by Wilson and Hilferty's approximation."""
    variance = 2 / (9 * inputs)
    return inputs * (1 - variance + 2.326 * variance**0.5) ** 3


def _whitening(covariance: Floats) -> Floats:
    """One row for each input that varies: its residual from its best earlier predictors, in deviations."""
    varying = np.flatnonzero(np.diag(covariance) > 0)
    deviations = np.sqrt(np.diag(covariance)[varying])
    correlation = covariance[np.ix_(varying, varying)] / np.outer(deviations, deviations)
    weights = np.zeros((len(varying), len(covariance)))
    for index in range(len(varying)):
        residual = _residual(correlation[: index + 1, : index + 1]) / deviations[: index + 1]
        weights[index, varying[: index + 1]] = [significant(weight, 4) for weight in residual]
    return weights


def _residual(correlation: Floats) -> Floats:
    """Weights for the last input less its regression on a few others, chosen one at a time."""
    left, weights = correlation.copy(), np.eye(len(correlation))
    for _ in range(min(NEIGHBOURS, len(left) - 1)):
        explained = left[-1, :-1] ** 2 / np.maximum(np.diag(left)[:-1], 1e-9)
        # Rounded, so that inputs that tie, as Ps and Pb do, are chosen alike on every machine.
        best = np.round(explained, 9).argmax()
        if explained[best] < 0.05 * left[-1, -1]:
            break
        slopes = left[:, best] / left[best, best]
        weights, left = weights - np.outer(slopes, weights[best]), left - np.outer(slopes, left[best])
    return weights[-1] / np.sqrt(left[-1, -1])
