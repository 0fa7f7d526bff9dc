"""How predictions compare with the lab's own results, and with simply using its mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import const, var
from mixsheet.learning import metrics
from mixsheet.learning.intervals import COVERAGE
from mixsheet.learning.metrics import Floats, rmse
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.predictor import amount
from mixsheet.scoring.forecasts import Forecast, SegmentModel
from mixsheet.scoring.scored import Scored
from mixsheet.wording import capitalised, figure

FEWEST_TO_JUDGE = 5
# A smaller gain over the mean is not worth calling one.
_CLEAR_GAIN = 0.95
# A bias of this share of the RMSE makes a quarter of the squared error.
_LARGE_BIAS = 0.5
# Below this, and beyond chance, a 90 % interval does not hold.
_LEAST_COVERAGE = 0.8
# A model misses the specimens of one set together, so only one in so many counts as a test.
_SET_SIZE = 3
# The fields of `Accuracy` that have a value for each row.
BY_ROW = ("measured", "predicted", "by_mean", "covered", "part")


@dataclass(frozen=True)
class Accuracy:
    """One value for each row of the log; `predicted` is NaN where the row is no fair test.

    Attributes:
        covered: 1 where the result lies in the 90 % interval, 0 where not, NaN without an interval.
        part: Each row's place in `parts`.
        parts: For each course or size, its label, its model's name, and whether that is only the mean.
        trained_on: How many rows were left out because the model had been fitted to them.
    """

    name: str
    unit: str
    quantity: str | None
    model: str
    measured: Floats
    predicted: Floats
    by_mean: Floats
    covered: Floats
    part: Floats
    parts: tuple[tuple[str, str, bool], ...]
    trained_on: int = 0

    @property
    def tested(self) -> np.ndarray:
        return np.isfinite(self.measured) & np.isfinite(self.predicted)

    @property
    def errors(self) -> tuple[float, float]:
        """The RMSE of the predictions, and of the mean on the same rows."""
        rows = self.tested
        return rmse(self.measured[rows], self.predicted[rows]), rmse(self.measured[rows], self.by_mean[rows])

    @property
    def bias(self) -> float:
        """The mean of predicted less measured."""
        return metrics.bias(self.measured, self.predicted)

    @property
    def coverage(self) -> float:
        """The share of the results that lie in their 90 % interval; NaN without one."""
        flags = self.covered[self.tested & np.isfinite(self.covered)]
        return float(flags.mean()) if len(flags) else np.nan

    def take(self, rows: np.ndarray) -> "Accuracy":
        return replace(self, **{name: getattr(self, name)[rows] for name in BY_ROW})

    def in_standard_unit(self) -> "Accuracy":
        if self.quantity is None:
            return self
        quantity = QUANTITIES[self.quantity]
        measured, predicted, by_mean = (
            convert(v, quantity.kind, self.unit) for v in (self.measured, self.predicted, self.by_mean)
        )
        return replace(self, unit=quantity.unit, measured=measured, predicted=predicted, by_mean=by_mean)

    def by_part(self) -> list["Accuracy"]:
        """Return one for each course or size that has results, named after it if there are several."""
        places = np.unique(self.part[np.isfinite(self.part)]).astype(int).tolist()
        each = []
        for place in places:
            own, (label, model, _) = self.take(self.part == place), self.parts[place]
            name = f"{self.name}, {label}" if label and len(places) > 1 else self.name
            each.append(replace(own, name=name, model=model, trained_on=0))
        return [*each[:-1], replace(each[-1], trained_on=self.trained_on)] if each else [self]

    def verdict(self) -> str:
        """Return a sentence for each course or size."""
        return " ".join(item._sentence() for item in self.by_part())

    def _sentence(self) -> str:
        rows, name = int(self.tested.sum()), capitalised(self.name)
        left_out = (
            f" The {self.trained_on:,} rows that it was trained on are left out." if self.trained_on else ""
        )
        if rows < FEWEST_TO_JUDGE:
            return f"{name}: too few measured results ({rows}) to judge the {self.model}.{left_out}"
        error, of_mean = self.errors
        figures = f"RMSE {amount(error, self.unit)} against {figure(of_mean)} on {rows:,} rows"
        figures += f"; bias {'+' if self.bias > 0 else ''}{amount(self.bias, self.unit)}"
        if np.isfinite(self.coverage):
            figures += f"; {100 * self.coverage:.0f} % inside the 90 % interval"
        faults = self._faults()
        if self.parts[int(self.part[0])][2] and not faults:
            return (
                f"{name}: no model is better than the lab's mean (RMSE {amount(of_mean, self.unit)}), "
                "so only the mean is shown."
            )
        if error > _CLEAR_GAIN * of_mean:
            outcome = "worse than" if error > of_mean else "no better than"
            return (
                f"{name}: the {self.model} is {outcome} simply using the lab's mean ({figures}). "
                f"Do not rely on it.{left_out}"
            )
        if faults:
            return (
                f"{name}: the {self.model} {' and '.join(faults)} ({figures}). Do not rely on it: "
                f"adapt it to these results (mixsheet train --adapt).{left_out}"
            )
        return f"{name}: the {self.model} is better than the lab's mean ({figures}).{left_out}"

    def _faults(self) -> list[str]:
        """What is wrong beyond chance, by two standard errors."""
        tests, error, faults = max(self.tested.sum() / _SET_SIZE, 1), self.errors[0], []
        scatter = np.sqrt(max(error**2 - self.bias**2, 0))
        is_exact = error <= 1e-3 * self.errors[1]
        if abs(self.bias) > max(_LARGE_BIAS * error, 2 * scatter / np.sqrt(tests)) and not is_exact:
            faults.append(f"predicts too {'high' if self.bias > 0 else 'low'}")
        if self.coverage < min(_LEAST_COVERAGE, COVERAGE - 2 * np.sqrt(COVERAGE * (1 - COVERAGE) / tests)):
            faults.append("has too many results outside its interval")
        return faults


def joined(each: Sequence[Accuracy | None], lengths: Sequence[int]) -> Accuracy:
    """Return one result's accuracy over several logs of these lengths. A log without it has None."""
    if len({item.unit for item in each if item}) > 1:
        each = [item and item.in_standard_unit() for item in each]
    present = [item for item in each if item]
    kinds: dict[str, set[tuple[str, bool]]] = {}
    for label, model, is_mean in (part for item in present for part in item.parts):
        kinds.setdefault(label, set()).add((model, is_mean))
    parts = tuple(
        (label, *(next(iter(own)) if len(own) == 1 else ("model of each log", False)))
        for label, own in kinds.items()
    )
    columns: dict[str, list[Floats]] = {name: [] for name in BY_ROW}
    for item, length in zip(each, lengths, strict=True):
        if item:
            places = np.array([*(list(kinds).index(part[0]) for part in item.parts), np.nan])
            item = replace(item, part=places[np.nan_to_num(item.part, nan=-1).astype(int)])
        for name, values in columns.items():
            values.append(getattr(item, name) if item else np.full(length, np.nan))
    by_row: dict[str, Any] = {name: np.concatenate(values) for name, values in columns.items()}
    models = {item.model for item in present}
    return replace(
        present[0],
        model=models.pop() if len(models) == 1 else "model of each log",
        parts=parts,
        trained_on=sum(item.trained_on for item in present),
        **by_row,
    )


