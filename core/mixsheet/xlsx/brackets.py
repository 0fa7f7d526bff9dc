"""Keeping a formula's brackets through ironcalc, which drops some that matter: `1/-(2*3)` gives it -1.5."""

import re
from dataclasses import dataclass
from functools import lru_cache
from html import escape

from mixsheet.xlsx import tokens as tokeniser
from mixsheet.xlsx.markup import unescape

FORMULA_TEXT = re.compile(rb"(<(?:\w+:)?f\b[^>/]*>)([^<]+)")
_BRACKET = re.compile(r"\((?<![\w.]\()")  # One that opens no call.
_ONES = str.maketrans("0123456789", "1" * 10)
_SUSPECT = re.compile(r"-\s*\(|\)\s*[%&<>=]|&|[<>=]\s*\(")
_OPERATORS = frozenset([*"-+*/^&<>=%", "<>", "<=", ">="])
_COMPARISONS = frozenset([*"<>=", "<>", "<=", ">="])


@dataclass
class _Group:
    start: int
    operators: set[str]


def keep_brackets(formula: str) -> str:
    """The same formula, with each bracket that ironcalc would drop made a call that does nothing.

    >>> keep_brackets("A1/-(B1*C1)+(A1&B1)*2-(A1*B1)")
    'A1/-IF(TRUE,B1*C1)+IF(TRUE,A1&B1)*2-(A1*B1)'
    """
    for position in _at_risk(formula.translate(_ONES)):
        formula = f"{formula[:position]}IF(TRUE,{formula[position + 1 :]}"
    return formula


@lru_cache(maxsize=4096)
def _at_risk(formula: str) -> list[int]:
    """Return where each such bracket opens, last first. Formulas that differ only in digits are read once."""
    if not (_BRACKET.search(formula) and _SUSPECT.search(formula)):
        return []
    matches = [token for token in tokeniser.tokens(formula) if not token[0].isspace()]
    tokens = ["(", *(match[0] for match in matches), ")"]
    groups, at_risk = [], []
    for at, token in enumerate(tokens):
        if token.endswith("("):
            groups.append(_Group(at, set()))
        elif token == ")" and len(groups) > 1:
            group = groups.pop()
            if tokens[group.start] != "(":
                continue
            if _is_dropped(group, tokens, at):
                at_risk.append(matches[group.start - 1].start())
            elif groups[-1].start == group.start - 1 and tokens[at + 1 : at + 2] == [")"]:
                groups[-1].operators = group.operators  # Doubled brackets count as one pair.
        elif token in _OPERATORS:
            groups[-1].operators.add(token)
    return sorted(at_risk, reverse=True)


def _is_dropped(group: _Group, tokens: list[str], end: int) -> bool:
    start = group.start - 1
    while tokens[start] == "+" and _is_sign(tokens, start):
        start -= 1
    around = {tokens[start], *tokens[end + 1 : end + 2]}
    negated = tokens[start] == "-" and _is_sign(tokens, start)
    return bool(
        (negated and group.operators & {"*", "/"})
        or ("&" in group.operators and around & _OPERATORS)
        or (group.operators & _COMPARISONS and around & {"&", *_COMPARISONS})
        or (group.operators and "%" in around)
    )


def _is_sign(tokens: list[str], at: int) -> bool:
    before = tokens[at - 1]
    return before.endswith("(") or before == "," or (before in _OPERATORS and before != "%")


def with_brackets_kept(sheet: bytes) -> bytes:
    """A worksheet's XML with `keep_brackets` applied to each formula."""

    def rewrite(match: re.Match[bytes]) -> bytes:
        text = unescape(match[2])
        kept = keep_brackets(text)
        return match[0] if kept == text else match[1] + escape(kept, quote=False).encode()

    return FORMULA_TEXT.sub(rewrite, sheet)
