"""Telling a log from a table that stands beside it, and turning a form whose specimens run across."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from mixsheet.marshall.headings import is_measured, is_result, read_heading
from mixsheet.marshall.quantities import OF_THE_SET
from mixsheet.tables.grid import TEXT, Grid, grid_from_rows
from mixsheet.tables.header import Header
from mixsheet.xlsx.addresses import Box
from mixsheet.xlsx.sheet_xml import SheetXml
from mixsheet.xlsx.visibility import hidden_columns

_FORM_ROWS, _FORM_COLUMNS = 200, 4


def side_table(grid: Grid, header: Header, indices: list[int]) -> list[int]:
    """Return the columns, beyond an empty one, whose rows are not the log's."""
    runs = groupby(enumerate(sorted({*indices, *header.our_columns})), lambda pair: pair[1] - pair[0])
    blocks = [block for _, run in runs if (block := [index for _, index in run if index in indices])]
    if len(blocks) < 2:
        return []
    keys = [{header.labels[index].meaning.key for index in block} for block in blocks]
    results = [sum(is_result(key) for key in own) for own in keys]
    rows = [_filled_rows(grid, header, block) for block in blocks]
    main = max(
        range(len(blocks)), key=lambda at: (len(keys[at] & {"stability", "flow"}), results[at], len(rows[at]))
    )
    aside = []
    for at, block in enumerate(blocks):
        if at == main or not results[main] or not len(rows[at]) or not len(rows[main]):
            continue
        is_unbroken = rows[at][-1] - rows[at][0] < len(rows[at])
        has_own_names = grid.columns[block[0]].kinds[rows[at][0]] == TEXT or keys[at] & keys[main] - {None}
        share = len(np.intersect1d(rows[at], rows[main])) / max(len(rows[at]), len(rows[main]))
        differs = share < (1 if has_own_names and at > main else 0.6)
        # A look-up table has no labels of specimens, and runs in order or on past the log's end.
        steps = np.diff(grid.columns[block[0]].typed.values[rows[at]])
        is_sorted = len(steps) > 4 and ((steps > 0).all() or (steps < 0).all())
        differs |= keys[at].isdisjoint({"specimen_id", *OF_THE_SET}) and (
            is_sorted or rows[at][-1] > rows[main][-1] + 1
        )
        if (
            is_unbroken
            and differs
            and any(map(is_measured, keys[at]))
            and not _continues(keys[at], keys[main])
        ):
            aside += block
    return aside


def _continues(keys: set[str | None], main: set[str | None]) -> bool:
    """Whether a block holds results that the log lacks, and so is the log's, however few are in yet."""
    return bool((keys - main) & {"stability", "stability_uncorrected", "flow", "Gmb", "mass_air", "Va"})


def _filled_rows(grid: Grid, header: Header, block: list[int]) -> np.ndarray:
    filled = np.logical_or.reduce([grid.columns[index].kinds != 0 for index in block])
    filled[: max(header.rows) + 1] = False
    return np.flatnonzero(filled)


def turned(grid: Grid) -> Grid | None:
    """Return a form whose quantities run down a column as a table, under the same captions."""
    if grid.height > _FORM_ROWS or not grid.columns:
        return None
    for index in list(grid.columns)[:_FORM_COLUMNS]:
        keys = {
            row: read_heading(grid.text(row, index)).key
            for row in range(grid.height)
            if grid.columns[index].kinds[row] == TEXT
        }
        results = {row: key for row, key in keys.items() if is_result(key)}
        numbers = {row: _numbers_right_of(grid, row, index) for row in results}
        if (
            len(set(results.values())) == len(results) >= 2
            and len(set(keys.values()) - {None}) > 2
            and all(numbers.values())
            and not _has_results_across(grid)
        ):
            return _turn(
                grid,
                index,
                list(results),
                max(max(found) for found in numbers.values()),
                min(min(found) for found in numbers.values()),
            )
    return None


def _has_results_across(grid: Grid) -> bool:
    """Whether a row heads several results, so that a list of quantities is only a box of limits."""
    rows = ({read_heading(grid.text(row, index)).key for index in grid.columns} for row in range(grid.height))
    return any(sum(is_result(key) for key in keys) > 1 for keys in rows)


def _hidden_columns(grid: Grid) -> set[int]:
    return (
        hidden_columns(SheetXml(grid.package, grid.sheet).frame()) if grid.package and grid.sheet else set()
    )


def _numbers_right_of(grid: Grid, row: int, index: int) -> list[int]:
    return [at for at, cells in grid.columns.items() if at > index and np.isfinite(cells.typed.values[row])]


def _turn(grid: Grid, labels: int, results: list[int], right: int, first: int) -> Grid:
    def is_line(row: int) -> bool:
        """A row of the form has values only over the specimens. A row of captions has other labels there."""
        texts = [grid.text(row, at) for at in range(first, right + 1)]
        return any(texts) and not any(
            read_heading(text).key in OF_THE_SET - {"Pb", "mix", "set", "course", "lot"} for text in texts
        )

    top, bottom = results[0], results[-1]
    while top > 0 and is_line(top - 1):
        top -= 1
    while bottom + 1 < grid.height and is_line(bottom + 1) and grid.text(bottom + 1, labels):
        bottom += 1
    lines = range(top, bottom + 1)
    above = [[grid.value(row, at) for at in range(max(grid.columns) + 1)] for row in range(top)]
    table = [[grid.value(row, at) for row in lines] for at in range(labels, right + 1)]

    def origin(row: int, column: int) -> str:
        return grid.where(row, column) if row < top else grid.where(top + column, labels + row - top)

    new = grid_from_rows([*above, *table], grid.name)
    moved = {(row, at): (top + at - labels, row - top) for row in lines for at in range(labels, right + 1)}

    def moved_rows(rows: dict[int, list[int]]) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for row, column in (moved.get((row, at), (row, at)) for at, own in rows.items() for row in own):
            found.setdefault(column, []).append(row)
        return found

    merges = [
        Box(*moved[box[:2]], *moved[box[2:]]) for box in grid.merges if {box[:2], box[2:]} <= moved.keys()
    ]
    return replace(
        new,
        path=grid.path,
        sheet=grid.sheet,
        decimal=grid.decimal,
        delimiter=grid.delimiter,
        merges=merges,
        origin=origin,
        percent_rows=moved_rows(grid.percent_rows),
        struck_rows=moved_rows(grid.struck_rows),
        hidden_rows={top + at - labels for at in _hidden_columns(grid) if labels < at <= right},
        is_turned=True,
        formulas_without_values=[moved[place] for place in grid.formulas_without_values if place in moved],
    )
