"""The rows of a log that may be no specimens of their set, by what the file shows of them."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from mixsheet.errors import Question
from mixsheet.learning.folds import group_codes
from mixsheet.logs.codes import count, firsts, joint, places, sizes
from mixsheet.logs.groupings import PATTERN
from mixsheet.logs.log import Log
from mixsheet.logs.sets import RECIPE, SAMPLE, Sets, column_of, find_sets, label_codes
from mixsheet.marshall.headings import is_result
from mixsheet.tables.chosen_columns import role_of
from mixsheet.tables.chosen_rows import SKIP, USE, row_answer
from mixsheet.tables.column import Column
from mixsheet.tables.row_labels import name_shapes
from mixsheet.wording import fold, rows_named

# A copy of a log has no formats, so it says under this heading which rows were struck through or hidden.
DOUBT_HEADING = "Row in doubt"
STRUCK = "is struck through"
# Words only make a doubt surer: a remark in unknown words counts too, where remarks are few.
_VOID = re.compile(
    r"discard|descart|exclu(ded|id|ido|so|e?\b)|invalid|(?<!air )\bvoid(ed)?\b(?! (content|ratio))"
    r"|\ban+ul|cancel|\b(di)?batal(kan)?\b|iptal|withdr|ignor|\bnot valid|剔除|作废|无效"
)
# On a whole set these may be the lab's verdict on the asphalt, so there they withdraw nothing.
_REFUSED = re.compile(r"reject|rechaz|rejeit|outlier|\b(target|jmf|do not)")
_REMARKS = re.compile(r"remark|comment|\bnot[ae]|status|estado|\bobs|keterangan|catatan|aciklama|备注")
_RARE, _FEW, _BACKGROUND, _HABIT = 0.1, 0.25, 0.6, 0.3


class Weight(Enum):
    """How much a doubt may hold back, if the verdict depends on the row."""

    EVEN_ALONE = auto()  # A pass or a failure; and a pass where the whole set is in doubt.
    ANY_VERDICT = auto()
    WITHDRAWN = auto()  # A pass, even of a whole set in doubt. A word says that the row does not count.
    A_PASS = auto()
    A_PASS_IF_APART = auto()  # Only if the row is an extra one, or its result stands out.
    A_PASS_IF_FAR = auto()  # Only if its result stands out.


class RowDoubt(NamedTuple):
    """`what` completes "row 8 ..."."""

    rows: np.ndarray
    what: str
    weight: Weight
    column: Column | None = None


def row_doubts(log: Log, sets: Sets) -> list[RowDoubt]:
    names = column_of(log, "specimen_id")
    struck, hidden, commented = _by_format(log)
    doubts = [
        struck,
        hidden,
        RowDoubt(_doubled(log, sets, _results(log), names), "repeats another row", Weight.EVEN_ALONE),
        *(_by_name(names, sets) if names and not sets.are_single else ()),
        *(doubt for column in _remark_columns(log) for doubt in _by_remark(column, sets)),
        commented,
        RowDoubt(
            sets.sizes > sets.usual_size,
            "differs from the others in a set with an extra row",
            Weight.A_PASS_IF_FAR,
        ),
    ]
    return _unanswered(doubts, log, sets.soaked)


def _unanswered(doubts: list[RowDoubt], log: Log, soaked: np.ndarray) -> list[RowDoubt]:
    is_open = ~np.isin(log.table.rows, list(log.table.chosen)) & ~soaked
    return [doubt._replace(rows=rows) for doubt in doubts if (rows := doubt.rows & is_open).any()]


def _results(log: Log) -> list[Column]:
    return list(filter(None, (column_of(log, key) for key in log.fields if is_result(key))))


def _by_format(log: Log) -> list[RowDoubt]:
    table, grid = log.table, log.table.grid
    own = {column.index for column in filter(None, (*_results(log), column_of(log, "specimen_id")))}
    struck = [row for index in own for row in grid.struck_rows.get(index, ())]
    # A line through a set's name or its Gmm, and not through that whole row, bears on each row that takes it.
    for column in filter(None, (column_of(log, key) for key in ("set", *RECIPE))):
        if lone := set(grid.struck_rows.get(column.index, ())).difference(struck):
            struck += table.rows[
                np.isin(column.sheet_sources[table.rows], list(lone)) & column.filled
            ].tolist()
    formats = (
        (struck, STRUCK, Weight.EVEN_ALONE),
        (list(grid.hidden_rows), "is hidden", Weight.ANY_VERDICT),
        ([row for row, index in grid.comments if index in own], "has a comment", Weight.A_PASS),
    )
    return [RowDoubt(np.isin(table.rows, rows), what, weight) for rows, what, weight in formats]


def lost_in_copy(log: Log, sets: Sets) -> dict[int, str]:
    """Return by sheet row the doubts that only a cell's format shows, and a copy of the values would lose."""
    marks: dict[int, str] = {}
    for doubt in reversed(_unanswered(_by_format(log), log, sets.soaked)):
        matters = (count(sets.codes, doubt.rows) < sets.sizes) | (doubt.weight == Weight.EVEN_ALONE)
        marks |= dict.fromkeys(log.table.rows[doubt.rows & matters].tolist(), doubt.what)
    return marks


