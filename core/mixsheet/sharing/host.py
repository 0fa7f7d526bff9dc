"""The workbook as the place where native formulas go: model names, support vectors and helper cells."""

from functools import cache

import numpy as np

from mixsheet.errors import InputError
from mixsheet.functions.cells import Cell
from mixsheet.sharing.draft import Draft
from mixsheet.sharing.formulas.book import Spot
from mixsheet.sharing.formulas.evaluation import FormulaEvaluator
from mixsheet.sharing.formulas.refresh import CannotCompute
from mixsheet.sharing.formulas.values import Unsure
from mixsheet.sheets.additions import Additions
from mixsheet.sheets.layout import Book
from mixsheet.sheets.patch.graft import Donor
from mixsheet.sheets.patch.workbook_part import list_of_names
from mixsheet.sheets.vectors import TRAINING_DATA_MARK, VectorSheet
from mixsheet.xlsx.addresses import MAX_COLUMNS, Box, address
from mixsheet.xlsx.edit import RELATIONSHIPS, append
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.styles import Styles
from mixsheet.xlsx.values import is_error


class FileHost:
    """Call `start` before each formula.

    Attributes:
        vector_users: The cells, names and rules that need an SVR's support vectors.
        is_reusable: Whether the formula just made also holds for the cells that its call was filled into.
    """

    def __init__(self, draft: Draft, evaluator: FormulaEvaluator) -> None:
        self._draft, self._book, self._evaluator = draft, draft.book, evaluator
        self.models = evaluator.models
        self._vectors = VectorSheet.beside(draft.package.sheets)
        self._next_column: dict[tuple[str, int], int] = {}
        self._first_free_column = cache(self._beyond_all)
        self._helpers: list[CellFormula] = []
        self.vector_users: dict[str, None] = {}
        self.helper_sheets: dict[str, int] = {}
        self.start(CellFormula("", None))

    def start(self, home: CellFormula, *, has_cell: bool = True) -> None:
        self._home, self._has_cell, self.is_reusable = home, has_cell, True

    def value(self, argument: str) -> Cell:
        formula = CellFormula(argument, self._home.sheet, self._home.row, self._home.column)
        if any(True in cells.moves for cells in formula.references) or "(" in argument:
            self.is_reusable = False
            if not self._has_cell:
                raise InputError(
                    f"{argument} can differ from cell to cell. Use a fixed reference, with $ signs."
                )
        try:
            rows = self._evaluator.result(formula, formula.row, formula.column, as_array=True)
        except Unsure as reason:
            raise InputError(
                f"the value of {argument} is not known, as {reason}. Put it in a cell."
            ) from None
        if is_error(rows[0][0]):
            raise InputError(f"{argument} holds an error.")
        return rows if len(rows) * len(rows[0]) > 1 else rows[0][0]

    def vector(self, name: str, values: tuple[float, ...]) -> str:
        home = self._home
        self.vector_users[
            address(home.row, home.column, home.sheet) if self._has_cell else "a name or rule"
        ] = None
        is_new = values not in self._vectors.ranges
        cells = self._vectors.range_of(name, values)
        if is_new:
            places = self._vectors.ranges[values].box.cells()
            self._book.add_sheet(self._vectors.sheet.name).values.update(zip(places, values, strict=True))
        return cells

    def helper(self, formula: str) -> str:
        """A cell in the caller's own row, so that its references mean the same."""
        sheet, row = self._home.sheet, self._home.row
        if not (self._has_cell and sheet):
            raise InputError("it would be too long. Put the mixsheet function in a cell, and use that cell.")
        self.is_reusable = False
        if (sheet, row) not in self._next_column:
            label = Spot(sheet, row, self._first_free_column(sheet))
            self._book.cells(sheet).values[label[1:]] = "Steps of a long formula:"
            self._draft.rewritten[label] = None
            self._next_column[sheet, row] = self.helper_sheets[sheet] = label.column
        column = self._next_column[sheet, row] = self._next_column[sheet, row] + 1
        if column >= MAX_COLUMNS:
            raise InputError("it needs extra cells, and the sheet has no free columns.")
        self._helpers.append(CellFormula(formula, sheet, row, column, Box(row, column, row, column)))
        return address(row, column)

    def _beyond_all(self, sheet: str) -> int:
        """A column that, like all after it, is empty and read by nothing."""
        book = self._book
        last = max(
            [0, *(column for _, column in book.cells(sheet).tags.keys() | book.cells(sheet).values.keys())]
        )
        for spot, formula in (item for name in self._draft.sheets for item in self._draft.formulas(name)):
            areas = book.areas_read(formula, spot)
            last = max([last, *(area.box.right for area in areas if area.sheet == sheet)])
        if last + 2 >= MAX_COLUMNS:
            raise InputError("it needs extra cells in its row, but another formula reads whole rows.")
        return last + 2

    def fill_helpers(self) -> None:
        for formula in self._helpers:
            spot = Spot(str(formula.sheet), formula.row, formula.column)
            try:
                value = self._evaluator.result(formula, *spot[1:])[0][0]
            except Unsure as reason:
                home = Spot(spot.sheet, self._home.row, self._home.column)
                raise CannotCompute(home, reason, "Give each of its arguments a cell of its own.") from None
            self._book.cells(spot.sheet).values[spot[1:]] = 0.0 if value is None else value
            self._draft.rewritten[spot] = formula
        self._helpers.clear()

    def add_vector_sheet(self) -> None:
        if not self._vectors.ranges:
            return
        draft, sheet, box = self._draft, self._vectors.sheet, self._vectors.box
        donor = Donor(draft.package, Additions("", 0, np.arange(0), [], Book([sheet])), {})
        link = draft.edit.link_to_workbook(
            donor.graft(draft.edit, Styles(draft.edit))[sheet.name], "worksheet"
        )
        tabs = draft.root.find("{*}sheets")
        number = max((int(tab.get("sheetId", 0)) for tab in tabs), default=0) + 1
        append(tabs, "sheet", name=sheet.name, sheetId=number).set(f"{{{RELATIONSHIPS}}}id", link)
        names = list_of_names(draft.root)
        append(names, "definedName", name=f"{TRAINING_DATA_MARK}_shared_{number}").text = box.absolute(
            sheet.name
        )
