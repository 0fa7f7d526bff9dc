"""The other ways in which a log's rows could form sets, each with the question that would settle it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mixsheet.errors import Answer, Question
from mixsheet.learning.folds import Codes
from mixsheet.logs.codes import chunks, count, firsts, joint, parted, places, runs, sizes, split
from mixsheet.logs.log import Log
from mixsheet.logs.sets import (
    RECIPE,
    SAMPLE,
    USUAL_SIZE,
    Sets,
    column_of,
    given_size,
    label_codes,
    restarts,
    stems,
)
from mixsheet.marshall.quantities import OF_THE_SET, SET_LABELS
from mixsheet.tables.carrying import LARGEST_SET
from mixsheet.tables.chosen_columns import role_answer, role_of
from mixsheet.tables.chosen_rows import SOAKED, USE, row_answer
from mixsheet.tables.column import Column
from mixsheet.wording import fold, rows_named

# What holds for this share of the sets is the log's pattern, and no chance.
PATTERN = 0.8
_SPARSE = 0.6
# Replicates come from one place, one truck and one time.
_PLACE = re.compile(r"\b(chainage|station|sta|km|truck|ticket|docket|progresiva|estaca)\b|桩号|^time$")


class Grouping(NamedTuple):
    """`reason` has a place, {}, for the rows. A grouping that is not `likely` may only hold back a pass."""

    codes: Codes
    reason: str
    question: Question
    likely: bool


def other_groupings(log: Log, sets: Sets) -> Iterator[Grouping]:
    if sets.are_single and sets.is_stated.all():
        return
    if sets.sizes.max() > USUAL_SIZE:
        yield from _by_columns(log, sets)
    yield from _partly_soaked(log, sets)
    if sets.stretches is not None:
        yield from _miscounted(log, sets, sets.stretches)
        return
    if sets.sizes.max() > USUAL_SIZE:
        yield from _several_in_one(log, sets)
    if not sets.are_single and (sets.sizes != sets.usual_size).any():
        names = column_of(log, "specimen_id")
        by_name = [stems(names)] if names else []
        yield from _mislabelled(log, sets, by_name)
        if names:
            yield from _against_names(names, sets, by_name[0])
    if not column_of(log, "set") and (sets.sizes == 1).sum() > 1:
        yield from _unnamed(log, sets)
    yield from _around_labels(log, sets)
    yield from _separate_samples(log, sets)


def _unexplained(log: Log) -> list[Column]:
    """Return the columns that could tell samples apart, and that the sets do not yet follow."""
    known = {item.column for key, item in log.fields.items() if key in SET_LABELS or key not in OF_THE_SET}
    return [
        c for c in log.table.columns if c not in known and c.kind != "empty" and not role_of(c, log.choices)
    ]


def _by_columns(log: Log, sets: Sets) -> Iterator[Grouping]:
    """A sublot parts sets evenly, or parts just the large ones. Technicians and remarks fall anyhow."""
    whole, weights = runs(sets.codes), 1 / sets.sizes
    for column in _unexplained(log):
        parts = joint(sets.codes, column.codes)
        own = sizes(parts)
        is_parted = own < sets.sizes
        is_even = parted(sets.codes, column.codes)
        is_in_order = count(sets.codes, sizes(runs(whole, parts)) < own) == 0
        is_large = (sets.sizes > sets.usual_size) & (count(sets.codes, own >= sets.usual_size) > 0)
        regular = is_even | (is_parted & is_large & is_in_order & (count(sets.codes, column.codes < 0) == 0))
        if not regular.any() or weights[regular].sum() < PATTERN * weights[is_parted].sum():
            continue
        second = np.unique(column.codes[regular], return_index=True)[1]
        last = np.flatnonzero(regular)[second.max()]
        soaked = log.table.rows[column.codes == column.codes[last]]
        answers = [
            role_answer(column, "set", "yes, separate sets"),
            role_answer(column, "ignore", "no, they are one set"),
        ]
        if len(second) == 2 and len(soaked) <= 200:
            meaning = f'"{column.texts[last]}" marks soaked specimens'
            answers.append(row_answer(log.table.grid, soaked.tolist(), SOAKED, meaning))
        text = "it has different values inside one set. Does each value mark a separate set?"
        yield Grouping(
            split(sets.codes, column.codes, regular),
            f"column {str(column).replace('{', '{{').replace('}', '}}')} may divide {{}} into several sets",
            Question(column.place, text, tuple(answers), column.samples),
            likely=True,
        )


def _how_many(log: Log, text: str, *offered: int) -> Question:
    answers = tuple(
        Answer("--set", f"set_size={size}", f"{size} rows make a set" if size > 1 else "each row is a set")
        for size in dict.fromkeys(offered)
    )
    return Question(log.table.name, f"{text} How many specimens make a set?", answers)


def _several_in_one(log: Log, sets: Sets) -> Iterator[Grouping]:
    names = column_of(log, "specimen_id")
    usual = np.where(sets.is_stated, sets.usual_size, min(sets.usual_size, USUAL_SIZE))
    keys = [(runs(sets.codes), True), (_breaks(log), True), *([(stems(names), True)] if names else [])]
    keys += [(chunks(sets.codes, size) * (usual == size), False) for size in np.unique(usual).tolist()]
    for key, likely in keys:
        if (rows := parted(sets.codes, key)).any():
            codes = split(sets.codes, key, rows)
            offered = int(sizes(codes)[rows].min()), int(sets.sizes[rows].max())
            question = _how_many(log, "some rows could be one set or several.", *offered)
            yield Grouping(codes, "{} may be several sets", question, likely)


def _miscounted(log: Log, sets: Sets, stretches: Codes) -> Iterator[Grouping]:
    """Where rows are left over, one set is short or long, and the count is wrong from there on."""
    size = given_size(log) or USUAL_SIZE
    rows = (count(stretches, sets.sizes > size) > 0) & (sizes(stretches) > size + 1)
    if rows.any():
        question = Question(
            log.table.name,
            f"the rows do not divide into sets of {size}, so a set has a row too few or too many. "
            "Add a column that names each row's set.",
            (Answer("--set", "set_size=1", "judge each row alone"),),
            typed=Answer("--column", "set=", "the column that names the sets"),
        )
        from_the_end = chunks(stretches[::-1], size)[::-1]
        for groups in (joint(stretches, from_the_end), np.arange(len(rows))):
            yield _together(sets, groups, rows, question)


def _mislabelled(log: Log, sets: Sets, by_name: list[Codes]) -> Iterator[Grouping]:
    """A slip in one row's set, mix or date leaves a short set where the others are whole."""
    size, is_short = sets.usual_size, sets.sizes < sets.usual_size
    if not is_short.any() or (is_short.mean() > 0.5 and len(is_short) > LARGEST_SET):
        return
    odd = runs(sets.sizes != size, sets.soaked)
    in_order = joint(odd, chunks(odd, size))
    first = firsts(in_order)[in_order]
    columns = filter(None, (column_of(log, key) for key in ("set", *SAMPLE, *RECIPE)))
    differing = sum(
        count(in_order, (c.codes != c.codes[first]) & c.filled & c.filled[first]) > 0 for c in columns
    )
    # Short sets that differ in several labels are short. Beside a long set, the labels are a row out.
    is_slip = (differing <= 1) | (count(odd, sets.sizes > size) > 0)
    named = column_of(log, "set")
    keys = [in_order, *([named.codes] if named else []), *by_name]
    text = (
        f"a set has fewer than {size} specimens, and the others may be in another set. Check the date and "
        "the other labels of those rows."
    )
    question = Question(log.table.name, text, (Answer("--set", f"set_size={size}", "the labels are right"),))
    for key in keys:
        groups = joint(key, sets.soaked)
        rows = (sizes(groups) == size) & (count(groups, is_short) > 0) & (is_slip | (key is not in_order))
        if rows.any():
            yield _together(sets, groups, rows, question)


