"""Reading the inputs of a saved template by its defined names. No formula's result is trusted."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from mixsheet.errors import InputError
from mixsheet.templates.marks import INPUT_MARK, KIND_MARK, LIMIT_MARK, VERSION_MARK
from mixsheet.templates.qc.entries import VERSION, Entries, Row
from mixsheet.templates.qc.frame import INPUTS
from mixsheet.templates.qc.ledger import ENTRIES_BELOW, ROWS_MOVED
from mixsheet.templates.qc.workbook import build, room_for
from mixsheet.templates.seal import SEAL_SHEET, sealed_text
from mixsheet.xlsx.addresses import Box, Place
from mixsheet.xlsx.cells import counts_from_1904
from mixsheet.xlsx.markup import decode_characters, letters_of
from mixsheet.xlsx.package import DefinedName, Package
from mixsheet.xlsx.sheet_xml import SheetXml
from mixsheet.xlsx.values import DAYS_TO_1904

_DATES = ("date", "from")


class SavedTemplate:
    """A workbook that mixsheet wrote and people filled. `kind` is "" for any other workbook."""

    def __init__(self, path: Path) -> None:
        self.path, self._package = path, Package(path)
        self._names = {n.name.lower(): n for n in self._package.defined_names if n.scope is None}
        self._sheets: dict[str, dict[Place, float | str]] = {}
        self.kind = str(self.marked(KIND_MARK)[0] or "")

    @property
    def version(self) -> Any:
        return self.marked(VERSION_MARK)[0]

    def inputs(self) -> Iterator[str]:
        """Yield the key of each input."""
        return _input_keys(name.name for name in self._names.values())

    def _target(self, name: str) -> tuple[str, Box] | None:
        found = self._names.get(name.lower())
        target = found and found.target()
        return target if target and target[0] in self._package.sheets else None

    def place(self, key: str) -> tuple[str, Box]:
        """Return the sheet and the cells of an input."""
        if target := self._target(INPUT_MARK + key) or self._target(LIMIT_MARK + key):
            return target
        raise InputError(
            f'{self.path}: the cells for "{key}" were deleted or cut, so the workbook cannot be read whole. '
            "Run mixsheet check on it, and copy its entries into a new workbook."
        )

    def cells(self, sheet: str, columns: range | None = None) -> dict[Place, float | str]:
        """Return what a sheet's cells hold. Only the `columns` of the first call are read."""
        if sheet not in self._sheets:
            letters = letters_of(columns) if columns else rb"[A-Z]+"
            self._sheets[sheet] = {
                (cell.row, cell.column): decode_characters(cell.value)
                if isinstance(cell.value, str)
                else cell.value
                for block in SheetXml(self._package, sheet).cells(letters)
                for cell in block
                if cell.value is not None and cell.value != ""
            }
        return self._sheets[sheet]

    def marked(self, name: str) -> list[Any]:
        """Return the values under a defined name, or one None if there is no such name."""
        sheet, box = self._target(name) or ("", None)
        return [self.cells(sheet).get(place) for place in box.cells()] if box else [None]

    def values(self, key: str) -> list[Any]:
        sheet, box = self.place(key)
        return [self.cells(sheet).get(place) for place in box.cells()]

    def value(self, key: str) -> Any:
        return self.values(key)[0]

    def heading(self, key: str) -> str:
        sheet, box = self.place(key)
        return str(self.cells(sheet).get((box.top - 1, box.left), key))

    def rows(self, unit: str, keys: list[str]) -> list[Row]:
        """Return a table's rows up to its last entry, also where that was typed below the table."""
        places = {key: self.place(f"{unit}_{key}") for key in keys}
        sheet, top = places[keys[0]][0], places[keys[0]][1].top
        columns = {box.left: key for key, (_, box) in places.items()}
        found: dict[int, Row] = {}
        for (row, column), value in self.cells(sheet, range(min(columns), max(columns) + 1)).items():
            if row >= top and (key := columns.get(column)):
                is_date = key in _DATES and isinstance(value, float)
                found.setdefault(row - top, {})[key] = value + self._date_shift if is_date else value
        inside = places[keys[0]][1].height
        last = max((row for row in found if row < inside), default=-1)
        return [found.get(row, {}) for row in range(last + 1)] + [
            found[row] for row in sorted(found) if row >= inside
        ]

    def made_at(self, key: str) -> Box | None:
        """Return the cells that an input had when the workbook was made, if its record still tells."""
        names = self.recorded("names")
        formula = names.get(INPUT_MARK + key) or names.get(LIMIT_MARK + key)
        target = DefinedName(key, str(formula), None).target() if formula else None
        return target[1] if target else None

    @cached_property
    def _record(self) -> Any:
        text = sealed_text(self.cells(SEAL_SHEET)) if SEAL_SHEET in self._package.sheets else ""
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return None

    def recorded(self, *keys: str) -> dict[str, Any]:
        """Return a part of the workbook's record of itself, or nothing if that was altered."""
        try:
            return dict(reduce(getitem, keys, self._record))
        except (ValueError, KeyError, TypeError):
            return {}

    @cached_property
    def _date_shift(self) -> Any:
        return DAYS_TO_1904 if counts_from_1904(self._package) else 0


def _input_keys(names: Iterable[str]) -> Iterator[str]:
    return (
        name.removeprefix(mark)
        for name in names
        for mark in (INPUT_MARK, LIMIT_MARK)
        if name.startswith(mark)
    )


def misplaced(book: SavedTemplate) -> str:
    """Return why the workbook judges no lot although its entries can be read, or "". Read them first."""
    for unit, keys in INPUTS.items():
        (sheet, box), made = book.place(f"{unit}_{keys[0]}"), book.made_at(f"{unit}_{keys[0]}")
        if made and (made.top, made.bottom) != (box.top, box.bottom):
            return ROWS_MOVED.format(sheet)
        if any(row > box.bottom for row, _ in book.cells(sheet)):
            return ENTRIES_BELOW.format(sheet, box.bottom + 1)
    return ""


def read_entries(book: SavedTemplate) -> Entries:
    """Return the typed entries of a workbook of this version. One that has lost an input is refused."""
    if book.version != VERSION:
        raise InputError(f"{book.path} was made by a newer mixsheet, or its format version was altered.")
    keys, entries = list(book.inputs()), Entries()
    further = [key.removeprefix("specimen_") for key in keys if key.startswith("specimen_input_")]
    columns = {unit: [*own, *(further if unit == "specimen" else ())] for unit, own in INPUTS.items()}
    entries.rows = {unit: book.rows(unit, own) for unit, own in columns.items()}
    entries.model_inputs = {key: book.heading(f"specimen_{key}") for key in further}
    tabled = {f"{unit}_{key}" for unit, own in INPUTS.items() for key in own}
    for key in _input_keys(build(Entries(), room_for(0, Entries(), spare=False)).names):
        if key not in tabled:
            values = book.values(key)
            entries.terms[key] = values if len(values) > 1 else values[0]
    return entries
