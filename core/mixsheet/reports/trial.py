"""The report's calculator, which starts at the centre of the data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mixsheet.reports.context import CALCULATOR, TrainingReport
from mixsheet.reports.page import BANNER
from mixsheet.sheets import calculator, theme
from mixsheet.sheets.additions import SCRATCH_MARK
from mixsheet.sheets.entries import Entry
from mixsheet.sheets.layout import Book, Box, Content, Formula, Page, Range, Sheet, Value
from mixsheet.sheets.model_cells import ModelCells
from mixsheet.sheets.render import calculated

_HELPERS = len(calculator.WIDTHS) + 1


class _Margin:
    """Keeps helper cells and lists in hidden columns beside the page, so the calculator is one sheet."""

    def __init__(self, sheet: Sheet, start: Mapping[str, Value]) -> None:
        self._sheet, self._start = sheet, start
        self._helpers, self._last_column = 0, _HELPERS + 1

    def input(self, key: str, sheet: Sheet, box: Box, entry: Entry, *, default: Value = None) -> str:
        sheet.validations += [replace(entry.rule, box=box)] if entry.rule else []
        return sheet.merge(box, self._start.get(key, default), entry.style)

    def working(self, label: str, formula: str) -> str:
        row, self._helpers = self._helpers, self._helpers + 1
        self._sheet.hidden_columns |= {_HELPERS, _HELPERS + 1}
        self._sheet.put(row, _HELPERS, label)
        return self._sheet.put(row, _HELPERS + 1, Formula(formula))

    def lists(self, headings: Sequence[str], rows: Sequence[Sequence[Content]]) -> list[Range]:
        ranges = []
        for heading, values in zip(headings, zip(*rows, strict=True), strict=True):
            self._last_column += 1
            self._sheet.hidden_columns.add(self._last_column)
            self._sheet.put(0, self._last_column, heading)
            ranges.append(self._sheet.put_column(1, self._last_column, values))
        return ranges


def add_calculator(
    book: Book, report: TrainingReport, vector_ranges: Mapping[str, str], vector_sheets: Sequence[Sheet]
) -> None:
    model = report.model.predictor
    sheet = Sheet(report.names[CALCULATOR], protected=True, tab_color=theme.NAVY)
    sheet.widths.update(enumerate(calculator.WIDTHS))
    flow = theme.Flow(sheet, len(calculator.WIDTHS) - 1)
    flow.title(f"Calculator: {report.predicted}")
    flow.note(f"By the {model.name}. Type your mix in the coloured cells.")
    if conditions := report.model.conditions:
        flow.note(f"Only for {conditions}. This page cannot check that.")
    for warning in report.data_warnings + report.proof_warnings:
        flow.paragraph(warning, BANNER)
    margin = _Margin(sheet, report.opening)
    flow.skip()
    top = flow.row + 1
    (cells,) = calculator.add_inputs(margin, flow, [model])
    book.mark(SCRATCH_MARK, sheet.name, Box(top, 1, flow.row - 1, 1))
    flow.skip()
    calculator.result_headings(flow)
    formulas, result = ModelCells(book, model, margin.working, vector_ranges), calculator.result_cell(flow)
    status = formulas.status(cells, result)
    calculator.add_result(
        flow,
        report.predicted,
        formulas.prediction(cells),
        formulas.interval(result),
        status,
        report.prediction_style,
    )
    flow.skip()
    flow.note(f"{report.training.verdict} {calculator.CAUTION}")
    sheet.page = Page(pages_tall=1, area=Box(0, 0, flow.row - 1, flow.right))
    # Alone, so that the engine need not load the whole report.
    book.sheets.append(calculated(Book([sheet, *vector_sheets])).sheets[0])
