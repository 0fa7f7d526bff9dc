"""A computed design workbook's results, for a script and for the terminal."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mixsheet.logs.workings import headed
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED
from mixsheet.sheets.layout import Book, Formula, Value
from mixsheet.sheets.summary import Section
from mixsheet.templates.design import DesignBook
from mixsheet.templates.design.optimum import MEANS, axis_name
from mixsheet.templates.design.report import REPORTED, property_label
from mixsheet.templates.design.setup import BY_MIX, CORRECTED
from mixsheet.templates.design.unchecked import in_a_sentence
from mixsheet.templates.designing.stockpiles import Stockpiles
from mixsheet.xlsx.package import DefinedName

_RECLAIMED = {"new_binder": "New binder, by mass of mix", "binder_replacement": "Binder replacement"}
# A limit that is at least so likely to be met goes unnamed in the terminal.
_SAFE = 0.95
_POINTS = {
    "voids": "design_voids",
    "stability": "peak_stability",
    "Gmb": "peak_Gmb",
    "low": "passing_from",
    "high": "passing_to",
}


@dataclass(frozen=True)
class Design:
    """A mix design, in the units and on the binder basis of its file. None stands for no result.

    Attributes:
        reason: Why there is no optimum, or "".
        properties: At the optimum, by quantity. Its "Pb" is always by mass of mix.
        binder_contents: At the design voids, at both peaks, and at the ends of the range that passes.
        sets: The means of each binder content.
        checks: For each limited quantity its "min", "max" and "verdict".
        doubts: Inputs that are in doubt. While there is any, the verdict is "not checked".
        plan: Estimates, and no result: the "optimum_binder" at the design air voids, the "low" and "high" of
            its 90 % interval, the "next_binder" to make, the "chance_of_passing" from 0 to 1, "chances" by
            limit, the "expected" properties, and in words its "basis" and "notes".
        blend: With gradations: the "shares" in use, those "proposed", "unmet_sieves", "passing", "Gsb"
            and "verdict".
        workbook: The file that was written, if any.
    """

    optimum_binder: float | None
    reason: str
    binder_basis: str
    rule: str
    fit: str
    method: str
    loads: str
    properties: dict[str, float | None]
    units: dict[str, str]
    binder_contents: dict[str, float | None]
    sets: list[dict[str, float | None]]
    specification: str
    checks: dict[str, dict[str, Any]]
    verdict: str
    blend: dict[str, Any] | None
    notes: list[str]
    doubts: list[str]
    plan: dict[str, Any]
    workbook: Path | None = None

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return asdict(self) | {"workbook": self.workbook and str(self.workbook)}


class ComputedCells:
    """The values of a calculated book, by address."""

    def __init__(self, book: Book) -> None:
        self._sheets = {sheet.name: sheet for sheet in book.sheets}

    def all(self, reference: object) -> list[Any]:
        target = DefinedName("", str(reference), None).target()
        assert target, reference
        contents = (self._sheets[target[0]].cells[place].content for place in target[1].cells())
        values = [c.value if isinstance(c, Formula) else c for c in contents]
        return [None if value == "" else value for value in values]

    def number(self, reference: str) -> float | None:
        return self.all(reference)[0]

    def text(self, reference: str) -> str:
        return self.all(reference)[0] or ""

    def texts(self, references: list[str]) -> list[str]:
        return list(filter(None, map(self.text, references)))


def results_of(
    layout: DesignBook, cells: ComputedCells, values: dict[str, Any], stockpiles: Stockpiles | None
) -> Design:
    optimum, limits = layout.optimum, layout.specification.limits
    properties = {key: cells.number(cell) for key, cell in optimum.properties.items()}
    force, flow = values.get("force_unit", "kN"), values.get("flow_unit", "mm")
    units = {key: QUANTITIES[key].shown_unit if key in QUANTITIES else "%" for key in properties}
    means = cells.all(optimum.means)
    rows = (
        dict(zip(MEANS, means[at : at + len(MEANS)], strict=True)) for at in range(0, len(means), len(MEANS))
    )
    checks = {
        key: {
            "min": cells.number(limits[key].low),
            "max": cells.number(limits[key].high),
            "verdict": cells.text(cell),
        }
        for key, cell in layout.report.verdicts.items()
        if cells.text(limits[key].state)
    }
    return Design(
        optimum_binder=cells.number(optimum.binder),
        reason=cells.text(optimum.reason),
        binder_basis=values.get("basis", BY_MIX),
        rule=values["rule"],
        fit=values["fit"],
        method=cells.text(optimum.method),
        loads=values.get("loads", ""),
        properties=properties,
        units=units | {"stability": force, "flow": flow, "marshall_quotient": f"{force}/mm"},
        binder_contents={name: cells.number(optimum.points[key]) for key, name in _POINTS.items()},
        sets=[row for row in rows if row["binder"] is not None],
        specification=cells.text(layout.specification.title),
        checks=checks,
        verdict=cells.text(layout.report.verdict),
        blend=_blend(layout, cells, stockpiles) if stockpiles else None,
        notes=cells.texts([*layout.report.doubts, *layout.report.notes]) + _options_to_add(layout, cells),
        doubts=cells.texts(layout.report.doubts),
        plan=_plan(layout, cells),
    )


def _options_to_add(layout: DesignBook, cells: ComputedCells) -> list[str]:
    options = [f"--set {key}=VALUE" for key, cell in layout.report.missing.items() if cells.text(cell)]
    if cells.text(layout.specification.limits["VMA"].fault) and not cells.text(
        layout.aggregates.nominal_size
    ):
        options.append("--set NMAS=VALUE")
    return [f"To give what is missing, add {' '.join(options)}."] if options else []


def _plan(layout: DesignBook, cells: ComputedCells) -> dict[str, Any]:
    planning = layout.planning
    chances = {key: cells.number(outlook.chance) for key, outlook in planning.outlooks.items()}
    return {key: cells.number(cell) for key, cell in planning.figures.items()} | {
        "chances": {key: chance for key, chance in chances.items() if chance is not None},
        "expected": {key: cells.number(outlook.expected) for key, outlook in planning.outlooks.items()},
        "basis": cells.text(planning.basis),
        "notes": cells.texts(planning.notes),
    }


def _blend(layout: DesignBook, cells: ComputedCells, stockpiles: Stockpiles) -> dict[str, Any]:
    aggregates, proposal = layout.aggregates, stockpiles.proposal
    # Two stockpiles may share a name.
    names = [
        name if stockpiles.names.count(name) == 1 else f"{name} ({at})"
        for at, name in enumerate(stockpiles.names, 1)
    ]
    shares = [0.0 if math.isnan(share) else share for share in stockpiles.values["shares"]]
    passing = zip(*map(cells.all, aggregates.table[:2]), strict=True)
    return {
        "shares": dict(zip(names, shares, strict=True)),
        "proposed": dict(zip(names, proposal.shares, strict=True)) if proposal else None,
        "Gsb": cells.number(aggregates.of_blend["Gsb"]),
        "unmet_sieves": list(proposal.unmet) if proposal else [],
        "passing": {f"{sieve:g}": blend for sieve, blend in passing if blend is not None},
        "verdict": cells.text(aggregates.verdict),
    }


def sections(design: Design, *, has_history: bool) -> list[Section]:
    """Return the result and the plan, then the blend and the sets."""
    blend = [_blend_section(design.blend)] if design.blend else []
    wants_plan = has_history or (design.sets and design.optimum_binder is None)
    plan = [_plan_section(design)] if wants_plan and design.plan["optimum_binder"] is not None else []
    if not design.sets:
        return [*blend, *plan]
    # Without enough sets for a result, the plan is the answer.
    first = (
        [*plan, _result_section(design)]
        if design.optimum_binder is None
        else [_result_section(design), *plan]
    )
    return [*first, *blend, _means_section(design)]


def _decimals(design: Design, key: str) -> int:
    if key not in QUANTITIES:
        return MEANS.get(key, 2)
    return QUANTITIES[key].decimals_in(design.units[key] or QUANTITIES[key].unit)


def _shown(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


def _result_row(design: Design, key: str) -> list[Value]:
    value, check, decimals = design.properties.get(key), design.checks.get(key, {}), _decimals(design, key)
    ends = [check.get("min"), check.get("max")]
    # A failing figure shows enough digits to differ from its limit.
    is_failing = check.get("verdict", "").startswith(FAIL)
    while is_failing and decimals < 9 and _shown(value, decimals) in (_shown(end, decimals) for end in ends):
        decimals += 1
    checked = [*(_shown(end, decimals) for end in ends), check.get("verdict")] if design.checks else []
    label = _RECLAIMED.get(key) or property_label(key)
    return [label, _shown(value, decimals), design.units.get(key), *checked]


def _result_section(design: Design) -> Section:
    if design.optimum_binder is None:
        return Section("Optimum binder content: none yet", [design.reason], notes=design.notes)
    reclaimed = _RECLAIMED if design.properties["binder_replacement"] else ()
    keys = dict.fromkeys((*REPORTED, *reclaimed, *design.checks))
    doubt = ", in doubt" if design.doubts else ""
    # With a doubt, the verdict would only repeat it.
    verdict = (
        [f"{design.specification}: {NOT_CHECKED if design.doubts else design.verdict}"]
        if design.specification
        else []
    )
    return Section(
        f"Optimum binder content: {design.optimum_binder:.2f} {design.binder_basis}{doubt}",
        [*design.doubts, *verdict, design.method],
        ("At the optimum", "Result", "Unit", *(("Min", "Max", "Verdict") if design.checks else ())),
        [
            _result_row(design, key)
            for key in keys
            if design.properties.get(key) is not None or key in design.checks
        ],
        design.notes[len(design.doubts) :],
    )


def _chance(share: float) -> str:
    """Return an estimate's chance, which is never a certainty.

    >>> _chance(0.999), _chance(0.724), _chance(0)
    ('over 99 %', '72 %', 'under 1 %')
    """
    return "over 99 %" if share > 0.99 else "under 1 %" if share < 0.01 else f"{100 * share:.0f} %"


def _plan_section(design: Design) -> Section:
    plan = design.plan
    lines = [plan["basis"]]
    if design.optimum_binder is None:
        lines.append(f"Make the next set at {plan['next_binder']:.1f} {design.binder_basis}.")
    if plan["chance_of_passing"] is not None:
        risks = ", ".join(
            f"{in_a_sentence(key)} {_chance(p)}" for key, p in plan["chances"].items() if p < _SAFE
        )
        each = f" ({risks})" if risks else ""
        chance = _chance(plan["chance_of_passing"])
        lines.append(f"Chance of meeting the limits at the optimum: {chance}{each}.")
    interval = f"90 % interval {plan['low']:.2f} to {plan['high']:.2f}"
    title = (
        f"Plan: the optimum is estimated at {plan['optimum_binder']:.2f} {design.binder_basis} ({interval})"
    )
    return Section(title, lines, notes=plan["notes"])


def _means_section(design: Design) -> Section:
    corrected = "" if design.loads == CORRECTED else ", corrected for size"
    return Section(
        f"Set means, from {design.loads}{corrected}",
        headings=[
            "Binder",
            "Tested",
            *(headed(axis_name(key), design.units[key]) for key in list(MEANS)[2:]),
        ],
        rows=[[_shown(value, _decimals(design, key)) for key, value in row.items()] for row in design.sets],
    )


def _blend_section(blend: dict[str, Any]) -> Section:
    def listed(shares: dict[str, float]) -> str:
        return ", ".join(f"{name} {share:g} %" for name, share in shares.items())

    lines = [] if blend["shares"] == blend["proposed"] else [f"As in the file: {listed(blend['shares'])}."]
    if blend["unmet_sieves"]:
        sieves = ", ".join(f"{sieve:g}" for sieve in blend["unmet_sieves"])
        lines.append(
            f"No blend meets the band. The nearest is outside it at {sieves} mm: {listed(blend['proposed'])}."
        )
    elif blend["proposed"]:
        lines.append(f"Proposed: {listed(blend['proposed'])}.")
    rows = [["Passing (%)", *blend["passing"].values()]]
    return Section(
        "Blend",
        lines,
        ["Sieve (mm)", *blend["passing"]],
        rows,
        [blend["verdict"]] if blend["verdict"] else [],
        decimals=1,
    )
