"""The words that say whether measured values meet their limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import (
    MISSING,
    Expr,
    Operand,
    above,
    all_of,
    any_of,
    below,
    cases,
    choose,
    const,
    join,
    listing,
    negation,
    present,
    rounded,
    settled,
)
from mixsheet.expressions.words import shown_beside

PASS, FAIL, NOT_CHECKED = "pass", "fail", "not checked"

# A log that lacks one of these cannot pass a specification that limits it. Other limits, such as the
# tensile strength ratio, belong to other tests and are listed as not checked beside the verdict.
MARSHALL_RESULTS = ("stability", "flow", "Va", "VMA", "VFA", "Pb", "marshall_quotient")
# A limit that leaves out its end, "> 8", is held as 8.000001. Every workbook then compares it as any other.
# The step is the least that `widened` takes for a whole digit, and far below what any test reports.
EXCLUDING = 1e-6


def excluded_end(bound: float) -> float | None:
    """Return the end that a bound leaves out, if it was typed with < or >.

    >>> excluded_end(8 + EXCLUDING), excluded_end(8)
    (8.0, None)
    >>> excluded_end(10.395049) is None  # 1,060 kgf in kN, which only looks like one
    True
    """
    end = round(bound, 3)
    return end if round(abs(bound - end), 9) == EXCLUDING else None


def widened(low: Expr | None, high: Expr | None, decimals: int | None) -> tuple[Expr | None, Expr | None]:
    """Return the least and the greatest unrounded result that rounds into the limits.

    A standard that reports to so many `decimals` compares the rounded result: the rounding method of
    ASTM E29. Halves go up, as in a spreadsheet.

    >>> [worked(end) for end in widened(const(8), const(14), 0)]
    [7.5, 14.5]
    """
    if decimals is None:
        return low, high
    half = 0.5 * 10.0**-decimals
    inward = half * (1 - 1e-6)  # A limit with more digits than the results is first brought onto theirs.
    least = low and rounded(low + inward, decimals) - half
    # The half itself rounds out. The margin is a share of the limit, so it survives a change of unit.
    most = high and (rounded(high - inward, decimals) + half) * (1 - 1e-8)
    return _folded(least), _folded(most)


def _folded(bound: Expr | None) -> Expr | None:
    """Return a bound that is the same in every row as one number."""
    return bound if bound is None or bound.variables else const(float(evaluate(bound, {})))


def breaches(value: Expr, least: Expr, most: Expr) -> tuple[Expr, Expr]:
    """Return whether a value is too low, and whether it is too high. The ends pass.

    Every verdict, in Python and in each workbook, is this comparison with the `widened` limits.
    """
    return below(value, least), above(value, most)


@dataclass(frozen=True)
class Check:
    """One limit on one value, both in the same unit. A bound may vary by row, and be missing in some.

    Attributes:
        value: What is compared, in that unit: `mean` if there is one, else `own`.
        own: The row's own cell.
        mean: The cell with the mean of its set, for a limit on that.
        decimals: The rounding that the specification prescribes.
        scale: How many of `unit`, in which a failure is told, make one of the limit's unit.
    """

    name: str
    value: Expr
    own: Expr
    mean: Expr | None
    low: Expr | None
    high: Expr | None
    decimals: int | None = None
    shown_decimals: int = 2
    unit: str = ""
    scale: float = 1

    def _told(self, bound: Expr) -> Expr:
        # A limit in kgf or lbf may have been converted, and needs no more than one decimal.
        is_as_typed = self.scale == 1 and self.shown_decimals > 0
        told = bound if is_as_typed else rounded(bound * self.scale, self.shown_decimals + 1)
        return _folded(told) or told

    @cached_property
    def _shown(self) -> Expr:
        if self.scale != 1:
            return self.mean or self.own
        return self.value if self.decimals is None else rounded(settled(self.value), self.decimals)

    @cached_property
    def _breaches(self) -> list[tuple[Expr, str, Expr]]:
        ends = widened(self.low, self.high, self.decimals)
        tests = breaches(self.value, *(end or MISSING for end in ends))
        return [
            (choose(present(bound), test, 0) if bound.variables else test, sign, bound)
            for test, sign, bound in zip(tests, "<>", (self.low, self.high), strict=True)
            if bound is not None
        ]

    @cached_property
    def failed(self) -> Expr:
        return choose(present(self.value), any_of(*(breach for breach, _, _ in self._breaches)), 0)

    @cached_property
    def lacking(self) -> Expr:
        gap = negation(present(self.own))
        if self.mean is not None:
            gap = any_of(gap, negation(present(self.mean)))
        bounds = [bound for _, _, bound in self._breaches]
        return all_of(gap, any_of(*map(present, bounds))) if all(b.variables for b in bounds) else gap

    @property
    def failure(self) -> Expr:
        return cases([(breach, self._words(sign, bound)) for breach, sign, bound in self._breaches], "")

    def _words(self, sign: str, bound: Expr) -> Expr:
        if not bound.variables and (end := excluded_end(bound.value)) is not None:
            sign, bound = "≤" if sign == "<" else "≥", const(end)
        limit = self._told(bound)
        digits = self.shown_decimals
        return join(
            f"{self.name} " if self.mean is None else f"mean {self.name} ",
            shown_beside(self._shown, digits, limit, digits + 1, digits + 3),
            f" {sign} ",
            limit,
            f" {self.unit}" if self.unit else "",
        )


def verdict(
    checks: Sequence[Check],
    *,
    absent: Sequence[str] = (),
    unchecked: Operand = "",
    assumed: Sequence[str] = (),
    held: Sequence[tuple[Expr, Operand]] = (),
) -> Expr:
    """Return fail, not checked or pass, each with its reasons.

    Args:
        absent: Marshall results that are limited, but that the log does not have.
        unchecked: Text that names further limits that could not be applied, such as "; not checked: VMA".
        assumed: Values behind the verdict that the user supplied instead of measuring.
        held: Conditions that hold back a pass, each with the verdict to give instead.
    """
    caveat = f"; assumed {', '.join(assumed)}" if assumed else ""
    if not checks:
        return join(f"{NOT_CHECKED}: no measured value has a limit", unchecked)
    failures = join(f"{FAIL}: ", listing([(check.failed, check.failure) for check in checks]), caveat)
    gaps = listing([(check.lacking, f"no {check.name}") for check in checks])
    incomplete = any_of(*(check.lacking for check in checks))
    missing = ", ".join(f"no {name}" for name in absent)
    if absent:
        otherwise = join(f"{NOT_CHECKED}: {missing}", choose(incomplete, join(", ", gaps), ""))
    else:
        otherwise = choose(
            incomplete, join(f"{NOT_CHECKED}: ", gaps), cases(held, join(PASS, unchecked, caveat))
        )
    return choose(any_of(*(check.failed for check in checks)), failures, otherwise)
