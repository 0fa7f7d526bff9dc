"""Findings in a laboratory's words: which lot and column, dates as dates, and a revision as one finding."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from mixsheet.checking.findings import EMPTY, Finding
from mixsheet.checking.record import Record, Returned
from mixsheet.templates.labels import label, words
from mixsheet.templates.marks import INPUT_MARK, LIMIT_MARK
from mixsheet.xlsx.addresses import Box, Place
from mixsheet.xlsx.values import EPOCH

_CELLS = re.compile(r"[A-Z]+\d+(:[A-Z]+\d+)?")
_SERIAL = re.compile(r"\d{4,6}(\.\d+)?")
_DATED = re.compile(f"({INPUT_MARK}|{LIMIT_MARK})(\\w+_)?(date|from)")
_BRACKETS = re.compile(r" \((blank|optional)[^)]*\)")


class Namer:
    def __init__(self, record: Record, book: Returned) -> None:
        self._record, self._book = record, book
        self._dates = [t for name in record.names if _DATED.fullmatch(name) and (t := record.target(name))]

    def findings(self, findings: Sequence[Finding]) -> list[Finding]:
        """Return the findings named, with those of one revision of a job mix as one."""
        groups: dict[Hashable, list[Finding]] = defaultdict(list)
        for number, finding in enumerate(findings):
            if (
                finding.about
                or finding.sheet not in self._record.sheets
                or not _CELLS.fullmatch(finding.cells)
            ):
                groups[number].append(finding)
                continue
            box = Box.parse(finding.cells)
            revision = self._revision(finding.sheet, box[:2]) if finding.kind == "limit changed" else None
            groups[revision or number].append(self._named(finding, box, of_revision=bool(revision)))
        return [_as_one(key, group) if isinstance(key, str) else group[0] for key, group in groups.items()]

    def _named(self, finding: Finding, box: Box, *, of_revision: bool) -> Finding:
        sheet, place = finding.sheet, box[:2]
        if finding.kind == "entry deleted" and finding.now != EMPTY:
            return finding  # A whole row, in the earlier copy's place.
        parts = [
            "" if of_revision else self._row(sheet, place),
            self._column(sheet, place) if box.width == 1 else "",
        ]
        was, now = (self._dated(sheet, place, text) for text in (finding.was, finding.now))
        return replace(finding, was=was, now=now, about=": ".join(filter(None, parts)))

    def _dated(self, sheet: str, place: Place, text: str) -> str:
        if _SERIAL.fullmatch(text) and any(on == sheet and box.holds(*place) for on, box in self._dates):
            return (EPOCH + dt.timedelta(float(text))).date().isoformat()
        return text

    def _text(self, sheet: str, place: Place) -> str:
        """Return a cell's words: as mixsheet wrote them if it is fixed, else as they are now."""
        original, saved = self._record.sheets[sheet], self._book.sheet(sheet)
        value = None if place in original.roles else original.values.get(place)
        value = value or (saved.values.get(place) if saved else None)
        return _BRACKETS.sub("", self._dated(sheet, place, words(value)))

    def _row(self, sheet: str, place: Place) -> str:
        """Return the labels of a row of tests, such as "lot L1, sample 2"."""
        log = next((t for t in self._record.tests if t.sheet == sheet and not t.rows_per_set), None)
        if not log or place[0] < log.box.top:
            return ""
        labels = [
            f"{self._text(sheet, (log.box.top - 1, column)).lower()} {own}"
            for column in (*log.set_columns, *log.row_columns)
            if (own := self._text(sheet, (place[0], column)))
        ]
        return ", ".join(labels)

    def _column(self, sheet: str, place: Place) -> str:
        """Return the heading of a cell in a table, or else the label of an input in a form."""
        original = self._record.sheets[sheet]
        boxes = [box for _, box in original.inputs if box.holds(*place)]
        columns = [
            box for box in boxes or (box for box, _ in original.runs) if box.holds(*place) and box.height > 1
        ]
        # Sets in blocks share the headings above the first.
        tables = [t.box for t in self._record.tests if t.sheet == sheet and t.box.top <= place[0]]
        if columns and (heading := self._text(sheet, ((tables or columns)[0].top - 1, place[1]))):
            return heading
        return self._text(sheet, (place[0], 0)) if boxes and place[1] else ""

    def _revision(self, sheet: str, place: Place) -> str | None:
        """Return the name of the job mix, or of its revision, that a cell belongs to."""
        if names := self._record.target(f"{LIMIT_MARK}mix_name"):  # Version 1 has a column for each mix.
            row, left, _, right = names[1]
            is_mix = sheet == names[0] and place[0] >= row and left <= place[1] <= right
            return (self._text(sheet, (row, place[1])) or f"column {place[1] + 1}") if is_mix else None
        for unit, source in (("mix", "mix"), ("target_sieve_1", "mix"), ("limit", "limit")):
            own = self._record.target(LIMIT_MARK + (f"{unit}_mix" if unit == source else unit))
            mix, since = (self._record.target(f"{LIMIT_MARK}{source}_{key}") for key in ("mix", "from"))
            if own and mix and since and own[0] == sheet:
                name, date = (self._text(on, (place[0], box.left)) for on, box in (mix, since))
                if name and (date or source == "mix"):
                    return f"{self._spelling(name)} from {date}" if date else name
                return f"row {place[0] + 1} of {mix[0]}"
        return None

    def _spelling(self, name: str) -> str:
        """Return a mix's name as its first row of Job mixes has it."""
        target = self._record.target(f"{LIMIT_MARK}mix_mix")
        names = (self._text(target[0], place) for place in target[1].cells()) if target else ()
        return next((other for other in names if label(other) == label(name)), name)


def _as_one(revision: str, findings: list[Finding]) -> Finding:
    first = findings[0]
    if len(findings) == 1:
        return replace(first, about=f"{revision}: {first.about}")
    first = next((finding for finding in findings if finding.sheet == "Job mixes"), first)
    boxes = [Box.parse(finding.cells) for finding in findings if finding.sheet == first.sheet]
    cells = Box(*min(boxes)[:2], *max(boxes)[2:]).address()
    was = "; ".join(f"{finding.about} {finding.was}" for finding in findings if finding.was != EMPTY)
    now = "; ".join(f"{finding.about} {finding.now}" for finding in findings)
    return Finding("limit changed", first.sheet, cells, was or EMPTY, now, revision)
