"""The hidden Plan sheet: the estimated curves, the optimum, and the chance that a design there will pass."""

from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import NamedTuple

from mixsheet.expressions.excel import to_bare_excel, to_excel
from mixsheet.expressions.tree import (
    Expr,
    choose,
    const,
    exp,
    first_present,
    log,
    maximum,
    sqrt,
    square,
    substitute,
    var,
)
from mixsheet.marshall import volumetrics as v
from mixsheet.marshall.history import CURVES, History
from mixsheet.marshall.planning import Z_90, Estimate, LogCurve, Matrix, Trial, Vector
from mixsheet.sheets.layout import Formula
from mixsheet.templates.common import Template
from mixsheet.templates.design.listing import Listed, filled_down, listed
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.setup import is_plausible
from mixsheet.templates.design.specimens import Specimens
from mixsheet.templates.limits import LIMITED, LimitCells

# The properties that follow from the binder content and the air voids.
VOLUMETRICS = ("Pb", "Pb_by_aggregate", "Va", "Gmb", "VMA", "VFA", "dust_ratio", "dust_ratio_total_binder")
STRENGTHS = ("stability", "flow")
# The optimum's distribution is tried at so many equally likely binder contents.
_TRIES = 40
_ROWS = 500


class Outlook(NamedTuple):
    """Cells: a property at the optimum, its 90 % interval, and the chance that it meets its limit."""

    expected: str
    low: str
    high: str
    chance: str


