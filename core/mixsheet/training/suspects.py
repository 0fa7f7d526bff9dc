"""Columns under unknown headings that behave like results of the test.

Only what is measured on each specimen can bring an error below the scatter between replicates. If we do not
know such a column, it may have been measured by breaking the specimen, and then no new mix has it.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from mixsheet.learning.folds import Codes, group_codes
from mixsheet.learning.intervals import FEWEST_GROUPS
from mixsheet.learning.metrics import Floats

_SAMPLE_ROWS = 5000
# Student's t from which a column's help is no luck, and the least share of the variance that matters.
_CLEAR, _LEAST_SHARE = 3.5, 0.05
_FEWEST_EACH_SIDE = _MOST_DOSES = 6
# In standard deviations. The halves of an even spread lie 3.5 apart, and those of a bell curve 2.7.
_HEAPS_APART = 4


def suspected_results(
    unknown: Mapping[str, Floats], known: Sequence[Floats], measured: Floats, sets: Codes, is_test: bool
) -> dict[str, str]:
    """Return the doubtful columns by heading, each with what gives it away.

    Args:
        unknown: The inputs whose headings mean nothing to us.
        known: The other inputs.
        sets: Each row's set of replicates.
        is_test: Whether the target is known to be the result of a test on an asphalt specimen.
    """
    unknown = {name: values[:_SAMPLE_ROWS] for name, values in unknown.items()}
    measured, sets = measured[:_SAMPLE_ROWS], group_codes(sets[:_SAMPLE_ROWS])
    reasons = {}
    if _are_replicates(sets, is_test):
        varying = {name: values for name, values in unknown.items() if _varies_within(values, sets)}
        others = [values[:_SAMPLE_ROWS] for values in known]
        others += [values for name, values in unknown.items() if name not in varying]
        for name, values in unknown.items():
            if name in varying and _helps(values, others, measured, sets):
                reasons[name] = "it differs between replicates, and rises or falls with their results"
            elif name not in varying and _is_too_close(values, measured, sets):
                reasons[name] = "it follows the mean result of each set almost exactly"
    for name, values in unknown.items() if is_test else ():
        if _cuts(values, measured):
            reasons.setdefault(name, "it has one value for the high results and another for the low ones")
        elif np.ptp(values) and abs(np.corrcoef(values, measured)[0, 1]) > 0.998:
            reasons.setdefault(name, "it follows the result almost exactly")
    return reasons


def neighbouring_sets(recipe: Sequence[Floats], unknown: Sequence[Floats], sets: Codes) -> Codes:
    """Return the runs of rows with one recipe, if an unknown column may have parted them in `sets`.

    A column that changes from row to row, with more values than a dose would have, is left out of the recipe.
    """
    steady = [v for v in unknown if np.mean(np.diff(v) != 0) < 0.5 or len(np.unique(v)) <= _MOST_DOSES]
    if len(steady) == len(unknown) or not (recipe or steady):
        return sets
    runs = np.append(0, np.cumsum((np.diff(np.column_stack([*recipe, *steady]), axis=0) != 0).any(axis=1)))
    return runs if runs.max() < sets.max() and np.bincount(runs).max() <= _MOST_DOSES else sets


def _are_replicates(sets: Codes, is_test: bool) -> bool:
    """Rows may share a recipe by chance. Replicates stand together, or come in sets of one size."""
    sizes, is_next = np.bincount(sets), np.diff(sets) == 0
    if (sizes > 1).sum() < FEWEST_GROUPS:
        return False
    is_even = np.bincount(sizes, sizes)[2:].max() > 0.7 * len(sets)
    signs = is_even, np.mean(np.append(is_next, False) | np.append(False, is_next)) > 0.7
    return any(signs) if is_test else all(signs)


def _within(values: Floats, sets: Codes) -> Floats:
    return values - (np.bincount(sets, values) / np.bincount(sets))[sets]


def _varies_within(values: Floats, sets: Codes) -> bool:
    return bool(np.mean(np.abs(_within(values, sets)) > 1e-9 * np.abs(values).max()) > 0.1)


def _helps(values: Floats, others: Sequence[Floats], measured: Floats, sets: Codes) -> bool:
    """Whether the column explains what the others leave over, within the sets or across them."""
    table = np.column_stack([values, measured, np.ones(len(sets)), *others])
    table /= np.where(table.std(axis=0) > 0, table.std(axis=0), 1)
    within = np.column_stack([_within(column, sets) for column in table.T])
    count = int(sets.max()) + 1
    for columns, freedom in ((within, len(sets) - count), (table, count)):
        left = columns[:, :2] - columns[:, 2:] @ np.linalg.lstsq(columns[:, 2:], columns[:, :2], 1e-9)[0]
        sums = left.T @ left
        share = sums[0, 1] ** 2 / max(sums[0, 0] * sums[1, 1], 1e-12)
        if share > _LEAST_SHARE and share * max(freedom - 2, 0) > _CLEAR**2 * (1 - share):
            return True
    return False


def _is_too_close(values: Floats, measured: Floats, sets: Codes) -> bool:
    """A set's mean carries a share of the replicates' scatter, which nothing known beforehand can follow."""
    sizes = np.bincount(sets)
    x, y = (np.bincount(sets, column) / sizes for column in (values, measured))
    if len(np.unique(x)) < FEWEST_GROUPS:
        return False
    scatter = np.square(_within(measured, sets)).sum() / (len(sets) - len(sizes))
    x = (x - x.mean()) / x.std()
    misses = y - np.polyval(np.polyfit(x, y, 1), x)
    return bool(sizes @ misses**2 / (len(sizes) - 2) < 0.05 * scatter)


def _cuts(values: Floats, measured: Floats) -> bool:
    sides = [measured[values == value] for value in np.unique(values)[:3]]
    if len(sides) != 2 or min(map(len, sides)) < _FEWEST_EACH_SIDE:
        return False
    low, high = sorted(sides, key=np.mean)
    # A limit cuts through one heap of results. Two materials that never overlap make two heaps.
    scatter = np.concatenate([low - low.mean(), high - high.mean()]).std()
    return bool(low.max() <= high.min() and high.mean() - low.mean() < _HEAPS_APART * scatter)
