"""Finding the cells that a reader cannot read, although their rows and columns are in sight."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from lxml import etree

from mixsheet.functions.cells import Cell, as_text
from mixsheet.sharing.draft import Draft
from mixsheet.sharing.formulas.book import Spot
from mixsheet.sharing.formulas.evaluation import FormulaEvaluator
from mixsheet.sharing.formulas.values import Unsure
from mixsheet.sharing.holders import ruled_cells
from mixsheet.sharing.kinds import Decisions
from mixsheet.sharing.looks import LEAST_POINTS, Look, Looks, number
from mixsheet.sharing.ours import Ours
from mixsheet.sharing.shapes import covers
from mixsheet.sharing.view import POINTS_PER_CHARACTER, SheetView
from mixsheet.wording import listed
from mixsheet.xlsx.addresses import Box, Place, address, column_index, quote_sheet
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.markup import HAS_CONTENT, decode_characters, is_true, letters_of
from mixsheet.xlsx.package import Element
from mixsheet.xlsx.sheet_xml import boxes, merged_boxes
from mixsheet.xlsx.values import is_error

_NARROW = 3 * POINTS_PER_CHARACTER
# Spaces or empty lines that push the rest of a text out of its cell.
_PADDING = re.compile(r"(?:[^\S\n]{80}|(?:\n[^\S\n]*){5})\S")
_MAY_PAD = re.compile(rb" {80}|(?:\xc2\xa0){20}|(?:(?:\r?\n|&#10;|&#xA;) *){5}")
_LINE_BREAK = re.compile(rb"<t\b[^<\n&]*(?:&[^#][^<\n&]*)*(?:\n|&#)")
_SPACING = (b" " * 80, b"\xc2\xa0", b"\n", b"&#")
_INLINE_RUNS = re.compile(rb"<is>\s*<(?:t>[^<]*</t>\s*<)?r>.*?</is>", re.DOTALL)
_REMARK = re.compile(r'(?<![\w.])N\("[^"]', re.IGNORECASE)
_MAY_REMARK = re.compile(rb'N\((?:"|&quot;)(?<![\w.]N\(")')
_CELL_TESTS = {
    "equal": "{0}=({1})", "notEqual": "{0}<>({1})", "lessThan": "{0}<({1})", "greaterThan": "{0}>({1})",
    "lessThanOrEqual": "{0}<=({1})", "greaterThanOrEqual": "{0}>=({1})",
    "between": "({0}-({1}))*({0}-({2}))<=0", "notBetween": "({0}-({1}))*({0}-({2}))>0",
}  # fmt: skip

Runs = dict[str, list[tuple[dict[str, Any], str]]]


class _Rule(NamedTuple):
    """A conditional format: its cells, what it changes in their look, and its test if that is a formula."""

    cells: list[Box]
    changes: dict[str, Any]
    test: CellFormula | None


class CellFinder:
    """A cell is in sight only if nothing about its look, its room or its place keeps it from the reader.

    Each test first searches the sheet's bytes, since reading the cells of a large sheet takes far longer.
    """

    def __init__(self, draft: Draft, looks: Looks, ours: Ours, evaluator: FormulaEvaluator) -> None:
        self._draft, self._looks, self._ours, self._evaluator = draft, looks, ours, evaluator

    def find(self, decisions: Decisions, view: SheetView) -> None:
        draft, sheet, (rows, columns) = self._draft, view.sheet, view.unreachable
        tests: dict[str, Callable[[SheetView], Iterable[Place]]] = {
            "": lambda view: chain(self._illegible(view), self._under_merges(view)),
            " (the cell is too small)": self._cramped,
            " (under a picture, chart or shape)": self._under_shapes,
            " (far from the rest)": self._far_off,
        }
        seen = set(draft.removed[sheet].cells)
        for reason, test in tests.items():
            places = {at for at in test(view) if at[0] not in rows and at[1] not in columns} - seen
            places -= self._ours.own_cells(sheet, places)
            seen |= places
            if places and decisions.removes("hidden-cells", _where(sheet, places) + reason):
                draft.clear(sheet, places, "hidden-cells")
        formulas = self._hidden_formulas(view) - draft.removed[sheet].cells.keys()
        if formulas and decisions.removes("hidden-formulas", _where(sheet, formulas)):
            draft.as_values |= {Spot(sheet, *place) for place in formulas}

    def _contents(self, sheet: str) -> Iterator[tuple[Place, Cell, Look]]:
        """Yield the cells that hold something. An error, or a formula's empty text, tells nothing."""
        cells = self._draft.book.cells(sheet)
        for place in cells.filled():
            value = cells.values.get(place)
            if not (is_error(value) or (isinstance(value, str) and not value.strip())):
                yield place, value, self._looks.of(cells.tags.get(place, {}))

    @cached_property
    def _shared_strings(self) -> bytes:
        package = self._draft.package
        return b"".join(map(package.read, package.related(package.workbook_part, "sharedStrings")[:1]))

    def _runs(self, data: bytes, tag: str) -> Runs:
        """Return each rich text in some XML, with the font and the words of each of its runs."""
        found: Runs = defaultdict(list)
        if b"rPr>" in data:
            for _, item in etree.iterparse(io.BytesIO(data), tag=tag, resolve_entities=False, recover=True):
                runs = [
                    (self._looks.font(run.find("{*}rPr")), run.findtext("{*}t", ""))
                    for run in item.iterfind("{*}r")
                ]
                if runs:
                    whole = item.findtext("{*}t", "") + "".join(text for _, text in runs)
                    found[decode_characters(whole)] += runs
                item.clear()
        return dict(found)

    @cached_property
    def _shared_runs(self) -> Runs:
        return self._runs(self._shared_strings, "{*}si")

    def _rules(self, sheet: str) -> list[_Rule]:
        found = []
        rules = self._draft.frame(sheet).iter("{*}cfRule")
        for rule in sorted(rules, key=lambda rule: number(rule.get("priority"))):
            own = rule.find("{*}dxf")
            changes = self._looks.of_rules.get(rule.get("dxfId")) if own is None else self._looks.changes(own)
            if any(item.get("showValue") in ("0", "false") for item in rule):
                changes = {"code": ";;;"}
            if changes and (cells := ruled_cells(self._draft, rule.getparent())):
                corner = min(box.top for box in cells), min(box.left for box in cells)
                found.append(_Rule(cells, changes, _test(rule, sheet, corner)))
        return found

    def _illegible(self, view: SheetView) -> Iterator[Place]:
        sheet, looks, rules = view.sheet, self._looks, self._rules(view.sheet)
        inline = (
            run for block in self._draft.book.xml[sheet].blocks() for run in _INLINE_RUNS.findall(block)
        )
        runs = self._shared_runs | self._runs(b"<a>%b</a>" % b"".join(inline), "is")
        changes = [{}, *(rule.changes for rule in rules), *(font for own in runs.values() for font, _ in own)]
        distinct = {tuple(change.items()): change for change in changes}.values()
        used = {looks.of(tag) for _, tag in view.styled_columns}
        doubtful = {look for look in used if not all(looks.shows_all(look.but(new)) for new in distinct)}
        if not doubtful:
            return
        tables = self._draft.trees(self._draft.package.sheets[sheet], "table")
        styled = [table for table in tables if table.find("{*}tableStyleInfo[@name]") is not None]
        headings = [box._replace(bottom=box.top) for box in boxes(self._draft.package, styled)]
        for place, value, look in self._contents(sheet):
            # A Table's style colours its headings, unknown to the cells.
            if look in doubtful and (look.paper or not any(box.holds(*place) for box in headings)):
                pieces = [(look.but(font), text) for font, text in runs.get(value, ()) if text.strip()]
                if not all(self._shows(*piece, place, rules) for piece in pieces or [(look, value)]):
                    yield place

    def _shows(self, look: Look, value: Cell, place: Place, rules: list[_Rule]) -> bool:
        """Return whether a value can be read, once the conditional formats that hold are applied."""
        shows, plainly = self._looks.shows, self._looks.shows(look, value)
        around = [rule for rule in rules if any(box.holds(*place) for box in rule.cells)]
        if not value or all(shows(look.but(rule.changes), value) == plainly for rule in around):
            return plainly
        for rule in reversed(around):
            holds = self._holds(rule, place)
            # A rule that cannot be worked out counts against the cell.
            if holds or (holds is None and not shows(look.but(rule.changes), value)):
                look = look.but(rule.changes)
        return shows(look, value)

    def _holds(self, rule: _Rule, place: Place) -> bool | None:
        try:
            result = self._evaluator.result(rule.test, *place, as_array=True)[0][0] if rule.test else None
        except Unsure:
            return None
        return None if rule.test is None else isinstance(result, bool | float) and bool(result)

    def _cramped(self, view: SheetView) -> Iterator[Place]:
        """Yield the cells whose text is pushed out of sight, shrunk to nothing, or cut to a letter or two."""
        draft, sheet, width = self._draft, view.sheet, view.columns.size
        is_tight = any(
            0 < width(at) < _NARROW or self._looks.of(tag).shrinks for at, tag in view.styled_columns
        )
        wraps = any(self._looks.of(tag).wraps for _, tag in view.styled_columns)
        if not (is_tight or self._has(sheet, _MAY_PAD) or (wraps and self._has(sheet, _LINE_BREAK))):
            return
        merges = {box[:2]: box for box in merged_boxes(draft.package, draft.frame(sheet))}
        filled = draft.book.cells(sheet).filled()
        for (row, column), value, look in self._contents(sheet):
            _, _, bottom, last = merges.get((row, column)) or Box(row, column, row, column)
            room = view.columns.start(last + 1) - view.columns.start(column)
            is_text = isinstance(value, str)
            text = value if is_text else as_text(value).partition(".")[0]
            needed = len(text) * POINTS_PER_CHARACTER
            is_cut = not look.wraps and (not is_text or (row, last + 1) in filled)
            lines = text.strip().count("\n") + 1 if look.wraps and view.rows.is_set(row) else 1
            is_low = (
                lines > 1 and view.rows.start(bottom + 1) - view.rows.start(row) < (lines - 0.5) * look.points
            )
            if (
                is_low
                or _PADDING.search(text)
                or (look.shrinks and 11 * room < LEAST_POINTS * needed * 0.8)
                or (is_cut and room < _NARROW < needed)
            ):
                yield row, column

    def _has(self, sheet: str, spacing: re.Pattern[bytes]) -> bool:
        shared = self._shared_strings
        is_shared = any(hint in shared for hint in _SPACING) and spacing.search(shared)
        return bool(is_shared) or self._draft.book.mentions(sheet, spacing, *_SPACING)

    def _filled_within(self, sheet: str, areas: list[Box]) -> set[Place]:
        """Return the filled cells in the columns of these areas, down to the lowest of them."""
        if not areas:
            return set()
        columns = {column for box in areas for column in range(box.left, box.right + 1)}
        pattern = re.compile(rb'<c r="(%b)(?=%b)(\d+)' % (letters_of(columns), HAS_CONTENT))
        last, found = max(box.bottom for box in areas), set[Place]()
        for block in self._draft.book.xml[sheet].blocks():
            places = [(int(row) - 1, column_index(name.decode())) for name, row in pattern.findall(block)]
            found.update(place for place in places if place[0] <= last)
            if places and min(places)[0] > last:
                break
        return found

    def _under_merges(self, view: SheetView) -> Iterator[Place]:
        """LibreOffice, and Excel's format painter, merge cells without emptying them."""
        merges = merged_boxes(self._draft.package, self._draft.frame(view.sheet))
        filled = self._filled_within(view.sheet, merges)
        for box in merges:
            is_vast = box.height * box.width > len(filled)
            inside = (
                {place for place in filled if box.holds(*place)} if is_vast else filled & set(box.cells())
            )
            if under := inside - {box[:2]}:
                values = self._draft.book.cells(view.sheet).values
                # A copy of what the merged cell shows is there for filters, and tells nothing new.
                harmless = ("", values.get(box[:2], ""))
                yield from (place for place in under if values.get(place) not in harmless)

    def _under_shapes(self, view: SheetView) -> Iterator[Place]:
        shapes = [rectangle for _, rectangle in covers(view, self._looks)]
        filled = self._filled_within(view.sheet, list(map(view.cells_touched, shapes)))
        merges = {box[:2]: box for box in merged_boxes(self._draft.package, self._draft.frame(view.sheet))}
        for place in filled:
            middle = view.middle(merges.get(place) or Box(*place, *place))
            if any(shape.holds(middle) for shape in shapes):
                value = self._draft.book.cells(view.sheet).values.get(place)
                yield from [place] if as_text(value) and not is_error(value) else []

    def _far_off(self, view: SheetView) -> Iterator[Place]:
        for place, *_ in self._contents(view.sheet) if view.far_off else ():
            if any(band.holds(*place) for band in view.far_off):
                yield place

    def _hidden_formulas(self, view: SheetView) -> set[Place]:
        """Return the formulas that protection keeps out of the formula bar, or that hold `N("remark")`."""
        book, sheet = self._draft.book, view.sheet
        locks = self._draft.frame(sheet).iterfind("{*}sheetProtection")
        is_locked = any(is_true(lock.get("sheet")) for lock in locks)
        hides = is_locked and any(self._looks.of(tag).hides_formula for _, tag in view.styled_columns)
        if not (hides or book.mentions(sheet, _MAY_REMARK)):
            return set()
        cells = book.cells(sheet)
        return {
            place
            for place, formula in cells.formulas.items()
            if (hides and self._looks.of(cells.tags[place]).hides_formula) or _REMARK.search(formula.text)
        }


def _test(rule: Element, sheet: str, corner: Place) -> CellFormula | None:
    texts = [item.text or "" for item in rule.iterchildren("{*}formula", "{*}f")]
    pattern = _CELL_TESTS.get(rule.get("operator"), "") if rule.get("type") == "cellIs" else "{1}"
    try:
        return CellFormula(pattern.format(address(*corner), *texts), sheet, *corner) if pattern else None
    except IndexError:
        return None


def _where(sheet: str, places: set[Place]) -> str:
    return f"{quote_sheet(sheet)} {listed([address(*place) for place in sorted(places)], ', ')}"
