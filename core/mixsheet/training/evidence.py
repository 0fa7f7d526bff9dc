"""A quick test of whether one reading of a column explains the results clearly better than another."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mixsheet.learning.metrics import Floats
from mixsheet.models.samples import Variable

# The better reading leaves at most this share of the other's error.
_CLEARLY = 0.8
_SAMPLE_ROWS, _FEWEST_SPARE_ROWS = 2000, 10
# A column with so few values may stand for as many materials, so each value gets a term.
_FEW_VALUES = 12


def explains_more(
    better: Floats, usual: Floats, others: Iterable[Variable], measured: Variable, rows: NDArray[np.bool_]
) -> bool:
    """Return whether least squares on the `others` fits these rows clearly better with `better` than `usual`.

    Each of the two is a column, or several side by side, with a value for every row of the table.
    """
    some = np.flatnonzero(rows)[:: rows.sum() // _SAMPLE_ROWS + 1]
    terms = [term for variable in others for term in _terms(variable.numbers[some])]
    errors = [_error([*terms, own[some]], measured.values[some]) for own in (better, usual)]
    return errors[0] < _CLEARLY * errors[1]


def indicators(values: Floats) -> Floats:
    """Return a column of 1 and 0 for each different value."""
    return (values[:, None] == np.unique(values)).astype(float)


def _terms(values: Floats) -> list[Floats]:
    if len(np.unique(values)) <= _FEW_VALUES:
        return [indicators(values)]
    scores = np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
    return [scores, scores**2]


def _error(terms: list[Floats], measured: Floats) -> float:
    """Return the residual standard deviation; NaN if too few rows are left to measure it."""
    table = np.column_stack([np.ones(len(measured)), *terms])
    table /= np.abs(table).max(axis=0).clip(1e-300)
    weights, _, rank, _ = np.linalg.lstsq(table, measured, 1e-9)
    misses, spare = measured - table @ weights, len(measured) - rank
    return float(np.sqrt(misses @ misses / spare)) if spare >= _FEWEST_SPARE_ROWS else np.nan
