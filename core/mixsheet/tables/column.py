"""One column of a table: its values, and the formula text that reads the same values live."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from mixsheet.errors import Answer, InputError, Question, asking
from mixsheet.marshall.headings import Heading
from mixsheet.tables import typed_numbers as typed
from mixsheet.tables.dates import are_swapped, parse_dates, readings
from mixsheet.tables.grid import DATE, EMPTY, ERROR, NUMBER, TEXT, ColumnCells, Grid
from mixsheet.tables.typed_numbers import shown_mark
from mixsheet.wording import fold
from mixsheet.xlsx.addresses import address, column_letters
from mixsheet.xlsx.values import EPOCH

NO_VALUE = re.compile(r"[-–—_.?*/x]+|n\.?/?[adt]\.?|nan|null|none|nil|[-+]?inf(inity)?|#.*[!?]|#n/a", re.I)
_SAMPLE = 1000
_NAMES = ("specimen_id", "set", "lot", "mix")  # Set 1.10 is not set 1.1.
_MARKS = (Answer("--decimal", ".", "the point, as in 2.5"), Answer("--decimal", ",", "the comma, as in 2,5"))
# Day counts of the years 1954 to 2119: a date that lost its format.
_SERIAL_DAYS = (20_000, 80_000)


@dataclass(eq=False)
class Column:
    """Arrays have one entry for each data row. `band` is the text above the heading, `note` that below."""

    heading: str
    index: int
    grid: Grid = field(repr=False)
    rows: np.ndarray = field(repr=False)
    meaning: Heading = field(default_factory=Heading)
    band: str = ""
    note: str = ""
    # The user's choices, and the decimal mark that the rest of the table shows.
    decimal: str | None = None
    date_order: str | None = None
    table_decimal: str | None = None
    # The sheet row that holds the value of each sheet row where it is written once, or repeated by ditto.
    carried: dict[int, int] = field(default_factory=dict, repr=False)
    dittoed: dict[int, int] = field(default_factory=dict, repr=False)

    @property
    def letter(self) -> str:
        return column_letters(self.index)

    @property
    def is_unnamed(self) -> bool:
        return self.heading == f"Column {self.letter}"

    def __str__(self) -> str:
        return f'{self.letter} "{self.heading}"'

    @property
    def place(self) -> str:
        """The file, the sheet and this column, for messages."""
        return f"{self.grid.name}, column {self}"

    @property
    def samples(self) -> tuple[str, ...]:
        """The first few different values, to show beside a question."""
        rows = self._source_rows[self._kinds != EMPTY][:_SAMPLE].tolist()
        return tuple(dict.fromkeys(self._cells.text(row)[:30] for row in rows))[:4]

    @cached_property
    def anchors(self) -> dict[int, tuple[int, int]]:
        """For each data row whose value is merged or carried from another row, the cell that holds it."""
        anchors: dict[int, tuple[int, int]] = {}
        if sources := self.dittoed | self.carried:
            rows = enumerate(self.rows.tolist())
            anchors = {i: (sources[row], self.index) for i, row in rows if row in sources}
        for top, left, bottom, _ in self.grid.merges:
            # A cell merged sideways is a remark across the row, not a value of each column.
            if left == self.index and len(self.rows):
                first, last = np.searchsorted(self.rows, [top + 1, bottom + 1])
                if top >= self.rows[0]:
                    anchors.update(dict.fromkeys(range(first, last), (top, left)))
        return anchors

    @property
    def stands_apart(self) -> bool:
        """Whether its cells lie outside the table."""
        return False

    def carry(self, sources: np.ndarray, is_ditto: bool = False) -> None:
        """Give each data row the value of the data row that `sources` names, unless that is -1 or itself."""
        taking = np.flatnonzero((sources >= 0) & (sources != np.arange(len(sources))))
        if not is_ditto:
            taking = taking[~self.filled[taking]]
        if len(taking):
            pairs = zip(self.rows[taking].tolist(), self._source_rows[sources[taking]].tolist(), strict=True)
            (self.dittoed if is_ditto else self.carried).update(pairs)
            for name in self.__dict__.keys() - {item.name for item in fields(self)}:
                del self.__dict__[name]

    @property
    def filled(self) -> np.ndarray:
        return self._kinds != EMPTY

    @property
    def is_all_numbers(self) -> bool:
        return bool((self._kinds == NUMBER).all())

    @cached_property
    def keys(self) -> np.ndarray:
        """Values that are equal where the cells are. Unlike `codes`, they cost little if all differ."""
        return self._cells.numbers[self._source_rows] if self.is_all_numbers else np.array(self.texts, object)

    def text(self, i: int) -> str:
        return self._cells.text(int(self._source_rows[i]))

    def holds(self, texts: Sequence[str]) -> np.ndarray:
        """Return which rows hold exactly one of these short texts."""
        if not (self._kinds == TEXT).any():
            return np.zeros(len(self.rows), bool)
        words, places = self._cells.words
        return np.array([word in texts for word in words])[places[self._source_rows]]

    @cached_property
    def codes(self) -> np.ndarray:
        """A number for each different value, whatever its case, spacing or full stop; -1 for a blank."""
        if not np.isin(self._kinds, (EMPTY, NUMBER, DATE)).all():
            numbers = self._cells.typed.values[self._source_rows]
            if self.meaning.key in _NAMES or np.isnan(numbers[self.filled]).any():
                keys: dict[str, int] = {"": -1}
                known = {
                    text: keys.setdefault(fold(text).rstrip(".") or text, len(keys) - 1)
                    for text in dict.fromkeys(self.texts)
                }
                return np.array([known[text] for text in self.texts])
        else:
            numbers = self._cells.numbers[self._source_rows]
            numbers = np.where(self._kinds == DATE, np.floor(numbers), numbers)
        return np.where(self.filled, np.unique(numbers, return_inverse=True)[1], -1)

    @cached_property
    def _source_rows(self) -> np.ndarray:
        if not self.anchors:
            return self.rows
        rows = self.rows.copy()
        rows[list(self.anchors)] = [row for row, _ in self.anchors.values()]
        return rows

    @cached_property
    def sheet_sources(self) -> np.ndarray:
        """For each row of the sheet, the row that holds its value."""
        rows = np.arange(self.grid.height)
        rows[self.rows] = self._source_rows
        return rows

    @cached_property
    def _cells(self) -> ColumnCells:
        return self.grid.columns[self.index]

    @cached_property
    def _kinds(self) -> np.ndarray:
        return self._cells.kinds[self._source_rows]

    @cached_property
    def _marks(self) -> np.ndarray:
        return self._cells.typed.marks[self._source_rows]

    @cached_property
    def _units(self) -> dict[int, str]:
        units = self._cells.typed.units
        rows = enumerate(self._source_rows.tolist()) if units else ()
        return {i: units[row] for i, row in rows if row in units}

    @cached_property
    def cell_unit(self) -> str | None:
        """The unit, other than %, that is typed after the numbers."""
        counts = Counter(fold(unit) for unit in self._units.values() if unit != "%")
        return counts.most_common(1)[0][0] if counts else None

    @cached_property
    def has_unit_throughout(self) -> bool:
        return 2 * len(self._units) > np.isfinite(self._as_typed).sum()

    @cached_property
    def _as_typed(self) -> np.ndarray:
        values = self._cells.typed.values[self._source_rows]
        values[[i for i, unit in self._units.items() if fold(unit) not in ("%", self.cell_unit)]] = np.nan
        return values

    def refuse_cell_unit(self) -> None:
        """Make the cells with a typed unit unreadable, because the column as a whole has another."""
        self._as_typed[[i for i, unit in self._units.items() if unit != "%"]] = np.nan
        self._forget_numbers()

    def settle_decimal(self, mark: str | None) -> None:
        self.decimal = mark
        self._forget_numbers()

    def _forget_numbers(self) -> None:
        for name in ("_thousands", "_scaled", "unreadable", "plain"):
            self.__dict__.pop(name, None)

    @cached_property
    def _thousands(self) -> np.ndarray | None:
        """Which cells such as 1.234 are whole numbers; None if nothing tells."""
        values, thousands = np.abs(self._as_typed), np.zeros(len(self.rows), bool)
        sure = values[(self._marks <= typed.COMMA) & (values > 0)]
        shown = shown_mark(self._marks)
        decimal = self.decimal or (shown.pop() if len(shown) == 1 else self.table_decimal)
        for mark, code in ((".", typed.POINT_OR_THOUSANDS), (",", typed.COMMA_OR_THOUSANDS)):
            unsure = self._marks == code
            if mark == decimal or not unsure.any():
                continue
            # Beside 2.49 and 2.52, a stray 2,510 is no thousands, whatever the rest of the file does.
            middle = np.median(values[unsure])
            as_fraction, as_whole = (
                len(sure) > 0 and sure.min() / 3 <= size <= sure.max() * 3 for size in (middle, middle * 1000)
            )
            if as_fraction != as_whole and not self.decimal:
                thousands[unsure] = as_whole
            elif decimal:
                thousands[unsure] = True
            else:
                return None
        return thousands

    @property
    def is_ambiguous(self) -> bool:
        return self._thousands is None

    @cached_property
    def _percent_cells(self) -> np.ndarray:
        cells = np.isin(self._source_rows, self.grid.percent_rows.get(self.index, ())) & (
            self._kinds == NUMBER
        )
        cells[[i for i, unit in self._units.items() if unit == "%"]] = True
        return cells

    @cached_property
    def _scaled(self) -> tuple[np.ndarray, bool]:
        """Return the numbers, and whether they are fractions shown as percentages."""
        if self._thousands is None:
            i = int(np.argmax(self._marks > typed.COMMA))
            text = f'in "{self.texts[i]}" the mark could be a decimal mark or a thousands separator.'
            raise asking(Question(self.where(i), f"{text} Which is the decimal mark?", _MARKS, self.samples))
        values = self._as_typed.copy()
        values[self._thousands] = np.round(values[self._thousands] * 1000)
        marked = self._percent_cells
        if not marked.any():
            return values, False
        values[marked & (self._kinds == TEXT)] /= 100
        bare = np.abs(values[~marked & np.isfinite(values)])
        if len(bare) and np.median(bare) > 10 * np.median(np.abs(values[marked])):
            values[marked] *= 100  # 4.1% among plain 4.3 and 3.9
            return values, False
        return values, True

    @property
    def numbers(self) -> np.ndarray:
        """The numbers as stored (0.041 for 4.1%), with NaN for gaps and unreadable cells."""
        return self._scaled[0]

    @property
    def percent(self) -> bool:
        return bool(self._percent_cells.any()) and self._scaled[1]

    @cached_property
    def unreadable(self) -> np.ndarray:
        return (self._kinds != EMPTY) & np.isnan(self._as_typed)

    @cached_property
    def texts(self) -> list[str]:
        cells = self._cells
        if self.is_all_numbers and ((self.keys % 1 == 0) & (np.abs(self.keys) < 1e15)).all():
            return list(map(str, self.keys.astype(np.int64).tolist()))  # Serial numbers, at speed.
        words, which = cells.words
        texts = np.array(words, object)[which[self._source_rows]].tolist()
        for kind in (NUMBER, DATE):
            places = np.flatnonzero(self._kinds == kind)
            rows = self._source_rows[places]
            _, first, which = np.unique(cells.numbers[rows], return_index=True, return_inverse=True)
            shown = [cells.text(row) for row in rows[first].tolist()]
            for i, n in zip(places.tolist(), which.tolist(), strict=True):
                texts[i] = shown[n]
        return texts

    @cached_property
    def dates(self) -> np.ndarray:
        """Days as datetime64, with NaT where a cell is no date."""
        is_date, rows = self._kinds == DATE, self._source_rows
        days = np.where(is_date, self._cells.numbers[rows], self._cells.typed.values[rows])
        stored = is_date | ((days >= _SERIAL_DAYS[0]) & (days <= _SERIAL_DAYS[1]))
        dates = np.full(len(self.rows), "NaT", "datetime64[D]")
        if has_texts := not (stored | (self._kinds == EMPTY)).all():
            dates = parse_dates(self.texts, self.date_order, self.where)
        dates[stored] = np.datetime64(EPOCH, "D") + np.floor(days[stored]).astype(int)
        if has_texts and are_swapped(dates, stored):
            raise InputError(
                f"{self.place}: some dates are text, and the others seem to have the day and the month "
                "swapped. That happens when Excel expects the other order. Type the dates again."
            )
        return dates

    @cached_property
    def kind(self) -> str:
        """One of number, text, date and empty: what most of the filled cells are."""
        if not self._kinds.any():
            return "empty"
        is_number = np.isfinite(self._cells.typed.values[self._source_rows])
        others = self._source_rows[~is_number & ~np.isin(self._kinds, (EMPTY, DATE, ERROR))]
        step = len(others) // _SAMPLE + 1
        words = [
            text for row in others[::step].tolist() if not NO_VALUE.fullmatch(text := self._cells.text(row))
        ]
        typed_dates = sum(any(readings(word)) for word in words)
        counts = {
            "number": is_number.sum(),
            "date": (self._kinds == DATE).sum() + typed_dates * step,
            "text": (len(words) - typed_dates) * step,
        }
        kind = max(counts, key=lambda name: counts[name])
        return "text" if kind == "number" and self._holds_codes(is_number) else kind

    def _holds_codes(self, is_number: np.ndarray) -> bool:
        """Whether the digits are identifiers, such as 007, that a number would not give back."""
        whole = is_number & (self._kinds == TEXT) & (self._marks == typed.NO_MARK)
        if self._cells.texts is None or not whole.any() or self._marks.any():
            return False
        texts = np.strings.strip(self._cells.texts[self._source_rows[whole]])
        length = np.strings.str_len(texts)
        odd = (length > 15) | ((length > 1) & np.strings.startswith(texts, "0"))
        return bool((odd & np.strings.isdecimal(texts)).any())

    @cached_property
    def plain(self) -> bool:
        """Whether each row's own cell holds what was read, so that a formula can refer to it directly."""
        if self.anchors or self.kind != "number":
            return not self.anchors
        converted = (self._kinds == TEXT) & np.isfinite(self._as_typed)
        rescaled = self._percent_cells.any() and not self.percent
        # One error value would spoil a mean over the column.
        return not (converted.any() or rescaled or np.isin(self._kinds, (DATE, ERROR)).any())

    def cell(self, i: int) -> str:
        """Return the address of the cell that holds the value of data row `i`."""
        return address(int(self._source_rows[i]), self.index)

    def where(self, i: int) -> str:
        return self.grid.where(int(self._source_rows[i]), self.index)

    def reference(self, i: int) -> str:
        """Return formula text for data row `i`. ISNUMBER holds for it only where a number was read."""
        cell = self.cell(i)
        if self.plain or self.kind != "number":
            return cell
        scale = "*100" if self._percent_cells[i] and not self.percent else ""
        if self._kinds[i] == DATE:
            # To a formula a date is a number, so the one that was refused is ruled out by its value.
            day = int(self._cells.numbers[self._source_rows[i]])
            return f'IF(ISNUMBER({cell}),IF(INT({cell})={day},"",{cell}),"")'
        if self._kinds[i] != TEXT or np.isnan(self._as_typed[i]):
            return f'IF(ISNUMBER({cell}),{cell}{scale},"")' if scale else cell
        if self._percent_cells[i]:
            scale = "/100" if self.percent else ""
        number = f"{self._number_value(cell, i)}{scale}"
        return f'IF(ISNUMBER({cell}),{cell},IF(TRIM({cell})="","",IFERROR({number},"")))'

    def _number_value(self, cell: str, i: int) -> str:
        raw, text = str(self._cells.value(int(self._source_rows[i]))), cell
        for old, new in typed.replacements(raw):
            text = f'SUBSTITUTE({text},"{old}","{new}")'
        assert self._thousands is not None
        digits = raw.translate(typed.AS_ASCII)
        if self._thousands[i] or self._marks[i] == typed.NO_MARK:
            group = next((mark for mark in ".," if mark in digits), None)
        else:
            group = "." if self._marks[i] in (typed.COMMA, typed.COMMA_OR_THOUSANDS) else ","
        if group is None or group not in digits:
            # With a thousands separator named, 6,5 typed over this cell later would be read as 65.
            return f'_xlfn.NUMBERVALUE(SUBSTITUTE({text},",","."),"."," ")'
        return f'_xlfn.NUMBERVALUE({text},"{"," if group == "." else "."}","{group}")'
