"""The screen that shows what each column was read as, and lets the user correct it."""

import tkinter as tk
from collections.abc import Callable
from functools import partial
from tkinter import ttk
from typing import NamedTuple

from mixsheet.app.messages import ColumnView, Correction, Preview, Statement, amended
from mixsheet.app.widgets import NOTICE, DropDown, banner, em, paragraph, shortened
from mixsheet.errors import Answer
from mixsheet.wording import capitalised

_MOST_COLUMNS = 150
# The letter, the heading, the quantity and the unit.
_ALWAYS_SHOWN = 4


class Change(NamedTuple):
    """What the next preview is to show: its statements, which of the files, and a correction."""

    statements: tuple[Statement, ...]
    file: int
    correction: Correction | None = None


class Columns(ttk.Frame):
    """Each column of the file is a line here, so that a wide log needs no scrolling sideways."""

    def __init__(
        self, parent: tk.Misc, preview: Preview, file: int, change: Callable[[Change], None]
    ) -> None:
        super().__init__(parent, name="columns")
        self._preview, self._shown, self._change = preview, Change(preview.statements, file), change
        self._gap = em(self, 0.3)
        self._add_sources()
        self._add_statements()
        self._add_columns()
        if preview.captions:
            paragraph(self, f"Read from above the table: {'; '.join(preview.captions)}.").pack(fill="x")
        self._add_additions()

    def _state(self, statement: Statement) -> None:
        self._change(self._shown._replace(statements=amended(self._shown.statements, statement)))

    def _frame(self, name: str) -> ttk.Frame:
        frame = ttk.Frame(self, name=name)
        frame.pack(fill="x", pady=(0, self._gap))
        return frame

    def _add_sources(self) -> None:
        def show_file(number: str) -> None:
            self._change(self._shown._replace(file=int(number)))

        def read_sheet(name: str) -> None:
            if name:
                self._state(Statement(Answer("--sheet", name, name), f"Sheet: {name}"))

        preview, frame = self._preview, self._frame("sources")
        files = {str(number): path.name for number, path in enumerate(preview.files)}
        sheets = {name: name for name in preview.sheets}
        sheets |= {"": "All sheets with results"} if sheets and not preview.sheet else {}
        for label, labels, value, chosen in (
            ("File", files, str(self._shown.file), show_file),
            ("Sheet", sheets, preview.sheet, read_sheet),
        ):
            if len(labels) > 1:
                ttk.Label(frame, text=label).pack(side="left")
                box = DropDown(frame, labels, value, chosen, name=label.lower(), width=26)
                box.pack(side="left", padx=(self._gap, 3 * self._gap))

    def _add_statements(self) -> None:
        def add(name: str, text: str, action: str, then: tuple[Statement, ...]) -> None:
            row, line = frame.grid_size()[1], banner(frame, text, NOTICE)
            line.configure(pady=self._gap // 2)
            line.grid(row=row, column=0, sticky="nsew", pady=1)
            change = partial(self._change, self._shown._replace(statements=then))
            button = ttk.Button(frame, name=f"{name}{row}", text=action, command=change)
            button.grid(row=row, column=1, padx=(self._gap, 0))

        statements, frame = self._preview.statements, self._frame("statements")
        frame.columnconfigure(0, weight=1)
        for statement in statements:
            source = "Remembered from a file with the same headings" if statement.remembered else "You said"
            others = tuple(one for one in statements if one != statement)
            add("forget", f"{source}. {capitalised(statement.text)}", "Forget", others)
        for offer in self._preview.offers:
            text = f"Not used, as it may belong to another mix. Last time you gave {offer.text}"
            add("use", text, "Use it", amended(statements, offer._replace(remembered=False)))

    def _add_columns(self) -> None:
        preview, frame = self._preview, self._frame("table")
        headings = ["", "Column", "Read as", "Unit", "", *(f"Row {row}" for row in preview.row_numbers)]
        for at, heading in enumerate(headings):
            ttk.Label(frame, text=heading, style="Bold.TLabel").grid(
                row=0, column=at, sticky="w", padx=self._gap
            )
        for row, column in enumerate(preview.columns[:_MOST_COLUMNS], 1):
            for at, widget in enumerate(self._line(frame, column)):
                widget.grid(row=row, column=at, sticky="w", padx=self._gap, pady=1)
        cells = [frame.grid_slaves(column=at) for at in range(len(headings))]
        frame.bind("<Configure>", lambda event: self._fit(cells, event.width))
        if (more := len(preview.columns) - _MOST_COLUMNS) > 0:
            ttk.Label(self, text=f"{more:,} more columns are read, but not shown.").pack(anchor="w")

    def _fit(self, cells: list[list[tk.Widget]], width: int) -> None:
        """Show only the rows of the file that have room: a number that is cut off reads as another."""
        for widgets in cells:
            width -= max(widget.winfo_reqwidth() for widget in widgets) + 2 * self._gap
            for widget in widgets:
                is_shown = width >= 0 or widgets in cells[:_ALWAYS_SHOWN]
                (widget.grid if is_shown else widget.grid_remove)()

    def _line(self, frame: ttk.Frame, column: ColumnView) -> list[tk.Widget]:
        def correct(what: str) -> Callable[[str], None]:
            def chosen(value: str) -> None:
                self._change(self._shown._replace(correction=Correction(column.letter, **{what: value})))

            return chosen

        name, quantities = column.letter.lower(), self._preview.quantities
        taken = DropDown(frame, quantities, column.quantity, correct("quantity"), name=f"is_{name}", width=26)
        unit: tk.Widget = ttk.Label(frame)
        if len(column.units) > 1:
            units = {unit: unit for unit in column.units}
            unit = DropDown(frame, units, column.unit, correct("unit"), name=f"unit_{name}", width=7)
        return [
            ttk.Label(frame, text=column.letter, style="Hint.TLabel"),
            ttk.Label(frame, text=shortened(column.heading, 80), wraplength=em(self, 10.5)),
            taken,
            unit,
            ttk.Label(frame, text="assumed" if column.is_unit_assumed else "", style="Hint.TLabel"),
            *(ttk.Label(frame, text=shortened(cell, 10)) for cell in column.cells),
        ]

    def _add_additions(self) -> None:
        additions = {addition.answer.meaning: addition for addition in self._preview.additions}
        frame = self._frame("additions")

        def offer(label: str) -> None:
            value.labels = dict(additions[label].values)
            value.configure(state="readonly" if value.labels else "normal")
            value.show("")

        def add() -> None:
            if what.value and value.value:
                answer = additions[what.value].answer
                text = f"{answer.meaning}{' =' if answer.value else ':'} {value.get().strip()}"
                self._state(Statement(answer._replace(value=answer.value + value.value), text))

        ttk.Label(frame, text="Not in the file", style="Bold.TLabel").pack(side="left")
        what = DropDown(frame, {label: label for label in additions}, "", offer, name="what", width=32)
        value = DropDown(frame, {}, "", name="value", state="normal", width=18)
        value.bind("<Return>", lambda event: (add(), "break")[1])  # type: ignore[func-returns-value]
        for widget in (what, value, ttk.Button(frame, name="add", text="Add", command=add)):
            widget.pack(side="left", padx=(self._gap, 0), pady=self._gap)
        hint = "What you add here is used for every row. Do not give one Gsb or size for different mixes."
        paragraph(self, hint, "Hint.TLabel").pack(fill="x")

    @property
    def has_unadded_value(self) -> bool:
        """Whether a value was typed and not yet added, so that going on would lose it."""
        return bool(self.nametowidget("additions.value").value)
