"""The `Data check` column: values that cannot be, and stated values that the others contradict."""

from dataclasses import dataclass

import numpy as np

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import (
    Expr,
    above,
    absolute,
    all_of,
    any_of,
    below,
    cases,
    choose,
    equal,
    first_present,
    join,
    negation,
    present,
    rounded,
    settled,
    starts_with,
)
from mixsheet.logs.measurements import CrossCheck, Measure, Measurements
from mixsheet.logs.workings import Workings
from mixsheet.marshall.correction import SIZE_SIGNS
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.predictor import Reason

HEADING = "Data check"
INVALID, DOUBTFUL, NOT_READ = "invalid", "check", "not read"
_IMPLAUSIBLE = " is not plausible"

# A slip in one of these says nothing against the mix's volumetrics, so the row is still predicted.
_OF_THE_TEST = (
    "stability",
    "stability_uncorrected",
    "dial_reading",
    "ring_factor",
    "correction_ratio",
    "flow",
    "marshall_quotient",
    "height",
    "retained_stability",
    "stability_loss",
    "tensile_strength",
    "blows",
    "diameter",
)
_VOLUMETRICS = ("Pb", "Pb_by_aggregate", "Gmb", "Gmm", "Gsb", "Va", "VMA", "VFA")
# A load above this, in kN, and several times the log's others, has lost its decimal point.
_HIGH_LOAD, _TIMES_THE_OTHERS = 35.0, 4
# A fraction is a hundredth of the log's usual percentage, give or take the scatter.
_TIMES_A_FRACTION = 40
_NEVER_ABOVE = (("mass_water", "mass_air"), ("mass_air", "mass_ssd"), ("Gmb", "Gmm"))
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Audit:
    """`text` reads the column. Each of `slips` holds where a value is one that no specimen gives.

    `apart` holds for rows that are sound, but of another test than the rest: soaked specimens.
    """

    text: Expr
    slips: list[Expr]
    apart: Expr | None = None

    def plausible(self, workings: Workings) -> np.ndarray:
        """Return which rows have no slip."""
        sound = workings.compute(self.text) == ""
        alike = workings.compute(self.apart) != 1 if self.apart else np.ones(len(sound), bool)
        if sound.all() or not self.slips:
            return alike
        return alike & (sound | (workings.compute(any_of(*self.slips)) != 1))

    @property
    def invalid(self) -> Expr:
        """Holds where the mix's own values cannot be right, so that nothing is predicted from them."""
        return starts_with(self.text, INVALID)

    @property
    def unsound(self) -> Expr:
        """Holds where a number in the row is in doubt, so that no verdict may rest on it."""
        return any_of(self.invalid, starts_with(self.text, DOUBTFUL), *filter(None, [self.apart]))


def audit(found: Measurements, gravest: list[Reason]) -> Audit | None:
    """Add the column. Each row shows its gravest finding."""
    needed = {*found.wanted, *_VOLUMETRICS, *SIZE_SIGNS, "stability", "flow"} & found.known.keys()
    needed = needed.union(*(found.known[key].roots for key in needed))
    idle = [item for item in found.known.values() if item.column and item.key not in needed]
    used = [item for item in found.known.values() if item.key in needed or not item.column]
    of_mix = [item for item in used if not item.key.startswith(_OF_THE_TEST)]
    of_test = [item for item in used if item.key.startswith(_OF_THE_TEST)]
    stated = [_impossible(item, found, INVALID) for item in of_mix if item.column]
    others = [
        _impossible(item, found, INVALID) for item in of_mix if not item.column and item.roots != {item.key}
    ]
    others += [_impossible(item, found, DOUBTFUL) for item in of_test] + _stray_fractions(found)
    reasons = [
        *gravest,
        *_words(found, [item for item in of_mix if item.key in _VOLUMETRICS], INVALID),
        *stated,
        *_out_of_order(found.known),
        *others,
        *(_disagreement(check, found) for check in found.cross_checks),
        *(_impossible(item, found, NOT_READ) for item in idle),
        *_zeros(found),
        *_uncorrectable(found.known),
        *_words(found, [item for item in found.stated.values() if not _is_needed(item, found)], NOT_READ),
    ]
    slips = [condition for condition, _ in stated + others]
    return Audit(found.workings.add(HEADING, cases(reasons, "")), slips) if reasons else None


def _shown(value: Expr, item: Measure) -> Expr:
    return rounded(settled(value), QUANTITIES[item.key].decimals_in(item.unit))


def _words(found: Measurements, items: list[Measure], gravity: str) -> list[Reason]:
    return [
        (
            all_of(negation(present(item.with_zeros or item.cell)), found.workings.has_entry(item.column)),
            f"{gravity}: {QUANTITIES[item.key].name} is not a number",
        )
        for item in items
        if item.column
    ]


def _zeros(found: Measurements) -> list[Reason]:
    return [
        (first_present(equal(item.with_zeros, 0), 0), f"{NOT_READ}: {QUANTITIES[key].name} is 0")
        for key, item in found.stated.items()
        if item.with_zeros
    ]


def _is_needed(stated: Measure, found: Measurements) -> bool:
    """Whether a word in its place leaves the row without one of its volumetrics."""
    return stated.key in _VOLUMETRICS and found.known[stated.key].roots == stated.roots


