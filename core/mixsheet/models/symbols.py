"""Short symbols for a model's inputs and levels, so that its formula can be printed."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from mixsheet.expressions.tree import Expr, level_key, nodes, rebuilt, var
from mixsheet.models.predictor import Input

_LONGEST = 12
_FUNCTIONS = ("exp", "ln", "log", "sqrt", "abs", "min", "max", "sin", "cos", "tan")


class Symbols(NamedTuple):
    """`expression` is the formula in the symbols, and `legend` says what each new symbol stands for."""

    expression: Expr
    legend: dict[str, str]


class Naming:
    """Gives each numeric input, and each level of a text input, a symbol of its own."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._taken = {*_FUNCTIONS, *(item.name for item in inputs if _is_short(item.name))}
        self._symbols: dict[tuple[str, str | None], str] = {}
        self._meanings: dict[str, str] = {}
        for item in inputs:
            heading, words = " ".join(item.name.split()), _words(item.name)
            for place, level in enumerate(item.levels, 1):
                own = "".join(_words(level))
                wanted = [own] if own.lower() not in ("yes", "no") else []
                wanted += [
                    f"{''.join(words)}_{own}",
                    f"{_initials(words)}_{own}",
                    f"{_initials(words)}_{place}",
                ]
                self._name((item.name, level_key(level)), wanted, f'1 if {heading} is "{level}", else 0')
            if item.unit == "fraction":
                heading += ", as a fraction: 0.05 for 5 %"
                self._meanings |= {item.name: heading} if _is_short(item.name) else {}
            if not item.levels and not _is_short(item.name):
                wanted = [item.quantity or "", "_".join(words), *words[:1], _initials(words)]
                self._name((item.name, None), wanted, heading)

    def applied(self, expression: Expr) -> Symbols:
        """Return the expression in these symbols, with the legend of those that it uses."""

        def renamed(node: Expr, _: object) -> Expr | None:
            if node.op == "choose" and (test := node.args[0]).op == "level":
                return var(self._symbols[test.args[0].value, test.value])
            return var(self._symbols.get((node.value, None), node.value)) if node.op == "var" else None

        short = rebuilt(expression, renamed)
        used = {node.value for node in nodes(short) if node.op == "var"}
        return Symbols(short, {symbol: text for symbol, text in self._meanings.items() if symbol in used})

    def _name(self, key: tuple[str, str | None], wanted: Sequence[str], meaning: str) -> None:
        numbered: Iterator[str] = (f"x{number}" for number in count(1))
        symbol = next(s for s in chain(wanted, numbered) if _is_short(s) and s not in self._taken)
        self._taken.add(symbol)
        self._symbols[key], self._meanings[symbol] = symbol, meaning


def _is_short(name: str) -> bool:
    return name.isidentifier() and len(name) <= _LONGEST


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"\([^()]*\)|\[[^][]*]", "", heading))


def _initials(words: Sequence[str]) -> str:
    return "".join(word[0] for word in words[:3]).upper()
