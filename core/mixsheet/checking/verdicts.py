"""The lots, or the design, whose verdict or pay is not what it was in an earlier copy."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from mixsheet.checking.findings import CheckReport, Finding, VerdictChange
from mixsheet.checking.record import Record, Returned
from mixsheet.checking.saved import SavedSheet, same_shown
from mixsheet.marshall.verdict import FAIL, PASS
from mixsheet.templates.labels import label, words
from mixsheet.templates.marks import RESULT_MARK
from mixsheet.xlsx.addresses import address
from mixsheet.xlsx.calculate import Calculation

_DESIGN_VERDICT = f"{RESULT_MARK}verdict"
_COLUMNS = ("verdict", "lot", "mix", "pay", "laid", "decision")


class _Lot(NamedTuple):
    """`verdict` ends with the pay. `tonnes` is "" while the lot has no verdict that it could be paid on."""

    cell: str
    name: str
    verdict: str
    tonnes: str = ""
    is_decided: bool = False


def compare_verdicts(
    record: Record, book: Returned, calculation: Calculation | None, earlier: Returned, report: CheckReport
) -> None:
    """Put the changes first in the report. Those of a failed or decided lot are findings, however honest."""
    if target := record.target("qc_lot_verdict"):
        sheet, read = target[0], _lots
    elif record.target(_DESIGN_VERDICT) and calculation:
        sheet, read = "Report", _design
    else:
        return
    old = read(record, earlier, None)
    if old is None:
        old = read(record, earlier, Calculation(earlier.package)) or {}
    new, findings = read(record, book, calculation) or {}, []
    for key, lot in old.items():
        current = new.get(key, _Lot("", "", "no such lot"))
        was, now = lot.verdict, current.verdict
        if lot.tonnes and current.tonnes and lot.tonnes != current.tonnes:
            was, now = f"{was}, {lot.tonnes}", f"{now}, {current.tonnes}"
        if same_shown(was, now):
            continue
        report.changes.append(VerdictChange(lot.name, was, now))
        if was.startswith(FAIL) and not now.startswith(FAIL):
            findings.append(Finding("no longer fails", sheet, current.cell, was, now, lot.name))
        elif lot.is_decided:
            findings.append(Finding("changed after the decision", sheet, current.cell, was, now, lot.name))
    report.findings[:0] = findings


def _design(record: Record, book: Returned, calculation: Calculation | None) -> dict[Hashable, _Lot] | None:
    """Return a design as one lot. Saved values are not used, as they may be stale."""
    if not (calculation and (target := record.target(_DESIGN_VERDICT))):
        return None
    return {"": _Lot("", "the design", str(calculation.value(target[0], *target[1][:2])))}


def _lots(record: Record, book: Returned, calculation: Calculation | None) -> dict[Hashable, _Lot] | None:
    """Return the lots as calculated, or else as saved. None if they were saved without values."""
    targets = {key: target for key in _COLUMNS if (target := record.target(f"qc_lot_{key}"))}
    sheet, box = targets["verdict"]
    columns = () if calculation else [own.left for _, own in targets.values()]
    if sheet not in book.package.sheets:
        return None
    saved = SavedSheet(book.package, sheet, columns)
    if not (calculation or saved.has_results):
        return None
    found: dict[Hashable, _Lot] = {}
    last = box.bottom if calculation else max(row for row, _ in saved.values)
    for row in range(box.top, last + 1):
        cells: dict[str, Any] = {
            key: calculation.value(sheet, row, own.left) if calculation else saved.values.get((row, own.left))
            for key, (_, own) in targets.items()
        }
        verdict, lot, mix, pay, tonnes, decision = map(cells.get, _COLUMNS)
        if not verdict:
            continue
        is_payable = isinstance(tonnes, float) and (decision or str(verdict).startswith((PASS, FAIL)))
        # In version 1, which has no pay, two mixes may use one label.
        found[label(lot) if "pay" in targets else (label(lot), label(mix))] = _Lot(
            address(row, box.left),
            f"lot {words(lot)} of {words(mix)}",
            f"{verdict} (pay {pay:.2f} %)" if isinstance(pay, float) else str(verdict),
            f"{tonnes:,.10g} t" if is_payable else "",
            bool(decision),
        )
    return found
