"""Reading the inputs of a saved template by its defined names. No formula's result is trusted."""

import json
import math
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from itertools import takewhile
from operator import getitem
from pathlib import Path
from typing import Any

from mixsheet.errors import InputError
from mixsheet.expressions.tree import const
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import Limit, Specification, presets
from mixsheet.marshall.units import UNITS
from mixsheet.marshall.verdict import widened
from mixsheet.templates.marks import INPUT_MARK, KIND_MARK, LIMIT_MARK, VERSION_MARK
from mixsheet.templates.qc.catalogue import ABSENT, LIMIT_HEADINGS, OWN_LIMITS, YOUR_FILE, by_mix
from mixsheet.templates.qc.entries import VERSION, Entries, Row
from mixsheet.templates.qc.frame import INPUTS
from mixsheet.templates.qc.ledger import ENTRIES_BELOW, ROWS_MOVED
from mixsheet.templates.qc.results import OF_SAMPLES
from mixsheet.templates.qc.workbook import build, room_for
from mixsheet.templates.seal import SEAL_SHEET, sealed_text
from mixsheet.xlsx.addresses import Box, Place
from mixsheet.xlsx.markup import decode_characters, letters_of
from mixsheet.xlsx.package import DefinedName, Package
from mixsheet.xlsx.sheet_xml import SheetXml

_DAYS_TO_1904 = 1462
_DATES = ("date", "from")