def _doubled(log: Log, sets: Sets, results: list[Column], names: Column | None) -> np.ndarray:
    """A copy has the name and the results of an earlier row of its sample or, unnamed, of its set."""
    nothing = np.zeros(len(log.table), bool)
    if len(results) < 2:
        return nothing
    mixed = sum(np.nan_to_num(column.numbers) * np.pi**place for place, column in enumerate(results))
    same = group_codes(mixed)
    if same.max() + 1 == len(same):
        return nothing
    # In a set with a row too many, a copy may have been given the next name.
    within = joint(same, sets.codes)
    renamed = (firsts(within)[within] != np.arange(len(same))) & (sets.sizes > sets.usual_size) & (mixed != 0)
    if names:
        twins = np.flatnonzero(sizes(same) > 1)
        known: dict[str, int] = {}
        named = np.full(len(same), -1)
        named[twins] = [known.setdefault(names.text(i), len(known)) for i in twins.tolist()]
        if (same := joint(same, named)).max() + 1 == len(same):
            return renamed
        # Names that begin again in each set say nothing across sets.
        are_unique = len(set(names.texts)) > (1 - _HABIT) * len(same)
        sample = label_codes(log, (*SAMPLE, "set")) if are_unique else sets.codes
        same = joint(same, sample, sets.soaked)
    else:
        same = joint(same, sets.codes)
    is_later = (firsts(same)[same] != np.arange(len(same))) & (mixed != 0)
    # Without names, equal rows are a copy only among rows that otherwise differ.
    return renamed | (is_later if names or is_later.mean() < _HABIT else nothing)


def _by_name(names: Column, sets: Sets) -> Iterator[RowDoubt]:
    # Serial numbers all have one shape, and spelling out a long column of them takes time.
    shapes = ["9"] if names.is_all_numbers else name_shapes(names.texts)
    usual, often = Counter(shapes).most_common(1)[0]
    is_odd = np.array(shapes, object) != usual
    if often < min(PATTERN * len(shapes), len(shapes) - 1):
        # A word among numbered specimens is odd however often it comes: a target may head every set.
        is_odd &= ("9" in usual and 2 * often > len(shapes)) & np.array(
            ["9" not in shape for shape in shapes]
        )
    if usual and is_odd.any():
        yield RowDoubt(is_odd, "has a name unlike those of the other specimens", Weight.ANY_VERDICT, names)
    order, texts = np.argsort(sets.codes, kind="stable"), names.keys
    texts, codes, is_shared = texts[order], sets.codes[order], np.zeros(len(order), bool)
    for step in range(1, min(int(sets.sizes.max()), 8)):
        pairs = np.flatnonzero(codes[step:] == codes[:-step])
        pairs = pairs[(texts[pairs] == texts[pairs + step]) & names.filled[order[pairs]]]
        is_shared[order[pairs]] = is_shared[order[pairs + step]] = True
    is_whole = count(sets.codes, is_shared) == sets.sizes
    yield RowDoubt(
        is_shared & ~is_whole, "has the same name as another row of its set", Weight.ANY_VERDICT, names
    )


