"""Insert native formula: the selected calls become formulas that need no add-in."""

from itertools import count
from typing import Any, NamedTuple

from mixsheet.errors import InputError
from mixsheet.functions.arguments import NotConvertible, Position
from mixsheet.functions.cells import Cell
from mixsheet.functions.convert import Converted, convert_formula, has_calls, is_one_call, own_names
from mixsheet.models.model import SUPPORT_VECTOR_WARNING
from mixsheet.sharing.formulas.book import SPILL, FormulaBook
from mixsheet.sheets.vectors import TRAINING_DATA_MARK, VectorSheet
from mixsheet.xlsx.addresses import Box, address
from mixsheet.xlsx.cells import SheetCells
from mixsheet.xlsx.package import Package
from mixsheet.xlsx.sheet_xml import SheetXml
from mixsheet_addin.open_workbook import OpenWorkbook
from mixsheet_addin.sheet_writer import SheetWriter, worksheet
from mixsheet_addin.stored_models import library_of

# Excel 365 brought Formula2, by which a program can enter an array formula of more than 255 characters.
_ARRAY_ENTRY = "it needs an array formula, which only Excel 365 lets the add-in enter. Use Share instead."


class _OpenHost:
    def __init__(self, sheet: Any) -> None:
        self._sheet = sheet
        self.models = library_of(sheet.book)
        self.vectors = VectorSheet.beside(sheet.book.sheet_names)

    def value(self, argument: str) -> Cell:
        return self._sheet.api.Evaluate(f'({argument})&""')

    def vector(self, name: str, values: tuple[float, ...]) -> str:
        return self.vectors.range_of(name, values)

    def helper(self, formula: str) -> str:
        raise InputError("its native formula is too long for one cell. Use Share, which adds helper cells.")


class _Call(NamedTuple):
    """A formula that calls the add-in: its cells, and how Excel holds it."""

    box: Box
    is_array: bool
    spills: bool


# A formula for each cell, or one array formula for them all.
_Plan = list[list[str]] | str


def insert_native(excel: OpenWorkbook) -> None:
    selection, sheet = excel.selection, excel.sheet
    with excel.held("converting"), excel.snapshot() as snapshot:
        if sheet.api.ProtectContents:
            raise InputError(f"The sheet {sheet.name} is protected. Unprotect it on the Review tab.")
        converter = _Converter(sheet, Package(snapshot))
        plans = {call.box: converter.plan(call) for call in converter.calls(selection)}
        if not plans:
            raise InputError(
                "The selection holds no mixsheet function. Type one, such as =MIX_PREDICT(...), select "
                "its cell, and press Insert native formula."
            )
        if (vectors := converter.host.vectors).ranges:
            if not excel.agrees(
                f"{SUPPORT_VECTOR_WARNING}\n\nPut them on the new sheet {vectors.sheet.name}?"
            ):
                return
            add_vectors(sheet, vectors)
        for box, plan in plans.items():
            _enter(sheet, box, plan)
    excel.tell(f"Cells whose formulas now need no add-in: {sum(len(box.cells()) for box in plans):,}.")


