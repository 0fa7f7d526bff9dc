"""Entries of an earlier copy that have since been changed or deleted. Filling a blank is no change."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

from mixsheet.checking.findings import EMPTY, Finding, Kind, Stored, shown
from mixsheet.checking.record import OriginalSheet
from mixsheet.checking.saved import SavedSheet, same
from mixsheet.templates.labels import label
from mixsheet.templates.seal import Tests
from mixsheet.wording import listed
from mixsheet.xlsx.addresses import MAX_COLUMNS, Box, address

Row = dict[int, float | str]  # By column.
Key = Callable[[int, Row], Hashable]

# A new row that has taken an old one's place or name has fewer of its entries than this.
_ALIKE = 0.5
_CANDIDATES = 50


def changed_entries(
    original: OriginalSheet, tables: Sequence[Tests], earlier: SavedSheet, saved: SavedSheet
) -> Iterator[Finding]:
    logs = [tests for tests in tables if not tests.rows_per_set]
    for place, was in earlier.values.items():
        if original.roles.get(place) == "measurement" and not any(log.box.holds(*place) for log in logs):
            yield from _difference(saved.name, place, was, saved.values.get(place))
    for tests in tables:
        if not tests.rows_per_set:
            yield from changed_rows(tests, earlier, saved)
            continue
        old = _rows(tests.box._replace(right=MAX_COLUMNS), earlier)
        for number, row in _rows(tests.box._replace(right=MAX_COLUMNS), saved).items():
            typed = {column: value for column, value in row.items() if (number, column) in original.roles}
            yield from _newly_decided(tests, saved.name, number, old.get(number, {}), typed)


def _difference(sheet: str, place: tuple[int, int], was: Stored, now: Stored) -> Iterator[Finding]:
    if not same(was, now):
        kind: Kind = "entry deleted" if now is None else "entry changed"
        yield Finding(kind, sheet, address(*place), shown(was), shown(now))


def _rows(box: Box, sheet: SavedSheet) -> dict[int, Row]:
    """Rows below the box count too: inserting rows pushes entries there."""
    rows: dict[int, Row] = defaultdict(dict)
    for (row, column), value in sheet.values.items():
        if row >= box.top and box.left <= column <= box.right:
            rows[row][column] = value
    return rows


def changed_rows(log: Tests, earlier: SavedSheet, saved: SavedSheet) -> Iterator[Finding]:
    """Find the earlier rows that changed, wherever they now stand: a log may be sorted."""
    old, new = _rows(log.box, earlier), _rows(log.box, saved)
    names = [*log.set_columns, *log.row_columns]

    def by(columns: Sequence[int]) -> Key:
        return lambda _, row: tuple(label(row.get(column)) for column in columns)

    # Most rows are where they were, and as they were.
    for number in [number for number, row in old.items() if new.get(number) == row]:
        del old[number], new[number]
    everything = by(range(log.box.left, log.box.right + 1))
    keys = [by(names), *map(by, log.parts), lambda number, _: number]
    # Rows that kept every entry are paired first, so that a changed row cannot take the partner of one.
    steps = [(everything, 1.0), *((key, 1.0) for key in keys), *((key, _ALIKE) for key in keys)]
    for key, least in steps:
        for was, number, now in _pair(old, new, key, least):
            for column, value in was.items():
                yield from _difference(saved.name, (number, column), value, now.get(column))
            yield from _newly_decided(log, saved.name, number, was, now)
    # A test that comes already void, or repeated, can hide a failure that no earlier copy showed.
    for number, row in new.items():
        yield from islice(_newly_decided(log, saved.name, number, {}, row), 1)
    for number, row in old.items():
        cells = Box(number, min(row), number, max(row)).address()
        name = ", ".join(shown(row[column]) for column in names if column in row) or "entries"
        yield Finding(
            "entry deleted",
            saved.name,
            cells,
            f"{name}, in this row of the earlier copy",
            "nowhere in the log",
        )


def _newly_decided(log: Tests, sheet: str, number: int, was: Row, now: Row) -> Iterator[Finding]:
    for column in log.guarded_columns:
        if column not in was and label(now.get(column)) not in ("", "ORIGINAL"):
            yield Finding(
                "status or decision typed", sheet, address(number, column), EMPTY, shown(now[column])
            )


def _pair(old: dict[int, Row], new: dict[int, Row], key: Key, least: float) -> Iterator[tuple[Row, int, Row]]:
    """Take out the rows with one key that share at least a share `least` of the old row's entries."""
    waiting: dict[Hashable, dict[int, Row]] = defaultdict(dict)
    for number, row in new.items():
        waiting[key(number, row)][number] = row
    for number, was in list(old.items()):
        candidates = waiting[key(number, was)]
        nearest = [*({number} & candidates.keys()), *islice(candidates, _CANDIDATES)]
        shares = {
            at: sum(same(v, candidates[at].get(c)) for c, v in was.items()) / len(was) for at in nearest
        }
        best = max(shares, key=shares.__getitem__, default=None)
        if best is not None and shares[best] >= least:
            del old[number], candidates[best]
            yield was, best, new.pop(best)


def added_readings(log: Tests, earlier: SavedSheet, saved: SavedSheet) -> Iterator[str]:
    """Note the sets that gained readings. A retest may be honest, but can pass a failed set."""
    before, now = _readings(log, earlier), _readings(log, saved)
    if grown := dict.fromkeys(key[0] for key, count in before.items() if now[key] > count):
        yield (
            f"{saved.name}: results were added to these earlier sets, which changes their means: "
            f"{listed([', '.join(names) for names in grown])}."
        )


def _readings(log: Tests, sheet: SavedSheet) -> Counter[tuple[tuple[str, ...], int]]:
    """How many numbers each named set has in each column of results."""
    first = min(map(min, log.parts), default=log.box.right + 1)
    found: Counter[tuple[tuple[str, ...], int]] = Counter()
    for row in _rows(log.box, sheet).values():
        names = tuple(label(row.get(column)) for column in log.set_columns)
        if all(names):
            found.update((names, at) for at, value in row.items() if at >= first and isinstance(value, float))
    return found
