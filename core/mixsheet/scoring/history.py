"""One model for several logs: fitted to all their rows, and written beside each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mixsheet.expressions.tree import const
from mixsheet.logs.pooling import pool, quantities_of
from mixsheet.logs.segments import Segment, by_size
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.predictor import SIZE, SIZES, size_name
from mixsheet.scoring.choice import AUTO, NONE, Models, plan_forecasts
from mixsheet.scoring.forecasts import Forecast, SegmentModel, new_forecast
from mixsheet.scoring.results import Results, results_of
from mixsheet.scoring.scored import Scored, Settings, assess
from mixsheet.tables.choices import Choices
from mixsheet.tables.chosen_rows import require_places
from mixsheet.training.model_inputs import bind


class History:
    """Logs that are scored together. `forecasts` are those of the models fitted to all of them, if any."""

    def __init__(self, logs: Sequence[Scored]) -> None:
        require_places(logs[0].settings.choices, len(logs))
        self._logs, self._models = logs, logs[0].settings.models
        self._places: dict[int, np.ndarray] = {}
        self.forecasts: list[Forecast] = []
        self._whole: Scored | None = None
        if len(logs) > 1 and self._models.rest == AUTO:
            self._fit()

    def _fit(self) -> None:
        pooled = pool([scored.log for scored in self._logs], list(map(_to_learn_from, self._logs)))
        self._places = dict(zip(map(id, self._logs), pooled.places, strict=True))
        alone = Models((), AUTO)
        whole = assess(
            pooled.table, Settings(alone, Choices(), extrapolate=self._logs[0].settings.extrapolate)
        )
        taken = {model.quantity for model in self._models.trained}
        found = plan_forecasts(alone, whole.log, whole.found, whole.courses, whole.learnable, True)
        if any(part.held_out is not None for forecast in found for part in forecast.parts):
            self.forecasts = [forecast for forecast in found if forecast.quantity not in taken]
            self._whole = None if taken else whole

    @cached_property
    def _predictions(self) -> Results | None:
        return results_of(self._whole.with_forecasts(self.forecasts)) if self._whole else None

    def results(self, scored: Scored) -> tuple[Scored, Results]:
        """Return one log's results where it needs no formulas, from the predictions for all rows at once."""
        if self._predictions is None:
            scored = self.predicted(scored)
            return scored, results_of(scored)
        own, shared = results_of(scored), self._predictions.take(self._places[id(scored)])
        added = {
            heading: values for heading, values in shared.columns.items() if heading.startswith("Predict")
        }
        if scored.findings and (invalid := scored.workings.compute(scored.findings.invalid) == 1).any():
            reasons = scored.workings.compute(scored.findings.text)
            added = {
                h: np.where(invalid, reasons if v.dtype == object else np.nan, v) for h, v in added.items()
            }
        results = replace(own, columns=own.columns | added, accuracies=shared.accuracies)
        return replace(scored, forecasts=self.forecasts), results

    def predicted(self, scored: Scored) -> Scored:
        """Add one log's prediction columns."""
        if not self.forecasts:
            return scored.with_forecasts()
        courses = by_size(scored.courses, scored.found)
        forecasts = scored.planned(replace(self._models, rest=NONE))
        for shared in self.forecasts:
            own = new_forecast(shared.name, shared.quantity, [], scored.log, scored.found)
            own.otherwise = courses.unknown
            own.parts = [
                self._rebound(part, segment, own, scored)
                for segment in courses.segments
                for part in shared.parts
                if _kind(part.segment) == _kind(segment)
            ]
            forecasts.append(own)
        return scored.with_forecasts(forecasts)

    def _rebound(self, part: SegmentModel, segment: Segment, own: Forecast, scored: Scored) -> SegmentModel:
        bindings = bind(part.predictor, scored.log, scored.found)
        if SIZE in part.bindings:
            bindings[SIZE] = size_name(scored.found.six_inch() or const(0))
        rows, quantity = self._places[id(scored)], QUANTITIES[own.name]
        held_out, by_mean = (
            None if values is None else convert(values[rows], quantity.kind, quantity.unit, own.unit)
            for values in (part.held_out, part.by_mean)
        )
        notes = [] if held_out is None else [f"It was fitted to all {len(self._logs):,} logs together."]
        return replace(
            part,
            segment=segment,
            bindings=bindings,
            held_out=held_out,
            by_mean=by_mean,
            trials=[
                trial._replace(rmse=convert(trial.rmse, quantity.kind, quantity.unit, own.unit))
                for trial in part.trials
            ],
            notes=notes + part.notes,
        )


def _kind(segment: Segment) -> tuple[str | None, str]:
    return segment.scope.get("course"), segment.scope.get("specimens", SIZES[0])


def _to_learn_from(scored: Scored) -> dict[str, np.ndarray]:
    """Return a log's quantities, with each row's course as it was settled, and no result that is in doubt."""
    quantities, compute = quantities_of(scored.log, scored.found), scored.workings.compute
    quantities["course"] = np.full(len(scored.log.table), "", object)
    for segment in scored.courses.segments:
        quantities["course"][compute(segment.within(const(1))) == 1] = segment.scope.get("course", "")
    sound, results = scored.to_learn_from, {"stability", "flow"} & quantities.keys()
    return quantities | {key: np.where(sound, quantities[key], np.nan) for key in results}
