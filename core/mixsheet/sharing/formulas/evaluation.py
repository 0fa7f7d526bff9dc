"""The value of one formula, from the present values of the cells that it reads."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from mixsheet.functions.cells import MAX_CELLS, NO_RESULT, Cell, Rows, is_range
from mixsheet.functions.library import ModelLibrary
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.sharing.formulas import builtin
from mixsheet.sharing.formulas.book import Area, FormulaBook
from mixsheet.sharing.formulas.syntax import Node, parse
from mixsheet.sharing.formulas.values import Unsure, caught, operate, to_number, to_truth
from mixsheet.xlsx.addresses import Box
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.tokens import Reference
from mixsheet.xlsx.values import ERRORS, is_error

# A longer range, such as a whole column, is read only as far as the workbook is filled.
_LONG, _WIDE = 20_000, 1000
_HIDDEN_ROW = re.compile(rb"""<row [^>]*hidden=["'][1t]""")
_TOTAL = re.compile("SUBTOTAL|AGGREGATE", re.IGNORECASE)
_SUBTOTALS: dict[Cell, str] = {
    first + at: name
    for first in (1, 101)
    for at, name in enumerate(
        ("AVERAGE", "COUNT", "COUNTA", "MAX", "MIN", "PRODUCT", "STDEV", "STDEVP", "SUM", "VAR", "VARP")
    )
}
_LEFT_OUT, _ZERO, _FALSE = (Node("value", value) for value in (None, 0.0, False))
_TAKES_TEXT = ("CONCAT", "COUNTA")


class FormulaEvaluator:
    def __init__(self, book: FormulaBook, models: ModelLibrary) -> None:
        self.book, self.models = book, models
        self._trees: dict[str, Node] = {}

    def result(self, formula: CellFormula, row: int, column: int, *, as_array: bool = False) -> Rows:
        """The whole result of a formula that stands in, or was copied to, one cell. Blanks stay None.

        Raises:
            Unsure: If the result cannot be vouched for.
        """
        text, run = self.book.reads(formula).text, _Run(self, formula, row, column)
        try:
            if text not in self._trees:
                self._trees[text] = parse(text)
            return _as_rows(run.operand(self._trees[text], as_array or bool(formula.array)))
        except RecursionError:
            raise Unsure("it is nested too deeply") from None

    @cached_property
    def extent(self) -> tuple[int, int]:
        """How many rows and columns hold every cell of every sheet, and one more."""
        places = [(0, 0), *(place for sheet in self.book.xml for place in self.book.cells(sheet).tags)]
        arrays = (f.array for sheet in self.book.xml for f in self.book.cells(sheet).formulas.values())
        rows, columns = zip(*places, *(box[2:] for box in arrays if box), strict=True)
        return max(rows) + 2, max(columns) + 2


def _as_rows(value: Any) -> Rows:
    return value if is_range(value) else [[value]]


def _unwrapped(value: Any) -> Any:
    """Rows of one cell count as that cell."""
    return value[0][0] if is_range(value) and len(value) == len(value[0]) == 1 else value


def element(rows: Rows, row: int, column: int) -> Cell:
    """One row or column stands for every one, and beyond the others is #N/A."""
    row, column = row * (len(rows) > 1), column * (len(rows[0]) > 1)
    return rows[row][column] if row < len(rows) and column < len(rows[row]) else NO_RESULT


def _each(function: Callable[..., Cell], operands: Sequence[Any]) -> Any:
    if not any(map(is_range, operands)):
        return caught(function, *operands)
    grids = list(map(_as_rows, operands))
    height, width = max(map(len, grids)), max(len(rows[0]) for rows in grids)
    if height * width > MAX_CELLS:
        raise Unsure("it works on too many cells")
    return [
        [caught(function, *(element(rows, row, column) for rows in grids)) for column in range(width)]
        for row in range(height)
    ]


def _zero_for_blank(value: Cell) -> Cell:
    return 0.0 if value is None else value


