"""Formulas that notice when a scored sheet is no longer the log that was scored."""

from collections.abc import Mapping, Sequence

import numpy as np

from mixsheet.expressions.excel import quote_text
from mixsheet.expressions.numeric import round_half_away
from mixsheet.expressions.tree import Expr, equal, first_present, negation, same_text
from mixsheet.logs.workings import Watch, Workings
from mixsheet.tables.captions import CaptionColumn
from mixsheet.tables.column import Column
from mixsheet.tables.grid import DATE, ERROR, NUMBER, OTHER, TEXT
from mixsheet.tables.table import Table
from mixsheet.xlsx.addresses import MAX_ROWS, absolute, address, column_letters
from mixsheet.xlsx.values import DAYS_TO_1904

# Joined to text, larger numbers are spelled with an exponent.
_LARGEST = 1e11
# Numbers are counted in the whole column, and words or pasted text in so many rows under the table.
_ROWS_BELOW = 500


def labels_changed(workings: Workings, columns: Sequence[Column]) -> Expr | None:
    """Return whether a row's labels differ from those it was scored with, as after a sort without ours."""
    keys = {column: found for column in columns if (found := _keys(workings, column))}
    if not keys:
        return None
    values = np.array(
        ["|".join(("", *row)) for row in zip(*(k for k, _ in keys.values()), strict=True)], object
    )

    def formula(i: int) -> str:
        cells = ((_cell(workings, column, i), number) for column, (_, number) in keys.items())
        return "&".join(
            f'"|"&IF(ISNUMBER({cell}),{number.format(cell)},TRIM({cell}))' for cell, number in cells
        )

    now = workings.add_formula("Set labels", values, lambda i: f'IFERROR({formula(i)},"")')
    return negation(same_text(now, workings.add_values("Set labels as scored", values, hidden=True)))


def _cell(workings: Workings, column: Column, i: int) -> str:
    is_own = workings.in_place or column.stands_apart
    return column.cell(i) if is_own else address(int(column.rows[i]), workings.place(column))


def _keys(workings: Workings, column: Column) -> tuple[list[str], str] | None:
    """Return each row's label as a formula sees it, and the formula for a number: whole, for any locale."""
    cells = column.grid.columns[column.index].take(column.sheet_sources[column.rows])
    numbers = np.where(np.isin(cells.kinds, (NUMBER, DATE)), cells.numbers, np.nan)
    if (
        not (workings.in_place or column.stands_apart)
        and (typed := workings.table.converted(column)) is not None
    ):
        numbers = np.where(np.isnan(typed[column.rows]), numbers, typed[column.rows])
    if np.isin(cells.kinds, (ERROR, OTHER)).any() or (np.abs(numbers) > _LARGEST).any():
        return None
    if (cells.kinds == DATE).any():
        whole, formula = np.floor(numbers) % DAYS_TO_1904, f"MOD(INT({{}}),{DAYS_TO_1904})"
    else:
        whole, formula = round_half_away(numbers * 1000, 0), "ROUND({}*1000,0)"
    texts = cells.texts.tolist() if cells.texts is not None else [""] * len(numbers)
    keys = [
        " ".join(filter(None, text.split(" "))) if number != number else f"{number:.0f}"
        for number, text in zip(whole.tolist(), texts, strict=True)
    ]
    return keys, formula


def rows_added(
    workings: Workings, number: Expr, results: Sequence[Column], carried: Sequence[Column]
) -> Expr:
    """Return whether results stand in rows without our formulas. `number` is filled in all that have them."""
    table = workings.table

    def formula(sheet: str, letters: Mapping[str, str]) -> str:
        terms = []
        for column in results:
            kinds, letter = table.grid.columns[column.index].kinds, column_letters(workings.place(column))
            is_number = np.isin(kinds, (NUMBER, DATE))
            outside = int(is_number.sum() - is_number[table.rows].sum())
            own, ours = (f"{sheet}!${name}:${name}" for name in (letter, letters[number.value]))
            first = min(max(table.rows[-1], *np.flatnonzero(kinds)[-1:]) + 2, MAX_ROWS)
            below = f"{sheet}!${letter}${first}:${letter}${min(first + _ROWS_BELOW, MAX_ROWS)}"
            terms.append(f'ABS(COUNT({own})-COUNTIFS({ours},">0",{own},">-1E+99")-{outside})')
            terms.append(f'ROWS({below})-COUNTBLANK({below})-COUNT({below})-COUNTIF({below}," ")')
        # A formula reads a value that is written once from its first cell, and would miss one typed below.
        for column in carried if workings.in_place else ():
            top, bottom = int(table.rows[0]), int(table.rows[-1])
            kinds = table.grid.columns[column.index].kinds[top : bottom + 1]
            cells = f"{sheet}!{absolute(top, column.index)}:{absolute(bottom, column.index)}"
            terms.append(f"MAX(COUNT({cells})-{np.isin(kinds, (NUMBER, DATE)).sum()},0)")
        return "+".join(terms) or "0"

    return _has_noticed(workings.watch(Watch("Results added", formula)))


def rows_copied(workings: Workings, number: Expr) -> Expr:
    """Return whether the count of the rows that have our formulas has changed."""

    def formula(sheet: str, letters: Mapping[str, str]) -> str:
        letter = letters[number.value]
        return f"COUNT({sheet}!${letter}:${letter})-{len(workings.table)}"

    return _has_noticed(workings.watch(Watch("Rows copied or deleted", formula)))


def _has_noticed(watch: Expr) -> Expr:
    """A watch that was deleted counts as one that has noticed a change."""
    return negation(first_present(equal(watch, 0), 0))


def headings_changed(workings: Workings, columns: Sequence[Column]) -> Expr:
    """Return how many of the texts that gave these columns their quantity and unit have been retyped.

    It is -1 once the watch is deleted.
    """
    grid = workings.table.grid
    places = dict.fromkeys(place for column in columns for place in _heading_cells(workings.table, column))

    def formula(sheet: str, _: Mapping[str, str]) -> str:
        terms = []
        for row, index in places:
            own = index if workings.in_place else index - sum(at < index for at in workings.table.our_columns)
            cell, text = f"{sheet}!{absolute(row, own)}", str(grid.value(row, index))
            # Programs differ in how they save a line break.
            for blank in (blank for blank in "\r\n" if "\n" in text or "\r" in text):
                cell = f'SUBSTITUTE({cell},CHAR({ord(blank)}),"")'
            bare = text.replace("\r", "").replace("\n", "")
            terms.append(f"IF(EXACT({cell},{quote_text(bare)}),0,1)")
        return "+".join(terms) or "0"

    count = first_present(workings.watch(Watch("Headings retyped", formula)), -1)
    return workings.add("Set headings", count, hidden=True)


def _heading_cells(table: Table, column: Column) -> list[tuple[int, int]]:
    """Return the cells of a column's name, band and unit, or the labels of a value above the table."""
    grid = table.grid
    if isinstance(column, CaptionColumn):
        places = [(own.row, own.label_column) for own in set(column.sources) if own and not own.sign]
    else:
        rows = list(table.header.rows) if table.header else [table.header_row]
        places = [(row, column.index) for row in rows]
        # A band is written once, over the first of its columns.
        banded = (at for at in grid.columns if column.band and at < column.index)
        places += [(row, at) for at in banded for row in rows if row < table.header_row]
    return sorted((row, at) for row, at in places if grid.columns[at].kinds[row] == TEXT)
