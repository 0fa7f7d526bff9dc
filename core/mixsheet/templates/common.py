"""What every template shares: marked inputs, locked formulas, hidden workings and an instructions sheet.

Every cell but the inputs is locked, and is what mixsheet wrote.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from mixsheet.marshall.units import UNITS
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.sheets import theme
from mixsheet.sheets.entries import Entry
from mixsheet.sheets.layout import (
    Book,
    Box,
    Cell,
    ConditionalFormat,
    Content,
    Formula,
    Page,
    Range,
    Sheet,
    Style,
    Value,
    address,
)
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.marks import HELPER_MARK, INPUT_MARK, KIND_MARK, LIMIT_MARK, VERSION_MARK
from mixsheet.templates.seal import Tests, seal

COURSES = ("wearing", "binder", "base")

INPUT_TAB = "#E6B800"

Role = Literal["input", "limit"]


def colour_verdicts(sheet: Sheet, box: Box) -> None:
    """Colour the cells whose words start with pass, fail or not checked."""
    for word, style in ((PASS, theme.PASS), (FAIL, theme.FAIL), (NOT_CHECKED, theme.WARNING)):
        starts = f'LEFT({address(box.top, box.left)},{len(word)})="{word}"'
        sheet.conditional_formats.append(ConditionalFormat(box, starts, style))


class Template:
    """A workbook under construction.

    `values` fills inputs by their keys: one value for a cell, a list for a row or column, rows for a block.
    """

    def __init__(self, kind: str, values: Mapping[str, Any] | None = None, version: int = 1) -> None:
        self.book = Book()
        self.tests: list[Tests] = []
        self._kind, self._values, self._version = kind, dict(values or {}), version
        self._unit_sizes: dict[str, str] = {}
        self._next_list_column = self._next_working_row = 0

    def sheet(self, name: str, widths: Sequence[float], *, landscape: bool = False, pages: int = 0) -> Sheet:
        """A new visible sheet. `pages` squeezes it onto so many."""
        page = Page(landscape, pages)
        sheet = Sheet(name, widths=dict(enumerate(widths)), page=page, protected=True)
        self.book.sheets.append(sheet)
        return sheet

    def helper_sheet(self, name: str) -> Sheet:
        """A new hidden sheet, the only place for the #N/A that keeps a point off a chart."""
        sheet = self.sheet(name, [])
        sheet.hidden = sheet.gridlines = True
        self._mark(HELPER_MARK, name.lower(), sheet.range(0, 0))
        return sheet

    def inputs(
        self, key: str, sheet: Sheet, box: Box, entry: Entry, *, role: Role = "input", default: Any = None
    ) -> Range:
        """Make each cell of `box` an input: coloured, unlocked, validated and named."""
        cells, given = box.cells(), self._values.pop(key, default)
        rows = given if isinstance(given, list | tuple) else [given]
        flat = [
            v for row in rows for v in (_padded(row, box.width) if isinstance(row, list | tuple) else [row])
        ]
        empty = Cell(None, entry.style)
        contents = [empty if value is None else Cell(value, entry.style) for value in flat]
        sheet.cells.update(zip(cells, contents + [empty] * (len(cells) - len(flat)), strict=True))
        if entry.rule:
            sheet.validations.append(replace(entry.rule, box=box))
        sheet.tab_color = INPUT_TAB
        self._mark(LIMIT_MARK if role == "limit" else INPUT_MARK, key, Range(sheet.name, box))
        return Range(sheet.name, box)

    def input(
        self, key: str, sheet: Sheet, box: Box, entry: Entry, *, role: Role = "input", default: Value = None
    ) -> str:
        """One input that fills `box`. Returns its address for any sheet."""
        first = Box(box.top, box.left, box.top, box.left)
        cell = self.inputs(key, sheet, first, entry, role=role, default=default)
        sheet.merge(box, *sheet.cells[box.top, box.left])
        return str(cell)

    def field(
        self,
        flow: theme.Flow,
        key: str,
        label: Content,
        entry: Entry,
        note: Content = None,
        *,
        span: int = 1,
        role: Role = "input",
        default: Value = None,
    ) -> str:
        """A label, an input over `span` columns, and a note to the right of it."""
        row, last = flow.row, flow.left + span
        flow.field(label, None)
        if note:
            side_note(flow.sheet, Box(row, last + 1, row, flow.right), note)
        return self.input(
            key, flow.sheet, Box(row, flow.left + 1, row, last), entry, role=role, default=default
        )

    def working(self, label: str, formula: str | Formula) -> str:
        """A labelled cell on the hidden sheet of workings. Returns its address for any sheet."""
        row = self._next_working_row
        self._next_working_row += 1
        self._workings.put_row(row, 0, [label, Formula(formula) if isinstance(formula, str) else formula])
        return self._workings.ref(row, 1)

    def lists(self, headings: Sequence[str], rows: Sequence[Sequence[Content]]) -> list[Range]:
        """A hidden table, for drop-downs, look-ups and charts. Returns its columns."""
        left = self._next_list_column
        self._next_list_column += len(headings) + 1
        self._lists.put_row(0, left, headings, Style(bold=True))
        columns = zip(*rows, strict=True)
        return [self._lists.put_column(1, at, column) for at, column in enumerate(columns, left)]

    def unit_size(self, kind: str, unit: str) -> str:
        """A cell with the size, in the standard unit, of the unit named in the cell `unit`; else blank."""
        if (key := f"{kind} {unit}") not in self._unit_sizes:
            sizes = first_that_holds((f'{unit}="{name}"', repr(size)) for name, size in UNITS[kind].items())
            self._unit_sizes[key] = self.working(f"Size of the {kind} unit", sizes)
        return self._unit_sizes[key]

    def finish(
        self,
        title: str,
        purpose: str,
        steps: Sequence[tuple[str, str]],
        holds: Sequence[tuple[str, Content]],
        notes: Sequence[str] = (),
    ) -> Book:
        """The book, with instructions in front and hidden sheets behind. It is sealed: change nothing in it.

        Args:
            steps: Each a sheet's name, and what to do there.
            holds: Labelled facts, such as the specification and the model.
        """
        if self._values:
            raise ValueError(f"The {self._kind} template has no input called {', '.join(self._values)}.")
        sheet = self.sheet("Instructions", [22, 76], pages=1)
        flow = theme.Flow(sheet, 1)
        flow.title(title)
        flow.paragraph(purpose)
        flow.section("How to use it")
        for number, (name, text) in enumerate(steps, 1):
            flow.field(f"{number}. {name}", text, theme.WRAPPED)
        flow.section("Good to know")
        flow.paragraph("Type only in cells of this colour.", theme.INPUT.but(locked=True))
        for note in (_LOCKS, *notes):
            flow.paragraph(f"• {note}")
        flow.section("This workbook holds")
        for label, content in holds:
            flow.field(label, content, theme.WRAPPED)
            if isinstance(content, Formula):
                theme.fit_row(sheet, Box(flow.row - 1, 1, flow.row - 1, 1), content, theme.WRAPPED, lines=2)
        self.book.names[KIND_MARK] = flow.field("mixsheet template", self._kind)
        self.book.names[VERSION_MARK] = flow.field("Format version", self._version)
        self.book.sheets.sort(key=lambda other: (other is not sheet, other.hidden))
        return seal(self.book, self.tests)

    @cached_property
    def _workings(self) -> Sheet:
        sheet = self.helper_sheet("Workings")
        sheet.widths = {0: 50, 1: 30}
        return sheet

    @cached_property
    def _lists(self) -> Sheet:
        return self.helper_sheet("Lists")

    def _mark(self, prefix: str, key: str, cells: Range) -> None:
        name = base = prefix + re.sub(r"[^A-Za-z0-9]", "_", key)[:200]
        # Names ignore case, and a lab's headings may differ only in signs that a name cannot hold.
        while name.lower() in map(str.lower, self.book.names):
            name = f"{base}_{len(self.book.names)}"
        self.book.names[name] = str(cells)


def side_note(sheet: Sheet, box: Box, note: Content) -> None:
    style = theme.NOTE.but(valign="vcenter", indent=1)
    sheet.merge(box, note, style)
    theme.fit_row(sheet, box, note, style)


def _padded(values: Sequence[Any], length: int) -> list[Any]:
    return [*values, *[None] * (length - len(values))]


_LOCKS = (
    "The other cells are formulas, locked against accidents. There is no password and there are no macros. "
    "Copy, and paste values only. Do not cut a cell: that damages the formulas that read it."
)