def accuracies(scored: Scored, sound: np.ndarray) -> list[Accuracy]:
    """Compare each forecast with the results of the `sound` rows."""
    found = []
    for forecast in scored.forecasts:
        if forecast.measured is None or not forecast.parts:
            continue
        measured = np.where(sound, scored.workings.compute(forecast.measured), np.nan)
        if np.isfinite(measured).any():
            found.append(_accuracy(forecast, measured, scored))
    return found


def _accuracy(forecast: Forecast, measured: Floats, scored: Scored) -> Accuracy:
    predicted, by_mean, covered, places = np.full((4, len(measured)), np.nan)
    trained_on = 0
    for place, part in enumerate(forecast.parts):
        rows = (scored.workings.compute(part.segment.within(const(1))) == 1) & np.isfinite(measured)
        places[rows] = place
        if part.held_out is not None and part.by_mean is not None:
            predicted[rows], by_mean[rows] = part.held_out[rows], part.by_mean[rows]
        else:
            seen = rows & _trained_on(part, forecast, measured, scored)
            trained_on += int(seen.sum())
            predicted[rows & ~seen] = scored.workings.compute(forecast.cell)[rows & ~seen]
            by_mean[rows] = measured[rows].mean() if rows.any() else np.nan
        if ends := forecast.interval(part, var("predicted")):
            low, high = (evaluate(end, {"predicted": predicted[rows]}) for end in ends)
            covered[rows] = (low <= measured[rows]) & (measured[rows] <= high)
    parts = tuple(
        (part.segment.label, model_name(part), part.model is not None and part.model.method == "mean")
        for part in forecast.parts
    )
    model = " and ".join(dict.fromkeys(name for _, name, _ in parts))
    by_row = measured, predicted, by_mean, covered, places
    return Accuracy(forecast.name, forecast.unit, forecast.quantity, model, *by_row, parts, trained_on)


def model_name(part: SegmentModel) -> str:
    return part.predictor.name + (" equation" if part.model is None else "")


def _trained_on(part: SegmentModel, forecast: Forecast, measured: Floats, scored: Scored) -> np.ndarray:
    if part.model is None:
        return np.zeros(len(measured), bool)
    if forecast.quantity:
        measured = convert(measured, QUANTITIES[forecast.quantity].kind, forecast.unit, part.model.unit)
    inputs = {item.name: scored.workings.compute(part.bindings[item.name]) for item in part.model.inputs}
    return part.model.trained_on(inputs, measured)
