"""A formula apart from its place and its spelling: filling it down, and telling whether two are the same."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mixsheet.xlsx.addresses import MAX_COLUMNS, MAX_ROWS, Box, column_index, column_letters
from mixsheet.xlsx.markup import unescape
from mixsheet.xlsx.tokens import (
    Reference,
    Token,
    function_name,
    reference,
    substituted,
    tokens,
    unquoted,
)

_SLOT = "\0"  # No formula holds it.
_MOVING_ROW = re.compile(r"(?<![$\d])\d+")
_FIXED_ROW = re.compile(r"\$\d+")
_MOVING_COLUMN = re.compile(r"(?<![$A-Za-z])[A-Za-z]+")
_CALLED_CONSTANT = re.compile(r"(?<=TRUE)\(\)|(?<=FALSE)\(\)")
# Spreadsheet programs keep 15 digits of a constant.
SAME_CONSTANT = 2e-14


class Meaning(NamedTuple):
    """What every spelling and every filled copy of a formula has in common."""

    shape: tuple[str, ...]
    numbers: tuple[float, ...]

    def same_as(self, other: "Meaning") -> bool:
        return self == other or (
            self.shape == other.shape
            and all(
                math.isclose(mine, theirs, rel_tol=SAME_CONSTANT)
                for mine, theirs in zip(self.numbers, other.numbers, strict=True)
            )
        )


@dataclass(eq=False)
class CellFormula:
    """A formula without its `=`, as it reads at `row` and `column`. It stands for its filled copies too.

    An array formula fills `array`; one that `spills` may outgrow it.
    """

    text: str
    sheet: str | None
    row: int = 0
    column: int = 0
    array: Box | None = None
    spills: bool = False
    _patterns: dict[int, tuple[str, list[int]]] = field(default_factory=dict, repr=False, init=False)
    _escaped: tuple[str, list[int]] | None = field(default=None, repr=False, init=False)

    def at(self, row: int, column: int) -> str:
        """Return the text as it reads when copied to another cell.

        >>> CellFormula('IF(A2="A2",Log[P200],SUM($B$1:B2,3:3))', "S", 1, 2).at(9, 3)
        'IF(B10="A2",Log[P200],SUM($B$1:C10,11:11))'
        """
        if column not in self._patterns:
            self._patterns[column] = self._pattern(column - self.column)
        return self._filled(*self._patterns[column], row)

    def _filled(self, pattern: str, rows: list[int], row: int) -> str:
        if len(rows) == 1:  # The usual case, and `replace` is several times as quick.
            return pattern.replace(_SLOT, str((rows[0] + row - self.row) % MAX_ROWS + 1))
        return pattern.format(*[(own + row - self.row) % MAX_ROWS + 1 for own in rows])

    def is_copied_as(self, text: str, row: int, column: int) -> bool:
        """Return whether a cell's text is this formula's copy. Most that are not need no tokenising."""
        if column not in self._patterns and _FIXED_ROW.findall(text) != _FIXED_ROW.findall(self.text):
            return False
        return self.at(row, column) == text

    def is_saved_as(self, xml: bytes, row: int) -> bool:
        """The same for a cell of its column, as the file has it. After one copy, none need be unescaped."""
        if self._escaped and self._filled(*self._escaped, row).encode() == xml:
            return True
        if not self.is_copied_as(unescape(xml), row, self.column):
            return False
        pattern, rows = self._patterns[self.column]
        pattern = pattern.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        for sign, entity in (('"', "&quot;"), ("'", "&apos;")):
            pattern = pattern.replace(sign, entity) if entity.encode() in xml else pattern
        self._escaped = pattern, rows
        return True

    def _pattern(self, across: int) -> tuple[str, list[int]]:
        """Return the text moved sideways, with a slot for each row that follows a copy; and those rows."""
        rows: dict[int, int] = {}

        def moved(letters: re.Match[str]) -> str:
            return column_letters((column_index(letters[0]) + across) % MAX_COLUMNS)

        def slot(number: re.Match[str]) -> str:
            return f"{{{rows.setdefault(int(number[0]) - 1, len(rows))}}}"

        def with_slots(token: Token) -> str:
            if not (cells := token["cells"]):
                return token[0]
            sideways = _MOVING_COLUMN.sub(moved, cells) if across else cells
            return (token["prefix"] or "") + _MOVING_ROW.sub(slot, sideways)

        pattern = substituted(self.text.replace("{", "{{").replace("}", "}}"), with_slots)
        return pattern.format(_SLOT) if len(rows) == 1 else pattern, list(rows)

    @cached_property
    def references(self) -> list[Reference]:
        return [reference(token["prefix"], token["cells"]) for token in tokens(self.text) if token["cells"]]

    @cached_property
    def meaning(self) -> Meaning:
        """What stays the same when the formula is copied, or saved by another program.

        >>> first, second = CellFormula("'Log'!A1+0.50", "S", 0, 1), CellFormula("Log!A7 + .5", "S", 6, 1)
        >>> first.meaning == second.meaning
        True
        """
        shape, numbers, plain = [], [], "{" if self.array else ""
        for token in tokens(self.text):
            if token["text"] or token["cells"] or token["number"]:
                shape += [_CALLED_CONSTANT.sub("", plain), token["text"] or self._operand(token)]
                numbers += [float(token["number"])] if token["number"] else []
                plain = ""
            elif token["call"]:
                plain += f"{token['prefix'] or ''}{function_name(token)}("
            else:
                plain += token[0].upper().strip()
        return Meaning((*shape, _CALLED_CONSTANT.sub("", plain)), tuple(numbers))

    @property
    def outline(self) -> tuple[str, ...]:
        """The meaning without its references, which inserting or deleting rows leaves alone."""
        return tuple("@" if part.startswith("@") else part for part in self.meaning.shape)

    def _operand(self, token: Token) -> str:
        """Return a reference as its distances from the formula's cell, or "#" for a number."""
        if not token["cells"]:
            return "#"
        prefix, box, moves = reference(token["prefix"], token["cells"])
        origin = (self.row, self.column) * 2
        edges = [
            f"{edge - own:+}" if follows else str(edge)
            for edge, own, follows in zip(box, origin, moves, strict=True)
        ]
        return f"@{(unquoted(prefix) or self.sheet or '').casefold()}!{','.join(edges)}"


def runs(sheet: str, formulas: Mapping[tuple[int, int], str]) -> Iterator[tuple[Box, CellFormula]]:
    """Formulas by row and column, as stretches of a column that were filled down from their first cell."""
    open_runs: dict[int, tuple[CellFormula, int]] = {}
    for (row, column), text in sorted(formulas.items()):
        first, last = open_runs.get(column, (None, 0))
        if first and (last != row - 1 or not first.is_copied_as(text, row, column)):
            yield Box(first.row, column, last, column), first
            first = None
        open_runs[column] = first or CellFormula(text, sheet, row, column), row
    for column, (first, last) in open_runs.items():
        yield Box(first.row, column, last, column), first
