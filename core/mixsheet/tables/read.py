"""Reading any table: from a file, a DataFrame or the values of a live sheet."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mixsheet.errors import Answer, InputError, Question, asking
from mixsheet.marshall.headings import is_measured, is_result
from mixsheet.tables.blocks import turned
from mixsheet.tables.choices import Choices
from mixsheet.tables.grid import Grid, grid_from_rows
from mixsheet.tables.header import find_header
from mixsheet.tables.sources import SourceWorkbook, grid_from_frame, is_workbook
from mixsheet.tables.table import NoRowsError, Table, build_table
from mixsheet.xlsx.package import load_bytes


def read_table(
    source: str | os.PathLike[str] | Any, choices: Choices | None = None, *, summaries: bool = True
) -> Table:
    """Read the one table in a file or a pandas DataFrame. The arguments are those of `read_tables`."""
    choices = choices or Choices()
    tables = read_tables(source, choices, summaries=summaries)
    if len(tables) > 1:
        raise _which_sheet(Path(source), [str(table.sheet) for table in tables])
    return tables[0]


def read_tables(
    source: str | os.PathLike[str] | Any, choices: Choices | None = None, *, summaries: bool = True
) -> list[Table]:
    """Read the sheets that the user names or, failing that, each that holds a Marshall log.

    Args:
        source: The file's path, or a pandas DataFrame.
        choices: What the user said about the file.
        summaries: Whether rows labelled mean, total, minimum and so on are to be left out.
    """
    choices = choices or Choices()
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "columns") or not hasattr(source, "notna"):
            raise InputError(f"Give a file's path or a pandas DataFrame, not a {type(source).__name__}.")
        grid = grid_from_frame(source)
        # pandas takes a title for the labels too, and then leaves most columns unnamed.
        named = sum(bool(grid.text(0, index)) for index in grid.columns)
        header = find_header(grid, 0 if 2 * named > len(grid.columns) else None)
        return [build_table(grid, header, choices, summaries)]
    path = Path(source)
    data = load_bytes(path)
    if not is_workbook(path, data):
        return [_table(_grid(path, data, choices), choices, summaries)]
    book = SourceWorkbook(path, data)
    if choices.sheets:
        sheets = dict.fromkeys(map(book.find, choices.sheets))
        return [_table(book.grid(sheet), choices, summaries) for sheet in sheets]
    return _best_sheets(book, choices, summaries)


def _table(grid: Grid, choices: Choices, summaries: bool) -> Table:
    grid = (summaries and turned(grid)) or grid
    return build_table(grid, find_header(grid), choices, summaries)


def read_grid(path: str | os.PathLike[str], sheet: str | Sequence[str] | None = None) -> Grid:
    """Return the raw cells of a sheet, by default the first."""
    return _grid(Path(path), load_bytes(Path(path)), Choices(sheet))


def _grid(path: Path, data: bytes, choices: Choices) -> Grid:
    if is_workbook(path, data):
        book = SourceWorkbook(path, data)
        return book.grid(book.find(next(iter(choices.sheets or book.sheets), "")))
    from mixsheet.tables.text_files import read_text

    return read_text(path, data, choices.encoding)


def table_from_rows(
    rows: Iterable[Sequence[Any]],
    name: str,
    choices: Choices | None = None,
    *,
    sheet: str | None = None,
    origin: tuple[int, int] = (0, 0),
    summaries: bool = True,
) -> Table:
    """Read a table from values in hand, the first of which lies at `origin` in its sheet."""
    grid = grid_from_rows(rows, name, origin)
    grid.sheet = sheet
    return build_table(grid, find_header(grid), choices or Choices(), summaries)


def _best_sheets(book: SourceWorkbook, choices: Choices, summaries: bool) -> list[Table]:
    """Take all the Marshall logs or, if there is none, the one sheet that is most like data."""
    sheets = [sheet for sheet in book.sheets if sheet not in book.ours]
    sheets = [sheet for sheet in sheets if sheet in book.marked_logs] or sheets
    shown = [sheet for sheet in sheets if sheet not in book.hidden] or sheets
    found = {sheet: _try_sheet(book.grid(sheet), choices, summaries) for sheet in shown}
    if not found:
        raise InputError(f"{book.path} holds no sheet of your own data. Name one with --sheet.")
    best = max(rank for rank, _ in found.values())
    candidates = {sheet: result for sheet, (rank, result) in found.items() if rank == best}
    if len(candidates) > 1 and _NO_TABLE < best < _LOG:
        raise _which_sheet(book.path, list(candidates))
    if error := next((result for result in candidates.values() if isinstance(result, InputError)), None):
        raise error
    tables = [result for result in candidates.values() if isinstance(result, Table)]
    for sheet in (sheet for sheet, (rank, _) in found.items() if rank < best == _LOG):
        _refuse_continuation(book.grid(sheet), tables[0])
    tables[0].other_sheets = [sheet for sheet in sheets if sheet not in candidates]
    return tables


def _refuse_continuation(grid: Grid, log: Table) -> None:
    """Refuse a sheet whose first row has no headings, but numbers like the log's in the same columns."""
    results = [
        c for c in log.columns if is_measured(c.meaning.key) and c.kind == "number" and not c.is_ambiguous
    ]
    first = min((int(cells.kinds.nonzero()[0][0]) for cells in grid.columns.values()), default=0)
    if len(results) > 1 and all(
        c.index in grid.columns
        and np.nanmin(c.numbers) / 2 <= grid.columns[c.index].typed.values[first] <= np.nanmax(c.numbers) * 2
        for c in results
    ):
        raise InputError(
            f"{grid.name} seems to continue the log, but has no headings. Copy them to its top, or name "
            "the other sheets with --sheet."
        )


def _which_sheet(path: Path, sheets: list[str]) -> InputError:
    book = SourceWorkbook(path, load_bytes(path))
    answers = tuple(Answer("--sheet", book.pasteable(sheet), sheet) for sheet in sheets)
    names = ", ".join(f'"{sheet}"' for sheet in sheets)
    text = f"it has tables on several sheets: {names}. Which sheet should be read?"
    return asking(Question(str(path), text, answers))


_EMPTY, _NO_TABLE, _WORDS, _NUMBERS, _QUANTITIES, _LOG = range(6)


def _try_sheet(grid: Grid, choices: Choices, summaries: bool) -> tuple[int, Table | InputError]:
    grid = (summaries and turned(grid)) or grid
    try:
        header = find_header(grid)
    except InputError as error:
        return _NO_TABLE if grid.columns else _EMPTY, error
    keys = {label.meaning.key for label in header.labels.values()}
    is_log = sum(map(is_measured, keys)) > 1 or {"stability", "specimen_id"} <= keys
    # A table of job mixes has quantities too, but no result of a specimen.
    rank = _LOG if any(is_result(key) for key in keys) else _QUANTITIES
    try:
        table = build_table(grid, header, choices, summaries)
    except InputError as error:
        # A log that cannot be read must be reported, not passed over for a lesser sheet.
        return rank if is_log and not isinstance(error, NoRowsError) else _NO_TABLE, error
    if is_log:
        return rank, table
    has_numbers = len(table) > 1 and len(table.columns) > 1 and any(c.kind == "number" for c in table.columns)
    return _NUMBERS if has_numbers else _WORDS, table
