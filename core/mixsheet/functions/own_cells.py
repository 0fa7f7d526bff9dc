"""A model for the cells that an engineer has: what they leave out is worked out, or said to be unchecked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from mixsheet.errors import InputError
from mixsheet.expressions.tree import Expr, const, filled, indicator, present, var
from mixsheet.functions.definition import Argument
from mixsheet.functions.rules import RowResult, Rule, either, refused
from mixsheet.learning.domain import Spread
from mixsheet.marshall.derivations import derived
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.identities import MEASURED, identities_among
from mixsheet.models.predictor import COURSE, SIZE, Input, Predictor
from mixsheet.wording import listed, name_key, suggestion

_CONDITIONS = {"course": COURSE, "size": SIZE}


@dataclass(frozen=True)
class Reading:
    """How a model is fed from some of its inputs.

    Attributes:
        rule: Its arguments are the names given, in their order.
        derived: For each input that is worked out, the names that it follows from.
        unchecked: The inputs that are left out. They are not in the equation, but they bound its domain.
    """

    rule: Rule
    derived: dict[str, tuple[str, ...]]
    unchecked: tuple[str, ...]


def names_meant(predictor: Predictor, words: Iterable[str], symbols: Mapping[str, str]) -> list[str]:
    """Return, for each word, the input, condition or Marshall quantity that it names.

    Args:
        symbols: The short symbols of the printed formula, each with its heading.
    """
    items = (*predictor.inputs, *predictor.fixed)
    known = {key: key for key, quantity in QUANTITIES.items() if quantity.is_numeric} | _CONDITIONS
    known |= {item.quantity: item.name for item in reversed(items) if item.quantity}
    headings = {" ".join(item.name.split()): item.name for item in items}
    known |= {symbol: headings[heading] for symbol, heading in symbols.items() if heading in headings}
    known |= {item.name: item.name for item in items}
    spellings = {name_key(word): name for word, name in known.items()}
    names: list[str] = []
    for word in words:
        if (name := known.get(word) or spellings.get(name_key(word))) is None:
            inputs = ", ".join(item.name for item in predictor.inputs)
            raise InputError(f'The model has no input "{word}".{suggestion(word, known)} It takes: {inputs}.')
        if name in names:
            raise InputError(f"{name} is given two cells. Give it one.")
        names.append(name)
    return names


def _is_quantity(item: Input) -> bool:
    return bool(item.quantity) and not item.levels and item.unit in QUANTITIES[item.quantity or ""].units


def _worked_out(predictor: Predictor, names: list[str]) -> dict[str, Expr]:
    """Return each input that is not among the names and follows from them, in the input's own unit."""
    items = {item.name: item for item in (*predictor.fixed, *predictor.inputs)}
    known = {name: var(name) for name in names if name not in items and name in QUANTITIES}
    for item in filter(_is_quantity, items.values()):
        key = item.quantity or ""
        if item.name in names:
            known[key] = convert(var(item.name), QUANTITIES[key].kind, item.unit)
        elif item in predictor.fixed and key in MEASURED:
            usual = const(float(f"{(item.low + item.high) / 2:.5g}"))
            known.setdefault(key, convert(usual, QUANTITIES[key].kind, item.unit))
    # The model knows where its lab works a quantity out in another way. One of version 1 knows of none.
    possible = identities_among(predictor.inputs, predictor.fixed) if predictor.identities else ()
    otherwise = {item.name for item in possible} - {item.name for item in predictor.identities}
    values, found = derived(known), {}
    for item in (item for item in predictor.inputs if _is_quantity(item) and item.name not in otherwise):
        if item.name not in names and (quantity := QUANTITIES[item.quantity or ""]).key in values:
            found[item.name] = convert(values[quantity.key], quantity.kind, quantity.unit, item.unit)
    return found


def reading(predictor: Predictor, names: list[str], spread: Spread | None = None) -> Reading:
    """Return the model's value and status as expressions of these names alone.

    With the model's `spread`, the combination of inputs is checked even if some are left out.

    Raises:
        InputError: If the equation needs an input that is not named, and does not follow from the names.
    """
    worked_out = _worked_out(predictor, names)
    absent = [item.name for item in predictor.inputs if item.name not in (*names, *worked_out)]
    if needed := [name for name in absent if name in predictor.value.variables]:
        raise InputError(
            f"The formula also needs {', '.join(needed)}. Give the cell of each, or the cells that it is "
            "calculated from."
        )
    entries = {item.entry_name: indicator(filled(item.name)) for item in predictor.fixed}
    outcome = RowResult.of(
        _without(predictor, absent, worked_out, spread).knowing(names), worked_out | entries
    )
    items = {item.name: item for item in (*predictor.inputs, *predictor.conditions)}
    sources = {name for value in worked_out.values() for name in value.variables}
    # A blank must not be worked with as 0, even where the model itself can do without that input.
    for name in (name for name in reversed(names) if name in sources):
        if name not in items or items[name] in predictor.fixed or items[name].fill is not None:
            outcome = either(present(var(name)), outcome, refused(f"missing: {name}"))
    arguments = (
        Argument(name, "", "text" if name in items and items[name].levels else "number") for name in names
    )
    origins = {name: value.variables for name, value in worked_out.items()}
    return Reading(Rule(tuple(arguments), outcome), origins, tuple(absent))


def _without(
    predictor: Predictor, absent: list[str], worked_out: Mapping[str, Expr], spread: Spread | None
) -> Predictor:
    """Return the predictor with no check that reads an absent input, and a status that says so."""
    identities = tuple(
        item
        for item in predictor.identities
        if item.name not in worked_out and {item.name, *item.value.variables}.isdisjoint(absent)
    )
    unchecked = [" ".join(name.split()) for name in absent]
    remark = f"; not checked: {listed(unchecked, ', ', 6)}" if absent else ""
    return replace(
        predictor,
        inputs=tuple(
            replace(item, fill=None) if item.name in worked_out else item
            for item in predictor.inputs
            if item.name not in absent
        ),
        identities=identities,
        distance=_distance_without(predictor, absent, spread),
        in_range_text=predictor.in_range_text + remark,
    )


def _distance_without(predictor: Predictor, absent: list[str], spread: Spread | None) -> Expr | None:
    """Return the distance among the other inputs. Beyond the limit, no value of the absent ones can help."""
    if predictor.distance is None or set(predictor.distance.variables).isdisjoint(absent):
        return predictor.distance
    numeric = (item.name for item in predictor.inputs if not item.levels)
    kept = {at: var(name) for at, name in enumerate(numeric) if name not in absent}
    if spread is None or len(kept) < 2:
        return None
    return spread.among(list(kept)).tree(list(kept.values()))
