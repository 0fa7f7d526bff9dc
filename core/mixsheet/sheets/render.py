"""Writing a `Book` as an .xlsx file, every formula with its value."""

import datetime as dt
import io
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from operator import itemgetter
from typing import Any

import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from mixsheet.sheets.bare import bare_workbook
from mixsheet.sheets.layout import Book, Cell, Formula, Page, Range, Sheet, Style, Validation
from mixsheet.sheets.render_charts import ChartWriter
from mixsheet.xlsx.addresses import MAX_COLUMNS, MAX_ROWS, address, column_letters
from mixsheet.xlsx.calculate import ENGINE_FAILURES, Calculation
from mixsheet.xlsx.filling import filled_elements
from mixsheet.xlsx.formula_limits import MAX_CHARACTERS
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.serialise import cell_content, formula_element
from mixsheet.xlsx.values import ERRORS, Moment, date_format, plain, serial_date

_CREATED = dt.datetime(2000, 1, 1)  # Fixed, so that the same book gives the same bytes.
_A4 = 9
_CELL_LIKE = re.compile(r"[A-Z]{1,3}\d+|R\d*C?\d*|C\d*", re.IGNORECASE)
_ALLOWED_WHEN_PROTECTED = {"format_columns": True, "format_rows": True, "autofilter": True}


def render(book: Book) -> bytes:
    """The workbook's file. Raises ValueError for anything that Excel would reject or drop."""
    return write_as_given(calculated(book))


def has_unknown_values(book: Book) -> bool:
    return any(_unknown(cell) for sheet in book.sheets for cell in sheet.cells.values())


def calculated(book: Book) -> Book:
    """The book with a value for each formula that lacked one."""
    if not has_unknown_values(book):
        return book
    calculation = calculation_of(book)
    sheets = [replace(sheet, cells=sheet.cells | _results(sheet, calculation)) for sheet in book.sheets]
    return Book(sheets, book.names)


def calculation_of(book: Book) -> Calculation:
    """Return the book in the calculating engine."""
    return Calculation(bare_workbook(book), is_shared=True)


def _unknown(cell: Cell) -> bool:
    return isinstance(cell.content, Formula) and cell.content.value is None


def _results(sheet: Sheet, calculation: Calculation) -> dict[tuple[int, int], Cell]:
    results = {}
    last: dict[int, tuple[Cell, Any, Cell]] = {}
    for place, cell in sheet.cells.items():
        content = cell.content
        if isinstance(content, Formula) and content.value is None:
            value = calculation.value(sheet.name, *place)
            # The unused rows of a filled column are all alike.
            above = last.get(place[1])
            if not (above and above[0] is cell and above[1] == value and type(above[1]) is type(value)):
                if value in ENGINE_FAILURES:
                    raise ValueError(f"{address(*place, sheet.name)} gives {value}: {content.text}")
                result = Cell(Formula(content.text, 0 if value is None else value), cell.style)
                above = last[place[1]] = cell, value, result
            results[place] = above[2]
    return results


def write_as_given(book: Book) -> bytes:
    """The workbook's file, calculating nothing: only a draft if some formula lacks its value."""
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", category=UserWarning, module="xlsxwriter")
        try:
            _Writer(book, stream).write()
        except (UserWarning, xlsxwriter.exceptions.XlsxWriterException) as fault:
            raise ValueError(str(fault)) from fault
    return stream.getvalue()


class _Worksheet(Worksheet):
    """XlsxWriter's sheet, taking finished XML too: alone it can neither share a formula nor save ""."""

    def _write_cell(self, row: int, column: int, cell: Any) -> None:
        if type(cell) is str:
            self.fh.write(cell)
        elif type(cell) is tuple:
            style = f' s="{cell[1]._get_xf_index()}"' if cell[1] else ""
            self.fh.write(f'<c r="{column_letters(column)}{row + 1}"{style}{cell[0]}')
        else:
            super()._write_cell(row, column, cell)

    def put_formula(self, row: int, column: int, tail: str, format_: Any) -> int:
        """Take a formula's XML. `write_formula` would search it twice, for functions that we never use."""
        self.table[row][column] = tail, format_
        return self._check_dimensions(row, column)

    def put_finished(self, cells: dict[tuple[int, int], str]) -> None:
        """Take each cell's XML from its address on. This is several times as quick as `write`."""
        for (row, column), tail in cells.items():
            self.table[row][column] = f'<c r="{column_letters(column)}{row + 1}"{tail}'
        for extreme in (min, max) if cells else ():
            self._check_dimensions(*(extreme(map(itemgetter(axis), cells)) for axis in (0, 1)))


