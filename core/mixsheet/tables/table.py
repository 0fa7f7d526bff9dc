"""A table of data rows that remembers where each value stands in its sheet."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mixsheet.errors import InputError
from mixsheet.marshall.headings import is_result
from mixsheet.marshall.quantities import OF_THE_SET, QUANTITIES
from mixsheet.tables.blocks import side_table
from mixsheet.tables.body import NOTE, SHIFTED, Body
from mixsheet.tables.captions import Caption, caption_columns, captions_in, rows_for, unclear_in
from mixsheet.tables.carrying import carry
from mixsheet.tables.choices import Choices
from mixsheet.tables.chosen_rows import SKIP, chosen_rows
from mixsheet.tables.column import Column
from mixsheet.tables.grid import DATE, NUMBER, TEXT, Cell, Grid
from mixsheet.tables.header import Header
from mixsheet.tables.row_labels import MEAN
from mixsheet.tables.typed_numbers import shown_mark
from mixsheet.wording import name_key, suggestion
from mixsheet.xlsx.addresses import column_letters
from mixsheet.xlsx.limits import ROW_LIMIT, too_many_rows

_COPY_ROWS = 4096


class NoRowsError(InputError):
    """A blank form: headings with nothing under them."""


@dataclass(eq=False)
class Table:
    """Rows and columns are the sheet's own, from 0. An index `i` counts the data rows in `rows`.

    Attributes:
        skipped: The reason for each filled row that is not among `rows`.
        suspects: Those of them that could be specimens after all.
        chosen: What the user has said of some rows.
        captions: Values from above the table, as columns.
        beside: The headings of a table that stands beside this one, by column.
        other_sheets: The sheets of its workbook that were passed over, as hidden or as no log.
    """

    grid: Grid = field(repr=False)
    header_row: int
    rows: np.ndarray
    skipped: dict[int, str]
    columns: list[Column]
    our_columns: frozenset[int]
    suspects: list[int] = field(default_factory=list)
    chosen: dict[int, str] = field(default_factory=dict)
    captions: list[Column] = field(default_factory=list)
    beside: dict[int, str] = field(default_factory=dict)
    other_sheets: list[str] = field(default_factory=list)
    header: Header | None = field(default=None, repr=False)

    @property
    def path(self) -> Path | None:
        return self.grid.path

    @property
    def sheet(self) -> str | None:
        return self.grid.sheet

    @property
    def name(self) -> str:
        """The file and the sheet, for messages."""
        return self.grid.name

    @property
    def short_name(self) -> str:
        return f"{self.path.name if self.path else self.name} {self.sheet or ''}".strip()

    @property
    def dialect(self) -> tuple[str, str]:
        """The separator and the decimal mark for a CSV copy: a text file's own."""
        if not self.grid.delimiter:
            return ",", "."
        return self.grid.delimiter, self.columns[0].decimal or self.columns[0].table_decimal or "."

    @property
    def mean_rows(self) -> np.ndarray:
        return np.array([row for row, reason in self.skipped.items() if reason == MEAN], int)

    @property
    def can_be_patched(self) -> bool:
        """Whether its rows are those of a sheet in an .xlsx or .xlsm file."""
        return self.grid.package is not None

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, name: str) -> Column | None:
        """Return the column with this heading, whatever its case and spacing, if there is one."""
        for same in (str.strip, name_key, _bare):
            found = [
                column
                for column in self.columns
                if same(name)
                and same(name) in (same(column.heading), same(f"{column.band} {column.heading}"))
            ]
            if len(found) > 1:
                raise InputError(
                    f'{self.name}: "{name}" fits the columns {" and ".join(map(str, found))}. '
                    "Give the column's letter instead."
                )
            if found:
                return found[0]
        return None

    def column(self, name: str) -> Column:
        """Return the column with this heading or, failing that, this letter."""
        lettered = (column for column in self.columns if column.letter == name.strip().upper())
        column = self.find(name) or next(lettered, None)
        if column is None:
            headings = [column.heading for column in self.columns]
            remedy = suggestion(name, headings) or f" Its columns are: {', '.join(headings[:40])}."
            raise InputError(f'{self.name} has no column "{name}".{remedy}')
        return column

    def copy_rows(self) -> Iterator[list[Cell]]:
        """Yield every row of the sheet, from row 0 and column A, without the columns that we added.

        Numbers typed as text become the numbers that were read, and a merged value is repeated in each row.
        """
        kept = [index for index in range(max(self.grid.columns) + 1) if index not in self.our_columns]
        read = {column.index: column for column in self.columns}
        numbers = {index: self.converted(column) for index, column in read.items()}
        for start in range(0, self.grid.height, _COPY_ROWS):
            rows = np.arange(start, min(start + _COPY_ROWS, self.grid.height))
            yield from map(
                list, zip(*(self._copy(i, rows, read.get(i), numbers.get(i)) for i in kept), strict=True)
            )

    def place_in_copy(self, column: Column) -> int:
        return column.index - sum(ours < column.index for ours in self.our_columns)

    def converted(self, column: Column) -> np.ndarray | None:
        """Return for each sheet row the number to write in place of its cell, or NaN to keep the cell."""
        key = column.meaning.key
        if column.kind != "number" or column.plain or column.is_ambiguous:
            return None
        numbers = np.full(self.grid.height, np.nan)
        numbers[self.rows] = column.numbers
        if key in QUANTITIES and not QUANTITIES[key].is_numeric:
            # Specimen 1.10 is not specimen 1.1.
            return numbers if all(text.isdecimal() or not text for text in column.texts) else None
        return numbers

    def _copy(
        self, index: int, rows: np.ndarray, column: Column | None, numbers: np.ndarray | None
    ) -> list[Cell]:
        if index not in self.grid.columns:
            return [None] * len(rows)
        source = self.grid.columns[index]
        cells = source.take(column.sheet_sources[rows] if column and column.anchors else rows)
        values = np.where(cells.kinds == NUMBER, cells.numbers, np.nan)
        if numbers is not None:
            values = np.where(np.isnan(numbers[rows]), values, numbers[rows])
        copied = values.astype(object)
        copied[np.isnan(values)] = None
        words = np.isnan(values) & (cells.kinds >= TEXT) & (cells.kinds != DATE)
        if cells.texts is not None:
            copied[words] = cells.texts[words].astype(object)
        for row in np.flatnonzero(cells.kinds == DATE).tolist():
            copied[row] = cells.value(row)
        return copied.tolist()


