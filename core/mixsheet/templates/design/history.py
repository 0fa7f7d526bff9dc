"""Reading a laboratory's earlier designs, from logs of specimens and from design workbooks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import Floats
from mixsheet.logs.audit import audit
from mixsheet.logs.log import Log, recognise
from mixsheet.logs.measurements import measure
from mixsheet.logs.row_doubts import withdrawn_rows
from mixsheet.logs.sets import find_sets
from mixsheet.logs.workings import Workings
from mixsheet.marshall.history import CURVES, LEAST_CONTENTS, History, Series, learn
from mixsheet.marshall.units import UNITS
from mixsheet.tables.choices import Choices
from mixsheet.tables.read import read_grid, read_tables
from mixsheet.tables.sources import is_workbook
from mixsheet.templates.design.specimen_set import COLUMNS, SETS, SPECIMENS, first_row
from mixsheet.templates.marks import INPUT_MARK
from mixsheet.wording import counted, fold
from mixsheet.xlsx.package import Package, load_bytes

# In percent of binder. Production wanders less than a series spans, and has more binder contents.
_LEAST_SPAN, _LEAST_STEP = 0.8, 0.15
# In a production log a few rows rise in a run by chance, but never this share of them.
_LEAST_IN_RUNS = 0.6
_NAMES_A_SERIES = re.compile(r"\b(series|design|mix|mixture|job|jmf|project|trial|blend|gradation)\b")


def read_history(paths: Sequence[Path], readings: Sequence[Choices]) -> tuple[History, list[str]]:
    """Return what the designs in these files have in common, and a note on each file.

    A log is read with the first of `readings` that suits it.
    """
    designs, notes = [], []
    for path in paths:
        found, rows = _from_workbook(path) or _from_log(path, readings)
        if not learn(found).series:
            raise InputError(
                f"{path} holds no earlier design. A design needs {LEAST_CONTENTS} or more binder contents "
                f"over at least {_LEAST_SPAN:g} %, with air voids that fall as binder rises. List its rows "
                'together, or name it in a column "Series".'
            )
        unused = rows - sum(len(series["Pb"]) for series in found)
        left_out = f" Left out: {counted(unused, 'row')}, in doubt or not part of a design." if unused else ""
        notes.append(f"History: {path.name} holds {counted(len(found), 'design')}.{left_out}")
        designs += found
    history = learn(designs)
    if unplaced := len(designs) - history.series:
        notes.append(
            f"History: not used: {counted(unplaced, 'design')} far from {history.anchor:g} % air voids."
        )
    return history, notes


def _from_workbook(path: Path) -> tuple[list[Series], int] | None:
    """Return the set means of a design workbook of any version, and their number."""
    data = load_bytes(path)
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not is_workbook(path, data):
        return None
    names = {name.name: name.target() for name in Package(path, data).defined_names}
    if not (first := names.get(f"{INPUT_MARK}set_1_binder")):
        return None
    sizes = {}
    for key, kind in (("stability", "force"), ("flow", "flow")):
        place = names.get(f"{INPUT_MARK}{kind}_unit")
        unit = read_grid(path, place[0]).text(place[1].top, place[1].left) if place else ""
        sizes[key] = UNITS[kind].get(unit, np.nan)
    grid, rows = read_grid(path, first[0]), [first_row(at) + SPECIMENS for at in range(SETS)]

    def means(key: str) -> Floats:
        values = (grid.value(row, COLUMNS[key]) for row in rows)
        return np.array([value if isinstance(value, float) else np.nan for value in values]) * sizes.get(
            key, 1
        )

    return [{"Pb": means("binder")} | {key: means(key) for key in CURVES}], SETS


def _from_log(path: Path, readings: Sequence[Choices]) -> tuple[list[Series], int]:
    errors = []
    for choices in readings:
        try:
            sheets = [_series_of(recognise(table, choices)) for table in read_tables(path, choices)]
        except InputError as error:
            errors.append(error)
        else:
            return [series for found, _ in sheets for series in found], sum(rows for _, rows in sheets)
    raise errors[0]


def _series_of(log: Log) -> tuple[list[Series], int]:
    workings = Workings(log.table, in_place=False)
    found = measure(log, workings, set(), {})
    if not (found.has("Pb") and found.has("Va")):
        raise InputError(
            f"{log.table.name} cannot be a history. It needs binder contents, and Va or both Gmb and Gmm. "
            'Name the columns, as in --column Va="Voids %".'
        )
    columns = {key: found.values(key) + np.zeros(len(log.table)) for key in ("Pb", *CURVES) if found.has(key)}
    columns["Pb"] = columns["Pb"].round(6)
    checked = audit(found, [])
    sets = find_sets(log)
    sound = np.isfinite(columns["Pb"]) & ~sets.soaked & ~withdrawn_rows(log, sets)
    if checked:
        sound &= workings.compute(checked.unsound) != 1
    rows = np.flatnonzero(sound)
    # The first way of telling the series apart that accounts for nearly as many rows as any.
    ways = [
        [run for group in groups for run in _runs(columns["Pb"], group)] for groups in _groupings(log, rows)
    ]
    sizes = [sum(map(len, runs)) for runs in ways]
    runs = next(runs for runs, size in zip(ways, sizes, strict=True) if size >= 0.8 * max(sizes))
    return [{key: values[run] for key, values in columns.items()} for run in runs], len(log.table)


def _groupings(log: Log, rows: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Yield the rows grouped by each column that may name a series, the finest first, and then whole."""
    mix = log.fields["mix"].column if "mix" in log.fields else None
    named = [
        c
        for c in log.table.columns
        if c is mix or (not c.meaning.key and _NAMES_A_SERIES.search(fold(c.heading)))
    ]
    labels = [np.array([fold(text) for text in column.texts])[rows] for column in named]
    for texts in sorted(labels, key=lambda texts: -len(set(texts))):
        order = np.argsort(texts, kind="stable")
        yield np.split(rows[order], np.flatnonzero(texts[order][1:] != texts[order][:-1]) + 1)
    yield [rows]


def turns_back(binders: Floats) -> np.ndarray:
    """Return for each row whether its binder content steps against the file's usual direction.

    >>> turns_back(np.array([4, 5, 6, 4, 5])).tolist()
    [False, False, False, True, False]
    """
    steps = np.sign(np.diff(binders, prepend=binders[:1]))
    return steps == (1 if steps.sum() < 0 else -1)


def _runs(binders: Floats, rows: np.ndarray) -> list[np.ndarray]:
    """Split rows where the binder content turns back. A few rows in no order are one series."""
    turns = np.flatnonzero(turns_back(binders[rows]))
    runs = [run for run in np.split(rows, turns) if _is_series(binders[run])]
    covered = sum(map(len, runs))
    if covered == len(rows) and all(len(set(binders[run])) > LEAST_CONTENTS for run in runs):
        return runs
    is_jumbled = covered < _LEAST_IN_RUNS * len(rows)
    replicates = np.unique(binders[rows], return_counts=True)[1].max()
    if _is_series(binders[rows]) and replicates <= (SPECIMENS if is_jumbled else 3):
        return [rows]
    return [] if is_jumbled else runs


def _is_series(binders: Floats) -> bool:
    levels = np.unique(binders)
    if len(levels) < LEAST_CONTENTS:
        return False
    return bool(np.ptp(levels) >= _LEAST_SPAN and np.diff(levels).min() >= _LEAST_STEP)
