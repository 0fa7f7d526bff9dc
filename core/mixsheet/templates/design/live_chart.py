"""Charts whose axes follow their data as it is typed.

A chart cannot take its axes from cells, and left alone it starts them at 0. So points are drawn on a fixed
grid, and each number along an axis is the name of a series of one point, which can follow a cell. So are
the units, since LibreOffice never updates an axis title from its cell.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from mixsheet.sheets import theme
from mixsheet.sheets.layout import Axis, Box, Chart, Content, Formula, Range, Series, Sheet
from mixsheet.templates.common import Template
from mixsheet.templates.design.listing import Listed, filled_down
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.limits import LimitCells

_STEPS = 6
_TICKS = range(_STEPS + 1)
_BINDER_STEPS = (1, 2.5, 5, 7.5, 10, 25)
_RESULT_STEPS = (1, 1.5, 2, 2.5, 4, 5, 10, 15)
_PLOT = (0.17, 0.15, 0.78, 0.63)

Points = Sequence[tuple[str, str]]


class Scale:
    """An axis in round steps that holds every number among `cells`."""

    def __init__(self, template: Template, cells: Iterable[str | Range], *, is_binder: bool = False) -> None:
        working, listed = template.working, ",".join(map(str, cells))
        self._shown = working("Axis: has data", f"COUNT({listed})>0")
        low, high = (working(f"Axis: {end}", f"ROUND({end}({listed}),9)") for end in ("MIN", "MAX"))
        span = f"MAX({high}-{low},ABS({high})/200,0.001)"
        size = working("Axis: decade", f"10^INT(LOG10({span}/{_STEPS})+0.000000001)")

        def spare(step: str) -> str:
            """Return the steps left over, once the data has a little room at both ends."""
            return f"({_STEPS}-1-INT({high}/{step}+0.05)+INT({low}/{step}-0.05))"

        steps = [f"({factor}*{size})" for factor in (_BINDER_STEPS if is_binder else _RESULT_STEPS)]
        step = working("Axis: step", first_that_holds(((f"{spare(s)}>=0", s) for s in steps[:-1]), steps[-1]))
        centred = f"(INT({low}/{step}-0.05)-INT({spare(step)}/2))*{step}"
        self._start, self._step = working("Axis: start", f"MAX(MIN(0,{low}),{centred})"), step
        exact = ((f"ABS(ROUND({step},{d})-{step})<0.000000001", str(d)) for d in range(is_binder, 5))
        decimals = working("Axis: decimals", first_that_holds(exact, "5"))
        labels = (f'IF({self._shown},FIXED({self._start}+{at}*{step},{decimals},TRUE)," ")' for at in _TICKS)
        rows: list[list[Content]] = [[at, 0, Formula(label)] for at, label in enumerate(labels)]
        self.ticks = template.lists(["Tick", "Edge", "Label"], rows)

    def place(self, cell: str, idle: str = "NA()") -> Formula:
        """Return where a value lies on the grid."""
        return Formula(f"IF(ISNUMBER({cell}),({cell}-{self._start})/{self._step},{idle})")


class LiveChart:
    """A result against binder content. Add its series, then take `chart`."""

    def __init__(self, template: Template, x: Scale, y: Scale) -> None:
        self._template, self._x, self._y = template, x, y
        self._series: list[Series] = []

    def add(self, points: Points, **looks: Any) -> None:
        """Add a series from the cells of its points, leaving out those with a blank."""
        # A series with no x at all would be drawn against 1, 2, 3 and on.
        rows = [[self._x.place(x, "0"), self._y.place(y)] for x, y in points]
        x_cells, y_cells = self._template.lists(["Chart x", "Chart y"], rows)
        self._series.append(Series(x_cells, y_cells, **looks))

    def add_columns(self, x: Listed, y: Listed, **looks: Any) -> None:
        """Add a series from two hidden columns."""
        places = self._x.place(x.beside, "0"), self._y.place(y.beside)
        x_cells, y_cells = (
            filled_down(self._template, "Chart", each.text, len(x.cells)).range for each in places
        )
        self._series.append(Series(x_cells, y_cells, **looks))

    def add_limits(self, limit: LimitCells | None) -> None:
        """Add a dashed line across the chart for each end of a limit."""
        for end in (limit.low, limit.high) if limit else ():
            x, y = self._template.lists(
                ["Limit x", "Limit"], [[at, self._y.place(end)] for at in (0, _STEPS)]
            )
            self._series.append(Series(x, y, color=theme.RED, marker=None, line="dash", line_width=1.25))

    def chart(self, title: str, x_title: Content, y_title: str, y_unit: str) -> Chart:
        """Return the chart, to be given a box. `y_unit` is formula text."""
        words: list[Content] = [0, _STEPS, x_title, Formula(f'" "&{y_unit}')]
        edge, top, across, unit = self._template.lists(["Edge", "Top", "x", "y"], [words])
        numbers = [
            Series(edge, edge, across, marker=None),
            Series(edge, top, unit, marker=None, label_position="above"),
        ]
        for at in _TICKS:
            tick, edge, label = (Sheet(c.sheet).range(c.box.top + at, c.box.left) for c in self._x.ticks)
            numbers.append(Series(tick, edge, label, marker=None, label_position="below"))
            tick, edge, label = (Sheet(c.sheet).range(c.box.top + at, c.box.left) for c in self._y.ticks)
            numbers.append(Series(edge, tick, label, marker=None, label_position="left"))
        x_axis, y_axis = (Axis(text, 0, _STEPS, 1, numbered=False) for text in (None, y_title))
        series = [*self._series, *numbers]
        return Chart("scatter", Box(0, 0, 0, 0), series, title, x_axis, y_axis, plot=_PLOT)


def limit_ends(limit: LimitCells | None) -> list[str]:
    """Return the cells that a scale must hold to show a limit."""
    return [limit.low, limit.high] if limit else []
