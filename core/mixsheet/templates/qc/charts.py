"""Control charts of one mix by date: its latest samples, and each of its latest cores."""

from mixsheet.marshall.acceptance import AGENCY
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Axis, Box, Chart, Formula, Range, Series, Sheet, column_letters
from mixsheet.templates.qc.frame import Frame, as_limit
from mixsheet.templates.qc.ledger import Ledger, fill_down
from mixsheet.templates.qc.results import OF_LOTS, VERIFIED
from mixsheet.templates.qc.statistics import column_of
from mixsheet.templates.qc.views import PLACES, write_selection

SAMPLES, CORES = 48, 96
RUNNING = 4
_CHART_ROWS = 17


def write_charts(frame: Frame) -> None:
    sheet = frame.template.sheet("Charts", [24, 14, 16, 24, 14, 16], pages=1)
    flow = theme.Flow(sheet, 5)
    flow.title("Control charts")
    write_selection(frame, flow)
    samples_of, cores_of = (
        f'MIN({points},{count})&" of "&{count}'
        for ledger, points in ((frame.samples, SAMPLES), (frame.cores, CORES))
        for count in [f'COUNTIF({ledger.whole("shown")},">0")']
    )
    rest = "For older tests, type the dates. Void, replaced and doubtful tests are left out."
    flow.note(Formula(f'"The latest "&{samples_of}&" samples and "&{cores_of}&" cores. {rest}"'), 2)
    data = frame.template.helper_sheet("Chart workings")
    samples = _Plot(frame, data, frame.samples, SAMPLES, 0)
    for place, key in enumerate(VERIFIED):
        plot = _Plot(frame, data, frame.cores, CORES, samples.next) if key == "compaction" else samples
        top, left = flow.row + place // 2 * _CHART_ROWS, place % 2 * 3
        sheet.add_chart(plot.chart(key, Box(top, left, top + _CHART_ROWS - 1, left + 2)))


class _Plot:
    """Adds columns to the hidden sheet, with the latest test in the first row."""

    def __init__(self, frame: Frame, data: Sheet, ledger: Ledger, points: int, left: int) -> None:
        self._frame, self._data, self._ledger, self._points, self.next = frame, data, ledger, points, left
        ranked = f"IFERROR(LARGE({ledger.whole('shown')},ROW()-1),0)"
        self._place = f"${column_letters(left)}2"
        self._fill(f"MOD({ranked},{PLACES})")
        # Points that are not in use repeat the last date: #N/A would make the axis count 1, 2, 3.
        before = f"${column_letters(self.next)}1"
        self._dates = self._fill(f"IF({self._place}=0,N({before}),INT({ledger.at('date', self._place)}))")

    def _fill(self, formula: str) -> Range:
        self.next += 1
        return fill_down(self._data, Box(1, self.next - 1, self._points, self.next - 1), formula)

    def _column(self, value: str, condition: str = "TRUE") -> Range:
        return self._fill(f"IF({self._place}=0,NA(),IF(AND({condition},ISNUMBER({value})),{value},NA()))")

    def chart(self, key: str, box: Box) -> Chart:
        frame, ledger, place, x = self._frame, self._ledger, self._place, self._dates
        title = self._data.range(0, self.next)
        self._data.put(0, self.next, frame.contract.heading(key))
        blue, orange, green = theme.PALETTE[:3]
        value, own = ledger.at(column_of(key), place), column_letters(self.next)
        counts = f"{ledger.at(f'{OF_LOTS[key].kind}_lot', place)}>0"
        series = [Series(x, self._column(value, counts), "Core" if key == "compaction" else "Sample", blue)]
        if key != "compaction":
            series.append(
                Series(x, self._running(own), f"Mean of last {RUNNING}", orange, None, line="solid")
            )
        agency = self._column(value, f"{ledger.at('role', place)}={AGENCY}")
        series.append(Series(x, agency, "Agency", green, "triangle", 6))
        mix = ledger.at("job", place)
        for limit, legend in zip(frame.bounds(key, mix), ("Limits", None), strict=True):
            cells = self._column(as_limit(limit, "NA()"))
            series.append(Series(x, cells, legend, theme.RED, None, line="dash", line_width=1.25))
        return Chart("scatter", box, series, title, Axis(num_format="d mmm"), Axis(num_format="General"))

    def _running(self, column: str) -> Range:
        """The mean of the last four results up to a point, passing over tests that lack it."""
        windows = [f"${column}2:${column}{2 + RUNNING - 1 + more}" for more in range(RUNNING + 1)]
        formula = "NA()"
        for window in reversed(windows):
            formula = f'IF(COUNTIF({window},">0")={RUNNING},SUMIF({window},">0")/{RUNNING},{formula})'
        return self._fill(formula)
