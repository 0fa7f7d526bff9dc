"""Writing the draft's changes into the sheets, and the list of sheets into the workbook."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from lxml import etree

from mixsheet.errors import InputError
from mixsheet.sharing.draft import Draft
from mixsheet.sharing.holders import holders
from mixsheet.sharing.links import renumbered
from mixsheet.sheets.patch.splice import spliced
from mixsheet.wording import stretches
from mixsheet.xlsx.addresses import Box, Place, address
from mixsheet.xlsx.edit import to_bytes
from mixsheet.xlsx.filling import filled_elements
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.markup import ROW_TAG, free_shared_index, unescape
from mixsheet.xlsx.serialise import cell_content, formula_element

_FOLDING = re.compile(rb"""\s(?:hidden|ht|customHeight|collapsed|outlineLevel)=["'][^"']*["']""")
_LINKED_FORMULA = re.compile(rb"<f\b([^>/]*)>([^<]*\[\d[^<]*)</f>")


def _new_cells(
    draft: Draft, sheet: str, rewritten: dict[Place, CellFormula | None], revalued: set[Place]
) -> dict[Place, bytes]:
    removed = draft.removed[sheet].cells
    if not (rewritten or revalued or removed):
        return {}
    cells = draft.book.cells(sheet)
    for place, first in cells.sharing.items():
        if (first in removed or first in rewritten) and place not in removed and place not in rewritten:
            rewritten[place] = cells.formulas[place]
    found, elements = {}, _elements(draft, sheet, rewritten)
    for place in removed.keys() | rewritten.keys() | revalued:
        tag, formula = cells.tags.get(place, {}), rewritten.get(place)
        if formula:
            rest = cell_content(cells.values.get(place), elements[place])
        elif place in rewritten:
            rest = cell_content(cells.values.get(place))
        elif place in removed:
            rest = b"/>"
        else:
            rest = cell_content(cells.values.get(place), cells.elements.get(place, b""))
        spills = formula.spills if formula else place not in rewritten
        kept = [b"s", b"cm"] if spills and place not in removed else [b"s"]
        start = b"".join([b' %b="%b"' % (key, tag[key]) for key in kept if key in tag])
        found[place] = b'<c r="%b"%b%b' % (address(*place).encode(), start, rest)
    return found


def _elements(draft: Draft, sheet: str, rewritten: dict[Place, CellFormula | None]) -> dict[Place, bytes]:
    """Return the XML of each new formula. Cells one under another that have the same one share its text."""
    rows: dict[tuple[CellFormula, int], list[int]] = defaultdict(list)
    for (row, column), formula in rewritten.items():
        if formula:
            rows[formula, column].append(row)
    found: dict[Place, bytes] = {}
    indices = count(free_shared_index(draft.book.xml[sheet].blocks()))
    for (formula, column), numbers in rows.items():
        for top, bottom in stretches(numbers):
            box = Box(top, column, bottom, column)
            if top < bottom:
                found |= dict(zip(box.cells(), filled_elements(formula, box, next(indices)), strict=True))
            else:
                kind = f' t="array" ref="{formula.array.address()}"' if formula.array else ""
                text = formula.text if box[:2] == (formula.row, formula.column) else formula.at(top, column)
                found[top, column] = formula_element(text, kind)
    return found


def _by_row(cells: dict[Place, bytes]) -> Iterator[tuple[int, bytes]]:
    rows = defaultdict(list)
    for (row, _), cell in sorted(cells.items()):
        rows[row + 1].append(cell)
    return ((number, b"".join(found)) for number, found in rows.items())


def _finished(draft: Draft, sheet: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Renumber links, and show emptied rows so that nobody types into rows out of sight."""
    rows = draft.removed[sheet].rows
    for block in blocks:
        if rows:
            block = ROW_TAG.sub(
                lambda row: _FOLDING.sub(b"", row[0]) if int(row[1]) - 1 in rows else row[0], block
            )
        if draft.files:
            block = _LINKED_FORMULA.sub(
                lambda f: formula_element(renumbered(unescape(f[2]), draft), f[1].decode()), block
            )
        yield block


def write_sheets(draft: Draft) -> None:
    for holder in holders(draft) if draft.files else ():
        if (text := renumbered(holder.formula.text, draft)) != holder.formula.text:
            holder.write(text)
    for sheet in draft.sheets:
        rewritten = {spot[1:]: formula for spot, formula in draft.rewritten.items() if spot.sheet == sheet}
        rewritten |= {spot[1:]: None for spot in draft.as_values if spot.sheet == sheet}
        cells = _new_cells(
            draft, sheet, rewritten, {spot[1:] for spot in draft.revalued if spot.sheet == sheet}
        )
        xml, frame = draft.book.xml[sheet], draft.frame(sheet)
        if cells:
            # Some readers look no further than this, and spills and helper cells can lie beyond it.
            rows, columns = zip(*cells.keys() | draft.book.cells(sheet).tags.keys(), strict=True)
            for size in frame.iterfind("{*}dimension"):
                size.set("ref", Box(min(rows), min(columns), max(rows), max(columns)).address())
        if cells or draft.files or to_bytes(frame) != to_bytes(xml.frame()):
            blocks = spliced(xml.blocks(), _by_row(cells), 0) if cells else xml.blocks()
            size = draft.package.size(xml.part) + sum(map(len, cells.values()))
            draft.edit.put_stream(xml.part, xml.assemble(frame, _finished(draft, sheet, blocks)), size)
    for part, root in draft.drawings.items():
        data = etree.tostring(root, encoding="UTF-8", xml_declaration=False)
        draft.edit.put_stream(part, [data], len(data))


def renumber_sheets(draft: Draft) -> None:
    """Put right whatever counts sheets by their position."""
    tabs = draft.root.findall("{*}sheets/{*}sheet")
    positions = {tab.get("name"): at for at, tab in enumerate(tabs)}
    shown = [at for at, tab in enumerate(tabs) if tab.get("state", "visible") == "visible"]
    if not shown:
        kinds = " and ".join(sorted(set(draft.gone.values())))
        raise InputError(
            f"{draft.package.path}: removing {kinds} would leave no sheet to see. Nothing was written."
        )
    if not draft.gone:
        return
    for element, name in draft.names.items():
        if name.scope in positions:
            element.set("localSheetId", str(positions[name.scope]))
    before = {str(at): name for at, name in enumerate(draft.package.sheets)}
    for view in draft.root.iterfind("{*}bookViews/{*}workbookView"):
        view.set("activeTab", str(positions.get(before.get(view.get("activeTab", "0")), shown[0])))
        view.attrib.pop("firstSheet", None)
