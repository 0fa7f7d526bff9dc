"""The models stored in the open workbook."""

from typing import Any

from mixsheet.errors import InputError
from mixsheet.functions import stored
from mixsheet.functions.cells import is_range
from mixsheet.functions.library import ModelLibrary
from mixsheet.models.model import Model
from mixsheet.xlsx.addresses import Box
from mixsheet_addin.open_workbook import require_unprotected
from mixsheet_addin.sheet_writer import worksheet


def library_of(book: Any) -> ModelLibrary:
    """What the workbook's cell functions see."""
    rows = book.sheets[stored.SHEET].api.UsedRange.Value2 if stored.SHEET in book.sheet_names else ()
    return ModelLibrary(book.api.Path, rows if is_range(rows) else ())


def store(book: Any, name: str, model: Model) -> None:
    """Store a model, in the place of any of the same name."""
    require_unprotected(book)
    rows = library_of(book).rows
    if not all(stored.is_model_row(row) for row in rows if any(row)):
        raise InputError(f'The sheet "{stored.SHEET}" holds cells of your own. Rename that sheet.')
    active, sheet = book.api.ActiveSheet, worksheet(book, stored.SHEET)
    found, cells = stored.find_row(rows, name), stored.model_row(name, model.to_json())
    row = sheet.api.UsedRange.Row - 1 + (len(rows) if found is None else found)
    target = sheet.range(Box(row, 0, row, len(cells) - 1).address()).api
    target.EntireRow.ClearContents()
    target.Formula = [[f"'{cell}" for cell in cells]]
    sheet.visible = False
    active.Activate()
    # No cell refers to the sheet, so Excel does not know which results have changed.
    book.app.api.CalculateFull()
