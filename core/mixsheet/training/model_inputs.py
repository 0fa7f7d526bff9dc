"""Finding a model's inputs in a log: by quantity, by heading, or as the user has set them."""

import numpy as np

from mixsheet.errors import InputError, asking
from mixsheet.expressions.tree import Expr
from mixsheet.logs.log import Log, missing_question
from mixsheet.logs.measurements import Measurements
from mixsheet.models.predictor import Input, Predictor
from mixsheet.tables.column import Column
from mixsheet.tables.typed_numbers import parse_number
from mixsheet.training.blanks import unread_numbers
from mixsheet.wording import name_key

# Where a log holds an input: in a column, as one value for all rows, or nowhere.
Source = Column | float | str | None


def bind(predictor: Predictor, log: Log, found: Measurements) -> dict[str, Expr]:
    """Return the log's cells for each of a model's inputs, or ask for those that it lacks."""
    cells = {item: find_input(item, log, found) for item in predictor.inputs}
    if lacking := [item.quantity or item.name for item, cell in cells.items() if cell is None]:
        text = f"it has no {{}}, which the {predictor.name} model needs."
        raise asking(*(missing_question(log.table, name, text.format(name)) for name in lacking))
    return {item.name: cell for item, cell in cells.items() if cell is not None}


def find_input(item: Input, log: Log, found: Measurements) -> Expr | None:
    """Return the log's cells for an input, in the model's unit; None if the log lacks it."""
    workings = found.workings
    if item.quantity in found.known and not item.levels:
        return found.known[item.quantity].in_unit(item.unit or None)
    if (source := source_of(item, log)) is None:
        return None
    if not isinstance(source, Column):
        return workings.constant(item.name, str(source) if item.levels else _number(item.name, source))
    if item.levels:
        return workings.texts(source)
    if item.fill is not None and (unread := unread_numbers(source)):
        where, text = source.where(unread[0]), source.texts[unread[0]]
        raise InputError(f'{where} holds "{text}". Give a plain number, or leave it blank.')
    return _as_trained(item, source, workings.numbers(source))


def source_of(item: Input, log: Log) -> Source:
    """Return where the log holds an input that is not worked out from its quantities."""
    key, choices = name_key(item.name), log.choices
    constant = next((value for name, value in choices.constants.items() if name_key(name) == key), None)
    if constant is not None:
        return constant
    heading = next((text for name, text in choices.columns.items() if name_key(name) == key), None)
    if heading is None and (stated := log.fields.get(item.quantity or "")):
        return stated.column if stated.constant is None else stated.constant
    if item.quantity and not item.levels:
        # A column of that name whose unit or basis was not understood must not be read as it stands.
        return None
    return log.table.column(heading) if heading else log.table.find(item.name)


def _as_trained(item: Input, column: Column, cells: Expr) -> Expr:
    """Return percentages as the model knows them: as 20, or as the 0.2 that a cell showing 20% stores.

    Where only one of the two is marked as a fraction, the reading nearer to the size of the range is taken.
    """
    largest, known = np.fmax.reduce(np.abs(column.numbers)), max(abs(item.low), abs(item.high))
    if item.unit == "fraction":
        return cells / 100 if not column.percent and largest > 10 * known else cells
    return 100 * cells if column.percent and 10 * largest < known else cells


def _number(name: str, typed: float | str) -> float:
    number = parse_number(str(typed).strip())
    if number is None:
        raise InputError(f"--set {name}={typed}: the model needs a number.")
    return number[0]
