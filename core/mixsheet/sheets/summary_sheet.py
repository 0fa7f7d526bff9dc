"""A summary as the Summary sheet."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from mixsheet.sheets import theme
from mixsheet.sheets.axes import axis_ends
from mixsheet.sheets.layout import Axis, Box, Chart, Formula, Range, Series, Sheet, Value, quote_text
from mixsheet.sheets.summary import Parity, Section, Summary, TimeChart

_WIDTHS = (27, 12, 16, *[11.5] * 8)
_HALVES = ((0, 3), (4, 10))
# More logs than this would make a formula that counts in all of them too long.
_MOST_COUNTED_LIVE = 40
_CHART_POINTS = 1000
_CHART_ROWS, _CHART_COLUMNS, _CHARTS_ON_A_PAGE = 17, 7, 8


def summary_sheet(
    summary: Summary,
    name: str,
    ranges: Mapping[str, Sequence[str]] | None = None,
    watches: Mapping[str, tuple[str, str]] | None = None,
) -> tuple[Sheet, dict[str, str]]:
    """Return the sheet, and the cell of each assumed value and each watch.

    Args:
        ranges: Each log's cells under each added heading, where they are live; the counts then are too.
        watches: The label and formula of each cell that notices added rows.
    """
    sheet = Sheet(name, widths=dict(enumerate(_WIDTHS)), tab_color=theme.NAVY)
    flow = theme.Flow(sheet, len(_WIDTHS) - 1)
    flow.title(summary.title)
    counted = {heading: own for heading, own in (ranges or {}).items() if len(own) <= _MOST_COUNTED_LIVE}
    if ranges:
        live = "The added columns and the counts of rows" if counted else "The added columns"
        flow.note(f"{live} update when you edit the log. The rest of this sheet does not.")
    cells = {}
    if summary.assumed:
        flow.section("Assumed for every row")
        for key, (label, value, unit) in summary.assumed.items():
            style = theme.INPUT if ranges else theme.NUMBER
            cells[key] = flow.field(f"{label} ({unit})" if unit else label, value, style)
    columns = count(flow.right + 2, _CHART_COLUMNS)
    for section in summary.sections:
        _write(flow, section, counted.get(section.counts or ""))
        _charts(flow, section.charts, columns)
    sheet.page.area = Box(0, 0, flow.row - 1, flow.right)
    if watches:
        flow.section("Changes since scoring")
        flow.note("The verdicts read these cells. If one is not 0, the log has changed: score it again.")
        cells |= {
            key: flow.field(label, Formula(text, 0.0), theme.NUMBER) for key, (label, text) in watches.items()
        }
    return sheet, cells


def _write(flow: theme.Flow, section: Section, counted: Sequence[str] | None) -> None:
    if section.new_page:
        flow.sheet.page.breaks.append(flow.row)
    flow.section(section.title)
    for line in section.lines:
        flow.paragraph(line, theme.PARAGRAPH.but(bold=True))
    spans = section.spans or [1] * len(section.headings)
    for row in [section.headings, *section.rows] if section.rows else ():
        left = flow.left
        for place, (value, span) in enumerate(zip(row, spans, strict=True)):
            style = (
                theme.NUMBER if isinstance(value, int | float) else theme.TEXT.but(text_wrap=True, indent=1)
            )
            if row is section.headings:
                style = theme.HEADING
            elif isinstance(value, float) and section.decimals is not None:
                style = theme.number(section.decimals)
            elif isinstance(value, dt.date):
                style = theme.DATE
            box = Box(flow.row, left, flow.row, left + span - 1)
            if counted and place and isinstance(value, int):
                terms = (f"COUNTIF({cells},{quote_text(f'{row[0]}*')})" for cells in counted)
                flow.sheet.merge(box, Formula("+".join(terms), value), style)
            else:
                flow.sheet.merge(box, value, style)
                theme.fit_row(flow.sheet, box, value, style)
            left += span
        flow.skip()
    for note in section.notes:
        flow.note(note)


def _charts(flow: theme.Flow, charts: Sequence[Parity | TimeChart], columns: Iterator[int]) -> None:
    """Draw charts two abreast, with their points listed to the right of the printed page."""
    sheet = flow.sheet
    for place, chart in enumerate(charts):
        if place % _CHARTS_ON_A_PAGE == 0 and flow.row - max(sheet.page.breaks, default=0) > _CHART_ROWS:
            sheet.page.breaks.append(flow.row)
        if place % 2 == 0:
            flow.skip(_CHART_ROWS + 1)
        (left, right), column = _HALVES[place % 2], next(columns)
        box = Box(flow.row - _CHART_ROWS, left, flow.row - 1, right)
        sheet.widths.update(dict.fromkeys(range(column, column + _CHART_COLUMNS - 1), 12))
        sheet.put(flow.row, column, f"Points of the chart: {chart.title}", theme.NOTE.but(text_wrap=False))
        points = _Points(sheet, flow.row + 1, column)
        sheet.add_chart(
            _parity(chart, box, points) if isinstance(chart, Parity) else _by_date(chart, box, points)
        )


class _Points:
    """Lists a chart's values, one column after another."""

    def __init__(self, sheet: Sheet, row: int, column: int) -> None:
        self._sheet, self._row, self._columns = sheet, row, count(column)

    def add(self, heading: str, values: Sequence[Value]) -> Range:
        column = next(self._columns)
        self._sheet.put(self._row, column, heading)
        style = theme.figures(values[0]) if isinstance(values[0], float) else theme.DATE
        return self._sheet.put_column(self._row + 1, column, values, style)


def _thinned(title: str, length: int) -> tuple[str, int]:
    step = -(-length // _CHART_POINTS)
    return title + (f", one point in {step}" if step > 1 else ""), step


def _parity(parity: Parity, box: Box, points: _Points) -> Chart:
    title, step = _thinned(parity.title, len(parity.measured))
    measured, predicted = parity.measured[::step], parity.predicted[::step]
    low, high, tick = axis_ends(np.concatenate([measured, predicted]))
    x, y = points.add("Measured", measured.tolist()), points.add("Predicted", predicted.tolist())
    ends, unit = points.add("Equal", (float(low), float(high))), f" ({parity.unit})" if parity.unit else ""
    series = (Series(x, y, marker_size=4), Series(ends, ends, color=theme.GREY, marker=None, line="dash"))
    across, up = (
        Axis(name + unit, low, high, tick, num_format="General") for name in ("Measured", "Predicted")
    )
    return Chart("scatter", box, series, title, across, up, legend=False)


def _by_date(chart: TimeChart, box: Box, points: _Points) -> Chart:
    title, step = _thinned(chart.title, len(chart.days))
    days = points.add("Date", chart.days[::step].tolist())
    series = [
        Series(days, points.add("Set mean", chart.values[::step].tolist()), "Set mean", marker_size=4),
        Series(
            days, points.add("Level", chart.levels[::step].tolist()), "Level", theme.NAVY, None, line="solid"
        ),
    ]
    ends = points.add("Date", chart.days[[0, -1]].tolist())
    for place, limit in enumerate(chart.limits):
        line = points.add("Limit", (limit, limit))
        series.append(Series(ends, line, None if place else "Limit", theme.RED, None, line="dash"))
    low, high, tick = axis_ends(np.append(chart.values, chart.limits))
    is_long = chart.days[-1] - chart.days[0] > np.timedelta64(240, "D")
    across = Axis(num_format="yyyy-mm" if is_long else "mm-dd", gridlines=False)
    return Chart(
        "scatter", box, series, title, across, Axis(chart.axis, low, high, tick, num_format="General")
    )
