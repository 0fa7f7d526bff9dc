"""The expression tree, and the functions that build it.

A tree is kept exactly as it was built. sympy would cancel `x/x` on construction, and with it the
knowledge that there is no result at zero.

A blank input, or a step with no finite result, makes the whole result missing: NaN in numpy, an error
or an empty string in a cell. Only `present`, `first_present` and the unchosen branch of `choose` stop it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

UNARY = ("neg", "square", "sqrt", "exp", "log", "sin", "cos", "tan", "abs")
BINARY = ("add", "sub", "mul", "div", "pow")
COMPARISON_DECIMALS = 9
# Excel's SIN, COS and TAN refuse arguments from this size up.
LARGEST_ANGLE = 2.0**27
# Before levels are put in lower case, spaces go, and so do the letters whose case engines disagree on.
LEVEL_SWAPS = {" ": "", "\N{NO-BREAK SPACE}": "", "İ": "i\u0307", "Σ": "\u03c3", "ς": "\u03c3"}


@dataclass(frozen=True)
class Expr:
    """One node: an operator with its arguments, or a leaf with its value."""

    op: str
    args: tuple[Expr, ...] = ()
    value: Any = None

    def __add__(self, other: Operand) -> Expr:
        return apply("add", self, other)

    def __radd__(self, other: Operand) -> Expr:
        return apply("add", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return apply("sub", self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return apply("sub", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return apply("mul", self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return apply("mul", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return apply("div", self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return apply("div", other, self)

    def __pow__(self, other: Operand) -> Expr:
        """A whole constant exponent takes any base, a fractional one needs base >= 0, any other base > 0."""
        return apply("pow", self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return apply("pow", other, self)

    def __neg__(self) -> Expr:
        return apply("neg", self)

    @cached_property
    def size(self) -> int:
        """The number of nodes when written out: each operator, variable and constant counts one."""
        return 1 + sum(arg.size for arg in self.args)

    @cached_property
    def is_text(self) -> bool:
        if self.op == "choose":
            return self.args[1].is_text or self.args[2].is_text
        return self.op in ("text", "label", "join", "skip")

    @cached_property
    def _settled(self) -> Expr:
        """One node for all comparisons of this one, so that it is rounded once."""
        return rounded(self, COMPARISON_DECIMALS)

    @cached_property
    def has_vector(self) -> bool:
        return self.op == "vector" or any(arg.has_vector for arg in self.args)

    @cached_property
    def has_open_vector(self) -> bool:
        """Whether this is part of a `sum_over` term that has one value for each vector entry."""
        return self.op == "vector" or (self.op != "sum_over" and any(a.has_open_vector for a in self.args))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The names of the numeric and text inputs, in order of appearance."""
        return tuple(dict.fromkeys(node.value for node in nodes(self) if node.op in ("var", "label")))


Operand = Expr | float | str

MISSING = Expr("missing")


def as_expr(operand: Operand) -> Expr:
    if isinstance(operand, Expr):
        return operand
    return Expr("text", value=operand) if isinstance(operand, str) else const(operand)


def apply(op: str, *operands: Operand) -> Expr:
    return Expr(op, tuple(map(as_expr, operands)))


def const(value: float) -> Expr:
    if not math.isfinite(value):
        raise ValueError(f"a formula cannot hold the constant {value}")
    return Expr("const", value=float(value))


def var(name: str) -> Expr:
    """A numeric input. Any text will do as its name."""
    return Expr("var", value=name)


def label(name: str) -> Expr:
    """A text input; a blank reads as an empty string."""
    return Expr("label", value=name)


def _unary(op: str) -> Callable[[Operand], Expr]:
    return lambda operand: apply(op, operand)


square, sqrt, exp, log, sin, cos, tan, absolute = map(_unary, UNARY[1:])


def total(terms: Iterable[Expr]) -> Expr:
    return reduce(Expr.__add__, terms)


def minimum(*operands: Operand) -> Expr:
    return apply("min", *operands)


def maximum(*operands: Operand) -> Expr:
    return apply("max", *operands)


def rounded(operand: Operand, decimals: int) -> Expr:
    """Round as a spreadsheet does: halves go away from zero."""
    return apply("round", operand, decimals)


def settled(operand: Operand) -> Expr:
    """Round away floating-point dust, so that `100*(1-2.375/2.5)` is 5 in every engine."""
    operand = as_expr(operand)
    if operand.op == "const":
        return const(round(operand.value, COMPARISON_DECIMALS))
    return operand if operand.op == "round" else operand._settled


def _comparison(op: str) -> Callable[[Operand, Operand], Expr]:
    return lambda left, right: apply(op, settled(left), settled(right))


below, at_most, above, at_least, equal = map(_comparison, ("<", "<=", ">", ">=", "="))


def all_of(*conditions: Expr) -> Expr:
    return conditions[0] if len(conditions) == 1 else apply("and", *conditions)


def any_of(*conditions: Expr) -> Expr:
    return conditions[0] if len(conditions) == 1 else apply("or", *conditions)


