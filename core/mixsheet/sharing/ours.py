"""Which hidden cells are mixsheet's own workings. A name or a mark is no proof: the contents must agree."""

from collections.abc import Collection
from functools import cache, cached_property

from mixsheet.checking.record import OriginalSheet, Returned
from mixsheet.checking.structure import changed_cells, moved_sheets
from mixsheet.sharing.draft import Draft
from mixsheet.sharing.formulas.values import same
from mixsheet.sheets.additions import CALCULATOR_SHEET
from mixsheet.sheets.patch.earlier import is_as_written
from mixsheet.sheets.patch.place import sheet_key
from mixsheet.tables.added import HIDDEN_HEADING
from mixsheet.templates.seal import PIECE_END, SEAL_CAPTION, SEAL_SHEET
from mixsheet.xlsx.addresses import Place
from mixsheet.xlsx.markup import letters_of


class Ours:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._package = draft, draft.package
        self.is_helper_sheet = cache(self._is_helper_sheet)

    @cached_property
    def _template(self) -> Returned | None:
        return Returned(self._package.path) if SEAL_SHEET in self._package.sheets else None

    def _original(self, sheet: str) -> OriginalSheet | None:
        record = self._template.record if self._template else None
        return record.sheets.get(sheet) if record else None

    def _is_helper_sheet(self, name: str) -> bool:
        book = self._template
        if not (book and book.record and name in self._draft.book.xml):
            return False
        if self._draft.links(self._package.sheets[name], "drawing"):
            return False
        if name == SEAL_SHEET:
            cells = self._draft.book.cells(name)
            return cells.values.get((0, 0)) == SEAL_CAPTION and not cells.formulas
        original, saved = book.record.sheets.get(name), book.sheet(name)
        if not (original and saved and original.hidden):
            return False
        return not any(changed_cells(original, saved, moved_sheets(book.record, book)))

    def template_cells(self, sheet: str) -> set[Place]:
        """What `mixsheet check` expects to find on a sheet."""
        original = self._original(sheet)
        return original.formulas.keys() | original.values.keys() if original else set()

    def own_cells(self, sheet: str, places: Collection[Place]) -> set[Place]:
        """Return those of the cells that hold just what mixsheet put there."""
        if not places or self.is_helper_sheet(sheet):
            return set(places)
        original, cells = self._original(sheet), self._draft.book.cells(sheet)
        if original is None:
            return set()
        is_same = cache(lambda was, now: was.meaning.same_as(now.meaning))

        def is_own(place: Place) -> bool:
            if place in cells.formulas:
                return place in original.formulas and is_same(original.formulas[place], cells.formulas[place])
            return place in original.values and same(original.values[place], cells.values.get(place))

        return set(filter(is_own, places))

    @cached_property
    def _seal_lists_rules(self) -> bool:
        pieces = sorted(self._draft.book.cells(SEAL_SHEET).values.items())
        return '"rule_texts"' in "".join(str(piece).strip(PIECE_END) for _, piece in pieces)

    def may_own_rules(self, sheet: str) -> bool:
        """Return whether mixsheet put rules on a sheet, and kept no record of their words."""
        if self.is_template_sheet(sheet):
            return not self._seal_lists_rules
        marks = [mark for mark in self._package.marks if mark.kind == "sheet"]
        reports = {mark.run for mark in marks if mark.key.lower() == sheet_key(CALCULATOR_SHEET)}
        return any(mark.sheet == sheet and mark.run in reports for mark in marks)

    def is_template_sheet(self, sheet: str) -> bool:
        return self._original(sheet) is not None

    def helper_columns(self, sheet: str, hidden: Collection[int]) -> set[int]:
        xml, found = self._draft.book.xml[sheet], set()
        for mark in (mark for mark in self._package.marks if mark.sheet == sheet):
            is_calculator = mark.kind == "sheet" and mark.key.lower() == sheet_key(CALCULATOR_SHEET)
            columns = set(hidden) if is_calculator else {mark.column} if mark.kind == "column" else set()
            if columns and columns <= set(hidden):
                cells = [cell for block in xml.cells(letters_of(columns)) for cell in block]
                heading = next((str(cell.value) for cell in cells if cell.row == mark.row), "")
                is_helper = is_calculator or HIDDEN_HEADING.fullmatch(heading)
                if is_helper and is_as_written(self._package, mark, cells):
                    found |= columns
        return found
