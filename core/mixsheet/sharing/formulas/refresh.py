"""Fresh results for the formulas that call the add-in, and for whatever depends on them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

from mixsheet.errors import InputError
from mixsheet.functions.cells import BAD_CALL, Cell, Rows
from mixsheet.sharing.formulas.book import Area, FormulaBook, Reads, Spot
from mixsheet.sharing.formulas.evaluation import FormulaEvaluator, element
from mixsheet.sharing.formulas.values import Unsure, same
from mixsheet.xlsx.addresses import MAX_COLUMNS, MAX_ROWS, Box, address
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.markup import is_true
from mixsheet.xlsx.tokens import Reference
from mixsheet.xlsx.values import ERRORS

RECALCULATE = (
    "Open the workbook in Excel with the add-in and automatic calculation, press Ctrl+Alt+F9, save it and "
    "share it again."
)
_CIRCULAR = "it is part of a circular reference, or depends on one"


class CannotCompute(InputError):
    def __init__(self, spot: Spot, reason: object, remedy: str = RECALCULATE) -> None:
        where = address(spot.row, spot.column, spot.sheet)
        super().__init__(f"{where} must be calculated again, but mixsheet cannot do it: {reason}. {remedy}")


class _Graph:
    """Each formula's inputs. Stretches of a column are nodes too, so a running total needs few edges."""

    def __init__(self, book: FormulaBook, formulas: Mapping[Spot, CellFormula]) -> None:
        self.inputs: dict[Any, list[Any]] = {}
        columns: dict[str, dict[int, list[tuple[int, Spot]]]] = defaultdict(lambda: defaultdict(list))
        owners: dict[tuple[str, int, int], Spot] = {}
        for spot, formula in formulas.items():
            for row, column in formula.array.cells() if formula.array else [spot[1:]]:
                columns[spot.sheet][column].append((row, spot))
                owners[spot.sheet, row, column] = spot
        self._columns = {
            sheet: {at: sorted(found) for at, found in on.items()} for sheet, on in columns.items()
        }
        reaching = cache(lambda formula, column: self._reaching(book.reads(formula), column - formula.column))
        for spot, formula in formulas.items():
            nodes: list[Any] = []
            for sheet, cells in reaching(formula, spot.column):
                box = cells.moved(spot.row - formula.row, spot.column - formula.column)
                if not cells.is_cell:
                    nodes += self._within(Area(sheet, box))
                elif source := owners.get((sheet, box.top, box.left)):
                    nodes.append(source)
            # ROWS(A$1:A9) in A9 reads no value. A formula that truly reads itself is not among these.
            if spot in nodes and book.reads(formula).functions & {"ROW", "ROWS", "COLUMN", "COLUMNS"}:
                nodes = [node for node in nodes if node != spot]
            self.inputs[spot] = nodes
        self._users = defaultdict(list)
        for node, inputs in self.inputs.items():
            for source in inputs:
                self._users[source].append(node)

    def _reaching(self, reads: Reads, across: int) -> list[tuple[str, Reference]]:
        """Return those of a formula's references whose columns hold any formula."""
        found = []
        for sheet, cells in reads.references:
            box = cells.moved(0, across)
            if any(box.left <= at <= box.right for at in self._columns.get(sheet, ())):
                found.append((sheet, cells))
        return found

    def _within(self, area: Area) -> Iterator[Any]:
        sheet, (top, left, bottom, right) = area
        columns = self._columns.get(sheet, {})
        for column in [left] if left == right else [at for at in columns if left <= at <= right]:
            cells = columns.get(column, [])
            start, end = bisect_left(cells, (top,)), bisect_right(cells, (bottom + 1,))
            while start < end:
                size = min(start & -start or end, 1 << (end - start).bit_length() - 1)
                yield self._stretch(sheet, column, start, size)
                start += size

    def _stretch(self, sheet: str, column: int, start: int, size: int) -> Any:
        if size == 1:
            return self._columns[sheet][column][start][1]
        if (node := (sheet, column, start, size)) not in self.inputs:
            self.inputs[node] = [
                self._stretch(sheet, column, at, size // 2) for at in (start, start + size // 2)
            ]
        return node

    def order(self) -> list[Any]:
        """Inputs first. What is in a cycle, or behind one, is left out."""
        waiting = {node: len(inputs) for node, inputs in self.inputs.items()}
        found = [node for node, count in waiting.items() if not count]
        for node in found:
            for user in self._users.get(node, ()):
                waiting[user] -= 1
                if not waiting[user]:
                    found.append(user)
        return found

    def behind(self, nodes: Collection[Any]) -> set[Any]:
        return _closure(nodes, self._users)


def _closure(nodes: Collection[Any], edges: Mapping[Any, list[Any]]) -> set[Any]:
    found, waiting = set(nodes), list(nodes)
    while waiting:
        for node in edges.get(waiting.pop(), ()):
            if node not in found:
                found.add(node)
                waiting.append(node)
    return found


class Refresh:
    """Updates the values in the evaluator's workbook.

    A saved result is kept, and used, as long as none of its inputs has changed. One that is missing is
    computed, and so are those that a call reads or feeds if the file says that they may be out of date.

    Attributes:
        changed: The cells whose value is new.
        unconfirmed: The calls that cannot be computed here, and keep their saved value: nothing changed.
    """

    def __init__(
        self, evaluator: FormulaEvaluator, formulas: Mapping[Spot, CellFormula], calls: Collection[Spot]
    ) -> None:
        self._evaluator, self._book = evaluator, evaluator.book
        self._formulas, self._calls = formulas, calls
        package = self._book.package
        settings = package.xml(package.workbook_part).find("{*}calcPr")
        settings = {} if settings is None else settings.attrib
        if settings.get("fullPrecision") in ("0", "false"):
            remedy = 'Turn off "Set precision as displayed" in Excel\'s advanced options, and use ROUND.'
            raise CannotCompute(min(calls), "the workbook rounds each value to what it shows", remedy)
        self._uncalculated = is_true(settings.get("fullCalcOnLoad"))
        self._doubtful = self._uncalculated or settings.get("calcMode") == "manual"
        self.changed: set[Spot] = set()
        self.unconfirmed: set[Spot] = set()
        # Without the add-in every call is saved as #NAME?, or as what IFERROR makes of that.
        self._trusts_calls = settings.get("calcMode") != "manual" and not any(
            same(self._book.cells(spot.sheet).values.get(spot[1:]), ERRORS["#NAME?"]) for spot in calls
        )
        self._stale: set[Any] = set()
        self._vacated: list[Area] = []
        self._resized = True
        for _ in range(len(calls) + 1):
            if self._resized:
                self._resized = False
                self._book.forget_reads()
                self._run()

    def _run(self) -> None:
        graph = _Graph(self._book, self._formulas)
        affected = graph.behind(self._calls)
        needed, order = _closure(affected, graph.inputs), graph.order()
        readers = self._formulas.items() if self._vacated else ()
        emptied = {spot for spot, formula in readers if self._reads_emptied(spot, formula)}
        affected |= graph.behind(emptied)
        unknown: dict[Any, CannotCompute] = {}
        for node in order:
            inputs = graph.inputs[node]
            is_stale = node in emptied or not self._stale.isdisjoint(inputs)
            blocked = (
                next((unknown[source] for source in inputs if source in unknown), None) if unknown else None
            )
            if isinstance(node, Spot):
                is_stale, blocked = self._visit(node, is_stale, blocked, self._doubtful and node in needed)
            if is_stale:
                self._stale.add(node)
            if blocked:
                unknown[node] = blocked
        if self._resized:
            return
        if failed := next((unknown[node] for node in order if node in unknown and node in affected), None):
            raise failed
        self._check_unordered(graph, set(order))
        self._check_roaming()

    def _reads_emptied(self, spot: Spot, formula: CellFormula) -> bool:
        """Whether it reads a cell that a spill has left."""
        areas = self._book.areas_read(formula, spot)
        return any(
            sheet == area.sheet and box.overlaps(area.box) for area in areas for sheet, box in self._vacated
        )

    def _visit(
        self, spot: Spot, is_stale: bool, blocked: CannotCompute | None, doubted: bool
    ) -> tuple[bool, CannotCompute | None]:
        """Returns whether the result has changed, and why it is unknown if it is."""
        saved = self._book.cells(spot.sheet).values.get(spot[1:])
        # Libraries that calculate nothing save a 0.
        is_missing = saved is None or (self._uncalculated and same(saved, 0.0))
        must = is_stale or is_missing or spot in self._calls
        if not (must or doubted):
            return False, None
        if not blocked:
            try:
                return self._store(spot, self._evaluator.result(self._formulas[spot], *spot[1:])), None
            except Unsure as reason:
                is_sound = self._trusts_calls and not same(saved, BAD_CALL)
                if spot in self._calls and is_sound and not (is_stale or is_missing):
                    self.unconfirmed.add(spot)
                    return False, None
                remedy = ("Put that part in a cell of its own. " if spot in self._calls else "") + RECALCULATE
                blocked = CannotCompute(spot, reason, remedy)
        return False, blocked if must else None

    def _store(self, spot: Spot, rows: Rows) -> bool:
        formula, values = self._formulas[spot], self._book.cells(spot.sheet).values
        if formula.spills:
            self._fit(spot, formula, len(rows), len(rows[0]))
        is_new = False
        for row, column in formula.array.cells() if formula.array else [spot[1:]]:
            value: Cell = element(rows, row - spot.row, column - spot.column)
            value = 0.0 if value is None else value
            if not same(value, values.get((row, column))):
                values[row, column], is_new = value, True
                self.changed.add(Spot(spot.sheet, row, column))
        return is_new

    def _fit(self, spot: Spot, formula: CellFormula, height: int, width: int) -> None:
        """A spill that was saved without the add-in covers one cell."""
        old, new = formula.array, Box(spot.row, spot.column, spot.row + height - 1, spot.column + width - 1)
        if old is None or old == new:
            return
        if spot not in self._calls:
            raise Unsure("its result changes size")
        cells = self._book.cells(spot.sheet)
        gained = (place for place in new.cells() if not old.holds(*place))
        is_off = new.bottom >= MAX_ROWS or new.right >= MAX_COLUMNS
        if is_off or any(place in cells.values or place in cells.formulas for place in gained):
            raise CannotCompute(spot, "its result has no room to spill", "Clear the cells in its way.")
        for place in (place for place in old.cells() if not new.holds(*place)):
            cells.values.pop(place, None)
            self.changed.add(Spot(spot.sheet, *place))
        if old.bottom > new.bottom or old.right > new.right:
            self._vacated.append(Area(spot.sheet, old))
        formula.array, self._resized = new, True

    def _check_unordered(self, graph: _Graph, ordered: set[Any]) -> None:
        if not (unordered := graph.inputs.keys() - ordered):
            return
        stale = graph.behind(self._stale | {spot for spot in self._calls if spot in unordered})
        if spots := [node for node in unordered & stale if isinstance(node, Spot)]:
            raise CannotCompute(min(spots), _CIRCULAR, "Remove the circular reference.")

    def _check_roaming(self) -> None:
        sheets = {spot.sheet for spot in self.changed}
        for spot, formula in self._formulas.items():
            if self._book.reads(formula).roams & sheets:
                raise CannotCompute(spot, "through INDIRECT or OFFSET it may read a value that has changed")
