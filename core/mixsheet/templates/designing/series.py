"""Whether a raw file may hold several series. Their mean could hide one that fails.

A column, a part of the specimens' names or the order of the rows may divide them. Each division is asked.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product, zip_longest

import numpy as np

from mixsheet.errors import Answer, InputError, Question, asking
from mixsheet.expressions.numeric import Floats
from mixsheet.learning.folds import Codes, group_codes
from mixsheet.logs.codes import firsts, joint, mean, parted, places, runs, sizes
from mixsheet.logs.groupings import PATTERN
from mixsheet.logs.log import Log
from mixsheet.logs.sets import USUAL_SIZE
from mixsheet.marshall.history import LEAST_CONTENTS
from mixsheet.marshall.quantities import SET_LABELS
from mixsheet.tables.chosen_columns import IGNORE, role_answer, role_of
from mixsheet.tables.chosen_rows import SKIP, USE, row_answer
from mixsheet.tables.column import Column
from mixsheet.templates.design.history import turns_back
from mixsheet.wording import fold, rows_named

# How the specimens or moulds of one set are numbered: a, b, c or M1, M2, M3.
_COUNTER = re.compile(r"[a-z]|i+|iv|vi|.*\d")
_NAME_PART = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+")
# The usual standard deviation between replicates, as a share of the result.
_SCATTER = {"Gmb": 0.0035, "stability": 0.05, "flow": 0.07}
# So many standard errors between two groups of rows are no chance.
_CLEARLY = 4
_ONE_SERIES = "all rows are one series"
_WHY = "Are they different series? A design is for one series: the mean of two can hide one that fails."


def require_one_series(log: Log, binder: Floats, results: Mapping[str, Floats]) -> None:
    """Ask about each way in which the specimens fall into series. `results` has the keys of `_SCATTER`."""
    sets = group_codes(binder)
    questions = list(_about_columns(log, sets))
    if not questions and any(log.table.chosen.get(row) != USE for row in log.table.rows.tolist()):
        ignored = (column for column in log.table.columns if role_of(column, log.choices) == IGNORE)
        found = (_series(column.texts, sets, True) for column in ignored)
        pooled = [group_codes(labels).tolist() for labels in found if labels is not None]
        unasked = (
            way for way in _divisions(log, binder, results) if group_codes(way[1]).tolist() not in pooled
        )
        questions = [_about_rows(log, *way) for way in islice(unasked, 1)]
    if questions:
        raise asking(*questions)


def _about_columns(log: Log, sets: Codes) -> Iterator[Question]:
    readings = {item.column for key, item in log.fields.items() if key not in SET_LABELS}
    for column in log.table.columns:
        role = role_of(column, log.choices)
        if column in readings or column.kind == "empty" or role == IGNORE:
            continue
        if role == "set" and _is_parted(sets, column.codes).any():
            raise InputError(
                f"{column.place}: it divides one binder content into several sets. A design has one set for "
                "each binder content, so give each series its own file."
            )
        if (labels := _series(column.texts, sets, column.meaning.key in SET_LABELS)) is not None:
            answers = (role_answer(column, IGNORE, _ONE_SERIES), *_choices(log, labels, column))
            yield Question(
                column.place, f"it divides the specimens into groups. {_WHY}", answers, column.samples
            )


def _divisions(log: Log, binder: Floats, results: Mapping[str, Floats]) -> Iterator[tuple[str, Codes]]:
    """Yield each division that no column states: what shows it, and each row's series."""
    sets, rounds = group_codes(binder), np.cumsum(turns_back(binder))
    is_twice = rounds.max() == 1 and (_follow_each_other(sets, rounds) or _have_own_contents(sets, rounds))
    if is_twice or (rounds.max() < USUAL_SIZE and _part_evenly(sets, rounds)):
        yield "the binder contents start again", rounds
    names = log.fields["specimen_id"].values.tolist() if "specimen_id" in log.fields else [""] * len(sets)
    parts = [list(texts) for texts in zip_longest(*map(_NAME_PART.findall, names), fillvalue="")]
    for texts in sorted(parts, key=lambda texts: len(set(texts))):
        if (labels := _series(texts, sets, False)) is not None:
            yield "the names of the specimens divide them into groups", labels
    pairs = [np.array(texts) != texts[0] for texts in parts if len(set(texts)) == 2]
    if (sizes(sets) % 2 == 0).mean() > 0.5:
        by_name = np.argsort(names, kind="stable")
        for place in (places(sets), places(sets[by_name])[np.argsort(by_name)]):
            pairs += [2 * place >= sizes(sets), place % 2 == 1]
    for labels, (key, values) in product(pairs, results.items()):
        if _differ(sets, labels, values, _SCATTER[key]):
            yield (
                f"at each binder content, one group of specimens has a clearly lower {key}",
                labels.astype(int),
            )