def _saved(formula: Formula) -> Any:
    """Return a formula's result as `cell_content` takes it."""
    result: Any = 0 if formula.value is None else plain(formula.value)
    return "" if result is None else ERRORS.get(result, result)


def _filled_cells(sheet: Sheet, style_of: Callable[[Style | None], str]) -> dict[tuple[int, int], str]:
    """Return the XML of each filled formula. Below the top one, only the result and the style are read."""
    tails = {}
    for index, box in enumerate(sheet.filled):
        places = box.cells()
        cells = [sheet.cells.get(place, Cell(None)) for place in places]
        top = cells[0].content
        if box.left != box.right or not isinstance(top, Formula) or top.text.startswith("{"):
            raise ValueError(f"{box.address(sheet.name)} is not one column of ordinary formulas.")
        if len(top.text) > MAX_CHARACTERS or box.bottom >= MAX_ROWS:
            raise ValueError(f"{box.address(sheet.name)} is off the sheet, or its formula is too long.")
        elements = filled_elements(CellFormula(top.text.removeprefix("="), sheet.name, *box[:2]), box, index)
        above, tail = (None, b""), ""
        for place, cell, element in zip(places, cells, elements, strict=True):
            if cell is not above[0] or element is not above[1]:
                if not isinstance(cell.content, Formula):
                    raise ValueError(f"{box.address(sheet.name)} is not one column of ordinary formulas.")
                tail = style_of(cell.style) + cell_content(_saved(cell.content), element).decode()
                above = cell, element  # type: ignore[assignment]
            tails[place] = tail
    return tails


class _Writer:
    def __init__(self, book: Book, stream: io.BytesIO) -> None:
        self._book = book
        self._workbook = xlsxwriter.Workbook(stream, {"in_memory": True})
        self._charts = ChartWriter(self._workbook, {sheet.name: sheet for sheet in book.sheets})
        self._format = cache(lambda style: style and self._workbook.add_format(style.properties()))
        self._styles: dict[int, tuple[Style | None, str]] = {}

    def _style(self, style: Style | None) -> str:
        """Return a cell's attribute for its style. Hashing a style for each cell would be slow."""
        if id(style) not in self._styles:
            self._styles[id(style)] = style, f' s="{self._format(style)._get_xf_index()}"' if style else ""
        return self._styles[id(style)][1]

    def write(self) -> None:
        self._workbook.set_properties({"created": _CREATED})
        for sheet in self._book.sheets:
            self._sheet(sheet, self._workbook.add_worksheet(sheet.name, _Worksheet))
        for name, formula in self._book.names.items():
            if _CELL_LIKE.fullmatch(name):
                raise ValueError(f"The name {name} looks like a cell. Put an underscore in it.")
            self._workbook.define_name(name, formula)
        shown = [at for at, sheet in enumerate(self._book.sheets) if not sheet.hidden]
        if shown:
            self._workbook.worksheets()[shown[0]].activate()
        self._workbook.close()

    def _sheet(self, sheet: Sheet, target: Any) -> None:
        _set_view(sheet, target)
        _set_page(sheet.page, target)
        for box in sheet.merges:
            target.merge_range(*box, "", None)
        finished = _filled_cells(sheet, self._style)
        for place, cell in sheet.cells.items():
            if place in finished:
                continue
            (row, column), (content, style) = place, cell
            is_inside = 0 <= row < MAX_ROWS and 0 <= column < MAX_COLUMNS
            if is_inside and content is None and style:
                finished[place] = f"{self._style(style)}/>"
            elif is_inside and type(content) is float and math.isfinite(content):
                finished[place] = f"{self._style(style)}><v>{content:.16G}</v></c>"
            elif not is_inside or self._cell(target, row, column, cell):
                raise ValueError(f"Row {row}, column {column} of {sheet.name} is off the sheet, or too long.")
        target.put_finished(finished)
        for rule in sheet.validations:
            target.data_validation(*rule.box, _validation_options(rule))
        for when in sheet.conditional_formats:
            # A format of its own: XlsxWriter swaps the colours of one that cells share.
            look = self._workbook.add_format(when.style.properties())
            criteria = "=" + when.formula.removeprefix("=")
            target.conditional_format(*when.box, {"type": "formula", "criteria": criteria, "format": look})
        for at, chart in enumerate(sheet.charts):
            if any(chart.box.overlaps(other.box) for other in sheet.charts[:at]):
                raise ValueError(f"The chart at {chart.box.address(sheet.name)} overlaps another.")
            options = {"x_offset": 2, "y_offset": 2}
            target.insert_chart(chart.box.top, chart.box.left, self._charts.draw(chart, sheet), options)

    def _cell(self, target: Any, row: int, column: int, cell: Cell) -> int:
        """Returns XlsxWriter's status, which is 0 for success."""
        content, style = cell
        if isinstance(content, Formula):
            if len(content.text) > MAX_CHARACTERS:
                return -1
            if content.text[0] != "{":
                tail = cell_content(_saved(content), formula_element(content.text)).decode()
                return target.put_formula(row, column, tail, self._format(style))
            result = 0 if content.value is None else plain(content.value)
            result = "" if result is None else result
            return target.write_formula(row, column, content.text, self._format(style), result)
        value = plain(content)
        if isinstance(value, Moment):
            if not (style and style.num_format):
                style = (style or Style()).but(num_format=date_format(value))
            value = serial_date(value)
        if value is None or value == "":
            return target.write_blank(row, column, None, self._format(style))
        if isinstance(value, str):
            return target.write_string(row, column, value, self._format(style))
        write = target.write_boolean if isinstance(value, bool) else target.write_number
        return write(row, column, value, self._format(style))


