"""The Planning sheet's models: their inputs from the workbook, and the starting curves that they give."""

import re
from collections.abc import Sequence
from typing import get_args

from mixsheet.expressions.tree import Expr, choose, const, first_present, log, present, square, var
from mixsheet.logs.gradations import sieve_size
from mixsheet.marshall.history import History
from mixsheet.marshall.planning import Z_90, Matrix, Vector
from mixsheet.marshall.published import TARGET_UNITS, Course
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.predictor import COURSE, SIZE, Input, Predictor
from mixsheet.models.published import published_predictor
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, Entry, choice_entry, number_entry
from mixsheet.sheets.layout import Box, Content, Formula, Style
from mixsheet.sheets.model_cells import ModelCells
from mixsheet.templates.common import Template
from mixsheet.templates.design.aggregates import Aggregates
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.plan import STRENGTHS, Plan
from mixsheet.templates.design.setup import Setup
from mixsheet.templates.formulas import first_that_holds, live, with_unit
from mixsheet.wording import fold

# A model is read at the middle of the curves, and this much binder to either side.
_APART = 0.5
# The standard deviation, in logarithms, of a model that has no interval for this laboratory.
_UNVALIDATED = 0.4
_SIEVE_HEADING = re.compile(r"(pass|retain)[a-z]*[ _]*(?:on |sieve )?(.+)")
_STATUS = theme.TEXT.but(font_size=9, text_wrap=True, valign="top")

# The models of one quantity, each with the condition under which it is the one in use.
Alternatives = Sequence[tuple[str, Predictor]]


