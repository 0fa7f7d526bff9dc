"""Scored rows in standard units, which can be pooled over logs and broken down."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mixsheet.errors import InputError
from mixsheet.logs import audit
from mixsheet.logs.pooling import first_copies, joined
from mixsheet.logs.workings import headed
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.marshall.verdict import NOT_CHECKED, PASS
from mixsheet.scoring import conformity
from mixsheet.scoring.accuracy import Accuracy, accuracies
from mixsheet.scoring.accuracy import joined as joined_accuracy
from mixsheet.scoring.scored import Scored
from mixsheet.tables.added import STATUS_HEADING

FILE, SHEET, ROW, DATE = "File", "Sheet", "Row", "Date"
LABELS = {
    key: QUANTITIES[key].name.capitalize() for key in ("mix", "lot", "contractor", "plant", "course")
} | {"set": "Set", "specimen_id": "Specimen"}
NUMBERS = {
    key: headed(
        QUANTITIES[key].name.replace("stability", "Stability").replace("flow", "Flow"),
        QUANTITIES[key].shown_unit,
    )
    for key in ("Pb", "Gmb", "Gmm", "Gsb", "Va", "VMA", "VFA", "stability", "flow")
}
_BY_ROW = ("sound", "sets", "soaked", "limits", "doubts")


@dataclass(frozen=True)
class Results:
    """Columns of equal length by heading: texts, floats, and dates under `DATE`.

    Attributes:
        sets: The number of each row's set.
        limits: Each row's `Specification`, or None.
        doubts: What the columns do not show of a row, and could change a verdict: "is struck through".
    """

    columns: dict[str, np.ndarray]
    sound: np.ndarray
    sets: np.ndarray
    soaked: np.ndarray
    limits: np.ndarray
    doubts: np.ndarray
    accuracies: list[Accuracy]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.sound)

    def take(self, rows: np.ndarray) -> "Results":
        by_row: dict[str, Any] = {name: getattr(self, name)[rows] for name in _BY_ROW}
        return replace(
            self,
            columns={heading: values[rows] for heading, values in self.columns.items()},
            accuracies=[accuracy.take(rows) for accuracy in self.accuracies],
            **by_row,
        )


def results_of(scored: Scored) -> Results:
    table, fields, notes = scored.log.table, scored.log.fields, []
    columns = {FILE: np.full(len(table), str(table.path or table.name), object)}
    columns |= {SHEET: np.full(len(table), table.sheet, object)} if table.sheet else {}
    columns[ROW] = table.rows + 1.0
    if "date" in fields:
        try:
            columns[DATE] = fields["date"].values
        except InputError as error:
            notes.append(f"The dates were not used. {error}")
    columns |= {heading: fields[key].values for key, heading in LABELS.items() if key in fields}
    columns |= {
        heading: scored.found.values(key) for key, heading in NUMBERS.items() if key in scored.found.known
    }
    for heading in (audit.HEADING, conformity.HEADING):
        if (values := scored.column(heading)) is not None:
            columns[heading] = values
    for forecast in scored.forecasts:
        quantity = QUANTITIES.get(forecast.quantity or "")
        standard = replace(forecast, unit=quantity.unit) if quantity else forecast
        for end in ("", " low", " high"):
            if (values := scored.column(forecast.heading + end)) is not None:
                columns[standard.heading + end] = (
                    convert(values, quantity.kind, forecast.unit) if quantity else values
                )
    if (statuses := scored.column(STATUS_HEADING)) is not None:
        columns[STATUS_HEADING] = statuses
    # A disputed VFA does not make the row's stability any less a fair test of a prediction.
    sound = scored.findings.plausible(scored.workings) if scored.findings else np.ones(len(table), bool)
    sound = sound & ~scored.withdrawn
    limits, doubts = np.full(len(table), None), np.full(len(table), "", object)
    if scored.requirements and scored.judgement:
        limits = np.array([*scored.requirements.specifications, None], object)[scored.requirements.by_row]
        texts = scored.judgement.doubts.texts
        held = np.flatnonzero(texts != "")
        doubts[held] = [text.removeprefix(f"{NOT_CHECKED}: ") for text in texts[held].tolist()]
    if marks := scored.lost_in_copy:
        doubts[np.searchsorted(table.rows, list(marks))] = list(marks.values())
    sets = scored.sets
    return Results(
        columns, sound, sets.codes, sets.soaked, limits, doubts, accuracies(scored, sound), tuple(notes)
    )


def pooled(logs: Sequence[Results]) -> Results:
    """Return all rows of several logs, with a test that stands in more than one of them counted once."""
    if len(logs) == 1:
        return logs[0]
    lengths = [len(log) for log in logs]
    headings = dict.fromkeys(
        heading for log in sorted(logs, key=lambda log: -len(log.columns)) for heading in log.columns
    )
    headings[STATUS_HEADING] = headings.pop(STATUS_HEADING)
    columns = {heading: joined([log.columns.get(heading) for log in logs], lengths) for heading in headings}
    by_name = [{a.name: a for a in log.accuracies} for log in logs]
    together = [
        joined_accuracy([own.get(name) for own in by_name], lengths)
        for name in dict.fromkeys(name for own in by_name for name in own)
    ]
    by_row: dict[str, Any] = {name: np.concatenate([getattr(log, name) for log in logs]) for name in _BY_ROW}
    by_row["sets"] += np.repeat(np.cumsum([0, *lengths[:-1]]), lengths)
    keys = {"date": DATE, **LABELS, **NUMBERS}
    twins = first_copies(
        [{k: log.columns[h] for k, h in keys.items() if h in log.columns} for log in logs], lengths
    )
    is_first = twins == np.arange(len(twins))
    _unite(by_row["sets"], twins, columns.get(conformity.HEADING))
    repeats = int((~is_first).sum())
    notes: tuple[str, ...] = (
        (f"{repeats:,} rows repeat a test in another log, and are counted once.",) if repeats else ()
    )
    notes += tuple(note for log in logs for note in log.notes)
    return Results(columns, accuracies=together, notes=notes, **by_row).take(is_first)


def _unite(sets: np.ndarray, twins: np.ndarray, verdicts: np.ndarray | None) -> None:
    """Where a later log has more of a set, make it one set, which passes only if it does in both."""
    copies = np.flatnonzero(twins != np.arange(len(twins)))
    if verdicts is not None:
        worse = [
            i for i in copies.tolist() if verdicts[twins[i]].startswith(PASS) > verdicts[i].startswith(PASS)
        ]
        verdicts[twins[worse]] = verdicts[worse]
    renumbered = np.arange(sets.max() + 1)
    renumbered[sets[copies]] = sets[twins[copies]]
    sets[:] = renumbered[sets]


class Places:
    """Says where rows stand, naming their file and sheet only if there are others."""

    def __init__(self, results: Results) -> None:
        self._columns = columns = results.columns
        self._varying = [
            name for name in (FILE, SHEET) if name in columns and (columns[name] != columns[name][0]).any()
        ]

    def of(self, first: int, last: int) -> str:
        names = [self._columns[name][first] for name in self._varying]
        if FILE in self._varying:
            names[0] = Path(names[0]).name
        low, high = self._columns[ROW][first], self._columns[ROW][last]
        return " ".join([*names, f"rows {low:.0f}–{high:.0f}" if high > low else f"row {low:.0f}"])
