"""Every quantity that a log states or implies."""

from dataclasses import dataclass, field, replace

import numpy as np

from mixsheet.expressions.tree import (
    MISSING,
    Expr,
    choose,
    equal,
    first_present,
    negation,
    present,
)
from mixsheet.logs.field import Field
from mixsheet.logs.loads import RAW, says_corrected
from mixsheet.logs.log import Log
from mixsheet.logs.workings import Workings, headed
from mixsheet.marshall.correction import FOUR_INCH, SIX_INCH, SIZE_SIGNS, is_six_inch
from mixsheet.marshall.derivations import DERIVATIONS, Derivation, with_inputs
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert, shown_unit
from mixsheet.tables.column import Column

SOAKED = "stability_soaked"


@dataclass(frozen=True)
class Measure:
    """A quantity in each row. `cell` reads one cell, in `unit`.

    Attributes:
        roots: The stated quantities that it rests on.
        assumed: Those of them that were supplied for the log instead of measured in it.
        column: The log's column, if the log states it.
        with_zeros: The column as it is, where `cell` takes its zeros for "not tested".
    """

    key: str
    cell: Expr
    unit: str
    roots: frozenset[str]
    assumed: frozenset[str] = frozenset()
    column: Column | None = None
    with_zeros: Expr | None = None

    def in_unit(self, unit: str | None = None) -> Expr:
        return convert(self.cell, QUANTITIES[self.key].kind, self.unit, unit)


@dataclass(frozen=True)
class CrossCheck:
    """A value that the log states, and that also follows from its other values."""

    stated: Measure
    derived: Expr
    rule: Derivation
    inputs: tuple[Measure, ...]


@dataclass
class Measurements:
    """`stated` holds the quantities as the log gives them, `known` also those derived, with gaps filled."""

    workings: Workings
    wanted: set[str] = field(default_factory=set)
    stated: dict[str, Measure] = field(default_factory=dict)
    known: dict[str, Measure] = field(default_factory=dict)
    cross_checks: list[CrossCheck] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    correction_note: str = ""

    @property
    def all_notes(self) -> list[str]:
        return [*filter(None, [self.correction_note]), *self.notes]

    def values(self, key: str, unit: str | None = None) -> np.ndarray:
        return self.workings.compute(self.known[key].in_unit(unit))

    def has(self, key: str) -> bool:
        """Whether any row has a value. Forms often have columns that the lab never fills."""
        return key in self.known and bool(np.isfinite(self.values(key)).any())

    def six_inch(self) -> Expr | None:
        """1 for a 6-inch specimen, 0 for a 4-inch one, and no result where the row does not tell."""
        signs = {key: self.known[key].in_unit() for key in SIZE_SIGNS if self.has(key)}
        return is_six_inch(signs) if signs else None


def measure(log: Log, workings: Workings, wanted: set[str], supplied: dict[str, Expr]) -> Measurements:
    """Add a column for each quantity that can be derived.

    Args:
        wanted: The quantities that a specification or a model asks for.
        supplied: Values from a job-mix table, in standard units, for the rows where the log has none.
    """
    wanted = with_inputs(wanted)
    found = Measurements(workings, wanted)
    used = wanted | {key for rule in DERIVATIONS if not rule.on_demand for key in (rule.target, *rule.inputs)}
    used |= {"flow", "marshall_quotient", "diameter"}
    if RAW in log.fields and not (
        (soaked := log.fields.get(SOAKED)) and soaked.column and says_corrected(soaked.column)
    ):
        used.discard(SOAKED)  # Beside raw loads, it may be raw too.
    for key, item in log.fields.items():
        if key in used and item.quantity.is_numeric:
            found.stated[key] = _stated(key, item, workings)
            found.known[key] = _in_standard_unit(found.stated[key], workings)
    for key, cell in supplied.items():
        _fill(
            found, Measure(key, cell, QUANTITIES[key].unit, frozenset([key]), frozenset([key])), is_cell=True
        )
    for rule in DERIVATIONS:
        _derive(rule, found, wanted)
    _note_correction(found)
    return found


def add_measure(found: Measurements, item: Measure) -> None:
    """Add a column for a quantity that rests on several rows, and for each that follows from it alone."""
    found.known.pop(item.key, None)
    _fill(found, item)
    for rule in DERIVATIONS:
        if rule.inputs == (item.key,):
            _derive(rule, found, found.wanted)


