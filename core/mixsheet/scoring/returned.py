"""A returned QC workbook as a log, with its own limits and its own verdicts on samples and lots."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mixsheet.errors import InputError
from mixsheet.marshall.specifications import Specification
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.sheets.summary import Section
from mixsheet.tables.choices import Choices
from mixsheet.tables.read import table_from_rows
from mixsheet.tables.table import Table
from mixsheet.templates.marks import KIND_MARK
from mixsheet.wording import listed

_MOST_PRINTED = 8
_QC_SHEETS = ("Job mixes", "Lots", "Samples", "Specimens", "Lot sheet")


@dataclass(frozen=True)
class Returned:
    """`specifications` and `objections` have an entry for each row of `table`.

    An objection is the workbook's verdict on the row's sample, unless that is a pass. It also covers the
    grading and the sample's labels, which the table does not show.
    """

    table: Table
    specifications: list[Specification | None]
    objections: np.ndarray
    lots: Section


def read_returned(path: Path, choices: Choices) -> Returned | None:
    """Return the specimens that count in a QC workbook, or None for any other file."""
    if choices.sheets or not _is_template(path):
        return None
    from mixsheet.templates.qc.records import read_records

    if (records := read_records(path)) is None:
        return None
    specimens = records.specimens
    if not specimens:
        raise InputError(f"{path} holds no specimens that count. Fill in its sheet {records.sheet} first.")
    headings = [key for key in specimens[0].cells if any(s.cells[key] is not None for s in specimens)]
    rows: list[list[object]] = [
        [f"Row on {records.sheet}", *headings],
        *([s.row, *map(s.cells.get, headings)] for s in specimens),
    ]
    table = table_from_rows(rows, str(path), choices, sheet=records.sheet, summaries=False)
    table.grid.path = path
    verdicts = [s.verdict.replace("pending", NOT_CHECKED, 1) for s in specimens]
    objections = np.array(["" if text.startswith(PASS) else text or NOT_CHECKED for text in verdicts], object)
    open_lots = [
        f"{lot.lot}, {lot.mix}: {lot.verdict}"
        for lot in sorted(records.lots, key=lambda lot: not lot.verdict.startswith(FAIL))
        if not lot.verdict.startswith(PASS)
    ]
    failed = sum(lot.verdict.startswith(FAIL) for lot in records.lots)
    left_out = [f"{count:,} ({reason})" for reason, count in records.left_out.items()]
    notes = [f"Specimens left out, as in the workbook: {listed(left_out, ', ')}."] if left_out else []
    notes += [f'Row numbers are those of the scored copy. Its column "{rows[0][0]}" gives the original row.']
    passed = len(records.lots) - len(open_lots)
    lots = Section(
        f"Lots in {path.name}",
        [f"{passed:,} pass, {failed:,} fail, {len(open_lots) - failed:,} not judged."],
        ("Lot", "Date", "Mix", "Tonnes", "Pay (%)", "Decision", "Verdict"),
        [
            [lot.lot, lot.date, lot.mix, lot.tonnes, lot.pay, lot.decision, lot.verdict]
            for lot in records.lots
        ],
        notes,
        spans=(1, 1, 1, 1, 1, 2, 4),
        decimals=1,
        digest=listed(open_lots, "\n", _MOST_PRINTED).splitlines(),
    )
    return Returned(table, [s.specification for s in specimens], objections, lots)


def _is_template(path: Path) -> bool:
    """Look for a template's mark without loading the templates, which most runs do not need."""
    try:
        with zipfile.ZipFile(path) as package, package.open("xl/workbook.xml") as workbook:
            names = workbook.read(2**24).decode(errors="replace")
    except Exception:
        return False  # The reader of tables says what is wrong with it.
    if f'"{KIND_MARK}"' not in names and all(f'name="{sheet}"' in names for sheet in _QC_SHEETS):
        raise InputError(
            f"{path} is a copy of a QC workbook that has lost its defined names, so its terms, retests and "
            "void tests cannot be read. Score the workbook that it was copied from, or name one --sheet."
        )
    return f'"{KIND_MARK}"' in names
