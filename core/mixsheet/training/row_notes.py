"""What was done with a table's rows before training, in sentences."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mixsheet.learning.folds import Codes, count_groups
from mixsheet.models.samples import Variable
from mixsheet.tables.column import Column
from mixsheet.training.blanks import NOT_GIVEN
from mixsheet.wording import listed

_NAMED_RUNS, _NAMED_IN_POOL = 30, 8


def merged(shared: Codes | None, target: Column) -> Iterator[str]:
    if shared is not None:
        yield (
            f'A merged cell of "{target.heading}" counts as one result, with the mean of its rows as inputs. '
            f"The {len(shared):,} rows give {len(np.unique(shared)):,} results."
        )


def soaked(rows: NDArray[np.bool_]) -> Iterator[str]:
    if rows.any():
        yield f"Soaked specimens were left out: {rows.sum():,}."


def filled(chosen: dict[Column, Variable], stated: dict[Column, Variable], places: Codes) -> Iterator[str]:
    def counts(fills_zero: bool) -> str:
        columns = [c for c, v in chosen.items() if v.fill is not None and (v.fill == 0) == fills_zero]
        return listed([f"{c.heading} ({(~stated[c].given[places]).sum():,})" for c in columns], ", ", 30)

    if zeros := counts(True):
        yield f"A blank is read as 0 in these inputs: {zeros}."
    if others := counts(False):
        yield (
            f"These inputs have many blanks: {others}. A blank number is read as the median of its column, "
            f'and a blank text as "{NOT_GIVEN}".'
        )


def lone_levels(chosen: dict[Column, Variable], places: Codes) -> Iterator[str]:
    """Name each text that only one row has, since a slip of spelling makes a level of its own."""
    cells = [
        _cells(column, int(places[i]), int(places[i]))
        for column, variable in chosen.items()
        if variable.is_text
        for i in np.flatnonzero(np.bincount(variable.coded[1])[variable.coded[1]] == 1)
    ]
    if cells:
        yield f"No other row has the same text as {listed(cells, ', ', _NAMED_IN_POOL)}. Check the spelling."


def grouping(groups: Codes, group: Column | None) -> str:
    count = count_groups(groups)
    if not group and count == len(groups):
        return "No replicates were found. If there are any, name the column that marks them with --group."
    kind = f'the same "{group.heading}"' if group else "the same recipe"
    return f"Rows with {kind} form {count:,} groups. A group is never split between fitting and testing."


def rows_left_out(usable: dict[Column, NDArray[np.bool_]], remaining: NDArray[np.bool_]) -> Iterator[str]:
    """Each row is counted once, under the first column that fails it."""
    for column, mask in usable.items():
        lost, remaining = np.flatnonzero(remaining & ~mask), remaining & mask
        if len(lost):
            are_apart = (np.diff(column.rows[lost]) > 1) | bool(column.grid.origin)
            runs = np.split(lost, np.flatnonzero(are_apart) + 1)
            most, separator = (_NAMED_IN_POOL, "; ") if column.grid.origin else (_NAMED_RUNS, ", ")
            cells = separator.join(_cells(column, int(run[0]), int(run[-1])) for run in runs[:most])
            if unnamed := sum(map(len, runs[most:])):
                cells += f" and {unnamed:,} more"
            rows = "1 row was" if len(lost) == 1 else f"{len(lost):,} rows were"
            yield f'{rows} left out, where "{column.heading}" is missing or impossible: {cells}.'


def _cells(column: Column, first: int, last: int) -> str:
    if column.grid.origin:  # A pooled table, whose own addresses are in no file.
        return column.where(first)
    start, end = (f"{column.letter}{column.rows[i] + 1}" for i in (first, last))
    if first < last:
        return f"{start}, {end}" if last == first + 1 else f"{start}:{end}"
    return f'{start} ("{column.texts[first][:20]}")' if column.texts[first] else start
