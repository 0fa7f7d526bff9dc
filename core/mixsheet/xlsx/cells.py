"""All the cells of a saved sheet, with each formula once for the cells that it was filled into."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

from mixsheet.xlsx.addresses import Box, Place, column_index
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.markup import FORMULA, attributes, decode_characters, is_true, unescape
from mixsheet.xlsx.package import Package
from mixsheet.xlsx.sheet_xml import SheetXml
from mixsheet.xlsx.values import ERRORS

_Parsed = tuple[dict[bytes, bytes], Any, re.Match[bytes] | None, bytes | None]
_SHORT = 200  # Bytes. A longer cell has a formula of its own.


class SheetCells:
    """A sheet's values and formulas by row and column.

    Attributes:
        values: Floats, texts, booleans and the codes of `ERRORS`. A formula may have none saved.
        tags: Each cell's attributes, but for its address.
        elements: Each formula's XML.
        sharing: The cells whose formula is stored in another cell, and that cell.
    """

    def __init__(self, xml: SheetXml | None = None, columns: Collection[int] | None = None) -> None:
        """Read the sheet, or only some `columns`. A formula that they share with another is then left out."""
        self.values: dict[Place, Any] = {}
        self.formulas: dict[Place, CellFormula] = {}
        self.tags: dict[Place, dict[bytes, bytes]] = {}
        self.elements: dict[Place, bytes] = {}
        self.sharing: dict[Place, Place] = {}
        self._shared: dict[bytes, Place] = {}
        self._above: dict[int, CellFormula] = {}
        self._attributes = cache(attributes)
        if xml:
            try:
                self._read(xml, columns)
            except (ValueError, KeyError) as error:
                raise xml.package.damaged(f"the sheet {xml.name} cannot be read") from error

    def filled(self) -> set[Place]:
        """Return the cells that hold a value or a formula."""
        return {place for place, value in self.values.items() if value != ""} | self.formulas.keys()

    def _read(self, xml: SheetXml, wanted: Collection[int] | None) -> None:
        columns = cache(lambda letters: column_index(letters.decode()))
        for block in xml.blocks():
            # Most cells of a template are empty inputs, or share a formula and its result.
            alike: dict[bytes, _Parsed] = {}
            for cell in block.split(b'<c r="')[1:]:
                name, _, rest = cell.partition(b'"')
                letters = name.rstrip(b"0123456789")
                column = columns(letters)
                if wanted is not None and column not in wanted:
                    continue
                place = int(name[len(letters) :]) - 1, column
                is_short = len(rest) < _SHORT
                if not (is_short and (parsed := alike.get(rest))):
                    parsed = self._parsed(xml, rest)
                    if is_short:
                        alike[rest] = parsed
                self.tags[place], value, element, index = parsed
                if value is not None:
                    self.values[place] = value
                if element:
                    self.elements[place] = element[0]
                    if index is None:
                        self.formulas[place] = self._formula(xml.name, place, element)
                    elif wanted is None or index in self._shared:
                        source = self.sharing[place] = self._shared[index]
                        self.formulas[place] = self.formulas[source]

    def _parsed(self, xml: SheetXml, rest: bytes) -> _Parsed:
        """Return from what follows an address: attributes, value, formula, and the index that it shares."""
        tag, _, content = rest.partition(b">")
        own = self._attributes(tag)
        if tag.endswith(b"/"):
            return own, None, None, None
        kind, element = own.get(b"t"), FORMULA.search(content)
        value = _typed(kind, xml.value(kind, content))
        is_sharing = element and not element[2] and self._attributes(element[1]).get(b"t") == b"shared"
        return own, value, element, self._attributes(element[1])[b"si"] if element and is_sharing else None

    def _formula(self, sheet: str, place: Place, element: re.Match[bytes]) -> CellFormula:
        tag, saved = self._attributes(element[1]), element[2] or b""
        kind = tag.get(b"t")
        if kind == b"dataTable":
            inputs = b",".join(tag[key] for key in (b"r1", b"r2") if key in tag)
            kind, saved = b"array", b"TABLE(%b)" % inputs
        if kind == b"array":
            box = Box.parse(tag[b"ref"].decode()) if b"ref" in tag else Box(*place, *place)
            return CellFormula(unescape(saved), sheet, *place, box, b"cm" in self.tags[place])
        if kind == b"shared":
            self._shared[tag[b"si"]] = place
        above = self._above.get(place[1])
        if not (above and above.is_saved_as(saved, place[0])):
            above = self._above[place[1]] = CellFormula(unescape(saved), sheet, *place)
        return above


def counts_from_1904(package: Package) -> bool:
    """Return whether a workbook has the date system of old Macs."""
    settings = package.xml(package.workbook_part).find("{*}workbookPr")
    return settings is not None and is_true(settings.get("date1904"))


def _typed(kind: bytes | None, value: float | str | None) -> float | str | None:
    if value is None:
        return "" if kind == b"str" else None
    if kind == b"e":
        return ERRORS.get(str(value), ERRORS["#CALC!"])
    if isinstance(value, str):
        return decode_characters(value)
    return bool(value) if kind == b"b" else value