def _remark_columns(log: Log) -> Iterator[Column]:
    used = {item.column for item in log.fields.values()}
    for column in log.table.columns:
        if column in used or column.kind == "empty" or role_of(column, log.choices):
            continue
        if column.kind == "text" or column.filled.mean() <= _RARE:
            yield column


def _saying(column: Column, words: re.Pattern[str]) -> np.ndarray:
    texts = set(column.texts)
    if not words.search(fold(" ".join(texts))):
        return np.zeros(len(column.rows), bool)
    found = {text for text in texts if words.search(fold(text))}
    return np.array([text in found for text in column.texts])


def _by_remark(column: Column, sets: Sets) -> Iterator[RowDoubt]:
    if column.heading == DOUBT_HEADING:
        yield RowDoubt(column.filled, "is marked as in doubt", Weight.EVEN_ALONE, column)
        return
    yield RowDoubt(_saying(column, _VOID), "has a remark", Weight.WITHDRAWN, column)
    yield RowDoubt(_saying(column, _REFUSED), "has a remark", Weight.A_PASS, column)
    counts = Counter(column.texts)
    (usual, often), length = counts.most_common(1)[0], len(column.rows)
    if sets.are_single or often == length or 2 * len(counts) > length + often:
        return  # No row stands out from its set, if all are alike or each has a text of its own.
    is_remark = (np.array(column.texts, object) != usual) & column.filled
    # Where the lab seldom writes anything, each remark may withdraw its row. A column of names is no such.
    is_seldom = length - often < max(2, _FEW * length) and bool(
        not usual or _REMARKS.search(fold(column.heading))
    )
    if is_seldom and (column.kind == "text" or length - often == 1):
        yield RowDoubt(is_remark, "has a remark", Weight.A_PASS, column)
        return
    is_odd = is_remark & (2 * sizes(joint(sets.codes, column.codes)) <= sets.sizes)
    if often < _BACKGROUND * length and usual:
        is_odd &= sizes(column.codes + 1) == 1
    # A word at the same place in every set marks another kind of row, such as a target.
    where = places(sets.codes)[is_odd]
    is_regular = (
        len(counts) == 2 and len(where) > max(PATTERN * (sets.codes.max() + 1), 2) and not np.ptp(where)
    )
    yield RowDoubt(is_odd, "has a remark", Weight.A_PASS if is_regular else Weight.A_PASS_IF_APART, column)


def withdrawals(log: Log, sets: Sets) -> list[RowDoubt]:
    """Return the doubts by which the lab itself withdraws rows: a line through them, or "void"."""
    doubts = _by_format(log)[:1]
    for column in _remark_columns(log):
        if column.heading == DOUBT_HEADING:
            doubts.append(RowDoubt(column.holds([STRUCK]), STRUCK, Weight.EVEN_ALONE))
            continue
        if (refused := _saying(column, _REFUSED)).any():
            refused &= count(sets.codes, refused) < sets.sizes
        doubts.append(RowDoubt(refused | _saying(column, _VOID), "has a remark", Weight.WITHDRAWN, column))
    return _unanswered(doubts, log, sets.soaked)


def withdrawn_rows(log: Log, sets: Sets) -> np.ndarray:
    """Return the rows from which no model, and no trend, may learn."""
    return np.logical_or.reduce(
        [np.zeros(len(log.table), bool), *(own.rows for own in withdrawals(log, sets))]
    )


def withdrawal_questions(log: Log) -> list[Question]:
    """Return a question on the withdrawn rows, for work that has no verdicts."""
    table, questions = log.table, []
    for doubt in withdrawals(log, find_sets(log)):
        rows = table.rows[doubt.rows].tolist()
        named, them = rows_named([row + 1 for row in rows]), "them" if len(rows) > 1 else "it"
        text = (
            f"each of {named} {doubt.what}. Do they count?"
            if rows[1:]
            else f"{named} {doubt.what}. Does it count?"
        )
        answers = (
            row_answer(table.grid, rows, SKIP, f"leave {them} out"),
            row_answer(table.grid, rows, USE, f"use {them}"),
        )
        samples = np.array(doubt.column.texts)[doubt.rows][:3].tolist() if doubt.column else []
        questions.append(Question(table.name, text, answers, tuple(dict.fromkeys(samples))))
    return questions
