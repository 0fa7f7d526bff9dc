"""Which cells a formula reads, and which of a workbook's formulas read ours."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from mixsheet.xlsx.addresses import MAX_COLUMNS, Box, address
from mixsheet.xlsx.edit import reachable
from mixsheet.xlsx.markup import FORMULA_TAGS, letters_of, unescape
from mixsheet.xlsx.package import NAME_PREFIX, Package
from mixsheet.xlsx.sheet_xml import SheetXml
from mixsheet.xlsx.tokens import Token, other_file, reference, substituted, table_items, tokens, unquoted

_FORMULA_TEXT = re.compile(rb"<f\b[^>/]*>([^<]+)")


class Reading(NamedTuple):
    """Cells that something reads. A Table's column is given by its `heading`, with no sheet or box."""

    reader: str
    sheet: str | None
    box: Box | None
    heading: str | None = None


def without_references(formula: str) -> str:
    """Return the formula with "@" for each reference, lost ones included.

    >>> without_references('''IF($A1>0,"B2",SUM('My log'!C2:C9))''')
    'IF(@>0,"B2",SUM(@))'
    """

    def masked(token: Token) -> str:
        return "@" if token["cells"] or (token["error"] or "").startswith("#REF!") else token[0]

    return re.sub("@(?::?@)+", "@", substituted(formula, masked))


def references_in(formula: str, home: str | None, reader: str = "", spread: int = 0) -> Iterator[Reading]:
    """Yield what a formula on the sheet `home` reads, where `spread` columns to its right share it."""
    for token in tokens(formula):
        if token["items"]:
            yield from (Reading(reader, None, None, heading) for heading in table_items(token["items"])[1])
        elif token["cells"] and not other_file(token["prefix"] or ""):
            prefix, box, moves = reference(token["prefix"], token["cells"])
            box = box._replace(right=min(MAX_COLUMNS - 1, box.right + (spread if moves[3] else 0)))
            for sheet in unquoted(prefix).split(":") if prefix else [home]:
                yield Reading(reader, sheet, box)


def boxes_read(sheet: SheetXml) -> set[Box]:
    """The cells of a sheet that its formulas read. One formula stands for all that differ only by row."""
    distinct: dict[bytes, bytes] = {}
    for block in sheet.blocks():
        distinct |= {text.translate(None, b"0123456789"): text for text in _FORMULA_TEXT.findall(block)}
    found = (one for text in distinct.values() for one in references_in(unescape(text), sheet.name))
    return {one.box for one in found if one.box and one.sheet == sheet.name}


def users_references(
    package: Package, logs: Collection[str], our_sheets: Collection[str]
) -> Iterator[Reading]:
    """The references of every formula, rule, chart, pivot table and name but ours on these sheets."""
    worksheets = package.related(package.workbook_part, "worksheet")
    for name, part in package.sheets.items():
        if name not in our_sheets and part in worksheets:
            if name in logs:
                yield from _of_sheet(SheetXml.of(package, name), package.our_columns(name))
            else:
                yield from _of_sheet(SheetXml(package, name), ())
    yield from _of_objects(package, our_sheets)
    for defined in package.defined_names:
        if not defined.name.lower().startswith((NAME_PREFIX, "_xlnm.")):
            yield from references_in(defined.formula, defined.scope, f"the name {defined.name}")


def _of_sheet(sheet: SheetXml, skipped: Collection[int]) -> Iterator[Reading]:
    for block in sheet.cells(rb"(?!%b\d)[A-Z]+" % letters_of(skipped), formulas_only=True):
        for row, column, _, formula, shared in block:
            if formula:
                spread = shared.right - column if shared else 0
                yield from references_in(
                    formula, sheet.name, f"the formula in {address(row, column, sheet.name)}", spread
                )
    for rule in sheet.frame().iter(*FORMULA_TAGS):
        yield from references_in(rule.text or "", sheet.name, f"a rule or sparkline on {sheet.name}")


def _of_objects(package: Package, our_sheets: Collection[str]) -> Iterator[Reading]:
    for part in sorted(reachable(package, [""], avoiding=[package.sheets[name] for name in our_sheets])):
        for chart in package.related(part, "chart") + package.related(part, "chartEx"):
            for formula in package.xml(chart).iter("{*}f"):
                yield from references_in(formula.text or "", None, "a chart")
    for cache in package.related(package.workbook_part, "pivotCacheDefinition"):
        for source in package.xml(cache).iter("{*}worksheetSource"):
            yield from references_in(source.get("ref", ""), source.get("sheet"), "a pivot table")
