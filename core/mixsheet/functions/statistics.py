"""The papers' statistics of measured against predicted values."""

from collections.abc import Sequence

from mixsheet.errors import InputError
from mixsheet.expressions.excel import quote_text
from mixsheet.expressions.tree import level_key
from mixsheet.functions import arguments as texts
from mixsheet.functions.cells import (
    NO_RESULT,
    Block,
    Cell,
    Rows,
    as_text,
    first_error,
    has_number_as_text,
    result_cell,
    single,
)
from mixsheet.functions.definition import (
    Argument,
    Function,
    Host,
    native_table,
    passing_errors,
    present_value,
    refusing_numbers_as_text,
    while_unchanged,
)
from mixsheet.functions.library import ModelLibrary
from mixsheet.learning import metrics
from mixsheet.learning.metrics import STATISTICS, Statistic
from mixsheet.xlsx.values import is_error

_BY_NAME = {"r": metrics.pearson_r, "r2": metrics.r_squared} | {
    level_key(name): statistic for key, statistic in STATISTICS.items() for name in (key, statistic.label)
}


def _named(name: str) -> Statistic:
    if level_key(name) not in _BY_NAME:
        raise InputError(f'"{name}" is not a statistic. Use one of: {", ".join(STATISTICS)}.')
    return _BY_NAME[level_key(name)]


def _require_same_size(*shapes: tuple[int, int] | None) -> None:
    if len(set(shapes) - {None}) > 1:
        raise InputError("the ranges differ in size. Select the same rows in each.")


def _formula(statistic: Statistic, measured: str, predicted: str) -> str:
    if texts.is_reference(measured) and texts.is_reference(predicted):
        pairs = f'COUNTIFS({measured},"<1E+307",{predicted},"<1E+307")>0'
        formula = f"IF({pairs},{statistic.formula(measured, predicted, gaps=True)},NA())"
        formula = refusing_numbers_as_text([measured, predicted], formula)
    else:
        # Only cells can be filtered for gaps, so a computed array must have none.
        full = "*".join(
            f"(COUNT({text})=ROWS({measured})*COLUMNS({measured}))" for text in (measured, predicted)
        )
        formula = f"IF({full},{statistic.formula(*map(texts.bracketed, (measured, predicted)))},NA())"
    return passing_errors([measured, predicted], formula)


class StatisticsFunction(Function):
    summarises = True

    def _compute(self, arguments: Sequence[Cell], models: ModelLibrary) -> Rows:
        *ranges, name = self.padded(arguments, None)
        measured, predicted = map(Block.of, ranges)
        _require_same_size(measured.shape, predicted.shape)
        if is_error(name := single(name, "statistic")):
            return [[name]]
        is_unread = has_number_as_text([*measured.cells, *predicted.cells])
        error = first_error(ranges) or (NO_RESULT if is_unread else None)
        numbers = measured.numbers(), predicted.numbers()

        def value(statistic: Statistic) -> Cell:
            return error or result_cell(statistic(*numbers))

        if as_text(name):
            return [[value(_named(as_text(name)))]]
        return [[statistic.label, value(statistic)] for statistic in STATISTICS.values()]

    def _native(self, arguments: list[str], host: Host, at: texts.Position | None) -> str:
        measured, predicted, text = self.padded(arguments, "")
        _require_same_size(texts.shape(measured), texts.shape(predicted))
        if name := as_text(single(present_value(text, host), "statistic")):
            return while_unchanged(text, name, _formula(_named(name), measured, predicted))
        rows = [[quote_text(s.label), _formula(s, measured, predicted)] for s in STATISTICS.values()]
        return while_unchanged(text, name, native_table(rows, at))


FUNCTIONS = (
    StatisticsFunction(
        "MIX_STATS",
        "The papers' statistics of measured against predicted values: one by name, or a table of all.",
        (
            Argument("measured", "The measured values."),
            Argument("predicted", "The predictions for the same rows, in the same unit."),
            Argument("statistic", 'Such as "RMSE", "MAE", "R" or "R2". Leave it out for all.', "text", True),
        ),
        (((10.0,), (12.0,), (14.0,), (15.0,)), ((11.0,), (11.0,), (14.5,), (15.5,)), "RMSE"),
        "A row in which either cell is blank or a word is left out. A number typed as text, or an error, in "
        "either range makes the result an error.",
    ),
)
