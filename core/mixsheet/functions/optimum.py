"""The optimum binder content from a design's results."""

from collections.abc import Sequence

import numpy as np

from mixsheet.errors import InputError
from mixsheet.functions import arguments as texts
from mixsheet.functions.cells import (
    NO_RESULT,
    Block,
    Cell,
    Rows,
    as_number,
    as_text,
    first_error,
    result_cell,
    single,
)
from mixsheet.functions.definition import (
    Argument,
    Function,
    Host,
    passing_errors,
    present_value,
    while_unchanged,
)
from mixsheet.functions.library import ModelLibrary
from mixsheet.marshall.optimum import DESIGN_VOIDS, FITS, RULES, optimum_binder
from mixsheet.marshall.optimum_formula import optimum_formula

_DEFAULTS = (RULES[0], FITS[0])


def _require_columns(shapes: Sequence[tuple[int, int] | None]) -> None:
    known = {shape for shape in shapes if shape}
    if len(known) > 1 or any(columns > 1 for _, columns in known):
        raise InputError("give each range as one column, with the same rows in each.")


def _results(block: Block) -> np.ndarray:
    """A word counts as an impossible result, where a blank is merely left out."""
    numbers = block.numbers().ravel()
    return np.where(np.isnan(numbers) & [cell not in (None, "") for cell in block.cells], -1, numbers)


class OptimumFunction(Function):
    needs_array_entry = summarises = True

    def _compute(self, arguments: Sequence[Cell], models: ModelLibrary) -> Rows:
        given = self.padded(arguments, None)
        if error := first_error(given):
            return [[error]]
        blocks = [None if argument is None else Block.of(argument) for argument in given[:4]]
        _require_columns([block and block.shape for block in blocks])
        pb, va, stability, gmb = (None if block is None else _results(block) for block in blocks)
        rule, fit, voids = (
            single(cell, a.name) for cell, a in zip(given[4:], self.arguments[4:], strict=True)
        )
        target = as_number(voids) if as_text(voids) else DESIGN_VOIDS
        if pb is None or va is None or np.isnan(target):
            return [[NO_RESULT]]
        method = as_text(rule) or _DEFAULTS[0], as_text(fit) or _DEFAULTS[1]
        return [[result_cell(optimum_binder(pb, va, stability, gmb, *method, target))]]

    def _native(self, arguments: list[str], host: Host, at: texts.Position | None) -> str:
        *ranges, rule, fit, voids = self.padded(arguments, "")
        if not all(map(texts.is_reference, ranges[:2] + list(filter(None, ranges[2:])))):
            raise InputError(
                "its native formula needs plain ranges. Put the values in cells, and select those."
            )
        _require_columns([texts.shape(text) for text in ranges if text])
        names = [as_text(single(present_value(text, host), "rule or fit")) for text in (rule, fit)]
        target = voids
        if voids and not isinstance(getattr(texts.constant(voids), "value", None), float):
            target = f'IF(ISNUMBER({voids}),{voids},IF(TRIM({voids})="",{DESIGN_VOIDS:g},NA()))'
        method = (name or default for name, default in zip(names, _DEFAULTS, strict=True))
        formula = optimum_formula(*ranges, *method, target)  # type: ignore[call-arg]
        for text, name in zip((rule, fit), names, strict=True):
            formula = while_unchanged(text, name, formula)
        return passing_errors([*ranges, voids], formula)


FUNCTIONS = (
    OptimumFunction(
        "MIX_OPTIMUM",
        "The optimum binder content in percent, to 0.01, from a Marshall design's specimens or set means.",
        (
            Argument("Pb", "A column of binder contents, in percent of the mix."),
            Argument("Va", "The air voids of the same rows, in percent."),
            Argument(
                "stability", "The stabilities of the same rows. Only mean-of-three needs them.", optional=True
            ),
            Argument("Gmb", "The Gmb of the same rows. Only mean-of-three needs it.", optional=True),
            Argument("rule", '"voids" if left out, or "mean-of-three".', "text", optional=True),
            Argument(
                "fit", '"quadratic" if left out, or "cubic" or "point-to-point".', "text", optional=True
            ),
            Argument(
                "design_voids", f"The air voids to aim at; {DESIGN_VOIDS:g} if left out.", optional=True
            ),
        ),
        tuple(
            tuple((value,) for value in column)
            for column in ((5.5, 6.0, 6.5, 7.0, 7.5), (6.04, 4.71, 4.18, 3.78, 3.59))
        ),
        "#N/A where a curve has no peak, or does not reach the design voids, in the tested range. The "
        "passing-range rule needs a specification, so only the mix-design workbook has it.",
    ),
)