def _series(texts: Sequence[str], sets: Codes, is_named: bool) -> Codes | None:
    """Return each row's series, if the texts may name any. Technicians and remarks fall anyhow."""
    folded = np.array([fold(text) for text in texts])
    labels = np.where(folded == "", -1, np.unique(folded, return_inverse=True)[1])
    # A series may be named in its first row only.
    carried = labels[np.maximum.accumulate(np.where(labels >= 0, np.arange(len(labels)), 0))]
    if labels[0] >= 0 and _follow_each_other(sets, carried):
        return carried
    is_named = is_named or not all(map(_COUNTER.fullmatch, folded))
    tests = (_follow_each_other, _part_evenly, _have_own_contents, *([_alternate] if is_named else []))
    return labels if any(test(sets, labels) for test in tests) else None


def _is_parted(sets: Codes, labels: Codes) -> np.ndarray:
    """Return for each set whether it has several labels."""
    return (sizes(joint(sets, labels)) < sizes(sets))[firsts(sets)]


def _contents(sets: Codes, labels: Codes) -> np.ndarray:
    """Return a table with a 1 where a label has specimens of a binder content."""
    has = np.zeros((len(np.unique(labels)), sets.max() + 1), int)
    has[group_codes(labels), sets] = 1
    return has


def _follow_each_other(sets: Codes, labels: Codes) -> bool:
    """Whether each label has one block of rows, and two blocks share several binder contents."""
    has = _contents(sets, labels)
    return bool(runs(labels).max() + 1 == len(has) and np.triu(has @ has.T, 1).max() > 1)


def _have_own_contents(sets: Codes, labels: Codes) -> bool:
    """Whether two labels each have enough binder contents of their own for a design."""
    has = _contents(sets, labels)
    own = has[:, has.sum(axis=0) == 1]
    return bool((own.sum(axis=1) >= LEAST_CONTENTS).sum() > 1)


def _part_evenly(sets: Codes, labels: Codes) -> bool:
    """Whether the parts have several specimens each. One parted set is chance, unless they are whole sets."""
    even = parted(sets, labels)[firsts(sets)].sum()
    is_pattern = even > 1 or parted(sets, labels, USUAL_SIZE).any()
    return bool(is_pattern and even >= PATTERN * _is_parted(sets, labels).sum())


def _alternate(sets: Codes, labels: Codes) -> bool:
    """Whether the sets have one row of each label, as the means of several series have."""
    if labels.min() < 0 or (kinds := len(np.unique(labels))) < 2 or sets.max() == 0:
        return False
    return bool(((sizes(sets) == kinds) & (sizes(joint(sets, labels)) == 1)).mean() >= PATTERN)


def _differ(sets: Codes, labels: np.ndarray, values: Floats, usual_scatter: float) -> bool:
    """Whether the marked rows differ from the others of their sets by more than replicates do."""
    shares = values / mean(sets, values)
    usable = np.isfinite(shares) & (sizes(joint(sets, labels)) < sizes(sets))
    first, second = shares[usable & labels], shares[usable & ~labels]
    if min(len(first), len(second)) < LEAST_CONTENTS:
        return False
    scatter = max(usual_scatter, np.sqrt((first.var() + second.var()) / 2))
    error = scatter * np.sqrt(1 / len(first) + 1 / len(second))
    return bool(abs(first.mean() - second.mean()) > _CLEARLY * error)


def _about_rows(log: Log, what: str, labels: Codes) -> Question:
    table, names = log.table, log.fields.get("specimen_id")
    samples = names.values[firsts(group_codes(labels))][:USUAL_SIZE].tolist() if names else []
    answers = (row_answer(table.grid, table.rows.tolist(), USE, _ONE_SERIES), *_choices(log, labels, None))
    return Question(table.name, f"{what}. {_WHY}", answers, tuple(dict.fromkeys(samples)))


def _choices(log: Log, labels: Codes, column: Column | None) -> Iterator[Answer]:
    """Yield an answer that keeps each series alone, if there are few."""
    table, starts = log.table, firsts(group_codes(labels))
    for first in starts[labels[starts] >= 0].tolist() if len(starts) <= USUAL_SIZE else ():
        is_kept = labels == labels[first]
        name = f'"{column.texts[first]}"' if column else rows_named((table.rows[is_kept] + 1).tolist())
        yield row_answer(table.grid, table.rows[~is_kept].tolist(), SKIP, f"use only {name}")
