"""The specimens of a new material, read as the inputs of the model that is to be adapted to it."""

from dataclasses import replace

import numpy as np

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import evaluate
from mixsheet.learning.folds import group_codes
from mixsheet.logs.log import Log
from mixsheet.logs.measurements import measure
from mixsheet.logs.roles import PER_SPECIMEN
from mixsheet.logs.soaking import soaked_rows
from mixsheet.logs.workings import Workings
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.model import Model
from mixsheet.models.samples import Samples, Variable
from mixsheet.training.adapting import FEWEST_SPECIMENS, Held, held_inputs
from mixsheet.training.blanks import is_usable
from mixsheet.training.conditions import one_value
from mixsheet.training.inputs import Selection, select
from mixsheet.training.model_inputs import bind
from mixsheet.training.target import Target
from mixsheet.wording import counted, name_key


def select_specimens(log: Log, target: Target, base: Model) -> tuple[Selection, Held]:
    """Return the complete rows in the model's names and units, and the inputs that mark the new material."""
    table, wanted = log.table, {item.quantity for item in base.inputs if item.quantity}
    own = select(log, target.column, measured=target.measured)
    found = measure(log, Workings(table, in_place=False), wanted, {})
    columns = {name: found.workings.compute(cell) for name, cell in bind(base.predictor, log, found).items()}
    every = [Variable(i.name, evaluate(i.filled_in, columns), i.unit, i.quantity) for i in base.inputs]
    as_read = replace(own.samples.target, values=target.column.numbers)
    measured = _in_model_unit(target.measured or as_read, base)
    usable = np.logical_and.reduce([is_usable(variable) for variable in (measured, *every)])
    rows = np.flatnonzero(usable & ~soaked_rows(log) & ((measured.values > 0) | (not base.logarithmic)))
    if len(rows) < FEWEST_SPECIMENS:
        raise InputError(
            f"{table.name} has {len(rows)} complete rows, and adapting a model needs {FEWEST_SPECIMENS}. "
            "Test more specimens, at two or more binder contents."
        )
    variables = tuple(variable.take(rows) for variable in every)
    held = held_inputs(base, variables, table.name)
    kept = tuple(variable for variable in variables if variable.name not in held)
    recipe = [variable.numbers for variable in kept if variable.quantity not in PER_SPECIMEN]
    groups = group_codes(np.column_stack([np.zeros(len(rows)), *recipe]).round(9))
    taken = {name_key(item.name) for item in base.inputs} | wanted
    fixed = [item for item in own.fixed if not {name_key(item.name), item.quantity} & taken]
    fixed += [one_value(variable) for variable in variables if variable.name in held]
    lost = f"Rows that are soaked, or lack a result or an input, were left out: {len(table) - len(rows):,}."
    selection = Selection(
        samples=Samples(kept, measured.take(rows), groups, rows),
        columns={},
        fixed=tuple(fixed),
        left_out=dict.fromkeys(held, "it marks the new material"),
        grouping=f"The specimens have {counted(int(groups.max()) + 1, 'different recipe')}.",
        notes=(*target.notes, *([lost] if len(rows) < len(table) else [])),
    )
    return selection, held


def _in_model_unit(measured: Variable, base: Model) -> Variable:
    if base.quantity and measured.quantity != base.quantity:
        raise InputError(
            f'--target: the model predicts {base.target}, and "{measured.name}" is another quantity.'
        )
    values = measured.values
    if base.quantity:
        values = convert(values, QUANTITIES[base.quantity].kind, measured.unit, base.unit)
    return Variable(base.target, values, base.unit, base.quantity)
