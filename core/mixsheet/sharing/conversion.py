"""Replacing the add-in's calls, in cells and everywhere else, with native formulas."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cache, partial

from mixsheet.errors import InputError
from mixsheet.functions.arguments import NotConvertible, Position, works_on_ranges
from mixsheet.functions.convert import Converted, called, convert_formula, has_calls, is_one_call, own_names
from mixsheet.functions.library import ModelLibrary
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.sharing.draft import Draft, prune
from mixsheet.sharing.formulas.book import SPILL, FormulaBook, Spot
from mixsheet.sharing.formulas.evaluation import FormulaEvaluator
from mixsheet.sharing.formulas.refresh import CannotCompute, Refresh
from mixsheet.sharing.formulas.values import Unsure, same
from mixsheet.sharing.holders import Holder, holders
from mixsheet.sharing.host import FileHost
from mixsheet.sharing.links import ADD_IN
from mixsheet.xlsx.addresses import Box, address
from mixsheet.xlsx.edit import local_name
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.tokens import function_name, other_file, tokens

_FAMILIES = "|".join(sorted({name.partition("_")[0] for name in FUNCTIONS}))
_LIKE_OURS = re.compile(rf"(?:{_FAMILIES})_\w+", re.IGNORECASE)
_MAY_CALL = re.compile(rf"(?:{_FAMILIES})_\w+\(|\[\d+\]".encode(), re.IGNORECASE)
_THROUGH_LINK = re.compile(rf"\[(\d+)\]!(?:_xl\w+\.)?(?:{'|'.join(FUNCTIONS)})\(".encode(), re.IGNORECASE)


def add_in_links(draft: Draft) -> set[str]:
    """The numbers of the links through which our functions are called."""
    texts = [block for xml in draft.book.xml.values() for block in xml.blocks() if b"]!" in block]
    texts += [holder.formula.text.encode() for holder in holders(draft)]
    return {number.decode() for text in texts for number in _THROUGH_LINK.findall(text)}


def _has_calls(text: str, own: Container[str]) -> bool:
    return bool(_LIKE_OURS.search(text)) and has_calls(text, own)


def _pieces(text: str, own: Container[str]) -> Iterator[tuple[str, bool]]:
    """Yield a formula's outermost calls of the add-in, and the tokens between them. True marks a call."""
    call, depth = "", 0
    for token in tokens(text):
        if not (depth or called(token, own)):
            yield token[0], False
            continue
        call += token[0]
        depth += bool(token["call"] or token[0] == "(") - (token[0] == ")")
        if not depth:
            yield call, True
            call = ""
    yield call, False


def _prepared(book: FormulaBook, home: CellFormula, own: Container[str]) -> str:
    """The formula with plain references, in place of names and Tables, in the arguments of its calls."""
    return "".join(
        book.expanded(piece, home, None) if is_call else piece for piece, is_call in _pieces(home.text, own)
    )


