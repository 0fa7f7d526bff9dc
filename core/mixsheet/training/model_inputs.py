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
    cells = workings.numbers(source)
    return 100 * cells if source.percent and _is_in_percent(item, source) else cells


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


def _is_in_percent(item: Input, fractions: Column) -> bool:
    """Return whether the model knows a cell that shows 20% as 20, and not as the 0.2 that it stores.

    Unless the input is marked as a fraction, this takes the reading that is nearer to the size of its range.
    """
    largest = np.fmax.reduce(np.abs(fractions.numbers))
    return item.unit != "fraction" and bool(10 * largest < max(abs(item.low), abs(item.high)))


def _number(name: str, typed: float | str) -> float:
    number = parse_number(str(typed).strip())
    if number is None:
        raise InputError(f"--set {name}={typed}: the model needs a number.")
    return number[0]