class PlanModels:
    """Writes what each model predicts for three planned mixes, and gives the plan its strength curves."""

    def __init__(
        self,
        template: Template,
        setup: Setup,
        aggregates: Aggregates,
        mix: Mix,
        plan: Plan,
        flow: theme.Flow,
        ready: str,
    ) -> None:
        self._template, self._setup, self._aggregates, self._mix = template, setup, aggregates, mix
        self._plan, self._flow, self._ready = plan, flow, ready
        constants = {key: cell for key, cell in mix.cells.items() if key in QUANTITIES}
        constants["design_voids"] = plan.target.value
        self._mixes = []
        for side in (-1, 0, 1):
            binder = plan.keep(plan.origin + side * _APART)
            found = plan.volumetrics(binder, plan.band("Va", binder)[0], plan.band("Gmb", binder)[0])
            self._mixes.append(constants | {key: cell.value for key, cell in found.items()})
        self._further: dict[tuple[str, str], str] = {}

    def write(self, predictors: Sequence[Predictor], history: History) -> None:
        """With no models and no history, the published equations of the chosen course stand in."""
        targets: list[Alternatives] = [[("TRUE", predictor)] for predictor in predictors]
        if not predictors and not history.series:
            targets = [
                [(f'{self._setup.course}="{c}"', published_predictor(c, target)) for c in get_args(Course)]
                for target in TARGET_UNITS
            ]
        if targets:
            self._write_inputs([item for predictor in predictors for item in predictor.inputs])
        for models in targets:
            values, first = self._write_predictions(models), models[0][1]
            if first.quantity in STRENGTHS and first.quantity not in self._plan.curves:
                start = self._start(first, values, history)
                self._plan.add_curve(first.quantity, start, f"N({values[1]})>0")
        for key in STRENGTHS:
            if key not in self._plan.curves:
                self._plan.add_curve(key)

    def _row(self, label: Content, formulas: Sequence[str], style: Style) -> None:
        sheet, row = self._flow.sheet, self._flow.row
        sheet.put(row, 0, label, theme.LABEL)
        for at, text in enumerate(formulas):
            sheet.merge(Box(row, 1 + 2 * at, row, 2 + 2 * at), Formula(f'IF({self._ready},{text},"")'), style)
        self._flow.skip()

    def _write_inputs(self, inputs: Sequence[Input]) -> None:
        flow, plan = self._flow, self._plan
        flow.section("Three planned mixes, for the models")
        flow.sheet.page.breaks.append(flow.row - 1)
        binders = [plan.keep(plan.on_basis(var(known["Pb"]))).value for known in self._mixes]
        self._row(with_unit("Binder", self._setup.basis), binders, theme.number(2).but(bold=True))
        for key, label in (("Gmb", "Gmb"), ("Va", "Va (%)"), ("VMA", "VMA (%)"), ("VFA", "VFA (%)")):
            self._row(label, [known[key] for known in self._mixes], theme.number(QUANTITIES[key].decimals))
        for item in inputs:
            if item.quantity not in self._mixes[0] and (item.name, item.unit) not in self._further:
                label = item.name if item.unit in item.name else f"{item.name} ({item.unit})"
                found = self._template.working(f"Planning: {item.name}", self._from_workbook(item))
                note = Formula(f'IF({found}="","Type one value for all three.","If empty: "&{found}&".")')
                typed = self._template.field(
                    flow, f"model_{item.name}", label, self._entry(item), note, span=2
                )
                in_use = self._template.working(f"Planning: {item.name}", f'IF({typed}="",{found},{typed})')
                self._further[item.name, item.unit] = in_use

    def _from_workbook(self, item: Input) -> str:
        """Return formula text for an input that is no Marshall quantity, where its name says what it is."""
        setup, aggregates, name = self._setup, self._aggregates, fold(item.name)
        if item.quantity in ("course", "mix", "contractor"):
            return f'{setup.course if item.quantity == "course" else setup.project[item.quantity]}&""'
        if re.fullmatch(r"rap( content)?( ?\(%\)| %)?", name):
            shares = "+".join(f"IF(N({pile.binder})>0,N({pile.share}),0)" for pile in aggregates.stockpiles)
            return f'IF({aggregates.shares_sound},{shares},"")'
        named = _SIEVE_HEADING.search(name.removesuffix("(%)").strip())
        # "Retained" may be on one sieve or cumulative, unless the name says.
        if named and (size := sieve_size(named[2])) and (named[1] == "pass" or "cum" in name):
            passing = f"INDEX({aggregates.table[1]},MATCH({size},{aggregates.table[0]},0))"
            value = passing if named[1] == "pass" else f"100-{passing}"
            return f'IFERROR(IF(ISNUMBER({passing}),ROUND({value},4),""),"")'
        return '""'

    def _entry(self, item: Input) -> Entry:
        if not item.levels:
            return number_entry(-1e12, 1e12)
        (levels,) = self._template.lists([item.name], [[level] for level in item.levels])
        return Entry(TEXT_ENTRY.style, choice_entry(levels).rule)

    def _cells(self, model: Predictor, known: dict[str, str]) -> dict[str, str]:
        working = self._template.working
        cells = {
            COURSE: working("Planning: course", f'{self._setup.course}&""'),
            SIZE: working("Planning: size", f'SUBSTITUTE({self._setup.specimen}&""," ","-")'),
        }
        for item in (*model.inputs, *model.fixed):
            if item.quantity in known:
                quantity, cell = QUANTITIES[item.quantity], known[item.quantity]
                converted = convert(var("x"), quantity.kind, quantity.unit, item.unit or quantity.unit)
                cells[item.name] = working(f"Planning: {item.name}", live(converted, x=cell))
            elif item in model.inputs:
                cells[item.name] = self._further[item.name, item.unit]
        return cells

    def _write_predictions(self, models: Alternatives) -> list[str]:
        """Return the cells of the three predictions, in the model's unit."""
        template, first = self._template, models[0][1]
        label = first.quantity or first.target.removesuffix(f" ({first.unit})")
        source = "published equations, not validated for your lab" if len(models) > 1 else first.name
        self._flow.section(f"Predicted {label}: {source}")
        written = [(when, ModelCells(template.book, model, template.working)) for when, model in models]
        values, statuses = [], []
        for known in self._mixes:
            by_model, words = [], []
            for when, model in written:
                cells = self._cells(model.predictor, known)
                value = template.working(f"Planning: {label}", model.prediction(cells))
                by_model.append((when, value))
                words.append((when, template.working("Planning: status", model.status(cells, value))))
            values.append(template.working(f"Planning: {label} in use", first_that_holds(by_model)))
            statuses.append(first_that_holds(words, '"missing: course, wearing or base"'))
        unit, factor = self._unit(first)
        rows: list[tuple[Content, Sequence[str]]] = [(with_unit("Predicted", unit), values)]
        if intervals := [ends for cell in values if (ends := written[0][1].interval(cell))]:
            rows += zip(
                ("90 % interval, low", "90 % interval, high"), zip(*intervals, strict=True), strict=True
            )
        top = self._flow.row
        for heading, cells_of_row in rows:
            self._row(heading, [f'IFERROR(({text})*{factor},"")' for text in cells_of_row], theme.number(2))
        Mix.format_forces(self._flow.sheet, Box(top, 1, self._flow.row - 1, self._flow.right))
        self._flow.sheet.heights[self._flow.row] = 50
        self._row("Prediction status", statuses, _STATUS)
        return values

    def _unit(self, model: Predictor) -> tuple[str, str]:
        """Return cells: the unit that predictions are shown in, and the factor to it from the model's."""
        working = self._template.working
        if model.quantity not in STRENGTHS:
            return str(self._template.lists(["Unit"], [[model.unit]])[0]), "1"
        kind = QUANTITIES[model.quantity].kind
        chosen = self._setup.force_unit if kind == "force" else self._setup.flow_unit
        size, own = self._mix.cells[f"{kind} size"], convert(1.0, kind, model.unit)
        shown = working("Planning: unit", f'IF({size}="","{model.unit}",{chosen})')
        return shown, working("Planning: factor", f'IF({size}="",1,{own!r}/{size})')

    def _start(self, model: Predictor, values: Sequence[str], history: History) -> tuple[Vector, Matrix]:
        """Return the curve through the three predictions. What they do not give stays as is usual."""
        assert model.quantity
        maybe, usual = self._plan.maybe, history.curves[model.quantity]
        kind = QUANTITIES[model.quantity].kind
        lean, middle, rich = (maybe(log(convert(var(cell), kind, model.unit))) for cell in values)
        terms = (middle, (rich - lean) / (2 * _APART), (rich + lean - 2 * middle) / (2 * _APART**2))
        mean = [maybe(first_present(*pair)) for pair in zip(terms, usual.mean, strict=True)]
        ends = model.interval(var(values[1]))
        deviation = log(ends[1] / var(values[1])) / Z_90 if ends else const(_UNVALIDATED)

        def entry(row: int, column: int) -> Expr:
            if row and column:
                return const(usual.covariance[row][column])
            own = square(deviation) + 1e-6 if row == column else 0
            return maybe(choose(present(middle), own, usual.covariance[row][column]))

        return mean, [[entry(row, column) for column in range(3)] for row in range(3)]