def _against_names(names: Column, sets: Sets, by_stem: Codes) -> Iterator[Grouping]:
    """The specimens' names, such as 6A to 6C or 1 to 3, may begin a set on another row than the labels do."""
    question = Question(
        names.place,
        "the specimens' names and the other labels give different sets. Write the labels on each row.",
        (Answer("--column", "specimen_id=none", "the names do not show the sets"),),
    )
    # Numbers that begin again may be those of the moulds, so they say nothing against a whole set.
    by_number = restarts(names, np.zeros_like(sets.codes))
    for key, is_open in ((by_stem, True), (by_number, sets.sizes != sets.usual_size)):
        groups = runs(key, sets.soaked)
        shared = sizes(joint(groups, sets.codes))
        is_crossed = (shared < sets.sizes) & (shared < sizes(groups)) & is_open
        if (rows := (count(groups, is_crossed) > 0) & (sizes(groups) <= LARGEST_SET)).any():
            yield _together(sets, groups, rows, question)


def _partly_soaked(log: Log, sets: Sets) -> Iterator[Grouping]:
    """Rows that a word calls soaked may be the specimens that a short set lacks."""
    soaked = sets.soaked & ~np.isin(log.table.rows, list(log.table.chosen))
    if not soaked.any():
        return
    groups = runs(label_codes(log, (*SAMPLE, "set")), soaked | (sets.sizes < sets.usual_size))
    rows = (sizes(groups) == sets.usual_size) & parted(groups, soaked, least=1)
    for group in np.unique(groups[rows]).tolist():
        own = log.table.rows[soaked & (groups == group)].tolist()
        answers = (
            row_answer(log.table.grid, own, SOAKED, "yes, soaked for a day or more"),
            row_answer(log.table.grid, own, USE, "no, tested as usual"),
        )
        text = f"a word in {rows_named([row + 1 for row in own])} may mean a soaked specimen. Does it?"
        yield _together(sets, groups, groups == group, Question(log.table.name, text, answers))


