"""Refusing a removal that something which stays depends on."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from mixsheet.errors import InputError
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.sharing.attachments import UNKNOWN_FUNCTION
from mixsheet.sharing.draft import Draft, prune
from mixsheet.sharing.formulas.book import Area, Reads
from mixsheet.sharing.holders import Holder, holders
from mixsheet.sharing.links import ADD_IN
from mixsheet.sharing.ours import Ours
from mixsheet.sheets.patch.earlier import RECORD_SUFFIX
from mixsheet.wording import listed
from mixsheet.xlsx.addresses import Place, address, quote_sheet
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.package import NAME_PREFIX
from mixsheet.xlsx.tokens import function_name, tokens

# The kind that is being removed, and what is needed of it.
Need = tuple[str, str]

_SCORE_AS_VALUES = (
    "The columns that mixsheet added read every row. Score the log with --values, and share that."
)


def _refusal(kind: str, readers: list[str]) -> str:
    lines = listed(readers, "\n  ")
    return (
        f"--remove {kind} would break these:\n  {lines}\nUse --keep {kind}. Or make a copy, and there "
        "delete them or replace them with their values (Copy, then Paste Special > Values)."
    )


class Breakage:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._book = draft, draft.book
        self._files = {file: kind for file, kind in draft.gone_files.items() if kind != ADD_IN}
        self._rows: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for sheet in draft.sheets:
            for row, column in sorted(draft.removed[sheet].cells):
                self._rows[sheet][column].append(row)
        self._known: dict[CellFormula, Need | None] = {}
        self._breaks_scoring = False

    def check(self, ours: Ours) -> None:
        """Raises InputError. Names that stand only for what goes, and that nothing uses, go too."""
        draft = self._draft
        if not (draft.gone or self._rows or self._files or draft.gone_names or draft.gone_functions):
            return
        self._check_pictures()
        broken: dict[str, list[str]] = defaultdict(list)
        for what, (kind, needed) in self._broken(ours):
            broken[kind].append(f"{what} reads {needed}")
        if broken:
            reasons = (_refusal(kind, list(dict.fromkeys(found))) for kind, found in broken.items())
            hint = [_SCORE_AS_VALUES] if self._breaks_scoring else []
            raise InputError("\n\n".join([f"{draft.package.path}: nothing was written.", *reasons, *hint]))

    def _check_pictures(self) -> None:
        """Refuse to remove a picture in a cell: all are stored together, and it would stay behind."""
        draft = self._draft
        for sheet in self._book.xml if draft.links(draft.package.workbook_part, "rdRichValue") else ():
            for place, tag in self._book.cells(sheet).tags.items():
                if b"vm" in tag and (sheet in draft.gone or place in draft.removed[sheet].cells):
                    raise InputError(
                        f"{draft.package.path}: {address(*place, sheet)} holds a picture or a data type, "
                        "which mixsheet cannot remove. Nothing was written. Delete it in a copy, in Excel."
                    )

    def _broken(self, ours: Ours) -> Iterator[tuple[str, Need]]:
        draft = self._draft
        for sheet in draft.sheets:
            scored = draft.package.our_columns(sheet)
            for spot, formula in draft.formulas(sheet):
                if formula not in self._known:
                    self._known[formula] = self._fixed_need(self._book.reads(formula), formula)
                areas = self._book.areas_read(formula, spot)
                if need := self._known[formula] or next(filter(None, map(self._cell_need, areas)), None):
                    self._breaks_scoring |= spot.column in scored
                    yield f"the formula in {address(spot.row, spot.column, sheet)}", need
            yield from self._cut_arrays(sheet)
        for holder in list(holders(draft)):
            if (need := self._holder_need(holder)) and not self._goes_too(holder, need):
                yield holder.what, need
        for sheet, kind in draft.gone.items():
            if ours.is_template_sheet(sheet):
                yield "`mixsheet check`", (kind, quote_sheet(sheet))
        for sheet in self._rows:
            for place in sorted(ours.template_cells(sheet) & draft.removed[sheet].cells.keys())[:1]:
                yield "`mixsheet check`", self._need_of(sheet, place)

    def _need_of(self, sheet: str, place: Place) -> Need:
        return self._draft.removed[sheet].cells[place], address(*place, sheet)

    def _cut_arrays(self, sheet: str) -> Iterator[tuple[str, Need]]:
        """An array formula stays or goes whole."""
        removed = self._draft.removed[sheet].cells
        for formula in self._book.cells(sheet).formulas.values() if removed else ():
            cells = formula.array.cells() if formula.array else []
            if 0 < len(going := [place for place in cells if place in removed]) < len(cells):
                where = address(formula.row, formula.column, sheet)
                yield f"the array formula in {where}", self._need_of(sheet, going[0])

    def _removed_in(self, area: Area) -> Iterator[Place]:
        sheet, (top, left, bottom, right) = area
        columns = self._rows.get(sheet, {})
        for column in [left] if left == right else [at for at in columns if left <= at <= right]:
            rows = columns.get(column, [])
            for at in range(bisect_left(rows, top), bisect_left(rows, bottom + 1)):
                yield rows[at], column

    def _cell_need(self, area: Area) -> Need | None:
        return next((self._need_of(area.sheet, place) for place in self._removed_in(area)), None)

    def _fixed_need(self, reads: Reads, formula: CellFormula) -> Need | None:
        """What a formula needs wherever it is copied to."""
        draft = self._draft
        prefixes = (token["prefix"] for token in tokens(f"{formula.text} {reads.text}") if token["prefix"])
        sheets = (sheet for prefix in prefixes for sheet in self._book.sheets_named(prefix, None))
        needs = [
            (draft.gone[sheet], quote_sheet(sheet))
            for sheet in (*sheets, formula.sheet)
            if sheet in draft.gone
        ]
        needs += [
            (draft.gone_names[name], f"the name {name.name}")
            for name in reads.names
            if name in draft.gone_names
        ]
        needs += [(self._files[file], "another file") for file in reads.files if file in self._files]
        # Excel marks each function that is newer than its 2007 list with _xlfn or _xlpm.
        calls = (
            function_name(t)
            for t in tokens(reads.text)
            if t["call"] and not t[0].startswith(("_xlfn.", "_xlpm.", "["))
        )
        needs += [(kind, f"through {name}") for name in calls if (kind := self._lost(name))]
        needs += filter(None, map(self._cell_need, reads.headings))
        for sheet in sorted(reads.roams):
            if kind := draft.gone.get(sheet) or next(iter(draft.removed[sheet].cells.values()), None):
                needs.append((kind, f"through INDIRECT or OFFSET, possibly from {quote_sheet(sheet)}"))
        return next(iter(needs), None)

    def _lost(self, function: str) -> str | None:
        gone = self._draft.gone_functions
        if UNKNOWN_FUNCTION not in gone or function in gone:
            return gone.get(function)
        from openpyxl.utils.formulas import FORMULAE

        return None if function in FUNCTIONS or function in FORMULAE else gone[UNKNOWN_FUNCTION]

    def _holder_need(self, holder: Holder) -> Need | None:
        formula = holder.formula
        reads, box = self._book.reads(formula), holder.box
        if need := self._fixed_need(reads, formula):
            return need
        for sheet, cells in reads.references:
            first = cells.moved(0, 0)
            last = cells.moved(box.bottom - box.top, box.right - box.left) if box else first
            # A rule that reads only its own row has no use for a removed one, and likewise for columns.
            own = [
                holder.role in ("rule", "column")
                and box is not None
                and sheet == holder.sheet
                and (first[axis], first[axis + 2], last[axis], last[axis + 2])
                == (*[box[axis]] * 2, *[box[axis + 2]] * 2)
                for axis in (0, 1)
            ]
            removed = self._draft.removed[sheet]
            for row, column in self._removed_in(
                Area(sheet, first._replace(bottom=last.bottom, right=last.right))
            ):
                if not (
                    all(own) or (own[0] and row in removed.rows) or (own[1] and column in removed.columns)
                ):
                    return self._need_of(sheet, (row, column))
        return None

    def _goes_too(self, holder: Holder, need: Need) -> bool:
        """Whether a name goes with what it reads. Whatever uses it is judged by itself."""
        draft, name = self._draft, holder.name
        if name is None:
            return False
        reads = self._book.reads(holder.formula)
        areas = list(reads.areas())
        staying = [
            area
            for area in areas
            if not (area.sheet in draft.gone or draft.removed[area.sheet].covers(area.box))
        ]
        is_plain = all(token["cells"] or token[0] == "," for token in tokens(reads.text))
        if staying and name not in draft.gone_names:
            return is_plain and not any(area.sheet in draft.gone for area in areas)
        if not name.name.lower().startswith(NAME_PREFIX) or any(area.sheet in draft.gone for area in areas):
            draft.gone_names[name] = need[0]
        return True


def drop_names(draft: Draft) -> list[str]:
    """Remove the names that have gone, and return those that the user made."""
    gone = {name for name in draft.names.values() if name in draft.gone_names or name.scope in draft.gone}
    records = {
        (name.name + RECORD_SUFFIX).lower() for name in gone if name.name.lower().startswith(NAME_PREFIX)
    }
    prune(element for element, name in draft.names.items() if name in gone or name.name.lower() in records)
    return sorted({name.name for name in gone if not name.name.lower().startswith((NAME_PREFIX, "_xl"))})