class _Run:
    """A node gives a value, rows or an `Area`. `array` says whether operators work on whole ranges."""

    def __init__(self, evaluator: FormulaEvaluator, formula: CellFormula, row: int, column: int) -> None:
        self._evaluator, self._book, self._home = evaluator, evaluator.book, formula.sheet
        self._row, self._column = row, column
        self._offset = row - formula.row, column - formula.column

    def _evaluate(self, node: Node, array: bool) -> Any:
        if node.kind == "value":
            return node.value
        if node.kind == "call":
            return self._call(node.value, node.children, array)
        if node.kind == "cells":
            sheets = self._book.sheets_named(node.value.prefix, self._home)
            if len(sheets) != 1:
                raise Unsure(f"it reads {node.value.prefix}{node.value.moved(*self._offset).address()}")
            return Area(sheets[0], node.value.moved(*self._offset))
        result = self.operand(node.children[0], array)
        for sign, child in zip(node.value, node.children[1:], strict=True):
            result = _each(partial(operate, sign), [result, self.operand(child, array)])
        return result

    def operand(self, node: Node, array: bool) -> Any:
        """A value, or rows."""
        if node.kind == "value":
            return _unwrapped(node.value)
        if self._is_own_cell(node):
            return self._own_cell(node.value)
        value = self._evaluate(node, array)
        if not isinstance(value, Area):
            return _unwrapped(value)
        height, width = value.box.height, value.box.width
        if array and height * width > 1:
            if height > max(_LONG, self._evaluator.extent[0]) or width > _WIDE:
                raise Unsure("it computes on every cell of a whole column or row")
            return self._read(value)
        # Where one value is wanted, a range gives the cell that is level with the formula.
        place = self._row if height > 1 else value.box.top, self._column if width > 1 else value.box.left
        return (
            self._book.cells(value.sheet).values.get(place) if value.box.holds(*place) else ERRORS["#VALUE!"]
        )

    def _is_own_cell(self, node: Node) -> bool:
        """Whether a node reads one cell of the formula's own sheet. Most do, and need no `Area`."""
        return node.kind == "cells" and node.value.is_cell and not node.value.prefix and bool(self._home)

    def _own_cell(self, cell: Reference) -> Cell:
        return self._book.cells(self._home or "").values.get(cell.moved(*self._offset)[:2])

    def _read(self, area: Area) -> Rows:
        height, width, top, left = area.box.height, area.box.width, *area.box[:2]
        get = self._book.cells(area.sheet).values.get
        height = min(height, self._evaluator.extent[0]) if height > _LONG else height
        width = min(width, self._evaluator.extent[1]) if width > _WIDE else width
        if height * width > MAX_CELLS:
            raise Unsure("it reads too many cells")
        return [[get((row, at)) for at in range(left, left + width)] for row in range(top, top + height)]

    def _call(self, name: str, nodes: Sequence[Node], array: bool) -> Any:
        if name in FUNCTIONS:
            return FUNCTIONS[name].compute([self._given(node) for node in nodes], self._evaluator.models)
        if name in ("IF", "CHOOSE") and len(nodes) > 1:
            return self._choose(name, nodes, array)
        if name in ("IFERROR", "IFNA") and len(nodes) == 2:
            return self._recover(name, nodes, array)
        if name in ("ROW", "COLUMN", "ROWS", "COLUMNS") and len(nodes) < 2:
            return self._measure(name, nodes, array)
        if name == "INDEX" and len(nodes) in (2, 3):
            return self._index(nodes, array)
        if name == "SUBTOTAL" and len(nodes) > 1:
            return self._subtotal(nodes)
        if name == "IFS" and len(nodes) > 1:
            rest = Node("call", "IFS", tuple(nodes[2:])) if nodes[2:] else Node("value", NO_RESULT)
            return self._choose("IF", [*nodes[:2], rest], array)
        if name == "XLOOKUP" and len(nodes) in (3, 4):
            return self._look_up(nodes, array)
        if name == "SINGLE" and len(nodes) == 1:
            return _as_rows(self.operand(nodes[0], False))[0][0]
        return self._builtin(name, nodes, array)

    def _given(self, node: Node) -> Any:
        """An argument as the add-in gets it."""
        if self._is_own_cell(node):
            return self._own_cell(node.value)
        value = self._evaluate(node, True)
        return _unwrapped(self._read(value) if isinstance(value, Area) else value)

    def _builtin(self, name: str, nodes: Sequence[Node], array: bool) -> Any:
        letters = builtin.signature(name, len(nodes))
        if len(letters) < len(nodes) or (_LEFT_OUT in nodes and not letters.startswith("v")):
            raise Unsure(f"it gives {name} too many arguments, or leaves one out")
        if name == "SUMPRODUCT" and not array and any(map(_has_choice, nodes)):
            raise Unsure("it uses IF or the like inside SUMPRODUCT, and is no array formula")
        ranges = {
            at: self._range(name, node, array or name == "SUMPRODUCT")
            for at, node in enumerate(nodes)
            if letters[at] == "r"
        }
        singles = {at: self.operand(node, array) for at, node in enumerate(nodes) if at not in ranges}

        def call(*values: Cell) -> Cell:
            given = ranges | dict(zip(singles, values, strict=True))
            return builtin.call(name, letters, *(given[at] for at in range(len(nodes))))

        return _each(call, list(singles.values()))

    def _range(self, name: str, node: Node, array: bool) -> Rows:
        value = self._evaluate(node, array)
        if isinstance(value, Area):
            return self._read(value)
        # Given directly, and not in a cell, a text or truth is converted.
        if isinstance(value, str | bool) and name not in _TAKES_TEXT:
            value = caught(to_truth if name in ("AND", "OR") else to_number, value)
        return _as_rows(value)

    def _subtotal(self, nodes: Sequence[Node]) -> Any:
        """Compute SUBTOTAL, where there is no hidden row or other subtotal to leave out."""
        for area in (self._evaluate(node, True) for node in nodes[1:]):
            if not isinstance(area, Area) or self._book.mentions(area.sheet, _HIDDEN_ROW):
                raise Unsure("it uses SUBTOTAL on a sheet with hidden rows")
            formulas = self._book.cells(area.sheet).formulas.items()
            if any(area.box.holds(*at) and _TOTAL.search(formula.text) for at, formula in formulas):
                raise Unsure("it uses SUBTOTAL over other subtotals")
        name = _SUBTOTALS.get(nodes[0].value if type(nodes[0].value) is float else None, "SUBTOTAL")
        return self._builtin(name, nodes[1:], False)

    def _look_up(self, nodes: Sequence[Node], array: bool) -> Any:
        position = self._builtin("MATCH", [*nodes[:2], Node("value", 0.0)], array)
        if len(nodes) > 3 and position == NO_RESULT and not is_error(self.operand(nodes[0], array)):
            return self._evaluate(nodes[3], array)
        if is_range(position) or self.operand(nodes[0], array) is None:
            raise Unsure("it gives XLOOKUP a blank, or several values at once")
        return self._index([nodes[2], Node("value", position)], array)

    def _choose(self, name: str, nodes: Sequence[Node], array: bool) -> Any:
        options = [_ZERO if node == _LEFT_OUT else node for node in nodes[1:]]
        options += [_FALSE] if name == "IF" else []

        def pick(test: Cell, *among: Any) -> Any:
            at = (not to_truth(test)) if name == "IF" else int(to_number(test)) - 1
            return among[at] if 0 <= at < len(among) else ERRORS["#VALUE!"]

        test = self.operand(nodes[0], array)
        if is_range(test):
            results = [self.operand(option, array) for option in options]
            return _each(lambda *values: _zero_for_blank(pick(*values)), [test, *results])
        chosen = caught(pick, test, *options)
        return self._evaluate(chosen, array) if isinstance(chosen, Node) else chosen

    def _recover(self, name: str, nodes: Sequence[Node], array: bool) -> Any:
        def fails(value: Cell) -> bool:
            return is_error(value) and (name == "IFERROR" or value == NO_RESULT)

        first = self.operand(nodes[0], array)
        second = self.operand(nodes[1], array) if is_range(first) or fails(first) else None
        return _each(lambda value, other: other if fails(value) else value, [first, second])

    def _measure(self, name: str, nodes: Sequence[Node], array: bool) -> Any:
        here = Area("", Box(self._row, self._column, self._row, self._column))
        value, axis = self._evaluate(nodes[0], True) if nodes else here, name.startswith("C")
        if not isinstance(value, Area):
            rows = _as_rows(value)
            if is_error(value) or not name.endswith("S"):
                raise Unsure(f"it gives {name} no range")
            return float(len(rows[0] if axis else rows))
        if name.endswith("S"):
            return float(value.box.width if axis else value.box.height)
        if array and not nodes:
            raise Unsure(f"it uses {name}() in an array formula")
        first, last = value.box[axis], value.box[axis + 2 * array]
        numbers = [float(at + 1) for at in range(first, last + 1)]
        return [numbers] if axis else [[number] for number in numbers]

    def _index(self, nodes: Sequence[Node], array: bool) -> Any:
        source = self._evaluate(nodes[0], True)
        numbers = [self.operand(node, array) for node in nodes[1:]]
        if any(map(is_range, numbers)):
            raise Unsure("it gives INDEX several positions at once")
        numbers = [caught(to_number, number) for number in numbers]
        if failed := next(filter(is_error, [source, *numbers]), None):
            return failed
        rows = [[None]] if isinstance(source, Area) else _as_rows(source)
        box = source.box if isinstance(source, Area) else Box(0, 0, len(rows) - 1, len(rows[0]) - 1)
        height, width = box.height, box.width
        if min(numbers) < 0 or (len(numbers) == 1 and min(height, width) > 1):
            raise Unsure("it gives INDEX a position that programs read differently")
        row, column = map(
            int, numbers if len(numbers) == 2 else (0, *numbers) if height == 1 else (*numbers, 0)
        )
        if row > height or column > width:
            return ERRORS["#REF!"]
        top, bottom = (box.top + row - 1,) * 2 if row else box[::2]
        left, right = (box.left + column - 1,) * 2 if column else box[1::2]
        if isinstance(source, Area):
            return Area(source.sheet, Box(top, left, bottom, right))
        return [line[left : right + 1] for line in rows[top : bottom + 1]]


def _has_choice(node: Node) -> bool:
    """Inside SUMPRODUCT, these work on whole ranges only in an array formula."""
    is_choice = node.kind == "call" and node.value in ("IF", "IFERROR", "IFNA", "CHOOSE")
    return is_choice or any(map(_has_choice, node.children))
