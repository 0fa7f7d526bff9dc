"""An expression's values in numpy, as a spreadsheet would compute them."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.expressions.tree import LARGEST_ANGLE, Expr, level_key, nodes, vectors

Floats = NDArray[np.float64]
Texts = NDArray[np.object_]

# Rows times vector entries in one block of `sum_over`: small enough to stay in the processor's cache,
# and under the 128 KB from which an allocator asks the system for fresh pages.
_BLOCK_CELLS = 12_000
# Every step's values are kept until the end, so long columns go through in pieces.
_BLOCK_ROWS = 6_250
_ACROSS_ROWS = ("mean_by", "count_by")


def evaluate(expression: Expr, inputs: Mapping[str, Any]) -> NDArray[Any]:
    """Compute an expression for every row.

    Numbers come back as floats with NaN for no result, conditions as 1, 0 or NaN, and text as objects
    with "" for no result. Scalar inputs stand for every row.
    """
    shape = np.broadcast_shapes(*map(np.shape, inputs.values()))
    if len(shape) != 1 or shape[0] <= _BLOCK_ROWS or any(n.op in _ACROSS_ROWS for n in nodes(expression)):
        return Evaluator(inputs).evaluate(expression)
    blocks = (
        {name: v[start : start + _BLOCK_ROWS] if np.size(v) > 1 else v for name, v in inputs.items()}
        for start in range(0, shape[0], _BLOCK_ROWS)
    )
    return np.concatenate([Evaluator(block).evaluate(expression) for block in blocks])


def round_half_away(values: Any, decimals: Any) -> Floats:
    scale = 10.0**decimals
    scaled = np.abs(values) * scale
    # A spreadsheet rounds the 15 digits that it shows, so 2.675 goes up though its float is a hair lower.
    result = np.copysign(np.floor(scaled * (1 + 4e-16) + 0.5) / scale, values) + 0.0
    return np.where(scaled < 1e15, result, values)


def number_text(value: float) -> str:
    return f"{value:.15g}".upper()


def _finite(values: Any) -> Floats:
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _angle(function: np.ufunc) -> Callable[[Floats], Floats]:
    return lambda angle: function(np.where(np.abs(angle) < LARGEST_ANGLE, angle, np.nan))


def _condition(function: np.ufunc) -> Callable[..., Floats]:
    return lambda *args: np.where(np.isnan(reduce(np.add, args)), np.nan, reduce(function, args))


_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "neg": np.negative,
    "square": np.square,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "log": lambda x: _finite(np.log(x)),
    # An infinity must not vanish on the way, as in 1/exp(1000): a spreadsheet stops at the overflow.
    "div": lambda x, y: _finite(x / _finite(y)),
    "exp": lambda x: _finite(np.exp(_finite(x))),
    "sin": _angle(np.sin),
    "cos": _angle(np.cos),
    "tan": _angle(np.tan),
    "min": lambda *args: reduce(np.minimum, map(_finite, args)),
    "max": lambda *args: reduce(np.maximum, map(_finite, args)),
    "round": lambda x, decimals: round_half_away(_finite(x), decimals),
    "<": _condition(np.less),
    "<=": _condition(np.less_equal),
    ">": _condition(np.greater),
    ">=": _condition(np.greater_equal),
    "=": _condition(np.equal),
    "and": _condition(np.logical_and),
    "or": _condition(np.logical_or),
    "not": lambda condition: 1 - condition,
    "present": lambda x: np.isfinite(x) * 1.0,
    "fallback": lambda first, second: np.where(np.isfinite(first), first, second),
    "choose": lambda condition, a, b: np.where(condition == 1, a, np.where(condition == 0, b, np.nan)),
}


def _power(base: Floats, exponent: Floats, exponent_node: Expr) -> Floats:
    base, exponent = _finite(base), _finite(exponent)
    if exponent_node.op != "const":
        defined = (base > 0) & ~np.isnan(exponent)
    else:
        defined = ~np.isnan(base) & ((base != 0) | (exponent > 0))
    return _finite(np.where(defined, base**exponent, np.nan))


def _mean_by(keys: Floats, values: Floats) -> Floats:
    groups = np.unique(keys, return_inverse=True)[1]
    known = ~np.isnan(values)
    means = np.bincount(groups, np.where(known, values, 0)) / np.bincount(groups, known)
    return np.where(np.isnan(keys), np.nan, means[groups])


def _count_by(keys: Floats) -> Floats:
    _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.where(np.isnan(keys), np.nan, counts[groups])


def _label(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else number_text(cell)
    return "" if cell is None else str(cell)


class Evaluator:
    """Computes several expressions on the same rows, and what they share only once."""

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        self._inputs = dict(inputs)
        self._shape = np.broadcast_shapes(*(np.shape(values) for values in inputs.values()))
        # Holding each node keeps its id from being reused.
        self._known: dict[int, tuple[Expr, Floats]] = {}
        self._labels: dict[str, Texts] = {}
        self._words: dict[Expr, tuple[list[str], NDArray[np.intp]]] = {}

    def evaluate(self, expression: Expr) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            if expression.is_text:
                text, failed = self._all_text(expression)
                return np.where(failed, "", text)
            return np.array(_finite(np.broadcast_to(self._numbers(expression), self._shape)))

    def _numbers(self, node: Expr) -> Floats:
        if id(node) not in self._known:
            self._known[id(node)] = (node, self._compute(node))
        return self._known[id(node)][1]

    def _compute(self, node: Expr) -> Any:
        match node.op:
            case "const":
                return np.float64(node.value)
            case "missing":
                return np.float64(np.nan)
            case "var":
                return np.asarray(self._inputs[node.value], dtype=float)
            case "vector":
                return np.array(node.value[1])
            case "sum_over":
                return self._sum_over(node.args[0])
            case "filled":
                cells = np.asarray(self._inputs[node.args[0].value])
                return (
                    ~np.isnan(cells) if cells.dtype == float else self._all_text(node.args[0])[0] != ""
                ) * 1.0
            case "same":
                (left, left_failed), (right, right_failed) = map(self._all_text, node.args)
                return np.where(left_failed | right_failed, np.nan, left == right)
            case "level":
                return self._test_text(node.args[0], lambda word: level_key(word) == node.value)
            case "starts":
                return self._test_text(node.args[0], lambda word: word.startswith(node.value))
        args = [self._numbers(arg) for arg in node.args]
        match node.op:
            case "pow":
                return _power(args[0], args[1], node.args[1])
            case "mean_by":
                return _mean_by(*(np.broadcast_to(arg, self._shape) for arg in args))
            case "count_by":
                return _count_by(np.broadcast_to(args[0], self._shape))
            case "steps":
                thresholds, results = node.value
                found = np.array([np.nan, *results])[np.searchsorted(thresholds, args[0], side="right")]
                return np.where(np.isfinite(args[0]), found, np.nan)
        return _OPERATORS[node.op](*args)

    def _test_text(self, node: Expr, test: Callable[[str], bool]) -> Floats:
        """Test each different word once. A text input is tested against every level, so keep its words."""
        if node not in self._words:
            text, failed = self._all_text(node)
            cells = text.ravel().tolist()
            places = {word: place for place, word in enumerate(dict.fromkeys(cells))}
            codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells)).reshape(self._shape)
            self._words[node] = list(places), np.where(failed, -1, codes)
        words, codes = self._words[node]
        return np.array([*map(test, words), np.nan], float)[codes]

    def _sum_over(self, term: Expr) -> Floats:
        row_parts = self._row_parts(term)
        columns = [(part, self._flat(self._numbers(part))[:, None]) for part in row_parts]
        sums = np.empty(int(np.prod(self._shape)))
        step = max(1, _BLOCK_CELLS // max(1, *map(len, vectors(term).values())))
        entries: dict[int, tuple[Expr, Any]] = {}
        for start in range(0, len(sums), step):
            block = Evaluator({})
            block._known = entries | {id(part): (part, rows[start : start + step]) for part, rows in columns}
            sums[start : start + step] = block._numbers(term).sum(axis=-1)
            entries = entries or {key: item for key, item in block._known.items() if item[0].op == "vector"}
        return sums.reshape(self._shape)

    def _row_parts(self, node: Expr) -> list[Expr]:
        """The largest parts of a term that vary by row and hold no vector."""
        if not node.variables:
            return []
        if not node.has_open_vector:
            return [node]
        return [part for arg in node.args for part in self._row_parts(arg)]

    def _flat(self, values: Any) -> NDArray[Any]:
        return np.broadcast_to(values, self._shape).reshape(-1)

    def _all_text(self, node: Expr) -> tuple[Texts, NDArray[np.bool_]]:
        failed = np.zeros(int(np.prod(self._shape)), dtype=bool)
        text = self._text(node, np.arange(len(failed)), failed)
        return text.reshape(self._shape), failed.reshape(self._shape)

    def _text(self, node: Expr, rows: NDArray[np.intp], failed: NDArray[np.bool_]) -> Texts:
        """Return the node's text. That is slow, so each branch makes it only for its own rows."""
        text = np.empty(len(rows), dtype=object)
        if not len(rows):
            return text
        if node.op == "text":
            text.fill(node.value)
        elif node.op == "label":
            text = self._label_column(node.value)[rows]
        elif node.op == "join":
            text = reduce(np.add, (self._text(part, rows, failed) for part in node.args))
        elif node.op == "skip":
            text[:] = [word[node.value :] for word in self._text(node.args[0], rows, failed).tolist()]
        elif node.is_text:
            condition = self._flat(self._numbers(node.args[0]))[rows]
            failed[rows[np.isnan(condition)]] = True
            if not (condition == 1).any():
                return self._text(node.args[2], rows, failed)
            for taken, branch in ((condition == 1, node.args[1]), (condition != 1, node.args[2])):
                text[taken] = self._text(branch, rows[taken], failed)
        else:
            numbers = self._flat(self._numbers(node))[rows]
            failed[rows[~np.isfinite(numbers)]] = True
            distinct, places = np.unique(numbers, return_inverse=True)
            text = np.array([number_text(number) for number in distinct.tolist()], dtype=object)[places]
        return text

    def _label_column(self, name: str) -> Texts:
        if name not in self._labels:
            cells = self._flat(np.asarray(self._inputs[name], dtype=object))
            is_text = set(map(type, cells.tolist())) <= {str}
            self._labels[name] = cells if is_text else np.array(list(map(_label, cells.tolist())), object)
        return self._labels[name]
