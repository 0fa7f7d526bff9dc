"""The specifications, bands and tolerances that a job mix can choose, as hidden look-up tables."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import const
from mixsheet.marshall.acceptance import DESIGN_ONLY
from mixsheet.marshall.gradation import bands
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import VMA_TABLE_VOIDS, Limit, Specification, presets
from mixsheet.marshall.tolerances import tolerances
from mixsheet.marshall.units import UNITS, convert
from mixsheet.marshall.volumetrics import binder_by_mix
from mixsheet.sheets.layout import Content
from mixsheet.templates.common import Template
from mixsheet.templates.limits import ABSENT, OWN_LIMITS, WAIVED, YOUR_FILE, compared_ends
from mixsheet.templates.qc.ledger import named
from mixsheet.templates.qc.results import OF_SAMPLES

# Version 1 has a table with the same headings, so one reader serves both.
LIMIT_HEADINGS = ("key", "low", "high", "least", "most", "size", "same unit", "applies to", "lacks")
BINDER = -1  # In the place of a sieve's size.


def title_of(specification: Specification) -> str:
    """Return the name by which the drop-down offers a specification."""
    return specification.title + ("" if specification in presets().values() else YOUR_FILE)


class Catalogue:
    """Each attribute maps the headings of a table to the names of its columns."""

    def __init__(self, template: Template, own: Sequence[Specification]) -> None:
        self._template = template
        own = [spec for spec in own if spec not in presets().values()]
        offered = [*own, *presets().values(), Specification("", OWN_LIMITS, "", ())]
        titles = [*map(title_of, offered[:-1]), OWN_LIMITS]
        self.specifications = self._table(
            "spec",
            ("Specification", "Source", "Specimen", "size", "band", "tolerances", "design", "other"),
            ([title, *_facts(spec)] for title, spec in zip(titles, offered, strict=True)),
        )
        numbered = list(enumerate(offered, 1))
        self.limits = self._table(
            "standard", LIMIT_HEADINGS, (row for at, spec in numbered for row in _limit_rows(at, spec))
        )
        self.least_vma = self._table(
            "vma",
            ("specification", "stone", "from", "to", "first", "slope"),
            (row for at, spec in numbered for row in _vma_rows(at, spec)),
        )
        self.bands = self._table(
            "band", ("title", "lacks"), [*((b.title, len(b.lacks)) for b in bands().values()), (WAIVED, 0)]
        )
        self.band_limits = self._table(
            "band_limit",
            ("band", "sieve", "low", "high"),
            (
                (at, s, *ends)
                for at, band in enumerate(bands().values(), 1)
                for s, ends in band.limits.items()
            ),
        )
        self.tolerance_names = self._table("tolerances", ("name",), ([name] for name in tolerances()))
        self.tolerances = self._table(
            "tolerance",
            ("name", "from", "to", "allowed"),
            (
                (t.name, *row)
                for t in tolerances().values()
                for row in (*t.sieves, (BINDER, BINDER, t.binder))
            ),
        )

    def _table(self, name: str, headings: Sequence[str], rows: Iterable[Sequence[Content]]) -> dict[str, str]:
        filled = [[ABSENT if cell in (None, "") else cell for cell in row] for row in rows]
        columns = zip(headings, self._template.lists(headings, filled), strict=True)
        return {
            heading: named(self._template, f"{name}_{heading.lower().replace(' ', '_')}", cells)
            for heading, cells in columns
        }


def _facts(spec: Specification) -> list[Content]:
    asked = dict.fromkeys([*(limit.quantity for limit in by_mix(spec)), *spec.lacks])
    design = [QUANTITIES[key].label for key in asked if key in DESIGN_ONLY]
    other = [QUANTITIES[key].name for key in asked if key not in (*DESIGN_ONLY, *OF_SAMPLES)]
    return [
        spec.source,
        f"{spec.specimen_inches} inch" if spec.specimen_inches else None,
        spec.nominal_size,
        spec.band.title if spec.band else None,
        spec.tolerances.name if spec.tolerances else None,
        ", ".join(design),
        ", ".join(other),
    ]


def by_mix(spec: Specification) -> list[Limit]:
    """Return the limits, with one on binder by mass of aggregate restated by mass of mix."""

    def restated(end: float | None, unit: str) -> float | None:
        return end and float(evaluate(binder_by_mix(const(convert(float(end), "percent", unit or "%"))), {}))

    return [
        replace(x, quantity="Pb", low=restated(x.low, x.unit), high=restated(x.high, x.unit), unit="%")
        if x.quantity == "Pb_by_aggregate"
        else x
        for x in spec.limits
    ]


def _limit_rows(number: int, spec: Specification) -> list[list[Content]]:
    rows: dict[str, list[Content]] = {key: [*[None] * 7, 1] for key in spec.lacks}
    limits = by_mix(spec)
    for limit in limits:
        key = limit.quantity
        if sum(other.quantity == key for other in limits) > 1:
            raise InputError(
                f"{spec.title} limits {key} twice. Keep one in the file, and type any limit on single "
                "results on the workbook's Limits sheet."
            )
        size = UNITS[QUANTITIES[key].kind][limit.unit or QUANTITIES[key].unit]
        rows[key] = [limit.low, limit.high, *compared_ends(limit), size, limit.same_unit, limit.applies_to, 0]
    return [[f"{number} {key}", *row] for key, row in rows.items()]


def _vma_rows(number: int, spec: Specification) -> list[list[Content]]:
    """Return `Specification.for_mix` as straight pieces, each up to but not including its end."""
    rows: list[list[Content]] = []
    for stone, *least in spec.least_vma if "VMA" in spec.lacks else ():
        for at in range(len(least) - 1):
            start, end = VMA_TABLE_VOIDS[at : at + 2]
            slope = (least[at + 1] - least[at]) / (end - start)
            rows.append([number, stone, start, end + (1e-9 if at == len(least) - 2 else 0), least[at], slope])
    return rows
