"""A quick test of whether one reading of a column explains the results clearly better than another."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mixsheet.learning.metrics import Floats
from mixsheet.models.samples import Variable

# The better reading leaves at most this share of the other's error.
_CLEARLY = 0.8
_FEWEST_SPARE_ROWS = 10
# These bound the work. Of more columns, those that follow the results most closely are taken.
_SAMPLE_ROWS, _MOST_OTHERS = 1000, 16
# A column with so few values may stand for as many materials, so each value gets a term.
_FEW_VALUES = 12


def explains_more(
    better: Floats, usual: Floats, others: Iterable[Variable], measured: Variable, rows: NDArray[np.bool_]
) -> bool:
    """Return whether least squares on the `others` fits these rows clearly better with `better` than `usual`.

    Each of the two is a column, or several side by side, with a value for every row of the table.
    """
    some = np.flatnonzero(rows)[:: rows.sum() // _SAMPLE_ROWS + 1]
    results, columns = measured.values[some], [variable.numbers[some] for variable in others]
    if len(columns) > _MOST_OTHERS:
        columns.sort(key=lambda values: -abs(_scores(values) @ results))
    terms = [term for values in columns[:_MOST_OTHERS] for term in _terms(values)]
    errors = [_error([*terms, own[some]], results) for own in (better, usual)]
    return errors[0] < _CLEARLY * errors[1]


def indicators(values: Floats) -> Floats:
    """Return a column of 1 and 0 for each different value."""
    return (values[:, None] == np.unique(values)).astype(float)


def _terms(values: Floats) -> list[Floats]:
    if len(np.unique(values)) <= _FEW_VALUES:
        return [indicators(values)]
    return [_scores(values), _scores(values) ** 2]


def _scores(values: Floats) -> Floats:
    """Return the values in standard deviations from their mean, and 0 for a blank."""
    given = values[np.isfinite(values)]
    if not len(given) or not np.ptp(given):
        return np.zeros(len(values))
    return np.nan_to_num((values - given.mean()) / given.std())


def _error(terms: list[Floats], measured: Floats) -> float:
    """Return the residual standard deviation; NaN if too few rows are left to measure it."""
    table = np.column_stack([np.ones(len(measured)), *terms])
    table /= np.abs(table).max(axis=0).clip(1e-300)
    weights, _, rank, _ = np.linalg.lstsq(table, measured, 1e-9)
    misses, spare = measured - table @ weights, len(measured) - rank
    return float(np.sqrt(misses @ misses / spare)) if spare >= _FEWEST_SPARE_ROWS else np.nan
