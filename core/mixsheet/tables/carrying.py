"""Values that a lab writes once for a set, or repeats by ditto marks."""

from collections.abc import Mapping, Sequence

import numpy as np

from mixsheet.marshall.quantities import OF_THE_SET, SET_LABELS
from mixsheet.tables.column import Column

LARGEST_SET = 6

_DITTO = (
    '"',
    "〃",
    "''",
    "”",
    "“",
    "„",
    "″",
    ",,",
    "↑",
    "-do-",
    "do",
    "do.",
    "ditto",
    "Ditto",
    "idem",
    "同上",
)
# The share of a column's entries that a blank must follow, for writing once to be the lab's habit.
_HABIT = 0.7


def carry(columns: Sequence[Column], keys: Mapping[Column, str | None], mean_rows: np.ndarray) -> None:
    """Give each column the rows whose value stands in another row of their set."""
    for column in columns:
        column.carry(dittoed(column), is_ditto=True)
    labels = {column: column.filled for column in columns if keys[column] in OF_THE_SET}
    gappy = {column: filled for column, filled in labels.items() if filled.any() and not filled.all()}
    if not gappy:
        return
    late = {column: filled for column, filled in gappy.items() if not filled[0]}
    for column, filled in late.items():
        # A column in which one set has no value follows the others.
        patterns = (_from_the_middle(own) for own in (filled, *late.values()) if (filled <= own).all())
        if (sources := next((own for own in patterns if own is not None), None)) is not None:
            column.carry(sources)
            del gappy[column]
    blocks = np.searchsorted(mean_rows, columns[0].rows)
    once = [column for column, filled in gappy.items() if _is_written_once(filled)]
    # A row without any label continues the row above, even in a log that usually fills them in.
    is_bare = (np.sum(list(gappy.values()), axis=0) == 0) & (sum(filled[0] for filled in gappy.values()) > 1)
    starts = _starts(labels, keys, once, blocks)
    first_rows = np.maximum.accumulate(np.where(starts, np.arange(len(starts)), 0))
    written = np.logical_or.reduce([np.zeros(len(blocks), bool), *(gappy[column] for column in once)])
    for column, filled in gappy.items():
        above = _last_filled(filled)
        in_set = (above >= first_rows) & (np.arange(len(above)) - above < 2 * LARGEST_SET)
        if keys[column] in SET_LABELS and column in once:
            reaches = above >= 0
        else:
            reaches = in_set & ((is_bare & filled[0]) | (filled <= written).all())
        alone = _alone_in_block(filled, blocks, len(mean_rows))
        column.carry(np.where(reaches & (alone < 0), above, alone))
    # Columns that we do not know are written once too if they are filled in just the rows that those are.
    for column in (column for column in columns if keys[column] is None and once):
        if (column.filled == written).all():
            column.carry(_last_filled(column.filled))


def _from_the_middle(filled: np.ndarray) -> np.ndarray | None:
    """Return each row's source where sets are of one size, with their label on the middle or last row."""
    places = np.flatnonzero(filled)
    size, rest = divmod(len(filled), len(places))
    is_regular = not rest and len(places) > 1 and size <= 2 * LARGEST_SET and (np.diff(places) == size).all()
    return np.repeat(places, size) if is_regular else None


def _last_filled(filled: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(np.where(filled, np.arange(len(filled)), -1))


def dittoed(column: Column) -> np.ndarray:
    """Return for each row the row that its ditto mark repeats, or -1."""
    marks = column.holds(_DITTO)
    return np.where(marks, _last_filled(~marks), -1) if marks.any() else np.zeros(0, int)


def _is_written_once(filled: np.ndarray) -> bool:
    followed = (filled[:-1] & ~filled[1:]).sum()
    return bool(filled[0] and (~filled).sum() > 1 and followed >= _HABIT * filled[:-1].sum())


def _starts(
    labels: Mapping[Column, np.ndarray],
    keys: Mapping[Column, str | None],
    once: list[Column],
    blocks: np.ndarray,
) -> np.ndarray:
    """Return the rows at which another set begins: after a mean row, or where a label is new."""
    starts = np.diff(blocks, prepend=-1) > 0
    is_named = "set" in keys.values()
    for column, filled in labels.items():
        if keys[column] in SET_LABELS or not is_named:
            above = np.roll(column.codes[_last_filled(filled)], 1)
            starts |= filled & ((column.codes != above) | (column in once))
    return starts


def _alone_in_block(filled: np.ndarray, blocks: np.ndarray, means: int) -> np.ndarray:
    """Return for each row the one filled row among those over its mean row, or -1."""
    counts, places = np.bincount(blocks, filled), np.bincount(blocks, filled * np.arange(len(filled)))
    is_set = (counts == 1) & (np.bincount(blocks) <= LARGEST_SET) & (np.arange(len(counts)) < means)
    return np.where(is_set, places, -1).astype(int)[blocks]
