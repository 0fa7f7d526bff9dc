"""Recognising the rows that repeat one test, so that no split parts them."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.learning.folds import Codes, group_codes
from mixsheet.learning.intervals import FEWEST_GROUPS

# A lab repeats a test a few times. What joins more rows than this is a mix design, not a set of replicates.
LARGEST_SET = 12
# Sets are cut up if they fall into this many pieces on average.
_SPLIT = 1.5


def by_recipe(
    recipe: Sequence[NDArray[Any]],
    measurements: Sequence[NDArray[Any]],
    batches: Sequence[NDArray[Any]] = (),
    days: Iterable[NDArray[Any]] = (),
) -> Codes:
    """Group the rows with the same recipe. Each argument is a list of numeric columns, NaN for a gap.

    Args:
        recipe: What was decided before the test.
        measurements: What differs from one specimen to the next.
        batches: Labels of sets, mixes or lots. One that marks small sets joins the groups that it spans.
        days: With `batches`, these divide a recipe that a plant makes again and again.
    """
    rows = len([*recipe, *measurements][0])
    groups = _same(recipe, rows)
    if _count(groups) > 0.9 * rows:
        # A measurement with an unknown heading gives itself away by hardly ever repeating.
        coarser = _same([column for column in recipe if _count(_same([column], rows)) <= 0.6 * rows], rows)
        if _count(coarser) >= FEWEST_GROUPS and np.bincount(coarser).max() <= LARGEST_SET:
            groups = coarser
    for finer in (chain(batches, days), measurements):
        if _count(groups) < FEWEST_GROUPS and not _are_sets(groups):
            groups = _same([groups, *finer], rows)
    for batch in batches:
        if not _are_sets(labels := _labels(batch)):
            continue
        if _are_sets(joined := _joined(groups, labels)):
            groups = joined
        elif np.bincount(labels).max() <= LARGEST_SET / 2 and _count(_same([groups, labels], rows)) > (
            _SPLIT * _count(labels)
        ):
            # An input that differs within the sets has cut them up, and would chain them all together.
            groups = labels
    return groups


def _count(groups: Codes) -> int:
    return int(groups.max()) + 1


def _are_sets(groups: Codes) -> bool:
    return _count(groups) >= max(3, len(groups) / LARGEST_SET)


def _same(columns: Sequence[NDArray[Any]], rows: int) -> Codes:
    return group_codes(np.reshape(columns, (len(columns), rows)).round(9).T)


def _labels(batch: NDArray[Any]) -> Codes:
    """A row without a label belongs with no other."""
    return group_codes(np.where(np.isnan(batch), -1 - np.arange(len(batch)), batch))


def _joined(groups: Codes, labels: Codes) -> Codes:
    """The smallest groups that divide neither a group nor a label."""
    for _ in range(LARGEST_SET):
        lowest = np.full(_count(labels), len(groups))
        np.minimum.at(lowest, labels, groups)
        if (lowest[labels] == groups).all():
            return group_codes(groups)
        renamed = np.arange(len(groups))
        np.minimum.at(renamed, groups, lowest[labels])
        groups = renamed[groups]
    # A chain this long links most of the table.
    return np.zeros(len(groups), np.intp)
