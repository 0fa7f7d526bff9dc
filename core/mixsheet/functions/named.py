"""The cell functions as named LAMBDAs, which a recent Excel computes with nothing installed.

A name that the add-in also has takes the same arguments and gives the same results, so it does not matter
which of the two Excel calls. Whatever takes other arguments has a name of its own.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from mixsheet.errors import InputError
from mixsheet.expressions.excel import to_bare_excel
from mixsheet.expressions.tree import Expr, nodes, rebuilt, var, with_equal_parts_shared
from mixsheet.functions import asphalt, quality
from mixsheet.functions.calculation import PARAMETER, RowCalculation, elementwise
from mixsheet.functions.cells import Cell
from mixsheet.functions.definition import NO_WORKBOOK, Argument
from mixsheet.functions.own_cells import reading
from mixsheet.functions.rules import RowFunction, Rule
from mixsheet.models.predictor import Predictor
from mixsheet.xlsx.formula_limits import checked
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.tokens import Token, substituted

MARSHALL_STATUS = "MARSHALL_STATUS"

_OPTIONAL = "_xlop."
_CELL_LIKE = re.compile(r"[A-Z]{1,3}\d+|R\d*C?\d*|C\d*|TRUE|FALSE|STEP_\d+|PREDICTION", re.IGNORECASE)
_LONGEST_NAME = 24
_LEAST_STEP, _MOST_STEPS = 6, 120  # Nodes; and Excel's LET takes 126 names.
_ROOM_PER_ARGUMENT = 90  # Characters, to declare it and to test it.
_BUILT_IN = {function.name: function for function in (*asphalt.FUNCTIONS, *quality.FUNCTIONS)}

# Returns the absolute address of a column that holds an SVR's vector.
VectorPlace = Callable[[str, tuple[float, ...]], str]


@dataclass(frozen=True)
class NamedFunction:
    """`formula` is spelled as a file holds it, without its `=`. A part of a long formula has no `help`."""

    name: str
    help: str
    arguments: tuple[Argument, ...]
    formula: str

    @property
    def signature(self) -> str:
        names = (f"[{item.name}]" if item.optional else item.name for item in self.arguments)
        return f"{self.name}({', '.join(names)})"

    @property
    def typed(self) -> str:
        """The formula as it is typed into the Name Manager of an English Excel, or set as `RefersTo`."""

        def plain(token: Token) -> str:
            if token["name"] and token[0].startswith(_OPTIONAL):
                return f"[{token[0].removeprefix(_OPTIONAL)}]"
            return token[0] if token["text"] else token[0].removeprefix("_xlfn.").removeprefix(PARAMETER)

        return "=" + substituted(self.formula, plain)


def identifier(text: str, taken: Container[str] = ()) -> str:
    """Return a name that Excel accepts, and that is not among `taken` in capitals.

    >>> identifier("Pb (%)"), identifier("P200"), identifier("4.75 mm"), identifier("pb", {"PB"})
    ('Pb', 'P200_', '_4_75_mm', 'pb_2')
    """
    letters = unicodedata.normalize("NFKC", text)
    base = "_".join(re.findall(r"[^\W_]+", letters))[:_LONGEST_NAME].rstrip("_") or "input"
    base = f"_{base}" if base[0].isdigit() else f"{base}_" if _CELL_LIKE.fullmatch(base) else base
    names = (base if number == 1 else f"{base}_{number}" for number in range(1, 1000))
    return next(name for name in names if name.upper() not in taken)


def _with_steps(expression: Expr, references: dict[str, str]) -> str:
    """Print a formula in which LET works out each repeated part once."""
    root = with_equal_parts_shared(elementwise(expression))
    uses = Counter(id(part) for node in nodes(root) for part in node.args)
    cells, steps = dict(references), list[str]()

    def named(node: Expr, visit: Callable[[Expr], Expr]) -> Expr | None:
        if uses[id(node)] < 2 or node.size < _LEAST_STEP or node.is_text or node.has_open_vector:
            return None
        step = Expr(node.op, tuple(map(visit, node.args)), node.value)
        if len(steps) >= _MOST_STEPS:
            return step
        name = f"{PARAMETER}step_{len(steps) + 1}"
        steps.append(f"{name},{to_bare_excel(step, cells)}")
        cells[name] = name
        return var(name)

    result = to_bare_excel(rebuilt(root, named), cells)
    formula = f"_xlfn.LET({','.join(steps)},{result})" if steps else result
    checked(formula + " " * _ROOM_PER_ARGUMENT * len(references))
    return formula


def _no_vectors(name: str, values: tuple[float, ...]) -> str:
    raise InputError("the formula needs a sheet for its support vectors.")


@dataclass
class _Definition:
    """One function while it is written. It is the `Host` of its own formula: a helper is a further name."""

    name: str
    arguments: tuple[Argument, ...]
    vector: VectorPlace = _no_vectors
    parts: list[NamedFunction] = field(default_factory=list)
    models = NO_WORKBOOK

    @property
    def parameters(self) -> list[str]:
        return [PARAMETER + item.name for item in self.arguments]

    def value(self, argument: str) -> Cell:
        raise InputError(f"the value of {argument} is not known before the call.")

    def helper(self, formula: str) -> str:
        name = f"{self.name}_PART{len(self.parts) + 1}"
        self.parts.append(NamedFunction(name, "", self.arguments, self._lambda(formula)))
        return f"{name}({','.join(self.parameters)})"

    def _lambda(self, body: str) -> str:
        declared = ((_OPTIONAL if item.optional else PARAMETER) + item.name for item in self.arguments)
        return checked(f"_xlfn.LAMBDA({','.join([*declared, body])})")

    def of_text(self, help_text: str, body: str) -> list[NamedFunction]:
        return [NamedFunction(self.name, help_text, self.arguments, self._lambda(body)), *self.parts]

    def of_rows(self, help_text: str, calculation: RowCalculation) -> list[NamedFunction]:
        return self.of_text(help_text, calculation.native(self.parameters, self, None, _with_steps))


@cache
def _built_in(name: str) -> list[NamedFunction]:
    if name == MARSHALL_STATUS:
        function = asphalt.MARSHALL_STABILITY
        help_text = 'Why the published equations give no result for a mix, or "in range".'
        return _Definition(name, function.arguments).of_rows(help_text, function.rule.status)
    other = _BUILT_IN[name]
    definition = _Definition(name, other.arguments)
    if isinstance(other, RowFunction):
        return definition.of_rows(other.help, other.rule.value)
    return definition.of_text(other.help, other.native(definition.parameters, definition))


def built_in_functions() -> list[NamedFunction]:
    """Return the published equations with their status, the volumetrics, the correction and PWL."""
    names = list(_BUILT_IN)
    return [function for name in (*names[:2], MARSHALL_STATUS, *names[2:]) for function in _built_in(name)]


def is_built_in(name: str, formula: str) -> bool:
    """Return whether a defined name is one of `built_in_functions`, however a program has respelled it."""
    whole, meaning = name.upper().partition("_PART")[0], CellFormula(formula, None).meaning
    known = _built_in(whole) if whole in (*_BUILT_IN, MARSHALL_STATUS) else []
    return any(CellFormula(function.formula, None).meaning.same_as(meaning) for function in known)


def stems(predictors: Sequence[Predictor]) -> list[str]:
    """Return what ends the names of each model's functions: its target, numbered if two share one."""
    found: list[str] = []
    for predictor in predictors:
        found.append(identifier(predictor.target, found).upper())
    return [stem.strip("_") for stem in found]


