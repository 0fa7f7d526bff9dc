"""The screen that shows a job's result, as text that can be selected and copied."""

import tkinter as tk
from collections.abc import Callable, Sequence
from itertools import accumulate, count, groupby
from tkinter import font, ttk

from mixsheet.app.messages import Outcome, Part
from mixsheet.app.widgets import BOLD, GREY, NAVY, em

_MOST_ROWS = 500
# A table fits if its last column keeps this share of the width. If it does not, a table of short cells
# scrolls sideways, and in any other each row becomes a paragraph, where short cells share a line.
_LAST_COLUMN_SHARE, _LONGEST_SHORT_CELL = 0.2, 32


class Result(ttk.Frame):
    """`plain` puts a message into the window's words. `width` is the room for the text, in pixels."""

    def __init__(self, parent: tk.Misc, outcome: Outcome, plain: Callable[[str], str], width: int) -> None:
        super().__init__(parent, name="result")
        space = em(self, 0.6)
        self._plain, self._width, self._tables = plain, width - 4 * space, count()
        self._text = text = tk.Text(self, name="text", wrap="word", font="TkDefaultFont", height=1, width=1)
        text.configure(background="white", foreground="black", relief="flat", padx=space, takefocus=True)
        bar = ttk.Scrollbar(self, command=text.yview, takefocus=False)
        text.configure(yscrollcommand=bar.set, spacing1=em(self, 0.12))
        bar.pack(side="right", fill="y")
        text.pack(fill="both", expand=True)
        self._sideways = ttk.Scrollbar(self, orient="horizontal", command=text.xview, takefocus=False)
        text.configure(xscrollcommand=self._sideways.set)
        text.tag_configure("title", font=BOLD, foreground=NAVY, spacing1=space)
        text.tag_configure("headings", font=BOLD)
        text.tag_configure("note", foreground=GREY)
        for part in outcome.parts:
            self._write(part)
        text.configure(state="disabled")
        # The arrows would move a cursor that cannot be seen.
        for key, view, units in (("Up", "y", -1), ("Down", "y", 1), ("Left", "x", -4), ("Right", "x", 4)):
            text.bind(f"<{key}>", f"%W {view}view scroll {units} units; break")

    def _line(self, text: str, *tags: str) -> None:
        self._text.insert("end", f"{text}\n", tags)

    def _write(self, part: Part) -> None:
        if part.title:
            self._line(self._plain(part.title), "title")
        for line in part.lines:
            self._line(self._plain(line))
        if part.table:
            rows = part.table[: _MOST_ROWS + 1]
            self._table(rows if part.verbatim else [list(map(self._plain, row)) for row in rows])
            if (more := len(part.table) - len(rows)) > 0:
                self._line(f"And {more:,} more.")
        for note in part.notes:
            self._line(self._plain(note), "note")

    def _table(self, rows: Sequence[Sequence[str]]) -> None:
        rows = [[" ".join(cell.split()) for cell in row] for row in rows]
        filled = [column for column in zip(*rows, strict=False) if any(column[1:])]
        rows = list(zip(*filled, strict=True)) or rows
        measure, gap = font.nametofont(BOLD, self).measure, em(self, 0.8)
        widths = [max(map(measure, set(column))) + gap for column in zip(*rows, strict=False)]
        stops, tag = list(accumulate(widths[:-1])) or [0], f"table{next(self._tables)}"
        fits = stops[-1] + min(widths[-1], _LAST_COLUMN_SHARE * self._width) <= self._width
        if fits or max(len(cell) for row in rows for cell in row) <= _LONGEST_SHORT_CELL:
            self._text.tag_configure(tag, tabs=[stop for stop in stops if stop], lmargin2=stops[-1])
            if not fits:
                self._text.tag_configure(tag, wrap="none")
                self._sideways.pack(side="bottom", fill="x", before=self._text)
            self._line("\t".join(rows[0]), tag, "headings")
            for row in rows[1:]:
                self._line("\t".join(row), tag)
            return
        self._text.tag_configure(tag, lmargin1=gap, lmargin2=2 * gap)
        for first, *cells in rows[1:]:
            self._line(first, "headings")
            named = [(heading, cell) for heading, cell in zip(rows[0][1:], cells, strict=False) if cell]
            for is_short, run in groupby(named, lambda pair: len(pair[1]) <= _LONGEST_SHORT_CELL):
                texts = [f"{heading}: {cell}" if heading else cell for heading, cell in run]
                self._line((";  " if is_short else "\n").join(texts), tag)
