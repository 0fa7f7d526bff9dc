"""Results that look like slips of typing. One slipped decimal point spoils a model and all its figures."""

from collections.abc import Iterator

import numpy as np

from mixsheet.errors import Question
from mixsheet.learning.folds import Codes, group_codes
from mixsheet.learning.metrics import Floats
from mixsheet.models.samples import Samples
from mixsheet.tables.chosen_rows import SKIP, USE, row_answer
from mixsheet.training.sources import Data
from mixsheet.wording import figure, listed, rows_named

# A slip differs from the usual result by this factor, and by this many of the other results' deviations.
_FACTOR, _DEVIATIONS = 4, 8
# Those deviations are of ratios. It must also lie this many away in the results' own unit.
_PLAIN_DEVIATIONS = 3
# More such rows than this share are another kind of mix.
_RARE = 0.05
# As a share of the median.
_FAR_FROM_ZERO = 0.2


def slip_questions(data: Data, samples: Samples) -> Iterator[Question]:
    """Ask, for each of the user's tables, about the results that are many times too large or too small."""
    usual = usual_where_slipped(samples.measured, samples.sets)
    slipped = {int(samples.rows[i]): int(i) for i in np.flatnonzero(np.isfinite(usual))}
    for table, places in data.origins:
        found = {
            row: slipped[place]
            for row, place in zip(table.rows.tolist(), places.tolist(), strict=True)
            if place in slipped and row not in table.chosen
        }
        if not found:
            continue
        each = (f"{samples.measured[i]:g} where {figure(usual[i])} is usual" for i in found.values())
        values = list(dict.fromkeys(each))
        them = "it" if len(found) == 1 else "them"
        text = (
            f'"{samples.target.name}" looks mistyped in {rows_named([row + 1 for row in found])}: '
            f"{listed(values, most=5)}. Correct {them} in the file, or say whether to use {them}."
        )
        answers = (
            row_answer(table.grid, found, SKIP, f"leave {them} out"),
            row_answer(table.grid, found, USE, f"use {them}"),
        )
        yield Question(table.name, text, answers)


def usual_where_slipped(measured: Floats, sets: Codes) -> Floats:
    """Return for each slip the median of its set, or else of all results; NaN for a sound result.

    >>> usual_where_slipped(np.array([12, 13, 1.2, 11, 14, 12.5]), np.arange(6)).tolist()
    [nan, nan, 12.5, nan, nan, nan]
    """
    usual, rare = np.full(len(measured), np.nan), max(1, _RARE * len(measured))
    for codes in (np.zeros(len(sets), np.intp), group_codes(sets)):
        sizes = np.bincount(codes)
        medians = _medians(measured, codes)
        are_judged = (sizes[codes] >= 2) & (medians > 0)
        # A result that is not positive counts as a tenth of the usual result.
        ratios = np.divide(measured, medians, out=np.full(len(codes), 0.1), where=are_judged & (measured > 0))
        apart = np.abs(np.log(ratios))
        if not len(others := apart[are_judged & (apart > 0)]):
            continue
        is_far = are_judged & (apart > max(np.log(_FACTOR), _DEVIATIONS * 1.48 * np.median(others)))
        # Where results run down to zero, a tiny one is many times smaller and yet ordinary.
        misses = np.abs(measured - medians)
        is_far &= misses > _PLAIN_DEVIATIONS * 1.48 * np.median(misses[are_judged & (apart > 0)])
        if is_far.sum() <= rare:
            usual[is_far] = medians[is_far]
    # However many there are, zeros far below every other result were typed for "not tested".
    if len(others := measured[measured != 0]) and others.min() > _FAR_FROM_ZERO * np.median(others) > 0:
        usual[(measured == 0) & np.isnan(usual)] = np.median(others)
    return usual


def _medians(measured: Floats, codes: Codes) -> Floats:
    """Return the median of each row's set. Of two middle results, it is the one more like the table's."""
    ordered, sizes = measured[np.lexsort((measured, codes))], np.bincount(codes)
    low, high = (ordered[np.cumsum(sizes) - back] for back in (sizes // 2 + 1, (sizes + 1) // 2))
    return np.where(low * high > np.median(measured) ** 2, low, high)[codes]
