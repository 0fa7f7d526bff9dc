"""Hidden columns of formulas, and tables that show only their rows in use."""

from collections.abc import Sequence
from typing import NamedTuple

from mixsheet.sheets.layout import Formula, Range, Sheet, address
from mixsheet.templates.common import Template


class Listed(NamedTuple):
    """A hidden column, as a whole and cell by cell."""

    range: Range
    cells: list[str]

    @property
    def beside(self) -> str:
        """Its cell in the same row, for the formula of a `filled_down` column."""
        return f"${address(*self.range.box[:2])}"


def listed(template: Template, label: str, formulas: Sequence[str]) -> Listed:
    """Put formulas in a hidden column."""
    (column,) = template.lists([label], [[Formula(text)] for text in formulas])
    return Listed(column, [Sheet(column.sheet).ref(*place) for place in column.box.cells()])


def filled_down(template: Template, label: str, formula: str, rows: int) -> Listed:
    """Fill a formula down a hidden column. It is then written, sealed and parsed only once."""
    column = listed(template, label, [formula] * rows)
    next(s for s in template.book.sheets if s.name == column.range.sheet).filled.append(column.range.box)
    return column


def or_blank(cell: str) -> str:
    """Return formula text for a cell's value, which keeps an empty cell from reading as 0."""
    return f'IF({cell}="","",{cell})'


def closed_up(template: Template, rows: Sequence[tuple[str, Sequence[str]]]) -> list[list[str]]:
    """Return formula text for a table that lists the rows whose condition holds, and is blank below them."""
    numbers = listed(template, "Row in use", [f'IF({when},{at},"")' for at, (when, _) in enumerate(rows, 1)])
    order = listed(
        template, "Row", [f"IFERROR(SMALL({numbers.range},{at + 1}),0)" for at in range(len(rows))]
    )
    columns = [
        listed(template, "Column", texts).range for texts in zip(*(row for _, row in rows), strict=True)
    ]
    return [[f'IF({row}=0,"",INDEX({column},{row}))' for column in columns] for row in order.cells]
