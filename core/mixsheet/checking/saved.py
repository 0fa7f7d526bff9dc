"""A sheet as it was saved: its formulas, the values that it shows, and what it hides."""

import math
import re
from collections.abc import Collection, Iterator

from mixsheet.checking.findings import Stored, shown
from mixsheet.xlsx.addresses import Box, Place
from mixsheet.xlsx.cells import SheetCells
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.markup import decode_characters
from mixsheet.xlsx.package import Package
from mixsheet.xlsx.sheet_xml import SheetXml, merged_boxes
from mixsheet.xlsx.values import ERROR_TEXTS
from mixsheet.xlsx.visibility import hidden_columns, hidden_rows

_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


class SavedSheet:
    """What a reader finds on a sheet. `values` holds the cells that show something, and errors as text."""

    def __init__(self, package: Package, sheet: str, columns: Collection[int] | None = None) -> None:
        xml = SheetXml(package, sheet)
        cells, frame = SheetCells(xml, columns), xml.frame()
        self.name, self.formulas, self.tags = sheet, cells.formulas, cells.tags
        self.values: dict[Place, float | str] = {
            place: ERROR_TEXTS.get(value, value) for place, value in cells.values.items() if value != ""
        }
        self.hidden_rows, self.hidden_columns = hidden_rows(xml), hidden_columns(frame)
        self.merges = merged_boxes(package, frame)

    @property
    def has_results(self) -> bool:
        """Whether the formulas were saved with values, which some programs leave out."""
        return not self.values.keys().isdisjoint(self.formulas)

    def content(self, place: Place) -> str:
        """What was typed in a cell, for a person to read."""
        written = self.formulas.get(place)
        return as_typed(written, place) if written else shown(self.values.get(place))

    def filled(self, box: Box) -> Iterator[Place]:
        """The cells of `box` that show something."""
        small = box.height * box.width < len(self.values)
        return (p for p in (box.cells() if small else self.values) if p in self.values and box.holds(*p))


def as_typed(written: CellFormula, place: Place) -> str:
    """Return the formula as Excel's formula bar shows it in that cell."""
    return f"{{={written.at(*place)}}}" if written.array else f"={written.at(*place)}"


def _settled_text(text: str) -> str:
    return " ".join(decode_characters(text).split())


def same(first: Stored, second: Stored, tolerance: float = 1e-13) -> bool:
    """Whether two values differ by no more than saving in another program does.

    >>> same(0.1 + 0.2, 0.3), same("a\\r\\nb", "a_x000D_\\nb"), same("5", 5.0), same("", None)
    (True, True, False, True)
    """
    if first == second:
        return True
    if isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance)
    if isinstance(first, int | float) or isinstance(second, int | float):
        return False
    return _settled_text(first or "") == _settled_text(second or "")


def same_shown(first: Stored, second: Stored, tolerance: float = 1e-13) -> bool:
    """Return whether two results are the same. A number among words has the computer's decimal sign.

    >>> same_shown("fail: 4,75 mm", "fail: 4.75 mm"), same_shown("4,75", "4.7")
    (True, False)
    """
    if isinstance(first, str) and isinstance(second, str):
        return first == second or same(_DECIMAL_COMMA.sub(".", first), _DECIMAL_COMMA.sub(".", second))
    return same(first, second, tolerance)
