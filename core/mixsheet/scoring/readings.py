"""Judging each set under every reading of the log. Where the readings disagree, there is a question."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from mixsheet.errors import Question
from mixsheet.expressions.tree import var
from mixsheet.logs.codes import count, mean, sizes
from mixsheet.logs.groupings import Grouping, other_groupings
from mixsheet.logs.log import Log
from mixsheet.logs.row_doubts import RowDoubt, Weight, row_doubts
from mixsheet.logs.sets import Sets
from mixsheet.logs.workings import Workings
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.verdict import NOT_CHECKED
from mixsheet.scoring.set_means import MEAN, NEARER, SetLimit, SetMeans
from mixsheet.tables.body import SHIFTED
from mixsheet.tables.chosen_rows import SKIP, USE, row_answer
from mixsheet.tables.column import NO_VALUE, Column
from mixsheet.wording import rows_named

# A remark tells against a row if the lab makes it on outstanding results at least this often.
_TELLING = 0.3
_IF_OUTSTANDING = (Weight.A_PASS_IF_APART, Weight.A_PASS_IF_FAR)


@dataclass
class Doubts:
    """What the readings leave open.

    Attributes:
        texts: For each row, a verdict to give in place of its own; or only the cell that holds back its
            set, where a formula can tell when that is put right.
        watched: The rows in doubt, on which a later edit may make a pass depend.
    """

    texts: np.ndarray
    watched: np.ndarray
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Readings:
    """`passing` and `failing` are the rows that pass as read, and those that fail only by a set's mean."""

    def __init__(
        self,
        log: Log,
        sets: Sets,
        workings: Workings,
        means: SetMeans,
        passing: np.ndarray,
        failing: np.ndarray,
    ) -> None:
        self._log, self._table, self._sets, self._codes = log, log.table, sets, sets.codes
        self._workings, self._means = workings, means
        self._passing, self._failing = passing, failing
        self._doubts = Doubts(np.full(len(passing), "", object), np.zeros(len(passing), bool))

    def weigh(self, failing_with_suspects: np.ndarray | None) -> Doubts:
        """The argument says which rows would fail if those that were left out as labels were specimens."""
        doubts = row_doubts(self._log, self._sets)
        for grouping in other_groupings(self._log, self._sets) if self._means.limits else ():
            self._weigh_grouping(grouping, doubts)
        for doubt in doubts:
            self._weigh_rows(doubt)
        self._weigh_shifted()
        if failing_with_suspects is not None:
            self._weigh_suspects(failing_with_suspects)
        self._name_gaps()
        self._name_strays()
        self._note_short_sets()
        self._doubts.questions = list(dict.fromkeys(self._doubts.questions))
        return self._doubts

    def _fails(self, average: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return self._means.anywhere(lambda limit: limit.failed_by_mean, average)

    def _in_set(self, rows: np.ndarray) -> np.ndarray:
        return count(self._codes, rows) > 0

    def _changes(self, fails: np.ndarray, either_way: bool) -> np.ndarray:
        return (self._in_set(self._passing) & fails) | (self._in_set(self._failing) & ~fails & either_way)

    @cached_property
    def _order(self) -> tuple[np.ndarray, np.ndarray]:
        return np.argsort(self._codes, kind="stable"), np.append(0, np.cumsum(np.bincount(self._codes)))

    def _sets_of(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the rows of each set that has one of these, and is not yet held."""
        for code in np.unique(self._codes[rows]).tolist():
            order, starts = self._order
            members = order[starts[code] : starts[code + 1]]
            if not self._doubts.texts[members].any():
                yield members

    def _named(self, rows: np.ndarray) -> str:
        return rows_named((self._table.rows[rows] + 1).tolist())

    def _hold(self, rows: np.ndarray, reason: str, question: Question) -> None:
        open_rows = rows[self._passing[rows] | self._failing[rows]]
        self._doubts.texts[open_rows] = f"{NOT_CHECKED}: {reason}"
        self._doubts.questions.append(question)

    def _ask(
        self, text: str, rows: Iterable[int], samples: Iterable[str] = (), may_use: bool = True
    ) -> Question:
        rows, grid = list(map(int, rows)), self._table.grid
        skip = row_answer(grid, rows, SKIP, "leave it out")
        answers = (row_answer(grid, rows, USE, "count it as a specimen"), skip) if may_use else (skip,)
        return Question(self._table.name, text, answers, tuple(samples))

    def _weigh_grouping(self, grouping: Grouping, doubts: list[RowDoubt]) -> None:
        codes, others = grouping.codes, partial(mean, grouping.codes, without_own=True)
        changed = self._changes(self._fails(partial(mean, codes)), grouping.likely)
        # The other set may be carried by a row that makes no difference to this one.
        is_odd = self._means.anywhere(lambda limit: limit.is_far(var(MEAN)), others) & grouping.likely
        is_apart = self._means.anywhere(lambda limit: limit.is_far(var(MEAN), NEARER), others)
        for doubt in (doubt for doubt in doubts if doubt.weight != Weight.A_PASS_IF_FAR):
            is_odd |= doubt.rows & (is_apart | (doubt.weight != Weight.A_PASS_IF_APART))
        is_carried = count(codes, is_odd & (sizes(codes) != self._sets.sizes) & self._fails(others)) > 0
        changed |= self._changes(is_carried, False)
        # A larger set may have a specimen without a result, which could fail it.
        for limit in (limit for limit in self._means.limits if limit not in self._means.partial):
            gaps = count(codes, np.isnan(self._workings.values[limit.item.cell.value]))
            changed |= self._passing & (gaps > 0) & (sizes(codes) > self._sets.sizes)
        for rows in self._sets_of(changed):
            self._hold(rows, grouping.reason.format(self._named(rows)), grouping.question)

    def _in_doubt(self, doubt: RowDoubt) -> np.ndarray:
        """Return the rows that the doubt sets apart from the rest of their set."""
        codes, sets = self._codes, self._sets
        rows = doubt.rows & (count(codes, doubt.rows) < sets.sizes)
        if doubt.weight not in _IF_OUTSTANDING:
            return rows
        others = partial(mean, codes, without_own=True)
        is_apart = self._means.anywhere(lambda limit: limit.is_far(var(MEAN), NEARER), others)
        if doubt.weight == Weight.A_PASS_IF_FAR:
            return doubt.rows & is_apart
        stands_out = rows & (is_apart | (sets.sizes > sets.usual_size))
        # A remark that the lab mostly makes on ordinary results says nothing against this one.
        kinds = doubt.column.codes + 1 if doubt.column else codes
        return stands_out & (count(kinds, stands_out) >= _TELLING * count(kinds, rows))

    def _weigh_rows(self, doubt: RowDoubt) -> None:
        codes, sets, table = self._codes, self._sets, self._table
        is_whole, rows = count(codes, doubt.rows) == sets.sizes, self._in_doubt(doubt)
        others = partial(mean, codes, without_own=True)
        either_way = doubt.weight in (Weight.EVEN_ALONE, Weight.ANY_VERDICT)
        changed = is_whole & self._passing & (doubt.weight in (Weight.EVEN_ALONE, Weight.WITHDRAWN))
        if rows.any():
            without_all = without_own = self._fails(others)
            if doubt.weight != Weight.A_PASS_IF_FAR and (count(codes, rows) > 1).any():
                without_all = self._fails(lambda values: mean(codes, np.where(rows, np.nan, values)))
            changed |= rows & (
                self._changes(without_own, either_way) | self._changes(without_all, either_way)
            )
        for members in self._sets_of(changed):
            own = members[(changed if doubt.weight == Weight.A_PASS_IF_FAR else rows | is_whole)[members]]
            cell = f" ({doubt.column.letter}{table.rows[own[0]] + 1})" if doubt.column else ""
            what = f"{self._named(own[:1])} {doubt.what}{cell}"
            if len(own) > 1:
                what += f"; also {self._named(own[1:])}"
            samples = filter(None, [doubt.column.texts[own[0]]] if doubt.column else [])
            text = f"{what}. The result of its set depends on it. Does it count?"
            self._hold(members, what, self._ask(text, table.rows[own], samples))
        self._doubts.watched |= rows
        if either_way and len(harmless := np.flatnonzero(doubt.rows & ~self._in_set(changed))):
            note = f"A row that {doubt.what} was counted, since no verdict depends on it"
            self._doubts.notes.append(f"{note}: {self._named(harmless)}.")

    def _around(self, row: int) -> np.ndarray:
        """Return the data rows on either side of a sheet row."""
        place, found = int(np.searchsorted(self._table.rows, row)), np.zeros(len(self._codes), bool)
        found[max(place - 1, 0) : place + 1] = True
        return found

    def _weigh_shifted(self) -> None:
        table, sets = self._table, self._sets
        for row in (row for row, reason in table.skipped.items() if reason == SHIFTED):
            what = f"row {row + 1} has {SHIFTED}"
            text = f"{what}, so it was not read. Put quotation marks around any value with a comma."
            question = self._ask(text, [row], may_use=False)
            self._doubts.questions.append(question)
            around = self._around(row)
            may_lack = (sets.sizes < sets.usual_size) | (count(self._codes, around) > 1)
            may_lack |= sets.codes.max() < 2
            for members in self._sets_of(
                around & may_lack & self._in_set(self._passing) & self._means.are_used
            ):
                self._hold(members, what, question)

    def _weigh_suspects(self, fails: np.ndarray) -> None:
        table, suspects = self._table, np.array(self._table.suspects)
        for members in self._sets_of(self._passing & fails):
            row = int(suspects[np.abs(suspects - table.rows[members].mean()).argmin()])
            what = f"row {row + 1} was left out ({table.skipped[row]}), but has results like a specimen"
            text = f"{what}. With it, its set fails. Does it count?"
            self._hold(members, what, self._ask(text, [row]))

    def _cell(self, limit: SetLimit, row: int) -> str:
        column = limit.item.column
        return column.cell(row) if column and not column.stands_apart else self._named(np.array([row]))

    def _name_gaps(self) -> None:
        for limit in (limit for limit in self._means.limits if limit.check.mean):
            if not (gaps := np.isnan(self._workings.values[limit.item.cell.value])).any():
                continue
            rows, name = self._workings.compute(limit.check.lacking) == 1, QUANTITIES[limit.item.key].name
            if is_partial := limit in self._means.partial:
                # No formula watches a result that most sets lack somewhere, so these doubts are settled here.
                rows &= _unusual(limit.item.column, gaps)
                far = limit.far_rows & ~np.isin(self._table.rows, list(self._table.chosen))
                self._weigh_rows(RowDoubt(far, f"is far from the others of its set in {name}", Weight.A_PASS))
            for members in self._sets_of(rows & self._in_set(self._passing)):
                own = members[rows[members]]
                cell = self._cell(limit, first := int(own[0]))
                reason = f"this set has no {name} in {cell}"
                sources = (
                    self._log.fields[key].column for key in limit.item.roots if key in self._log.fields
                )
                words = sorted(
                    f"{c.text(first)} ({c.cell(first)})" for c in sources if c and c.unreadable[first]
                )
                text = (
                    f"there is no number for {name} in {cell}. The other specimens pass, but this one could "
                    "make the set fail. Type the result, or leave the row out."
                )
                question = self._ask(text, self._table.rows[own], words, may_use=False)
                if is_partial:
                    self._hold(members, reason, question)
                else:
                    self._doubts.texts[members] = reason
                    self._doubts.questions.append(question)

    def _note_short_sets(self) -> None:
        sets = self._sets
        rows = self._passing & (sets.sizes < sets.usual_size) & (self._doubts.texts == "")
        if self._means.are_used and rows.any():
            self._doubts.notes.append(
                f"Passed with fewer than the usual {sets.usual_size} specimens: {self._named(rows)}."
            )

    def _name_strays(self) -> None:
        is_open = ~np.isin(self._table.rows, list(self._table.chosen))
        for limit in self._means.complete:
            if not (rows := is_open & limit.far_rows).any():
                continue
            rows &= self._workings.compute(self._means.carries(limit, None)) == 1
            quantity, values = QUANTITIES[limit.item.key], self._workings.values[limit.item.cell.value]
            for members in self._sets_of(rows & self._in_set(self._passing)):
                # One wild result makes its good replicates look far too, so the farthest is the one to name.
                gaps = np.abs(values[members] - np.nanmedian(values[members])).round(9)
                worst = int(members[np.lexsort((rows[members], np.nan_to_num(gaps) * is_open[members]))[-1]])
                reason = (
                    f"the {quantity.name} in {self._cell(limit, worst)} is far from the others of its set"
                )
                self._doubts.texts[members] = reason
                digits = quantity.decimals_in(limit.item.unit)
                shown = [
                    f"{values[i]:.{digits}f} (row {self._table.rows[i] + 1})" for i in members[:6].tolist()
                ]
                confirmed = self._table.rows[np.union1d(members[rows[members]], [worst])].tolist()
                answers = (
                    row_answer(self._table.grid, confirmed, USE, "yes, count it"),
                    row_answer(self._table.grid, [int(self._table.rows[worst])], SKIP, "no, leave it out"),
                )
                text = f"{reason}. Is it right?"
                self._doubts.questions.append(Question(self._table.name, text, answers, tuple(shown)))


def _unusual(column: Column | None, gaps: np.ndarray) -> np.ndarray:
    """Return the gaps that hold something else than a blank, a dash or the lab's usual word."""
    if column is None or not column.unreadable.any():
        return np.zeros(len(gaps), bool)
    is_word = np.array([not NO_VALUE.fullmatch(text) for text in column.texts]) & column.unreadable
    return is_word & (2 * sizes(column.codes + 1) <= gaps.sum())