def _bare(text: str) -> str:
    return re.sub(r"\([^()]*\)|\[[^][]*]", "", name_key(text))


def build_table(grid: Grid, header: Header, choices: Choices, summaries: bool) -> Table:
    ours = header.our_columns
    _refuse_formulas_without_values(grid, header, ours)
    indices = [index for index in grid.columns if index not in ours]
    aside = side_table(grid, header, indices) if summaries else []
    indices = [index for index in indices if index not in aside]
    chosen = chosen_rows(grid, choices)
    body = Body(grid, header, indices, summaries, chosen)
    if len(body.rows) > ROW_LIMIT:
        raise too_many_rows(grid.name)
    if not len(body.rows):
        raise NoRowsError(f"{grid.name} has headings in row {header.row + 1}, but no data rows under them.")
    shown = set().union(
        *(shown_mark(grid.columns[index].typed.marks[body.rows]) for index in _measured(header, indices))
    )
    decimal = shown.pop() if len(shown) == 1 else grid.decimal
    repeated = Counter(header.labels[index].heading for index in indices)
    columns = []
    for index in indices:
        label = header.labels[index]
        if not label.heading and not grid.columns[index].kinds[body.rows].any():
            continue
        heading = f"{label.band} {label.heading}".strip() if repeated[label.heading] > 1 else label.heading
        columns.append(
            Column(
                heading or f"Column {column_letters(index)}",
                index,
                grid,
                body.rows,
                meaning=label.meaning,
                band=label.band,
                note=label.note,
                decimal=choices.decimal,
                date_order=choices.dates,
                table_decimal=decimal,
            )
        )
    skipped = dict.fromkeys(header.data_above, "above the headings") | body.skipped
    skipped |= {row: role for row, role in header.rows.items() if row > header.row and role != "headings"}
    beside = {index: header.labels[index].heading for index in aside}
    table = Table(
        grid,
        header.row,
        body.rows,
        dict(sorted(skipped.items())),
        columns,
        ours,
        body.suspects,
        chosen,
        [],
        beside,
        header=header,
    )
    if summaries and columns:
        _add_set_values(table, min(header.rows), choices)
    return table


