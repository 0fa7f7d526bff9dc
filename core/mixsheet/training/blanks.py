"""What stands in for the blanks of an input."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.samples import Variable
from mixsheet.tables.column import Column
from mixsheet.training.evidence import explains_more

Mask = NDArray[np.bool_]

NOT_GIVEN = "not given"
_NEARLY_ALL = 0.98
_FEWEST_OF_EACH = 6


def is_usable(variable: Variable) -> Mask:
    """Given, and no obvious slip. Voids of −0.04 % are a measurement; a gravity of 23.6 is not."""
    quantity = QUANTITIES.get(variable.quantity or "")
    if quantity is None or quantity.plausible is None:
        return variable.given
    values, (low, high) = convert(variable.values, quantity.kind, variable.unit), quantity.plausible
    return (values >= (0.9 * low if low > 0 else low - 1)) & (values <= 1.5 * high)


def unread_numbers(column: Column) -> list[int]:
    """Return the rows whose cells hold digits but no number, as "ca. 30" does. They are not blank."""
    return [i for i in np.flatnonzero(column.unreadable).tolist() if any(map(str.isdigit, column.texts[i]))]


def with_zero_for_none(
    variables: dict[Column, Variable], tested: Mask, measured: Variable
) -> dict[Column, Variable]:
    """Return the variables with 0 for the blanks of a dose, where the results show that these mean "none"."""
    filled = dict(variables)
    for column, variable in variables.items():
        if variable.is_text or variable.quantity:
            continue
        given = variable.values[tested & variable.given]
        if min(len(given), tested.sum() - len(given)) < _FEWEST_OF_EACH or given.min() <= 0:
            continue
        zero, median = (np.nan_to_num(variable.values, nan=fill) for fill in (0.0, np.median(given)))
        if explains_more(zero, median, (filled[c] for c in filled if c is not column), measured, tested):
            filled[column] = _filled(variable, column, 0.0)
    return filled


def with_typical_values(
    variables: dict[Column, Variable], tested: Mask, least_complete: float
) -> dict[Column, Variable]:
    """Return the variables with a typical value, or a level of its own, for the blanks of the emptiest."""
    filled = dict(variables)
    for column in sorted(variables, key=lambda column: int(variables[column].given[tested].sum())):
        variable = variables[column]
        complete = np.logical_and.reduce([tested, *(item.given for item in filled.values())])
        if complete.sum() >= least_complete * tested.sum():
            break
        least_complete = _NEARLY_ALL
        given = variable.values[tested & is_usable(variable)]
        if variable.fill is None and len(given) and not variable.given[tested].all():
            fill = NOT_GIVEN if variable.is_text else float(np.quantile(given, 0.5, method="lower"))
            filled[column] = _filled(variable, column, fill)
    return filled


def _filled(variable: Variable, column: Column, fill: float | str) -> Variable:
    values = variable.values.copy()
    values[~variable.given] = fill
    if not variable.is_text:
        values[unread_numbers(column)] = np.nan
    return replace(variable, values=values, fill=fill)