def _stated(key: str, item: Field, workings: Workings) -> Measure:
    if item.column is not None:
        stated = Measure(key, workings.numbers(item.column), item.unit, frozenset([key]), column=item.column)
        if key == "stability_loss" or not (item.values == 0).any():
            return stated
        # No specimen gives a zero: it is how forms show "not tested".
        heading, value = f"{item.quantity.name} as read", choose(equal(stated.cell, 0), MISSING, stated.cell)
        cell = workings.add(
            headed(heading, shown_unit(item.unit)), value, item.quantity.decimals_in(item.unit)
        )
        return replace(stated, cell=cell, with_zeros=stated.cell)
    assert item.constant is not None
    cell = workings.constant(key, item.constant, shown_unit(item.unit))
    return Measure(key, cell, item.unit, frozenset([key]), frozenset([key]))


def _in_standard_unit(stated: Measure, workings: Workings) -> Measure:
    """Give a density or a fraction a column as a gravity or a percentage."""
    quantity = QUANTITIES[stated.key]
    if quantity.kind not in ("density", "percent") or stated.unit == quantity.unit or stated.column is None:
        return stated
    return _with_column(replace(stated, cell=stated.in_unit(), unit=quantity.unit), workings)


def _with_column(derived: Measure, workings: Workings) -> Measure:
    quantity = QUANTITIES[derived.key]
    unit = quantity.shown_unit if derived.unit == quantity.unit else derived.unit
    heading = headed(f"{quantity.name} derived", unit)
    return replace(derived, cell=workings.add(heading, derived.cell, quantity.decimals_in(derived.unit)))


def _derive(rule: Derivation, found: Measurements, wanted: set[str]) -> None:
    if not all(key in found.known for key in rule.inputs):
        return
    inputs = tuple(found.known[key] for key in rule.inputs)
    roots = frozenset[str]().union(*(item.roots for item in inputs))
    if rule.target in roots or (rule.last_resort and found.has(rule.target)):
        return
    operands, unit = [item.in_unit() for item in inputs], QUANTITIES[rule.target].unit
    if rule.keeps_force_unit:
        operands[0], unit = inputs[0].cell, inputs[0].unit.removesuffix("/div")
    assumed = frozenset[str]().union(*(item.assumed for item in inputs))
    value = rule.formula(*operands)
    if rule.six_inch and (size := found.six_inch()) and (found.workings.compute(size) == 1).any():
        value = choose(first_present(size, 0), rule.six_inch(*operands), value)
    derived = Measure(rule.target, value, unit, roots, assumed)
    if (stated := found.stated.get(rule.target)) and stated.column is not None and not rule.last_resort:
        found.cross_checks.append(CrossCheck(stated, derived.in_unit(stated.unit), rule, inputs))
    # A ratio would only confuse beside loads that need no correction.
    is_idle = rule.target == "correction_ratio" and RAW not in found.known
    if not is_idle and (rule.target in wanted or not rule.on_demand):
        _fill(found, derived)
        if rule.note and found.has(rule.target):
            found.notes.append(rule.note)


def _fill(found: Measurements, other: Measure, is_cell: bool = False) -> None:
    """Make `other` the quantity's value in the rows where it has none yet."""
    workings, own = found.workings, found.known.get(other.key)
    if own is None:
        found.known[other.key] = other if is_cell else _with_column(other, workings)
    elif (workings.compute(negation(present(own.cell))) * workings.compute(present(other.cell))).any():
        cell = first_present(own.cell, other.in_unit(own.unit))
        both = replace(own, cell=cell, roots=own.roots | other.roots, assumed=own.assumed | other.assumed)
        found.known[other.key] = _with_column(both, workings)


def _note_correction(found: Measurements) -> None:
    if found.has("dial_reading") and not found.has(RAW) and not found.has("stability"):
        found.notes.append(
            "The ring's calibration factor is needed to turn dial readings into loads. "
            'Add it, as in --set ring_factor="5.9 kgf/div".'
        )
    if RAW not in found.known or "stability" in found.stated:
        return
    if "stability" not in found.known:
        found.notes.append(
            "There is no stability, because the loads are not corrected, and the log has no heights, "
            "volumes or correction factors. If they need no correction, add --stability corrected."
        )
        return
    source = "height" if found.has("height") else "volume"
    own = found.stated.get("correction_ratio")
    has_own = own is not None and np.isfinite(found.workings.compute(own.cell)).any()
    size = found.six_inch()
    six = found.workings.compute(size) == 1 if size else np.zeros(1, bool)
    tables = [table.source for table, rows in ((FOUR_INCH, ~six), (SIX_INCH, six)) if rows.any()]
    how = "the log's own ratios" if has_own else f"{source}, with the table of {' and of '.join(tables)}"
    found.correction_note = f"The loads were corrected for specimen size by {how}."
