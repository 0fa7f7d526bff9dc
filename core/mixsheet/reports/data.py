"""The data itself: descriptive statistics, correlations and histograms."""

from collections.abc import Iterator, Sequence

import numpy as np

from mixsheet.learning.descriptive import DESCRIPTIVE
from mixsheet.models.samples import Variable
from mixsheet.reports import charts
from mixsheet.reports.context import HISTOGRAMS, STATISTICS, TrainingReport
from mixsheet.reports.page import ReportPage, Row, Shown
from mixsheet.reports.rows import label_of
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Chart, Content, Sheet
from mixsheet.wording import listed

COLLINEAR = 0.8
_TABLES = (
    ("count", "mean", "median", "mode", "minimum", "lower_quartile", "upper_quartile", "maximum"),
    (
        "standard_deviation", "standard_error", "variance", "variation", "range", "interquartile_range",
        "skewness", "kurtosis",
    ),
)  # fmt: skip
_DECIMALS = {"count": 0, "variation": 2, "skewness": 2, "kurtosis": 2}
_ACROSS = 9
_MOST_PAIRS = 30
_CORRELATION = theme.number(2).but(align="center")
_FLAGGED = _CORRELATION.but(bold=True, bg_color=theme.WARNING.bg_color, font_color=theme.WARNING.font_color)


def statistics_sheet(report: TrainingReport) -> Sheet:
    page, samples = report.page(STATISTICS, "Statistics of the data", of_model=False), report.training.samples
    numeric = [item for item in (samples.target, *samples.variables) if not item.is_text]
    page.section(
        "Descriptive statistics",
        "A blank mode means that no value repeats. Kurtosis is 0 for a normal distribution.",
    )
    for keys in _TABLES:
        rows: Iterator[Row] = (
            [label_of(item), *(_statistic(report, item, key) for key in keys)] for item in numeric
        )
        page.table(["Variable", *(DESCRIPTIVE[key].label for key in keys)], [4] + [1] * len(keys), rows)
    if texts := [item for item in samples.variables if item.is_text]:
        _levels(report, page, texts)
    if len(numeric) > 1:
        _correlations(report, page, [*numeric[1:], samples.target])
    return page.finish()


def histogram_sheet(report: TrainingReport) -> Sheet:
    page, samples = report.page(HISTOGRAMS, "Histograms", of_model=False), report.training.samples
    page.section("How often each value occurs", "A value on the border of two bars counts in the higher one.")
    page.charts(
        [_histogram(report, item) for item in (samples.target, *samples.variables)], across=3, rows=16
    )
    return page.finish()


def _statistic(report: TrainingReport, item: Variable, key: str) -> Shown:
    statistic = DESCRIPTIVE[key]
    value = statistic(item.values)
    size = value if key in ("variance", "standard_error", "standard_deviation") else np.abs(item.values).max()
    style = theme.number(_DECIMALS[key]) if key in _DECIMALS else theme.figures(size)
    # Spreadsheet programs choose differently among equally common values.
    content = (
        value
        if key == "mode"
        else report.rows.described(statistic, report.rows.cells[item.name], item.values)
    )
    return Shown(content, style)


def _levels(report: TrainingReport, page: ReportPage, texts: Sequence[Variable]) -> None:
    measured = report.training.samples.measured
    page.section("Text inputs", f"The mean and standard deviation of {report.target} for each value.")
    rows: Iterator[Row] = (
        [
            item.name,
            level,
            int((item.coded[1] == code).sum()),
            *(
                Shown(DESCRIPTIVE[key](measured[item.coded[1] == code]), report.error_style)
                for key in ("mean", "standard_deviation")
            ),
        ]
        for item in texts
        for code, level in enumerate(item.coded[0])
    )
    page.table(("Input", "Value", "Rows", "Mean", "Standard deviation"), (4, 3, 1, 2, 2), rows)


def _correlations(report: TrainingReport, page: ReportPage, items: Sequence[Variable]) -> None:
    """The lower triangle, with the target last."""
    with np.errstate(all="ignore"):
        matrix = np.corrcoef([item.values - item.values[0] for item in items])
    flagged = np.tril(np.abs(matrix).round(9) >= COLLINEAR, -1)
    flagged[-1] = False
    page.section(
        "Correlation matrix",
        f"Pearson's R. Two inputs with |R| of {COLLINEAR} or more are marked. They say nearly the same, "
        "so it does not matter much which of them the formula uses.",
    )

    def entry(row: int, column: int) -> Shown:
        first, second = (report.rows.cells[items[place].name] for place in (row, column))
        content: Content = report.rows.live(f"CORREL({first},{second})", matrix[row, column])
        return Shown(content if column <= row else None, _FLAGGED if flagged[row, column] else _CORRELATION)

    for start in range(0, len(items) - 1, _ACROSS):
        block = range(start, min(start + _ACROSS, len(items) - 1))
        headings = ["Variable", *(_heading(place, items[place].name) for place in block)]
        rows: Iterator[Row] = (
            [f"{row + 1}. {label_of(items[row])}", *(entry(row, column) for column in block)]
            for row in range(start, len(items))
        )
        page.table(headings, [3] + [1] * len(block), rows)
    pairs = [f"{items[b].name} and {items[a].name} ({matrix[a, b]:.2f})" for a, b in np.argwhere(flagged)]
    page.text(f"Marked pairs: {listed(pairs, most=_MOST_PAIRS) or 'none'}.")


def _heading(place: int, name: str) -> str:
    is_short = len(name) <= 24 and max(map(len, name.split()), default=0) <= 10
    return f"{place + 1}. {name}" if is_short else str(place + 1)


def _histogram(report: TrainingReport, item: Variable) -> Chart:
    if item.is_text:
        levels, codes = item.coded
        return charts.columns(report, item.name, levels, np.bincount(codes).tolist(), None)
    color = charts.ORANGE if item is report.training.samples.target else charts.BLUE
    return charts.histogram(report, label_of(item), None, item.values, color)
