"""The columns that scoring adds to a log, each defined once as an expression of what stands to its left."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import Expr, const, filled, label, var
from mixsheet.tables.column import Column
from mixsheet.tables.table import Table


@dataclass(frozen=True)
class Output:
    """An added column. Without an `expression` it holds plain values, or copies the column `source`.

    `formula` gives a row's formula as text, for bookkeeping that has no expression.
    """

    name: str
    heading: str
    values: NDArray[Any]
    expression: Expr | None = None
    source: Column | None = None
    decimals: int = 2
    hidden: bool = False
    formula: Callable[[int], str] | None = None


@dataclass(frozen=True)
class Watch:
    """One cell that looks at whole columns, and is 0 until the sheet is changed in some way.

    `formula` takes the sheet's name as a formula spells it, and the letters of each output's column.
    """

    label: str
    formula: Callable[[str, Mapping[str, str]], str]


@dataclass(frozen=True)
class Constant:
    """A value that the user supplied for every row. It gets a labelled cell of its own."""

    label: str
    value: float | str
    unit: str


def headed(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


class Workings:
    """Expressions read the log's columns, the constants and earlier outputs by the names given out here.

    `in_place` says that formulas will read the user's own cells, with their merges and typed numbers.
    `live` says that there will be formulas, there or in a copy.
    """

    def __init__(self, table: Table, in_place: bool, live: bool = False) -> None:
        self.table, self.live = table, live or in_place
        self.watches: dict[str, Watch] = {}
        self.outputs: list[Output] = []
        self.sources: dict[str, Column] = {}
        self.constants: dict[str, Constant] = {}
        self.values: dict[str, Any] = {}
        self.in_place = in_place
        self._numbers = count()  # Unlike the length of a list, it gives two threads different numbers.
        self._read: dict[tuple[int, bool], Expr] = {}

    def numbers(self, column: Column) -> Expr:
        return self._column(column, as_text=False)

    def texts(self, column: Column) -> Expr:
        return self._column(column, as_text=True)

    def has_entry(self, column: Column) -> Expr:
        """Whether a row's own cell holds anything, a word in place of a number included."""
        if column.stands_apart:
            return const(0)
        name = f"entry {column.index}"
        self.sources[name] = column
        entries = np.where(column.unreadable, 1.0, column.numbers)
        if self.in_place:
            entries[list(column.anchors)] = np.nan
            entries[np.isin(column.rows, list(column.dittoed))] = 1.0
        self.values[name] = entries
        return filled(name)

    def constant(self, name: str, value: float | str, unit: str = "") -> Expr:
        key = f"constant {name}"
        self.constants[key], self.values[key] = Constant(name, value, unit), value
        return label(key) if isinstance(value, str) else var(key)

    def watch(self, watch: Watch) -> Expr:
        """Add the cell, and return the expression that reads it."""
        key = f"watch {self.table.sheet} {len(self.watches)}"
        self.watches[key], self.values[key] = watch, 0.0
        return var(key)

    def place(self, column: Column) -> int:
        """Return where the column will stand. A copy has none of our old columns."""
        return column.index if self.in_place else self.table.place_in_copy(column)

    def compute(self, expression: Expr) -> NDArray[Any]:
        values = evaluate(expression, {name: self.values[name] for name in expression.variables})
        return np.broadcast_to(values, len(self.table))

    def add(self, heading: str, expression: Expr, decimals: int = 2, hidden: bool = False) -> Expr:
        """Add a live column, and return the expression that reads it."""
        return self._add(
            heading, self.compute(expression), expression=expression, decimals=decimals, hidden=hidden
        )

    def add_values(self, heading: str, values: NDArray[Any], decimals: int = 2, hidden: bool = False) -> Expr:
        return self._add(heading, values, decimals=decimals, hidden=hidden)

    def add_formula(self, heading: str, values: NDArray[Any], formula: Callable[[int], str]) -> Expr:
        return self._add(heading, values, formula=formula, hidden=True)

    def _add(self, heading: str, values: NDArray[Any], **details: Any) -> Expr:
        name = f"output {next(self._numbers)}"
        self.outputs.append(Output(name, heading, values, **details))
        self.values[name] = values
        return label(name) if values.dtype == object else var(name)

    def _column(self, column: Column, as_text: bool) -> Expr:
        if (column.index, as_text) not in self._read:
            values = np.array(column.texts, object) if as_text else column.numbers
            if column.stands_apart or (self.in_place and (column.anchors if as_text else not column.plain)):
                # One tidy copy keeps every other formula short, and lets AVERAGEIF see typed numbers.
                heading = f"{' '.join(column.heading.split())} as read"
                reader = self._add(heading, values, source=column, decimals=3)
            else:
                name = f"{'texts' if as_text else 'numbers'} {column.index}"
                self.sources[name], self.values[name] = column, values
                reader = label(name) if as_text else var(name)
            self._read[column.index, as_text] = reader
        return self._read[column.index, as_text]