def _set_view(sheet: Sheet, target: Any) -> None:
    for column in sorted(sheet.widths.keys() | sheet.hidden_columns):
        target.set_column(
            column, column, sheet.widths.get(column), None, {"hidden": column in sheet.hidden_columns}
        )
    for row in sorted(sheet.heights.keys() | sheet.hidden_rows):
        target.set_row(row, sheet.heights.get(row), None, {"hidden": row in sheet.hidden_rows})
    if sheet.freeze:
        target.freeze_panes(*sheet.freeze)
    if sheet.filter:
        target.autofilter(*sheet.filter)
    if sheet.protected:
        target.protect("", _ALLOWED_WHEN_PROTECTED)
    if sheet.hidden:
        target.hide()
    if sheet.tab_color:
        target.set_tab_color(sheet.tab_color)
    if not sheet.gridlines:
        target.hide_gridlines(2)


def _set_page(page: Page, target: Any) -> None:
    target.set_paper(_A4)
    target.fit_to_pages(page.pages_wide, page.pages_tall)
    target.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.7)
    target.set_footer("&L&8&A&R&8Page &P of &N")
    if page.landscape:
        target.set_landscape()
    if page.area:
        target.print_area(*page.area)
    if page.title_rows:
        target.repeat_rows(*page.title_rows)
    if page.title_columns:
        target.repeat_columns(*page.title_columns)
    if page.breaks:
        target.set_h_pagebreaks(page.breaks)


def _validation_options(rule: Validation) -> dict[str, Any]:
    options: dict[str, Any] = {"validate": rule.kind, "error_type": "stop" if rule.strict else "warning"}
    options |= {"error_message": rule.message} if rule.message else {}
    options |= {"input_message": rule.prompt} if rule.prompt else {}
    if isinstance(rule.source, Range | str):
        return options | {"value": "=" + str(rule.source).removeprefix("=")}
    if rule.source is not None:
        if any("," in choice for choice in rule.source):
            raise ValueError(f"A comma would split a choice of {rule.source}. Put the choices in cells.")
        return options | {"value": list(rule.source)}
    if rule.minimum is None:
        return options | {"criteria": "<=", "value": rule.maximum}
    if rule.maximum is None:
        return options | {"criteria": ">=", "value": rule.minimum}
    return options | {"criteria": "between", "minimum": rule.minimum, "maximum": rule.maximum}
