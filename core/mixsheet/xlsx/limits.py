"""The sizes beyond which a table is refused, or gets plain values."""

from mixsheet.errors import InputError

ROW_LIMIT = 1_000_000  # Under the first row. Titles count, so that a file is refused before it is parsed.
CELL_LIMIT = 100_000_000
# Beyond this, live formulas make a workbook slow to open and to edit.
MOST_LIVE_ROWS = 5000


def too_many_rows(name: str) -> InputError:
    return InputError(f"{name} has more than {ROW_LIMIT:,} rows. Split it into several files.")
