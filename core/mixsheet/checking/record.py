"""Reading a template's record of itself. Every version of the record stays readable here."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mixsheet.checking.saved import SavedSheet
from mixsheet.errors import InputError
from mixsheet.templates.marks import EXTENT_MARK, INPUT_MARK, KIND_MARK, LIMIT_MARK
from mixsheet.templates.seal import SEAL_SHEET, SEAL_VERSION, Role, Tests, digest, sealed_text
from mixsheet.xlsx.addresses import Box, Place
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.package import DefinedName, Package

MOST_CELLS = 5_000_000  # Over three times those of the largest workbook.


class _StoredSheet(BaseModel):
    inputs: list[tuple[Role, str]]
    formulas: list[tuple[str, str]]
    values: dict[str, float | str]
    formats: list[str]
    merges: list[str]
    hidden: bool
    hidden_rows: list[int]
    hidden_columns: list[int]


class _Stored(BaseModel):
    version: int
    names: dict[str, str]
    sheets: dict[str, _StoredSheet]
    tests: list[Tests]


class OriginalSheet:
    """A sheet as mixsheet wrote it. `values` holds its fixed cells and its limits."""

    def __init__(self, name: str, stored: _StoredSheet) -> None:
        self.name, self.hidden, self.formats = name, stored.hidden, stored.formats
        self.hidden_rows, self.hidden_columns = set(stored.hidden_rows), set(stored.hidden_columns)
        self.merges = set(map(Box.parse, stored.merges))
        self.inputs = [(role, Box.parse(cells)) for role, cells in stored.inputs]
        self.values = {Box.parse(cell)[:2]: value for cell, value in stored.values.items()}
        self.runs = [(Box.parse(cells), text) for cells, text in stored.formulas]

    @cached_property
    def roles(self) -> dict[Place, Role]:
        return {place: role for role, box in self.inputs for place in box.cells()}

    @cached_property
    def formulas(self) -> dict[Place, CellFormula]:
        found: dict[Place, CellFormula] = {}
        for box, text in self.runs:
            array = box if text.startswith("{") else None
            formula = CellFormula(text[1:-1] if array else text, self.name, box.top, box.left, array)
            found |= dict.fromkeys(box.cells(), formula)
        return found


@dataclass(frozen=True)
class Record:
    digest: str
    names: dict[str, str]
    sheets: dict[str, OriginalSheet]
    tests: list[Tests]

    def target(self, name: str) -> tuple[str, Box] | None:
        """Return the sheet and the cells of a name that mixsheet defined."""
        target = DefinedName(name, self.names.get(name, ""), None).target()
        return target if target and target[0] in self.sheets else None


class Returned:
    """A workbook made from a template. `record` is None if it is gone or does not match its digest."""

    def __init__(self, path: Path) -> None:
        self.path, self.package = path, Package(path)
        self._sheets: dict[str, SavedSheet] = {}
        self.record = self._read_record()

    def sheet(self, name: str) -> SavedSheet | None:
        if name not in self._sheets and name in self.package.sheets:
            self._sheets[name] = SavedSheet(self.package, name)
        return self._sheets.get(name)

    def inputs(self, original: OriginalSheet) -> SavedSheet | None:
        """Return only the columns of a sheet that have inputs, which is all that an earlier copy is for."""
        columns = {column for _, box in original.inputs for column in range(box.left, box.right + 1)}
        return (
            SavedSheet(self.package, original.name, columns) if original.name in self.package.sheets else None
        )

    @property
    def is_template(self) -> bool:
        marked = any(name.name.lower().startswith(_TEMPLATE_MARKS) for name in self.package.defined_names)
        return marked or self.record is not None

    @cached_property
    def hidden_sheets(self) -> set[str]:
        listed = self.package.xml(self.package.workbook_part).iterfind("{*}sheets/{*}sheet")
        return {sheet.get("name") for sheet in listed if sheet.get("state", "visible") != "visible"}

    def _read_record(self) -> Record | None:
        sheet = self.sheet(SEAL_SHEET)
        if not (text := sealed_text(sheet.values if sheet else {})):
            return None
        try:
            content = json.loads(text)
            if content["version"] > SEAL_VERSION:
                raise InputError(f"{self.path} was made by a newer mixsheet. Upgrade mixsheet to check it.")
            stored = _Stored.model_validate(content)
            sheets = {name: OriginalSheet(name, sheet) for name, sheet in stored.sheets.items()}
        except InputError:
            raise
        except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
            return None
        return (
            Record(digest(text), stored.names, sheets, stored.tests)
            if _is_sane(sheets, stored.tests)
            else None
        )


_TEMPLATE_MARKS = (KIND_MARK, INPUT_MARK, LIMIT_MARK, EXTENT_MARK, "qc_")


def _is_sane(sheets: dict[str, OriginalSheet], tests: list[Tests]) -> bool:
    boxes = [table.box for table in tests]
    for sheet in sheets.values():
        boxes += [box for _, box in sheet.inputs] + [box for box, _ in sheet.runs]
    cells = sum(abs(box.height * box.width) for box in boxes)
    return cells <= MOST_CELLS and all(table.sheet in sheets for table in tests)
