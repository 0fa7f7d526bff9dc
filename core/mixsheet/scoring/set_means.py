"""The limits on the mean of a set, and the live columns that work those means out."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import (
    Expr,
    above,
    absolute,
    all_of,
    choose,
    const,
    count_by,
    equal,
    first_present,
    indicator,
    mean_by,
    negation,
    var,
)
from mixsheet.logs.codes import count, firsts, mean
from mixsheet.logs.groupings import PATTERN
from mixsheet.logs.measurements import Measure
from mixsheet.logs.sets import Sets
from mixsheet.logs.watching import rows_copied
from mixsheet.logs.workings import Workings, headed
from mixsheet.marshall.acceptance import mean_of_others
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.replicates import ABSOLUTE, RELATIVE, allowance, is_stray
from mixsheet.marshall.units import convert, shown_unit
from mixsheet.marshall.verdict import Check

# A formula that reads this many rows up and down takes the same time in a log of any length.
REACH = 15
# A result stands out, though it is not far, at this share of the allowance.
NEARER = 1 / 3
# The input that stands for another reading's mean.
MEAN = "mean"
# In a lab with wide scatter, far is four times the distance within which 85 % of its results lie.
_ROWS_FOR_SCATTER, _USUAL_SHARE, _TIMES_USUAL, _MOST_LEEWAY = 60, 0.85, 4, 2.5


@dataclass(frozen=True, eq=False)
class SetLimit:
    """A check on a set's mean of `item`. `unit` is the limit's, `leeway` widens what counts as far."""

    item: Measure
    unit: str
    check: Check
    leeway: float
    far_rows: np.ndarray

    @cached_property
    def failed_by_mean(self) -> Expr:
        return self.failed(var(MEAN))

    def failed(self, mean: Expr) -> Expr:
        value = convert(mean, QUANTITIES[self.item.key].kind, self.item.unit, self.unit)
        return replace(self.check, value=value).failed

    def is_far(self, others: Expr, share: float = 1) -> Expr:
        """Return whether the row's own result lies far from this mean of the others."""
        key = self.item.key
        if key not in RELATIVE and key not in ABSOLUTE:
            return const(0)
        others = convert(others, QUANTITIES[key].kind, self.item.unit)
        return first_present(is_stray(key, self.item.in_unit(), others, share * self.leeway), 0)


class SetMeans:
    """Formulas find a set by its number, not by its rows, so that sorting keeps the means right."""

    def __init__(self, workings: Workings, sets: Sets) -> None:
        self._workings, self._sets = workings, sets
        self._means: dict[str, Expr] = {}
        self.limits: list[SetLimit] = []

    @property
    def are_used(self) -> bool:
        return bool(self._means)

    @cached_property
    def number(self) -> Expr:
        return self._workings.add_values("Set number", self._sets.codes + 1.0, decimals=0)

    @cached_property
    def size(self) -> Expr:
        return self._workings.add_values("Set size", self._sets.sizes * 1.0, hidden=True)

    @cached_property
    def _is_in_reach(self) -> Expr | None:
        """Holds while the whole set lies near the row. After a sort, formulas search the whole column."""
        rows, codes, workings = self._workings.table.rows, self._sets.codes, self._workings
        if not workings.live or (rows - rows[firsts(codes)][codes]).max() > REACH:
            return None
        is_whole = first_present(equal(count_by(self.number.value, near=True), self.size), 0)
        is_near = all_of(is_whole, negation(rows_copied(workings, self.number)))
        return first_present(equal(workings.add("Set in reach", indicator(is_near), hidden=True), 1), 0)

    def mean(self, cell: Expr) -> Expr:
        far, near = (mean_by(self.number.value, cell.value, near) for near in (False, True))
        return choose(self._is_in_reach, near, far) if self._is_in_reach else far

    def of(self, item: Measure) -> Expr:
        if self._sets.are_single or item.cell.value in self._workings.constants:
            return item.cell
        if item.key not in self._means:
            quantity = QUANTITIES[item.key]
            heading = headed(f"Set mean {quantity.name}", shown_unit(item.unit))
            mean = self.mean(item.cell)
            self._means[item.key] = self._workings.add(heading, mean, quantity.decimals_in(item.unit))
        return self._means[item.key]

    def add_limit(self, item: Measure, unit: str, check: Check) -> None:
        shares, leeway = np.zeros(len(self._sets.codes)), 1.0
        if check.mean and (item.key in RELATIVE or item.key in ABSOLUTE):
            own, others = var("own"), var("others")
            values = self._workings.compute(item.in_unit())
            both = {"own": values, "others": mean(self._sets.codes, values, without_own=True)}
            shares = evaluate(absolute(own - others) / allowance(item.key, own, others), both)
            if len(known := shares[np.isfinite(shares)]) >= _ROWS_FOR_SCATTER:
                needed = np.ceil(10 * _TIMES_USUAL * np.quantile(known, _USUAL_SHARE)) / 10
                leeway = float(np.clip(needed, 1, _MOST_LEEWAY))
        self.limits.append(SetLimit(item, unit, check, leeway, shares >= leeway))

    def changed(self) -> Expr:
        """Return whether rows have left or joined the set: a row filled down copies another set's number."""
        differs = negation(first_present(equal(count_by(self.number.value), self.size), 0))
        return choose(self._is_in_reach, 0, differs) if self._is_in_reach else differs

    @cached_property
    def complete(self) -> list[SetLimit]:
        """The limits on results that every specimen has."""
        return [limit for limit in self.limits if limit.check.mean and limit not in self.partial]

    @cached_property
    def partial(self) -> list[SetLimit]:
        """The limits on results that the lab takes from only some specimens of each set."""
        codes, first = self._sets.codes, firsts(self._sets.codes)
        first = first[self._sets.sizes[first] > 1]

        def is_habit(limit: SetLimit) -> bool:
            gaps = count(codes, np.isnan(self._workings.values[limit.item.cell.value]))[first]
            return len(first) > 2 and ((gaps > 0) & (gaps < self._sets.sizes[first])).mean() >= PATTERN

        return [limit for limit in self.limits if limit.check.mean and is_habit(limit)]

    def carries(self, limit: SetLimit, is_doubtful: Expr | None) -> Expr:
        """Return whether the set would fail without this row, which is far from the others or doubtful."""
        assert limit.check.mean
        others = mean_of_others(limit.item.cell, limit.check.mean, self.size)
        fails = choose(is_doubtful, first_present(limit.failed(others), 0), 0) if is_doubtful else const(0)
        if limit.item.key in RELATIVE or limit.item.key in ABSOLUTE:
            # If it is a slip, the true result may lie a little to the other side of its replicates.
            shift = allowance(limit.item.key, others, others) * NEARER / self.size
            beyond = others + choose(above(limit.item.cell, others), -1, 1) * shift
            fails = choose(limit.is_far(others), first_present(limit.failed(beyond), 0), fails)
        return choose(above(self.size, 1), fails, 0)

    def anywhere(
        self, test: Callable[[SetLimit], Expr], average: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Return the rows in which a test holds for any limit, with other means than the sets' own."""
        found, workings = np.zeros(len(self._sets.codes), bool), self._workings
        for limit in self.limits:
            condition = test(limit)
            values = ChainMap({MEAN: average(workings.values[limit.item.cell.value])}, workings.values)
            found |= evaluate(condition, {name: values[name] for name in condition.variables}) == 1
        return found
