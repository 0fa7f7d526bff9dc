"""Several logs as one history: by quantity, in one unit, with each test counted once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mixsheet.errors import InputError
from mixsheet.learning.folds import group_codes
from mixsheet.logs.codes import firsts, joint, places
from mixsheet.logs.labels import levels
from mixsheet.logs.log import Log, recognise
from mixsheet.logs.measurements import Measurements, measure
from mixsheet.logs.roles import is_synthetic
from mixsheet.logs.workings import Workings, headed
from mixsheet.marshall.headings import Heading
from mixsheet.marshall.quantities import HEIGHT_READINGS, QUANTITIES, SET_LABELS
from mixsheet.marshall.units import convert
from mixsheet.tables.choices import Choices
from mixsheet.tables.chosen_rows import require_places
from mixsheet.tables.column import Column
from mixsheet.tables.grid import ColumnCells, Grid, column_cells
from mixsheet.tables.table import Table
from mixsheet.wording import capitalised, name_key
from mixsheet.xlsx.limits import ROW_LIMIT, too_many_rows

Quantities = Mapping[str, np.ndarray]

_RESULTS = ("stability", "flow")
_ALWAYS = ("Pb", "Gmb", "Gmm", "Gsb", *_RESULTS)
# Each lab reaches the same quantities by its own readings.
_READINGS = {"mass_air", "mass_ssd", "mass_water", "volume", "height", *HEIGHT_READINGS, "set_size"} | {
    "stability_uncorrected", "dial_reading", "ring_factor", "correction_ratio", "Pb_by_aggregate", "diameter"
}  # fmt: skip
# How far a copy of a value may lie from it, once saved as it was shown or converted to another unit.
_ROUNDING = {"Pb": 0.051, "Gmb": 0.00051, "stability": 0.051, "flow": 0.13}
_DIAMETERS = (101.6, 152.4)


@dataclass(frozen=True)
class Pool:
    """The rows of several logs as one table, whose messages name each row's own file, sheet and cell.

    Attributes:
        places: For each log, where each of its rows went. A repeated test goes where its first copy did.
        headings: The table's heading for each heading of the logs that it holds, by `name_key`.
        left_out: The headings that some logs lack.
    """

    table: Table
    places: list[np.ndarray]
    headings: dict[str, str]
    left_out: list[str]
    repeats: int


def pool_tables(tables: Sequence[Table], choices: Choices, wanted: Collection[str] = ()) -> Pool:
    """Pool tables as they were read. The choices are then spent: recognise the pool without them.

    A column in `wanted`, by heading or quantity, is kept even if only some tables have it. Stability and flow
    keep their unit if all the tables agree on it; everything else is in standard units.
    """
    require_places(choices, len(tables))
    logs = [recognise(table, choices, needed=_RESULTS, other_keys=wanted) for table in tables]
    found = [measure(log, Workings(log.table, False), set(log.fields), {}) for log in logs]
    used = {key: {own.known[key].unit for own in found if own.has(key)} for key in _RESULTS}
    shared = {key: units.pop() for key, units in used.items() if len(units) == 1}
    return pool(logs, list(map(quantities_of, logs, found)), wanted, shared)


def quantities_of(log: Log, found: Measurements) -> dict[str, np.ndarray]:
    """Return what a log states or implies, in standard units. Dates that could be either way are left out."""
    quantities = {}
    for key, quantity in QUANTITIES.items():
        if key in found.known and (key in _ALWAYS or key in log.fields):
            quantities[key] = found.values(key)
        elif key in log.fields:
            try:
                quantities[key] = log.fields[key].standard
            except InputError:
                if quantity.is_numeric:
                    raise
    quantities = {key: values for key, values in quantities.items() if key not in _READINGS}
    if size := found.six_inch():
        quantities["diameter"] = np.where(found.workings.compute(size) == 1, *_DIAMETERS[::-1])
    return quantities


def pool(
    logs: Sequence[Log],
    each: Sequence[Quantities],
    wanted: Collection[str] = (),
    units: Mapping[str, str] | None = None,
) -> Pool:
    """Pool logs, given the quantities of each. `units` names those that are not to be the standard ones."""
    lengths, names = [len(log.table) for log in logs], {name_key(name) for name in wanted}
    if sum(lengths) > ROW_LIMIT:
        raise too_many_rows(f"The {len(logs)} logs together")
    twins = first_copies(each, lengths)
    kept, starts = np.flatnonzero(twins == np.arange(len(twins))), np.cumsum([0, *lengths])
    columns: list[tuple[str, Heading, ColumnCells, list[Column | None]]] = []
    for key, quantity in QUANTITIES.items():
        sources = [log.fields[key].column if key in log.fields else None for log in logs]
        is_asked = key in wanted or any(name_key(c.heading) in names for c in sources if c)
        is_kept = is_asked or key in (*_RESULTS, *SET_LABELS, "diameter")
        if (any if is_kept else all)(key in own for own in each):
            values = joined([own.get(key) for own in each], lengths)[kept]
            values = np.nan_to_num(values, nan=_DIAMETERS[0]) if key == "diameter" else values
            if unit := (units or {}).get(key):
                values = convert(values, quantity.kind, quantity.unit, unit).round(9)
            heading = headed(capitalised(quantity.name), unit or quantity.shown_unit)
            meaning = Heading(key, None, frozenset({"corrected", "mix"}))
            columns.append((heading, meaning, column_cells([heading, *values.tolist()]), sources))
    others, left_out = [_other_columns(log) for log in logs], []
    for name in dict.fromkeys(chain(*others)):
        sources = [own.get(name) for own in others]
        heading = next(filter(None, sources)).heading
        if all(sources) or name in names:
            cells = list(chain(*map(_cells, sources, lengths)))
            columns.append((heading, Heading(), column_cells([heading, *(cells[i] for i in kept)]), sources))
        else:
            left_out.append(heading)

    def origin(row: int, index: int) -> str:
        at = kept[max(row - 1, 0)]
        number = int(np.searchsorted(starts, at, "right")) - 1
        source, table, i = columns[index][3][number], logs[number].table, int(at - starts[number])
        return source.where(i) if source else f"{table.name}, row {table.rows[i] + 1}"

    grid = Grid(f"{len(logs)} logs", len(kept) + 1, {at: c[2] for at, c in enumerate(columns)}, origin=origin)
    grid.sheet = "Synthetic logs" if any(is_synthetic(log.table) for log in logs) else "All rows"
    rows = np.arange(len(kept)) + 1
    table = Table(
        grid, 0, rows, {}, [Column(c[0], at, grid, rows, c[1]) for at, c in enumerate(columns)], frozenset()
    )
    headings = {name_key(source.heading): c[0] for c in columns for source in c[3] if source}
    where = np.split(np.searchsorted(kept, twins), starts[1:-1])
    return Pool(table, where, headings, left_out, len(twins) - len(kept))


def _other_columns(log: Log) -> dict[str, Column]:
    used = {item.column for item in log.fields.values()}
    return {name_key(c.heading): c for c in log.table.columns if c not in used and c.kind != "empty"}


def _cells(column: Column | None, length: int) -> list[object]:
    if column is None:
        return [None] * length
    if column.kind != "number" or column.is_ambiguous:
        return list(column.texts)
    numbers = column.numbers * (100 if column.percent else 1)
    return np.where(column.unreadable, np.array(column.texts, object), numbers).tolist()


def joined(parts: Sequence[np.ndarray | None], lengths: Sequence[int]) -> np.ndarray:
    """Return the logs' values one after another, with blanks for a log that has none."""
    kind = next(part.dtype for part in parts if part is not None)
    blank = {"O": "", "M": "NaT"}.get(kind.kind, np.nan)
    filled = (
        np.full(n, blank, kind) if part is None else part for part, n in zip(parts, lengths, strict=True)
    )
    return np.concatenate(list(filled))


