"""Which rows are specimens of one set."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixsheet.errors import InputError
from mixsheet.learning.folds import Codes, group_codes
from mixsheet.logs.codes import chunks, firsts, joint, parted, runs, sizes, split
from mixsheet.logs.log import Log
from mixsheet.logs.soaking import soaked_rows
from mixsheet.marshall.quantities import OF_THE_SET
from mixsheet.tables.carrying import LARGEST_SET
from mixsheet.tables.chosen_columns import role_of
from mixsheet.tables.column import Column

SAMPLE = ("mix", "lot", "date", "course", "contractor", "plant")
RECIPE = ("Pb", "Pb_by_aggregate", "Gmm", "Gsb")
USUAL_SIZE = 3
# Binder contents this far apart, in percent, are trials of a design series and not replicates.
_SERIES_STEP = 0.5
# What ends a specimen's name within its set: the A of 12A, or the -1 of S4-1.
_ENDING = re.compile(r"(?:(?<=\d) ?[^\W\d]|[-_./ ]\w{1,2})$", re.MULTILINE)
# Where values are written once for a set, at least this share of the rows has none of its own.
_CARRIED_SHARE = 0.4


@dataclass(frozen=True)
class Sets:
    """Arrays have an entry for each row.

    Attributes:
        is_stated: Holds where the file itself shows the set's extent.
        stretches: The groups of rows that were cut into sets of the size that the user gave.
    """

    codes: Codes
    how: str
    is_stated: np.ndarray
    soaked: np.ndarray
    stretches: Codes | None = None

    @property
    def are_single(self) -> bool:
        return int(self.codes.max()) + 1 == len(self.codes)

    @cached_property
    def sizes(self) -> np.ndarray:
        return sizes(self.codes)

    @cached_property
    def usual_size(self) -> int:
        """The commonest size of the sets that have replicates."""
        counts = np.bincount(np.bincount(self.codes), minlength=3)[2:]
        return int(counts.argmax()) + 2 if counts.any() else USUAL_SIZE


def find_sets(log: Log) -> Sets:
    """Group the rows into sets, only on good evidence: a wrong average could hide a failure."""
    table, soaked = log.table, soaked_rows(log)
    chosen = [column.codes for column in table.columns if role_of(column, log.choices) == "set"]
    sample = joint(label_codes(log, SAMPLE), soaked, *chosen)
    blocks = np.searchsorted(table.mean_rows, table.rows)
    size = given_size(log)
    if column := column_of(log, "set"):
        names = np.where(column.codes < 0, len(table) + np.arange(len(table)), column.codes)
        codes, is_stated = joint(names, sample, blocks), column.codes >= 0
        # A name that is written again begins another set.
        codes = split(codes, extents := _extents(log), parted(codes, extents)) if column.anchors else codes
        codes, how = _by_date_and_name(log, codes), f"rows with the same name in column {column}"
    elif _holds_averages(log) and not size:
        codes, is_stated, how = np.arange(len(table)), np.ones(len(table), bool), "one row of averages"
    else:
        codes, is_stated, how = _as_laid_out(log, sample, blocks, size)
    stretches = codes if size else None
    if size:
        codes, how = joint(codes, _counted_off(log, codes, size)), f"{how}, {size} at a time"
    if (apart := _trials(log, codes)) is not None:
        codes, how = joint(codes, apart), f"{how}, and the same binder content"
    return Sets(codes, how, is_stated, soaked, stretches)


def _holds_averages(log: Log) -> bool:
    """Return whether the headings say that each row's results are already the means of a set."""
    columns = list(filter(None, (column_of(log, key) for key in ("stability", "flow"))))
    return bool(columns) and all("mean" in column.meaning.meanings for column in columns)


def _counted_off(log: Log, codes: Codes, size: int) -> np.ndarray:
    """Return a key that parts each group, `size` rows at a time. A skipped row may keep its place."""
    table, key = log.table, chunks(codes, size)
    rows = np.union1d(table.rows, [row for row in table.chosen if row in table.skipped]).astype(int)
    is_data = np.isin(rows, table.rows)
    for owner in (np.cumsum(is_data) - 1, np.cumsum(is_data) - is_data) if not is_data.all() else ():
        whole = codes[owner.clip(0, len(codes) - 1)]
        fits = (sizes(codes) % size > 0) & (sizes(whole)[is_data] % size == 0)
        key = np.where(fits, chunks(whole, size)[is_data], key)
    return key


def column_of(log: Log, key: str) -> Column | None:
    column = log.fields[key].column if key in log.fields else None
    return column if column and column.kind != "empty" else None


def given_size(log: Log) -> int | None:
    """Return how many specimens the user says make a set."""
    size = log.fields["set_size"].constant if "set_size" in log.fields else None
    return round(float(size)) if size else None


def label_codes(log: Log, quantities: Iterable[str]) -> Codes:
    """Number the rows that agree in these quantities."""
    keys = [np.zeros(len(log.table), np.intp)]
    for key in quantities:
        if column := column_of(log, key):
            keys.append(day_codes(column) if key == "date" else column.codes)
    return joint(*keys)


def day_codes(column: Column) -> Codes:
    try:
        return column.codes if np.isnat(column.dates).any() else group_codes(column.dates)
    except InputError:
        # Telling days apart does not need to know whether the day or the month comes first.
        return column.codes


