"""Sharing the text of filled-down formulas, so that a column is stored and parsed once, not once a row."""

import re
from collections.abc import Iterator

from mixsheet.xlsx.addresses import Box
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.markup import free_shared_index, unescape
from mixsheet.xlsx.serialise import formula_element

_PLAIN_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>(<f(?: a?ca="\w+")*>([^<]+)</f>)')
# Excel shares no formula with a sheet's name, an array constant or a computed range ([MS-XLSB],
# SharedParsedFormula). Given one, it may repeat the top row's reference in every row, and fail to save.
_UNSHARED = re.compile(r'(?:"[^"]*"|[^"])*?(?:[!{[]|\):|:\w+\()')

_Run = list[re.Match[bytes]]


def filled_elements(formula: CellFormula, box: Box, index: int) -> list[bytes]:
    """Return the XML of a formula in each cell of a column, shared under `index` if Excel allows it."""
    top = formula.text if box[:2] == (formula.row, formula.column) else formula.at(*box[:2])
    if _UNSHARED.match(top):
        return [formula_element(top), *(formula_element(formula.at(*place)) for place in box.cells()[1:])]
    first = formula_element(top, f' t="shared" ref="{box.address()}" si="{index}"')
    return [first, *[b'<f t="shared" si="%d"/>' % index] * (box.height - 1)]


def with_shared_formulas(sheet: bytes) -> bytes:
    """A worksheet's XML for ironcalc only: Excel cannot share every formula.

    >>> with_shared_formulas(b'<c r="B1"><f>S!A1</f></c><c r="B2"><f>S!A2</f></c>')
    b'<c r="B1"><f t="shared" ref="B1:B2" si="0">S!A1</f></c><c r="B2"><f t="shared" si="0"/></c>'
    """
    edits = []
    runs = (run for run in _runs(sheet) if len(run) > 1)
    for index, (top, *rest) in enumerate(runs, free_shared_index([sheet])):
        span = b"%b%b:%b%b" % (*top.group(1, 2), *rest[-1].group(1, 2))
        edits.append((*top.span(3), b'<f t="shared" ref="%b" si="%d">%b</f>' % (span, index, top[4])))
        edits += [(*cell.span(3), b'<f t="shared" si="%d"/>' % index) for cell in rest]
    pieces, done = [], 0
    for start, end, element in sorted(edits):
        pieces += [sheet[done:start], element]
        done = end
    return b"".join([*pieces, sheet[done:]])


def _runs(sheet: bytes) -> Iterator[_Run]:
    """The stretches of a column in which each formula is the top one filled down."""
    open_runs: dict[bytes, tuple[CellFormula, _Run]] = {}
    for cell in _PLAIN_FORMULA.finditer(sheet):
        row = int(cell[2]) - 1
        if cell[1] in open_runs:
            top, run = open_runs[cell[1]]
            if row == top.row + len(run) and top.is_saved_as(cell[4], row):
                run.append(cell)
                continue
            yield run
        open_runs[cell[1]] = CellFormula(unescape(cell[4]), "", row, 0), [cell]
    yield from (run for _, run in open_runs.values())
