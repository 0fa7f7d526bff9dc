"""The percent of a lot that lies within its limits."""

import math
from collections.abc import Sequence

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
    has_number_as_text,
    result_cell,
    single,
)
from mixsheet.functions.definition import Argument, Function, Host, passing_errors, refusing_numbers_as_text
from mixsheet.functions.library import ModelLibrary
from mixsheet.marshall.quality import percent_within_limits, pwl_formula


class PwlFunction(Function):
    summarises = True

    def _compute(self, arguments: Sequence[Cell], models: ModelLibrary) -> Rows:
        values, *limits = self.padded(arguments, None)
        if error := first_error(arguments):
            return [[error]]
        cells = [single(limit, "a limit") for limit in limits]
        is_limit_a_word = any(as_text(cell) and math.isnan(as_number(cell)) for cell in cells)
        if is_limit_a_word or has_number_as_text(Block.of(values).cells):
            return [[NO_RESULT]]
        return [[result_cell(percent_within_limits(Block.of(values).numbers(), *map(as_number, cells)))]]

    def _native(self, arguments: list[str], host: Host, at: texts.Position | None) -> str:
        values, *limits = self.padded(arguments, "")
        given = list(filter(None, limits))
        if any(texts.shape(limit) not in (None, (1, 1)) for limit in given):
            raise InputError("a limit must be one cell, not a range.")
        formula = pwl_formula(values, *(limit and f"IF(ISNUMBER({limit}),{limit},NA())" for limit in limits))
        formula = refusing_numbers_as_text([values], formula)
        # A word where a limit should be is a slip, and must not be read as no limit.
        tests = [f'OR(ISNUMBER({limit}),TRIM({limit})="")' for limit in given] or ["FALSE"]
        tests += [texts.one_cell_test(limit) for limit in given if texts.shape(limit) is None]
        # SUM refuses a text that is not in a cell, even an empty one.
        read = [
            limit if texts.is_reference(limit) or texts.constant(limit) else f"LEN({limit})"
            for limit in given
        ]
        return passing_errors([values, *read], f"IF(AND({','.join(tests)}),{formula},NA())")


FUNCTIONS = (
    PwlFunction(
        "MIX_PWL",
        "The estimated percent of a lot within its limits, from at least three test results.",
        (
            Argument(
                "results",
                "The lot's results. Blanks and words are left out; a number typed as text gives #N/A.",
            ),
            Argument("low", "The lower limit. Leave it blank if there is none.", optional=True),
            Argument("high", "The upper limit. Leave it blank if there is none.", optional=True),
        ),
        (((5.0,), (3.74,), (2.3,), (3.25,)), 2.0, 5.0),
        "Air voids of 5.00, 3.74, 2.30 and 3.25 with the limits 2 and 5 give 88.98.",
    ),
)
