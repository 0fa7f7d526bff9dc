"""An expression as a classic Excel formula, without the leading `=`."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from mixsheet.expressions.tree import LEVEL_SWAPS, Expr
from mixsheet.xlsx.formula_limits import MAX_CHARACTERS, checked, share_of_limits

NEAR = " near"
_MAX_LITERAL = 255

_COMPARE, _JOIN, _SUM, _PRODUCT, _POWER, _ATOM = range(6)
_INFIX = {
    "add": ("+", _SUM),
    "sub": ("-", _SUM),
    "mul": ("*", _PRODUCT),
    "div": ("/", _PRODUCT),
    **{op: (op, _COMPARE) for op in ("<", "<=", ">", ">=", "=")},
}
_FUNCTIONS = {
    **{op: op.upper() for op in ("sqrt", "exp", "sin", "cos", "tan", "abs", "min", "max", "round")},
    **{op: op.upper() for op in ("and", "or", "not")},
    "log": "LN",
    "same": "EXACT",
    "sum_over": "SUMPRODUCT",
}
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")


def to_excel(
    expression: Expr,
    references: Mapping[str, str],
    *,
    missing: Literal["blank", "error"] = "blank",
    columns: Mapping[str, str] | None = None,
) -> str:
    """Print a formula that never reads a blank or a word as 0.

    Args:
        references: The cell, or any formula text, for each input, and the range for each vector.
        missing: What no result looks like: an empty string, or an error (#N/A for a missing input).
        columns: The whole column's range for the inputs of `mean_by` and `count_by`. Under its name
            with `NEAR`, the rows around this one.

    >>> from mixsheet.expressions.tree import exp, var
    >>> to_excel(exp(-(var("Pb") ** 2)), {"Pb": "B4"})
    'IFERROR(IF(COUNT(B4)=1,EXP(-(B4^2)),NA()),"")'
    """
    formula = _Printer(references, columns or {}).guarded(expression, frozenset())[0]
    return checked(f'IFERROR({formula},"")' if missing == "blank" else formula)


def share_of_a_cell(expression: Expr, reference_length: int) -> float:
    """Return how much of a cell's limits the formula would take, with references of this length."""
    references: defaultdict[str, str] = defaultdict(lambda: "A" * reference_length)
    return share_of_limits(_Printer(references, references).guarded(expression, frozenset())[0])


def to_bare_excel(expression: Expr, references: Mapping[str, str]) -> str:
    """Print the arithmetic alone, for people to read or for cells that are known to hold numbers."""
    return _Printer(references, {}).guarded(expression, frozenset(expression.variables))[0]


def number_literal(value: float) -> str:
    """The shortest digits that give the same float."""
    return repr(float(value) + 0.0).removesuffix(".0").upper()


def quote_text(text: str) -> str:
    """Text as it is written inside a formula, where one literal holds at most 255 characters.

    >>> print(quote_text('4" mould'))
    "4"" mould"
    """
    step = _MAX_LITERAL if text.isascii() else _MAX_LITERAL // 2  # Excel counts some characters twice.
    pieces = ['"' + text[at : at + step].replace('"', '""') + '"' for at in range(0, len(text) or 1, step)]
    return pieces[0] if len(pieces) == 1 else f"({'&'.join(pieces)})"


def _needed(node: Expr) -> list[str]:
    """The numeric inputs that are read whichever branch is taken."""
    names, waiting = {}, [node]
    while waiting:
        node = waiting.pop()
        if node.op == "var":
            names[node.value] = True
        elif node.op not in ("present", "fallback"):
            waiting += node.args[:1] if node.op in ("choose", "mean_by") else node.args[::-1]
    return list(names)


@lru_cache(maxsize=4096)
def _precedence_of(reference: str) -> int:
    return _ATOM if re.fullmatch(r"[\w$.!:\0]+", _QUOTED.sub("x", reference)) else _COMPARE


def _vouched(condition: Expr, holds: bool) -> frozenset[str]:
    """The inputs that must be numbers, given whether the condition holds."""
    if condition.op == "not":
        return _vouched(condition.args[0], not holds)
    if condition.op == "present" and holds:
        return frozenset(_needed(condition.args[0]))
    if condition.op == ("and" if holds else "or"):
        return frozenset().union(*(_vouched(part, holds) for part in condition.args))
    return frozenset()


def _is_positive(node: Expr) -> bool:
    return node.op == "const" and node.value > 0


class _Printer:
    """Each method returns text with its precedence. `known` names the inputs already seen to be numbers."""

    def __init__(self, references: Mapping[str, str], columns: Mapping[str, str]) -> None:
        self._references = references
        self._columns = columns

    def guarded(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        unchecked = [name for name in _needed(node) if name not in known]
        if not unchecked:
            return self._print(node, known)
        body = self._print(node, known.union(unchecked))[0]
        cells = ",".join(self._references[name] for name in unchecked)
        return f"IF(COUNT({cells})={len(unchecked)},{body},NA())", _ATOM

    def _operand(self, node: Expr, known: frozenset[str], at_least: int) -> str:
        text, precedence = self._print(node, known)
        return text if precedence >= at_least else f"({text})"

    def _print(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        if node.op in _INFIX:
            symbol, precedence = _INFIX[node.op]
            # The right side keeps its brackets even in a sum: floats do not add in any order alike.
            left = self._operand(node.args[0], known, precedence)
            return left + symbol + self._operand(node.args[1], known, precedence + 1), precedence
        if node.op in _FUNCTIONS:
            return f"{_FUNCTIONS[node.op]}({','.join(self._print(a, known)[0] for a in node.args)})", _ATOM
        return getattr(self, f"_{node.op}")(node, known)

    def _const(self, node: Expr, _: frozenset[str]) -> tuple[str, int]:
        return number_literal(node.value), _SUM if node.value < 0 else _ATOM

    def _text(self, node: Expr, _: frozenset[str]) -> tuple[str, int]:
        return quote_text(node.value), _ATOM

    def _missing(self, *_: object) -> tuple[str, int]:
        return "NA()", _ATOM

    def _var(self, node: Expr, _: frozenset[str]) -> tuple[str, int]:
        reference = self._references[node.value]
        return reference, _precedence_of(reference)

    def _label(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        reference, precedence = self._var(node, known)
        return f'{reference}&""' if precedence == _ATOM else f'({reference})&""', _JOIN

    def _vector(self, node: Expr, _: frozenset[str]) -> tuple[str, int]:
        return self._references[node.value[0]], _ATOM

    def _neg(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        # Excel negates before it raises to a power. ironcalc cannot negate a bare range, and it loses
        # the brackets of a negated product, reading x/(-(a*b)) as x/-a*b.
        sign = "-1*" if node.args[0].op in ("vector", "mul", "div") else "-"
        return sign + self._operand(node.args[0], known, _ATOM), _SUM

    def _square(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        return f"{self._operand(node.args[0], known, _ATOM)}^2", _POWER

    def _pow(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        base_node, exponent_node = node.args
        base, exponent = (self._operand(arg, known, _ATOM) for arg in node.args)
        # The engines disagree on 0^0 and (-8)^(1/3), so neither is left to them.
        if _is_positive(base_node) or (_is_positive(exponent_node) and exponent_node.value.is_integer()):
            return f"{base}^{exponent}", _POWER
        if exponent_node.op == "const" and exponent_node.value.is_integer():
            allowed = "<>0"
        else:
            allowed = ">=0" if _is_positive(exponent_node) else ">0"
        return f"IF({base}{allowed},{base},NA())^{exponent}", _POWER

    def _present(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        operand = node.args[0]
        text = self._references[operand.value] if operand.op == "var" else self.guarded(operand, known)[0]
        return f"ISNUMBER({text})", _ATOM

    def _filled(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        return f'IFERROR(TRIM({self._print(node.args[0], known)[0]})<>"",TRUE)', _ATOM

    def _fallback(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        first, second = (self.guarded(arg, known)[0] for arg in node.args)
        if node.args[0].op == "var":
            cell = self._references[node.args[0].value]
            return f"IF(ISNUMBER({cell}),{cell},{second})", _ATOM
        return f"IFERROR({first},{second})", _ATOM

    def _choose(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        condition, then, otherwise = node.args
        parts = (
            self._print(condition, known),
            self.guarded(then, known | _vouched(condition, True)),
            self.guarded(otherwise, known | _vouched(condition, False)),
        )
        return f"IF({','.join(text for text, _ in parts)})", _ATOM

    def _join(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        parts = [self._operand(part, known, _JOIN) for part in node.args]
        return "&".join(parts if len(parts) > 1 else [*parts, '""']), _JOIN

    def _starts(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        text = self._print(node.args[0], known)[0]
        return f"EXACT(LEFT({text},{len(node.value)}),{quote_text(node.value)})", _ATOM

    def _skip(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        return f"MID({self._print(node.args[0], known)[0]},{node.value + 1},{MAX_CHARACTERS})", _ATOM

    def _level(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        text = self._print(node.args[0], known)[0]
        for old, new in LEVEL_SWAPS.items():
            if new in node.value:
                text = f'SUBSTITUTE({text},"{old}","{new}")'
        same = f"EXACT(LOWER({text}),{quote_text(node.value)})"
        if node.value in ("true", "false") and node.args[0].op == "label":
            # A logical cell's text is "1" in LibreOffice, and in the user's language in Excel.
            cell = self._var(node.args[0], known)[0]
            same = f"IF(ISLOGICAL({cell}),{cell}={node.value.upper()},{same})"
        if re.fullmatch(r"-?(?:0|[1-9]\d*)\.\d*[1-9]", node.value) and node.args[0].op == "label":
            # Joined to text, 12.5 is "12,5" on a computer with a decimal comma.
            cell = self._var(node.args[0], known)[0]
            same = f"IF(ISNUMBER({cell}),{cell}={node.value},{same})"
        return same, _ATOM

    def _steps(self, node: Expr, known: frozenset[str]) -> tuple[str, int]:
        thresholds, results = (",".join(map(number_literal, row)) for row in node.value)
        return f"LOOKUP({self._print(node.args[0], known)[0]},{{{thresholds}}},{{{results}}})", _ATOM

    def _count_by(self, node: Expr, _: frozenset[str]) -> tuple[str, int]:
        key = node.args[0].value
        return f"COUNTIF({self._range(node, key)},{self._references[key]})", _ATOM

    def _mean_by(self, node: Expr, _: frozenset[str]) -> tuple[str, int]:
        key, name = (arg.value for arg in node.args)
        return f"AVERAGEIF({self._range(node, key)},{self._references[key]},{self._range(node, name)})", _ATOM

    def _range(self, node: Expr, name: str) -> str:
        return self._columns[name + NEAR if node.value else name]
