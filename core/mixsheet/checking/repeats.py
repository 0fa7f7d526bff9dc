"""Sets of results that are exactly those of another set, where chance cannot explain it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from mixsheet.checking.findings import Finding
from mixsheet.checking.saved import SavedSheet
from mixsheet.templates.labels import label
from mixsheet.templates.seal import Tests
from mixsheet.xlsx.addresses import Box

# A repeat is reported only if a log of this size and scatter would show one by chance less often.
BY_CHANCE = 1e-4
# Until the log shows otherwise, two readings are taken to agree one time in this many.
_USUAL_ODDS = 8

Readings = tuple[tuple[float | None, ...], ...]


def repeated_results(tests: Tests, saved: SavedSheet) -> Iterator[Finding]:
    sets = _sets(tests, saved)
    reported: dict[int, set[int]] = defaultdict(set)
    for columns in tests.parts:
        groups: dict[Readings, list[list[int]]] = defaultdict(list)
        for rows in sets:
            read = {row: _numbers(saved, row, columns) for row in rows}
            filled = {row: values for row, values in read.items() if set(values) != {None}}
            if filled:
                groups[tuple(sorted(filled.values(), key=repr))].append(list(filled))
        odds, pairs = _agreement(list(groups)), math.comb(sum(map(len, groups.values())), 2)
        for readings, (first, *copies) in groups.items():
            if copies and pairs * _chance(readings, odds) < BY_CHANCE:
                for rows in copies:
                    if not reported[rows[0]].issuperset(columns):
                        reported[rows[0]].update(columns)
                        source = f"the same as {_cells(first, columns)}"
                        yield Finding("results repeated", saved.name, _cells(rows, columns), "", source)


def _sets(tests: Tests, saved: SavedSheet) -> list[list[int]]:
    sets = defaultdict(list)
    for row in range(tests.box.top, tests.box.bottom + 1):
        labels = tuple(label(saved.values.get((row, column))) for column in tests.set_columns)
        if tests.rows_per_set:
            labels = (str((row - tests.box.top) // tests.rows_per_set),)
        sets[labels if all(labels) else row].append(row)
    return list(sets.values())


def _numbers(saved: SavedSheet, row: int, columns: Sequence[int]) -> tuple[float | None, ...]:
    values = (saved.values.get((row, column)) for column in columns)
    return tuple(round(value, 9) if isinstance(value, float) else None for value in values)


def _agreement(distinct: Sequence[Readings]) -> list[float]:
    """For each column, how often two readings agree. Copies count once, or they would excuse themselves."""
    odds = []
    for column in zip(*(row for readings in distinct for row in readings), strict=True):
        counts = Counter(value for value in column if value is not None)
        agreeing = sum(math.comb(count, 2) for count in counts.values())
        odds.append((agreeing + 1) / (math.comb(counts.total(), 2) + _USUAL_ODDS))
    return odds


def _chance(readings: Readings, odds: Sequence[float]) -> float:
    """Return the chance that another set gives these readings, in any order."""
    logs = (
        math.log(odd) for row in readings for value, odd in zip(row, odds, strict=True) if value is not None
    )
    return math.exp(min(0, math.lgamma(len(readings) + 1) + sum(logs)))


def _cells(rows: Sequence[int], columns: Sequence[int]) -> str:
    if rows[-1] - rows[0] < len(rows):
        return Box(rows[0], min(columns), rows[-1], max(columns)).address()
    return ", ".join(Box(row, min(columns), row, max(columns)).address() for row in rows)