class _Converter:
    """Works out every new formula before any cell is changed."""

    def __init__(self, sheet: Any, snapshot: Package) -> None:
        self._sheet, self._snapshot, self.host = sheet, snapshot, _OpenHost(sheet)
        self._xml = SheetXml(snapshot, sheet.name)
        self._own = own_names(snapshot.defined_names, sheet.name)
        self._merged = {box[:2] for box in self._xml.merges()}

    def calls(self, selection: Box) -> list[_Call]:
        formulas = SheetCells(self._xml).formulas
        calling = {formula for formula in set(formulas.values()) if has_calls(formula.text, self._own)}
        found = (
            _Call(formula.array or Box(*place, *place), formula.array is not None, formula.spills)
            for place, formula in formulas.items()
            if formula in calling
        )
        return [call for call in found if call.box.overlaps(selection)]

    def plan(self, call: _Call) -> _Plan:
        anchor = self._sheet.range(address(*call.box[:2])).api
        # Only Formula2 gives a formula that spills as it stands. HasArray is false for one.
        text = (anchor.Formula2 if call.spills else anchor.Formula).removeprefix("=")
        try:
            return self._spilling(call, text) if call.spills else self._fixed(call, text)
        except InputError as error:
            raise InputError(f"Cell {address(*call.box[:2])}: {error} Nothing was changed.") from error

    def _converted(self, call: _Call, text: str, at: Position | None = None) -> Converted:
        return convert_formula(text, self.host, at, own=self._own, was_array=call.is_array)

    def _cell_by_cell(self, call: _Call, text: str) -> list[list[str]] | None:
        """Return a plain formula for each cell of one call's result, if plain formulas will do."""
        if not is_one_call(text, self._own):
            return None
        rows, columns = range(call.box.height), range(call.box.width)
        cells = [[self._converted(call, text, (row, column)) for column in columns] for row in rows]
        return None if cells[0][0].is_array else [[f"={cell.text}" for cell in row] for row in cells]

    def _spilling(self, call: _Call, text: str) -> _Plan:
        """Keep the spill, so that it still grows and `E2#` still reads it. An SVR's formula cannot spill."""
        try:
            return f"={self._converted(call, text).text}"
        except NotConvertible as error:
            if (cells := self._cell_by_cell(call, text)) is None:
                raise
            if self._is_read_as_spill(call.box):
                raise NotConvertible(
                    f"{error} Another formula reads these cells with #, as in E2#. Use Share instead."
                ) from error
            return cells

    def _is_read_as_spill(self, box: Box) -> bool:
        book = FormulaBook(self._snapshot)
        texts = {(name.formula, name.scope) for name in self._snapshot.defined_names}
        texts |= {(formula.text, name) for name in book.xml for formula in book.cells(name).formulas.values()}
        anchors = (book.anchor(spill, home) for text, home in texts for spill in SPILL.finditer(text))
        return any(anchor and (anchor.sheet, anchor.array) == (self._sheet.name, box) for anchor in anchors)

    def _fixed(self, call: _Call, text: str) -> _Plan:
        if cells := self._cell_by_cell(call, text):
            return cells
        whole = self._converted(call, text)
        if not (whole.is_array or call.is_array):
            return [[f"={whole.text}"]]
        if call.box[:2] in self._merged:
            raise NotConvertible("it needs an array formula, which a merged cell cannot hold. Unmerge it.")
        if not _has_dynamic_arrays(self._sheet.book.app):
            raise NotConvertible(_ARRAY_ENTRY)
        return f"={whole.text}"


def _has_dynamic_arrays(app: Any) -> bool:
    from xlwings.udfs import has_dynamic_array

    return has_dynamic_array(app.pid)


def _enter(sheet: Any, box: Box, plan: _Plan) -> None:
    # No part of an array can be changed alone. One cell is only written over: it may be merged.
    if box.height * box.width > 1:
        sheet.range(box.address()).clear_contents()
    if isinstance(plan, str):
        sheet.range(address(box.top, box.left)).api.Formula2 = plan
        return
    # One at a time, since a block would go astray among filtered rows.
    for (row, column), formula in zip(box.cells(), (text for line in plan for text in line), strict=True):
        sheet.range(address(row, column)).api.Formula = formula


def add_vectors(sheet: Any, vectors: VectorSheet) -> None:
    """Add the sheet of support vectors to this sheet's workbook, marked as training data."""
    SheetWriter(worksheet(sheet.book, vectors.sheet.name)).fill(vectors.sheet)
    taken = {name.Name for name in sheet.book.api.Names}
    mark = next(name for number in count(100) if (name := f"{TRAINING_DATA_MARK}_{number}") not in taken)
    sheet.book.names.add(mark, f"={vectors.box.absolute(vectors.sheet.name)}")
    sheet.api.Activate()