def _add_set_values(table: Table, top: int, choices: Choices) -> None:
    """Give the rows what is written once for them: in their set's first row, or above the table."""
    named = {name_key(name): key for key, name in choices.columns.items()}
    keys = {
        column: named.get(name_key(column.heading))
        or named.get(name_key(column.letter))
        or column.meaning.key
        for column in table.columns
    }
    _carry(table, keys)
    notes = [row for row, reason in table.skipped.items() if reason == NOTE and row < table.rows[-1]]
    mix = next((column for column, key in keys.items() if key == "mix"), None)
    found: list[Caption] = []
    for row in [*range(top), *notes]:
        own = list(captions_in(table.grid, row, table.our_columns))
        understood = {caption.key for caption in own if rows_for(caption, mix, len(table))[1].any()}
        found += [*own, *(unclear_in(table.grid, row, understood) if row > top else ())]
    table.captions = caption_columns(table.grid, found, table.columns[0], mix)


def _carry(table: Table, keys: dict[Column, str | None]) -> None:
    """A row that is left out still begins its set, and gives the set the labels that are written on it."""
    labels = [table.grid.columns[column.index].kinds for column in keys if keys[column] in OF_THE_SET]

    def begins_set(row: int) -> bool:
        below = table.rows[min(int(np.searchsorted(table.rows, row)), len(table) - 1)]
        return sum(bool(kinds[row] and not kinds[below]) for kinds in labels) > (row not in table.chosen)

    said = [row for row, role in table.chosen.items() if role == SKIP and row in table.skipped]
    shifted = [row for row, reason in table.skipped.items() if reason == SHIFTED]
    also = [row for row in (*table.suspects, *shifted) if begins_set(row)]
    results = [table.grid.columns[column.index].typed.values for column in keys if is_result(keys[column])]
    also += [row for row in said if begins_set(row) or any(np.isfinite(own[row]) for own in results)]
    if not also:
        carry(table.columns, keys, table.mean_rows)
        return
    rows = np.union1d(table.rows, also)
    whole = {replace(column, rows=rows, carried={}, dittoed={}): key for column, key in keys.items()}
    carry(list(whole), whole, table.mean_rows)
    for column, own in zip(table.columns, whole, strict=True):
        column.dittoed = own.dittoed
        sources = {int(rows[i]): row for i, (row, _) in own.anchors.items()}
        column.carried = {row: source for row, source in sources.items() if row not in own.dittoed}


def _measured(header: Header, indices: list[int]) -> list[int]:
    """Specimen 1.2 says nothing of the decimal mark."""
    names = {key for key, quantity in QUANTITIES.items() if not quantity.is_numeric}
    return [index for index in indices if header.labels[index].meaning.key not in names]


def _refuse_formulas_without_values(grid: Grid, header: Header, ours: frozenset[int]) -> None:
    for row, index in grid.formulas_without_values:
        if row >= header.row and index not in ours and index in header.labels:
            raise InputError(
                f"{grid.where(row, index)} is a formula saved without its value. "
                "Open the file in Excel or LibreOffice, recalculate it, and save it again."
            )
