"""The section of a summary that says how a file was read."""

from collections.abc import Iterator, Sequence

from mixsheet.logs.log import Log
from mixsheet.marshall.headings import is_result, read_heading
from mixsheet.sheets.summary import Section
from mixsheet.tables.body import OTHER_TABLE
from mixsheet.tables.table import Table
from mixsheet.wording import capitalised, counted, listed, rows_named
from mixsheet.xlsx.addresses import column_letters


def reading_section(log: Log, notes: Sequence[str]) -> Section:
    return Section(
        "How the log was read",
        [_rows_read(log.table)],
        ("Quantity", "Column", "Unit", "Known from"),
        log.describe(),
        [*notes, *map(capitalised, log.unused), *_columns_read(log)],
        spans=(1, 3, 2, 5),
    )


def parts_not_read(table: Table) -> Iterator[str]:
    """Yield the columns and rows that were left out, and could be a log of their own."""
    if any(is_result(read_heading(heading).key) for heading in table.beside.values()):
        yield f"columns {column_letters(min(table.beside))}–{column_letters(max(table.beside))}"
    if rows := [row + 1 for row, reason in table.skipped.items() if reason.startswith(OTHER_TABLE)]:
        yield rows_named(rows)


def _rows_read(table: Table) -> str:
    skipped: dict[str, list[int]] = {}
    for row, reason in table.skipped.items():
        skipped.setdefault(reason, []).append(row + 1)
    left_out = "; ".join(f"{rows_named(rows)} ({reason})" for reason, rows in skipped.items())
    return f"{counted(len(table), 'row')}." + (f" Left out: {left_out}." if left_out else "")


def _columns_read(log: Log) -> Iterator[str]:
    """Account for the columns and sheets that the table of quantities does not show."""
    table = log.table
    if table.grid.is_turned:
        yield "This form has a column for each specimen. The copy has a row for each."
    if carried := [str(column) for column in table.columns if column.carried or column.dittoed]:
        yield f"Written once for a set, and used for all its rows: {listed(carried, ', ')}."
    used = {item.column for item in log.fields.values()}
    if others := [str(column) for column in table.columns if column not in used and column.kind != "empty"]:
        yield f"Columns that were not compared with any limit: {listed(others, ', ')}."
    if table.beside:
        beside = [f'{column_letters(index)} "{heading}"' for index, heading in table.beside.items()]
        yield f"Left out, as another table beside the log: {listed(beside, ', ')}."
    if table.other_sheets:
        yield f"Sheets not read (hidden, or with no log): {listed(table.other_sheets, ', ')}."
