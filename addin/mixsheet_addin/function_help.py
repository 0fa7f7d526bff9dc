"""Help: a workbook that lists the cell functions."""

from mixsheet import __version__
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Book, Sheet
from mixsheet.sheets.render import render
from mixsheet_addin.open_workbook import OpenWorkbook


def help_book() -> Book:
    sheet = Sheet("Functions", widths={0: 16, 1: 95})
    flow = theme.Flow(sheet, 1)
    flow.title(f"The cell functions of mixsheet {__version__}")
    flow.note(
        "Give cells, or whole columns for a result in each row. #N/A is no result, and MIX_STATUS says why. "
        "Arguments in square brackets may be left out."
    )
    for function in FUNCTIONS.values():
        flow.section(function.signature)
        flow.paragraph(function.help)
        for argument in function.arguments:
            flow.field(argument.name, argument.help, theme.TEXT.but(text_wrap=True))
    return Book([sheet])


def show_help(excel: OpenWorkbook) -> None:
    excel.open_new("mixsheet help", render(help_book()))