class SavedTemplate:
    """A workbook that mixsheet wrote and people filled. `kind` is "" for any other workbook."""

    def __init__(self, path: Path) -> None:
        self.path, self._package = path, Package(path)
        self._names = {n.name.lower(): n for n in self._package.defined_names if n.scope is None}
        self._sheets: dict[str, dict[Place, float | str]] = {}
        self.kind = str(self.marked(KIND_MARK)[0] or "")

    @property
    def version(self) -> Any:
        return self.marked(VERSION_MARK)[0]

    def inputs(self) -> Iterator[str]:
        """Yield the key of each input."""
        return _input_keys(name.name for name in self._names.values())

    def _target(self, name: str) -> tuple[str, Box] | None:
        found = self._names.get(name.lower())
        target = found and found.target()
        return target if target and target[0] in self._package.sheets else None

    def place(self, key: str) -> tuple[str, Box]:
        """Return the sheet and the cells of an input."""
        if target := self._target(INPUT_MARK + key) or self._target(LIMIT_MARK + key):
            return target
        raise InputError(
            f'{self.path}: the cells for "{key}" were deleted or cut, so the workbook cannot be read whole. '
            "Run mixsheet check on it, and copy its entries into a new workbook."
        )

    def cells(self, sheet: str, columns: range | None = None) -> dict[Place, float | str]:
        """Return what a sheet's cells hold. Only the `columns` of the first call are read."""
        if sheet not in self._sheets:
            letters = letters_of(columns) if columns else rb"[A-Z]+"
            self._sheets[sheet] = {
                (cell.row, cell.column): decode_characters(cell.value)
                if isinstance(cell.value, str)
                else cell.value
                for block in SheetXml(self._package, sheet).cells(letters)
                for cell in block
                if cell.value is not None and cell.value != ""
            }
        return self._sheets[sheet]

    def marked(self, name: str) -> list[Any]:
        """Return the values under a defined name, or one None if there is no such name."""
        sheet, box = self._target(name) or ("", None)
        return [self.cells(sheet).get(place) for place in box.cells()] if box else [None]

    def values(self, key: str) -> list[Any]:
        sheet, box = self.place(key)
        return [self.cells(sheet).get(place) for place in box.cells()]

    def value(self, key: str) -> Any:
        return self.values(key)[0]

    def heading(self, key: str) -> str:
        sheet, box = self.place(key)
        return str(self.cells(sheet).get((box.top - 1, box.left), key))

    def rows(self, unit: str, keys: list[str]) -> list[Row]:
        """Return a table's rows up to its last entry, also where that was typed below the table."""
        places = {key: self.place(f"{unit}_{key}") for key in keys}
        sheet, top = places[keys[0]][0], places[keys[0]][1].top
        columns = {box.left: key for key, (_, box) in places.items()}
        found: dict[int, Row] = {}
        for (row, column), value in self.cells(sheet, range(min(columns), max(columns) + 1)).items():
            if row >= top and (key := columns.get(column)):
                is_date = key in _DATES and isinstance(value, float)
                found.setdefault(row - top, {})[key] = value + self._date_shift if is_date else value
        inside = places[keys[0]][1].height
        last = max((row for row in found if row < inside), default=-1)
        return [found.get(row, {}) for row in range(last + 1)] + [
            found[row] for row in sorted(found) if row >= inside
        ]

    def made_at(self, key: str) -> Box | None:
        """Return the cells that an input had when the workbook was made, if its record still tells."""
        names = self._recorded("names")
        formula = names.get(INPUT_MARK + key) or names.get(LIMIT_MARK + key)
        target = DefinedName(key, str(formula), None).target() if formula else None
        return target[1] if target else None

    @cached_property
    def _record(self) -> Any:
        text = sealed_text(self.cells(SEAL_SHEET)) if SEAL_SHEET in self._package.sheets else ""
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return None

    def _recorded(self, *keys: str) -> dict[str, Any]:
        """Return a part of the workbook's record of itself, or nothing if that was altered."""
        try:
            return dict(reduce(getitem, keys, self._record))
        except (ValueError, KeyError, TypeError):
            return {}

    @cached_property
    def _lists(self) -> dict[Place, Any]:
        """The hidden tables as they were made: anybody can unhide the sheet, and type over a limit."""
        try:
            made = {Box.parse(at)[:2]: v for at, v in self._recorded("sheets", "Lists", "values").items()}
        except ValueError:
            made = {}
        if not made:
            raise InputError(
                f"{self.path}: its hidden sheet {SEAL_SHEET} was changed or deleted, so its limits cannot be "
                "trusted. Run mixsheet check on it, with --against the copy that you sent."
            )
        return made

    @cached_property
    def _date_shift(self) -> Any:
        settings = self._package.xml(self._package.workbook_part).find("{*}workbookPr")
        return _DAYS_TO_1904 if settings is not None and settings.get("date1904") in ("1", "true") else 0

    def specification(self, title: Any) -> Specification | None:
        """Return the specification of this title with the limits that the workbook holds for it, if any."""
        titles = self._listed(("Specification",), ("Specification", "Source", "Specimen"))
        number = next((at for at, row in enumerate(titles, 1) if row["Specification"] == title), None)
        if number is None or title == OWN_LIMITS:
            return None
        rows = {
            str(row["key"]).partition(" ")[2]: row
            for row in self._listed(LIMIT_HEADINGS[:2], LIMIT_HEADINGS)
            if str(row["key"]).startswith(f"{number} ")
        }
        try:
            limits = tuple(_limit(key, row) for key, row in rows.items() if not row["lacks"])
        except (KeyError, StopIteration, TypeError) as error:
            raise InputError(
                f'{self.path}: the limits of "{title}" were altered. Run mixsheet check.'
            ) from error
        inches = {"4 inch": 4, "6 inch": 6}.get(titles[number - 1]["Specimen"])
        lacks = tuple(key for key, row in rows.items() if row["lacks"] and key in QUANTITIES)
        bare, source = title.removesuffix(YOUR_FILE), titles[number - 1]["Source"] or ""
        stored = Specification("", bare, source, limits, lacks, specimen_inches=inches)  # type: ignore[arg-type]
        preset = next((spec for spec in presets().values() if spec.title == title), None)
        return preset if preset and _figures(preset, preset) == _figures(stored, preset) else stored

    def _listed(self, first: tuple[str, ...], headings: tuple[str, ...]) -> list[Row]:
        """Return some columns of the hidden table whose headings start with `first`."""
        cells = self._lists
        top = {column: value for (row, column), value in cells.items() if row == 0}
        left = next((at for at in sorted(top) if (top[at], top.get(at + 1))[: len(first)] == first), None)
        if left is None:
            raise InputError(f"{self.path} has lost its list of specifications. Run mixsheet check.")
        columns = {str(top[at]): at for at in sorted(top, reverse=True) if at >= left}
        rows = takewhile(lambda row: (row, left) in cells, range(1, len(cells) + 1))
        found = ({key: cells.get((row, columns.get(key, -1))) for key in headings} for row in rows)
        return [{key: None if value == ABSENT else value for key, value in row.items()} for row in found]


