"""A quantity of a log: its column or constant, and the unit of its numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mixsheet.errors import Answer, InputError, Question, asking
from mixsheet.marshall.headings import stated_unit, unit_fits
from mixsheet.marshall.quantities import HEIGHT_READINGS, Quantity
from mixsheet.marshall.units import convert, parse_unit, require_unit
from mixsheet.tables.column import Column
from mixsheet.tables.dates import readings
from mixsheet.tables.typed_numbers import POINT_OR_THOUSANDS, parse_number

# The middle value of a real log, in the standard unit. It is narrower than what one specimen may give,
# and decides a unit that nobody states.
_USUAL = {
    **dict.fromkeys(("stability", "stability_uncorrected", "stability_soaked"), (1.0, 35.0)),
    **dict.fromkeys(("height", *HEIGHT_READINGS), (45.0, 115.0)),
    **dict.fromkeys(("Va", "Pbe", "P200"), (0.25, 25.0)),
    "diameter": (90.0, 160.0),
    "flow": (1.5, 10.0),
    "VFA": (5.0, 100.0),
    "NMAS": (4.0, 40.0),
    "marshall_quotient": (0.5, 15.0),
}
HEADING = "heading"
_SELF_EVIDENT = ("%", "g/cm³", "")


@dataclass(eq=False)
class Field:
    """`unit` is that of the stored numbers. `assumed` says what was taken for granted, if anything."""

    quantity: Quantity
    column: Column | None
    constant: float | str | None
    unit: str
    assumed: str | None = None
    # How the unit is known, where it is not assumed.
    source: str = ""
    length: int = field(default=1, repr=False)

    @property
    def key(self) -> str:
        return self.quantity.key

    @cached_property
    def values(self) -> np.ndarray:
        """One value for each data row: numbers in `unit`, texts, or days as datetime64."""
        if self.column is None:
            if self.quantity.kind == "date":
                return np.full(self.length, self.constant, "datetime64[D]")
            return np.full(self.length, self.constant, float if self.quantity.is_numeric else object)
        if self.quantity.kind == "date":
            return self.column.dates
        return self.column.numbers if self.quantity.is_numeric else np.array(self.column.texts, object)

    @property
    def standard(self) -> np.ndarray:
        """The values in the quantity's standard unit."""
        return (
            convert(self.values, self.quantity.kind, self.unit) if self.quantity.is_numeric else self.values
        )


def _middle(values: np.ndarray) -> float | None:
    # Zeros are how many forms show "not tested".
    known = values[np.isfinite(values) & (values != 0)]
    return float(np.quantile(known, 0.5, method="lower")) if len(known) else None


def _fits(quantity: Quantity, middle: float, unit: str, bounds: tuple[float, float] | None) -> bool:
    return bounds is None or bounds[0] <= round(convert(middle, quantity.kind, unit), 9) <= bounds[1]


def _by_size(quantity: Quantity, middle: float) -> list[str]:
    """Return the units in which a log could have this middle value."""
    usual = _USUAL.get(quantity.key, quantity.plausible)
    units = [unit for unit in quantity.units if _fits(quantity, middle, unit, usual)]
    return units or [unit for unit in quantity.units if _fits(quantity, middle, unit, quantity.plausible)]


class _UnitCheck(NamedTuple):
    """Judges a quantity's unit by the size of its values, which stand in `column` unless they were typed."""

    quantity: Quantity
    where: str
    column: Column | None = None

    def question(self, text: str, units: Iterable[str], *others: Answer) -> InputError:
        answers = (Answer("--unit", f"{self.quantity.key}={unit}", unit) for unit in units)
        return asking(
            Question(self.where, text, (*answers, *others), self.column.samples if self.column else ())
        )

    def by_size(self, middle: float) -> tuple[str, str | None]:
        """Return the one unit that suits the middle value, and what that assumes."""
        units = _by_size(self.quantity, middle)
        if len(units) > 1:
            raise self.question(
                f"it has no unit, and its values could be in {' or '.join(units)}. Which unit is it?", units
            )
        if not units:
            raise self._implausible(middle, "")
        return units[0], None if units[0] in _SELF_EVIDENT else f"{units[0]}, from the size of the values"

    def require_plausible(self, middle: float, unit: str) -> None:
        if not _fits(self.quantity, middle, unit, self.quantity.plausible):
            raise self._implausible(middle, unit)

    def _implausible(self, middle: float, unit: str) -> InputError:
        size, label = f"{middle:g} {unit}".strip(), self.quantity.label
        text, units = (
            f"a value of about {size} is not plausible for {label}.",
            _by_size(self.quantity, middle),
        )
        if self.column is None:
            return InputError(f"{self.where}: {text} Check the number and its unit.")
        ignored = Answer("--column", f"{self.quantity.key}=none", f"the column is not {label}")
        return self.question(f"{text} What does the column hold?", units, ignored)


