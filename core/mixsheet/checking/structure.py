"""Changes to what mixsheet wrote: sheets, names, formulas and fixed cells."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

from mixsheet.checking.findings import EMPTY, Finding, Kind, shown, stretches
from mixsheet.checking.record import OriginalSheet, Record, Returned
from mixsheet.checking.saved import SavedSheet, as_typed, same
from mixsheet.templates.marks import EXTENT_MARK
from mixsheet.xlsx.addresses import Box, Place, address
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.package import DefinedName


def moved_sheets(record: Record, book: Returned) -> dict[str, Finding]:
    """The sheets whose cells are no longer where they were, and so cannot be compared one by one."""
    found = {
        name: Finding("sheet missing", name, "", "a sheet", "deleted or renamed")
        for name in record.sheets
        if name not in book.package.sheets
    }
    for sheet, before, after in _changed_extents(record, book):
        saved = book.sheet(sheet)
        # Only the name was changed, if the cells still are where they were.
        if saved and any(changed_cells(record.sheets[sheet], saved, ())):
            now = f"cells {after.address()}; undo that, or this sheet cannot be checked"
            found[sheet] = Finding("rows or columns moved", sheet, "", f"cells {before.address()}", now)
    return found


def has_moved_columns(record: Record, book: Returned, sheet: str) -> bool:
    return any(on == sheet and was[1::2] != now[1::2] for on, was, now in _changed_extents(record, book))


def _changed_extents(record: Record, book: Returned) -> Iterator[tuple[str, Box, Box]]:
    now = {name.name.lower(): name.target() for name in book.package.defined_names if name.scope is None}
    for name, formula in record.names.items():
        before, after = DefinedName(name, formula, None).target(), now.get(name.lower())
        if not (name.startswith(EXTENT_MARK) and before and after):
            continue
        if before[0] == after[0] and before[0] in record.sheets and before != after:
            yield before[0], before[1], after[1]


def changed_names(record: Record, book: Returned, moved: Collection[str]) -> Iterator[Finding]:
    """Find our names that changed, or that a sheet's own name now takes the place of."""
    now = defaultdict(list)
    for name in book.package.defined_names:
        now[name.name.lower()].append(name)
    for key, formula in record.names.items():
        target = DefinedName(key, formula, None).target()
        if target and target[0] in moved:
            continue
        if not any(name.scope is None for name in now[key.lower()]):
            yield Finding("name changed", "", key, formula, "deleted")
        for name in now[key.lower()]:
            was, is_now = CellFormula(formula, "", 0, 0), CellFormula(name.formula, "", 0, 0)
            if name.formula != formula and not is_now.meaning.same_as(was.meaning):
                yield Finding("name changed", name.scope or "", key, formula, name.formula)


def changed_cells(original: OriginalSheet, saved: SavedSheet, moved: Collection[str]) -> Iterator[Finding]:
    yield from _changed_formulas(original, saved, moved)
    fixed = [
        place
        for place, value in original.values.items()
        if place not in original.roles
        and (place in saved.formulas or not same(value, saved.values.get(place)))
    ]
    for place in fixed:
        was = shown(original.values[place])
        yield Finding("fixed cell changed", saved.name, address(*place), was, saved.content(place))
    filled = saved.values.keys() | saved.formulas.keys()
    strays = filled - original.formulas.keys() - original.values.keys() - original.roles.keys()
    kind: Kind = "typed outside the inputs"
    for box in stretches(strays):
        yield Finding(kind, saved.name, box.address(), EMPTY, saved.content(box[:2]))


def _changed_formulas(
    original: OriginalSheet, saved: SavedSheet, moved: Collection[str]
) -> Iterator[Finding]:
    @cache
    def is_intact(was: CellFormula, now: CellFormula) -> bool:
        if (was.text, was.row, was.column, was.array) == (now.text, now.row, now.column, now.array):
            return True
        # References to a sheet that has moved have followed it, or were lost with their cells.
        followed = any(sheet in was.text for sheet in moved) and (
            was.outline == now.outline or "#REF!" in now.text
        )
        return followed or was.meaning.same_as(now.meaning)

    changed: dict[object, list[Place]] = defaultdict(list)
    for place, was in original.formulas.items():
        now = saved.formulas.get(place)
        if not (now and is_intact(was, now)):
            changed[now and now.meaning].append(place)
    for box in sorted(box for places in changed.values() for box in stretches(places)):
        was_typed = as_typed(original.formulas[box[:2]], box[:2])
        yield Finding("formula changed", saved.name, box.address(), was_typed, saved.content(box[:2]))
