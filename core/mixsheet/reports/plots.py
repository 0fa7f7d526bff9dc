"""Parity, error, deviation, residual and box plots."""

from dataclasses import replace

import numpy as np

from mixsheet.learning.metrics import Floats
from mixsheet.reports import charts
from mixsheet.reports.charts import COLOURS
from mixsheet.reports.context import PLOTS, TrainingReport
from mixsheet.reports.rows import Split
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Axis, Chart, Series, Sheet

_MOST_OUTLIERS = 200


def plots_sheet(report: TrainingReport) -> Sheet:
    page, splits = report.page(PLOTS, "Error plots"), report.rows.splits
    across, rows = len(splits), charts.square_rows(len(splits))
    sampled = " The plots show a random sample of the rows." if not report.rows.is_whole else ""
    page.section("Predicted against measured", f"Points on the dashed line are predicted exactly.{sampled}")
    page.charts([charts.parity(report, [split], split.label) for split in splits], across, rows)
    page.section("Row by row", f'Rows are numbered as on the sheet "{report.rows.sheet.name}".')
    shown = splits if report.training.folds is None else splits[:1]
    page.charts([_by_row(report, shown)], across=1, rows=20)
    page.section(
        "Relative deviation",
        "Predicted minus measured, in percent of measured. Half the points should lie above zero.",
    )
    page.charts([_deviations(report, split) for split in splits], across, rows=14)
    page.section("Residuals", "Predicted minus measured. Most should be near zero.")
    page.charts([_residuals(report, split) for split in splits], across, rows=14)
    page.section(
        "Box plots",
        "The box holds the middle half of the values, and its line is the median. Single points are "
        "outliers: they lie more than 1.5 box lengths from the box.",
    )
    page.charts([_boxes(report)], across=1, rows=13)
    return page.finish()


def _near(report: TrainingReport, split: Split) -> tuple[Floats, Floats]:
    """The measured and predicted values of the rows that a chart shows."""
    kept = np.isin(split.part.predicted, charts.near(split.part.predicted, report.training.samples.measured))
    return split.measured[kept], split.part.predicted[kept]


def _title(report: TrainingReport, split: Split) -> str:
    return split.label + charts.off_chart(split.part.predicted, report.training.samples.measured)


def _by_row(report: TrainingReport, splits: list[Split]) -> Chart:
    rows, samples = report.rows, report.training.samples
    series = [Series(rows.positions, rows.cells[samples.target.name], "Measured", "#000000", "x", 4)]
    for split in splits:
        predicted = charts.dots(
            split.position_cells, split.predicted_cells, COLOURS[split.part.name], split.label
        )
        series.append(predicted)
    for split in splits:
        name = "Absolute error" if split is splits[0] else None
        series.append(
            replace(charts.line(split.position_cells, split.error_cells, charts.ORANGE, name), line_width=1)
        )
    pairs = [_near(report, split) for split in splits]
    y = charts.axis(
        report.target, np.zeros(1), samples.measured, *(v for m, p in pairs for v in (p, abs(p - m)))
    )
    x = charts.axis("Row", np.array([0.0, rows.box.bottom - rows.box.top]))
    return charts.scatter("Measured, predicted and absolute error", series, x, y)


def _deviations(report: TrainingReport, split: Split) -> Chart:
    pairs = [_near(report, other) for other in report.rows.splits]
    deviations = (100 * (p - m)[m != 0] / np.abs(m[m != 0]) for m, p in pairs)
    x = charts.axis(f"Measured {report.target}", report.training.samples.measured)
    ends, zero = report.points.add("Zero line", (("Measured", (x.minimum, x.maximum)), ("Zero", (0, 0))))
    series = [
        charts.dots(split.measured_cells, split.deviation_cells, COLOURS[split.part.name]),
        charts.line(ends, zero, theme.GREY, dashed=True),
    ]
    return charts.scatter(
        _title(report, split), series, x, charts.axis("Deviation (%)", np.zeros(1), *deviations)
    )


def _residuals(report: TrainingReport, split: Split) -> Chart:
    measured, predicted = _near(report, split)
    label = f"Residual of {report.target}"
    every = np.concatenate([p - m for m, p in (_near(report, other) for other in report.rows.splits)])
    return charts.histogram(
        report, _title(report, split), label, predicted - measured, COLOURS[split.part.name], every
    )


def _boxes(report: TrainingReport) -> Chart:
    """Drawn with lines, since Excel's own box plot is missing from other programs."""
    measured, series = report.training.samples.measured, []
    boxes = [("Measured", measured, "#000000")]
    boxes += [(split.label, split.part.predicted, COLOURS[split.part.name]) for split in report.rows.splits]
    for height, (name, values, color) in zip(range(len(boxes), 0, -1), boxes, strict=True):
        series += _box(report, name, values[np.isfinite(values)], height, color)
    x = charts.axis(report.target, *(charts.near(values, measured) for _, values, _ in boxes))
    y = Axis(None, 0.4, len(boxes) + 0.6, gridlines=False, numbered=False)
    return charts.scatter("Measured and predicted values", series, x, y)


def _box(report: TrainingReport, name: str, values: Floats, height: int, color: str) -> list[Series]:
    if not len(values):
        return []
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    inside = (values >= lower - 1.5 * (upper - lower)) & (values <= upper + 1.5 * (upper - lower))
    outline = (
        (values[inside].min(), 0), (lower, 0), (lower, 1), (median, 1), (median, -1), (median, 1), (upper, 1),
        (upper, 0), (values[inside].max(), 0), (upper, 0), (upper, -1), (lower, -1), (lower, 0),
    )  # fmt: skip
    x, y = np.array(outline).T
    outliers = np.sort(values[~inside])
    cells = report.points.add(f"Box: {name}", (("Value", x), ("Height", height + 0.3 * y)))
    series = [charts.line(cells[0], cells[1], color, f"{name} (outliers: {len(outliers):,})")]
    if len(outliers):
        some = outliers[np.unique(np.linspace(0, len(outliers) - 1, _MOST_OUTLIERS).round().astype(int))]
        cells = report.points.add(f"Outliers: {name}", (("Value", some), ("Height", [height] * len(some))))
        series.append(charts.dots(cells[0], cells[1], color))
    return series