def first_copies(each: Sequence[Quantities], lengths: Sequence[int]) -> np.ndarray:
    """Return for each row of all the logs the first row that is the same test: mostly, itself.

    A test is the same if its labels and results are, in every quantity that all the logs have.
    """
    keys = [key for key in each[0] if all(key in own for own in each)]
    shared = {key: joined([own[key] for own in each], lengths) for key in keys}
    results, everyone = [shared[key] for key in ("Gmb", *_RESULTS) if key in shared], np.arange(sum(lengths))
    if not results:
        return everyone
    labels = joint(
        np.zeros(len(everyone), np.intp),
        *(levels(shared[key].tolist())[1] for key in keys if QUANTITIES[key].kind == "text"),
        *([group_codes(shared["date"])] if "date" in shared else []),
    )
    numbers = {key: shared[key] for key in _ROUNDING if key in shared}
    if "date" in shared and "specimen_id" in shared:
        numbers = _unrounded(numbers, labels, (shared["specimen_id"] != "") & ~np.isnat(shared["date"]))
    tests = joint(labels, *(group_codes(values.round(6)) for values in numbers.values()))
    # Equal rows within one log are different specimens, so the n-th of them matches only an n-th.
    copies = joint(tests, places(joint(np.repeat(np.arange(len(each)), lengths), tests)))
    return np.where(np.isfinite(results).any(axis=0), firsts(copies)[copies], everyone)


def _unrounded(numbers: Quantities, names: np.ndarray, is_named: np.ndarray) -> dict[str, np.ndarray]:
    """Give a row the values of the first with its name and date, if they differ only by rounding."""
    first = firsts(names)[names]
    close = [
        np.isclose(v, v[first], rtol=0, atol=_ROUNDING[key], equal_nan=True) for key, v in numbers.items()
    ]
    is_copy = np.logical_and.reduce([is_named, *close])
    return {key: np.where(is_copy, values[first], values) for key, values in numbers.items()}
