"""The prediction columns and their status."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import (
    MISSING,
    Expr,
    Operand,
    above,
    any_of,
    below,
    cases,
    choose,
    const,
    first_present,
    indicator,
    join,
    listing,
    negation,
    present,
    rounded,
    substitute,
)
from mixsheet.learning.metrics import Floats
from mixsheet.logs.audit import Audit
from mixsheet.logs.log import Log
from mixsheet.logs.measurements import Measurements
from mixsheet.logs.segments import Segment, within_scope
from mixsheet.logs.workings import Workings, headed
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.model import Model
from mixsheet.models.predictor import IN_RANGE, Predictor, Reason, first_reason, in_range_status
from mixsheet.models.samples import Samples
from mixsheet.tables.added import STATUS_HEADING
from mixsheet.tables.column import Column
from mixsheet.training.model_inputs import Source, bind, find_input, source_of

# A result this many half-widths from its held-out prediction is flagged: about one in a thousand by chance.
FAR = 2


class MethodError(NamedTuple):
    """How one method did on the held-out rows that it could speak for."""

    method: str
    rows: int
    rmse: float
    chosen: bool


@dataclass
class SegmentModel:
    """The model for the rows of one segment.

    Attributes:
        bindings: The log's cells for each of the predictor's inputs.
        fitted: For a model fitted to this log, its rows.
        held_out: For such a model, each measured row's prediction by a fit that did not see it.
        by_mean: The same by the mean of the rows that the fit saw.
    """

    predictor: Predictor
    segment: Segment
    bindings: dict[str, Expr]
    model: Model | None = None
    fitted: Samples | None = None
    held_out: Floats | None = None
    by_mean: Floats | None = None
    trials: list[MethodError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def bound(self, expression: Operand) -> Operand:
        return substitute(expression, self.bindings) if isinstance(expression, Expr) else expression


@dataclass
class Forecast:
    """One predicted column. `measured` reads the log's own results, in `unit`; `cell` reads the column."""

    name: str
    unit: str
    quantity: str | None
    parts: list[SegmentModel]
    measured: Expr | None
    # Why rows outside every part get no prediction.
    otherwise: Operand = ""
    cell: Expr = MISSING

    @property
    def heading(self) -> str:
        return headed(f"Predicted {self.name}", self.unit) if self.quantity else f"Predicted {self.name}"

    @property
    def decimals(self) -> int:
        return QUANTITIES[self.quantity].decimals_in(self.unit) if self.quantity else 3

    def in_unit(self, value: Expr, part: SegmentModel) -> Expr:
        if self.quantity is None:
            return value
        return convert(value, QUANTITIES[self.quantity].kind, part.predictor.unit, self.unit)

    def interval(self, part: SegmentModel, centre: Expr, widths: float = 1) -> tuple[Expr, Expr] | None:
        """One part's interval around `centre`, which is in `unit`; `widths` times as wide."""
        return self._with_own_width(part, widths).interval(centre)

    def interval_text(self, part: SegmentModel) -> str:
        """One part's interval in words, such as "± 1.2 kN"; empty if it has none."""
        return self._with_own_width(part, 1).interval_text(self.unit)

    def _with_own_width(self, part: SegmentModel, widths: float) -> Predictor:
        if (width := part.predictor.half_width) is None:
            return part.predictor
        if not part.predictor.logarithmic:
            width = float(evaluate(self.in_unit(const(width), part), {}))
        return replace(part.predictor, half_width=widths * width)

    def ends(self, centre: Expr, widths: float = 1) -> tuple[Expr, Expr] | None:
        """The same for each row, by its part."""
        pairs = [
            (p.segment.condition, ends) for p in self.parts if (ends := self.interval(p, centre, widths))
        ]
        low, high = ([(condition, ends[side]) for condition, ends in pairs] for side in (0, 1))
        return (_by_segment(low), _by_segment(high)) if pairs else None


def new_forecast(
    target: str, quantity: str | None, parts: list[SegmentModel], log: Log, found: Measurements
) -> Forecast:
    """Stability and flow come in the log's own units, or in kN and mm; any other target as it was trained."""
    if quantity in ("stability", "flow"):
        own = found.known.get(quantity)
        unit = own.unit if own else QUANTITIES[quantity].unit
        return Forecast(quantity, unit, quantity, parts, own.cell if own else None)
    unit = parts[0].predictor.unit
    if quantity in found.known:
        return Forecast(target, unit, None, parts, found.known[quantity].in_unit(unit))
    column = log.table.find(target)
    return Forecast(target, unit, None, parts, found.workings.numbers(column) if column else None)


