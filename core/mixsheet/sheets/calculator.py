"""A calculator: a model's inputs with their ranges, and its prediction, interval and status."""

from collections.abc import Sequence
from typing import Protocol

from mixsheet.expressions.excel import to_excel
from mixsheet.expressions.tree import Expr, above, any_of, below, var
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import shown_unit
from mixsheet.models.identities import TOLERANCES
from mixsheet.models.predictor import IN_RANGE, Input, Predictor
from mixsheet.models.trained_input import TrainedInput
from mixsheet.sheets import theme
from mixsheet.sheets.entries import Entry, choice_entry
from mixsheet.sheets.layout import (
    Box,
    ConditionalFormat,
    Content,
    Formula,
    Range,
    Sheet,
    Style,
    Validation,
    Value,
)
from mixsheet.wording import name_key

WIDTHS = (44, 18, 20, 20)
CAUTION = (
    "Where there is no prediction, the status says why. A prediction never passes or fails a specification: "
    "only measurements do."
)
_RESULT = Style(bold=True, font_size=14, font_color=theme.NAVY, align="right", valign="vcenter", border=1)
_GAPS = theme.NOTE.but(align="right", valign="vcenter", border=1, border_color=theme.RULE)


class CalculatorHost(Protocol):
    """Where a calculator keeps its inputs, lists and helper cells, as a `Template` does."""

    def input(self, key: str, sheet: Sheet, box: Box, entry: Entry, *, default: Value = None) -> str: ...

    def working(self, label: str, formula: str) -> str: ...

    def lists(self, headings: Sequence[str], rows: Sequence[Sequence[Content]]) -> list[Range]: ...


def labelled(name: str, unit: str) -> str:
    """Return a name with its unit, unless it has it already.

    >>> labelled("Pb", "%"), labelled("Stability (kN)", "kN"), labelled("Gmb", "g/cm³")
    ('Pb (%)', 'Stability (kN)', 'Gmb')
    """
    shown = shown_unit(unit)
    return name if name_key(shown) in name_key(name) else f"{name} ({shown})"


def add_inputs(
    host: CalculatorHost, flow: theme.Flow, predictors: Sequence[Predictor]
) -> list[dict[str, str]]:
    """Add a row for each input, which models share where they can, and return each model's cells by name.

    An input that follows from the others, as the voids do from the gravities, is worked out and not typed.
    """
    alike: dict[tuple[str, str, bool], list[Input]] = {}
    for item in (item for predictor in predictors for item in predictor.inputs):
        alike.setdefault(_key(item), []).append(item)
    flow.table(["Input", "Value", "Lowest", "Highest"], [], [])
    used = {name for predictor in predictors for name in predictor.value.variables}
    every = {item.name: item for predictor in predictors for item in predictor.identities}
    order = [item.name for key in TOLERANCES for item, *_ in alike.values() if item.quantity == key]
    rules = {name: every[name] for name in order if name in every}
    for rule in reversed(rules.values()):
        if rule.name in used:
            used.update(rule.value.variables)
    typed = {key: items for key, items in alike.items() if key[0] not in rules}
    cells = {key: _input_row(host, flow, items, key[0] in used) for key, items in typed.items()}
    for rule in rules.values():
        known = {key[0]: cell for key, cell in cells.items()}
        for key in (key for key in alike if key[0] == rule.name):
            cells[key] = _derived_row(flow, alike[key], to_excel(rule.value, known))
    if not all(name in used for name, *_ in typed):
        flow.note("* Not in the formula. It is used to check that the mix is like the tested ones.")
    return [{item.name: cells[_key(item)] for item in predictor.inputs} for predictor in predictors]


def _derived_row(flow: theme.Flow, items: Sequence[Input], formula: str) -> str:
    first, row = items[0], flow.row
    style = theme.number(QUANTITIES[first.quantity or ""].decimals_in(first.unit))
    cell = flow.field(f"{labelled(first.name, first.unit)}, worked out", Formula(formula), style)
    flow.sheet.put_row(row, 2, [max(i.low for i in items), min(i.high for i in items)], theme.NUMBER)
    guard_range(flow.sheet, row)
    return cell


def _key(item: Input) -> tuple[str, str, bool]:
    return item.name, item.unit, bool(item.levels)


def _input_row(host: CalculatorHost, flow: theme.Flow, items: Sequence[Input], is_used: bool) -> str:
    first, row, sheet = items[0], flow.row, flow.sheet
    box = Box(row, 1, row, 1)
    flow.field(labelled(first.name, first.unit) + (" *" if not is_used else ""), None)
    if first.levels:
        levels = dict.fromkeys(level for item in items for level in item.levels)
        entry = choice_entry(host.lists([first.name], [[level] for level in levels])[0])
        sheet.merge(Box(row, 2, row, 3), "Choose from the list", theme.TEXT.but(align="right"))
        # As text, so that a grade such as 10/20 does not become a date.
        return host.input(
            first.name, sheet, box, Entry(entry.style.but(num_format="@", align="right"), entry.rule)
        )
    low, high = max(item.low for item in items), min(item.high for item in items)
    sheet.put_row(row, 2, [low, high], theme.NUMBER)
    message = f"The model gives a prediction only from {low:.8g} to {high:.8g}."
    rule = Validation(box, "decimal", min(low, high), high, message=message, strict=False)
    guard_range(sheet, row)
    for text in dict.fromkeys(i.domain_text for i in items if isinstance(i, TrainedInput) and i.gaps):
        flow.paragraph(f"Only {text}. Nothing between was tested.", _GAPS)
    return host.input(first.name, sheet, box, Entry(theme.INPUT.but(align="right"), rule))


def guard_range(sheet: Sheet, row: int) -> None:
    """Colour a value that lies outside the lowest and highest beside it."""
    value = var("value")
    outside: Expr = any_of(below(value, var("low")), above(value, var("high")))
    cells = {name: f"${column}${row + 1}" for name, column in (("value", "B"), ("low", "C"), ("high", "D"))}
    formula = f"IFERROR({to_excel(outside, cells, missing='error')},FALSE)"
    sheet.conditional_formats.append(ConditionalFormat(Box(row, 1, row, 1), formula, theme.WARNING))


def result_headings(flow: theme.Flow) -> None:
    flow.table(["Result", "Prediction", "90 % interval: low", "90 % interval: high"], [], [])


def add_result(
    flow: theme.Flow, label: Content, value: str, ends: tuple[str, str] | None, status: str, number: Style
) -> None:
    """A prediction with its interval, then its status. `result_cell` gives the prediction's address first."""
    sheet, row = flow.sheet, flow.row
    flow.field(label, Formula(value), _RESULT.but(num_format=number.num_format, border_color=theme.RULE))
    sheet.heights[row] = max(26, sheet.heights[row])
    if ends:
        sheet.put_row(row, 2, map(Formula, ends), number)
    else:
        sheet.merge(Box(row, 2, row, 3), "This model has no interval", theme.TEXT.but(align="right"))
    flow.field("Status", Formula(status), theme.WRAPPED, span=3)
    box = Box(row + 1, 1, row + 1, 3)
    theme.fit_row(sheet, box, None, theme.WRAPPED, lines=2)
    refused = f'LEFT($B${row + 2},{len(IN_RANGE)})<>"{IN_RANGE}"'
    sheet.conditional_formats.append(ConditionalFormat(box, refused, theme.WARNING))


def result_cell(flow: theme.Flow) -> str:
    return flow.sheet.ref(flow.row, 1)
