"""Which quantity follows from which, in the order in which to work them out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from mixsheet.expressions.tree import Expr, total, var
from mixsheet.marshall import volumetrics as v
from mixsheet.marshall.correction import SIX_INCH, ratio_by_either_volume, ratio_by_height
from mixsheet.marshall.quantities import HEIGHT_READINGS


@dataclass(frozen=True)
class Derivation:
    """`formula` takes its `inputs` in their standard units.

    Attributes:
        last_resort: It is used only where the log has no such values, never to check them or fill their gaps.
        six_inch: The formula for a 6-inch specimen, if that is another.
        slack: The share by which a stated value may honestly differ, beyond rounding.
        keeps_force_unit: The first input is a load, taken in its own unit, and the result has that unit.
        on_demand: It gets a column only if a specification or a model asks for it.
    """

    target: str
    inputs: tuple[str, ...]
    formula: Callable[..., Expr]
    last_resort: bool = False
    six_inch: Callable[..., Expr] | None = None
    slack: float = 0.0
    keeps_force_unit: bool = False
    on_demand: bool = False
    note: str = ""


def _mean(*readings: Expr) -> Expr:
    return total(readings) / len(readings) if len(readings) > 1 else readings[0]


def _effective_binder(pb: Expr, gse: Expr, gsb: Expr, gb: Expr) -> Expr:
    return v.effective_binder(pb, v.absorbed_binder(gse, gsb, gb))


# Labs step, interpolate or use a formula for the ratio; these differ by up to a row of the table.
_RATIO_SLACK = 0.045

DERIVATIONS = (
    Derivation("Pb", ("Pb_by_aggregate",), v.binder_by_mix),
    Derivation("Pb", ("Ps",), lambda ps: 100 - ps, last_resort=True),
    Derivation("Ps", ("Pb",), v.aggregate_share, on_demand=True),
    *(Derivation("height", HEIGHT_READINGS[:count], _mean, last_resort=True) for count in (4, 3, 2, 1)),
    Derivation("volume", ("mass_ssd", "mass_water"), v.bulk_volume),
    Derivation(
        "volume",
        ("mass_air", "mass_water"),
        v.bulk_volume,
        last_resort=True,
        note="There is no surface-dry mass, so the volume is the mass in air less the mass in water.",
    ),
    # Some labs multiply by the density of water at 25 °C, 0.9971.
    Derivation("Gmb", ("mass_air", "volume"), v.bulk_gravity, slack=0.003),
    # A measured Gmm scatters about the one that a series' single Gse gives.
    Derivation("Gmm", ("Pb", "Gse", "Gb"), v.maximum_gravity, slack=0.008),
    Derivation("Gmb", ("Gmm", "Va"), lambda gmm, va: gmm * (1 - va / 100), last_resort=True),
    Derivation("Gmm", ("Gmb", "Va"), lambda gmb, va: gmb / (1 - va / 100), last_resort=True),
    Derivation("Va", ("Gmb", "Gmm"), v.air_voids),
    Derivation("VMA", ("Pb", "Gmb", "Gsb"), v.mineral_voids),
    Derivation(
        "Gsb", ("Pb", "Gmb", "VMA"), lambda pb, gmb, vma: gmb * (100 - pb) / (100 - vma), last_resort=True
    ),
    Derivation("VFA", ("Va", "VMA"), v.filled_voids),
    Derivation(
        "stability_uncorrected",
        ("ring_factor", "dial_reading"),
        Expr.__mul__,
        slack=0.01,
        keeps_force_unit=True,
    ),
    Derivation(
        "correction_ratio",
        ("height",),
        ratio_by_height,
        six_inch=partial(ratio_by_height, table=SIX_INCH),
        slack=_RATIO_SLACK,
    ),
    Derivation("correction_ratio", ("volume",), ratio_by_either_volume, last_resort=True),
    Derivation(
        "stability",
        ("stability_uncorrected", "correction_ratio"),
        Expr.__mul__,
        slack=_RATIO_SLACK,
        keeps_force_unit=True,
    ),
    Derivation("marshall_quotient", ("stability", "flow"), v.marshall_quotient, on_demand=True),
    Derivation("Gse", ("Pb", "Gmm", "Gb"), v.effective_gravity, last_resort=True, on_demand=True),
    Derivation("Pb_by_aggregate", ("Pb",), v.binder_by_aggregate, last_resort=True, on_demand=True),
    Derivation("Pbe", ("Pb", "Gse", "Gsb", "Gb"), _effective_binder, last_resort=True, on_demand=True),
    Derivation("dust_ratio", ("P200", "Pbe"), v.dust_ratio, last_resort=True, on_demand=True),
    Derivation("dust_ratio_total_binder", ("P200", "Pb"), v.dust_ratio, last_resort=True, on_demand=True),
    Derivation(
        "retained_stability",
        ("stability_soaked", "stability"),
        v.retained_stability,
        last_resort=True,
        on_demand=True,
    ),
    Derivation(
        "stability_loss", ("retained_stability",), lambda kept: 100 - kept, last_resort=True, on_demand=True
    ),
    Derivation(
        "retained_stability", ("stability_loss",), lambda lost: 100 - lost, last_resort=True, on_demand=True
    ),
)


def with_inputs(wanted: set[str]) -> set[str]:
    """Return these quantities, and those that the on-demand ones among them are worked out from."""
    wanted = set(wanted)
    for rule in reversed(DERIVATIONS):
        if rule.on_demand and rule.target in wanted:
            wanted.update(rule.inputs)
    return wanted


def derived(given: Iterable[str] | Mapping[str, Expr]) -> dict[str, Expr]:
    """Return the given quantities and all that follow from them, as expressions in standard units.

    A quantity that is only named is the variable of that name.

    >>> worked(derived(["Pb", "Gmb", "Gmm", "Gsb"])["VFA"], Pb=5, Gmb=2.4, Gmm=2.5, Gsb=2.66)
    72.0
    """
    known = dict(given) if isinstance(given, Mapping) else {key: var(key) for key in given}
    for rule in DERIVATIONS:
        if rule.target not in known and all(key in known for key in rule.inputs):
            known[rule.target] = rule.formula(*(known[key] for key in rule.inputs))
    return known