def _separate_samples(log: Log, sets: Sets) -> Iterator[Grouping]:
    """Rows that share only a date and a mix may be the samples of that day, each with one result."""
    rows, names = ~sets.is_stated & (sets.sizes > 1), column_of(log, "specimen_id")
    if not rows.any():
        return
    if spots := [c.codes for c in _unexplained(log) if _PLACE.search(fold(c.heading))]:
        rows &= parted(sets.codes, joint(*spots), least=1)
    elif (np.bincount(sets.codes) == sets.usual_size).mean() >= PATTERN:
        return
    elif label_codes(log, RECIPE).max() > label_codes(log, ["mix"]).max():
        return  # The binder content or Gmm was measured, and so tells one sample from the next.
    elif names:
        begin_again = len(set(names.keys.tolist())) <= min(LARGEST_SET, len(rows) / 2)
        rows &= (sizes(stems(names)) != sets.sizes) & (not begin_again)
    text = "neighbouring rows with the same labels were averaged, but each may be a sample of its own."
    question = _how_many(log, text, 1, max(sets.usual_size, USUAL_SIZE))
    alone = split(sets.codes, np.arange(len(rows)), rows)
    yield Grouping(alone, "{} may be separate samples", question, likely=False)


def _unnamed(log: Log, sets: Sets) -> Iterator[Grouping]:
    """Rows that are judged one by one may yet be replicates, by their names, their labels or a column."""
    alone, names = sets.sizes == 1, column_of(log, "specimen_id")
    sample = runs(label_codes(log, SAMPLE), sets.soaked, alone)
    recipe = runs(sample, label_codes(log, RECIPE))
    how_many = _how_many(
        log, "each row was judged alone, but some rows may belong together.", sets.usual_size, 1
    )
    for groups in (
        recipe,
        *([joint(label_codes(log, SAMPLE), sets.soaked, alone, stems(names))] if names else []),
    ):
        if (rows := alone & (sizes(groups) > 1) & (sizes(groups) <= 2 * LARGEST_SET)).any():
            yield _together(sets, groups, rows, how_many)
    keys = [(restarts(names, sample), how_many)] if names else []
    keys.append((sample, how_many))
    for column in _unexplained(log):
        answers = (
            Answer("--column", f"set={column.letter}", "yes"),
            role_answer(column, "ignore", "no"),
        )
        text = "neighbouring rows have the same value here. Are these the names of sets?"
        if not column.meaning.key:
            keys.append((column.codes, Question(column.place, text, answers, column.samples)))
            if (
                rows := alone & parted(recipe, runs(column.codes)) & (sizes(recipe) <= 2 * LARGEST_SET)
            ).any():
                yield _together(sets, joint(recipe, column.codes), rows, keys[-1][1])
    for key, question in keys:
        groups = runs(sample, key)
        own = sizes(groups)
        common = int(np.bincount(own[alone]).argmax())
        if 2 <= common <= LARGEST_SET and (own[alone] == common).mean() >= PATTERN:
            yield _together(sets, groups, alone & (own <= LARGEST_SET), question)
    is_long = alone & (sizes(recipe) > 1) & (sizes(recipe) % sets.usual_size == 0)
    if is_long.any() and (not sets.are_single or sizes(recipe).mean() >= 2):
        yield _together(sets, joint(recipe, chunks(recipe, sets.usual_size)), is_long, how_many)


