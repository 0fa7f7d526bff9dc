"""What a saved QC workbook of either version says, worked out afresh from what was typed in it.

The typed entries go into a new workbook, which is calculated. So there is one set of rules for the sheet and
for `score`, and an altered formula or a stale value in the saved file changes nothing.
"""

import datetime as dt
import zipfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from mixsheet.marshall.acceptance import AGENCY, VOID
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import Limit, Specification
from mixsheet.sheets.render import calculation_of
from mixsheet.templates.labels import words
from mixsheet.templates.qc.entries import KIND, Entries, Row
from mixsheet.templates.qc.ledger import HELD, TOP
from mixsheet.templates.qc.results import FINES, OF_SAMPLES, RESULTS, UNBOUNDED, WITH_SINGLE_LIMITS
from mixsheet.templates.qc.saved_limits import own_specifications
from mixsheet.templates.qc.typed import SavedTemplate, misplaced, read_entries
from mixsheet.templates.qc.version1 import migrated
from mixsheet.templates.qc.workbook import build, room_for
from mixsheet.xlsx.addresses import Box
from mixsheet.xlsx.package import DefinedName
from mixsheet.xlsx.values import EPOCH

_LEFT_OUT = {AGENCY: "the agency's", VOID: "void"}


class LotVerdict(NamedTuple):
    """`verdict` starts with pass, fail, pending or not checked. `pay` is in percent."""

    lot: str
    mix: str
    date: dt.date | None
    tonnes: float | None
    verdict: str
    pay: float | None
    decision: str


class SpecimenRecord(NamedTuple):
    """A specimen of a set that counts.

    Attributes:
        row: Its row on the sheet, counted from 1.
        cells: Its results under headings that the reader of logs knows. No result is None.
        specification: The limits on sets and specimens in its lot's revision, if that can be used.
        verdict: The workbook's on its sample, which also covers the grading and the sample's labels.
    """

    row: int
    cells: Row
    specification: Specification | None
    verdict: str


@dataclass(frozen=True)
class Records:
    """`left_out` counts by reason the specimens that are void, replaced, the agency's, or with no sample."""

    sheet: str
    specimens: list[SpecimenRecord]
    left_out: dict[str, int]
    lots: list[LotVerdict]


class Judged:
    """A workbook with these entries, calculated. `judged["lot_verdict"]` is a column; a blank is None.

    A `fault` is why no lot may be judged, where the entries themselves do not show it.
    """

    def __init__(self, entries: Entries, fault: str = "") -> None:
        rows = {
            unit: [{k: v for k, v in row.items() if k not in entries.model_inputs} for row in own]
            for unit, own in entries.rows.items()
        }
        self._book = build(replace(entries, rows=rows), room_for(0, entries, spare=False))
        self._calculation = calculation_of(self._book)
        self._columns: dict[str, list[Any]] = {}
        if fault:
            sheet, box = self._target("fault")
            self._calculation.enter(sheet, box.top, box.left, fault)

    def _target(self, name: str) -> tuple[str, Box]:
        target = DefinedName(name, self._book.names[f"qc_{name}"], None).target()
        assert target
        return target

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._columns:
            sheet, box = self._target(name)
            values = (self._calculation.value(sheet, *place) for place in box.cells())
            self._columns[name] = [None if value == "" else value for value in values]
        return self._columns[name]


def entries_of(book: SavedTemplate) -> Entries:
    """Return what was typed in a workbook of either version, with its laboratory's own specifications."""
    entries = migrated(book) if book.version == 1 else read_entries(book)
    entries.specifications = own_specifications(book, entries.rows["mix"])
    return entries


