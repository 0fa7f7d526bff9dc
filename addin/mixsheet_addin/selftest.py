"""Calling every function in a real Excel, and comparing with what Python gives."""

import math
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mixsheet.functions.cells import Block, Cell
from mixsheet.functions.definition import Function
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.xlsx.addresses import Box
from mixsheet.xlsx.values import ERROR_TEXTS, ERRORS
from mixsheet_addin import example
from mixsheet_addin.open_workbook import spare_other_excels
from mixsheet_addin.regional import enter_regional
from mixsheet_addin.stored_models import library_of, store

_RESULT_COLUMN = 12
_CHILD_PROCESSES = (
    'A usual cause is the rule "Block all Office applications from creating child processes" of Microsoft '
    "Defender. Only your IT department can switch it off. mixsheet's window and workbooks still work."
)
_ERROR_CALLS = [
    ("MIX_VA", (2.36, 0.0)),
    ("MIX_VA", (2.36, ((2.5,), (None,), (ERRORS["#DIV/0!"],)))),
    ("MIX_INTERVAL", (example.NAME, "SB4", "wet", 9.0)),
]


def run_in_excel(addin: Path, is_installed: bool) -> Iterator[tuple[bool, str]]:
    """Run the test in an Excel of its own, which loads no add-in by itself."""
    import xlwings
    from pywintypes import com_error  # type: ignore[import-untyped,unused-ignore]

    spare_other_excels()
    try:
        app = xlwings.App(visible=False, add_book=False)
    except com_error as error:
        yield False, f"Excel could not be started: {error}"
        return
    try:
        app.display_alerts = False
        if is_installed:
            yield check_startup_folder(addin, app.api.StartupPath)
        app.api.Workbooks.Open(str(addin.resolve()), 0, True)
        book = app.books.add()
        if problem := app.api.Run("MixsheetProblem"):
            yield False, f"Excel cannot reach Python: {problem} {_CHILD_PROCESSES}"
        else:
            yield from check_functions(book)
    except com_error as error:
        yield False, f"Excel refused a step of the test: {error}"
    finally:
        # xlwings' own quit would also end every other Excel that has no window.
        app.api.Quit()


def check_startup_folder(addin: Path, startup_folder: str) -> tuple[bool, str]:
    """Compare the add-in's folder with the one that Excel says it loads add-ins from."""
    if os.path.normcase(Path(startup_folder).resolve()) == os.path.normcase(addin.parent.resolve()):
        return True, f"Excel loads what is in {addin.parent}."
    return (
        False,
        f"Excel loads add-ins from {startup_folder}, not from {addin.parent}. Move {addin.name} there.",
    )


def check_functions(book: Any) -> Iterator[tuple[bool, str]]:
    sheet = book.sheets[0]
    store(book, example.NAME, example.MODEL)
    for name, arguments in [
        *((name, function.example) for name, function in FUNCTIONS.items()),
        *_ERROR_CALLS,
    ]:
        wanted = Block.of(FUNCTIONS[name].compute(arguments, library_of(book)))
        formula, got = _call(sheet, FUNCTIONS[name], arguments, wanted)
        good = len(got) == len(wanted.cells) and all(map(_same, got, wanted.cells))
        yield good, f"{formula} gives {_shown(got)}" + ("" if good else f", not {_shown(wanted.cells)}")


def _call(
    sheet: Any, function: Function, arguments: tuple[Cell, ...], wanted: Block
) -> tuple[str, list[Cell]]:
    sheet.clear()
    ranges = []
    for column, argument in enumerate(arguments):
        cells = Block.of(argument).cells
        ranges.append(Box(0, column, len(cells) - 1, column).address())
        sheet.range(ranges[-1]).api.Formula = [["=1/0" if cell in ERROR_TEXTS else cell] for cell in cells]
    rows, columns = wanted.shape
    result = sheet.range(Box(0, _RESULT_COLUMN, rows - 1, _RESULT_COLUMN + columns - 1).address())
    formula = f"={function.name}({','.join(ranges)})"
    enter_regional(partial(setattr, result.api, "FormulaArray"), formula, result[0, 0].api)
    sheet.book.app.calculate()
    return formula, Block.of(result.api.Value2).cells


def _same(got: Cell, wanted: Cell) -> bool:
    if isinstance(wanted, float):
        return isinstance(got, float) and math.isclose(got, wanted, rel_tol=1e-12)
    return (got or "") == wanted


def _shown(cells: list[Cell]) -> str:
    return ", ".join(
        f"{cell:.6g}" if isinstance(cell, float) else str(ERROR_TEXTS.get(cell, cell)) for cell in cells
    )