def _input_keys(names: Iterable[str]) -> Iterator[str]:
    return (
        name.removeprefix(mark)
        for name in names
        for mark in (INPUT_MARK, LIMIT_MARK)
        if name.startswith(mark)
    )


def _limit(key: str, row: Row) -> Limit:
    unit = next(name for name, size in UNITS[QUANTITIES[key].kind].items() if math.isclose(size, row["size"]))
    ends = [None if row[end] is None else const(row[end]) for end in ("low", "high")]

    def gives_the_bounds(decimals: int | None) -> bool:
        pairs = zip(widened(ends[0], ends[1], decimals), (row["least"], row["most"]), strict=True)
        return all(math.isclose(end.value, bound, rel_tol=1e-12) for end, bound in pairs if end)

    decimals = next(filter(gives_the_bounds, (None, *range(-3, 10))))
    return Limit(key, row["low"], row["high"], unit, row["applies to"] or "set", decimals, row["same unit"])


def _figures(spec: Specification, preset: Specification) -> set[tuple[Any, ...]]:
    """Return what a specification asks of production, but for a minimum VMA from the preset's table."""
    return {
        (x.quantity, *(end and round(end, 9) for end in (x.low, x.high)), x.unit, x.applies_to)
        for x in by_mix(spec)
        if x.quantity in OF_SAMPLES and not (x.quantity == "VMA" and preset.least_vma)
    }


def own_specifications(book: SavedTemplate, mixes: list[Row]) -> list[Specification]:
    """Return the specifications of these job mixes that are no presets, and give the rows their titles."""
    own = []
    for title in dict.fromkeys(mix.get("specification") for mix in mixes):
        spec = book.specification(title) if title else None
        if spec and spec not in presets().values():
            own.append(spec)
            for mix in mixes:
                if mix.get("specification") == title:
                    mix["specification"] = spec.title + YOUR_FILE
    return own


def misplaced(book: SavedTemplate) -> str:
    """Return why the workbook judges no lot although its entries can be read, or "". Read them first."""
    for unit, keys in INPUTS.items():
        (sheet, box), made = book.place(f"{unit}_{keys[0]}"), book.made_at(f"{unit}_{keys[0]}")
        if made and (made.top, made.bottom) != (box.top, box.bottom):
            return ROWS_MOVED.format(sheet)
        if any(row > box.bottom for row, _ in book.cells(sheet)):
            return ENTRIES_BELOW.format(sheet, box.bottom + 1)
    return ""


def read_entries(book: SavedTemplate) -> Entries:
    """Return the entries of a workbook of this version. One that has lost an input is refused."""
    if book.version != VERSION:
        raise InputError(f"{book.path} was made by a newer mixsheet, or its format version was altered.")
    keys, entries = list(book.inputs()), Entries()
    further = [key.removeprefix("specimen_") for key in keys if key.startswith("specimen_input_")]
    columns = {unit: [*own, *(further if unit == "specimen" else ())] for unit, own in INPUTS.items()}
    entries.rows = {unit: book.rows(unit, own) for unit, own in columns.items()}
    entries.model_inputs = {key: book.heading(f"specimen_{key}") for key in further}
    tabled = {f"{unit}_{key}" for unit, own in INPUTS.items() for key in own}
    for key in _input_keys(build(Entries(), room_for(0, Entries(), spare=False)).names):
        if key not in tabled:
            values = book.values(key)
            entries.terms[key] = values if len(values) > 1 else values[0]
    entries.specifications = own_specifications(book, entries.rows["mix"])
    return entries