def read_records(path: Path) -> Records | None:
    """Return a QC workbook's specimens and lots, or None for any other file."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return None
    book = SavedTemplate(path)
    if book.kind != KIND:
        return None
    entries = entries_of(book)
    judged = Judged(entries, "" if book.version == 1 else misplaced(book))
    specimens, left_out = _specimens(entries, judged)
    lots = [
        LotVerdict(
            words(lot.get("lot")),
            words(lot.get("mix")),
            _date(lot.get("date")),
            judged["lot_laid"][at] or None,
            judged["lot_verdict"][at],
            judged["lot_pay"][at],
            words(lot.get("decision")),
        )
        for at, lot in enumerate(entries.rows["lot"])
        if judged["lot_verdict"][at]
    ]
    return Records("Log" if book.version == 1 else "Specimens", specimens, dict(left_out), lots)


def _date(serial: Any) -> dt.date | None:
    is_date = isinstance(serial, float) and 0 < serial < 2_900_000
    return (EPOCH + dt.timedelta(serial)).date() if is_date else None


def _specimens(entries: Entries, judged: Judged) -> tuple[list[SpecimenRecord], Counter[str]]:
    force, flow = entries.terms["force_unit"], entries.terms["flow_unit"]
    specifications = [_in_force(entries, judged, at) for at in range(len(entries.rows["mix"]))]
    has_dust = entries.terms["sieves"][-1] == 0.075
    found, left_out = [], Counter[str]()
    for at, typed in enumerate(entries.rows["specimen"]):
        number = judged["specimen_sample"][at]
        if not isinstance(number, float) or number < 0:
            if number is not None:
                left_out["void" if isinstance(number, str) else "with no sample"] += 1
            continue
        place = int(number) - 1
        sample, verdict = entries.rows["sample"][place], judged["sample_verdict"][place]
        is_sound = judged["sample_flag"][place] % 10 != HELD and judged["sample_lot_number"][place] > 0
        if is_sound and not judged["sample_set_lot"][place]:
            left_out[_LEFT_OUT.get(judged["sample_role"][place], "another test counts")] += 1
            continue
        revision = int(judged["sample_job"][place]) - 1
        mix = entries.rows["mix"][revision] if revision >= 0 else {}
        cells = {
            "Date": _date(sample.get("date")),
            "Mix": words(mix.get("mix")),
            "Lot": words(sample.get("lot")),
            "Set": f"{words(sample.get('lot'))} / {words(sample.get('label'))}",
            "Specimen": words(typed.get("name")),
            **{key.capitalize(): mix.get(key) for key in ("course", "contractor", "plant")},
            "Pb (%)": judged["sample_Pb"][place],
            "Gmb": judged["specimen_Gmb"][at],
            "Gmm": judged["sample_Gmm"][place],
            **{key: mix.get(key) for key in ("Gsb", "Gb")},
            f"Corrected stability ({force})": judged["specimen_stability"][at],
            f"Flow ({flow})": typed.get("flow"),
            "Passing 0.075 mm (%)": sample.get(FINES) if has_dust else None,
            **{heading: typed.get(key) for key, heading in entries.model_inputs.items()},
        }
        row = entries.log_rows[at] if entries.log_rows else at + TOP + 1
        found.append(SpecimenRecord(row, cells, specifications[revision] if mix else None, verdict))
    return found, left_out


def _in_force(entries: Entries, judged: Judged, at: int) -> Specification | None:
    """Return a revision's limits on specimens and sets, but not on lots, in the workbook's units."""
    mix = entries.rows["mix"][at]
    if judged["mix_state"][at] != "ready" or judged["fault"][0]:
        return None
    force = entries.terms["force_unit"]
    units = {"force": force, "flow": entries.terms["flow_unit"], "quotient": f"{force}/mm"}
    limits = []
    for key in OF_SAMPLES:
        level, unit = (
            judged[f"mix_level_{key}"][at].lower(),
            units.get(RESULTS[key].unit, QUANTITIES[key].unit),
        )
        columns = {} if level == "lot" else {level: ("least", "most")}
        columns |= {"specimen": ("floor", "ceiling")} if key in WITH_SINGLE_LIMITS else {}
        for applies_to, ends in columns.items():
            low, high = (
                end if abs(end) < UNBOUNDED else None for end in (judged[f"mix_{e}_{key}"][at] for e in ends)
            )
            if (low, high) != (None, None):
                limits.append(Limit(key, low, high, unit, "set" if applies_to == "set" else "specimen"))
    since = _date(mix.get("from"))
    title = f"{words(mix['mix'])}{f' from {since}' if since else ''}: {mix['specification']}"
    return Specification(title, title, "The workbook's Job mixes and Limits sheets", tuple(limits))