def _plausible(key: str, found: Measurements) -> tuple[float, float]:
    quantity = QUANTITIES[key]
    assert quantity.plausible
    low, high = quantity.plausible
    if quantity.kind == "force" and found.has(key):
        usual = np.nanquantile(found.values(key), 0.75, method="lower")
        high = min(high, max(_HIGH_LOAD, round(_TIMES_THE_OTHERS * usual)))
    return low, high


def _impossible(item: Measure, found: Measurements, gravity: str) -> Reason:
    quantity = QUANTITIES[item.key]
    low, high = (
        round(convert(float(end), quantity.kind, quantity.unit, item.unit), 6)
        for end in _plausible(item.key, found)
    )
    is_out = choose(present(item.cell), any_of(below(item.cell, low), above(item.cell, high)), 0)
    return is_out, join(f"{gravity}: {quantity.name} ", _shown(item.cell, item), _IMPLAUSIBLE)


def _stray_fractions(found: Measurements) -> list[Reason]:
    """Flag a 0.041 among percentages: a 4.1 % that lost its format would lower its set's mean."""
    reasons: list[Reason] = []
    checked = {check.stated.key for check in found.cross_checks}
    for key in ("Va", "VFA"):
        item = found.stated.get(key)
        if item is None or item.unit != "%" or key in checked or not found.has(key):
            continue
        least = float(f"{np.nanmedian(found.values(key)) / _TIMES_A_FRACTION:.2g}")
        is_stray = choose(present(item.cell), all_of(above(item.cell, 0), below(item.cell, least)), 0)
        if found.workings.compute(is_stray).any():
            text = join(f"{DOUBTFUL}: {key} ", _shown(item.cell, item), f" among percentages{_IMPLAUSIBLE}")
            reasons.append((is_stray, text))
    return reasons


def _out_of_order(known: dict[str, Measure]) -> list[Reason]:
    reasons: list[Reason] = []
    for lesser, greater in _NEVER_ABOVE:
        if lesser in known and greater in known:
            gap = known[lesser].in_unit() - known[greater].in_unit()
            text = f"{INVALID}: {QUANTITIES[lesser].name} is above {QUANTITIES[greater].name}"
            reasons.append((choose(present(gap), above(gap, 0), 0), text))
    return reasons


def _uncorrectable(known: dict[str, Measure]) -> list[Reason]:
    if "stability_uncorrected" not in known or "stability" not in known:
        return []
    lost = all_of(present(known["stability_uncorrected"].cell), negation(present(known["stability"].cell)))
    return [(lost, f"{NOT_READ}: the load has no correction ratio; the size is missing or outside the table")]


def _disagreement(check: CrossCheck, found: Measurements) -> Reason:
    stated, workings = check.stated, found.workings
    gap = absolute(stated.cell - check.derived)
    allowed: Expr | float = _rounding_error(check, workings)
    if check.rule.slack:
        allowed = allowed + check.rule.slack * stated.cell
    sources = " and ".join(QUANTITIES[item.key].name for item in check.inputs)
    text = join(
        f"{DOUBTFUL}: {QUANTITIES[stated.key].name} is ",
        _shown(stated.cell, stated),
        f", but {sources} {'gives' if len(check.inputs) == 1 else 'give'} ",
        _shown(check.derived, stated),
    )
    is_off = choose(present(gap), above(gap, allowed), 0)
    # A value that no specimen gives has its own finding, and says nothing against the others.
    slips = [slip for item in check.inputs if workings.compute(slip := _impossible(item, found, "")[0]).any()]
    return (all_of(is_off, negation(any_of(*slips))) if slips else is_off), text


def _rounding_error(check: CrossCheck, workings: Workings) -> float:
    """How far apart rounding alone can put the two values, in a typical row."""
    step = len(workings.table) // _SAMPLE_ROWS + 1
    rows = {name: workings.values[name] for name in check.derived.variables}
    rows = {name: values[::step] if np.ndim(values) else values for name, values in rows.items()}
    derived = evaluate(check.derived, rows)
    error = np.full(np.shape(derived), _half_step(check.stated, workings))
    for item in check.inputs:
        name = item.cell.value
        error += np.abs(
            evaluate(check.derived, rows | {name: rows[name] + _half_step(item, workings)}) - derived
        )
    typical = (
        np.median(error[np.isfinite(error)])
        if np.isfinite(error).any()
        else _half_step(check.stated, workings)
    )
    # Half as much again covers the rows that are more sensitive than the typical one.
    return float(f"{1.5 * typical:.2g}")


def _half_step(item: Measure, workings: Workings) -> float:
    """Half the last digit of a column: labs calculate with the digits that they report, or one more."""
    quantity = QUANTITIES[item.key]
    usual = quantity.decimals_in(item.unit) - (item.key in ("Va", "VMA", "VFA"))
    values = np.atleast_1d(workings.values[item.cell.value])[:_SAMPLE_ROWS]
    values = values[np.isfinite(values)]
    is_coarse = np.allclose(values, values.round(usual - 1), rtol=1e-12, atol=0)
    return 0.5 * 10.0 ** -(usual - is_coarse)