def stems(names: Column) -> Codes:
    """Number the specimens whose names differ only in their ending, as 12A and 12B do."""
    if names.is_all_numbers:
        return group_codes(np.floor(names.keys))
    found = _ENDING.sub("", "\n".join(name.replace("\n", " ") for name in names.texts)).split("\n")
    known: dict[str, int] = {}
    return np.array([known.setdefault(stem, len(known)) for stem in found])


def restarts(names: Column, codes: Codes) -> np.ndarray:
    """Return a key that moves on wherever a group's first name comes again, as in 1, 2, 3, 1, 2, 3."""
    is_first = (names.keys == names.keys[firsts(codes)][codes]) & names.filled
    order = np.argsort(codes, kind="stable")
    key = np.empty(len(codes), np.intp)
    key[order] = np.cumsum(is_first[order])
    return key


def _by_date_and_name(log: Log, codes: Codes) -> Codes:
    """Part the groups that hold whole sets of several days, or whose specimens' names begin again."""
    if sizes(codes).max() < 4:
        return codes
    used = {item.column for item in log.fields.values()}
    for column in log.table.columns:
        if column.kind == "date" and column not in used and not role_of(column, log.choices):
            days = day_codes(column)
            # One set may be tested over two days, but a name that fills many days has been used again.
            is_reused = (sizes(codes) > LARGEST_SET) & (sizes(joint(codes, days)).mean() >= 2)
            codes = split(codes, days, parted(codes, days, USUAL_SIZE) | is_reused)
    if names := column_of(log, "specimen_id"):
        again = restarts(names, codes)
        codes = split(codes, again, parted(codes, again))
    return codes


def _as_laid_out(
    log: Log, sample: Codes, blocks: np.ndarray, size: int | None
) -> tuple[Codes, np.ndarray, str]:
    """Take the rows over a mean row, else those that share values written once, else those of one recipe."""
    table, recipe, labels = log.table, label_codes(log, RECIPE), label_codes(log, SAMPLE)
    has_mean = (blocks < len(table.mean_rows)) & (sizes(blocks) <= LARGEST_SET)
    # More rows than that are one set only if nothing else tells them apart.
    is_alike = sizes(runs(blocks, labels, recipe, _extents(log))) == sizes(blocks)
    has_mean |= (blocks < len(table.mean_rows)) & is_alike & (sizes(blocks) <= 2 * LARGEST_SET)
    extents = runs(_extents(log) * ~has_mean, blocks, labels)
    is_carried = ~has_mean & (sizes(extents) <= LARGEST_SET) & bool(_carried(log))
    is_stated = has_mean | (is_carried & (sizes(extents) > 1))
    by_recipe = (~is_stated & (not size or sizes(runs(extents, recipe)).mean() >= 2)) | (
        is_carried & parted(extents, recipe)
    )
    codes = _by_date_and_name(log, joint(runs(extents, recipe * by_recipe), sample))
    names = column_of(log, "specimen_id")
    if names and sizes(codes).max() > USUAL_SIZE:
        key = stems(names)
        is_parted = parted(codes, key) & ~has_mean & (sizes(joint(codes, key)) <= LARGEST_SET)
        codes, is_stated = split(codes, key, is_parted), is_stated | is_parted
    counts = np.bincount(codes)
    is_one_sample = names is not None and any(key in log.fields for key in RECIPE)
    has_replicates = 2 <= np.median(counts) <= LARGEST_SET and (len(counts) > 1 or is_one_sample)
    together = is_stated | bool(size) | (has_replicates & (sizes(codes) <= LARGEST_SET))
    same = ", ".join(key for key in (*SAMPLE, *RECIPE) if column_of(log, key))
    ways = {
        "the rows above a row of averages": has_mean,
        "a row with labels, and the rows under it that have none": is_carried & is_stated,
        "neighbouring rows" + (f" with the same {same}" if same else ""): together & ~has_mean & ~is_carried,
    }
    how = "; or else ".join(way for way, rows in ways.items() if rows.any())
    alone = "one row. If several rows make a set, add --column set=HEADING or --set set_size=3"
    return split(codes, np.arange(len(table)), ~together), is_stated, how or alone


def _carried(log: Log) -> list[Column]:
    """Return the columns whose values are written once for a set, or merged over it."""
    columns = filter(None, (column_of(log, key) for key in log.fields if key in OF_THE_SET))
    return [column for column in columns if len(column.anchors) >= _CARRIED_SHARE * len(log.table)]


def _extents(log: Log) -> np.ndarray:
    return runs(np.zeros(len(log.table)), *(column.sheet_sources[column.rows] for column in _carried(log)))


def _trials(log: Log, codes: Codes) -> np.ndarray | None:
    """Return a key that parts the sets which are a design series by binder content, if any is."""
    binder = log.fields.get("Pb") or log.fields.get("Pb_by_aggregate")
    if binder is None:
        return None
    values = np.where(binder.standard == 0, np.nan, binder.standard)
    lowest = np.full(codes.max() + 1, np.nan)
    np.fmin.at(lowest, codes, values)
    is_series = np.isin(codes, codes[(values - lowest[codes]).round(9) >= _SERIES_STEP])
    if not is_series.any():
        return None
    return group_codes(np.where(np.isnan(values), -1.0 - np.arange(len(codes)), values) * is_series)