def could_be(quantity: Quantity, column: Column) -> bool:
    """Whether the column's values suit the quantity in some unit."""
    middle = None if column.is_ambiguous else _middle(column.numbers)
    return middle is None or bool(_by_size(quantity, middle))


def constant_field(quantity: Quantity, typed: float | str, chosen_unit: str | None, length: int) -> Field:
    where = f"--set {quantity.key}={typed}"
    if quantity.kind == "date":
        day, other = readings(str(typed))
        if day is None or day != other:
            raise InputError(f"{where}: write the date year first, as in 2024-03-31.")
        typed = day.isoformat()
    if not quantity.is_numeric:
        return Field(quantity, None, str(typed), "", None, "--set", length)
    number = parse_number(str(typed).strip())
    if number is None:
        raise InputError(f"{where}: {quantity.label} must be a number.")
    value, mark, unit = number
    # Nobody types a thousands separator for a gravity, but 1,200 kgf is no 1.2 kgf.
    if mark >= POINT_OR_THOUSANDS and isinstance(typed, str) and quantity.kind == "force" and "," in typed:
        raise InputError(f"{where}: write the number without a comma.")
    assumed = None
    if unit or chosen_unit:
        unit = require_unit(quantity.kind, unit or chosen_unit or "", where)
        _UnitCheck(quantity, where).require_plausible(value, unit)
    else:
        unit, assumed = _UnitCheck(quantity, where).by_size(value)
    return Field(quantity, None, value, unit, assumed, "--set", length)


def column_field(quantity: Quantity, column: Column, chosen_unit: str | None) -> Field:
    if not quantity.is_numeric:
        return Field(quantity, column, None, "", None, HEADING)
    check = _UnitCheck(quantity, column.place, column)
    unit, source = _stated(check, column, chosen_unit)
    decimal = _settle_decimal(quantity, column, unit)
    middle = _middle(column.numbers)
    if column.percent:
        if quantity.kind != "percent":
            raise InputError(
                f"{column.place} is formatted as %, which {quantity.label} cannot be. Change the format."
            )
        unit, source = "fraction", "cell format"
    # A heading with % often stands over fractions, whose format a CSV or .xls file does not give us.
    if middle is not None and (unit is None or (unit == "%" and source == HEADING)):
        guess, assumed = check.by_size(middle)
        return Field(quantity, column, None, guess, assumed or decimal, source or HEADING)
    if middle is not None and unit is not None and len(column.rows) > 1:
        check.require_plausible(middle, unit)
    return Field(
        quantity, column, None, quantity.unit if unit is None else unit, decimal, source or "no values"
    )


def _stated(check: _UnitCheck, column: Column, chosen: str | None) -> tuple[str | None, str]:
    """Return the unit that the user or the file states, if any, and where it is stated."""
    quantity, kind = check.quantity, check.quantity.kind
    unit, source = stated_unit(column.heading, kind) or stated_unit(column.band, kind), HEADING
    if chosen:
        unit, source = require_unit(kind, chosen, f"--unit {quantity.key}"), "--unit"
    if unit is None and kind in ("force", "flow") and not unit_fits(column.heading, quantity.key):
        text = "mixsheet does not know this unit. Convert the values, or name their unit."
        raise check.question(text, quantity.units)
    if column.cell_unit is None:
        return unit, source if unit else ""
    typed = parse_unit(kind, column.cell_unit)
    if typed is not None and typed == unit:
        return unit, source
    if not column.has_unit_throughout:
        if unit is None and typed is not None and not column.is_ambiguous:
            bare = _middle(column.numbers)
            if bare is not None and typed in _by_size(quantity, bare):
                return None, ""
        column.refuse_cell_unit()
        return unit, source if unit else ""
    if chosen:
        return unit, source
    if typed is None or unit is not None:
        text = f'its cells say "{column.cell_unit}", which does not fit the heading. Which unit is right?'
        raise check.question(text, filter(None, (unit, typed)) if typed else quantity.units)
    return typed, "cells"


def _settle_decimal(quantity: Quantity, column: Column, unit: str | None) -> str | None:
    """Where only one reading of numbers such as 2,345 suits the quantity, take it and say so."""
    if not column.is_ambiguous:
        return None
    results = {}
    for mark in ".,":
        column.settle_decimal(mark)
        middle = _middle(column.numbers) or 0.0
        units = _by_size(quantity, middle) if unit is None else [unit]
        sizes = {
            round(convert(middle, quantity.kind, u), 9)
            for u in units
            if _fits(quantity, middle, u, quantity.plausible)
        }
        if sizes:
            results[mark] = (middle, sizes)
    # A gravity of 2.345 and a density of 2,345 kg/m³ are the same thing.
    if len({frozenset(sizes) for _, sizes in results.values()}) != 1:
        column.settle_decimal(None)
        return None
    mark = min(results, key=lambda mark: results[mark][0])
    column.settle_decimal(mark)
    return f'"{mark}" as the decimal mark, from the size of the values'
