"""Cell values as Excel passes them through COM, and as the functions return them.

A number is a float, a blank is None, an error is an int, and a range is a sequence of rows.
"""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import number_text
from mixsheet.xlsx.values import ERRORS, is_error

Cell = Any
Rows = list[list[Cell]]
Shape = tuple[int, int]

NO_RESULT = ERRORS["#N/A"]
BAD_CALL = ERRORS["#VALUE!"]

MAX_CELLS = 5_000_000


def is_range(argument: Cell) -> bool:
    return isinstance(argument, tuple | list)


def as_rows(argument: Cell) -> Sequence[Sequence[Cell]]:
    if not is_range(argument):
        return [[argument]]
    # A constant such as {1,2,3} arrives as one flat row.
    return argument if is_range(argument[0]) else [argument]


def as_number(cell: Cell) -> float:
    """NaN for all else: as in a native formula, neither text nor TRUE is a number."""
    is_number = isinstance(cell, float) or (type(cell) is int and not is_error(cell))
    return float(cell) if is_number else math.nan


def as_text(cell: Cell) -> str:
    if type(cell) is str:
        return cell if cell.strip(" ") else ""
    if cell is None:
        return ""
    return number_text(cell) if isinstance(cell, float) else str(cell).upper()


def as_switch(cell: Cell) -> float:
    return float(bool(cell)) if cell is None or isinstance(cell, bool) else as_number(cell)


def result_cell(number: float) -> Cell:
    return float(number) if math.isfinite(number) else NO_RESULT


class Block(NamedTuple):
    """An argument's cells, row after row."""

    cells: list[Cell]
    shape: Shape

    @classmethod
    def of(cls, argument: Cell) -> "Block":
        if not is_range(argument):
            return cls([argument], (1, 1))
        rows = as_rows(argument)
        return cls(list(chain.from_iterable(rows)), (len(rows), len(rows[0])))

    def _all_floats(self) -> bool:
        return set(map(type, self.cells)) == {float}

    def numbers(self) -> NDArray[np.float64]:
        cells = self.cells
        if not self._all_floats():
            cells = [cell if type(cell) is float else as_number(cell) for cell in cells]
        return np.array(cells, dtype=float).reshape(self.shape)

    def errors(self) -> NDArray[np.int64] | None:
        """Each cell's error, 0 where it has none; None if no cell has one."""
        if int not in set(map(type, self.cells)):
            return None
        return np.array([cell if is_error(cell) else 0 for cell in self.cells]).reshape(self.shape)


def first_error(arguments: Sequence[Cell]) -> int | None:
    return next((cell for argument in arguments for cell in Block.of(argument).cells if is_error(cell)), None)


def has_number_as_text(cells: Sequence[Cell]) -> bool:
    """Return whether a text such as "2.1", " 2,1*" or "<2" is there: one that sorts before the letters."""
    return any(type(cell) is str and " " < cell < "A" and cell != "-" for cell in cells)


def single(argument: Cell, name: str) -> Cell:
    """The value of an argument that must be one cell."""
    if not is_range(argument):
        return argument
    cells = Block.of(argument).cells
    if len(cells) != 1:
        raise InputError(f"{name} must be one cell, not a range.")
    return cells[0]


def common_shape(shapes: Sequence[Shape]) -> Shape:
    """The shape of the result. A single cell, row or column stands for every one, as in Excel."""
    try:
        rows, columns = np.broadcast_shapes((1, 1), *shapes)
    except ValueError:
        sizes = ", ".join(dict.fromkeys(f"{rows} by {columns}" for rows, columns in shapes))
        raise InputError(f"the ranges differ in size ({sizes}). Select the same rows in each.") from None
    if rows * columns > MAX_CELLS:
        raise InputError(f"the result would fill more than {MAX_CELLS:,} cells. Select smaller ranges.")
    return rows, columns