class Plan:
    """Expressions here have cells' addresses for variables, and are in standard units.

    Attributes:
        sets: The cell with the number of sets whose air voids are known.
        optimum: In percent of the mix.
        is_known: For "Gmb" and each of `STRENGTHS`, the condition that something is known of its level.
    """

    def __init__(
        self, template: Template, mix: Mix, specimens: Specimens, design_voids: str, history: History
    ) -> None:
        self._template, self._sheet, self._count = template, template.helper_sheet("Plan"), 0
        self._mix, self._sets, self._history = mix, specimens.sets, history
        self._sizes = {
            key: var(self.cell(f'IF({size}="",1,{size})'))
            for key, size in (("stability", mix.cells["force size"]), ("flow", mix.cells["flow size"]))
        }
        self.target = var(self.cell(f"IF({is_plausible('design_voids', design_voids)},{design_voids},4)"))
        self._trials = {key: self._read_sets(key) for key in CURVES}
        self.voids = history.voids_curve(self._trials, self.keep)
        self.sets = self.voids.sets.value
        self.optimum = self.voids.binder_at(self.target)
        self.origin = self.voids.coefficients[0]
        self.curves: dict[str, LogCurve] = {}
        self.is_known: dict[str, str] = {}
        self.add_curve("Gmb")

    def cell(self, formula: str) -> str:
        """Put a formula in the sheet's next cell, and return its address."""
        column, row = divmod(self._count, _ROWS)
        self._count += 1
        self._sheet.put(row, column, Formula(formula))
        return self._sheet.ref(row, column)

    def keep(self, step: Expr) -> Expr:
        """Give a cell to a step whose inputs are always numbers."""
        return var(self.cell(to_bare_excel(step, {name: name for name in step.variables})))

    def maybe(self, step: Expr) -> Expr:
        """Give a cell to a step that is blank while it lacks an input."""
        return var(self.cell(to_excel(step, {name: name for name in step.variables})))

    def _read_sets(self, key: str) -> list[Trial]:
        trials = []
        for means in self._sets:
            count = self.cell(f"IF(COUNT({means['Pb']},{means[key]})=2,{means['count']},0)")
            result = var(means[key]) * self._sizes.get(key, 1)
            # A set without specimens has no weight, so any numbers will do for it.
            binder = self.maybe(first_present(var(means["Pb"]), self._history.curves["Va"].mean[0]))
            result = self.maybe(first_present(result if key == "Va" else log(result), 1))
            trials.append(Trial(binder, result, var(count)))
        return trials

    def add_curve(self, key: str, start: tuple[Vector, Matrix] | None = None, started: str = "FALSE") -> None:
        """Estimate a property's curve. `start` is a model's, which holds under the condition `started`."""
        usual = self._history.curves[key]
        curve = self.curves[key] = LogCurve(usual, self.origin, self._trials[key], self.keep, start)
        self.is_known[key] = self.cell(f"OR({usual.series}>0,{curve.sets.value}>0,{started})")

    def on_basis(self, pb: Expr) -> Expr:
        """Return a binder content of the mix on the workbook's basis."""
        return choose(first_present(var(self._mix.cells["basis"]), 0), v.binder_by_aggregate(pb), pb)

    def band(self, key: str, binder: Expr) -> list[Expr]:
        """Return a curve's value at a binder content and its 90 % interval, in the workbook's units."""
        if key in STRENGTHS:
            return self._unlogged(key, self.curves[key].at(binder), self._sizes[key])
        voids = self.voids.at(binder)
        ends = [self.keep(voids.at(z)) for z in (0, -Z_90, Z_90)]
        if key == "Va":
            return [self.keep(maximum(0, end)) for end in ends]
        learned = self._unlogged(key, self.curves[key].at(binder), const(1))
        implied = (self._gmb_from_voids(binder, ends[at]) for at in (0, 2, 1))
        return [self.maybe(first_present(*pair)) for pair in zip(implied, learned, strict=True)]

    def _unlogged(self, key: str, estimate: Estimate, size: Expr) -> list[Expr]:
        known = var(self.cell(f'IF({self.is_known[key]},1,"")'))
        return [self.maybe(known * exp(estimate.at(z)) / size) for z in (0, -Z_90, Z_90)]

    def _gmb_from_voids(self, binder: Expr, voids: Expr) -> Expr:
        gse, gb = (var(self._mix.rough[key]) for key in ("Gse", "Gb"))
        return v.maximum_gravity(binder, gse, gb) * (1 - voids / 100)

    def volumetrics(
        self, binder: Expr, voids: Expr, gmb: Expr, place: Callable[[Expr], Expr] | None = None
    ) -> dict[str, Expr]:
        """Return a mix's volumetrics. `gmb` serves while no Gmm is known. `place` gives a step its cell."""
        place = place or self.maybe
        cells = {name: var(cell) for name, cell in self._mix.cells.items()}
        gmb = place(first_present(self._gmb_from_voids(binder, voids), gmb))
        vma = place(v.mineral_voids(binder, gmb, cells["Gsb"]))
        of_mix = cells | {"basis": const(0), "binder": binder}
        derived = ("Ps", "Pb_by_aggregate", "Pbe", "dust_ratio", "dust_ratio_total_binder")
        return {key: place(substitute(self._mix.derived[key], of_mix)) for key in derived} | {
            "Pb": binder,
            "Va": voids,
            "Gmb": gmb,
            "Gmm": place(gmb / (1 - voids / 100)),
            "VMA": vma,
            "VFA": place(v.filled_voids(voids, vma)),
        }

    def outlooks(self, limits: Mapping[str, LimitCells]) -> tuple[dict[str, Outlook], str]:
        """Return each property at the optimum, and a cell with the chance of meeting all of their limits."""
        outlooks, together = self._volumetric_outlooks(limits)
        strengths = {key: self._at_optimum(key) for key in STRENGTHS}
        stability, flow = strengths.values()
        spread = self.keep(sqrt(square(stability.deviation) + square(flow.deviation)))
        strengths["marshall_quotient"] = Estimate(self.keep(stability.mean - flow.mean), spread)
        self.is_known["marshall_quotient"] = f"AND({self.is_known['stability']},{self.is_known['flow']})"
        chances = [together]
        for key, estimate in strengths.items():
            limit, size = limits[key], self._sizes.get(key, self._sizes["stability"])
            low, high = (
                log(var(self.cell(f"MAX({end},0.000001)")) * size) for end in (limit.least, limit.most)
            )
            chance = self.keep(estimate.chance_between(self.keep(low), self.keep(high))).value
            chances.append(self.cell(f'IF(AND({self.is_known[key]},{limit.state}="{LIMITED}"),{chance},"")'))
            expected, least, most = (end.value for end in self._unlogged(key, estimate, size))
            outlooks[key] = Outlook(expected, least, most, chances[-1])
        product = "*".join(f'IF({chance}="",1,{chance})' for chance in chances)
        return outlooks, self.cell(f'IF(COUNT({",".join(chances)})=0,"",{product})')

    def _at_optimum(self, key: str) -> Estimate:
        """Return a strength's logarithm as a full design would find it, with the optimum's own doubt."""
        curve = self.curves[key]
        here, richer = curve.at(self.optimum.mean), curve.at(self.keep(self.optimum.at(1)))
        variance = square(here.deviation) + square(richer.mean - here.mean)
        return Estimate(here.mean, self.keep(sqrt(variance + self._history.curves[key].scatter ** 2 / 2)))

    def _volumetric_outlooks(self, limits: Mapping[str, LimitCells]) -> tuple[dict[str, Outlook], str]:
        gmb = self.band("Gmb", self.optimum.mean)[0]

        def mix_at(deviations: float) -> dict[str, Expr]:
            return self.volumetrics(self.keep(self.optimum.at(deviations)), self.target, gmb)

        middle, lean, rich = (mix_at(z) for z in (0, -Z_90, Z_90))
        normal = (f"{NormalDist().inv_cdf((at + 0.5) / _TRIES):.4f}" for at in range(_TRIES))
        deviations = var(listed(self._template, "Try: deviations", list(normal)).beside)

        def column(formula: str) -> Listed:
            return filled_down(self._template, "Try", formula, _TRIES)

        def in_each_try(step: Expr) -> Expr:
            return var(column(to_excel(step, {name: name for name in step.variables})).beside)

        binder = in_each_try(self.optimum.mean + deviations * self.optimum.deviation)
        tried = self.volumetrics(binder, self.target, gmb, in_each_try)
        outlooks, meets = {}, {}
        for key in VOLUMETRICS:
            chance, value = '""', middle[key].value
            if limit := limits.get(key):
                counts = self.cell(f'AND({limit.state}="{LIMITED}",ISNUMBER({value}))')
                meets[key] = column(f"IF({counts},IFERROR(IF({limit.within(tried[key].value)},1,0),0),1)")
                chance = self.cell(f'IF({counts},AVERAGE({meets[key].range}),"")')
            ends = f"{lean[key].value},{rich[key].value}"
            low, high = (self.cell(f'IF(COUNT({ends})=2,{end}({ends}),"")') for end in ("MIN", "MAX"))
            outlooks[key] = Outlook(value, low, high, chance)
        meets_all = column(f"MIN({','.join(each.beside for each in meets.values())})")
        counted = ",".join(outlooks[key].chance for key in meets)
        return outlooks, self.cell(f'IF(COUNT({counted})=0,"",AVERAGE({meets_all.range}))')