def model_functions(predictors: Sequence[Predictor], vector: VectorPlace) -> list[list[NamedFunction]]:
    """Return each model's functions, which take the inputs that MIX_PREDICT takes."""
    rules = (reading(predictor, [item.name for item in predictor.inputs]).rule for predictor in predictors)
    return [functions_of(*model, vector) for model in zip(predictors, rules, stems(predictors), strict=True)]


def functions_of(predictor: Predictor, rule: Rule, stem: str, vector: VectorPlace) -> list[NamedFunction]:
    """Return PREDICT_, STATUS_ and, if the model has an interval, LOW_ and HIGH_, with their parts."""
    arguments: tuple[Argument, ...] = ()
    for item in rule.inputs:
        name = identifier(item.name, {other.name.upper() for other in arguments})
        arguments += (replace(item, name=name),)
    what = f"{predictor.target} by the {predictor.name}"
    value = _Definition(f"PREDICT_{stem}", arguments, vector)
    found = value.of_rows(f"{what}. #N/A outside its training data.", rule.value)
    why = 'Why a row has no prediction, or "in range". It is never a pass or a fail.'
    found += _Definition(f"STATUS_{stem}", arguments, vector).of_rows(why, rule.status)
    result = f"{PARAMETER}prediction"
    for side, end in zip(("low", "high"), predictor.interval(var(result)) or (), strict=False):
        formula = to_bare_excel(elementwise(end), {result: result})
        body = f"_xlfn.LET({result},{value.name}({','.join(value.parameters)}),{formula})"
        help_text = f"The {side} end of the 90 % prediction interval."
        found += _Definition(f"{side.upper()}_{stem}", arguments).of_text(help_text, body)
    return found
