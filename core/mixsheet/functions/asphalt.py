"""The functions that need no trained model: the published equations, volumetrics and the correction."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mixsheet.expressions.tree import Expr, cases, choose, equal, filled, negation, present, var
from mixsheet.functions.calculation import as_typed
from mixsheet.functions.definition import Argument
from mixsheet.functions.rules import RowFunction, RowResult, either, is_any_of, refused
from mixsheet.marshall.correction import ratio_by_height, ratio_by_volume
from mixsheet.marshall.derivations import derived
from mixsheet.marshall.published import INPUTS, RANGES, TARGET_UNITS, Course, Target
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.predictor import Input, Predictor
from mixsheet.models.published import published_predictor

COURSES = {course: (course, f"{course} course") for course in reversed(RANGES)}

_MEASURED = ("Pb", "Gmb", "Gsb", "Gmm")
_EXAMPLE = {"Pb": 4.0, "Gmb": 2.37, "Gsb": 2.66, "Gmm": 2.5, "Gse": 2.66, "Gb": 1.03}
_EXAMPLE |= {"Ps": 96.0, "Va": 5.2, "VMA": 14.47, "VFA": 64.06}
_LEAST_VOIDS = 0.25
_SHORT_UNITS = {"kgf": ("kg",), "lbf": ("lb", "lbs")}
CAUTION = " It comes from other labs' data, and may be far from your results. Train a model of your own."
_SOURCE = "Equation {} of Awan et al., *Buildings* 2022, 12(3), 314. Outside the paper's ranges it is #N/A."
_EQUATIONS: dict[str, tuple[Course, Target, int]] = {
    "MEP_ABC_MS": ("base", "stability", 8),
    "MEP_ABC_MF": ("base", "flow", 9),
    "MEP_AWC_MS": ("wearing", "stability", 10),
    "MEP_AWC_MF": ("wearing", "flow", 11),
}


def _argument(key: str) -> Argument:
    quantity = QUANTITIES[key]
    typed = ", in percent: a plain number, not a cell formatted as %" if quantity.kind == "percent" else ""
    return Argument(key, f"{quantity.label.capitalize()}{typed}.")


def _examples(keys: tuple[str, ...]) -> tuple[float, ...]:
    return tuple(_EXAMPLE[key] for key in keys)


def _marshall_outcome(target: Target) -> RowResult:
    worked_out = {key: value for key, value in derived(_MEASURED).items() if key not in _MEASURED}
    outcome = refused(choose(filled("course"), "invalid: course is not wearing or base", "missing: course"))
    for course, spellings in reversed(COURSES.items()):
        published = RowResult.of(published_predictor(course, target), worked_out)
        outcome = either(is_any_of("course", spellings), published, outcome)
    return _in_chosen_unit(outcome, target)


def _in_chosen_unit(outcome: RowResult, target: Target) -> RowResult:
    quantity = QUANTITIES[target]
    sizes = {unit: convert(1.0, quantity.kind, TARGET_UNITS[target], unit) for unit in quantity.units}
    named = [(is_any_of("unit", (unit, *_SHORT_UNITS.get(unit, ()))), size) for unit, size in sizes.items()]
    factor = cases([(negation(filled("unit")), sizes[quantity.unit]), *named])
    unknown = f"invalid: unit is not one of {', '.join(sizes)}"
    return RowResult(outcome.value * factor, choose(present(factor), outcome.status, unknown))


def _marshall(target: Target, equations: str) -> RowFunction:
    default, *others = QUANTITIES[target].units
    return RowFunction(
        name=f"MARSHALL_{target.upper()}",
        help=f"Marshall {target} ({default}) by the published equation.{CAUTION}",
        arguments=(
            Argument("course", '"wearing" or "base".', "text"),
            *map(_argument, _MEASURED),
            Argument(
                "unit", f"{default} if left out, or one of: {', '.join(others)}.", "text", optional=True
            ),
        ),
        example=("wearing", *_examples(_MEASURED)),
        notes=_SOURCE.format(equations),
        build=partial(_marshall_outcome, target),
    )


def _paper_outcome(course: Course, target: Target) -> RowResult:
    smooth, printed = (RowResult.of(published_predictor(course, target, form)) for form in (False, True))
    switch = var("verbatim")
    chosen = either(equal(switch, 0), smooth, printed)
    return either(present(switch), chosen, refused("invalid: verbatim is not TRUE or FALSE"))


def _paper(name: str, course: Course, target: Target, number: int) -> RowFunction:
    verbatim = (
        "TRUE for the equation as printed. If left out, the terms that can jump to any value are dropped."
    )
    return RowFunction(
        name=name,
        help=f"{course.capitalize()}-course {target} in the paper's unit: {TARGET_UNITS[target]}.{CAUTION}",
        arguments=(*map(_argument, INPUTS), Argument("verbatim", verbatim, "switch", optional=True)),
        example=_examples(INPUTS),
        notes=_SOURCE.format(number),
        build=partial(_paper_outcome, course, target),
    )


def _plausible(key: str) -> Input:
    return Input(key, *QUANTITIES[key].plausible)  # type: ignore[misc]


def _limits(key: str, keys: tuple[str, ...]) -> tuple[Input, ...]:
    """Return the ranges of the arguments and the result. Voids of 0.04 are a cell showing 4 %."""
    given = (replace(item, low=_LEAST_VOIDS) if item.name == "Va" else item for item in map(_plausible, keys))
    return (*given, _plausible(key))


def _identity_outcome(key: str, keys: tuple[str, ...]) -> RowResult:
    predictor = Predictor(key, key, _limits(key, keys), var(key))
    return RowResult.of(predictor, {key: derived(keys)[key]})


def _identity(key: str, keys: tuple[str, ...], written: str) -> RowFunction:
    quantity = QUANTITIES[key]
    unit = ", in percent" if quantity.kind == "percent" else ""
    limits = (f"{item.name} {item.low:g} to {item.high:g}" for item in _limits(key, keys))
    return RowFunction(
        name=f"MIX_{key.upper()}",
        help=f"{quantity.label.capitalize()}{unit}: {written}.",
        arguments=tuple(map(_argument, keys)),
        example=_examples(keys),
        notes=f"#N/A beyond what a real specimen can give: {', '.join(limits)}.",
        build=partial(_identity_outcome, key, keys),
    )


def _correction_outcome() -> RowResult:
    def by(key: str, ratio: Callable[[Expr], Expr]) -> RowResult:
        outcome = RowResult.of(Predictor(key, key, (_plausible(key),), ratio(var(key))))
        beyond = f"outside range: the table has no row for this {key}"
        in_table = choose(present(outcome.value), outcome.status, beyond)
        return replace(outcome, status=choose(present(var(key)), in_table, outcome.status))

    by_volume = either(filled(as_typed("volume")), by("volume", ratio_by_volume), refused("missing: height"))
    return either(filled(as_typed("height")), by("height", ratio_by_height), by_volume)


MARSHALL_STABILITY = _marshall("stability", "8 or 10")
FUNCTIONS = (
    MARSHALL_STABILITY,
    _marshall("flow", "9 or 11"),
    *(_paper(name, *equation) for name, equation in _EQUATIONS.items()),
    _identity("Va", ("Gmb", "Gmm"), "100 (1 - Gmb/Gmm)"),
    _identity("VMA", ("Pb", "Gmb", "Gsb"), "100 - Gmb (100 - Pb)/Gsb"),
    _identity("VFA", ("Va", "VMA"), "100 (VMA - Va)/VMA"),
    _identity("Gse", ("Pb", "Gmm", "Gb"), "(100 - Pb)/(100/Gmm - Pb/Gb)"),
    _identity("Gmm", ("Pb", "Gse", "Gb"), "100/((100 - Pb)/Gse + Pb/Gb)"),
    RowFunction(
        name="MIX_CORRECTION",
        help="The ratio by which to multiply the measured load of a specimen of this height or volume.",
        arguments=(
            Argument("height", "The specimen's height in mm. Leave it blank to go by volume.", optional=True),
            Argument(
                "volume", "The specimen's volume in cm³, used only where there is no height.", optional=True
            ),
        ),
        example=(65.1,),
        notes="The ratio is that of the table's row, with no interpolation. Beyond the table it is #N/A.",
        build=_correction_outcome,
    ),
)
