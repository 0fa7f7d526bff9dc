"""The predictor: a one-page calculator for the published equations, or for trained models."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from mixsheet.expressions.excel import number_literal
from mixsheet.expressions.tree import var
from mixsheet.marshall import volumetrics as v
from mixsheet.marshall.published import RANGES, TARGET_UNITS, Course
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import Specification
from mixsheet.marshall.units import UNITS
from mixsheet.models.identities import MEASURED
from mixsheet.models.predictor import SIZE, SIZES, Predictor
from mixsheet.models.published import published_predictor
from mixsheet.sheets import calculator, theme
from mixsheet.sheets.entries import choice_entry, quantity_entry
from mixsheet.sheets.layout import Book, Box, ConditionalFormat, Formula, Style
from mixsheet.sheets.limits import limit_rows
from mixsheet.sheets.model_cells import ModelCells
from mixsheet.templates.common import Template
from mixsheet.templates.formulas import first_that_holds, live, with_unit

SHEET = "Calculator"
_COURSES = get_args(Course)
_DERIVED = {
    "Ps": v.aggregate_share(var("Pb")),
    "Va": v.air_voids(var("Gmb"), var("Gmm")),
    "VMA": v.mineral_voids(var("Pb"), var("Gmb"), var("Gsb")),
    "VFA": v.filled_voids(var("Va"), var("VMA")),
}
_UNIT_CHOICES = {"force": ("kN", "kgf", "lbf", "N"), "flow": ("mm", "0.25 mm", "0.01 in", "0.1 mm")}
_PUBLISHED = "The equations of Awan et al., Buildings 2022, 12(3), 314, without their unstable terms."
_NOT_VALIDATED = (
    "These equations were fitted to 25 road projects in Pakistan, and are not validated for your lab. On two "
    "other sets of results their stability was wrong by about 650 kgf. Train a model on your own results."
)
_NO_COURSE = '"missing: course"'


def predictor_book(
    specification: Specification | None = None,
    predictors: Sequence[Predictor] = (),
    values: Mapping[str, Any] | None = None,
) -> Book:
    """Return the calculator for `predictors`, or for the published equations if there are none."""
    template = Template("predictor", values)
    add_calculator(template, predictors, specification)
    steps = [(SHEET, "Fill the coloured cells, and read each prediction with its status.")]
    holds = [
        ("Model", model_names(predictors) or _PUBLISHED),
        ("Specification", specification.title if specification else "None."),
    ]
    purpose = "Predicts test results before any specimen is broken, to help in planning the tests."
    return template.finish("Predictor", purpose, steps, holds, [calculator.CAUTION])


def model_names(predictors: Sequence[Predictor]) -> str:
    return "; ".join(f"{predictor.name} of {predictor.target}" for predictor in predictors)


def add_calculator(
    template: Template, predictors: Sequence[Predictor], specification: Specification | None = None
) -> None:
    flow = theme.Flow(template.sheet(SHEET, calculator.WIDTHS, pages=1), len(calculator.WIDTHS) - 1)
    flow.title("Calculator" if predictors else "Marshall stability and flow")
    flow.note(f"By the {model_names(predictors)}." if predictors else _PUBLISHED)
    flow.skip()
    page = _Calculator(template, flow, specification)
    if predictors:
        page.trained(predictors)
    else:
        page.published()
    flow.skip()
    flow.note(calculator.CAUTION)
    if specification:
        _limits(flow, specification)


class _Calculator:
    def __init__(self, template: Template, flow: theme.Flow, specification: Specification | None) -> None:
        self._template, self._flow = template, flow
        self._limit_units = {
            limit.quantity: limit.unit for limit in (specification.limits if specification else ())
        }
        self._units: dict[str, str] = {}

    def trained(self, predictors: Sequence[Predictor]) -> None:
        template, flow = self._template, self._flow
        for predictor in predictors:
            if predictor.quantity in TARGET_UNITS and predictor.quantity not in self._units:
                self._choose_unit(predictor.quantity, predictor.unit)
        flow.skip(bool(self._units))
        inputs = calculator.add_inputs(template, flow, predictors)
        flow.skip()
        calculator.result_headings(flow)
        for predictor, cells in zip(predictors, inputs, strict=True):
            model = ModelCells(template.book, predictor, template.working)
            value = template.working(predictor.target, model.prediction(cells))
            self._result(predictor, value, model.interval(value), model.status(cells, value))

    def published(self) -> None:
        template, flow = self._template, self._flow
        course = template.field(flow, "course", "Course", choice_entry(_COURSES), "Choose from the list.")
        size = template.field(flow, "specimens", "Specimen size", choice_entry(SIZES), "If you know it.")
        for target in TARGET_UNITS:
            self._choose_unit(target, QUANTITIES[target].unit)
        flow.skip()
        cells = self._volumetrics(course) | {SIZE: size}
        flow.skip()
        calculator.result_headings(flow)
        for target in TARGET_UNITS:
            values, statuses = [], []
            for name in _COURSES:
                model = ModelCells(template.book, published_predictor(name, target), template.working)
                value = template.working(f"{name} {target}", model.prediction(cells))
                values.append((f'{course}="{name}"', value))
                statuses.append(
                    (f'{course}="{name}"', template.working("Status", model.status(cells, value)))
                )
            value = template.working(target, first_that_holds(values))
            self._result(model.predictor, value, None, first_that_holds(statuses, _NO_COURSE))
        flow.skip()
        flow.paragraph(_NOT_VALIDATED, theme.WARNING.but(text_wrap=True, valign="vcenter", indent=1))

    def _choose_unit(self, quantity: str, default: str) -> None:
        """Add the choice of unit. It starts as that of the specification's limit."""
        default = self._limit_units.get(quantity, default)
        entry = choice_entry(list(dict.fromkeys((*_UNIT_CHOICES[QUANTITIES[quantity].kind], default))))
        label = f"Unit of {quantity}"
        self._units[quantity] = self._template.field(
            self._flow, f"{quantity}_unit", label, entry, default=default
        )

    def _volumetrics(self, course: str) -> dict[str, str]:
        """Four measurements and the four that follow from them, each beside its range for the course."""
        flow, cells = self._flow, {}
        flow.table(["Input", "Value", "Lowest", "Highest"], [], [])
        for key in (*MEASURED, *_DERIVED):
            quantity, row = QUANTITIES[key], flow.row
            label = f"{calculator.labelled(key, quantity.unit)}: {quantity.label}"
            style = theme.number(quantity.decimals)
            if key in MEASURED:
                cells[key] = self._template.field(flow, key, label, quantity_entry(key))
            else:
                cells[key] = flow.field(label, live(_DERIVED[key], **cells), style)
            for side in (0, 1):
                ends = ((f'{course}="{name}"', number_literal(RANGES[name][key][side])) for name in _COURSES)
                flow.sheet.put(row, 2 + side, Formula(first_that_holds(ends)), style)
            calculator.guard_range(flow.sheet, row)
        return cells

    def _result(self, predictor: Predictor, value: str, ends: tuple[str, str] | None, status: str) -> None:
        """Write a prediction. `value` and `ends` are in the model's unit."""
        flow, quantity = self._flow, predictor.quantity or ""
        if quantity not in self._units:
            label, width = calculator.labelled(predictor.target, predictor.unit), predictor.half_width
            style = theme.figures(width, 3) if width and not predictor.logarithmic else theme.NUMBER
            calculator.add_result(flow, label, value, ends, status, style)
            return
        kind, unit = QUANTITIES[quantity].kind, self._units[quantity]
        size = self._template.unit_size(kind, unit)

        def converted(formula: str) -> str:
            return f'IFERROR(({formula})*{UNITS[kind][predictor.unit]!r}/{size},"")'

        row, heading = flow.row, with_unit(quantity.capitalize(), unit)
        status = f'IF({size}="","missing: the unit of {quantity}",{status})'
        shown = ends and (converted(ends[0]), converted(ends[1]))
        calculator.add_result(flow, heading, converted(value), shown, status, theme.number(2))
        whole = ConditionalFormat(Box(row, 1, row, 3), f"N($B${row + 1})>=100", Style(num_format="0"))
        flow.sheet.conditional_formats.append(whole)


def _limits(flow: theme.Flow, specification: Specification) -> None:
    flow.section(specification.title)
    flow.note("For reference only. No prediction is judged against these limits.")
    rows = [
        [calculator.labelled(str(name), str(unit or "")), low, high, applies or "see the standard"]
        for name, low, high, unit, applies, _ in limit_rows(specification)
    ]
    flow.table(("Limit", "Minimum", "Maximum", "Applies to"), rows, (theme.LABEL, *[theme.NUMBER] * 3))
    flow.note(f"Source: {specification.source}")