class Conversion:
    """`cells` and `others` count the cells, and the names and rules, that were converted.

    The cells in `unconfirmed` keep their saved values, as mixsheet cannot compute all their functions.
    """

    def __init__(self, draft: Draft, models: ModelLibrary) -> None:
        self._draft, self._book = draft, draft.book
        self.evaluator = FormulaEvaluator(draft.book, models)
        self.host = FileHost(draft, self.evaluator)
        self.cells = self.others = 0
        self._patterns: dict[CellFormula, tuple[CellFormula, bool]] = {}
        self._unspilled: set[CellFormula] = set()
        self._names = cache(partial(own_names, draft.package.defined_names))
        self.unconfirmed: list[Spot] = []
        self._has_macros = bool(draft.package.related(draft.package.workbook_part, "vbaProject"))

    def run(self) -> None:
        draft, book = self._draft, self._book
        others = list(holders(draft))
        is_used = any(book.mentions(sheet, _MAY_CALL, b"_", b"[") for sheet in draft.sheets)
        if is_used or any(_MAY_CALL.search(holder.formula.text.encode()) for holder in others):
            self._convert_cells()
        for holder in others:
            self._convert_holder(holder)
        # Excel leaves a hidden name for each function that it does not know.
        for element, name in draft.names.items():
            if name.name.upper().removeprefix("_XLUDF.") in FUNCTIONS and name.formula.startswith("#"):
                prune([element])

    def _convert_cells(self) -> None:
        draft, book = self._draft, self._book
        formulas = {spot: formula for sheet in draft.sheets for spot, formula in draft.formulas(sheet)}
        firsts = {formula: spot for spot, formula in reversed(formulas.items())}
        for formula, spot in reversed(firsts.items()):
            self._check_known(formula, address(spot.row, spot.column, spot.sheet))
        calling = {formula for formula in firsts if not book.reads(formula).functions.isdisjoint(FUNCTIONS)}
        if not calling:
            return
        calls = {spot for spot, formula in formulas.items() if formula in calling}
        refresh = Refresh(self.evaluator, formulas, calls)
        draft.revalued |= refresh.changed
        self.unconfirmed = sorted(refresh.unconfirmed)
        for settings in draft.root.iterfind("{*}calcPr") if self.unconfirmed else ():
            settings.set("fullCalcOnLoad", "1")
        direct = {formula for formula in calling if _has_calls(formula.text, self._names(formula.sheet))}
        self._unspilled = {formula for formula in direct if formula.array}
        spilling = {formula for formula in firsts if self._without_spills(formula) != formula.text}
        for spot, formula in formulas.items():
            if formula in direct:
                try:
                    self._convert_cell(spot, formula)
                except NotConvertible as error:
                    raise _refusal(address(spot.row, spot.column, spot.sheet), error) from error
            elif formula in spilling:
                here = replace(formula, text=formula.at(*spot[1:]), row=spot.row, column=spot.column)
                draft.rewritten[spot] = replace(here, text=self._without_spills(here))

    def _without_spills(self, formula: CellFormula) -> str:
        """Put its range for each `D2#`, since a converted formula no longer spills."""

        def fixed(spill: re.Match[str]) -> str:
            anchor = self._book.anchor(spill, formula.sheet)
            return (
                anchor.array.absolute(anchor.sheet)
                if anchor and anchor.array and anchor in self._unspilled
                else spill[0]
            )

        return SPILL.sub(fixed, formula.text)

    def _check_known(self, formula: CellFormula, where: str) -> None:
        if not _MAY_CALL.search(formula.text.encode()):
            return
        for token in tokens(formula.text):
            is_linked = self._draft.gone_files.get(other_file(token["prefix"] or "") or "") == ADD_IN
            name = function_name(token) if token["call"] else ""
            may_be_theirs = name in self._names(formula.sheet) or self._has_macros or token["prefix"]
            is_alike = _LIKE_OURS.fullmatch(name) and not may_be_theirs
            if (is_linked or is_alike) and name not in FUNCTIONS:
                problem = f"mixsheet has no function {name or token[0]}. Check its spelling, or upgrade."
                raise _refusal(where, problem)

    def _convert_cell(self, spot: Spot, formula: CellFormula) -> None:
        draft = self._draft
        if formula in self._patterns:
            pattern, is_array = self._patterns[formula]
            self._check_entry(spot, formula, is_array)
            if is_array:
                self._put(spot, Converted(pattern.at(*spot[1:]), is_array))
            else:
                draft.rewritten[spot] = pattern
                self.cells += 1
            return
        home = CellFormula(formula.at(*spot[1:]), *spot)
        own = self._names(spot.sheet)
        text = _prepared(self._book, replace(home, text=self._without_spills(home)), own)
        self.host.start(home)
        if formula.array and not is_one_call(text, own):
            draft.rewritten[spot] = CellFormula(self._native(text, own).text, *spot, formula.array)
            self.cells += 1
        elif formula.array:
            for place in formula.array.cells():
                at = place[0] - spot.row, place[1] - spot.column
                self._put(Spot(spot.sheet, *place), self._native(text, own, at, was_array=True))
        else:
            native = self._native(text, own, (0, 0) if self._is_many(spot, formula, text) else None)
            self._check_entry(spot, formula, native.is_array)
            pattern = self._put(spot, native)
            if self.host.is_reusable and not any(
                cells.stretches for cells in CellFormula(text, None).references
            ):
                self._patterns[formula] = pattern, native.is_array
        self.host.fill_helpers()

    def _is_many(self, spot: Spot, formula: CellFormula, text: str) -> bool:
        """A plain cell shows the first of a call's results."""
        if not is_one_call(text, self._names(spot.sheet)):
            return False
        try:
            rows = self.evaluator.result(formula, *spot[1:])
        except Unsure:
            return False  # It then becomes an array formula if need be, which also shows the first.
        return len(rows) * len(rows[0]) > 1

    def _result(self, spot: Spot, formula: CellFormula, as_array: bool) -> list[list[object]]:
        try:
            return self.evaluator.result(formula, *spot[1:], as_array=as_array)
        except Unsure as reason:
            raise CannotCompute(spot, reason, "Put the mixsheet function in a cell of its own.") from None

    def _check_entry(self, spot: Spot, formula: CellFormula, is_array: bool) -> None:
        if not is_array:
            return
        pieces = _pieces(formula.text, self._names(spot.sheet))
        rest = "".join("0" if is_call else piece for piece, is_call in pieces)
        if works_on_ranges(rest, if_in_doubt=True) and not same(
            *(self._result(spot, formula, way)[0][0] for way in (False, True))
        ):
            raise NotConvertible(
                "it would become an array formula, and its result would change. "
                "Put the mixsheet function in a cell of its own."
            )

    def _native(
        self, text: str, own: Container[str], at: Position | None = None, *, was_array: bool = False
    ) -> Converted:
        return convert_formula(text, self.host, at, own=own, was_array=was_array)

    def _put(self, spot: Spot, native: Converted) -> CellFormula:
        array = Box(*spot[1:], *spot[1:]) if native.is_array else None
        formula = self._draft.rewritten[spot] = CellFormula(native.text, *spot, array)
        self.cells += 1
        return formula

    def _convert_holder(self, holder: Holder) -> None:
        home = holder.formula
        self._check_known(home, holder.what)
        text = self._without_spills(home)
        if _has_calls(text, own := self._names(home.sheet)):
            self.host.start(home, has_cell=False)
            try:
                native = self._native(_prepared(self._book, replace(home, text=text), own), own)
            except NotConvertible as error:
                if holder.role != "column":
                    raise _refusal(holder.what, error) from error
                # It only fills new rows. The cells themselves are converted, with the helpers that they need.
                prune([holder.element])
                return
            text, self.others = native.text, self.others + 1
            if native.is_array and local_name(holder.element).endswith("Formula"):
                holder.element.set("array", "1")
        if text != home.text:
            holder.write(text)


def _refusal(where: str, problem: object) -> InputError:
    return InputError(f"{where} cannot be converted: {problem}")
