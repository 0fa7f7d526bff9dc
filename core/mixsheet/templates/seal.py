"""A template's record of itself, by which any later release can tell what was changed in it.

It is JSON on a hidden sheet, under its SHA-256 digest. docs/quality-control.md has the format.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from operator import itemgetter
from typing import Any, Literal

from mixsheet.sheets.layout import Book, Content, Formula, Sheet
from mixsheet.templates.marks import EXTENT_MARK, HELPER_MARK, INPUT_MARK, LIMIT_MARK
from mixsheet.xlsx.addresses import Box, address
from mixsheet.xlsx.formula_text import runs
from mixsheet.xlsx.package import DefinedName
from mixsheet.xlsx.values import Moment, plain, serial_date

SEAL_SHEET = "Seal"
SEAL_VERSION = 1
SEAL_MARK = f"{HELPER_MARK}seal"
# Each piece ends in this sign, so that no program trims its spaces.
PIECE_END = "|"

_PIECE = 8000
SEAL_CAPTION = "What this workbook held when it was made. `mixsheet check` reads it: leave it as it is."

# An override replaces a limit that is in force, so even filling a blank one changes what passes.
Role = Literal["measurement", "view", "limit", "override"]


@dataclass(frozen=True)
class Tests:
    """Input rows that hold test results, a specimen to a row. Columns count from the sheet's left edge.

    Attributes:
        parts: The columns of each kind of result that is never the same twice.
        rows_per_set: For sets in fixed blocks. Otherwise the rows are a log, which may be sorted.
        set_columns: In a log, the columns whose labels name a set.
        row_columns: In a log, further labels that name a row of the set.
        guarded_columns: Columns in which even filling a blank decides what counts or is paid.
    """

    __test__ = False

    sheet: str
    box: Box
    parts: Sequence[Sequence[int]]
    rows_per_set: int = 0
    set_columns: Sequence[int] = ()
    row_columns: Sequence[int] = ()
    guarded_columns: Sequence[int] = ()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def sealed_text(cells: Mapping[tuple[int, int], float | str]) -> str:
    """Return the record that these cells of the sheet hold, or "" if it does not match its digest."""
    texts = [str(value) for _, value in sorted(cells.items())]
    text = "".join(piece.removeprefix(PIECE_END).removesuffix(PIECE_END) for piece in texts[2:])
    return text if text and digest(text) == texts[1] else ""


def seal(book: Book, tests: Sequence[Tests] = ()) -> Book:
    """Add the record to a finished book. It holds no measurement."""
    inputs = [
        (role, *target)
        for name, formula in book.names.items()
        if (role := _role(name)) and (target := DefinedName(name, formula, None).target())
    ]
    sheets = {}
    for number, sheet in enumerate(book.sheets, 1):
        sheets[sheet.name] = _described(sheet, [(role, box) for role, on, box in inputs if on == sheet.name])
        # Inserting or deleting a row or column changes this name.
        last = [max(map(itemgetter(axis), sheet.cells), default=0) for axis in (0, 1)]
        book.names[f"{EXTENT_MARK}{number}"] = Box(0, 0, *last).absolute(sheet.name)
    page = Sheet(SEAL_SHEET, protected=True, hidden=True)
    book.names[SEAL_MARK] = page.ref(0, 0)
    record = {
        "version": SEAL_VERSION,
        "names": book.names,
        "sheets": sheets,
        "tests": [{k: v for k, v in asdict(t).items() if v or k != "guarded_columns"} for t in tests],
    }
    # A workbook reads _x0041_ as a letter.
    text = json.dumps(record, separators=(",", ":")).replace("_x", r"\u005fx")
    pieces = [PIECE_END + text[at : at + _PIECE] + PIECE_END for at in range(0, len(text), _PIECE)]
    page.put_column(0, 0, [SEAL_CAPTION, digest(text), *pieces])
    book.sheets.append(page)
    return book


def _role(name: str) -> Role | None:
    if name.startswith(LIMIT_MARK):
        return "override" if name.startswith(f"{LIMIT_MARK}own_") else "limit"
    if name.startswith(INPUT_MARK):
        return "view" if name.startswith(f"{INPUT_MARK}view_") else "measurement"
    return None


def _text(formula: Content) -> str:
    assert isinstance(formula, Formula)
    text = formula.text
    return "{" + text[1:].removeprefix("=") if text[0] == "{" else text.removeprefix("=")


def _described(sheet: Sheet, inputs: Sequence[tuple[Role, Box]]) -> dict[str, Any]:
    free = [box for role, box in inputs if role in ("measurement", "view")]
    skipped = set().union(*(box.cells() for box in (*free, *sheet.filled)))
    filled = [(box.address(), _text(sheet.cells[box[:2]].content)) for box in sheet.filled]
    formulas, values = {}, {}
    for place in [place for place in sheet.cells if place not in skipped]:
        content = sheet.cells[place].content
        if isinstance(content, Formula):
            formulas[place] = _text(content)
        elif (value := plain(content)) not in (None, ""):
            values[address(*place)] = serial_date(value) if isinstance(value, Moment) else value
    return {
        "inputs": [(role, box.address()) for role, box in inputs],
        "formulas": filled + [(box.address(), first.text) for box, first in runs(sheet.name, formulas)],
        "values": values,
        "formats": sorted(
            {style.num_format for _, style in sheet.cells.values() if style and style.num_format}
        ),
        "merges": [box.address() for box in sheet.merges],
        "hidden": sheet.hidden,
        "hidden_rows": sorted(sheet.hidden_rows),
        "hidden_columns": sorted(sheet.hidden_columns),
        "rule_texts": sorted(
            {
                str(text)
                for r in sheet.validations
                for text in (r.message, r.prompt, r.source, r.minimum, r.maximum)
            }
            | {when.formula for when in sheet.conditional_formats}
        ),
    }
