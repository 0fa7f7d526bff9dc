"""The hidden Curves sheet: a fit through each property's set means, read at every 0.01 % of binder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mixsheet.expressions.excel import number_literal, to_excel
from mixsheet.expressions.tree import choose, equal, var, vector
from mixsheet.marshall import optimum
from mixsheet.marshall.optimum import DEGREES, HAIR, LEAST_LEVELS, PIECES, Pieces
from mixsheet.sheets.layout import Formula, Range, Sheet, absolute, address, column_letters
from mixsheet.templates.common import Template
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.specimen_set import SETS
from mixsheet.templates.design.specimens import Specimens
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.limits import LimitCells

PROPERTIES = ("Gmb", "stability", "flow", "Va", "VMA", "VFA")
_NEEDS_GRADATION = ("dust_ratio", "dust_ratio_total_binder")

_BLOCK = SETS + 4
_GRID_TOP = len(PROPERTIES) * _BLOCK + 2
_TESTED, _X, _Y, _SLOPE, _TARGET, _TERMS = range(6)
_SETTINGS = _TERMS + 7  # The column of the degree, and of the other cells that all curves share.
_COUNT, _VOIDS_X, _VOIDS_Y, _PASSES = range(len(PROPERTIES) + 1, len(PROPERTIES) + 5)
_CLOSE_STEPS = 50
_ROW = "{row}"


@dataclass(frozen=True)
class PassingRange:
    """Cells: the number of separate ranges of binder content that pass and, if it is one, its ends."""

    low: str
    high: str
    runs: str


class Curve:
    """One property. Its means are sorted, and the last is repeated to fill the rows of missing sets."""

    def __init__(
        self, sheet: Sheet, key: str, sets: Sequence[Mapping[str, str]], degree: str, least: str
    ) -> None:
        self._sheet, self._degree = sheet, degree
        head = PROPERTIES.index(key) * _BLOCK
        self._top = head + 3
        sheet.put_row(head, 0, [f"{key}: sets", "exists", "low", "high", "c0", "c1", "c2", "c3"])
        sheet.put_row(head + 2, 0, ["tested", "x", "y", "slope", "y to fit", "1", "t", "t²", "t³"])
        self._head = head + 1
        self.count, self.exists, self.low, self.high = (sheet.ref(head + 1, at) for at in range(4))
        self.tested = tested = self._column(_TESTED)
        scalars = [f"COUNT({tested})", f"{self.count}>={least}", f"MIN({tested})", f"MAX({tested})"]
        sheet.put_row(head + 1, 0, map(Formula, [*scalars, *map(self._coefficient, range(4))]))
        for at, means in enumerate(sets):
            sheet.put(
                self._top + at,
                _TESTED,
                Formula(f'IF(COUNT({means["binder"]},{means[key]})=2,{means["binder"]},"")'),
            )
            self._write_point(at, [each[key] for each in sets])
        self.points = [(sheet.ref(row, _X), sheet.ref(row, _Y)) for row in range(self._top, self._top + SETS)]

    def _column(self, at: int, first: int = 0, last: int = SETS - 1) -> Range:
        return self._sheet.range(self._top + first, at, self._top + last, at)

    def _write_point(self, at: int, means: Sequence[str]) -> None:
        row, tested = self._top + at, self._column(_TESTED)
        x, y, next_x, next_y = (address(row + down, column) for down in (0, 1) for column in (_X, _Y))
        counts = f"{at + 1}<={self.count}"
        formulas = [
            f'IFERROR(SMALL({tested},MIN({at + 1},{self.count})),"")',
            f'IF({x}="","",CHOOSE(MATCH({x},{tested},0),{",".join(means)}))',
            f"IF(AND({at + 1}<{self.count},{next_x}<>{x}),({next_y}-{y})/({next_x}-{x}),0)",
            # Rows of zeros leave a least-squares fit without a constant unchanged.
            *(
                f"IF({counts},{term},0)"
                for term in (y, 1, *(f"({x}-{self.low})^{power}" for power in (1, 2, 3)))
            ),
        ]
        self._sheet.put_row(row, _X, map(Formula, formulas))

    def _coefficient(self, power: int) -> str:
        def fitted(degree: int) -> str:
            terms = self._sheet.range(self._top, _TERMS, self._top + SETS - 1, _TERMS + degree)
            return f"INDEX(LINEST({self._column(_TARGET)},{terms},FALSE),1,{degree + 1 - power})"

        fits = (
            (f"{self._degree}={degree}", fitted(degree)) for degree in DEGREES.values() if degree >= power
        )
        return f"IF({self.exists},{first_that_holds(fits, '0')},0)"

    def value(self, binder: str, *, here: bool = False) -> str:
        """Formula text for the curve at a binder content; #N/A outside the tested range.

        `here` leaves out the sheet's name, which keeps the long table of readings small.
        """
        name = None if here else self._sheet.name
        _, exists, low, high, c0, c1, c2, c3 = (absolute(self._head, at, name) for at in range(8))
        x, y, slope = (self._column(at).box.absolute(name) for at in (_X, _Y, _SLOPE))
        t = f"({binder}-{low})"
        polynomial = f"(({c3}*{t}+{c2})*{t}+{c1})*{t}+{c0}"
        straight = (
            f"LOOKUP({binder},{x},{y})+LOOKUP({binder},{x},{slope})*({binder}-LOOKUP({binder},{x},{x}))"
        )
        inside = f"AND({exists},{binder}>={low},{binder}<={high})"
        return f"IF({inside},IF({absolute(0, _SETTINGS, name)}>1,{polynomial},{straight}),NA())"

    def straight_pieces(self) -> list[Range]:
        return [self._column(at, first, first + SETS - 2) for first in (0, 1) for at in (_X, _Y)]

    def peak(self, template: Template, label: str) -> str:
        """A cell with the binder content at the peak, or blank."""
        x, y = self._column(_X), self._column(_Y)
        cells = {f"c{power}": self._sheet.ref(self._head, 4 + power) for power in range(4)}
        cells |= {"low": self.low, "degree": self._degree, "x": str(x)}
        cells["top"] = f"({y}>MAX({y})-{number_literal(HAIR)})*({self._column(_TERMS)})"
        place = choose(
            equal(var("degree"), 1),
            optimum.highest_point(vector("x", ()), vector("top", ())),
            var("low") + optimum.summit([var(f"c{power}") for power in range(4)]),
        )
        cells["place"] = template.working(f"{label}: summit", to_excel(place, cells))
        highest = (
            f'IFERROR(IF({self._degree}=1,IF({self.exists},MAX({y}),""),{self.value(cells["place"])}),"")'
        )
        cells["highest"] = template.working(f"{label}: highest", highest)
        ends = f'IFERROR(MAX({self.value(self.low)},{self.value(self.high)}),"")'
        cells["ends"] = template.working(f"{label}: at the ends", ends)
        return template.working(
            f"{label}: peak", to_excel(optimum.peak(*map(var, ("place", "highest", "ends"))), cells)
        )


class Curves:
    """Each property's `Curve`, and what is found by reading them all in steps."""

    def __init__(self, template: Template, specimens: Specimens, fit: str) -> None:
        self._template, self._sheet = template, template.helper_sheet("Curves")
        sheet = self._sheet
        degrees = ((f'{fit}="{name}"', str(DEGREES.get(name, 1))) for name in optimum.FITS)
        least = ((f'{fit}="{name}"', str(count)) for name, count in LEAST_LEVELS.items())
        sheet.put_column(0, _SETTINGS - 1, ["degree", "sets needed", "lowest", "highest", "step"])
        sheet.put(0, _SETTINGS, Formula(first_that_holds(degrees, "0")))
        sheet.put(1, _SETTINGS, Formula(f'IF({specimens.fault}="",{first_that_holds(least, "99")},99)'))
        self._degree, self.least_sets = sheet.ref(0, _SETTINGS), sheet.ref(1, _SETTINGS)
        self.curves = {
            key: Curve(sheet, key, specimens.sets, self._degree, self.least_sets) for key in PROPERTIES
        }
        self._rows = range(_GRID_TOP, _GRID_TOP + PIECES + 1)
        self._write_readings()

    def _column(self, at: int, first: int = 0, last: int = PIECES) -> Range:
        return self._sheet.range(_GRID_TOP + first, at, _GRID_TOP + last, at)

    def _write_readings(self) -> None:
        sheet, voids = self._sheet, self.curves["Va"]
        tested = ",".join(str(curve.tested) for curve in self.curves.values())
        self.highest = sheet.ref(3, _SETTINGS)
        low, high, step = (absolute(row, _SETTINGS) for row in (2, 3, 4))
        # A series that spans more than 4 % takes longer steps.
        steps = f"MAX(1,ROUNDUP(ROUND(({high}-ROUNDDOWN({low},2))*100/{PIECES},9),0))/100"
        sheet.put_column(2, _SETTINGS, map(Formula, (f"MIN({tested})", f"MAX({tested})", steps)))
        sheet.put_row(_GRID_TOP - 2, 0, ["binder", *PROPERTIES, "steps", "Va binder", "Va", "passes"])
        binder = f"ROUND(ROUNDDOWN({low},2)+{_own_row(_COUNT)}*{step},2)"
        self._read_curves(self._rows, f"MAX({low},MIN({high},{binder}))")
        # The voids again, held within their own range so that the search for a crossing meets no gap.
        held = f'IFERROR(MAX({voids.low},MIN({voids.high},{_own_row(0)})),"")'
        self._fill(self._rows, _VOIDS_X, [held, f'IFERROR({voids.value(_own_row(_VOIDS_X), here=True)},"")'])

    def _read_curves(self, rows: range, binder: str) -> None:
        self._sheet.put_column(rows[0], _COUNT, range(len(rows)))
        self._fill(
            rows, 0, [binder, *(curve.value(_own_row(0), here=True) for curve in self.curves.values())]
        )

    def _fill(self, rows: range, left: int, formulas: Sequence[str]) -> None:
        for column, text in enumerate(formulas, left):
            filled = [Formula(text.replace(_ROW, str(rows[0] + 1)))] * len(rows)
            self._sheet.filled.append(self._sheet.put_column(rows[0], column, filled).box)

    def at_voids(self, target: str) -> str:
        """A cell with the binder content at which the air voids fall to `target`, or blank."""
        voids = self.curves["Va"]
        sampled = [
            self._column(at, first, first + PIECES - 1) for first in (0, 1) for at in (_VOIDS_X, _VOIDS_Y)
        ]
        names = Pieces._fields[:4]
        x0, y0, x1, y1 = (vector(name, ()) for name in names)
        found = optimum.crossing(Pieces(x0, y0, x1, y1, (var("low") + var("high")) / 2), var("target"))
        cells = {"low": voids.low, "high": voids.high, "target": target}
        straight, fitted = (
            to_excel(found, cells | dict(zip(names, map(str, pieces), strict=True)))
            for pieces in (voids.straight_pieces(), sampled)
        )
        formula = f'IF({voids.exists},IF({self._degree}=1,{straight},{fitted}),"")'
        return self._template.working("Binder at the design voids", formula)

    def passing_range(self, mix: Mix, limits: Mapping[str, LimitCells]) -> PassingRange:
        """Find the readings that pass, then look closely at the step beyond each end of them."""
        formulas = self._tests(mix, limits)
        self._fill(self._rows, _PASSES, formulas)
        passes, before = self._column(_PASSES), self._column(_PASSES, -1, PIECES - 1)
        low, high, step = (absolute(row, _SETTINGS) for row in (2, 3, 4))
        runs = self._template.working("Passing ranges", f'SUMPRODUCT(({passes}<>"")*({before}=""))')
        ends = []
        for at, (end, sign) in enumerate((("MIN", "-"), ("MAX", "+"))):
            top = self._rows.stop + 1 + at * (_CLOSE_STEPS + 1)
            rows = range(top, top + _CLOSE_STEPS)
            binder = f"{end}({passes.box.absolute()}){sign}{_own_row(_COUNT)}*{step}/{_CLOSE_STEPS}"
            self._read_curves(
                rows, f"IF(COUNT({passes.box.absolute()})=0,NA(),MAX({low},MIN({high},{binder})))"
            )
            self._fill(rows, _PASSES, formulas)
            close = self._sheet.range(rows[0], _PASSES, rows[-1], _PASSES)
            ends.append(self._template.working(f"Passing range: {end}", f'IF({runs}=1,{end}({close}),"")'))
        return PassingRange(ends[0], ends[1], runs)

    def _tests(self, mix: Mix, limits: Mapping[str, LimitCells]) -> list[str]:
        """A row's binder content if it passes, then the further quantities that the limits need.

        Every limit that depends on the binder content applies; one on dust only if the dust is known.
        """
        working = self._template.working
        varying = {key: limit for key, limit in limits.items() if key in PROPERTIES or key in mix.derived}
        applies = {}
        for key, limit in varying.items():
            known = f',{mix.formula(key, self.highest)}<>""' if key in _NEEDS_GRADATION else ""
            applies[key] = working(f"{limit.label} applies", f"AND(COUNT({limit.low},{limit.high})>0{known})")
        any_applies = working("Some limit applies", f"AND({self.highest}>0,OR({','.join(applies.values())}))")
        extra = [key for key in varying if key not in PROPERTIES]
        self._sheet.put_row(_GRID_TOP - 2, _PASSES + 1, extra)
        cells = {key: _own_row(at) for at, key in (*enumerate(PROPERTIES, 1), *enumerate(extra, _PASSES + 1))}
        tests = (f"IF({applies[key]},{limit.within(cells[key])},TRUE)" for key, limit in varying.items())
        binder, results = _own_row(0), {key: cells[key] for key in ("stability", "flow")}
        return [
            f'IF({any_applies},IFERROR(IF(AND({",".join(tests)}),{binder},""),""),"")',
            *(f'IF({applies[key]},{mix.formula(key, binder, **results)},"")' for key in extra),
        ]


def _own_row(column: int) -> str:
    """This column's cell in whichever row `Curves._fill` writes the formula to."""
    return column_letters(column) + _ROW
