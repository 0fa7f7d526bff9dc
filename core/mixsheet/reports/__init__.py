"""The report of a training run, in native cells and charts."""

from collections.abc import Mapping, Sequence

from mixsheet.learning.folds import Codes
from mixsheet.models.model import Model
from mixsheet.reports import context
from mixsheet.reports.accuracy import accuracy_sheet
from mixsheet.reports.data import histogram_sheet, statistics_sheet
from mixsheet.reports.formula import model_sheet
from mixsheet.reports.overview import overview
from mixsheet.reports.parametric import parametric_sheet
from mixsheet.reports.plots import plots_sheet
from mixsheet.reports.trial import add_calculator
from mixsheet.sheets.layout import Book, Sheet
from mixsheet.sheets.vectors import TRAINING_DATA_MARK

_OF_THE_MODEL = {
    context.MODEL: (
        model_sheet,
        "The formula and shorter ones, or the SVR; the ranges of the inputs; the settings",
    ),
    context.ACCURACY: (accuracy_sheet, "All the error statistics, and the criteria of the two papers"),
    context.PLOTS: (plots_sheet, "Charts of predicted against measured results, and of the errors"),
    context.PARAMETRIC: (parametric_sheet, "Which inputs matter, and how the prediction changes with each"),
}
_OF_THE_DATA = {
    context.STATISTICS: (
        statistics_sheet,
        "The mean, scatter and range of each column, and their correlations",
    ),
    context.HISTOGRAMS: (histogram_sheet, "How often each value of the result and of the inputs occurs"),
}


def contents(model: Model) -> dict[str, str]:
    """What each sheet after the first shows. Only a model that beats the mean gets a calculator."""
    analyses = _OF_THE_DATA if model.method == "mean" else _OF_THE_MODEL | _OF_THE_DATA
    calculator = {context.CALCULATOR: "Type a mix, and read its prediction and interval"}
    return {
        **(calculator if model.beats_mean else {}),
        **{name: text for name, (_, text) in analyses.items()},
        context.ROWS: "The rows behind the statistics and plots",
        context.CHART_DATA: "The points of the other charts",
    }


def sheet_names(model: Model) -> list[str]:
    return [context.REPORT, *contents(model)]


def report_book(
    model: Model,
    names: Mapping[str, str],
    sheet_rows: Codes,
    vector_ranges: Mapping[str, str],
    vector_sheets: Sequence[Sheet],
) -> Book:
    """The report's sheets, every formula with its value.

    Args:
        names: The actual name of each of `sheet_names`.
        sheet_rows: The sheet row of each of the table's records.
        vector_ranges: Where an SVR's vectors are, on `vector_sheets`.
    """
    report, listed = context.TrainingReport(model, names, sheet_rows), contents(model)
    book = Book([overview(report, listed)])
    if context.CALCULATOR in listed:
        add_calculator(book, report, vector_ranges, vector_sheets)
    book.sheets += [
        write(report) for name, (write, _) in (_OF_THE_MODEL | _OF_THE_DATA).items() if name in listed
    ]
    book.sheets += [report.rows.sheet, report.points.sheet]
    book.mark(TRAINING_DATA_MARK, report.rows.sheet.name, report.rows.box)
    return book