def negation(condition: Expr) -> Expr:
    return apply("not", condition)


def indicator(condition: Expr) -> Expr:
    """1 where the condition holds, else 0."""
    return choose(condition, 1, 0)


def present(operand: Expr) -> Expr:
    """Whether a numeric expression has a result. Never missing itself."""
    return apply("present", operand)


def filled(name: str) -> Expr:
    """Whether an input holds anything: a number, a word or an error."""
    return apply("filled", label(name))


def first_present(*operands: Operand) -> Expr:
    """The first numeric expression that has a result."""
    return reduce(lambda rest, first: apply("fallback", first, rest), map(as_expr, reversed(operands)))


def choose(condition: Expr, then: Operand, otherwise: Operand = MISSING) -> Expr:
    return apply("choose", condition, then, otherwise)


def cases(branches: Sequence[tuple[Expr, Operand]], otherwise: Operand = MISSING) -> Expr:
    """The value of the first branch whose condition holds."""
    result = as_expr(otherwise)
    for condition, then in reversed(branches):
        result = choose(condition, then, result)
    return result


def join(*parts: Operand) -> Expr:
    """Text made of words and numbers. Round the numbers first."""
    return apply("join", *parts)


def same_text(left: Operand, right: Operand) -> Expr:
    return apply("same", left, right)


def starts_with(text: Expr, start: str) -> Expr:
    return Expr("starts", (text,), start)


def listing(items: Sequence[tuple[Expr, Operand]], separator: str = ", ") -> Expr:
    """The items whose condition holds, with the separator between them."""
    parts = join(*(choose(condition, join(separator, item), "") for condition, item in items))
    return Expr("skip", (parts,), len(separator))


def level_key(text: str) -> str:
    """The form in which levels are compared: without case or spaces."""
    for old, new in LEVEL_SWAPS.items():
        text = text.replace(old, new)
    return text.lower()


def is_level(name: str, level: str) -> Expr:
    """Whether the text input `name` is `level`, whatever its case or spaces."""
    return Expr("level", (label(name),), level_key(level))


def step_table(operand: Operand, thresholds: Sequence[float], results: Sequence[float]) -> Expr:
    """The result for the last rising threshold that the operand reaches; missing below the first."""
    return Expr("steps", (as_expr(operand),), (tuple(map(float, thresholds)), tuple(map(float, results))))


def mean_by(key: str, name: str, near: bool = False) -> Expr:
    """The mean of the input `name` over all rows with this row's value of `key`, leaving out gaps.

    `near` says that all such rows lie close to this one, so that a formula need read no others.
    """
    return Expr("mean_by", (var(key), var(name)), near)


def count_by(key: str, near: bool = False) -> Expr:
    """The number of rows with this row's value of `key`."""
    return Expr("count_by", (var(key),), near)


def vector(name: str, values: Iterable[float]) -> Expr:
    """A column of constants, for use inside `sum_over`. In a workbook it is a range of cells."""
    return Expr("vector", value=(name, tuple(map(float, values))))


def sum_over(term: Expr) -> Expr:
    """The sum of an arithmetic term over the entries of its vectors, as SUMPRODUCT gives it."""
    return apply("sum_over", term)


def nodes(expression: Expr) -> Iterator[Expr]:
    """Each node once, however many parents share it."""
    seen, waiting = set(), [expression]
    while waiting:
        node = waiting.pop()
        if id(node) not in seen:
            seen.add(id(node))
            waiting.extend(reversed(node.args))
            yield node


def vectors(expression: Expr) -> dict[str, tuple[float, ...]]:
    return dict(node.value for node in nodes(expression) if node.op == "vector")


def rebuilt(expression: Expr, change: Callable[[Expr, Callable[[Expr], Expr]], Expr | None]) -> Expr:
    """A copy in which `change(node, visit)` replaces each node, or returns None to keep it."""
    done: dict[int, Expr] = {}

    def visit(node: Expr) -> Expr:
        if id(node) not in done:
            done[id(node)] = change(node, visit) or Expr(node.op, tuple(map(visit, node.args)), node.value)
        return done[id(node)]

    return visit(expression)


def with_equal_parts_shared(expression: Expr) -> Expr:
    """A copy in which equal parts are one object, so that their uses can be counted."""
    distinct: dict[object, Expr] = {}

    def shared(node: Expr, visit: Callable[[Expr], Expr]) -> Expr:
        parts = tuple(map(visit, node.args))
        return distinct.setdefault((node.op, node.value, *map(id, parts)), Expr(node.op, parts, node.value))

    return rebuilt(expression, shared)


def substitute(expression: Expr, replacements: Mapping[str, Operand]) -> Expr:
    """Put expressions in the place of the named inputs."""

    def replaced(node: Expr, _: object) -> Expr | None:
        is_named = node.op in ("var", "label") and node.value in replacements
        return as_expr(replacements[node.value]) if is_named else None

    return rebuilt(expression, replaced)