def _around_labels(log: Log, sets: Sets) -> Iterator[Grouping]:
    """Where labels stand on some rows only, and not on the first of each set, a row may go either way."""
    columns = filter(None, (column_of(log, key) for key in ("set", *SAMPLE, *RECIPE)))
    sparse = next((column for column in columns if _marks_sets(_written(column))), None)
    if sparse is None:
        return
    written, names = _written(sparse), column_of(log, "specimen_id")
    question = Question(
        sparse.place,
        "only some rows have a value, so the sets are not clear. Write it on each row, or on the first row "
        "of each set.",
        (Answer("--set", "set_size=1", "judge each row alone"),),
    )

    def with_one_label(groups: Codes) -> np.ndarray:
        return (count(groups, written) == 1) & (sizes(groups) <= LARGEST_SET)

    # Empty rows or the specimens' names may show where the sets begin.
    for key in (_breaks(log), *([stems(names), restarts(names, np.zeros_like(sets.codes))] if names else [])):
        groups = runs(key)
        if (rows := with_one_label(groups)).mean() >= PATTERN and (places(groups)[written] > 0).sum() > 1:
            shown = _together(sets, groups, rows, question)
            yield shown._replace(reason="it is not clear which set holds {}", likely=True)
            return
    if (sets.sizes[written] > 1).all():
        return
    is_loose = (sets.sizes == 1) | (count(sets.codes, written) == 0)
    for size in range(2, LARGEST_SET + 1):
        for groups in (np.arange(start, start + len(written)) // size for start in range(size)):
            yield _together(sets, groups, with_one_label(groups) & (count(groups, is_loose) > 0), question)


def _written(column: Column) -> np.ndarray:
    """Return which rows have a value that was not carried to them."""
    return column.filled & ~np.isin(column.rows, list(column.carried))


def _breaks(log: Log) -> np.ndarray:
    """Return a key that moves on at each empty row."""
    table = log.table
    return table.rows - np.searchsorted(np.union1d(table.rows, list(table.skipped)), table.rows)


def _marks_sets(filled: np.ndarray) -> bool:
    """Return whether about one row of each set is filled: not hardly any, nor a stretch of them."""
    return bool(
        1 / LARGEST_SET <= filled.mean() <= _SPARSE and 2 * (filled[1:] & filled[:-1]).sum() <= filled.sum()
    )


def _together(sets: Sets, groups: Codes, rows: np.ndarray, question: Question) -> Grouping:
    codes = joint(np.where(rows, groups, -1), np.where(rows, -1, sets.codes))
    return Grouping(codes, "{} may belong to a set that fails", question, likely=False)