def saved_part(model: Model, segments: list[Segment], log: Log, found: Measurements) -> SegmentModel:
    """A saved model, for the segments in its scope. It checks all that the log tells of its conditions."""
    stated = {item.name: cell for item in model.fixed if (cell := find_input(item, log, found)) is not None}
    untold = {key: value for key, value in model.scope.items() if all(key not in s.scope for s in segments)}
    predictor = replace(model.predictor, scope=untold).knowing(stated)
    entries = {
        item.entry_name: entry_flag(source_of(item, log), found.workings)
        for item in model.fixed
        if item.name in stated
    }
    bindings = bind(predictor, log, found) | stated | entries
    return SegmentModel(predictor, within_scope(model.scope, segments), bindings, model)


def entry_flag(source: Source, workings: Workings) -> Expr:
    return indicator(workings.has_entry(source)) if isinstance(source, Column) else const(0)


def add_forecasts(
    forecasts: Sequence[Forecast], found: Measurements, findings: Audit | None, extrapolate: bool
) -> None:
    """Add each prediction with its interval, the check of results against them, and last the status."""
    workings = found.workings
    for forecast in forecasts:
        values = [
            (
                part.segment.condition,
                forecast.in_unit(substitute(part.predictor.prediction(extrapolate), part.bindings), part),
            )
            for part in forecast.parts
        ]
        value = _by_segment(values)
        value = choose(findings.invalid, MISSING, value) if findings else value
        forecast.cell = workings.add(forecast.heading, value, forecast.decimals)
        if ends := forecast.ends(forecast.cell):
            for side, end in zip(("low", "high"), ends, strict=True):
                workings.add(f"{forecast.heading} {side}", end, forecast.decimals)
    if surprises := [reason for forecast in forecasts if (reason := _surprise(forecast, found))]:
        workings.add("Result check", listing(surprises, "; "))
    workings.add(STATUS_HEADING, _status(forecasts, findings))


def _by_segment(values: Sequence[tuple[Expr | None, Expr]]) -> Expr:
    """A segment without a condition is the whole log."""
    whole = next((value for condition, value in values if condition is None), MISSING)
    return cases([(condition, value) for condition, value in values if condition is not None], whole)


def _surprise(forecast: Forecast, found: Measurements) -> Reason | None:
    held_out = [part.held_out for part in forecast.parts if part.held_out is not None]
    if not held_out or forecast.measured is None or not forecast.ends(forecast.cell):
        return None
    heading = f"Prediction of {forecast.name} from other rows"
    expected = found.workings.add_values(heading, np.fmax.reduce(held_out), hidden=True)
    low, high = forecast.ends(expected, FAR) or (MISSING, MISSING)
    is_far = any_of(below(forecast.measured, low), above(forecast.measured, high))
    text = join(f"{forecast.name} is far from the expected ", rounded(expected, forecast.decimals))
    return first_present(is_far, 0), text


def _status(forecasts: Sequence[Forecast], findings: Audit | None) -> Expr:
    # A result that has no model at all must not hide the status of one that has.
    modelled = [forecast for forecast in forecasts if forecast.parts] or forecasts
    # Equal reasons, as stability and flow mostly have, are given once.
    reasons: dict[Expr, Operand] = {findings.invalid: findings.text} if findings else {}
    for forecast in modelled:
        conditions = [part.segment.condition for part in forecast.parts]
        if all(condition is not None for condition in conditions):
            covered = any_of(*filter(None, conditions)) if conditions else const(0)
            reasons.setdefault(negation(covered), forecast.otherwise)
    parts = [part for forecast in modelled for part in forecast.parts]
    for list_reasons in (Predictor.missing_reasons, Predictor.range_reasons):
        for part in parts:
            for condition, text in list_reasons(part.predictor):
                reasons.setdefault(
                    part.segment.within(substitute(condition, part.bindings)), part.bound(text)
                )
    for forecast in modelled:
        problem = max((part.predictor.no_result_text for part in forecast.parts), default="has no result")
        reasons.setdefault(
            negation(present(forecast.cell)), f"invalid: the {forecast.name} formula {problem}"
        )
    lacking = [f"; no model of {item.name}" for item in forecasts if parts and not item.parts]
    return first_reason(list(reasons.items()), _in_range_text(parts, lacking))


def _in_range_text(parts: Sequence[SegmentModel], lacking: Sequence[str]) -> Operand:
    """In each segment, the caveats of all its models."""
    if not parts:
        return "missing: no prediction was asked for"
    remarks: dict[Operand, list[Expr | None]] = {}
    for part in parts:
        cautions = (f"; {text}" for text in part.predictor.in_range_text.split("; ")[1:])
        for remark in (*cautions, *map(part.bound, part.predictor.remarks())):
            remarks.setdefault(remark, []).append(part.segment.condition)
    everywhere = {part.segment.condition for part in parts}
    placed = [
        remark
        if None in where or set(where) == everywhere
        else choose(any_of(*dict.fromkeys(filter(None, where))), remark, "")
        for remark, where in remarks.items()
    ]
    return in_range_status(IN_RANGE, [*placed, *lacking])
